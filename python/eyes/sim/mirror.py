"""The simulator's eye in visible light, before a screen that its cornea mirrors."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyes import _render
from eyes.maths.arrays import Floats, Image
from eyes.sim.appearance import SKIN_REACH, draw_lashes, iris_texture, skin_texture
from eyes.sim.geometry import Geometry
from eyes.sim.options import Options

_EYEBALL_RADIUS = 12.0
_PLAIN_ANATOMY = {
    "centre": (0, 0, 0),
    "iris_depth": 3.6,
    "pupil_offset": (0, 0),
    "pupil_shift": (0, 0),
    "pupil_aspect": 1,
    "half_width": 13.5,
    "slant": 0,
    "landmark": (0, 0, 0),
}
_FINE = 8  # sub-pixels a side, for drawing reflections
_SQUARE = np.array([(x, -1) for x in (-1, -0.5, 0, 0.5)] + [(1, y) for y in (-1, -0.5, 0, 0.5)])
_SQUARE = np.vstack([_SQUARE, -_SQUARE])
_DISC = np.stack([np.cos(np.arange(16) * np.pi / 8), np.sin(np.arange(16) * np.pi / 8)], axis=1)


@dataclass(frozen=True)
class Lighting:
    """Places are degrees to the person's left of, and above, straight ahead. Brightness is in grey levels."""

    ambient: float = 1.0  # scales the face
    side: float = 0.0  # from -1 to 1: how much brighter one side is
    screen: float = 150.0  # of white's reflection; 0 turns the screen off
    border: float | None = None  # if given, only a border of this share of the shorter side is white
    lamp: tuple[float, float] | None = None
    window: tuple[float, float] | None = None
    pupil: float = 4.0  # mm
    noise: float = 2.0


LIGHTINGS = {
    "office": Lighting(),
    "dim": Lighting(ambient=0.35, screen=260, pupil=6.0, noise=5.0),
    "bright": Lighting(ambient=1.35, screen=110, pupil=2.8),
    "side light": Lighting(side=0.7),
    "lamp": Lighting(lamp=(35, 20)),
    "window": Lighting(side=0.4, window=(58, 5)),
    "white border": Lighting(ambient=0.6, screen=260, border=0.12, pupil=5.0, noise=3.0),
}


@dataclass(frozen=True)
class MirrorFrame:
    image: Image  # grey
    iris: Floats  # the true centre of the iris's rim, in pixels
    corners: Floats  # [up to 4, 2]: the screen's, where the lids leave them in view


class MirrorEye:
    """One eye of a person drawn from `seed`, as cut from the picture of a camera just above the screen.

    `eye` is 0 for the right and 1 for the left. `iris_width` is in pixels at 300 mm.
    """

    def __init__(
        self, seed: int = 0, eye: int = 0, *, screen_mm: tuple[float, float] = (70, 150), iris_width: float = 100
    ) -> None:
        person, self._rng = np.random.default_rng([seed, 7]), np.random.default_rng([seed, 8, eye])
        self.screen_mm, self._temple = np.array(screen_mm, float), 1 if eye else -1
        self._limbus = person.uniform(5.6, 6.1)
        self._kappa = self._temple * person.uniform(3, 7), person.uniform(-2.5, 0.5)
        self._anatomy = _render.Anatomy(
            eyeball_radius=_EYEBALL_RADIUS,
            limbus_radius=self._limbus,
            cornea_radius=person.uniform(7.4, 8.2),
            asphericity=person.uniform(-0.4, -0.1),
            kappa=self._kappa,
            upper_lid=person.uniform(3.9, 5.2),
            lower_lid=-person.uniform(5.4, 6.4),
            rough_white=False,
            **_PLAIN_ANATOMY,
        )
        self._focal = iris_width / (2 * self._limbus) * (300 - _EYEBALL_RADIUS)
        self.size = round(3.2 * iris_width), round(2.1 * iris_width)
        scale, camera = self._focal / 300, self._camera(np.array([0, 0, 300.0]))[0]
        geometry = Geometry(self._anatomy, camera, self._focal, scale, 0, (0, self.size[0]), (0, 0), 0, 0, self._temple)
        self._appearance = _render.Appearance(
            skin_texture(self._rng, self._temple, 0),
            SKIN_REACH,
            iris_texture(self._rng, 1),
            np.ones(self.size[::-1], np.float32),
            draw_lashes(self._rng, geometry, Options()).tolist(),
            skin_level=person.uniform(70, 160),
            white_level=person.uniform(150, 185),
            iris_level=person.uniform(18, 75),  # dark brown to blue
            pupil_level=6,
            lash_level=20,
            crease_height=3,
            crease_depth=0.3,
            liner=0.3,
            wetness=0.15,
            glint_level=0,
            glint_sigma=1,
            blur_sigma=0.8,
            black_level=0,
            read_noise=0,
            shot_noise=0,
        )

    def render(
        self, point: ArrayLike, lighting: Lighting | None = None, camera: ArrayLike = (0, 40, 300)
    ) -> MirrorFrame:
        """The eye looking at `point`, in fractions of the screen from its top left.

        `camera` is in millimetres from between the eyes: to the person's left, up and ahead.
        """
        light, lens = lighting or Lighting(), np.asarray(camera, float) - (self._temple * 31.5, 0, 0)
        middle = lens - (0, 5 + self.screen_mm[1] / 2, 0)
        target = middle + np.append((0.5 - np.asarray(point, float)) * self.screen_mm, 0)
        sight = target / np.linalg.norm(target)
        pose = math.degrees(math.atan2(sight[0], sight[2])), math.degrees(math.asin(sight[1])), light.pupil, 0.0
        posed = (*pose, (0.0,) * 6, 0)

        def mirrored(centre: Floats, outline: Floats) -> Floats:
            sources = centre + np.column_stack([outline, np.zeros(len(outline))])
            return np.reshape(_render.truth(self._anatomy, self._camera(lens, sources)[0], posed)[3], (-1, 2))

        shine = light.screen * self._filled(mirrored(middle, _SQUARE * self.screen_mm / 2))
        if light.border:
            inner = self.screen_mm / 2 - light.border * self.screen_mm.min()
            shine -= 0.9 * light.screen * self._filled(mirrored(middle, _SQUARE * inner))
        if light.lamp:
            shine += 1500 * self._filled(mirrored(1500 * _towards(*light.lamp), 70 * _DISC))
        if light.window:
            shine += 120 * self._filled(mirrored(1500 * _towards(*light.window), _SQUARE * (550, 450)))

        view, axes = self._camera(lens)
        face = _render.render(self._anatomy, view, self._appearance, [posed], [], 1.0, 0)
        shading = light.ambient * (1 + light.side * np.linspace(-1, 1, self.size[0]))
        picture = face * shading + cv2.GaussianBlur(shine, (0, 0), 0.8)
        picture += light.noise * self._rng.standard_normal(picture.shape)

        offset = _towards(*self._kappa)
        lean = (sight[:2] @ offset[:2]) / (1 + sight[2])  # Listing's turn, from straight ahead to the line of sight
        axis = np.append(offset[:2] - lean * sight[:2], -sight[:2] @ offset[:2]) + offset[2] * sight
        x, y, z = axes @ (math.sqrt(_EYEBALL_RADIUS**2 - self._limbus**2) * axis - lens)
        iris = self._focal * np.array([x, y]) / z + (np.array(self.size) - 1) / 2
        corners = mirrored(middle, _SQUARE[::4] * self.screen_mm / 2)
        return MirrorFrame(np.clip(picture.round(), 0, 255).astype(np.uint8), iris, corners)

    def _camera(self, position: Floats, sources: Floats | None = None) -> tuple[_render.Camera, Floats]:
        """An upright camera aimed at the eye, and its axes."""
        ahead = -position / np.linalg.norm(position)
        across = np.array([-ahead[2], 0, ahead[0]]) / math.hypot(ahead[0], ahead[2])
        axes, (width, height) = np.array([across, np.cross(ahead, across), ahead]), self.size
        camera = _render.Camera(
            position=position,
            axes=axes,
            focal=self._focal,
            principal=((width - 1) / 2, (height - 1) / 2),
            distortion=0,
            width=width,
            height=height,
            first_column=0,
            end_column=width,
            leds=[] if sources is None else sources,
        )
        return camera, axes

    def _filled(self, points: Floats) -> NDArray[np.float32]:
        """How much of each pixel the points' convex hull covers."""
        cover = np.zeros(self.size[::-1], np.float32)
        if len(points) >= 3:
            left, top = np.maximum(points.min(axis=0) - 1, 0).astype(int)
            part = cover[top : int(points[:, 1].max()) + 3, left : int(points[:, 0].max()) + 3]
            fine = np.zeros(np.multiply(part.shape, _FINE), np.float32)
            hull = cv2.convexHull(np.rint((points - (left, top) + 0.5) * _FINE - 0.5).astype(np.int32))
            part[:] = cv2.resize(cv2.fillConvexPoly(fine, hull, (1,)), part.shape[::-1], interpolation=cv2.INTER_AREA)
        return cover


def _towards(left: float, up: float) -> Floats:
    yaw, pitch = math.radians(left), math.radians(up)
    return np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])
