"""Files that version 0.1.0 wrote. The capture is two simulated frames and the click after them."""

import shutil
import tarfile
from pathlib import Path

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import Capture
from eyes.lab import e2e, features
from eyes.lab.features import CACHE, Features

SAMPLES = Path(__file__).parent / "samples"
CENTRES = [347.84, 218.38, 329.64, 180.11]


@pytest.fixture
def capture(tmp_path):
    with tarfile.open(SAMPLES / "capture-1.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    return Capture(tmp_path)


def centres(found):
    return [value for find in found.finds for value in find.pupil[:2]]


def test_the_capture_opens_whole(capture):
    assert (capture.times.tolist(), capture.eyes.tolist()) == ([1000.933333, 1000.933733], [0, 1])
    assert [click[:5] for click in capture.clicks] == [(1000.95, 11.2538, 8.515, (11.4452, 8.3398), "mmap1")]
    assert capture.steamvr["yaw"] == pytest.approx([11.995], abs=0.001)
    assert capture.simulated and not capture.notes


def test_the_cache_opens_for_its_own_finder_and_is_made_anew_for_another(capture, monkeypatch):
    shutil.copy(SAMPLES / "features-1.msgpack", path := capture.folder / CACHE)
    with monkeypatch.context() as then:
        then.setattr(features, "_key", lambda _: msgpack.unpackb(path.read_bytes())["key"])
        old = Features(capture)
    assert old.cached and centres(old) == pytest.approx(CENTRES, abs=0.005) and len(old.finds[1].pupil.glints) == 2
    new = Features(capture)
    assert not new.cached and centres(new) == pytest.approx(CENTRES, abs=0.5)


@given(st.floats(0, 1), st.integers(0, 400), st.binary(max_size=9))
def test_no_damage_to_the_cache_changes_a_find(capture, where, cut, noise):
    sound = Features(capture, cache=False).finds
    Features(capture)
    content = (capture.folder / CACHE).read_bytes()
    at = round(where * len(content))
    (capture.folder / CACHE).write_bytes(content[:at] + noise + content[at + cut :])
    assert Features(capture).finds == sound


def test_the_dump_has_todays_layout():
    dump = msgpack.unpackb((SAMPLES / "e2e-1.msgpack").read_bytes())
    assert (dump["version"], tuple(dump["fields"]), len(dump["samples"])) == (e2e.DUMP_VERSION, e2e.FIELDS, 40)
    assert dump["samples"][0][:3] == pytest.approx([1000.066667, -0.255744, 0.018823], abs=1e-6)
    assert dump["clicks"][0]["error"] == pytest.approx(0.168, abs=0.001)
