"""Each reader beside the usual Python reader for its format, on a sample and on longer files."""

import json
import re
import shutil

import numpy as np
import pytest

import poseseek as ps
from benchmarks.conftest import best_time
from tests.io import stored
from tests.io.bodies import ntu_text, walker

pytestmark = pytest.mark.filterwarnings("ignore")


def longer_text(header_lines):
    """Repeats the rows under a header, numbering them on and correcting the declared count."""

    def write(source, target, times):
        lines = source.read_text().splitlines()
        header, rows = lines[: header_lines(lines)], lines[header_lines(lines) :]
        if source.suffix != ".bvh":
            rows = [re.sub(r"^\d+", str(i), row) for i, row in enumerate(rows * times)]
            count = len(rows) // times
        else:
            count, rows = len(rows), rows * times
        declared = re.sub(rf"(?<=\s){count}\b", str(len(rows)), "\n".join(header))
        target.write_text("\n".join([declared, *rows]) + "\n")

    return write


def longer_c3d(source, target, times):
    c3d = pytest.importorskip("c3d")
    with source.open("rb") as file:
        reader = c3d.Reader(file)
        frames = [(points, np.zeros((0, 0))) for _, points, _ in reader.read_frames()]
    writer = c3d.Writer(point_rate=reader.point_rate)
    for frame in frames * times:
        writer.add_frames([frame])
    writer.set_point_labels(list(reader.point_labels))
    with target.open("wb") as file:
        writer.write(file)


def longer_folder(source, target, times):
    target.mkdir()
    for index, file in enumerate(sorted(source.iterdir()) * times):
        shutil.copy(file, target / f"take_{index:06}.json")


def longer_json(source, target, times):
    document = json.loads(source.read_text())
    if isinstance(document, dict):
        frames = document["instance_info"] * times
        document["instance_info"] = [frame | {"frame_id": i} for i, frame in enumerate(frames)]
    elif isinstance(document[0], dict):
        document = [one | {"image_id": f"{i}.jpg"} for i, one in enumerate(document * times)]
    else:
        document *= times
    target.write_text(json.dumps(document))


def longer_sleap(source, target, times):
    h5py = pytest.importorskip("h5py")
    with h5py.File(source) as short, h5py.File(target, "w") as long:
        long.create_dataset("tracks", data=np.tile(short["tracks"], times), compression="gzip")
        long["node_names"], long["track_names"] = short["node_names"][()], short["track_names"][()]


def longer_pose(source, target, times):
    pose = pytest.importorskip("pose_format").Pose.read(source.read_bytes())
    pose.body = pose.body.select_frames(list(range(len(pose.body.data))) * times)
    with target.open("wb") as file:
        pose.write(file)


def longer_ntu(source, target, times):
    poses = (walker("kinect25", 100 * times) / 100).round(6)
    target.write_text(ntu_text([{"72057594037931101": pose} for pose in poses]))


def longer_frame(save):
    """Repeats the rows of DeepLabCut's CSV file, and saves them in another format."""

    def write(source, target, times):
        pandas = pytest.importorskip("pandas")
        frame = pandas.read_csv(
            source.with_name("deepof_single.csv"), header=[0, 1, 2], index_col=0
        )
        save(pandas.concat([frame] * 10 * times, ignore_index=True), target)

    return write


def longer_nwb(source, target, times):
    points = np.tile(stored.MOUSE, (100 * times, 1, 1))
    series = stored.nwb_series(points, rate=25.0, confidence=np.ones(len(points)))
    stored.write_nwb(target, {"mouse": series})


def longer_project(source, target, times):
    sleap = pytest.importorskip("sleap_io")
    skeleton, track = sleap.Skeleton(list(stored.PARTS)), sleap.Track("mouse")
    instance = sleap.PredictedInstance.from_numpy
    poses = np.tile(stored.MOUSE, (10 * times, 1, 1))
    stored.write_slp(
        target, [[instance(pose, skeleton, np.ones(4), track=track)] for pose in poses]
    )


def with_pynwb(pynwb, path):
    with pynwb.NWBHDF5IO(path) as reader:
        series = reader.read().processing["behavior"]["mouse"].pose_estimation_series.values()
        return np.stack([one.data[()] for one in series], axis=1)


def with_pybvh(pybvh, path):
    return pybvh.read_bvh_file(path).node_positions()


def with_c3d(c3d, path):
    with path.open("rb") as file:
        return np.array([points for _, points, _ in c3d.Reader(file).read_frames()])


def with_h5py(h5py, path):
    with h5py.File(path) as file:
        return np.ascontiguousarray(file["tracks"][()].transpose(0, 3, 2, 1)), file["node_names"][
            ()
        ]


def openpose_with_json(json, path):
    frames = [json.loads(file.read_bytes())["people"] for file in sorted(path.iterdir())]
    return np.array([one["pose_keypoints_2d"] for frame in frames for one in frame])


def mmpose_with_json(json, path):
    frames = json.loads(path.read_bytes())["instance_info"]
    found = [one for frame in frames for one in frame["instances"]]
    return [np.array([one[key] for one in found]) for key in ("keypoints", "keypoint_scores")]


def ntu_with_python(_, path):
    with path.open() as file:
        rows = [line.split() for line in file]
    return np.array([[float(cell) for cell in row[:3]] for row in rows if len(row) == 12])


# By format: a sample, how to make a longer file like it, the peer's module and how it reads.
CASES = {
    "BVH": (
        "bvh/cmu_12_01_walk.bvh",
        longer_text(lambda lines: lines.index("MOTION") + 3),
        "pybvh",
        with_pybvh,
    ),
    "C3D": ("c3d/ezc3d_Qualisys.c3d", longer_c3d, "c3d", with_c3d),
    "TRC": (
        "trc/trcreader_02.trc",
        longer_text(lambda _: 5),
        "trc",
        lambda trc, path: trc.TRCData().load(path),
    ),
    "DeepLabCut": (
        "deeplabcut/deepof_single.csv",
        longer_text(lambda _: 3),
        "pandas",
        lambda pandas, path: pandas.read_csv(path, header=[0, 1, 2], index_col=0).to_numpy(),
    ),
    "DeepLabCut .h5": (
        "deeplabcut/converted.h5",
        longer_frame(lambda frame, path: stored.to_hdf(frame, path, format="table")),
        "pandas",
        lambda pandas, path: pandas.read_hdf(path).to_numpy(),
    ),
    "Parquet": (
        "deeplabcut/converted.parquet",
        longer_frame(lambda frame, path: frame.to_parquet(path)),
        "pandas",
        lambda pandas, path: pandas.read_parquet(path).to_numpy(),
    ),
    "NWB (synthetic)": ("synthetic.nwb", longer_nwb, "pynwb", with_pynwb),
    ".slp (synthetic)": (
        "synthetic.slp",
        longer_project,
        "sleap_io",
        lambda sleap, path: sleap.load_slp(str(path), open_videos=False, lazy=True).numpy(),
    ),
    "OpenPose": ("openpose/pose2sim_cam1", longer_folder, "json", openpose_with_json),
    "AlphaPose": (
        "alphapose/motionbert_halpe26.json",
        longer_json,
        "json",
        lambda json, path: np.array([one["keypoints"] for one in json.loads(path.read_bytes())]),
    ),
    "MMPose": ("mmpose/topdown_results_demo.json", longer_json, "json", mmpose_with_json),
    "MediaPipe": (
        "mediapipe/tfjs_asl_hand_3d.full.json",
        longer_json,
        "json",
        lambda json, path: np.array(json.loads(path.read_bytes())),
    ),
    "SLEAP": ("sleap/flies.analysis.h5", longer_sleap, "h5py", with_h5py),
    ".pose": (
        "pose/mediapipe.pose",
        longer_pose,
        "pose_format",
        lambda library, path: library.Pose.read(path.read_bytes()).body.data.filled(np.nan),
    ),
    "NTU (synthetic)": ("synthetic.skeleton", longer_ntu, "builtins", ntu_with_python),
}


def megabytes(path):
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


@pytest.mark.parametrize("format", CASES)
def test_reader(race, report, samples_dir, tmp_path, format):
    name, lengthen, module, read = CASES[format]
    peer, source = pytest.importorskip(module), samples_dir / name
    paths = {times: tmp_path / f"{times}{source.suffix}" for times in (1, 5, 50)}
    for times, path in paths.items():
        lengthen(source, path, times)
    sample = source if source.exists() else paths[1]
    seconds = race(lambda: ps.load_all(sample), peer=lambda: read(peer, sample))
    short, long = (best_time(lambda n=times: ps.load_all(paths[n])) for times in (5, 50))
    report(
        "readers",
        format=format,
        peer=module,
        **{
            "sample MB": megabytes(sample),
            "ms": 1000 * seconds["ours"],
            "× peer": seconds["peer"] / seconds["ours"],
            "long MB": megabytes(paths[50]),
            "long ms": 1000 * long,
            "long × peer": best_time(lambda: read(peer, paths[50]), budget=0) / long,
            "cost of 10× the size": long / short,
        },
    )
