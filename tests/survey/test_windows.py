import json

import numpy as np
import pytest
import rasterio
from rasterio import Affine, warp

from fragvision.frames import orthophotos
from fragvision.survey import windows

FAST = ("--model", "fast", "--device", "cpu")
UTM = "EPSG:32633", Affine(0.01, 0, 500_000, 0, -0.01, 6_650_000)
# Each has pixels of 10 mm on the ground, at 60 degrees north but for the feet.
MAPS = {
    "metres": UTM,
    "feet": ("EPSG:2223", Affine(0.0328084, 0, 700_000, 0, -0.0328084, 900_000)),
    "degrees": ("EPSG:4326", Affine(0.01 / 55_800, 0, 15, 0, -0.01 / 111_412, 60)),
    "web mercator": ("EPSG:3857", Affine(0.01995, 0, 1e6, 0, -0.01995, 8_399_738)),
    "mine grid": ('LOCAL_CS["pit",UNIT["foot",0.3048]]', Affine.scale(0.0328084, -0.0328084)),
    "turned": (UTM[0], UTM[1] @ Affine.rotation(30)),
}


def write(path, pixels, crs=UTM[0], transform=UTM[1], **options):
    height, width, count = pixels.shape
    place = {"crs": crs, "transform": transform, "dtype": pixels.dtype}
    with rasterio.open(path, "w", "GTiff", width, height, count, **place, **options) as file:
        file.write(pixels.transpose(2, 0, 1))


@pytest.fixture
def analyze(command):
    def run(*arguments):
        done = command("analyze", "pit.tif", "--json", *FAST, *arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize("system", MAPS)
def test_the_pixel_size_on_the_ground(analyze, tmp_path, pile, system):
    write(tmp_path / "pit.tif", pile[:256, :256], *MAPS[system])
    assert analyze("--out", "out")["mm_per_px"] == pytest.approx(10, rel=0.003)


def test_pixels_that_are_square_in_degrees_are_not_on_the_ground(analyze, tmp_path, pile, fast):
    step = 0.01 / 55_800
    write(tmp_path / "pit.tif", pile[::2], "EPSG:4326", Affine(step, 0, 15, 0, -step, 60))
    result, whole = analyze(), fast.analyze(pile, mm_per_px=10)
    assert result["p50_mm"] == pytest.approx(whole.curve.percentile(50), rel=0.06)


def test_windows_give_what_the_whole_gives(analyze, tmp_path, pile, fast, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_PX", 720)
    write(tmp_path / "pit.tif", pile)
    result, whole = analyze("--out", "out"), fast.analyze(pile, mm_per_px=10)
    assert result["fragments"] == pytest.approx(len(whole.fragments), rel=0.02)
    assert result["p80_mm"] == pytest.approx(whole.curve.percentile(80), rel=0.03)

    features = json.loads((tmp_path / "out/pit.fragments.geojson").read_text())["features"]
    assert [f["properties"]["label"] for f in features] == list(range(1, result["fragments"] + 1))
    largest = max(features, key=lambda f: f["properties"]["area_mm2"])
    (ring,) = np.array(largest["geometry"]["coordinates"])
    x, y = ~UTM[1] @ tuple(map(np.array, warp.transform("OGC:CRS84", UTM[0], *ring.T)))
    assert whole.labels[int(y.mean()), int(x.mean())] == whole.fragments.area_px.argmax() + 1
    anticlockwise_px = (x[1:] @ y[:-1] - x[:-1] @ y[1:]) / 2
    assert anticlockwise_px == pytest.approx(whole.fragments.area_px.max(), rel=0.06)


def test_the_map_shows_where_the_rock_is_coarse(analyze, tmp_path, pile):
    rgb = np.hstack([pile[:512, :512], pile[::2, ::2], np.zeros_like(pile[:512, :512])])
    write(tmp_path / "pit.tif", rgb, nodata=0)
    analyze("--out", "out", "--cell", 5.12)
    with rasterio.open(tmp_path / "out/pit.p80.tif") as file:
        coarse, fine, nothing = file.read(1)[0, :3]
        assert (file.crs, file.res) == (UTM[0], pytest.approx((5.12, 5.12), rel=1e-3))
    assert (coarse / fine, np.isnan(nothing)) == (pytest.approx(2, rel=0.2), True)


@pytest.mark.parametrize("kind", ["alpha", "no-data", "12 bits", "geojson"])
def test_what_is_left_out_is_neither_rock_nor_fines(analyze, tmp_path, pile, fast, kind):
    rgb, arguments, options = pile.copy(), [], {}
    if kind == "alpha":
        rgb = np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])
        rgb[:, 600:, 3], options = 0, {"alpha": "yes", "photometric": "rgb"}
    elif kind == "geojson":
        x, y = UTM[1] @ (np.array([-9, 600, 600, -9, -9]), np.array([-9, -9, 1100, 1100, -9]))
        ring = np.transpose(warp.transform(UTM[0], "OGC:CRS84", x, y)).tolist()
        (tmp_path / "a.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
        arguments = ["--region", "a.geojson"]
    else:
        rgb = rgb.astype(np.uint16) << 4 if kind == "12 bits" else rgb
        rgb[:, 600:] = options["nodata"] = np.iinfo(rgb.dtype).max
    write(tmp_path / "pit.tif", rgb, **options)
    result, part = analyze("--fines", 120, *arguments), fast.analyze(pile[:, :600], mm_per_px=10)
    assert result["fragments"] == pytest.approx(len(part.fragments), rel=0.06)
    assert result["p50_mm"] == pytest.approx(part.curve.percentile(50), rel=0.04)
    assert result["fines_pct"] == pytest.approx(part.curve.passing(120), abs=2)


def test_what_cannot_be_measured_is_named(command, tmp_path, pile, monkeypatch):
    write(tmp_path / "heights.tif", pile[:99, :99, :1].astype(np.float32))
    write(tmp_path / "nowhere.tif", pile[:99, :99], crs=None)
    write(tmp_path / "short.tif", pile)
    (tmp_path / "short.tif").write_bytes((tmp_path / "short.tif").read_bytes()[:500_000])
    side = int(orthophotos.LIMIT_PX**0.5) + 1
    huge = {"dtype": "uint8", "crs": UTM[0], "transform": UTM[1], "tiled": True, "sparse_ok": True}
    rasterio.open(tmp_path / "vast.tif", "w", "GTiff", side, side, 1, **huge).close()
    done = command("analyze", ".", "--out", "out", *FAST)
    for cause in (
        "heights.tif: float32",
        "units are unknown",
        "truncated",
        "limit of 10 gigapixels",
    ):
        assert cause in done.stderr
    assert (done.returncode, list((tmp_path / "out").iterdir())) == (1, [])
