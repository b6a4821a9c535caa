"""A folder for each class, and the commands that read it."""

import json
import shutil

import numpy as np
import pytest

import poseseek as ps
from poseseek.io import datasets
from poseseek.io.errors import LoadWarning
from tests.classify.conftest import MOVES, synthetic_set
from tests.io.bodies import delimited, walker, wide_rows
from tests.systems import posix_only


def write_folders(root, each=2, seed=0, people=False):
    for number, (clip, label) in enumerate(zip(*synthetic_set(each, seed), strict=True)):
        folder = root / label / (f"person {number // 3}" if people else "")
        folder.mkdir(parents=True, exist_ok=True)
        ps.save(folder / f"{number}.npz", clip)
    return root


@pytest.fixture
def data(tmp_path):
    return write_folders(tmp_path / "data")


@pytest.fixture
def model(run, data, tmp_path):
    status, output, _ = run("train", data, "-o", tmp_path / "model.psm")
    assert (status, output.split(":")[0]) == (0, "Trained on 6 clips of 3 classes")
    return tmp_path / "model.psm"


def test_class_folders(tmp_path):
    root = write_folders(tmp_path, people=True)
    (root / ".git").mkdir()
    (root / "curl" / "README.md").write_text("notes")
    data = datasets.load_class_folders(root)
    assert data.labels.tolist() == sorted(MOVES * 2)
    assert data.people.tolist() == ["person 0", "person 1"] * 3


def test_class_folders_warn_once_and_name_bad_files(data, training):
    with pytest.raises(ValueError, match="a folder of clips for each class"):
        datasets.load_class_folders(data / "curl")
    for name in "ab":
        ps.save(data / "curl" / f"{name}.npz", training[0][:2])
    with pytest.warns(LoadWarning, match="2 notes on 8 clips.*several people") as caught:
        assert set(datasets.load_class_folders(data).people) == {""}
    assert len(caught) == 1
    (data / "lift" / "broken.npy").write_bytes(b"\x93NUMPY")
    with pytest.raises(ValueError, match=r"broken\.npy"):
        datasets.load_class_folders(data)


def test_classify_files_folders_and_ranges(run, model, tmp_path):
    fresh = write_folders(tmp_path / "fresh", each=1, seed=1)
    status, output, _ = run("classify", model, fresh, f"{fresh}/lift/2.npz@1:14", "--json")
    assert status == 0
    assert [row["label"] for row in json.loads(output)] == [*MOVES, "lift"]
    header, first, _ = run("classify", model, fresh / "curl", "--top", 2)[1].splitlines()
    assert header.split() == ["clip", "label", "probability"]
    assert first.split()[1] == "curl"


def test_plain_arrays_are_read_as_in_training(run, tmp_path, training):
    for number, (clip, label) in enumerate(zip(*training, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        np.save(tmp_path / label / f"{number}.npy", clip.joints)
    hints = ["--skeleton", "fpha21", "--up", "-z", "--fps", 10]
    run("train", tmp_path, "-o", tmp_path / "model.psm", *hints)
    command = ["classify", tmp_path / "model.psm", tmp_path / "lift", "--json"]
    assert run(*command) == run(*command, *hints)
    assert "Accuracy 100.00%" in run("evaluate", tmp_path / "model.psm", tmp_path)[1]


def test_evaluate_a_model(run, model, tmp_path):
    fresh = write_folders(tmp_path / "fresh", seed=1)
    (fresh / "lift" / "2.npz").rename(fresh / "curl" / "2.npz")
    result = json.loads(run("evaluate", model, fresh, "--json")[1])
    assert result["accuracy"] == pytest.approx(5 / 6)
    assert result["confusion"] == [[2, 0, 0], [0, 2, 1], [0, 0, 1]]
    assert "curl 3 66.7% lift" in " ".join(run("evaluate", model, fresh)[1].split())


@pytest.mark.parametrize(
    ("layout", "protocol"),
    [("clips", "2 folds of clips"), ("people", "each of 2 people"), ("split", "the test split")],
)
def test_evaluate_chooses_a_protocol(run, tmp_path, layout, protocol):
    for seed, part in enumerate(["Train", "test"] if layout == "split" else [""]):
        write_folders(tmp_path / part, seed=seed, people=layout == "people")
    assert f"Accuracy 100.00% on 6 clips: {protocol}" in run("evaluate", tmp_path)[1]


@posix_only("allows no < in a folder's name")
def test_the_confusion_picture_keeps_names_as_text(run, data, tmp_path):
    pytest.importorskip("matplotlib")
    (data / "curl").rename(data / "$^$ <b>")
    assert run("evaluate", data, "--confusion", tmp_path / "matrix.svg")[0] == 0
    assert "$^$ &lt;b&gt;" in (tmp_path / "matrix.svg").read_text()


@pytest.mark.parametrize("name", ["m.png", "m.SVG", "m.pdf"])
def test_the_confusion_picture_replaces_only_its_like(run, data, tmp_path, monkeypatch, name):
    figure = pytest.importorskip("matplotlib.figure").Figure
    path = tmp_path / "pictures" / name
    path.parent.mkdir()
    figure().savefig(path)
    before = path.read_bytes()
    assert "not an earlier output" in run("evaluate", data, "--confusion", path)[2]
    assert path.read_bytes() == before
    path.unlink()
    assert [run("evaluate", data, "--confusion", path)[0] for _ in range(2)] == [0, 0]

    def full_disk(self, partial, **_):
        partial.write_bytes(b"half")
        raise OSError("no space")

    before = path.read_bytes()
    monkeypatch.setattr(figure, "savefig", full_disk)
    assert run("evaluate", data, "--confusion", path)[0] == 1
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_known_data_set(run, data_dir, tmp_path):
    output = run("train", data_dir / "utkinect", "-o", tmp_path / "model.psm")[1]
    assert "199 clips of 10 classes" in output


def test_mistakes_are_told_in_one_line(run, model, data, tmp_path):
    body = tmp_path / "body.npz"
    ps.save(body, ps.PoseSequence(np.ones((5, 20, 3)), "kinect20"))
    shutil.copytree(data / "curl", tmp_path / "other" / "bow")
    for arguments, message in [
        (["train", data, "-o", tmp_path / "no" / "model.psm"], "there is no folder"),
        (["train", body, "-o", model], "folder of labelled clips"),
        (["train", data, "-o", model, "--classes", 28], "--classes is for"),
        (["train", data, "-o", model, "--method", "svm"], "--method must be one of"),
        (["classify", body, body], "not a poseseek model"),
        (["classify", model, body], "body.npz: clip 0 must have the joints"),
        (["classify", model, tmp_path / "absent.npz"], "no such file"),
        (["evaluate", model, tmp_path / "other"], "none of those"),
        (["evaluate", data, "--confusion", tmp_path / "matrix"], "ending must be one of"),
    ]:
        status, _, error = run(*arguments)
        assert (status, error.count("\n")) == (1, 1)
        assert message in error


def test_train_replaces_only_an_earlier_model(run, data, model):
    clip = next(data.rglob("*.npz"))
    before = clip.read_bytes()
    status, _, errors = run("train", data, "-o", clip)
    assert (status, clip.read_bytes()) == (1, before)
    assert "may be an input" in errors
    assert run("train", data, "-o", model)[0] == 0


def test_misplaced_arguments_are_named(run, data, model):
    clip = next(data.rglob("*.npz"))
    for arguments, message in {
        ("evaluate", data, model): "MODEL and then DATA",
        ("evaluate", model, data, "--view", "fixed"): "are for training",
        ("train", data, "-o", model, "--method", "sru-hos", "--view", "any"): "takes no --view",
        ("classify", clip, clip): "model: 'model.json' is missing",
    }.items():
        status, _, errors = run(*arguments)
        assert status == 1
        assert message in errors


def test_a_clip_of_another_skeleton_is_named_by_its_file(run, data, tmp_path):
    last = sorted(data.iterdir())[-1]
    ps.save(last / "stray.npz", ps.PoseSequence(np.ones((9, 17, 3)), "coco17"))
    assert "stray.npz" in run("train", data, "-o", tmp_path / "model.psm")[2]


def test_one_who_lies_down_is_not_stood_up_in_training(run, tmp_path):
    names = ps.Skeleton.preset("coco17").joints
    for label, count in {"lie": 2, "walk": 3}.items():
        (tmp_path / "data" / label).mkdir(parents=True)
        for number in range(count):
            joints = walker(phase=0.4 * number)
            joints = joints[..., [1, 0, 2]] * [-1, 1, 1] + 3 if label == "lie" else joints
            path = tmp_path / "data" / label / f"{number}.csv"
            path.write_text(delimited(wide_rows(joints, names)))
    clips = datasets.load_class_folders(tmp_path / "data", fps=30).clips
    assert {clip.up for clip in clips} == {"+y"}
    run("train", tmp_path / "data", "-o", tmp_path / "model.psm", "--fps", "30")
    output = run("evaluate", tmp_path / "model.psm", tmp_path / "data", "--fps", "30")[1]
    assert "Accuracy 100.00%" in output
