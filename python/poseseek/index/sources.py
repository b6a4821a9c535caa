"""Adding files: those that have not changed are skipped, and those that fail are reported."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from poseseek._platform import portable
from poseseek._progress import Progress, part_of
from poseseek._warn import warn
from poseseek.index import catalogue, cluster, source_stamps, writer
from poseseek.index.catalogue import Change, State
from poseseek.index.errors import DamagedIndexError
from poseseek.index.known_files import Known, KnownFiles, Source, rows_from
from poseseek.index.records import Label, Row
from poseseek.index.source_stamps import Stamp
from poseseek.index.store import Labelled, Store
from poseseek.index.writer import Written
from poseseek.io import LoadWarning, describe, find_recordings
from poseseek.io.errors import is_fault_of_file
from poseseek.pose import PoseSequence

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


class Amendment(NamedTuple):
    """What a call says about hints or metadata. The rest of what is stored is kept."""

    given: Mapping[str, Any]
    forgotten: frozenset[str]

    def applied_to(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in stored.items() if key not in self.forgotten}
        return kept | dict(self.given)


class _Job(NamedTuple):
    """A file to read, with all that a worker needs for it."""

    name: str
    path: Path
    stamp: Stamp
    hints: dict[str, Any]
    metadata: dict[str, Any]
    earlier: Path | None  # where the index knows it from
    # Its rows, if it has the same size and hints. They stay if the same poses are read again.
    stored: list[Row]


@dataclass
class _Outcome:
    """What came of reading, apart from the poses to write. It travels back from a worker."""

    failed: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    same: dict[str, Stamp] = field(default_factory=dict)


@dataclass
class FileAdder:
    store: Store
    hints: Amendment
    metadata: Amendment
    replace: bool
    threads: int
    report: Added = field(default_factory=Added)

    def add(self, paths: Any, client: Any, progress: Progress) -> Added:
        sources = list(self._sources(find_recordings(paths)))
        state = self.store.state()
        KnownFiles(self.store, lambda s, known: self._trial(s, known, state)).recognise(sources)
        relabelled: list[_Job] = []
        jobs = [job for source in sources if (job := self._job(source, state, relabelled))]
        if relabelled:
            with self.store.changing() as change:
                for job in relabelled:
                    self._relabel(change, job, job.stamp)
        if client is None:
            self._add_here(jobs, progress)
        else:
            self._add_on(client, jobs, progress)
        return self.report

    def _sources(self, paths: list[Path]) -> Iterator[Source]:
        for path in paths:
            real = path.resolve()
            if self.store.folder in real.parents:
                continue
            try:
                yield Source(portable(path), real, Stamp.of(real, self.store.folder))
            except OSError as error:
                if not is_fault_of_file(error):
                    raise
                self.report.failed[portable(path)] = str(error)

    def _stored_hints(self, known: Known | None, state: State) -> dict[str, Any]:
        if known is None:
            return {}
        shard = state.shards.get(known.rows[0].shard)
        return (
            source_stamps.completed(known.stamp.hints, shard.setup) if shard else known.stamp.hints
        )

    def _trial(self, source: Source, known: Known, state: State) -> list[PoseSequence]:
        with _reported(source.name, _Outcome()):
            return describe(
                source.path, **source_stamps.usable(self._stored_hints(known, state))
            ).people
        return []

    def _job(self, source: Source, state: State, relabelled: list[_Job]) -> _Job | None:
        """None if the file need not be read. It is then reported, or put in `relabelled`."""
        known, rows = source.known, source.known.rows if source.known else []
        stored_hints = self._stored_hints(known, state)
        hints = self.hints.applied_to(source_stamps.usable(stored_hints))
        stamp = source.stamp._replace(
            readers=source_stamps.READERS, hints=source_stamps.storable(hints)
        )
        may_be_same = bool(known and (known.stamp.size, stored_hints) == (stamp.size, stamp.hints))
        is_current = may_be_same and source.is_up_to_date
        name = source.name
        if not is_current and not self.replace and self._is_taken(name, rows):
            self.report.failed[name] = f"{name}: the index has another recording of that name"
            return None
        metadata = self.metadata.applied_to(json.loads(rows[0].label.metadata) if rows else {})
        earlier = known.path if known else None
        job = _Job(name, source.path, stamp, hints, metadata, earlier, rows if may_be_same else [])
        if not (known and is_current):
            return job
        job = job._replace(stamp=stamp._replace(digest=known.stamp.digest))
        if (job.stamp, job.path) == (known.stamp, known.path) and _has_metadata(rows, metadata):
            self.report.unchanged.append(name)
        else:
            relabelled.append(job)
        return None

    def _is_taken(self, name: str, own: list[Row]) -> bool:
        with self.store.database.transaction() as sql:
            return any(row not in own for row in catalogue.named(sql, name))

    def _relabel(self, change: Change, job: _Job, stamp: Stamp) -> None:
        """A file that has moved gets its new name, unless that is taken."""
        rows = rows_from(change.sql, job.earlier or job.path)
        if [row.label for row in rows] != [row.label for row in job.stored]:
            # Someone else has changed these recordings meanwhile.
            if not rows_from(change.sql, job.path):
                self.report.failed[job.name] = f"{job.name}: the index changed; add it again"
            else:
                self.report.unchanged.append(job.name)
            return
        is_renamed = job.earlier != job.path and not catalogue.named(change.sql, job.name)
        name, source = job.name if is_renamed else rows[0].name, os.fspath(job.path)
        labels = (Label.of(name, row.person, job.metadata, source, stamp) for row in rows)
        change.relabel([row._replace(label=own) for row, own in zip(rows, labels, strict=True)])
        is_unchanged = _has_metadata(rows, job.metadata)
        (self.report.unchanged if is_unchanged else self.report.added).append(job.name)

    def _add_here(self, jobs: list[_Job], progress: Progress) -> None:
        done = 0
        while done < len(jobs):
            batch: list[Labelled] = []
            outcome = _Outcome()
            frames, deadline, first = 0, time.monotonic() + _COMMIT_SECONDS, done
            while done < len(jobs) and frames < _COMMIT_FRAMES and time.monotonic() < deadline:
                progress(done / len(jobs))
                people = _load(self.store, jobs[done], outcome)
                frames += sum(len(sequence) for sequence, _ in people)
                batch += people
                done += 1
            with self.store.changing() as change:
                written = self.store.write(batch, self.threads, change)
                self._register(change, written, jobs[first:done], outcome)

    def _add_on(self, client: Any, jobs: list[_Job], progress: Progress) -> None:
        folder = cluster.shared_folder(self.store)
        total = sum(job.stamp.size for job in jobs)
        share = min(_TASK_BYTES, total // cluster.thread_count(client) + 1)
        tasks = list(cluster.runs(jobs, lambda job: job.stamp.size, share))
        for first in range(0, len(tasks), _TASKS_A_COMMIT):
            own = tasks[first : first + _TASKS_A_COMMIT]
            calls = [(folder, task, self.threads or 1) for task in own]
            advance = part_of(progress, first / len(tasks), len(own) / len(tasks))
            # The lock is held meanwhile, so that no sweep takes the workers' files for leftovers.
            with self.store.changing() as change:
                results = cluster.run(client, _write_files, calls, advance)
                for task, (written, outcome) in zip(own, results, strict=True):
                    self._register(change, written, task, outcome)

    def _register(
        self, change: Change, written: Written, jobs: Iterable[_Job], outcome: _Outcome
    ) -> None:
        for note in outcome.notes:
            warn(note, LoadWarning)
        self.report.failed |= outcome.failed
        for job in jobs:
            if job.name in outcome.same:
                self._relabel(change, job, outcome.same[job.name])
            elif job.name not in outcome.failed:
                for path in {job.path, job.earlier or job.path}:
                    change.remove(rows_from(change.sql, path))
                self.report.added.append(job.name)
        self.store.register(change, written, self.replace)


def _has_metadata(rows: list[Row], metadata: dict[str, Any]) -> bool:
    text = Label.of(None, None, metadata).metadata
    return all(row.label.metadata == text for row in rows)


@contextmanager
def _reported(name: str, outcome: _Outcome) -> Iterator[None]:
    """The fault of one file stops only that file."""
    try:
        yield
    except (ValueError, OSError, ImportError) as error:
        if not (isinstance(error, ImportError) or is_fault_of_file(error)):
            raise
        outcome.failed[name] = str(error)


def _load(store: Store, job: _Job, outcome: _Outcome) -> list[Labelled]:
    with _reported(job.name, outcome):
        # The digest comes first, so that a file that changes meanwhile counts as changed.
        stamp = job.stamp._replace(digest=source_stamps.digest_of(job.path))
        _, people, notes = describe(job.path, **job.hints)
        people = [person.without_lost() for person in people]  # as a search of the file has them
        for person in people:
            writer.check_storable(person)
    if job.name in outcome.failed:
        return []
    if notes:
        outcome.notes.append(f"{job.path}: {'; '.join(notes)}")
    if job.stored and _is_stored(store, job.stored, people):
        outcome.same[job.name] = stamp
        return []
    source = os.fspath(job.path)
    return [(one, Label.of(job.name, one.person, job.metadata, source, stamp)) for one in people]


def _is_stored(store: Store, rows: list[Row], people: list[PoseSequence]) -> bool:
    def essence(one: PoseSequence) -> object:
        return one.person, writer.kind_of(one), one.joints.tobytes()

    try:
        return list(map(essence, store.sequences(rows))) == list(map(essence, people))
    except DamagedIndexError:
        return False


def _write_files(folder: Path, jobs: Sequence[_Job], threads: int) -> tuple[Written, _Outcome]:
    store, outcome = cluster.opened(folder), _Outcome()
    people = (each for job in jobs for each in _load(store, job, outcome))
    return store.write(people, threads), outcome
