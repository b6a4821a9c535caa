"""Large collections of varied motion. Exact repeats would flatter pruning and noise defeat it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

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


def missing_in_runs(sequence, rng, seconds=0.5):
    """Each joint is lost for a tenth of the time, in runs of about `seconds`."""
    frames, joints = sequence.joints.shape[:2]
    mean = max(1, seconds * sequence.fps)
    runs = rng.geometric([1 / (9 * mean), 1 / mean], (joints, int(frames / mean) + 8, 2))
    missing = np.stack(
        [np.repeat(np.arange(own.size) % 2, own.ravel())[:frames] for own in runs], 1
    )
    return sequence.replace(joints=np.where(missing[..., None], np.nan, sequence.joints))


def a_hand(bends):
    """(frames, 21, 3) in metres, upright, for each frame's five bends from 0 to 1 (a fist)."""
    angles = np.asarray(bends)[..., None] * [0, 1.2, 2.4, 3.2]
    steps = np.stack([0 * angles, np.cos(angles), np.sin(angles)], 3)
    steps *= np.array([0.08, 0.042, 0.025, 0.021])[:, None]
    steps[..., 0] += np.linspace(-1, 1, 5)[:, None] * [0.04, 0.008, 0.004, 0.003]
    fingers = steps.cumsum(2).reshape(len(angles), 20, 3)
    return np.concatenate([np.zeros((len(angles), 1, 3)), fingers], 1)


def with_hands(body, left, right):
    """The body with a `hand21` at each wrist, from joints that are relative to the wrist."""
    hand, skeleton = ps.Skeleton.preset("hand21"), body.skeleton
    names, bones, joints = list(skeleton.joints), list(skeleton.bones), [body.joints]
    for side, own in ("left", left), ("right", right):
        bones += [(len(names) + start, len(names) + end) for start, end in hand.bones]
        names += [f"{side}_{name}" for name in ("hand_root", *hand.joints[1:])]
        joints.append(body.joints[:, [skeleton.index(f"{side}_wrist")]] + own)
    joints = np.concatenate(joints, 1, dtype=body.joints.dtype)
    return body.replace(joints=joints, skeleton=ps.Skeleton(names, bones))


def with_idle_fingers(body, rng, noise=0.0, drift=0.0):
    """Fingers that mean nothing: set in one shape, with `noise` in metres, or with their bends
    drifting by about `drift`, as a tracker's smoothed guesses do."""

    def idle():
        wandering = gaussian_filter1d(rng.normal(size=(len(body), 5)), 0.3 * body.fps, axis=0)
        hand = a_hand(rng.uniform(0.1, 0.5) + drift * wandering / wandering.std())
        return hand + rng.normal(0, noise, hand.shape)

    return with_hands(body, idle(), idle())
