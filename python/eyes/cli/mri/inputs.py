"""The runs that a command was given, read a few at a time so that memory stays flat."""

import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from eyes.cli.console import progress, say
from eyes.errors import EyesError
from eyes.io.batch import core_count, run_batch
from eyes.maths.arrays import Floats
from eyes.mri import EyeBlock, Template, read_labels
from eyes.mri.labels import find_labels
from eyes.mri.runs import is_hdf5, load_run
from eyes.mri.study import dataset_of, find_runs

Result = TypeVar("Result")
NO_LABELS = "no run has labels: put RUN_labels.csv, with columns time, x and y, or BIDS eye tracking beside each run"


@dataclass
class Inputs:
    """Runs, and how to read them."""

    sources: Sequence[Path]
    template_folder: Path | None
    tr: float | None
    jobs: int | None
    volumes_per_row: int | None = None
    _shelf: Path | None = None
    _shelved: dict[Path, tuple[Path, float | None]] = field(default_factory=dict)  # a block's file and TR
    _gazes: dict[Path, Floats] = field(default_factory=dict)
    _refused: set[Path] = field(default_factory=set)

    @cached_property
    def runs(self) -> list[Path]:
        return list({run.resolve(): run for source in self.sources for run in find_runs(source)}.values())

    @cached_property
    def labels(self) -> dict[Path, Path]:
        """The runs that have labels, and where those are."""
        return {run: labels for run in self.runs if (labels := find_labels(run))}

    @cached_property
    def template(self) -> Template | None:
        return None if all(map(is_hdf5, self.runs)) else Template.load(self.template_folder)

    def each(
        self, job: Callable[[Path], Result], runs: Sequence[Path], description: str
    ) -> Iterator[tuple[Path, Result | EyesError]]:
        """Each run with its result or its refusal."""
        _ = self.template  # a missing template stops the command, not each run
        size = self.jobs or min(core_count(), 8)
        batches = [runs[start : start + size] for start in range(0, len(runs), size)]
        warnings.simplefilter("ignore", DeprecationWarning)  # those are for our libraries' makers
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        with ThreadPoolExecutor(size) as pool:
            for batch in progress(batches, description):
                yield from zip(batch, run_batch(job, batch, pool), strict=True)

    def blocks(self, runs: Iterable[Path], description: str) -> Iterator[tuple[Path, EyeBlock]]:
        """The usable runs; the others are reported, once. Labelled ones go first, so that bad labels stop us early."""
        order = sorted((run for run in runs if run not in self._refused), key=lambda run: run not in self.labels)
        for run, block in self.each(self._block, order, description):
            if isinstance(block, EyesError):
                say(f"left out: {block}")
                self._refused.add(run)
                continue
            if run in self.labels and run not in self._gazes:
                self._gazes[run] = read_labels(self.labels[run], block, volumes_per_row=self.volumes_per_row)
            yield run, block

    @contextmanager
    def registering_once(self, folder: Path) -> Iterator[None]:
        """Keeps the labelled runs' blocks in `folder` meanwhile, for a second reading."""
        with tempfile.TemporaryDirectory(prefix=".blocks-", dir=folder) as shelf:
            self._shelf = Path(shelf)
            yield

    def labelled(self, description: str) -> tuple[Iterable[EyeBlock], Iterable[Floats], Iterable[str]]:
        """Blocks, labels and data set names, to be read in step."""
        if not self.labels:
            raise EyesError(NO_LABELS)
        if unlabelled := len(self.runs) - len(self.labels):
            say(f"{unlabelled} of {len(self.runs)} runs have no labels")
        labels: list[Floats] = []
        datasets: list[str] = []

        def blocks() -> Iterator[EyeBlock]:
            for run, block in self.blocks(self.labels, description):
                labels.append(self._gazes[run])
                datasets.append(self._dataset_names[dataset_of(run)])
                yield block

        return blocks(), labels, datasets  # the lists grow just ahead of their reader

    @cached_property
    def _dataset_names(self) -> dict[Path, str]:
        folders = set(map(dataset_of, self.runs))
        are_distinct = len({folder.name for folder in folders}) == len(folders)
        return {folder: folder.name if are_distinct else str(folder) for folder in folders}

    def _block(self, run: Path) -> EyeBlock:
        if run in self._shelved:
            file, tr = self._shelved[run]
            return EyeBlock(np.load(file), tr, str(run))
        block = load_run(run, template=self.template, tr=self.tr)
        if self._shelf and run in self.labels and not is_hdf5(run):
            with suppress(OSError):  # without room, the run is registered again
                np.save(file := self._shelf / f"{self.runs.index(run)}.npy", block.data)
                self._shelved[run] = file, block.tr
        return block
