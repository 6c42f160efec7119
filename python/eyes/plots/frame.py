"""Pictures of an eye, with what was found in them."""

import math
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.io.grey import as_grey
from eyes.maths.shapes import as_rows
from eyes.plots.style import Axes, Figure, label, new_figure

with needs_extra("plot"):
    from matplotlib.patches import Ellipse

MOST_FRAMES = 100
_OUTLINE, _GLINT = "#2ee6a6", "#ffb000"
_ZOOM = 2.5  # pupil radii from the centre to the edge of a close-up


def frame_figure(image: ArrayLike, pupil: Sequence[Any] | None = None, *, title: str | None = None) -> Figure:
    """A frame with its pupil's ellipse and glints, and a close-up of them.

    `pupil` is a `Pupil`, any (x, y, a, b, angle), or None for a frame without one.
    """
    figure, panels = new_figure((4.5, 3.7) if pupil is None else (9, 3.7), 1, 1 if pupil is None else 2, title=title)
    for axes, marker in zip(panels, (4, 11), strict=False):
        _draw(axes, image, pupil, marker)
    if pupil is None:
        label(panels[0], title="no pupil")
        return figure
    x, y, a, b, _ = pupil[:5]
    reach = _ZOOM * max(a, 1)
    height, width = np.shape(image)[:2]
    across = reach * width / height
    panels[1].set(xlim=(x - across, x + across), ylim=(y + reach, y - reach))
    label(panels[0], title=f"pupil at ({x:.1f}, {y:.1f})")
    label(panels[1], title=f"{2 * a:.1f} by {2 * b:.1f} pixels")
    return figure


def frames_figure(
    images: Sequence[ArrayLike],
    pupils: Sequence[Sequence[Any] | None],
    titles: Sequence[str] | None = None,
    *,
    columns: int = 4,
) -> Figure:
    """Up to 100 frames side by side, each with its pupil."""
    if not all(isinstance(given, Sized) for given in (images, pupils, () if titles is None else titles)):
        raise EyesError("give the frames, pupils and titles as lists")
    titles = [""] * len(images) if titles is None else titles
    if not 0 < len(images) == len(pupils) == len(titles) <= MOST_FRAMES or columns < 1:
        raise EyesError(f"give 1 to {MOST_FRAMES} frames and as many pupils and titles, for one column or more")
    rows, columns = math.ceil(len(images) / columns), min(columns, len(images))
    figure, panels = new_figure((2.5 * columns, 2.2 * rows), rows, columns)
    for axes in panels:
        axes.set_axis_off()
    for axes, image, pupil, title in zip(panels, images, pupils, titles, strict=False):
        _draw(axes, image, pupil, 3)
        label(axes, title=title)
    return figure


def _draw(axes: Axes, image: ArrayLike, pupil: Sequence[Any] | None, marker: float) -> None:
    grey = as_grey(image)
    if not grey.size:
        raise EyesError("the image has no pixels")
    white = max(float(np.percentile(grey[::2, ::2], 99.5)), 1.0)  # infrared pictures are dark, but for their glints
    axes.imshow(grey, "gray", vmin=0, vmax=min(1.15 * white, 255))
    axes.grid(False)
    axes.autoscale(False)
    if pupil is None:
        return
    x, y, a, b, angle = as_rows("the pupil", pupil[:5] if isinstance(pupil, Sized) else pupil, width=5, count=1)[0]
    axes.add_patch(Ellipse((x, y), 2 * a, 2 * b, angle=angle, fill=False, color=_OUTLINE, linewidth=1.1))
    axes.plot(x, y, "+", color=_OUTLINE, markersize=marker, markeredgewidth=marker / 9)
    glints = as_rows("glints", getattr(pupil, "glints", ()))
    axes.plot(*glints.T, "o", color=_GLINT, fillstyle="none", markersize=marker, markeredgewidth=marker / 9)
