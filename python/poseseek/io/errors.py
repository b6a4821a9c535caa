"""What goes wrong in reading, and whose fault it is: the file's or the system's."""

import errno
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from poseseek._checks import how_to_install

# The errors that say something about one path. Libraries raise OSError without a number, or with
# EINVAL, for a damaged file.
_OF_ONE_FILE = {
    None,
    errno.EACCES,
    errno.EINVAL,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
    errno.EPERM,
}


class LoadWarning(UserWarning):
    """A file was loaded, but something had to be assumed or a part of it was lost."""


def is_fault_of_file(error: BaseException) -> bool:
    """Whether a job over many files may report this error and go on with the next file.

    It may not when the system has failed, say by running out of descriptors: the file is sound
    then, and leaving it out would give a wrong answer.
    """
    if isinstance(error, OSError):
        return error.errno in _OF_ONE_FILE
    return isinstance(error, ValueError)


def extra_module(module: str, purpose: str, extra: str = "formats") -> Any:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {module}: {how_to_install(extra)}") from error


@contextmanager
def library_errors(expected: str) -> Iterator[None]:
    """Report what another package raises on a damaged file, which can be anything, as ours."""
    try:
        yield
    except (ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and not is_fault_of_file(error):
            raise
        raise ValueError(f"expected {expected}: {error or type(error).__name__}") from error
