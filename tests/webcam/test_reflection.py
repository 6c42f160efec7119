import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes.io.frames import read_image
from eyes.io.read_table import read_table
from eyes.sim.mirror import LIGHTINGS, Lighting, MirrorEye
from eyes.webcam import CALIBRATION_DOTS, Face, FeatureReader, Sample, WebcamTracker, find_iris, find_reflection


@pytest.fixture(scope="module")
def eyes():
    return MirrorEye(51, 0), MirrorEye(51, 1)


def test_the_iris_and_the_corners_are_found_to_a_pixel(eyes):
    frame = eyes[0].render((0.3, 0.3))
    found = find_reflection(frame.image)
    assert math.dist(found.iris[:2], frame.iris) < 1
    assert 2 * found.iris.a == pytest.approx(100, rel=0.1)  # the rim fades over its last 0.8 mm
    assert np.linalg.norm(found.corners[:, None] - frame.corners, axis=2).min(axis=0).max() < 1.2
    assert (found.corners[0] < found.corners[2]).all()


def test_gaze_on_a_phone_is_within_a_centimetre_in_any_light(eyes):
    def offsets(point, lighting):
        return np.ravel([find_reflection(eye.render(point, lighting).image).offset for eye in eyes])

    tracker = WebcamTracker("reflection", screen=(700, 1500))
    for t, dot in enumerate(CALIBRATION_DOTS):
        tracker.feed_sample(t, Sample(t, offsets(dot, None), np.zeros(6)))
        tracker.add_dot(t, t, *dot)
    calibration = tracker.fit_calibration()
    for lighting, point in zip(LIGHTINGS.values(), np.random.default_rng(0).uniform(0.1, 0.9, (7, 2)), strict=True):
        assert np.linalg.norm((calibration.predict(offsets(point, lighting), np.zeros(6)) - point) * (7, 15)) < 1


@pytest.mark.parametrize(
    ("lighting", "cause"),
    [
        (Lighting(screen=0), "no bright screen"),
        (Lighting(screen=0, lamp=(5, 10)), "lamp"),
        (Lighting(screen=0, window=(50, 0)), "window"),
    ],
)
def test_other_lights_are_refused(eyes, lighting, cause):
    assert cause in find_reflection(eyes[1].render((0.5, 0.3), lighting).image).reason


def test_a_small_iris_is_refused():
    assert "iris is too small" in find_reflection(MirrorEye(51, iris_width=30).render((0.5, 0.3)).image).reason


@given(st.integers(1, 90), st.integers(1, 90), st.none() | st.tuples(*[st.floats(-50, 120)] * 3))
def test_noise_of_any_size_has_no_screen(height, width, near):
    assert not find_reflection(np.random.default_rng(height).integers(0, 255, (height, width), np.uint8), near)


def test_a_huge_picture_gives_the_same_iris(eyes):
    frame = eyes[0].render((0.3, 0.3))
    huge, place = cv2.resize(frame.image, None, None, 8, 8), 8 * frame.iris + 3.5
    for near in (None, (*place + 20, 400)):
        assert math.dist(find_iris(huge, near)[:2], place) < 8


def test_a_blank_picture_has_no_iris():
    assert find_iris(np.full((100, 160), 90, np.uint8)) is None


def test_a_pale_iris_is_not_taken_for_its_pupil_and_a_hidden_one_is_refused(data):
    pale, glared = (read_image(data / "eyetab-eyes" / f"{name}.png") for name in ("james2_l", "erroll4_r"))
    iris = find_iris(pale)
    assert (iris.x, iris.y, iris.radius) == pytest.approx((61, 40.5, 20), abs=2.5)  # model-labelled
    assert find_iris(glared) is None


def test_real_eyes_from_the_command(data, command, tmp_path):
    done = command("eyes", "webcam", "reflection", data / "eyetab-eyes", "-o", tmp_path / "found.csv")
    assert done.returncode == 0, done.stderr
    table = read_table(tmp_path / "found.csv", ["iris_width"], ["file", "why"])
    why = {file.rpartition("/")[2][:-4]: reason for file, reason in zip(table["file"], table["why"], strict=True)}
    faint = {"erroll3_r"}  # a dim rectangle that may well be the tablet
    assert {name for name, reason in why.items() if not reason} - faint == {"erroll1_l", "erroll1_r"}
    assert "lamp" in why["erroll10_r"]
    assert "window" in why["andreas1_l"]
    assert np.isfinite(table["iris_width"]).sum() >= 57


def test_overlays_are_drawn_but_never_over_the_input(data, command, tmp_path):
    (tmp_path / "eye.png").write_bytes((data / "eyetab-eyes" / "erroll1_l.png").read_bytes())
    run = ["eyes", "webcam", "reflection", tmp_path / "eye.png", "--overwrite", "--overlays"]
    assert "also an input" in command(*run, tmp_path).stderr
    assert command(*run, tmp_path / "check").returncode == 0
    assert (read_image(tmp_path / "check" / "eye.png")[..., 1] > 240).any()


def test_a_face_with_mirroring_eyes_gives_both_offsets(eyes, face, face_model):
    points = 11 * (face.points - (185, 85))  # the astronaut, with irises about 100 pixels wide
    large = Face(np.column_stack([points / (900, 400), face.landmarks[:, 2]]), face.pose, (900, 400))
    picture, expected = np.zeros((400, 900, 3), np.uint8), []
    for index, eye in enumerate(eyes):
        frame = eye.render((0.2, 0.6))
        left, top = np.rint(large.iris(index)[:2] - frame.iris).astype(int) + 3
        picture[top : top + 210, left : left + 320] = frame.image[..., None]
        expected += find_reflection(frame.image).offset
    with FeatureReader("reflection", face_model=face_model) as reader:
        np.testing.assert_allclose(reader.describe(0, picture, large).features, expected, atol=0.01)
