import json

import cv2
import numpy as np
import pytest
from PIL import Image

FAST = ("--model", "fast", "--device", "cpu")


@pytest.fixture
def analyze(command, tmp_path, pile):
    (tmp_path / "pit").mkdir()
    for name, (top, left) in zip("abcd", [(0, 0), (0, 512), (512, 0), (512, 512)], strict=True):
        Image.fromarray(pile[top : top + 512, left : left + 512]).save(tmp_path / f"pit/{name}.png")

    def run(*arguments):
        done = command("analyze", *arguments, "--json", *FAST)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout, parse_constant=lambda name: pytest.fail(name))

    return run


def test_every_way_to_give_one_scale_agrees(analyze):
    ways = [
        ("--mm-per-px", 4),
        ("--line", "0,0,100,0,400"),
        ("--plane", "0,0 511,0 511,511 0,511 2044,2044"),
        ("--distance", 4 * 512 * 2**0.5 * 50 / 43.267 / 1000, "--focal-35mm", 50),
    ]
    assert [analyze("pit/a.png", *way)["mm_per_px"] for way in ways] == pytest.approx([4] * 4, 1e-4)


def test_the_figures_agree_with_the_curve(analyze, command, tmp_path):
    (tmp_path / "spec.csv").write_text("size_mm,min_pct,max_pct\n50,0,20\n100,90,100\n")
    asked = "--percentile", 99.5, "--sieves", "4,8in", "--fines", 101.6, "--oversize", 203.2
    arguments = "pit", "--mm-per-px", 3, *asked, "--spec", "spec.csv", "--out", "out"
    result = analyze(*arguments)
    sizes = result["curve"]["size_mm"]
    assert sizes[99] < result["p99.5_mm"] <= result["top_size_mm"] == sizes[100]
    assert (result["cu"], result["cc"]) == pytest.approx(
        (sizes[60] / sizes[10], sizes[30] ** 2 / sizes[10] / sizes[60])
    )
    shares = [result["fines_pct"], 100 - result["oversize_pct"]]
    assert shares == pytest.approx(np.interp([101.6, 203.2], sizes, range(101)), abs=0.1)
    assert shares == pytest.approx([sieve["passing_pct"] for sieve in result["sieves"]])
    assert [s["passed"] for s in result["specification"]["sieves"]] == [True, False]
    assert result["fits"]["swebrec"]["x50_mm"] == pytest.approx(result["p50_mm"], rel=0.03)
    assert 1.2 < result["elongation"] < 2.2
    assert "settled out of view" in result["notes"][-1]
    assert "FAILS" in command("analyze", *arguments, *FAST).stdout
    assert (tmp_path / "out/sieves.csv").read_text().splitlines()[1].startswith("4 in,101.6,")


def test_a_table_gives_each_photo_its_own_scale_region_and_blast(analyze, command, tmp_path):
    Image.fromarray(np.tri(512, dtype=bool)).save(tmp_path / "pit/mask.png")
    (tmp_path / "pit/log.csv").write_text(
        "Photo;Blast;mm/px;Line;Region;Who\n"
        "a.png;North;2,5;;mask.png;Al\nb.png;North;;0 0 100 0 250;;\n"
        "c.png;South;;;0,0 511,0 511,511;\nd.png;South;;;;\n"
    )
    result = analyze("pit", "--table", "pit/log.csv", "--mm-per-px", 5, "--out", "out")
    assert [photo["mm_per_px"] for photo in result["photos"]] == [2.5, 2.5, 5, 5]
    counts = [photo["fragments"] for photo in result["photos"]]
    assert max(counts[::2]) < 0.75 * min(counts[1::2])
    assert result["blasts"]["North"]["fragments"] == sum(counts[:2])
    assert analyze("--table", "pit/log.csv", "--mm-per-px", 5) == result

    verdict = json.loads(command("compare", "North", "South", "--in", "out", "--json").stdout)
    low, high = verdict["p50"]["change_interval_pct"]
    assert verdict["different"]
    assert 0 < low < 100 < high
    assert "no blast 'West'" in command("compare", "North", "West", "--in", "out").stderr
    done = command("analyze", "--table", "pit/log.csv", *FAST)
    assert (done.returncode, done.stderr.count("no scale"), "'Who'" in done.stderr) == (1, 2, True)


def test_two_halves_of_one_pile_do_not_differ(analyze, command):
    for name, photos in {"top": "ab", "bottom": "cd"}.items():
        analyze(*(f"pit/{photo}.png" for photo in photos), "--mm-per-px", 3, "--out", name)
    assert "No difference is shown" in command("compare", "top", "bottom/result.json").stdout
    analyze("pit", "--mm-per-px", 3, "--scene", "belt", "--out", "belt")
    assert "different scene" in command("compare", "top", "belt").stderr
    assert "analyze PHOTOS --out" in command("compare", "top", "pit").stderr


def test_a_calibration_is_fitted_saved_and_reused(analyze, command, tmp_path):
    rows = ["sample,size_mm,passing_pct"]
    for name in "abc":
        sizes = analyze(f"pit/{name}.png", "--mm-per-px", 3, "--out", name)["curve"]["size_mm"]
        rows += [f"{name},{0.7 * sizes[p]},{p}" for p in (8, 20, 35, 50, 65, 80, 95)]
    (tmp_path / "sieved.csv").write_text("\n".join(rows))
    report = json.loads(command("calibrate", "sieved.csv", "--out", "site.json", "--json").stdout)
    assert report["uncalibrated_rms_pct"]["p80"] == pytest.approx(100 / 0.7 - 100, abs=0.5)
    assert report["leave_one_out_rms_pct"]["p80"] < 2
    assert "RMS" in command("calibrate", "sieved.csv", "--out", "site.json").stdout
    assert command("calibrate", "sieved.csv", "--out", "sieved.csv").returncode == 1

    photo, site = ("pit/d.png", "--mm-per-px", 3), ("--calibration", "site.json")
    plain, calibrated = analyze(*photo), analyze(*photo, *site)
    assert calibrated["p80_mm"] == pytest.approx(0.7 * plain["p80_mm"], rel=0.02)
    assert not calibrated["notes"]
    assert "scene = pile" in command("analyze", *photo, *site, "--scene", "belt", *FAST).stderr


def test_a_blurred_photo_is_named_and_not_pooled(analyze, tmp_path, pile):
    good = analyze("pit", "--mm-per-px", 3)
    Image.fromarray(cv2.GaussianBlur(pile, (0, 0), 5)).save(tmp_path / "pit/e.png")
    result = analyze("pit", "--mm-per-px", 3)
    assert (result["p80_mm"], result["photos_pooled"]) == (good["p80_mm"], 4)
    assert (result["photos"][4]["flags"], result["photos"][4]["pooled"]) == (["blurred"], False)
    assert analyze("pit", "--mm-per-px", 3, "--keep-flagged")["photos_pooled"] == 5


def test_the_numbers_survive_a_failed_picture(analyze, command, tmp_path):
    for picture in ("size-curve.png", "a.overlay.jpg"):
        (tmp_path / "out" / picture).mkdir(parents=True)
    assert command("analyze", "pit", "--mm-per-px", 3, "--out", "out", *FAST).returncode == 1
    assert json.loads((tmp_path / "out/result.json").read_text())["photos_pooled"] == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--ball", 200], "a.png: no ball found"),
        (["--ball", 200, "--mm-per-px", 1], "give one scale"),
        (["--line", "1,2,3"], "X1,Y1,X2,Y2,MM"),
        (["--distance", 9], "--focal-35mm"),
        (["--mm-per-px", 1, "--tilt", 9], "goes with a distance"),
        (["--mm-per-px", 1, "--region", "lost.png"], "nor a file"),
        (["--mm-per-px", 1, "--region", "600,0 700,0 700,90"], "none of it is inside"),
        (["--mm-per-px", 1, "--percentile", 100], "between 0 and 100"),
        (["--mm-per-px", 1, "--calibration", "pit/a.png"], "not a calibration"),
    ],
)
def test_a_mistake_gets_one_line(analyze, command, arguments, cause):
    done = command("analyze", "pit/a.png", *arguments, *FAST)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, cause in line) == (1, True), line
