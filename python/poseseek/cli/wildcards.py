"""Expands `*` and `?` in a command line, where the shell does not."""

import glob
from collections.abc import Iterable
from itertools import islice
from typing import Any

from poseseek._platform import portable


def expand_wildcards(words: Iterable[str], command: Any) -> list[str]:
    """Replaces each argument of a Click command with the files that it fits, if there are any.

    An option's value stays as it is: `--only 'walk*'` is meant for the names in an index.
    """
    expanded = []
    for word in (rest := iter(words)):
        if word in getattr(command, "commands", {}):
            command = command.commands[word]
            expanded.append(word)
        elif word.startswith("-"):
            values = sum(
                option.nargs
                for option in command.params
                if word in option.opts and not option.is_flag
            )
            expanded += [word, *islice(rest, values)]
        else:
            expanded += _files_fitting(word) or [word]
    return expanded


def _files_fitting(word: str) -> list[str]:
    if "*" not in word and "?" not in word:
        return []
    return sorted(map(portable, glob.glob(word.replace("[", "[[]"))))  # a bracket is no wildcard
