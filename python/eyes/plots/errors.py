"""How far the gaze was from its targets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.maths.arrays import Floats
from eyes.maths.shapes import as_number, as_rows
from eyes.plots.style import INK, MUTED, Axes, Figure, Series, add_legend, colours_of, label, named, new_figure

with needs_extra("plot"):
    from matplotlib.colors import to_rgba_array
    from matplotlib.ticker import LogLocator

_FAR = 6  # median lengths


def error_figure(
    targets: ArrayLike,
    gaze: Series,
    *,
    magnify: float = 1,
    screen: bool = False,
    units: str = "deg",
    title: str | None = None,
) -> Figure:
    """An arrow from each target to its gaze. Both are [targets, 2]; several gazes can be given by name.

    The view is the wearer's, so yaw grows to the left. With `screen`, x grows to the right and y downwards.
    A target without any gaze (NaN) is a cross. Arrows far longer than the rest are faint, so as not to hide them.
    With `magnify`, arrows are that many times too long, and the faint ones may leave the picture.
    """
    if as_number("magnify", magnify) < 1:
        raise EyesError(f"magnify must be 1 or more, not {magnify}")
    starts = as_rows("targets", targets)
    ends = {name: as_rows(name or "gaze", values, count=len(starts)) for name, values in named(gaze).items()}
    if magnify > 1:
        title = f"{title or 'Errors'}, drawn {magnify:g} times too long"
    figure, (axes,) = new_figure((6.4, 4.6), title=title)
    handles, missed = {}, np.ones(len(starts), bool)
    for name, colour in colours_of(ends).items():
        seen = ~np.isnan(ends[name] + starts)[:, 0]
        missed &= ~seen
        (handles[name],) = axes.plot([], [], color=colour)
        _arrows(axes, starts[seen], (ends[name] - starts)[seen], colour, magnify)
    (handles["target"],) = axes.plot(
        *starts[~missed].T, "o", color=INK, fillstyle="none", markersize=4.5 if len(starts) < 100 else 2.5, mew=0.7
    )
    if missed.any():
        (handles["no gaze"],) = axes.plot(*starts[missed].T, "x", color=MUTED, markersize=5)
    axes.set_aspect("equal", "datalim")
    axes.margins(0.06)
    if screen:
        axes.invert_yaxis()
        label(axes, f"x ({units})", f"y ({units})")
    else:
        axes.invert_xaxis()
        label(axes, f"yaw ({units}), positive to the left", f"pitch ({units})")
    add_legend(figure, handles)
    return figure


def error_share_figure(errors: Series, *, units: str = "deg", title: str | None = None) -> Figure:
    """The share of targets within each error, on a logarithmic scale, for one list of errors or several by name.

    A target without a gaze (NaN or infinite) is never within, so a method that skips targets stays below 100%.
    """
    try:
        sizes = {name: np.sort(np.asarray(values, float).ravel()) for name, values in named(errors).items()}
    except (TypeError, ValueError) as error:
        raise EyesError(f"errors must be numbers: {error}") from error
    finite = {name: values[np.isfinite(values)] for name, values in sizes.items()}
    every = np.concatenate([[], *finite.values()])
    least, most = np.quantile(every[every > 0], (0.01, 1)) * (0.8, 1.2) if (every > 0).any() else (0.1, 10)
    least = min(max(least, most / 1000), most / 10)
    figure, (axes,) = new_figure((4.6, 4.6), title=title)
    handles = {}
    for rank, (name, colour) in enumerate(colours_of(sizes).items()):
        steps = np.concatenate([[least], np.maximum(finite[name], least), [most]])
        shares = 100 * np.minimum(np.arange(len(steps)), len(finite[name])) / max(len(sizes[name]), 1)
        (handles[name],) = axes.step(
            steps, shares, where="post", color=colour, linewidth=1.2 if rank else 2.2, zorder=2 if rank else 3
        )
    axes.set(xscale="log", xlim=(least, most), ylim=(0, 101))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    label(axes, f"error ({units})", "targets within it (%)")
    add_legend(figure, handles)
    return figure


def _arrows(axes: Axes, starts: Floats, misses: Floats, colour: str, magnify: float) -> None:
    if not len(starts):
        return
    lengths, arrows = np.hypot(*misses.T), magnify * misses
    far = lengths > _FAR * np.median(lengths)
    axes.update_datalim((starts + arrows)[~far | (magnify == 1)])
    colours = to_rgba_array(colour, np.where(far, 0.2, 1.0))
    shape: dict[str, Any] = {"width": 0.0032, "headwidth": 3.6, "headlength": 4, "headaxislength": 3.6}
    axes.quiver(*starts.T, *arrows.T, color=colours, angles="xy", scale_units="xy", scale=1, zorder=3, **shape)
