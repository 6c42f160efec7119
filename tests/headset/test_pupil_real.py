"""The finder on real eyes. bench/pupils.py has the peers and the exact figures."""

from itertools import islice

import numpy as np
import pytest

import eyes
from eyes.io.frames import Frames, list_images, read_image
from eyes.io.read_table import read_table


@pytest.mark.parametrize(
    ("name", "following", "most_misses"), [("meye-human", False, 0.01), ("teyed-dikablis", True, 0.04)]
)
def test_centres_are_within_two_pixels_of_the_labels(data, name, following, most_misses):
    labels = read_table(data / name / "labels.csv")
    find = eyes.PupilFinder().find if following else eyes.find_pupil
    finds = [find(read_image(data / name / file)) for file in labels["file"]]
    offsets = np.array([pupil[:2] if pupil else (np.nan, np.nan) for pupil in finds]) - np.c_[labels["x"], labels["y"]]
    errors = np.hypot(*(offsets - np.nanmedian(offsets, axis=0)).T)[np.isfinite(labels["x"])]
    assert np.mean(~(errors <= 2)) <= most_misses


def test_on_poor_video_memory_locks_no_pupil_out_and_doubt_is_no_blink(data):
    finder, lost, blinks, in_stills = eyes.PupilFinder(), 0, 0, 0
    for _, frame in islice(Frames(data / "eyetrackvr-diy/test3.avi"), 1300):
        followed = finder.find(frame)
        if eyes.find_pupil(frame):
            in_stills, lost, blinks = in_stills + 1, lost + (not followed), blinks + finder.blink
    assert in_stills > 300 and lost < 0.12 * in_stills and blinks < 0.06 * in_stills


def test_fifty_people_open_and_shut(data):
    opened, shut = (
        np.mean([bool(eyes.find_pupil(read_image(file))) for file in list_images(data / "mrgaze-subjects" / kind)])
        for kind in ("positive", "negative")
    )
    assert opened > 0.95 and shut < 0.1
