"""The report's check of labels, and what its verdict says and leaves unsaid."""

import shutil
import warnings

import numpy as np
import pytest
from nbconvert import HTMLExporter
from test_report import audit, fill, mottle, put, quick_summary, run, summary, tile

from lattice_tools import report
from lattice_tools.evaluation import Evaluation, Rate
from lattice_tools.report import collection
from lattice_tools.report.doubts import LabelCheck
from lattice_tools.report.verdict import not_checked, verdict
from lattice_tools.report.verdict.finding import clearly_above


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    """A split folder with one wrong label in its training part, and its report."""
    home = tmp_path_factory.mktemp("split")
    for name in "brick", "grass":
        fill(home / "in/train" / name, name, range(14))
        fill(home / "in/test" / name, name, range(14, 21))
    put(tile("brick", 30), home / "in/train/grass/odd.png")
    return home, *audit(home / "in", home / "out")


def test_the_labels_of_a_kept_training_part_are_checked(split):
    home, found, rows = split
    odd = min(rows, key=lambda name: float(rows[name]["label_score"]))
    assert odd == "train/grass/odd.png" and rows[odd]["flags"] == "doubtful_label"
    assert rows[odd]["predicted"] == "brick" and "labels" not in found["not_checked"]
    assert all(x.startswith(row["part"]) or "leaked" in row["flags"] for x, row in rows.items())
    source = (home / "out/report.html").read_text("utf-8")
    assert "Labelled grass" in source and "looks like brick" in source
    assert "<th>train</th>" in source and "<th>test</th>" in source


def test_an_exported_notebook_does_not_block_the_next_run_which_prints_the_score(split, tmp_path):
    home, _, _ = split
    shutil.copytree(home / "out", tmp_path, dirs_exist_ok=True)
    exported, _ = HTMLExporter(exclude_input=True).from_filename(tmp_path / "report.ipynb")
    (tmp_path / "report.html").write_text(exported, "utf-8")
    result = run(home / "in", tmp_path)
    assert result.exit_code == 0 and "the balanced accuracy is" in result.stderr


def test_a_class_with_one_training_image_is_learnt_and_said_to_be_unchecked(split, tmp_path):
    folder = shutil.copytree(split[0] / "in", tmp_path / "in")
    fill(folder / "train/gravel", "gravel", [0])
    fill(folder / "test/gravel", "gravel", [9, 18])
    assert "the labels of 1 image that" in not_checked(summary(folder))


def test_labels_are_ranked_by_their_own_probability():
    sure = np.tile(np.eye(3) * 0.94 + 0.02, (10, 1))
    scores = np.vstack([sure, [0.05, 0.95, 0], [0.01, 0.5, 0.49], [0.3, 0.7, 0]])
    truth = np.append(np.arange(30) % 3, [0, 0, 0])
    check = LabelCheck("a model", np.arange(33), Evaluation("abc", truth, scores))
    assert check.doubtful.tolist() == [31, 30]
    assert check.sensitivity == pytest.approx(100 * 62 / 66)


def test_only_pictures_that_agree_everywhere_contradict_each_other(tmp_path):
    for n in range(3):
        part = tile("camera", 8 + 2 * n, 160).copy()
        put(part, tmp_path / "good" / f"{n}.png")
        if n:
            part[60:90, 60:90] = 255 - part[60:90, 60:90] // 4
        put(part, tmp_path / "stained" / f"{n}.png")
    data = report.Collection(tmp_path)
    assert data.folds[:3].tolist() == data.folds[3:].tolist()
    assert quick_summary(tmp_path)["flags"]["copy_with_other_label"] == [
        "good/0.png",
        "stained/0.png",
    ]


def test_small_images_are_classified_beyond_the_limit(split, monkeypatch):
    monkeypatch.setattr(collection, "LIMIT", 8)
    assert len(report.Collection(split[0] / "in").rows) == 43
    monkeypatch.setattr(collection, "LARGE_AREA", 64 * 64)
    assert len(report.Collection(split[0] / "in").rows) in range(8, 12)


def test_many_small_classes_raise_no_warning(tmp_path):
    for label, n in np.ndindex(24, 2):
        put(mottle(label, n), tmp_path / str(label) / f"{n}.png")
    with warnings.catch_warnings(action="error"):
        assert len(summary(tmp_path)["tested"]) == 24


def test_a_gap_between_equal_rates_is_seldom_clear():
    random = np.random.default_rng(0)
    hits = random.binomial([120, 30], 0.6, (2000, 2))
    alarms = [clearly_above(Rate.of(a / 120, 120), Rate.of(b / 30, 30)) for a, b in hits]
    assert np.mean(alarms) < 1 / 20 and clearly_above(Rate.of(0.9, 120), Rate.of(0.6, 30))


def test_the_verdict_names_what_was_passed_over_and_what_leaky_folds_gain(split):
    found = quick_summary(split[0] / "in") | {"groups": 300, "split": False, "copies": 2}
    found |= {"unused": ["boxes.csv was not used"], "masks": ["a_mask.png"]}
    found |= {"plain": [Rate.of(0.6, 300), Rate.of(0.79, 300)]}

    def severities(words):
        return [x.severity for x in verdict(found) if words in x.text]

    assert severities("boxes.csv") == severities("19 points") == ["warning"]
    assert severities("a_mask.png") == ["note"] and severities("0 edited") == []
