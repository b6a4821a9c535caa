"""Small binary files, each written by its makers' library."""

import warnings
from datetime import datetime, timezone

import numpy as np
import pytest

from poseseek.io import describe
from tests.io.bodies import same, walker

PARTS = ("snout", "leftear", "Right Ear", "tailbase")
MOUSE = walker(frames=30, pixels=True)[:, [0, 5, 6, 11]].astype(np.float64)


def deeplabcut_frame(animals=(), fields=("x", "y", "likelihood"), parts=PARTS):
    pandas = pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    columns = {}
    for number, animal in enumerate(animals or [None]):
        for place, part in enumerate(["corner"] if animal == "single" else parts):
            x, y = MOUSE[:, place].T + 300 * number
            values = {"x": x, "y": y, "z": x + y, "likelihood": rng.uniform(0.05, 9, 30).clip(0, 1)}
            for field in fields:
                title = ("DLC_resnet50", *([animal] if animal else []), part, field)
                columns[title] = values[field]
    frame = pandas.DataFrame(columns)
    frame.columns.names = ["scorer", *["individuals"] * bool(animals), "bodyparts", "coords"]
    frame.iloc[3, : len(fields)] = np.nan
    return frame


def to_hdf(frame, path, key="df_with_missing", **options):
    pytest.importorskip("tables")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it pickles
        frame.to_hdf(path, key=key, **options)
    return path


def same_recording(path, other, **hints):
    ours, theirs = describe(path, **hints).people, describe(other, **hints).people
    for one, expected in zip(ours, theirs, strict=True):
        assert (one.person, one.fps, one.up) == (expected.person, expected.fps, expected.up)
        assert one.skeleton == expected.skeleton
        same(one.joints, expected.joints)


def write_nwb(path, groups, *, edges=((0, 1), (0, 3)), module=lambda name: "behavior", spell=str):
    """`groups` has, by each group's name, the keywords of each of its series."""
    pynwb, pose = pytest.importorskip("pynwb"), pytest.importorskip("ndx_pose")
    file = pynwb.NWBFile("a session", "id", datetime(2020, 1, 1, tzinfo=timezone.utc))
    skeleton = pose.Skeleton(name="mouse", nodes=list(PARTS), edges=np.array(edges, np.uint8))
    file.create_processing_module("skeletons", "").add(pose.Skeletons(skeletons=[skeleton]))
    for name, keywords in groups.items():
        series = []
        for part, given in zip(PARTS, keywords, strict=True):
            if isinstance(given.get("timestamps"), str):
                given = given | {"timestamps": series[0]}
            series.append(pose.PoseEstimationSeries(name=spell(part), reference_frame="", **given))
        if module(name) not in file.processing:
            file.create_processing_module(module(name), "")
        group = pose.PoseEstimation(name=name, pose_estimation_series=series, skeleton=skeleton)
        file.processing[module(name)].add(group)
    with pynwb.NWBHDF5IO(path, "w") as writer:
        writer.write(file)
    return path


def nwb_series(points=MOUSE, **keywords):
    return [{"data": points[:, place], **keywords} for place in range(4)]


def write_slp(path, frames, **video):
    """`frames` has a list of instances for each frame."""
    sleap = pytest.importorskip("sleap_io")
    video = sleap.Video("a.mp4", open_backend=False, backend_metadata=video)
    labelled = [sleap.LabeledFrame(video, index, list(own)) for index, own in enumerate(frames)]
    sleap.save_slp(sleap.Labels(labelled), str(path))
    return path
