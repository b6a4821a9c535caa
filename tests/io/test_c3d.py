"""How many frames a C3D file holds, and which of its points are positions."""

import struct

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning

pytest.importorskip("c3d")


def parameter(group, name, value):
    """A list of integers is stored as words, a float as a float, and texts in rows of 20."""
    if isinstance(value, float):
        body = struct.pack("<bBf", 4, 0, value)
    elif isinstance(value[0], str):
        body = (
            struct.pack("<bBBB", -1, 2, 20, len(value)) + "".join(f"{v:20}" for v in value).encode()
        )
    else:
        body = struct.pack(f"<bBB{len(value)}H", 2, 1, len(value), *value)
    return (
        bytes([len(name), group]) + name.encode() + struct.pack("<h", len(body) + 3) + body + b"\0"
    )


def write(path, frames, span, parameters=None, *, labels=("a", "b"), tail=b""):
    points = np.random.default_rng(0).uniform(1, 9, (frames, len(labels), 4)).astype("<f4")
    groups = ["POINT", "TRIAL", "ROTATION"]
    section = bytes([1, 80, 2, 84])
    for number, group in enumerate(groups, 1):
        section += struct.pack("bb", len(group), -number) + group.encode() + b"\3\0\0"
    for name, value in {"POINT:LABELS": labels, **(parameters or {})}.items():
        group, _, name = name.partition(":")
        section += parameter(groups.index(group) + 1, name, value)
    header = struct.pack("<BBHHHHHfHHf", 2, 80, len(labels), 0, *span, 0, -1, 4, 0, 100)
    data = header.ljust(512, b"\0") + section.ljust(1024, b"\0") + points.tobytes()
    path.write_bytes(data + bytes(-len(data) % 512) + tail)
    return points[..., :3]


FULL = {"POINT:FRAMES": [65535]}


@pytest.mark.parametrize(
    ("frames", "span", "parameters"),
    [
        (70_001, (1, 65535), FULL),
        (65_535, (1, 65535), FULL),
        (65_537, (1, 65535), FULL),
        (70_001, (1, 65535), FULL | {"POINT:LONG_FRAMES": 70_001.0}),
        (70_001, (1, 65535), FULL | {"POINT:LONG_FRAMES": 65_535.0}),
        (70_001, (1, 65535), {"POINT:FRAMES": 70_001.0}),
        (70_001, (1, 4465), {"POINT:FRAMES": [4465]}),
        (
            70_001,
            (65535, 65535),
            {"TRIAL:ACTUAL_START_FIELD": [10, 1], "TRIAL:ACTUAL_END_FIELD": [4474, 2]},
        ),
        (40_001, (1, 40_001), {"POINT:FRAMES": [40_001]}),
        (1001, (65_000, 65535), {"POINT:FRAMES": [1001]}),
        (1001, (65_000, 464), {"POINT:FRAMES": [1001]}),
        (1001, (65_000, 65535), {"POINT:FRAMES": [536]}),
        (1001, (65_000, 65535), {}),
        (101, (700, 800), {"POINT:LONG_FRAMES": 9000.0}),
        (101, (0, 100), {}),
        (1, (0, 0), {}),
    ],
)
def test_every_frame_and_no_padding(tmp_path, frames, span, parameters):
    points = write(tmp_path / "a.c3d", frames, span, parameters)
    np.testing.assert_array_equal(ps.load(tmp_path / "a.c3d", up="+z").joints, points)


@pytest.mark.parametrize(("first", "frames"), [(0, 70_000), (65_000, 1000), (70_000, 1000)])
def test_files_that_ezc3d_writes(tmp_path, first, frames):
    file = pytest.importorskip("ezc3d").c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [100]
    file["parameters"]["POINT"]["LABELS"]["value"] = ("a", "b", "c")
    file["header"]["points"]["first_frame"] = first
    file["data"]["points"] = points = np.random.default_rng(0).uniform(1, 9, (4, 3, frames))
    file.write(str(tmp_path / "a.c3d"))
    np.testing.assert_allclose(ps.load(tmp_path / "a.c3d", up="+z").joints, points[:3].T, 1e-6)


def test_a_long_file_that_was_cut_short(tmp_path):
    write(tmp_path / "a.c3d", 66_000, (1, 65535), FULL | {"POINT:LONG_FRAMES": 70_000.0})
    with pytest.warns(LoadWarning, match="declares 70000 frames but holds 66000"):
        ps.load(tmp_path / "a.c3d", up="+z")


def test_what_follows_the_frames_is_not_read_as_frames(tmp_path):
    path, rotations = tmp_path / "a.c3d", {"ROTATION:USED": [1], "ROTATION:DATA_START": [6]}
    write(path, 30, (1, 30), rotations, tail=b"?" * 4096)
    assert len(ps.load(path, up="+z")) == 30
    write(path, 30, (1, 30), tail=b"?" * 4096)
    with pytest.warns(LoadWarning, match="bytes after them are left out"):
        assert len(ps.load(path, up="+z")) == 30


def test_a_model_s_outputs_are_not_points(tmp_path):
    labels = ["a", "Tilt", "LHipAngles", "Sway", "b", "LKneeMoment", "LNormalisedGRF", "Triangle"]
    groups = {"POINT:ANGLES": ["Tilt"], "POINT:ANGLES2": ["Sway"]}
    points = write(tmp_path / "a.c3d", 5, (1, 5), groups, labels=labels)
    np.testing.assert_array_equal(ps.load(tmp_path / "a.c3d", up="+z").joints, points[:, [0, 4, 7]])
    write(tmp_path / "a.c3d", 5, (1, 5), labels=["LHipAngles", "RHipAngles"])
    with pytest.raises(ValueError, match="only a model's outputs"):
        ps.load(tmp_path / "a.c3d")
