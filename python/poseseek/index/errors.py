"""What an index raises instead of a wrong answer."""


class DamagedIndexError(ValueError):
    """An index's files are not as it wrote them. `problems` has a line for each."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return f"the index is damaged: {'; '.join(self.problems)}"


class ReplacedIndexError(OSError):
    """The folder was swapped, overwritten or deleted in the middle of a change."""


def catalogue_error(problem: str) -> DamagedIndexError:
    return DamagedIndexError(f"{problem}; run `poseseek index repair`")
