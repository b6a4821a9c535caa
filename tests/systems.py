"""Marks for tests of what only some operating systems have."""

import os
import sys
import tempfile

import pytest

IS_WINDOWS = sys.platform == "win32"


def _can_make_links():
    """Windows allows it only in developer mode, and Wine reports success without making one."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink("target", link := os.path.join(folder, "link"))
        except OSError:
            return False
        return os.path.islink(link)


def posix_only(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows {reason}")


CAN_MAKE_LINKS = _can_make_links()
needs_fork = posix_only("has no fork")
needs_links = pytest.mark.skipif(not CAN_MAKE_LINKS, reason="symbolic links cannot be made")
