import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import eyes
from eyes import NoPupil, _core, _vision, sim

AHEAD, SHUT = sim.Pose(), sim.Pose(closure=1)
POSES = [sim.Pose(yaw, pitch, size) for yaw, pitch, size in [(0, 0, 4.5), (15, 8, 3.7), (-15, 5, 6), (5, -8, 5)]]


def miss(pupil, truth):
    return math.dist(pupil[:2], truth[:2]) if pupil else math.inf


def diagram(x, y, a, b, angle, size=(320, 240), pupil=20, ground=130):
    large = np.full((size[1] * 4, size[0] * 4), ground, np.uint8)
    cv2.ellipse(large, ((4 * x + 1.5, 4 * y + 1.5), (8 * a, 8 * b), angle), pupil, -1)
    return cv2.resize(large, size, interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def frame():
    return sim.Rig(1).render(1)


@given(
    st.floats(100, 220),
    st.floats(100, 140),
    st.floats(10, 75),
    st.floats(0.5, 0.9),
    st.floats(0, 179),
    st.integers(0, 115),
)
def test_a_plain_ellipse_is_measured_to_a_fraction_of_a_pixel(x, y, a, ratio, angle, grey):
    pupil = eyes.find_pupil(diagram(x, y, a, a * ratio, angle, pupil=grey))
    assert miss(pupil, (x, y)) < 0.5
    assert (pupil.a, pupil.b, pupil.diameter / 2) == pytest.approx((a, a * ratio, a), abs=0.7)
    assert abs((pupil.angle - angle + 90) % 180 - 90) < 6
    assert pupil.confidence > 0.85


@pytest.mark.parametrize("fault", sim.FAULTS)
def test_each_kind_of_hard_picture(fault):
    misses = []
    for seed in range(40, 43):
        rig = sim.Rig(seed, sim.Options(**sim.FAULTS[fault]))
        for eye in (0, 1):
            finder = eyes.PupilFinder()
            for pose in POSES:
                truth = rig.truth(eye, pose)
                pupil = finder.find(rig.render(eye, pose))
                if truth.visible >= 0.5:
                    misses.append(miss(pupil, truth.pupil) / truth.pupil.a)
    assert len(misses) >= 10
    assert np.median([each for each in misses if each < math.inf]) < 0.06
    assert np.mean(np.array(misses) < 0.3) >= (0.7 if fault == "low contrast" else 0.9)


@pytest.mark.parametrize("seed", range(60, 66))
def test_a_pupil_is_kept_as_it_turns_outward_into_shading(seed):
    rig, misses = sim.Rig(seed, sim.Options(shading=1)), []
    for eye, outward in enumerate((-1, 1)):
        finder = eyes.PupilFinder()
        for pose in (sim.Pose(outward * degrees) for degrees in range(10, 30, 4)):
            misses.append(miss(finder.find(rig.render(eye, pose)), rig.truth(eye, pose).pupil))
    *others, worst = sorted(misses)
    assert max(others) < 1 and worst < 2.5  # glints on the lit side can leave too little of its edge


@pytest.mark.parametrize("seed", range(50, 56))
@pytest.mark.parametrize("rate", [15, 200])
def test_a_blink_never_hands_over_to_the_dark_spot_and_ends_on_the_first_open_frame(seed, rate):
    rig, finder, eye = sim.Rig(seed, sim.Options.device()), eyes.PupilFinder(), seed % 2
    times = iter(np.arange(100) / rate)
    opened, shut = rig.render(eye), rig.render(eye, SHUT)
    for _ in range(8):
        assert miss(finder.find(opened, next(times)), rig.truth(eye).pupil) < 0.5
    assert (finder.blink, finder.reason) == (False, None)
    for t in (next(times), next(times), 3600):
        assert finder.find(shut, t) is None
        assert (finder.blink, finder.reason, finder.openness) == (True, NoPupil.SHUT, 0)
    assert miss(finder.find(rig.render(eye, POSES[2]), 3600.1), rig.truth(eye, POSES[2]).pupil) < 0.5


def test_a_faint_pupil_is_preferred_to_the_plain_iris_around_it():
    for a in (12, 18, 25):
        picture = np.minimum(
            diagram(150, 110, 50, 45, 0, pupil=90, ground=200), diagram(153, 112, a, a, 0, pupil=75, ground=255)
        )
        assert eyes.find_pupil(picture)[:3] == pytest.approx((153, 112, a), abs=0.7)


def test_a_finder_that_starts_on_a_lookalike_leaves_it_for_the_pupil():
    rig, finder = sim.Rig(2), eyes.PupilFinder()
    picture = rig.render(1)
    picture[:70, 70:170] = spot = diagram(50, 35, 13, 13, 0, (100, 70), 10, 90)
    alone = np.full_like(picture, 90)
    alone[:70, 70:170] = spot
    for step in range(10):
        assert miss(finder.find(alone, step / 90), (120, 35)) < 1
    finds = [finder.find(picture, step / 90) for step in range(10, 110)]
    assert miss(finds[-1], rig.truth(1).pupil) < 0.5


def test_openness_falls_with_the_lid():
    rig = sim.Rig(3)
    openness = []
    for closure in np.linspace(0, 1, 9):
        finder = eyes.PupilFinder()
        finder.find(rig.render(1, sim.Pose(closure=closure)))
        openness.append(finder.openness)
    assert openness[0] > 0.85 and openness[-1] == 0
    assert np.diff(openness).max() < 0.05
    assert any(0.2 < value < 0.8 for value in openness)


@pytest.mark.parametrize("leds", [0, 2, 7])
def test_all_glints_are_found_to_a_fraction_of_a_pixel(leds):
    rig = sim.Rig(4, sim.Options(leds=leds))
    found, truth = eyes.find_pupil(rig.render(1)).glints, rig.truth(1).glints
    assert len(found) == len(truth) >= min(leds, 2)
    assert all(min(math.dist(glint, other) for other in found) < 0.3 for glint in truth)


def test_sparkles_on_the_lids_are_seldom_taken_for_glints():
    right = []
    for seed in range(60, 66):
        rig = sim.Rig(seed, sim.Options.device(flicker=0, blobs=False))
        for pose in POSES:
            truth, pupil = rig.truth(1, pose), eyes.find_pupil(rig.render(1, pose))
            right += [any(math.dist(glint, other) < 1 for other in truth.glints) for glint in pupil.glints]
    assert len(right) > 60 and np.mean(right) > 0.9


def test_followed_glints_move_and_vanish_at_once_and_new_ones_soon_appear():
    finder, times = eyes.PupilFinder(), iter(np.arange(100) / 200)
    eye = np.minimum(diagram(160, 120, 20, 18, 0, ground=255), diagram(160, 120, 50, 45, 0, pupil=70))

    def check(places, frames):
        picture = eye
        for x, y in places:
            picture = np.maximum(picture, diagram(x, y, 2, 2, 0, pupil=255, ground=0))
        glints = [finder.find(picture, next(times)).glints for _ in range(frames)][-1]
        assert np.array(glints) == pytest.approx(np.array(places), abs=0.2)

    check([(163, 115), (163, 130)], 3)
    check([(163.5, 114.5), (163.5, 129.5)], 1)
    check([(155, 115), (155, 130)], 1)
    check([(155, 130)], 1)
    check([(155, 130)], 2)
    check([(155, 130), (175, 120)], 9)


def test_the_glint_pair_is_upright_if_it_can_be():
    assert _core.glint_pair([(0, 0), (12, 1), (1, 15)]) == ((0, 0), (1, 15))
    assert _core.glint_pair([(0, 0), (12, 1)]) == ((0, 0), (12, 1))
    assert _core.glint_pair([(0, 0)]) is None


FORMS = {
    "read-only": lambda image: np.frombuffer(image.tobytes(), np.uint8).reshape(image.shape),
    "padded rows": lambda image: np.pad(image, ((0, 0), (0, 13)))[:, :-13],
    "every other byte": lambda image: np.repeat(image, 2, axis=1)[:, ::2],
    "backward rows": lambda image: image[::-1].copy()[::-1],
    "column order": np.asfortranarray,
    "colour": lambda image: np.dstack([image] * 3),
    "with alpha": lambda image: np.dstack([image] * 3 + [np.full_like(image, 255)]),
    "one channel": lambda image: image[..., None],
    "16 bits": lambda image: image.astype(np.uint16) * 257,
    "12 of 16 bits, big-endian": lambda image: (image.astype(np.uint16) * 16).astype(">u2"),
    "float to 1": lambda image: image / 255,
    "float with NaN": lambda image: np.where(image > 0, image.astype(np.float32), np.nan),
    "lists": lambda image: image.tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_image_gives_the_same_pupil(frame, form):
    assert eyes.find_pupil(FORMS[form](frame))[:4] == pytest.approx(eyes.find_pupil(frame)[:4], abs=0.05)


@pytest.mark.parametrize("scale", [0.3, 2.5, 8])
@pytest.mark.parametrize("gain", [0.3, 1.8])
def test_no_size_or_grey_level_is_fixed(frame, scale, gain):
    picture = cv2.resize(
        frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    x, y = (np.array(eyes.find_pupil(frame)[:2]) + 0.5) * scale - 0.5
    assert miss(eyes.find_pupil(cv2.convertScaleAbs(picture, alpha=gain, beta=20)), (x, y)) < 0.4 * max(scale, 1)


def test_pictures_without_an_eye_say_why():
    finder = eyes.PupilFinder()
    for picture, reason in [
        (np.zeros((400, 512), np.uint8), NoPupil.BLANK),
        (np.random.default_rng(0).poisson(4, (400, 512)).astype(np.uint8), NoPupil.BLANK),
        (np.full((400, 512), np.nan), NoPupil.BLANK),
        (np.zeros((0, 0), np.uint8), NoPupil.TOO_SMALL),
        (np.zeros((3, 900), np.uint8), NoPupil.TOO_SMALL),
    ]:
        assert finder.find(picture) is None
        assert (finder.reason, finder.blink) == (reason, False)


@pytest.mark.parametrize("blur", [0.1, 1, 2, 4, 8])
def test_noise_has_no_pupil(blur):
    rng = np.random.default_rng(0)
    for _ in range(10):
        noise = cv2.GaussianBlur(rng.normal(size=(200, 256)), (0, 0), blur)
        assert eyes.find_pupil(np.clip(100 + 25 * noise / noise.std(), 0, 255).astype(np.uint8)) is None


@pytest.mark.parametrize(
    "image", [None, "eye.png", [1, 2], [[1], [2, 3]], np.zeros((9, 9, 5)), np.zeros((9, 9), complex)]
)
def test_what_is_no_image_is_refused(image):
    with pytest.raises(eyes.EyesError, match="image"):
        eyes.find_pupil(image)


@pytest.mark.parametrize("t", ["soon", [1, 2], 1j, 10**400])
def test_what_is_no_time_is_refused(frame, t):
    with pytest.raises(eyes.EyesError, match="time"):
        eyes.PupilFinder().find(frame, t)


def test_a_stack_needs_a_time_for_each_frame(frame):
    stack = np.array([frame, frame])
    assert eyes.PupilFinder().find_all(list(stack), [0, 1]) == eyes.PupilFinder().find_all(stack, np.arange(2))
    for frames, times in [(stack, [0]), (stack, None), (None, [0]), (stack, ["now", "then"]), (["a", "b"], [0, 1])]:
        with pytest.raises(eyes.EyesError):
            eyes.PupilFinder().find_all(frames, times)


def test_an_oversized_image_is_refused():
    with pytest.raises(eyes.EyesError, match="16384"):
        eyes.find_pupil(np.broadcast_to(np.zeros(20000, np.uint8), (20000, 20000)))


@given(
    st.lists(
        arrays(
            st.sampled_from([np.uint8, np.int16, np.float64]),
            array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=70),
        ),
        max_size=3,
    ),
    st.floats(),
)
def test_any_pictures_at_any_times_give_a_sound_answer(pictures, t):
    finder = eyes.PupilFinder()
    for picture in pictures:
        pupil = finder.find(picture, t)
        assert (pupil is None) == (finder.reason is not None)
        assert pupil is None or (np.isfinite(pupil[:6]).all() and pupil.a >= pupil.b > 0 and 0 <= pupil.confidence <= 1)


def test_the_portable_build_agrees_with_the_tuned_one(frame):
    assert _vision.Finder(512).find(frame, None)[:4] == pytest.approx(eyes.find_pupil(frame)[:4], abs=0.02)


@given(st.integers(0, 10_000), st.floats(0.4, 1))
def test_the_ellipse_fit_ignores_scattered_outliers(seed, ratio):
    rng = np.random.default_rng(seed)
    turn = rng.uniform(0, 2 * np.pi, 150)
    points = np.c_[300 + 40 * np.cos(turn), 200 + 40 * ratio * np.sin(turn)] + rng.normal(0, 0.1, (150, 2))
    points[:25] += rng.uniform(3, 15, (25, 1)) * rng.choice([-1, 1], (25, 2))
    *ellipse, inliers = _core.fit_ellipse(points, 0.6)
    assert ellipse[:4] == pytest.approx([300, 200, 40, 40 * ratio], abs=0.25)
    assert inliers[25:].all() and inliers[:25].mean() < 0.4
