import numpy as np

SCALES = [2 ** (j / 4) for j in range(-4, 5)]


def bd_descriptor(joints, bones, up="+y", full=False):
    bones = np.asarray(bones)
    vectors = joints[:, bones[:, 1]] - joints[:, bones[:, 0]]
    gravity = np.zeros(joints.shape[2], joints.dtype)
    gravity["xyz".index(up[1])] = -1 if up[0] == "+" else 1
    with np.errstate(invalid="ignore"):
        unit = vectors / np.linalg.norm(vectors, axis=2, keepdims=True)
    if full:
        return unit
    if joints.shape[2] == 3:
        sine = np.linalg.norm(np.cross(unit, gravity), axis=2)
    else:
        sine = unit[..., 0] * gravity[1] - unit[..., 1] * gravity[0]
    return np.stack([sine, unit @ gravity], axis=2)


def nearest_frames(frames, length):
    spans = max(length - 1, 1)
    return (2 * np.arange(length) * (frames - 1) + spans) // (2 * spans)


def resample(x, length, interpolation="nearest"):
    if interpolation == "nearest":
        return x[nearest_frames(len(x), length)]
    position = np.arange(length) * (len(x) - 1) / max(length - 1, 1)
    below, above = np.floor(position).astype(int), np.ceil(position).astype(int)
    share = (position - below).reshape(-1, *[1] * (x.ndim - 1))
    return x[below] * (1 - share) + x[above] * share


def window_length(frames, scale):
    return max(2, int(scale * frames + 0.5))


def _terms(query, series, weights, missing_cost):
    """The query, the series with its gaps filled, their costs, and each query value's weight."""
    query, series = query.astype(float), series.astype(float)
    present = ~np.isnan(query)
    centre = np.nansum(query, 0) / np.maximum(present.sum(0), 1)
    weight = present * (1.0 if weights is None else np.asarray(weights, float)[:, None])
    weight = weight * query.shape[2] / weight.sum()
    gaps = np.isnan(series)
    return np.nan_to_num(query), np.where(gaps, centre, series), gaps * missing_cost, weight


def pyramid_profile(
    query, series, scales=SCALES, interpolation="nearest", weights=None, missing_cost=0
):
    query, series, gap_costs, weight = _terms(query, series, weights, missing_cost)
    profile = np.full((len(scales), len(series)), np.inf)
    for row, scale in zip(profile, scales, strict=True):
        length = window_length(len(query), scale)
        if length > len(series):
            continue
        starts = len(series) - length + 1
        values, extra = (
            resample(
                np.stack([x[at : at + starts] for at in range(length)]), len(query), interpolation
            )
            for x in (series, gap_costs)
        )
        row[:starts] = ((np.abs(values - query[:, None]) + extra) * weight[:, None]).sum((0, 2, 3))
    return profile


def disjoint(windows, k=None, max_distance=np.inf):
    """The greedy rule, on (distance, recording, start, stop)."""
    kept = []
    for window in sorted(windows):
        distance, recording, start, stop = window[:4]
        if len(kept) == k or distance > max_distance or distance == np.inf:
            break
        if not any(r == recording and start < b and a < stop for _, r, a, b, *_ in kept):
            kept.append(window)
    return kept


def paper_search(query, recordings, k=None, max_distance=np.inf, profile=pyramid_profile):
    def described(sequence):
        return bd_descriptor(sequence.joints.astype(float), sequence.skeleton.bones, sequence.up)

    windows = []
    for number, recording in enumerate(recordings):
        scales = [scale * recording.fps / query.fps for scale in SCALES]
        for scale, row in zip(
            scales, profile(described(query), described(recording), scales), strict=True
        ):
            length = window_length(len(query), scale)
            windows += [(d, number, t, t + length) for t, d in enumerate(row.tolist())]
    return disjoint(windows, k, max_distance)


def step_ranges(times, shortest, longest):
    """(least, usual, most) for each step from one query row to the next."""
    span = np.clip(np.floor(times[-1] + 0.5), shortest - 1, longest - 1)
    usual = np.floor(np.asarray(times) * span / times[-1] + 0.5)
    ends = (shortest - 1, span, longest - 1)
    return np.stack([np.diff(np.floor(usual * end / span + 0.5)) for end in ends], 1).astype(int)


def elastic_profile(query, series, shortest, longest, penalty=0.0, weights=None, missing_cost=0):
    query, series, gap_costs, weight = _terms(query, series, weights, missing_cost)
    costs = [
        ((np.abs(series - q) + gap_costs) * w).sum((1, 2))
        for q, w in zip(query, weight, strict=True)
    ]
    return best_paths(costs, step_ranges(np.arange(len(query)), shortest, longest), penalty)


def best_paths(costs, ranges, penalty):
    """The distance and the start of the best path that ends at each frame."""
    frames = len(costs[0])
    total, start = costs[0], np.arange(frames)
    for cost, (least, usual, most) in zip(costs[1:], ranges, strict=True):
        best, best_start = np.full(frames, np.inf), np.full(frames, -1)
        for step in [usual, *range(least, most + 1)]:
            extra = (
                penalty
                * (2 * (usual - step) if step < usual else step - usual)
                / ranges[:, 1].sum()
            )
            way = np.concatenate([np.full(step, np.inf), total])[:frames] + extra
            better = way < best
            best[better] = way[better]
            best_start[better] = np.roll(start, step)[better]
        total, start = best + cost, best_start
    return total, start


def elastic_matches(costs, ranges, penalty, k):
    """(distance, start, stop): k times the best window in what the earlier ones leave free."""

    def best_within(first, stop):
        distances, starts = best_paths([row[first:stop] for row in costs], ranges, penalty)
        end = distances.argmin()
        return distances[end], first + starts[end], first + end + 1, first, stop

    kept, free = [], [best_within(0, len(costs[0]))]
    while free and len(kept) < k and min(free)[0] < np.inf:
        distance, start, stop, *limits = free.pop(free.index(min(free)))
        kept.append((distance, start, stop))
        free += [best_within(a, b) for a, b in ((limits[0], start), (stop, limits[1])) if a < b]
    return kept
