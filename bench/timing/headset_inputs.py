"""The headset's inputs: one simulated wearer, with the device's faults."""

import json
import os
from itertools import chain, islice

import cv2
import numpy as np
from bench.timing.measure import made, run

import eyes
from eyes import sim
from eyes.frametop.capture_writer import CaptureWriter
from eyes.lab.clicks import calibrate
from eyes.lab.simulate import simulate

SEED = 41
OPTIONS = sim.Options.device(stray_clicks=0)  # so that every click says where the wearer looked
PICTURES = 300
CLICKS = 30  # of the usual capture
LOOK = 0.3  # seconds before a click


@made(sized=False)
def pictures(path, _):
    """One eye at 90 frames a second, with the pupil's true centres. Longer inputs repeat them."""
    events = sim.Session(SEED, OPTIONS).looks(10)
    frames = list(islice((event for event in events if isinstance(event, sim.Frame) and event.eye == 0), PICTURES))
    path.mkdir()
    np.save(path / "frames.npy", [frame.image for frame in frames])
    np.save(path / "centres.npy", [frame.truth.pupil[:2] for frame in frames])


@made(".mp4")
def video(path, inputs):
    frames = np.load(inputs.kept("pictures") / "frames.npy")
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 90, (512, 400), False)
    for number in range(inputs.n):
        writer.write(frames[number % PICTURES])
    writer.release()


@made()
def images(path, inputs):
    frames = np.load(inputs.kept("pictures") / "frames.npy")
    path.mkdir()
    for number in range(inputs.n):
        if number < PICTURES:
            cv2.imwrite(str(path / f"{number}.png"), frames[number])
        else:
            os.link(path / f"{number % PICTURES}.png", path / f"{number}.png")


@made()
def capture(path, inputs):
    simulate(path, seed=SEED, clicks=inputs.n, rate=30, options=OPTIONS)


@made(sized=False)
def fast_capture(path, _):
    simulate(path, seed=SEED, clicks=11, rate=90, options=OPTIONS)


def _usual_capture(inputs):
    return type(inputs)(inputs.folder, CLICKS, CLICKS)["capture"]


@made(".json", sized=False)
def calibration(path, inputs):
    calibrate(_usual_capture(inputs)).save(path)


@made(sized=False)
def state(path, inputs):
    before = os.environ["FT_EYES_STATE"]
    os.environ["FT_EYES_STATE"] = str(path.absolute())
    run(f"ft-eyes-score --save {_usual_capture(inputs)}")
    os.environ["FT_EYES_STATE"] = before


@made(".json", sized=False)
def learnt(path, _):
    session, tracker = sim.Session(SEED, OPTIONS, rate=15), eyes.Tracker()
    sim.play(chain(session.calibration(), session.clicks(CLICKS)), tracker, pixels=False)
    path.write_text(json.dumps(tracker.to_dict()))


# Lists of calls, for a Tracker or a daemon. "feed" takes a frame's number, and the last call says the true gaze.


def _feeding(capture, start, end):
    return [["feed", number] for number in np.flatnonzero((capture.times > start) & (capture.times <= end)).tolist()]


def _write_calls(path, capture, calls):
    last = capture.clicks[-1]
    path.write_text(json.dumps([*calls, *_feeding(capture, last.t - LOOK, last.t), ["expect", last.yaw, last.pitch]]))


@made(".json")
def feeds(path, inputs):
    capture = eyes.Capture(inputs["capture"])
    _write_calls(path, capture, _feeding(capture, 0, capture.clicks[-1].t - LOOK))


@made(".json")
def dots(path, inputs):
    capture, calls = eyes.Capture(inputs["capture"]), [["start_calibration"]]
    for t, yaw, pitch, *_ in capture.clicks[:-1]:
        calls += [*_feeding(capture, t - LOOK, t), ["add_dot", t - LOOK, t, yaw, pitch]]
    _write_calls(path, capture, [*calls, ["fit_calibration"]])


@made(".json")
def clicks(path, inputs):
    capture, calls = eyes.Capture(inputs["capture"]), []
    for t, yaw, pitch, *_ in capture.clicks[:-1]:
        calls += [*_feeding(capture, t - LOOK, t), ["click", t, yaw, pitch]]
    _write_calls(path, capture, calls)


@made()
def pursuit(path, inputs):
    """A capture, with its calls in calls.json."""
    session, calls = sim.Session(SEED, OPTIONS, rate=15, start=1000), [["start_calibration"]]
    with CaptureWriter(path) as writer:
        for event in chain(session.pursuit(inputs.n), session.look(10, -5)):
            match event:
                case sim.Frame():
                    calls.append(["feed", writer.frames])
                    writer.write(event.eye, event.t, event.image)
                case sim.Target():
                    calls.append(["add_target", event.t, event.yaw, event.pitch])
                case sim.CalibrationEnd():
                    calls.append(["fit_calibration"])
                case sim.Look():
                    calls.append(["expect", *event.gaze])
    (path / "calls.json").write_text(json.dumps(calls))
