"""A phone stores its pictures sideways, with a display matrix that says how to turn them."""

import struct

import numpy as np
import pytest

import poseseek as ps
from tests.video.test_outputs import match_in
from tests.video.test_video import pictures, write_video


def write_turned(path, frames, quarters):
    """An MP4 file that a player shows as `frames`, by turning it so many quarters clockwise."""
    stored = [np.ascontiguousarray(np.rot90(frame, quarters)) for frame in frames]
    data = bytearray(write_video(path, stored, range(0, 40 * len(frames), 40)).read_bytes())
    cos, sin = (65536 * value for value in [(1, 0), (0, 1), (-1, 0), (0, -1)][quarters])
    # The matrix lies 40 bytes into the track's header.
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, cos, sin, 0, -sin, cos)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_poses_and_clips_are_upright(samples_dir, tmp_path, quarters):
    frames = pictures(samples_dir / "video/tfjs_asl_hand.25fps.mp4", 6)
    plain = write_turned(tmp_path / "plain.mp4", frames, 0)
    turned = write_turned(tmp_path / "turned.mp4", frames, quarters)
    expected, found = (
        ps.load(video, skeleton="hand21", dimensions=2, cache=False).joints
        for video in (plain, turned)
    )
    assert np.median(np.abs(found - expected)) < 0.03 * np.ptp(expected[0], axis=0).max()
    [clip] = ps.save_clips(tmp_path / "clips", [match_in(turned, 1, 4, 25)], {})
    assert np.abs(pictures(clip, 1)[0].astype(int) - frames[1]).mean() < 10
