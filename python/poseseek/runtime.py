"""The instruction set and the threads that the kernels use."""

from collections.abc import Iterator
from contextlib import contextmanager

import threadpoolctl

from poseseek._core.runtime import (
    active_isa,
    available_isas,
    default_threads,
    set_default_threads,
    set_isa,
)

__all__ = ["active_isa", "available_isas", "default_threads", "use_isa"]


@contextmanager
def use_isa(name: str) -> Iterator[None]:
    """Run a block on one of `available_isas()`. The choice holds for the whole process.

    Example:
        >>> name = available_isas()[-1]
        >>> with use_isa(name):
        ...     active_isa() == name
        True
    """
    previous = active_isa()
    set_isa(name)
    try:
        yield
    finally:
        set_isa(previous)


class _ThreadController(threadpoolctl.LibController):  # type: ignore[misc]
    """Lets `threadpoolctl.threadpool_limits` set the default number of threads."""

    user_api = internal_api = "poseseek"
    filename_prefixes = ("_core",)
    check_symbols = ("poseseek_library",)

    def get_num_threads(self) -> int:
        return default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        set_default_threads(num_threads)

    def get_version(self) -> None:
        return None


threadpoolctl.register(_ThreadController)
