"""Searches whose outputs are tested."""

import base64
import json
import re

import numpy as np

import poseseek as ps
from poseseek import synthetic

SCRIPT = [("wave", 1), ("kick", 1), ("wave", 1.5), ("clap", 1), ("wave", 0.7)]
MARKUP = '</script><img src=x onerror="document.title=1"><!-- $title & {b}'


def take(seed=2, name="take"):
    return synthetic.perform(SCRIPT, seed=seed, name=name).recordings[name]


def wave():
    performance = synthetic.perform([("wave", 1)], seed=1)
    return performance.clip(performance.gestures[0])


def wiggling(skeleton, dimensions, frames=200):
    rng = np.random.default_rng(0)
    shape = len(ps.pose.as_skeleton(skeleton).joints), dimensions
    time = np.arange(frames)[:, None, None]
    joints = rng.normal(size=shape) + 0.3 * np.sin(time * rng.uniform(0.02, 0.2, shape))
    return ps.PoseSequence(joints, skeleton, name="wiggle")


def with_gaps(sequence):
    joints = sequence.joints.copy()
    joints[np.random.default_rng(0).random(joints.shape[:2]) < 0.1] = np.nan
    joints[::17] = joints[:, -1] = np.nan
    return sequence.replace(joints=joints)


def flat(sequence):
    return sequence.replace(joints=sequence.joints[..., :2] * [300, -300], up="-y")


def scene(kind):
    """A query and a recording."""
    if kind in ("body", "2D", "gaps"):
        change = {"body": lambda same: same, "2D": flat, "gaps": with_gaps}[kind]
        return change(wave()), change(take())
    if kind == "two skeletons":
        return wave(), ps.pose.transform.on_skeleton(take(), ps.Skeleton.preset("coco17"))
    custom = ps.Skeleton(["a", "b", MARKUP, "d"], [(0, 1), (1, 2), (1, 3)])
    recording = wiggling(custom if kind == "custom" else kind, 3)
    return recording[50:80], recording


SCENES = ["body", "2D", "gaps", "two skeletons", "hand21", "wholebody133", "custom"]


def data_of(report):
    return json.loads(re.search('type="application/json">(.*?)</script>', report.html)[1])


def poses_of(figure, data):
    """As (frames, drawn joints, axes). Of a match, only the frames that meet the query's."""
    if "path" in figure:
        steps = np.searchsorted(figure["figure"]["frames"], figure["path"])
        return poses_of(figure["figure"], data)[steps]
    whole = np.frombuffer(base64.b64decode(figure["poses"]), "<i2")
    poses = np.where(whole == data["missing"], np.nan, whole / data["unit"])
    return poses.reshape(len(figure["frames"]), -1, figure["axes"])
