"""Webcam gaze on a 720p video made by moving a photo's irises: its error, and the CPU time of a frame.

The photo is scikit-image's astronaut unless one is given. One calibration is scored with the head still, swaying, and
held in a new place for each dot; then again after a head movement, and after clicks, have taught the correction.
"""

import argparse
import os
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from eyes.cli.console import print_table
from eyes.io.frames import read_image
from eyes.io.table import Table
from eyes.sim.face import FacePuppet, HeadPose
from eyes.webcam import CALIBRATION_DOTS, VALIDATION_DOTS, FaceFinder, WebcamTracker

cv2.setNumThreads(1)
RATE = 30
SETTLE_FRAMES = 4


class Sitting:
    """Renders and reads frames, and keeps the time that each stage took."""

    def __init__(self, puppet, tracker):
        self.puppet, self.tracker, finder = puppet, tracker, tracker.reader.faces.finder
        self.t, self.seconds, self.spent = 0.0, [], Counter()
        finder._wrap = self.timed("mediapipe", finder._wrap)
        finder._landmarker.detect_for_video = self.timed("mediapipe", finder._landmarker.detect_for_video)
        finder.find_all = self.timed("landmarks", finder.find_all)
        self.feed = self.timed("feed", tracker.feed)

    def timed(self, name, call):
        def run(*arguments):
            start = time.thread_time()
            result = call(*arguments)
            self.spent[name] += time.thread_time() - start
            return result

        return run

    def look(self, point, seconds, head=lambda t: HeadPose()):
        start = self.t + (SETTLE_FRAMES + 0.5) / RATE
        for _ in range(SETTLE_FRAMES + round(seconds * RATE)):
            self.t += 1 / RATE
            frame = self.puppet.render(point, head(self.t))
            self.spent.clear()
            before = time.process_time()  # MediaPipe works on threads of its own
            if self.feed(self.t, frame):
                feed, landmarks, mediapipe = (self.spent[name] for name in ("feed", "landmarks", "mediapipe"))
                self.seconds.append((time.process_time() - before, landmarks - mediapipe, feed - landmarks))
        return start, self.t, *point


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo")
    parser.add_argument("--embedding-model", help="use the embedding features, with this ONNX file")
    parser.add_argument("--quick", action="store_true", help="only the time and the still head, in 15 seconds")
    parser.add_argument("--seed", type=int, default=101)
    options = parser.parse_args()
    model = os.environ.get("EYES_TEST_DATA") and Path(os.environ["EYES_TEST_DATA"]) / "face-landmarker"
    if options.photo:
        photo = read_image(options.photo)
    else:
        import skimage.data

        photo = skimage.data.astronaut()[..., ::-1]
    with FaceFinder(model) as finder:
        puppet = FacePuppet(photo, finder.find(photo), seed=options.seed)
    features = "embedding" if options.embedding_model else "geometry"
    tracker = WebcamTracker(features, face_model=model, embedding_model=options.embedding_model)
    sitting, rng = Sitting(puppet, tracker), np.random.default_rng(options.seed)
    for dot in CALIBRATION_DOTS:
        tracker.add_dot(*sitting.look(dot, 0.1 if options.quick else 0.5))
    calibrations = {"dots": tracker.fit_calibration()}
    looks = {"still": [sitting.look(dot, 0.5) for dot in VALIDATION_DOTS]}

    def elsewhere():
        pose = HeadPose.swaying(rng.uniform(0, 1000))
        return lambda t: pose

    if not options.quick:
        tracker.add_head_movement(*sitting.look((0.5, 0.5), 8, HeadPose.swaying))
        calibrations["dots, head movement"] = tracker.fit_calibration()
        for point in rng.uniform(0.1, 0.9, (20, 2)):
            tracker.click(*sitting.look(point, 0.3, elsewhere())[1:])
        calibrations["the same, 20 clicks"] = tracker.calibration
        looks["swaying"] = [sitting.look(dot, 1.5, HeadPose.swaying) for dot in VALIDATION_DOTS]
        looks["moved"] = [sitting.look(dot, 0.3, elsewhere()) for dot in VALIDATION_DOTS * 4]
    rows = []
    for name, tracker.calibration in calibrations.items():
        rows.append({"taught by": name} | {head: 100 * tracker.validate(dots).error for head, dots in looks.items()})
    print_table(Table.from_rows(rows), "Held-out error, % of the diagonal, by what the head does")
    whole, handing, ours = 1000 * np.mean(sitting.seconds, axis=0)
    print(f"CPU a frame: {whole:.1f} ms, so {1000 / whole:.0f} frames a second on one core")
    print(f"Our part: {ours + handing:.2f} ms; {handing:.2f} converting for and from MediaPipe, {ours:.2f} to the gaze")


if __name__ == "__main__":
    main()
