"""The part of the package that runs on the host, with the standard library alone, and the scripts that start it."""

from __future__ import annotations

import re
from pathlib import Path

from eyes.errors import EyesError
from eyes.frametop.install.swap import file_of
from eyes.frametop.native import LIBRARY_PATH

FOLDER = "eyes-host"  # beside the scripts
HOST_GLIBC = (2, 39)

_PACKAGE = Path(__file__).parents[2]
_ENTRIES = ("eyes.frametop.ft_eyegrab", "eyes.frametop.record", "eyes.frametop.install.system")
_IMPORT = re.compile(r"^from (eyes[\w.]*) import (.*)$", re.M)

_HOST_SCRIPT = """\
#!/usr/bin/python3 -IS
# Written by `eyes install`. -I and -S keep Python from running anything but its own library and the folder beside this.
import os
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.join(os.path.dirname(os.path.realpath(__file__)), "{folder}"))
from {module} import {function}

{function}()
"""


def host_script(module: str, function: str) -> str:
    return _HOST_SCRIPT.format(folder=FOLDER, module=module, function=function)


def contents() -> dict[str, bytes]:
    """The bundle's files by relative path. Run as a folder, it is the installer's root half."""
    files = {f"eyes/{LIBRARY_PATH.name}": _checked_library()}
    files["__main__.py"] = b"from eyes.frametop.install.system import main\n\nmain()\n"
    modules = list(_ENTRIES)
    for module in modules:  # the list grows by what each one imports
        name = module.replace(".", "/") + ".py"
        if name not in files and (_PACKAGE.parent / name).is_file():
            files[name] = (_PACKAGE.parent / name).read_bytes()
            files.update({f"{package}/__init__.py": b"" for package in Path(name).parents if package.name})
            for source, names in _IMPORT.findall(files[name].decode()):
                modules += [source, *(f"{source}.{item}" for item in names.split(", "))]
    return dict(sorted(files.items()))


def make(folder: Path) -> None:
    for name, content in contents().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        file_of(content)(folder / name)
    for path in [folder, *folder.rglob("*")]:
        if path.is_dir():
            path.chmod(0o755)


def _checked_library() -> bytes:
    library = LIBRARY_PATH.read_bytes()
    if b"libstdc++.so" in library:
        raise EyesError(f"{LIBRARY_PATH}: libstdc++ is not linked in; install its static library and build again")
    newest = max(((int(a), int(b)) for a, b in re.findall(rb"\0GLIBC_(\d+)\.(\d+)", library)), default=(0, 0))
    if newest > HOST_GLIBC:
        needs, has = (f"{major}.{minor}" for major, minor in (newest, HOST_GLIBC))
        raise EyesError(f"{LIBRARY_PATH}: needs glibc {needs}, and the host has {has}; build on an older system")
    return library
