"""The options that the webcam's and eye contact's commands share."""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyes.errors import EyesError

if TYPE_CHECKING:
    from eyes.webcam import WebcamTracker

LARGEST_FRAME = 4096  # pixels a side, asked of a camera or rendered


class Features(StrEnum):
    embedding = "embedding"
    geometry = "geometry"
    reflection = "reflection"


FeaturesOption = Annotated[
    Features | None, typer.Option(case_sensitive=False, help="By default the calibration's, or else embedding.")
]
FaceModel = Annotated[Path | None, typer.Option(help="MediaPipe's face_landmarker.task; downloaded if not given.")]
EmbeddingModel = Annotated[Path | None, typer.Option(help="saccade.js's eye_embedding.onnx; downloaded if not given.")]
Calibration = Annotated[Path | None, typer.Option(help="A saved calibration to start from.")]
SaveCalibration = Annotated[Path | None, typer.Option(help="Save the calibration here (JSON).")]
GazeFile = Annotated[Path | None, typer.Option("--output", "-o", help="Write every frame's gaze here (CSV).")]
TableFile = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write the table here (CSV), and not to the terminal.")
]
Smoothing = Annotated[int, typer.Option(help="Frames that are averaged.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")]
CameraName = Annotated[str, typer.Option(help="A camera's number or /dev path, or an MJPEG address.")]
Size = Annotated[str, typer.Option(metavar="WxH", help="Of the frames, in pixels.")]
Rate = Annotated[float, typer.Option(min=1, max=240, help="Frames a second.")]
Demo = Annotated[Path | None, typer.Option(metavar="PHOTO", help="In place of a camera, animate this face.")]
Pace = Annotated[float, typer.Option(min=0.1, max=10, help="Scales how long each dot stays.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")]


def parse_size(option: str, text: str, largest: int = LARGEST_FRAME) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,5})\s*[x\N{MULTIPLICATION SIGN}*,]\s*(\d{1,5})\s*", text, re.IGNORECASE)
    size = (int(match[1]), int(match[2])) if match else (0, 0)
    if not 64 <= min(size) <= max(size) <= largest:
        raise EyesError(f"{option} takes two sides of 64 to {largest} pixels, such as 1920x1080, not {text!r}")
    return size


def make_tracker(
    features: str | None, saved: Path | None, smoothing: int, face_model: Path | None, embedding_model: Path | None
) -> "WebcamTracker":
    from eyes.webcam import ScreenCalibration, WebcamTracker

    calibration = ScreenCalibration.load(saved) if saved else None
    if calibration and features and features != calibration.features:
        raise EyesError(f"{saved}: it is for the {calibration.features} features, not {features}")
    return WebcamTracker(
        str(features or Features.embedding),
        calibration=calibration,
        smoothing=smoothing,
        face_model=face_model,
        embedding_model=embedding_model,
    )
