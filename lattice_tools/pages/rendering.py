"""How a notebook's cells go into a built page."""

from typing import Any

from docutils import nodes
from markdown_it.tree import SyntaxTreeNode
from myst_nb.core.render import create_figure_context
from myst_nb.sphinx_ import SphinxNbRenderer
from nbformat import NotebookNode

from .outputs import for_reader, is_picture

_SOLUTION = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}


class Renderer(SphinxNbRenderer):
    """MyST-NB's renderer, with four changes.

    A removed cell runs in its turn, since the prose after it may quote it. Outputs are those
    of `for_reader`. A caption goes to a cell's pictures, and not to each of its outputs.
    A folded solution says what it is.
    """

    def render_nb_cell_markdown(self, token: SyntaxTreeNode) -> None:
        self.nb_client.code_cell_outputs(token.meta["index"])  # runs all cells up to this one
        super().render_nb_cell_markdown(token)

    def render_nb_finalise(self, token: SyntaxTreeNode) -> None:
        self.nb_client.code_cell_outputs(len(self.nb_client.notebook.cells) - 1)
        super().render_nb_finalise(token)

    def render_nb_cell_code(self, token: SyntaxTreeNode) -> None:
        super().render_nb_cell_code(token)
        if not self.current_node[-1].children:
            self.current_node.pop()

    def get_cell_level_config(
        self, field: str, cell_metadata: dict, line: int | None = None
    ) -> Any:
        if field == "render_figure_options":
            return None
        if field in _SOLUTION and "solution" in cell_metadata.get("tags", []):
            return _SOLUTION[field]
        return super().get_cell_level_config(field, cell_metadata, line)

    def _get_nb_code_cell_outputs(
        self, token: SyntaxTreeNode
    ) -> tuple[int | None, list[NotebookNode]]:
        count, outputs = super()._get_nb_code_cell_outputs(token)
        return count, for_reader(outputs)

    def _render_nb_cell_code_outputs(
        self, token: SyntaxTreeNode, outputs: list[NotebookNode]
    ) -> None:
        render = super()._render_nb_cell_code_outputs
        pictures = [n for n, output in enumerate(outputs) if is_picture(output)]
        if not pictures:
            return render(token, outputs)
        first, end = pictures[0], pictures[-1] + 1
        options = token.meta["metadata"].get("mystnb", {}).get("figure")
        render(token, outputs[:first])
        with create_figure_context(self, options, token.map[0] if token.map else 0):
            render(token, outputs[first:end])
        for image in self.current_node.findall(nodes.image):
            caption = self.current_node.next_node(nodes.caption)
            image["alt"] = caption.astext() if caption else "The figure that this cell draws"
        render(token, outputs[end:])
