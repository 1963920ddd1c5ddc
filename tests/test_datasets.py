"""The loaders and the downloader, on made-up sets in the official layouts and a loopback server."""

import hashlib
import io
import re
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from lattice_tools import datasets, download
from lattice_tools.cli import main


def encoded(pixels, kind):
    stream = io.BytesIO()
    Image.fromarray(np.uint8(pixels)).save(stream, kind)
    return stream.getvalue()


def graz_files():
    mask = encoded(np.repeat([[0] * 8 + [255] * 8], 8, axis=0), "JPEG")
    sizes = {"bike/bike": 365, "cars/carsgraz": 420, "person/person": 311, "none/bg_graz": 380}
    files = {f"{stem}_{n + 1:03}.bmp": b"" for stem, size in sizes.items() for n in range(size)}
    masks = [f"{s}_{n + 1:03}_gt.jpg" for s in ("bike", "carsgraz", "person") for n in range(300)]
    return files | {f"groundtruth_GRAZ_02_900_images/{name}": mask for name in masks}


def msrc_files():
    stems = [f"{row}_{n + 1}_s" for row, size in datasets.MSRC._ROWS.items() for n in range(size)]
    mask = encoded([[(0, 0, 0), (128, 0, 0), (128, 0, 128), (192, 64, 0)]], "BMP")
    files = {f"MSRC_ObjCategImageDatabase_v2/Images/{stem}.bmp": b"" for stem in stems}
    files |= {f"MSRC_ObjCategImageDatabase_v2/GroundTruth/{stem}_GT.bmp": mask for stem in stems}
    lists = {"Train": stems[:276], "Validation": stems[276:335], "Test": stems[335:]}
    texts = {name: "".join(f"{stem}.bmp\r\n" for stem in part) for name, part in lists.items()}
    return files, {f"{name}.txt": text.encode() for name, text in texts.items()}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.fixture
def data(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("LATTICE_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


def test_graz_goes_by_number_and_says_what_it_lacks(data):
    write(data, graz_files())
    whole = datasets.graz02().digest()
    (data / "none/bg_graz_002.bmp").unlink()  # one of the accepted gaps
    graz = datasets.graz02()
    assert graz.digest() != whole
    assert [p.stem for p in graz.images("background", "even")[:2]] == ["bg_graz_004", "bg_graz_006"]
    assert len(graz.images("car", "odd")) == 210 and len(graz.masked("car", "even")) == 150
    assert graz.mask(graz.images("bike")[0])[0].tolist() == [True] * 8 + [False] * 8
    with pytest.raises(ValueError, match="no mask"):
        graz.mask(graz.images("bike")[300])
    with pytest.raises(ValueError, match="choose from bike, car"):
        graz.images("cars")
    (data / "cars/carsgraz_007.bmp").unlink()
    with pytest.raises(FileNotFoundError, match="1 file.*carsgraz_007.*fetch graz02.*tugraz"):
        datasets.graz02()


def test_msrc_labels_and_splits(data):
    images, lists = msrc_files()
    write(data, images)
    msrc = datasets.msrc()
    assert msrc.labels(msrc.images()[0]).tolist() == [[-1, 0, -1, 20]]
    assert (len(msrc.images()), msrc.classes[0], msrc.classes[20]) == (591, "building", "boat")
    with pytest.raises(FileNotFoundError, match="Train.txt"):
        msrc.images("train")
    write(msrc.root, lists | {"Test.txt": lists["Test.txt"].split(b"\n", 1)[1]})
    assert len(datasets.msrc().images("validation")) == 59
    with pytest.raises(ValueError, match="255 images, not 256"):
        datasets.msrc().images("test")


def test_scene_splits_never_part_twins(data):
    folders = datasets.Scenes15._FOLDERS.values()
    names = [f"{folder}/image_{n + 1:04}.jpg" for folder, size in folders for n in range(size)]
    files = {name: name.encode() for name in names}
    twins = {n: n + 1 for n in range(0, 60, 2)} | {100: 4000}
    write(data / "scene_categories", files | {names[a]: files[names[b]] for a, b in twins.items()})
    scenes = datasets.scenes15()
    train, test = scenes.split(3)
    assert np.bincount(scenes.labels[train]).tolist() == [100] * 15
    assert sorted([*train, *test]) == list(range(4485))
    assert all((a in train) == (b in train) for a, b in twins.items())
    assert (scenes.split(3)[0] == train).all() and (scenes.split(4)[0] != train).any()
    with pytest.raises(ValueError, match="train must be"):
        scenes.split(0, train=300)


@pytest.mark.parametrize("loader", [datasets.graz02, datasets.msrc, datasets.scenes15])
def test_missing_sets_say_where_to_get_them(loader, data, monkeypatch):
    assert not datasets.available(loader)
    with pytest.raises(FileNotFoundError, match="no folder.*lattice data fetch.*http"):
        loader()
    monkeypatch.delenv("LATTICE_DATA")
    with pytest.raises(FileNotFoundError, match="LATTICE_DATA"):
        loader()


def test_every_photograph_is_in_the_wheel():
    assert all(datasets.photograph(name).std() > 10 for name in datasets.PHOTOGRAPHS)


@pytest.fixture
def served(monkeypatch):
    """Point the downloader at a loopback server of MSRC-like archives, and at nothing else."""
    images, lists = msrc_files()
    files = {"/splits.zip": zipped(lists), "/images.zip": zipped(images)}
    lengths = {name: len(content) for name, content in files.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", lengths[self.path])
            self.end_headers()
            self.wfile.write(files[self.path])

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        for key, source in download.SOURCES.items():
            archives = [a._replace(url=f"{base}/absent/{a.name}") for a in source.archives]
            if key == "msrc2":
                archives = [
                    archive._replace(url=base + name, md5=hashlib.md5(content).hexdigest())
                    for archive, (name, content) in zip(archives, files.items())
                ]
            monkeypatch.setitem(download.SOURCES, key, source._replace(archives=tuple(archives)))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield files
        server.shutdown()


def fetch(*arguments):
    return CliRunner().invoke(main, ["data", "fetch", *map(str, arguments)])


def test_fetch_shows_the_terms_and_installs_once(data, served):
    assert "msrc2: not ready" in CliRunner().invoke(main, ["data", "list"]).stdout
    result = fetch("msrc2")
    assert result.exit_code == 0 and "non-commercial" in result.stderr
    assert len(datasets.msrc().images("test")) == 256
    assert [path.name for path in data.iterdir()] == ["msrc2"]
    served.clear()
    assert "Already installed" in fetch("msrc2").stderr
    assert "msrc2: installed" in CliRunner().invoke(main, ["data", "list"]).stdout


@pytest.mark.parametrize(
    ("harm", "options", "cause"),
    [
        ("cut", [], "cannot download"),
        ("absent", [], "404.*--from"),
        ("altered", [], "checksum"),
        ("altered", ["--no-checksum"], "corrupt"),
    ],
)
def test_a_failed_download_leaves_nothing(data, served, harm, options, cause):
    content = served.pop("/images.zip")
    if harm != "absent":
        served["/images.zip"] = content[:9999] if harm == "cut" else content.replace(b"BM", b"MB")
    result = fetch("msrc2", *options)
    assert result.exit_code == 1
    assert re.search(f"Error: .*{cause}", result.stderr)
    assert not any(data.iterdir())


def test_ctrl_c_leaves_nothing(data, served, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(download.Path, "rename", interrupt)
    assert "Aborted" in fetch("msrc2").stderr and not any(data.iterdir())


def test_a_mirror_replaces_the_address(data, served, monkeypatch):
    source = download.SOURCES["msrc2"]
    base = source.archives[0].url.rpartition("/")[0]
    moved = tuple(a._replace(url=f"{base}/absent/{a.name}") for a in source.archives)
    monkeypatch.setitem(download.SOURCES, "msrc2", source._replace(archives=moved))
    assert fetch("msrc2", "--mirror", base).exit_code == 0


def test_archives_by_hand_under_any_name_need_no_pooch(data, served, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    assert "lattice-core[data]" in fetch("graz02").stderr
    downloads, groups = tmp_path / "Downloads", {}
    for name, content in graz_files().items():
        groups.setdefault(name.partition("/")[0], {})[name] = content
    groups["bike"]["../../escaped.txt"] = b""
    write(downloads, {f"{n} (1).ZIP": zipped(files) for n, files in enumerate(groups.values())})
    write(downloads, {"tax.zip": zipped({"tax.txt": b""})})
    assert "no archive given holds" in fetch("graz02", "--from", downloads / "tax.zip").stderr
    assert fetch("graz02", "--from", downloads).exit_code == 0
    assert len(datasets.graz02().images("bike")) == 365
    assert not list(data.rglob("tax.txt"))
    assert list(tmp_path.rglob("escaped.txt")) == [data / "graz02" / "escaped.txt"]


def test_incomplete_or_oversized_archives_install_nothing(data, served, tmp_path, monkeypatch):
    write(tmp_path, {"few.zip": zipped({"kitchen/image_0001.jpg": b"123"})})
    assert "checksum" in fetch("scenes15", "--from", tmp_path / "few.zip").stderr
    trusting = "scenes15", "--from", tmp_path / "few.zip", "--no-checksum"
    assert "lacks 4484" in fetch(*trusting).stderr
    monkeypatch.setattr(download, "MAX_UNPACKED", 2)
    assert "would unpack" in fetch(*trusting).stderr
    assert not any(data.iterdir())
    write(data, {"scenes15/mine.txt": b"keep"})
    assert "in the way" in fetch(*trusting).stderr and (data / "scenes15/mine.txt").exists()
