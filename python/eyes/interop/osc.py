"""VRChat's native eye tracking, over OSC."""

import math
import socket
import struct
from collections.abc import Callable
from functools import partial

from eyes.errors import EyesError
from eyes.interop.streams import LOOPBACK, Sample, joined, resolve

PORT = 9000

# A message is its address and its types, each padded with one to four zeros to a multiple of four, then the floats.
_DIRECTIONS = partial(struct.Struct(">32s8s4f").pack, b"/tracking/eye/LeftRightPitchYaw", b",ffff")
_LIDS = partial(struct.Struct(">32s4sf").pack, b"/tracking/eye/EyesClosedAmount", b",f")


class OscStream:
    """Sends the eyes' directions and the lids. While the gaze is lost no direction is sent, so the avatar's holds.

    report: is told, once for each spell, when the network refuses the messages.
    """

    def __init__(self, address: str | int = LOOPBACK, report: Callable[[str], object] = lambda line: None) -> None:
        self._to = host, port = resolve(address, PORT)
        if not port:
            raise EyesError(f"{address}: OSC cannot be sent to port 0")
        self.description = f"VRChat OSC to {joined(host, port)}"
        self._socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._report, self._failing = report, False

    def send(self, sample: Sample) -> None:
        if gaze := sample.gaze:
            left, right = gaze.left or (gaze.yaw, gaze.pitch), gaze.right or (gaze.yaw, gaze.pitch)
            self._send(_DIRECTIONS(-left[1], -left[0], -right[1], -right[0]))  # down and right are positive
        # One value serves both lids, so a wink leaves them open.
        if known := [openness for openness in sample.openness if not math.isnan(openness)]:
            self._send(_LIDS(min(max(1 - max(known), 0.0), 1.0)))

    def close(self) -> None:
        self._socket.close()

    def _send(self, message: bytes) -> None:
        try:
            self._socket.sendto(message, self._to)
            self._failing = False
        except BlockingIOError:
            pass
        except OSError as error:
            if not self._failing:
                self._report(f"{self.description}: {error.strerror}; trying on")
            self._failing = True
