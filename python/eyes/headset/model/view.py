"""One eye's pixels in the model's units."""

from typing import NamedTuple

import numpy as np

from eyes._gaze import Ruler
from eyes.headset.looks import Look

SHAPE_UNIT = 28.6  # makes a degree change the shape by up to 0.5, as it changes pupil minus glint
FURTHEST_GLINT = 50.0  # from the pupil; the cornea ends at about 33


class View(NamedTuple):
    """A look in the model's units."""

    pupil: complex
    size: float
    shape: complex | None
    glints: np.ndarray  # complex


def view_of(look: Look, ruler: Ruler) -> View:
    origin, unit = ruler.origin, ruler.unit
    pupil = (complex(*look.pupil) - origin) / unit
    glints = [(complex(*glint) - origin) / unit for glint in look.glints]
    near = np.array([glint for glint in glints if abs(glint - pupil) < FURTHEST_GLINT], complex)
    return View(pupil, ruler.size(look.radius or 0.0), look.shape and SHAPE_UNIT * complex(*look.shape), near)
