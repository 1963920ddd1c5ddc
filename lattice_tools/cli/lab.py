"""``lattice lab``: the reader's own notebooks in JupyterLab."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import click

_SETTINGS = Path(__file__).parents[1] / "pages" / "jupyter"


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[DIR] [JUPYTER_OPTION]...")
@click.option("--no-start", is_flag=True, help="Only write the notebooks.")
def lab(arguments: tuple[str, ...], no_start: bool) -> None:
    """Write your own copies of the notebooks into DIR, and open them in JupyterLab.

    DIR is "notebooks" by default. Copies that you have changed are kept, and the others follow the
    book. To get an original back, rename your copy and run this again. Other options, such as
    --no-browser or --port=8889, go to JupyterLab.
    """
    for module in "jupyterlab", "jupyterlab_myst", "jupyter_book":
        if find_spec(module) is None:
            raise ModuleNotFoundError(name=module)
    from ..datasets.published import anchor_data_folder
    from ..pages.copies import write_copies

    folder, options = Path("notebooks"), arguments
    if arguments and not arguments[0].startswith("-"):
        folder, options = Path(arguments[0]), arguments[1:]
    copies = write_copies(folder)
    for message in copies.messages(folder):
        click.echo(message, err=True)
    click.echo(f"Your notebooks are in {folder}", err=True)
    if advice := copies.upgrade_advice(folder):
        click.echo(advice, err=True)
    if no_start:
        return
    from jupyterlab.labapp import LabApp

    # The settings make JupyterLab render every cell. Numbers in the others would miss a run.
    # They also switch on the extensions in pages/server.py and pages/kernel.py.
    paths = [os.environ.get("JUPYTER_CONFIG_PATH"), str(_SETTINGS)]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, paths))
    place = [
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.workspaces_dir={folder.resolve() / '.workspaces'}",
        f"--LabApp.default_url=/lab/tree/{copies.start}",
    ]
    anchor_data_folder()
    sys.argv[1:] = [*place, *options]
    LabApp.launch_instance()
