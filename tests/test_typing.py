"""A type checker catches users' slips, and accepts what the manual shows."""

import ast
import importlib
from pathlib import Path

import pytest

import poseseek as ps

OPENING = """
import numpy as np
import poseseek as ps
x = y = z = ps.PoseSequence(np.ones((9, 17, 2)), "coco17")
index = ps.Index()
"""
SLIPS = [
    "ps.Spoter",
    'ps.search(x, y, method="papr")',
    'index.search(x, method="papr")',
    'ps.GestureClassifier(view="fxed")',
    'ps.Skeleton(["a", "b"], [(0, 1)], kind="hnd")',
    "x.replace(fsp=30)",
    'ps.load("a.bvh", fsp=3)',
    'ps.load_all("a.bvh", fsp=3)',
    'index.add_files("mocap", fsp=3)',
    "index.search(x, miror=True)",
    "index.search_batch([x], miror=True)",
    "ps.suggest_threshold(x, y, miror=True)",
    "ps.distance_curve(x, y, miror=True)",
    "ps.explain(x, y, ps.search(x, y)[0], miror=True)",
    "ps.report(ps.search(x, y), miror=True)",
    "ps.viz.plot_distance(x, y, miror=True)",
    "ps.search(x, y)[0].distanse",
]
SOUND = [
    'ps.Spotter({"a": [x, y], "b": z}).push(None, time=0.5)',
    'ps.search([x, y], {"a": z}, method="paper", parts="arms", k=None, max_distance="auto")',
    'index.search(x, where={"day": 2}, exclude=["a"], speed=(0.5, 2), weights={"legs": 0.2})',
    'ps.load("a.bvh", fps=25, skeleton="coco17", dimensions=2).replace(fps=50)',
    'ps.report(x, [y], ps.search(x, [y]), parts=["arms"]).save("a.html")',
    'ps.save_clips("clips", ps.search(x, y)[:3])',
    'ps.GestureClassifier(view="fixed").fit([x, y], ["a", "b"])',
    'ps.io.find_recordings("mocap"), ps.synthetic.perform([]), ps.spd.logm(np.eye(2))',
]


def test_mypy_finds_each_slip_and_nothing_else(tmp_path):
    api = pytest.importorskip("mypy.api")
    program = tmp_path / "program.py"
    program.write_text(OPENING + "\n".join(SLIPS + SOUND))
    options = ["--strict", "--config-file=", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    output = api.run([*options, str(program)])[0]
    lines = program.read_text().splitlines()
    faulty = {lines[int(n.split(":")[1]) - 1] for n in output.splitlines() if ": error:" in n}
    assert faulty == set(SLIPS), output


def test_the_names_that_mypy_sees_are_those_that_load():
    tree = ast.parse(Path(ps.__file__).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    exported = {(i.module, name.name) for i in imports for name in i.names if name.asname}
    assert sorted(name for _, name in exported) == ps.__all__
    for module, name in exported:
        assert getattr(ps, name) is getattr(importlib.import_module(module), name)
