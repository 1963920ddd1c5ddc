"""Folders as they come: their parts, their tables of labels, and their masks."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from lattice_tools.datasets import photograph
from lattice_tools.folders import list_folder

PHOTO = Image.fromarray(np.uint8(photograph("grass")[:48, :64]))
OBJECT = np.pad(np.ones((20, 24), bool), [(8, 20), (8, 32)])


def write(root, names, picture=PHOTO):
    for name in names.split("|"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(root / name)


LAYOUTS = {
    "training_set/a training_set/b dev/a test_set/b": "train a, train b, train a, test b",
    "Train/a Train/b Val/a": "train a, train b, test a",
    "train/a train/b valid/a test": "train a, train b, test a, test ",
    "train/a train/b hospital_2/b": "train a, train b, test b",
    "train/a train/b test/unknown": "train a, train b, test ",
    "train/images test/images": "train , test ",
    "train/good test/good test/cut": "train good, test good, test cut",
    "seg_train/seg_train/a seg_test/seg_test/a seg_pred/seg_pred": "train a, test a, test ",
    "archive/train/a archive/test/a": "train a, test a",
    "images/train images/val .": "train , test , test ",
    "a/train a/test b/train": "train a, test a, train b",
    "bus car train": " bus,  car,  train",
    "train/a train/b": " a,  b",
    "photos paintings": " photos,  paintings",
}


@pytest.mark.parametrize("homes", LAYOUTS)
def test_a_part_is_never_taken_for_a_class(tmp_path, homes):
    write(tmp_path, "|".join(f"{home}/{n}.png" for n, home in enumerate(homes.split())))
    entries = sorted(list_folder(tmp_path).entries, key=lambda x: x.path.name)
    assert ", ".join(f"{x.role} {x.label}" for x in entries) == LAYOUTS[homes]


def test_subfolders_are_subjects_only_if_they_divide_a_class(tmp_path):
    write(tmp_path, "a/batch/0.png|b/batch/0.png|b/batch/images/1.png")
    assert {x.subfolder for x in list_folder(tmp_path).entries} == {""}
    write(tmp_path, "b/ann_photos/0.png")
    assert [x.subfolder for x in list_folder(tmp_path).entries] == [
        "batch",
        "ann_photos",
        *["batch"] * 2,
    ]


@pytest.fixture
def flat(tmp_path):
    write(tmp_path, "images/001.png|images/002.png|images/003.png|images/café 4.png")
    return tmp_path


TABLES = {
    "plain": "file,label\n001.png,cat\n002.png,dog\n003.png,cat\ncafé 4.png,dog\n",
    "no header": "images/001.png\tcat\nimages/002.png\tdog\n003.png\tcat\ncafé 4.png\tdog",
    "spaces": 'images/001.png   cat\n002.png dog\n003.png  cat\n"café 4.png" dog\n',
    "a spreadsheet": "My pets;;\r\n;;\r\nId;Weight;Kind\r\n1;1,5;cat\r\n2;2,5;dog\r\n3;3;Cat \r\n"
    "café 4;4;dog\r\n;;\r\n",
    "from Windows": "C:\\x\\images\\001.PNG|cat\n002.jpg|dog\n.\\003.png|cat\ncafe\u0301 4.png|dog",
    "an index": ",name,class_id,class\n0,001.png,0,cat\n1,002.png,1,dog\n2,003.png,0,cat\n"
    "3,café 4.png,1,dog\n4,lost.png,1,dog",
    "units": "file,cat,dog\n-,[-],[-]\n001.png,1E+00,n/a\n002.png,0,1\n003.png,TRUE,\n"
    "café\xa04.png,0,1",
    "marks": "filename, cat, dog\n001.png, 1, 0\n002.png, 0, 1\n003.png, 1, 0\ncafé 4.png, 0, 1",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("kind", TABLES)
def test_a_table_is_found_and_read_however_it_was_saved(flat, kind, encoding):
    text = TABLES[kind].replace("e\u0301", "é") if encoding == "cp1252" else TABLES[kind]
    (flat / "pets.csv").write_bytes(text.encode(encoding))
    assert [x.label for x in list_folder(flat).labelled()] == ["cat", "dog", "cat", "dog"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("001.png 1.0 mono\n002.png 0.0 mono\n003.png 0.0 poly", "which column.*--label-column"),
        ("file,cat,dog\n001.png,1,1\n002.png,0,1", "several labels.*001.png.*--label-column"),
        ("file,label\n001.png,cat|dog\n002.png,dog", "several labels.*--label-column"),
        ("001.png,cat\n001.png,dog\n002.png,dog", "several labels.*one row"),
    ],
)
def test_doubtful_labels_say_how_to_choose(flat, text, cause):
    (flat / "labels.csv").write_text(text)
    listing = list_folder(flat)
    assert len(listing.entries) == 4 and not any(x.label for x in listing.entries)
    with pytest.raises(ValueError, match=cause):
        listing.labelled()
    if "column" in cause:
        assert list_folder(flat, label_column="2").labelled()


def test_a_table_gives_groups_but_no_vague_one_overrules_the_folders(tmp_path):
    write(tmp_path, "a/0.png|a/1.png|b/2.png|b/3.png")
    rows = "0.png,x,7,ann\n1.png,y,8,bo\n2.png,x,7,ann\n3.png,y,9,ann"
    (tmp_path / "meta.csv").write_text(f"file,camera,patient_id,by\n{rows}")
    (tmp_path / "answers.csv").write_text("path,label,score\n0.png,b,1\n1.png,a,1\n2.png,a,1")
    assert [x.label + x.group for x in list_folder(tmp_path).entries] == ["a7", "a8", "b7", "b9"]
    assert [x.group for x in list_folder(tmp_path, group_by="Camera").entries] == list("xyxy")
    chosen = list_folder(tmp_path, label_column="camera").entries
    assert [x.label + x.subfolder for x in chosen] == list("xyxy")


def test_a_table_corrects_class_folders_or_only_groups_them(tmp_path):
    write(tmp_path, "in/a/0.png|in/a/1.png|in/b/2.png|in/b/3.png")
    (table := tmp_path / "table.csv").write_text("file,site\n0.png,b\n1.png,a\n2.png,b")
    assert [x.label + x.subfolder for x in list_folder(tmp_path / "in", table).entries] == list(
        "babb"
    )
    grouped = list_folder(tmp_path / "in", table, group_by="site").entries
    assert [x.label + x.group for x in grouped] == ["ab", "aa", "bb", "b"]


def test_folders_beside_a_table_of_labels_are_subjects(tmp_path):
    write(tmp_path, "ann/0.png|bo/1.png|cy/2.png")
    (tmp_path / "labels.csv").write_text("0.png,a\n1.png,b\n2.png,a")
    assert [x.label + x.subfolder for x in list_folder(tmp_path).entries] == ["aann", "bbo", "acy"]


def test_a_stray_list_does_not_stop_a_folder_of_classes(tmp_path):
    write(tmp_path, "a/0.png|a/1.png|b/0.png|b/1.png")
    (tmp_path / "notes.txt").write_text("0.png is blurred\n1.png is fine")
    assert [x.label for x in list_folder(tmp_path).labelled()] == list("aabb")


def test_each_part_may_have_its_own_table(tmp_path):
    for part, labels in ("train", "ab"), ("test", "ba"):
        write(tmp_path, f"{part}/0.png|{part}/1.png")
        (tmp_path / f"{part}.csv").write_text("id,label\n0,{}\n1,{}".format(*labels))
    found = [x.role + x.label for x in list_folder(tmp_path).entries]
    assert found == ["testb", "testa", "traina", "trainb"]
    (tmp_path / "both.csv").write_text("0.png,a\n1.png,b")
    with pytest.raises(ValueError, match="could be .*put the folders"):
        list_folder(tmp_path, tmp_path / "both.csv")


def with_border():
    picture = Image.new("L", PHOTO.size)
    ImageDraw.Draw(picture).rectangle((6, 6, 33, 29), 255)
    picture.paste(1, (8, 8, 32, 28))
    return picture


def with_palette(*colours):
    picture = Image.fromarray(np.uint8(OBJECT))
    picture.putpalette(colours)
    return picture


MASKS = {
    "0_mask.png": with_border(),
    "0_gt.png": with_palette(120, 120, 120, 6, 230, 230),
    "0_seg.png": with_palette(255, 255, 255, 0, 0, 0),
    "masks/0.png": Image.fromarray(np.uint8(255 * np.dstack([0 * OBJECT] * 3 + [OBJECT]))),
    "0-mask.png": Image.fromarray(np.uint8(np.dstack([0 * OBJECT, 0 * OBJECT, 9 * OBJECT]))),
    "0_mask.jpg": Image.fromarray(np.uint8(255 * OBJECT)),
    "0_mask.tif": Image.fromarray(np.uint16(OBJECT * (1 + np.arange(64)))),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_kind_of_mask_gives_its_object(tmp_path, name):
    write(tmp_path, "a/0.jpg|b/1.jpg")
    write(tmp_path, f"a/{name}", MASKS[name])
    listing = list_folder(tmp_path)
    assert len(listing.entries) == 2
    assert np.array_equal(listing.masks.read(tmp_path / "a/0.jpg"), OBJECT)


def test_several_masks_add_up_and_find_their_image_under_ground_truth(tmp_path):
    write(tmp_path, "train/good/0.png|test/good/0.png|test/cut/0.png")
    write(tmp_path, "ground_truth/cut/0_mask.png", Image.fromarray(OBJECT))
    write(tmp_path, "ground_truth/cut/0_mask_1.png", Image.fromarray(OBJECT[::-1]))
    masks = list_folder(tmp_path).masks
    assert list(masks.files) == [tmp_path / "test/cut/0.png"]
    assert np.array_equal(masks.read(*masks.files), OBJECT | OBJECT[::-1])


def test_a_small_photograph_on_white_is_no_mask(tmp_path):
    page = Image.new("L", (200, 200), 255)
    page.paste(PHOTO)
    write(tmp_path, "mask/0.png|mask/1.jpg|no_mask/0.png|no_mask/0_mask.png", page)
    assert len(list_folder(tmp_path).entries) == 4
