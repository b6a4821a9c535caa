"""Adding files: those that have not changed are skipped, and those that fail are reported."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from poseseek._progress import Progress, part_of
from poseseek.io import find_recordings
from poseseek.pose import PoseSequence
from poseseek.retrieval.index import catalogue, cluster, writer
from poseseek.retrieval.index.catalogue import Change
from poseseek.retrieval.index.records import Label, Row
from poseseek.retrieval.index.store import Labelled, Store
from poseseek.retrieval.index.writer import Written

Read = Callable[[Path], list[PoseSequence]]
# An interrupted run loses no more than this much work, and memory holds no more than these frames.
_COMMIT_SECONDS = 2.0
_COMMIT_FRAMES = 1 << 18
_TASK_BYTES = 1 << 28
_TASKS_A_COMMIT = 64


@dataclass
class Added:
    """The files that were added or replaced, those that were skipped, and why others failed."""

    added: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


class _Source(NamedTuple):
    name: str
    path: Path
    size: int
    stamp: list[Any]


@dataclass
class FileAdder:
    store: Store
    read: Read
    hints: str  # a file that is read with other hints counts as changed
    metadata: Mapping[str, Any] | None
    replace: bool
    threads: int

    def add(self, paths: Any, client: Any, progress: Progress) -> Added:
        report = Added()
        sources = list(self._changed(find_recordings(paths), report))
        if client is None:
            self._add_here(sources, report, progress)
        else:
            self._add_on(client, sources, report, progress)
        return report

    def _changed(self, paths: list[Path], report: Added) -> Iterator[_Source]:
        extra = Label.of(None, None, self.metadata).metadata
        for path in paths:
            if self.store.folder is not None and self.store.folder in path.resolve().parents:
                continue
            try:
                statuses = [each.stat() for each in (path.iterdir() if path.is_dir() else [path])]
            except OSError as error:
                report.failed[str(path)] = str(error)
                continue
            size = sum(status.st_size for status in statuses)
            stamp = [size, sum(status.st_mtime_ns for status in statuses), self.hints]
            source = _Source(str(path), path.resolve(), size, stamp)
            with self.store.database.transaction() as sql:
                own = _from_source(sql, source)
                taken = [row for row in catalogue.named(sql, source.name) if row not in own]
            same_metadata = self.metadata is None or all(row.label.metadata == extra for row in own)
            if own and own[0].label.stamp == json.dumps(stamp) and same_metadata:
                report.unchanged.append(source.name)
            elif taken and not self.replace:
                report.failed[source.name] = (
                    f"{source.name}: the index has another recording of that name"
                )
            else:
                yield source

    def _add_here(self, sources: list[_Source], report: Added, progress: Progress) -> None:
        done = 0
        while done < len(sources):
            batch: list[Labelled] = []
            frames, deadline, first = 0, time.monotonic() + _COMMIT_SECONDS, done
            while done < len(sources) and frames < _COMMIT_FRAMES and time.monotonic() < deadline:
                progress(done / len(sources))
                people = _load(sources[done], self.read, self.metadata, report.failed)
                frames += sum(len(sequence) for sequence, _ in people)
                batch += people
                done += 1
            with self.store.changing() as change:
                written = self.store.write(batch, self.threads, change)
                self._register(change, written, sources[first:done], report)

    def _add_on(
        self,
        client: Any,
        sources: list[_Source],
        report: Added,
        progress: Progress,
    ) -> None:
        folder = cluster.shared_folder(self.store)
        total = sum(source.size for source in sources)
        share = min(_TASK_BYTES, total // max(1, sum(client.nthreads().values())) + 1)
        tasks = list(cluster.runs(sources, lambda source: source.size, share))
        for first in range(0, len(tasks), _TASKS_A_COMMIT):
            own = tasks[first : first + _TASKS_A_COMMIT]
            calls = [(folder, task, self.read, self.metadata, self.threads or 1) for task in own]
            advance = part_of(progress, first / len(tasks), len(own) / len(tasks))
            # The lock is held meanwhile, so that no sweep takes the workers' files for leftovers.
            with self.store.changing() as change:
                results = cluster.run(client, _write_files, calls, advance)
                for task, (written, failed) in zip(own, results, strict=True):
                    report.failed |= failed
                    self._register(change, written, task, report)

    def _register(
        self, change: Change, written: Written, sources: Iterable[_Source], report: Added
    ) -> None:
        loaded = [source for source in sources if source.name not in report.failed]
        kept: dict[str, str] = {}
        for source in loaded:
            earlier = _from_source(change.sql, source)
            kept |= {
                row.label.source: row.label.metadata for row in earlier if self.metadata is None
            }
            change.remove(earlier)
        written.rows = [
            row._replace(
                label=row.label._replace(metadata=kept.get(row.label.source, row.label.metadata))
            )
            for row in written.rows
        ]
        self.store.register(change, written, self.replace)
        report.added += [source.name for source in loaded]


def _from_source(sql: Any, source: _Source) -> list[Row]:
    return catalogue.read_rows(
        sql, "source = ? AND removed = 0", json.dumps(os.fspath(source.path))
    )


def _load(
    source: _Source, read: Read, metadata: Mapping[str, Any] | None, failed: dict[str, str]
) -> list[Labelled]:
    try:
        people = read(source.path)
        for person in people:
            writer.check_storable(person)
    except (ValueError, OSError, ImportError) as error:
        failed[source.name] = str(error)
        return []
    return [
        (one, Label.of(source.name, one.person, metadata, os.fspath(source.path), source.stamp))
        for one in people
    ]


def _write_files(
    folder: Path,
    sources: Sequence[_Source],
    read: Read,
    metadata: Mapping[str, Any] | None,
    threads: int,
) -> tuple[Written, dict[str, str]]:
    failed: dict[str, str] = {}
    people = (each for source in sources for each in _load(source, read, metadata, failed))
    return cluster.opened(folder).write(people, threads), failed
