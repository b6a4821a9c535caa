"""Large collections of varied motion. Exact repeats would flatter pruning and noise defeat it."""

import numpy as np

import poseseek as ps


def varied(sources, frames, seed=0):
    """`frames` in all: the sources at other speeds, headings and proportions, with noise."""
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((1 << 16, *sources[0].joints.shape[1:]), np.float32)
    recordings = []
    while frames > 0:
        source = sources[len(recordings) % len(sources)]
        length = round(len(source) * 2 ** rng.uniform(-0.6, 0.6))
        joints = ps.kernels.resample(source.joints, length, interpolation="linear")[:frames]
        heading = rng.uniform(0, 2 * np.pi)
        cos, sin = np.cos(heading), np.sin(heading)
        turn = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) * rng.uniform(0.9, 1.1, 3)
        joints = (joints.reshape(-1, 3) @ turn.astype(np.float32)).reshape(joints.shape)
        first = rng.integers(len(noise) - len(joints))
        joints += 0.004 * noise[first : first + len(joints)]
        recordings.append(source.replace(joints=joints, name=str(len(recordings)), person=None))
        frames -= len(joints)
    return recordings


def one_long(sources, frames):
    return np.concatenate([recording.joints for recording in varied(sources, frames)])


def missing_at_random(sequence, rng):
    missing = rng.random(sequence.joints.shape[:2]) < 0.1
    return sequence.replace(joints=np.where(missing[..., None], np.nan, sequence.joints))
