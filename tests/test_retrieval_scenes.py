"""Copies among pictures that share a backdrop or a template, and which files to keep."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

import lattice_core as lc
from lattice_tools.analysis.edits import ALL_EDITS, EDITS
from lattice_tools.cli import main
from lattice_tools.datasets import photograph_path
from lattice_tools.retrieval import Copies, Traits, stored_bytes


def picture(name, side=400):
    return Image.fromarray(lc.as_colour(photograph_path(name), side))


CAT, CUP, ASTRONAUT = picture("chelsea"), picture("coffee"), picture("astronaut")


def edited(image, name):
    return ALL_EDITS[name](image, np.random.default_rng(0))


def jpeg(image, quality):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file)


def stained(image, colour="sienna"):
    image = image.copy()
    ImageDraw.Draw(image).circle((150, 170), 8, colour)
    return image


def frames(count, side):
    """A fixed camera's frames, each with another object of this size."""
    random = np.random.default_rng(0)
    for _ in range(count):
        frame, (x, y) = CUP.copy(), random.integers(0, 280, 2)
        thing = ASTRONAUT.crop((x, y, x + 120, y + 120)).resize((side, side))
        frame.paste(thing, tuple(random.integers(0, np.subtract(frame.size, side))))
        yield frame


def forms(count, rows=range(12), size=(600, 780)):
    """Forms of one template, with a random number in each of these rows."""
    random, font = np.random.default_rng(0), ImageFont.load_default(16)
    for _ in range(count):
        pen = ImageDraw.Draw(form := Image.new("RGB", size, "white"))
        pen.rectangle((30, 30, size[0] - 30, 90), fill="darkgreen")
        for row in range(12):
            top = 120 + row * (size[1] - 160) // 12
            pen.rectangle((40, top, size[0] - 40, top + 40), outline="black")
            pen.text((50, top + 10), "Question " + "abcdefghijkl"[: row + 1], "black", font)
            if row in rows:
                pen.text((300, top + 10), str(random.integers(10**9, 10**10)), "black", font)
        yield form


def saved(images, folder):
    paths = [Path(folder, f"{n:03}.png") for n in range(len(images))]
    for image, path in zip(images, paths):
        image.save(path, compress_level=1)
    return paths


def copies_of(paths):
    return Copies([Traits.read(path).sketch for path in paths])


def kept(paths):
    return np.flatnonzero(copies_of(paths).keep(stored_bytes(paths))).tolist()


@pytest.mark.parametrize("side", [30, 100])
def test_true_copies_among_a_cameras_frames_are_found_and_share_a_fold(side):
    shots = list(frames(48, side))
    copies = [jpeg(shots[20], 80), ImageOps.mirror(shots[30]), shots[40].reduce(2)]
    index = lc.ImageIndex().add([*shots, *copies])
    assert index.groups("edited") == [[20, 48], [30, 49], [40, 50]]
    folds = index.copies.for_folds(np.arange(51) % 2)
    assert len(set(folds)) == 48 and folds[[20, 30, 40]].tolist() == folds[48:].tolist()


def test_a_search_among_a_cameras_frames_finds_only_the_true_copy():
    another, *shots = frames(49, 30)
    index = lc.ImageIndex().add(shots)
    assert [x.number for x in index.search(jpeg(shots[40], 80)) if x.kind == "edited"] == [40]
    assert {x.kind for x in index.search(another)} == {"related"}


def test_a_marked_copy_of_a_frame_has_what_the_other_frames_lack():
    shots = list(frames(12, 100))
    index = lc.ImageIndex().add([*shots[:6], stained(shots[5], "lime"), *shots[6:]])
    assert index.groups("edited") == [[5, 6]]


def test_many_copies_that_differ_in_tone_or_quality_are_one_photograph(tmp_path):
    copies = [jpeg(CAT, quality) for quality in range(35, 96, 10)]
    copies += [ImageEnhance.Brightness(CAT).enhance(x) for x in (0.7, 0.85, 1.15)]
    copies += [edited(CAT, name) for name in ("captioned", "watermarked all over")]
    assert len(set(copies_of(saved(copies, tmp_path)).groups("edited"))) == 1


@pytest.mark.parametrize("count", [2, 3, 9])
def test_forms_of_one_template_are_no_copies(tmp_path, count):
    different = list(forms(count))
    paths = saved([*different, jpeg(different[1].reduce(2), 75)], tmp_path)
    assert lc.ImageIndex().add(paths).groups("edited") == [[1, count]]


def test_small_print_is_read_from_the_files_while_they_are_there(tmp_path):
    paths = saved(list(forms(5, rows=[4], size=(1000, 1300))), tmp_path)
    assert lc.ImageIndex().add(paths).groups("edited") == [] and kept(paths) == [0, 1, 2, 3, 4]
    index = lc.ImageIndex().add(paths)
    paths[0].unlink()
    assert index.groups() == [[0, 1, 2, 3, 4]]


def test_chequerboards_are_no_crops_of_each_other():
    boards = [np.uint8((np.indices((300, 300)) // n).sum(axis=0) % 2 * 255) for n in (20, 27, 36)]
    assert lc.ImageIndex().add(boards).groups("edited") == []


@pytest.mark.parametrize("edit", [*EDITS, "grey", "with a border", "turned 40°"])
def test_the_original_is_kept_and_its_edited_copy_is_not(tmp_path, edit):
    edited(CAT, edit).save(tmp_path / "copy.jpg")
    CAT.save(tmp_path / "original.jpg", quality=95)
    assert kept([tmp_path / "copy.jpg", tmp_path / "original.jpg"]) == [1]


@pytest.mark.parametrize(
    "pair",
    [
        (CAT, stained(CAT, "black")),
        (CAT, Image.blend(CAT, stained(CAT, "black"), 0.06)),
        (CAT, edited(CAT, "captioned")),
        (CAT.crop((0, 0, 330, 266)), CAT.crop((70, 0, 400, 266))),
        (CAT.convert("L"), CAT.reduce(2)),
        (CAT.reduce(2), CAT.crop((60, 40, 360, 240))),
    ],
    ids=[
        "a stain",
        "a faint one",
        "a caption",
        "two crops",
        "colour against size",
        "view against detail",
    ],
)
def test_both_are_kept_if_each_shows_what_the_other_lacks(tmp_path, pair):
    paths = saved(pair, tmp_path)
    assert copies_of(paths).groups("edited").tolist() == [0, 0] and kept(paths) == [0, 1]


def test_clips_with_one_first_frame_are_both_kept(tmp_path):
    paths = [tmp_path / "one.png", tmp_path / "other.png"]
    for path, then in zip(paths, [CUP, ASTRONAUT]):
        CAT.save(path, save_all=True, append_images=[then.resize(CAT.size)])
    assert kept(paths) == [0, 1]


def test_a_defect_or_a_crop_is_no_agreement(tmp_path):
    same = [CAT, CAT, ImageOps.mirror(CAT), jpeg(CAT.reduce(2), 75)]
    copies = copies_of(saved([*same, stained(CAT, "black"), CAT.crop((60, 0, 400, 266))], tmp_path))
    assert copies.groups("edited").tolist() == [0] * 6
    assert copies.agreeing_groups().tolist() == [0, 0, 0, 0, 1, 2]


def run(*arguments):
    result = CliRunner().invoke(main, ["copies", *map(str, arguments)], catch_exceptions=False)
    return list(csv.DictReader(io.StringIO(result.stdout))), result.stderr


def test_a_backup_shows_its_weakest_link_and_each_file_once(tmp_path):
    for folder in "backup", "photos":
        (tmp_path / folder).mkdir()
        saved(list(frames(7, 60)), tmp_path / folder)
    rows, summary = run(tmp_path, "--page", tmp_path / "page.html")
    assert {(x["group"], x["kind"], x["weakest_kind"]) for x in rows} == {("1", "exact", "related")}
    assert sorted(x["photograph"] for x in rows if x["keep"] == "1") == list("1234567")
    assert "weakest link, 1 related" in summary and "need not be kept: 7" in summary
    page = (tmp_path / "page.html").read_text("utf-8")
    assert [page.count(x["path"]) for x in rows] == [1] * 14 and page.count("<img") == 14
    assert page.count('class="keep"') == 7 and "Weakest link: related" in page
    assert "400 × 267 pixels" in page and f"{Path(rows[0]['path']).stat().st_size:,} bytes" in page


def test_a_split_of_symbolic_links_leaks_and_their_target_is_kept(tmp_path):
    (tmp_path / "whole").mkdir()
    cat, cup = saved([CAT, CUP], tmp_path / "whole")
    for part, files in ("train", [cat, cup]), ("test", [cup]):
        (tmp_path / part).mkdir()
        for file in files:
            (tmp_path / part / file.name).symlink_to(file)
    (row,), _ = run(tmp_path / "test", "--in", tmp_path / "train")
    assert (row["kind"], row["match"]) == ("exact", str(tmp_path / "train" / cup.name))
    assert [x["path"] for x in run(tmp_path)[0] if x["keep"] == "1"] == [str(cup), str(cat)]


def test_the_command_names_the_masks_that_it_leaves_out(tmp_path):
    CAT.save(tmp_path / "cat.png")
    Image.fromarray(np.indices((50, 50))[0] > 20).save(tmp_path / "cat_mask.png")
    assert "cat_mask.png" in run(tmp_path)[1]
