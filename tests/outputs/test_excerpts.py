"""Clips of BVH, C3D and TRC files, each opened by a reader that is not ours."""

import shutil

import numpy as np
import pytest

import poseseek as ps

pytestmark = pytest.mark.filterwarnings("ignore::poseseek.io.LoadWarning", "ignore:::c3d")


def clip_of(recording, start, stop, folder, **options):
    times = start / recording.fps, stop / recording.fps
    match = ps.Match(recording.name, start, stop, *times, 0.1, 1.0, person=recording.person)
    [path] = ps.save_clips(folder / "clips", [match], recording, **options)
    assert not list(path.parent.glob(".*"))
    return path


def same_poses(path, recording, start, stop):
    clip = ps.load(path, person=recording.person)
    np.testing.assert_array_equal(clip.joints, recording.joints[start:stop])


def write_trc(path, numbers, times, names=("A", "B", "C"), encoding="utf-8"):
    """Each row's coordinates tell its place in the file."""
    lines = [
        "PathFileType\t4\t(X/Y/Z)\ta.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame"
        "\tOrigNumFrames",
        f"100\t100\t{len(numbers)}\t{len(names)}\tmm\t100\t1\t{len(numbers)}",
        "Frame#\tTime\t" + "\t\t\t".join(names) + "\t\t",
        "\t\t" + "\t".join(f"{axis}{i + 1}" for i in range(len(names)) for axis in "XYZ"),
        "",
    ]
    for row, (number, time) in enumerate(zip(numbers, times, strict=True)):
        values = (str(row + 1 + 100 * column) for column in range(3 * len(names)))
        lines.append("\t".join([str(number), f"{time:.3f}", *values]))
    path.write_bytes("\r\n".join([*lines, ""]).encode(encoding))
    return path


def trc_of(path):
    data = pytest.importorskip("trc").TRCData()
    data.load(str(path))
    return data


@pytest.mark.parametrize("name", ["cmu_12_01_walk", "pybvh_test1", "pybvh_test2"])
def test_bvh_keeps_its_rig_and_channels(samples_dir, tmp_path, name):
    bvhio = pytest.importorskip("bvhio")
    recording = ps.load(source := samples_dir / f"bvh/{name}.bvh")
    for start, stop in (0, 5), (20, len(recording)):
        path = clip_of(recording, start, stop, tmp_path)
        same_poses(path, recording, start, stop)
        whole, cut = bvhio.readAsBvh(str(source)), bvhio.readAsBvh(str(path))
        assert (cut.FrameCount, cut.FrameTime) == (stop - start, whole.FrameTime)
        for (ours, *_), (theirs, *_) in zip(cut.Root.layout(), whole.Root.layout(), strict=True):
            assert (ours.Name, ours.Channels) == (theirs.Name, theirs.Channels)
            expected = [pose.Rotation for pose in theirs.Keyframes[start:stop]]
            assert [pose.Rotation for pose in ours.Keyframes] == expected


def same_c3d_frames(path, source, start, stop):
    c3d = pytest.importorskip("c3d")
    with source.open("rb") as one, path.open("rb") as other:
        whole, cut = c3d.Reader(one), c3d.Reader(other)
        assert (cut.frame_count, cut.point_rate) == (stop - start, whole.point_rate)
        assert list(cut.point_labels) == list(whole.point_labels)
        frames = zip(cut.read_frames(), list(whole.read_frames())[start:stop], strict=True)
        for ours, theirs in frames:
            for own, expected in zip(ours, theirs, strict=True):  # number, points, analog
                np.testing.assert_array_equal(own, expected)


@pytest.mark.parametrize(
    "name", ["ezc3d_Qualisys", "trcreader_01", "trcreader_03", "plug_in_gait", "wheelchair"]
)
def test_c3d_keeps_its_markers_and_analog_data(samples_dir, faults_dir, tmp_path, name):
    ezc3d = pytest.importorskip("ezc3d")
    [source] = [*samples_dir.glob(f"c3d/{name}.c3d"), *faults_dir.glob(f"real/{name}.c3d")]
    recording = ps.load_all(source)[0]
    start, stop = len(recording) // 3, len(recording) // 3 + min(len(recording) // 2, 40)
    path = clip_of(recording, start, stop, tmp_path)
    # Each of the two readers fails on some of the whole files.
    if name != "wheelchair":
        same_c3d_frames(path, source, start, stop)
    if not name.startswith("trcreader"):
        whole, cut = (ezc3d.c3d(str(file))["data"] for file in (source, path))
        np.testing.assert_array_equal(cut["points"], whole["points"][..., start:stop])
        ratio = whole["analogs"].shape[2] // len(recording)
        expected = whole["analogs"][..., ratio * start : ratio * stop]
        np.testing.assert_array_equal(cut["analogs"], expected)
    assert len(ps.load_all(path)[0]) == stop - start


def write_c3d(path, frames, rotations=False):
    file = pytest.importorskip("ezc3d").c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [100]
    file["parameters"]["POINT"]["LABELS"]["value"] = ("A", "B")
    file["data"]["points"] = 1.0 + np.arange(8 * frames).reshape(4, 2, frames)
    if rotations:
        file.add_parameter("ROTATION", "RATE", [100.0])
        file["data"]["rotations"] = np.arange(32.0 * frames).reshape(4, 4, 2, frames)
    file.write(str(path))
    return path


def test_c3d_keeps_the_rotations_of_segments(tmp_path):
    ezc3d = pytest.importorskip("ezc3d")
    source = write_c3d(tmp_path / "a.c3d", 90, rotations=True)
    path = clip_of(ps.load(source), 30, 50, tmp_path)
    whole, cut = (ezc3d.c3d(str(file))["data"] for file in (source, path))
    for kind in "points", "rotations":
        np.testing.assert_array_equal(cut[kind], whole[kind][..., 30:50])


def test_c3d_frames_that_its_header_cannot_number_start_at_one(tmp_path):
    c3d = pytest.importorskip("c3d")
    recording = ps.load(write_c3d(tmp_path / "a.c3d", 66_000))
    same_poses(path := clip_of(recording, 65_530, 65_560, tmp_path), recording, 65_530, 65_560)
    with path.open("rb") as file:
        assert [frame[0] for frame in c3d.Reader(file).read_frames()] == list(range(1, 31))


@pytest.mark.parametrize("name", ["pose2sim_balancing", "trcreader_02", "trcreader_03"])
def test_trc_keeps_its_markers_units_and_times(samples_dir, tmp_path, name):
    recording = ps.load(source := samples_dir / f"trc/{name}.trc")
    whole, cut = trc_of(source), trc_of(clip_of(recording, 50, 90, tmp_path))
    assert (cut["NumFrames"], cut["Time"]) == (40, whole["Time"][50:90])
    for key in "Markers", "Units", "DataRate", "NumMarkers":
        assert cut[key] == whole[key]
    for marker in whole["Markers"]:
        np.testing.assert_array_equal(cut[marker], whole[marker][50:90])


GAP = np.r_[1:21, 31:71]


@pytest.mark.parametrize(
    ("numbers", "times", "rows"),
    [
        (GAP, GAP / 100, range(10, 30)),
        (range(1, 61), GAP / 100, range(10, 30)),
        (range(0, 180, 3), np.arange(0, 180, 3) / 100, range(10, 40)),
    ],
    ids=["absent numbers", "a pause", "every third frame"],
)
def test_trc_frames_that_reading_spread_find_their_rows(tmp_path, numbers, times, rows):
    recording = ps.load(write_trc(tmp_path / "a.trc", numbers, times))
    same_poses(path := clip_of(recording, 10, 40, tmp_path), recording, 10, 40)
    cut = trc_of(path)
    assert (cut["NumFrames"], [x - 1 for x, _, _ in cut["A"]]) == (len(rows), list(rows))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig", "utf-16"])
def test_everybody_stays_in_the_clip_under_their_names(tmp_path, encoding):
    names = [f"{who}:{marker}" for who in ("Jörg", "Ann") for marker in "ABC"]
    source = write_trc(tmp_path / "a.trc", range(60), np.arange(60) / 100, names, encoding)
    recording = ps.load(source, person="Ann")
    same_poses(path := clip_of(recording, 10, 40, tmp_path), recording, 10, 40)
    assert "Jörg:A" in path.read_text(encoding)


@pytest.fixture
def walk(samples_dir, tmp_path):
    return shutil.copyfile(samples_dir / "bvh/cmu_12_01_walk.bvh", tmp_path / "walk.bvh")


@pytest.mark.parametrize("hints", [{"fps": 7}, {"dimensions": 2}, {"up": "+z"}])
def test_hints_do_not_change_which_frames_are_cut(walk, tmp_path, hints):
    path = clip_of(ps.load(walk, **hints), 10, 40, tmp_path)
    assert (path.suffix, ps.load(path).fps) == (".bvh", 120)
    same_poses(path, ps.load(walk), 10, 40)


def test_poses_that_are_not_the_files_are_saved_as_they_were_searched(walk, samples_dir, tmp_path):
    whole = ps.load(walk)
    other = str(samples_dir / "bvh/pybvh_test1.bvh")
    changed = whole[5:], whole[::2], whole.replace(joints=-whole.joints), whole.replace(name=other)
    paths = [(clip_of(one, 10, 40, tmp_path), one) for one in changed]
    paths.append((clip_of(whole, 10, 40, tmp_path, format="npz"), whole))
    lines = walk.read_text().splitlines(keepends=True)
    for text in "".join(lines[:-520] + lines[-400:]), "".join(lines[:-500]), "no rig":
        walk.write_text(text)
        paths.append((clip_of(whole, 10, 40, tmp_path), whole))
    walk.unlink()
    paths.append((clip_of(whole, 10, 40, tmp_path), whole))
    for path, recording in paths:
        assert path.suffix == ".npz"
        same_poses(path, recording, 10, 40)
    with pytest.raises(ValueError, match='format must be "npz" or None'):
        clip_of(whole, 10, 40, tmp_path, format="fbx")


def test_the_command_cuts_indexed_files_from_another_folder(run, walk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("index", "add", "archive", "walk.bvh")[0] == 0
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert run("search", f"{walk}@100:200", "../archive", "-k", 2, "--clips", "clips")[0] == 0
    first, second = sorted((tmp_path / "elsewhere/clips").iterdir())
    assert (first.name, second.suffix) == ("01_walk_100-200.bvh", ".bvh")
    same_poses(first, ps.load(walk), 100, 200)
