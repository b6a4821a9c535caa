"""Runs a piece of a test in a forked child."""

import os
import signal
import warnings


def forked(work):
    """The child's process id. It exits with 0 if the work returns something true.

    A child that hangs is ended after two minutes.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking beside threads
        child = os.fork()
    if child == 0:
        try:
            signal.alarm(120)
            os._exit(0 if work() else 1)
        finally:
            os._exit(2)
    return child
