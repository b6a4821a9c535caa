"""Hands on a body: when they count, and how a hand on its own meets them."""

import numpy as np
import pytest

import poseseek as ps
from benchmarks import quality
from benchmarks.collection import a_hand, with_hands, with_idle_fingers

SHAPES = {
    "fist": [0.8, 1, 1, 1, 1],
    "V": [0.8, 0, 0, 1, 1],
    "one": [0.8, 0, 1, 1, 1],
    "open": [0, 0, 0, 0, 0],
}
HOLD = 40
V = slice(HOLD, 2 * HOLD)


def held(*shapes):
    return a_hand(np.repeat([SHAPES[shape] for shape in shapes], HOLD, 0))


def standing(take, frames):
    return take.replace(joints=np.repeat(take.joints[:1], frames, 0))


def only(sequence, keep):
    """On a skeleton of the joints whose names pass the test."""
    skeleton = sequence.skeleton
    names = list(filter(keep, skeleton.joints))
    bones = [[skeleton.joints[end] for end in bone] for bone in skeleton.bones]
    return sequence.replace(
        joints=sequence.joints[:, list(map(skeleton.index, names))],
        skeleton=ps.Skeleton(names, [bone for bone in bones if all(map(keep, bone))]),
    )


FORMS = {
    "a body": lambda name: True,
    "a rig without finger tips": lambda name: not name.endswith(("_tip", "_root")),
    "two hands": lambda name: name.count("_") == 2,
    "one arm": lambda name: name.startswith("right") and not name.endswith(("knee", "ankle")),
}


@pytest.fixture
def spelling(take):
    """The right hand shows each shape in turn, and the left one stays open."""
    return with_hands(standing(take, 4 * HOLD), held(*["open"] * 4), held(*SHAPES))


@pytest.fixture
def victory(take):
    """With a larger hand, and less tidy."""
    right = 1.1 * a_hand(np.tile([0.7, 0.05, 0.1, 0.9, 0.95], (20, 1)))
    return with_hands(standing(take, 20), held("open")[:20], right)


def is_the_v(match):
    return V.start <= match.start and match.stop <= V.stop


@pytest.mark.parametrize("form", FORMS)
def test_handshape_counts(spelling, victory, form):
    query, recording = (only(each, FORMS[form]) for each in (victory, spelling))
    assert is_the_v(ps.search(query, recording, k=1)[0])
    curve = ps.distance_curve(query, recording)
    assert curve[HOLD - 5] > 2 * curve[V.stop - 5]


def test_a_body_with_hands_may_face_any_way(spelling):
    turned = spelling.replace(joints=spelling.joints @ [[0.6, 0, 0.8], [0, 1, 0], [-0.8, 0, 0.6]])
    assert ps.search(spelling[30:60], turned, k=1)[0].distance < 1e-4


def test_explain_names_the_finger(spelling):
    query, one = spelling[45:70], spelling[85:115]
    parts = ps.explain(query, one, ps.search(query, one, k=1)[0]).parts
    assert next(iter(parts)) == "right middle"
    assert ps.search(query, one, parts="right ring", k=1)[0].distance < 1e-4


def test_a_hand_out_of_view_is_neither_a_match_nor_another_shape(spelling, victory):
    hidden = spelling[V].replace(joints=spelling.joints[V].copy())
    hidden.joints[:, -21:] = np.nan
    same, unseen, other = (
        ps.search(victory, each, k=1)[0] for each in (spelling[V], hidden, spelling[-HOLD:])
    )
    assert 2 * same.distance < min(unseen.distance, other.distance)
    assert unseen.coverage < same.coverage == other.coverage == 1


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_lone_hand_finds_either_hand(take, tmp_path, side):
    hands = [held(*["open"] * 4), held(*SHAPES)]
    recording = with_hands(take[: 4 * HOLD], *(hands if side == "right" else hands[::-1]))
    first = recording.skeleton.index(f"{side}_hand_root")
    query = recording.replace(joints=recording.joints[30:60, first : first + 21], skeleton="hand21")
    [match] = ps.search(query, recording, k=1)
    assert (match.start, match.stop, match.coverage) == (30, 60, 1)
    assert match.distance < 1e-4
    assert all(part.startswith(side) for part in ps.explain(query, recording, match).parts)

    with ps.Index(tmp_path / "index") as index:
        index.add(recording.replace(name="take"))
        assert places(index.search(query, k=3)) == places(ps.search(query, recording, k=3))
    spotter = ps.Spotter({"V": query}, skeleton=recording.skeleton, max_distance=0.01)
    assert [(e.start, e.stop) for e in spotter.push(recording) + spotter.flush()] == [(30, 60)]

    other_handed = query.replace(joints=query.joints * [-1, 1, 1])
    assert ps.search(other_handed, recording, k=1)[0].distance > 0.02
    [match] = ps.search(other_handed, recording, k=1, mirror=True)
    assert (match.mirrored, match.distance) == (True, pytest.approx(0, abs=1e-4))


def places(matches):
    return [(match.start, match.stop, round(match.distance, 5)) for match in matches]


IDLE = {"set": {}, "noisy": {"noise": 0.015}, "drifting": {"noise": 0.002, "drift": 0.2}}


@pytest.mark.parametrize("ours", [None, *IDLE])
@pytest.mark.parametrize("theirs", [None, "out of view", *IDLE])
def test_idle_fingers_leave_a_kick_alone(take, examples, rng, ours, theirs):
    kick = with_idle_fingers(examples["kick"], rng, **IDLE[ours]) if ours else examples["kick"]
    recording = with_idle_fingers(take, rng, **IDLE.get(theirs, {})) if theirs else take
    if theirs == "out of view":
        recording.joints[:, 20:] = np.nan
    found = ps.search(kick, recording, k=3)
    assert places(found) == places(ps.search(examples["kick"], take, k=3))
    assert found[0].coverage == 1


def test_fingers_that_are_asked_for_count_in_a_kick(examples):
    kick = examples["kick"]
    fist, flat = (np.repeat(held(shape)[:1], len(kick), 0) for shape in ("fist", "open"))
    query, recording = with_hands(kick, flat, fist), with_hands(kick, flat, flat)
    assert ps.search(query, recording, k=1)[0].distance < 1e-4
    assert ps.search(query, recording, k=1, weights={"right hand": 2})[0].distance > 0.05


def is_leg(name):
    return name.endswith(("hip", "knee", "ankle", "foot"))


@pytest.mark.parametrize("keep", [is_leg, lambda name: not is_leg(name)], ids=["legs", "upper"])
@pytest.mark.parametrize("gesture", ["wave", "kick"])
def test_what_a_skeleton_lacks_costs_as_hidden_joints_do(take, examples, method, keep, gesture):
    query, hidden = examples[gesture], take.replace(joints=take.joints.copy())
    hidden.joints[:, [not keep(name) for name in take.skeleton.joints]] = np.nan
    whole, unseen, lacking = (
        ps.search(query, each, k=1, method=method)[0] for each in (take, hidden, only(take, keep))
    )
    assert lacking.distance > whole.distance
    assert lacking.distance == pytest.approx(unseen.distance, rel=0.3)
    assert lacking.coverage < 0.9


def test_explain_and_an_index_know_what_a_skeleton_lacks(take, examples, method, tmp_path):
    wave, legs = examples["wave"], only(take, is_leg).replace(name="legs")
    [match] = ps.search(wave, legs, k=1, method=method)
    why = ps.explain(wave, legs, match)
    assert next(iter(why.parts)) == "right arm"
    assert sum(why.parts.values()) == pytest.approx(1)
    with ps.Index(tmp_path / "index") as index:
        index.add([legs, take])
        for k in 3, 30:
            expected = ps.search(wave, [legs, take], k=k, method=method)
            assert places(index.search(wave, k=k, method=method)) == places(expected)


def test_all_occurrences_are_found_without_legs(take, examples, performed):
    upper = only(take, lambda name: not name.endswith(("knee", "ankle", "foot")))
    assert (
        performed(ps.search(examples["wave"], upper, k=None, max_distance="auto")) == ["wave"] * 3
    )


@pytest.mark.filterwarnings("ignore:.*which way is up")
def test_legs_that_bow_lose_to_a_wave(faults_dir, take, examples):
    legs = ps.load(faults_dir / "made/legs_only.trc")
    assert [m.position for m in ps.search(examples["wave"], [legs, take], k=3)] == [1, 1, 1]
    assert ps.search(examples["wave"], legs, k=1)[0].coverage < 0.5


def test_a_spelling_hand_out_of_view_loses_to_the_letter(fingerspelling):
    for letter, query in fingerspelling["mfs"].items():
        shown = fingerspelling["sgg"][letter]
        hidden = shown.replace(joints=shown.joints.copy())
        hidden.joints[:, -21:] = np.nan
        same, unseen = (ps.search(query, each, k=1)[0] for each in (shown, hidden))
        assert same.distance < unseen.distance
        assert unseen.coverage < 0.6 * same.coverage


def test_fingerspelling(fingerspelling):
    def top1(queries, recordings, **options):
        return np.mean(list(quality.handshape_top1(queries, recordings, **options).values()))

    hands = quality.each_letter(fingerspelling, quality.right_hand)
    cut_out = top1(hands, hands)
    assert top1(fingerspelling, fingerspelling) >= 0.72
    assert top1(fingerspelling, fingerspelling, parts="right hand") >= cut_out - 0.01
    assert top1(hands, fingerspelling) == cut_out
