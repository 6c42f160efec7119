"""A capture's gaze in other software's formats."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from eyes.headset.gaze import Movement
from eyes.headset.reports import Sighting
from eyes.headset.tracker import Tracker
from eyes.interop import bids, pupil_recording
from eyes.interop.pupil_data import Datum, blink_datum, datums_of
from eyes.interop.streams import Sampler
from eyes.io.files import PathLike, check_file, check_folder, refuse_existing
from eyes.io.table import Table
from eyes.lab.analysis import Analysis
from eyes.lab.follow import follow
from eyes.maths.ticks import rate_of

_BIDS_COLUMNS = {
    "timestamp": {"Description": "Time since the capture's first frame"},
    "x_coordinate": {"Description": "Horizontal gaze angle from straight ahead, positive to the wearer's right"},
    "y_coordinate": {"Description": "Vertical gaze angle from straight ahead, positive upwards"},
    "pupil_size": {"Description": "Pupil diameter: the major axis of its ellipse in the camera", "Units": "pixel"},
    "confidence": {"Description": "Confidence in the pupil's ellipse, from 0 to 1"},
    "openness": {"Description": "Openness of the lids, from 0 (shut) to 1 (open)"},
    "uncertainty": {"Description": "The true gaze is expected this close nine times in ten", "Units": "deg"},
}


def export_csv(analysis: Analysis, path: PathLike, *, overwrite: bool = False) -> None:
    """Writes `Analysis.gaze`, and a last column of Unix time if the capture has its clocks."""
    check_file(path, overwrite)
    gaze, offset = analysis.gaze, _unix_offset(analysis)
    Table(gaze, **({} if offset is None else {"unix_time": gaze["t"] + offset})).write_csv(path)


def export_bids(
    analysis: Analysis,
    root: PathLike,
    *,
    subject: str = "01",
    task: str = "gaze",
    session: str | None = None,
    overwrite: bool = False,
) -> None:
    """Adds a run to a new or existing dataset: a recording for each calibrated eye, left first, then the combined."""
    prefix = bids.run_prefix(root, subject, task, session=session)
    check_folder(prefix.parent)
    for number in (1, 2, 3):  # before the slow part
        refuse_existing(bids.physio_path(prefix, number), overwrite)
    gaze, calibration = analysis.gaze, analysis.calibration
    start, recordings = float(analysis.capture.times.min()), []
    sides: tuple[tuple[int, Literal["left", "right"]], ...] = ((1, "left"), (0, "right"))
    for eye, side in sides:
        camera = analysis.cameras[side]
        if (fit := calibration.fits[eye]) and np.isfinite(camera["yaw"]).any():
            more = {"pupil_size": camera["diameter"], **{name: camera[name] for name in ("confidence", "openness")}}
            error = {"AverageCalibrationError": round(fit.spread, 3)} if calibration.dots else {}
            recordings.append(_bids_recording(analysis, side, camera, more, start, {"TaskName": task, **error}))
    more = {"uncertainty": gaze["uncertainty"]}
    events = _bids_events(analysis, start)
    recordings.append(_bids_recording(analysis, "cyclopean", gaze, more, start, {"TaskName": task}, events))
    bids.write_physio(prefix, recordings, overwrite=overwrite)
    bids.write_dataset(root, "Headset gaze", "Gaze from a headset's eye cameras, in degrees in the head's frame.")


def export_pupil(analysis: Analysis, folder: PathLike, *, overwrite: bool = False) -> None:
    """Writes a Pupil Core recording: every frame's pupil and gaze, the blinks, and the clicks as annotations."""
    check_folder(folder)
    for name in pupil_recording.FILES:
        refuse_existing(Path(folder, name), overwrite)
    datums = _datums(Tracker(analysis.calibration), analysis)
    pupil_recording.write_recording(folder, datums, analysis.capture.name, _unix_offset(analysis) or 0.0)


def _unix_offset(analysis: Analysis) -> float | None:
    if not (analysis.capture.folder / "clocks.txt").exists():
        return None
    wall, frames = analysis.capture.clocks
    return wall - frames


def _bids_recording(
    analysis: Analysis,
    eye: Literal["left", "right", "cyclopean"],
    table: Table,
    more: dict[str, np.ndarray],
    start: float,
    sidecar: dict[str, Any],
    events: Table | None = None,
) -> bids.EyeRecording:
    samples = {"timestamp": table["t"] - start, "x_coordinate": -table["yaw"], "y_coordinate": table["pitch"], **more}
    about = {
        "EyeTrackingMethod": "Video-based, dark pupil",
        "PupilFitMethod": "ellipse",
        "RawDataFilters": "Not smoothed. Implausible pupils are dropped, and the slip of the headset is corrected.",
        # Not by name: a capture's may be a person's, and a dataset is shared.
        "CalibrationType": "Fitted on this recording's clicks" if analysis.own_calibration else "Made beforehand",
        **({"ManufacturersModelName": "simulated wearer"} if analysis.capture.simulated else {}),
        **sidecar,
        **{name: _BIDS_COLUMNS[name] for name in samples},
    }
    rate, first = round(rate_of(table["t"]), 4), round(float(table["t"][0] - start), 6)
    return bids.EyeRecording(eye, samples, rate, start_time=first, sidecar=about, events=events)


def _bids_events(analysis: Analysis, start: float) -> Table:
    rows = [(begin - start, end - begin, movement, "") for movement, begin, end, _, _ in analysis.events.rows()]
    rows += [(click.t - start, 0.0, "click", f"x={-click.yaw:.3f} y={click.pitch:.3f}") for click in analysis.clicks]
    names = ("onset", "duration", "trial_type", "message")
    return Table.from_rows(dict(zip(names, row, strict=True)) for row in sorted(rows))


def _datums(tracker: Tracker, analysis: Analysis) -> Iterator[Datum]:
    sampler = Sampler()
    for find, gaze, own in follow(tracker, analysis.features.finds, analysis.clicks):
        sighting = Sighting(find.t, find.pupil, find.reason, find.openness, own)
        yield from datums_of(sampler(find.eye, sighting, gaze), find.t)
        for event in tracker.events():
            if event.movement is Movement.BLINK:
                yield from (blink_datum(True, event.start, ()), blink_datum(False, event.end, ()))
    for t, yaw, pitch, *_ in analysis.clicks:
        yield {"topic": "annotation", "label": "click", "timestamp": t, "duration": 0.0, "yaw": yaw, "pitch": pitch}
