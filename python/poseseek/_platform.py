"""All that differs between Windows and POSIX systems: files, locks, forks, paths and the shell."""

import errno
import io
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_Result = TypeVar("_Result")

# On Windows, a file that is open or mapped cannot be removed, renamed, replaced or cut short.
OPEN_FILES_ARE_PINNED = sys.platform == "win32"
# Windows' shells leave `*` and `?` to the program, and do not tell it which words were quoted.
SHELL_EXPANDS_WILDCARDS = sys.platform != "win32"
_PATIENCE_SECONDS = 5.0
_PAUSE_SECONDS = 0.01
_NOT_ENOUGH_MEMORY = 8  # an error code of Windows


def patiently(call: Callable[..., _Result], *arguments: Any, **options: Any) -> _Result:
    """Calls a function on a file. Waits a little if a reader or a virus scanner has it pinned."""
    if OPEN_FILES_ARE_PINNED:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(PermissionError):
                return call(*arguments, **options)
            time.sleep(_PAUSE_SECONDS)
    return call(*arguments, **options)


def unless_pinned() -> AbstractContextManager[None]:
    """Gives up a block that removes or shortens a file, if someone has that file in use."""
    return suppress(PermissionError) if OPEN_FILES_ARE_PINNED else nullcontext()


def move(source: Path, target: Path) -> None:
    """Renames a file, in one step even if the target exists."""
    try:
        patiently(os.replace, source, target)
    except PermissionError as error:
        if OPEN_FILES_ARE_PINNED:
            error.strerror = f"{error.strerror} (close any program that has the file open)"
        raise


@contextmanager
def mapping_within_the_file() -> Iterator[None]:
    """A mapping past a file's end is a ValueError, though Windows reports a lack of memory."""
    try:
        yield
    except OSError as error:
        if sys.platform == "win32" and error.winerror == _NOT_ENOUGH_MEMORY:
            raise ValueError("mmap length is greater than file size") from error
        raise


def change_time(status: os.stat_result) -> int:
    """When a file last changed, in nanoseconds. On Windows, `st_ctime` is when it was made."""
    return status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns


def _open(path: Path | str, flags: int, folder: int | None = None) -> int:
    if sys.platform == "win32":
        return patiently(os.open, path, flags | os.O_BINARY)
    return os.open(path, flags, 0o666, dir_fd=folder)


@contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def opened(path: Path | str, flags: int) -> Iterator[int]:
    with _closing(_open(path, flags)) as descriptor:
        yield descriptor


def read_at(descriptor: int, offset: int, size: int) -> bytes:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, size)


def read_ahead(path: str, offsets: Iterable[int], size: int) -> None:
    """Has Linux fetch these pieces of a file at once. A mapping would fetch each when it is
    touched, with several times as much around it."""
    if sys.platform == "linux":
        with suppress(OSError), opened(path, os.O_RDONLY) as descriptor:
            for offset in offsets:
                os.posix_fadvise(descriptor, offset, size, os.POSIX_FADV_WILLNEED)


def write_at(descriptor: int, offset: int, data: Any) -> None:
    """Threads must not share the descriptor, as this moves its position."""
    os.lseek(descriptor, offset, os.SEEK_SET)
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def sync_path(path: Path) -> None:
    """Makes a file's bytes, or the names in a folder, survive a power cut.

    Windows syncs only files that are open for writing. NTFS logs changes of names by itself.
    """
    if sys.platform == "win32" and path.is_dir():
        return
    with opened(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY) as descriptor:
        os.fsync(descriptor)


class HeldFolder:
    """Changes files in the folder that was opened, even if another takes its path meanwhile.

    Windows has no descriptors of folders, so this goes by the path there. The caller keeps a file
    open in the folder's parent, which Windows then refuses to rename.
    """

    def __init__(self, path: Path) -> None:
        self._descriptor = None if sys.platform == "win32" else os.open(path, os.O_RDONLY)
        self._prefix = f"{path}{os.sep}" if self._descriptor is None else ""

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def open(self, name: str, flags: int) -> int:
        """A descriptor for the caller to close. A link is refused."""
        path = self._prefix + name
        if sys.platform != "win32":
            flags |= os.O_NOFOLLOW
        elif os.path.islink(path):
            raise OSError(errno.ELOOP, "expected a file, got a link", path)
        return _open(path, flags, self._descriptor)

    @contextmanager
    def opened(self, name: str, flags: int) -> Iterator[int]:
        with _closing(self.open(name, flags)) as descriptor:
            yield descriptor

    def entries(self) -> list[os.DirEntry[str]]:
        return list(os.scandir(self._prefix if self._descriptor is None else self._descriptor))

    def remove(self, name: str) -> None:
        os.unlink(self._prefix + name, dir_fd=self._descriptor)

    def replace(self, source: str, target: str) -> None:
        if self._descriptor is None:
            move(Path(self._prefix + source), Path(self._prefix + target))
        else:
            os.replace(source, target, src_dir_fd=self._descriptor, dst_dir_fd=self._descriptor)

    def sync(self) -> None:
        if self._descriptor is not None:
            os.fsync(self._descriptor)


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """One holder at a time, among threads and processes. A kill releases the lock."""
    if sys.platform == "win32":
        path = folder / ".lock"  # only files can be locked
        try:
            with opened(path, os.O_RDWR | os.O_CREAT) as descriptor:
                while True:
                    with suppress(PermissionError):
                        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
                        break
                    time.sleep(_PAUSE_SECONDS)
                yield
        finally:
            with unless_pinned():  # by the next in line, who removes it in turn
                path.unlink(missing_ok=True)
    else:
        with opened(folder, os.O_RDONLY) as descriptor:
            with suppress(OSError):  # some shared file systems lock only files
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield


def register_at_fork(**hooks: Callable[[], None]) -> None:
    """As `os.register_at_fork`. Windows never forks."""
    if sys.platform != "win32":
        os.register_at_fork(**hooks)


def portable(path: str | os.PathLike[str]) -> str:
    """With forward slashes, so that a file gives its recording one name on every system."""
    return os.fspath(path).replace(os.sep, "/")


def relative_path(path: Path | str, folder: Path | str) -> str | None:
    """The way from a folder to a path, with forward slashes. There is none between two drives."""
    try:
        return portable(os.path.relpath(path, folder))
    except ValueError:
        return None


class _WindowsPipe(io.FileIO):
    """Windows calls a write to a pipe that has lost its reader an invalid argument."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise


def use_posix_streams() -> None:
    """Makes the standard streams UTF-8 on Windows, and a closed pipe a BrokenPipeError.

    Pipes and redirected output otherwise get a code page that lacks most letters.
    """
    if sys.platform != "win32":
        return
    output = sys.__stdout__
    if output and output is sys.stdout and stat.S_ISFIFO(os.fstat(output.fileno()).st_mode):
        output.flush()
        pipe = io.BufferedWriter(_WindowsPipe(output.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(pipe, output.encoding, line_buffering=output.write_through)
    if not os.environ.get("PYTHONIOENCODING"):
        for stream in sys.stdin, sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)


def shell_word(word: str) -> str:
    """Quoted for the user's shell. On Windows that is PowerShell, and cmd too where possible."""
    if sys.platform != "win32":
        import shlex

        return shlex.quote(word)
    if re.fullmatch(r"[\w./\\:]+|--[\w=-]+", word):
        return word
    # PowerShell takes curly quotation marks for straight ones.
    if not re.search(r'[$`%"\u201c-\u201e]|\\$', word):
        return f'"{word}"'
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def shell_word_around(word: str, ending: str) -> tuple[str, str]:
    """What stands before and after plain text that is to follow `word + ending` in one word."""
    if sys.platform != "win32":
        return shell_word(word) + ending, ""
    quoted = shell_word(f"{word}{ending} ")  # PowerShell ends a word at its closing quote
    return quoted[:-2], quoted[-1]
