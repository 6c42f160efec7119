"""TIFF stacks. OpenCV reads them too, but counts all the pages again at each one, which takes hours on a long stack."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile
from numpy.typing import NDArray

from eyes.errors import EyesError
from eyes.io.grey import check_size

MOST_PAGES = 2_000_000

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # our own warnings say the same


class Stack(NamedTuple):
    """What a TIFF file's directory says."""

    pages: int
    cut_short: bool
    decodable: bool  # LZW and JPEG are not, without the imagecodecs package


def inspect_stack(path: Path) -> Stack | None:
    """None for a file that is no readable TIFF."""
    try:
        with tifffile.TiffFile(path) as tiff:
            first, file = tiff.pages.first, tiff.filehandle
            check_size(first.imagewidth, first.imagelength, f"{path}: the image")
            if unlisted := _unlisted_pages(tiff):
                pages = min(unlisted, (file.size - first.dataoffsets[0]) // first.nbytes)
                cut_short = pages < unlisted
            else:
                pages = len(tiff.pages)
                file.seek(tiff.pages.next_page_offset or 0)
                cut_short = file.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize)  # a link to no page
            stack = Stack(max(pages, 1), cut_short, first.compression in tifffile.TIFF.DECOMPRESSORS)
    except EyesError:
        raise
    except Exception:  # a damaged file can raise any kind
        return None
    if stack.pages > MOST_PAGES:
        raise EyesError(f"{path}: has more than {MOST_PAGES:,} pages")
    return stack


def read_pages(path: Path, count: int) -> Iterator[NDArray[Any] | None]:
    """The first `count` pages, grey or BGR; None for one that cannot be decoded."""
    with tifffile.TiffFile(path) as tiff:
        first, unlisted = tiff.pages.first, _unlisted_pages(tiff)
        for number in range(count):
            try:
                page = first if unlisted else tiff.pages.get(number).aspage()
                check_size(page.imagewidth, page.imagelength)
                if unlisted:
                    tiff.filehandle.seek(first.dataoffsets[0] + number * first.nbytes)
                    samples = tiff.filehandle.read_array(tiff.byteorder + np.dtype(first.dtype).char, first.size)
                else:
                    samples = page.asarray(maxworkers=1)
                yield _picture(page, samples)
            except Exception:
                yield None


def _unlisted_pages(tiff: tifffile.TiffFile) -> int:
    """ImageJ lists only the first page of a stack over 4 GB. The others follow it, and this is the number of all."""
    claimed = int((tiff.imagej_metadata or {}).get("images", 0))
    return claimed if claimed > 1 and len(tiff.pages) == 1 and tiff.pages.first.is_final else 0


def _picture(page: tifffile.TiffPage, samples: NDArray[Any]) -> NDArray[Any]:
    image = np.moveaxis(samples.reshape(page.shaped)[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
        image = page.colormap.T[image[..., 0]]
    elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and image.dtype.kind == "u":
        image = ~image
    return np.ascontiguousarray(image[..., 2::-1] if image.shape[2] >= 3 else image[..., 0])
