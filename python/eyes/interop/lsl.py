"""Gaze on the Lab Streaming Layer."""

import configparser
import io
import math
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

import eyes
from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.interop.pupil_data import direction
from eyes.interop.streams import LOOPBACK, Sample

with needs_extra("stream"):
    try:
        import pylsl
    except RuntimeError as error:
        raise EyesError("LSL needs liblsl, which pylsl lacks here: install it, and name it in PYLSL_LIB") from error

QUEUED = 5  # hundreds of samples kept for a stalled inlet; the oldest go first

_HEAD = "object-space"  # XDF's name for the frame of a thing that moves
_PRIVATE = "io.github.ft-eyes."
_CHANNELS = [  # label, eye, type, unit, coordinate system
    ("yaw", "both", _PRIVATE + "Yaw", "degree", _HEAD),
    ("pitch", "both", _PRIVATE + "Pitch", "degree", _HEAD),
    ("uncertainty", "both", _PRIVATE + "Uncertainty", "degree", _HEAD),
    *((f"direction_{axis}", "both", f"Direction{axis.upper()}", "normalized", _HEAD) for axis in "xyz"),
    *(
        (f"{eye}_{label}", eye, kind, unit, system)
        for eye in ("right", "left")
        for label, kind, unit, system in [
            ("yaw", _PRIVATE + "Yaw", "degree", _HEAD),
            ("pitch", _PRIVATE + "Pitch", "degree", _HEAD),
            ("pupil_x", "PupilX", "pixels", "image-space"),
            ("pupil_y", "PupilY", "pixels", "image-space"),
            ("diameter", "Diameter", "pixels", "image-space"),
            ("confidence", "Confidence", "normalized", "image-space"),
            ("openness", _PRIVATE + "Openness", "normalized", "image-space"),
        ]
    ),
    ("frame_time", "both", _PRIVATE + "FrameTime", "seconds", _HEAD),
]
_AXES = (
    "Yaw is positive to the left and pitch up. The object is the head. Directions have x right, y up and z backwards."
)
_SETTINGS_FILES = ("lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg")  # liblsl's, after LSLAPICFG
_THIS_MACHINE = {
    "ports": {"IPv6": "disable"},
    "multicast": {"ResolveScope": "machine", "ListenAddress": LOOPBACK, "AddressesOverride": f"{{{LOOPBACK}}}"},
}
_NOTHING = (math.nan, math.nan)


class LslStream:
    """An outlet of type Gaze with a sample for every frame, stamped on LSL's clock. What is absent is NaN.

    network: let other machines find and read it. liblsl reads its settings once, at its first use in a process, so
        without `network` the process's own later searches also stay on this machine.
    """

    def __init__(self, name: str = "eyes", *, network: bool = False) -> None:
        if not name.strip():
            raise EyesError("an LSL stream needs a name")
        if not network:
            pylsl.set_config_content(_settings_for_this_machine())
        before = _open_sockets()
        try:
            self._outlet = pylsl.StreamOutlet(_describe(name), max_buffered=QUEUED)
        except RuntimeError as error:
            raise EyesError(f"cannot open the LSL stream {name}: {error}") from error
        if not network:
            self._confine([number for link, number in _open_sockets().items() if link not in before])
        self._clock_ahead = max(pylsl.local_clock() - time.monotonic() for _ in range(9))  # the least delayed reading
        self.description = f"LSL stream {name}, for {'the network' if network else 'this machine'}"

    def send(self, sample: Sample) -> None:
        t, gaze = sample.taken + self._clock_ahead, sample.gaze
        values = [math.nan] * 6
        if gaze:
            rightwards, down, forwards = direction((gaze.yaw, gaze.pitch))
            values = [gaze.yaw, gaze.pitch, gaze.uncertainty, rightwards, -down, -forwards]
        for angles, sighting, openness in zip(sample.own_gazes, sample.sightings, sample.openness, strict=True):
            pupil = sighting.pupil if sighting else None
            values += angles or _NOTHING
            values += (pupil.x, pupil.y, pupil.diameter, pupil.confidence) if pupil else (*_NOTHING, math.nan, 0.0)
            values.append(openness)
        self._outlet.push_sample([*values, sample.t], t)

    def close(self) -> None:
        self._outlet = None  # pylsl closes an outlet with its last reference

    def _confine(self, descriptors: list[int]) -> None:
        """liblsl's settings confine only the search: it serves the data on every interface, whatever they say."""
        try:
            for descriptor in descriptors:
                with socket.socket(fileno=os.dup(descriptor)) as endpoint:
                    if endpoint.family in (socket.AF_INET, socket.AF_INET6) and not endpoint.getsockopt(
                        socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16
                    ):
                        endpoint.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        except OSError as error:
            self.close()
            raise EyesError(f"cannot keep LSL on this machine, which takes Linux 5.7: {error.strerror}") from error


def _describe(name: str) -> pylsl.StreamInfo:
    source = f"ft-eyes {name} on {socket.gethostname()}"  # the same after a restart, so that inlets recover
    info = pylsl.StreamInfo(name, "Gaze", len(_CHANNELS), pylsl.IRREGULAR_RATE, pylsl.cf_double64, source)
    channels = info.desc().append_child("channels")
    for values in _CHANNELS:
        channel = channels.append_child("channel")
        for key, value in zip(("label", "eye", "type", "unit", "coordinate_system"), values, strict=True):
            channel.append_child_value(key, value)
    info.desc().append_child("acquisition").append_child_value("model", f"ft-eyes {eyes.__version__}")
    info.desc().append_child_value("axes", _AXES)
    return info


def _settings_for_this_machine() -> str:
    """The user's own settings, such as a lab's session id and ports, with the search confined."""
    settings = configparser.RawConfigParser(strict=False)
    settings.optionxform = str  # type: ignore[assignment, method-assign]
    settings.read_dict({"log": {"level": "-3"}})  # it calls a machine without a network an error
    files = (Path(name).expanduser() for name in (os.environ.get("LSLAPICFG", ""), *_SETTINGS_FILES))
    if file := next(filter(Path.is_file, files), None):
        try:
            settings.read_file(map(str.strip, file.read_text("utf-8-sig", "replace").splitlines()), file.name)
        except (configparser.Error, OSError) as error:
            raise EyesError(f"{file}: cannot read the LSL settings: {str(error).splitlines()[0]}") from error
    settings.read_dict(_THIS_MACHINE)
    settings.write(text := io.StringIO())
    return text.getvalue()


def _open_sockets() -> dict[str, int]:
    found = {}
    for entry in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if (link := str(entry.readlink())).startswith("socket:"):
                found[link] = int(entry.name)
    return found
