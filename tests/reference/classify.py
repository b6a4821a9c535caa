"""Plain NumPy versions of the classifiers' kernels."""

import numpy as np


def _bridged(joints):
    joints = np.where(np.isnan(joints).any(axis=-1, keepdims=True), np.nan, joints)
    points = joints.reshape(-1, 3)
    joints = joints - points[~np.isnan(points[:, 0])][0]
    frames = np.arange(len(joints))
    for series in joints.reshape(len(joints), -1).T:
        if (seen := ~np.isnan(series)).any():
            series[:] = np.interp(frames, frames[seen], series[seen])
    return joints


def _samples(joints, length, motion):
    """Columns of each sample's middle and length, in frames."""
    pace = np.ones(len(joints))
    if motion and len(joints) > 1:
        speed = np.nansum(np.linalg.norm(np.gradient(joints, axis=0), axis=-1), axis=1)
        pace = 1 - motion + motion * speed / speed.mean()
    progress = np.concatenate([np.zeros(1), np.cumsum(pace)]) / pace.sum()
    edges = np.interp(np.linspace(0, 1, length + 1), progress, np.arange(len(progress)))
    return (edges[1:] + edges[:-1])[:, None] / 2, np.maximum(np.diff(edges), 1)[:, None]


def _means(joints, low, high, first=0):
    frames = first + np.arange(len(joints))
    weights = (np.minimum(high, frames + 1) - np.maximum(low, frames)).clip(0)
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), joints, 1)


def resample(joints, length, motion=0.0):
    """A +y-up 3D clip: gaps bridged, first point at 0, each sample a mean over its time."""
    joints = _bridged(joints)
    middle, span = _samples(joints, length, motion)
    return _means(joints, middle - span / 2, middle + span / 2)


def _smooth_velocities(joints, fps):
    joints = _bridged(joints)
    middle, span = _samples(joints, SAMPLES, 0.5)
    reach = np.maximum(span, 0.2 * fps)
    margin = int(reach.max()) + 1
    held = np.pad(joints, [(margin, margin), (0, 0), (0, 0)], "edge")
    before = _means(held, middle - reach, middle, -margin)
    after = _means(held, middle, middle + reach, -margin)
    return (after - before) * fps / reach[:, :, None]


SAMPLES, PITCH, MARGIN, FILTERS = 32, 48, 8, 32


def _length(vectors):
    return np.linalg.norm(vectors, axis=-1, keepdims=True)


def _unit(vectors):
    return vectors / (_length(vectors) + 1e-3)


def _softened(vectors, knee=0.02):
    return vectors / np.sqrt(_length(vectors) + knee)


def _spans(points, ends):
    return points[:, ends[:, 1]] - points[:, ends[:, 0]]


def _over_spread(path):
    return path / (np.sqrt(np.mean(_length(path) ** 2)) + 0.2)


def _posed(points, velocities, model):
    lengths = _length(_spans(points, model["bones"])).mean(axis=(0, 2))
    turn = np.eye(3) / (np.nansum(lengths) / model["bone_lengths"][~np.isnan(lengths)].sum())
    if model["turns"]:
        x, _, z = model["side_weights"] @ np.nan_to_num(_spans(points, model["sides"]).sum(axis=0))
        turn = turn @ np.array([[x, 0, -z], [0, np.hypot(x, z), 0], [z, 0, x]]) / np.hypot(x, z)
    seen = ~np.isnan(points[0, :, 0])
    leaders = [order[seen[order]][0] for order in model["nearest"]]
    offsets = model["rest"] - model["rest"][leaders]
    return points[:, leaders] @ turn + offsets, velocities[:, leaders] @ turn


def channels(points, velocities, seconds, model):
    """(samples, channels) of a resampled clip."""
    points, velocities = _posed(points, velocities, model)
    pose = points - (np.abs(model["trunk"]) / 2 @ points)[:, None]
    across = [0, 0, 1] if model["flat"] else model["side_weights"] @ _spans(points, model["sides"])
    along = _unit(model["trunk"] @ points)
    normal = _unit(np.cross(along, across))
    axes = np.stack([along, normal, np.cross(along, normal)], axis=-1)
    bones, distances = (
        _unit(_spans(points, model["bones"])),
        _length(_spans(points, model["pairs"])),
    )
    path = points - points.mean(axis=0)
    travel = path.mean(axis=1)
    groups = [
        *(pose, pose @ axes, pose - pose.mean(axis=0), _softened(np.gradient(pose, axis=0))),
        *(_softened(np.gradient(points, axis=0)), _over_spread(path), bones, bones @ axes),
        *(distances, distances - distances.mean(axis=0)),
        *(_softened(travel, 0.3), _over_spread(travel), _softened(np.gradient(travel, axis=0))),
        *(np.full(SAMPLES, np.log(seconds)), np.arange(SAMPLES), np.ones(SAMPLES)),
        _softened(velocities, 0.3),
    ]
    return np.concatenate([group.reshape(SAMPLES, -1) for group in groups], axis=1)


def _filtered(measured, model):
    standard = ((measured - model["centres"]) * model["gains"]).clip(-12, 12)
    flat = np.pad(standard.T, [(0, 0), (MARGIN, MARGIN)], "edge").ravel()
    order = int(model["order"])
    for block, floors in enumerate(model["floors"]):
        terms = slice(*model["starts"][block : block + 2])
        read = flat[model["offsets"][terms] + MARGIN + np.arange(SAMPLES)[:, None]]
        responses = np.maximum(read @ model["filters"][terms], floors)
        if block < model["gaussians"]:
            moments = responses[:, :order].T @ responses[:, :order] / SAMPLES
            values, vectors = np.linalg.eigh(moments)
            log = vectors * np.log(values + model["ridge"]) @ vectors.T
            yield (log * np.where(np.eye(order), 1, np.sqrt(2)))[np.triu_indices(order)]
        else:
            yield from (np.minimum(8 * responses, 1).mean(axis=0), responses.max(axis=0))


def gesture_features(clip, model):
    """GestureClassifier.transform of a +y-up clip, from the arrays that the model saves."""
    joints = np.pad(clip.joints.astype(float), [(0, 0), (0, 0), (0, 3 - clip.dimensions)])
    own = np.array([resample(joints, SAMPLES, 0.5), _smooth_velocities(joints, clip.fps)])
    own = own[:, :, model["joints"]]
    views = [own, own[:, :, model["mirrors"]] * [-1, 1, 1]][: 1 + model["mirrored"]]
    raw = [np.concatenate([*_filtered(channels(*v, clip.duration, model), model)]) for v in views]
    sides = (np.array(raw) - model["means"]) * model["scales"]
    return (np.array([[0.5, 0.5], [0.5, -0.5]]) @ sides if model["mirrored"] else sides).ravel()
