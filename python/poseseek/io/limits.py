"""The sizes past which a file is refused. docs/formats.md states them."""

MAX_FILE_BYTES = 8 << 30
MAX_LABEL_BYTES = 256 << 20
MAX_POINTS = 4096
MAX_COLUMNS = 16 * MAX_POINTS
MAX_HEADER_LINES = 100
MAX_PEOPLE_IN_FRAME = 512
# Frames in which nobody was seen, and absent cells, take memory without taking room in the file.
MAX_PADDING_VALUES = 1 << 26


def check_count(count: int, most: int, things: str) -> None:
    if count > most:
        raise ValueError(f"expected at most {most:,} {things}, got {count:,}")


def padded_values(values_in_file: int) -> int:
    """How many values a file may swell to when its gaps are filled."""
    return MAX_PADDING_VALUES + 8 * values_in_file


def unpacked_bytes(file_bytes: int) -> int:
    """The most that a compressed array can hold: deflate packs at most 1,032 bytes into one."""
    return min(1032 * file_bytes, MAX_FILE_BYTES + file_bytes)
