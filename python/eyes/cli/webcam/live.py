"""`eyes webcam live`, and the serving that `eyes contact live` shares."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from eyes.cli.console import say
from eyes.cli.webcam import options
from eyes.cli.webcam.results import check_outputs

if TYPE_CHECKING:
    from eyes.webcam import WebcamTracker


def live(
    camera: options.CameraName = "0",
    output: options.GazeFile = None,
    features: options.FeaturesOption = None,
    calibration: options.Calibration = None,
    save_calibration: options.SaveCalibration = None,
    smoothing: options.Smoothing = 5,
    size: options.Size = "1280x720",
    rate: options.Rate = 30,
    pace: options.Pace = 1.0,
    demo: options.Demo = None,
    port: options.Port = 0,
    face_model: options.FaceModel = None,
    embedding_model: options.EmbeddingModel = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Calibrate, validate and track in a browser. Prints the page's private address.

    Example: eyes webcam live --save-calibration me.json -o gaze.csv
    """
    from eyes.web.webcam import Outputs

    check_outputs([output, save_calibration], [demo, Path(camera)], overwrite)
    check_outputs([output], [calibration], overwrite)
    with options.make_tracker(features, calibration, smoothing, face_model, embedding_model) as tracker:
        outputs = Outputs(gaze=output, calibration=save_calibration)
        serve(tracker, camera, size, rate, demo, face_model, outputs=outputs, pace=pace, port=port)


def serve(
    tracker: "WebcamTracker", camera: str, size: str, rate: float, demo: Path | None, model: Path | None, **page: Any
) -> None:
    """Serves the page until it is interrupted."""
    from contextlib import closing

    from eyes.cli.stopping import stop_event
    from eyes.io.camera import Camera
    from eyes.sim.face_video import Sitter, puppet_from
    from eyes.web.webcam import WebcamPage

    pixels = options.parse_size("--size", size)
    _ = tracker.reader  # a missing model should stop us before the camera is on
    source = (
        Sitter(puppet_from(demo, model, size=pixels), rate)
        if demo
        else Camera(camera, size=pixels, rate=rate, report=say)
    )
    stop = stop_event()
    with closing(source), WebcamPage(source, tracker, on_end=stop.set, **page) as served:
        print(served.server.address, flush=True)
        say("Open that address in a browser. Whoever has it can see the camera. Ctrl-C stops.")
        stop.wait()
