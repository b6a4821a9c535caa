"""The headline speed-ups as a picture."""

# The bar's label, its topic, how its table's title starts, and what picks its row.
_BARS = [
    (
        "Index, default method, 10 M frames / dtaidistance",
        "index",
        "Index, top",
        {"frames": "10 M", "method": "motion"},
    ),
    (
        "Index, published method, 10 M frames / SciPy",
        "index",
        "Index, top",
        {"frames": "10 M", "method": "paper"},
    ),
    (
        "search, 100,000 frames / NumPy and SciPy",
        "search",
        "search, top 10 in one",
        {"frames": 100_000},
    ),
    ("search, 300 frames / NumPy and SciPy", "search", "search, top 10 in one", {"frames": 300}),
    ("Spotter, one frame / NumPy", "search", "Spotter", {}),
    (
        "pyramid_profile, 1 M frames / SciPy",
        "kernels",
        "pyramid_profile, 9",
        {"query": 30, "frames": 1_000_000},
    ),
    (
        "elastic_profile, 1 M frames / dtaidistance",
        "kernels",
        "elastic",
        {"query": 30, "frames": 1_000_000},
    ),
    (
        "logm, 10 × 10, float64 / NumPy or PyTorch",
        "spd",
        "256",
        {"n": 10, "dtype": "float64", "case": "logm"},
    ),
    (
        "logm, 56 × 56, float64 / NumPy or PyTorch",
        "spd",
        "256",
        {"n": 56, "dtype": "float64", "case": "logm"},
    ),
    (
        "GestureClassifier, one clip / MiniRocket",
        "classify",
        "predict",
        {"data": "SHREC'17", "clips": 1},
    ),
    ("SRU-HOS-NET, one clip / PyTorch", "sru-hos", "Passes", {"work": "predict 1"}),
]


def draw(results, path):
    from matplotlib.figure import Figure

    ratios = {
        label: row["ratio"]
        for label, topic, title, wanted in _BARS
        for name, rows in results.get(topic, {}).get("tables", {}).items()
        for row in rows
        if name.startswith(title) and row.get("threads", 1) == 1 and wanted.items() <= row.items()
    }
    figure = Figure(figsize=(8, 0.9 + 0.32 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(
        axes.barh(list(ratios), list(ratios.values()), color="#2a6fb0"), fmt="%.0f×", padding=3
    )
    axes.invert_yaxis()
    axes.set_xlabel("times as fast as the peer, one thread each")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(x=0.08)
    figure.savefig(path, dpi=110)
