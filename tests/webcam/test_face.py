import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from eyes import EyesError
from eyes.webcam import Embedder, Face, FaceFinder, FeatureReader, eye_strip, measure, strip_box


def test_the_astronaut_has_the_reference_values(face, data):
    reference = np.loadtxt(data / "face-landmarker" / "astronaut_landmarks.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(512 * face.landmarks, 512 * reference, atol=0.05)
    np.testing.assert_allclose(face.points[[468, 473]], [(203.47, 101.13), (246.03, 103.52)], atol=0.02)
    assert strip_box(face) == (186, 89, 264, 113)
    np.testing.assert_allclose(measure(face)[:6], [-0.060, -0.043, 0.354, 0.011, -0.043, 0.352], atol=0.001)
    np.testing.assert_allclose(measure(face)[6:], [14.9, 0.65, -3.5], atol=0.05)


def test_head_angles_are_scipys(face):
    from scipy.spatial.transform import Rotation

    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", [20, -35, 50], degrees=True).as_matrix() * [1.1, 0.9, 1.3]
    np.testing.assert_allclose(measure(Face(face.landmarks, pose, face.size))[6:], [20, -35, 50])


def test_the_strip_is_grey_before_it_is_resized(astronaut, face):
    blue, green, red = np.moveaxis(astronaut[89:113, 186:264].astype(int), 2, 0)
    grey = ((9798 * red + 19235 * green + 3735 * blue + 16384) >> 15).astype(np.uint8)
    expected = cv2.createCLAHE(2.0, (8, 8)).apply(cv2.resize(grey, (144, 36)))
    np.testing.assert_allclose(eye_strip(astronaut, face), expected, atol=3)
    assert eye_strip(astronaut, Face(face.landmarks + 2, face.pose, face.size)) is None


@pytest.mark.parametrize("weighted", [True, False])
def test_both_published_contracts_run(embedding_model, weighted):
    embedding, weight = Embedder(embedding_model(weighted)).embed(np.full((36, 144), 100, np.uint8))
    assert embedding.shape == (128,)
    assert weight == pytest.approx(1 / (1 + np.exp(-100 * 36 * 144 * 4e-6)) if weighted else 1, abs=1e-4)  # 0 to 255


def test_frames_without_readable_eyes_say_why(astronaut, face_model):
    with FeatureReader("geometry", face_model=face_model) as reader:
        assert reader.read(0, np.zeros((90, 160), np.uint8)) == "no face"
        assert reader.read(0, astronaut.astype(np.uint16) << 8).features.shape == (10,)
        assert "outside" in reader.read(0, astronaut[:, :252])
        with pytest.raises(EyesError, match="uint8"):
            reader.read(1, astronaut / 255)
    with FeatureReader("reflection", face_model=face_model) as reader:
        assert "too small" in reader.read(0, astronaut)


def test_a_wrong_model_is_named(face_model, photo):
    pytest.importorskip("onnxruntime")
    for load in (FaceFinder, Embedder):
        with pytest.raises(EyesError, match=r"astronaut\.png: not "):
            load(photo)


def test_the_models_print_nothing_and_leave_no_telemetry(face_model, embedding_model, tmp_path):
    models = f"face_model={str(face_model)!r}, embedding_model={str(embedding_model())!r}"
    # onnxruntime also keeps quiet where it sees the variables of a build server, so only a few are passed on.
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ} | {"HOME": str(tmp_path)}
    code = f"import eyes; left_open = eyes.webcam.FeatureReader({models})"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    assert not list(tmp_path.rglob("*Microsoft*"))


def test_a_sample_names_its_frames_shape_and_its_model(astronaut, face, face_model, embedding_model):
    def source(model, width, height):
        with FeatureReader(face_model=face_model, embedding_model=model) as reader:
            return reader.describe(0, astronaut, Face(face.landmarks / 4, face.pose, (width, height))).source

    one, other = embedding_model(), embedding_model(weighted=False)
    assert source(one, 1280, 720) == source(one, 848, 480) != source(other, 1280, 720)
    assert source(one, 480, 640).startswith("3:4 frames")
