"""What a job gives. Buffers are read-only views of the library's arrays, and keep them alive."""
import ctypes
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple, TypeVar, overload

from . import _c
from ._errors import NoMemoryError
from ._session import Handle

Figures = dict[str, int | float | bool | str]
_Item = TypeVar("_Item")


class Cost(NamedTuple):
    """What a phase costs. From cost(), the cycles and the words are estimates."""
    phase: int
    event_cycles: int
    lower_bound_cycles: int
    row_words: int


class ActivityKind(IntEnum):
    SEND = 0
    RECEIVE = 1
    PARTNER_BUSY = 2  # the tile lends its lane to its partner's paired message


class Activity(NamedTuple):
    """One message at one tile, in the first iteration. `transfer` is an index into the phase."""
    transfer: int
    kind: ActivityKind
    start_cycle: int
    end_cycle: int
    memory_end_cycle: int
    address: int
    words: int


class Patch(NamedTuple):
    """Before iteration i of a Repeat loop, the row's word at `word_offset` is set to values[i]."""
    word_offset: int
    values: memoryview


class TableBytes(NamedTuple):
    """What one tile needs for all phases: rows, once equal ones are shared, and patch values."""
    rows: int
    patches: int


class TileMap(NamedTuple):
    """tiles[old] is a tile's new number. The cycles are of all phases together."""
    tiles: list[int]
    cycles_before: int
    cycles_after: int


def costs_of(job: Handle) -> list[Cost]:
    return [Cost(*_c.lib.xsched_job_cost(job, index)[:len(Cost._fields)])
            for index in range(_c.lib.xsched_job_phase_count(job))]


def _figure_value(figure: _c.Figure) -> int | float | bool | str:
    values: dict[int, int | float | bool | str] = {
        _c.FIGURE_COUNT: int(figure.number), _c.FIGURE_MILLISECONDS: figure.number,
        _c.FIGURE_BOOLEAN: bool(figure.number), _c.FIGURE_TEXT: figure.text.decode()}
    return values[figure.kind]


def _figures(job: Handle, index: int) -> Figures:
    figures: Figures = {}
    for n in count():
        if not (name := _c.lib.xsched_job_figure_name(job, index, n)):
            break
        figures[name.decode()] = _figure_value(_c.lib.xsched_job_figure(job, index, name))
    return figures


def _by_tile(items: list[_Item], starts: memoryview) -> list[list[_Item]]:
    return [items[first:end] for first, end in pairwise(starts)]


class Phase:
    """What to load onto the tiles for one phase. Its lists and buffers go by tile.

    id:                 as it was given.
    event_cycles:       the horizon: how long the phase lasts.
    lower_bound_cycles: no schedule with these options is shorter.
    iterations:         the length of the longest list of source addresses, or 1.
    reused:             whether the schedule was not computed for this phase.
    fingerprint:        of rows, bases and patches: the 16 hex digits that xschedctl prints.
    words, row_starts:  tile t's row is words[row_starts[t]:row_starts[t + 1]].
    """

    def __init__(self, job: Handle, index: int) -> None:
        rows = _c.lib.xsched_job_rows(job, index).contents
        self._job, self._index, self._rows = job, index, rows
        self.id: int = rows.phase
        self.tile_count: int = rows.tile_count
        self.event_cycles: int = rows.event_cycles
        self.lower_bound_cycles: int = rows.lower_bound_cycles
        self.iterations: int = rows.iterations
        self.reused = bool(rows.reused)
        self.fingerprint = f"{rows.fingerprint:016x}"
        self.tile_event_cycles = self._view(rows.tile_event_cycles, self.tile_count)
        self.incoming_bases = self._view(rows.incoming_bases, self.tile_count)
        self.row_starts = self._view(rows.row_starts, self.tile_count + 1)
        self.words = self._view(rows.words, self.row_starts[-1])

    def __repr__(self) -> str:
        return f"<Phase {self.id}: {self.event_cycles} cycles, {len(self.words)} row words>"

    def _view(self, address: int, length: int) -> memoryview:
        if length == 0:
            return memoryview(b"").cast("I")
        items = (ctypes.c_uint32 * length).from_address(address)
        setattr(items, "owner", self._job)
        return memoryview(items).cast("B").cast("I").toreadonly()

    @cached_property
    def programs(self) -> list[memoryview]:
        """The rows."""
        return [self.words[first:end] for first, end in pairwise(self.row_starts)]

    @cached_property
    def active(self) -> list[bool]:
        """False where the row is only `return`."""
        return [end - first > 1 for first, end in pairwise(self.row_starts)]

    @cached_property
    def repeat_patches(self) -> list[list[Patch]]:
        starts, step = self._view(self._rows.patch_starts, self.tile_count + 1), self.iterations
        offsets = self._view(self._rows.patch_offsets, starts[-1])
        values = self._view(self._rows.patch_values, starts[-1] * step)
        return _by_tile([Patch(offset, values[i * step:(i + 1) * step])
                         for i, offset in enumerate(offsets)], starts)

    @cached_property
    def activities(self) -> list[list[Activity]]:
        """In order of start. All are empty without activities=True."""
        if not self._rows.activity_starts:
            return [[] for _ in range(self.tile_count)]
        starts = self._view(self._rows.activity_starts, self.tile_count + 1)
        size = len(Activity._fields)
        words = self._view(self._rows.activities, starts[-1] * size)
        records = zip(*(words[field::size] for field in range(size)))
        return _by_tile([Activity(transfer, ActivityKind(kind), *rest)
                         for transfer, kind, *rest in records], starts)

    @cached_property
    def figures(self) -> Figures:
        """All that the report of `xschedctl submit` says of the phase, under its keys."""
        return _figures(self._job, self._index)


class Schedule(Sequence[Phase]):
    """The verified rows of a job: a sequence of its phases, in the order given.

    notice: one line on trouble that did not stop the job, such as why it ran in process, or "".
    """

    def __init__(self, job: Handle) -> None:
        self._job = job
        self._phases = [Phase(job, index) for index in range(_c.lib.xsched_job_phase_count(job))]
        self.notice: str = _c.lib.xsched_job_notice(job).decode(errors="replace")

    def __len__(self) -> int:
        return len(self._phases)

    @overload
    def __getitem__(self, index: int) -> Phase: ...
    @overload
    def __getitem__(self, index: slice) -> list[Phase]: ...

    def __getitem__(self, index: int | slice) -> Phase | list[Phase]:
        return self._phases[index]

    def __repr__(self) -> str:
        return f"<Schedule of {len(self)} phases: {self.event_cycles} cycles>"

    @property
    def event_cycles(self) -> int:
        """Of all phases together."""
        return sum(phase.event_cycles for phase in self._phases)

    @cached_property
    def figures(self) -> Figures:
        """What the report says of all phases together, such as "maximumTableBytes"."""
        return _figures(self._job, _c.WHOLE_JOB)

    @cached_property
    def table_bytes(self) -> list[TableBytes]:
        """By tile."""
        tiles = (ctypes.c_uint64 * 2 * _c.lib.xsched_job_tile_count(self._job))()
        if _c.lib.xsched_job_table_bytes(self._job, tiles):
            raise NoMemoryError("out of memory")
        return [TableBytes(*tile) for tile in tiles]
