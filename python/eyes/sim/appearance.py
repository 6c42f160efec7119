"""Draws what never changes in one camera's pictures: textures, lashes, lighting and grey levels."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from eyes import _render
from eyes.maths.arrays import Floats, Image
from eyes.sim.geometry import Geometry
from eyes.sim.options import Options

_SKIN_SIDE, SKIN_REACH = 768, 48.0  # texels, and millimetres from the eye to an edge
_IRIS_SIDE = 192

Field = NDArray[np.float32]


def draw_appearance(seed: int, eye: int, geometry: Geometry, options: Options) -> tuple[_render.Appearance, float]:
    """The appearance, and the pupil's grey level in it."""
    shared = np.random.default_rng([seed, 3])
    for_skin, for_iris, for_light, for_lashes = np.random.default_rng([seed, 4, eye]).spawn(4)
    skin = shared.uniform(125, 160)
    iris = skin * shared.uniform(0.45, 0.68)
    pupil = shared.uniform(6, 16)
    pupil += options.low_contrast * (iris - 14 - pupil)
    zoom = geometry.pixels_per_mm / 7.5
    appearance = _render.Appearance(
        skin_texture(for_skin, geometry.temple, options.speckles),
        SKIN_REACH,
        iris_texture(for_iris, 1 - 0.85 * options.low_contrast),
        _light(for_light, geometry, options),
        draw_lashes(for_lashes, geometry, options).tolist(),
        skin_level=skin,
        white_level=skin * shared.uniform(0.92, 1.15),
        iris_level=iris,
        pupil_level=pupil,
        lash_level=max(skin * shared.uniform(0.25, 0.5) * (1 - options.mascara), pupil),
        crease_height=shared.uniform(2.2, 4.2),
        crease_depth=shared.uniform(0.15, 0.45),
        liner=options.mascara,
        wetness=0.15 + 0.7 * options.speckles,
        glint_level=shared.uniform(650, 1100),
        glint_sigma=shared.uniform(0.75, 1.05) * max(zoom, 0.8),
        blur_sigma=shared.uniform(0.65, 0.9) * max(zoom, 1) ** 0.5 + 3 * zoom * options.defocus,
        black_level=4 + 50 * options.low_contrast,
        read_noise=options.noise * shared.uniform(0.8, 1.3),
        shot_noise=options.noise**2 * shared.uniform(0.06, 0.2),
    )
    return appearance, pupil


def skin_texture(rng: np.random.Generator, temple: int, speckles: float) -> Image:
    """The face's relief as shading, a brow, and mottling down to the pores."""
    coarse = np.linspace(-SKIN_REACH, SKIN_REACH, 96, dtype=np.float32)
    x, y = temple * coarse[None, :], coarse[:, None]

    def hill(x0: float, y0: float, width: float, height: float) -> Field:
        return np.exp(-(((x - x0) / width) ** 2) - ((y - y0) / height) ** 2)

    relief = 0.92 + 0.14 * hill(0, 3, 10, 9) + 0.2 * hill(4, -22, 20, 9) + 0.2 * hill(-27, -6, 6, 22)
    relief -= rng.uniform(0.2, 0.4) * hill(-16, 3, 5, 9) + 0.2 * hill(-2, 13.5, 17, 3.5) + 0.13 * hill(-4, -13, 13, 2.5)
    relief -= 0.35 * hill(36, 0, 16, 40)
    relief *= 1 + 0.03 * _mottle(rng, 14, 14, 96) + 0.018 * _mottle(rng, 60, 60, 96)
    skin = cv2.resize(relief.astype(np.float32), (_SKIN_SIDE, _SKIN_SIDE), interpolation=cv2.INTER_CUBIC)
    skin *= 1 + 0.028 * _mottle(rng, 300, 70, _SKIN_SIDE) + 0.035 * _mottle(rng, 380, 380, _SKIN_SIDE)
    texture = _texture(skin)

    def texels(points: Floats) -> NDArray[np.int32]:
        return ((points * (temple, 1) / SKIN_REACH + 1) * _SKIN_SIDE / 2).astype(np.int32)

    along = rng.uniform(-17, 26, 420)
    roots = np.column_stack([along, rng.uniform(19, 23) - 0.009 * (along - 6) ** 2 + rng.normal(0, 1.6, along.size)])
    heading = np.radians(28 - 1.7 * along + rng.normal(0, 12, along.size))
    tips = roots + rng.uniform(2.5, 6, (along.size, 1)) * np.column_stack([np.cos(heading), np.sin(heading)])
    hairs = list(texels(np.stack([roots, tips], axis=1)))
    cv2.polylines(texture, hairs, False, (rng.uniform(0.35, 0.6) * _render.TEXTURE_UNIT,), 1, cv2.LINE_AA)

    centres = rng.uniform((-24, -24), (20, 16), (12, 2))
    points = texels(rng.choice(centres, 700) + rng.normal(0, 3, (700, 2)))[: int(700 * speckles)]
    for (column, row), level in zip(points, 90 + rng.exponential(45, 700), strict=False):
        texture[row : row + 2, column : column + 2] = min(level, 255)
    return texture


def iris_texture(rng: np.random.Generator, contrast: float) -> Image:
    """Radial fibres, crypts, a bright collarette and a dark rim."""
    axis = np.linspace(-1, 1, _IRIS_SIDE, dtype=np.float32)
    radius, bearing = cv2.cartToPolar(*np.meshgrid(axis, axis))
    outward = np.clip((radius - _render.IRIS_HOLE) / (1 - _render.IRIS_HOLE), 0, 1).astype(np.float32)

    def polar(rings: int, spokes: int) -> Field:
        noise = rng.standard_normal((rings + 1, spokes), np.float32)
        columns = (bearing * (spokes / (2 * np.pi))).astype(np.float32)
        return np.asarray(cv2.remap(noise, columns, outward * rings, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP))

    collarette = np.exp(-(((outward - rng.uniform(0.25, 0.4) - 0.04 * polar(1, 18)) / 0.16) ** 2))
    crypts = np.maximum(polar(6, 34) - 0.9, 0)
    pattern = 0.07 * polar(2, 110) + 0.05 * polar(4, 30) + rng.uniform(0.05, 0.2) * collarette - 0.2 * crypts
    return _texture(1 + contrast * (pattern - rng.uniform(0.12, 0.3) * outward**3))


def _light(rng: np.random.Generator, geometry: Geometry, options: Options) -> Field:
    """The LEDs' falloff, the lens's vignette and the shadow of its rim, per pixel."""
    width, height = options.size
    columns, rows = np.arange(width, dtype=np.float32)[None, :], np.arange(height, dtype=np.float32)[:, None]
    x, y = (
        (pixels - at) / geometry.pixels_per_mm for pixels, at in zip((columns, rows), geometry.pupil_pixel, strict=True)
    )
    falloff = 1 / (1 + ((x - rng.uniform(0, 6)) ** 2 + (y - rng.uniform(-4, 4)) ** 2) / rng.uniform(30, 40) ** 2) ** 2
    middle = (columns - sum(geometry.columns) / 2) ** 2 + (rows - height / 2) ** 2
    vignette = 1 - 0.5 * middle / middle.max()
    rim = np.clip((x + 18 - 10 * options.shading - y**2 / rng.uniform(90, 160) + rng.uniform(-0.1, 0.1) * y) / 8, 0, 1)
    shadow = 1 - 0.87 * min(options.shading / 0.3, 1) * (1 - rim**2 * (3 - 2 * rim))
    return (falloff * vignette * shadow).astype(np.float32)


def draw_lashes(rng: np.random.Generator, geometry: Geometry, options: Options) -> Floats:
    """Rows of (along, length, elevation, curl, splay, thickness). Mascara gathers neighbours into clumps."""
    temple, hang = geometry.temple, options.lashes

    def lid(count: int, length: float, elevation: float, curl: float, thickness: float) -> Floats:
        along = np.sort(rng.uniform(-0.72, 0.93, count))
        scatter = rng.normal(0, 1, (count, 3))
        scatter += 0.85 * options.mascara * (scatter[np.arange(count) // 4 * 4] - scatter)
        return np.column_stack(
            [
                temple * along,
                length * (1 - 0.45 * (along - 0.15) ** 2) * np.clip(1 + 0.2 * scatter[:, 0], 0.4, 1.4),
                elevation + 8 * scatter[:, 1],
                np.full(count, curl),
                temple * (6 + 26 * along + 7 * scatter[:, 2]),
                thickness * (1 + 1.1 * options.mascara) * rng.uniform(0.7, 1.2, count),
            ]
        )

    length, elevation = rng.uniform(5.5, 7.5), rng.uniform(2, 16)
    elevation += hang**0.5 * (geometry.elevation - 58 - elevation)  # far enough to cross the camera's line to the pupil
    upper = lid(84, length + 2.5 * hang, elevation, 62 - 32 * hang, 0.11)
    return np.vstack([upper, lid(34, -rng.uniform(3, 4.5), 30, 35, 0.07)])


def _mottle(rng: np.random.Generator, rows: int, columns: int, side: int) -> Field:
    """Smooth noise of about unit size, with that many independent values down and across."""
    noise = rng.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC))


def _texture(factors: NDArray[Any]) -> Image:
    return cast(Image, cv2.convertScaleAbs(factors, alpha=_render.TEXTURE_UNIT))
