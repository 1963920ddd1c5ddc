"""A reader's folder and the sample, behind the interface of every data set."""

import gc
import shutil

import numpy as np
import pytest
from PIL import Image

from lattice_core import as_colour, read_image
from lattice_tools.analysis.league import blocked_split
from lattice_tools.datasets import Folder, read_photo, sample
from lattice_tools.preparation import Prepared


def write(path, shape=(40, 60), pixels=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    seed = list(path.name.encode() + path.parent.name.encode() + path.parents[1].name.encode())
    noise = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    Image.fromarray(noise if pixels is None else pixels).save(path)


@pytest.fixture
def root(tmp_path):
    for name in "cat", "dog":
        for n in range(4):
            write(tmp_path / name / f"{n}.jpg")
    return tmp_path


def names(paths):
    return [f"{path.parent.name}/{path.stem}" for path in paths]


def test_images_train_and_test_by_turns(root):
    data = Folder(root)
    assert names(data.train.paths) == ["cat/0", "cat/2", "dog/0", "dog/2"]
    assert data.test.labels.tolist() == ["cat", "cat", "dog", "dog"]
    paths, truth = data.test.task("dog")
    assert names(paths) == ["dog/1", "dog/3", "cat/1", "cat/3"] and truth.tolist() == [1, 1, 0, 0]
    assert data.train.background == data.train.paths and data.masked_classes == []


def test_a_background_class_is_what_the_others_are_told_from(root):
    for n in range(3):
        write(root / "None" / f"{n}.png")
    data = Folder(root)
    assert data.classes == ("cat", "dog")
    assert names(data.train.without("cat")) == names(data.train.background) == ["None/0", "None/2"]


def test_no_split_parts_the_subfolder_of_a_patient(tmp_path):
    for n in range(48):
        write(tmp_path / "ab"[n % 2] / f"patient{n % 8}" / f"{n}.png")
    data = Folder(tmp_path)
    for split in (data.train, data.test), data.draw(8, seed=0), blocked_split(data, run=3):
        train, test = ({path.parent.name for path in part.paths} for part in split)
        assert train and test and not train & test
    assert len(data.train) == len(data.test) == 24
    with pytest.raises(ValueError, match="leave no group to test"):
        data.draw(20, seed=0)


def test_a_copy_stays_on_the_side_of_its_original(root):
    shutil.copy(root / "cat/0.jpg", root / "cat/0b.jpg")
    assert names(Folder(root).train.of("cat")) == ["cat/0", "cat/0b", "cat/2"]


@pytest.mark.parametrize(
    "place",
    [
        "cat/{}_mask.png",
        "masks/cat/{}.png",
        "cat/{}.png",
        "cat/masks/{}.png",
        "groundtruth/cat/{}_GT.png",
    ],
)
@pytest.mark.parametrize("white", [np.uint8(1), np.uint8(255), np.uint16(1000), True])
def test_masks_are_read_and_never_trained_on(root, place, white):
    inside = np.indices((40, 60))[1] < 20
    for n in range(2):
        write(root / place.format(n), pixels=inside * white)
    data = Folder(root)
    assert (len(data.train), data.classes, data.masked_classes) == (4, ("cat", "dog"), ["cat"])
    assert np.array_equal(data.mask(data.test.masked("cat")[0]), inside)


def test_a_photograph_is_no_mask_whatever_its_name(root):
    for name in "cat/0.png", "cat/1_mask.png", *(f"mask/{n}.png" for n in range(3)):
        write(root / name)
    data = Folder(root)
    assert len(data.train) + len(data.test) == 13 and data.classes == ("cat", "dog", "mask")


def test_masks_may_mark_the_object_in_black(root):
    inside = np.pad(np.ones((20, 20), bool), [(10, 10), (20, 20)])
    for n in range(2):
        write(root / f"cat/{n}_gt.png", pixels=~inside)
    assert np.array_equal(Folder(root).mask(root / "cat/0.jpg"), inside)


def test_shrunk_copies_keep_their_colour(root):
    write(root / "cat/0.jpg", pixels=np.full((300, 300, 3), [250, 20, 20], np.uint8))
    small = as_colour(Folder(root, max_side=100).train.paths[0])
    assert small.shape == (100, 100, 3) and small[..., 0].min() > 200 > 40 > small[..., 1].max()


def test_large_images_shrink_with_their_masks(root):
    write(root / "cat/0.jpg", (400, 200))
    write(root / "cat/0_mask.png", pixels=np.indices((400, 200))[0] < 100)
    data = Folder(root, max_side=100)
    (path,) = data.train.masked("cat")
    assert read_image(path).shape == (100, 50)
    assert np.array_equal(data.mask(path), np.indices((100, 50))[0] < 25)


def test_a_large_class_is_thinned_and_the_name_says_how_many_are_left(root):
    for n in range(4, 9):
        write(root / "cat" / f"{n}.jpg")
    data = Folder(root, per_class=5)
    assert sorted(names(data.train.of("cat") + data.test.of("cat"))) == [
        f"cat/{n}" for n in (0, 1, 3, 5, 7)
    ]
    assert "(9 images)" in data.name


def test_faults_are_named(root, caplog):
    with pytest.raises(FileNotFoundError, match="no folder .*absent"):
        Folder(root / "absent")
    write(root / "cat/0_mask.png", pixels=np.eye(10, dtype=bool))
    assert not Folder(root).has_mask(root / "cat/0.jpg") and "0_mask.png: left out" in caplog.text
    (root / "cat/cut.jpg").write_bytes((root / "cat/0.jpg").read_bytes()[:-200])
    assert "cat/cut" not in names(Folder(root).train.paths + Folder(root).test.paths)
    assert "Left out cat/cut.jpg: damaged" in caplog.text
    write(root / "emu/0.jpg")
    with pytest.raises(ValueError, match="'emu' needs at least 3"):
        Folder(root)


def test_the_sample_has_classes_masks_and_its_own_split():
    data = sample()
    assert data.masked_classes == ["brick", "cat", "motorcycle"] and data.background
    assert {path.parents[1].name for path in data.test.paths} == {"test"}
    train, test = data.draw(5, seed=1)
    assert (len(train), len(test)) == (20, 44) and not set(train.paths) & set(test.paths)


@pytest.mark.parametrize(
    ("shape", "fitted"),
    [
        ((480, 640),) * 2,
        ((3000, 2000), (640, 427)),
        ((20, 30), (160, 240)),
        ((50, 3000), (160, 640)),
    ],
)
def test_any_photograph_fits_a_chapter(tmp_path, shape, fitted):
    write(tmp_path / "a" / "photo.png", shape)
    assert read_photo(tmp_path / "a" / "photo.png").shape == fitted


def test_the_paths_of_shrunk_copies_outlive_their_folder(root):
    paths = Folder(root, max_side=30).train.paths
    gc.collect()
    assert [read_image(path).shape for path in paths] == [(20, 30)] * 4
    assert Folder(root, max_side=30).train.paths == paths
    write(root / "cat/0.jpg", (60, 40))
    assert read_image(Folder(root, max_side=30).train.paths[0]).shape == (30, 20)


def test_a_resized_copy_follows_its_original_too(root):
    with Image.open(root / "cat/0.jpg") as picture:
        picture.resize((120, 80)).save(root / "cat/0b.jpg", quality=95)
    assert names(Folder(root).train.of("cat")) == ["cat/0", "cat/0b", "cat/2"]


def test_the_sample_has_colour_some_grey_and_mixed_sizes():
    pictures = [Prepared(path) for path in sample().train.paths]
    assert len({x.shape for x in pictures}) == 3
    assert 0.8 < np.mean([x.coloured for x in pictures]) < 1
