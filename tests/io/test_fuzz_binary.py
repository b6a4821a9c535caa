"""Damaged HDF5 and Parquet files either load or get a ValueError that names them."""

import re
import struct

import numpy as np
import pytest

from poseseek.io import describe, find_recordings
from tests.io import stored
from tests.io.test_fuzz import survives_damage

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def write_project(path):
    sleap = pytest.importorskip("sleap_io")
    skeleton, track = sleap.Skeleton(list(stored.PARTS), [stored.PARTS[:2]]), sleap.Track("a")
    instance = sleap.PredictedInstance.from_numpy
    frames = [[instance(pose, skeleton, np.ones(4), track=track)] for pose in stored.MOUSE]
    stored.write_slp(path, frames)


WRITERS = {
    "table.h5": lambda path: stored.to_hdf(stored.deeplabcut_frame("ab"), path, format="table"),
    "fixed.h5": lambda path: stored.to_hdf(stored.deeplabcut_frame("ab"), path),
    "a.slp": write_project,
    "a.nwb": lambda path: stored.write_nwb(
        path, {"a": stored.nwb_series(timestamps=np.arange(30) / 9)}
    ),
    "a.parquet": lambda path: (
        pytest.importorskip("pyarrow") and stored.deeplabcut_frame().to_parquet(path)
    ),
}


@pytest.mark.parametrize("name", ["a.slp", "a.nwb"])
@pytest.mark.parametrize("size", [0, 2**64 - 16])
def test_a_damaged_heap_of_strings_does_not_hang(tmp_path, name, size):
    WRITERS[name](path := tmp_path / name)
    data = bytearray(path.read_bytes())
    for heap in re.finditer(b"GCOL\x01", bytes(data)):
        first = heap.start() + 16
        data[first : first + 16] = struct.pack("<H6xQ", bool(size), size)
    path.write_bytes(data)
    with pytest.raises(ValueError, match="damaged"):
        describe(path)


@pytest.mark.parametrize("name", WRITERS)
def test_damaged_files(tmp_path, name):
    """Bytes are replaced and none is moved, since the libraries refuse a shifted file at once."""
    WRITERS[name](path := tmp_path / name)
    data = np.fromfile(path, np.uint8)
    filled = np.flatnonzero(data)

    def damage(rng):
        damaged = data.copy()
        for _ in range(rng.choice([1, 4, 30])):
            damaged[rng.choice(filled)] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
        damaged.tofile(path)
        assert find_recordings(tmp_path) in ([], [path])

    survives_damage(path, damage)
