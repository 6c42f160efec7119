import os
import signal
from multiprocessing import active_children, get_context

import pytest

from eyes import EyesError
from eyes.lab import second_core
from eyes.lab.analysis import Analysis
from eyes.lab.second_core import run_jobs

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")  # the test runner's threads


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(second_core, "core_count", lambda: 2)


def test_both_processes_take_jobs_and_the_results_keep_their_order():
    both = get_context("fork").Barrier(2, timeout=30)
    results = run_jobs([lambda n=n: (n, os.getpid(), both.wait()) for n in range(6)], True)
    assert [n for n, *_ in results] == list(range(6)) and len({pid for _, pid, _ in results}) == 2


def test_a_killed_forks_job_is_done_here_and_an_error_leaves_no_process():
    here, begun = os.getpid(), get_context("fork").Semaphore(0)

    def dies():
        if os.getpid() != here:
            begun.release()
            os.kill(os.getpid(), signal.SIGKILL)
        return "done"

    def fails():
        raise EyesError("bad")

    before = active_children()
    assert run_jobs([dies], True, meanwhile=lambda: begun.acquire(timeout=30)) == ["done"]
    with pytest.raises(EyesError, match="bad"):
        run_jobs([fails, fails], True)
    assert active_children() == before


def test_two_cores_give_one_cores_results(captures):
    first, second = captures
    for sources in [(first,), (second, first)]:
        assert Analysis(*sources, second_core=True).errors.to_pandas().equals(Analysis(*sources).errors.to_pandas())
