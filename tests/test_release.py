"""What a program that embeds the library relies on."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import poseseek as ps
from poseseek import synthetic


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture(scope="module")
def take():
    return synthetic.perform([("wave", 1), ("kick", 1), ("wave", 1.3), ("kick", 0.8)])


@pytest.fixture(scope="module")
def recording(take):
    return take.recordings["synthetic"]


@pytest.fixture(scope="module")
def clips(take):
    return [take.clip(gesture) for gesture in take.gestures]


@pytest.mark.parametrize("module", [ps, ps.io, ps.spd, ps.runtime], ids=lambda m: m.__name__)
def test_functions_and_classes_pickle(module):
    for name in module.__all__:
        if callable(value := getattr(module, name)):
            assert copied(value) == value, name


def test_poses_and_results_pickle(recording, clips):
    twin = copied(recording.replace(person="a"))
    np.testing.assert_array_equal(twin.joints, recording.joints)
    assert (twin.skeleton, twin.fps, twin.up) == (recording.skeleton, recording.fps, recording.up)
    assert (twin.name, twin.person) == ("synthetic", "a")
    matches = ps.search(clips[0], recording)
    assert copied(matches) == matches
    explanation = ps.explain(clips[0], recording, matches[1])
    assert repr(copied(explanation)) == repr(explanation)
    assert copied(ps.DamagedIndexError("a shard")).args == ("a shard",)
    np.testing.assert_array_equal(copied(ps.spd.eigh(np.eye(2))).eigenvalues, [1, 1])


def test_a_spotter_and_its_events_pickle(recording, clips):
    spotter = ps.Spotter({"wave": clips[0]})
    events = copied(spotter).push(recording)
    assert len(events) == 2
    assert copied(events) == spotter.push(recording)


@pytest.mark.parametrize("on_disk", [False, True])
def test_an_index_pickles(recording, clips, tmp_path, on_disk):
    with ps.Index(tmp_path if on_disk else None) as index:
        index.add(recording)
        with copied(index) as twin:
            assert twin.search(clips[0]) == index.search(clips[0]) != []


def test_a_fitted_classifier_pickles(clips):
    model = ps.GestureClassifier().fit(clips, ["wave", "kick"] * 2)
    np.testing.assert_array_equal(copied(model).predict_proba(clips), model.predict_proba(clips))


# The dependencies are imported first: what they do to the process is not ours to answer for.
QUIET_PROGRAM = """
import gc, locale, logging, multiprocessing, os, pickle, random, signal, sys, threading, warnings
import numpy as np, scipy.linalg, sklearn.kernel_ridge, sklearn.model_selection, threadpoolctl

def state():
    return {
        "environment": dict(os.environ),
        "folder": (os.getcwd(), os.listdir()),
        "random": (random.getstate(), pickle.dumps(np.random.get_state())),
        "numpy": (np.geterr(), np.get_printoptions()),
        "subnormals": sys.float_info.min / 2 > 0,
        "warnings": (list(warnings.filters), warnings.showwarning),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "signals": [signal.getsignal(each) for each in signal.valid_signals()],
        "sys": (list(sys.path), sys.excepthook, sys.stdout, sys.stderr, sys.getrecursionlimit()),
        "threads": threading.active_count(),
        "pools": {
            pool["filepath"]: pool["num_threads"]
            for pool in threadpoolctl.threadpool_info() if pool["user_api"] != "poseseek"
        },
        "other": (gc.isenabled(), locale.setlocale(locale.LC_ALL), sklearn.get_config()),
        "start method": multiprocessing.get_start_method(allow_none=True),
    }

before = state()
import poseseek as ps
from poseseek import synthetic
ours = ps.runtime.active_isa(), ps.runtime.default_threads()
take, folder = synthetic.perform([("wave", 1), ("kick", 1)] * 2), sys.argv[1]
clips = [take.clip(gesture) for gesture in take.gestures]
ps.save(f"{folder}/take.npz", take.recordings["synthetic"])
recording = ps.load(f"{folder}/take.npz")
matches = ps.search(clips[0], recording, k=None, max_distance="auto", threads=3)
ps.save_matches(f"{folder}/matches.csv", matches)
ps.Spotter(clips[0]).push(recording)
with ps.Index(f"{folder}/index") as index:
    index.add_files(f"{folder}/take.npz")
    index.search(clips[0], method="paper")
ps.GestureClassifier(threads=3).fit(clips, [0, 1, 0, 1]).predict(clips)
ps.spd.log_vector(ps.spd.gaussian_embedding(recording.joints[:, 7], window=8))
changed = [name for name, value in state().items() if value != before[name]]
assert not changed, changed
assert ours == (ps.runtime.active_isa(), ps.runtime.default_threads())
"""


def test_the_library_prints_nothing_and_leaves_the_process_as_it_was(tmp_path):
    (empty := tmp_path / "empty").mkdir()
    command = [sys.executable, "-c", QUIET_PROGRAM, tmp_path]
    result = subprocess.run(command, cwd=empty, capture_output=True, text=True, timeout=600)
    assert (result.stdout, result.stderr, result.returncode) == ("", "", 0)
