"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a hidden path with the same ending to write. It becomes `path` if nothing is raised."""
    partial = path.with_name(f".{os.urandom(8).hex()}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)  # a private file stays private
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
