"""The rows for the webcam and fMRI extras."""

import numpy as np
from bench.timing import live
from bench.timing import yardsticks as least
from bench.timing.extras_inputs import LAG, LAP, LAST_DOT, VOLUMES, person
from bench.timing.headset import PAGE, table
from bench.timing.measure import Feature

import eyes


def column(name, is_right, path="out.csv"):
    """A check that the table has a row for each input, and that most have the right value."""

    def check(inputs, _):
        values = table(path)[name]
        assert len(values) == inputs.n and np.mean(is_right(values)) > 0.8, values

    return check


def sitting_is_whole(inputs, _):
    import cv2

    frames = cv2.VideoCapture("out/video.avi").get(cv2.CAP_PROP_FRAME_COUNT)
    assert abs(frames - table("out/targets.csv")["end"][-1] * inputs.n) < 1


def classifier_learnt(*_):
    assert eyes.webcam.contact.ContactClassifier.load("out.json").coefficients.any()


def study_learnt(*_):
    assert table("out/curves.csv")["auroc"][-1] > 0.9


def lag_is_right(_, output):
    assert abs(float(output) - LAG) < 0.008


def gaze_is_right(inputs, _):
    found, true = table("out/bold_gaze.csv"), np.tile(person(100, LAP).gaze, (inputs.n // LAP, 1, 1))
    gaze = np.stack([found["x"], found["y"]], axis=1).reshape(-1, 10, 2)
    assert eyes.mri.gaze_correlation(gaze, true, per_volume=True) > 0.7


def decodes_a_newcomer(*_):
    newcomer = person(99, VOLUMES)
    gaze = eyes.mri.Decoder.load("out/decoder.npz").decode(newcomer.block()).gaze
    assert eyes.mri.gaze_correlation(gaze, newcomer.gaze, per_volume=True) > 0.6
    assert 0.5 < gaze.std() / newcomer.gaze.std() < 2 or eyes.mri.Decoder.load("out/decoder.npz").units == "z"


def webcam(*row, **jobs):
    return Feature(*row, **jobs, extra="webcam")


def learning(name, yardstick, python, command, check):
    code = f"""
        import glob, h5py, os
        from eyes import mri
        runs = sorted(glob.glob("$studies/*/*.h5"))
        labels, names = [h5py.File(run)["labels"][...] for run in runs], list(map(os.path.dirname, runs))
        os.mkdir("out")
        {python}
        """
    return Feature(
        f"fMRI: {name}", yardstick, 4, "runs", code, f"eyes mri {name} $studies {command}", None, check, "mri"
    )


FRAMES = """
import cv2, eyes
video = cv2.VideoCapture("$face_video")
frames = ((number / 30, video.read()[1]) for number in range($n))
"""
FACES = (least.FINDS_FACES, 30, "frames")
MODEL = "--face-model $face_model"

FEATURES = [
    webcam(
        "`eyes webcam live` to its first page",
        least.imports("aiohttp.web", "mediapipe", "typer"),
        command=live.first_page(f"eyes webcam live --features geometry --demo $photo {MODEL}"),
        check=PAGE,
    ),
    webcam(
        "Webcam: track",
        *FACES,
        python=FRAMES
        + """
calibration = eyes.webcam.ScreenCalibration.load("$sitting/me.json")
with eyes.webcam.WebcamTracker("geometry", calibration=calibration, face_model="$face_model") as tracker:
    eyes.webcam.track_recording(tracker, frames).gaze.write_csv("out.csv")
""",
        command=f"eyes webcam track $face_video --calibration $sitting/me.json -o out.csv {MODEL}",
        check=column("x", lambda x: abs(x - LAST_DOT[0]) < 0.15),
    ),
    webcam(
        "Webcam: simulate",
        least.ENCODES_VIDEO,
        3,
        "frames a second, for 9 s",
        command=f"eyes webcam simulate $photo -o out --rate $n --pace 0.2 {MODEL}",
        check=sitting_is_whole,
    ),
    webcam(
        "Webcam: loopback",
        least.reads("Read the series", "$flashes"),
        15,
        "s",
        python="import eyes, numpy; print(eyes.webcam.estimate_lag(*numpy.load('$flashes').values()).lag)",
        check=lag_is_right,
    ),
    webcam(
        "Webcam: reflection",
        least.reads_images("$crops"),
        20,
        "images",
        python="""
            import cv2, eyes, glob
            from math import nan
            finds = (eyes.webcam.find_reflection(cv2.imread(file)) for file in glob.glob("$crops/*"))
            rows = ({"offset_x": found.offset[0] if found else nan} for found in finds)
            eyes.Table.from_rows(rows).write_csv("out.csv")
            """,
        command="eyes webcam reflection $crops -o out.csv",
        check=column("offset_x", np.isfinite),
    ),
    webcam(
        "Contact: predict",
        *FACES,
        python=FRAMES
        + """
classifier = eyes.webcam.contact.ContactClassifier.load("$classifier")
classifier.predict(eyes.webcam.contact.measure_video(frames, "$face_model")).write_csv("out.csv")
""",
        command=f"eyes contact predict $face_video --classifier $classifier -o out.csv {MODEL}",
        check=column("probability", lambda probability: probability < 0.5),
    ),
    webcam(
        "Contact: train",
        *FACES,
        command=f"eyes contact train --contact $lens_video --away $face_video -o out.json {MODEL}",
        check=classifier_learnt,
    ),
    webcam(
        "Contact: study",
        least.FITS_CLASSIFIERS,
        10,
        "people",
        python="""
            import os
            from eyes.webcam import contact
            os.mkdir("out")
            contact.run_study(contact.read_features("$people")).curves.write_csv("out/curves.csv")
            """,
        command="eyes contact study --features $people -o out",
        check=study_learnt,
    ),
    Feature(
        "fMRI: decode",
        least.UNPACKS_RUN,
        LAP,
        "volumes",
        python="""
            import eyes, os
            os.mkdir("out")
            eyes.mri.Decoder.load("$model").decode("$bold", template="$template").table().write_csv("out/bold_gaze.csv")
            """,
        command="eyes mri decode $bold --model $model --template $template -o out",
        check=gaze_is_right,
        extra="mri",
    ),
    learning(
        "train",
        least.MULTIPLIES_BLOCKS,
        "mri.Decoder.fit(mri.fit_basis(runs), runs, labels, names).save('out/decoder.npz')",
        "-o out",
        decodes_a_newcomer,
    ),
    learning(
        "evaluate",
        least.MULTIPLIES_BLOCKS,
        "mri.evaluate(mri.Basis.load('$model'), runs, labels, names).runs.write_csv('out.csv')",
        "--basis $model -o out.csv",
        column("r_volume", lambda r: r > 0.5),
    ),
    learning(
        "calibrate",
        least.reads("Read the runs", "$studies", modules=["h5py"]),
        "mri.Decoder.load('$model').calibrate(runs, labels).save('out/decoder.npz')",
        "--model $model -o out/decoder.npz",
        decodes_a_newcomer,
    ),
]
