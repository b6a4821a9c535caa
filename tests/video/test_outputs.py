"""Clips and reports from videos. PyAV writes the videos and reads the clips."""

import json

import numpy as np
import pytest

import poseseek as ps
from poseseek.io.timing import steady_frames
from tests.video.test_video import pictures, write_video

pytest.importorskip("cv2")


def numbered(path, milliseconds):
    """A video whose frame n spells n in eight black or white stripes."""
    bits = np.unpackbits(np.arange(len(milliseconds), dtype=np.uint8)[:, None], axis=1)
    frames = [np.tile(255 * row.repeat(8)[:, None], (48, 1, 3)) for row in bits]
    return write_video(path, frames, milliseconds)


def numbers_in(path):
    return [np.packbits(picture[24, 4::8, 0] > 127).item() for picture in pictures(path, 1000)]


def match_in(video, start, stop, fps):
    return ps.Match(str(video), start, stop, start / fps, stop / fps, 0.1, 1.0)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(
    "milliseconds",
    [range(0, 8000, 100), range(700, 8700, 100), [*range(0, 2000, 200), *range(2000, 9000, 100)]],
)
def test_a_clip_holds_the_pictures_that_the_poses_came_from(tmp_path, milliseconds, suffix):
    video = numbered(tmp_path / f"take{suffix}", milliseconds)
    shown, fps = steady_frames(np.array(milliseconds) / 1000, reach=np.inf)
    spans = [(0, 7), (3, 25), (41, 60), (len(shown) - 9, len(shown))]
    matches = [match_in(video, *span, fps) for span in spans]
    for path, (start, stop) in zip(ps.save_clips(tmp_path, matches, {}), spans, strict=True):
        # A time midway between two pictures may take either.
        slack = int(len(shown) > len(milliseconds) and start < 20)
        np.testing.assert_allclose(numbers_in(path), shown[start:stop], atol=slack)


def test_a_video_that_is_shorter_than_its_poses_leaves_no_clip(tmp_path):
    video = numbered(tmp_path / "take.mp4", range(0, 2000, 100))
    with pytest.raises(ValueError, match="expected frames 15:40"):
        ps.save_clips(tmp_path, [match_in(video.with_suffix(".npz"), 15, 40, 10)], {})
    assert list(tmp_path.iterdir()) == [video]


def test_frames_are_counted_when_the_rate_was_overridden(tmp_path):
    video = numbered(tmp_path / "take.mp4", range(0, 8000, 100))
    [path] = ps.save_clips(tmp_path, [match_in(video, 50, 60, 240)], {}, by_frames=True)
    assert numbers_in(path) == list(range(50, 60))


def test_from_a_video_to_a_report_in_one_command(run, samples_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("POSESEEK_CACHE", str(tmp_path / "cache"))
    video = samples_dir / "video/pose2sim_single_cam01.mp4"
    outputs = ["--report", tmp_path / "r.html", "--clips", tmp_path / "clips"]
    status, output, _ = run("search", f"{video}@30:55", video, "-k", 2, "--json", *outputs)
    assert (status, json.loads(output)[0]["start"]) == (0, 30)
    assert '"span":[30,55]' in (tmp_path / "r.html").read_text(encoding="utf-8")
    clip = pictures(min((tmp_path / "clips").iterdir()), 1000)
    assert len(clip) == 25
    around = pictures(video, 33)[27:]
    assert np.argmin([np.abs(clip[0] - picture.astype(np.int16)).mean() for picture in around]) == 3
