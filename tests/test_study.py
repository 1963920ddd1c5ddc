"""The study's database, pages and commands. Every answer here is made up."""

import csv
import io
import re
import shutil
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPException
from pathlib import Path
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from study_support import HOSTILE, Server, identify, make_study, stored, trial_token

from lattice_tools import datasets
from lattice_tools.cli import main
from lattice_tools.inversion import invert
from lattice_tools.study import ALL_LEVELS, LEVELS, app, pictures, results, store
from lattice_tools.study import server as serving

VERSION_1 = Path(__file__).parent / "data" / "study-v1.sql"


@pytest.fixture
def study(tmp_path):
    with closing(store.Study(make_study(tmp_path / "study.sqlite"))) as opened:
        yield opened


def join(study):
    client = app.create_app(study).test_client()
    client.get("/")
    client.post("/start")
    return client


@pytest.fixture
def client(study):
    return join(study)


def current(client):
    return trial_token(client.get("/trial").text)


def send(client, trial, choice):
    return client.post("/answer", data={"trial": trial, "choice": choice}).status_code


def lattice(*arguments):
    return CliRunner().invoke(main, ["study", *map(str, arguments)])


def test_what_is_stored_is_what_was_shown(study):
    client, expected = join(study), []
    for number in range(1, 7):
        trial = current(client)
        category, name, level = identify(client.get(f"/picture/{trial}").data)
        assert send(client, trial, number % 3) == 303
        expected.append((1, number, name, level, HOSTILE[category], HOSTILE[number % 3]))
    assert study.answers() == expected
    assert "Thank you" in client.get("/trial").text


def test_no_photograph_twice_and_no_example_even_when_they_run_out(tmp_path):
    with closing(store.Study(make_study(tmp_path / "s", trials=100))) as study:
        for participant in map(str, range(12)):
            study.enrol(participant)
            while trial := study.progress(participant).trial:
                study.answer(participant, trial, 0)
        answers = study.answers()
    orders = [tuple(a.photograph for a in answers if a.participant == p) for p in range(1, 13)]
    pool = [f"folder{c}/file{i}.jpg" for c in range(3) for i in (1, 2, 3)]
    assert all(sorted(order) == pool for order in orders)
    assert len(set(orders)) > 9
    assert {answer.level for answer in answers} == set(LEVELS)


def test_trials_differ_only_in_token_count_and_pixels(study):
    client, seen, tokens = join(study), set(), set()
    for _ in range(6):
        page = client.get("/trial")
        trial = trial_token(page.text)
        picture = client.get(f"/picture/{trial}")
        reply = client.post("/answer", data={"trial": trial, "choice": 0})
        text = re.sub(r'Picture \d of|id="progress" value="\d"', "", page.text.replace(trial, ""))
        seen.add((text, reply.text, *(str(r.headers) for r in (page, picture, reply))))
        tokens.add(trial)
    assert (len(seen), len(tokens)) == (1, 6)


def test_only_examples_and_ones_own_current_picture_are_served(study):
    client, other = join(study), join(study)
    shown = [client.get(f"/example/{index}") for index in range(13)]
    names = [identify(reply.data)[1] for reply in shown if reply.status_code != 404]
    assert names == [f"folder{c}/file0.jpg" for c in range(3)]
    trial = current(client)
    assert other.get(f"/picture/{trial}").status_code == send(other, trial, 0) == 404
    send(client, trial, 0)
    assert client.get(f"/picture/{trial}").status_code == 404


def test_repeated_requests_count_once(study):
    client = join(study)
    trial = current(client)
    client.get("/")
    client.post("/start")
    assert current(client) == trial
    for choice in 1, 1, 2:
        page = client.post(
            "/answer", data={"trial": trial, "choice": choice}, follow_redirects=True
        )
        assert "Picture 2 of" in page.text
        assert ("first answer stands" in page.text) == (choice == 2)
    assert [answer.answer for answer in study.answers()] == [HOSTILE[1]]


def hand_over(client, page=None, **more):
    mark = re.search(r'name="mark" value="(\w+)"', page or client.get("/leave").text)[1]
    return client.post("/leave", data={"mark": mark, **more}).location


def test_a_hand_over_needs_the_present_participants_consent(client):
    trial, old_tab = current(client), client.get("/leave").text
    assert "answered 0 of 6" in old_tab
    assert hand_over(client).startswith("/leave") and current(client) == trial
    assert hand_over(client, sure="on") == "/"
    client.post("/start")
    newcomers = current(client)
    assert newcomers != trial
    assert hand_over(client, old_tab, sure="on").startswith("/leave")
    assert current(client) == newcomers


def test_a_hand_over_leaves_another_study_on_the_host_alone(client, tmp_path):
    trial = current(client)
    with closing(store.Study(make_study(tmp_path / "other"))) as other:
        first, client.application = client.application, app.create_app(other)
        client.get("/")
        client.post("/start")
        assert hand_over(client, sure="on") == "/"
        assert "Welcome back" not in client.get("/").text
    client.application = first
    assert current(client) == trial and "answered 0 of 6" in client.get("/").text


def test_classes_that_differ_only_in_spacing_stay_apart(tmp_path):
    names = ["a b", "a  b", " a b", " "]
    with closing(store.Study(make_study(tmp_path / "s", names, trials=12))) as study:
        client = join(study)
        for _ in range(12):
            send(client, current(client), 1)
    lattice("export", "-d", tmp_path / "s", "-o", tmp_path / "a.csv")
    answers = results.read_answers(tmp_path / "a.csv")
    assert {answer.truth for answer in answers} == {"a b", "a b (2)", "a b (3)", "(2)"}
    assert sum(answer.truth == answer.answer for answer in answers) == 3


def test_more_connections_than_open_files_only_wait(tmp_path):
    database = make_study(tmp_path / "s")
    with closing(Server(database, open_files=256)) as server:
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        crowd = [socket.create_connection(("127.0.0.1", server.port), 60) for _ in range(300)]
        for connection in crowd:
            connection.sendall(b"GET /static/study.css HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert {connection.recv(12) for connection in crowd} == {b"HTTP/1.1 200"}
        browser.open(server.url, timeout=60)
        trial = trial_token(browser.open(f"{server.url}/start", b"", 60).read().decode())
        browser.open(f"{server.url}/answer", f"trial={trial}&choice=0".encode(), 60)
        for connection in crowd:
            connection.close()
    assert len(stored(database)) == 1


def test_other_machines_are_given_addresses_that_they_can_use(monkeypatch):
    known = ["127.0.0.1", "169.254.3.3", "192.0.2.7"]
    entries = [SimpleNamespace(family=socket.AF_INET, address=address) for address in known]
    monkeypatch.setattr(serving.psutil, "net_if_addrs", lambda: {"any": entries})
    assert serving.addresses(socket.AF_INET) == ["192.0.2.7"]


def test_nothing_personal_is_stored(study):
    client = app.create_app(study).test_client()
    client.environ_base.update(REMOTE_ADDR="192.0.2.77", HTTP_USER_AGENT="TellTale/1.0")
    client.get("/")
    client.post("/start")
    assert send(client, current(client), 0) == 303
    assert not re.search(rb"192\.0\.2\.77|TellTale", study.path.read_bytes())


def test_malformed_requests_get_a_4xx(study):
    client = join(study)
    trial = current(client)
    stranger = app.create_app(study).test_client()
    forged = app.create_app(study).test_client()
    forged.set_cookie("lattice_study", "' OR 1=1 --")
    replies = [
        *(c.post(url) for c in (stranger, forged) for url in ("/start", "/answer", "/leave")),
        *(client.get(url) for url in ("/answer", "/start", "/picture/%00", "/picture/%ff")),
        *(client.get(f"/example/{n}") for n in ("-1", "x", "9" * 30, "9" * 5000)),
        client.get("/static/../store.py"),
        client.delete("/trial"),
        client.post("/answer", data={"trial": trial}),
        client.post("/answer", data={"trial": trial, "choice": [0, 1]}),
        client.post("/answer", json={"trial": trial, "choice": 0}),
        client.post("/answer", data=b"\xff\xfe", content_type="application/x-www-form-urlencoded"),
        client.post("/answer", data=b"--", content_type="multipart/form-data"),
    ]
    codes = [reply.status_code for reply in replies]
    codes += [send(client, trial, bad) for bad in ("", "3", "-1", "1.0", "٢", "9" * 5000, "nan")]
    assert all(400 <= code < 500 for code in codes), codes
    assert study.answers() == []


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.text(), st.sampled_from(["0", "1"]) | st.text())
def test_any_invented_form_is_refused(client, trial, choice):
    assert send(client, trial, choice) in (400, 404)


def test_fifty_at_once_and_a_killed_server_lose_nothing(tmp_path):
    database = make_study(tmp_path / "s", trials=4)
    everyone, halfway, restarted = threading.Barrier(50), threading.Semaphore(0), threading.Event()

    def take_part(_):
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())

        def fetch(path, data=None):
            try:
                return browser.open(server.url + path, data, timeout=120).read()
            except HTTPError:
                raise
            except (OSError, HTTPException):  # the server died under this request
                assert restarted.wait(120)
                return browser.open(server.url + path, data, timeout=120).read()

        everyone.wait(120)
        fetch("/")
        page, acknowledged = fetch("/start", b""), []
        for number in range(1, 5):
            trial = trial_token(page.decode())
            _, name, level = identify(fetch(f"/picture/{trial}"))
            page = fetch("/answer", f"trial={trial}&choice={number % 3}".encode())
            acknowledged.append((number, name, level, HOSTILE[number % 3]))
            halfway.release()
        return acknowledged

    with closing(Server(database)) as server, ThreadPoolExecutor(50) as pool:
        sessions = pool.map(take_part, range(50))
        assert all(halfway.acquire(timeout=120) for _ in range(80))
        server.close()
        before = len(stored(database))
        server.start()
        restarted.set()
        sessions = list(sessions)
        with pytest.raises(HTTPError, match="413"):
            build_opener(ProxyHandler({})).open(f"{server.url}/answer", b"x" * 5000)
    answers = stored(database)
    kept = [[(*a[1:4], a.answer) for a in answers if a.participant == p] for p in range(1, 51)]
    assert 80 <= before < len(answers) == 200
    assert sorted(kept) == sorted(sessions)


def test_export_keeps_cells_as_text(study, tmp_path):
    client = join(study)
    for choice in range(3):
        send(client, current(client), choice)
    printed = lattice("export", "-d", study.path).stdout_bytes
    rows = list(csv.DictReader(io.StringIO(printed.decode())))
    assert [row["answer"] for row in rows] == ["'=1+1", *HOSTILE[1:]]
    assert [row["correct"] for row in rows] == [str(int(a[4] == a[5])) for a in study.answers()]
    assert lattice("export", "-d", study.path, "-o", tmp_path / "a.csv").exit_code == 0
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbf" + printed
    assert "command's input" in lattice("export", "-d", study.path, "-o", study.path).stderr
    assert len(stored(study.path)) == 3


def answered(path, count, choice=0):
    """Let a study's one participant give ``count`` more answers."""
    with closing(store.Study(path)) as study:
        study.enrol("somebody")
        for _ in range(count):
            study.answer("somebody", study.progress("somebody").trial, choice)
    return path


def test_an_export_knows_of_classes_that_occur_in_no_answer(tmp_path):
    database = answered(make_study(tmp_path / "s", list("abcde")), 1)
    lattice("export", "-d", database, "-o", tmp_path / "a.csv")
    assert results.number_of_classes(tmp_path / "a.csv") == 5


def test_an_export_replaces_an_earlier_one_of_the_same_study(tmp_path):
    database, output = make_study(tmp_path / "s"), tmp_path / "a.csv"
    output.touch()
    for count in 0, 2, 4:
        assert lattice("export", "-d", database, "-o", output).exit_code == 0
        assert len(results.read_answers(output)) == count
        answered(database, 2)
    without_classes = [line.rpartition(b",")[0] for line in output.read_bytes().splitlines()]
    output.write_bytes(b"\r\n".join(without_classes))
    assert lattice("export", "-d", database, "-o", output).exit_code == 0
    assert results.number_of_classes(output) == 3


def test_an_export_never_replaces_answers_that_it_lacks(tmp_path):
    database, output = answered(make_study(tmp_path / "s"), 1), tmp_path / "a.csv"
    backup = shutil.copy(database, tmp_path / "backup")
    lattice("export", "-d", answered(database, 2), "-o", output)
    before = output.read_bytes()
    empty = make_study(tmp_path / "empty")
    larger = answered(make_study(tmp_path / "larger"), 6, choice=1)
    for other in empty, larger, backup:
        for name in output, tmp_path / "typo" / ".." / "a.csv":
            result = lattice("export", "-d", other, "-o", name)
            assert result.exit_code == 1 and "holds answers that" in result.stderr
            assert output.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"\r\n", b",note\r\n"), (b"synthetic", b"edited"), (b"folder", b"\xe9"), (b",", b";")],
)
def test_an_export_never_replaces_an_edited_one(tmp_path, old, new):
    database, output = answered(make_study(tmp_path / "s"), 2), tmp_path / "a.csv"
    lattice("export", "-d", database, "-o", output)
    edited = output.read_bytes().replace(old, new)
    output.write_bytes(edited)
    assert "name another file" in lattice("export", "-d", database, "-o", output).stderr
    assert output.read_bytes() == edited


def test_a_version_1_database_exports_and_carries_on(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as db:
        db.executescript(VERSION_1.read_text())
    assert lattice("export", "-d", tmp_path / "old").stdout.splitlines() == [
        "participant,trial,photograph,level,truth,answer,correct,method,classes",
        "1,1,folder1/file1.jpg,128 words,made-up B,made-up A,0,synthetic,2",
    ]
    with closing(store.Study(tmp_path / "old")) as study:
        client = app.create_app(study).test_client()
        client.set_cookie("lattice_study", "a" * 32)
        trial = current(client)
        assert identify(client.get(f"/picture/{trial}").data)[1] == "folder0/file1.jpg"
        assert send(client, trial, 0) == 303
        assert len(study.answers()) == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("PRAGMA user_version = 2", "schema version 2"),
        ("PRAGMA application_id = 0", "not a study's database"),
        (b"participant,trial\n" * 20, "not a database"),
        (b"", "not a study's database"),
        (5000, "malformed"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_untouched(tmp_path, damage, message):
    path = make_study(tmp_path / "s")
    if isinstance(damage, str):
        with closing(sqlite3.connect(path)) as db:
            db.execute(damage)
    else:
        path.write_bytes(damage if isinstance(damage, bytes) else path.read_bytes()[:damage])
    before = path.read_bytes()
    for command in "serve", "export":
        result = lattice(command, "-d", path)
        assert result.exit_code and message in result.stderr
    assert path.read_bytes() == before


@pytest.fixture
def folder(tmp_path):
    """Two classes of three photographs, of several shapes and formats."""
    for index, name in enumerate(datasets.PHOTOGRAPHS[:6]):
        path = tmp_path / "photos" / "AB"[index % 2] / f"{name}.{('png', 'jpg', 'BMP')[index % 3]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.open(datasets.photograph_path(name)).reduce(2).save(path)
    return tmp_path / "photos"


@pytest.fixture
def served(monkeypatch):
    """The hosts that `lattice study serve` would have listened on."""
    hosts = []
    monkeypatch.setattr(serving, "serve", lambda study, host, port, announce: hosts.append(host))
    return hosts


def test_copies_under_other_names_are_drawn_once(folder):
    camera = Image.open(folder / "A" / "camera.png")
    shutil.copy(folder / "A" / "camera.png", folder / "A" / "camera again.png")
    camera.resize((150, 120)).point(lambda v: v * 0.7).save(folder / "B" / "camera.jpg", quality=50)
    camera.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(folder / "B" / "camera mirrored.png")
    classes = {name: sorted((folder / name).iterdir()) for name in "AB"}
    chosen = pictures.choose(classes, 10, 0)
    names = sorted(path.stem.split()[0] for paths in chosen.values() for path in paths)
    assert names == sorted(datasets.PHOTOGRAPHS[:6])


def test_serving_a_folder_paints_pictures_alike_in_all_but_pixels(folder, tmp_path, served):
    database = tmp_path / "s"
    result = lattice(
        "serve", folder, "-d", database, "--photographs=1", "--examples=2", "--size=96"
    )
    assert "2 classes, 2 trials" in result.stderr and served == ["127.0.0.1"]
    with closing(sqlite3.connect(database)) as db:
        rows = db.execute("SELECT * FROM photographs JOIN pictures ON id = photograph").fetchall()
    files = [row[-1] for row in rows]
    assert len(set(files)) == 4 + 2 * len(LEVELS)
    assert len({(len(file), file[:48]) for file in files}) == 1
    for _, name, category, _, _, level, file in rows:
        assert name[0] == "AB"[category]
        expected = pictures.at_level(pictures.square(folder / name, 96), level)
        np.testing.assert_array_equal(Image.open(io.BytesIO(file)), expected)

    moved = folder.rename(tmp_path / "moved")
    assert lattice("serve", "-d", database).exit_code == 0
    assert lattice("serve", moved, "-d", database, "--examples", 2).exit_code == 0
    assert "has --trials 60" in lattice("serve", "-d", database, "--trials", 5).stderr
    (moved / "A" / "camera.png").unlink()
    assert "other files" in lattice("serve", moved, "-d", database).stderr


def test_a_study_takes_the_classes_of_every_part_and_no_masks(folder, tmp_path, served):
    parts = tmp_path / "parts"
    shutil.copytree(folder, parts / "train")
    for name in "AB":
        (parts / "val" / name).mkdir(parents=True)
        photograph = next((parts / "train" / name).iterdir())
        photograph.rename(parts / "val" / name / photograph.name)
        Image.new("1", (80, 80)).save(parts / "val" / name / f"{photograph.stem}_mask.png")
    assert lattice("serve", parts, "-d", tmp_path / "s", "--size=64").exit_code == 0
    with closing(store.Study(tmp_path / "s")) as study:
        assert list(study.classes) == ["A", "B"]
    with closing(sqlite3.connect(tmp_path / "s")) as db:
        names = [row[1] for row in db.execute("SELECT * FROM photographs")]
    assert len(names) == 6 and not any("mask" in name for name in names)
    assert lattice("serve", parts, "-d", tmp_path / "s").exit_code == 0


def test_the_histogram_is_an_optional_level(folder, tmp_path, served):
    database, options = tmp_path / "s", ["--photographs=1", "--examples=1", "--size=64"]
    assert lattice("serve", folder, "-d", database, *options, "--from-histogram").exit_code == 0
    assert lattice("serve", "-d", database).exit_code == 0
    shown = {}
    with closing(store.Study(database)) as study:
        while {answer.level for answer in study.answers()} != set(ALL_LEVELS):
            assert len(shown) < 500
            study.enrol(token := str(len(shown) + 1))
            trial = study.progress(token).trial
            shown[int(token)] = study.picture(token, trial)
            study.answer(token, trial, 0)
    assert len({len(file) for file in shown.values()}) == 1
    lattice("export", "-d", database, "-o", tmp_path / "answers.csv")
    answers = results.read_answers(tmp_path / "answers.csv")
    assert tuple(results.rates(answers)) == ALL_LEVELS
    answer = next(answer for answer in answers if answer.level == "histogram")
    original = pictures.square(folder / answer.photograph, 64)
    expected = invert(original, 2048, "average", from_histogram=True).round()
    np.testing.assert_array_equal(Image.open(io.BytesIO(shown[answer.participant])), expected)


def test_a_version_1_database_keeps_its_six_levels(tmp_path, served):
    with closing(sqlite3.connect(tmp_path / "old")) as db:
        db.executescript(VERSION_1.read_text())
    refused = lattice("serve", "-d", tmp_path / "old", "--from-histogram")
    assert "has no --from-histogram; leave it out" in refused.stderr and not served
    assert lattice("serve", "-d", tmp_path / "old").exit_code == 0 and served
    with closing(store.Study(tmp_path / "old")) as study:
        assert study.levels == tuple(LEVELS)
        client = join(study)
        assert client.get(f"/picture/{current(client)}").status_code == 200


def test_a_failed_preparation_leaves_nothing(folder, tmp_path, served):
    database = tmp_path / "s"
    assert "nonsense" in lattice("serve", folder, "-d", database, "--method", "nonsense").stderr
    (folder / "C").mkdir()
    (folder / "C" / "broken.jpg").write_bytes(b"not a picture")
    assert "broken.jpg" in lattice("serve", folder, "-d", database).stderr
    Image.new("L", (20, 20)).save(folder / "C" / "broken.jpg")
    assert "'C' needs two different" in lattice("serve", folder, "-d", database).stderr
    assert "no study here" in lattice("export", "-d", database).stderr
    assert list(tmp_path.iterdir()) == [folder] and not served
