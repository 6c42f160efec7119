"""`eyes webcam track`, and `eyes webcam simulate`, which makes a video for it."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from eyes.cli.console import print_table, progress, say
from eyes.cli.webcam import options
from eyes.cli.webcam.results import check_outputs, tally
from eyes.io.files import make_folder

_LARGEST_SCREEN = 32768
_MOST_WARNINGS = 20


def track(
    video: Annotated[Path, typer.Argument(help="A video of the face, or a folder of its frames.")],
    targets: Annotated[Path | None, typer.Option(help="A table with start, end, x, y and phase.")] = None,
    output: options.GazeFile = None,
    features: options.FeaturesOption = None,
    screen: Annotated[
        str | None, typer.Option(metavar="WxH", help="In pixels; else the calibration's, or 1920x1080.")
    ] = None,
    calibration: options.Calibration = None,
    save_calibration: options.SaveCalibration = None,
    settle: Annotated[float, typer.Option(help="Seconds left out at the start of each dot.")] = 1.0,
    lag: Annotated[
        float | None, typer.Option(help="Seconds by which the video is behind the targets; else the calibration's.")
    ] = None,
    smoothing: options.Smoothing = 5,
    rate: Annotated[float | None, typer.Option(help="Frames a second, for images or a mislabelled video.")] = None,
    face_model: options.FaceModel = None,
    embedding_model: options.EmbeddingModel = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Calibrate, validate and track on a recorded video.

    Example: eyes webcam track face.mp4 --targets targets.csv --screen 1920x1080 -o gaze.csv
    """
    from eyes.io.frames import Frames
    from eyes.webcam import read_targets, track_recording

    check_outputs([output, save_calibration], [video, targets], overwrite)
    check_outputs([output], [calibration], overwrite)
    pixels = options.parse_size("--screen", screen, _LARGEST_SCREEN) if screen else None
    table, frames = read_targets(targets, pixels) if targets else None, Frames(video, rate)
    with options.make_tracker(features, calibration, smoothing, face_model, embedding_model) as tracker:
        if lag is not None:
            tracker.lag = lag
        elif tracker.lag:
            say(f"Times are corrected by the calibration's lag of {1000 * tracker.lag:.0f} ms; --lag sets another.")
        tracker.screen = pixels or tracker.screen
        result = track_recording(tracker, progress(frames, video.name, frames.count), table, settle)
    more = len(result.refused) - _MOST_WARNINGS
    for warning in filter(None, [frames.warning, *result.refused[:_MOST_WARNINGS], more > 0 and f"and {more} more"]):
        say(f"warning: {warning}")
    if output:
        result.gaze.write_csv(output)
    if save_calibration:
        tracker.checked_calibration().save(save_calibration)
    say(tally(result.gaze["why"].tolist(), "frames", "gaze"))
    if moved := int(result.gaze["head_moved"].sum()):
        say(f"warning: in {moved} frames the head is not where it was calibrated; expect a larger error there")
    if result.validation:
        print_table(result.validation.dots)
        print(result.validation)
    elif targets:
        say(f"warning: {targets} has no usable target whose phase is validation, so the error is not known")
    if all(result.gaze["why"]):
        raise typer.Exit(1)


def simulate(
    photo: Annotated[Path, typer.Argument(help="A frontal photo of a face with open eyes.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for video.avi and targets.csv.")],
    sway: Annotated[float, typer.Option(min=0, max=2, help="Head movement; 1 is up to 8 degrees and 5 cm.")] = 0,
    size: options.Size = "1280x720",
    rate: options.Rate = 30,
    pace: options.Pace = 1.0,
    face_model: options.FaceModel = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a video of a calibration and a validation by moving a photo's irises.

    Example: eyes webcam simulate face.jpg -o sitting
    """
    from eyes.sim import face_video
    from eyes.webcam.validation import SETTLE

    puppet = face_video.puppet_from(photo, face_model, size=options.parse_size("--size", size))
    make_folder(output)
    video, table = output / "video.avi", output / "targets.csv"
    check_outputs([video, table], [photo], overwrite)
    targets = face_video.script(head_movement=sway > 0, pace=pace)
    frames = progress(face_video.perform(puppet, targets, rate, sway), "Rendering", round(targets["end"][-1] * rate))
    face_video.write_video(video, frames, rate, puppet.size)
    targets.write_csv(table)
    settle = ["--settle", f"{SETTLE * pace:g}"] if pace != 1 else []
    say("Now try: eyes webcam track " + shlex.join([str(video), "--targets", str(table), *settle]))
