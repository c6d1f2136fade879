import csv
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from fragvision import SizeCurve, read_photo

FAST = ("--model", "fast", "--device", "cpu")


@pytest.fixture
def photos(tmp_path, pile):
    for name, rgb in {"a/1.JPG": pile[:300, :400], "b/1.png": pile[-300:, -200:]}.items():
        (tmp_path / name).parent.mkdir()
        Image.fromarray(rgb).save(tmp_path / name)
    return [tmp_path / "a/1.JPG", tmp_path / "b/1.png"]


def test_folders_pool_into_one_sample_with_all_its_files(command, photos, tmp_path, fast):
    done = command("analyze", "a", "b", "--mm-per-px", 2, "--json", "--out", "out", *FAST)
    assert done.returncode == 0
    assert "100%" in done.stderr
    result, out = json.loads(done.stdout), tmp_path / "out"
    pooled = SizeCurve.pool(fast.analyze(read_photo(p), mm_per_px=2).curve for p in photos)
    assert result["p80_mm"] == pooled.percentile(80)
    assert (result["backend"], result["device"], result["precision"]) == (
        "onnxruntime",
        "cpu",
        "int8",
    )
    assert json.loads((out / "result.json").read_text()) == result

    rows = list(csv.DictReader((out / "fragments.csv").open(encoding="utf-8-sig")))
    assert [float(row["size_mm"]) for row in rows] == pytest.approx(pooled.size_mm, abs=1e-3)
    assert {row["cut"] for row in rows} == {"0", "1"}
    assert [Image.open(out / f"{stem}.overlay.jpg").width for stem in ("1", "1-2")] == [400, 200]
    assert np.asarray(Image.open(out / "size-curve.png")).std() > 10


def test_segment_writes_the_outlines_that_analyze_measures(command, photos, tmp_path, fast):
    assert command("segment", *photos, "--out", "out", *FAST).returncode == 0
    for photo, stem in zip(photos, ("1", "1-2"), strict=True):
        labels = cv2.imread(str(tmp_path / "out" / f"{stem}.tif"), cv2.IMREAD_UNCHANGED)
        assert labels.dtype == np.int32
        assert np.array_equal(labels, fast.analyze(read_photo(photo), mm_per_px=1).labels)
    assert "label image" in command("analyze", "out/1.tif", "--mm-per-px", 1, *FAST).stderr


def test_segment_never_overwrites_a_photo(command, tmp_path, pile):
    Image.fromarray(pile[:64, :64]).save(tmp_path / "rock.tif")
    done = command("segment", "rock.tif", "--out", ".", *FAST)
    assert (done.returncode, "overwritten" in done.stderr) == (1, True)
    assert np.array_equal(read_photo(tmp_path / "rock.tif"), pile[:64, :64])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (0, "empty"), (2000, "truncated"), (b"P80,120", "not an image")],
)
def test_a_bad_file_gets_one_line(command, photos, tmp_path, content, cause):
    if content is not None:
        data = photos[0].read_bytes()[:content] if isinstance(content, int) else content
        (tmp_path / "bad.jpg").write_bytes(data)
    done = command("analyze", "bad.jpg", "--mm-per-px", 1, *FAST)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert line.startswith("bad.jpg: ")
    assert cause in line


def test_a_bad_file_does_not_lose_the_rest(command, photos, tmp_path):
    (tmp_path / "a" / "0.jpg").touch()
    done = command("analyze", "a", "--mm-per-px", 1, "--json", *FAST)
    result = json.loads(done.stdout)
    assert (done.returncode, len(result["photos"]), len(result["skipped"])) == (1, 1, 1)


def test_no_scale_says_how_to_give_one(command, photos):
    done = command("analyze", "a")
    assert (done.returncode, "--mm-per-px" in done.stderr) == (1, True)


def test_an_unusable_output_folder_gets_one_line(command, photos):
    done = command("analyze", "a", "--mm-per-px", 1, "--out", "b/1.png", *FAST)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)


def test_a_photo_without_rock_has_null_sizes(command, tmp_path):
    Image.new("RGB", (200, 200)).save(tmp_path / "night.png")
    done = command("analyze", "night.png", "--mm-per-px", 1, "--json", "--out", "out", *FAST)
    assert (done.returncode, json.loads(done.stdout)["p80_mm"]) == (0, None)


def test_a_file_name_stays_text(command, tmp_path, pile):
    Image.fromarray(pile[:200, :200]).save(tmp_path / (name := "=1+[red]石:cat:.png"))
    assert name in command("analyze", name, "--mm-per-px", 1, "--out", "out", *FAST).stdout
    assert (
        (tmp_path / "out/fragments.csv").read_text("utf-8").splitlines()[1].startswith(f"./{name},")
    )


def test_the_demo_is_near_the_true_sizes(command):
    rows = [line.split() for line in command("demo").stdout.splitlines() if line.startswith("P")]
    assert [row[0] for row in rows] == ["P20", "P50", "P80"]
    assert float(rows[2][1]) == pytest.approx(float(rows[2][2]), rel=0.12)


def test_help_imports_nothing_heavy():
    script = "import sys, fragvision.cli; print({'numpy', 'numba', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
