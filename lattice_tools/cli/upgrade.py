"""``lattice upgrade``."""

from collections.abc import Sequence
from pathlib import Path

import click

from lattice_core._base.atomic import replacing


@click.command()
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(True, path_type=Path)
)
@click.option("--check", is_flag=True, help="Only name the files that would change.")
def upgrade(paths: Sequence[Path], check: bool) -> None:
    """Rewrite the imports and links that have moved, in your scripts, notebooks and chapters.

    Each PATH is a file or a folder. Files are changed in place. Pages of the book that you have
    not changed are left for `lattice lab` or `lattice book` to replace.

    \b
    Example:
      lattice upgrade notebooks analysis.py
    """
    from ..upgrade import programs_in, upgraded_file
    from ..upgrade.written import is_unchanged_page

    files = dict.fromkeys(file for path in paths for file in programs_in(path))
    outdated = {file: content for file in files if (content := upgraded_file(file))}
    pages = list(filter(is_unchanged_page, outdated))
    for file, content in outdated.items():
        if file in pages:
            continue
        if not check:
            with replacing(file) as target:
                target.write(content)
        click.echo(f"{'Would upgrade' if check else 'Upgraded'} {file}", err=True)
    if pages:
        click.echo(
            f"Left alone: {len(pages)} unchanged pages of the book, such as {pages[0]}. "
            "`lattice lab` or `lattice book` replaces them.",
            err=True,
        )
    if not outdated:
        click.echo("Nothing needs upgrading.", err=True)
