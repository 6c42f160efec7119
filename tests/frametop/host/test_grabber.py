"""The real ft-eyegrab against the stand-in for SteamVR."""

import ctypes
import os
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.frametop.clock import raw_clock
from eyes.frametop.frames_file import FramesReader
from eyes.frametop.grab.steamvr_process import Loan, borrow
from eyes.frametop.native import library
from eyes.frametop.want import Want, is_wanted
from eyes.sim.steamvr import Bursts, SteamVR

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def share(launch, tmp_path):
    return lambda steamvr, *more: launch("ft-eyegrab", "--share", tmp_path / "cams", "--exe", steamvr.executable, *more)


def borrowed(process):
    links = [str(link.resolve()) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
    return [line for line in links + Path(f"/proc/{process.pid}/maps").read_text().splitlines() if "udmabuf" in line]


@pytest.mark.parametrize(("rate", "count"), [(90, 300), (15, 40)])
def test_frames_are_whole_and_in_order(share, next_frames, rate, count):
    with SteamVR(seed=2, rate=rate, bursts=Bursts(late=0.2, dropped=0.05)) as steamvr:
        grabber = share(steamvr)
        frames = next_frames(FramesReader(), count)
        sources = [steamvr.source_of(frame.pixels) for frame in frames]
        assert all(" r--s " in line for line in borrowed(grabber) if " " in line.removesuffix(" (deleted)"))
    assert None not in sources
    assert [(frame.camera, frame.slot) for frame in frames] == [(sent.camera, sent.slot) for sent in sources]
    for camera in (0, 1):
        numbers = [sent.n for sent in sources if sent.camera == camera]
        times = [frame.t for frame in frames if frame.camera == camera]
        assert numbers and numbers == sorted(set(numbers)) and times == sorted(set(times))


def test_frames_without_noise_need_not_wait_for_the_frame_after_next(share, eventually):
    with SteamVR(seed=2, rate=15, bursts=Bursts(late=0.3, dropped=0), noisy=False) as steamvr:
        share(steamvr)
        reader = FramesReader()

        def comes_before_it():
            frame = eventually(reader.read)
            begun, source = steamvr.sent(), steamvr.source_of(frame.pixels)
            assert source
            return max(sent.n for sent in begun if sent.camera == frame.camera) < source.n + 2

        for _ in range(10):
            eventually(comes_before_it)


def test_it_follows_the_ring_a_restart_and_a_lost_file_and_cleans_up(share, steamvr, tmp_path, eventually):
    steamvr.move_ring(0x801040)
    steamvr.start()
    grabber, reader = share(steamvr), FramesReader()

    def frames_come():
        newest = raw_clock()
        frame = eventually(lambda: (frame := reader.read()) and frame.t > newest + 0.3 and frame)
        return steamvr.source_of(frame.pixels) and reader.status().source_pid == steamvr.pid

    assert frames_come()
    steamvr.move_ring(0xA00000)
    assert frames_come()
    steamvr.kill()
    eventually(lambda: reader.status().source_pid == 0 and not borrowed(grabber))
    steamvr.start()
    assert frames_come()
    for damage in (
        Path.unlink,
        lambda path: os.truncate(path, 100),
        lambda path: path.write_bytes(path.read_bytes()[:8] + bytes(path.stat().st_size - 8)),
        lambda path: Path(shutil.copy(path, tmp_path / "copy")).replace(path),  # as a killed writer leaves it
    ):
        damage(tmp_path / "cams")
        assert frames_come()
    grabber.send_signal(signal.SIGTERM)
    log = grabber.communicate(timeout=60)[1]
    assert grabber.returncode == 0 and not list(tmp_path.iterdir())
    assert "ring at 0x801040" in log and "ring at 0xa00000" in log


def test_it_copies_only_while_wanted(share, steamvr, tmp_path, eventually):
    want, reader = Want(tmp_path / "want"), FramesReader()
    grabber = share(steamvr, "--want", want.path)
    assert "idle" in grabber.stderr.readline() and reader.status()[::2] == ((0, 0), 0) and not borrowed(grabber)
    eventually(lambda: want.renew() or reader.read(0.1))
    assert borrowed(grabber) and want.path.stat().st_mode & 0o777 == 0o600
    os.utime(want.path, (0, time.time() - 3))
    eventually(lambda: reader.status().source_pid == 0)
    counts = reader.status().counts
    time.sleep(0.3)
    assert not borrowed(grabber) and reader.status().counts == counts != (0, 0)


def test_only_the_owners_fresh_regular_file_is_a_want(tmp_path):
    path, me = tmp_path / "want", os.getuid()
    assert not is_wanted(path, me)
    Want(path).renew()
    (tmp_path / "link").symlink_to(path)
    assert is_wanted(path, me) and not is_wanted(path, me + 1) and not is_wanted(tmp_path / "link", me)
    os.utime(path, (0, time.time() + 3600))  # the clock has been set back
    assert not is_wanted(path, me)


@given(
    st.sampled_from([Path.touch, Path.mkdir, os.mkfifo, lambda path: path.symlink_to(path)]),
    st.integers(-(2**31), 2**33),
)
def test_anything_at_the_want_path_is_touched_or_refused(tmp_path_factory, make, mtime):
    make(path := tmp_path_factory.mktemp("want") / "want")
    os.utime(path, (0, mtime), follow_symlinks=False)
    assert not is_wanted(path, os.getuid())
    with nullcontext() if make is Path.touch else pytest.raises(EyesError, match="cannot ask for frames"):
        Want(path).renew()
    assert is_wanted(path, os.getuid()) == (make is Path.touch)


@given(
    st.lists(
        st.tuples(
            st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=20),
            st.sampled_from([0, 1, 16 << 20, 1 << 40]),
            st.integers(0, 2),
        ),
        max_size=6,
    )
)
def test_any_buffers_are_listed_once_each_and_given_back(buffers):
    def listed():
        with Loan(os.getpid(), library.eyes_pidfd_open(os.getpid())) as loan:
            loan.renew()
            return Counter(buffer.size for buffer in loan.buffers)

    before = listed()
    with ExitStack() as stack:
        for name, size, copies in buffers:
            os.ftruncate(descriptor := ctypes.CDLL(None).memfd_create(name.encode(), 0), size)
            for number in [descriptor, *(os.dup(descriptor) for _ in range(copies))]:
                stack.callback(os.close, number)
        assert listed() - before == Counter(size for _, size, _ in buffers)
    assert listed() == before


def test_the_process_is_chosen_by_program_and_user_not_by_arguments(command, launch, steamvr):
    listing = command("ft-eyegrab", "--exe", steamvr.executable).stdout.splitlines()
    assert listing[0] == f"process {steamvr.pid}" and len(listing) == 3
    assert "16777216 bytes" in listing[1] and "33554432 bytes" in listing[2]
    stranger = command("ft-eyegrab", "--exe", steamvr.executable, "--owner", f"{os.getuid() + 1}:0")
    assert stranger.returncode == 1 and "not running" in stranger.stderr

    steamvr.kill()
    holds_a_buffer = "import ctypes, os; os.ftruncate(ctypes.CDLL(None).memfd_create(b'udmabuf', 0), 16 << 20)"
    holds_a_buffer += "; print(flush=True); input()"
    launch(steamvr.executable, "-c", holds_a_buffer, executable=sys.executable, stdin=-1).stdout.readline()
    namesake = command("ft-eyegrab", "--exe", steamvr.executable)
    assert namesake.returncode == 1 and "not running" in namesake.stderr


def test_scan_dump_seq_and_rec(command, steamvr, tmp_path, eventually):
    def grab(*arguments):
        result = command("ft-eyegrab", "--exe", steamvr.executable, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "0x1522000 to 0x152e000: 49152 bytes" in grab("--scan", 8)
    grab("--seq", 0, "0x2340c0", 8, 3, tmp_path / "seq")
    stamps = [int.from_bytes((tmp_path / f"seq/000{n}.raw").read_bytes(), "little") for n in range(3)]
    assert len(set(stamps)) == 3 and set(stamps) <= {sent.stamp for sent in steamvr.sent() if sent.slot == 0}
    assert len((tmp_path / "seq/times.txt").read_text().splitlines()) == 3

    grab("--rec", 1, tmp_path / "take")
    index, pixels = (tmp_path / "take/index.txt").read_text().splitlines(), (tmp_path / "take/frames.raw").read_bytes()
    assert len(pixels) == 204_800 * len(index) > 0 and len(list((tmp_path / "take").iterdir())) == 2
    for n, line in enumerate(index):
        sent = steamvr.source_of(pixels[n * 204_800 : (n + 1) * 204_800])
        assert line.split()[:3] == [str(n), str(sent.slot), str(sent.camera)]

    steamvr.wear(False)
    steamvr.wear(False)  # by its answer, the last bursts have landed
    unworn = command("ft-eyegrab", "--exe", steamvr.executable, "--rec", 0.1, tmp_path / "none")
    assert "no frames came" in unworn.stderr and not list((tmp_path / "none").iterdir())
    last = [sent for sent in steamvr.sent() if sent.slot == 0][-1]
    grab("--dump", 0, 0x2340C0, 204_800, tmp_path / "slot")
    assert steamvr.source_of((tmp_path / "slot").read_bytes()) == (last if last.complete else None)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")} == {0o600, 0o700}


def test_output_never_goes_through_a_link_or_over_a_file(command, steamvr, tmp_path):
    precious = tmp_path / "precious"
    precious.write_text("mine")
    (tmp_path / "soft").symlink_to(precious)
    (tmp_path / "take").mkdir()
    (tmp_path / "take/frames.raw").hardlink_to(precious)
    (tmp_path / "folder").symlink_to(tmp_path / "take")
    for arguments, cause in [
        (["--dump", 0, 0, 8, tmp_path / "soft"], "already exists"),
        (["--rec", 1, tmp_path / "take"], "already holds"),
        (["--seq", 0, 0, 8, 1, tmp_path / "folder"], "is a link"),
        (["--dump", 2, 0, 8, tmp_path / "new"], "no buffer 2"),
        (["--dump", 0, 2**24 - 4, 8, tmp_path / "new"], "not a part of buffer 0"),
    ]:
        result = command("ft-eyegrab", "--exe", steamvr.executable, *arguments)
        assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr
    assert precious.read_text() == "mine" and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "--share",
        "--rec nan d",
        "--rec -1 d",
        "--scan 0",
        "--dump 0 x 1 f",
        "--owner me",
        "--want w",
        "--scan --rec 1 d",
    ],
)
def test_bad_usage_is_status_2(command, arguments, tmp_path):
    result = command("ft-eyegrab", "--exe", tmp_path / "absent", *arguments.split(), cwd=tmp_path)
    assert result.returncode == 2 and "usage:" in result.stderr and not list(tmp_path.iterdir())


@needs_root
@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv")
def test_with_only_the_units_powers_it_serves_the_sudo_user(launch, steamvr, tmp_path, eventually):
    def forbid_writable_code():
        ctypes.CDLL(None).prctl(65, 1, 0, 0, 0)  # PR_SET_MDWE, which older kernels ignore

    program = shutil.which("sleep")
    with borrow(steamvr.executable, 0) as loan:  # a process of that user's holds the stand-in's buffer
        launch(program, 300, user=4242, group=4343, pass_fds=[loan.frame_buffers()[0].descriptor])
    tmp_path.chmod(0o1777)  # as /dev/shm is
    (want := tmp_path / "want").touch(0o600)
    os.chown(want, 4242, 4343)
    limits = [shutil.which("setpriv"), "--nnp", "--bounding-set=-all,+sys_ptrace,+dac_read_search,+chown"]
    arguments = ["--share", tmp_path / "cams", "--want", want, "--exe", program]
    sudo = os.environ | {"SUDO_UID": "4242", "SUDO_GID": "4343"}
    grabber = Path(sys.executable).with_name("ft-eyegrab")
    process, reader = launch(*limits, grabber, *arguments, env=sudo, preexec_fn=forbid_writable_code), FramesReader()
    assert steamvr.source_of(eventually(lambda: want.touch() or reader.read(0.1)).pixels)
    file = reader.path.stat()
    assert (file.st_uid, file.st_gid, file.st_mode & 0o777) == (4242, 4343, 0o600)
    process.terminate()
    assert process.wait(60) == 0 and not reader.path.exists()
