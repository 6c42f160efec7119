import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

from eyes.io.read_table import read_table
from eyes.webcam import ScreenCalibration
from eyes.webcam.contact import ContactClassifier

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.flaky(reruns=1)  # the wearer lives on the wall clock, so a blink or a stall can spoil a look


@pytest.fixture
def live(page, data, tmp_path):
    """Runs a live command on the simulated sitter, with the page open, and stops it as a service manager would."""
    pytest.importorskip("mediapipe")
    cv2.imwrite(str(tmp_path / "face.png"), pytest.importorskip("skimage.data").astronaut()[..., ::-1])

    @contextmanager
    def run(group, *options):
        arguments = [Path(sys.executable).parent / "eyes", group, "live", "--demo", tmp_path / "face.png", *options]
        arguments += ["--face-model", data / "face-landmarker", "--size", "480x480", "--rate", 10, "--pace", 0.3]
        with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE, text=True) as process:
            try:
                page.set_viewport_size({"width": 640, "height": 360})
                page.goto(process.stdout.readline())
                expect(page.locator("#status")).to_have_text(re.compile("No gaze: not calibrated|Face found"))
                yield
            finally:
                page.goto("about:blank")
                process.terminate()
        assert process.returncode == 0

    return run


def start(page, button):
    page.click(button)
    expect(page.locator(".message")).to_contain_text("Press Space")
    page.keyboard.press("Space")


def test_calibrate_validate_click_and_leave_the_loopback(page, live, tmp_path):
    gaze, saved = tmp_path / "gaze.csv", tmp_path / "me.json"
    with live("webcam", "--features", "geometry", "-o", gaze, "--save-calibration", saved):
        page.uncheck("#head")
        page.check("#digits")
        # The digit is gone before it is asked for, so note it as it flashes.
        page.evaluate("""() => { const label = document.querySelector(".label");
            new MutationObserver(() => label.textContent && (window.flashed ??= []).push(label.textContent))
                .observe(label, { childList: true }); }""")
        start(page, "#calibrate")
        for index in range(14):
            expect(page.locator(".message")).to_have_text("Type the digit")
            digits = page.evaluate("() => window.flashed")
            assert len(digits) == index + 1
            page.keyboard.press(digits[-1] if index else str(9 - int(digits[-1])))  # the first is wrong, and returns
        expect(page.locator("#result")).to_contain_text(re.compile("Calibrated on 1[123] dots"))

        page.uncheck("#digits")
        start(page, "#validate")
        expect(page.locator("#result")).to_contain_text("Held-out error")
        assert float(re.search(r"([\d.]+)%", page.inner_text("#result"))[1]) < 5

        start(page, "#practise")
        page.click(".target")
        expect(page.locator(".message")).to_contain_text("That click taught")
        page.keyboard.press("Escape")
        expect(page.locator("#result")).to_have_text("Cancelled.")

        page.click("#loopback")
        expect(page.locator(".message")).to_contain_text("flashing light")
        page.keyboard.press("Space")
        page.locator(".stage.light").wait_for()
        page.keyboard.press("Escape")
        expect(page.locator("#status")).to_have_text(re.compile("Tracking|head has moved"))

        page.set_viewport_size({"width": 480, "height": 640})
        start(page, "#validate")
        expect(page.locator("#result")).to_contain_text("for a screen of 640 x 360, not 480 x 640")
        page.evaluate("() => { Element.prototype.requestFullscreen = () => Promise.reject(); }")
        page.click("#calibrate")
        expect(page.locator("#result")).to_contain_text("did not allow the full screen")
    assert len(ScreenCalibration.load(saved).targets) >= 11
    table = read_table(gaze, ["t", "x"], ["why"])
    assert np.array_equal(np.isnan(table["x"]), table["why"] != "")
    assert np.isfinite(table["x"]).sum() > 27


def test_enrolment(page, live, tmp_path):
    with live("contact", "-o", tmp_path / "me.json"):
        expect(page.locator("#calibrate")).to_be_hidden()
        start(page, "#enrol")
        expect(page.locator("#result")).to_contain_text("Enrolled")
        expect(page.locator("#contact")).to_contain_text("Looking at the camera")
    assert ContactClassifier.load(tmp_path / "me.json").coefficients.any()
