"""What a row is made of, and how a process is measured."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import NamedTuple

PATIENCE = 1200  # seconds
# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_LAUNCHER = """import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(status != 0)"""
_MAKERS = {}


class Skip(Exception):
    """A row cannot run here."""


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, children included
    peak: float  # megabytes, of the largest process


class Yardstick(NamedTuple):
    """What a job needs at least, as a Python program that uses nothing of this project."""

    name: str
    code: str


@dataclass(frozen=True)
class Feature:
    """A row for each interface that is given.

    A job is Python code or a command line, in which `$n` is the size, `$cams` the frames file and any other `$name` an
    input. Or it is a function of the `Inputs` that gives a `Cost` and an output.
    `check(inputs, output)` asserts that a result is right.
    """

    name: str
    yardstick: Yardstick
    size: int = 0  # the usual one; 0 where there is none
    unit: str = ""
    python: str | Callable | None = None
    command: str | Callable | None = None
    daemon: Callable | None = None
    check: Callable | None = None
    extra: str | None = None

    def jobs(self):
        jobs = {"Python": self.python, "command": self.command, "daemon": self.daemon}
        return [(interface, job) for interface, job in jobs.items() if job]


def made(suffix="", *, sized=True):
    """Declares an input, named after a function `(path, inputs)` that writes it."""

    def declare(make):
        _MAKERS[make.__name__] = make, suffix, sized
        return make

    return declare


@dataclass(frozen=True)
class Inputs:
    """`inputs[name]` is made once, kept in `folder`, and linked into the working folder. `usual_NAME` never grows."""

    folder: Path
    n: int
    usual: int

    def __getitem__(self, name):
        if name in ("n", "cams"):
            return self.n if name == "n" else os.environ["FT_EYES_CAMS"]
        kept = self.kept(name)
        link = Path(name + "".join(kept.suffixes))
        if not link.exists():  # a folder is one of links, so that what a job leaves in it does not reach the next
            shutil.copytree(kept, link, copy_function=_link) if kept.is_dir() else _link(kept, link)
        return str(link)

    def kept(self, name):
        make, suffix, sized = _MAKERS[name.removeprefix("usual_")]
        n = self.usual if name.startswith("usual_") else self.n
        path = self.folder / f"{make.__name__}{f'-{n}' * sized}{suffix}"
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch, chdir(scratch):
                make(Path(path.name), Inputs(self.folder, n, self.usual))
                Path(path.name).rename(path)
        _into_page_cache(path)
        return path


def _link(kept, link):
    Path(link).symlink_to(kept)


@cache
def _into_page_cache(path):
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb", buffering=0) as opened:
            while opened.read(1 << 20):
                pass


def measure(interface, job, inputs):
    if callable(job):
        return job(inputs)
    text = Template(textwrap.dedent(job)).substitute(inputs)
    return run([sys.executable, "-c", text] if interface == "Python" else text)


def run(command):
    """The cost of a command that ends by itself, and what it printed."""
    launch = [sys.executable, "-ISc", _LAUNCHER, *_words(command)]
    done = subprocess.run(launch, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    return Cost(*map(float, figures.split())), output + done.stderr


@contextmanager
def running(command):
    """A program for a block; `process.cost()` is its cost so far."""
    start = time.perf_counter()
    with subprocess.Popen(_words(command), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        process.cost = lambda: cost_so_far(process.pid, start)
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()


def cost_so_far(pid, start):
    peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return Cost(time.perf_counter() - start, time.clock_gettime((~pid << 3) | 2), int(peak) / 1024)


def _words(command):
    if not isinstance(command, str):
        return command
    program, *arguments = shlex.split(command)
    return [str(Path(sys.executable).with_name(program)), *arguments]


def says(pattern):
    """A check that the output holds `pattern`, in which `$n` is the size."""

    def check(inputs, output):
        assert Template(pattern).substitute(inputs) in output, output

    return check
