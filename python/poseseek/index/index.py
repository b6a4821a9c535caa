"""The public face of an index."""

import dataclasses
import functools
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from poseseek import _checks
from poseseek._progress import Progress, or_silent, rising
from poseseek.index import catalogue, cluster, upkeep, writer
from poseseek.index.records import Entry, Label, plain
from poseseek.index.repair import Repaired, repair
from poseseek.index.selection import Selection, chosen_rows
from poseseek.index.source_stamps import Stamp, present_source
from poseseek.index.sources import Added, Amendment, FileAdder
from poseseek.index.store import Labelled, Store
from poseseek.io.parsed import FileKeywords, Hints
from poseseek.pose import PoseSequence
from poseseek.pose.naming import Roster
from poseseek.pose.sequence import Sequences, as_sequences
from poseseek.retrieval import driver
from poseseek.retrieval.options import Names, SearchKeywords, SearchOptions, Where, name_set
from poseseek.retrieval.plan import Request
from poseseek.retrieval.results import Match, Matches, Track

if TYPE_CHECKING:
    from typing_extensions import Unpack

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

# Smaller recordings are copied when asked for, since each mapping keeps a file open.
_LEAST_MAPPED_BYTES = 1 << 18


class _NameOfPerson(str):
    """A recording's name that also tells which of its people is meant."""

    person: str | None

    def of(self, person: str | None) -> "_NameOfPerson":
        self.person = person
        return self


class Index:
    """Recordings that are stored once and searched often, with the results of `search`.

    Any number of threads and processes may read and write one index. A change is all or nothing,
    and on the disk when its call returns. Every call sees what others have committed, also
    after the folder has been swapped for another index.

    Args:
        path: a folder, or None to keep the index in memory.
        create: whether a missing or empty folder becomes a new index.

    Example:
        >>> import poseseek as ps
        >>> take = ps.synthetic.perform([("wave", 1), ("kick", 1)])
        >>> index = ps.Index()
        >>> index.add(take.recordings["synthetic"], name="monday", metadata={"subject": "s01"})
        ['monday']
        >>> index.search(take.clip(take.gestures[1]), where={"subject": "s01"})[0].recording
        'monday'
    """

    def __init__(self, path: str | PathLike[str] | None = None, *, create: bool = True) -> None:
        self._store = Store(None if path is None else Path(path).expanduser().resolve(), create)

    @property
    def path(self) -> Path | None:
        return self._store.folder

    @property
    def names(self) -> list[str]:
        """In the order of adding. Several people of one recording share its name."""
        return list(dict.fromkeys(row.name for row in self._store.listing()[1]))

    def entries(self, *, include: Names | None = None, where: Where | None = None) -> list[Entry]:
        """What the index holds, filtered as in `search`."""
        state, rows = self._store.listing()
        return [
            Entry(
                row.name,
                row.person,
                row.frames,
                setup.fps,
                setup.skeleton,
                json.loads(row.label.metadata),
            )
            for row in chosen_rows(rows, SearchOptions.of(include=include, where=where))
            for setup in [state.shards[row.shard].setup]
        ]

    def get(self, name: str, person: str | None = None) -> PoseSequence:
        """A recording's poses, read-only, and memory-mapped if long. KeyError if there is none."""
        is_chosen = person is not None or isinstance(name, _NameOfPerson)
        person = getattr(name, "person", None) if person is None else person

        def read(_: object) -> PoseSequence:
            with self._store.database.transaction() as sql:
                state, rows = catalogue.read_state(sql), catalogue.named(sql, name)
            if is_chosen or len(rows) > 1:
                people, rows = [row.person for row in rows], [r for r in rows if r.person == person]
                if people and not rows:
                    raise KeyError(f"{name!r} has the people {people}, got person={person!r}")
            if not rows:
                raise KeyError(f"the index has no recording {name!r}")
            sequence = self._store.sequence(rows[0], state)
            if sequence.joints.nbytes >= _LEAST_MAPPED_BYTES:
                return sequence
            joints = sequence.joints.copy()
            joints.flags.writeable = False
            return sequence.replace(joints=joints, keep_zeros=True)

        name_set([name])
        return self._store.retrying(read)

    def add(
        self,
        recordings: PoseSequence | Iterable[PoseSequence],
        *,
        name: str | None = None,
        metadata: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None,
        replace: bool = False,
        threads: int | None = None,
        client: Any = None,
    ) -> list[str]:
        """Store a recording, or many in one commit, which is much quicker. Returns their names.

        Args:
            name: instead of the recording's own. One without any is numbered, as in "#12".
            metadata: a dict of JSON values, or one for each recording.
            replace: whether a recording of the same name gives way. Otherwise that is an error.
            client: a Dask client, whose workers then write the shards.
        """
        count = _checks.thread_count(threads)
        labelled = _labelled(recordings, name, metadata, self.path)
        with self._store.changing() as change:
            if client is None:
                parts = [self._store.write(labelled, count, change)]
            else:
                folder = cluster.shared_folder(self._store)
                if isinstance(recordings, Iterator):  # which may fill one array again and again
                    labelled = (
                        (s.replace(joints=s.joints.copy(), keep_zeros=True), own)
                        for s, own in labelled
                    )
                runs = cluster.runs(labelled, lambda each: len(each[0]), writer.SHARD_FRAMES)
                parts = list(cluster.write_shards(client, folder, runs, count or 1))
            return self._store.register(change, writer.Written.joined(parts), replace)

    def add_files(
        self,
        paths: Paths,
        *,
        metadata: Mapping[str, Any] | None = None,
        forget_hints: Names = (),
        forget_metadata: Names = (),
        replace: bool = False,
        threads: int | None = None,
        client: Any = None,
        progress: Progress | None = None,
        **hints: "Unpack[FileKeywords]",
    ) -> Added:
        """Add files and folders, named by their paths as given, with `load`'s hints.

        A file that has not changed is skipped, and one that has replaces its earlier recordings.
        One that has been moved is recognised. One that cannot be read is reported in the result,
        and the rest carry on. A file keeps the hints and metadata that are not given again.

        Args:
            forget_hints, forget_metadata: the hints and the keys that these files no longer have.
        """
        given = {hint: value for hint, value in hints.items() if value is not None}
        known = [field.name for field in dataclasses.fields(Hints)]
        unwanted = name_set(forget_hints), name_set(forget_metadata)
        if unknown := sorted({*hints, *unwanted[0]}.difference(known)):
            raise TypeError(f"the hints are {', '.join(known)}, got {unknown[0]!r}")
        Label.of(None, None, metadata)  # which checks it
        adder = FileAdder(
            self._store,
            Amendment(given, unwanted[0]),
            Amendment(plain(metadata or {}), unwanted[1]),
            replace,
            _checks.thread_count(threads),
        )
        return adder.add(paths, client, or_silent(progress))

    def remove(self, names: Names) -> None:
        """Raises KeyError, and removes nothing, if one is unknown. `compact` frees the space."""
        with self._store.changing() as change:
            for name in name_set(names):
                if not (rows := catalogue.named(change.sql, name)):
                    raise KeyError(f"the index has no recording {name!r}")
                change.remove(rows)

    def search(self, query: Sequences, **options: "Unpack[SearchKeywords]") -> Matches:
        """As `poseseek.search` over the recordings in the order of adding, with all its options.

        Args:
            include, exclude: names of recordings to search, and to leave out.
            where: metadata that must be equal, as a dict, or a function of the metadata.
            exact: False scores only the places that look best in the coarse level. In a large
                index that is many times quicker, and may miss a match. Distances are still true.
            client: a Dask client, whose workers then share the shards.
        """
        return self.search_batch([query], **options)[0]

    def search_batch(
        self, queries: Iterable[Sequences], **options: "Unpack[SearchKeywords]"
    ) -> list[Matches]:
        """`search` for each query, in one pass over the index."""
        if isinstance(queries, PoseSequence):
            raise TypeError("queries must be a list, got one PoseSequence; use search for that")
        chosen = SearchOptions.of(**options)
        requests = [Request.of(q, chosen.matching, chosen.counter_examples) for q in queries]
        found = zip(self.run(requests, chosen), requests, strict=True)
        return [Matches(own, request, self, chosen) for own, request in found]

    def run(self, requests: list[Request], options: SearchOptions) -> list[list[Match]]:
        """Do the work of `search_batch`, with arguments that have already been checked."""
        # The search starts again if a shard is compacted away under it.
        chosen = dataclasses.replace(options, progress=rising(options.progress))
        return self._store.retrying(
            lambda state: driver.run(requests, Selection.of(self._store, state, chosen), chosen)
        )

    def track(self, name: str) -> Track:
        """The recording and person that an annotation's name stands for, as matches give them."""
        rows = self._store.listing()[1]
        row = rows[Roster((row.name, row.person) for row in rows).place_of(name)]
        return Track(row.name, row.person, row.id, present_source(row.label, self._store.folder))

    def verify(self, *, progress: Progress | None = None) -> None:
        """Check every checksum. Raises DamagedIndexError, which names all that is damaged."""
        self._store.retrying(lambda _: upkeep.verify(self._store, or_silent(progress)))

    def compact(self, *, threads: int | None = None, progress: Progress | None = None) -> None:
        """Free the space of removed recordings, join small shards, and rebuild unusable caches."""
        upkeep.compact(self._store, _checks.thread_count(threads), or_silent(progress))

    @staticmethod
    def repair(path: str | PathLike[str]) -> Repaired:
        """Rebuild the damaged or lost catalogue of the index in this folder. Nothing is deleted."""
        return repair(Path(path).expanduser().resolve())

    def close(self) -> None:
        """Let go of the catalogue's file. This is optional, and the index stays usable."""
        self._store.database.close()

    def __enter__(self) -> "Index":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        return sum(shard.recordings for shard in self._store.state().shards.values())

    def __iter__(self) -> Iterator[str]:
        """A name for each person, with which `index[name]` gives that person."""
        rows = self._store.listing()[1]
        people = Counter(row.label.name for row in rows)
        return (
            _NameOfPerson(row.name).of(row.person) if people[row.label.name] > 1 else row.name
            for row in rows
        )

    def __contains__(self, name: object) -> bool:
        with self._store.database.transaction() as sql:
            return isinstance(name, str) and bool(catalogue.named(sql, name))

    def __getitem__(self, name: str) -> PoseSequence:
        return self.get(name)

    def recording_of(self, match: Match) -> PoseSequence:
        return self.get(match.recording, match.person)

    def __reduce__(self) -> tuple[Any, ...]:
        """A folder travels as its path, and an index in memory with its recordings."""
        if self.path is not None:
            return functools.partial(Index, create=False), (self.path,)
        entries = self.entries()
        return _filled, (
            [self.get(e.name, e.person) for e in entries],
            [e.metadata for e in entries],
        )

    def __repr__(self) -> str:
        return f"<Index in {self.path or 'memory'}: {len(self):,} recordings>"


def _filled(recordings: list[PoseSequence], metadata: list[dict[str, Any]]) -> Index:
    index = Index()
    index.add(recordings, metadata=metadata)
    return index


def _origin(sequence: PoseSequence, index: Path | None) -> tuple[str | None, Stamp | None]:
    """The file that a sequence is named after, as by `load`, so that its video can be found."""
    if sequence.name and "." in sequence.name and os.path.isfile(sequence.name):
        path = Path(sequence.name).resolve()
        return os.fspath(path), Stamp.of(path, index)
    return None, None


def _labelled(
    recordings: PoseSequence | Iterable[PoseSequence],
    name: str | None,
    metadata: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None,
    index: Path | None,
) -> Iterator[Labelled]:
    """Lazily, so that a generator's recordings need not fit in memory together."""
    if isinstance(recordings, Mapping):
        recordings = [
            one.replace(name=n)
            for n, r in recordings.items()
            for one in as_sequences(r, "recordings")
        ]
    stream = (
        recordings if isinstance(recordings, Iterator) else as_sequences(recordings, "recordings")
    )
    each = None if metadata is None or isinstance(metadata, (Mapping, str)) else iter(metadata)
    for item in stream:
        [sequence] = as_sequences([item], "recordings")
        own = metadata if each is None else next(each, None)
        if each is not None and own is None:
            raise ValueError("metadata must have a dict for each recording, got too few")
        writer.check_storable(sequence)
        called = sequence.name if name is None else str(name)
        yield sequence, Label.of(called, sequence.person, own, *_origin(sequence, index))  # type: ignore[arg-type]
    if each is not None and next(each, None) is not None:
        raise ValueError("metadata must have a dict for each recording, got too many")
