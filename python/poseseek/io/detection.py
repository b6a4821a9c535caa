"""Which format a path holds, and which things in a folder are recordings."""

import importlib.util
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from poseseek._checks import how_to_install
from poseseek._ordering import natural_order
from poseseek._warn import warn
from poseseek.io.errors import LoadWarning, is_fault_of_file
from poseseek.io.parsed import FOLDER, Format
from poseseek.io.registry import all_formats, format_named, formats_with_suffix
from poseseek.io.text import read_text


def is_video(path: str | PathLike[str]) -> bool:
    """Whether a path ends like a video's."""
    return Path(path).suffix.lower() in format_named("video").suffixes


def video_beside(path: str, source: str | None = None) -> Path | None:
    """The video that a file is, or that lies beside it under the same name.

    `source` is where an index says that the file is, whose name may no longer lead to it.
    """
    # The name is kept where it leads to the file, since a link may have the video beside it.
    if source and not (os.path.exists(path) and os.path.realpath(path) == source):
        path = source
    stem, suffix = os.path.splitext(path)
    candidates = [path] if is_video(path) else []
    if not candidates and (os.path.exists(path) or formats_with_suffix(suffix.lower())):
        endings = " ".join(format_named("video").suffixes)
        candidates = [stem + ending for ending in f"{endings} {endings.upper()}".split()]
    return next(map(Path, filter(os.path.isfile, candidates)), None)


def _candidates(path: Path) -> list[Format]:
    return formats_with_suffix(FOLDER if os.path.isdir(path) else path.suffix.lower())


def _by_opening(path: Path) -> Format:
    """Text formats are often saved as .txt or .csv, so their first words decide."""
    if not path.is_file():  # a pipe can be read only once
        return format_named("table")
    start = "".join(read_text(path, 256).lower().split()).lstrip('"')
    if "\0" in start:
        suffixes = dict.fromkeys(s for f in all_formats() for s in f.suffixes if s != FOLDER)
        raise ValueError(
            f"expected text or one of {' '.join(suffixes)}, got another kind of file: "
            "if only its name misleads, set format= or --format"
        )
    opened = (format for format in all_formats() if start.startswith(format.openings))
    return next(opened, format_named("table"))


def _recognises(format: Format, path: Path) -> bool:
    """A file that is too damaged to tell counts, so that it is reported and not passed over."""
    try:
        return format.recognises(path)
    except ValueError:
        return True


def format_of(path: Path) -> Format:
    """The format to read a path as. If none recognises it, the last one's reader tells why."""
    *others, last = _candidates(path) or [format_named("table")]
    if found := next((format for format in others if _recognises(format, path)), None):
        return found
    return _by_opening(path) if last.name == "table" else last


def _recording_format(path: Path) -> Format | None:
    """The format of something that was found in a folder, or None if it holds no poses."""
    if not (path.is_dir() or path.is_file()) or not (candidates := _candidates(path)):
        return None
    try:
        format = format_of(path)
        return format if _recognises(format, path) else None
    except ValueError:  # it is named like text, and is not
        return None
    except ImportError:  # only its missing library could tell, and the user will hear of that
        return candidates[-1]
    except OSError as error:
        if not is_fault_of_file(error):
            raise
        return candidates[-1]  # loading it will report that it cannot be read


def holds_poses(path: Path) -> bool:
    """Whether a file would count as a recording if it were found in a folder."""
    return _recording_format(path) is not None


def _recordings_in(folder: Path, visited: set[str]) -> Iterator[tuple[Path, Format]]:
    if os.path.realpath(folder) in visited:
        return
    visited.add(os.path.realpath(folder))
    if own := _recording_format(folder):
        yield folder, own
    for name in sorted(os.listdir(folder), key=natural_order):
        if name.startswith((".", "__")) or (own and name.lower().endswith(own.frame_suffixes)):
            continue
        if (path := folder / name).is_dir():
            yield from _recordings_in(path, visited)
        elif format := _recording_format(path):
            yield path, format


def _without_second_forms(found: dict[Path, Format]) -> dict[Path, Format]:
    """Leaves out a file if another of the same name holds the same recording."""
    by_stem = defaultdict(list)
    for path in found:
        by_stem[path.with_suffix("") if path.name else path].append(path)
    twins = {
        path
        for paths in by_stem.values()
        for path in paths
        if any(found[path].gives_way_to(found[other]) for other in paths if other != path)
    }
    return {path: format for path, format in found.items() if path not in twins}


def _with_their_libraries(folder: Path, found: dict[Path, Format]) -> list[Path]:
    """Files that need an extra should not stop the others in their folder from being searched."""
    lacking = {
        format.needs
        for format in set(found.values())
        if format.needs and not getattr(importlib.util.find_spec(format.needs[0]), "origin", None)
    }
    readable = [path for path, format in found.items() if format.needs not in lacking]
    if not readable:
        return list(found)
    counts = Counter((f.name, f.needs[1]) for f in found.values() if f.needs and f.needs in lacking)
    for (name, extra), count in counts.items():
        warn(
            f"{folder}: {count} {name} file(s) were passed over; to read them, "
            f"{how_to_install(extra)}",
            LoadWarning,
        )
    return readable


def find_recordings(paths: str | PathLike[str] | Iterable[str | PathLike[str]]) -> list[Path]:
    """Expand folders into the recordings under them, in natural order and each once.

    A folder with a file for each frame is one recording. Notes and other files without poses are
    passed over, and so is a video whose poses lie beside it in a file of the same name. A file that
    is named is kept whatever it is, so that loading it can say what is wrong.
    """
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, (str, PathLike)) else paths):
        if not path.exists():
            raise FileNotFoundError(f"{path}: no such file or folder")
        under = [path]
        if path.is_dir():
            under = _with_their_libraries(
                path, _without_second_forms(dict(_recordings_in(path, set())))
            )
        for recording in under:
            found.setdefault(os.path.realpath(recording), recording)
    return list(found.values())
