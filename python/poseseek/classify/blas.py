"""Limits the threads of BLAS, which are a setting of the whole process, while a fit runs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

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
            _limits.remove(limit)
            _apply()
