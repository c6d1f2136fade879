import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numba import cuda, typeof

from fragvision import Line
from fragvision.devices.cpu import CPU, Cpu
from fragvision.devices.cuda import Cuda, geometry
from fragvision.devices.cuda_kernels import translate

SCRIPT = Path(__file__).with_name("same_as_cpu.py")


@pytest.mark.parametrize("length", [0, 1, 63, 64, 65, 1000])
@pytest.mark.parametrize("share", [0, 0.1, 0.9, 1])
def test_where_equals_numpy(length, share):
    mask = np.random.default_rng(length).random(length) < share
    assert np.array_equal(CPU.where(mask), np.flatnonzero(mask))


@pytest.mark.parametrize("extent", [(1,), (10**8,), (1, 1), (768, 384), (10**6, 20_000)])
def test_every_launch_is_within_the_limits_of_cuda(extent):
    (across, down), (x, y) = geometry(extent)
    assert 0 < across < 2**31
    assert 0 < down <= 65_535
    assert 0 < x * y <= 1024


def test_the_cuda_simulator_gives_the_same_fragments_as_the_cpu():
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    done = subprocess.run([sys.executable, SCRIPT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "fragments agree" in done.stdout


@pytest.mark.gpu
def test_a_gpu_gives_the_same_fragments_as_the_cpu():
    assert runpy.run_path(str(SCRIPT))["check"](Cuda(), (501, 487)) > 500


@pytest.mark.skipif(sys.platform == "darwin", reason="no CUDA compiler")
def test_every_kernel_compiles_for_an_h100(monkeypatch, fast, pile):
    """The simulator runs Python, so it cannot tell whether NVIDIA's compiler takes the code."""
    launched, launch = set(), Cpu.launch

    def record(self, kernel, extent, *arguments):
        launched.add((kernel, tuple(map(typeof, arguments))))
        launch(self, kernel, extent, *arguments)

    monkeypatch.setattr(Cpu, "launch", record)
    fast.analyze(pile, scale=Line((0, 0), (99, 0), 99))
    if not cuda.is_available():
        h100 = SimpleNamespace(compute_capability=(9, 0))
        monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
    assert len(launched) > 20
    for kernel, signature in launched:
        ptx, _ = cuda.compile_ptx(translate(kernel), signature, cc=(9, 0))
        assert ".entry" in ptx
        assert "%ctaid" in ptx, f"{kernel} would do all of its work in every thread"
