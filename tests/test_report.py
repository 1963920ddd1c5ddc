"""``lattice report``, on folders whose right findings are known."""

import csv
import html
import itertools
import json
import os
import re
import shutil
from contextlib import chdir
from pathlib import Path

import nbformat
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageFilter
from scipy import ndimage

from lattice_tools import report
from lattice_tools._base import outputs
from lattice_tools.cli import main
from lattice_tools.datasets import photograph
from lattice_tools.evaluation import Evaluation
from lattice_tools.report import notebook
from lattice_tools.report.verdict import shortcuts, verdict

ODD = "<b>'bricks' & $x$ {0}"


def put(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(path)


def tile(name, n, side=64):
    return photograph(name)[n // 7 * 66 :, n % 7 * 66 :][:side, :side]


def fill(folder, name, numbers, change=np.asarray):
    for n in numbers:
        put(change(tile(name, n)), folder / f"{n:02}.png")


def run(folder, output, *options):
    arguments = ["report", str(folder), "-o", str(output), *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def page(folder, output, *options):
    result = run(folder, output, *options)
    assert result.exit_code == 0, result.stderr
    return html.unescape(re.sub("<[^>]*>", " ", (output / "report.html").read_text("utf-8")))


def audit(folder, output, *options):
    """Return what the command wrote: the findings, and the rows of the images under their paths."""
    page(folder, output, *options)
    with (output / "images.csv").open(encoding="utf-8") as file:
        rows = {row["path"]: row for row in csv.DictReader(file)}
    return json.loads((output / "findings.json").read_text()), rows


def alarms(found):
    return [(x["severity"], x["topic"]) for x in found["findings"] if x["severity"] != "note"]


def mottle(*seed):
    """A texture of its own. The bundled ones repeat pieces of themselves, which are found."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(64, 64)), 1)
    return (128 + 120 * noise).clip(0, 255)


def subject(number, shot):
    """Shots of one subject share its tint, and no pixel."""
    tint = np.random.default_rng(number).uniform(0.3, 1, 3)
    return mottle(number, shot)[..., None] * tint


def quick_summary(folder, **options):
    data = report.Collection(folder, **options)
    return report.summarise(data, report.shortcuts(data), report.validate(data, quick=True))


def summary(folder):
    data = report.Collection(folder)
    return report.summarise(data, report.shortcuts(data), report.validate(data))


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    home = tmp_path_factory.mktemp("report")
    folder = home / "it's \\ mine"
    fill(folder / ODD, "brick", range(8))
    fill(folder / "grass", "grass", range(8))
    shutil.copy(folder / "grass" / "00.png", folder / "grass" / "copy.png")
    Image.open(folder / "grass" / "01.png").resize((70, 70)).save(folder / "grass" / "larger.jpg")
    (folder / "grass" / "broken.jpg").write_bytes(b"no picture")
    return folder, home / "out", page(folder, home / "out")


def test_the_page_has_its_findings_first_and_every_section(written):
    text = written[2]
    source = (written[1] / "report.html").read_text("utf-8")
    assert re.findall("<h2>(.*?)</h2>", source) == [x for x in notebook._SECTIONS if x != "Leaks"]
    marks = "Problem.", "Warning.", "The 2 classes can be told apart:", "Not checked:", "in colour"
    places = list(map(text.index, marks))
    assert places == sorted(places)
    assert "1 exact copy and 1 edited copy" in text and "grass/copy.png" in text
    assert "1 file could not be read" in text and "broken.jpg" in text


def test_the_page_stands_alone_and_names_stay_text(written):
    _, output, text = written
    source = (output / "report.html").read_text("utf-8")
    assert ODD in text and "<b>" not in source and "<script" not in source
    addresses = re.findall(r'(?:src|href)="([^"]*)"', source)
    anchors = [f"#{name}" for name in re.findall('<section id="([^"]*)"', source)]
    assert [x for x in addresses if not x.startswith("data:")] == anchors != []


def run_notebook(source, old="", new=""):
    names = {}
    with outputs.collecting(), chdir(source.parent):
        for cell in nbformat.read(source, 4).cells:
            if cell.cell_type == "code":
                exec(cell.source.replace(old, new), names)


def test_the_notebook_writes_the_same_page_and_tables(written, tmp_path):
    source = Path(shutil.copy(written[1] / "report.ipynb", tmp_path))
    nbformat.validate(nbformat.read(source, 4))
    run_notebook(source)
    for name in "report.html", "findings.json", "images.csv":
        assert (tmp_path / name).read_bytes() == (written[1] / name).read_bytes()


def test_a_changed_notebook_writes_its_own_settings_and_groups(written, tmp_path):
    source = Path(shutil.copytree(written[1], tmp_path / "out"), "report.ipynb")
    mine = "colour=False)\ngroup_by = lambda name: name[-5]"
    run_notebook(source, "colour=True)", mine)
    settings = json.loads(source.with_name("findings.json").read_text())["settings"]
    assert "colour=False" in settings["classifier"] and "your groups" in settings["groups"]
    text = source.with_name("report.html").read_text("utf-8")
    assert "colour=False" in text


def test_a_notebook_that_is_saved_during_the_run_is_kept(written, tmp_path, monkeypatch):
    def run_and_edit(*arguments):
        source.write_text(source.read_text("utf-8").replace("quick = False", "quick = 0"), "utf-8")
        return real_run(*arguments)

    source, real_run = Path(shutil.copy(written[1] / "report.ipynb", tmp_path)), notebook.run
    assert not notebook.is_edited(source)
    monkeypatch.setattr(notebook, "run", run_and_edit)
    result = run(written[0], tmp_path, "--quick")
    assert result.exit_code == 0 and "has your changes" in result.stderr
    assert "quick = 0" in source.read_text("utf-8") and (tmp_path / "report-2.ipynb").exists()


@pytest.mark.parametrize("name", ["report.html", "findings.json", "images.csv"])
def test_only_a_reports_own_files_are_replaced(written, tmp_path, name):
    shutil.copytree(written[1], tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text("path,label,group,fold,my corrections")
    assert "name another folder" in run(written[0], tmp_path).stderr
    assert "my corrections" in (tmp_path / name).read_text()
    assert "would pass for a class" in run(written[0], written[0] / "out").stderr


@pytest.mark.parametrize(
    "option", ["--background=moss", "--group-by=(", "--group-by=patient", "--label-column=kind"]
)
def test_a_wrong_option_is_refused_before_the_work(written, tmp_path, option):
    result = run(written[0], tmp_path / "out", option)
    assert result.exit_code == 1 and "Reading" not in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_tables_hold_every_image(written):
    found = json.loads((written[1] / "findings.json").read_text())
    with (written[1] / "images.csv").open(encoding="utf-8") as file:
        rows = {row.pop("path"): row for row in csv.DictReader(file)}
    assert found["classes"] == [ODD, "grass"] and found["chance"] == 50
    assert 50 < found["accuracy"]["low"] < found["accuracy"]["value"] <= found["accuracy"]["high"]
    assert len(rows) == 19 and rows["grass/broken.jpg"]["flags"] == "unreadable"
    assert (rows["grass/00.png"].pop("keep"), rows["grass/copy.png"].pop("keep")) == ("1", "0")
    assert rows["grass/00.png"] == rows["grass/copy.png"]
    assert (rows["grass/00.png"]["grouped_by"], rows["grass/02.png"]["grouped_by"]) == (
        "copies",
        "",
    )
    assert rows["grass/00.png"]["predicted"] == "grass"
    assert rows["grass/00.png"]["flags"] == "exact_copy"


@pytest.mark.parametrize("below", ["", "lawn"])
def test_a_folder_without_classes_gets_what_needs_no_labels(tmp_path, below):
    fill(tmp_path / "in" / below, "grass", range(3))
    text = page(tmp_path / "in", tmp_path / "out")
    assert "no classes to tell apart" in text and "Labels: none" in text


def test_three_images_a_class_of_mixed_sizes_give_a_report(tmp_path):
    for n in range(3):
        put(tile("brick", n, 40 + 10 * n), tmp_path / "in" / "a" / f"{n}.png")
        put(tile("brick", 7 + n, 200)[:, :90], tmp_path / "in" / "b" / f"{n}.png")
    text = page(tmp_path / "in", tmp_path / "out")
    assert "in 6 images" in text and "--no-resize" in text


def test_a_class_of_one_photograph_loses_only_its_own_score(tmp_path):
    for n in range(12):
        for prefix, change in ("a", np.asarray), ("z", np.fliplr):
            put(change(mottle(n)), tmp_path / "in" / "xy"[n % 2] / f"{prefix}{n**3}.png")
    put(tile("brick", 0), tmp_path / "in/lonely/p.png")
    put(tile("brick", 0)[::-1], tmp_path / "in/lonely/q.png")
    found, rows = audit(tmp_path / "in", tmp_path / "out")
    assert found["tested_classes"] == ["x", "y"] and found["chance"] == 50
    assert found["accuracy"] is None or found["accuracy"]["low"] < 50 < found["accuracy"]["high"]
    assert any("no score for “lonely”" in x["text"] for x in found["findings"])
    assert len({(row["group"], row["fold"]) for row in rows.values()}) == 13

    shutil.rmtree(tmp_path / "in/y")
    found, _ = audit(tmp_path / "in", tmp_path / "out")
    assert found["accuracy"] is None and ("problem", "score") in alarms(found)


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("stem", ["{0}", "IMG_2020_{1}_{2}"])
def test_sound_data_raises_no_alarm(tmp_path, split, stem):
    for number in range(24):
        pieces = [mottle(number, k) for k in (0, 1)]
        stripes = 70 + 110 * (np.indices((20, 20)) // 3 % 2)
        pieces[0][22:42, 22:42], pieces[1][22:42, 22:42] = stripes
        for name, piece in zip(["lying", "upright"], pieces):
            part = ("train" if number % 3 else "test") if split else ""
            file = f"{stem.format(number, *divmod(number, 4))}.png"
            put(piece, tmp_path / "in" / part / name / file)
    found, rows = audit(tmp_path / "in", tmp_path / "out", "--quick")
    assert alarms(found) == [] and found["groups"] == 48
    assert not any(row["flags"] for row in rows.values())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("P{0}/{1}.png", []),
        ("C{0}ThinF_cell_{1}{0}.png", []),
        ("{1}{0}1_s{0}_jpg.rf.{0}f{1}a.png", []),
        ("{1}q{0}x.png", ["--no-groups", "--group-by", "q([0-9]+)"]),
    ],
    ids=["subfolders", "a prefix", "a middle", "a pattern"],
)
def test_subjects_across_train_and_test_are_the_first_finding(tmp_path, name, options):
    labels = np.random.default_rng(1).permutation(14) % 2
    for number, shot in np.ndindex(14, 4):
        home = tmp_path / "in" / ("train" if shot else "test") / "ab"[labels[number]]
        put(subject(number, shot), home / name.format(number, shot))
    found, rows = audit(tmp_path / "in", tmp_path / "out", *options)
    first = found["findings"][0]
    assert (first["severity"], first["topic"]) == ("problem", "leak")
    assert "14 of 14" in first["text"] and "With the leak" in first["text"]
    assert found["accuracy_with_leak"] > 85 and len(first["images"]) == 14
    assert found["accuracy"] is None or found["accuracy"]["low"] < 50 < found["accuracy"]["high"]
    assert len({(row["group"], row["fold"]) for row in rows.values()}) == 14


def test_subjects_that_each_part_numbers_afresh_are_no_leak(tmp_path):
    for number, shot in np.ndindex(24, 4):
        part, own = ("train", number) if number < 14 else ("test", number - 14)
        put(subject(number, shot), tmp_path / part / "ab"[number % 2] / f"p{own}_{shot}.png")
    found = quick_summary(tmp_path)
    assert found["groups"] == 24 and found["leaked"] == 0 and found["split"]


def test_a_shortcut_is_judged_class_by_class_and_by_its_kind(tmp_path):
    for n in range(48):
        name = "abc"[n % 3]
        piece = tile("gravel", n)[:, : 56 if name == "a" else 64]
        piece = np.dstack([piece, piece, piece // 2 if name == "c" else piece])
        put(piece, tmp_path / name / f"{n}.{'bmp' if name == 'b' else 'png'}")
    found = {x.text.split(" alone")[0]: x for x in verdict(quick_summary(tmp_path))}
    assert found["Size"].severity == found["The file format"].severity == "problem"
    assert (
        "picks out “a”" in found["Size"].text
        and "“b” is mostly BMP" in found["The file format"].text
    )
    assert found["Colour"].severity == "note"


def test_a_clue_that_picks_out_several_classes_gives_the_range_of_their_rates():
    classes = {"a": [(100, 90, 100), 2], "b": [(95, 85, 99), 2], "c": [(40, 25, 55), 20]}
    clue = {"rate": (78, 70, 85), "classes": classes}
    summary = {"shortcuts": {"size": clue}, "chance": 100 / 3, "tested": [*classes]}
    (finding,) = shortcuts.findings(summary)
    assert "it finds 95% to 100% of the class, and wrongly 2% of the others" in finding.text


def test_poor_pictures_and_doubtful_labels_are_named(tmp_path):
    fill(tmp_path / "grass", "grass", range(20))
    fill(tmp_path / "brick", "brick", range(20))
    soft = Image.fromarray(np.uint8(tile("grass", 30))).filter(ImageFilter.GaussianBlur(2))
    odd = {
        "blank": np.full((64, 64), 90),
        "dark": tile("grass", 31) // 10,
        "blurred": np.asarray(soft),
        "unusual": np.dstack([255 * (np.indices((64, 64))[0] // 4 % 2), *np.full((2, 64, 64), 30)]),
        "copy_with_other_label": tile("brick", 3)[::-1],
        "doubtful_label": tile("brick", 30),
    }
    for flag, pixels in odd.items():
        put(pixels, tmp_path / "grass" / f"{flag}.png")
    found = summary(tmp_path)
    named = {name for finding in verdict(found) for name in finding.images}
    for flag in odd:
        assert f"grass/{flag}.png" in found["flags"][flag] and f"grass/{flag}.png" in named


def test_a_class_that_the_test_part_lacks_is_not_claimed(tmp_path):
    for name in "brick", "grass", "gravel":
        fill(tmp_path / "train" / name, name, range(5))
        if name != "gravel":
            fill(tmp_path / "test" / name, name, range(7, 13))
    found = summary(tmp_path)
    text = " ".join(report.findings(found))
    assert found["chance"] == 50 and "2 classes that could be tested, of 3" in text


def test_a_split_is_kept_when_only_one_class_leaks(tmp_path):
    for n, name in itertools.product(range(8), "abc"):
        seed = n % 4 if name == "c" else n
        put(mottle(ord(name), seed), tmp_path / ("train", "test")[n // 4] / name / f"{n}.png")
    found = quick_summary(tmp_path)
    assert found["split"] and found["leaked"] == 4 and found["tested"] == ["a", "b"]


def test_the_probe_is_scored_on_the_same_folds_and_ranks_the_labels(written, tmp_path, monkeypatch):
    def token(path):  # this network takes one lawn for bricks
        return np.eye(2)[int("grass" in path.parts and path.stem != "05")]

    monkeypatch.setattr(report.validation, "import_module", lambda name: None)
    monkeypatch.setattr(report.validation, "dinov2_class_token", token)
    found, rows = audit(written[0], tmp_path, "--probe")
    assert found["accuracy_of_dinov2"]["value"] == pytest.approx((100 + 90) / 2)
    scores = {name: float(row["label_score"]) for name, row in rows.items() if row["fold"]}
    assert min(scores, key=scores.get) == "grass/05.png"
    assert "ranked by a linear probe of DINOv2" in (tmp_path / "report.html").read_text("utf-8")


def test_intervals_cover_the_truth_when_groups_answer_alike():
    random, covered = np.random.default_rng(0), []
    for _ in range(60):
        groups = np.repeat(np.arange(20), random.integers(1, 20, 20))
        answers = (groups + (random.random(20) > 0.8)[groups]) % 2
        rate = Evaluation("ab", groups % 2, np.eye(2)[answers], groups).balanced
        covered.append(rate.low < 80 < rate.high and rate.high - rate.low < 65)
    assert np.mean(covered) >= 0.95


@pytest.mark.parametrize(
    "clue, change",
    [
        ("size", lambda x: x[:, :56]),
        ("the border", lambda x: np.pad(x[3:-3, 3:-3], 3)),
        (
            "sharpness",
            lambda x: (x + np.roll(x, 1, 0) + np.roll(x, 1, 1) + np.roll(x, 1, (0, 1))) / 4,
        ),
        ("brightness", lambda x: x // 2),
        ("colour", lambda x: np.dstack([x, x, x // 2])),
    ],
)
def test_a_planted_shortcut_is_found(tmp_path, clue, change):
    fill(tmp_path / "a", "gravel", range(0, 24, 2))
    fill(tmp_path / "b", "gravel", range(1, 24, 2), change)
    clues = report.shortcuts(report.Collection(tmp_path))
    assert clues[clue].rate.value == 100
    assert clue == "size" or clues["size"].rate.low <= 50


def test_copies_do_not_make_random_labels_learnable(tmp_path):
    for n in range(24):
        for prefix in "abc":  # far apart by name
            put(tile("gravel", n), tmp_path / str(n % 2) / f"{prefix}{n:02}.png")
    found = summary(tmp_path)
    assert found["copies"] == 48 and found["rate"].low < 50


def test_subfolders_stay_within_a_fold(tmp_path):
    for name in "brick", "grass":
        for n in range(12):
            put(tile(name, n), tmp_path / name / f"{name} {n // 4}" / f"{n}.png")

    def straddles(data):
        homes = np.array([str(path.parent) for path in data.paths])
        return any(set(homes[train]) & set(homes[test]) for train, test in data.splits)

    assert not straddles(report.Collection(tmp_path))
    assert straddles(report.Collection(tmp_path, groups=False))


def test_a_given_split_is_kept_without_its_copies(tmp_path):
    for name in "brick", "grass":
        fill(tmp_path / "train" / name, name, range(5))
        fill(tmp_path / "test" / name, name, range(4, 8))
    data = report.Collection(tmp_path)
    ((train, test),) = data.splits
    assert {data.name_of(n).split("/")[0] for n in train} == {"train"} and len(train) == 10
    assert {data.name_of(n)[:4] + data.paths[n].stem for n in test} == {
        "test05",
        "test06",
        "test07",
    }


def test_maps_are_scored_by_masks_beside_the_centre(tmp_path):
    corner = np.hypot(*np.indices((96, 96)) - 28) < 28
    for n in range(10):
        ground = tile("grass", n, 96)
        put(tile("grass", 21 + n, 96), tmp_path / "background" / f"{n}.png")
        put(np.where(corner, tile("brick", n, 96), ground), tmp_path / "wall" / f"{n}.png")
        put(255 * corner, tmp_path / "wall" / f"{n}_mask.png")
    found = summary(tmp_path)
    assert found["images"] == 20 and list(found["maps"]) == ["wall"]
    assert found["maps"]["wall"]["map"] > found["maps"]["wall"]["centre"] + 15


def test_a_large_folder_is_sampled_evenly(tmp_path):
    fill(tmp_path / "a", "grass", range(30))
    fill(tmp_path / "b", "brick", range(4))
    data = report.Collection(tmp_path, limit=12)
    assert len(data) == 34 and np.bincount(data.labels[data.rows]).tolist() == [6, 4]


@pytest.mark.parametrize("failing", [1, 4])
def test_a_failed_report_replaces_no_file(written, tmp_path, monkeypatch, failing):
    def sync(descriptor):
        if len(list(tmp_path.glob(".*.part"))) == failing:
            raise OSError(28, "No space left on device")

    before = {path.name: path.read_bytes() for path in written[1].iterdir()}
    shutil.copytree(written[1], tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(os, "fsync", sync)
    assert "No space left" in run(written[0], tmp_path, "--quick").stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
