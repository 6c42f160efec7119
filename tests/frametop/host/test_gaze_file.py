import math
import os
import struct
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.frametop.gaze_file import EyeSample, GazeReader, GazeWriter

NAN = math.nan


def test_the_file_is_laid_out_as_frametop_reads_it_and_is_carried_on(tmp_path):
    path = tmp_path / "gaze"
    with GazeWriter() as writer:
        writer.write(1, 0, 0, (0, 0), (0, 0))
    inode = path.stat().st_ino
    with GazeWriter() as writer:
        assert writer.write(7.5, 1, 2, None, (3, 4), (5, 6, 7, 8), (NAN, NAN, 9, 10), (True, False))
    assert path.read_bytes() == struct.pack(
        "<IId2fII12f48x", 4, 1, 7.5, 1, 2, 0b0110, 1, NAN, NAN, 3, 4, 5, 6, 7, 8, NAN, NAN, 9, 10
    )
    assert (path.stat().st_ino, path.stat().st_mode & 0o777) == (inode, 0o600)
    right, left = EyeSample(None, None, (5, 6), True), EyeSample((3, 4), (9, 10), (7, 8), False)
    assert GazeReader().latest() == (7.5, 1, 2, right, left, 1)


@pytest.mark.parametrize(
    "sample",
    [
        (1, NAN, 0, (0, 0), None),
        (1, 0, 0, (0, 0), (0, math.inf)),
        (1, 0, 0, None, None),
        (1, 1e300, 0, (0, 0), None),
        (1, 0, 0, (0, 0), None, (0, NAN, 0, 0)),
    ],
)
def test_a_sample_that_would_break_frametops_reader_is_not_published(sample):
    assert not GazeWriter().write(*sample) and GazeReader().latest() is None


def test_a_reader_waits_for_each_new_sample_through_truncation(tmp_path):
    reader = GazeReader()
    assert reader.read(0.01) is None
    writer = GazeWriter()
    threading.Timer(0.05, writer.write, [1, 2, 3, (2, 3), None]).start()
    assert reader.read(60).t == 1 and reader.read(0) is None and GazeReader().read(0) is None
    os.truncate(tmp_path / "gaze", 0)
    assert reader.read(0) is None
    for _ in range(2):
        writer.write(2, 2, 3, (2, 3), None)
    assert reader.read(60).t == 2


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nothing_is_written_through_a_link(tmp_path, link):
    (tmp_path / "precious").write_text("mine")
    link(tmp_path / "precious", tmp_path / "gaze")
    with pytest.raises(EyesError, match="link"):
        GazeWriter()
    assert (tmp_path / "precious").read_text() == "mine"


@given(st.binary(min_size=120, max_size=120), st.sampled_from([0, 100, 128]))
def test_nonsense_gives_finite_gaze_or_none(tmp_path_factory, content, size):
    path = tmp_path_factory.getbasetemp() / "nonsense-gaze"
    path.write_bytes((struct.pack("<II", 2, 1) + content)[:size])
    if sample := GazeReader(path).latest():
        assert size == 128
        assert math.isfinite(sum([*sample[:3], *(sample.right.gaze or ()), *(sample.left.gaze or ())]))


def test_junk_of_any_length_in_shared_memory_is_written_over():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        (path := Path(folder, "gaze")).write_bytes(b"junk" * 1000)
        GazeWriter(path).write(1.0, 2.0, 3.0, (2.0, 3.0), None)
        assert GazeReader(path).latest()[:3] == (1, 2, 3) and path.stat().st_size == 128
