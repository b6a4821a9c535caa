"""MediaPipe's raw output for a video, from the cache or from a worker process."""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poseseek._checks import how_to_install
from poseseek.io.parsed import Hints

# What worker.py writes, by name.
Arrays = dict[str, NDArray[Any]]

# The last release that carries its own models. Later ones fetch them, and report their use.
_MEDIAPIPE = "0.10.21"
# Raise it when the worker's output changes.
_CACHE_VERSION = 3


def _require_mediapipe() -> None:
    import importlib.metadata  # slow to import, and only videos need it

    try:
        found = importlib.metadata.version("mediapipe")
    except importlib.metadata.PackageNotFoundError:
        found = None
    if found != _MEDIAPIPE:
        raise ImportError(
            f"Reading video needs mediapipe {_MEDIAPIPE}{f', not {found}' if found else ''}: "
            f"{how_to_install('video')}"
        )


def _cache_path(video: Path, subject: str) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("POSESEEK_CACHE") or Path(home, "poseseek"))
    status = video.stat()
    identity = (_CACHE_VERSION, str(video), status.st_size, status.st_mtime_ns, subject)
    return folder / f"{hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]}.npz"


def _arrays(path: Path) -> Arrays:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        return dict(archive)


def _run_worker(video: Path, subject: str, out: Path, hints: Hints) -> None:
    worker = Path(__file__).with_name("worker.py")
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [sys.executable, str(worker), str(video), subject, str(out)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                if line.startswith("error: "):
                    raise ValueError(line.removeprefix("error: ").strip())
                if hints.progress and line[:1].isdigit():
                    hints.progress(float(line))
            if process.wait():
                log.seek(0)
                cause = "".join(log.read().strip().splitlines()[-1:])
                raise ValueError(f"MediaPipe stopped with status {process.returncode}: {cause}")
        finally:
            process.kill()


def _keep(made: Path, cached: Path) -> None:
    """A cache that cannot be written only costs time."""
    with contextlib.suppress(OSError):
        cached.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            os.replace(shutil.copy(made, folder), cached)


def landmarks_in(video: Path, subject: str, hints: Hints) -> Arrays:
    """The arrays that worker.py writes, for the subject "body", "whole", "hands" or "auto"."""
    video = video.resolve()  # FFmpeg could take a relative name for an address
    use_cache = hints.cache is not False
    # A body is the same whether or not its hands were looked for.
    for kept in (subject, "auto", *["whole"] * (subject == "body")) if use_cache else ():
        with contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            arrays = _arrays(_cache_path(video, kept))
            if subject == "auto" or (subject == "hands") == (arrays["landmarks"].shape[2] == 21):
                return arrays
    _require_mediapipe()
    cached = _cache_path(video, subject)
    with tempfile.TemporaryDirectory() as folder:
        made = Path(folder, "poses.npz")
        _run_worker(video, subject, made, hints)
        if use_cache:
            _keep(made, cached)
        return _arrays(made)
