from concurrent.futures import Executor, Future

import pytest

from eyes import EyesError
from eyes.io.batch import run_batch


def test_an_interrupted_batch_takes_back_the_work_that_has_not_begun():
    futures = [Future() for _ in range(3)]
    futures[0].set_exception(KeyboardInterrupt())

    class Busy(Executor):
        def submit(self, job, item):
            return futures[item]

    with pytest.raises(KeyboardInterrupt):
        run_batch(print, range(3), Busy())
    assert [future.cancelled() for future in futures] == [False, True, True]


def test_a_crash_on_one_item_keeps_the_others():
    first, crashed, last = run_batch(lambda number: 6 // number, [2, 0, 3])
    assert (first, last) == (3, 2)
    assert isinstance(crashed, EyesError) and isinstance(crashed.__cause__, ZeroDivisionError)
