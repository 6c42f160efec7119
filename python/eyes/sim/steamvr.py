"""A stand-in for SteamVR's eye-tracking process, for running the real grabber without a headset."""

import dataclasses
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np

from eyes.errors import EyesError
from eyes.maths.arrays import Image
from eyes.sim.options import Options, check_range
from eyes.sim.pose import Pose
from eyes.sim.rig import Rig
from eyes.sim.steamvr_frames import BUFFER_BYTES, SENT, SHAPE, STAMP_BYTES, USUAL_RING, Bursts, Film, Sent, slot_offset

__all__ = ["Bursts", "Sent", "SteamVR"]

_LAST_RING = BUFFER_BYTES - slot_offset(7) - SHAPE[0] * SHAPE[1]


class SteamVR:
    """A child process that writes both cameras' frames, in bursts, to a ring in a 16 MiB buffer, until it is closed.

        with SteamVR(seed=1) as steamvr:
            grabber = subprocess.Popen(["ft-eyegrab", "--share", path, "--exe", steamvr.executable])
            steamvr.show(Pose(yaw=10, pitch=-5))

    The eyes hold the pose last shown. The process runs a program file of its own, `executable`, so that a grabber finds
    no other. It keeps the true gaze in `eye_server`, an eye-server.mmap of that `layout` (4 or 5). Unless `noisy`, the
    frames of a pose differ only in their timestamps.
    """

    def __init__(
        self,
        seed: int = 0,
        options: Options | None = None,
        *,
        rate: float = 90,
        bursts: Bursts | None = None,
        ring: int = USUAL_RING,
        layout: int = 5,
        noisy: bool = True,
    ) -> None:
        check_range("rate", rate, 15, 120)
        check_range("layout", layout, 4, 5)
        check_range("ring", ring, 0, _LAST_RING)
        self.rig = Rig(seed, dataclasses.replace(options or Options(), noise=0.0, size=SHAPE[::-1]))
        self._scratch = tempfile.TemporaryDirectory(prefix="eyes-steamvr-")
        folder = Path(self._scratch.name)
        self.executable = Path(shutil.copy(os.path.realpath(sys.executable), folder / "eyetracking"))
        self.eye_server = folder / "eye-server.mmap"
        self._film, self._log = Film(folder, seed, noisy), (folder / "sent").open("a+b")
        self._pictures: dict[Pose, int] = {}
        self._sent: dict[int, Sent] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._settings: dict[str, Any] = {"folder": str(folder), "seed": seed, "rate": rate, "layout": layout}
        self._change(bursts=dataclasses.asdict(bursts or Bursts()), worn=True, ring=ring, noisy=noisy)
        self.show(Pose())
        self.start()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> None:
        """Starts a new process, with a new buffer, in place of any that runs."""
        self.kill()
        # Under its usual name Python finds its environment; a relocatable build also needs to be shown its library.
        libraries = os.pathsep.join(filter(None, [sysconfig.get_config_var("LIBDIR"), os.getenv("LD_LIBRARY_PATH")]))
        self._process = subprocess.Popen(
            [sys.executable, "-m", "eyes.sim.steamvr_process", json.dumps(self._settings)],
            executable=self.executable,
            env=os.environ | {"LD_LIBRARY_PATH": libraries, "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._await_answer()

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def show(self, pose: Pose) -> None:
        """Frames begun after this returns show the eyes in that pose. Each new pose is rendered once."""
        if pose not in self._pictures:
            self._film.save(len(self._pictures), np.stack([self.rig.render(eye, pose, 0.0) for eye in (0, 1)]))
            self._pictures[pose] = len(self._pictures)
        self._change(picture=self._pictures[pose], gaze=[pose.yaw, pose.pitch])

    def wear(self, worn: bool) -> None:
        """With the headset off the cameras stop, and the process stays."""
        self._change(worn=worn)

    def move_ring(self, ring: int) -> None:
        """To that offset in the buffer. The old pictures stay where they were."""
        check_range("ring", ring, 0, _LAST_RING)
        self._change(ring=ring)

    def sent(self) -> list[Sent]:
        """Every frame begun so far."""
        self._read_log()
        return list(self._sent.values())

    def source_of(self, pixels: Any) -> Sent | None:
        """The frame of which `pixels` is an exact copy, or None if they are torn."""
        copy = np.frombuffer(pixels, np.uint8)
        self._read_log()
        sent = self._sent.get(int.from_bytes(copy[:STAMP_BYTES].tobytes(), "little"))
        return sent if sent and np.array_equal(copy, self._film.frame(sent)) else None

    def frame(self, sent: Sent) -> Image:
        """The whole frame, as it was meant to land."""
        return self._film.frame(sent).reshape(SHAPE)

    def close(self) -> None:
        self.kill()
        self._log.close()
        self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read_log(self) -> None:
        start = len(self._sent) * SENT.size
        size = (os.fstat(self._log.fileno()).st_size - start) // SENT.size * SENT.size
        rows = map(Sent._make, SENT.iter_unpack(os.pread(self._log.fileno(), size, start)))
        self._sent.update((sent.stamp, sent) for sent in rows)

    def _change(self, **changes: object) -> None:
        self._settings |= changes
        if self._process and self._process.stdin:
            os.write(self._process.stdin.fileno(), json.dumps(changes).encode() + b"\n")
            self._await_answer()

    def _await_answer(self) -> None:
        if not (self._process and self._process.stdout and self._process.stdout.readline()):
            raise EyesError("the stand-in for SteamVR has stopped")
