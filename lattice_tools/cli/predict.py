"""``lattice predict``."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from lattice_core._base.atomic import replacing

from .._base.csvtext import as_text
from . import options
from .destinations import check_output
from .models import files_in, on_bad_file, open_model


@click.command()
@click.argument("model")
@options.paths
@options.output("Write to this file, not to standard output.", required=False)
@options.resize
@options.max_side
@options.skip_bad
@options.threads
@options.scheduler
def predict(
    model: str,
    paths: Sequence[str],
    output: Path | None,
    skip_bad: bool,
    threads: int | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Classify images, or folders of them. Writes CSV: path, label, score, probabilities, flag.

    MODEL is a file from `lattice train`, or one of bike, car and person. With two classes the
    score is positive for the class that sorts last and negative for the other. With more it is
    the winning class's score. A blank picture gets no label. One that is unlike all training
    images gets the flag "unfamiliar". The masks in a folder are left out.

    \b
    Example:
      lattice predict bike holiday/ -o bikes.csv
    """
    from lattice_core.runner import runner

    from ..estimators.heads import by_class
    from ..estimators.scorer import Answers

    files, scorer = files_in(paths), open_model(model, **settings)
    if output:
        check_output(output, "table of predictions", *files, model)
    skip = on_bad_file(skip_bad, files, scorer.reader.prepare, threads)
    where = runner(threads, scheduler)
    found = dict(
        scorer.map(lambda _, x: (scorer.score(x), scorer.is_unfamiliar(x)), files, where, skip)
    )
    rows, scores, probabilities = Answers.of({row: score for row, (score, _) in found.items()})
    strangers = [row for row, (_, strange) in found.items() if strange]
    names = [str(name) for name in scorer.classes.tolist()]

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    more = [] if probabilities is None else [f"p_{name}" for name in names]
    writer.writerow(["path", "label", "score", *more, "flag"])
    for n, (row, score) in enumerate(zip(rows, scores)):
        label = as_text(names[by_class(score).argmax()]) if score.any() else ""
        more = [] if probabilities is None else [f"{p:.4f}" for p in probabilities[n]]
        path, flag = as_text(str(files[row]), guard="./"), "unfamiliar" if found[row][1] else ""
        writer.writerow([path, label, f"{score.max():.6f}", *more, flag])
    if output:
        with replacing(output) as file:
            file.write(text.getvalue().encode("utf-8", "surrogateescape"))
    else:
        options.write_result(text.getvalue())
    if strangers:
        click.echo(
            f"Unlike all training images: {len(strangers)} of {len(rows)}, such as "
            f"{files[strangers[0]]}. Their labels and probabilities mean little.",
            err=True,
        )
