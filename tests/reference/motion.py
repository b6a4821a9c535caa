"""The default method in plain NumPy, as docs/methods.md describes it.

It shares no code or table with the package. A sequence gives it only its joints, frame rate, joint
names and bones. Sequences must have +y up, and a query must have no gaps.
"""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

STILLNESS, EMPHASIS, PACE_PENALTY = 0.5, 0.6, 0.015
RATES = ("velocity", "stretch", "tilt")
MISSING_COSTS = {"direction": 0.2, "offset": 0.3} | dict.fromkeys(RATES, 0.1)
BRIDGE_COST = 0.05
FINGERS = ("index", "middle", "ring", "little")


class Feature(NamedTuple):
    """One component of one quantity of a link.

    A link is (start, end). Each is a joint's name or several, which stand for their middle. A start
    of "" is the origin.
    """

    quantity: str
    link: tuple[str, str]
    component: str
    weight: float
    hand: str = ""  # the side, if it is measured on a hand of a body, in that hand's size


class Measured(NamedTuple):
    """What is measured on a skeleton."""

    size: dict[tuple[str, str], float]  # links with their usual lengths
    heading: tuple[str, str] | None
    features: list[Feature]
    from_above: bool = False


def table(*lines):
    """Features from lines of (quantity, links, weight by component); the links share a weight."""
    return [
        Feature(quantity, link, component, weight / len(links))
        for quantity, links, weights in lines
        for link in links
        for component, weight in weights.items()
    ]


def body(skeleton, dimensions):
    def both(start, end):
        return [(start.replace("*", side), end.replace("*", side)) for side in ("left", "right")]

    def bones_to(*words):
        return [bone for bone in named_bones(skeleton) if set(bone[1].split("_")) & set(words)]

    hips, shoulders = "left_hip right_hip", "left_shoulder right_shoulder"
    size = (
        dict.fromkeys(both("*_shoulder", "*_elbow"), 0.9)
        | dict.fromkeys(both("*_elbow", "*_wrist"), 0.75)
        | dict.fromkeys(both("*_hip", "*_knee"), 1.2)
        | dict.fromkeys(both("*_knee", "*_ankle"), 1.15)
    )
    heading = ("right_shoulder", "left_shoulder")
    bones = [*size, (hips, shoulders)]
    reaches = both("*_shoulder", "*_wrist") + both("*_hip", "*_ankle")
    spans = [
        ("left_wrist", "right_wrist"),
        ("left_ankle", "right_ankle"),
        *both(shoulders, "*_wrist"),
        *both(hips, "*_wrist"),
        *both(hips, "*_ankle"),
    ]
    trunk = [("", hips), ("", shoulders)]
    head = bones_to("head", "nose", "eye", "ear", "mouth")
    hands_and_feet = bones_to("hand", "thumb", *FINGERS, "foot", "heel", "toe")
    if has_hands := "left_index_tip" in skeleton:
        hands_and_feet = bones_to("foot", "heel", "toe")
    features = table(
        ("direction", bones, {"up": 3, "horizontal": 1.5}),
        ("direction", head, {"up": 0.15, "along": 0.1}),
        ("direction", hands_and_feet, {"up": 0.5}),
        ("offset", reaches, {"up": 1.5, "along": 0.25}),
        ("offset", spans, {"length": 2}),
        ("velocity", both("", "*_wrist") + both("", "*_ankle"), {"up": 1, "horizontal": 0.5}),
        ("velocity", trunk, {"up": 1.5, "along": 0.125}),
        ("stretch", spans, {"length": 1}),
        ("tilt", bones, {"up": 1}),
    )
    if dimensions == 3:
        features += table(
            ("direction", bones, {"across": 1.5}),
            ("velocity", trunk, {"across": 0.5}),
            ("velocity", [heading], {"across": 0.125}),
        )
    else:
        features += table(("velocity", trunk, {"horizontal": 0.5}))
    for side in ("left", "right") if has_hands else ():
        for quantity, link, component, weight, _ in hand(dimensions).features:
            turned = {"right": ["along"], "depth": ["side"]}.get(component, [])
            features += [
                Feature(quantity, on_side(side, link), each, weight, side)
                for each in (component, *turned)
            ]
    return Measured(size, heading, features)


def on_side(side, link):
    return tuple(" ".join(f"{side}_{joint}" for joint in point.split()) for point in link)


def size_links(what, side):
    return (
        {on_side(side, link): usual for link, usual in hand(3).size.items()} if side else what.size
    )


def hand(dimensions):
    def fingers(start, end):
        return [(start.replace("*", name), end.replace("*", name)) for name in FINGERS]

    def axes(weight):
        return dict.fromkeys(("right", "up", "depth")[:dimensions], weight / dimensions)

    size = (
        dict.fromkeys(fingers("*_mcp", "*_pip"), 0.48)
        | dict.fromkeys(fingers("*_pip", "*_dip"), 0.28)
        | dict.fromkeys(fingers("*_dip", "*_tip"), 0.24)
    )
    palm = "index_mcp little_mcp"
    lengths, pinches = fingers("*_mcp", "*_tip"), fingers("thumb_tip", "*_tip")
    spreads = list(pairwise(["index_tip", "middle_tip", "ring_tip", "little_tip"]))
    features = table(
        ("direction", [("index_mcp", "little_mcp")], axes(1.5)),
        ("direction", [("thumb_mcp", "thumb_tip"), ("index_mcp", "index_tip")], axes(0.5)),
        ("offset", lengths, {"length": 1}),
        ("offset", pinches, {"length": 0.75}),
        ("offset", spreads, {"length": 1.25}),
        ("offset", [("index_mcp", "thumb_tip"), ("little_mcp", "thumb_tip")], {"length": 1.25}),
        ("velocity", [("", palm)], axes(2)),
        ("velocity", [(palm, "thumb_tip"), (palm, "index_tip"), (palm, "ring_tip")], axes(1.25)),
        ("stretch", pinches + lengths, {"length": 1}),
    )
    return Measured(size, None, features)


def animal(skeleton, dimensions):
    """For one with a nose, ears, a neck, a spine and a tail, and without hips."""
    rear, ears = "tail_base", "left_ear right_ear"
    size = {(rear, "nose"): 2, (rear, ears): 1.55, (rear, "spine"): 0.95, ("spine", "nose"): 1.05}
    heading = (rear, "nose")
    main = [heading, (ears, "nose"), ("spine", "nose"), ("spine", rear)]
    main += [(rear, point) for point in ("left_ear", "right_ear", "neck")]
    others = set(skeleton.joints) - {"nose", "left_ear", "right_ear", "neck", "spine", rear}
    lines = []
    for link in main + [(rear, point) for point in sorted(others)]:
        weight = 0.22 if link in main else 0.12
        lines += [
            ("offset", [link], {"length": 1.5 * weight}),
            ("stretch", [link], {"length": 0.5 * weight}),
        ]
        if link != heading:
            lines += [
                ("direction", [link], {"along": 0.75 * weight, "side": 0.75 * weight}),
                ("velocity", [link], {"side": 0.5 * weight}),
            ]
        if dimensions == 3:
            lines += [
                ("direction", [link], {"up": 1.5 * weight}),
                ("tilt", [link], {"up": 0.5 * weight}),
            ]
    speeds = {"horizontal": 0.8, "along": 0.2, "side": 0.1} | (
        {"up": 0.3} if dimensions == 3 else {}
    )
    lines += [("velocity", [("", point)], speeds) for point in ("nose", ears, "spine", rear)]
    return Measured(size, heading, table(*lines), from_above=dimensions == 2)


def other(skeleton, dimensions):
    """For a skeleton that is a tree. Its spine is its longest path."""
    bones = named_bones(skeleton)
    end = paths_from(bones[0][0], bones)[-1][-1]
    spine = paths_from(end, bones)[-1][::-1]

    def bones_away(joint):
        return min(len(path) for path in paths_from(joint, bones) if path[-1] in far_apart)

    far_apart = [spine[len(spine) // 2]]
    while len(far_apart) < min(7, len(skeleton.joints)):
        far_apart.append(max(skeleton.joints, key=bones_away))
    centre, *tips = far_apart

    size = dict.fromkeys(bones, min(1, 4 / (len(spine) - 1)))
    spans = list(combinations(far_apart, 2))
    features = table(("offset", spans, {"length": 3}), ("stretch", spans, {"length": 1}))
    if dimensions == 3:
        features += table(
            ("direction", bones, {"up": 2, "horizontal": 1}),
            ("tilt", bones, {"up": 1}),
            ("velocity", [("", tip) for tip in tips], {"up": 0.75, "horizontal": 0.5}),
            ("velocity", [("", centre)], {"up": 0.5, "horizontal": 0.5}),
        )
        return Measured(size, None, features)
    features += table(
        ("direction", bones, {"along": 1.5, "side": 1.5}),
        ("velocity", [(centre, tip) for tip in tips], {"side": 1}),
        ("velocity", [("", tip) for tip in tips], {"horizontal": 0.5}),
        ("velocity", [("", centre)], {"along": 1, "side": 0.5}),
    )
    quarter = (len(spine) - 1) // 4
    return Measured(size, (spine[quarter], spine[-1 - quarter]), features, from_above=True)


def named_bones(skeleton):
    return [(skeleton.joints[start], skeleton.joints[end]) for start, end in skeleton.bones]


def paths_from(joint, bones):
    """The path to every joint of a tree, shortest first, and then in the order of the bones."""
    paths = [[joint]]
    for path in paths:
        steps = [b if a == path[-1] else a for a, b in bones if path[-1] in (a, b)]
        paths += [[*path, step] for step in steps if step not in path]
    return paths


def measured(skeleton, dimensions):
    """For a whole body, a whole hand, an animal, or a skeleton with the names of none."""
    if "tail_base" in skeleton:
        return animal(skeleton, dimensions)
    if "left_knee" in skeleton:
        return body(skeleton, dimensions)
    return hand(dimensions) if "index_tip" in skeleton else other(skeleton, dimensions)


def mixture(skeleton, link):
    """The factor for each joint, such that their sum is the link's vector."""
    factors = np.zeros(len(skeleton.joints))
    for sign, point in zip((-1, 1), link, strict=True):
        for joint in point.split():
            factors[skeleton.index(joint)] += sign / len(point.split())
    return factors


def bridged(sequence):
    """The joints, moving straight across gaps of up to 0.3 s."""
    longest = max(1, int(0.3 * sequence.fps + 0.5))
    joints = sequence.joints.astype(float)
    for track in joints.transpose(1, 0, 2):
        missing = np.isnan(track).any(1)
        track[missing] = np.nan
        seen = np.flatnonzero(~missing)
        for before, after in pairwise(seen):
            if after - before - 1 <= longest:
                track[before : after + 1] = np.linspace(
                    track[before], track[after], after - before + 1
                )
    return joints


def velocity_taps(fps):
    """Offsets and weights that give the slope of a line fitted over ±0.18 s."""
    reach = max(0.18 * fps, 1.5)
    last = int(np.ceil(reach - 1e-6)) - 1
    spacing = -(-last // 6)
    offsets = np.arange(spacing, last + 1, spacing)
    weights = offsets * (1 - offsets / reach)
    return offsets, weights * fps / (2 * offsets @ weights)


def describe(sequence):
    """(frames, features), in the order of `measured`."""
    what = measured(sequence.skeleton, sequence.dimensions)
    joints = bridged(sequence)
    if sequence.dimensions == 2:
        joints = np.insert(joints, 1 if what.from_above else 2, 0, axis=2)
    frames = np.arange(len(joints))
    velocities = sum(
        weight
        * (joints[np.minimum(frames + offset, frames[-1])] - joints[np.maximum(frames - offset, 0)])
        for offset, weight in zip(*velocity_taps(sequence.fps), strict=True)
    )

    def vector(values, link):
        factors = mixture(sequence.skeleton, link)
        return factors[factors != 0] @ values[:, factors != 0]

    def length(vectors):
        return np.linalg.norm(vectors, axis=1, keepdims=True)

    def compressed(rate):
        return rate / np.sqrt(length(rate) + 0.1)

    def size_and_heading(side):
        links = size_links(what, side)
        lengths = np.hstack([length(vector(joints, link)) for link in links])
        size = (np.nansum(lengths, 1) / ((lengths > 0) @ list(links.values())))[:, None]
        heading = vector(joints, what.heading) * [1, 0, 1] if what.heading else np.zeros((1, 3))
        return size, heading / np.sqrt(length(heading) ** 2 + 0.01 * size**2)

    def value(quantity, link, component, size, heading):
        offset, change = vector(joints, link), vector(velocities, link)
        unit = offset / length(offset)
        lengthening = (unit * change).sum(1, keepdims=True)
        if quantity == "stretch":
            return compressed(lengthening / size)[:, 0]
        if quantity == "tilt":
            rise = (change - unit * lengthening)[:, 1:2]
            return compressed(rise / np.fmax(length(offset), size / 4))[:, 0]
        whole = {"direction": unit, "offset": offset / size, "velocity": compressed(change / size)}
        right, up, depth = whole[quantity].T
        side = right * heading[:, 2] - depth * heading[:, 0]
        return {
            "right": right,
            "up": up,
            "depth": depth,
            "horizontal": np.hypot(right, depth),
            "length": np.sqrt(right**2 + up**2 + depth**2),
            "along": right * heading[:, 0] + depth * heading[:, 2],
            "side": side,
            "across": abs(side),
        }[component]

    with np.errstate(invalid="ignore", divide="ignore"):
        units = {side: size_and_heading(side) for side in {each.hand for each in what.features}}
        values = [value(*feature[:3], *units[feature.hand]) for feature in what.features]
        return np.stack(values, 1).clip(-8, 8)


def hand_factors(query):
    """For a body with both hands in view, how much each counts."""
    what, values = measured(query.skeleton, query.dimensions), describe(query)

    def at(*names):
        return query.joints[:, [query.skeleton.index(name) for name in names]]

    def mean_length(links):
        return np.mean([np.linalg.norm(at(end) - at(start), axis=2) for start, end in links])

    def spread(series):
        outer, ordered = (len(series) - 1) // 20, np.sort(series, 0)
        return ordered[-1 - outer] - ordered[outer]

    def travel(*names):
        points = at(*(f"{side}_{name}" for side in ("left", "right") for name in names))
        return np.linalg.norm(spread(points), axis=1).max() / mean_length(what.size)

    def ramp(value, low, high):
        return np.clip((value - low) / (high - low), 0, 1)

    def height(side):
        return at(*{joint for link in size_links(what, side) for joint in link})[..., 1].mean()

    factors = {"": 1}
    for side, other_side in ("left", "right"), ("right", "left"):
        shape = values[:, [f.hand == side and f.quantity == "offset" for f in what.features]]
        jitter = np.median(abs(np.diff(shape, 2, axis=0))) if len(shape) > 2 else 0
        bending = ramp(spread(shape).mean() - 2.4 * jitter, 0.1, 0.3)
        below = (height(other_side) - height(side)) / (3 * mean_length(size_links(what, side)))
        factor = (
            8
            * (1 - ramp(jitter, 0.1, 0.25))
            * (1 - ramp(travel("shoulder", "hip", "knee", "ankle"), 0.25, 0.8))
            / (1 + (travel("wrist") / (0.25 + 0.75 * bending)) ** 2)
            * max(0.02, 1 - ramp(below, 1, 3), bending)
        )
        factors[side] = factor * (factor >= 0.1)
    return factors


class Rows(NamedTuple):
    """The frames of a query that are matched."""

    frames: np.ndarray
    values: np.ndarray  # (rows, features)
    weights: np.ndarray  # (rows, features), adding up to 1
    # For each feature:
    is_rate: np.ndarray
    centres: np.ndarray  # where a missing value stands
    missing_costs: np.ndarray
    of_hands: np.ndarray
    when_empty: float  # the factor of the missing costs in a frame with nobody


def rows_of(query):
    features = measured(query.skeleton, query.dimensions).features
    is_rate = np.array([feature.quantity in RATES for feature in features])
    count = min(len(query), max(12, int(len(query) * min(1, 20 / query.fps))))
    frames = (2 * np.arange(count) * (len(query) - 1) + count - 1) // (2 * (count - 1))
    values = describe(query)[frames]

    # A rate near an end depends on frames outside the query.
    edge = velocity_taps(query.fps)[0][-1]
    present = ~(is_rate & ((frames < edge) | (frames >= len(query) - edge))[:, None])
    centres = np.where(is_rate, 0, values.mean(0))
    variation = (abs(values - centres) * present).sum(0) / np.maximum(present.sum(0), 1)

    weights = np.array([feature.weight for feature in features])
    of_hands = np.array([bool(feature.hand) for feature in features])
    if of_hands.any():
        factors = hand_factors(query)
        weights *= [factors[f.hand] * (f.component not in ("right", "depth")) for f in features]
    for group in is_rate, ~is_rate:
        emphasised = weights[group] * (variation[group] + 0.1) ** EMPHASIS
        weights[group] = emphasised * weights[group].sum() / emphasised.sum()
    weights = weights * present / (weights * present).sum()
    whole = np.array([MISSING_COSTS[feature.quantity] for feature in features])
    moving = np.interp(np.average(variation, weights=weights.max(0)), (0.05, 0.2), (0, 1))
    missing_costs = whole * (1 - moving * np.where(is_rate, 1, 0.7))
    when_empty = 3 * (whole @ weights.max(0)) / (missing_costs @ weights.max(0))
    return Rows(frames, values, weights, is_rate, centres, missing_costs, of_hands, when_empty)


def costs(query, recording):
    """Each row's time, and its weighted cost against each frame."""
    rows, series = rows_of(query), describe(recording)
    missing = np.isnan(series)
    series = np.where(missing, rows.centres, series)
    was_bridged = np.isnan(recording.joints).any(2) & ~np.isnan(bridged(recording)).any(2)
    in_a_bone = np.unique(recording.skeleton.bones)
    bridging = BRIDGE_COST * was_bridged[:, in_a_bone].mean(1) / len(rows.frames)
    due = rows.missing_costs * rows.weights.max(0)
    tolerated = (1 + due[rows.of_hands].sum() / due.sum()) / 2
    each = []
    for row, weights in zip(rows.values, rows.weights, strict=True):
        difference = abs(series - row) + STILLNESS * rows.is_rate * (abs(row) - abs(series))
        lacking, most = (missing * rows.missing_costs) @ weights, rows.missing_costs @ weights
        absence = 2 * (rows.when_empty - 1) * np.maximum(lacking - tolerated * most, 0)
        each.append(difference @ weights + lacking + absence + bridging)
    return rows.frames * recording.fps / query.fps, each
