import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if not os.environ.get("EYES_TEST_DATA"):
        pytest.skip("needs real recordings: set EYES_TEST_DATA to their folder")
    return Path(os.environ["EYES_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def command():
    """Runs an installed command, such as command("eyes", "track", path), and returns the finished process."""

    def run(name, *arguments, **options):
        program = Path(sys.executable).parent / name
        return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, **options)

    return run


@pytest.fixture
def no_bytecode(monkeypatch):
    """For tests that limit file sizes: Python would leave cut-off .pyc files, which break every later import."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
