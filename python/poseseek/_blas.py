"""Limits the threads of BLAS, which are a setting of the whole process, while a fit runs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from poseseek._platform import register_at_fork

_lock = threading.Lock()
_limits: list[int] = []  # of the blocks that are running, on any thread
_usual: list[int] = []  # each library's threads before the first of them


@cache
def _libraries() -> list[Any]:
    """Found once, since the search takes a fifth of a small fit."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _apply() -> None:
    for library, usual in zip(_libraries(), _usual, strict=True):
        library.set_num_threads(min([usual, *_limits]))


def _in_child() -> None:
    """The threads that set the limits, and that might hold the lock, do not exist here."""
    global _lock
    _lock = threading.Lock()
    if _limits:
        _limits.clear()
        _apply()


register_at_fork(after_in_child=_in_child)


@contextmanager
def blas_threads(limit: int) -> Iterator[None]:
    """At most `limit`, or 0 for any. Blocks may overlap on several threads and end in any order."""
    if not limit:
        yield
        return
    with _lock:
        if not _limits:
            _usual[:] = [library.get_num_threads() for library in _libraries()]
        _limits.append(limit)
        _apply()
    try:
        yield
    finally:
        with _lock:
            if limit in _limits:  # unless this is a child that was forked within the block
                _limits.remove(limit)
            _apply()
