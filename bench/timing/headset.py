"""The rows for start-up, pupils, the tracker, the daemons and the lab."""

import re
from pathlib import Path

import numpy as np
from bench.timing import live
from bench.timing import yardsticks as least
from bench.timing.headset_inputs import CLICKS, PICTURES
from bench.timing.measure import Feature, says

import eyes


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=float, comments=None)


def centres_are_true(inputs, _):
    found, true = table("out.csv"), np.resize(np.load(inputs.kept("pictures") / "centres.npy"), (inputs.n, 2))
    assert np.mean(np.hypot(found["x"] - true[:, 0], found["y"] - true[:, 1]) < 2) > 0.8


def every_frame_has_a_row(inputs, _):
    found = table("out.csv")
    assert len(found) == len(eyes.Capture(inputs["capture"])) and np.isfinite(found["x"]).mean() > 0.8


def miss(pattern=r"^(\S+)"):
    """A check of the error, in degrees, that `pattern` finds in the output."""

    def check(_, output):
        assert float(re.search(pattern, output, re.MULTILINE)[1]) < live.WORST_MISS, output

    return check


def report_is_right(inputs, _):
    miss(r"Median error</dt><dd>([\d.]+)")(inputs, Path("out.html").read_text())


def gaze_meets_clicks(read):
    """A check of the (seconds from the first frame, yaw) that `read` finds in an export."""

    def check(inputs, _):
        capture, (t, yaw) = eyes.Capture(inputs["capture"]), read()
        at, true = np.transpose([(click.t - capture.times[0] - 0.1, click.yaw) for click in capture.clicks])
        assert np.nanmedian(np.abs(np.interp(at, t - t[0], yaw) - true)) < live.WORST_MISS

    return check


def csv_gaze():
    return np.genfromtxt("out", delimiter=",", names=True, usecols=("t", "yaw"), unpack=True)


def bids_gaze():
    t, right = np.genfromtxt(next(Path("out").rglob("*eye3_physio.tsv.gz")), usecols=(0, 1), unpack=True)
    return t, -right


def pupil_gaze():
    import msgpack

    with Path("out/gaze.pldata").open("rb") as file:
        x, _, z = np.transpose([msgpack.loads(datum)["gaze_point_3d"] for _, datum in msgpack.Unpacker(file)])
    return np.load("out/gaze_timestamps.npy"), np.degrees(np.arctan2(-x, z))


def finding(name, size, find):
    code = f"""
        import eyes, numpy
        frames, find = numpy.load("$pictures/frames.npy"), {find}
        centres = [(find(frames[number % len(frames)]) or (-1, -1))[:2] for number in range($n)]
        numpy.savetxt("out.csv", centres, "%.2f", ",", header="x,y", comments="")
        """
    return Feature(name, least.EVERY_PIXEL, size, "frames", python=code, check=centres_are_true)


def tracking(name, yardstick, size, unit, source, check=centres_are_true):
    python, command = f"import eyes; eyes.track('{source}').write_csv('out.csv')", f"eyes track {source} -o out.csv"
    return Feature(name, yardstick, size, unit, python, command, check=check)


def calling(name, size, unit, calls, capture="$capture"):
    code = f"""
        import eyes, json, math
        tracker = eyes.Tracker(eyes.Calibration.load("$calibration"))
        *calls, (_, *true) = json.load(open("{calls}"))
        frames = eyes.Capture("{capture}").frames(call[1] for call in calls if call[0] == "feed")
        refused = 0
        for name, *arguments in calls:
            try:
                gaze = tracker.feed(*next(frames)) if name == "feed" else getattr(tracker, name)(*arguments)
            except eyes.EyesError:
                refused += 1
                assert name == "add_dot" and refused < $n / 10
        print(math.dist((gaze.yaw, gaze.pitch), true))
        """
    daemon = live.calls_to_daemon(calls, capture)
    return Feature(name, least.reads_fed(calls, capture), size, unit, python=code, daemon=daemon, check=miss())


def exporting(kind, name, read, options=""):
    code = f"""
        import eyes
        from eyes.lab.export import export_{kind}
        export_{kind}(eyes.Analysis("$capture", "$calibration"), "out"{options})
        """
    command = f"eyes export $capture --calibration $calibration --format {kind} -o out"
    return Feature(f"Export {name}", READS_CAPTURE, CLICKS, "clicks", code, command, check=gaze_meets_clicks(read))


def frames_came(count=lambda output: int(output)):
    return lambda inputs, output: live.enough(count(output), inputs.n)


READS_CAPTURE = least.reads("Read the capture", "$capture")
READS_BOTH = least.reads("Read both captures", "$usual_capture", "$capture")
DRAWS = "matplotlib.figure.Figure().add_subplot().figure.savefig('out.svg')"
EYES_MEDIAN = r"^\s*eyes\s+\d+\s+\d+\s+([\d.]+)"
PAGE = says("</html>")

FEATURES = [
    Feature("`import eyes`", least.PYTHON, python="import eyes; print(eyes.__version__)", check=says(eyes.__version__)),
    Feature(
        "A first `Tracker`",
        least.imports("numpy"),
        python="import eyes; print(eyes.Tracker(eyes.Calibration.load('$calibration')).calibration is not None)",
        check=says("True"),
    ),
    Feature(
        "`eyes --version`", least.empty_command("--name=x"), command="eyes --version", check=says(eyes.__version__)
    ),
    Feature("`eyes --help`", least.empty_command("--help"), command="eyes --help", check=says("track")),
    Feature("`ft-eyes` to its first status", least.imports("numpy"), daemon=live.first_status),
    Feature("`ft-eyegrab` to its first frame", least.imports("ctypes"), daemon=live.grab),
    Feature(
        "`eyes live` to its first page",
        least.imports("aiohttp.web", "cv2", "typer"),
        command=live.first_page("eyes live"),
        check=PAGE,
        extra="web",
    ),
    Feature(
        "`eyes live --demo` to its first page",
        least.imports("aiohttp.web", "cv2", "typer"),
        command=live.first_page("eyes live --demo"),
        check=PAGE,
        extra="web",
    ),
    finding("`find_pupil`", PICTURES, "eyes.find_pupil"),
    finding("`PupilFinder`", 3 * PICTURES, "eyes.PupilFinder().find"),
    tracking("Track a video", least.decodes("$video"), 900, "frames", "$video"),
    tracking("Track a folder", least.reads_images("$images"), 150, "images", "$images"),
    tracking("Track a capture", READS_CAPTURE, CLICKS, "clicks", "$capture", every_frame_has_a_row),
    Feature(
        "Track an array",
        least.EVERY_PIXEL_OF_ARRAY,
        PICTURES,
        "frames",
        python="""
            import eyes, numpy
            eyes.track(numpy.resize(numpy.load("$pictures/frames.npy"), ($n, 400, 512))).write_csv("out.csv")
            """,
        check=centres_are_true,
    ),
    calling("Tracker: feed", CLICKS, "looks", "$feeds"),
    calling("Tracker: fit dots", CLICKS, "dots", "$dots"),
    calling("Tracker: fit a pursuit", 20, "s", "$pursuit/calls.json", "$pursuit"),
    calling("Tracker: click", CLICKS, "clicks", "$clicks"),
    Feature(
        "Tracker: save and load",
        least.JSON_ROUND_TRIP,
        5,
        "times",
        python="""
            import eyes, json
            first, later = eyes.Tracker(), eyes.Tracker()
            first.restore(json.load(open("$learnt")))
            for _ in range($n):
                later.restore(json.loads(json.dumps(first.to_dict())))
            print(later.calibration is not None and later.shift(0) == first.shift(0))
            """,
        check=says("True"),
    ),
    Feature("`ft-eyegrab` live", least.wakes("ctypes"), 1, "s", daemon=live.grab),
    Feature("`ft-eyes` live", least.wakes("numpy"), 1, "s", daemon=live.track, check=miss()),
    Feature(
        "Record",
        least.RECORDS,
        1,
        "s",
        command=live.beside_headset("ft-eyes-record ./out $n --keep-free 1"),
        check=frames_came(lambda _: len(eyes.Capture("./out"))),
    ),
    Feature(
        "Replay",
        least.wakes("numpy"),
        1,
        "s",
        python=live.watched(
            "Python",
            "import os; from eyes.lab.replay import replay; "
            "replay('$fast_capture', os.environ['FT_EYES_CAMS'], seconds=$n)",
        ),
        command=live.watched("command", "ft-eyes-replay $fast_capture $cams --for $n"),
        check=frames_came(),
    ),
    Feature(
        "Feed a video",
        least.decodes("$video"),
        90,
        "frames",
        command=live.watched("command", "eyes feed $video"),
        check=lambda inputs, output: live.enough(2 * int(output), inputs.n / 90),
    ),
    Feature("Stream", least.wakes("numpy"), 1, "s", command=live.stream, check=frames_came(), extra="stream"),
    Feature(
        "Doctor",
        least.wakes("numpy"),
        1,
        "s",
        command=live.beside_headset("eyes doctor --figures --seconds $n"),
        check=says("ms old"),
    ),
    Feature("Install", least.COPIES_LIBRARIES, command=live.install, check=says(eyes.__version__)),
    Feature(
        "Demo",
        least.draws_noise("5900"),
        command="eyes demo",
        check=miss(r"One seating, clicking\s+\d+\s+([\d.]+)"),
    ),
    Feature(
        "Simulate",
        least.draws_noise("$n * 57", "open('frames.raw', 'wb').write"),
        5,
        "clicks",
        python="from eyes.lab.simulate import simulate; simulate('./out', clicks=$n, rate=30)",
        command="eyes simulate out --clicks $n --rate 30",
        check=lambda inputs, output: says("$n")(inputs, str(len(eyes.Capture("./out").clicks))),
    ),
    Feature(
        "Score one capture",
        READS_CAPTURE,
        CLICKS,
        "clicks",
        python="from eyes.lab.score import score; print(score('$capture'))",
        command="ft-eyes-score $capture",
        check=miss(EYES_MEDIAN),
    ),
    Feature(
        "Score from A to B",
        READS_BOTH,
        CLICKS,
        "clicks",
        python="from eyes.lab.score import score; print(score('$capture', '$usual_capture'))",
        command="ft-eyes-score $usual_capture $capture",
        check=miss(EYES_MEDIAN),
    ),
    Feature(
        "End to end",
        READS_BOTH,
        CLICKS,
        "clicks",
        python="from eyes.lab.e2e import end_to_end; print(end_to_end('$usual_capture', '$capture').summary)",
        command="ft-eyes-e2e $usual_capture $capture",
        check=miss(EYES_MEDIAN),
    ),
    Feature(
        "Report",
        least.reads("Read the capture, and draw", "$capture", modules=["matplotlib.figure"], then=DRAWS),
        CLICKS,
        "clicks",
        python="""
            import eyes
            from eyes.lab.report import write_report
            write_report(eyes.Analysis("$capture", "$calibration"), "out.html")
            """,
        command="eyes report $capture --calibration $calibration -o out.html",
        check=report_is_right,
        extra="plot",
    ),
    exporting("csv", "CSV", csv_gaze),
    exporting("bids", "BIDS", bids_gaze, ", subject='01', task='gaze'"),
    exporting("pupil", "Pupil", pupil_gaze),
]
