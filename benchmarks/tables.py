"""Rows of measurements as Markdown."""

# Long tables that read better with one column's values across: (that column, the cell).
_PIVOTS = {"256 matrices": ("n", "ratio"), "logm at other sizes": ("n", "ratio")}
_TIMES = ("ours", "numpy", "torch")

# How the titles begin of the tables that are for developers, and so not in the manual.
_DETAILS = (
    "The paper's queries",
    "Mean average precision on UTKinect with idle",
    "Mean average precision without one",
    "search, top 10 in 100,003",
    "pyramid_profile, query of",
    "Descriptor and resampling",
    "Speed-up over the same peers on odd",
    "logm at other sizes",
    "logm of few or large",
    "ReEig with nothing",
    "Sliding covariance",
    "Saving 10,000",
    "Resident memory",
    "search, top 10 in 500,003",
    "Index when no bound",
    "Fit on two threads",
    "Fit of 1,960",
    "pyramid_profile by the series",
    "Pushing one frame, µs",
    "SPDNet, forward and backward",
    # The manual has these on the pages of their topics.
    "Recall of exact=False",
    "The gestures among 30",
    "Mean average precision and F1 of refinement",
    "F1 of refining all",
)
# In the manual, a column that is named here has only these values.
_USUAL = {"threads": (1,), "query": (30,), "case": ("logm",)}


def for_the_manual(tables):
    """The tables and rows that a user would decide by."""
    chosen = {}
    for title, rows in tables.items():
        for column, usual in _USUAL.items():
            rows = [row for row in rows if row.get(column) in usual] or rows
        if not title.startswith(_DETAILS):
            chosen[title] = rows
    return chosen


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def markdown(rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [
        [str(column).replace("_per_", "/").replace("_", " ") for column in columns],
        ["---"] * len(columns),
    ]
    lines += [[_cell(row.get(column, "")) for column in columns] for row in rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def condensed(title, rows):
    """The title and rows for the manual."""
    name = title.partition(",")[0]
    if name not in _PIVOTS:
        return title, sorted(rows, key=lambda row: row.get("threads", 0))
    across, cell = _PIVOTS[name]
    wide = {}
    for row in rows:
        key = {
            column: value for column, value in row.items() if column not in (across, cell, *_TIMES)
        }
        wide.setdefault(tuple(key.values()), key)[f"{across} = {row[across]}"] = row[cell]
    return f"{name}: speed-up over the faster of NumPy and PyTorch", [
        wide[key] for key in sorted(wide)
    ]
