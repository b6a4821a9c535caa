"""The stubs against the extension: its names, and the parameters in pybind11's signatures."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import poseseek
from poseseek import _core

STUBS = Path(poseseek.__file__).parent / "_core"
TOPICS = sorted(name for name, _ in inspect.getmembers(_core, inspect.ismodule))


def parameters(function):
    """As (name, has a default, is keyword-only). pybind11 numbers those that have no name."""
    args = function.args
    unnamed = [each for each in args.posonlyargs if each.arg != "self"]
    plain = [f"arg{at}" for at in range(len(unnamed))] + [each.arg for each in args.args]
    required = len(plain) - len(args.defaults)
    named = zip(args.kwonlyargs, args.kw_defaults, strict=True)
    return (
        *((name, at >= required, False) for at, name in enumerate(plain) if name != "self"),
        *((each.arg, default is not None, True) for each, default in named),
    )


def bound_signatures(name, function):
    """A docstring has a line for each overload. Its types are not always Python, so they go."""
    found = set()
    for listing in re.findall(rf"^(?:\d+\. )?{name}\((.*)\) -> ", function.__doc__, re.MULTILINE):
        while (bare := re.sub(r"\[[^][]*\]", "", listing)) != listing:
            listing = bare
        if listing != "*args, **kwargs":
            found.add(
                parameters(ast.parse(f"def f({re.sub(': [^,=]*', '', listing)}): ...").body[0])
            )
    return found


def compare(body, owner):
    declared = {}
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            declared.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.AnnAssign):
            declared[node.target.id] = [node]
        elif isinstance(node, ast.Assign):  # an enum's member
            declared[node.targets[0].id] = [node]
    inherited = [
        vars(base) for base in getattr(owner, "__bases__", ()) if "poseseek" in base.__module__
    ]
    present = [name for names in (vars(owner), *inherited) for name in names]
    public = [{name for name in names if name[0] != "_"} for names in (declared, present)]
    assert public[0] == public[1], owner
    for name, nodes in declared.items():
        if name[0] == "_" and not name.endswith("__"):
            continue
        value = getattr(owner, name)
        if isinstance(nodes[0], ast.ClassDef):
            bases = [
                each for base in nodes[0].bases for each in declared.get(ast.unparse(base), [])
            ]
            compare([member for each in bases + nodes for member in each.body], value)
        elif callable(value):
            assert set(map(parameters, nodes)) == bound_signatures(name, value), (owner, name)


def test_every_topic_has_a_stub():
    assert sorted(path.stem for path in STUBS.glob("[!_]*.pyi")) == TOPICS != []


@pytest.mark.parametrize("topic", TOPICS)
def test_the_stub_matches(topic):
    compare(ast.parse((STUBS / f"{topic}.pyi").read_text()).body, getattr(_core, topic))
