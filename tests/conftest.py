import os
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pytest

import fragvision
from fragvision.runtimes.bundle import read_bundle
from fragvision.settings import Simulated
from fragvision.shipped import MODELS, demo_photo
from fragvision.training.simulator.scenes import simulate

DATA = Path(os.environ.get("FRAGVISION_DATA", Path(__file__).parents[2] / "shared" / "data"))


@cache
def on_cpu(model):
    return fragvision.Analyzer(model, device="cpu")


@pytest.fixture(params=MODELS)
def analyzer(request):
    return on_cpu(request.param)


@pytest.fixture
def fast():
    return on_cpu("fast")


@pytest.fixture(scope="session")
def pile():
    """The demo's photo, 1024 px square. No model was trained on it."""
    return fragvision.read_photo(demo_photo())


@pytest.fixture(scope="session")
def belt():
    return simulate(Simulated.BELT, seed=3001, p50_mm=40, clutter=False)


@pytest.fixture(scope="session")
def loop():
    """A loop of loaded belt, 360 px wide and 3,200 long, that no model was trained on."""
    from fragvision.training.simulator.footage import loaded_belt

    return loaded_belt(3002, 360, 3200, 36)


@pytest.fixture
def record(tmp_path):
    """Write frames as a video in the test's folder."""
    from fragvision.frames.video_writing import video_writer

    def record(name, frames, rate=25):
        with video_writer(tmp_path / name) as write:
            for n, rgb in enumerate(frames):
                write(rgb, n / rate)
        return tmp_path / name

    return record


@pytest.fixture
def real_data():
    if not DATA.is_dir():
        pytest.skip("set FRAGVISION_DATA to the folder of real photos")
    return DATA


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, in an empty folder."""
    from fragvision.cli import main

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["fragvision", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def calibrated(pile):
    """The fast model, as it is exported in INT8."""
    from fragvision.training.quantise import calibrated

    return calibrated(read_bundle("fast"), [pile])


@pytest.fixture(scope="session")
def program():
    """The path of a server or a browser. Without it a test is skipped, except in CI."""

    def program(name):
        tools = Path(__file__).parents[1] / ".tools" / "bin"
        if not (path := shutil.which(name, path=f"{tools}:{os.environ['PATH']}:/usr/sbin")):
            (pytest.fail if os.environ.get("FRAGVISION_SERVERS") else pytest.skip)(f"no {name}")
        return path

    return program


@pytest.fixture(scope="session")
def until():
    def until(condition, patience_s=60):
        deadline = time.monotonic() + patience_s
        while not (outcome := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)
        return outcome

    return until


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no GPU")
