import numpy as np
import pytest

from eyes import EyesError
from eyes.frametop.capture import Capture
from eyes.lab.simulate import simulate


def test_the_command_writes_a_private_capture_that_the_seed_decides(command, tmp_path):
    assert command("eyes", "simulate", tmp_path / "a", "--clicks", 2, "--rate", 15, "--seed", 5).returncode == 0
    capture, again = Capture(tmp_path / "a"), simulate(tmp_path / "b", clicks=2, rate=15, seed=5)
    assert capture.simulated and len(capture.clicks) == 2 and capture.rates == pytest.approx((15, 15), rel=1e-3)
    assert capture.steamvr.row_count > 20 and np.array_equal(capture[-1].pixels, again[-1].pixels)
    assert not any(path.stat().st_mode & 0o077 for path in [capture.folder, *capture.folder.iterdir()])


@pytest.mark.parametrize("request_", [{"clicks": 0}, {"clicks": 10**9}, {"rate": float("nan")}, {"seating": -1}])
def test_nonsense_is_refused_before_anything_is_written(tmp_path, request_):
    with pytest.raises(EyesError, match=r"must be a (whole )?number from"):
        simulate(tmp_path / "a", **request_)
    assert not (tmp_path / "a").exists()


def test_a_folder_in_use_is_refused(tmp_path):
    (tmp_path / "practice.jsonl").write_text("mine")
    with pytest.raises(EyesError, match="already holds files"):
        simulate(tmp_path)
