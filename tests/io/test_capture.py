import sys
import zlib
from itertools import permutations

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import LoadWarning, find_recordings
from tests.io.bodies import delimited, same, trc_text, walker
from tests.reference.bvh import chain_positions

ORDERS = [[f"{axis}rotation" for axis in order] for order in permutations("XYZ")]
PLACE = ["Xposition", "Yposition", "Zposition"]
CHANNELS = [PLACE + ORDERS[0], *ORDERS[1:4], ORDERS[4] + PLACE[::-1], ORDERS[5], ORDERS[0][:1], []]
OFFSETS = np.random.default_rng(1).normal(size=(8, 3)).round(3)
VALUES = np.random.default_rng(2).uniform(-180, 180, (6, sum(map(len, CHANNELS)))).round(3)


def bvh_text(declared=6, frame_time="0.008333"):
    lines = ["HIERARCHY"]
    for index, (offset, names) in enumerate(zip(OFFSETS, CHANNELS, strict=True)):
        lines += [f"{'JOINT' if index else 'ROOT'} part {index}" if names else "End Site", "{"]
        lines += ["OFFSET {} {} {}".format(*offset)]
        lines += [f"CHANNELS {len(names)} {' '.join(names)}"] * bool(names)
    lines += [*"}" * 8, "MOTION", f"Frames: {declared}", f"Frame Time: {frame_time}"]
    return "\n".join(lines) + "\n" + delimited(VALUES.tolist(), " ")


def load_text(path, text, **hints):
    path.write_bytes(text.encode())
    return ps.load(path, **hints)


@pytest.mark.parametrize("name", ["a.bvh", "A.BVH", "a.txt"])
def test_each_joint_s_own_channels_are_honoured(tmp_path, name):
    loaded = load_text(tmp_path / name, bvh_text(), up="+y")
    expected = [chain_positions(OFFSETS, CHANNELS, values) for values in VALUES]
    np.testing.assert_allclose(loaded.joints, expected, atol=1e-3)
    assert loaded.skeleton.bones == tuple((i, i + 1) for i in range(7))


@pytest.mark.parametrize(
    ("frame_time", "fps"),
    [("0.008333", 120), (".0333", 30), ("0.0333667", 30000 / 1001), ("0,04", 25), ("0.08", 12.5)],
)
def test_rounded_frame_times(tmp_path, frame_time, fps):
    assert load_text(tmp_path / "a.bvh", bvh_text(6, frame_time), up="+y").fps == fps


def test_a_bvh_file_with_fewer_frames_than_it_declares(tmp_path):
    with pytest.warns(LoadWarning, match="declares 999999999999 frames but holds 5"):
        assert len(load_text(tmp_path / "a.bvh", bvh_text(10**12 - 1)[:-30], up="+y")) == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Yrotation", "Wrotation", "line 5: .*'Wrotation'"),
        ("OFFSET ", "OFFSET x", "line 4: expected a number"),
        ("}\n", "", "expected JOINT.*'MOTION'"),
        ("Frames:", "Lines:", "expected Frames:"),
        (f"{VALUES[2, 0]} ", "", "line 46: expected 25 values, got 24"),
        ("JOINT", "JOINT a {\n" * 5000 + "JOINT", "at most 4,096 joints"),
    ],
    ids=lambda value: value[:12],
)
def test_malformed_bvh(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=rf"a\.bvh: .*{message}"):
        load_text(tmp_path / "a.bvh", bvh_text().replace(old, new, 1))


MARKERS = ["LASI", "RASI", "C7", "LKNE"]
POINTS = walker("h36m17", 5)[:, [4, 1, 8, 5]][..., [0, 2, 1]]
POINTS[1, 1] = POINTS[2, 3] = np.nan


@pytest.mark.parametrize(
    "change",
    [
        str,
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: text.replace("\t", ","),
        lambda text: text.replace("\t", ";").replace(".", ","),
        lambda text: text.replace("\t\t\t\n", "\n"),
    ],
)
def test_trc(tmp_path, change):
    loaded = load_text(tmp_path / "a.trc", change(trc_text(POINTS, MARKERS)))
    assert (loaded.fps, loaded.up, list(loaded.skeleton.joints)) == (60, "+z", MARKERS)
    same(loaded.joints, POINTS)


def test_a_cut_trc_file(tmp_path):
    with pytest.warns(LoadWarning, match="declares 5 frames but holds 4"):
        same(load_text(tmp_path / "a.trc", trc_text(POINTS, MARKERS)[:-12]).joints, POINTS[:4])


def test_subjects_in_marker_names(tmp_path):
    names = [f"{who}:{marker}" for who in ("Ann", "Bo") for marker in MARKERS]
    text = trc_text(np.concatenate([POINTS, POINTS + 50], axis=1), names)
    same(load_text(tmp_path / "a.trc", text, person="Bo").joints, POINTS + 50)


def write_c3d(path, points, labels, scale=-1.0):
    writer = pytest.importorskip("c3d").Writer(point_rate=100.0, point_scale=scale)
    for pose in points:
        frame = np.zeros((len(pose), 5), np.float32)
        frame[:, :3], frame[:, 3] = np.nan_to_num(pose, nan=7), -1.0 * np.isnan(pose[:, 0])
        writer.add_frames([(frame, np.zeros((0, 0)))])
    writer.set_point_labels(labels)
    with path.open("wb") as file:
        writer.write(file)
    return path


@pytest.mark.filterwarnings("ignore:No analog data")
@pytest.mark.parametrize("scale", [-1.0, 0.01])
def test_c3d_of_floats_and_of_integers(tmp_path, scale):
    loaded = ps.load(write_c3d(tmp_path / "a.c3d", POINTS, MARKERS, scale))
    assert (loaded.fps, loaded.up) == (100, "+z")
    np.testing.assert_allclose(loaded.joints, POINTS, atol=0.011)


def test_c3d_words_of_other_processors():
    from poseseek.io.formats.c3d import _words

    assert _words(bytes.fromhex("80400000 20c10000"), "DEC", True).tolist() == [1, -2.5]
    assert _words(bytes.fromhex("3f800000"), "MIPS", True).tolist() == [1]


@pytest.mark.parametrize(
    ("suffix", "module"), [("c3d", "c3d"), ("h5", "h5py"), ("pose", "pose_format")]
)
def test_a_missing_extra_gets_the_install_command(tmp_path, monkeypatch, suffix, module):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / f"a.{suffix}").write_bytes(b"")
    with pytest.raises(ImportError, match=r'pip install "\.\[formats\]"'):
        ps.load(tmp_path / f"a.{suffix}")


FLY = walker(frames=6, pixels=True)[:, :3]


def test_a_sleap_file_without_tracks_has_one(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        file["tracks"], file["track_names"] = FLY.T[None], np.empty(0)
        file["node_names"], file["edge_inds"] = [b"head", b"thorax", b"abdomen"], [[1, 0], [1, 2]]
    assert find_recordings(tmp_path) == [tmp_path / "a.h5"]
    loaded = ps.load(tmp_path / "a.h5", fps=30)
    assert (loaded.person, loaded.skeleton.bones) == (None, ((1, 0), (1, 2)))
    same(loaded.joints, FLY)


@pytest.mark.parametrize(
    "storage", ["plain", "shuffled", "partly written", "raw chunk", "no deflate"]
)
@pytest.mark.parametrize("dtype", ["<f8", ">f4"])
def test_compressed_hdf5_chunks(tmp_path, rng, monkeypatch, storage, dtype):
    stored = rng.uniform(1, 99, (1, 2, 3, 11)).astype(dtype)
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        file["node_names"] = [b"head", b"thorax", b"abdomen"]
        options = {"chunks": (1, 1, 2, 4), "compression": "gzip", "shuffle": storage == "shuffled"}
        tracks = file.create_dataset("tracks", stored.shape, dtype, fillvalue=np.nan, **options)
        written = 4 if storage == "partly written" else 11
        tracks[..., :written], stored[..., written:] = stored[..., :written], np.nan
        if storage == "raw chunk":
            tracks.id.write_direct_chunk((0, 0, 0, 0), stored[0, 0, :2, :4].tobytes(), 1)
    if storage == "no deflate":
        monkeypatch.setitem(sys.modules, "deflate", None)
    same(ps.load(tmp_path / "a.h5", fps=30).joints, stored[0].T)


@pytest.mark.parametrize(
    "chunk", [b"not deflate", zlib.compress(bytes(10**6))], ids=["bad", "long"]
)
def test_a_damaged_hdf5_chunk(tmp_path, chunk):
    pytest.importorskip("deflate")
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        tracks = file.create_dataset("tracks", data=FLY.T[None], compression="gzip")
        file["node_names"] = [b"head", b"thorax", b"abdomen"]
        tracks.id.write_direct_chunk((0, 0, 0, 0), chunk)
    with pytest.raises(ValueError, match=r"a\.h5: expected a SLEAP file: Decompression"):
        ps.load(tmp_path / "a.h5")


def test_a_declared_hdf5_size_is_not_trusted(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("tracks", (1, 2, 3, 10**11), "f8", chunks=(1, 2, 3, 10))
        file["node_names"] = [b"head", b"thorax", b"abdomen"]
    with pytest.raises(ValueError, match=r"a\.h5: .*at most"):
        ps.load(tmp_path / "a.h5")


@pytest.mark.parametrize("kind", ["slp", "untracked", "matlab", "standard"])
def test_files_that_sleap_io_writes(tmp_path, kind):
    sleap = pytest.importorskip("sleap_io")
    edges, pairs = [("head", "wingL"), ("head", "wingR")], [("wingL", "wingR")]
    skeleton = sleap.Skeleton(["wingL", "head", "wingR"], edges, pairs)
    video, tracks = sleap.Video("a.mp4", open_backend=False), [sleap.Track("f"), sleap.Track("m")]
    frames = [
        sleap.LabeledFrame(
            video,
            index + 2,
            [
                sleap.PredictedInstance.from_numpy(
                    pose + 200 * i,
                    skeleton,
                    np.ones(3),
                    track=None if kind == "untracked" else track,
                )
                for i, track in enumerate(tracks)
            ],
        )
        for index, pose in enumerate(FLY)
    ]
    if kind in ("slp", "untracked"):
        sleap.save_slp(sleap.Labels(frames), str(path := tmp_path / "a.slp"))
    else:
        sleap.save_analysis_h5(sleap.Labels(frames), str(path := tmp_path / "a.h5"), preset=kind)
    loaded = ps.load(path, fps=30, person="1" if kind == "untracked" else "m")
    assert loaded.skeleton.bones == ((1, 0), (1, 2))
    same(loaded.joints[2:], FLY + 200)
