"""Synthetic people, and files of them."""

import json

import numpy as np

import poseseek as ps

# Centimetres to the left, up and forward.
_STANDING = {
    "pelvis": (0, 97, 0),
    "spine": (0, 115, 1),
    "neck": (0, 147, 0),
    "upper_neck": (0, 155, 1),
    "head": (0, 170, 2),
    "nose": (0, 161, 11),
    "eye": (3, 165, 9),
    "ear": (7, 163, 1),
    "shoulder": (19, 145, 0),
    "elbow": (25, 117, -2),
    "wrist": (27, 93, 6),
    "hand": (27, 86, 9),
    "hand_tip": (27, 79, 12),
    "thumb": (25, 88, 12),
    "heel": (11, 3, -6),
    "foot": (11, 2, 10),
    "big_toe": (9, 2, 17),
    "small_toe": (15, 2, 14),
    "hip": (9, 94, 0),
    "knee": (10, 52, 3),
    "ankle": (11, 8, -1),
}


def walker(skeleton="coco17", frames=40, *, pixels=False, at=0.0, phase=0.0):
    """A person who swings their arms: y up in 3D, or in a picture."""
    rest = []
    for place, joint in enumerate(ps.Skeleton.preset(skeleton).joints):
        part = joint.removeprefix("left_").removeprefix("right_")
        x, y, z = _STANDING.get(part, (12, 3, 4 + place / 3))
        rest.append((-x if joint.startswith("right") else x, y, z))
    rest = np.array(rest, float)
    time = np.arange(frames)[:, None]
    swing = np.sin(phase + 0.11 * time + 0.003 * time**2) * np.abs(rest[:, 0]) * 0.4
    joints = rest + np.stack([swing + at + 0.25, swing * 0.3, swing * 0.5], axis=-1)
    return (joints[..., :2] * [2, -2] + [320.125, 450.125] if pixels else joints).round(3)


def flat(pose, score=0.9):
    """x, y and a score for each joint in one list; zeros where it is missing."""
    scored = np.column_stack([pose, np.full(len(pose), score)])
    return np.where(np.isnan(pose[:, :1]), 0, scored).ravel().tolist()


def write_openpose(folder, frames):
    folder.mkdir()
    for index, poses in enumerate(frames):
        people = [{"person_id": [-1], "pose_keypoints_2d": flat(pose)} for pose in poses]
        document = {"version": 1.3, "people": people}
        (folder / f"take_{index:012}_keypoints.json").write_text(json.dumps(document))
    return folder


def write_alphapose(path, frames):
    results = [
        {"image_id": f"{index}.jpg", "keypoints": flat(pose, 2.5), "idx": [0.0]}
        for index, poses in enumerate(frames)
        for pose in poses
    ]
    path.write_text(json.dumps(sorted(results, key=lambda result: result["image_id"])))
    return path


def ntu_text(frames):
    """`frames` holds a dictionary from id to pose for each frame."""
    lines = [str(len(frames))]
    for bodies in frames:
        lines.append(str(len(bodies)))
        for body_id, pose in bodies.items():
            lines += [f"{body_id} 0 1 1 1 1 0 0.02 0.05 2", "25"]
            lines += [
                f"{x} {y} {z} 277.4 191.8 1036.2 519.1 -0.2 0.05 0.96 -0.1 2" for x, y, z in pose
            ]
    return "\r\n".join(lines) + "\r\n"


def wide_rows(joints, names, title="{joint}_{axis}"):
    axes = "xyz"[: joints.shape[2]]
    header = ["frame", *(title.format(joint=j, axis=a) for j in names for a in axes)]
    return [header, *([frame, *pose.ravel().tolist()] for frame, pose in enumerate(joints))]


def delimited(rows, delimiter=","):
    cells = (["" if cell != cell else str(cell) for cell in row] for row in rows)
    return "".join(delimiter.join(row) + "\n" for row in cells)


def trc_text(joints, names, declared=None):
    rows = [
        ["PathFileType", 4, "(X/Y/Z)", "take.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        [60.0, 60.0, declared or len(joints), len(names), "mm"],
        ["Frame#", "Time", *(cell for name in names for cell in (name, "", ""))],
        ["", "", *(f"{axis}{i + 1}" for i in range(len(names)) for axis in "XYZ")],
        [],
        *([i + 1, round(i / 60, 3), *pose.ravel().tolist()] for i, pose in enumerate(joints)),
    ]
    return delimited(rows, "\t")


def same(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-4)
