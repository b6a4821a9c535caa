"""The fastest ways that we found to do the same search with other libraries."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.spatial.distance import cdist

from tests.reference import search as reference

# Stretches this long keep the cost matrix in cache, which nearly doubles SciPy's speed.
_STRETCH = 8192


def flat(features):
    return features.reshape(len(features), -1)


def in_threads(work, items, threads):
    if threads == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def _slopes(rows):
    lengths = [reference.window_length(rows, scale) for scale in reference.SCALES]
    return lengths, [reference.nearest_frames(length, rows) for length in lengths]


def numpy_descriptor(joints, bones):
    """For +y up."""
    vectors = joints[:, bones[:, 1]] - joints[:, bones[:, 0]]
    x, y, z = np.moveaxis(vectors, 2, 0)
    level = x * x + z * z
    inverse = 1 / np.sqrt(level + y * y)
    return np.stack([np.sqrt(level) * inverse, -y * inverse], axis=2)


def numpy_resample(x, length, interpolation):
    if interpolation == "nearest":
        return x.take(reference.nearest_frames(len(x), length), axis=0)
    position = np.linspace(0, len(x) - 1, length)
    below = np.minimum(position.astype(int), len(x) - 2)
    before = x.take(below, axis=0)
    return before + (position - below).astype(x.dtype)[:, None, None] * (
        x.take(below + 1, axis=0) - before
    )


def scipy_pyramid(query, series, threads=1):
    """cdist, then sums along each scale's slope."""
    lengths, slopes = _slopes(len(query))
    profile = np.full((len(lengths), len(series)), np.inf, series.dtype)

    def stretch(first):
        costs = cdist(
            flat(query), flat(series[first : first + _STRETCH + max(lengths)]), "cityblock"
        )
        costs = costs.astype(series.dtype)
        for row, length, slope in zip(profile, lengths, slopes, strict=True):
            count = min(_STRETCH, costs.shape[1] - length + 1)
            if count > 0:
                total = costs[0, :count].copy()
                for cost, offset in zip(costs[1:], slope[1:].tolist(), strict=True):
                    total += cost[offset : offset + count]
                row[first : first + count] = total / (len(query) * query.shape[1])

    in_threads(stretch, range(0, len(series), _STRETCH), threads)
    return profile


def best_disjoint(profile, lengths, k):
    """(distance, start, stop) of the k best windows that share no frame."""
    found = []
    for _ in range(k):
        scale, start = np.unravel_index(profile.argmin(), profile.shape)
        if profile[scale, start] == np.inf:
            break
        stop = start + lengths[scale]
        found.append((float(profile[scale, start]), int(start), int(stop)))
        for row, length in zip(profile, lengths, strict=True):
            row[max(0, start - length + 1) : stop] = np.inf
    return found


def scipy_search(query, recording, k):
    bones = np.array(query.skeleton.bones)
    profile = scipy_pyramid(*(numpy_descriptor(each.joints, bones) for each in (query, recording)))
    return best_disjoint(profile, _slopes(len(query))[0], k)


@functools.cache
def _numba_loops():
    import numba

    @numba.njit(fastmath=True, nogil=True)
    def loops(query, series, slope, row):
        for start in range(len(series) - slope[-1]):
            total = np.float32(0)
            for i in range(len(query)):
                frame = series[start + slope[i]]
                for feature in range(len(frame)):
                    total += abs(query[i, feature] - frame[feature])
            row[start] = total

    return loops


def numba_pyramid(query, series, threads=1):
    slopes = _slopes(len(query))[1]
    profile = np.full((len(slopes), len(series)), np.inf, series.dtype)
    loops = _numba_loops()
    in_threads(
        lambda s: loops(flat(query), flat(series), slopes[s], profile[s]),
        range(len(slopes)),
        threads,
    )
    return profile / (len(query) * query.shape[1])


def stumpy_one_scale(query, series, threads=1):
    """Takes float64 arrays with a row for each feature, which is how STUMPY is fastest."""
    import stumpy

    def feature(pair):
        return stumpy.mass(*pair, normalize=False, p=1.0)

    return sum(in_threads(feature, zip(query, series, strict=True), threads)) / (query.size / 2)


def dtai_profile(query, series, threads=1):
    """dtaidistance's subsequence DTW in C, on float64 (frames, features), which is all it takes."""
    from dtaidistance.subsequence.dtw import subsequence_alignment

    def stretch(first):
        return subsequence_alignment(
            query, series[first : first + _STRETCH], use_c=True
        ).matching_function()

    return np.concatenate(in_threads(stretch, range(0, len(series), _STRETCH), threads))
