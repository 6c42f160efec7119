"""Ending a command when told to stop."""

import signal
import sys
import threading

from eyes.frametop.host import on_stop_signals


class _Stop(threading.Event):
    def wait(self, timeout: float | None = None) -> bool:
        # Python handles a signal only when its main thread runs, and one that lands on another thread wakes nobody.
        while timeout is None and not super().wait(0.25):
            pass
        return super().wait(timeout)


def stop_event() -> threading.Event:
    """An event that Ctrl-C, `kill` or a closed terminal sets, so that the command can tidy up. A second one ends it."""
    stop = _Stop()

    def handle(number: int) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # the interrupted code may hold the event's lock

    on_stop_signals(handle)
    return stop


def unwind_on_stop() -> None:
    """Makes `kill` and a closed terminal unwind the command as Ctrl-C does, so that its scratch files go."""
    on_stop_signals(lambda number: sys.exit(128 + number))
