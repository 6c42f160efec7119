"""What is wrong between the cameras and the pointer, and what to do about it."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyes.frametop import paths
from eyes.frametop.replies import NAMES
from eyes.frametop.state import StateFolder
from eyes.headset.pupil import NoPupil
from eyes.lab.survey import CameraSurvey, Survey

ROOTS = (Path("/"), Path("/run/host"))  # Frametop's container shows the host's files under the second
SLOW_RATE = 20.0  # frames a second; SteamVR's default is 15, and its next is 72
LEAST_FOUND = 0.5  # share of frames; Frametop calls an eye lost below this
OLDEST_GAZE = 0.1  # seconds; Frametop ignores older samples
WORST_SPREAD = 2.0  # degrees
UNIT = paths.INSTALLED_UNIT.name

_INSTALL = "run: eyes install --frametop REPO"
_CALIBRATE = "run the full calibration in Frametop's gaze settings"
_LOSS_ADVICE = {
    NoPupil.SHUT.value: "keep both eyes open and look ahead; if they were, the headset sits too high or too low",
    NoPupil.BLANK.value: "the camera gives no picture: restart SteamVR, and see that nothing covers the lens's rim",
}
_SEAT = "look ahead, centre the headset, set its lens distance to your eyes, and clean the lenses"


class Finding(NamedTuple):
    topic: str
    text: str
    advice: str | None = None  # what to do; None when all is well


def diagnose(seen: Survey, state: StateFolder | None = None) -> list[Finding]:
    """From the grabber to the gaze. It changes nothing."""
    return [*_grabber(seen), *_frames(seen), *_eyes(seen), *_calibration(state or StateFolder()), *_tracker(seen)]


def _installed(path: Path) -> bool:
    return any(os.path.lexists(root / path.relative_to("/")) for root in ROOTS)


def _grabber(seen: Survey) -> Iterator[Finding]:
    usual, problem = paths.frames_file() == paths.DEFAULT_FRAMES, seen.frames.problem
    if not problem:
        yield Finding("grabber", f"shares {paths.frames_file()}")
    elif not usual:
        yield Finding("grabber", f"no grabber: {problem}", "start what writes that file, or unset FT_EYES_CAMS")
    elif not (_installed(paths.INSTALLED_GRABBER) and _installed(paths.INSTALLED_UNIT)):
        yield Finding("grabber", "no grabber is installed", _INSTALL)
    else:
        advice = f"on the host, run: sudo systemctl restart {UNIT}; journalctl -u {UNIT} says why it stopped"
        yield Finding("grabber", f"no grabber is running: {problem}", advice)
    if usual and _installed(paths.INSTALLED_GRABBER) and not _installed(paths.KEEP_LIST):
        yield Finding("grabber", f"{paths.KEEP_LIST} is missing, so a SteamOS update will delete it", _INSTALL)
    if seen.want_problem:
        yield Finding("grabber", seen.want_problem, "remove that file")


def _frames(seen: Survey) -> Iterator[Finding]:
    fastest = max(seen.cameras, key=lambda camera: camera.rate)
    rate = fastest.rate
    at_once = "" if math.isnan(fastest.at_once) else f"; {fastest.at_once:.0%} passed on at once"
    if not any(camera.times for camera in seen.cameras):
        if seen.frames.source_pid:
            yield Finding("frames", "no frames: the cameras are stopped", "put the headset on, and run this again")
        elif not seen.frames.problem:
            advice = f"start SteamVR with eye tracking on; if it is, see: journalctl -u {UNIT}"
            yield Finding("frames", "no frames: the grabber has not found SteamVR's eye tracking", advice)
    elif rate < SLOW_RATE:
        advice = "for 90, set gazeDepEyeToHeadEnable to true under steamvr in steamvr.vrsettings, and restart SteamVR"
        yield Finding("frames", f"only {rate:.0f} fps, so the gaze lags and jitters{at_once}", advice)
    else:
        yield Finding("frames", f"{rate:.0f} fps{at_once}")


def _eyes(seen: Survey) -> Iterator[Finding]:
    if any(camera.times for camera in seen.cameras):
        yield from map(_eye, NAMES, seen.cameras)


def _eye(name: str, camera: CameraSurvey) -> Finding:
    topic = f"{name} eye"
    if not camera.times:
        return Finding(topic, "lost: its camera sends no frames", "restart SteamVR; one eye is enough meanwhile")
    text = f"a pupil in {camera.found:.0%} of frames"
    if camera.found >= LEAST_FOUND:
        return Finding(topic, text)
    reason = camera.reasons.most_common(1)[0][0]
    return Finding(topic, f"lost: {text} ({reason})", _LOSS_ADVICE.get(reason, _SEAT))


def _calibration(state: StateFolder) -> Iterator[Finding]:
    calibration = state.load().calibration
    for problem in state.problems:
        yield Finding("state", problem, "ft-eyes carries on without it; backups of the calibration are beside it")
    if not (calibration and state.info):
        yield Finding("calibration", f"no calibration in {state.folder}", _CALIBRATE)
        return
    spreads = {name: fit.spread for name, fit in zip(NAMES, calibration.fits, strict=True) if fit}
    text = f"made {state.info.get('made')}; " + ", ".join(f"{name} {deg:.2f} deg" for name, deg in spreads.items())
    if not state.info.get("dots"):
        yield Finding("calibration", f"{text}; it names no dots, so Frametop ignores it", _CALIBRATE)
    elif min(spreads.values()) > WORST_SPREAD:
        yield Finding("calibration", f"{text}; that is a poor fit", f"{_CALIBRATE}, with your head still")
    else:
        yield Finding("calibration", text + ("" if len(spreads) == 2 else " (one eye only)"))


def _chosen_tracker() -> str:
    with suppress(OSError):
        settings = paths.settings_file().read_text(errors="replace")
        return ["auto", *re.findall(r"^\s*GAZE_TRACKER\s*=\s*(\w+)", settings, re.M)][-1].lower()
    return "auto"


def _tracker(seen: Survey) -> Iterator[Finding]:
    if paths.frames_file() == paths.DEFAULT_FRAMES and _chosen_tracker() == "steam":
        advice = f"choose Own tracker on Frametop's Gaze page, or set GAZE_TRACKER=auto in {paths.settings_file()}"
        yield Finding("settings", "Frametop is set to use SteamVR's tracker", advice)
    if not seen.status:
        yield Finding("tracker", "not running; Frametop starts it for gaze mode and for checks")
        return
    yield Finding("tracker", f"ft-eyes {seen.health['version']}" if seen.health else "Frametop's own is running")
    age = float(np.median(seen.gaze.ages)) if seen.gaze.ages else math.nan
    if age >= OLDEST_GAZE:
        advice = "close programs that load the processor; for a replay, give ft-eyes-replay --now"
        yield Finding("gaze", f"{age * 1e3:.0f} ms old, so Frametop ignores it", advice)
    elif seen.gaze.ages:
        yield Finding("gaze", f"{age * 1e3:.0f} ms old")
    elif seen.status.get("calibration") and any(camera.found >= LEAST_FOUND for camera in seen.cameras):
        advice = "see the tracker's lines in the journal, and that it has the same FT_EYES_* variables"
        yield Finding("gaze", f"none in {paths.gaze_file()}, though an eye is seen", advice)
