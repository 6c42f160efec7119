"""`eyes feed`."""

import re
from typing import Annotated, Any

import typer

from eyes.cli.console import say
from eyes.errors import EyesError

app = typer.Typer()


@app.command()
def feed(
    right: Annotated[
        str, typer.Argument(help="The right eye's camera number, /dev/video path, MJPEG address or video.")
    ],
    left: Annotated[str | None, typer.Argument(help="The left eye's, if there is a second camera.")] = None,
    split: Annotated[bool, typer.Option("--split", help="One picture has both eyes, the right eye's first.")] = False,
    swap: Annotated[bool, typer.Option("--swap", help="Exchange the eyes; a single camera is then the left.")] = False,
    crop: Annotated[
        list[str] | None, typer.Option(metavar="X,Y,W,H", help="Keep this part. Give it once, or once per eye.")
    ] = None,
    turn: Annotated[
        list[int] | None, typer.Option(metavar="DEGREES", help="Turn clockwise. Give it once, or once per eye.")
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The size to ask of a USB camera.")] = None,
    rate: Annotated[
        float | None, typer.Option(help="Frames a second to ask of a USB camera, or to play a video at.")
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play videos again and again.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for a camera that is not there yet.")] = False,
) -> None:
    """Give ft-eyes the pictures of one or two other cameras, until Ctrl-C. A camera that drops is reconnected.

    FT_EYES_CAMS moves the frames file. An address's password can stay in ~/.netrc.

    Example: eyes feed 0 2 --size 640x480 --rate 60
    """
    from eyes.cli.stopping import stop_event
    from eyes.frametop import feed as feeding
    from eyes.headset.gaze import Eye

    if split and left is not None:
        raise EyesError("--split takes one source, whose picture has both eyes")
    sources = [right, right] if split else [right] if left is None else [right, left]
    crops = _each("--crop", [_numbers("--crop", text, "X,Y,W,H") for text in crop or ()], len(sources), None)
    turns = _each("--turn", turn or [], len(sources), 0)
    views = [
        feeding.View(Eye(index ^ swap), source, index if split else None, crops[index], turns[index])
        for index, source in enumerate(sources)
    ]
    asked = None if size is None else _numbers("--size", size, "WxH")
    if asked and not all(asked):
        raise EyesError(f"--size cannot be {size}")
    counts = feeding.feed(views, stop_event(), report=say, size=asked, rate=rate, loop=loop, wait=wait)
    say("fed " + " and ".join(f"{counts[view.eye]} frames of the {view.eye.name.lower()} eye" for view in views))


def _numbers(option: str, text: str, form: str) -> tuple[int, ...]:
    words = re.split(r"\s*[,xX\N{MULTIPLICATION SIGN}]\s*|\s+", text.strip())
    if len(words) != len(re.split("[,x]", form)) or not all(re.fullmatch(r"[0-9]{1,5}", word) for word in words):
        raise EyesError(f"{option} takes {form} in whole pixels, not {text!r}")
    return tuple(map(int, words))


def _each(option: str, given: list[Any], eyes: int, default: Any) -> list[Any]:
    if len(given) > eyes:
        raise EyesError(f"{option} is given {len(given)} times; give it once, or once per eye")
    return given if len(given) == eyes else (given or [default]) * eyes
