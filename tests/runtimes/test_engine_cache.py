"""The cache's own logic. Only the last test says anything about TensorRT."""

import numpy as np
import pytest

from fragvision import Analyzer
from fragvision.runtimes.engine_cache import cached_engine


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("FRAGVISION_CACHE", str(tmp_path))
    return tmp_path


def test_each_key_is_built_once():
    assert cached_engine(("a", "10.3"), lambda: b"first", bytes.decode) == "first"
    assert cached_engine(("a", "11.0"), lambda: b"second", bytes.decode) == "second"
    assert cached_engine(("a", "10.3"), lambda: b"third", bytes.decode) == "first"


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?"])
def test_a_damaged_engine_is_rebuilt_without_being_loaded(folder, damage):
    cached_engine(("a",), lambda: b"old", bytes.decode)
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    loaded = []
    cached_engine(("a",), lambda: b"new", lambda plan: loaded.append(plan) or plan)
    assert loaded == [b"new"]


def test_a_stale_engine_is_replaced():
    cached_engine(("a",), lambda: b"old", bytes.decode)
    assert cached_engine(("a",), lambda: b"new", {b"new": "new"}.get) == "new"
    assert cached_engine(("a",), lambda: b"newer", bytes.decode) == "new"


@pytest.mark.gpu
def test_tensorrt_reuses_its_engine_and_mends_a_damaged_one(folder, pile):
    pytest.importorskip("tensorrt")

    def p80():
        return Analyzer("fast", backend="tensorrt").analyze(pile, mm_per_px=1).curve.percentile(80)

    built = p80()
    (path,) = folder.iterdir()
    written = path.stat().st_mtime_ns
    assert (p80(), path.stat().st_mtime_ns) == (built, written)
    path.write_bytes(path.read_bytes()[:1000])
    assert np.isclose(p80(), built, rtol=0.01)
    assert path.stat().st_size > 1000
