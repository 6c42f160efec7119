import os
import re
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from eyes import sim
from eyes.frametop.client import Client, NoTracker
from eyes.lab.scratch import ScratchTracker
from eyes.maths.angles import degrees_between
from eyes.web.live import serve
from eyes.web.tasks import VALIDATION_DOTS

expect = pytest.importorskip("playwright.sync_api").expect

SMALL = {"width": 480, "height": 300}  # drawing costs less


@contextmanager
def demo():
    program = [sys.executable, "-m", "eyes", "live", "--demo", "--clean", "--rate", "15"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(program, **pipes, process_group=0) as process:
        try:
            address = process.stdout.readline().strip()
            name = re.search(r"FT_EYES_SOCKET=(\S+)", process.stderr.readline() + process.stderr.readline())[1]
            yield address, Client(name, 60)
        finally:
            os.killpg(process.pid, signal.SIGTERM)  # the tracker's too, as Ctrl-C does
        assert process.stderr.read() == ""
    assert process.returncode == 0
    assert not Path("/dev/shm", name).exists()


def press(page, button, meanwhile):
    """On a busy machine the frames falter, and the button can be disabled between a look at it and a click."""
    while not page.locator(button).evaluate("button => !button.disabled && !button.click()"):
        meanwhile()


def figure(text, pattern):
    found = re.match(pattern, text)
    assert found, text
    return float(found[1])


@pytest.mark.timeout(900)
def test_the_demo_calibrates_validates_and_recovers_from_a_reseat(page):
    def run(task, pattern):
        press(page, task, lambda: time.sleep(0.1))
        expect(page.locator("#outcome")).not_to_be_empty(timeout=600_000)
        return figure(page.inner_text("#outcome"), pattern)

    page.set_viewport_size(SMALL)
    with demo() as (address, tracker):
        page.goto(address)
        expect(page.locator("#advice")).to_contain_text("Not calibrated")
        expect(page.locator("#validate")).to_be_disabled()
        for eye in ("right", "left"):
            expect(page.locator(f".eye.{eye} dd").nth(2)).to_have_text(re.compile(r"\d+\.\d px"))

        assert run("#calibrate", r"Calibrated: (\d+) dots") == tracker.status()["calibration"]["dots"] >= 18
        assert run("#validate", r"Validated on \d+ dots: median error ([\d.]+)°") < 1.5
        expect(page.locator("#accuracy")).to_have_text(re.compile(r"[01]\.\d\d°\d\.\d\d to \d"))
        expect(page.locator("#reading")).to_contain_text("yaw")
        assert tracker.status()["eyes"]["right"]["clicks"] == 0

        page.click("#reseat")
        expect(page.locator("#advice")).to_contain_text("The headset may have moved")
        run("#check", r"Checked: the gaze had been ([\d.]+)° off")
        assert not any(eye["reseat"] for eye in tracker.status()["eyes"].values())
        expect(page.locator("#slips .right td").last).to_have_text(re.compile("[12]"))
    expect(page.locator("#connection")).to_have_text("eyes live has stopped")
    with pytest.raises(NoTracker):
        tracker.status()


class Sitting:
    """The page for real wearers, in simulated time, which stands still while anything is being worked out.

    The wearer has one camera, and learns only where on the screen the dot is drawn.
    """

    RATE, FIELD = 20, 70

    def __init__(self, page, tracker, address):
        self.page, self.tracker, self.place = page, tracker, None
        self.wearer = sim.Wearer(1, sim.Options(eyes=(1,)), rate=self.RATE, start=100)
        page.add_init_script(path=Path(__file__).with_name("simulated_time.js"))
        page.set_viewport_size(SMALL)
        page.goto(address)

    def step(self, moving=False):
        t, place = self.page.evaluate("seconds => step(seconds)", 1 / self.RATE)
        if place and (moving or place != self.place):
            distance = SMALL["width"] / 2 / np.tan(np.radians(self.FIELD / 2))
            left, up = SMALL["width"] * (0.5 - place[0] / 100), SMALL["height"] * (0.5 - place[1] / 100)
            angles = np.degrees([np.arctan2(left, distance), np.arctan2(up, np.hypot(left, distance))])
            (self.wearer.follow if moving else self.wearer.look_at)(*angles)
        self.place = place
        for frame in self.wearer.frames(t + 1.5 / self.RATE):  # past whatever the page's next step may ask about
            self.tracker.feed(frame.eye, frame.t, frame.image)

    def live(self, seconds):
        for _ in range(round(seconds * self.RATE)):
            self.step()

    def until(self, selector, text, **options):
        while text not in self.page.text_content(selector):
            assert self.wearer.t < 400, self.page.text_content("#outcome")
            self.step(**options)
        return self.page.text_content(selector)

    def start(self, task):
        press(self.page, task, self.step)
        self.until(".message", "Press Space")
        self.page.keyboard.press("Space")

    def outcome(self, **options):
        return self.until("#outcome", ".", **options)


@pytest.fixture
def sitting(page):
    with ScratchTracker() as tracker, serve(tracker.client.name, tracker.frames_file) as server:
        yield Sitting(page, tracker, server.address)


def test_a_wearer_follows_a_dot_and_practises_by_hand(page, sitting):
    press(page, "#pursuit", sitting.step)
    assert "how many degrees this window spans" in sitting.outcome()
    page.fill("#width", str(sitting.FIELD))
    sitting.start("#pursuit")
    assert sitting.outcome(moving=True).startswith("Calibrated")

    sitting.start("#practice")
    while not page.text_content("#outcome"):
        sitting.live(0.7)
        page.keyboard.press("Space")
    assert figure(sitting.outcome(), r"Practised 10 clicks: median miss ([\d.]+)°") < 3
    assert sitting.tracker.client.status()["eyes"]["left"]["clicks"] >= 3

    sitting.until("#reading", "yaw")
    sitting.tracker.process.terminate()
    sitting.tracker.process.wait()
    time.sleep(0.5)  # the gaze is now too old to show
    while "No tracker" not in page.text_content("#advice"):
        page.evaluate("() => step(0.5)")
    page.evaluate("async () => { for (const _ of Array(4)) await step(0.5); }")
    assert (page.text_content("#reading"), page.locator(".eye.left dd").nth(2).text_content()) == ("", "\N{EN DASH}")


def test_an_interrupted_calibration_says_why_and_changes_nothing(page, sitting):
    client = sitting.tracker.client
    page.fill("#width", str(sitting.FIELD))

    sitting.start("#calibrate")
    sitting.live(0.5)
    page.evaluate("""async () => (await (await import("./static/link.js")).Link.open()).call("start")""")
    assert sitting.outcome() == "Failed: another window has started a calibration."

    sitting.start("#calibrate")
    page.evaluate("() => window.unanswered = 'add_dot'")  # as when the tracker is slow
    sitting.live(3)
    page.keyboard.press("Escape")
    assert sitting.outcome() == "Cancelled."

    sitting.start("#pursuit")
    sitting.live(0.5)
    page.set_viewport_size({"width": 600, "height": 300})
    expect(page.locator("#outcome")).to_have_text("Cancelled.")
    press(page, "#pursuit", sitting.step)
    assert "width has changed" in sitting.outcome()

    sitting.start("#pursuit")
    sitting.live(0.5)
    page.reload()
    sitting.until("#advice", "Not calibrated")
    assert client.status()["calibration"] is None


def test_without_a_tracker_the_page_says_so_and_refuses_strangers(page, tmp_path):
    scratch = {"FT_EYES_SOCKET": f"<b>none-{os.getpid()}", "FT_EYES_CAMS": str(tmp_path / "cams")}
    program = [sys.executable, "-m", "eyes", "live"]
    with subprocess.Popen(program, env=os.environ | scratch, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            page.goto(address)
            expect(page.locator("#advice")).to_contain_text("nothing listens on @<b>none")
            expect(page.locator("#calibrate")).to_be_disabled()
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for url, headers in [(address.rsplit("/", 2)[0], {}), (address, {"Origin": "https://other.example"})]:
                with pytest.raises(urllib.error.HTTPError, match="403"):
                    browser.open(urllib.request.Request(url, headers=headers))
        finally:
            process.terminate()


def test_the_demos_options_are_refused_without_it(command, tmp_path):
    scratch = {"FT_EYES_SOCKET": f"none-{os.getpid()}", "FT_EYES_CAMS": str(tmp_path / "cams")}
    assert "only for --demo" in command("eyes", "live", "--rate", 90, env=os.environ | scratch, timeout=120).stderr


def test_validation_uses_other_dots_than_calibration():
    oval = np.array(sim.frametop_dots())[:, None, :2]
    assert degrees_between(oval, np.array(VALIDATION_DOTS)).min() > 3
