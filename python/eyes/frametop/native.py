"""The transport's C library, through ctypes: no numpy, and no tie to one Python version. Calls release the GIL."""

from __future__ import annotations

import ctypes
import weakref
from ctypes import c_bool, c_char_p, c_double, c_int, c_uint32, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING, Any

import eyes

if TYPE_CHECKING:
    from typing import Self

LIBRARY_PATH = next(path for folder in eyes.__path__ for path in Path(folder).glob("libeyes_transport.so"))
library = ctypes.CDLL(str(LIBRARY_PATH))

_SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "pidfd_open": (c_int, c_int),
    "pidfd_getfd": (c_int, c_int, c_int),
    "frames_reader_new": (c_void_p, c_char_p),
    "frames_reader_free": (None, c_void_p),
    "frames_reader_watch": (None, c_void_p, c_int),
    "frames_reader_data": (c_void_p, c_void_p),
    "frames_reader_intact": (c_bool, c_void_p),
    "frames_reader_status": (None, c_void_p, c_void_p),
    "frames_reader_next": (c_bool, c_void_p, c_double, c_bool, c_void_p, c_void_p),
    "frames_reader_latest": (c_bool, c_void_p, c_uint32, c_void_p, c_void_p),
    "frames_writer_new": (c_void_p, c_char_p, c_int, c_int),
    "frames_writer_free": (None, c_void_p),
    "frames_writer_ensure_file": (c_int, c_void_p),
    "frames_writer_remove_file": (None, c_void_p),
    "frames_writer_set_source_pid": (None, c_void_p, c_uint32),
    "frames_writer_publish": (None, c_void_p, c_uint32, c_double, c_uint32, c_void_p),
    "grabber_new": (c_void_p, c_void_p, c_bool),
    "grabber_free": (None, c_void_p),
    "grabber_attach": (c_int, c_void_p, c_int),
    "grabber_run": (c_int, c_void_p, c_double),
    "grabber_status": (None, c_void_p, c_void_p),
    "gaze_writer_new": (c_void_p, c_char_p),
    "gaze_writer_free": (None, c_void_p),
    "gaze_writer_open_file": (c_int, c_void_p),
    "gaze_writer_publish": (c_int, c_void_p, c_char_p),
    "pump": (None, c_void_p, c_void_p, c_void_p, c_char_p, c_double, c_void_p),
    "gaze_reader_new": (c_void_p, c_char_p),
    "gaze_reader_free": (None, c_void_p),
    "gaze_reader_latest": (c_bool, c_void_p, c_void_p),
    "gaze_reader_next": (c_bool, c_void_p, c_double, c_void_p),
}
for _name, (_result, *_arguments) in _SIGNATURES.items():
    _function = getattr(library, f"eyes_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


class Handle:
    """A C++ object, which ctypes passes as its address. It is freed when nothing, not even a call, refers to it."""

    def __init__(self, kind: str, *arguments: object) -> None:
        address = getattr(library, f"eyes_{kind}_new")(*arguments)
        self._as_parameter_ = c_void_p(address)
        self._arguments = arguments  # the object may refer to other handles
        weakref.finalize(self, getattr(library, f"eyes_{kind}_free"), address).atexit = False


class Closing:
    """The owner of a `Handle`, usable in a `with` block."""

    handle: Handle

    def close(self) -> None:
        vars(self).pop("handle", None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
