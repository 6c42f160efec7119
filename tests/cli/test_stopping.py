import subprocess
import sys

PROGRAM = """
import signal, threading
from eyes.cli.stopping import stop_event

stop = stop_event()
threading.Timer(0.2, lambda: signal.pthread_kill(threading.get_ident(), signal.SIGTERM)).start()
assert stop.wait()
"""


def test_a_signal_that_does_not_wake_the_main_thread_still_stops_it():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True, timeout=60)
