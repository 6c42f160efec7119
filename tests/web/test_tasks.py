"""What the live page's server makes of calls, whatever they hold."""

import json
import logging
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError
from eyes.lab.scratch import ScratchTracker
from eyes.web import live
from eyes.web.demo import DemoWearer
from eyes.web.monitor import Monitor
from eyes.web.tasks import Tasks

ARGUMENTS = {
    "view": ["after"],
    "add_dot": ["t0", "t1", "yaw", "pitch"],
    "add_targets": ["places"],
    "fit": [],
    "measure": ["looks"],
    "click": ["t", "yaw", "pitch"],
    "look": ["yaw", "pitch", "task", "moving"],
    "light": ["level"],
}
numbers = st.integers(-9, 9) | st.floats() | st.just(10**400)
rows = st.lists(st.lists(numbers, min_size=3, max_size=4), max_size=2)
values = (
    numbers | rows | st.recursive(st.none() | st.booleans() | st.text(max_size=3), st.lists, max_leaves=3) | st.just({})
)


def test_no_message_makes_the_server_stumble(talk, monkeypatch, caplog):
    monkeypatch.setattr(Monitor, "wait_for", lambda *arguments: None)  # no frames will come
    with ScratchTracker() as tracker:
        wearer = DemoWearer(tracker.feed, 0, 15)
        with live.serve(tracker.client.name, tracker.frames_file, wearer=wearer) as server:
            assert talk(server, '[0, "start", {}]') == ["[0, 1, null]"]

            @given(st.fixed_dictionaries({key: values for keys in ARGUMENTS.values() for key in keys}))
            def call_each(given):
                own = {name: {key: given[key] for key in keys} for name, keys in ARGUMENTS.items()}
                for name in ("add_dot", "add_targets", "fit"):
                    own[name]["calibration"] = 1
                replies = talk(server, *(json.dumps([7, name, named]) for name, named in own.items()))
                assert [json.loads(reply)[0] for reply in replies] == [7] * len(own)
                assert not [record.exc_info for record in caplog.records if record.levelno >= logging.ERROR]

            call_each()


def test_a_calibration_ends_at_once_when_the_tracker_has_restarted():
    with ScratchTracker() as tracker, closing(Monitor(tracker.client.name, tracker.frames_file)) as monitor:
        tasks = Tasks(tracker.client, monitor, 0)
        with pytest.raises(EyesError, match="the tracker has restarted"):
            tasks.add_dot(0, 1, 2, 0, 0)  # a new tracker knows of no calibration
        assert "neither eye was seen" in tasks.add_dot(tasks.start(), 1, 2, 0, 0)
