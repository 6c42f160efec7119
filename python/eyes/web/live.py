"""The live page's server."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eyes.frametop import paths
from eyes.frametop.client import Client, NoTracker, Refused
from eyes.frametop.clock import raw_clock
from eyes.frametop.relay import explained
from eyes.frametop.replies import NAMES
from eyes.headset.checks import finite
from eyes.web.advice import Advice, advise
from eyes.web.monitor import Monitor
from eyes.web.server import Server
from eyes.web.tasks import CATCH_UP, Tasks, plans

if TYPE_CHECKING:
    from eyes.web.demo import DemoWearer

PATIENCE = 60.0  # seconds for a task's request; the tracker gives way to everything else, even while it fits
TRACE_SECONDS = 10.0
GAZE_LASTS = 0.3  # seconds without a frame
DEMO_FIELD = 80.0  # degrees


@contextmanager
def serve(
    name: str | None = None,
    frames_file: Path | None = None,
    *,
    port: int = 0,
    field: float | None = None,
    wearer: "DemoWearer | None" = None,
) -> Iterator[Server]:
    """Serves the page for the tracker with that control socket and frames file; by default, the usual one.

    field: the degrees that the page's window spans from left to right. Without it the page asks.
    wearer: a simulated one, who is told what the page shows.
    """
    client = Client(name, timeout=PATIENCE)
    with closing(Monitor(client.name, frames_file or paths.frames_file())) as monitor:
        # These are async, so that a task that waits for the tracker holds up no other page.
        async def settings() -> dict[str, Any]:
            return {
                "demo": wearer is not None,
                "field": field or (DEMO_FIELD if wearer else None),
                "upside_down": [False, bool(wearer) or paths.INSTALLED_UNIT.exists()],  # as the headset's left camera
                "trace_seconds": TRACE_SECONDS,
                "plans": plans(),
            }

        async def view(after: float) -> dict[str, Any]:
            return await asyncio.to_thread(_view, monitor, finite("after", after))

        async def state() -> dict[str, Any]:
            return await asyncio.to_thread(_state, monitor, Client(client.name))

        calls = Tasks(client, monitor, PATIENCE if wearer else CATCH_UP).calls() | (wearer.calls() if wearer else {})
        calls.update(settings=settings, view=view, state=state)
        with Server("live.html", calls, clock=raw_clock, port=port) as server:
            yield server


def _view(monitor: Monitor, after: float) -> dict[str, Any]:
    """The newest pictures and gaze, and the trace since `after` as (time, yaw, pitch)."""
    eyes = [monitor.picture(eye) for eye in (0, 1)]
    now = raw_clock()
    recent = monitor.since(now - GAZE_LASTS)
    gaze, own = recent[-1].gaze if recent else None, {NAMES[detail.eye]: detail.sighting.gaze for detail in recent}
    drawn = monitor.since(max(after, now - TRACE_SECONDS))[::-2][::-1]  # the two cameras' frames come in pairs
    return {
        "eyes": eyes,
        "gaze": gaze and {"yaw": gaze.yaw, "pitch": gaze.pitch, "uncertainty": gaze.uncertainty, **own},
        "trace": [(detail.sent, *(detail.gaze[1:3] if detail.gaze else (None, None))) for detail in drawn],
        "after": drawn[-1].sent + 1e-4 if drawn else after,  # replies are rounded to that
    }


def _state(monitor: Monitor, client: Client) -> dict[str, Any]:
    """The tracker's replies, if it gives them, and advice."""
    monitor.keep_alive()
    replies = None
    try:
        replies = {"health": client.health(), "status": client.status(), "fit": client.fit()}
        advice = advise(**replies, boxes=monitor.boxes)
    except NoTracker as error:
        advice = [Advice("bad", "No tracker", f"{error}. Turn on Frametop's gaze mode, or run `ft-eyes`.")]
    except Refused as error:
        advice = [Advice("bad", "The tracker refuses", explained(error))]
    if replies and monitor.problem:
        advice = [Advice("bad", "The tracker is another release", monitor.problem)]
    return {"tracker": replies, "advice": [item._asdict() for item in advice]}
