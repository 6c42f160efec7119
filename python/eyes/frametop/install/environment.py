"""Puts the running package into Frametop's virtual environment, by copying: no compiler, pip or network is needed."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import eyes
from eyes.errors import EyesError
from eyes.frametop.install.swap import Swap, file_of

if TYPE_CHECKING:
    from eyes.frametop.install.swap import Maker

VENV = "gaze/tracker/build/venv"

_DISTRIBUTION = "ft-eyes"
_SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
_ASK = """import importlib.util, json, sys, sysconfig
print(json.dumps([sysconfig.get_config_var("EXT_SUFFIX"), [n for n in sys.argv[1:] if importlib.util.find_spec(n)]]))"""
# Finds its interpreter through the shell, so that the tree may move and its path may hold spaces.
_SCRIPT = """\
#!/bin/sh
exec "$(dirname "$(readlink -f "$0")")/python" -Pc 'import sys; sys.argv[0] = "{name}"
from {module} import {function}; {function}()' "$@"
"""


def makers(tree: Path, swap: Swap, owner: tuple[int, int]) -> dict[str, "Maker"]:
    """What to make, by path in the tree: additions to the environment that is there, or else a new one."""
    folder = tree / VENV
    if folder.resolve() == Path(sys.prefix).resolve():
        return {}  # the package is running from it
    if not any(metadata.distributions(name=_DISTRIBUTION)):
        raise EyesError(f"{sys.prefix}: holds only a copy of the package; run the `eyes` that pip installed")
    if swap.is_ours(VENV) or not any(folder.glob("lib/python*")):
        return {VENV: _make_environment}
    packages = dict(_dependencies())
    present = _importable(folder, {name for names in packages for name in names}, owner)
    additions = _own_parts()
    for names, entries in packages.items():
        if not present.issuperset(names) or any(swap.has_placed(f"{VENV}/{_SITE}/{path.name}") for path in entries):
            additions |= {f"{_SITE}/{path.name}": partial(_copy, path) for path in entries}
    return {f"{VENV}/{name}": make for name, make in additions.items()}


def _make_environment(folder: Path) -> None:
    venv.EnvBuilder(symlinks=True).create(folder)
    for script in (folder / "bin").glob("[aA]ctivate*"):
        script.unlink()  # they name the folder in which the environment was made
    for name, make in _own_parts().items():
        make(folder / name)
    for _, entries in _dependencies():
        for path in entries:
            _copy(path, folder / _SITE / path.name)


def _own_parts() -> dict[str, "Maker"]:
    def package(folder: Path) -> None:
        for part in eyes.__path__:  # an editable install keeps its compiled files apart
            _copy(Path(part), folder)

    parts: dict[str, Maker] = {f"{_SITE}/eyes": package}
    for entry in metadata.distribution(_DISTRIBUTION).entry_points.select(group="console_scripts"):
        script = _SCRIPT.format(name=entry.name, module=entry.module, function=entry.attr)
        parts[f"bin/{entry.name}"] = file_of(script, 0o755)
    return parts


def _dependencies() -> Iterator[tuple[tuple[str, ...], list[Path]]]:
    """For each distribution that the package needs: the names that it provides, and its entries in site-packages."""
    wanted, seen = [_DISTRIBUTION], set()
    for name in wanted:  # the list grows
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue  # one for another platform
        if distribution.name in seen:
            continue
        seen.add(distribution.name)
        wanted += [re.split(r"[^\w.-]", line)[0] for line in distribution.requires or () if "extra ==" not in line]
        if name != _DISTRIBUTION:
            tops = sorted({file.parts[0] for file in distribution.files or ()} - {"..", "__pycache__"})
            modules = tuple(top.removesuffix(".py") for top in tops if top.removesuffix(".py").isidentifier())
            yield modules, [Path(str(distribution.locate_file(top))) for top in tops]


def _importable(folder: Path, names: set[str], owner: tuple[int, int]) -> set[str]:
    """Which of `names` the environment has. Raises unless its Python can load our compiled modules."""
    python = folder / "bin/python"
    as_owner: dict[str, Any] = {"user": owner[0], "group": owner[1], "extra_groups": []} if os.geteuid() == 0 else {}
    advice = "install this package with the Python of Frametop's container, and run `eyes install` there"
    try:
        command = [str(python), "-IBc", _ASK, *names]
        kind, present = json.loads(subprocess.run(command, capture_output=True, timeout=60, **as_owner).stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise EyesError(f"{python}: does not run here; {advice}") from error
    if kind != sysconfig.get_config_var("EXT_SUFFIX"):
        raise EyesError(
            f"{python}: is not the Python that this package was built for ({sys.version.split()[0]}); {advice}"
        )
    return set(present)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    else:
        shutil.copy2(source, target)
