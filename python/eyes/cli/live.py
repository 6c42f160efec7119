"""`eyes live`."""

from typing import Annotated

import typer

from eyes.cli.console import say
from eyes.errors import EyesError

app = typer.Typer()

DEMO_RATE = 30


@app.command()
def live(
    demo: Annotated[bool, typer.Option("--demo", help="Use a simulated wearer and a tracker of its own.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes a free one.")] = 0,
    field: Annotated[
        float | None,
        typer.Option(metavar="DEGREES", help="How wide the page's window looks, from 30 to 120. Or set it there."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Picks the demo's wearer.")] = 0,
    rate: Annotated[float, typer.Option(min=15, max=200, help="The demo's frames a second, per eye.")] = DEMO_RATE,
    clean: Annotated[bool, typer.Option("--clean", help="The demo has two clean glints and no drift.")] = False,
) -> None:
    """Watch, calibrate and check a running ft-eyes in a browser. Prints the page's private address.

    Example: eyes live --demo
    """
    from eyes.cli.stopping import stop_event
    from eyes.web.live import serve

    if field is not None and not 30 <= field <= 120:
        raise EyesError(f"--field must be from 30 to 120 degrees, not {field:g}")
    stop = stop_event()
    if not demo:
        if (seed, rate, clean) != (0, DEMO_RATE, False):
            raise EyesError("--seed, --rate and --clean are only for --demo")
        with serve(port=port, field=field) as server:
            _announce(server.address)
            stop.wait()
        return

    from eyes.lab.scratch import ScratchTracker
    from eyes.sim import Options
    from eyes.web.demo import DemoWearer

    with ScratchTracker() as tracker:
        wearer = DemoWearer(tracker.feed, seed, rate, Options() if clean else None)
        with serve(tracker.client.name, tracker.frames_file, port=port, field=field, wearer=wearer) as server:
            _announce(server.address)
            say(f"To stream the demo's gaze: FT_EYES_SOCKET={tracker.client.name} eyes stream --osc")
            try:
                wearer.run(stop)
            except EyesError:
                if not stop.is_set():  # Ctrl-C reaches the tracker too
                    raise


def _announce(address: str) -> None:
    print(address, flush=True)
    say("Open that address in a browser. Whoever has it can see the eyes. Ctrl-C stops.")
