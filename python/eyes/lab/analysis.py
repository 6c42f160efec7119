"""All that a capture shows, as tables."""

import html
import os
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from eyes.errors import EyesError
from eyes.frametop.capture import Capture
from eyes.frametop.practice import Click
from eyes.headset.calibration import Calibration
from eyes.headset.tracker import BASELINES, DEFAULT_METHOD, Tracker
from eyes.io.files import PathLike, as_path
from eyes.io.table import Table
from eyes.lab.calibration_source import open_calibration
from eyes.lab.clicks import NO_GAZE, calibrate, click_table, median_gaze, require_clicks, summarise
from eyes.lab.features import Features
from eyes.lab.follow import EYE_NAMES, Followed, one_eye, pair_eyes, tabulate
from eyes.lab.score import METHODS, score_clicks
from eyes.lab.second_core import Progress
from eyes.lab.steamvr import RAW
from eyes.lab.trials import WINDOW
from eyes.maths.angles import degrees_between
from eyes.maths.bootstrap import bootstrap_interval
from eyes.maths.quality import measure_looks, summarise_looks


class Analysis:
    """A capture, tracked as it would have been live: the tracker learns from each click once it has happened.

        analysis = Analysis("practice2", calibration="practice1")
        analysis.gaze.to_pandas()

    calibration: a `Calibration`, its file, a state folder, or another capture. By default the capture's own clicks.
    second_core: lets a fork of this process share the slow parts; not for a program with other threads at work.

    Each table is worked out when first used. Angles are degrees, yaw positive to the left; times are the frames'.
    """

    def __init__(
        self,
        capture: PathLike | Capture,
        calibration: PathLike | Capture | Calibration | None = None,
        *,
        progress: Progress = iter,
        second_core: bool = False,
    ) -> None:
        self.capture = capture if isinstance(capture, Capture) else Capture(capture)
        self._progress, self._second_core = progress, second_core
        source = open_calibration(calibration) if isinstance(calibration, str | os.PathLike) else calibration
        if isinstance(source, Capture) and source.folder.samefile(self.capture.folder):
            source = None
        self._source = source
        self.own_calibration = source is None
        # With a given calibration, the run behind `gaze` scores the default method, which costs more than the rest.
        self._methods = METHODS if self.own_calibration else BASELINES
        self._scored: Table | None = None
        if isinstance(source, Capture):
            self.calibrated_by = f"a calibration fitted on the clicks of {source.name}"
        elif isinstance(calibration, str | os.PathLike) and source:
            self.calibrated_by = f"the calibration in {as_path(calibration).resolve().name}"
        elif isinstance(source, Calibration):
            self.calibrated_by = "the given calibration"
        elif source is None:
            self.calibrated_by = "a calibration fitted on the capture's own clicks"
        else:
            raise EyesError(f"a calibration is a Calibration, a path or a Capture, not {type(source).__name__}")

    @cached_property
    def features(self) -> Features:
        """What the finder saw in each frame."""
        return Features(self.capture, progress=self._progress)

    @cached_property
    def calibration(self) -> Calibration:
        """Raises an EyesError if the clicks do not give one."""
        if isinstance(self._given, Calibration):
            return self._given
        if self._given is None:
            require_clicks(self.capture)  # before the slow part
        return calibrate(self._given or self.features)

    @cached_property
    def clicks(self) -> list[Click]:
        """The practice clicks, if there are any."""
        try:
            return require_clicks(self.capture)
        except EyesError:
            return self.capture.clicks

    @cached_property
    def problem(self) -> str | None:
        """Why the capture's own clicks give no calibration, if so. `cameras` and `losses` do without one."""
        try:
            self.calibration  # noqa: B018
        except EyesError as error:
            if not self.own_calibration:
                raise
            return str(error)
        return None

    @cached_property
    def gaze(self) -> Table:
        """One row for each beat of the cameras, with NaN where there is no gaze.

        t, yaw, pitch, uncertainty, steady_yaw, steady_pitch, movement; then after "right_" and "left_": yaw, pitch,
        x, y, diameter (the pupil's, in pixels), confidence, openness, and the reason for having no gaze.
        """
        return pair_eyes(self._calibrated().frames)

    @property
    def slip(self) -> Table:
        """Four times a second, the error that each eye's shift would cause: t, right_yaw, right_pitch, left_yaw..."""
        return self._calibrated().slip

    @property
    def events(self) -> Table:
        """Fixations, saccades and blinks: movement, start, end, yaw, pitch."""
        return self._calibrated().events

    @cached_property
    def cameras(self) -> dict[str, Table]:
        """The "right" and "left" camera, each on its own beat, with the columns that `gaze` has for an eye, and t."""
        return {name: one_eye(self._followed.frames, eye) for eye, name in enumerate(EYE_NAMES)}

    @cached_property
    def losses(self) -> Table:
        """Why each eye's frames gave no gaze: eye, reason, frames, and percent of those due."""
        rows = []
        for name, camera in self.cameras.items():
            reasons = camera["reason"]
            rows += [
                (name, reason, count, 100 * count / len(reasons))
                for reason, count in zip(*np.unique(reasons[reasons != ""], return_counts=True), strict=True)
            ]
        columns = {"eye": str, "reason": str, "frames": int, "percent": float}
        return Table({name: np.array([row[n] for row in rows], kind) for n, (name, kind) in enumerate(columns.items())})

    def score_during(self, work: Callable[[], object]) -> Table:
        """Calls `work` while the second core starts on the scores. Gives those that need a run of their own."""
        if self._scored is not None:
            work()
            return self._scored
        self._scored = score_clicks(
            self.features,
            self._given,
            methods=self._methods,
            progress=self._progress,
            second_core=self._second_core,
            meanwhile=work,
        )
        return self._scored

    @cached_property
    def errors(self) -> Table:
        """Each method's gaze and error at each click, which it had not yet seen. See `score_clicks`."""
        others = self.score_during(lambda: None)
        if self.own_calibration:
            return others
        frames, gazes = self._followed.frames, []
        times, angles = frames["t"], stack(frames)
        for click, seen in zip(self.clicks, np.isfinite(others["error"][others["method"] == RAW]), strict=True):
            during = angles[times.searchsorted(click.t - WINDOW[0]) : times.searchsorted(click.t - WINDOW[1], "right")]
            gazes.append(median_gaze(during[np.isfinite(during[:, 0])].tolist(), len(during)) if seen else NO_GAZE)
        ours = click_table(self.clicks, {DEFAULT_METHOD: gazes})
        return Table({name: np.concatenate([others[name], ours[name]]) for name in ours})

    @cached_property
    def scores(self) -> Table:
        """One row a method: scored, clicks, median, the median's 95% interval (low, high), mean, p90."""
        table, errors = summarise(self.errors), self.errors.select(np.isfinite(self.errors["error"]))
        samples = (errors["error"][errors["method"] == method] for method in table["method"])
        low, high = np.array(list(map(bootstrap_interval, samples))).T
        after = {name: table.pop(name) for name in ("mean", "p90")}
        return Table(table, low=low, high=high, **after)

    @cached_property
    def looks(self) -> Table:
        """Data quality in the look before each click. The accuracy is that of the held-out gaze in `errors`."""
        clicks = require_clicks(self.capture)
        spans = [(click.t - WINDOW[0], click.t - WINDOW[1], click.yaw, click.pitch) for click in clicks]
        looks = measure_looks(self.gaze["t"], stack(self.gaze), spans)
        held_out = self.errors.select(self.errors["method"] == DEFAULT_METHOD)
        looks["yaw"], looks["pitch"] = held_out["yaw"], held_out["pitch"]
        looks["accuracy"] = degrees_between(stack(held_out), stack(held_out, "target_"))
        return looks

    @cached_property
    def quality(self) -> Table:
        """Accuracy, RMS-S2S, STD, BCEA and data loss over the looks, with 95% intervals."""
        return summarise_looks(self.looks)

    @cached_property
    def _given(self) -> Calibration | Features | None:
        if isinstance(self._source, Capture):
            require_clicks(self._source)
            return Features(self._source, progress=self._progress)
        return self._source

    @cached_property
    def _followed(self) -> Followed:
        if self.problem:
            return tabulate(Tracker(), self.features.finds, ())
        return tabulate(Tracker(self.calibration), self.features.finds, self.clicks)

    def _calibrated(self) -> Followed:
        if self.problem:
            raise EyesError(self.problem)
        return self._followed

    def __repr__(self) -> str:
        return f"Analysis({self.capture.name!r}, with {self.calibrated_by})"

    def _repr_html_(self) -> str:
        table = self.scores if self.clicks and not self.problem else self.losses
        return (
            f"<p>{html.escape(self.problem or f'{self.capture.name}, with {self.calibrated_by}')}</p>{table.to_html()}"
        )


def stack(table: Table, prefix: str = "", names: Sequence[str] = ("yaw", "pitch")) -> np.ndarray:
    """Columns side by side, as the plots and the quality measures take them."""
    return np.column_stack([table[prefix + name] for name in names])
