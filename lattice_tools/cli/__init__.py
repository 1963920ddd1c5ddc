"""The ``lattice`` command. A subcommand's module is imported only when it runs."""

import gc
import logging
import sqlite3
import warnings
from importlib import import_module
from typing import Any

import click

from lattice_core._base.atomic import tidy_termination

_COMMANDS = {
    "report": ("report", "Audit a folder of images: leaks, shortcuts, labels and a score."),
    "copies": ("copies", "Find copies among images, even edited ones; write CSV."),
    "train": ("train", "Learn a classifier from a folder of class folders."),
    "predict": ("predict", "Classify images; write CSV to standard output."),
    "evaluate": ("evaluate", "Score a classifier on a folder of class folders."),
    "locate": ("locate", "Draw where in images a class seems to be."),
    "invert": ("invert", "Repaint an image from its HOG descriptors or words."),
    "study": ("study", "Run the observer study and export its answers."),
    "data": ("data", "List and download the data sets."),
    "book": ("book", "Write the book's notebooks into a folder and build them."),
    "lab": ("lab", "Open your own copies of the notebooks in JupyterLab."),
    "upgrade": ("upgrade", "Bring your scripts and notebooks to today's import paths."),
}
_EXTRAS = {
    "book": "jupyter_book jupytext pandas skimage",
    "lab": "jupyterlab jupyterlab_myst",
    "data": "pooch",
    "study": "flask psutil waitress werkzeug",
    "dask": "dask distributed",
    "observer": "torch transformers",
}


def explain(error: Exception) -> str:
    """Put an error on one line."""
    text = str(error)
    if isinstance(error, OSError) and error.filename and error.strerror:
        text = f"{error.filename}: {error.strerror}"
    elif isinstance(error, MemoryError):
        text = "out of memory; try fewer or smaller images (--max-side), or fewer --threads"
    elif isinstance(error, ModuleNotFoundError):
        missing = (error.name or "").partition(".")[0]
        for extra, modules in _EXTRAS.items():
            if missing in modules.split():
                text = (
                    f"this needs {missing}, from the extra lattice-core[{extra}]: "
                    f'in a checkout, run pip install ".[{extra}]"'
                )
    return " ".join(text.splitlines())


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(import_module(f"{__name__}.{_COMMANDS[cmd_name][0]}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(), tidy_termination():
                warnings.filterwarnings("ignore", module="PIL")  # its errors are reported by name
                return super().invoke(ctx)
        except (BrokenPipeError, click.exceptions.NoArgsIsHelpError):
            raise
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from None  # without the usage lines
        except (
            ValueError,
            OSError,
            OverflowError,
            MemoryError,
            ModuleNotFoundError,
            sqlite3.Error,
        ) as error:
            raise click.ClickException(explain(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lattice-core")
def main() -> None:
    """Visual words on a regular lattice: classify, locate and repaint your own images."""


def run() -> None:
    """Run the command as a whole process, with memory management to suit it."""
    # Once glibc has freed so large a block, it reuses smaller ones and asks for no fresh pages.
    bytes(31 << 20)
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    core = logging.getLogger("lattice_core")  # it says when it is compiling
    core.setLevel(logging.INFO)
    core.addHandler(logging.StreamHandler())
    try:
        main(prog_name="lattice")
    finally:
        gc.freeze()  # or Python searches them all again as it exits
