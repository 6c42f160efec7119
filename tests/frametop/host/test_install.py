"""`eyes install`, on scratch roots and scratch Frametop trees."""

import json
import os
import py_compile
import site
import subprocess
import sys
import sysconfig
import venv
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.frametop.frames_file import FramesReader
from eyes.frametop.install import bundle, environment, system
from eyes.frametop.install.installer import Installer
from eyes.frametop.install.swap import Swap, file_of

UNIT = "etc/systemd/system/frametop-eyegrab.service"
KEEP_LIST = "etc/atomic-update.conf.d/frametop-eyegrab.conf"
SITE = f"lib/python{sysconfig.get_python_version()}/site-packages"
NAMES = st.sampled_from(["gaze/tracker/ft-eyes", "gaze", ".", "a\0", "x" * 300]) | st.text("abc. \ud800", max_size=3)
JSON = st.recursive(
    st.none() | st.floats() | NAMES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=4
)


def put(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def snapshot(*folders):
    def describe(path):
        file = path.lstat()
        content = path.readlink() if path.is_symlink() else path.is_file() and (path.read_bytes(), file.st_mtime_ns)
        return file.st_mode, file.st_uid, file.st_gid, content

    return {path: describe(path) for folder in folders for path in folder.rglob("*")}


@pytest.fixture
def tree(tmp_path):
    """With the original tracker, and an environment that has our dependencies."""
    tracker = tmp_path / "frame top 100%/gaze/tracker"
    put(tracker / "ft-eyes", "the original tracker", 0o755)
    put(tracker / "eyes_share.py", "imported by other programs")
    put(tracker / "build/ft-eyegrab", "the original grabber", 0o755)
    venv.create(tracker / "build/venv", symlinks=True)
    libraries = {*site.getsitepackages(), *(folder for folder in sys.path if folder.endswith("-packages"))}
    put(tracker / "build/venv" / SITE / "image.pth", "\n".join(libraries))
    return tracker.parents[1]


@pytest.fixture
def root(tmp_path):
    """With the original grabber installed."""
    put(tmp_path / "root/etc/frametop/ft-eyegrab", "the original grabber", 0o755)
    put(tmp_path / "root" / UNIT, "the original unit")
    put(tmp_path / "root" / KEEP_LIST, "/etc/frametop/ft-eyegrab\n")
    return tmp_path / "root"


def test_install_twice_then_undo_restores_every_byte(command, tree, root):
    def run(*more):
        result = command("eyes", "install", "--frametop", tree, "--root", root, "--owner", "1000:1001", *more, umask=0)
        assert result.returncode == 0, result.stderr
        return result.stdout

    before = snapshot(tree, root)
    assert f"replace {root / UNIT}, keeping the original" in run("--dry-run") and snapshot(tree, root) == before
    run()
    assert "keeping the original" not in (said := run()) and len(said.splitlines()) < 15

    tracker, unit = tree / "gaze/tracker", (root / UNIT).read_text()
    assert (tracker / "build/ft-eyegrab").read_bytes() == (root / "etc/frametop/ft-eyegrab").read_bytes()
    assert "--owner 1000:1001 --want /dev/shm/frametop-eyes-want\n" in unit and "frame%%20top%%20100%%25/gaze" in unit
    ours = [path for path in root.rglob("*") if path not in before and not path.is_symlink()]
    assert all(path.stat().st_mode & 0o022 == 0 and path.stat().st_uid == os.geteuid() for path in ours)
    listed = (root / KEEP_LIST).read_text().splitlines()
    # Frametop's installer overwrites that one.
    assert (root / KEEP_LIST).with_name("frametop-eyes-host.conf").read_text().splitlines() == listed
    for path in root.rglob("*"):
        assert path.is_dir() or any(fnmatch(f"/{path.relative_to(root)}", pattern) for pattern in listed)

    packages = tracker / "build/venv"
    where = subprocess.check_output(
        [packages / "bin/python", "-c", "from eyes.frametop.native import *; print(LIBRARY_PATH)"]
    )
    assert where.startswith(bytes(packages))
    assert "--frametop" in subprocess.check_output([packages / "bin/eyes", "install", "--help"], text=True)
    started = subprocess.run([packages / "bin/python", tracker / "ft-eyes", "--watch-stdin"], input=b"", timeout=120)
    assert started.returncode == 0

    installed = snapshot(tree, root)
    assert "restore" in run("--undo", "--dry-run") and snapshot(tree, root) == installed
    run("--undo")
    assert snapshot(tree, root) == before
    assert "nothing is installed" in command("eyes", "install", "--frametop", tree, "--root", root, "--undo").stderr


def test_a_bare_tree_gets_an_environment_and_loses_it_again(tmp_path):
    tree, root = tmp_path / "tree", tmp_path / "root"
    (tree / "gaze/tracker").mkdir(parents=True)
    root.mkdir()
    before = snapshot(tree, root)
    Installer(tree, root).install()
    python = tree / "gaze/tracker/build/venv/bin/python"
    where = subprocess.check_output(
        [python, "-Ic", "import eyes.frametop.ft_eyes, typer, numpy; print(numpy.__file__)"]
    )
    assert where.startswith(bytes(tree))
    Installer(tree, root).undo()
    assert snapshot(tree, root) == before


def host_pythons():
    """Ours, the system's, and any in EYES_TEST_PYTHONS."""
    others = os.environ.get("EYES_TEST_PYTHONS", "").split(os.pathsep)
    return [sys.executable, *(python for python in ["/usr/bin/python3", *others] if Path(python).is_file())]


@pytest.mark.parametrize("python", host_pythons())
def test_the_installed_programs_need_only_the_standard_library(
    tree, root, steamvr, launch, tmp_path, eventually, python
):
    Installer(tree, root).install()
    installed = snapshot(root)
    grabber = [python, "-I", "-S", root / "etc/frametop/ft-eyegrab", "--exe", steamvr.executable]
    process = launch(*grabber, "--share", tmp_path / "cams")
    reader = FramesReader()
    assert steamvr.source_of(eventually(reader.read).pixels)
    assert "stdc++" not in Path(f"/proc/{process.pid}/maps").read_text()
    session = [python, "-I", "-S", tree / "gaze/tracker/build/ft-eyes-session", "take", "0.5", "--keep-free", "0"]
    subprocess.run(session, check=True, env=os.environ | {"FT_EYES_SERVER": str(steamvr.eye_server)})
    assert steamvr.source_of((tmp_path / "captures/take/frames.raw").read_bytes()[:204_800])
    assert snapshot(root) == installed


def test_an_update_of_frametop_is_not_overwritten_by_an_older_original(tree, root):
    script, said = tree / "gaze/tracker/ft-eyes", []
    Installer(tree, root).install()
    script.write_text("a newer tracker")
    Installer(tree, root).install()
    (root / UNIT).write_text("an edited unit")
    Installer(tree, root, say=said.append).undo()
    assert script.read_text() == "a newer tracker" and (root / UNIT).read_text() == "an edited unit"
    assert any(line.startswith(f"leave {root / UNIT}") for line in said)
    kept = {path.read_text() for folder in (tree, root) for path in folder.rglob("*originals/*")}
    assert kept == {"the original tracker", "the original unit"}


def test_after_frametop_rebuilds_its_environment_its_own_tracker_runs(tree, root):
    tracker = tree / "gaze/tracker"
    put(tracker / "ft-eyes", "import sys\nif __name__ == '__main__': print(__file__, *sys.argv[1:])", 0o755)
    Installer(tree, root).install()
    venv.create(tracker / "build/venv", symlinks=True, clear=True)
    command = [tracker / "build/venv/bin/python", "-E", tracker / "ft-eyes", "-v"]
    started = subprocess.run(command, capture_output=True, text=True, check=True)
    assert started.stdout == f"{tracker / 'ft-eyes'} -v\n" and "run `eyes install` again" in started.stderr


def test_an_undo_does_not_bring_back_a_service_that_was_uninstalled(tree, root):
    Installer(tree, root).install()
    for name in (UNIT, KEEP_LIST, "etc/frametop/ft-eyegrab"):
        (root / name).unlink()
    Installer(tree, root).undo()
    assert {path.parent.name for path in root.rglob("*") if not path.is_dir()} == {"eyes-originals"}
    assert (tree / "gaze/tracker/ft-eyes").read_text() == "the original tracker"


def test_without_root_the_system_half_goes_through_sudo(tree, root, tmp_path, monkeypatch):
    before = snapshot(tree, root)
    monkeypatch.setattr(Installer, "_can_write_root", lambda _: False)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    put(tmp_path / "bin/sudo", "#!/bin/sh\nexit 1\n", 0o755)
    with pytest.raises(EyesError, match="Run this on the host:\n  sudo python3 -I -S"):
        Installer(tree, root).install()
    put(tmp_path / "bin/sudo", '#!/bin/sh\nexec "$@"\n', 0o755)
    Installer(tree, root).install()
    assert "ExecStart=/etc/frametop/ft-eyegrab --share" in (root / UNIT).read_text()
    Installer(tree, root).undo()
    assert snapshot(tree, root) == before


def test_a_failure_changes_nothing(tree, root, tmp_path, monkeypatch):
    def refused(cause):
        before = snapshot(tree, root)
        with pytest.raises((EyesError, OSError), match=cause):
            Installer(tree, root).install()
        assert snapshot(tree, root) == before

    def full_disk(folder):
        folder.mkdir()
        raise OSError("No space left on device")

    with pytest.raises(EyesError, match="not a Frametop tree"):
        Installer(root, root)
    monkeypatch.setattr(bundle, "make", full_disk)
    refused("No space")
    (tree / "gaze/tracker/build/venv/bin/python").unlink()
    refused("does not run here")
    monkeypatch.setattr(environment, "_DISTRIBUTION", "not-installed-by-pip")
    refused("only a copy")
    library = tmp_path / "library.so"
    library.write_bytes(bundle.LIBRARY_PATH.read_bytes() + b"\0GLIBC_2.43\0")
    monkeypatch.setattr(bundle, "LIBRARY_PATH", library)
    refused(r"needs glibc 2\.43")


def test_a_version_1_journal_is_undone_and_other_journals_are_refused(tmp_path):
    tracker = tmp_path / "gaze/tracker"
    sample = Path(__file__).with_name("install-journal-1.json").read_text()
    put(tracker / "ft-eyes", "ours")
    put(tracker / ".eyes-originals/gaze--tracker--ft-eyes", "theirs")
    for journal, cause in [
        (sample.replace('"version": 1', '"version": 2'), "newer version"),
        (sample.replace("gaze/tracker/ft-eyes", "../elsewhere"), "outside the tree"),
        (sample[:40], "damaged"),
        ("[]", "damaged"),
    ]:
        put(tracker / ".eyes-originals/journal.json", journal)
        with pytest.raises(EyesError, match=cause):
            Installer(tmp_path, tmp_path).undo()
    put(tracker / ".eyes-originals/journal.json", sample)
    Installer(tmp_path, tmp_path).undo()
    assert [path.read_text() for path in tracker.iterdir()] == ["theirs"]


@given(st.dictionaries(st.sampled_from(["version", "ours", "made"]), JSON))
@example({"made": ["a\0"]})
@example({"made": ["\ud800"]})
def test_no_journal_does_harm(tmp_path_factory, changes):
    tracker = (tree := tmp_path_factory.mktemp("journal")) / "gaze/tracker"
    put(tracker / "ft-eyes", "theirs")
    put(tracker / ".eyes-originals/journal.json", json.dumps({"version": 1, "ours": {}, "made": []} | changes))
    with suppress(EyesError, OSError):  # the command gives either as one line
        Installer(tree, tree, say=len).undo()
    assert (tracker / "ft-eyes").read_text() == "theirs"


def test_an_undo_takes_a_modules_compiled_copy_along(tmp_path):
    swap = Swap(tmp_path, "originals", (os.getuid(), os.getgid()), len)
    swap.apply({"module.py": file_of("")}, dry_run=False)
    py_compile.compile(tmp_path / "module.py", tmp_path / "__pycache__/module.cpython-314.pyc")
    swap.undo(dry_run=False)
    assert not list(tmp_path.iterdir())


def test_on_a_live_system_the_service_is_restarted(tree, monkeypatch, tmp_path):
    """Against a stand-in for systemctl, with the files going to a scratch root."""
    put(tmp_path / "bin/systemctl", f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n', 0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (root := tmp_path / "live").mkdir()
    monkeypatch.setattr(system, "LIVE_ROOT", root)
    if os.getuid() == 0:  # the grabber would look for SteamVR among root's processes for ever
        with pytest.raises(EyesError, match="who runs SteamVR"):
            Installer(tree, root).install()
    Installer(tree, root, (1000, 1000), dry_run=True).install()
    Installer(tree, root, (1000, 1000)).install()
    Installer(tree, root).undo()
    service = "frametop-eyegrab.service"
    assert (tmp_path / "calls").read_text() == f"daemon-reload\nrestart {service}\nstop {service}\ndaemon-reload\n"
