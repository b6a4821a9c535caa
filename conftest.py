"""Fixtures shared by the tests and the benchmarks."""

import os
from pathlib import Path

import pytest

from poseseek import load, load_annotations
from poseseek.io import datasets


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _folder(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to the folder that holds {holding}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data_dir():
    return _folder("POSESEEK_DATA", "utkinect/, sfinge3d/ and shrec17/")


@pytest.fixture(scope="session")
def samples_dir():
    return _folder("POSESEEK_SAMPLES", "the sample pose files")


@pytest.fixture(scope="session")
def faults_dir():
    return _folder("POSESEEK_FAULTS", "made/ and real/, with files that were once misread")


@pytest.fixture(scope="session")
def c_library():
    folder = _folder("POSESEEK_C_LIBRARY", "the built C library; see docs/embedding.md")
    [path] = [
        p for p in folder.glob("libposeseek.*") if p.name.split(".", 1)[1] in ("so", "dylib", "dll")
    ]
    return path.absolute()


@pytest.fixture(scope="session")
def utkinect(data_dir):
    return datasets.load_utkinect(data_dir / "utkinect")


@pytest.fixture(scope="session")
def sfinge3d(data_dir):
    return datasets.load_sfinge3d(data_dir / "sfinge3d")


@pytest.fixture(scope="session")
def sfinge3d_dictionary(data_dir):
    return datasets.load_sfinge3d_dictionary(data_dir / "sfinge3d")


@pytest.fixture(scope="session")
def fingerspelling(data_dir):
    """By alphabet and letter, a whole body that spells it."""
    pytest.importorskip("pose_format")
    folders = sorted(path for path in (data_dir / "fingerspelling").iterdir() if path.is_dir())
    return {
        folder.name: {file.stem: load(file) for file in sorted(folder.glob("*.pose"))}
        for folder in folders
    }


@pytest.fixture(scope="session")
def rats(data_dir):
    """Pairs of rats, named by their numbers. The labels' two channels overlap."""
    files = sorted((data_dir / "rats/poses").glob("*.csv"), key=lambda file: int(file.stem))
    pairs = {file.stem: load(file, fps=30, together=True, name=file.stem) for file in files}
    labels = data_dir / "rats/labels"
    bouts = [load_annotations(labels / f"{name}.txt", pair) for name, pair in pairs.items()]
    return datasets.LabelledRecordings(pairs, [bout for own in bouts for bout in own])


@pytest.fixture(scope="session")
def freezing(data_dir):
    mouse = load(data_dir / "freezing/mouse.csv", fps=50, name="mouse")
    bouts = load_annotations(data_dir / "freezing/bouts.csv", mouse)
    return datasets.LabelledRecordings({"mouse": mouse}, bouts)
