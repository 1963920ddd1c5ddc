"""``lattice data``: list and download the data sets."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from ..datasets import available
from ..download import SOURCES, install
from .options import write_result


@click.group()
def data() -> None:
    """List and download the data sets, which live in the folder LATTICE_DATA."""


@data.command("list")
def list_sets() -> None:
    """Show each data set's state, terms and addresses."""
    for key, source in SOURCES.items():
        try:
            state = f"installed in {source.kind().root}"
        except FileNotFoundError as error:
            state = f"not ready: {str(error).partition('; get it')[0]}"
        lines = [f"{key}: {state}", click.wrap_text(source.terms, 88, "  ", "  ")]
        lines += [f"  {x.url} (MD5 {x.md5 or 'unknown'})" for x in source.archives]
        write_result("\n".join(lines) + "\n")


@data.command()
@click.argument("name", type=click.Choice(list(SOURCES)))
@click.option(
    "--from",
    "local",
    multiple=True,
    metavar="FILE_OR_FOLDER",
    type=click.Path(exists=True, path_type=Path),
    help="Use zip files downloaded by hand, and download nothing. May be repeated.",
)
@click.option("--mirror", metavar="URL", help="Download the same file names from this address.")
@click.option("--no-checksum", is_flag=True, help="Accept an archive whose known MD5 differs.")
def fetch(name: str, local: Sequence[Path], mirror: str | None, no_checksum: bool) -> None:
    """Download a data set from its owners into LATTICE_DATA, whole or not at all.

    The owners' addresses are untested. If one fails, get the archives by hand and use --from.
    """
    source = SOURCES[name]
    if not os.environ.get("LATTICE_DATA"):
        raise ValueError("set LATTICE_DATA to the folder that should hold the data sets")
    if mirror is not None and (local or not mirror.startswith(("http://", "https://"))):
        raise ValueError("--mirror takes an http:// or https:// address, and excludes --from")
    click.echo(f"Terms of {source.kind.name}: {source.terms}", err=True)
    if available(source.kind):
        click.echo(f"Already installed in {source.kind().root}", err=True)
        return
    folder = Path(os.environ["LATTICE_DATA"]).expanduser()
    target = install(source, folder, local, mirror, checksums=not no_checksum)
    click.echo(f"Installed in {target}", err=True)
