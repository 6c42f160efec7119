"""The samples are FFmpeg's encodings of one film: 30 frames in a second, 48 x 32, frame n's left half of grey 8 n."""

import os
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.io.frames import Frames

SAMPLES = Path(__file__).parent / "samples"


def played(frames):
    """Each frame's time in thirtieths of a second, and its number in the film."""
    return np.array([(30 * t, round(image[8:24, 4:16].mean() / 8)) for t, image in frames]).T


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("varying.mp4", [*range(10), *range(12, 30, 3)]), ("reordered.avi", range(30)), ("trimmed.mp4", range(15, 30))],
)
def test_a_sound_video_has_its_own_times_from_zero_and_no_warning(name, numbers):
    times, seen = played(frames := Frames(SAMPLES / name))
    assert seen.tolist() == list(numbers) and frames.warning is None
    assert times == pytest.approx(seen - seen[0], abs=0.01)


def test_a_bare_stream_gets_no_made_up_times():
    assert np.isnan(played(Frames(SAMPLES / "bare.h264"))[0]).all()
    assert played(Frames(SAMPLES / "bare.h264", 30))[0] == pytest.approx(range(30))


def test_a_turned_video_is_upright():
    *_, (_, last) = Frames(SAMPLES / "turned.mp4")
    assert last.shape[:2] == (48, 32) and last[:20].max() < 20 < 200 < last[28:].min()


def test_a_16_bit_video_keeps_its_low_bits():
    assert [image[0, 0] for _, image in Frames(SAMPLES / "deep.mkv")] == list(range(0, 240, 8))


def test_a_video_is_read_past_its_damage(tmp_path):
    content = bytearray((SAMPLES / "whole.mp4").read_bytes())
    middle = (content.index(b"mdat") + len(content)) // 2
    content[middle : middle + 40] = bytes(40)
    (tmp_path / "hurt.mp4").write_bytes(content)
    times, seen = played(frames := Frames(tmp_path / "hurt.mp4"))
    assert (times[-1], seen[-1]) == pytest.approx((29, 29)) and "damaged" in frames.warning


@given(st.sampled_from(["whole.mp4", "reordered.avi"]), st.floats(0, 1))
def test_a_video_cut_anywhere_is_refused_or_says_so(tmp_path_factory, name, share):
    content = (SAMPLES / name).read_bytes()
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content[: round(share * len(content))])
    try:
        frames = Frames(path)
        times = [t for t, _ in frames]
    except EyesError as error:
        assert name in str(error)
    else:
        assert np.all(np.diff(times) > 0) and (len(times) >= 27 or frames.warning)


STACK = np.random.default_rng(0).integers(0, 4096, (6, 20, 30, 3), np.uint16)


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (STACK[..., 0], {"bigtiff": True, "byteorder": ">", "compression": "zlib"}),
        (STACK[..., 0], {"imagej": True, "truncate": True, "byteorder": ">"}),  # as ImageJ saves over 4 GB
        (65535 - STACK[..., 0], {"photometric": "miniswhite"}),
        (STACK[..., ::-1], {"photometric": "rgb"}),
        (np.moveaxis(STACK[..., ::-1], 3, 1), {"photometric": "rgb", "planarconfig": "separate"}),
    ],
)
def test_each_kind_of_stack_gives_its_pages(tmp_path, stored, options):
    tifffile.imwrite(tmp_path / "stack.tif", stored, **options)
    frames = Frames(tmp_path / "stack.tif")
    np.testing.assert_array_equal([image for _, image in frames], STACK if stored.ndim == 4 else STACK[..., 0])
    assert frames.warning is None


@given(st.sampled_from(["opencv", "imagej", "plain"]), st.floats(0, 1))
def test_a_stack_cut_anywhere_is_refused_or_says_so(tmp_path_factory, writer, share):
    path, pages = tmp_path_factory.getbasetemp() / "stack.tif", STACK[..., 0]
    if writer == "opencv":
        cv2.imwritemulti(str(path), list(pages))
    else:
        tifffile.imwrite(path, pages, imagej=writer == "imagej")
    os.truncate(path, round(share * path.stat().st_size))
    with suppress(EyesError):
        frames = Frames(path)
        images = [image for _, image in frames]
        assert all(not image.any() or np.array_equal(image, page) for image, page in zip(images, pages, strict=False))
        assert frames.warning or np.array_equal(images, pages)


def test_what_is_no_recording_is_named(tmp_path, monkeypatch):
    for name in ("1", "2", "10"):
        (tmp_path / name).mkdir()
    with pytest.raises(EyesError, match=r"holds folders, not frames; name them, such as .*/1$"):
        Frames(tmp_path)
    cv2.imwrite(str(tmp_path / "cover.png"), np.zeros((1, 16385), np.uint8))
    with pytest.raises(EyesError, match=r"cover\.png: the image is 16385 x 1; the limit"):
        list(Frames(tmp_path))
    os.mkfifo(tmp_path / "a.mp4")
    with pytest.raises(EyesError, match="holds videos"):
        Frames(tmp_path)
    with pytest.raises(EyesError, match="not a plain file"):
        Frames(tmp_path / "a.mp4")
    monkeypatch.setattr("eyes.io.frames.MOST_IMAGES", 4)
    with pytest.raises(EyesError, match="more than 4 files"):
        Frames(tmp_path)
