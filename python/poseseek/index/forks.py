"""Keeps a fork out of transactions.

SQLite keeps its locks on a file in the process's memory too. A child would inherit those of another
thread, which never ends there, and would wait for ever or read without a lock. So a fork waits
until transactions have ended. It cannot wait for a long one, which may itself be waiting for the
child; that child is refused the index instead.
"""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from poseseek._platform import register_at_fork

_LONG_SECONDS = 2.0


class _Transaction(NamedTuple):
    thread: int
    catalogue: Hashable
    began: float


class _Gate:
    def __init__(self, inherited: frozenset[Hashable]) -> None:
        self.inherited = inherited
        self.changed = threading.Condition()
        self.open: list[_Transaction] = []
        self.forks = 0


_gate = _Gate(frozenset())


@contextmanager
def between_forks(catalogue: Hashable) -> Iterator[None]:
    gate, thread = _gate, threading.get_ident()
    if catalogue in gate.inherited:
        raise RuntimeError(
            "this process was forked during a long change to the index, and has inherited its "
            "lock; start workers before the change, or with 'spawn' or 'forkserver'"
        )
    with gate.changed:
        while gate.forks and all(each.thread != thread for each in gate.open):
            gate.changed.wait()
        gate.open.append(own := _Transaction(thread, catalogue, time.monotonic()))
    try:
        yield
    finally:
        with gate.changed:
            gate.open.remove(own)
            gate.changed.notify_all()


def _before() -> None:
    _gate.changed.acquire()
    _gate.forks += 1
    thread = threading.get_ident()
    while others := [each.began for each in _gate.open if each.thread != thread]:
        if not _gate.changed.wait(max(others) + _LONG_SECONDS - time.monotonic()):
            break


def _in_parent() -> None:
    _gate.forks -= 1
    _gate.changed.notify_all()
    _gate.changed.release()


def _in_child() -> None:
    global _gate
    _in_parent()
    _gate = _Gate(_gate.inherited | {each.catalogue for each in _gate.open})


register_at_fork(before=_before, after_in_parent=_in_parent, after_in_child=_in_child)
