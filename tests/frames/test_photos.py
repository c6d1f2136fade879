import io

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from fragvision import InputError, read_photo
from fragvision.frames import photos

RGB = np.random.default_rng(0).integers(256, size=(40, 60, 3), dtype=np.uint8)
UPRIGHT = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.swapaxes(0, 1),
    6: np.rot90(RGB, -1),
    7: RGB[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(RGB),
}


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("orientation", UPRIGHT)
def test_a_photo_is_read_as_it_is_displayed(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB).save(path := tmp_path / f"矿石{suffix}", exif=exif)
    assert np.array_equal(read_photo(path), UPRIGHT[orientation])


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_deep_grey_keeps_its_contrast(tmp_path, bits):
    Image.fromarray(RGB[..., 0].astype(np.uint16) << bits - 8).save(tmp_path / "a.png")
    assert np.array_equal(read_photo(tmp_path / "a.png"), RGB[..., [0, 0, 0]])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
@pytest.mark.parametrize("kept", [0.002, 0.05, 0.5, 0.9])
def test_a_truncated_file_is_named_in_one_line(tmp_path, kind, kept):
    Image.fromarray(RGB).save(whole := io.BytesIO(), kind)
    (path := tmp_path / "cut.jpg").write_bytes(whole.getvalue()[: int(kept * whole.tell())])
    with pytest.raises(InputError, match=r"^[^\n]*cut\.jpg: [^\n]*(damaged|empty)[^\n]*$"):
        read_photo(path)


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path, monkeypatch):
    monkeypatch.setattr(photos, "LIMIT_PX", 1000)
    Image.fromarray(RGB).save(whole := io.BytesIO(), "PNG")
    (path := tmp_path / "a.png").write_bytes(whole.getvalue()[:100])
    with pytest.raises(InputError, match="limit"):
        read_photo(path)


def test_a_folder_gives_each_photo_once_and_none_of_our_own_output(tmp_path):
    for name in ["b.JPG", "a.png", "._a.png", "a.overlay.jpg", "size-curve.png", "notes.txt"]:
        (tmp_path / name).touch()
    found, others = photos.find_photos([tmp_path, tmp_path / "a.png"])
    assert [path.name for path in found] == ["a.png", "b.JPG"]
    assert [path.name for path in others] == ["a.overlay.jpg", "notes.txt", "size-curve.png"]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colour_keeps_its_contrast(tmp_path, bits, suffix):
    cv2.imwrite(path := tmp_path / f"a{suffix}", RGB[..., ::-1].astype(np.uint16) << bits - 8)
    assert np.array_equal(read_photo(path), RGB)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("orientation", UPRIGHT)
def test_a_deep_photo_is_turned_too(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB[..., 0].astype(np.uint16) << 4).save(tmp_path / f"a{suffix}", exif=exif)
    assert np.array_equal(read_photo(tmp_path / f"a{suffix}"), UPRIGHT[orientation][..., [0] * 3])


@pytest.mark.parametrize("orientation", UPRIGHT)
def test_a_phone_photo_is_read_as_it_is_displayed(tmp_path, pile, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(pile[:64, :96]).save(tmp_path / "a.png", exif=exif)
    heic = pillow_heif.from_pillow(Image.fromarray(pile[:64, :96]))
    heic.info["exif"] = exif.tobytes()
    heic.save(tmp_path / "a.HEIC", quality=95)
    difference = read_photo(tmp_path / "a.HEIC").astype(int) - read_photo(tmp_path / "a.png")
    assert np.abs(difference).mean() < 3


@pytest.mark.parametrize("kind", ["RGBA.png", "LA.png", "RGBA.webp", "RGBA.tif", "no-data.tif"])
def test_what_has_no_data_is_marked(tmp_path, kind):
    gone = np.tri(40, 60, dtype=bool)
    if kind == "no-data.tif":
        image = Image.fromarray(np.where(gone[..., None], np.uint8(255), RGB))
        image.save(tmp_path / kind, tiffinfo={photos.NO_DATA_TAG: "255"})
    else:
        alpha = np.where(gone, 0, 255).astype(np.uint8)
        Image.fromarray(np.dstack([RGB, alpha])).convert(kind.split(".")[0]).save(tmp_path / kind)
    photo = photos.open_photo(tmp_path / kind)
    assert np.array_equal(photo.missing, gone)
    assert not photo.rgb[gone].any()


@pytest.mark.parametrize(
    ("tags", "focal_35mm"),
    [
        ({41989: 26}, 26),
        ({37386: 18.0, 40962: 6000, 40963: 4000, 41486: 2500.0, 41488: 3}, 27),  # 24 x 16 mm
        ({37386: 18.0, 41989: 0}, None),
    ],
)
def test_the_focal_length(tmp_path, tags, focal_35mm):
    exif = Image.Exif()
    exif[0x8769] = tags
    Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=exif)
    assert photos.open_photo(tmp_path / "a.jpg").focal_35mm == pytest.approx(focal_35mm)
