"""Where `eyes mri decode` puts each run's gaze, and in what form."""

import json
import math
import os
from collections import Counter
from pathlib import Path
from typing import Any

from eyes.errors import EyesError
from eyes.interop.bids import EyeRecording, physio_path, write_dataset, write_physio
from eyes.io.files import make_folder, refuse_existing, replacing
from eyes.mri import Decoding
from eyes.mri.block import SAMPLES
from eyes.mri.study import absolute, bids_prefix, is_bids_run, read_json, stem_of

_DATASET_NAME = "Gaze decoded from fMRI"
_AXES = "DeepMReye's decoder has x to the right and y down; one that was trained or calibrated follows its labels."


class Results:
    """A folder of CSV files that mirrors the input's, or a BIDS derivative."""

    def __init__(self, folder: Path, sources: list[Path], runs: list[Path], as_bids: bool, model: str) -> None:
        self.folder, self.as_bids, self.model = folder, as_bids, model
        self._root = os.path.commonpath([absolute(source if source.is_dir() else source.parent) for source in sources])
        if as_bids:
            self._check_bids(runs)
        for path, count in Counter(map(self.gaze_path, runs)).items():
            if count > 1:
                clashing = [str(run) for run in runs if self.gaze_path(run) == path]
                raise EyesError(f"{' and '.join(clashing)} would both be written to {path}; decode them separately")

    def gaze_path(self, run: Path) -> Path:
        return physio_path(self._prefix(run)) if self.as_bids else Path(f"{self._prefix(run)}_gaze.csv")

    def qa_path(self, run: Path) -> Path:
        """BIDS has no name for such a picture, but leaves the content of `logs` open."""
        prefix = self._prefix(run)
        return (self.folder / "logs" if self.as_bids else prefix.parent) / f"{prefix.name}_qa.png"

    def write(self, run: Path, decoding: Decoding, overwrite: bool) -> None:
        confidence = None if math.isnan(decoding.confidence) else round(decoding.confidence, 4)
        if self.as_bids:
            self._write_bids(run, decoding, confidence, overwrite)
            return
        path = self.gaze_path(run)
        refuse_existing(path.with_suffix(".json"), overwrite)
        make_folder(path.parent)
        facts = {"format": "eyes-mri-gaze/1", "run": run.name, "model": self.model, "tr": decoding.tr}
        facts |= {"units": decoding.units, "axes": _AXES, "confidence": confidence}
        with replacing(path.with_suffix(".json")) as scratch:
            scratch.write_text(json.dumps(facts, indent=2) + "\n")
        decoding.table().write_csv(path)

    def _write_bids(self, run: Path, decoding: Decoding, confidence: float | None, overwrite: bool) -> None:
        if decoding.tr is None:
            raise EyesError(f"{run}: does not state its TR, which BIDS needs; give it in seconds with --tr")
        table = decoding.table()
        scale = " In standard deviations of the training data's gaze." if decoding.units == "z" else ""
        sidecar: dict[str, Any] = {
            "EyeTrackingMethod": f"Decoded from the eyeballs in {run.name} with {self.model}",
            "OrbitAgreement": confidence,
            "x_coordinate": {"Description": f"Horizontal gaze.{scale} {_AXES}"},
            "y_coordinate": {"Description": f"Vertical gaze.{scale} {_AXES}"},
        }
        samples = {"timestamp": table["time"], "x_coordinate": table["x"], "y_coordinate": table["y"]}
        units = "arbitrary" if decoding.units == "z" else decoding.units
        recording = EyeRecording("cyclopean", samples, SAMPLES / decoding.tr, units, "custom", sidecar=sidecar)
        write_dataset(self.folder, _DATASET_NAME, "Made by `eyes mri decode`, without an eye tracker.", derivative=True)
        write_physio(self._prefix(run), [recording], overwrite=overwrite)

    def _prefix(self, run: Path) -> Path:
        if not self.as_bids:
            return self.folder / absolute(run.parent).relative_to(self._root) / stem_of(run)
        name = bids_prefix(run)
        return Path(self.folder, *(part for part in name.split("_") if part[:4] in ("sub-", "ses-")), "func", name)

    def _check_bids(self, runs: list[Path]) -> None:
        if other := next((run for run in runs if not is_bids_run(run)), None):
            raise EyesError(f"{other}: BIDS output needs a name like sub-01_task-movie_bold.nii.gz; use --format csv")
        # A real eye tracker's files have the same names as ours, and must never be replaced or mistaken for them.
        description = self.folder / "dataset_description.json"
        is_ours = description.exists() and read_json(description).get("Name") == _DATASET_NAME
        if not is_ours and (description.exists() or any(self.folder.glob("sub-*"))):
            raise EyesError(f"{self.folder}: holds another dataset; choose a new folder, such as derivatives/gaze")
