"""The strip across both eyes, and saccade.js's embedding of it."""

import hashlib
import os

import cv2
import numpy as np

from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.io.downloads import Download
from eyes.io.files import PathLike
from eyes.maths.arrays import Floats, Image
from eyes.webcam.landmarks import Face, as_bgr

EMBEDDING_MODEL = Download(
    "eye_embedding.onnx",
    "https://saccade.jspsych.org/models/eye-embedding/1.0.0/eye_embedding.onnx",
    (  # two files were published as 1.0.0; the first also gives each frame a weight
        "5a1a111e37f97bd50fcffccbf6498bf377700d27cd4e3ea5bc5d237541a3c73a",
        "c323131f766097194503fc048c4a64c5ac771f8dd281eefd07239ee89fcaebf7",
    ),
    "webcam",
)
STRIP_SIZE = (144, 36)
_MARGIN = 0.01  # of the picture


def strip_box(face: Face) -> tuple[int, int, int, int]:
    """The strip's left, top, right and bottom in the picture; right and bottom are exclusive."""
    x, y = face.landmarks[:, 0], face.landmarks[:, 1]
    box = x[226] - _MARGIN, min(y[27], y[257]) - _MARGIN, x[446] + _MARGIN, max(y[23], y[253]) + _MARGIN
    left, top, right, bottom = (min(max(int(v * side), 0), side) for v, side in zip(box, face.size * 2, strict=True))
    return left, top, right, bottom


def eye_strip(image: Image, face: Face) -> Image | None:
    """The embedding's whole input: both eyes, grey, 144 x 36 and equalised. None if the box is empty."""
    left, top, right, bottom = strip_box(face)
    if right <= left or bottom <= top:
        return None
    grey = cv2.cvtColor(as_bgr(image[top:bottom, left:right]), cv2.COLOR_BGR2GRAY)
    strip = cv2.resize(grey, STRIP_SIZE, interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.createCLAHE(2.0, (8, 8)).apply(strip), np.uint8)


class Embedder:
    """Runs an ONNX model from `eye_image` [1, 36, 144, 1] to `embedding` [1, N] and, optionally, `cal_weight`."""

    def __init__(self, model: PathLike | None = None) -> None:
        # Its builds report to Microsoft, and keep an identifier in the user's cache, unless told before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        with needs_extra("webcam"):
            import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case the caller had loaded it already
        try:
            path = EMBEDDING_MODEL.fetch(model)
        except EyesError as error:
            raise EyesError(f"{error}. The geometry features (--features geometry) need no such model") from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would spin between frames
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
            weighted = any(output.name == "cal_weight" for output in self._session.get_outputs())
            self._outputs = ["embedding", "cal_weight"] if weighted else ["embedding"]
            self.embed(np.zeros(STRIP_SIZE[::-1], np.uint8))
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise EyesError(
                f"{path}: not an ONNX model from eye_image [1, 36, 144, 1] to embedding ({str(error)[:200]})"
            ) from error
        self.name = "the published model" if digest in EMBEDDING_MODEL.sha256 else f"model {digest[:8]}"

    def embed(self, strip: Image) -> tuple[Floats, float]:
        """The embedding, and the model's weight for this frame (1 if it gives none)."""
        embedding, *weight = self._session.run(self._outputs, {"eye_image": strip[None, ..., None].astype(np.float32)})
        return embedding.ravel().astype(float), weight[0].item() if weight else 1.0
