"""Plain NumPy versions of the classifiers' kernels."""

import numpy as np


def resample(joints, length, motion=0.0):
    """A +y-up 3D clip: gaps bridged, first point at 0, each sample a mean over its time."""
    joints = np.where(np.isnan(joints).any(axis=-1, keepdims=True), np.nan, joints)
    points = joints.reshape(-1, 3)
    joints = joints - points[~np.isnan(points[:, 0])][0]
    frames = np.arange(len(joints))
    for series in joints.reshape(len(joints), -1).T:
        if (seen := ~np.isnan(series)).any():
            series[:] = np.interp(frames, frames[seen], series[seen])
    pace = np.ones(len(joints))
    if motion and len(joints) > 1:
        speed = np.nansum(np.linalg.norm(np.gradient(joints, axis=0), axis=-1), axis=1)
        pace = 1 - motion + motion * speed / speed.mean()
    progress = np.concatenate([np.zeros(1), np.cumsum(pace)]) / pace.sum()
    edges = np.interp(np.linspace(0, 1, length + 1), progress, np.arange(len(progress)))
    middle, reach = (
        (edges[1:] + edges[:-1])[:, None] / 2,
        np.maximum(np.diff(edges), 1)[:, None] / 2,
    )
    weights = (np.minimum(middle + reach, frames + 1) - np.maximum(middle - reach, frames)).clip(0)
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), joints, 1)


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


def _posed(points, model):
    lengths = _length(_spans(points, model["bones"])).mean(axis=(0, 2))
    points = points / (np.nansum(lengths) / model["bone_lengths"][~np.isnan(lengths)].sum())
    if model["turns"]:
        x, _, z = model["side_weights"] @ np.nan_to_num(_spans(points, model["sides"]).sum(axis=0))
        points = points @ np.array([[x, 0, -z], [0, np.hypot(x, z), 0], [z, 0, x]]) / np.hypot(x, z)
    seen = ~np.isnan(points[0, :, 0])
    leaders = [order[seen[order]][0] for order in model["nearest"]]
    return points[:, leaders] + model["rest"] - model["rest"][leaders]


def channels(points, seconds, model):
    """(samples, channels) of a resampled clip."""
    points = _posed(points, model)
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
    points = resample(joints, SAMPLES, 0.5)[:, model["joints"]]
    views = [points, points[:, model["mirrors"]] * [-1, 1, 1]][: 1 + model["mirrored"]]
    raw = [np.concatenate([*_filtered(channels(v, clip.duration, model), model)]) for v in views]
    sides = (np.array(raw) - model["means"]) * model["scales"]
    return (np.array([[0.5, 0.5], [0.5, -0.5]]) @ sides if model["mirrored"] else sides).ravel()
