"""Runs the benchmarks and writes their tables and chart.

    python -m benchmarks [--quick | --publish] [--into FOLDER] [TOPIC ...]

Results go to build/benchmarks, which git ignores. Only --publish writes to docs/.

Topics that are not run, or that lack their peer or data, keep their earlier results if those are
from the same machine and the same kind of run. Otherwise a run starts afresh, and publishing is
refused unless it replaces every published topic.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pytest

import poseseek
from benchmarks import chart, tables

ROOT = Path(__file__).parent.parent
PUBLISHED = ROOT / "docs"
UNPUBLISHED = ROOT / "build" / "benchmarks"
PACKAGES = [
    "numpy",
    "scipy",
    "torch",
    "dtaidistance",
    "numba",
    "stumpy",
    "pyriemann",
    "spd_learn",
    "aeon",
]


class Topic(NamedTuple):
    heading: str
    page: str  # where its method is described
    files: str
    quick: str  # the tests that the quick mode keeps; none if empty
    only: str = ""
    isa: str = ""


TOPICS = {
    "quality": Topic("Search quality", "search", "test_search_quality.py", "mean_average"),
    "search": Topic("Search speed", "search", "test_search.py", "not 2threads and not other"),
    "kernels": Topic(
        "Search kernels", "search", "test_search_kernels.py", "1thread and 30 and not 10000000"
    ),
    "refine": Topic("Refinement", "search", "test_refine.py", "test_time and 1thread"),
    "index": Topic("Index", "index", "test_index.py test_index_recall.py", "top_10 and 0.5"),
    "detect-quality": Topic("Detection quality", "detect", "test_detect_quality.py", ""),
    "detect": Topic("Detection speed", "detect", "test_detect_speed.py", "freezing"),
    "embedding": Topic("A push from C", "embedding", "test_embedding.py", ""),
    "pairs": Topic("All pairs", "pairs", "test_pairs.py", "distance_matrix and UTKinect"),
    "spd": Topic(
        "Symmetric matrices",
        "spd",
        "test_spd.py test_spd_dropin.py",
        "1thread and spectral and logm and not rank",
    ),
    "spd-avx2": Topic(
        "Symmetric matrices with AVX2",
        "spd",
        "test_spd.py",
        "",
        "1thread and spectral and logm and not rank",
        "avx2",
    ),
    "classify": Topic(
        "GestureClassifier", "classify", "test_classify_speed.py", "1thread and utkinect"
    ),
    "classify-avx2": Topic(
        "GestureClassifier with AVX2",
        "classify",
        "test_classify_speed.py",
        "",
        "1thread and utkinect",
        "avx2",
    ),
    "classify-large": Topic(
        "GestureClassifier on large sets", "classify", "test_classify_large.py", ""
    ),
    "sru-hos": Topic(
        "SRU-HOS-NET", "sru-hos", "test_sru_hos_speed.py", "1thread and training_step"
    ),
    "formats": Topic("Readers", "formats", "test_formats.py", ""),
    "outputs": Topic("Outputs", "outputs", "test_outputs.py", "test_"),
    "memory": Topic("Memory", "search", "test_memory.py", ""),
}

INTRODUCTION = """# Benchmarks

`python -m benchmarks --publish` writes this page, after `pip install ".[bench]"`. It takes only
full runs, all from one machine. This page has the figures to decide by. The command prints many
more, and writes them all to `build/benchmarks`. Without `--publish`, `--quick` takes about a
minute.

Set `POSESEEK_DATA` and `POSESEEK_SAMPLES` for the parts that need real data. A ratio is to
the peer in the same run, on the same input and number of threads, after checking that the answers
agree. Times are the best of repeated calls, and vary by about 10% between runs.

GestureClassifier's peer, aeon, is in the extra `bench-classify`. A topic that lacks its peer or its
data is skipped with a message and keeps its earlier figures. The classifiers' accuracy has commands
and pages of its own: [GestureClassifier](benchmarks/classify.md) and
[SRU-HOS-NET](benchmarks/sru-hos.md).

![Speed-ups over the peers](images/benchmarks.png)
"""


def origin(topic, quick):
    """The kind of run and the machine. Only figures of one origin may stand together."""
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{'Quick run on ' if quick else ''}{model[1] if model else platform.machine()}, "
        f"{os.cpu_count()} cores, {topic.isa or poseseek.runtime.active_isa()}"
    )


def setting(topic, quick):
    installed = {
        each.name.lower().replace("-", "_"): each.version for each in metadata.distributions()
    }
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    return (
        f"{origin(topic, quick)}; "
        f"poseseek {poseseek.__version__}, Python {platform.python_version()}, {versions}."
    )


def measure(topic, quick):
    # These two would hold OpenBLAS to an older processor's code, and so slow the peers.
    environment = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    environment |= {"POSESEEK_ISA": topic.isa} if topic.isa else {}
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "tables.json")
        files = [f"benchmarks/{name}" for name in topic.files.split()]
        options = [
            "-q",
            "--benchmark-quiet",
            f"--tables={saved}",
            "-k",
            topic.quick if quick else topic.only,
        ]
        run = subprocess.run(
            [sys.executable, "-m", "pytest", *files, *options], cwd=ROOT, env=environment
        )
        if run.returncode != pytest.ExitCode.NO_TESTS_COLLECTED:  # as when a file is skipped
            run.check_returncode()
        return {"setting": setting(topic, quick), "tables": json.loads(saved.read_text())}


def page(results, is_manual):
    parts, previous = [INTRODUCTION], None
    for name, topic in TOPICS.items():
        if not results.get(name, {}).get("tables"):
            continue
        own = results[name]["setting"]
        where = "The same machine and versions." if own == previous else own
        chosen = results[name]["tables"]
        if not (chosen := tables.for_the_manual(chosen) if is_manual else chosen):
            continue
        parts.append(f"## {topic.heading}\n\n[Method](benchmarks/{topic.page}.md). {where}\n")
        previous = own
        for title, rows in chosen.items():
            title, rows = tables.condensed(title, rows)
            parts.append(f"**{title}**\n\n{tables.markdown(rows)}\n")
    return "\n".join(parts)


def write(results, folder):
    for name in "benchmarks", "images":
        (folder / name).mkdir(parents=True, exist_ok=True)
    chart.draw(results, folder / "images" / "benchmarks.png")
    (folder / "benchmarks" / "results.json").write_text(json.dumps(results) + "\n")
    (folder / "benchmarks.md").write_text(page(results, folder == PUBLISHED), encoding="utf-8")


def stored(folder, quick):
    """A folder's results that may stand beside this run's, and the names of the other topics."""
    store = folder / "benchmarks" / "results.json"
    results = json.loads(store.read_text()) if store.exists() else {}
    kept = {
        name: result
        for name, result in results.items()
        if name in TOPICS and result["setting"].startswith(f"{origin(TOPICS[name], quick)};")
    }
    return kept, {name for name in results if name in TOPICS and name not in kept}


def main(argv=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("topics", nargs="*", help=", ".join(TOPICS))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="a few cases of each topic")
    mode.add_argument("--publish", action="store_true", help="also update docs/")
    parser.add_argument("--into", type=Path, default=UNPUBLISHED, metavar="FOLDER")
    arguments = parser.parse_args(argv)
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"the topics are {', '.join(TOPICS)}, got {', '.join(unknown)}")
    if arguments.into.resolve().is_relative_to(PUBLISHED.resolve()):
        parser.error("only --publish writes to docs/: choose another folder for --into")
    isas = ("", *poseseek.runtime.available_isas())
    runnable = [name for name, topic in TOPICS.items() if topic.isa in isas]
    names = [
        name
        for name in arguments.topics or TOPICS
        if name in runnable and (TOPICS[name].quick or not arguments.quick)
    ]
    published, foreign = stored(PUBLISHED, quick=False) if arguments.publish else ({}, set())

    def refuse_to_mix(replaced):
        # A topic for an instruction set that this machine lacks is dropped.
        if left := foreign.intersection(runnable).difference(replaced):
            parser.exit(
                1,
                f"Nothing is published: the figures for {', '.join(sorted(left))} are from another "
                "machine or a quick run. Measure those topics too, or remove "
                "docs/benchmarks/results.json to start afresh.\n",
            )

    refuse_to_mix(names)
    earlier, measured = stored(arguments.into, arguments.quick)[0], {}
    for name in names:
        result = measure(TOPICS[name], arguments.quick)
        if not result["tables"]:
            print(f"Skipped {name}, for the reason above.")
            continue
        measured[name] = result
        write(earlier | measured, arguments.into)
        print(f"Wrote {arguments.into / 'benchmarks.md'}")
    if arguments.publish and measured:
        refuse_to_mix(measured)
        write(published | measured, PUBLISHED)
        print(f"Published {PUBLISHED / 'benchmarks.md'}")


if __name__ == "__main__":
    main()
