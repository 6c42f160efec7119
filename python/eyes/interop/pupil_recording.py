"""Writes datums as a Pupil Core recording folder, without videos."""

import json
import math
import os
import uuid
from array import array
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import msgpack
import numpy as np

import eyes
from eyes.errors import EyesError
from eyes.interop.pupil_data import Datum
from eyes.io.files import PathLike, make_folder, replacing

STREAMS = ("pupil", "gaze", "blinks", "annotation")  # each is the first part of its datums' topics
INFO = "info.player.json"
FILES = (INFO, *(f"{stream}{ending}" for stream in STREAMS for ending in (".pldata", "_timestamps.npy")))


def write_recording(folder: PathLike, datums: Iterable[Datum], name: str, unix_offset: float = 0.0) -> None:
    """Writes FILES, in place of any that exist. Each stream's datums come in time order, and none is kept in memory.

    A datum's timestamp plus `unix_offset` is Unix time.
    """
    folder, pack = Path(folder), msgpack.Packer().pack
    make_folder(folder)
    with ExitStack() as stack:
        scratch = {file: stack.enter_context(replacing(folder / file)) for file in FILES}
        times = {stream: array("d") for stream in STREAMS}
        with ExitStack() as open_files:
            files = {stream: open_files.enter_context(scratch[f"{stream}.pldata"].open("wb")) for stream in STREAMS}
            for datum in datums:
                stream = datum["topic"].partition(".")[0]
                files[stream].write(pack((datum["topic"], pack(datum))))
                times[stream].append(datum["timestamp"])
            for file in files.values():  # the slow part, before any file takes its place
                file.flush()
                os.fsync(file)
        for stream, stamps in times.items():
            np.save(scratch[f"{stream}_timestamps.npy"], stamps)
        start = min(min(stamps, default=math.inf) for stamps in times.values())
        end = max(max(stamps, default=-math.inf) for stamps in times.values())
        if start > end:
            raise EyesError(f"{folder}: there is nothing to write")
        scratch[INFO].write_text(json.dumps(_info(name, start, end, unix_offset), indent=4) + "\n")


def _info(name: str, start: float, end: float, unix_offset: float) -> dict[str, object]:
    return {
        "meta_version": "2.3",
        "min_player_version": "2.0",
        "recording_uuid": str(uuid.uuid4()),
        "recording_name": name,
        "recording_software_name": "eyes",
        "recording_software_version": eyes.__version__,
        "start_time_system_s": start + unix_offset,
        "start_time_synced_s": start,
        "duration_s": end - start,
        "system_info": "",
    }
