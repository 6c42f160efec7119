"""Frames from a video, an image, a TIFF stack or a folder of images."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain, groupby, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from eyes.errors import EyesError
from eyes.io.batch import run_batch
from eyes.io.files import PathLike, as_path
from eyes.io.grey import MAX_SIDE, check_size
from eyes.maths.shapes import as_rate

if TYPE_CHECKING:
    from eyes.io.tiff import Stack

# Our errors name the file and the cause; the decoders' own chatter would only bury them.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

import cv2

if "OPENCV_LOG_LEVEL" not in os.environ:
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 4.13 moved it

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
MOST_IMAGES = 2_000_000  # in one folder
_UNTIMED_SUFFIXES = {".264", ".265", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg"}  # FFmpeg makes up 25 a second
_VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv", *_UNTIMED_SUFFIXES}
_BYTES_AT_ONCE = 64 << 20  # of decoded images
_MOST_FILES_AT_ONCE = 64
_MOST_PAGES_BY_OPENCV = 10_000  # of a stack; its time grows with the cube of that
_LONGEST_DAMAGE = 1000  # frames in a row that fail before a video counts as ended
_OWN_DEPTH = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
_GREY_16 = int.from_bytes(b"Y1\0\x10", "little")
_TEXT_CODEC = cv2.VideoWriter.fourcc(*"ansi")  # FFmpeg plays a text file as a film of a terminal


def opencv_path(path: Path) -> Any:
    """What to give OpenCV, which crashes on the text of a name that is not UTF-8, as an old disk's may be."""
    name = str(path.resolve())
    return os.fsencode(name) if re.search("[\udc80-\udcff]", name) else name


def read_image(path: PathLike) -> NDArray[Any]:
    """An image, or a stack's first page, at its own depth: grey [H, W] or BGR [H, W, 3]."""
    _check_file(path := as_path(path))
    try:
        image = cv2.imread(opencv_path(path), _OWN_DEPTH)
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error):
            raise EyesError(f"{path}: the image is too large; the limit is {MAX_SIDE} a side") from error
        image = None
    if image is None:
        raise EyesError(f"{path}: not an image that can be decoded")
    check_size(image.shape[1], image.shape[0], f"{path}: the image")
    return image


def list_images(folder: PathLike) -> list[Path]:
    """A folder's images in natural order: 2.png comes before 10.png, and 0.25.png before 0.5.png.

    Those with no number come last, so that a stray picture does not move the frames.
    """
    folder = as_path(folder)
    try:
        with os.scandir(folder) as entries:
            listed = {entry.name: entry.is_dir() for entry in islice(entries, MOST_IMAGES + 1)}
    except OSError as error:
        raise EyesError(f"{folder}: {error.strerror}") from error
    if len(listed) > MOST_IMAGES:
        raise EyesError(f"{folder}: holds more than {MOST_IMAGES:,} files")
    suffixes = {name: "/" if inner else name[name.rfind(".") :].lower() for name, inner in listed.items()}
    images, videos, folders = (
        [name for name, suffix in suffixes.items() if suffix in kinds and name[0] != "."]
        for kinds in (IMAGE_SUFFIXES, _VIDEO_SUFFIXES, {"/"})
    )
    if len(images) <= len(videos) and (videos or folders):  # a thumbnail does not make it a folder of frames
        kind = "videos" if videos else "folders"
        raise EyesError(f"{folder}: holds {kind}, not frames; name them, such as {folder / min(videos or folders)}")
    if not images:
        raise EyesError(f"{folder}: the folder holds no images")
    return [folder / name for name in _in_order(images)]


def _in_order(names: list[str]) -> list[str]:
    numbered = [name for name in names if re.search("[0-9]", name)]
    # Named by their times, unless 1.1 and 1.10 are both there, which makes each name two counters.
    matches = (re.fullmatch(r"(.*?)([0-9]+(?:\.[0-9]+)?)[^0-9]*", name) for name in numbered)
    times = {(match[1], Decimal(match[2])): match[0] for match in matches if match}
    if len(times) == len(numbered) and len({prefix for prefix, _ in times}) == 1:
        numbered = [times[key] for key in sorted(times)]
    else:
        numbered.sort(key=lambda name: [int(s) if s.isdecimal() else s.lower() for s in re.split(r"(\d+)", name)])
    return numbered + sorted(set(names) - set(numbered), key=str.lower)


class Frames:
    """Iterates over (seconds, image), in constant memory. Images are grey or BGR, turned as a player would show them.

    Times come from `rate` if given, else from the video, counted from its first frame. Images and bare streams such as
    .h264 have no time of their own, so theirs is NaN.
    """

    def __init__(self, path: PathLike, rate: float | None = None) -> None:
        self.path = as_path(path)
        self.rate = as_rate(rate)
        self.count: int | None = None  # as promised by the video's header, where it has one
        self.warning: str | None = None  # set when a video is damaged or an image is unreadable
        self.files = list_images(self.path) if os.path.isdir(self.path) else []  # noqa: PTH112 (this one never raises)
        if not self.files and self.path.suffix.lower() in IMAGE_SUFFIXES:
            self.files = [self.path]
        self._stacks = {file: stack for file in self.files if (stack := _stack(file))}
        self.pages = [self._stacks[file].pages if file in self._stacks else 1 for file in self.files]  # frames in each
        self._stamped = False
        if self.files:
            self.count = sum(self.pages)
        else:
            with self._video() as video:
                self.count = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None
                self._stamped = not rate and bool(self.count or self.path.suffix.lower() not in _UNTIMED_SUFFIXES)
                if self._stamped:
                    self.rate = video.get(cv2.CAP_PROP_FPS) or None

    def __iter__(self) -> Iterator[tuple[float, NDArray[Any]]]:
        if self.files:
            return ((index / (self.rate or math.nan), image) for index, image in enumerate(self._images()))
        return self._video_frames()

    def _images(self) -> Iterator[NDArray[Any]]:
        """A black picture stands in for one that cannot be read, so that the others keep their numbers."""
        failed, first_error, image = 0, None, np.zeros((64, 64), np.uint8)
        for is_stack, files in groupby(self.files, self._stacks.__contains__):
            for read in chain.from_iterable(map(self._pages, files)) if is_stack else _read_ahead(list(files)):
                if isinstance(read, EyesError):
                    failed, first_error = failed + 1, first_error or read
                    if failed == self.count:
                        raise first_error
                    self.warning = f"{first_error}; {failed} of {self.count} images count as blank"
                yield (image := np.zeros_like(image) if isinstance(read, EyesError) else read)

    def _pages(self, file: Path) -> Iterator[NDArray[Any] | EyesError]:
        from eyes.io.tiff import read_pages

        count, cut_short, decodable = self._stacks[file]
        if cut_short:
            self.warning = f"{file}: the stack is cut short; kept {count} of its pages"
        for number, page in enumerate(read_pages(file, count) if decodable else _pages_by_opencv(file, count)):
            yield EyesError(f"{file}: page {number} cannot be decoded") if page is None else page

    @contextmanager
    def _video(self) -> Iterator[cv2.VideoCapture]:
        _check_file(self.path)
        video = cv2.VideoCapture(opencv_path(self.path), cv2.CAP_FFMPEG)
        try:
            if not video.isOpened() or video.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
                indexed = self.path.suffix.lower() in (".mov", ".mp4")
                hint = "; this kind is unreadable if its recording or copying was cut off" if indexed else ""
                raise EyesError(f"{self.path}: not a video that can be decoded{hint}")
            width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
            check_size(int(width), int(height), f"{self.path}: the video")
            video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # its default differs between releases
            if video.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16:
                video.set(cv2.CAP_PROP_CONVERT_RGB, 0)  # which keeps the top 8 bits, where a 10-bit camera has only two
            yield video
        finally:
            video.release()

    def _video_frames(self) -> Iterator[tuple[float, NDArray[Any]]]:
        done, lost, failures, start, t = 0, 0, 0, 0.0, -math.inf
        period, count = 1 / (self.rate or math.nan), self.count or 0
        with self._video() as video:
            while True:
                if (image := video.read()[1]) is None:
                    failures += 1  # the end, or damage that the decoder may get past
                    if failures > min(count - done, _LONGEST_DAMAGE):
                        break
                    continue
                stamp, lost, failures = video.get(cv2.CAP_PROP_POS_MSEC) / 1000, lost + failures, 0
                if not done:
                    start = stamp - lost * period if lost else stamp
                # Some containers give no stamps, or none for their last frames.
                t = (stamp - start if stamp - start > t else t + period) if self._stamped else (done + lost) * period
                yield t, image
                done += 1
            header_rate = video.get(cv2.CAP_PROP_FPS)
        if not done:
            raise EyesError(f"{self.path}: the video has no frame that can be decoded")
        # With a varying rate the header's count is only duration times rate, so the duration must fall short too.
        # And an editor that trims without encoding again leaves frames in the file that are never shown.
        if lost or (done + 1 < count and stamp * header_rate + 2 < count and not holds_frames(self.path, count)):
            self.warning = (
                f"{self.path}: the video seems damaged or cut short; kept {done} frames, and its header says {count}"
            )


def holds_frames(video: Path, count: int) -> bool:
    """Whether that many are stored, shown or not. It decodes none."""
    packets = cv2.VideoCapture(opencv_path(video), cv2.CAP_FFMPEG, (cv2.CAP_PROP_FORMAT, -1))
    return all(packets.grab() for _ in range(count))


def _stack(image: Path) -> "Stack | None":
    """None for a lone picture."""
    if image.suffix.lower() not in (".tif", ".tiff") or not os.path.isfile(image):  # noqa: PTH113 (never raises)
        return None
    from eyes.io.tiff import inspect_stack

    stack = inspect_stack(image)
    if stack and not stack.decodable and stack.pages > _MOST_PAGES_BY_OPENCV:
        raise EyesError(f"{image}: so long a stack in this compression needs imagecodecs; run: pip install imagecodecs")
    return stack if stack and (stack.pages > 1 or stack.cut_short) else None


def _read_ahead(files: list[Path]) -> Iterator[NDArray[Any] | EyesError]:
    """Each file's image, decoded on every core."""
    done, at_once = 0, 1
    while done < len(files):
        images = run_batch(read_image, files[done : done + at_once])
        largest = max((image.nbytes for image in images if not isinstance(image, EyesError)), default=_BYTES_AT_ONCE)
        done, at_once = done + at_once, min(_BYTES_AT_ONCE // largest + 1, _MOST_FILES_AT_ONCE)
        yield from images


def _pages_by_opencv(file: Path, count: int) -> Iterator[NDArray[Any] | None]:
    done, at_once = 0, 1
    while done < count:
        pages = cv2.imreadmulti(opencv_path(file), done, min(at_once, count - done), flags=_OWN_DEPTH)[1]
        if not pages:
            break
        done, at_once = done + len(pages), _BYTES_AT_ONCE // pages[0].nbytes + 1
        yield from pages
    yield from repeat(None, count - done)


def _check_file(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise EyesError(f"{path}: not a plain file")
        with path.open("rb") as file:
            empty = not file.read(1)
    except OSError as error:
        raise EyesError(f"{path}: {error.strerror}") from error
    if empty:
        raise EyesError(f"{path}: the file is empty")
