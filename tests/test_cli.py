"""The commands train, predict, locate and book, as a reader would run them."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from study_support import make_study

import lattice_core as lc
from lattice_core._base import progress
from lattice_core.images import conversion
from lattice_tools.cli import book, evaluate, main
from lattice_tools.datasets import photograph, photograph_path
from lattice_tools.evaluation import Evaluation
from lattice_tools.pages.folder import _FIRST_MARK
from lattice_tools.upgrade import written
from lattice_tools.upgrade.written import content_hash


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def rows(result):
    assert result.exit_code == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def put(pixels, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(path)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("trained")
    for name, label in ("brick", "=brick"), ("grass", "grünes Gras"):
        for n in range(4):
            put(photograph(name)[96 * n :, 96 * n :][:96, :96], root / "in" / label / f"{n}.PNG")
        put(photograph(name)[:80, 400:], root / f"{name}.png")
        (root / "in" / label / "._0.PNG").write_bytes(b"resource fork")
    result = run("train", root / "in", "-o", root / "model.lattice")
    assert result.exit_code == 0 and result.stdout == ""
    return root


@pytest.fixture
def here(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_predict_agrees_with_the_library_and_keeps_text_as_text(here):
    os.rename("brick.png", "=1+1, twice.png")
    found = rows(run("predict", "model.lattice", "=1+1, twice.png", "grass.png"))
    assert [(row["path"], row["label"]) for row in found] == [
        ("./=1+1, twice.png", "'=brick"),
        ("grass.png", "grünes Gras"),
    ]
    scores = lc.load("model.lattice").decision_function([row["path"] for row in found])
    assert [float(row["score"]) for row in found] == pytest.approx(scores, abs=1e-6)
    chances = lc.load("model.lattice").predict_proba([row["path"] for row in found])[:, 0]
    assert [float(row["p_=brick"]) for row in found] == pytest.approx(chances, abs=1e-4)
    assert len(rows(run("predict", "model.lattice", "in"))) == 8


def test_every_bad_file_is_named_before_the_work(here):
    Path("in/=brick/empty.jpg").touch()
    put(np.zeros((16, 193)), "in/=brick/strip.png")
    for command in ["train", "in", "-o", "new.lattice"], ["predict", "model.lattice", "in"]:
        result = run(*command)
        assert result.exit_code == 1 and result.stdout == ""
        first, second = result.stderr.splitlines()
        assert "empty.jpg: the file is empty" in first
        assert "strip.png" in second and "17 x 17" in second and "--skip-bad" in second
    assert not Path("new.lattice").exists()
    result = run("predict", "model.lattice", "in", "--skip-bad")
    assert len(rows(result)) == 8 and result.stderr.count("Skipped") == 2


def test_three_classes_and_max_side(here):
    for n in range(3):
        put(photograph("camera")[100 * n :, 150:][:200, :200], f"in/camera/{n}.jpg")
    assert run("train", "in", "-o", "three.lattice", "--max-side", 90).exit_code == 0
    model = lc.load("three.lattice")
    (row,) = rows(run("predict", "three.lattice", "in/camera/1.jpg"))
    assert (model.max_side, row["label"]) == (90, "camera")
    assert float(row["score"]) == pytest.approx(model.decision_function([row["path"]]).max(), 1e-4)
    assert "red for camera" in run("locate", "three.lattice", row["path"], "-o", "map.png").stderr
    assert lc.read_image("map.png").shape == (200, 200)


def test_locate_is_red_on_the_class_and_blue_elsewhere(here, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    put(np.hstack([lc.read_image("brick.png"), lc.read_image("grass.png")]), "both.png")
    for options, sign in (["--label", "grünes Gras"], 1), (["--label", "=brick"], -1):
        assert run("locate", "model.lattice", "both.png", "-o", "map.png", *options).exit_code == 0
        with Image.open("map.png") as picture:
            redness = sign * (np.asarray(picture) @ [1, 0, -1])
        assert redness.shape == (80, 224)
        assert redness[:, :100].mean() < 0 < redness[:, 124:].mean()


def test_locate_prints_the_probability_of_predict_and_the_share_of_its_mask(here):
    shares = []
    for name in "brick.png", "grass.png":
        said = run("locate", "model.lattice", name, "-o", "m.png", "--label", "=brick", "--mask")
        (row,) = rows(run("predict", "model.lattice", name))
        shares.append(np.mean(lc.read_image("m_mask.png") > 0))
        assert f"on {shares[-1]:.1%} of the picture" in said.stderr
        assert float(said.stderr.split()[-1]) == pytest.approx(float(row["p_=brick"]), abs=1e-3)
    assert shares[0] > 0.5 and shares[1] == 0


def test_predict_flags_a_picture_unlike_all_training_images(here):
    put(lc.as_colour(photograph_path("coffee"), 110), "cup.png")
    result = run("predict", "model.lattice", "cup.png", "grass.png", "brick.png")
    assert [row["flag"] for row in rows(result)] == ["unfamiliar", "", ""]
    assert "1 of 3, such as cup.png" in result.stderr
    assert lc.load("model.lattice").unfamiliar(["cup.png", "grass.png"]).tolist() == [True, False]
    said = run("locate", "model.lattice", "cup.png", "-o", "m.png", "--label", "=brick").stderr
    assert "unlike all training images" in said
    put(lc.as_colour("cup.png"), "new/=brick/cup.png")
    put(lc.as_colour("brick.png"), "new/=brick/brick.png")
    assert "Unlike all training images: 1," in run("evaluate", "model.lattice", "new").stdout


def test_a_blank_image_gets_no_label_and_even_odds(here):
    put(np.full((90, 80), 200), "flat.png")
    (row,) = rows(run("predict", "model.lattice", "flat.png"))
    assert list(row.values())[1:5] == ["", "0.000000", "0.5000", "0.5000"]
    assert (
        run("locate", "model.lattice", "flat.png", "-o", "m.png", "--label", "=brick").exit_code
        == 0
    )


def test_train_says_what_it_chose_and_locate_asks_for_an_unknown_object(here):
    asked = run("locate", "model.lattice", "brick.png", "-o", "map.png")
    assert asked.exit_code == 1 and "--label" in asked.stderr and not Path("map.png").exists()
    assert run("locate", "model.lattice", "in", "-o", "maps").exit_code == 1
    assert not Path("maps").exists()
    put(np.eye(96) * 255, "in/=brick/0.gif")
    said = run("train", "in", "-o", "new.lattice", "--background", "grünes Gras", "--rotate").stderr
    assert "Background: grünes Gras\n" in said and "1 masks" in said and "on 8 images" in said
    assert lc.load("new.lattice").rotate
    assert "red for =brick" in run("locate", "new.lattice", "grass.png", "-o", "map.png").stderr


def test_train_has_the_papers_settings(here):
    assert run("train", "in", "-o", "new.lattice", "--paper", "--words", 50).exit_code == 0
    assert (
        lc.load("new.lattice").get_params() == lc.LatticeClassifier.paper(n_words=50).get_params()
    )
    assert list(rows(run("predict", "new.lattice", "brick.png"))[0]) == [
        "path",
        "label",
        "score",
        "flag",
    ]


def test_a_size_that_could_mean_two_things_names_the_option(here):
    put(photograph("brick")[:300, :300], "wide.png")
    result = run("predict", "model.lattice", "wide.png", "brick.png", "--skip-bad")
    assert result.exit_code == 1 and "--resize" in result.stderr and result.stdout == ""
    assert rows(run("predict", "model.lattice", "wide.png", "--no-resize"))[0]["label"] == "'=brick"


def test_locate_maps_many_images_with_values_and_masks(here):
    command = (
        "locate",
        "model.lattice",
        "in",
        "brick.png",
        "--label",
        "=brick",
        "--values",
        "--mask",
    )
    assert run(*command, "-o", "maps").exit_code == 0
    assert len(list(Path("maps").rglob("*.*"))) == 3 * 9
    values = np.load("maps/=brick/2_map.npy")
    assert np.array_equal(
        values, lc.load("model.lattice").likelihood_map("in/=brick/2.PNG", "=brick")
    )
    assert np.array_equal(lc.read_image("maps/=brick/2_map_mask.png") > 0, values > 0)
    assert "go into a folder" in run(*command, "-o", "map.png").stderr
    Path("maps/brick_map.npy").write_text("notes")
    assert "is not a NumPy array" in run(*command, "-o", "maps").stderr
    shutil.copy("brick.png", "in/brick.png")
    assert "would both be mapped" in run(*command, "-o", "maps").stderr


def test_evaluate_counts_mistakes_and_notices_training_images(here):
    for name, label in ("brick", "=brick"), ("grass", "grünes Gras"):
        put(photograph(name)[:96, 300:396], f"new/{label}/fresh.png")
    text = run("evaluate", "model.lattice", "new").stdout
    assert "100% (34 to 100)" in text and "trained on" not in text
    shutil.copy("in/=brick/1.PNG", "new/grünes Gras/misfiled.png")
    Image.open("in/=brick/2.PNG").resize((110, 110)).save("new/=brick/resaved.jpg")
    found = json.loads(run("evaluate", "model.lattice", "new", "--json").stdout)
    assert found["confusion"] == [[2, 0], [1, 1]] and found["balanced_accuracy"]["value"] == 75
    assert [(Path(x["path"]).name, x["answer"]) for x in found["mistakes"]] == [
        ("misfiled.png", "=brick")
    ]
    assert [Path(x).name for (x,) in found["trained_on"].values()] == [
        "misfiled.png",
        "resaved.jpg",
    ]
    assert "trained on 1 of these" in run("evaluate", "model.lattice", "new").stdout
    os.rename("new/=brick", "new/wall")
    assert "no class 'wall'" in run("evaluate", "model.lattice", "new").stderr


@pytest.mark.parametrize("name", ["bike", "car", "person"])
def test_shipped_models_go_by_name(here, name):
    assert rows(run("predict", name, "brick.png"))[0]["label"] in (name, "background")
    assert f"red for {name}" in run("locate", name, "brick.png", "-o", "map.png").stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train nowhere -o new", "does not exist"),
        ("train in/=brick -o new", "two classes"),
        ("train in -o nowhere/new", "no folder"),
        ("train in -o new --threads 0", "--threads"),
        ("train in -o brick.png", "not a model"),
        ("predict cat brick.png", "bike, car and person"),
        ("predict brick.png brick.png", "not a lattice file"),
        ("predict settings.lattice brick.png", "not a classifier"),
        ("predict model.lattice absent.png", "absent.png: No such file"),
        ("locate model.lattice brick.png -o map.doc", ".png"),
        ("locate model.lattice brick.png -o brick.png", "this command's input"),
        ("locate model.lattice brick.png -o map.png --label cat", "grünes Gras"),
        ("book in", "new or empty"),
        ("paint", "No such command"),
    ],
)
def test_errors_take_one_line(here, command, cause):
    lc.save(lc.Lattice(), "settings.lattice")
    result = run(*command.split())
    assert result.exit_code and result.stdout == ""
    assert cause in result.stderr and result.stderr.count("\n") == 1


def test_book_writes_notebooks_and_records_and_keeps_edits(tmp_path):
    assert run("book", tmp_path, "--no-build").exit_code == 0
    assert (tmp_path / "data/results/cluster-growth.json").exists()
    page = tmp_path / "book/lattice/pixels-to-keys.md"
    page.write_text("mine")
    assert run("book", tmp_path, "--no-build").exit_code == 0 and page.read_text() == "mine"


def test_book_names_its_extra_before_writing(tmp_path, monkeypatch):
    monkeypatch.setattr(book, "find_spec", lambda name: None)
    assert "lattice-core[book]" in run("book", tmp_path / "new").stderr
    assert not (tmp_path / "new").exists()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "lattice_core", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--max-side" in done.stdout
    assert "numba" not in done.stderr and "sklearn" not in done.stderr
    for name in main.list_commands(None):
        assert name in run("--help").stdout and "Usage" in run(name, "-h").stdout


@pytest.mark.parametrize(
    "command",
    [
        "invert brick.png -o brick.png",
        "invert brick.png -o typo/../brick.png",
        "invert brick.png -o link.png",
        "invert brick.png -o notes.png",
        "locate model.lattice brick.png -o typo/../brick.png",
        "train in -o labels.csv",
        "train in -o table.lattice",
        "study export -o pilot.sqlite",
        "study export -o typo/../study.sqlite",
        "study export -o labels.csv",
        "book other --no-build",
    ],
)
def test_no_command_replaces_an_input_or_a_file_of_another_kind(here, command):
    (here / "labels.csv").write_text("path,label\n")
    (here / "notes.png").write_text("not a picture")
    (here / "link.png").symlink_to("brick.png")
    (here / "other/book").mkdir(parents=True)
    (here / "other/_toc.yml").write_text("root: book/index\n")
    lc.save(lc.Lattice().histogram("brick.png"), "table.lattice")
    make_study(here / "study.sqlite"), make_study(here / "pilot.sqlite")

    def contents():
        return {path: path.read_bytes() for path in here.rglob("*") if path.is_file()}

    before, result = contents(), run(*command.split())
    assert result.exit_code == 1 and "name a" in result.stderr
    assert contents() == before


def test_a_command_replaces_its_own_kind_of_output(here):
    make_study(here / "study.sqlite")
    for command in (
        "train in -o model.lattice",
        "invert brick.png -o a.png",
        "study export -o a.csv",
    ):
        assert [run(*command.split()).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "bmp"])
def test_a_picture_is_replaced_only_if_a_command_wrote_it(here, suffix):
    for command in "invert brick.png", "locate bike brick.png":
        assert run(*command.split(), "-o", f"own.{suffix}").exit_code == 0
        assert lc.read_image(f"own.{suffix}").shape == (80, 112)
        Image.open("grass.png").save(f"photo.{suffix}")
        assert "that lattice wrote" in run(*command.split(), "-o", f"photo.{suffix}").stderr


def test_a_commands_pictures_are_never_data(here):
    assert run("locate", "bike", "in/=brick", "-o", "in/=brick", "--mask").exit_code == 0
    assert run("invert", "brick.png", "-o", "in/=brick/painted.jpg").exit_code == 0
    assert len(rows(run("predict", "model.lattice", "in"))) == 8
    assert "on 8 images" in run("train", "in", "-o", "new.lattice").stderr


def test_train_and_evaluate_take_a_table_and_its_groups(here):
    lines = ["file;kind;patient;split"]
    for n, path in enumerate(sorted(Path("in").glob("*/?.PNG"))):
        put(lc.read_image(path), f"flat/{n}.png")
        lines.append(f"{n}.png;{'ab'[n // 4]};p{n % 3};{'train' if n % 4 else 'test'}")
    Path("table.csv").write_text("\n".join(lines))
    said = run("train", "flat", "--labels", "table.csv", "-o", "new.lattice").stderr
    assert "column kind" in said and "column patient" in said and "a (3), b (3)" in said
    said = run("evaluate", "new.lattice", "flat", "--labels", "table.csv").stdout
    assert "on 2 images" in said and "has the group or the subfolder of 2" in said


def test_evaluate_stays_readable_with_many_classes():
    names = [str(n) for n in range(200)]
    scores = np.eye(200)[[1, *range(1, 200)]]
    lines = evaluate._rates(Evaluation(names, np.arange(200), scores))
    assert len(lines) == 21 and max(map(len, lines)) < 80 and "taken for 1 (1)" in lines[1]
    header = evaluate._rates(Evaluation(["0", "10", "2"], [0, 1, 2], np.eye(3)))[1]
    assert header.split() == ["0", "10", "2"]


def test_a_failed_write_names_its_file(here, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "a.png: No space left" in run("invert", "brick.png", "-o", "a.png").stderr


def test_progress_bars_stay_out_of_a_log(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    assert not progress.watched() and progress.progress_bar(5, "work").disable
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert progress.watched()


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_cut_csv_is_a_failure(here, unbuffered):
    resource = pytest.importorskip("resource")
    with open("answers.csv", "wb") as file:
        done = subprocess.run(
            [sys.executable, "-B", "-m", "lattice_tools", "predict", "model.lattice", "in"],
            stdout=file,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert (done.returncode, done.stderr) == (1, "Error: standard output: File too large\n")


def test_sigterm_while_saving_leaves_no_part_file(tmp_path):
    script = """
import os, signal, lattice_core as lc
os.fsync = lambda descriptor: signal.raise_signal(signal.SIGTERM)
lc.save(lc.Lattice(), "work")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 143
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["predict", "evaluate", "locate"])
def test_a_file_that_vanishes_during_the_run_is_skipped(here, monkeypatch, command):
    last, decode = Path("in/grünes Gras/3.PNG"), conversion.decode
    monkeypatch.setattr(conversion, "decode", lambda *x: last.unlink(True) or decode(*x))
    more = ["-o", "maps", "--label", "=brick"] if command == "locate" else []
    result = run(command, "model.lattice", "in", "--skip-bad", "--threads", 1, *more)
    assert result.exit_code == 0 and f"Skipped {last}: No such file" in result.stderr


def test_every_file_that_is_cut_short_is_named(here):
    for n in 1, 3:
        os.truncate(f"in/=brick/{n}.PNG", 900)
    for command in ["train", "in", "-o", "new.lattice"], ["predict", "model.lattice", "in"]:
        first, second = run(*command).stderr.splitlines()
        assert "1.PNG: damaged" in first and "3.PNG: damaged" in second
    assert "on 6 images" in run("train", "in", "-o", "new.lattice", "--skip-bad").stderr


def test_max_side_changes_the_answer_of_a_model_that_resizes(here):
    usual, small = (run("predict", "bike", "brick.png", *x) for x in ([], ["--max-side", 100]))
    assert rows(usual)[0]["score"] != rows(small)[0]["score"]


def test_book_brings_the_unchanged_files_of_an_older_folder_up_to_date(tmp_path, monkeypatch):
    names = _FIRST_MARK, "book/index.md", "book/reference/api.md", "data/results/x.json"
    older = dict.fromkeys(names, b"old")
    manifest = {name: content_hash(content) for name, content in older.items()}
    (tmp_path / "first.json").write_text(json.dumps(manifest))
    monkeypatch.setattr(written, "_FIRST_MANIFEST", tmp_path / "first.json")
    mine = {"book/index.md": b"mine", "_config.yml": b"mine: lattice_tools.pages.extension"}
    for name, content in (older | mine).items():
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).write_bytes(content)
    for _ in range(2):
        assert run("book", tmp_path / "out", "--no-build").stderr.count("Kept as you") == 2
        assert (tmp_path / "out/book/reference/api.md").stat().st_size > 1000
        assert (tmp_path / "out/book/index.md").read_text() == "mine"
        assert (tmp_path / "out/_config.yml").read_text() == "mine: lattice_tools.pages.extension"


def test_train_and_evaluate_follow_the_table_of_an_audit(here):
    lines = ["path,label,group,fold,part,keep"]
    for n, path in enumerate(sorted(Path("in").glob("*/?.PNG"))):
        name, part = path.relative_to("in").as_posix(), "train" if n % 4 else "test"
        lines.append(f"./{name},{'ab'[n // 4]},{n},1,{part},{int(n != 1)}")
    Path("images.csv").write_text("\n".join(lines), "utf-8")
    said = run("train", "in", "--labels", "images.csv", "-o", "new.lattice").stderr
    assert "a (2), b (3)" in said and "does not keep 1 images" in said
    assert "on 2 images" in run("evaluate", "new.lattice", "in", "--labels", "images.csv").stdout


def test_commands_name_the_masks_and_the_tables_that_they_leave_out(here):
    put(255 * np.eye(40), "in/=brick/lost_mask.png")
    Path("in/labels.xlsx").touch()
    for command in "train in -o new.lattice", "evaluate model.lattice in":
        said = run(*command.split()).stderr
        assert "lost_mask.png" in said and "labels.xlsx" in said
    predicted = run("predict", "model.lattice", "in")
    assert len(rows(predicted)) == 8 and "lost_mask.png" in predicted.stderr
    located = run("locate", "model.lattice", "in", "-o", "maps", "--label", "=brick")
    assert len(list(Path("maps").rglob("*.png"))) == 8 and "lost_mask.png" in located.stderr


def test_predict_writes_a_file_and_replaces_only_its_own(here):
    expected = run("predict", "model.lattice", "in").stdout
    for _ in range(2):
        assert run("predict", "model.lattice", "in", "-o", "answers.csv").stdout == ""
        assert Path("answers.csv").read_text("utf-8") == expected
    Path("mine.csv").write_text("path,label,score,remark\n")
    assert "is not a table" in run("predict", "model.lattice", "in", "-o", "mine.csv").stderr


@pytest.mark.parametrize(
    "line",
    [
        "train --paper --rotate",
        "train --paper --place",
        "train --paper --direction",
        "train --paper --no-direction",
        "train --rotate --place",
        "report --rotate --direction",
        "report --quick --probe",
    ],
)
def test_options_that_contradict_each_other_are_a_wrong_command_line(line, tmp_path):
    command, first, second = line.split()
    result = run(command, tmp_path, "-o", tmp_path.parent / "out", second, first)
    assert result.exit_code == 2 and f"{second} does not go with {first}" in result.stderr


def test_a_damaged_later_frame_leaves_a_file_usable_and_an_exact_copy_only_of_itself(here):
    noise = np.random.default_rng(0).integers(256, size=(3, 96, 96), dtype=np.uint8)
    first, *later = map(Image.fromarray, noise)
    first.save("whole.gif", save_all=True, append_images=later)
    for name, lost in ("one", 2000), ("same", 2000), ("shorter", 3000):
        Path(f"in/=brick/{name}.gif").write_bytes(Path("whole.gif").read_bytes()[:-lost])
    assert run("train", "in", "-o", "new.lattice").exit_code == 0
    assert run("evaluate", "model.lattice", "in").exit_code == 0
    exact = [Path(x["path"]).stem for x in rows(run("copies", "in")) if x["kind"] == "exact"]
    assert sorted(exact) == ["one", "same"]
