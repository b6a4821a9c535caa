"""The tutorial's commands, without a browser. tests/browser follows its clicks too."""

import csv
import json
import shlex

from tests.browser.tutorial import commands


def test_the_tutorials_commands_run_as_they_are_written(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def enter(command):
        status, printed, _ = run(*shlex.split(command)[1:])
        assert status == 0
        return printed

    demo, view, search, refine, train, detect = commands()
    assert enter(demo) == enter(view) == ""
    with open("marks.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["recording", "label", "start", "stop", "partial"])
        for rank, match in enumerate(json.loads(enter(f"{search} -k 30 --json"))):
            label = "wave" * (rank < 9)
            rows.writerow([match["recording"], label, match["start"], match["stop"], "yes"])
    assert len(json.loads(enter(f"{refine} --json"))) >= 9
    assert "3 partly labelled recording(s)" in enter(train)
    assert [event["label"] for event in json.loads(enter(f"{detect} --json"))] == ["wave"] * 3
    pages = {path.stem for path in tmp_path.glob("*.html")}
    assert pages == {"view", "matches", "refined", "events"}


def test_the_demo_does_not_replace_a_file_of_the_users(run, tmp_path):
    (tmp_path / "takes").mkdir()
    (tmp_path / "takes/ann.npz").write_text("mine")
    status, _, error = run("demo", "--save", tmp_path)
    assert (status, (tmp_path / "takes/ann.npz").read_text()) == (1, "mine")
    assert "is not an earlier output" in error
