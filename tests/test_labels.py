"""Labels and splits are taken by a stated rule. Otherwise the user is asked, or told."""

import json

import numpy as np
import pytest
from PIL import Image

from lattice_tools.folders import list_folder, sources

PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 24), np.uint8))
KINDS = "cat", "dog", "eel"
ALL = range(12)
TRUTH = [KINDS[n % 3] for n in ALL]
ROLES = ["train"] * 9 + ["test"] * 3


def put(root, pattern, numbers=ALL):
    """Write images under a pattern of their number n and their class."""
    for name in lines(pattern, numbers):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        PHOTO.save(root / name)


def lines(pattern, numbers=ALL):
    fields = [{"n": n, "kind": KINDS[n % 3], "code": n % 3, "next": (n + 1) % 12} for n in numbers]
    return [pattern.format(**x) for x in fields]


def text(path, *rows, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(rows) + "\n", encoding)
    return path


def column(listing, field="label"):
    entries = sorted(listing.entries, key=lambda x: int(x.path.stem))
    return [getattr(x, field) for x in entries]


@pytest.fixture
def flat(tmp_path):
    put(tmp_path, "images/{n}.jpg")
    return tmp_path


@pytest.fixture
def sorted_(tmp_path):
    put(tmp_path, "{kind}/{n}.jpg")
    return tmp_path


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",id,label", "{next},{n},{kind}"),
        ("Unnamed: 0,id,label", "{next},{n},{kind}"),
        ("id,image_id,label", "{next},{n},{kind}"),
        ("id,choice,upload", "{next},{kind},/files/?d=images%5C{n}.jpg"),
        ("id,class_id,class", "{n},{code},{kind}"),
        (",label", "{n},{kind}"),
        ("file,label,target", "{n}.jpg,{kind},0.{next}5"),
        ("file,kind,fold,width", "{n}.jpg,{kind},{code},6{code}"),
    ],
)
def test_a_counter_neither_names_images_nor_gives_classes(flat, header, row):
    text(flat / "table.csv", header, *lines(row))
    assert column(list_folder(flat)) == TRUTH


def test_two_columns_that_could_name_the_images_are_a_question(flat):
    text(flat / "table.csv", "id,sample,label", *lines("{next},{n},{kind}"))
    with pytest.raises(ValueError, match="columns 1 .* and 2 .*'file'"):
        list_folder(flat).labelled()


def test_a_counter_does_not_stand_in_for_names_that_are_absent(flat):
    text(flat / "table.csv", "id,picture,label", *lines("{n},other{n}.jpg,{kind}"))
    listing = list_folder(flat)
    assert set(column(listing)) == {"images"} and "table.csv" in listing.unused[0]


def test_numbers_that_all_differ_are_never_classes(flat):
    text(flat / "labels.csv", "file,label", *lines("{n}.jpg,{next}"))
    assert set(column(list_folder(flat))) == {"images"}
    with pytest.raises(ValueError, match="a class of its own"):
        list_folder(flat, label_column="label")


def test_a_table_may_be_that_of_a_much_larger_set(flat):
    others = [f"x{n}.jpg,cat" for n in range(2100)]
    text(flat / "labels.csv", "file,label", *others, *lines("{n}.jpg,{kind}"))
    listing = list_folder(flat)
    assert column(listing) == TRUTH and len(listing.absent) == 2100


def test_the_row_of_a_deleted_file_does_not_label_its_namesake(tmp_path):
    put(tmp_path, "a/{n}.jpg", [0, 1])
    put(tmp_path, "b/{n}.jpg", [1])
    table = text(tmp_path / "t.csv", "file,label", "a/0.jpg,x", "a/1.jpg,y", "b/0.jpg,y")
    listing = list_folder(tmp_path, table)
    assert [x.label for x in listing.entries] == ["x", "y", ""] and listing.absent == ["b/0.jpg"]


def test_a_table_named_for_one_folder_labels_nothing_in_another(tmp_path):
    put(tmp_path, "train/{n}.jpg", range(9))
    put(tmp_path, "test/{n}.jpg")
    text(tmp_path / "train.csv", "file,label", *lines("{n}.jpg,{kind}"))
    assert [x.label for x in list_folder(tmp_path).entries] == [""] * 12 + TRUTH[:9]


@pytest.mark.parametrize(("others", "minus"), [("+", "-"), ("cat", "")])
def test_a_minus_is_a_class_beside_a_plus(flat, others, minus):
    text(flat / "labels.csv", "file,label", "0.jpg,-", f"1.jpg,{others}", "2.jpg,unlabelled")
    assert column(list_folder(flat))[:3] == [minus, others, ""]


@pytest.mark.parametrize(
    ("encoding", "named"), [("utf-8", None), ("utf-16", "UTF-16"), ("cp1252", "Windows-1252")]
)
def test_any_encoding_but_utf8_is_named(flat, encoding, named):
    text(flat / "labels.csv", "file,label", "0.jpg,Ã©", "1.jpg,é", encoding=encoding)
    listing = list_folder(flat)
    assert column(listing)[:2] == ["Ã©", "é"]
    assert [named in note for note in listing.notes] == [True] * bool(named)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("file,x,y,w,h", "{n}.jpg,{n},1{code},50,4{n}"),
        ("file,camera", "{n}.jpg,c{next:.0f}"),
        ("file,class,xmin,ymin", "{n}.jpg,animal,{n},{n}"),
    ],
)
def test_a_table_of_something_else_leaves_class_folders_alone_and_is_named(sorted_, header, row):
    text(sorted_ / "more.csv", header, *lines(row))
    listing = list_folder(sorted_)
    assert column(listing) == TRUTH and "more.csv" in listing.unused[0]


@pytest.mark.parametrize("other", [["dog", *TRUTH[1:]], ["in"] * 6 + ["out"] * 6])
def test_a_table_that_contradicts_class_folders_is_a_question(sorted_, other):
    table = text(sorted_ / "t.csv", "file,label", *(f"{n}.jpg,{x}" for n, x in enumerate(other)))
    with pytest.raises(ValueError, match="folders .* and t.csv.*--labels"):
        list_folder(sorted_).labelled()
    by_table, by_folders = list_folder(sorted_, table), list_folder(sorted_, sorted_)
    assert column(by_table) == other and "give way" in by_table.notes[0]
    assert column(by_folders) == TRUTH and "t.csv" in by_folders.unused[0]


def test_a_table_that_numbers_the_class_folders_changes_nothing(sorted_):
    text(sorted_ / "labels.csv", "file,label", *lines("{n}.jpg,{code}"))
    listing = list_folder(sorted_)
    assert column(listing) == TRUTH and not listing.unused


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize("header", [["Filename;ClassId"], []])
def test_a_table_labels_the_part_that_has_no_class_folders(tmp_path, header, asked):
    put(tmp_path, "train/00{code}/{n}.jpg", range(9))
    put(tmp_path, "test/{n}.jpg", range(9, 12))
    table = text(tmp_path / "truth.txt", *header, *lines("{n}.jpg;{code}", range(9, 12)))
    assert column(list_folder(tmp_path, table if asked else None)) == lines("00{code}")


def test_numbers_for_a_test_part_are_not_mixed_with_names(tmp_path):
    put(tmp_path, "train/{kind}/{n}.jpg", range(9))
    put(tmp_path, "test/{n}.jpg", range(9, 12))
    text(tmp_path / "test.csv", "file,label", *lines("{n}.jpg,{code}", range(9, 12)))
    listing = list_folder(tmp_path)
    assert column(listing) == TRUTH[:9] + [""] * 3 and "test.csv" in listing.unused[0]


def test_numbered_sets_take_the_tables_that_are_named_for_them(tmp_path):
    for number, row in (1, "{n},{code}"), (11, "{next},{code}"):
        put(tmp_path, f"Set {number}/{{n:03}}.bmp")
        text(tmp_path / f"Labels of Set {number}.csv", "image ID,class label", *lines(row))
    listing = list_folder(tmp_path)
    assert "".join(x.label for x in listing.entries) == "012" * 4 + "201" * 4
    assert "Set 1, Set 11" in listing.notes[0]


def test_a_folder_of_unlabelled_images_is_no_class(sorted_):
    put(sorted_, "no_label/{n}.jpg", [12])
    assert column(list_folder(sorted_)) == [*TRUTH, ""]


def test_tables_that_agree_give_names_and_a_split(flat):
    text(flat / "meta/labels.csv", "file,label,species", *lines("{n}.jpg,{code},{kind}"))
    text(flat / "meta/train_0.csv", "file,label", *lines("{n}.jpg,{code}", range(9)))
    text(flat / "meta/test_0.csv", "file,label", *lines("{n}.jpg,{code}", range(9, 12)))
    listing = list_folder(flat)
    assert (column(listing), column(listing, "role"), listing.unused) == (TRUTH, ROLES, [])


def test_tables_that_disagree_are_a_question(flat):
    table = text(flat / "a.csv", "file,label", *lines("{n}.jpg,{kind}"))
    text(flat / "b.csv", "file,label", *(f"{n}.jpg,{KINDS[(n + 1) % 3]}" for n in ALL))
    assert "disagree" in list_folder(flat).doubt
    chosen = list_folder(flat, table)
    assert column(chosen) == TRUTH and "b.csv" in chosen.unused[0]


def test_of_several_splits_the_user_chooses_one(flat):
    text(flat / "labels.csv", "file,label", *lines("{n}.jpg,{kind}"))
    for fold, tested in enumerate([range(9, 12), range(3)]):
        text(flat / f"test{fold}.txt", *lines("{n}.jpg", tested))
        text(flat / f"train{fold}.txt", *lines("{n}.jpg", set(ALL) - set(tested)))
    listing = list_folder(flat)
    assert set(column(listing, "role")) == {""} and "contradict each other" in listing.unused[0]
    chosen = list_folder(flat, flat / "test0.txt")
    assert (column(chosen), column(chosen, "role")) == (TRUTH, ROLES)


def test_an_image_in_two_lists_is_not_held_out(sorted_):
    text(sorted_ / "trainImages.txt", *lines("{kind}/{n}.jpg", range(9)))
    text(sorted_ / "testImages.txt", *lines("{kind}/{n}.jpg", range(8, 12)))
    listing = list_folder(sorted_)
    assert column(listing, "role") == ROLES and "8.jpg" in listing.unused[0]


@pytest.mark.parametrize("name", ["train.csv", "test.csv"])
def test_one_table_of_all_images_is_no_split(flat, name):
    text(flat / name, "file,label", *lines("{n}.jpg,{kind}"))
    assert len(list_folder(flat).labelled("test")) == len(list_folder(flat).labelled("train")) == 12


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.xlsx", "PK"),
        ("export.json", '[{"image": "0.jpg", "choice": "cat"}]'),
        ("annotations.json", '{"images": ['),
        ("annotations.xml", "<annotations/>"),
        ("split.txt", "a\nb"),
        ("test/9.jpg", None),
        ("sample_submission.csv", "file,label\n0.jpg,cat\n1.jpg,cat"),
        ("folds.csv", "file,fold\n0.jpg,0\n1.jpg,1"),
        ("cat/0.txt", "A cat on a mat"),
    ],
)
def test_what_looks_like_labels_or_a_split_is_named(sorted_, name, content):
    text(sorted_ / "README.txt", "0.jpg is a cat")
    text(sorted_ / "requirements.txt", "numpy")
    assert list_folder(sorted_).unused == []
    text(sorted_ / name, content) if content else put(sorted_, name, [0])
    assert name.partition("/")[0] in list_folder(sorted_).unused[0]


def test_a_table_past_the_limit_is_not_read(flat, monkeypatch):
    monkeypatch.setattr(sources, "MAX_TABLE", 0)
    text(flat / "labels.csv", "file,label", *lines("{n}.jpg,{kind}"))
    assert "over 0 MB" in list_folder(flat).doubt


#: Image 0 shows two classes, image 1 two objects of one class, and image 2 nothing.
OBJECTS = [[0, 1], [1, 1], [], *([n % 3] for n in ALL[3:])]
PARTS = {"train": range(6), "val": range(6, 9), "test": range(9, 12)}


def coco(root):
    put(root, "images/{n}.jpg")
    for part, numbers in PARTS.items():
        content = {
            "images": [{"id": 50 - n, "file_name": f"{n}.jpg"} for n in numbers],
            "annotations": [
                {"image_id": 50 - n, "category_id": x + 1} for n in numbers for x in OBJECTS[n]
            ],
            "categories": [{"id": n, "name": x} for n, x in enumerate(KINDS, 1)],
        }
        text(root / f"annotations/instances_{part}2017.json", json.dumps(content))


def voc(root):
    put(root, "VOC/JPEGImages/{n}.jpg")
    for n, own in enumerate(OBJECTS):
        head = "<part><name>head</name></part>"
        objects = [f"<object>{head}<name>{KINDS[x]}</name></object>" for x in own]
        stale = "<annotation><filename>3.jpg</filename>"
        text(root / f"VOC/Annotations/{n}.xml", stale, *objects, "</annotation>")
    for part, numbers in (PARTS | {"trainval": range(9)}).items():
        text(root / f"VOC/ImageSets/Main/{part}.txt", *lines("{n}", numbers))


def yolo_boxes(root, pattern, numbers=ALL):
    for n in numbers:
        text(root / pattern.format(n), *(f"{x} 0.5 0.5 0.2 1e-1" for x in OBJECTS[n]))


def yolo(root):
    for part, home in zip(PARTS, "abc"):
        put(root, f"images/{home}/{{n}}.jpg", PARTS[part])
        yolo_boxes(root, f"labels/{home}/{{}}.txt", PARTS[part])
    places = "path: /elsewhere/pets", "train: images/a", "val: [images/b]", "test: images/c"
    text(root / "pets.yaml", *places, "names: {0: cat, 1: dog, 2: eel}")


def darknet(root):
    put(root, "obj/{n}.jpg")
    yolo_boxes(root, "obj/{}.txt")
    text(root / "obj/classes.txt", *KINDS)
    for part, numbers in PARTS.items():
        text(root / f"{part}.txt", *lines("data/obj/{n}.jpg", numbers))


def json_lines(root):
    for part, numbers in PARTS.items():
        put(root, f"{part}/{{n}}.jpg", numbers)
        rows = [
            {"file_name": f"{n}.jpg", "objects": {"category": [KINDS[x] for x in OBJECTS[n]]}}
            for n in numbers
        ]
        text(root / part / "metadata.jsonl", *map(json.dumps, rows))


@pytest.mark.parametrize("write", [coco, voc, yolo, darknet, json_lines])
def test_annotations_give_their_split_and_the_class_of_all_objects(tmp_path, write):
    write(tmp_path)
    listing = list_folder(tmp_path)
    assert column(listing) == ["", "dog", "", *TRUTH[3:]] and column(listing, "role") == ROLES
    assert listing.unused == listing.empty == [] and "0.jpg" in listing.notes[-1]


def test_a_specified_split_counts_before_a_table_named_for_a_part(tmp_path):
    voc(tmp_path)
    text(tmp_path / "test.csv", "file,xmin,ymin", *lines("{n}.jpg,{n},{n}"))
    text(tmp_path / "VOC/ImageSets/Main/cat_test.txt", "9 1", "10 -1")
    listing = list_folder(tmp_path)
    assert column(listing, "role") == ROLES
    assert "cat_test.txt" in listing.unused[0] and "test.csv" in listing.unused[1]


def test_annotations_may_lie_outside_the_folder(tmp_path):
    voc(tmp_path)
    listing = list_folder(tmp_path / "VOC/JPEGImages", tmp_path / "VOC/Annotations")
    assert column(listing)[3:] == TRUTH[3:]


def test_the_table_of_an_audit_is_followed(tmp_path):
    put(tmp_path / "in", "train/{kind}/{n}.jpg", range(4))
    put(tmp_path / "in", "test/{kind}/{n}.jpg", range(4, 7))
    table = text(
        tmp_path / "images.csv",
        "path,label,group,fold,predicted,probability,flags,part,keep,label_score,grouped_by",
        "train/cat/0.jpg,cat,1,1,,,,train,1,,",
        "train/dog/1.jpg,'-,2,2,,,,train,1,,",
        "train/eel/2.jpg,,3,3,,,,train,1,,",
        "train/cat/3.jpg,cat,1,1,,,exact_copy,train,0,,",
        "test/dog/4.jpg,dog,2,2,,,leaked,train,1,,",
        "test/eel/5.jpg,eel,4,4,,,,test,1,,",
    )
    listing = list_folder(tmp_path / "in", table)
    assert column(listing) == ["cat", "-", "", "dog", "eel"]
    assert column(listing, "group") == list("12324")
    assert column(listing, "role") == ["train"] * 4 + ["test"]
    assert "does not keep 2 images" in listing.notes[0]


def test_a_column_for_each_class_may_be_headed_like_a_size_or_a_place(flat):
    marks = [",".join("01"[n % 4 == own] for own in range(4)) for n in ALL]
    text(flat / "table.csv", "file,A,B,W,X", *(f"{n}.jpg,{row}" for n, row in zip(ALL, marks)))
    assert column(list_folder(flat)) == ["ABWX"[n % 4] for n in ALL]


def test_a_y_without_an_x_heads_the_classes(flat):
    rows = [f"{row},site {n % 2}" for n, row in enumerate(lines("{n}.jpg,{kind}"))]
    text(flat / "table.csv", "file,y,site", *rows)
    assert column(list_folder(flat)) == TRUTH


def test_an_empty_column_of_parts_is_named_as_empty(flat):
    text(flat / "table.csv", "file,label,split", *lines("{n}.jpg,{kind},"))
    assert list_folder(flat).unused == ["table.csv, column split gives no split: it is empty."]
