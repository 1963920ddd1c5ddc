"""The README's figures are those that the chapters quote from their records."""

import json
import re

import pytest

from lattice_tools import plots
from lattice_tools.resources import ROOT

README = (ROOT / "README.md").read_text("utf-8")
# The start of each row of results, and the quotes behind its figures, from left to right.
ROWS = {
    "Graz-02 images": {
        "recognition/is-there-a-bicycle": "best_mean fair_mean",
        "recognition/rivals": "default colour fisher resnet network",
    },
    "The same on three": {
        "recognition/rivals": "paper_blocked default_blocked colour_blocked fisher_blocked"
    },
    "Graz-02 pixels": {
        "taking-stock/scoreboard": "pixels",
        "recognition/maps-that-follow": "graz_default graz_control",
    },
    "MSRC pixels": {"recognition/maps-that-follow": "msrc_default msrc_control"},
    "Caltech-101": {"recognition/better-classifier": "caltech placeless"},
    "Five kinds": {"recognition/better-classifier": "flowers flowers_colour"},
    "KTH-TIPS": {"recognition/better-classifier": "textures textures_colour"},
    "15 Scenes": {
        "inversion/what-a-machine-makes": "most",
        "recognition/better-classifier": "scenes",
    },
    "A picture reconstructed": {
        "inversion/better-reconstruction": "old_words new_words old_floor new_floor"
    },
}
TABLE = re.findall(r"^\| (.+?) \|(.*)", README.split("## Results")[1].split("## ")[0], re.M)[2:]


def decimals(text):
    return re.findall(r"\d+\.\d+", text)


@pytest.mark.parametrize(("title", "cells"), TABLE, ids=[title[:20] for title, _ in TABLE])
def test_a_row_of_results(title, cells):
    (sources,) = (quotes for start, quotes in ROWS.items() if title.startswith(start))
    quotes = [plots.quoted(page)[x] for page, names in sources.items() for x in names.split()]
    assert decimals(cells) == decimals(" ".join(quotes))


def test_the_times():
    bench = json.loads((ROOT / "data" / "benchmarks.json").read_text("utf-8"))
    keys, network, text = bench["extraction"], bench["network"], " ".join(README.split())
    assert f"{keys['patches']:,} patches" in text and f"about {keys['keys_ms']:.0f} ms" in text
    assert "over 100 times" in text and keys["vlfeat_ms"] > 100 * keys["keys_ms"]
    assert f"{network['resnet_ms'] / network['ours_ms']:.1f} times as fast as" in text
    assert len(TABLE) == len(ROWS)
