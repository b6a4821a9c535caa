"""Plain NumPy versions of the classifiers' kernels."""

import numpy as np


def resample(joints, length, motion=0.0, span=(0.0, 1.0)):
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
    progress = np.append(0, np.cumsum(pace)) / pace.sum()
    edges = np.interp(np.linspace(*span, length + 1), progress, np.arange(len(progress)))
    middle, reach = (
        (edges[1:] + edges[:-1])[:, None] / 2,
        np.maximum(np.diff(edges), 1)[:, None] / 2,
    )
    weights = (np.minimum(middle + reach, frames + 1) - np.maximum(middle - reach, frames)).clip(0)
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), joints, 1)
