"""Where to show still dots."""

import math


def frametop_dots() -> list[tuple[float, float, float]]:
    """Frametop's 27 calibration dots as (yaw, pitch, brightness): a centre and an oval on each of three backgrounds."""
    dots = []
    for turn, (size, brightness) in enumerate([(1.0, 0.0), (0.5, 0.5), (1.0, 1.0)]):
        dots.append((0.0, 0.0, brightness))
        for step in range(8):
            bearing = math.radians(-90 + 20 * turn + 45 * step)
            dots.append((-30 * size * math.cos(bearing), -18 * size * math.sin(bearing), brightness))
    return dots
