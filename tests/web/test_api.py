import csv
import io
import json
import subprocess
import time
import zipfile

import numpy as np
import openpyxl
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from fragvision.blast.simulated import designs, outcome
from fragvision.cli.tables import write
from fragvision.training.labelled import is_fragment, list_labelled, read_labelled
from fragvision.web import guard
from fragvision.web.app import create_app
from fragvision.web.context import Context
from fragvision.workbench.library import Library

NASTY = '=1+1</title><img src=x onerror=alert(1)>/../"$x$ &Ω'


def png(rgb):
    Image.fromarray(rgb).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.fixture
def serve(tmp_path):
    def serve(token=None, model="fast"):
        (photos := Library(tmp_path / "site.db", model, device="cpu")).start()
        return TestClient(create_app(Context(photos, None, token)), "http://localhost")

    return serve


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture
def add(client, pile):
    def add(top=0, name="a.png", **query):
        reply = client.post(
            "/api/photos", params={"name": name, **query}, content=png(pile[top : top + 400, :500])
        )
        assert reply.status_code == 200, reply.text
        return f"/api/photos/{reply.json()['id']}"

    return add


def test_it_gives_what_the_command_line_does(client, add, command, tmp_path, pile):
    path, line = add(), "10,10,410,10,1200"
    assert client.get(path).json()["sizes"] is None
    sizes = client.patch(path, json={"scale": {"line": line}}).json()["sizes"]
    (tmp_path / "a.png").write_bytes(png(pile[:400, :500]))
    done = command(
        "analyze", "a.png", "--line", line, "--model", "fast", "--device", "cpu", "--json"
    )
    for key in ("p50_mm", "p80_interval_mm", "fines_pct", "fragments"):
        assert sizes[key] == pytest.approx(json.loads(done.stdout)[key])


def test_edits_outlast_a_restart_and_a_new_scale_and_can_then_be_undone(serve, client, add):
    path = add(mm_per_px=2, blast="B1")
    first = client.get(path).json()
    square = [[100, 100], [350, 100], [350, 350], [100, 350]]
    drawn = client.post(f"{path}/edits", json={"tool": "draw", "points": square}).json()
    assert drawn["sizes"]["p80_mm"] > 1.5 * first["sizes"]["p80_mm"]
    assert 0 < len(drawn["outlines"]) < len(drawn["changed"]) < len(first["outlines"])
    (blast,) = client.get("/api/blasts").json()
    assert blast["p80_mm"] == pytest.approx(drawn["sizes"]["p80_mm"], rel=0.03)

    again = serve()
    assert again.get(path).json()["sizes"] == drawn["sizes"]
    doubled = again.patch(path, json={"scale": {"mm_per_px": 4}}).json()
    assert doubled["sizes"]["p80_mm"] == pytest.approx(2 * drawn["sizes"]["p80_mm"])
    undone = again.delete(f"{path}/edits/last").json()
    assert undone["sizes"]["p80_mm"] == pytest.approx(2 * first["sizes"]["p80_mm"])
    assert again.delete(f"{path}/edits/last").json() == {"detail": "there is nothing to undo"}
    assert again.delete(path).status_code == 204
    assert (again.get(path).status_code, again.get("/api/blasts").json()) == (404, [])


def test_bad_input_is_named_and_changes_nothing(client, add, tmp_path, monkeypatch):
    path = add(mm_per_px=2)
    assert add() == path
    before = client.get(path).json()
    assert (
        client.post("/api/photos?name=b.jpg", content=b"text")
        .json()["detail"]
        .startswith("b.jpg: not an")
    )
    assert (
        client.post("/api/blasts?name=b.csv", content=b"B,S\n3,x")
        .json()["detail"]
        .startswith("b.csv: line 2")
    )
    for scale, cause in [
        ({"ball_mm": 240}, "no ball found"),
        ({"mm_per_px": -1}, "positive"),
        ({"line": "0,0,900,0,5"}, "outside"),
    ]:
        reply = client.patch(path, json={"scale": scale})
        assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)
    assert (
        "points"
        in client.post(f"{path}/edits", json={"tool": "draw", "points": []}).json()["detail"]
    )
    monkeypatch.setattr(guard, "UPLOAD_MB", 1)
    for body in (bytes(1_000_001), iter([bytes(600_000)] * 2)):
        assert client.post("/api/photos?name=c.jpg", content=body).status_code == 413
    assert client.get(path).json() == before
    assert {file.name.partition(".")[0] for file in (tmp_path / "site.db.photos").iterdir()} == {
        "1"
    }


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "mine.example"}, 400),
        ({"Host": "localhost.example"}, 400),
        ({"Origin": "http://mine.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_host_and_origin(client, headers, status):
    assert client.get("/api/photos", headers=headers).status_code == status


def test_another_address_needs_the_token(serve, command):
    assert "FRAGVISION_TOKEN" in command("serve", "--host", "0.0.0.0").stderr
    client, token = serve("a long; secret=token"), "a long; secret=token"
    assert [client.get(path).status_code for path in ("/", "/api/photos")] == [200, 401]
    assert client.get("/api/photos", headers={"Authorization": "Bearer no"}).status_code == 401
    assert (
        client.get("/api/photos", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    )
    assert client.post("/api/login", json={"token": "no"}).status_code == 401
    assert "HttpOnly" in client.post("/api/login", json={"token": token}).headers["set-cookie"]
    assert client.get("/api/photos").status_code == 200


def test_every_route_is_described(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert {"/api/photos", "/api/blasts/designs", "/api/report.{kind}"} <= set(paths)


def test_names_stay_text_in_every_report(client, add, tmp_path, program):
    add(name=f"{NASTY}.png", blast=NASTY, mm_per_px=2)
    client.put(
        "/api/specification?name=s.csv", content=b"size_mm,min_pct,max_pct\n50,0,90\n90,99,100"
    )
    replies = {
        kind: client.get(f"/api/report.{kind}", params={"blast": NASTY})
        for kind in ("html", "pdf", "xlsx", "csv")
    }
    assert "/" not in replies["pdf"].headers["content-disposition"]
    assert "<img src=x" not in replies["html"].text
    assert "http" not in replies["html"].text.split("base64,")[0]
    (tmp_path / "a.pdf").write_bytes(replies["pdf"].content)
    printed = subprocess.check_output([program("pdftotext"), tmp_path / "a.pdf", "-"], text=True)
    assert all(
        word in printed for word in ("<img", "&Ω", "Swebrec", "Sieves", "FAIL", "Model: fast")
    )
    book = openpyxl.load_workbook(io.BytesIO(client.get("/api/report.xlsx?photo=1").content))
    assert (book["About"]["A1"].value, book["About"]["A1"].data_type) == (f"{NASTY}.png", "s")
    assert book["Sizes"]["B4"].value == pytest.approx(
        client.get("/api/photos/1").json()["sizes"]["p80_mm"]
    )
    rows = list(
        csv.reader(client.get("/api/report.csv?photo=1").content.decode("utf-8-sig").splitlines())
    )
    assert rows[0][0] == f"'{NASTY}.png"


def test_corrections_export_as_training_data(client, add, tmp_path):
    path = add(name="../../a b.png")
    add(top=500)
    assert "no photo has been corrected" in client.get("/api/training-data.zip").text
    count = len(
        client.post(
            f"{path}/edits", json={"tool": "draw", "points": [[9, 9], [99, 9], [9, 99]]}
        ).json()["labels"]
    )
    zipfile.ZipFile(io.BytesIO(client.get("/api/training-data.zip").content)).extractall(
        tmp_path / "set"
    )
    (photo,) = list_labelled(tmp_path / "set")
    labels = read_labelled(photo).labels
    assert (photo.name, len(np.unique(labels[is_fragment(labels)]))) == ("1-a-b.jpg", count)
    assert (labels == labels[20, 20]).sum() == pytest.approx(91 * 91 / 2, rel=0.02)


def test_blasts_are_compared_forecast_and_optimised(client, add, tmp_path):
    table, rock = designs(12, seed=1)
    write(table | {"backbreak_m": outcome(table, rock, 1)[1]}, tmp_path / "log.csv")
    imported = client.post("/api/blasts?name=log.csv", content=(tmp_path / "log.csv").read_bytes())
    assert imported.json()["blasts"] == {"new": 12}
    add(blast="SIM-001", mm_per_px=3)
    add(500, blast="sim-002", mm_per_px=6)
    first, second = client.get("/api/blasts/curves?name=SIM-001&name=SIM-002").json()
    assert [own["name"] for own in first["predicted"]] == ["Kuz-Ram", "KCO"]
    assert second["change"]["p50"]["different"]
    assert (
        client.get("/api/blasts/forecast?name=SIM-012").json()["basis"]
        == "calibrated on 11 surveys"
    )
    found = client.post("/api/blasts/designs", json={"name": "SIM-012", "p80_mm": 900}).json()
    assert min(own["backbreak_m"] for own in found["front"]) < found["current"]["backbreak_m"]
    assert client.get("/api/blasts/forecast?name=none").status_code == 404


def test_reports_from_the_command_line(command, tmp_path, pile, client):
    (tmp_path / "a.png").write_bytes(png(pile[:400, :500]))
    command(
        "analyze", "a.png", "--mm-per-px", 2, "--model", "fast", "--out", "out", "--blast", "B1"
    )
    for subject in (["out"], ["--blast", "b1"]):
        done = command("report", *subject, "--out", "r.html", "--out", "r.PDF")
        assert done.returncode == 0, done.stderr
        assert (tmp_path / "r.html").read_text().count("data:image/") == 2
        assert (tmp_path / "r.PDF").read_bytes()[:4] == b"%PDF"
    assert "a report ends in" in command("report", "out", "--out", "r.doc").stderr


def test_a_trend_and_a_stale_status(client, tmp_path):
    from fragvision.live.status import VALUES, Status
    from fragvision.live.window import Window
    from fragvision.settings import State
    from fragvision.store.database import insert, open_store

    now, window = time.time(), Window(tmp_path / "site.db")
    with open_store(tmp_path / "site.db") as store, store:
        insert(store, "cameras", {"name": "a"})
        for n in range(1, 2000):
            row = {"camera": "a", "start_s": now - 60 * n, "end_s": now - 60 * n + 60, "stage": ""}
            row |= {"state": "lost" if n == 5 else "good", "p80_mm": n, "fragments": 0, "good_s": 0}
            insert(store, "readings", row | {"dropped": 0, "model": ""})
    points = client.get("/api/cameras/a/trend?hours=24.01").json()["points"]
    assert (len(points), sum(p["readings"] for p in points)) == (400, 1440)
    assert (points[0]["high_mm"], points[-1]["low_mm"], sum(p["faulty"] > 0 for p in points)) == (
        1440,
        1,
        1,
    )

    window.ask("json")
    window.show_status(Status(camera="a", state=State.GOOD, last=dict.fromkeys(VALUES, 9.0)))
    assert client.get("/api/cameras").json()[0]["p80_mm"] == 9
    old = json.loads(window.file("a", "json").read_text()) | {"shown_s": now - 5}
    window.file("a", "json").write_text(json.dumps(old))
    (camera,) = client.get("/api/cameras").json()
    assert (camera["state"], "p80_mm" in camera) == ("lost", False)
