import json

import cv2
import numpy as np
import pytest
from hypothesis import strategies as st

from eyes.webcam import CALIBRATION_DOTS, FaceFinder, Sample, WebcamTracker


@pytest.fixture(scope="session")
def face_model(data):
    pytest.importorskip("mediapipe")
    return data / "face-landmarker" / "face_landmarker.task"


@pytest.fixture(scope="session")
def astronaut():
    return pytest.importorskip("skimage.data").astronaut()[..., ::-1]


@pytest.fixture(scope="session")
def photo(astronaut, tmp_path_factory):
    path = tmp_path_factory.mktemp("photo") / "astronaut.png"
    cv2.imwrite(str(path), astronaut)
    return path


@pytest.fixture(scope="session")
def face(astronaut, face_model):
    with FaceFinder(face_model) as finder:
        return finder.find(astronaut)


@pytest.fixture(scope="session")
def embedding_model(tmp_path_factory):
    """Makes a small ONNX file with the published model's contract: random projections of the strip, through tanh."""
    onnx = pytest.importorskip("onnx")
    from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info

    def make(weighted=True):
        projection = np.random.default_rng(0).normal(size=(9, 36, 128))
        projection = np.kron(projection - projection.mean(axis=(0, 1)), np.ones((4, 4, 1))).reshape(-1, 128)
        constants = {"projection": projection / 16_000, "quality": np.full((36 * 144, 1), 4e-6)}
        nodes = [
            make_node("Flatten", ["eye_image"], ["flat"]),
            make_node("MatMul", ["flat", "projection"], ["projected"]),
            make_node("Tanh", ["projected"], ["embedding"]),
            make_node("MatMul", ["flat", "quality"], ["logit"]),
            make_node("Sigmoid", ["logit"], ["cal_weight"]),
        ]
        shapes = {"eye_image": [1, 36, 144, 1], "embedding": [1, 128]} | ({"cal_weight": [1, 1]} if weighted else {})
        ports = [make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in shapes.items()]
        values = [onnx.numpy_helper.from_array(array.astype(np.float32), name) for name, array in constants.items()]
        graph = make_graph(nodes, "embedding", ports[:1], ports[1:], values)
        path = tmp_path_factory.mktemp("model") / "eye_embedding.onnx"
        onnx.save(make_model(graph, opset_imports=[make_opsetid("", 17)], ir_version=8), path)
        return path

    return make


@pytest.fixture(scope="session")
def damaged(tmp_path_factory):
    """Copies a JSON file with one value, at any depth, drawn anew from hypothesis's `data`."""
    path = tmp_path_factory.mktemp("damaged") / "file.json"
    scalars = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3)

    def damage(value, data):
        if not isinstance(value, dict | list) or not data.draw(st.integers(0, 4)):
            return data.draw(scalars | st.lists(scalars, max_size=6))
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value[key] = damage(value[key], data)
        return value

    def write(sample, data):
        path.write_text(json.dumps(damage(json.loads(sample.read_text()), data)))
        return path

    return write


class Viewer:
    """Feeds a tracker samples that are linear in the gaze and the head's turn, with no camera or model."""

    def __init__(self, **options):
        self.tracker, self.source = WebcamTracker("geometry", **options), ""
        self.t, self.drift, self.rng = 0.0, np.zeros(2), np.random.default_rng(0)

    def look(self, x, y, turn=(0, 0), frames=10):
        """Gives the look's (t0, t1, x, y)."""
        t0 = self.t + 0.01
        for _ in range(frames):
            self.t += 1 / 30
            seen = 0.2 * (np.array([x, y]) + self.drift) - 0.004 * np.array(turn)
            features = np.tile(seen, 2) + self.rng.normal(0, 0.001, 4)
            sample = Sample(self.t, features, np.array([*turn, 0, 0, 0, 4.0]), source=self.source)
            self.gaze = self.tracker.feed_sample(self.t, sample)
        return t0, self.t, x, y

    def miss(self, x, y, turn=(0, 0)):
        self.look(x, y, turn)
        return np.hypot(self.gaze.x - x, self.gaze.y - y)

    def show_dots(self):
        for dot in CALIBRATION_DOTS:
            self.tracker.add_dot(*self.look(*dot))


@pytest.fixture
def viewer():
    return Viewer()


@pytest.fixture
def calibrated(viewer):
    viewer.show_dots()
    viewer.tracker.fit_calibration()
    return viewer
