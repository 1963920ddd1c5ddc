"""``lattice book``: write the notebooks into a folder and build them."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--no-build", is_flag=True, help="Only write the notebooks.")
def book(folder: Path, no_build: bool) -> None:
    """Write the book's notebooks into DIR, run them, and build DIR/_build/html.

    DIR is new, empty or from an earlier run. Files that you have changed are kept, so that a
    second run builds your edits. The others follow the book. Nothing is downloaded.
    """
    for module in () if no_build else ("jupyter_book", "pandas", "skimage"):
        if find_spec(module) is None:
            raise ModuleNotFoundError(name=module)
    from ..pages.folder import write_folder

    update = write_folder(folder)
    for message in update.messages(folder):
        click.echo(message, err=True)
    click.echo(f"The notebooks are in {folder / 'book'}", err=True)
    if advice := update.upgrade_advice(folder):
        if not no_build:
            raise ValueError(advice)  # the build would fail, and only minutes later
        click.echo(advice, err=True)
    if no_build:
        return
    from ..datasets.published import anchor_data_folder

    anchor_data_folder()
    folder = folder.resolve()
    environment = {"LATTICE_RESULTS": str(folder / "data" / "results"), **os.environ}
    environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    build = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    command = [*build, str(folder), "-W", "--keep-going"]
    if subprocess.run(command, cwd=folder, env=environment, stdout=2).returncode:
        raise OSError(f"the build failed; see above, and {folder / '_build/html/reports'}")
    click.echo(f"Open {folder / '_build/html/index.html'}", err=True)
