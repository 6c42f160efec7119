"""The report's parts, in the page's order."""

import math

import numpy as np

from eyes import plots
from eyes.headset.display import calibration_figure, calibration_summary
from eyes.headset.pupil import NoPupil
from eyes.headset.tracker import BASELINES, DEFAULT_METHOD
from eyes.lab.analysis import Analysis, stack
from eyes.lab.follow import EYE_NAMES, NO_FRAME, NOT_BELIEVED, NOT_CALIBRATED
from eyes.lab.report.markup import Html, figure_of, interval, picture, section, table, tag
from eyes.lab.steamvr import FITTED, RAW
from eyes.lab.trials import WINDOW
from eyes.maths.ticks import rate_of

DEGREES = "\N{DEGREE SIGN}"
PICTURES_PER_EYE = 4

_METHODS = {
    DEFAULT_METHOD: "This tracker",
    "pupil": "Frametop: the pupil alone",
    "glint": "Frametop: pupil minus glints",
    "slip": "Frametop: slip from the glints",
    "clicks": "Frametop: shift from the clicks",
    RAW: "As recorded",
    FITTED: "With a quadratic fitted to other clicks",
    "SteamVR + probe": "The pointer that the wearer saw",
    "own, as recorded": "The pointer that the wearer saw",
}
_MEASURES = {  # name, decimals, meaning
    "accuracy": ("Accuracy", 2, "Angle between the gaze and the click"),
    "rms_s2s": ("RMS-S2S", 3, "Step from one sample to the next"),
    "std": ("STD", 3, "Scatter about the look's mean"),
    "bcea": ("BCEA", 4, "Area that holds 68% of the samples"),
    "data_loss": ("Data loss", 1, "Samples that were due and have no gaze"),
}
_CAUSES: dict[str, str] = {
    NoPupil.SHUT: "Blinks take a few percent. With far more, the lid hides the pupil: reseat the headset.",
    NoPupil.HIDDEN: "Lashes, a reflection or the picture's edge. Reseat the headset and clean the lenses.",
    NoPupil.BLANK: "The camera saw nothing: the headset was off, or its lights were.",
    NOT_BELIEVED: "A pupil was found, but it gave no plausible gaze.",
    NOT_CALIBRATED: "The calibration does not cover this eye.",
    NO_FRAME: "The camera paused, or the recorder fell behind.",
}


def heading(analysis: Analysis) -> Html:
    capture = analysis.capture
    right, left = capture.rates
    rate = f"{right:.0f}" if round(right) == round(left) else f"{right:.0f} (right) and {left:.0f} (left)"
    facts = f"{capture.duration:.0f} s, {len(capture):,} frames at {rate} a second, {len(analysis.clicks)} clicks."
    notes = [*capture.notes, *([f"There is no gaze. {analysis.problem}"] if analysis.problem else [])]
    notes = [note.replace(str(capture.folder), capture.name) for note in notes]  # the path may name the user
    if capture.simulated:
        notes.append("The wearer is simulated, and the rows for SteamVR are made up.")
    return tag(
        "header",
        tag("p", "Gaze report", class_="kind"),
        tag("h1", capture.name),
        tag("p", facts, "" if analysis.problem else f" Tracked with {analysis.calibrated_by}."),
        *(tag("p", note, class_="note") for note in notes),
        tag("dl", *(tag("div", tag("dt", name), tag("dd", value)) for name, value in _headlines(analysis).items())),
    )


def _headlines(analysis: Analysis) -> dict[str, str]:
    headlines = {}
    if analysis.clicks and not analysis.problem:
        ours = analysis.scores.select(analysis.scores["method"] == DEFAULT_METHOD)
        steps = analysis.quality["value"][analysis.quality["measure"] == "rms_s2s"]
        headlines["Median error"] = figure_of(ours["median"][0], DEGREES)
        headlines["Clicks scored"] = f"{ours['scored'][0]} of {ours['clicks'][0]}"
        headlines["Precision (RMS-S2S)"] = figure_of(steps[0], DEGREES, 3)
    for name, camera in analysis.cameras.items():
        headlines[f"{name.title()} eye tracked"] = figure_of(100 * np.mean(camera["reason"] == ""), "%", 1)
    return headlines


def methods(analysis: Analysis) -> Html:
    errors, order = analysis.errors, list(_METHODS)
    scores = sorted(analysis.scores.rows(), key=lambda row: order.index(row[0]) if row[0] in order else len(order))
    rows = [
        (
            method,
            _METHODS.get(method, ""),
            f"{scored} of {clicks}",
            figure_of(median),
            interval(low, high),
            figure_of(mean),
            figure_of(p90),
        )
        for method, scored, clicks, median, low, high, mean, p90 in scores
    ]
    held_out = (
        "scored with a calibration that leaves it out"
        if analysis.own_calibration
        else "scored before it is learnt from"
    )
    head = ("Method", "", "Scored", "Median", "95% interval", "Mean", "90th percentile")
    ours = errors.select(errors["method"] == DEFAULT_METHOD)
    arrows = plots.error_figure(
        stack(ours, "target_"),
        {DEFAULT_METHOD: stack(ours)},
        magnify=_magnification(ours["error"]),
        title="From each click to the gaze",
    )
    sizes = {name: errors["error"][errors["method"] == name] for name in (DEFAULT_METHOD, *BASELINES, FITTED)}
    return section(
        "Error by method",
        f"Degrees between each click and the gaze just before it. Each click is {held_out}. A click that landed away "
        "from where the wearer looked counts against every method, so trust the median over the mean.",
        table(head, rows, text=(0, 1), ours=DEFAULT_METHOD),
        tag(
            "div",
            picture(arrows, "An arrow from each click to the gaze"),
            picture(plots.error_share_figure(sizes, title="Clicks within an error"), "Each method's errors"),
            class_="row",
        ),
    )


def _magnification(errors: np.ndarray) -> int:
    """Enough to show the usual arrow's direction."""
    usual = np.nanmedian(errors) if np.isfinite(errors).any() else math.inf
    return next((times for times in (10, 5, 2) if times * usual <= 2.5), 1)


def quality(analysis: Analysis) -> Html:
    rows = []
    for measure, value, low, high, unit, looks in analysis.quality.rows():
        name, decimals, meaning = _MEASURES[measure]
        rows.append((name, meaning, figure_of(value, "", decimals), interval(low, high, decimals), unit, str(looks)))
    return section(
        "Data quality",
        f"The combined gaze, not smoothed, at {rate_of(analysis.gaze['t']):.0f} samples a second, in a look of "
        f"{1000 * (WINDOW[0] - WINDOW[1]):.0f} ms before each click. Values are medians over the looks (data loss is "
        "the mean), and the intervals come from resampling them.",
        table(("Measure", "", "Value", "95% interval", "Unit", "Looks"), rows, text=(0, 1, 4)),
    )


def gaze(analysis: Analysis) -> Html:
    figure = plots.gaze_figure(analysis.gaze["t"], stack(analysis.gaze), [c[:3] for c in analysis.clicks] or None)
    counts = {kind: np.sum(analysis.events["movement"] == kind) for kind in ("fixation", "saccade", "blink")}
    found = ", ".join(f"{count:,} {kind}{'' if count == 1 else 's'}" for kind, count in counts.items())
    about = f"Yaw is positive to the left and pitch upwards. {found}."
    return section("Gaze", about, picture(figure, "Yaw and pitch over time"))


def slip(analysis: Analysis) -> Html:
    eyes = {EYE_NAMES[eye]: stack(analysis.slip, f"{EYE_NAMES[eye]}_") for eye in analysis.calibration.mapped}
    figure = plots.slip_figure(analysis.slip["t"], eyes, [click.t for click in analysis.clicks])
    about = "How far the tracker believes the headset has moved since the calibration, as the error it would cause."
    return section("Slip", about, picture(figure, "Each eye's slip over time"))


def calibration(analysis: Analysis) -> Html:
    fitted = analysis.calibration
    rows = [(eye, str(dots), *map(figure_of, misses)) for eye, dots, *misses in calibration_summary(fitted).rows()]
    parts = [table(("Eye", "Dots", "Median miss", "RMS miss"), rows)]
    if fitted.dots:
        parts.append(picture(calibration_figure(fitted), "An arrow from each dot to each eye's fitted gaze"))
    return section(
        "Calibration",
        "Degrees by which each eye's map misses the dots that it was fitted on, which is less than it misses others. "
        "The RMS leaves out dots that were plainly not looked at.",
        tag("div", *parts, class_="row"),
    )


def losses(analysis: Analysis) -> Html:
    if not analysis.losses.row_count:
        return section("Lost frames", "None: every frame arrived and was used.")
    lost = sorted(analysis.losses.rows(), key=lambda row: -row[2])
    rows = [(eye, why, f"{count:,}", figure_of(share, "%", 1), _CAUSES.get(why, "")) for eye, why, count, share in lost]
    figure = plots.loss_figure({name: (camera["t"], camera["reason"]) for name, camera in analysis.cameras.items()})
    return section(
        "Lost frames",
        "Frames that were due and gave no gaze. One eye is enough for the combined gaze.",
        table(("Eye", "Why", "Frames", "Share", ""), rows, text=(0, 1, 4)),
        picture(figure, "The share of frames lost over time"),
    )


def pupils(analysis: Analysis) -> Html:
    cameras = analysis.cameras.values()
    track = {name: np.concatenate([camera[name] for camera in cameras]) for name in ("t", "x", "y", "diameter")}
    track["eye"] = np.repeat(EYE_NAMES, [camera.row_count for camera in cameras])
    figure = plots.track_figure(track)
    return section("Pupils", "Centre and size in each camera's picture.", picture(figure, "Each pupil over time"))


def pictures(analysis: Analysis) -> Html:
    """For each eye, the middle frame of each kind of loss, after frames with a pupil."""
    order, finds, chosen = analysis.capture.times.argsort(kind="stable"), analysis.features.finds, []
    for eye in (0, 1):
        kinds: dict[str, list[int]] = {}
        for number, find in enumerate(finds):
            if find.eye == eye:
                kinds.setdefault(find.reason or "", []).append(number)
        found = kinds.pop("", [])
        count = min(len(found), max(1, PICTURES_PER_EYE - len(kinds)))
        chosen += [found[len(found) * (2 * n + 1) // (2 * count)] for n in range(count)]
        chosen += [numbers[len(numbers) // 2] for numbers in kinds.values()]
    shown = [finds[number] for number in chosen]
    titles = [f"{EYE_NAMES[find.eye]}, {find.t - finds[0].t:.1f} s\n{find.reason or 'found'}" for find in shown]
    frames = [frame.pixels for frame in analysis.capture.frames(order[chosen])]
    figure = plots.frames_figure(frames, [find.pupil for find in shown], titles, columns=PICTURES_PER_EYE)
    about = "Frames with their ellipse and glints, and one for each kind of loss."
    return section("Pictures", about, picture(figure, "Pictures of the eyes"))
