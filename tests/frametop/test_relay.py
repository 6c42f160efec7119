import queue
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from eyes.frametop.clock import raw_clock
from eyes.frametop.relay import FrameClock, relay
from eyes.lab.scratch import ScratchTracker


@pytest.mark.parametrize(
    ("frames", "taken"),
    [
        ([(100, 100.01), (100.1, 103), (103.1, 103.11)], [100, 100.1, 103.1]),  # the tracker is held up
        ([(5, 100), (5.1, 100.2), (5, 101), (101.1, 101.11)], [100, 100.1, 101, 101.1]),  # a replay, twice, then live
        ([(100, 100.01), (5, 101), (900, 102)], [100, 101, 102]),
    ],
)
def test_a_late_frame_keeps_its_age_and_a_recordings_are_moved_to_now(frames, taken):
    clock = FrameClock()
    assert [clock.taken(t, sent) for t, sent in frames] == pytest.approx(taken)


def test_it_waits_for_a_tracker_and_says_why_there_is_no_gaze():
    lines, samples, stop, tracker = queue.Queue(), [], threading.Event(), ScratchTracker()
    streams = [SimpleNamespace(send=samples.append)]
    thread = threading.Thread(target=relay, args=(streams, stop, tracker.client.name, lines.put))
    thread.start()
    try:
        assert "ft-eyes is not running" in lines.get(timeout=60)
        with tracker:
            while "gets no frames" not in lines.get(timeout=60):
                pass
            while not (samples and any("not calibrated" in line for line in list(lines.queue))):
                tracker.feed(1, raw_clock(), np.zeros((400, 512), np.uint8))
                stop.wait(0.05)
    finally:
        stop.set()
        thread.join()
    assert (samples[-1].eye, samples[-1].gaze, samples[-1].sightings[0]) == (1, None, None)
