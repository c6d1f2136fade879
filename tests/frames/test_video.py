from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest

from fragvision import InputError
from fragvision.frames.video import Video

UPRIGHT = np.zeros((48, 64, 3), np.uint8)
UPRIGHT[:16, :16] = 255


def write(path, times_s, *, codec="libx264", rotation=0, aspect=1, **options):
    noise = np.random.default_rng(0)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25, options={"g": "20"})
        stream.time_base = stream.codec_context.time_base = Fraction(
            1, 25 if "avi" in path.name else 1000
        )
        stream.codec_context.height, stream.codec_context.width, _ = UPRIGHT.shape
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for time_s in times_s:
            rgb = UPRIGHT | noise.integers(60, size=UPRIGHT.shape, dtype=np.uint8)
            picture = av.VideoFrame.from_ndarray(rgb, "rgb24")
            picture.pts = round(time_s / stream.codec_context.time_base)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "mov"])
def test_uneven_times_are_kept_from_any_keyframe(tmp_path, suffix):
    times_s = np.r_[0, np.random.default_rng(1).choice([0.02, 0.04, 0.3], 99).cumsum()]
    video = Video.scan(write(tmp_path / f"a: b.{suffix}", times_s))
    assert [frame.time_s for frame in video.frames()] == pytest.approx(times_s, abs=1e-3)
    assert not video.missing
    assert len(video.keyframes_s) >= 5
    for keyframe_s in video.keyframes_s:
        own = [frame.time_s for frame in video.frames(keyframe_s)]
        assert own[0] <= keyframe_s + 1e-6
        assert own == pytest.approx(times_s[-len(own) :], abs=1e-3)


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_frames_are_turned_as_a_player_turns_them(tmp_path, rotation):
    (frame,) = islice(Video.scan(write(tmp_path / "a.mp4", [0, 1], rotation=rotation)).frames(), 1)
    expected = np.rot90(UPRIGHT, rotation // 90)  # FFmpeg's angles are anticlockwise
    assert frame.size == expected.shape[:2]
    assert np.abs(frame.rgb - expected.astype(int)).max() < 128
    assert np.abs(frame.thumbnail - expected[..., 0].astype(int)).max() < 128


def test_tags_need_not_be_utf8(tmp_path):
    path = write(tmp_path / "a.mkv", [0, 1])
    content = path.read_bytes()
    assert b"Lavf" in content
    path.write_bytes(content.replace(b"Lavf", b"M\xfcll").replace(b"Lavc", b"M\xfcll"))
    assert len(list(Video.scan(path).frames())) == 2


def test_pixels_that_are_not_square_are_made_so(tmp_path):
    assert next(Video.scan(write(tmp_path / "a.mp4", [0, 1], aspect=2)).frames()).size == (48, 128)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_file_gives_its_start_and_says_so(tmp_path, name):
    index_first = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write(tmp_path / name, np.arange(200) / 25, **index_first)
    assert not Video.scan(path).missing
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    video = Video.scan(path)
    assert video.missing.startswith("truncated")
    assert 90 < len(list(video.frames())) < 130


@pytest.mark.parametrize("name", ["a.ts", "a.h264"])
def test_a_clock_that_restarts_or_is_missing_runs_on(tmp_path, name):
    path = write(tmp_path / name, np.arange(50) / 25)
    path.write_bytes(2 * path.read_bytes())
    video = Video.scan(path)
    assert video.keyframes_s == ()
    assert [frame.time_s for frame in video.frames()] == pytest.approx(np.arange(100) / 25, abs=0.1)


@pytest.mark.parametrize(
    ("contents", "cause"), [(b"", "empty"), (b"text" * 99, "not a video"), (None, "No such file")]
)
def test_what_is_no_video_is_named(tmp_path, contents, cause):
    if contents is not None:
        (tmp_path / "a.mp4").write_bytes(contents)
    with pytest.raises(InputError, match=cause):
        Video.scan(tmp_path / "a.mp4")
