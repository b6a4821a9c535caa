"""Where outputs may be written.

A file is judged by what it holds and not by its name, so no link to an input and no other spelling
of its path gets past.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path

from poseseek._atomic import whole_file

# An opening may reach past a long name, or to a mark at the end of a picture.
_MOST_READ = 1 << 24


def _check_writable(folder: Path, path: Path) -> None:
    if not folder.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(f"{path}: the folder {folder} cannot be written to")


def _starts_with(path: Path, opening: bytes) -> bool:
    with path.open("rb") as file:
        return bool(re.match(opening, file.read(_MOST_READ)))


def check_file(path: Path, own: bytes | Callable[[Path], bool]) -> Path:
    """The real path to write. A file is replaced only if it starts with `own`, or passes it."""
    real = Path(os.path.realpath(path))
    _check_writable(real.parent, path)
    if not os.path.lexists(real):
        return real
    if not real.is_file():
        raise FileExistsError(f"{path} exists and is not a file: choose another name")
    if not os.access(real, os.W_OK):
        raise PermissionError(f"{path} is read-only: choose another name")
    if real.stat().st_size and not (own(real) if callable(own) else _starts_with(real, own)):
        raise FileExistsError(
            f"{path} exists and is not an earlier output, so it may be an input or other work: "
            "choose another name, or remove it"
        )
    return real


def check_folder(folder: Path) -> None:
    """That the folder can be written to, or made."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise NotADirectoryError(f"{folder}: expected a folder, but {existing} is not one")
    _check_writable(existing, folder)


def write_text(path: Path, opening: bytes, text: str) -> None:
    with whole_file(check_file(path, opening)) as partial:
        partial.write_bytes(text.encode(errors="backslashreplace"))
