"""These need the `video` extra, and so NumPy 1, and PyAV to write videos with chosen timestamps."""

import json
import shutil
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest

import poseseek as ps

pytest.importorskip("mediapipe.python.solutions")
av = pytest.importorskip("av")

pytestmark = pytest.mark.filterwarnings("ignore:SymbolDatabase")


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POSESEEK_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


def pictures(path, count):
    with av.open(str(path)) as video:
        return [frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), count)]


def write_video(path, frames, milliseconds):
    """A video that declares 1000 fps, whatever its timestamps."""
    with av.open(str(path), "w") as video:
        height, width = frames[0].shape[:2]
        stream = video.add_stream(
            "mpeg4", rate=1000, bit_rate=200_000_000, width=width, height=height
        )
        for picture, time in zip(frames, milliseconds, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def body(samples_dir):
    return samples_dir / "video/pose2sim_single_cam01.mp4"


@pytest.fixture(scope="module")
def hand_pictures(samples_dir):
    return pictures(samples_dir / "video/tfjs_asl_hand.25fps.mp4", 40)


@pytest.fixture(scope="module")
def hand(tmp_path_factory, hand_pictures):
    return write_video(tmp_path_factory.mktemp("hand") / "a.mkv", hand_pictures, range(0, 1600, 40))


def test_a_body_is_found_quietly_with_progress_and_then_cached(body, capfd):
    shares = []
    loaded = ps.load(body, progress=shares.append)
    assert (loaded.skeleton.name, loaded.dimensions, loaded.fps, len(loaded)) == (
        "mediapipe33+hands",
        3,
        60,
        100,
    )
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert capfd.readouterr() == ("", "")
    again = ps.load(body, progress=pytest.fail, skeleton="mediapipe33")
    np.testing.assert_array_equal(again.joints, loaded.joints[:, :33])
    nose, ankle = np.nanmean(ps.load(body, dimensions=2).joints[:, [0, 27], 1], axis=0)
    assert 1 < nose < ankle


def test_times_come_from_timestamps_not_the_declared_rate(hand):
    loaded = ps.load(hand)
    assert (loaded.skeleton.name, loaded.fps, len(loaded)) == ("hand21", 25, 40)


def test_a_variable_rate_is_made_steady(tmp_path, hand, hand_pictures):
    kept = [*range(24), *range(25, 40, 2)]
    video = write_video(
        tmp_path / "a.mp4", [hand_pictures[i] for i in kept], [40 * i for i in kept]
    )
    loaded = ps.load(video, skeleton="hand21", dimensions=2)
    assert (loaded.fps, len(loaded)) == (25, 40)
    assert np.median(np.abs(loaded.joints - ps.load(hand, dimensions=2).joints)[25:]) < 5


def test_a_hand_agrees_with_the_landmarks_published_for_it(samples_dir, hand):
    published = ps.load(samples_dir / "mediapipe/tfjs_asl_hand.full.json", fps=25, dimensions=2)
    errors = np.abs(ps.load(hand, dimensions=2).joints - published.joints[:40])
    assert np.median(errors) < 0.05 * np.ptp(published.joints[0])


def test_search_takes_videos(run, hand, body, tmp_path):
    for video in (hand, body):
        status, output, errors = run("search", f"{video}@10:35", video, "--json")
        assert (status, errors) == (0, "")
        assert [json.loads(output)[0][key] for key in ("start", "stop")] == [10, 35]


def test_extract(run, hand, tmp_path):
    status, output, _ = run("extract", hand.parent, "--hands", "-o", tmp_path / "poses")
    assert status == 0
    assert "40 frames at 25 fps, hand21" in output
    np.testing.assert_array_equal(ps.load(tmp_path / "poses/a.npz").joints, ps.load(hand).joints)


def test_a_changed_or_damaged_video_is_not_served_from_the_cache(
    tmp_path, hand_pictures, hand, cache
):
    video = write_video(tmp_path / "a.mkv", hand_pictures[:3], [0, 40, 80])
    assert len(ps.load(video, skeleton="hand21")) == 3
    video.write_bytes(b"no video")
    with pytest.raises(ValueError, match=r"a\.mkv: expected a video"):
        ps.load(video, skeleton="hand21")
    shutil.copy(hand, video)
    before = set(cache.iterdir())
    assert len(ps.load(video, skeleton="hand21", cache=False)) == 40
    assert set(cache.iterdir()) == before


def test_a_video_of_nobody(tmp_path):
    video = write_video(tmp_path / "a.mp4", [np.zeros((64, 64, 3), np.uint8)] * 3, [0, 40, 80])
    with pytest.raises(ValueError, match="none was found"):
        ps.load(video)


def test_live_results(body, hand_pictures):
    from mediapipe.python import solutions

    for model, frames, skeleton in [
        (solutions.pose.Pose, pictures(body, 3), "mediapipe33"),
        (solutions.hands.Hands, hand_pictures[:3], "hand21"),
    ]:
        with model() as running:
            results = [running.process(frame) for frame in [frames[0] * 0, *frames]]
        loaded = ps.load(results, fps=30)
        assert (loaded.skeleton.name, len(loaded), loaded.up) == (skeleton, 4, "-y")
        last = results[-1]
        world = getattr(last, "pose_world_landmarks", None) or last.multi_hand_world_landmarks[0]
        assert loaded.joints[-1, 4, 2] == world.landmark[4].z
        assert np.isnan(loaded.joints[0]).all()


def test_swipes_are_told_apart(tmp_path, hand_pictures):
    small = hand_pictures[0][::3, ::3]

    def swipe(name, places):
        frames = [np.pad(small, ((0, 0), (x, 433 - x), (0, 0)), "edge") for x in places]
        video = write_video(tmp_path / f"{name}.mp4", frames, range(0, 40 * len(frames), 40))
        return ps.load(video, skeleton="hand21", name=name)

    right, left = swipe("right", range(0, 200, 10)), swipe("left", range(400, 200, -10))
    still, further = swipe("still", [400] * 20), swipe("further", range(220, 420, 10))
    best, *others = ps.search(right, [left, still, further], k=3, speed=(1, 1))
    assert best.recording == "further"
    assert min(match.distance for match in others) > 5 * best.distance
    assert np.ptp(still.joints[5:, 9], axis=0).max() < 0.005


def test_a_bodys_hands_are_at_its_wrists_and_of_the_right_side(body):
    whole, flat = ps.load(body), ps.load(body, dimensions=2)

    def at(poses, joint):
        return poses.joints[:, poses.skeleton.joints.index(joint)]

    for side, sign in ("left", -1), ("right", 1):
        root, index, little, thumb = (
            at(whole, f"{side}_{joint}")
            for joint in ("hand_root", "index_mcp", "little_mcp", "thumb_tip")
        )
        seen = np.isfinite(root[:, 0])
        assert seen.mean() > 0.5
        assert np.nanmax(np.abs(root - at(whole, f"{side}_wrist"))) < 1e-5
        assert np.nanmax(np.abs(at(flat, f"{side}_hand_root") - at(flat, f"{side}_wrist"))) < 75
        out_of_palm = sign * np.cross(index - root, little - root)
        assert (((thumb - root) * out_of_palm).sum(axis=1)[seen] > 0).mean() > 0.9


def test_a_query_decides_what_videos_are_searched_for(body, tmp_path):
    from poseseek.cli.inputs import Reader

    for skeleton in None, "mediapipe33":
        ps.save(tmp_path / "query.npz", ps.load(body, skeleton=skeleton)[10:40])
        reader = Reader()
        assert (
            reader.query(tmp_path / "query.npz").skeleton == reader.recordings([body])[0].skeleton
        )


def test_two_people_keep_their_tracks_and_places(body, tmp_path):
    frames = [np.hstack([one[:1500:3, ::3], one[:1500:3, ::-3]]) for one in pictures(body, 40)]
    video = write_video(tmp_path / "two.mp4", frames, range(0, 1600, 40))
    people = ps.load_all(video)
    assert [one.skeleton.name for one in people] == ["mediapipe33"] * 2  # the hands are too small
    left, right = sorted((one.joints[:, 23, 0] for one in people), key=np.nanmean)
    assert min(np.isfinite(left).sum(), np.isfinite(right).sum()) > 35
    assert np.nanmax(left) < -0.3 < 0.3 < np.nanmin(right)
    with pytest.raises(ValueError, match="holds 2 people"):
        ps.load(video)
