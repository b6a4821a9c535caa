import json
import pickle

import numpy as np
import pytest

import poseseek as ps
from benchmarks import motifs as protocol
from poseseek.pairs import candidates, windows
from poseseek.pose.labels import LabelledRecordings
from poseseek.pose.transform import mirrored, on_skeleton

GESTURES = ps.synthetic.GESTURES


@pytest.fixture(scope="module")
def takes():
    """Six people, who each perform every gesture once."""
    return protocol.synthetic_takes(6)


@pytest.fixture(scope="module")
def motifs(takes):
    return ps.discover(takes.recordings)


def places(motifs):
    return [[(m.position, m.start, m.stop, m.distance) for m in motif.matches] for motif in motifs]


def assert_one_motif_a_gesture(motifs, data, matches=6):
    labels = [protocol.labels_of(motif.matches, data) for motif in motifs]
    assert sorted(labels, key=str) == [[gesture] * matches for gesture in sorted(GESTURES)]


def changed(data, change):
    recordings = {name: change(int(name), each) for name, each in data.recordings.items()}
    return LabelledRecordings(recordings, data.gestures)


def test_each_gesture_is_one_motif(takes, motifs):
    assert_one_motif_a_gesture(motifs, takes)
    assert motifs.duplicates == []
    assert [motif.name for motif in motifs[:2]] == ["motif 1", "motif 2"]
    assert places(ps.discover(takes.recordings, k=2)) == places(motifs[:2])


def test_matches_are_those_of_a_search(takes, motifs, tmp_path):
    example, matches = motifs[0].example, motifs[0].matches
    assert matches == ps.search(example, takes.recordings, k=len(matches), speed=(0.5, 2))
    assert matches[0].distance == 0
    why = ps.explain(example, matches.recording_of(matches[1]), matches[1])
    assert len(why.frames) == len(example)
    assert "6 matches" in ps.report(matches).html
    assert ps.refine(matches, accepted=[matches[2]])[0].start == matches[2].start
    ps.save_matches(tmp_path / "matches.csv", matches)
    assert len((tmp_path / "matches.csv").read_text().splitlines()) == 7


def test_results_do_not_depend_on_threads_or_the_instruction_set(isa, takes, motifs):
    assert places(ps.discover(takes.recordings, threads=3)) == places(motifs)


def test_lively_idle_movement_is_no_motif(takes):
    lively = protocol.with_fidgeting(takes, bend=0.3, travel=0.1, turn=0.08)
    assert_one_motif_a_gesture(ps.discover(lively.recordings), lively)


def test_standing_still_is_no_motif(takes, rng):
    recording = takes.recordings["0"]
    held = np.repeat(recording.joints[:1], 3000, 0)
    for joints in held, held + rng.normal(0, 0.005, held.shape), held * np.nan:
        assert ps.discover(recording.replace(joints=joints)) == []


@pytest.mark.parametrize("label", ["squat", "wave"])
def test_a_movement_that_repeats_without_a_pause(takes, rng, label):
    once = takes.clip(next(each for each in takes.gestures if each.label == label))
    lengths = rng.integers(45, 70, 12).tolist()
    joints = np.concatenate([ps.kernels.resample(once.joints, length) for length in lengths])
    [motif] = ps.discover(once.replace(joints=joints + rng.normal(0, 0.003, joints.shape)))
    assert len(motif.matches) >= 10  # a cycle may begin anywhere, which costs the ends


@pytest.mark.parametrize("cycles", [3, 9])
def test_a_cycle_that_never_rests(takes, rng, cycles):
    """As in walking or rowing, every place is near the example at some pace."""
    recording = takes.recordings["0"]
    paces = np.concatenate([np.full(n, 2 * np.pi / n) for n in rng.integers(32, 38, cycles + 1)])
    swings = rng.normal(0, 0.08, recording.joints.shape[1:])
    # No two cycles are quite alike.
    swings = ps.kernels.resample(
        swings + rng.normal(0, 0.02, (cycles + 2, *swings.shape)),
        len(paces),
        interpolation="linear",
    )
    joints = recording.joints[:1] + np.sin(paces.cumsum())[:, None, None] * swings
    [motif] = ps.discover(recording.replace(joints=joints + rng.normal(0, 0.003, joints.shape)))
    assert len(motif.matches) >= cycles


@pytest.mark.filterwarnings("ignore:.*which way is up")
def test_real_repetitions(samples_dir, faults_dir):
    pytest.importorskip("c3d")
    for path, fps, count in [
        (samples_dir / "mediapipe/tfjs_pose_squats.full.json", 5, 3),
        (samples_dir / "bvh/cmu_12_01_walk.bvh", None, 3),
        (faults_dir / "real/wheelchair.c3d", None, 8),
        (faults_dir / "real/opencap.trc", None, 3),  # it has room for no other place
    ]:
        recording = ps.load_all(path, fps=fps)[0]
        assert [len(motif.matches) for motif in ps.discover(recording)] == [count]


def test_short_recordings_of_aimless_movement_have_no_motif(takes):
    still = takes.recordings["0"].replace(
        joints=np.repeat(takes.recordings["0"].joints[:1], 120, 0)
    )
    data = LabelledRecordings({str(number): still for number in range(12)}, [])
    lively = protocol.with_fidgeting(data, bend=0.3, travel=0.1, turn=0.08)
    assert not any(map(ps.discover, lively.recordings.values()))


def test_movements_that_happen_once_are_no_motifs(takes):
    assert ps.discover(takes.recordings["0"]) == []


def test_a_sample_of_candidates_and_pooling_in_pieces(takes, monkeypatch):
    """As for a long collection."""
    monkeypatch.setattr(candidates, "_MOST_CANDIDATES", 300)
    monkeypatch.setattr(windows, "_PIECE_STEPS", 16)
    assert_one_motif_a_gesture(ps.discover(takes.recordings), takes)


def test_gaps_and_mixed_skeletons(takes, rng):
    def varied(number, recording):
        missing = rng.random((*recording.joints.shape[:2], 1)) < 0.1
        recording = recording.replace(joints=np.where(missing, np.nan, recording.joints))
        return on_skeleton(recording, ps.Skeleton.preset("coco17")) if number % 2 else recording

    data = changed(takes, varied)
    assert_one_motif_a_gesture(ps.discover(data.recordings), data)


def test_mixed_frame_rates():
    data = protocol.synthetic_takes(6, rates=(15, 30, 100))
    assert_one_motif_a_gesture(ps.discover(data.recordings), data)


def test_recordings_that_cannot_be_compared_have_their_own_motifs(takes):
    data = changed(takes, lambda n, each: each.replace(joints=each.joints[..., : 2 + (n < 4)]))
    found = ps.discover(data.recordings, k=20)
    kinds = [{motif.matches.recording_of(m).dimensions for m in motif.matches} for motif in found]
    assert all(len(kind) == 1 for kind in kinds)
    assert kinds.count({3}) == len(GESTURES)


def test_mirror_and_parts(takes):
    data = changed(takes, lambda number, each: mirrored(each) if number % 2 else each)
    assert_one_motif_a_gesture(ps.discover(data.recordings, mirror=True), data)
    found = ps.discover(takes.recordings, parts="legs")
    assert {protocol.labels_of(motif.matches, takes)[0] for motif in found} == {"kick", "squat"}


def test_motifs_become_annotations(takes, tmp_path):
    people = [each.replace(name="room", person=name) for name, each in takes.recordings.items()]
    found = ps.discover(people, k=2)
    annotations = found.annotations()
    assert [each.label for each in annotations] == ["motif 1"] * 6 + ["motif 2"] * 6
    first = found[0].matches[0]
    expected = ps.Annotation("hello", f"room, person {first.person}", first.start, first.stop)
    assert found[0].annotations("hello")[0] == expected
    assert pickle.loads(pickle.dumps(found)).annotations() == annotations  # as from a worker
    ps.save_annotations(tmp_path / "motifs.csv", annotations, people)
    assert set(ps.load_annotations(tmp_path / "motifs.csv", people)) == set(annotations)


COPIES = {
    "identical": (lambda each: each, 0),
    "in other units": (lambda each: each.replace(joints=each.joints * 1000 + 5), 0),
    "trimmed": (lambda each: each[37:-50], 37),
    "at half the rate": (lambda each: each[40::2], 40),
    "rounded": (lambda each: each.replace(joints=each.joints.round(2)), 0),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_duplicate_is_listed_and_adds_no_match(takes, kind):
    change, first = COPIES[kind]
    copy = change(takes.recordings["2"])
    found = ps.discover(takes.recordings | {"copy": copy})
    [duplicate] = found.duplicates
    assert (duplicate.recording, duplicate.original) == ("copy", "2")
    assert (duplicate.start, duplicate.stop) == pytest.approx((0, len(copy)), abs=1)
    assert duplicate.original_start == pytest.approx(first, abs=1)
    assert_one_motif_a_gesture(found, takes)


def test_short_identical_takes_are_duplicates(takes):
    recording = takes.recordings["0"].replace(name=None)
    found = ps.discover([recording[:5], recording[5:10], recording[:5], recording[:0]])
    assert [(each.recording, each.original) for each in found.duplicates] == [("#2", "#0")]


def test_a_precise_performer_makes_no_duplicates():
    takes = [ps.synthetic.perform([("wave", 1)], seed=seed) for seed in range(12)]
    assert ps.discover([take.clip(take.gestures[0]) for take in takes]).duplicates == []


def test_sfinge3d(sfinge3d):
    found = ps.discover(sfinge3d.recordings, k=30)
    assert len(protocol.gestures_found(found, sfinge3d)) >= 12
    assert found.duplicates == []


def test_progress_rises_and_can_stop_it(takes):
    shares = []
    ps.discover(takes.recordings, progress=shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] <= 1

    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ps.discover(takes.recordings, progress=interrupt)


def test_nothing_to_look_through(takes):
    recording = takes.recordings["0"]
    for recordings in [], recording[:0], recording[:1], recording[:31]:
        assert ps.discover(recordings) == []
    assert ps.discover(recording, seconds=(1e6, 1e300)) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": (3, 1)}, "in that order"),
        ({"seconds": (1, 2, 3)}, "or one number"),
        ({"seconds": (0, 2)}, "above 0"),
        ({"seconds": "12"}, "above 0"),
        ({"seconds": 0.01}, "at least 2 frames"),
        ({"k": 0}, "k must be"),
        ({"parts": "tail"}, "tail"),
    ],
)
def test_bad_options(takes, options, message):
    with pytest.raises(ValueError, match=message):
        ps.discover(takes.recordings, **options)


def test_an_infinite_coordinate_is_named(takes):
    joints = takes.recordings["0"].joints.copy()
    joints[100, 5] = np.inf
    with pytest.raises(ValueError, match="recording 'bad' has an infinite value in frame 100"):
        ps.discover({"bad": takes.recordings["0"].replace(joints=joints)})


@pytest.fixture
def folder(takes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "takes").mkdir()
    for name, recording in (takes.recordings | {"copy": takes.recordings["2"][30:]}).items():
        ps.save(f"takes/{name}.npz", recording.replace(name=None))
    return tmp_path


def test_the_command(run, folder):
    status, table, _ = run("discover", "takes", "--report", "motifs.html", "-o", "motifs.csv")
    assert status == 0
    assert [line.split()[:3] for line in table.splitlines()[1:6]] == [
        [str(number), "6", "6"] for number in range(1, 6)
    ]
    assert "copy.npz@0:" in table.splitlines()[-1]
    page = (folder / "motifs.html").read_text(encoding="utf-8")
    assert "Motif 5: 6 times" in page
    assert "Duplicate 1: " in page
    assert len((folder / "motifs.csv").read_text().splitlines()) == 31

    found = json.loads(run("discover", "takes", "--json", "-k", 2, "--seconds", 2)[1])
    assert [len(motif["matches"]) for motif in found["motifs"]] == [6, 6]
    assert [each["original_start"] for each in found["duplicates"]] == [30]


def test_the_command_without_a_motif(run, folder):
    outputs = "--report", "none.html", "-o", "none.eaf"
    assert run("discover", "takes/0.npz", *outputs)[:2] == (0, "No movement recurs.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--seconds", "long"], "--seconds must be like"), (["-o", "out.txt"], ".csv or .eaf")],
)
def test_the_command_checks_its_options_before_it_reads(run, arguments, message):
    status, _, error = run("discover", "no such folder", *arguments)
    assert status == 1
    assert message in error
