"""``lattice report``."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from lattice_core._base.atomic import write_together

from . import options
from .models import given


@click.command()
@options.folder
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for report.html, report.ipynb, findings.json and images.csv.",
)
@options.layout
@click.option(
    "--groups/--no-groups",
    default=True,
    help="Let subfolders and pieces of the names make groups.  [default: let them]",
)
@click.option("--quick", is_flag=True, help="Audit the images, but do not classify them.")
@click.option(
    "--probe", is_flag=True, help="Also score a linear probe of DINOv2, and rank labels by it."
)
@options.classifier
def report(folder: Path, output: Path, labels: Path | None, **choices: Any) -> None:
    """Audit FOLDER: its leaks, shortcuts and doubtful labels, and what an honest score is.

    FOLDER has one subfolder a class, perhaps within train and test, or a table of labels. Without
    classes you get the parts that need no labels. Files that cannot be read are listed.

    \b
    Example:
      lattice report flowers -o flowers-report
    """
    options.refuse_conflicts()
    if output.resolve().parent.is_relative_to(folder.resolve()):
        raise ValueError(f"{output} lies in {folder}, and would pass for a class; name another")
    own = "label_column", "group_by", "groups", "quick", "probe"
    parameters = {name: choices.pop(name) for name in own}
    parameters |= {"folder": str(folder.absolute()), "labels": labels and str(labels.absolute())}
    is_new = not output.exists()
    output.mkdir(parents=True, exist_ok=True)
    try:
        _write(output, parameters, given(choices))
    except BaseException:
        with suppress(OSError):
            if is_new:
                output.rmdir()
        raise


def _write(output: Path, parameters: dict[str, Any], settings: dict[str, Any]) -> None:
    import nbformat

    from ..report import notebook
    from ..report.page import check_folder
    from ..report.verdict import digest

    check_folder(output)
    labels, table = parameters["labels"], output / "images.csv"
    if labels and table.exists() and os.path.samefile(labels, table):
        raise ValueError(f"{table} is this command's input; name another folder")
    cells = notebook.new_report(parameters, settings)
    page = notebook.run(cells, lambda step: click.echo(f"{step} ...", err=True))
    files = page.files(output)

    check_folder(output)  # again, since the user may have saved something meanwhile
    source = notebook.free_name(output)
    write_together(files | {source: nbformat.writes(cells).encode("utf-8", "replace")})
    for line in digest(page.summary):
        click.echo(line, err=True)
    if source.name != "report.ipynb":
        click.echo(f"{output / 'report.ipynb'} has your changes, and was kept", err=True)
    click.echo(f"Wrote {', '.join(map(str, files))} and {source}", err=True)
