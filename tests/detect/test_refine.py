"""`ps.refine`, on the synthetic performer unless a test asks for a data set."""

import dataclasses
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import poseseek as ps
from benchmarks import quality, refinement
from benchmarks.collection import a_hand, missing_at_random, with_hands
from poseseek.detect.refinement import review
from poseseek.detect.refinement.occupancy import Occupancy
from poseseek.pose.transform import mirrored, on_skeleton
from poseseek.retrieval.results import Track, Window

SCRIPT = [("wave", 1), ("kick", 1), ("wave", 1.4), ("bow", 1), ("clap", 1), ("kick", 1.3)]


def performances(count=4, **options):
    """The recordings by name, and all their gestures."""
    takes = [ps.synthetic.perform(SCRIPT, seed=n, name=f"take{n}", **options) for n in range(count)]
    recordings = {name: each for take in takes for name, each in take.recordings.items()}
    return recordings, [gesture for take in takes for gesture in take.gestures]


RECORDINGS, GESTURES = performances()
OTHER = ps.synthetic.perform(SCRIPT, seed=99)
WAVE = OTHER.clip(OTHER.gestures[0])
WAVES = [gesture for gesture in GESTURES if gesture.label == "wave"]
KICKS = [gesture for gesture in GESTURES if gesture.label == "kick"]


def place(match):
    return match.recording, match.start, match.stop


def hits(matches, wanted=WAVES):
    return [hit is not None for hit in quality.claims(matches, wanted)]


def check(refined, query=WAVE):
    """What holds for every result."""
    assert isinstance(refined, ps.Matches)
    for a, b in itertools.combinations(refined, 2):
        is_apart = a.stop <= b.start or b.stop <= a.start
        assert is_apart or (a.recording, a.person) != (b.recording, b.person)
    probabilities = [match.probability for match in refined]
    assert probabilities == sorted(probabilities, reverse=True)
    assert all(0 <= each <= 1 for each in probabilities)
    for match in refined:
        why = ps.explain(query, refined.recording_of(match), match)  # which checks the distance
        assert (why.frames[0], why.frames[-1]) == (match.start, match.stop - 1)


@pytest.fixture(scope="module")
def matches():
    return ps.search(WAVE, RECORDINGS, k=20)


def test_without_marks_it_reorders_the_same_matches(matches):
    before = [dataclasses.astuple(match) for match in matches]
    refined = ps.refine(matches)
    check(refined)
    assert sorted(map(place, refined)) == sorted(map(place, matches))
    assert all(hits(refined)[:8])
    assert [dataclasses.astuple(match) for match in matches] == before


def test_the_querys_own_place_stays_first():
    found = ps.search(RECORDINGS["take2"][200:260], RECORDINGS, k=30)
    for refined in ps.refine(found), ps.refine(found, rejected=found[1:5]):
        assert place(refined[0]) == ("take2", 200, 260)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_few_matches(matches, count):
    few = matches[:count]
    assert sorted(map(place, ps.refine(few))) == sorted(map(place, few))
    for refined in ps.refine(few, accepted=WAVES[5]), ps.refine(few, rejected=few):
        check(refined)
        assert len(refined) == len(refined.feedback.accepted) + count


@pytest.mark.parametrize("frames", [0, 10, 30, 70])
def test_recordings_with_hardly_a_window(frames):
    found = ps.search(WAVE, RECORDINGS["take0"][40 : 40 + frames])
    assert len(ps.refine(found)) == len(found)
    assert list(map(place, ps.refine(found, accepted=found)))[: len(found)] == [*map(place, found)]
    assert not set(map(place, ps.refine(found, rejected=found))) & set(map(place, found))
    assert ps.refine(ps.search(WAVE, [])) == []


def test_accepted_come_first_and_rejected_stay_out(matches):
    refined = ps.refine(matches, accepted=[matches[6], matches[2]], rejected=[matches[0]])
    check(refined)
    assert list(map(place, refined[:2])) == [place(matches[6]), place(matches[2])]
    assert (refined[0].distance, refined[0].probability) == (matches[6].distance, 1)
    assert not any(Window.of(match).shared(Window.of(matches[0])) for match in refined)
    assert len(refined) == 22


def test_marks_lead_to_places_that_the_query_misses(matches):
    refined = ps.refine(matches[:8], accepted=KICKS[:2], rejected=matches[:3])
    check(refined)
    assert all(hits(refined, KICKS)[:8])
    assert min(match.probability for match in refined[:8]) > 0.5


def test_matches_take_their_ends_from_the_marks(matches):
    half = WAVE[:35]
    found = ps.search(half, RECORDINGS, k=8)
    refined = ps.refine(found, accepted=WAVES[:2])
    check(refined, half)

    def fit(some):
        own = ([quality.overlap(m, g) for m in some if m.recording == g.recording] for g in WAVES)
        return np.mean([max(each, default=0) for each in own][2:])

    assert fit(found) < 0.65 < 0.85 < fit(refined)


@pytest.mark.parametrize("method", ["motion", "paper"])
@pytest.mark.parametrize(("start", "stop"), [(40, 42), (30, 113), (0, 500)])
def test_a_mark_of_any_length_can_be_explained_and_reported(method, start, stop):
    found = ps.search(WAVE, RECORDINGS, method=method)
    moved = dataclasses.replace(found[0], start=start, stop=stop)
    refined = ps.refine(found, accepted=moved)
    check(refined)
    assert place(refined[0]) == place(moved)
    assert (refined[0].stop_time, refined[0].speed) == pytest.approx(
        (stop / 30, 60 / (stop - start))
    )
    assert "11 matches" in ps.report(refined).html


def test_a_distance_is_that_of_the_whole_window():
    recording = RECORDINGS["take0"]
    query = recording[100:160]
    found = ps.search(query, recording, k=1, method="paper")
    [longer, _] = ps.refine(found, ps.Annotation("x", "take0", 89, 160))
    assert longer.distance == pytest.approx(
        ps.distance_curve(query, recording, method="paper", scales=[71 / 60])[159]
    )
    [longer, _] = ps.refine(ps.search(query, recording, k=1), ps.Annotation("x", "take0", 60, 160))
    assert longer.distance > 0.005  # although a copy of the query ends with it


def test_rounds_remember_their_marks(matches):
    first = ps.refine(matches, accepted=matches[0], rejected=matches[1])
    second = ps.refine(first, accepted=first[3], rejected=first[9])
    at_once = ps.refine(matches, [matches[0], first[3]], [matches[1], first[9]])
    repeated = ps.refine(first, [matches[0], first[3]], [matches[1], first[9]])
    assert second == at_once == repeated == ps.refine(second)


def test_a_new_mark_replaces_an_older_one(matches):
    first = ps.refine(matches, accepted=matches[:2], rejected=matches[2])
    moved = dataclasses.replace(matches[1], stop=matches[1].stop + 5)
    second = ps.refine(first, accepted=[moved, matches[2]], rejected=matches[0])
    check(second)
    assert [window[1:] for window in second.feedback.accepted] == [
        (moved.start, moved.stop),
        (matches[2].start, matches[2].stop),
    ]
    assert second.feedback.rejected == [Window.of(matches[0])]


def test_accepted_marks_that_touch_are_parted(matches):
    marks = [ps.Annotation("x", "take0", *ends) for ends in [(40, 100), (95, 160), (45, 105)]]
    refined = ps.refine(matches, marks)
    assert [place(m) for m in refined if m.probability == 1] == [
        ("take0", 40, 100),
        ("take0", 100, 160),
    ]


def test_a_whole_recording_can_be_rejected(matches):
    nothing = ps.Annotation(None, "take1", 0, len(RECORDINGS["take1"]))
    refined = ps.refine(matches, accepted=WAVES[0], rejected=nothing)
    assert {match.recording for match in refined} == {"take0", "take2", "take3"}


def test_all_occurrences():
    found = ps.search(WAVE, RECORDINGS, k=None, max_distance="auto")
    assert hits(ps.refine(found)) == hits(found) == [True] * 8
    refined = ps.refine(found, accepted=KICKS[:3], rejected=found[:4])
    assert min(match.probability for match in refined) >= 0.5
    assert sum(hits(refined, KICKS)) == 8
    assert ps.refine(refined) == refined


def test_one_rejection_keeps_the_other_occurrences():
    found = ps.search(WAVE, RECORDINGS, k=None, max_distance="auto")
    refined = ps.refine(found, rejected=KICKS[0])
    assert hits(refined) == [True] * 8


def test_sensitivity(matches):
    counts = []
    for sensitivity in 0.01, 0.5, 0.999:
        refined = ps.refine(matches, matches[:2], matches[-2:], sensitivity=sensitivity)
        assert min(match.probability for match in refined) >= 1 - sensitivity
        assert ps.refine(refined) == refined
        counts.append(len(refined))
    assert counts[0] <= counts[1] == 8 < counts[2]


@pytest.mark.parametrize("accepted", [[], WAVES[:2]])
def test_false_alarms(matches, accepted):
    quiet = ps.synthetic.perform([("bow", 1), ("squat", 1)], seed=7).recordings["synthetic"]
    refined = ps.refine(matches, accepted, sensitivity=ps.FalseAlarms(0, quiet))
    assert sum(hits(refined)) == 8
    loud = ps.FalseAlarms(0, list(RECORDINGS.values()))
    assert len(ps.refine(matches, accepted, sensitivity=loud)) == len(accepted)


def test_more_occurrences_than_are_compared_at_once(monkeypatch):
    monkeypatch.setattr(review, "_MOST_COMPARED", 16)
    monkeypatch.setattr("poseseek.detect.refinement.rounds.LEAST_CANDIDATES", 16)
    recordings, gestures = performances(20, fps=15)
    kicks = [gesture for gesture in gestures if gesture.label == "kick"]
    found = ps.search(WAVE, recordings, k=None, max_distance="auto")
    refined = ps.refine(found, kicks[:18], found[:3])
    assert sum(hits(refined, kicks)) == 40


@pytest.mark.parametrize(
    "options",
    [
        {"speed": (1.2, 1.6)},
        {"max_distance": 0.1},
        {"parts": "right arm", "weights": {"right_wrist": 2}},
        {"method": "paper", "scales": [0.7, 1], "interpolation": "linear"},
        {"method": "paper", "speed": (0.9, 1.1)},
    ],
)
def test_searching_again_keeps_to_the_options(options):
    found = ps.search(WAVE, RECORDINGS, k=15, **options)
    refined = ps.refine(found, accepted=[WAVES[0], KICKS[0]])
    check(refined)
    slowest, fastest = options.get("speed", (0, 9))
    assert len(refined) > 5
    for match in refined[2:]:
        assert match.matching == found.request.matching
        assert slowest <= match.speed <= fastest
        assert match.distance <= options.get("max_distance", 9)
        assert "scales" not in options or match.stop - match.start in (42, 60)


def test_counter_examples_still_count():
    found = ps.search(WAVE, RECORDINGS, k=40, counter_examples=OTHER.clip(OTHER.gestures[1]))
    assert not any(hits(ps.refine(found, accepted=found[:2]), KICKS))


def test_an_index_gives_what_a_list_gives_within_its_filters(tmp_path):
    with ps.Index(tmp_path / "index") as index:
        for number, (name, recording) in enumerate(RECORDINGS.items()):
            ps.save(tmp_path / f"{name}.npz", recording)
            index.add(recording, metadata={"day": number // 3})
        found = index.search(WAVE, k=12, exclude="take0", where={"day": 0})
        refined = ps.refine(found, accepted=WAVES[2], rejected=found[-1])
        check(refined)
        listed = ps.search(WAVE, [RECORDINGS["take1"], RECORDINGS["take2"]], k=12)
        expected = ps.refine(listed, accepted=WAVES[2], rejected=listed[-1])
        assert list(map(place, refined)) == list(map(place, expected))
        # A mark may lie outside the filters, but brings no other match from there.
        outside = ps.refine(found, accepted=WAVES[0])
        assert [m.recording for m in outside].count("take0") == 1
        index.remove("take1")
        with pytest.raises(ValueError, match="'take1' is not among"):
            ps.refine(found)


def with_fists(body):
    hand = a_hand(np.full((len(body), 5), 0.3))
    return with_hands(body, hand, hand)


def beside_somebody(body, is_first):
    pose = body.joints[0] + np.array([1.5, 0, 0])
    idle = body.replace(joints=np.broadcast_to(pose, body.joints.shape))
    return ps.together([body, idle] if is_first else [idle, body]).replace(name=body.name)


def flat(body):
    ahead = body.joints[0, body.skeleton.index("left_hip")] - body.joints[0, 0]
    across = ahead * [1, 0, 1] / np.hypot(ahead[0], ahead[2])
    return body.replace(joints=np.stack([body.joints @ across, body.joints[..., 1]], 2))


def as_unknown(body):
    names = [f"point{at}" for at in range(len(body.skeleton.joints))]
    return body.replace(skeleton=ps.Skeleton(names, body.skeleton.bones))


# Each changes a recording, given its number. The query's is 0.
CHANGES = {
    "mirror images": lambda body, n: mirrored(body) if n % 2 else body,
    "2D": lambda body, n: flat(body),
    "pairs in either order": lambda body, n: beside_somebody(body, n % 2),
    "gaps": lambda body, n: missing_at_random(body, np.random.default_rng(n)),
    "a lost leg": lambda body, n: body.select(drop="left leg") if n == 2 else body,
    "mixed skeletons": lambda body, n: [
        body,
        on_skeleton(body, ps.Skeleton.preset("coco17")),
        with_fists(body),
    ][n % 3],
    "mixed up axes": lambda body, n: (
        body.replace(joints=body.joints[..., [2, 0, 1]], up="+z") if n % 2 else body
    ),
    "an unknown kind": lambda body, n: as_unknown(body),
}


@pytest.mark.parametrize("method", ["motion", "paper"])
@pytest.mark.parametrize("change", CHANGES)
def test_other_kinds_of_data(change, method):
    query = CHANGES[change](WAVE, 0)
    recordings = [CHANGES[change](each, n) for n, each in enumerate(RECORDINGS.values())]
    found = ps.search(query, recordings, k=10, method=method, mirror=change == "mirror images")
    refined = ps.refine(found, accepted=WAVES[2:4], rejected=KICKS[1])
    check(refined, query)
    assert hits(refined) == [True] * 8 + [False] * 4
    assert refined[7].probability > 0.5 > refined[-1].probability
    assert sum(hits(ps.refine(found))[:8]) >= sum(hits(found)[:8])


def test_mixed_frame_rates_and_several_examples():
    takes = [
        ps.synthetic.perform(SCRIPT, fps=fps, seed=fps, name=str(fps)) for fps in (10, 25, 120)
    ]
    waves = [gesture for take in takes for gesture in take.gestures if gesture.label == "wave"]
    query = [on_skeleton(WAVE, ps.Skeleton.preset("coco17")), OTHER.clip(OTHER.gestures[2])]
    found = ps.search(query, {name: r for take in takes for name, r in take.recordings.items()})
    refined = ps.refine(found, accepted=waves[::4])
    check(refined, query)
    assert all(hits(refined, waves)[:6])


def test_a_lone_hand_on_either_side_of_a_body():
    body = RECORDINGS["take0"]
    bends = np.full((2, len(body), 5), 0.1)
    starts = [50, 200, 350, 500]
    for turn, start in enumerate(starts):
        bends[turn % 2, start : start + 40] += 0.8 * np.sin(np.linspace(0, np.pi, 40))[:, None]
    recording = with_hands(body, a_hand(bends[0]), a_hand(bends[1]))
    query = ps.PoseSequence(a_hand(0.8 * bends[0, 50:90]), "hand21", fps=30)
    refined = ps.refine(ps.search(query, recording), ps.Annotation("grab", "take0", 200, 240))
    check(refined, query)
    assert all(hits(refined, [ps.Annotation("grab", "take0", at, at + 40) for at in starts])[:4])


def test_a_mark_where_nobody_was_seen():
    joints = RECORDINGS["take0"].joints.copy()
    joints[120:260] = np.nan
    found = ps.search(WAVE, RECORDINGS | {"take0": RECORDINGS["take0"].replace(joints=joints)})
    refined = ps.refine(found, accepted=ps.Annotation("wave", "take0", 160, 220))
    check(refined)
    assert refined[0].coverage == 0
    assert all(hits(refined[1:])[:6])


def test_people_who_share_a_name_and_recordings_without_one():
    people = [r.replace(name="film.csv", person=str(n)) for n, r in enumerate(RECORDINGS.values())]
    found = ps.search(WAVE, people)
    mark = dataclasses.replace(WAVES[2], recording="film, person 1")
    assert ps.refine(found, mark)[0].person == "1"
    with pytest.raises(ValueError, match="ambiguous"):
        ps.refine(found, dataclasses.replace(mark, recording="film.csv"))
    for name in None, "same":
        found = ps.search(WAVE, [each.replace(name=name) for each in RECORDINGS.values()])
        assert (
            ps.refine(found, pickle.loads(pickle.dumps(found[3])))[0].position == found[3].position
        )


def test_bad_arguments(matches):
    with pytest.raises(TypeError, match="the result of a search"):
        ps.refine(list(matches))
    with pytest.raises(TypeError, match="accepted must hold Match or Annotation"):
        ps.refine(matches, [0, 1])
    with pytest.raises(ValueError, match="both accepted and rejected"):
        ps.refine(matches, matches[:2], matches[1:3])
    with pytest.raises(ValueError, match="unknown recording 'other'"):
        ps.refine(matches, rejected=ps.Annotation(None, "other", 0, 50))
    for start, stop in (-1, 50), (50, 51), (50, 40), (0, 10**6):
        with pytest.raises(ValueError, match=f"got {start}:{stop} of the"):
            ps.refine(matches, ps.Annotation("wave", "take0", start, stop))
    with pytest.raises(ValueError, match="sensitivity"):
        ps.refine(matches, sensitivity=2)


stretches = st.tuples(st.integers(0, 40), st.integers(1, 20)).map(
    lambda ends: Window(Track("", None, 0, None), ends[0], sum(ends))
)


@given(st.lists(stretches, max_size=5), stretches, st.sets(st.integers(2, 20), min_size=1))
def test_occupancy_agrees_with_a_mask(taken, window, lengths):
    mask, occupancy = np.zeros(60, bool), Occupancy(taken)
    for each in taken:
        mask[each.start : each.stop] = True
    runs = [len(list(run)) for full, run in itertools.groupby(mask[slice(*window[1:])]) if not full]
    part = occupancy.free_part(window)
    assert (part.frames if part else 0) == max(runs, default=0)
    assert occupancy.covers(window) == (2 * sum(runs) < window.frames)
    if fitted := occupancy.fitted(window, [sorted(lengths)], 60):
        assert fitted.frames in lengths
        assert 0 <= fitted.start < fitted.stop <= 60
        assert not mask[fitted.start : fitted.stop].any()


def test_gains_on_real_gestures(utkinect, sfinge3d, sfinge3d_dictionary):
    tasks = quality.utkinect_tasks(utkinect)[::13]
    tasks += quality.sfinge3d_tasks(sfinge3d, sfinge3d_dictionary)[::6]
    scores = refinement.scores(tasks)
    assert scores["no marks"] > scores["search"] + 0.03
    assert scores["20 marks"] > 0.9
    assert scores["F1, 20 marks"] > 0.85


@pytest.mark.filterwarnings("ignore:.*which way is up")
def test_accepting_repetitions_does_not_lose_the_others(samples_dir, faults_dir):
    """Nearly all candidates are the gesture here, and yet serve as the learner's negatives."""
    pytest.importorskip("c3d")
    squats = ps.load(samples_dir / "mediapipe/tfjs_pose_squats.full.json", fps=5)
    pushes = ps.load_all(faults_dir / "real/wheelchair.c3d")[0]
    for query, recording, whole in (squats[1:20], squats, 3), (pushes[175:245], pushes, 8):
        matches = ps.search(query, recording, k=None, max_distance="auto")
        for count in 1, 2, 3:
            assert whole <= len(ps.refine(matches, matches[:count])) <= len(matches)
