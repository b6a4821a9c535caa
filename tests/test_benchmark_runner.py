"""What `python -m benchmarks` writes where. The measurements themselves are replaced."""

import json

import pytest

from benchmarks import __main__ as runner

pytest.importorskip("matplotlib")


def result(setting):
    return {"setting": setting, "tables": {"Table": [{"ratio": 2.0}]}}


def topics_in(folder):
    return json.loads((folder / "benchmarks" / "results.json").read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def docs(tmp_path, monkeypatch):
    """Published figures from another machine."""
    monkeypatch.setattr(runner, "PUBLISHED", tmp_path / "docs")
    monkeypatch.setattr(runner, "UNPUBLISHED", tmp_path / "build")
    monkeypatch.setattr(runner, "measure", lambda *run: result(f"{runner.origin(*run)}; versions"))
    runner.write(dict.fromkeys(["search", "spd"], result("Z80, 1 cores; old")), tmp_path / "docs")
    return tmp_path / "docs"


def test_a_run_leaves_the_docs_alone_and_keeps_quick_figures_apart(docs):
    before = contents(docs)
    runner.main(["--quick", "search"])
    runner.main(["spd"])
    runner.main(["index"])
    assert contents(docs) == before
    assert list(topics_in(runner.UNPUBLISHED)) == ["spd", "index"]


@pytest.mark.parametrize(
    "arguments", [["--publish", "--quick"], ["--publish", "search"], ["--quick", "--into", "docs"]]
)
def test_nothing_is_mixed_into_the_docs(docs, monkeypatch, arguments):
    before = contents(docs)
    monkeypatch.chdir(docs.parent)
    with pytest.raises(SystemExit):
        runner.main(arguments)
    assert contents(docs) == before


def test_a_skipped_topic_stops_another_machine_from_publishing(docs, monkeypatch):
    before, answers = contents(docs), iter([result("here"), {"tables": {}}])
    monkeypatch.setattr(runner, "measure", lambda *run: next(answers))
    with pytest.raises(SystemExit):
        runner.main(["--publish", "search", "spd"])
    assert contents(docs) == before


def test_one_machine_publishes_topic_by_topic(docs):
    runner.main(["--publish", "search", "spd"])
    runner.main(["--publish", "index"])
    assert list(topics_in(docs)) == ["search", "spd", "index"]
    assert "Z80" not in (docs / "benchmarks.md").read_text()
