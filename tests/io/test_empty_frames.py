"""Rows without a number in them are frames with nobody, and never vanish."""

import numpy as np
import pytest

import poseseek as ps
from tests.io.bodies import same, walker, wide_rows

JOINTS = walker()
HEADER, *ROWS = (row[1:] for row in wide_rows(JOINTS, ps.Skeleton.preset("coco17").joints))
with_and_without_header = pytest.mark.parametrize("header", [[HEADER], []], ids=["named", "bare"])


@pytest.fixture
def load(tmp_path):
    def joints_of(rows, delimiter=",", end="\n"):
        text = "".join(delimiter.join(map(str, row)) + end for row in rows)
        (tmp_path / "a.csv").write_bytes(text.encode())
        return ps.load(tmp_path / "a.csv", fps=30).joints

    return joints_of


@with_and_without_header
@pytest.mark.parametrize("gap", ["", "--", "?", ".", "nil", "undefined", "<NA>"])
@pytest.mark.parametrize(("delimiter", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r")])
def test_later_frames_keep_their_times(load, header, gap, delimiter, end):
    absent, expected = [0, 1, 9, 20, 21], JOINTS.copy()
    expected[absent] = np.nan
    rows = [[gap] * len(row) if frame in absent else row for frame, row in enumerate(ROWS)]
    same(load(header + rows, delimiter, end), expected)


@with_and_without_header
def test_a_spreadsheet_s_blank_rows_are_no_frames(load, header):
    blank = [""] * len(HEADER)
    same(load([*header, *ROWS, blank, blank]), JOINTS)
    same(load([line for row in header + ROWS for line in (row, blank)]), JOINTS)
    same(load([*header, *ROWS[:9], [], ["", ""], *ROWS[9:]]), JOINTS)


@with_and_without_header
@pytest.mark.parametrize("cell", ["#VALUE!", "#DIV/0!"])
def test_a_first_row_of_failed_formulas_is_an_error(load, header, cell):
    with pytest.raises(ValueError, match=f"line {len(header) + 1}, column 1: expected a number"):
        load([*header, [cell] * len(HEADER), *ROWS])
