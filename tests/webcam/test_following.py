"""Whose face is read, and when: through MediaPipe, on the simulated sitter."""

import cv2
import numpy as np
import pytest

from eyes.sim.face import FacePuppet, HeadPose
from eyes.webcam import CALIBRATION_DOTS, WebcamTracker, contact
from eyes.webcam.following import FaceReader, Lid
from eyes.webcam.measurements import EYE_LANDMARKS


@pytest.fixture(scope="module")
def puppet(astronaut, face):
    return FacePuppet(astronaut, face, size=(480, 480))


def lowered_lids(frame, face, share):
    """Stretches each upper lid over that share of the eye."""
    frame, before = frame.copy(), frame
    for eye in EYE_LANDMARKS:
        (left, level), (right, _), (_, upper), (_, lower) = face.points[list(eye)]
        for x in range(int(left) + 1, int(right) + 1):
            arch = 4 * (x - left) * (right - x) / (right - left) ** 2
            top, edge = int(upper - 0.3 * (right - left)), level + (upper - level) * arch + 1
            rows = np.arange(top, int(new := edge + share * arch * (lower - upper)) + 1)
            frame[rows, x] = before[np.interp(rows, [top, new - 2, new], [top, edge - 2, edge]).round().astype(int), x]
    return frame


def pair(puppet, left, right):
    """Two sitters at those distances; None leaves a seat empty."""
    seats = [puppet.render((0.5, 0.5), HeadPose(distance=at or 55))[:, 80:400] * bool(at) for at in (left, right)]
    return np.hstack(seats)


def test_a_blink_is_a_gap_and_not_a_look_down(puppet, face_model):
    with WebcamTracker("geometry", face_model=face_model) as tracker:
        clock = iter(np.arange(100) / 30)
        for dot in CALIBRATION_DOTS:
            for _ in range(2):
                tracker.feed(t := next(clock), puppet.render(dot))
            tracker.add_dot(t, t, *dot)
        tracker.fit_calibration()
        for _ in range(6):
            before = tracker.feed(next(clock), frame := puppet.render((0.3, 0.3)))
        face, lids = tracker.reader.faces.face, [0.7, 1, 1, 0.8, 0.6, 0.45, 0.3, 0.2, 0.1, 0, 0, 0, 0, 0, 0]
        gazes = [tracker.feed(next(clock), lowered_lids(frame, face, share)) for share in lids]
    assert not any(gazes[:6])
    assert all(gazes[-3:])
    assert max(abs(gaze.y - before.y) for gaze in gazes if gaze) < 0.2


@pytest.mark.parametrize(
    ("gaps", "blinks"),
    [
        ([0.35, 0.33, 0.36, 0.31, 0.35], [0] * 5),
        ([0.35, 0.25, 0.25, 0.25, 0.25, 0.25, 0.35], [0, 1, 1, 1, 0, 0, 0]),  # a look down
        ([0.35] + [0.16] * 50 + [0.35], [0] + [1] * 50 + [0]),  # shut, though the landmarks leave a gap
        ([0.17] * 5, [0] * 5),  # narrow eyes
        ([0.5] + [0.22] * 5, [0, 1, 1, 1, 0, 0]),  # another person
        ([np.nan, 0.05, 0.3], [1, 1, 0]),
    ],
)
def test_lids_that_stay_low_are_no_blink_unless_nearly_shut(gaps, blinks):
    lid = Lid()
    assert [lid.blinks(index / 8, gap) for index, gap in enumerate(gaps)] == blinks


def test_a_photo_gives_the_clearly_nearer_face_or_none(puppet, face_model):
    with FaceReader(face_model) as faces:
        assert faces.read(pair(puppet, 42, 60)).spot(1).real < 320
        assert faces.read(pair(puppet, 60, 42)).spot(1).real > 320
        assert faces.read(pair(puppet, 45, 46)) == "two faces are about equally near"


def test_a_video_keeps_to_one_person(puppet, face_model):
    scenes = [(46, None), (46, 44), (46, 44), (None, 44), (None, 44), (46, 44), (46, 44)]
    with FaceReader(face_model, video=True) as faces:
        found = [faces.read(pair(puppet, *scene)) for scene in scenes]
    seen = [face if isinstance(face, str) else face.spot(1).real < 320 for face in found]
    assert seen == [True] * 3 + ["only a bystander's face"] * 2 + [True] * 2


def test_one_face_that_is_reported_twice_is_no_bystander(astronaut, face_model, monkeypatch):
    from mediapipe.tasks.python.vision import FaceLandmarker

    def twice(*arguments, detect=FaceLandmarker.detect):
        found = detect(*arguments)
        found.face_landmarks *= 2
        found.facial_transformation_matrixes *= 2
        return found

    monkeypatch.setattr(FaceLandmarker, "detect", twice)
    with FaceReader(face_model) as faces:
        assert faces.read(astronaut) is faces.face


def test_photos_are_turned_as_their_tags_say_and_every_page_counts(astronaut, face_model, tmp_path):
    from PIL import Image

    sideways = Image.fromarray(astronaut[..., ::-1]).rotate(90)
    sideways.save(tmp_path / "sideways.png")
    (tags := Image.Exif())[274] = 6
    sideways.save(tmp_path / "tagged.jpg", exif=tags, quality=95)
    cv2.imwritemulti(str(tmp_path / "stack.tif"), [0 * astronaut, astronaut])
    names = ["sideways.png", "tagged.jpg", "stack.tif", "lost.tif"]
    table = contact.measure_images([tmp_path / name for name in names], face_model)
    assert [file.rpartition("/")[2] for file in table["file"]] == [*names[:3], "stack.tif#2", names[3]]
    assert [why[:12] for why in table["why"]] == ["the face is ", "", "no face", "", "No such file"]
    np.testing.assert_allclose(table["right_iris_x"][[1, 3]], -0.06, atol=0.01)
