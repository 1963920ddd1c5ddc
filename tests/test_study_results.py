"""Reading exported answers, and their rates. Every answer here is made up."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score

from lattice_tools.plots.observers import against_machine
from lattice_tools.study.results import number_of_classes, rates, read_answers, to_csv
from lattice_tools.study.store import Answer

ANSWERS = [
    Answer(1, 1, "café/a, b.jpg", "original", "café", "café"),
    Answer(1, 2, "x/c.jpg", "32 words", "x", "café"),
    Answer(2, 1, "x/c.jpg", "32 words", "x", "x"),
]
TEXT = to_csv(ANSWERS, "synthetic", 5)
SEMICOLONS = TEXT.replace(",", ";").replace("a; b", "a, b")


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT,
        TEXT.replace("\r\n", "\r"),
        TEXT.replace("1,", "1.0,").replace("32 w", "32\xa0w"),
        "sep=;\n" + SEMICOLONS + ";;;;;;;\n",
        "Our study\n\n" + SEMICOLONS.replace(";", "\t"),
        "".join(f"note, {line}\n\n" for line in TEXT.replace("level", "Level ").splitlines()),
    ],
)
def test_a_resaved_file_gives_the_same_answers(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read_answers(tmp_path / "a.csv") == ANSWERS
    assert number_of_classes(tmp_path / "a.csv") == 5


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace(",classes", "").replace(",5", ""),
        to_csv(ANSWERS, "synthetic"),
        TEXT.replace(",5", ",", 1),
        TEXT.replace(",5", ",15", 1),
    ],
    ids=["no column", "empty column", "one empty cell", "two numbers"],
)
def test_the_number_of_classes_is_never_guessed(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read_answers(tmp_path / "a.csv") == ANSWERS
    assert number_of_classes(tmp_path / "a.csv") is None


@pytest.mark.parametrize("cell", ["five", "0", "1", "2.5"])
def test_an_impossible_number_of_classes_is_refused(tmp_path, cell):
    (tmp_path / "a.csv").write_bytes(TEXT.replace(",5", f",{cell}").encode())
    with pytest.raises(ValueError, match="line 2: .*classes"):
        number_of_classes(tmp_path / "a.csv")


def test_a_windows_code_page_gives_the_same_rates(tmp_path):
    (tmp_path / "a.csv").write_bytes(TEXT.encode("cp1252"))
    assert rates(read_answers(tmp_path / "a.csv")) == rates(ANSWERS)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no header"),
        (TEXT.encode("utf-16"), "CSV UTF-8"),
        (TEXT.replace("method", "answer").encode(), "two columns are called answer"),
        (TEXT.replace("32 words", "33 words").encode(), "line 3: no level '33 words'"),
        ((TEXT + TEXT.splitlines()[1]).encode(), "line 5: trial 1 of participant 1 comes twice"),
        ((TEXT + "3,1,x/c.jpg,original,x").encode(), "line 5: the answer is empty"),
        ((TEXT + "Ann,1,c,original,x,x").encode(), "line 5: the participant must be a whole"),
        (TEXT.replace("café,1", "cafe,1").encode(), "line 2: correct is 1, but"),
    ],
)
def test_a_bad_file_is_refused_by_cause(tmp_path, data, message):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        read_answers(tmp_path / "a.csv")


def one_observer(truths, given):
    pairs = enumerate(zip(truths, given))
    return [Answer(1, n, str(n), "original", truth, answer) for n, (truth, answer) in pairs]


@pytest.mark.parametrize("right", [0, 1, 13, 20])
def test_independent_answers_get_wilsons_interval(right):
    answers = one_observer("a" * 20, "a" * right + "b" * (20 - right))
    low, high = binomtest(right, 20).proportion_ci(method="wilson")
    expected = (5 * right, 100 * low, 100 * high, 20)
    assert rates(answers) == {"original": pytest.approx(expected, abs=1e-4)}


def test_the_rate_weighs_classes_equally():
    truths, given = "aaaaaaaabbc", "aaaaaaabbac"
    expected = 100 * balanced_accuracy_score(list(truths), list(given))
    assert rates(one_observer(truths, given))["original"].rate == pytest.approx(expected)
    assert rates([]) == {}


def test_intervals_cover_the_truth_when_participants_and_photographs_differ():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        skill, ease = random.normal(0, 1, 20), random.normal(0, 1.5, 150)  # the true rate is 50
        answers = [
            Answer(p, 0, str(i), "original", str(i % 15), str(i % 15) if right else "wrong")
            for p in range(20)
            for shown in [random.choice(150, 10, replace=False)]
            for i, right in zip(shown, random.random(10) < expit(skill[p] + ease[shown]))
        ]
        _, low, high, _ = rates(answers)["original"]
        covered += low <= 50 <= high
    assert 0.92 <= covered / 400 <= 0.99


def test_the_figure_has_a_curve_only_for_answers_that_exist():
    machine = {"32 words": [1, 2], "128 words": [3, 4]}
    assert not against_machine(machine, {"people": rates([])}).containers
    [(line, _, [bars])] = against_machine(machine, {"people": rates(ANSWERS)}).containers
    plt.close("all")
    assert line.get_xydata().tolist() == [[0, 50], [5, 100]]
    ends = [segment[:, 1] for segment in bars.get_segments()]
    np.testing.assert_allclose(ends, [rate[1:3] for rate in rates(ANSWERS).values()])


def test_the_histogram_level_stands_apart_from_the_curve():
    answers = [*ANSWERS, ANSWERS[0]._replace(trial=99, level="histogram")]
    ax = against_machine({"32 words": [1, 2]}, {"people": rates(answers)})
    plt.close("all")
    assert [list(line.get_xdata()) for line, _, _ in ax.containers] == [[0, 5], [-1]]
    assert ax.get_xticklabels()[-1].get_text() == "histogram" and ax.get_xlim()[0] < -1
