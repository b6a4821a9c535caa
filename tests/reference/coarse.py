"""An index's coarse level, read and searched in plain NumPy."""

import numpy as np

MISSING, CENTROIDS, PHASES, TILE, TILES = 255, 16, 8, 512, 16


def pooled(codes, pool):
    """(frames, planes) codes, halved until `pool` frames make one."""
    codes = codes.astype(int)
    while pool > 1:
        low, high = np.sort(codes.reshape(-1, 2, codes.shape[1]), 1).transpose(1, 0, 2)
        codes, pool = (low + np.where(high == MISSING, low, high) + 1) // 2, pool // 2
    return codes


def centroids(section, planes):
    """(planes, 16) codes."""
    return section[: planes * CENTROIDS].reshape(planes, CENTROIDS).astype(int)


def decoded(section, planes, subspace_planes):
    """(pooled frames, planes): the codes of the centroids that a section names."""
    pairs = section[-(-planes * CENTROIDS // 64) * 64 :].reshape(TILES, -1, PHASES // 2, 64, 2)
    in_time = pairs.transpose(0, 3, 2, 4, 1).reshape(TILES * TILE, -1)
    names = np.stack([in_time & 15, in_time >> 4], 2).reshape(len(in_time), -1)
    plane = np.arange(planes)
    return centroids(section, planes)[plane, names[:, plane // subspace_planes]]
