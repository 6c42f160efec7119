"""`eyes webcam reflection`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from eyes.cli.console import progress
from eyes.cli.webcam import options
from eyes.cli.webcam.results import check_outputs, report
from eyes.io.files import make_folder, replacing

_COLUMNS = ("file", "iris_x", "iris_y", "iris_width", "offset_x", "offset_y", "why")


def reflection(
    images: Annotated[list[Path], typer.Argument(help="Upright pictures of one eye, or folders of them.")],
    output: options.TableFile = None,
    overlays: Annotated[Path | None, typer.Option(help="A folder for pictures of the finds.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the iris, and the screen mirrored in it, in close pictures of an eye.

    Example: eyes webcam reflection crops --overlays check
    """
    from eyes.io.frames import cv2, list_images
    from eyes.io.table import Table
    from eyes.webcam.photos import read_photos
    from eyes.webcam.reflection import NoReflection, draw_reflection, find_reflection

    files = [file for path in images for file in (list_images(path) if path.is_dir() else [path])]
    if overlays:
        make_folder(overlays)
    check_outputs([output, *(overlays / f"{file.stem}.png" for file in files if overlays)], files, overwrite)
    rows = []
    for file in progress(files, "Searching", len(files)):
        for name, photo in read_photos([file]):
            found = NoReflection(photo) if isinstance(photo, str) else find_reflection(photo)
            if overlays and not isinstance(photo, str):
                page = name.removeprefix(str(file))
                check_outputs([overlay := overlays / f"{file.stem}{page}.png"], files if page else [], overwrite)
                with replacing(overlay) as scratch:
                    scratch.write_bytes(cv2.imencode(".png", draw_reflection(photo, found))[1].tobytes())
            iris = (found.iris.x, found.iris.y, 2 * found.iris.a) if found.iris else (math.nan,) * 3
            rest = (math.nan, math.nan, found.reason) if isinstance(found, NoReflection) else (*found.offset, "")
            rows.append(dict(zip(_COLUMNS, (name, *iris, *rest), strict=True)))
    report(Table.from_rows(rows), output, "screen found")
