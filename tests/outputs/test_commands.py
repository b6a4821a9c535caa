import json
import os
import subprocess
import sys

import pytest

import poseseek as ps
from tests.io.bodies import trc_text, walker
from tests.outputs.scenes import take
from tests.systems import needs_links


@pytest.fixture
def table(tmp_path, monkeypatch):
    """takes/take.csv in the working folder."""
    monkeypatch.chdir(tmp_path)
    recording = take()
    names = [f"{joint}_{axis}" for joint in recording.skeleton.joints for axis in "xyz"]
    rows = [["time", *names]]
    rows += [[at / 30, *pose.ravel()] for at, pose in enumerate(recording.joints)]
    (path := tmp_path / "takes/take.csv").parent.mkdir()
    path.write_text("\n".join(",".join(map(str, row)) for row in rows))
    return path


def test_every_output_at_once_and_again_among_the_recordings(run, table):
    outputs = ["--report", "takes/r.html", "--clips", "clips", "--mirror", "--part", "arms"]
    outputs += [word for kind in ("csv", "json", "eaf") for word in ("-o", f"takes/m.{kind}")]
    for _ in range(2):
        status, output, errors = run("search", f"{table}@40:100", "takes", *outputs, "--json")
        assert status == 0
        assert all(line.startswith("wrote: ") for line in errors.splitlines())
        assert json.loads(output) == json.loads((table.parent / "m.json").read_text())
    assert "only arms" in (table.parent / "r.html").read_text(encoding="utf-8")
    assert len(os.listdir("clips")) == 2 * len(json.loads(output))


def test_no_match_still_gives_the_outputs(run, table):
    ps.save("other.npz", take(5))
    outputs = ["--report", "r.html", "-o", "m.json", "-o", "m.eaf", "--clips", "clips"]
    assert run("search", "other.npz@40:100", table, "--max-distance", 0, *outputs)[0] == 0
    assert json.loads((table.parent.parent / "m.json").read_text()) == []


@pytest.mark.parametrize(
    "output",
    [
        ["-o", "takes/take.csv"],
        ["-o", "alias/../takes/./take.csv"],
        ["-o", "alias/take.csv"],
        ["-o", "soft.json"],
        ["-o", "hard.eaf"],
        ["--report", "soft.html"],
    ],
)
@needs_links
def test_no_output_replaces_an_input(run, table, output):
    before = table.read_bytes()
    os.symlink("takes", "alias")
    os.symlink(table, "soft.json")
    os.symlink(table, "soft.html")
    os.link(table, "hard.eaf")
    status, _, errors = run("search", f"{table}@40:100", "takes", *output)
    assert (status, table.read_bytes()) == (1, before)
    assert "may be an input" in errors


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (["-o", "m.xlsx"], "must end in .csv, .json or .eaf"),
        (["--report", "r.pdf"], "must end in .html"),
        (["--report", "nowhere/r.html"], "there is no folder"),
        (["-o", "folder.csv"], "is not a file"),
        (["--clips", "takes/take.csv/clips"], "expected a folder"),
    ],
)
def test_outputs_are_checked_before_anything_is_read(run, table, output, cause):
    os.mkdir("folder.csv")
    status, _, errors = run("search", "absent.npz", "absent", *output)
    assert status == 1
    assert cause in errors


def test_the_demo_writes_a_report(run, tmp_path):
    assert run("demo", "--report", tmp_path / "demo.html")[0] == 0
    assert "synthetic data" in (tmp_path / "demo.html").read_text(encoding="utf-8")


def test_outputs_are_imported_only_when_asked_for():
    code = "import sys, poseseek.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "poseseek.cli.outputs" in loaded
    assert not {"poseseek.viz", "poseseek.outputs", "matplotlib", "pandas"} & set(loaded)


def test_the_readers_leave_slow_imports_until_they_are_needed():
    code = "import sys, numpy; before = set(sys.modules); import poseseek.io.registry; "
    code += "print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "poseseek.io.formats.yolo" in loaded
    assert not {"numpy.ma", "importlib.metadata", "h5py", "pyarrow"} & set(loaded)


@pytest.mark.parametrize(("options", "ending"), [([], ".trc"), (["--npz-clips"], ".npz")])
def test_clips_keep_their_format_unless_told_otherwise(run, tmp_path, options, ending):
    source = tmp_path / "a.trc"
    source.write_text(trc_text(walker("h36m17"), ps.Skeleton.preset("h36m17").joints))
    run("search", f"{source}@5:25", source, "-k", 1, "--clips", tmp_path / "cut", *options)
    assert [path.suffix for path in (tmp_path / "cut").iterdir()] == [ending]
