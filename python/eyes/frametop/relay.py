"""From a running tracker to live streams."""

import math
import threading
import time
from collections.abc import Callable, Sequence

from eyes.frametop.client import Client, NoTracker, Refused
from eyes.frametop.clock import raw_clock
from eyes.frametop.details import MOST_SUBSCRIBERS, DetailsReader
from eyes.interop.streams import Sampler, Stream

# Seconds.
OLDEST_LIVE_FRAME = 0.5  # a stream that starts with an older frame, or one from the future, has a recording's times
CHECK_AFTER = 1.0  # without gaze, the tracker is asked why


class FrameClock:
    """When frames were taken, on the raw clock. A recording's are taken to be happening now."""

    def __init__(self) -> None:
        self._offset, self._last = 0.0, math.inf

    def taken(self, t: float, sent: float) -> float:
        """Of the frame with time `t`, which the tracker finished at `sent`."""
        late, runs_on, self._last = sent - t, t > self._last - OLDEST_LIVE_FRAME, t
        if 0 <= late < OLDEST_LIVE_FRAME or (late > 0 and runs_on and not self._offset):
            self._offset = 0.0  # a live frame keeps its age, however long the tracker was held up
        elif not 0 <= late - self._offset < OLDEST_LIVE_FRAME:
            self._offset = late
        return t + self._offset


def relay(
    streams: Sequence[Stream],
    stop: threading.Event,
    name: str | None = None,
    report: Callable[[str], object] = lambda line: None,
) -> None:
    """Sends every frame's sample to the streams until `stop` is set, and through the tracker's restarts.

    name: the control socket's. report: is told when the gaze starts to flow, and why it has stopped.
    """
    sampler, client, clock = Sampler(), Client(name, timeout=0.2), FrameClock()
    state, check_at = None, time.monotonic() + CHECK_AFTER
    with DetailsReader(name) as details:
        while not stop.is_set():
            news = state
            if detail := details.read(0.25):
                taken = clock.taken(detail.sighting.t, detail.sent) + time.monotonic() - raw_clock()
                sample = sampler(detail.eye, detail.sighting, detail.gaze, taken)
                for stream in streams:
                    stream.send(sample)
            if detail and detail.gaze:
                news, check_at = "gaze is flowing", time.monotonic() + CHECK_AFTER
            elif time.monotonic() > check_at:
                news, check_at = _why_no_gaze(client, details), time.monotonic() + CHECK_AFTER
            if news and news != state:
                report(state := news)


def explained(refusal: Refused) -> str:
    """Why a tracker will not say how it is doing."""
    if str(refusal).startswith("unknown command"):
        return "this is Frametop's own tracker, which cannot be followed; `eyes install` replaces it"
    return str(refusal)


def _why_no_gaze(client: Client, details: DetailsReader) -> str:
    try:
        health, status = client.health(), client.status()
    except NoTracker as error:
        return f"waiting: {error}"
    except Refused as error:
        return f"waiting: {explained(error)}"
    if not any(health["rates"]):
        return f"waiting: ft-eyes gets no frames ({health['problem'] or 'is the headset on?'})"
    if not details.subscribed:
        return f"waiting: ft-eyes has yet to take this stream on (it serves up to {MOST_SUBSCRIBERS} at once)"
    if not status["calibration"]:
        return "ft-eyes is not calibrated: sending pupils and lids, but no gaze"
    return "no gaze: neither eye is seen"
