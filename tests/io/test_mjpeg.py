from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.io.mjpeg import shown_address, split_pictures


def jpeg(seed, *options):
    return cv2.imencode(".jpg", np.random.default_rng(seed).integers(0, 256, (24, 32), np.uint8), options)[1].tobytes()


THUMBNAIL = jpeg(9)
PICTURES = [
    jpeg(0),
    jpeg(1, cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
    jpeg(2, cv2.IMWRITE_JPEG_RST_INTERVAL, 1),
    b"\xff\xd8\xff\xe1" + (len(THUMBNAIL) + 2).to_bytes(2) + THUMBNAIL + jpeg(3)[2:],
]


@given(
    st.lists(st.tuples(st.binary(max_size=40).filter(lambda junk: b"\xd8" not in junk), st.sampled_from(PICTURES))),
    st.integers(1, 3000),
)
def test_pictures_are_found_whatever_lies_between_them_and_however_they_arrive(parts, step):
    stream = b"".join(junk + picture for junk, picture in parts)
    chunks = (stream[at : at + step] for at in range(0, len(stream), step))
    assert list(split_pictures(chunks)) == [picture for _, picture in parts]


@given(st.lists(st.sampled_from([b"\xff", b"\xd8", b"\xd9", b"\xda", b"\0", b"\xff\xd8\xff", b"\2"]), max_size=60))
def test_nonsense_gives_only_whole_pictures(chunks):
    with suppress(EyesError):
        assert all(picture[:2] + picture[-2:] == b"\xff\xd8\xff\xd9" for picture in split_pictures(chunks))


def test_a_picture_cut_short_costs_only_itself():
    assert list(split_pictures([PICTURES[0][:-100], b"\r\n--frame\r\n", PICTURES[1]])) == [PICTURES[1]]


@pytest.mark.parametrize("start", [b"", b"\xff\xd8\xff\xe0\0\2"])
def test_an_endless_stream_without_pictures_is_refused(start):
    def chunks():
        yield start
        while True:
            yield bytes(1 << 20)

    with pytest.raises(EyesError, match="no JPEG picture in 32 MB"):
        next(split_pictures(chunks()))


def test_a_small_file_that_claims_a_huge_picture_is_refused():
    at = PICTURES[0].index(b"\xff\xc0") + 5
    with pytest.raises(EyesError, match="over 40 million pixels"):
        next(split_pictures([PICTURES[0][:at], b"\x7f\0\x7f\0", PICTURES[0][at + 4 :]]))


@given(st.lists(st.tuples(st.integers(0, 700), st.integers(0, 9), st.binary(max_size=4)), max_size=6))
def test_the_stream_recovers_from_a_damaged_picture(edits):
    damaged = bytearray(PICTURES[0])
    for at, length, other in edits:
        damaged[at : at + length] = other
    with suppress(EyesError):  # a damaged length passes over 64 kB at most
        assert list(split_pictures([bytes(damaged), *[PICTURES[1]] * 90]))[-1] == PICTURES[1]


def test_an_address_is_shown_without_its_login_or_query():
    assert shown_address("http://me:p@ss@camera.example:81/stream?pwd=x") == "http://camera.example:81/stream"


@given(
    st.lists(st.sampled_from(["SECRET", *"/?#@:=&; %[1"]), max_size=6).map("".join),
    st.sampled_from(["http://me:{}@host/stream", "http://host/stream?pwd={}", "rtsp://host/user=me&password={}"]),
)
def test_no_password_is_shown(password, form):
    assert "SECRET" not in shown_address(form.format(password))
