"""Pickles of plain lists, tuples, dictionaries, texts and numbers, read without `pickle`.

PyTables stores such attributes in pickle's protocol 0, which is a text of one-letter instructions.
Those that name, build or call an object are refused, so no code can run.
"""

import re
from typing import Any

from poseseek.io import limits

_MAX_BYTES = 1 << 22
_INSTRUCTION = re.compile(rb"([VSILFpg])([^\n]*)\n|(.)", re.DOTALL)
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})|\\([\\'\"])")


def _old_text(quoted: bytes) -> str:
    """A `str` of Python 2, which is the `repr` of its bytes."""
    data = _ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 16)]), quoted[1:-1])
    return data.decode(errors="replace")


def loads(data: bytes) -> Any:
    """The value. Its parts may be shared or hold themselves, so do not walk it without a bound."""
    limits.check_count(len(data), _MAX_BYTES, "bytes in a pickle")
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[bytes, Any] = {}
    for with_argument, argument, bare in _INSTRUCTION.findall(data):
        match with_argument or bare:
            case b"g":
                stack.append(memo[argument])
            case b"p":
                memo[argument] = stack[-1]
            case b"(":
                marks.append(len(stack))
            case b"t" | b"l":
                start = marks.pop()
                stack[start:] = [tuple(stack[start:]) if bare == b"t" else stack[start:]]
            case b"a":
                item = stack.pop()
                stack[-1].append(item)
            case b"V":
                stack.append(argument.decode("raw-unicode-escape"))
            case b"S":
                stack.append(_old_text(argument))
            case b"I" | b"L":
                stack.append(int(argument[:40].rstrip(b"L")))
            case b"F":
                stack.append(float(argument))
            case b"N":
                stack.append(None)
            case b"d":
                stack[marks.pop() :] = [{}]
            # To hash a tuple of tuples could take for ever.
            case b"s" if not isinstance(stack[-2], tuple):
                value, key = stack.pop(), stack.pop()
                stack[-1][key] = value
            case b".":
                return stack.pop()
            case _:
                raise ValueError("it has a pickle of more than plain lists, which could run code")
    raise ValueError("it has a pickle that is cut short")
