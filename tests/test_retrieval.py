"""`ImageIndex` and ``lattice copies``, on pictures whose copies are known."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw

import lattice_core as lc
from lattice_tools.analysis.edits import EDITS, FURTHER_EDITS, EditedSet
from lattice_tools.cli import main
from lattice_tools.datasets import PHOTOGRAPHS, photograph, photograph_path
from lattice_tools.preparation import Prepared
from lattice_tools.retrieval import Copies, Sketch

PICTURES = {name: lc.as_colour(photograph_path(name), 400) for name in PHOTOGRAPHS}
CAT, CUP = PICTURES["chelsea"], PICTURES["coffee"]
FINDABLE = EDITS | {name: x for name, x in FURTHER_EDITS.items() if "30%" not in name}


@pytest.fixture(scope="module")
def index():
    return lc.ImageIndex().add(PICTURES.values(), names=PICTURES)


def edited(pixels, name, seed=0):
    return np.asarray(FINDABLE[name](Image.fromarray(pixels), np.random.default_rng(seed)))


def frames(count):
    scene, random = lc.as_grey(CUP, 128), np.random.default_rng(0)
    shots = scene * random.uniform(0.9, 1.1, (count, 1, 1)) + random.normal(0, 3, (count, 85, 128))
    for n in range(1, count, 2):
        shots[n, 10 + n % 60 : 12 + n % 60, 30:55] = 255
    return list(shots.clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("edit", FINDABLE)
@pytest.mark.parametrize("name", ["chelsea", "motorcycle"])
def test_an_edited_copy_finds_its_photograph_and_no_other(index, name, edit):
    matches = index.search(edited(PICTURES[name], edit))
    assert [(x.name, x.kind) for x in matches] == [(name, "edited")]


def test_a_match_says_where_the_query_lies(index):
    (match,) = index.search(np.rot90(CAT[30:230, 100:350]))
    np.testing.assert_allclose(
        match.corners, [[350, 30], [350, 230], [100, 230], [100, 30]], atol=1
    )
    assert match.number == PHOTOGRAPHS.index("chelsea") and 0.9 < match.score <= 1
    assert index.search(CAT)[0].kind == "exact" and index.groups() == []


def test_a_notebook_shows_matches_as_pictures_and_names_as_text():
    index = lc.ImageIndex().add([CAT], names=['<b a="1">'])
    shown = index.search(CAT[:, ::-1])._repr_html_()
    assert shown.count("<img") == 1 and "<b " not in shown
    assert "No match" in index.search(CUP)._repr_html_()


@pytest.mark.parametrize("plain", [False, True], ids=["on photographs", "on white"])
def test_a_shared_logo_is_no_match(plain):
    pictures = []
    for name in "astronaut", "camera", "coffee", "rocket", "grass":
        picture = Image.fromarray(PICTURES[name]).resize((400, 300))
        if plain:
            small, picture = picture.resize((100, 80)), Image.new("RGB", (400, 300), "white")
            picture.paste(small, (270, 190))
        picture.paste(Image.fromarray(CAT).resize((160, 110)), (10, 10))
        pictures.append(picture)
    assert lc.ImageIndex().add(pictures).groups() == []


def test_different_parts_on_one_rig_are_no_match():
    parts = [150 + 0.1 * photograph("grass")[n * 150 :][:150, :150] for n in range(3)]
    for part in parts:
        part[40:44], part[105:109], part[:, :5], part[:, -5:] = 20, 20, 20, 20
    assert lc.ImageIndex().add(parts).groups() == []


def test_the_frames_of_a_fixed_camera_are_one_scene_and_no_copies():
    *shots, another = frames(31)
    index = lc.ImageIndex().add([*shots, CAT, CAT[:, ::-1]])
    assert index.groups() == [list(range(30)), [30, 31]] and index.groups("edited") == [[30, 31]]
    assert {x.kind for x in index.search(another, 3)} == {"related"}


def test_noisy_frames_of_a_plain_scene_are_one_scene():
    scene, random = 20 + 0.8 * lc.as_grey(PICTURES["rocket"], 128), np.random.default_rng(0)
    index = lc.ImageIndex().add(scene + random.normal(0, 3, (12, *scene.shape)))
    assert index.groups() == [list(range(12))] and index.groups("edited") == []


def test_a_hundred_copies_are_one_group_of_few_links():
    names = list(EDITS)
    copies = [edited(CUP[:, : 400 - n], names[n % 12], n) for n in range(100)]
    index = lc.ImageIndex().add([CAT, *copies])
    assert index.groups("edited") == [list(range(1, 101))] and len(index.copies.pairs) <= 400


def test_flat_pictures_match_only_exactly():
    flats = [np.full(shape, x, np.uint8) for shape in [(40, 60), (60, 40)] for x in (0, 9, 9, 255)]
    assert lc.ImageIndex().add(flats).groups() == [[1, 2], [5, 6]]


def test_icons_match_where_they_have_detail_and_plain_shapes_never():
    icons = [Image.fromarray(PICTURES[x]).resize((32, 32)) for x in ("astronaut", "motorcycle")]
    icons.append(icons[0].transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    for n in range(8):
        icons.append(Image.new("L", (32, 32) if n < 4 else (96, 96)))
        pen = ImageDraw.Draw(icons[-1])
        (pen.ellipse if n % 2 else pen.rectangle)((3, 2 + n, 20 + 2 * n, 28), 255)
    assert lc.ImageIndex().add(icons).groups() == [[0, 2]]


@pytest.mark.parametrize("shape", [(17, 17), (17, 9000), (3000, 18)])
def test_extreme_shapes_are_searched(shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    index = lc.ImageIndex().add([noise, CAT, noise, noise[::-1]])
    assert index.groups("exact") == [[0, 2]] and index.search(noise)[0].draw().width > 0


def test_threads_and_batches_change_nothing(tmp_path):
    data = EditedSet.of(list(PICTURES.values()), EDITS, 1)
    one = lc.ImageIndex(threads=1).add(data.pictures)
    two = lc.ImageIndex(threads=2).add(data.pictures[:5])
    assert two.groups() == [] and two.add(iter(data.pictures[5:])).groups() == one.groups()
    assert two.best_matches() == one.best_matches() and data.false_links(one.copies.pairs) == 0
    assert data.false_links(np.array([[0, 1], [9, 1], [0, 9]])) == 1
    assert list(data.found(np.array([[0, 1], [10, 1]])).values())[:3] == [0, 100, 0]


def test_bad_input_is_named_and_adds_nothing(tmp_path):
    index, errors = lc.ImageIndex(), []
    with pytest.raises(ValueError, match="in brackets"):
        index.add(CAT)
    with pytest.raises(ValueError, match="2 images but 1 names"):
        index.add([CAT, CUP], names=["cat"])
    with pytest.raises(OSError, match="absent.png"):
        index.add([CAT, tmp_path / "absent.png"])
    assert len(index) == 0 and index.groups() == [] and index.search(CAT) == []
    index.add([tmp_path / "absent.png", CAT], skip=errors.append)
    assert index.names == ["0"] and len(errors) == 1


def test_an_index_is_saved_and_loaded(index, tmp_path):
    for each in index, lc.ImageIndex():
        lc.save(each, tmp_path / "index")
        loaded = lc.load(tmp_path / "index")
        assert loaded.names == each.names and loaded.search(CAT[20:]) == each.search(CAT[20:])
    for name, change in ("counts", np.negative), ("places", np.transpose), ("names", np.shape):
        with pytest.raises((ValueError, AttributeError)):
            lc.ImageIndex.from_state(index.state() | {name: change(index.state()[name])})


def test_an_index_of_version_3_still_finds_its_pictures():
    index = lc.load(Path(__file__).parent / "saved" / "version-3.lattice")
    found = [index.search(x) for x in (CUP, edited(CUP, "mirrored, turned 8°, cropped to 80%"))]
    assert [(x.name, x.kind) for (x,) in found] == [("cup", "exact"), ("cup", "edited")]


def test_related_shots_share_a_fold_unless_they_fill_several_classes():
    sketches = [Sketch.of(Prepared(x)) for x in [*frames(8), *PICTURES.values()]]
    del sketches[8 + PHOTOGRAPHS.index("coffee")]
    copies = Copies(sketches)
    assert len(set(copies.for_folds(np.zeros(16, int)))) == 9
    assert len(set(copies.for_folds(np.arange(16) // 8))) == 9
    assert len(set(Copies(sketches[:10]).for_folds(np.arange(10) % 2))) == 10


def run(*arguments):
    return CliRunner().invoke(main, [str(x) for x in arguments], catch_exceptions=False)


def rows(text):
    return [list(row.values())[:4] for row in csv.DictReader(io.StringIO(text))]


def put(pixels, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(CAT, "=old/cat.png")
    put(CUP, "=old/deep/down/cup.png")
    put(CAT[20:, 50:], "new/<b>.jpg")
    put(CUP, "new/cup.bmp")
    for name in "=old/cat", "new/<b>":
        put(np.indices((50, 50))[0] > 20, f"{name}_mask.png")


def test_the_command_lists_each_image_that_has_a_match(here):
    before = sorted(Path().rglob("*"))
    result = run("copies", "=old", "new", "=old/deep", "new/cup.bmp")
    assert rows(result.stdout) == [
        ["./=old/cat.png", "1", "edited", "new/<b>.jpg"],
        ["new/<b>.jpg", "1", "edited", "./=old/cat.png"],
        ["./=old/deep/down/cup.png", "2", "exact", "new/cup.bmp"],
        ["new/cup.bmp", "2", "exact", "./=old/deep/down/cup.png"],
    ]
    assert "4 of 4 (2 exact, 2 edited)" in result.stderr and sorted(Path().rglob("*")) == before
    assert run("copies", "new").stdout == (
        "path,group,kind,match,score,photograph,keep,weakest_kind,weakest_score\n"
    )


def test_the_command_asks_one_folder_about_another(here):
    shutil.copy("new/cup.bmp", "new/twin.bmp")
    found = rows(run("copies", "new", "--in", ".").stdout)
    assert [(path, group) for path, group, *_ in found] == [
        ("new/<b>.jpg", "1"),
        ("new/cup.bmp", "2"),
        ("new/twin.bmp", "2"),
    ]
    assert all("=old" in row[3] for row in found)


def test_the_command_writes_files_and_replaces_only_its_own(here):
    for _ in range(2):
        assert run("copies", ".", "-o", "copies.csv", "--page", "copies.html").stdout == ""
    page = Path("copies.html").read_text("utf-8")
    assert page.count("<img") == 4 and "<b>" not in page and "&lt;b&gt;" in page
    assert Path("copies.csv").read_text("utf-8") == run("copies", ".").stdout
    Path("mine.csv").write_text("path,label\n")
    for option in "-o", "--page":
        assert "is not a" in run("copies", ".", option, "mine.csv").stderr
    Path("new/bad.png").write_text("no picture")
    assert (
        "bad.png" in run("copies", ".").stderr and run("copies", ".", "--skip-bad").exit_code == 0
    )


def test_the_command_says_that_frames_are_one_scene(tmp_path):
    for n, frame in enumerate(frames(12)):
        put(frame, tmp_path / f"{n}.png")
    result = run("copies", tmp_path)
    assert {(row[1], row[2]) for row in rows(result.stdout)} == {("1", "related")}
    assert "not copies to delete" in result.stderr


def test_evaluate_finds_edited_copies_of_the_training_images_that_it_can_see(tmp_path, monkeypatch):
    def near_copies(*arguments):
        found = json.loads(run("evaluate", "model", *arguments, "--json").stdout)
        return [Path(x).name for x in found["trained_on"]["near_copies"]]

    monkeypatch.chdir(tmp_path)
    for name in "gravel", "grass":
        tiles = [photograph(name)[n * 128 :][:128, :128].astype(np.uint8) for n in range(4)]
        for n, tile in enumerate(tiles):
            put(tile, f"data/{'train' if n else 'test'}/{name}/{n}.png")
        put(np.rot90(tiles[1])[8:, 8:], f"data/test/{name}/{name}.png")
    run("train", "data", "-o", "model")
    put(tiles[0][::-1], "data/train/grass/added later.png")
    assert near_copies("data") == ["grass.png", "gravel.png"]
    assert near_copies("data/test") == []
    assert "--trained-on" in run("evaluate", "model", "data/test").stdout
    assert near_copies("data/test", "--trained-on", "data/train/gravel") == ["gravel.png"]
    assert "0.png" in near_copies("data/test", "--trained-on", "data")


def test_a_saved_model_holds_no_sketch():
    tiles = [photograph(x)[n * 64 :][:64, :64] for x in ("brick", "grass") for n in range(3)]
    survey = lc.LatticeClassifier(maps=None).fit(tiles, [0, 0, 0, 1, 1, 1]).state()["survey"]
    assert set(survey) == {"scale", "fingerprints", "knows_blanks", "familiar"}
    assert survey["fingerprints"].nbytes == 40 * len(tiles)
