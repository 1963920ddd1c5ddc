"""The report's guess at subjects, its folds, and its split without the leak."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_report import alarms, audit, mottle, put, quick_summary, subject

from lattice_tools import report
from lattice_tools.folders import list_folder
from lattice_tools.report.folds import honest_folds
from lattice_tools.report.names import guess_subjects
from lattice_tools.report.verdict import not_checked


def guess(stems, looks):
    """Guess from names whose images are alike if they have the same value in ``looks``."""
    rows, looks = np.arange(len(stems)), np.array(looks)
    distances = (looks[:, None] != looks) + np.random.default_rng(0).random((len(rows),) * 2) / 2
    return guess_subjects(stems, 0 * rows, np.full(len(rows), ""), rows, rows, [distances])


def test_two_odd_batches_make_no_rule():
    stems = [f"s{n // 20}_{n}" for n in range(100)]
    assert guess(stems, [n // 20 for n in range(100)]).markers
    assert not guess(stems, [n // 20 if n < 40 else n for n in range(100)]).markers


def test_a_word_of_every_name_is_no_subject():
    stems = [f"x_s{n // 4}_rf" for n in range(80)] + [f"{n}_rf" for n in range(15)]
    (marker,) = guess(stems, [n // 4 if n < 80 else n for n in range(95)]).markers
    assert "rf" not in marker.values and max(Counter(filter(None, marker.values)).values()) == 4


@pytest.mark.parametrize(("largest", "fails"), [(25, False), (90, True)])
def test_a_guess_that_swallows_the_data_fails(largest, fails):
    subjects = [0] * largest + [1 + n // 10 for n in range(100)]
    found = guess([f"s{number}_{n}" for n, number in enumerate(subjects)], subjects)
    assert (bool(found.failed), bool(found.markers)) == (fails, not fails)


def test_copies_are_no_evidence_for_a_piece_of_the_names(tmp_path):
    for part, label, n in np.ndindex(2, 2, 8):  # each part numbers its photographs afresh
        for version in range(3):
            home = tmp_path / ("train", "test")[part] / "ab"[label]
            put(mottle(part, label, n), home / f"{'ab'[label]}{n}_{version}.png")
    found = quick_summary(tmp_path)
    assert (found["markers"], found["leaked"], found["groups"]) == ([], 0, 32)


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patients")
    for number, shot in np.ndindex(14, 4):
        home = folder / ("train" if shot else "test") / "ab"[number % 2]
        put(subject(number, shot), home / f"p{number}_{shot}.png")
    return folder


def test_a_guess_is_called_a_guess_and_given_groups_replace_it(patients):
    found = quick_summary(patients)
    assert "if the names mark subjects" in report.findings(found)[0]
    assert "file names" not in not_checked(found)

    found = quick_summary(list_folder(patients, group_by=lambda name: name))
    assert found["groups"] == 56 and "file names, since groups were given" in not_checked(found)


def test_what_was_not_sought_is_not_claimed(patients, tmp_path):
    found, _ = audit(patients, tmp_path, "--no-groups")
    assert "in file names, because of --no-groups" in found["not_checked"]
    assert "names" not in found["settings"]["groups"]


def test_without_labels_a_piece_may_mark_classes_and_is_only_named(tmp_path):
    for number, shot in np.ndindex(14, 4):
        put(
            subject(number, shot),
            tmp_path / ("train" if shot else "test") / f"p{number}_{shot}.png",
        )
    found = quick_summary(tmp_path)
    assert found["groups"] == 56 and "subjects or classes" in report.findings(found)[0]


def test_a_test_part_that_leaks_wholly_is_replaced_by_whole_groups(patients, tmp_path):
    _, rows = audit(patients, tmp_path, "--quick")
    assert len({(row["group"], row["part"]) for row in rows.values()}) == 14
    assert {row["label"] for row in rows.values() if row["part"] == "test"} == {"a", "b"}
    assert {row["grouped_by"] for row in rows.values()} == {"a guess from the names"}


@pytest.mark.parametrize("classes", ["ab", [""]], ids=["labelled", "unlabelled"])
def test_leaks_are_flagged_drawn_and_mended(tmp_path, classes):
    seeds = {"train": range(10), "val": [1, 10, 11], "test": [0, 20, 21, 22]}
    for part, own in seeds.items():
        for number, label in enumerate(classes):
            for n in own:
                put(mottle(number, n), tmp_path / "in" / part / label / f"{part}{n}.png")
    found, rows = audit(tmp_path / "in", tmp_path / "out", "--quick")
    leaked = {name.split("/")[-1] for name, row in rows.items() if "leaked" in row["flags"].split()}
    tested = {name.split("/")[-1] for name, row in rows.items() if row["part"] == "test"}
    assert ("problem", "leak") in alarms(found) and leaked == {"test0.png", "val1.png"}
    assert {"test20.png", "test21.png", "test22.png"} <= tested and not tested & leaked
    assert {row["fold"] for row in rows.values()} == set("12345")
    section = (tmp_path / "out/report.html").read_text("utf-8").split("<h2>Leaks")[1]
    assert section.split("</section>")[0].count("<img") == 2 * 2 * len(classes)


def test_classes_that_share_a_numbering_are_cut_together():
    labels = (np.arange(100) % 3 == 0) | (np.arange(100) < 20)
    names = [f"{int(label)}/cell{n}.png" for n, label in enumerate(labels)]
    folds, method = honest_folds(names, 1 * labels, np.arange(100), False)
    assert method == "one numbering" and np.count_nonzero(np.diff(folds)) == 4
    assert honest_folds(names, np.arange(100) // 95, np.arange(100), False)[1] == "runs"


@pytest.mark.parametrize("by_subjects", [False, True])
@pytest.mark.parametrize(("classes", "largest"), [(1, 1), (3, 30), (23, 12), (300, 1)])
def test_folds_are_even(classes, largest, by_subjects):
    random = np.random.default_rng(classes)
    groups = np.repeat(np.arange(600), random.integers(1, largest + 1, 600))[:600]
    labels = np.sort(random.zipf(1.5, 600) % classes if largest > 1 else groups % classes)[groups]
    folds, _ = honest_folds([f"{n}.png" for n in range(600)], labels, groups, by_subjects)
    assert np.ptp(np.bincount(folds, minlength=5)) <= 600 / 5 / 4


@given(
    st.lists(st.tuples(st.integers(-1, 2), st.integers(0, 20)), min_size=1, max_size=40),
    st.booleans(),
)
def test_folds_keep_groups_whole(rows, by_subjects):
    labels, groups = np.transpose(rows)
    folds, _ = honest_folds([f"{n}.png" for n in range(len(rows))], labels, groups, by_subjects)
    assert len(set(zip(groups, folds))) == len(set(groups)) and set(folds) <= set(range(5))
