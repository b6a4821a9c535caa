"""Whole-file writes, and the one rule for what they may replace.

A writer replaces only an empty file or an earlier output of its own kind. A file is judged by what
it holds and not by its name, so no link to an input and no other spelling of its path gets past.
`whole_file` is the only way to write, and it applies the rule itself.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from poseseek._platform import move

# An opening may reach past a long name, or to a mark at the end of a picture.
_MOST_READ = 1 << 24

# Whoever gives an output one of these endings expects a file of that format.
_FORMAT_ENDINGS = re.compile(
    r"\.(amc|anim|asf|bvh|c3d|dae|fbx|glb|gltf|htr|mot|mvnx|nwb|pose|skeleton|slp|sto|trc|usd[acz]?"
    r"|arrow|csv|feather|h5|hdf5?|jsonl?|mat|ndjson|np[yz]|parquet|tsv|txt|xlsx?|xml|ya?ml"
    r"|3gp|avi|flv|gif|m2ts|m4v|mkv|mov|mp4|mpe?g|mts|ogv|webm|wmv|jpe?g|pdf|png|svg"
    r"|eaf|html?|psm|joblib|onnx|pickle|pkl|pth?|7z|gz|tar|zip)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class FileKind:
    """What a writer makes.

    Attributes:
        name: for messages, such as "a report".
        endings: those that suit it, in lower case, the usual one first.
        is_earlier_output: whether an existing file is of this kind, and so may be replaced.
        needs_ending: if false, any name will do but one that promises another format.
    """

    name: str
    endings: tuple[str, ...]
    is_earlier_output: Callable[[Path], bool]
    needs_ending: bool = True


def starts_with(opening: bytes) -> Callable[[Path], bool]:
    """A test that a file's first bytes match a regular expression."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(opening, file.read(_MOST_READ)))

    return test


def _check_writable(folder: Path, path: Path) -> None:
    if not folder.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise PermissionError(f"{path}: the folder {folder} cannot be written to")


def check_file(path: str | PathLike[str], kind: FileKind) -> Path:
    """Raise what writing would, for use before long work. Gives the path with links resolved."""
    path, real = Path(path), Path(os.path.realpath(path))
    exists = os.path.lexists(real)
    if path.suffix.lower() not in kind.endings and (
        kind.needs_ending or (not exists and _FORMAT_ENDINGS.fullmatch(path.suffix))
    ):
        raise ValueError(f"the name of {kind.name} must end in {kind.endings[0]}, got {path}")
    _check_writable(real.parent, path)
    if not exists:
        return real
    if not real.is_file():
        raise FileExistsError(f"{path} exists and is not a file: choose another name")
    if not os.access(real, os.W_OK):
        raise PermissionError(f"{path} is read-only: choose another name")
    if real.stat().st_size and not kind.is_earlier_output(real):
        raise FileExistsError(
            f"{path} exists and is not an earlier output, so it may be an input or other work: "
            "choose another name, or remove it"
        )
    return real


def check_folder(folder: Path) -> None:
    """That the folder can be written to, or made. A new one may not be named like a file."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise NotADirectoryError(f"{folder}: expected a folder, but {existing} is not one")
    if existing != folder and _FORMAT_ENDINGS.fullmatch(folder.suffix):
        raise ValueError(
            f"expected a folder, but {folder} is named like a {folder.suffix} file, which is not "
            "written here: choose a name without that ending"
        )
    _check_writable(existing, folder)


@contextmanager
def whole_file(path: str | PathLike[str], kind: FileKind) -> Iterator[Path]:
    """Gives a hidden path with the same ending to write. It becomes `path` if nothing is raised."""
    partial = check_file(path, kind).with_name(f".{os.urandom(8).hex()}.partial{Path(path).suffix}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        real = check_file(path, kind)  # again, as a file may have appeared during a long write
        if real.exists():
            shutil.copymode(real, partial)  # a private file stays private
        move(partial, real)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | PathLike[str], kind: FileKind, text: str) -> None:
    """Write UTF-8 through `whole_file`, with the line endings as they are."""
    with whole_file(path, kind) as partial:
        partial.write_bytes(text.encode(errors="backslashreplace"))
