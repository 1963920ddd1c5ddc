"""Run the book's chapters: for their records, models and snapshots, or as a reader would."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import click
import jupytext
import nbformat
from nbclient import NotebookClient
from PIL import Image

from lattice_core.parallel import imap
from lattice_tools.datasets import photograph_path, write_sample
from lattice_tools.datasets.published import anchor_data_folder
from lattice_tools.pages.sources import normalise, parts
from lattice_tools.records.provenance import provenance

ROOT = Path(__file__).resolve().parents[1]
PAGES = click.argument("pages", nargs=-1, type=click.Path(exists=True, path_type=Path))
#: Outputs that a snapshot leaves out, and that nbval therefore does not compare.
BULKY = ("image/png", "image/jpeg", "image/svg+xml", "text/html")
#: What would make a chapter's output depend on the shell that it is run from.
SETTINGS = [
    *(f"LATTICE_{x}" for x in ("DATA", "RECOMPUTE", "VERIFY", "RESULTS", "SHIP_TO", "ANSWERS")),
    "MPLBACKEND",
]
#: Code whose records need an optional package, with that package and its extra.
OPTIONAL = {
    "dinov2_": ("torch", "observer"),
    "import faiss": ("faiss", "bench"),
}


def chapters() -> list[Path]:
    """List the notebooks in reading order."""
    pages = [page for part in parts(ROOT).values() for page in part]
    return [page for page in pages if "{code-cell}" in page.read_text("utf-8")]


def code(page: Path) -> str:
    """Return a chapter's code as one script."""
    return "\n\n".join(c.source for c in jupytext.read(page).cells if c.cell_type == "code")


def run(page: Path, text: str | None = None, around: Sequence = ("{}",), **environment: str) -> str:
    """Run a chapter, or ``text`` in its place, as a script. Return what it printed.

    ``around`` are Python's arguments, in which ``"{}"`` stands for the script.
    """
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "chapter.py"
        script.write_text(text or code(page), "utf-8")
        quiet = "ignore:FigureCanvasAgg is non-interactive,ignore:More than 20 figures"
        env = os.environ | environment | {"MPLBACKEND": "Agg", "PYTHONWARNINGS": quiet}
        command = [sys.executable, *(script if x == "{}" else x for x in around)]
        done = subprocess.run(command, cwd=page.parent, env=env, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise click.ClickException(f"{page} failed")
    return done.stdout


def owners(names: list[str], pages: list[Path]) -> list[Path]:
    """Return the chapters that name one of the records, or all of them if a name is computed."""

    def naming(text: str) -> list[Path]:
        return [page for page in pages if text in code(page)]

    found = [naming(f'"{x}"') or naming(f'f"{x.rpartition("-")[0]}-{{') for x in names]
    return [page for page in pages if not all(found) or any(page in hits for hits in found)]


def skipped(page: Path) -> bool:
    """Say whether a chapter's records need an extra that is not installed, and name it if so."""
    needs = (need for text, need in OPTIONAL.items() if text in code(page))
    extras = ",".join(sorted({extra for package, extra in needs if not find_spec(package)}))
    if extras:
        click.echo(f"{page}: skipped, since it needs `pip install -e '.[{extras}]'`")
    return bool(extras)


def check_committed() -> None:
    """Refuse to spend hours on records that could not name the commit of their code."""
    if (provenance()["commit"] or "").endswith("with changes"):
        raise click.ClickException("commit the code and the chapters first, or work in a clone")


@click.group(help=__doc__)
def main() -> None:
    anchor_data_folder()


@main.command()
@PAGES
@click.option("--only", default="1", help="Record names with commas, or 'stale'.")
def reproduce(pages: tuple[Path, ...], only: str) -> None:
    """Recompute records on the data sets under LATTICE_DATA."""
    check_committed()
    for page in owners(only.split(","), list(pages or chapters())):
        if not pages and only == "1" and skipped(page):
            continue
        start = time.perf_counter()
        run(page, LATTICE_RECOMPUTE=only)
        click.echo(f"{page}: {time.perf_counter() - start:.0f} s")


@main.command()
@PAGES
@click.option("--since", default="HEAD", show_default=True, help="A commit that shows the records.")
def carry(pages: tuple[Path, ...], since: str) -> None:
    """Keep the stale records whose old and new code give identical results on the sample."""
    for name in SETTINGS:
        os.environ.pop(name, None)
    os.environ |= dict.fromkeys(["LATTICE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    recording = [page.resolve() for page in pages or chapters() if "record(" in code(page)]
    with tempfile.TemporaryDirectory() as scratch:
        old, sample, traces = (Path(scratch, name) for name in ("old", "sample", "traces"))
        subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, old], check=True)
        commit = subprocess.check_output(["git", "rev-parse", since], cwd=ROOT, text=True).strip()
        subprocess.run(["git", "checkout", "-q", commit], cwd=old, check=True)
        write_sample(sample)
        traces.mkdir()
        carrying = ROOT / "scripts" / "carrying.py"
        before = {page.name: page for page in (old / "book").rglob("*.md")}

        def trace(page: Path) -> None:
            run(page, around=[carrying, "trace", "{}", sample, traces], PYTHONPATH=str(old))

        # Unless pages are named, every old chapter runs, since a record may have moved.
        names = [page.name for page in pages] or list(before)
        old_pages = [before[x] for x in names if x in before and "record(" in code(before[x])]
        list(imap(trace, old_pages, os.cpu_count(), "old chapters"))
        for page in recording:  # in order, since a chapter may use the records of earlier ones
            for line in run(page, around=[carrying, "carry", "{}", sample, traces]).splitlines():
                if line.startswith(("Carried", "Not carried")):
                    click.echo(line)


@main.command()
@PAGES
def models(pages: tuple[Path, ...]) -> None:
    """Train the shipped models again, replace their files, and recompute their records."""
    check_committed()
    records = sorted((ROOT / "data" / "results").glob("*.json"))
    trainers = [file.stem for file in records if json.loads(file.read_text("utf-8"))["models"]]
    for page in pages or chapters():
        if "ship(" in code(page) and (pages or not skipped(page)):
            run(
                page,
                LATTICE_RECOMPUTE=",".join(trainers),
                LATTICE_SHIP_TO=str(ROOT / "data/models"),
            )
    click.echo("Other records may use these models: run `make reproduce ONLY=stale`.")


@main.command()
@click.argument("names", nargs=-1, required=True)
def verify(names: tuple[str, ...]) -> None:
    """Recompute the named records, and fail if any differs from the stored one."""
    waiting = list(names)
    for page in owners(waiting, chapters()):
        if owners(waiting, [page]) and waiting:
            printed = run(page, LATTICE_VERIFY=",".join(waiting))
            waiting = [name for name in waiting if f"Verified {name}." not in printed]
    if waiting:
        raise click.ClickException(f"no chapter computes {', '.join(waiting)}")
    click.echo(f"Recomputed and unchanged: {', '.join(names)}")


@main.command()
@PAGES
def snapshot(pages: tuple[Path, ...]) -> None:
    """Execute chapters without data sets, and store their text output for nbval."""
    for name in SETTINGS:
        os.environ.pop(name, None)
    os.environ["TQDM_DISABLE"] = "1"
    for page in pages or chapters():
        normalise(page)
        start, notebook = time.perf_counter(), jupytext.read(page)
        place = {"metadata": {"path": page.parent}}
        NotebookClient(
            notebook, record_timing=False, resources=place, coalesce_streams=True
        ).execute()
        for n, cell in enumerate(notebook.cells):
            cell.id = f"cell-{n}"
            for output in cell.get("outputs", []):
                if output.get("name") == "stderr":
                    raise click.ClickException(f"{page} wrote to standard error: {output.text}")
                if "Computed live" in str(output):
                    raise click.ClickException(f"{page} has a stale record: run `make reproduce`")
                for kind in BULKY:
                    output.get("data", {}).pop(kind, None)
        notebook.metadata = {"kernelspec": notebook.metadata["kernelspec"]}  # not paired
        nbformat.write(notebook, page.with_suffix(".ipynb"))
        click.echo(f"{page}: {time.perf_counter() - start:.0f} s")


@main.command()
@PAGES
@click.option("--lattice", default="lc.Lattice(cells=2, stride=2, n_levels=3)", show_default=True)
@click.option("--photo", type=click.Path(exists=True), help="By default, a tall WebP file.")
@click.option("--folder", type=click.Path(exists=True), help="By default, two tiny classes.")
@click.option("--no-folder", is_flag=True, help="Leave the folder unset, and so use the sample.")
def trial(
    pages: tuple[Path, ...], lattice: str, photo: str | None, folder: str | None, no_folder: bool
) -> None:
    """Run chapters with other parameters, as a reader would. Fail if one does not reach its end."""
    for name in SETTINGS:
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        made_photo, made_folder = readers_files(Path(scratch))
        values = {"lattice": lattice, "signs": "5"}
        values["photo"] = repr(str(Path(photo or made_photo).resolve()))
        values["folder"] = "None" if no_folder else repr(str(Path(folder or made_folder).resolve()))

        def attempt(page: Path) -> None:
            start = time.perf_counter()
            run(page, with_parameters(page, values), LATTICE_THREADS="1", OMP_NUM_THREADS="1")
            click.echo(f"{page}: {time.perf_counter() - start:.0f} s")

        changeable = [x for x in pages or chapters() if with_parameters(x, values) != code(x)]
        list(imap(attempt, changeable, label="chapters"))


def with_parameters(page: Path, values: dict[str, str]) -> str:
    """Return a chapter's `code`, with other expressions in its cell of parameters."""
    cells = [cell for cell in jupytext.read(page).cells if cell.cell_type == "code"]
    for cell in cells:
        if "parameters" in cell.metadata.get("tags", []):
            lines = (line.partition(" = ") for line in cell.source.splitlines())
            cell.source = "\n".join(f"{name} = {values.get(name, old)}" for name, _, old in lines)
    return "\n\n".join(cell.source for cell in cells)


def readers_files(home: Path) -> tuple[Path, Path]:
    """Write a photograph and a folder that are as unlike the book's as a reader's may be."""
    with Image.open(photograph_path("coffee")) as picture:
        picture.resize((1013, 1790)).save(home / "tall one.webp")
    for label, name in ("cups & <saucers>", "coffee"), ("$pace_", "rocket"):
        (home / "my pictures" / label).mkdir(parents=True)
        with Image.open(photograph_path(name)) as picture:
            for n in range(3):
                piece = picture.crop((200 * n, 40 * n, 160 + 220 * n, 150 + 60 * n))
                piece.save(home / "my pictures" / label / f"{n}.JPG")
    return home / "tall one.webp", home / "my pictures"


@main.command()
def cover() -> None:
    """Save the front page's figure for the README."""
    os.environ["MPLBACKEND"] = "Agg"
    front: dict = {}
    exec(code(ROOT / "book" / "index.md").replace("plt.show()", ""), front)
    front["figure"].savefig(ROOT / "book" / "idea.png", dpi=100)


@main.command()
@click.argument("page", type=click.Path(exists=True, path_type=Path))
def preview(page: Path) -> None:
    """Build one page alone, and take screenshots of it with the chromium on PATH.

    Links to other pages cannot resolve here, so expect warnings about those.
    """
    folder = Path(tempfile.mkdtemp(prefix=f"{page.stem}-"))
    name = page.resolve().relative_to(ROOT).with_suffix("").as_posix()
    shutil.copytree(ROOT / "book", folder / "book")
    shutil.copy(ROOT / "_config.yml", folder)
    toc = f"format: jb-book\nroot: {name}\nchapters:\n- file: book/reference/bibliography\n"
    (folder / "_toc.yml").write_text(toc)
    build = [Path(sys.executable).with_name("jupyter-book"), "build", "-q", folder]
    env = os.environ | {"TQDM_DISABLE": "1"}
    subprocess.run(build, env=env, stdout=subprocess.DEVNULL, check=True)
    screenshots(folder / "_build" / "html" / f"{name}.html", folder)


def screenshots(html: Path, folder: Path, height: int = 1900) -> None:
    """Save a built page's article as pictures of a readable height."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(html.resolve().as_uri())
        tab.wait_for_timeout(700)  # MathJax
        box = tab.locator("article.bd-article").bounding_box()
        for n, top in enumerate(range(0, int(box["height"]), height)):
            clip = box | {"y": box["y"] + top, "height": min(height, box["height"] - top)}
            tab.screenshot(path=folder / f"{html.stem}-{n}.png", full_page=True, clip=clip)
            click.echo(folder / f"{html.stem}-{n}.png")


if __name__ == "__main__":
    main()
