"""Photos by name, one at a time."""

from collections.abc import Iterable, Iterator

from eyes.errors import EyesError
from eyes.io.files import PathLike, as_path
from eyes.io.frames import Frames, read_image
from eyes.io.grey import as_grey
from eyes.maths.arrays import Image
from eyes.webcam.landmarks import as_bgr


def read_photos(paths: Iterable[PathLike]) -> Iterator[tuple[str, Image | str]]:
    """Each photo's name, and its 8-bit BGR picture or why it has none. A TIFF's later pages are named `stack.tif#2`."""
    for path in paths:
        try:
            stack = as_path(path).suffix.lower() in (".tif", ".tiff")
            for page, image in enumerate((image for _, image in Frames(path)) if stack else [read_image(path)], 1):
                picture = as_bgr(image if image.dtype.kind == "u" else as_grey(image))
                yield f"{path}#{page}" if page > 1 else str(path), picture
        except EyesError as error:
            yield str(path), str(error).removeprefix(f"{path}: ")
