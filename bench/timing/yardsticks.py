"""What jobs need at least. Each is a whole program, start-up included, and uses nothing of this project."""

from bench.timing.measure import Yardstick

FRAME = 512 * 400


def imports(*modules):
    return Yardstick(f"Import {', '.join(name.split('.')[0] for name in modules)}", f"import {', '.join(modules)}")


def wakes(module):
    code = f"""
        import time, {module}
        frame, copy = bytes({FRAME}), bytearray({FRAME})
        for _ in range($n * 90):
            time.sleep(1 / 90)
            copy[:] = frame
            copy[:] = frame
        """
    return Yardstick("Wake and copy the frames", code)


def reads(name, *inputs, modules=("numpy",), then=""):
    """Reads every byte of those inputs."""
    code = f"""
        import {", ".join(("pathlib", *modules))}
        buffer = bytearray({FRAME})
        for path in map(pathlib.Path, "{" ".join(inputs)}".split()):
            for file in filter(pathlib.Path.is_file, [path, *path.rglob("*")]):
                opened = file.open("rb", buffering=0)
                while opened.readinto(buffer):
                    pass
        {then}
        """
    return Yardstick(name, code)


def decodes(video, *modules):
    code = f"""
        import {", ".join(("cv2", *modules))}
        video = cv2.VideoCapture("{video}")
        while video.read()[0]:
            pass
        """
    return Yardstick("Decode the video", code)


def reads_images(folder, *modules):
    code = f"""
        import {", ".join(("cv2", "glob", *modules))}
        for file in glob.glob("{folder}/*"):
            cv2.imread(file, cv2.IMREAD_UNCHANGED)
        """
    return Yardstick("Decode the images", code)


def reads_fed(calls, capture):
    """Reads only the frames that a list of calls feeds."""
    code = f"""
        import json, os, numpy
        frames = os.open("{capture}/frames.raw", os.O_RDONLY)
        for name, *arguments in json.load(open("{calls}")):
            if name == "feed":
                os.pread(frames, {FRAME}, arguments[0] * {FRAME})
        """
    return Yardstick("Read the frames", code)


def draws_noise(frames, use="len"):
    code = f"""
        import numpy
        random, use = numpy.random.default_rng(0), {use}
        for _ in range({frames}):
            use(random.bytes({FRAME}))
        """
    return Yardstick("Draw a random byte a pixel", code)


def empty_command(argument):
    code = f"""
        import typer
        def main(name: str = ""): ...
        app = typer.Typer(add_completion=False)
        app.command()(main)
        app(["{argument}"])
        """
    return Yardstick("An empty typer command", code)


PYTHON = Yardstick("Start Python", "")
EVERY_PIXEL = Yardstick(
    "Look at every pixel",
    """
    import numpy
    frames = numpy.load("$pictures/frames.npy")
    for number in range($n):
        frames[number % len(frames)].min()
    """,
)
EVERY_PIXEL_OF_ARRAY = Yardstick(
    "Look at every pixel", "import numpy; numpy.resize(numpy.load('$pictures/frames.npy'), ($n, 400, 512)).min()"
)
RECORDS = Yardstick(
    "Wake and write the frames",
    f"""
    import ctypes, time
    frame, file = bytes({FRAME}), open("frames.raw", "wb", buffering=0)
    for _ in range($n * 90):
        time.sleep(1 / 90)
        file.write(frame)
        file.write(frame)
    """,
)
JSON_ROUND_TRIP = Yardstick(
    "Write and parse the JSON",
    """
    import json, numpy
    stored = json.load(open("$learnt"))
    for _ in range($n):
        json.loads(json.dumps(stored))
    """,
)
COPIES_LIBRARIES = Yardstick(
    "Copy numpy and OpenCV",
    """
    import importlib.metadata, shutil
    for library in map(importlib.metadata.distribution, ["numpy", "opencv-python-headless"]):
        for top in {file.parts[0] for file in library.files} - {".."}:
            shutil.copytree(library.locate_file(top), top)
    """,
)
FINDS_FACES = Yardstick(
    "Decode, and run MediaPipe",
    """
    import cv2, mediapipe
    from mediapipe.tasks.python import BaseOptions, vision
    options = vision.FaceLandmarkerOptions(BaseOptions("$face_model"), vision.RunningMode.VIDEO)
    video = cv2.VideoCapture("$face_video")
    with vision.FaceLandmarker.create_from_options(options) as finder:
        for number in range($n):
            rgb = cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2RGB)
            assert finder.detect_for_video(mediapipe.Image(mediapipe.ImageFormat.SRGB, rgb), 33 * number).face_landmarks
    """,
)
ENCODES_VIDEO = Yardstick(
    "Import mediapipe, and encode",
    """
    import cv2, mediapipe
    frame = cv2.VideoCapture("$sitting/video.avi").read()[1]
    video = cv2.VideoWriter("out.avi", cv2.CAP_OPENCV_MJPEG, cv2.VideoWriter.fourcc(*"MJPG"), 30, (1280, 720))
    for _ in range(round(9.3 * $n)):
        video.write(frame)
    """,
)
UNPACKS_RUN = Yardstick(
    "Import SimpleITK, and unpack",
    """
    import gzip, nibabel, scipy.ndimage, SimpleITK
    with gzip.open("$bold") as file:
        while file.read(1 << 20):
            pass
    """,
)
MULTIPLIES_BLOCKS = Yardstick(
    "Read, and multiply the volumes",
    """
    import glob, h5py, numpy, scipy.linalg
    blocks = (h5py.File(file)["eye_block"][...] for file in glob.glob("$studies/*/*.h5"))
    rows = numpy.concatenate([block[block[..., 0] != 0].T for block in blocks])
    rows @ rows.T
    """,
)
FITS_CLASSIFIERS = Yardstick(
    "Fit 200 small classifiers",
    """
    import numpy, sklearn.linear_model
    rows = numpy.loadtxt("$people", delimiter=",", skiprows=1, usecols=range(1, 10))
    for _ in range(200):
        sklearn.linear_model.LogisticRegression().fit(rows[:200], rows[:200, 0] > 5).decision_function(rows)
    """,
)
