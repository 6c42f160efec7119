"""Things over time. Times are seconds, shown from the first one; a gap in them, or NaN, breaks the line."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.maths.arrays import Floats
from eyes.maths.quality import usual_step
from eyes.maths.shapes import as_rows, as_times
from eyes.plots.style import INK, MUTED, Axes, Figure, Series, add_legend, colours_of, label, named, new_figure

_WIDTH = 10.0  # inches
_GAP = 5  # usual steps
_LOSS_BINS = 120


def gaze_figure(
    t: ArrayLike,
    gaze: Series,
    targets: ArrayLike | None = None,
    *,
    names: tuple[str, str] = ("yaw", "pitch"),
    units: str = "deg",
    title: str | None = None,
) -> Figure:
    """Both axes of `gaze`, [samples, 2] or several such by name, with `targets` as rows of (t, yaw, pitch)."""
    times = as_times(t)
    figure, panels, handles = _pair_figure(times, gaze, [f"{name} ({units})" for name in names], title, 4.2)
    if targets is not None:
        when, *angles = as_rows("targets", targets, width=3).T
        size = 5.0 if len(when) < 100 else 3.0
        for axes, values in zip(panels, angles, strict=True):
            (handles["target"],) = axes.plot(
                when - _origin(times), values, "o", color=INK, fillstyle="none", markersize=size, mew=size / 5, zorder=3
            )
    add_legend(figure, handles)
    return figure


def slip_figure(
    t: ArrayLike, slip: Series, clicks: ArrayLike = (), *, units: str = "deg", title: str | None = None
) -> Figure:
    """The headset's slip, [samples, 2] or several such by name, with a tick at each time in `clicks`."""
    times, names = as_times(t), ("yaw", "pitch") if units == "deg" else ("x", "y")
    figure, panels, handles = _pair_figure(times, slip, [f"{name} ({units})" for name in names], title, 3.6, 1.4)
    when = as_times(clicks) - _origin(times)
    for axes in panels:
        axes.axhline(0, color=MUTED, linewidth=0.7, zorder=1)
        low, high = axes.get_ylim()
        axes.set_ylim(min(low - 0.08 * (high - low), -1), max(high, 1))  # so that no slip looks like none
    if len(when):
        (handles["click"],) = panels[1].plot(
            when, np.full(len(when), 0.03), "|", color=MUTED, mew=0.7, transform=panels[1].get_xaxis_transform()
        )
    add_legend(figure, handles)
    return figure


def track_figure(track: Mapping[str, ArrayLike], *, title: str | None = None) -> Figure:
    """The pupil's centre and diameter from the columns t, x, y and diameter (and eye, if any) of `eyes.track`."""
    try:
        values = np.column_stack([np.asarray(track[name], float) for name in ("t", "x", "y", "diameter")])
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise EyesError("a track has the columns t, x, y and diameter, equally long") from error
    timed = np.isfinite(values[:, 0]).all()
    times = values[:, 0] - _origin(values[:, 0]) if timed else np.arange(len(values), dtype=float)
    eyes = np.asarray(track["eye"] if "eye" in track else np.full(len(values), ""))
    rows = {{0: "right", 1: "left"}.get(eye, str(eye)): eyes == eye for eye in dict.fromkeys(eyes.tolist())}
    figure, panels = new_figure((_WIDTH, 4.8), 3, title=title, sharex=True)
    handles = {}
    for column, (axes, name) in enumerate(zip(panels, ("x", "y", "diameter"), strict=True), 1):
        for eye, colour in colours_of(rows).items():
            handles[eye] = _trace(axes, times[rows[eye]], values[rows[eye], column], colour, 0.9)
        label(axes, y=f"{name} (pixels)")
    label(panels[-1], x="time (s)" if timed else "frame")
    figure.align_ylabels()
    add_legend(figure, handles)
    return figure


def loss_figure(frames: Mapping[str, tuple[ArrayLike, ArrayLike]], *, title: str | None = None) -> Figure:
    """The share of frames lost over time, by cause.

    `frames` gives each camera's (times, reasons), one of each for a frame; the reason is "" for a frame that was kept.
    """
    try:
        cameras = {name: (as_times(t), np.asarray(reasons, str)) for name, (t, reasons) in frames.items()}
    except (AttributeError, TypeError, ValueError):
        cameras = {}
    if not cameras or any(times.shape != reasons.shape for times, reasons in cameras.values()):
        raise EyesError("give a dict of one camera or more, each with its times and a reason for every time")
    everything = np.concatenate([times for times, _ in cameras.values()])
    bins = int(np.clip(min(len(times) for times, _ in cameras.values()) // 5, 1, _LOSS_BINS))
    edges = np.histogram_bin_edges(everything, bins)
    colours = colours_of(sorted({cause for _, reasons in cameras.values() for cause in set(reasons.tolist())} - {""}))
    figure, panels = new_figure((_WIDTH, 1.0 + 1.1 * len(cameras)), len(cameras), title=title, sharex=True, sharey=True)
    handles, most = {}, 0.0
    for axes, (name, (times, reasons)) in zip(panels, cameras.items(), strict=True):
        total, below = np.maximum(np.histogram(times, edges)[0], 1), np.zeros(bins)
        for cause, colour in colours.items():
            above = below + 100 * np.histogram(times[reasons == cause], edges)[0] / total
            handles[cause] = axes.stairs(above, edges - edges[0], baseline=below, fill=True, color=colour, linewidth=0)
            below = above
        most = max(most, below.max())
        label(axes, y=f"{name}\nlost (%)")
    top = next((top for top in (20, 50) if most <= top), 100)
    panels[0].set(ylim=(0, top), yticks=(0, top // 2, top), xlim=(0, edges[-1] - edges[0]))
    label(panels[-1], x="time (s)")
    add_legend(figure, handles)
    return figure


def _pair_figure(
    times: Floats, series: Series, labels: list[str], title: str | None, height: float, line_width: float = 0.9
) -> tuple[Figure, list[Axes], dict[str, Any]]:
    pairs = {name: as_rows(name or "the samples", values, count=len(times)) for name, values in named(series).items()}
    figure, panels = new_figure((_WIDTH, height), 2, title=title, sharex=True)
    handles = {}
    for column, axes in enumerate(panels):
        for name, colour in colours_of(pairs).items():
            handles[name] = _trace(axes, times - _origin(times), pairs[name][:, column], colour, line_width)
        label(axes, y=labels[column])
    label(panels[1], x="time (s)")
    figure.align_ylabels()
    return figure, panels, handles


def _trace(axes: Axes, times: Floats, values: Floats, colour: str, width: float) -> Any:
    steps = np.diff(times)
    gaps = np.flatnonzero((steps > _GAP * usual_step(times, longer=True)) | (steps < 0)) + 1
    times, values = np.insert(times, gaps, times[gaps]), np.insert(values, gaps, np.nan)
    seen = np.pad(np.isfinite(values), 1)
    alone = seen[1:-1] & ~seen[:-2] & ~seen[2:]  # no line would show these
    axes.plot(times[alone], values[alone], ".", color=colour, markersize=2 * width)
    axes.margins(x=0.005)
    return axes.plot(times, values, color=colour, linewidth=width if len(times) < 10_000 else 0.7 * width)[0]


def _origin(times: Floats) -> float:
    return float(times.min()) if len(times) else 0.0
