import csv
import json
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from fragvision.frames.video import Video
from fragvision.frames.video_writing import video_writer
from fragvision.survey import footage
from fragvision.training.simulator.footage import film

BELT = ("--scene", "belt", "--mm-per-px", 2, "--device", "cpu")


@pytest.fixture(scope="module")
def clip(tmp_path_factory, loop):
    """16 s, with a stop from 7 to 11 s."""
    path, steps = (
        tmp_path_factory.mktemp("clip") / "belt.mp4",
        np.repeat([9, 0, 9], [175, 100, 125]),
    )
    with video_writer(path) as write:
        for n, rgb in enumerate(film(loop.photo.rgb, 500, steps.cumsum())):
            write(rgb, n / 25)
    return path


@pytest.fixture
def analyze(command):
    def run(*arguments):
        done = command("analyze", *arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout, parse_constant=lambda name: pytest.fail(name))

    return run


@pytest.fixture
def short_parts(monkeypatch):
    monkeypatch.setattr(footage, "PART_S", 3)
    monkeypatch.setattr(footage, "PART_PERIODS", 1)


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_belt_gives_a_curve_a_series_and_a_film(analyze, clip, tmp_path, fast, loop, short_parts):
    result = analyze(clip, *BELT, "--out", "out", "--annotate", "--rate", 2)
    whole = fast.analyze(loop.photo.rgb, mm_per_px=2, scene="belt")
    assert result["model"] == "fast"
    assert result["p80_mm"] == pytest.approx(whole.curve.percentile(80), rel=0.05)
    assert result["p80_interval_mm"][0] < result["p80_mm"] < result["p80_interval_mm"][1]
    assert result["fragments"] == pytest.approx(len(whole.fragments), rel=0.1)
    video = result["photos"][0]["video"]
    assert (video["speed_m_s"], video["travel_m"]) == pytest.approx((0.45, 5.4), rel=0.02)
    series = rows(tmp_path / "out/belt.series.csv")
    assert sum(int(row["fragments"]) for row in series) == result["fragments"]
    assert [row["start_s"] for row in series[1:]] == [row["end_s"] for row in series[:-1]]
    assert {(r["state"], r["p80_mm"]) for r in series if 8 < float(r["start_s"]) < 10.4} == {
        ("stopped", "")
    }
    frames = Video.scan(tmp_path / "out/belt.annotated.mp4").frames()
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(400) / 25, abs=1e-3)
    assert (tmp_path / "out/belt.series.png").stat().st_size > 10_000
    assert not (tmp_path / "out/.unfinished").exists()


def test_parts_give_what_the_whole_does(analyze, clip, request):
    whole = analyze(clip, *BELT)
    request.getfixturevalue("short_parts")
    parted = analyze(clip, *BELT)
    assert (parted["fragments"], parted["p80_mm"]) == pytest.approx(
        (whole["fragments"], whole["p80_mm"]), rel=0.02
    )


def test_a_pile_is_sampled_when_it_changes_even_across_parts(
    analyze, record, pile, fast, short_parts
):
    views = [pile[:400, :400], pile[500:900, 500:900]]
    result = analyze(record("pit.mp4", [views[0]] * 130 + [views[1]] * 130, 10), "--mm-per-px", 3)
    expected = sum(len(fast.analyze(view, mm_per_px=3).fragments) for view in views)
    assert result["fragments"] == pytest.approx(expected, rel=0.1)


def test_a_job_resumes_where_it_stopped(analyze, command, clip, short_parts, monkeypatch):
    from fragvision.report import videos

    expected, started = analyze(clip, *BELT), []

    def measure(pipeline, part):
        started.append(part.start_s)
        if len(started) == 3:
            raise KeyboardInterrupt
        return footage.measure_part(pipeline, part)

    monkeypatch.setattr(videos, "measure_part", measure)
    assert command("analyze", clip, *BELT, "--out", "out").returncode
    assert analyze(clip, *BELT, "--out", "out") == expected
    assert started == [0, 4, 8, 8, 12]


def test_parts_of_another_job_are_not_taken_up(analyze, clip, short_parts, monkeypatch):
    monkeypatch.setattr("fragvision.survey.progress.Progress.clear", lambda self: None)
    first = analyze(clip, *BELT, "--out", "out")
    again = analyze(clip, *BELT, "--mm-per-px", 4, "--out", "out")
    assert again["p80_mm"] == pytest.approx(2 * first["p80_mm"], rel=0.02)


def test_a_truncated_video_and_a_broken_one_are_named(command, record, loop, tmp_path):
    path = record("cut.mkv", film(loop.photo.rgb, 500, range(0, 2000, 20)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (tmp_path / "broken.mp4").write_bytes(b"\0" * 999)
    done = command("analyze", ".", *BELT, "--json")
    assert done.returncode == 1
    assert "broken.mp4: not a video" in done.stderr
    assert "cut.mkv: truncated" in done.stderr
    assert json.loads(done.stdout)["photos"][0]["video"]["duration_s"] == pytest.approx(2, abs=0.5)


def test_a_real_belt_is_loaded_and_then_empty(analyze, real_data, tmp_path):
    (video,) = (real_data / "video").iterdir()
    result = analyze(video, *BELT, "--out", "out")
    states = [row["state"] for row in rows(tmp_path / f"out/{video.stem}.series.csv")]
    assert states[:30].count("good") >= 29
    assert states[-2:] == ["empty", "empty"]
    assert result["p80_mm"] < 2 * 30  # no stone is 30 px wide, and the belt is ten times that


def test_local_workers_give_the_same_result(analyze, clip, record, pile, tmp_path, monkeypatch):
    from PIL import Image

    Image.fromarray(pile[:400, :400]).save(tmp_path / "a.png")
    arguments = clip, "a.png", *BELT, "--model", "fast"
    assert analyze(*arguments, "--workers", 2) == analyze(*arguments)


def test_a_worker_may_die_midway(analyze, clip, tmp_path, tmp_path_factory, monkeypatch):
    from distributed import Client

    for name in "abcdefgh":
        (tmp_path / f"{name}.mp4").write_bytes(clip.read_bytes())
    elsewhere, dask = tmp_path_factory.mktemp("cluster"), [sys.executable, "-m", "dask"]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet += ["--scheduler-file", "scheduler.json"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--no-nanny", "--nthreads", "1"]] * 2]
    processes = [psutil.Popen([*dask, *own, *quiet], cwd=elsewhere) for own in commands]
    try:
        with Client(scheduler_file=elsewhere / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            arguments = [".", *map(str, BELT), "--json", "--scheduler", client.scheduler.address]
            job = psutil.Popen(
                [sys.executable, "-m", "fragvision", "analyze", *arguments, "--out", "out"],
                cwd=tmp_path,
                stdout=subprocess.PIPE,
            )
            processes.append(job)
            while not list(tmp_path.glob("out/.unfinished/*")) and job.poll() is None:
                time.sleep(0.02)
            assert all(client.processing().values())
            processes[1].kill()
            result = json.loads(job.communicate(timeout=120)[0])
            assert len(client.nthreads()) == 1
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
    assert result == analyze(".", *BELT)
