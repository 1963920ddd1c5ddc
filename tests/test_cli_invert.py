"""``lattice invert`` from the histogram, and with a reader's own models."""

import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import lattice_core as lc
from lattice_tools.cli import main
from lattice_tools.datasets import photograph
from lattice_tools.inversion import (
    WORDS,
    Codebook,
    Hog,
    Jigsaw,
    RidgeInverter,
    invert,
    paint,
    paint_words,
    sample,
)

IMAGE = photograph("camera")[100:170, 180:290]
GRID = Hog().grid(IMAGE.shape)


@pytest.fixture(scope="module")
def own():
    descriptors, patches = sample([IMAGE], Hog(), 100)
    codebook = Codebook.fit(descriptors, 7)
    words = codebook.assign(Hog().describe(IMAGE)).reshape(GRID)
    return {
        "codebook": codebook,
        "inverter": RidgeInverter.fit(descriptors, patches),
        "jigsaw": Jigsaw.fit([words], 7),
        "short-codebook": Codebook(np.eye(3)),
        "short-inverter": RidgeInverter(np.ones((4, 4))),
    }


@pytest.fixture(autouse=True)
def here(own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(IMAGE.astype(np.uint8)).save("in.png")
    for name, model in own.items():
        lc.save(model, name)


def run(options):
    arguments = f"invert in.png -o out.png {options}".split()
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def assert_paints(options, expected):
    result = run(options)
    assert result.exit_code == 0, result.stderr
    np.testing.assert_array_equal(Image.open("out.png"), expected.round())


@pytest.mark.parametrize("k", WORDS)
def test_every_shipped_codebook_paints_from_the_histogram(k):
    assert_paints(f"--words {k} --from-histogram", invert(IMAGE, k, from_histogram=True))


def test_own_models_replace_the_shipped_ones(own):
    codebook, inverter, network = own["codebook"], own["inverter"], lc.shipped("inverter-network")
    assert_paints("--codebook codebook", paint(IMAGE, network, codebook, blend="gradient"))
    assert_paints("--inverter inverter", paint(IMAGE, inverter, blend="gradient"))
    shipped = lc.shipped("codebook-32")
    assert_paints(
        "--inverter inverter --words 32 --method average", paint(IMAGE, inverter, shipped)
    )
    words = own["jigsaw"].solve(codebook.histogram(Hog().describe(IMAGE)), GRID)
    assert_paints(
        "--codebook codebook --inverter inverter --jigsaw jigsaw --from-histogram",
        paint_words(words, IMAGE.shape, inverter, codebook),
    )


@pytest.mark.parametrize(
    "options, message",
    [
        ("--from-histogram", "needs a number of words"),
        ("--from-histogram --codebook codebook", "with its jigsaw"),
        ("--from-histogram --words 32 --jigsaw jigsaw", "Jigsaw(7 words) was not fitted"),
        ("--words 32 --jigsaw jigsaw", "only to paint from the histogram"),
        ("--words 32 --codebook codebook", "not both"),
        ("--codebook inverter", "inverter holds a RidgeInverter, which is no codebook"),
        ("--inverter codebook", "codebook holds a Codebook, which is no inverter"),
        ("--codebook in.png", "in.png: not a lattice file"),
        ("--inverter missing", "missing: No such file"),
        ("--codebook short-codebook", "3 dimensions) does not fit HOG descriptors of 512"),
        ("--inverter short-inverter", "3 numbers to 2 x 2) does not fit"),
    ],
)
def test_what_does_not_fit_is_named(options, message, tmp_path):
    result = run(options)
    assert result.exit_code and message in result.stderr
    assert not (tmp_path / "out.png").exists()


@pytest.mark.parametrize("option", ["codebook", "inverter", "jigsaw"])
def test_the_output_never_replaces_a_model(option, tmp_path):
    shutil.copy(option, "out.png")
    assert "this command's input" in run(f"--{option} out.png").stderr
    assert (tmp_path / "out.png").read_bytes() == (tmp_path / option).read_bytes()
