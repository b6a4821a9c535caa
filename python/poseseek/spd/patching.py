"""Puts our functions in the place of another library's, and takes them out again."""

import functools
import inspect
import pkgutil
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Any

Function = Callable[..., Any]

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
# Two threads that patched at once would take each other's replacements for the originals.
_SWAPPING = threading.Lock()


def hand_back_unless(condition: object) -> None:
    """In a replacement, leaves the call to the library's own function."""
    if not condition:
        raise ValueError("left to the original function")


def with_fallback(ours: Function, original: Function, *args: Any, **kwargs: Any) -> Any:
    """Calls `ours`. What that refuses gets the original's own answer or error."""
    try:
        result = ours(*args, **kwargs)
    except (ValueError, TypeError):
        pass
    else:
        if type(result) is not StandIn:
            return result
        args = result, *args[1:]
    return original(*args, **kwargs)


class StandIn:
    """An object with some other attributes in place of its own.

    If a method's replacement returns one, the library's method runs with it as `self`.
    """

    def __init__(self, real: object, **attributes: Any) -> None:
        vars(self).update(attributes, _real=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._real, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `super()` and `isinstance`."""
        return type(self._real)


def _fits(theirs: inspect.Signature, ours: inspect.Signature) -> bool:
    """Whether a call that both accept means the same to both.

    They may have optional parameters that we lack: a call that passes one is handed back.
    """
    for at, wanted in enumerate(ours.parameters.values()):
        if wanted.kind in _VARIADIC:
            continue
        found = theirs.parameters.get(wanted.name)
        if found is None or repr(found.default) != repr(wanted.default):
            return False
        is_in_place = found.kind in _POSITIONAL and list(theirs.parameters).index(found.name) == at
        if wanted.kind in _POSITIONAL and not is_in_place:
            return False
    added = (each for name, each in theirs.parameters.items() if name not in ours.parameters)
    return all(each.default is not each.empty or each.kind in _VARIADIC for each in added)


def _without_annotations(signature: inspect.Signature) -> inspect.Signature:
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return inspect.Signature(parameters)


@dataclass
class Patch:
    """The replacements for one library. They are keyed by a path below its package.

    A path is "module:function" or "module:Class.method". A replacement has the original's parameter
    names and defaults. A ValueError or TypeError from it sends the call to the original, so it
    must have changed nothing by then.

    Attributes:
        tested: the release that the replacements were written for.
        accepts: whether to try a replacement on a call's arguments.
        relied_on: stand-ins with the signatures of other functions that the replacements depend on.
    """

    package: str
    tested: str
    replacements: Mapping[str, Function]
    accepts: Callable[[Function, tuple[Any, ...]], bool]
    relied_on: Mapping[str, Function] = field(default_factory=dict)
    _undo: ExitStack | None = field(default=None, init=False)

    def install(self) -> AbstractContextManager[object]:
        """Patch now. The result undoes that at the end of a `with` block, unless it is nested."""
        block, library = ExitStack(), pkgutil.resolve_name(self.package)
        with _SWAPPING:
            if self._undo is None:
                if misfits := "; ".join(self._misfits()):
                    version = getattr(library, "__version__", "")
                    raise RuntimeError(
                        f"poseseek cannot patch {self.package} {version}: {misfits}. "
                        f"Install one that fits with: pip install '{self.package}=={self.tested}.*'"
                    )
                self._undo = self._swap()
                block.callback(self.remove)
        return block

    def remove(self) -> None:
        with _SWAPPING:
            undo, self._undo = self._undo, None
            if undo is not None:
                undo.close()

    def _find(self, path: str) -> Any:
        return pkgutil.resolve_name(f"{self.package}.{path}")

    def _misfits(self) -> Iterator[str]:
        for path, ours in {**self.relied_on, **self.replacements}.items():
            name = path.replace(":", ".")
            try:
                theirs = _without_annotations(inspect.signature(self._find(path)))
            except (ImportError, AttributeError, TypeError, ValueError):
                yield f"it has no function {name}"
                continue
            if not _fits(theirs, expected := _without_annotations(inspect.signature(ours))):
                yield f"{name} takes {theirs}, expected {expected}"

    def _swap(self) -> ExitStack:
        undo, functions = ExitStack(), {}
        # All are found first, since a class may inherit a method that is about to be replaced.
        originals = {path: self._find(path) for path in self.replacements}
        for path, original in originals.items():
            ours = self.replacements[path]
            if "." not in path.partition(":")[2]:
                functions[original] = self._wrapped(original, ours)
                continue
            owner_path, _, name = path.rpartition(".")
            owner = self._find(owner_path)
            if name in vars(owner):
                undo.callback(setattr, owner, name, vars(owner)[name])
            else:
                undo.callback(delattr, owner, name)
            if inspect.ismethod(original):
                setattr(owner, name, classmethod(self._wrapped(original.__func__, ours)))
            else:
                setattr(owner, name, self._wrapped(original, ours))
        self._rebind(functions)
        undo.callback(self._rebind, {new: old for old, new in functions.items()})
        return undo

    def _wrapped(self, original: Function, ours: Function) -> Function:
        @functools.wraps(original)
        def function(*args: Any, **kwargs: Any) -> Any:
            if self._undo is not None and self.accepts(ours, (*args, *kwargs.values())):
                return with_fallback(ours, original, *args, **kwargs)
            return original(*args, **kwargs)

        return function

    def _rebind(self, swaps: Mapping[Function, Function]) -> None:
        """Swap functions wherever the library keeps them: in its modules, and in their dicts."""
        by_id = {id(old): new for old, new in swaps.items()}
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] != self.package or module is None:
                continue
            scope = vars(module)
            tables = [t for key, t in scope.items() if type(t) is dict and key != "__builtins__"]
            for table in (scope, *tables):
                table.update({key: by_id[id(f)] for key, f in table.items() if id(f) in by_id})
