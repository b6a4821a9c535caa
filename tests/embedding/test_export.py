"""Exported files give in the C library what Python gives."""

import zlib

import numpy as np
import pytest

import poseseek as ps
from tests.embedding.c_library import CError, Model

PLACE = ("label", "start", "stop", "start_time", "stop_time")
LIKENESS = ("distance", "speed", "coverage", "mirrored")
CANNOT_READ, BAD_FILE = 2, 3


@pytest.fixture
def exported(c_library, tmp_path):
    def load(model, **options):
        ps.export(model, path := tmp_path / "módel.psx", **options)
        return Model(c_library, path)

    return load


@pytest.fixture(scope="module")
def taught(utkinect):
    """The labels of the first three people."""
    return [each for each in utkinect.gestures if each.recording < "s04"]


@pytest.fixture(scope="module")
def detector(utkinect, taught):
    names = sorted({each.recording for each in taught})
    return ps.Detector().fit({name: utkinect.recordings[name] for name in names}, taught)


@pytest.fixture(scope="module")
def take(utkinect):
    """Another person, with missing joints and lost ones."""
    whole = next(each for name, each in utkinect.recordings.items() if name > "s05")
    joints = whole.joints.astype(np.float32)
    joints[200:260, 7], joints[500:503, 11], joints[700:720] = np.nan, 0, np.nan
    return whole.replace(joints=joints, keep_zeros=True)


@pytest.fixture(scope="module")
def wave():
    shown = ps.synthetic.perform([("wave", 1)])
    return shown.clip(shown.gestures[0])


def fields(events, names):
    rows = [e if isinstance(e, dict) else {n: getattr(e, n) for n in names} for e in events]
    return [[row[name] for name in names] for row in rows]


def check_streams(stream, model, joints, is_timed, names):
    """The times jitter, and have a short pause and a long one."""
    frames = np.arange(len(joints))
    times = 50 + (frames + frames % 3 / 5) / 14 + (frames > 300) + 1e5 * (frames > 600)
    ended = 0
    for at in frames:
        time = times[at : at + 1] if is_timed else None
        ours, theirs = [stream.push(joints[at], time)], model.push(joints[at : at + 1], time)
        ours += [[], []] if isinstance(stream, ps.Spotter) else [stream.begun, stream.ongoing]
        assert [fields(each, names) for each in theirs] == [fields(each, names) for each in ours]
        ended += len(ours[0])
    assert fields(model.flush()[0], names) == fields(stream.flush(), names)
    assert ended >= 3


@pytest.mark.parametrize("is_timed", [False, True])
def test_a_spotter_gives_the_same_events(exported, utkinect, taught, take, is_timed):
    unwanted, *wanted = taught[:10]
    spotter = ps.Spotter(
        {each.label: utkinect.clip(each) for each in wanted},
        counter_examples=utkinect.clip(unwanted),
        mirror=True,
        sensitivity=0.9,
    )
    names = (*PLACE, *LIKENESS, "reported", "probability")
    check_streams(spotter, exported(spotter), take.joints, is_timed, names)


@pytest.mark.parametrize("is_timed", [False, True])
@pytest.mark.parametrize("is_reordered", [False, True])
def test_a_detector_gives_the_same_events(exported, detector, take, is_timed, is_reordered):
    if is_reordered:
        names = take.skeleton.joints
        bones = [
            (names[a], names[b]) for a, b in take.skeleton.bones if len(names) - 1 not in (a, b)
        ]
        skeleton = ps.Skeleton(names[-2::-1], bones)
        take = ps.PoseSequence(take.joints[:, -2::-1], skeleton, fps=18, keep_zeros=True)
    setup = {"skeleton": take.skeleton, "fps": take.fps, "sensitivity": 0.7}
    model, names = exported(detector, **setup), (*PLACE, "reported", "probability")
    assert model.info.joint_names[: model.info.joints] == [j.encode() for j in take.skeleton.joints]
    assert (model.info.dimensions, model.info.fps, model.info.up) == (3, take.fps, b"+y")
    check_streams(detector.stream(**setup), model, take.joints, is_timed, names)
    expected = detector.predict_proba(ps.PoseSequence(take.joints, take.skeleton, fps=take.fps))
    np.testing.assert_allclose(model.frame_probabilities(take.joints), expected, atol=1e-4)
    assert model.frame_probabilities(take.joints[:0]).shape == (0, len(detector.classes_))


def check_classifier(exported, clips, labels, others):
    classifier = ps.GestureClassifier().fit(clips, labels)
    model = exported(classifier)
    assert model.labels == classifier.classes_.tolist()
    found = [model.classify(each.joints, each.fps) for each in others]
    np.testing.assert_allclose(found, classifier.predict_proba(others), atol=1e-4)
    with pytest.raises(CError, match="has no frames"):
        model.classify(others[0].joints[:0], 30)
    with pytest.raises(CError, match="fps must be"):
        model.classify(others[0].joints, 0)


def test_a_classifier_gives_the_same_probabilities(exported, utkinect, taught):
    others = [utkinect.clip(each) for each in utkinect.gestures[-10:]]
    check_classifier(exported, map(utkinect.clip, taught), [each.label for each in taught], others)


def test_a_classifier_of_a_pair_does_too_in_either_order(exported, rats):
    bouts = [each for each in rats.gestures if each.stop - each.start in range(20, 60)]
    bouts = [each for each in bouts if np.isfinite(rats.clip(each).joints).mean() > 0.5][:50]
    clips = list(map(rats.clip, bouts))
    half = clips[0].joints.shape[1] // 2
    swapped = [each.replace(joints=np.roll(each.joints, half, 1)) for each in clips[40:]]
    check_classifier(
        exported, clips[:40], [each.label for each in bouts[:40]], clips[40:] + swapped
    )


def test_a_classifier_of_a_body_and_hands_does_too(exported, fingerspelling):
    letters = list(next(iter(fingerspelling.values())).items())[:6]
    clips = [clip for _, clip in letters]
    check_classifier(exported, clips[:4], [name for name, _ in letters[:4]], clips[3:])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mirror": True, "parts": "arms", "max_distance": 0.3},
        {"max_distance": "auto"},
        {"sensitivity": 0.97, "mirror": True},
        {"counter_examples": slice(10), "mirror": True, "parts": "right arm"},
    ],
    ids=str,
)
def test_a_query_gives_the_same_matches(exported, utkinect, taught, take, options):
    examples = [utkinect.clip(each) for each in taught if each.label == taught[5].label][:2]
    if chosen := options.get("counter_examples"):
        others = [utkinect.clip(e) for e in taught[chosen] if e.label != taught[5].label]
        plain, options = ({**options, "counter_examples": each} for each in (None, others))
    recording = ps.PoseSequence(take.joints, take.skeleton, fps=20)
    expected = ps.search(examples, recording, k=30, **options)
    model = exported(examples, fps=20, **options)
    names = (*PLACE[1:], *LIKENESS, "probability")
    found = model.search(take.joints, 30)
    assert expected
    assert not chosen or expected != ps.search(examples, recording, k=30, **plain)
    assert fields(found, names) == fields(expected, names)
    assert [each["label"] for each in found] == [examples[m.example].name for m in expected]
    assert model.search(take.joints[:0], 5) == model.search(take.joints * np.nan, 5) == []


def test_a_query_tells_that_its_gesture_is_not_there(exported, utkinect):
    gesture, again = [each for each in utkinect.gestures if each.label == "waveHands"][:2]
    model = exported(utkinect.clip(gesture), max_distance="auto")
    joints = utkinect.recordings[again.recording].joints
    found = model.search(joints, 100)
    assert found
    assert all(again.start < (each["start"] + each["stop"]) / 2 < again.stop for each in found)
    assert model.search(joints[: again.start], 100) == []


def test_other_files_are_refused(c_library, wave, tmp_path):
    spotter = ps.Spotter({"wave": wave})
    spotter.save(path := tmp_path / "model")
    saved = path.read_bytes()
    path.unlink()
    spotter.export(path)
    whole = path.read_bytes()
    newer = whole[:8] + b"\2" + whole[9:-4]
    for content, words in {
        b"": "not an exported model",
        saved: "not an exported model",
        whole[:-100]: "damaged or incomplete",
        newer + zlib.crc32(newer).to_bytes(4, "little"): "format version 2",
    }.items():
        path.write_bytes(content)
        with pytest.raises(CError, match=words) as refusal:
            Model(c_library, path)
        assert refusal.value.args[0] == BAD_FILE
    for unreadable in tmp_path, tmp_path / "absent":
        with pytest.raises(CError, match="cannot read") as refusal:
            Model(c_library, unreadable)
        assert refusal.value.args[0] == CANNOT_READ


def test_an_export_replaces_only_an_export(wave, tmp_path):
    ps.export(wave, path := tmp_path / "wave.psx")
    first = path.read_bytes()
    ps.export(wave, path)
    assert path.read_bytes() == first
    path.write_text("notes")
    with pytest.raises(FileExistsError):
        ps.export(wave, path)


def test_an_export_does_not_name_the_folder_of_its_example(wave, tmp_path):
    ps.save(source := tmp_path / "wave.npz", wave.replace(name=None))
    ps.export(ps.load(source), path := tmp_path / "query.psx")
    assert b"wave.npz" in path.read_bytes()
    assert tmp_path.name.encode() not in path.read_bytes()


def test_what_cannot_be_exported(wave, tmp_path):
    path = tmp_path / "model.psx"
    with pytest.raises(TypeError, match=r"takes skeleton, .* speed, got method"):
        ps.export(wave, path, method="paper")
    with pytest.raises(ValueError, match="a counter-example does not work"):
        ps.export(wave, path, counter_examples=wave.replace(joints=wave.joints[..., :2]))
    with pytest.raises(TypeError, match="got a SRUHOSClassifier"):
        ps.export(ps.SRUHOSClassifier(), path)
    for unfitted in ps.Detector(), ps.GestureClassifier():
        with pytest.raises(ValueError, match="not fitted"):
            unfitted.export(path)
    assert not list(tmp_path.iterdir())


def test_the_command_writes_what_python_does(run, detector, wave, tmp_path):
    clips, labels = [wave, wave.replace(joints=wave.joints[::-1] * [1, 1, -1])], ["a", "b"]
    classifier = ps.GestureClassifier().fit(clips, labels)
    ps.save(query := tmp_path / "query.npz", wave)
    loaded = ps.load(query)
    ps.Spotter({"wave": wave}).save(tmp_path / "spotter.psm")
    detector.save(tmp_path / "detector.psm")
    classifier.save(tmp_path / "classifier.psm")
    ours, theirs = tmp_path / "python.psx", tmp_path / "command.psx"
    for source, arguments, model, options in (
        ("query.npz", ["--mirror"], loaded, {"mirror": True}),
        (
            "query.npz",
            ["--all", "--not", query],
            loaded,
            {"max_distance": "auto", "counter_examples": loaded},
        ),
        ("query.npz", ["--sensitivity", 0.75], loaded, {"sensitivity": 0.75}),
        ("spotter.psm", ["--stream-fps", 60], ps.Spotter({"wave": wave}, fps=60), {}),
        ("detector.psm", ["--sensitivity", 0.75], detector, {"sensitivity": 0.75}),
        ("classifier.psm", ["--stream-up", "+z"], classifier, {"up": "+z"}),
    ):
        assert run("export", tmp_path / source, "-o", theirs, *arguments)[0] == 0
        ps.export(model, ours, **options)
        assert ours.read_bytes() == theirs.read_bytes(), source
    for source, *arguments in (
        ("query.npz", "--sensitivity", 0.7, "--max-distance", 0.2),
        ("spotter.psm", "--all"),
        ("spotter.psm", "--mirror"),
        ("classifier.psm", "--stream-fps", 60),
    ):
        assert run("export", tmp_path / source, "-o", theirs, *arguments)[0] == 1
