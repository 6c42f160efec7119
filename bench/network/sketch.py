"""Quick, flat drawings of eyes, far more varied than any one camera's: what the ring network mostly learns from.

Nothing here is physical. Every size, grey level and fault is drawn from a range wider than real pictures have, so that
what all pupils share is the only thing left to learn. Lengths are pixels, and the drawing's own frame has the eye's
corners on its u axis and the upper lid towards negative v.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from eyes.maths.arrays import Image

Oval = tuple[float, float, float, float, float]  # x, y, a, b, degrees
Field = np.ndarray


@dataclass
class Example:
    image: Image
    pupil: Oval
    shown: Field | float  # 1 where a pupil would show and 0 under lids, or just the share of it that shows
    openness: float
    decoys: list[Oval]  # dark shapes that are not the pupil


_NOISE = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)


class Sketch:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.radius = r = self.spread(4.5, 34)
        close_up = r > 12 and self.chance(0.12)
        self.side = side = int(np.clip(r * (self.spread(2.5, 6) if close_up else self.spread(6, 14)), 56, 224))
        self.y, self.x = np.mgrid[:side, :side].astype(np.float32)
        at_border = self.chance(0.16)
        self.centre = side * (0.5 + self.rng.uniform(-0.2, 0.2, 2))
        if at_border:
            self.centre[self.rng.integers(2)] = r * self.between(-0.5, 1.2)
            if self.chance(0.45):  # a corner
                self.centre[self.centre.argmax()] = r * self.between(0.2, 1.5)
        self.roll = self.between(0, 2 * np.pi)
        self.u, self.v = self.turned(*self.centre.tolist(), self.roll)
        self.plain = self.chance(0.16)  # a diagram: flat greys and nothing but the eye
        self.detail = 0.0 if self.plain or self.chance(0.15) else self.between(0.3, 1)
        self.iris = r * self.spread(1.25, 5)
        self.decoys: list[Oval] = []

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def spread(self, low: float, high: float) -> float:
        return low * (high / low) ** self.rng.random()

    def softness(self, most: float) -> float:
        return 0.8 if self.plain and self.chance(0.7) else self.spread(0.8, most + 1)

    def turned(self, x: float, y: float, angle: float) -> tuple[Field, Field]:
        cos, sin, dx, dy = float(np.cos(angle)), float(np.sin(angle)), self.x - x, self.y - y
        return dx * cos + dy * sin, dy * cos - dx * sin

    def place(self, u: float, v: float) -> tuple[float, float]:
        cos, sin = np.cos(self.roll), np.sin(self.roll)
        return float(self.centre[0] + u * cos - v * sin), float(self.centre[1] + u * sin + v * cos)

    def reach(self, oval: Oval) -> Field:
        along, across = self.turned(oval[0], oval[1], np.radians(oval[4]))
        return cv2.magnitude(along / oval[2], across / oval[3])

    def grain(self, size: float, stretch: float = 1.0) -> Field:
        """Smooth noise of unit spread, with features about `size` pixels wide."""
        rows, columns = (min(int(self.side / step) + 2, 512) for step in (size * stretch, size))
        top, left = self.rng.integers(512, size=2)
        return cv2.resize(
            _NOISE[top : top + rows, left : left + columns], (self.side,) * 2, interpolation=cv2.INTER_CUBIC
        )

    def draw(self) -> Example:
        iris_grey = self.spread(0.14, 0.7)
        dark = iris_grey * (self.between(0.6, 0.95) if self.chance(0.33) else self.between(0.03, 0.65))
        skin_grey = iris_grey * self.spread(0.9, 3.5)
        picture, pupil, iris = self.eyeball(dark, iris_grey)
        shown, openness = np.ones_like(picture), 1.0
        if self.chance(0.025):  # no eye at all, only blotches
            blotches = cv2.GaussianBlur(self.grain(self.radius / 2), (0, 0), self.radius * self.between(0.2, 0.7))
            picture = np.maximum(skin_grey * (1 + self.between(0.05, 0.35) * blotches / blotches.std()), 0)
            return Example(self.photographed(picture, 0.2), pupil, 0 * shown, 0.0, [])
        if not self.plain or self.chance(0.6):
            picture, shown, openness = self.lids(picture, dark, skin_grey)
            self.decoys.append(iris)
            self.spots(picture, dark)
        if not self.plain:
            picture *= self.lighting()
        if self.chance(0.3 if self.plain else 0.06):
            self.shade(picture, shown, dark)
        self.reflections(picture, shown)
        if not self.plain and self.chance(0.12):
            covered = self.x < self.between(0, 0.4) * self.side
            picture[covered], shown[covered] = 0, 0
        return Example(self.photographed(picture, iris_grey - dark), pupil, shown, openness, self.decoys)

    def eyeball(self, dark: float, iris_grey: float) -> tuple[Field, Oval, Oval]:
        r, ratio = (
            self.radius,
            self.between(max(0.28, 2.5 / self.radius), 0.7) if self.chance(0.2) else self.between(0.7, 1),
        )
        angle = (np.degrees(self.roll) + 90 + 25 * self.rng.normal()) if self.chance(0.5) else self.between(0, 180)
        pupil = (*self.centre.tolist(), r, r * ratio, float(angle))
        tilt = np.radians(angle) - self.roll
        self.depth = r * float(np.hypot(np.sin(tilt), ratio * np.cos(tilt)))  # from the centre to the top
        off = (self.iris - r) * ratio * (0.06 + 0.5 * (1 - ratio)) * self.rng.uniform(-1, 1, 2)
        iris = (*(self.centre + off).tolist(), self.iris, self.iris * ratio * self.between(0.9, 1), float(angle))
        in_pupil, in_iris = self.reach(pupil), self.reach(iris)
        if not self.plain:
            in_pupil *= 1 + self.between(0, 0.018) * self.grain(r * self.between(0.4, 1.2))
        bearing = (cv2.phase(self.u, self.v) * self.between(4, 16)).astype(np.float32)
        fibres = cv2.remap(
            _NOISE,
            bearing + int(self.rng.integers(800)),
            in_iris * self.between(1, 9),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_WRAP,
        )
        pattern = self.between(0, 0.14) * fibres + self.between(0, 0.08) * self.grain(r * self.spread(0.2, 1.5) + 1)
        pattern += self.between(-0.25, 0.3) * bump((in_pupil - self.between(1.2, 1.9)) / self.between(0.1, 0.5))
        pattern -= self.between(-0.1, 0.4) * bump((in_iris - 0.95) / self.between(0.08, 0.3))
        picture = dark + (iris_grey - dark) * np.maximum(
            1 + self.detail * pattern * min(iris_grey / (iris_grey - dark), 2.5), 0.35
        )
        if not self.plain or self.chance(0.65):
            white = iris_grey * self.spread(1, 4) * (1 + 0.05 * self.detail * self.grain(self.iris / 2))
            blend(picture, white, ramp((in_iris - 1) * self.iris, self.softness(0.3 * self.iris)))
        haze = (
            self.detail
            * (iris_grey - dark)
            * self.between(0, 0.2) ** 1.3
            * (self.u / r * self.rng.normal() + self.v / r * self.rng.normal())
        )
        blend(picture, dark + haze, ramp((1 - in_pupil) * r * ratio**0.5, self.softness(0.15 * r)))
        return picture, pupil, iris

    def lids(self, picture: Field, dark: float, skin_grey: float) -> tuple[Field, Field, float]:
        r, iris = self.radius, self.iris
        kind = self.rng.choice(4, p=[0.33, 0.35, 0.14, 0.18])  # open, cutting the pupil, only iris shows, shut
        bottom = iris * self.between(0.55, 1.3) if self.chance(0.8) else self.depth * self.between(0.3, 1.5)
        top = -[
            max(iris * self.between(0.5, 1.3), r),
            self.depth * self.between(-0.5, 1.1),
            -self.depth * self.between(0.8, 1.8),
            -bottom - 1,
        ][kind]
        half_width = iris * self.between(1.6, 3)
        middle = half_width * self.between(-0.6, 0.6)
        arch = (1 - ((self.u - middle) / half_width) ** 2) / (1 - (middle / half_width) ** 2)
        level = bottom - max(bottom - top, iris * 0.5) * self.between(0.1, 0.7)
        wobble = self.detail * self.between(0, 0.08) * r * self.grain(r * self.spread(0.2, 1.5) + 1)
        below_top, above_bottom = (
            self.v - level - (top - level) * arch + wobble,
            level + (bottom - level) * arch - self.v,
        )
        softness = r * self.spread(0.2, 1.3) if self.chance(0.33) and not self.plain else self.softness(0.25 * r)
        shown = ramp(below_top, softness) * ramp(above_bottom, self.softness(0.4 * r))
        skin = skin_grey * (
            1
            + self.detail
            * (
                self.between(0, 0.07) * self.grain(self.spread(1.2, 4))
                + self.between(0, 0.1) * self.grain(iris * self.spread(0.2, 1))
            )
        )
        if not self.plain:
            picture *= 1 - self.between(0, 0.6) ** 2 * 1.6 * bump(below_top / (iris * self.spread(0.1, 0.7)))
            skin *= 1 - self.between(0, 0.5) * bump(
                (below_top + iris * self.between(0.4, 1.3)) / (iris * self.spread(0.05, 0.3))
            )
            skin *= 1 + self.between(-0.2, 0.4) * bump(above_bottom / (iris * self.spread(0.1, 0.3)) + 0.7)
        blend(picture, skin, 1 - shown)
        if not self.plain or self.chance(0.6):
            hair = dark * self.between(0.5, 1.5) if self.chance(0.6) else skin_grey * self.between(0.3, 0.8)
            along = ramp(arch + 0.1, 0.4)
            for depth, share in ((below_top, 0.65), (above_bottom, 0.2)):
                if self.chance(share):
                    width = iris * self.spread(0.04, 0.45)
                    patchy = 1 + self.between(0, 0.7) * self.grain(self.spread(1.5, 1.5 * r), self.spread(0.4, 2.5))
                    liner = np.clip(
                        self.between(0.4, 1.6) * bump(depth / width + self.between(0.4, 1.2)) * patchy * along, 0, 1
                    )
                    blend(picture, hair, liner)
                    shown *= 1 - liner
            for edge, outward, share in ((top, -1, 0.8), (bottom, 1, 0.4)):
                if self.chance(share / (1 + self.plain)):
                    hanging = outward < 0 and self.chance(0.35 if kind == 0 else 0.7)
                    lashes = self.lashes(edge, level, middle, half_width, -outward if hanging else outward)
                    blend(picture, hair if self.chance(0.8) else skin_grey * self.between(0.7, 1.2), lashes)
                    shown *= 1 - 0.7 * lashes
        return picture, shown, float(np.clip((bottom - top) / (1.6 * iris), 0, 1))

    def lashes(self, edge: float, level: float, middle: float, half_width: float, direction: int) -> Field:
        count = int(self.spread(10, 160))
        along = self.rng.uniform(-0.9, 0.9, (count, 1))
        lengths = self.iris * self.spread(0.15, 1.1) * self.rng.uniform(0.4, 1, (count, 1))
        lean = (
            along * self.between(0, 1)
            + self.between(-0.7, 0.7)
            + self.between(0.05, 0.4) * self.rng.normal(size=(count, 1))
        )
        steps = np.linspace(0, 1, 4)
        u = middle + along * half_width + lengths * lean * steps * (0.4 + 0.6 * steps)
        v = level + (edge - level) * (1 - along**2) / (1 - (middle / half_width) ** 2) + direction * lengths * steps
        cos, sin = np.cos(self.roll), np.sin(self.roll)
        lines = np.stack([u * cos - v * sin, u * sin + v * cos], -1) + self.centre
        layer = np.zeros((self.side, self.side), np.uint8)
        cv2.polylines(
            layer,
            list((lines * 16).astype(np.int32)),
            False,
            255,
            max(1, round(self.iris * self.spread(0.01, 0.06))),
            cv2.LINE_AA,
            4,
        )
        return cv2.GaussianBlur(
            layer.astype(np.float32) * (self.between(0.3, 1) / 255), (0, 0), self.spread(0.4, 0.1 * self.radius + 0.5)
        )

    def spots(self, picture: Field, dark: float) -> None:
        """Moles, dirt on the lens and the shadow in the eye's corner."""
        for _ in range(self.rng.poisson(0.8)):
            size, bearing = max(self.radius * self.spread(0.3, 1.2), 2.5), self.between(0, 2 * np.pi)
            away = self.iris + size * self.between(1, 2) + self.side * self.between(0, 0.25)
            spot = (
                *self.place(away * np.cos(bearing), away * np.sin(bearing)),
                size,
                size * self.between(0.45, 1),
                self.between(0, 180),
            )
            reach, softness = self.reach(spot), self.softness(0.2 * size) / size
            inside = min(*spot[:2], self.side - max(spot[:2])) > 2 * size  # else too little tells it from a pupil
            if not (inside and (self.plain or self.chance(0.15))):
                reach *= 1 + self.between(0, 0.25) * self.grain(size * self.between(0.6, 1.5))
                softness = self.spread(0.25, 1.6)
            blend(picture, dark * self.between(0.6, 1.3), min(self.between(0.6, 1.3), 1) * ramp(1 - reach, softness))
            self.decoys.append(spot)

    def shade(self, picture: Field, shown: Field, dark: float) -> None:
        """As dark as the pupil, with an edge that may cross it."""
        towards, _ = self.turned(*self.centre.tolist(), self.between(0, 2 * np.pi))
        share = ramp(towards - self.radius * self.between(0.2, 3), self.radius * self.spread(0.2, 4))
        blend(picture, dark * self.between(0.4, 1.2), share)
        shown *= np.minimum(4 * (1 - share), 1)

    def lighting(self) -> Field:
        light = np.exp(self.between(0, 0.25) * self.grain(self.side * self.spread(0.3, 1)))
        if self.chance(0.35):  # shade that reaches the pupil from one side
            towards, _ = self.turned(*self.centre.tolist(), self.between(0, 2 * np.pi))
            light *= 1 - self.between(0.5, 0.97) * ramp(
                towards - self.radius * self.between(0, 4), self.radius * self.spread(1.5, 9)
            )
        if self.chance(0.35):  # the lens's rim
            middle = self.side * (0.5 + self.rng.uniform(-0.15, 0.15, 2))
            reach = self.reach((*middle.tolist(), self.side / 2, self.side / 2, 0))
            light *= 1 - self.between(0.3, 1) * ramp(reach - self.between(0.9, 1.4), self.spread(0.1, 1))
        return light

    def glint_places(self, smallness: float) -> np.ndarray:
        """As u + iv: none, a ring of LEDs, or scattered."""
        if self.chance(0.2):
            return np.zeros(0, complex)
        if smallness > 4.5 and self.chance(0.35):
            count, width = self.rng.integers(3, 11), self.radius * self.spread(0.35, 1.5)
            turns = np.arange(min(count, int(1.7 * width * smallness / self.radius)))
            ring = width * np.exp(1j * (2 * np.pi * turns / len(turns) + self.between(0, 7)))
            return ring + 0.6 * self.radius * complex(*self.rng.normal(size=2))
        count = int(self.spread(1, 1 + min(10, 0.1 * smallness**2 + 0.5)))
        on_edge, anywhere = self.radius * self.rng.uniform(0.7, 1.2, count), self.rng.uniform(0, 0.9 * self.iris, count)
        return np.where(self.rng.random(count) < 0.3, on_edge, anywhere) * np.exp(7j * self.rng.random(count))

    def reflections(self, picture: Field, shown: Field) -> None:
        layer, r = np.zeros(picture.shape, np.uint8), self.radius
        size = max(r * self.spread(0.04, 0.32), 0.6)
        for place in self.glint_places(r / size):
            own = size * self.between(0.7, 1.3)
            shape = self.place(place.real, place.imag), (2 * own * self.spread(1, 1.7), 2 * own), self.between(0, 180)
            cv2.ellipse(layer, shape, 255, -1, cv2.LINE_AA)
        glints = layer.astype(np.float32) * shown * (self.spread(0.6, 3) / 255)
        picture += glints + self.between(0, 0.5) * cv2.blur(glints, (int(3 * size) | 1,) * 2)
        if self.chance(0.2):  # wet or oily skin
            picture += np.maximum(self.grain(self.spread(1.5, 5)) - self.between(1.5, 2.8), 0) * (1 - shown)
        if not self.plain and self.chance(0.1):  # spectacles
            size = r * self.spread(0.4, 2.5)
            glare = ramp(
                1
                - self.reach(
                    (
                        *self.place(*(1.8 * r * self.rng.normal(size=2))),
                        size,
                        size * self.between(0.3, 1),
                        self.between(0, 180),
                    )
                ),
                self.spread(0.1, 1),
            )
            strength = self.spread(0.05, 1.5)
            picture += strength * glare
            shown *= 1 - min(1.0, max(strength - 0.3, 0) * 2) * glare

    def photographed(self, picture: Field, contrast: float) -> Image:
        r = self.radius
        if self.chance(0.12):
            length = int(r * self.between(0.2, 0.8)) | 1
            picture = cv2.blur(picture, (length, 1) if self.chance(0.5) else (1, length))
        blur = r * self.between(0.08, 0.33) if self.chance(0.1 if self.plain else 0.3) else self.spread(0.3, 1.3)
        gain, gamma = self.spread(90, 350) if self.chance(0.9) else self.spread(35, 90), self.between(0.7, 1.2)
        grey = cv2.pow(np.maximum(cv2.GaussianBlur(picture, (0, 0), blur), 0), gamma) * gain
        grey += self.between(0, 110) if self.chance(0.33) else self.between(0, 8)
        if not self.chance(0.5 if self.plain else 0.08):
            noise = min(self.spread(0.4, 14), contrast * gain * self.between(0.1, 0.5))
            top, left = self.rng.integers(768, size=2)
            speckle = (
                _NOISE[top : top + self.side, left : left + self.side]
                if self.chance(0.7)
                else self.grain(self.between(1, 2.5))
            )
            grey += noise * speckle * (np.sqrt(grey / 60) if self.chance(0.5) else 1)
        image = np.clip(grey + 0.5, 0, 255).astype(np.uint8)
        if not self.plain and self.chance(0.2):  # a cheap video: few pixels, starved of bits, and its blocks smoothed
            side = int(self.side / self.spread(1, max(r / 5, 1)))
            small = compressed(cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA), self.spread(12, 60))
            small = cv2.GaussianBlur(small, (0, 0), self.between(0.4, 1.2))
            return cv2.resize(small, image.shape, interpolation=cv2.INTER_CUBIC)
        return compressed(image, self.between(15, 90)) if self.chance(0.2) else image


def compressed(image: Image, quality: float) -> Image:
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1], 0)


def ramp(distance: Field, width: float) -> Field:
    """0 well below zero, 1 well above."""
    share = np.clip(distance * (1 / (1.3 * width)) + 0.5, 0, 1)
    return share * share * (3 - 2 * share)


def bump(distance: Field) -> Field:
    return np.exp(-np.minimum(distance * distance, 30))


def blend(picture: Field, other: Field | float, share: Field) -> None:
    picture += (other - picture) * share
