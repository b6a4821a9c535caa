"""The examples and the README's code, run as a user would run them."""

import doctest
import operator
import re
import subprocess
import sys
from pathlib import Path

import pytest

import poseseek as ps
from poseseek import synthetic

ROOT = Path(__file__).parents[1]


@pytest.fixture
def python(tmp_path):
    """python(*arguments) gives the lines printed by a program that must not complain."""

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    return run


@pytest.fixture
def example(python):
    return lambda name, *arguments: python(ROOT / "examples" / f"{name}.py", *arguments)


@pytest.fixture
def take(tmp_path):
    """Saved as mocap/take.npz, with each gesture also as clips/<label>/<start>.npz."""
    take = synthetic.perform([("bow", 1), ("kick", 1), ("bow", 1.3), ("kick", 0.8)], seed=7)
    files = {f"clips/{each.label}/{each.start}.npz": take.clip(each) for each in take.gestures}
    for name, sequence in (files | {"mocap/take.npz": take.recordings["synthetic"]}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        ps.save(tmp_path / name, sequence)
    return take


def test_finding_repetitions(example, take):
    assert example("find_repetitions")[-1] == "6 repetitions in 3 recordings"
    bow = take.gestures[0]
    *found, _ = example(
        "find_repetitions", "mocap", "mocap/take.npz", bow.start / 30, bow.stop / 30
    )
    starts = [float(line.split()[1]) for line in found]
    assert starts == pytest.approx([each.start / 30 for each in take.gestures[::2]], abs=0.4)


def test_finding_repetitions_in_a_mixed_folder(python, take, tmp_path):
    body, bow = take.recordings["synthetic"], take.gestures[0]
    ps.save(tmp_path / "mocap/hand.npz", ps.PoseSequence(body.joints, "leap20"))
    arguments = "mocap", "mocap/take.npz", bow.start / 30, bow.stop / 30
    lines = python("-W", "ignore", ROOT / "examples/find_repetitions.py", *arguments)
    assert lines[-1] == "2 repetitions in 2 recordings"


def test_spotting_live(example, take):
    def labels(lines):
        return [line.split()[-2:] for line in lines]

    expected = [[label, f"({label})"] for label in ("kick", "wave", "clap", "wave")]
    assert labels(example("spot_live")[1:]) == expected
    expected = [[each.label, f"({each.label})"] for each in take.gestures]
    assert labels(example("spot_live", "clips", "mocap/take.npz")) == expected


def test_following_people(example):
    stories, seconds = {}, []
    for line in example("follow_people")[1:]:
        person, what, _, when, *_ = line.split()
        stories.setdefault(person, []).append(what)
        if what == "clap":
            seconds.append(float(when))
    assert stories == {
        "Ann:": ["came", "wave", "kick", "left", "came", "clap", "left"],
        "Ben:": ["came", "kick", "wave", "left"],
        "Cy:": ["came", "clap", "left"],
    }
    # On the camera's clock: a performer begins 1 to 2 s after coming, here at 14 and 16 s.
    assert seconds == pytest.approx([15.5, 17.5], abs=0.8)


def test_speeding_up_pyriemann(example):
    pytest.importorskip("pyriemann")
    assert example("speed_up_pyriemann")[-1] == "same predictions: True"


def test_speeding_up_an_spdnet(example):
    pytest.importorskip("spd_learn")
    assert example("speed_up_spdnet")[-1] == "same loss: True"


def test_serving_an_index(example, take, tmp_path):
    answers = [line.split()[:2] for line in example("index_service")[1:]]
    assert answers == [["wave:", "waving"], ["kick:", "kicking"], ["bow:", "bowing"]]
    ps.Index(tmp_path / "archive").add(take.recordings)
    start = take.gestures[1].start
    [answer] = example("index_service", "archive", f"clips/kick/{start}.npz")
    assert f"synthetic at {start / 30:.1f} s" in answer


def test_the_readmes_code_runs(python):
    """As one program, since a block may go on from the one before."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL)
    assert blocks
    assert python("-c", "\n".join(blocks))


MAIN_NAMES = "PoseSequence Skeleton load search suggest_threshold explain distance_curve Spotter"
MAIN_NAMES += " Index report save save_matches GestureClassifier SRUHOSClassifier spd.logm"
MAIN_NAMES += " distance_matrix discover"
MAIN_NAMES += " view viz.report_groups"
MAIN_NAMES += " load_annotations save_annotations score evaluate tally viz.plot_ethogram"
MAIN_NAMES += " save_detections save_frame_table save_tally"
MAIN_NAMES += " Match Matches runtime.use_isa viz.plot_strip viz.plot_distance viz.plot_alignment"
MAIN_NAMES += " kernels.bd_descriptor kernels.resample kernels.ps_distance kernels.pyramid_profile"
MAIN_NAMES += " kernels.elastic_profile spd.eigh spd.reeig spd.sqrtm spd.log_vector spd.backward"
MAIN_NAMES += " spd.distance_riemann spd.pairwise_distance spd.tangent_space spd.mean_riemann"
MAIN_NAMES += " spd.sliding_covariance spd.gaussian_embedding together export"


@pytest.mark.parametrize("name", MAIN_NAMES.split())
def test_the_example_in_a_docstring_runs(name, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if name.startswith("viz.plot"):
        pyplot = pytest.importorskip("matplotlib.pyplot")
        request.addfinalizer(lambda: pyplot.close("all"))
    documented = operator.attrgetter(name)(ps)
    names = vars(sys.modules[documented.__module__])
    [example] = doctest.DocTestFinder(recurse=False).find(documented, globs=dict(names))
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried
    assert not failed
