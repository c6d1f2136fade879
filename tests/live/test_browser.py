"""The page in Chromium, against the real commands."""

import os
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from fragvision.blast.simulated import designs, outcome
from fragvision.cli.tables import write

QUIET = "background-networking", "component-update", "sync", "quic"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in QUIET]
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@pytest.fixture
def page(browser):
    page, errors, hosts = browser.new_page(viewport={"width": 1366, "height": 768}), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: errors.append(dialog.message))
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    page.on("request", lambda request: hosts.add(request.url.split("//")[-1].partition(":")[0]))
    yield page
    page.close()
    assert errors == []
    assert {host for host in hosts if host != "data"} == {"127.0.0.1"}


@pytest.fixture
def serve(tmp_path, port, until):
    number, processes = port(), []

    def answers():
        with socket.socket() as sock:
            return sock.connect_ex(("127.0.0.1", number)) == 0

    def serve(*options, **environment):
        """Again, after killing it."""
        for process in processes[-1:]:
            process.kill()
            process.wait()
        command = [sys.executable, "-m", "fragvision", "serve", "--port", str(number), *options]
        processes.append(
            psutil.Popen([*command, "--model", "fast"], cwd=tmp_path, env=os.environ | environment)
        )
        until(answers)
        assert {c.laddr.ip for c in processes[-1].net_connections()} == {"127.0.0.1"}
        return f"http://127.0.0.1:{number}/"

    yield serve
    processes[-1].kill()


def drag(page, *shares):
    """Through points that are shares of the canvas."""
    box = page.locator("canvas").bounding_box()
    for n, (x, y) in enumerate(shares):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
        if not n:
            page.mouse.down()
    page.mouse.up()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def figure(page, name):
    return page.locator(f'[data-figure="{name}"] b')


def test_upload_scale_edit_undo_restart_and_report(page, serve, pile, tmp_path, program):
    name = "<img src=x onerror=alert(1)>.png"
    Image.fromarray(pile[:600, :800]).save(tmp_path / name)
    (tmp_path / "broken.jpg").write_bytes(b"no")
    page.goto(serve())
    expect(page.get_by_text("Drop photos of a muck pile here")).to_be_visible()
    page.get_by_label("Blast, for new photos").fill("North/7 <b>")
    page.locator(".rail input[type=file]").set_input_files(
        [tmp_path / name, tmp_path / "broken.jpg"]
    )
    expect(page.get_by_role("alert").filter(has_text="broken.jpg: not an image")).to_be_visible()
    expect(page.get_by_role("heading", name=name)).to_be_visible()

    press(page, "Draw a line")
    drag(page, (0.1, 0.2), (0.9, 0.2))
    page.get_by_label("Length (mm)").fill("1920")
    press(page, "Set the scale")
    expect(page.get_by_role("heading", name="Scale: 3 mm per pixel")).to_be_visible()
    scaled, stage = figure(page, "P80 mm").inner_text(), page.locator(".stage:not(.alone)")

    strokes = {
        "Draw": [(0.3, 0.35), (0.7, 0.35), (0.7, 0.8), (0.3, 0.8)],
        "Split": [(0.5, 0.33), (0.5, 0.82)],
        "Merge": [(0.45, 0.5), (0.55, 0.5)],
        "Delete": [(0.5, 0.5)],
        "Fines": [(0.3, 0.35), (0.7, 0.35), (0.5, 0.8)],
        "Exclude": [(0.3, 0.35), (0.7, 0.35), (0.5, 0.8)],
    }
    sizes = []
    for n, (tool, stroke) in enumerate(strokes.items(), 1):
        press(page, tool)
        drag(page, *stroke)
        expect(stage).to_have_attribute("data-edits", str(n))
        sizes.append(
            [float(figure(page, f"P{p} mm").inner_text().replace(",", "")) for p in (20, 80)]
        )
    drawn, split, merged, deleted, fines, excluded = sizes
    assert min(drawn[1], merged[1]) > 1.2 * max(split[1], float(scaled), deleted[1])
    assert fines[0] < 0.8 * excluded[0]
    for n in range(5, 0, -1):
        press(page, "Undo")
        expect(stage).to_have_attribute("data-edits", str(n))

    serve()
    page.reload()
    expect(figure(page, "P80 mm")).to_have_text(f"{drawn[1]:,.0f}")
    page.keyboard.press("Control+z")
    expect(figure(page, "P80 mm")).to_have_text(scaled)

    page.get_by_role("link", name="Blasts").click()
    expect(page.get_by_role("heading", name="Blast North/7 <b>")).to_be_visible()
    with page.expect_download() as download:
        press(page, "PDF")
    text = subprocess.check_output([program("pdftotext"), download.value.path(), "-"], text=True)
    assert "Blast North/7 <b>" in text


def test_the_blast_log_forecast_and_trade_off_behind_a_token(page, serve, tmp_path):
    table, rock = designs(14, seed=1)
    write(
        table | dict(zip(["p50_mm", "backbreak_m"], outcome(table, rock, 1), strict=True)),
        tmp_path / "log.csv",
    )
    page.goto(serve(FRAGVISION_TOKEN="sixteen letters!") + "#blasts")
    page.get_by_label("Token", exact=True).fill("sixteen letters!")
    press(page, "Open")
    expect(page.get_by_text("No blasts yet")).to_be_visible()
    page.locator("input[type=file]").set_input_files(tmp_path / "log.csv")
    expect(page.get_by_text("Imported: 14 new")).to_be_visible()
    press(page, "Close")
    expect(page.get_by_text("calibrated on 13 surveys")).to_be_visible()
    press(page, "Find designs")
    expect(page.get_by_role("img", name="Trade-off")).to_be_visible()
    page.get_by_role("link", name="SIM-001").click()
    expect(page.get_by_text("Uncalibrated")).to_be_visible()


def test_a_camera_is_aimed_and_then_lost(page, serve, watch, rtsp, until):
    camera = rtsp.publish(480)
    watch.site("# keep me\n[camera.alarms]\ndelay_s = 0\nhold_off_s = 0", source=rtsp.source).start(
        SECRET=rtsp.password
    )
    page.goto(serve("--site", "site.toml") + "#live")
    badge = page.locator(".badge")
    expect(badge).to_have_text("good")
    expect(page.get_by_alt_text("Latest frame of one")).to_be_visible()
    expect(page.get_by_role("img", name="Trend")).to_be_visible()

    press(page, "Region and scale")
    expect(page.get_by_text("Click the corners")).to_be_visible()
    for corner in [(0.1, 0.05), (0.9, 0.05), (0.9, 0.85), (0.1, 0.85)]:
        drag(page, corner)
    press(page, "Scale by a line")
    drag(page, (0.5, 0.25), (0.5, 0.75))
    page.get_by_label("Length (mm)").fill("1080")
    press(page, "Save")
    until(lambda: (watch.rows()[-1]["speed_m_s"] or 0) == pytest.approx(3, rel=0.05))
    text = Path(watch.folder, "site.toml").read_text()
    (aimed,) = tomllib.loads(text)["camera"]
    assert ("# keep me" in text, aimed["resolution"], "mm_per_px" in aimed) == (
        True,
        [480, 360],
        False,
    )
    assert len(aimed["region"].split()) == 4

    camera.stop()
    expect(badge).to_have_text("lost")
    expect(figure(page, "P80 mm")).to_have_text("\N{EN DASH}")
    expect(page.get_by_alt_text("the camera is lost")).to_be_visible()
    press(page, "Shift report")
    with page.expect_download() as download:
        press(page, "HTML")
    report = Path(download.value.path()).read_text()
    assert "the camera is lost" in report
    assert "hunter2" not in page.content() + report
    watch.process.kill()
    expect(page.get_by_text("fragvision watch is not running")).to_be_visible()
