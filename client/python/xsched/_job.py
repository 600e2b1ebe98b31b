"""A job, from the caller's program and options to its result."""
import ctypes
import inspect
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sized
from functools import partial
from io import IOBase
from queue import SimpleQueue
from typing import Any, Literal, ParamSpec, TypeVar

from . import _c
from ._errors import BY_STATUS, InvalidError, SystemCallError
from ._results import Cost, Schedule, TileMap, costs_of
from ._session import DEFAULT, Session
from ._transfers import Columns, Packed, Transfer, as_columns, words_of

Transfers = Iterable[Transfer] | Columns
Snapshot = str | os.PathLike[str] | bytes | bytearray | memoryview
Program = Snapshot | Iterable[Transfers] | Mapping[int, Transfers]
Range = tuple[int, int]

# From the working thread to the waiting one: something to call or to raise, or None at the end.
Event = Callable[[], object] | BaseException | None
Post = Callable[[Event], None]


class Job:
    """A program and its options. Call schedule() or cost(), once.

    program:    a snapshot's path or its bytes, plain or zstd. Or a list of phases, whose ids are
                then 0, 1, and so on; or a dict of phases by id. A phase is Columns or a list of
                Transfer, and does what they would do one after another.
    tile_count: of a program that is given as phases. A snapshot has its own.
    scratch:    (address, bytes) of memory that no tile needs during exchange and that the rows
                may overwrite, or a list with such a pair for each tile.
    labels:     tags for `xschedctl status --by KEY`.
    progress:   is called on the waiting thread with (phases done, all phases), as more are done.
    session:    where to run. By default in the daemon if there is one, or else in this process.

    Each other option is the flag of `xschedctl submit` that has its name.

    Other Python threads run while a job loads or works. Ctrl-C cancels it, as does an exception
    from `progress`.
    """

    def __init__(self, program: Program, *, tile_count: int = _c.MAX_TILES,
                 select_widths: bool = False, effort: Literal["fast", "default", "max"] = "default",
                 objective: Literal["cycles", "size"] = "cycles", keep_transfers: bool = False,
                 max_row_words: int = 0, max_table_bytes: int = 0,
                 scratch: Range | Iterable[Range] | None = None, activities: bool = False,
                 no_cache: bool = False, labels: Mapping[str, object] | None = None,
                 progress: Callable[[int, int], object] | None = None,
                 session: Session | None = None) -> None:
        self._job = (session or DEFAULT)._create_job(_c.number("tile_count", tile_count))
        self._lock = threading.Lock()  # the library lets one thread at a time use a job
        self._has_run = False
        self._set(effort=_c.choice("effort", effort, _c.EFFORTS),
                  objective=_c.choice("objective", objective, _c.OBJECTIVES),
                  select_widths=bool(select_widths), keep_transfers=bool(keep_transfers),
                  max_row_words=max_row_words, max_table_bytes=max_table_bytes,
                  activities=bool(activities), no_cache=bool(no_cache))
        if scratch is not None:
            self._set_scratch(list(scratch))
        for key, value in (labels or {}).items():
            self._change(_c.lib.xsched_job_add_label, _c.text(key), _c.text(str(value)))
        self._progress = progress
        self._add(program)

    def schedule(self) -> Schedule:
        """Schedules all the phases, in parallel. Only verified rows come back."""
        self._wait_for(self._run)
        return Schedule(self._job)

    def cost(self) -> list[Cost]:
        """Estimates each phase, and encodes, verifies and stores nothing."""
        self._wait_for(partial(self._run, cost_only=True))
        return costs_of(self._job)

    def remap(self, pinned: Iterable[int] = ()) -> TileMap:
        """Renumbers the job's tiles so that it takes fewer cycles, as `xschedctl remap` does.

        The `pinned` tiles stay. From here on the job has the new numbers, in its rows too.
        """
        tiles, found = words_of("pinned", pinned), _c.TileMap()
        self._wait_for(lambda _: self._change(_c.lib.xsched_remap, *tiles.buffer_info(), found))
        return TileMap(found.tiles[:_c.lib.xsched_job_tile_count(self._job)],
                       found.cycles_before, found.cycles_after)

    def cancel(self) -> None:
        """From any thread: makes the job raise CancelledError soon, unless it is finishing."""
        _c.lib.xsched_job_cancel(self._job)

    def write_snapshot(self, path: str | os.PathLike[str]) -> None:
        """Writes the transfers for `xschedctl submit` or a bug report, also after a failure."""
        with self._lock:
            if _c.lib.xsched_job_write_file(self._job, _c.text(path)):
                cause = ctypes.get_errno()
                raise SystemCallError(cause, os.strerror(cause), os.fspath(path))

    def _change(self, function: Callable[..., int], *arguments: object) -> None:
        # The library would refuse a second run too, but would then withdraw the first one's rows.
        if self._has_run:
            raise InvalidError("the job has run already")
        status = function(self._job, *arguments)
        if status:
            raise BY_STATUS[status](_c.lib.xsched_job_error(self._job).decode(errors="replace"))

    def _set(self, **options: int) -> None:
        for name, value in options.items():
            self._change(_c.lib.xsched_job_set, _c.OPTIONS[name], _c.number(name, value))

    def _set_scratch(self, given: list[Any]) -> None:
        ranges = [given] if given and not isinstance(given[0], Iterable) else given
        if not all(isinstance(each, Sized) and len(each) == 2 for each in ranges):
            raise InvalidError("scratch must be (address, bytes), or such a pair for each tile")
        words = words_of("scratch", [number for each in ranges for number in each])
        self._change(_c.lib.xsched_job_set_scratch, words.buffer_info()[0], len(ranges))

    def _add(self, program: Program) -> None:
        if isinstance(program, (str, os.PathLike)):
            self._load(_c.lib.xsched_job_load_file, _c.text(program))
        elif isinstance(program, (bytes, bytearray, memoryview)):
            content = bytes(program)
            self._load(_c.lib.xsched_job_load_memory, content, len(content))
        elif isinstance(program, IOBase) or (isinstance(program, dict) and "phases" in program):
            raise TypeError("give a snapshot as its path or its bytes")
        elif isinstance(program, Columns):
            raise TypeError("a program is a list of phases: write [columns]")
        else:
            phases = program if isinstance(program, Mapping) else dict(enumerate(program))
            for phase_id, transfers in phases.items():
                self._add_phase(phase_id, transfers)

    def _load(self, function: Callable[..., int], *arguments: object) -> None:
        self._wait_for(lambda _: self._change(function, *arguments))

    def _add_phase(self, phase_id: int, transfers: Transfers) -> None:
        if isinstance(transfers, Transfer):
            raise TypeError("a program is a list of phases: write [transfers]")
        phase_id = _c.number("a phase's id", phase_id)
        try:
            packed = Packed(transfers if isinstance(transfers, Columns) else as_columns(transfers))
        except InvalidError as error:
            raise InvalidError(f"phase {phase_id}: {error}") from None
        self._change(_c.lib.xsched_job_begin_phase, phase_id)
        self._change(_c.lib.xsched_job_add_columns, packed.struct)

    def _run(self, post: Post, cost_only: bool = False) -> None:
        self._set(cost_only=cost_only)
        if self._progress:
            progress = self._progress
            callback = _c.Progress(lambda _, done, total: post(partial(progress, done, total)))
            self._change(_c.lib.xsched_job_on_progress, callback, None)
        self._change(_c.lib.xsched_job_run)
        self._has_run = True

    def _wait_for(self, work: Callable[[Post], None]) -> None:
        """Works on another thread, because Python takes no signal while this one is in C."""
        if self._job.pid != os.getpid():
            raise InvalidError("the job was made before a fork")
        events: SimpleQueue[Event] = SimpleQueue()
        try:
            threading.Thread(target=self._work, args=(work, events.put), daemon=True).start()
            while event := events.get():
                if isinstance(event, BaseException):
                    raise event
                event()
        except BaseException:
            self.cancel()
            raise

    def _work(self, work: Callable[[Post], None], post: Post) -> None:
        try:
            with self._lock:
                work(post)
            post(None)
        except BaseException as error:
            post(error)


_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _in_one_call(make: Callable[_Arguments, Job],
                 finish: Callable[[Job], _Result]) -> Callable[_Arguments, _Result]:
    """A function with the arguments of Job, for type checkers and for help() alike."""
    def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        return finish(make(*arguments, **options))

    call.__name__ = call.__qualname__ = finish.__name__
    call.__doc__ = f"{finish.__doc__}\n\nThe arguments are those of xsched.Job."
    result = inspect.signature(finish).return_annotation
    setattr(call, "__signature__", inspect.signature(make).replace(return_annotation=result))
    return call


schedule = _in_one_call(Job, Job.schedule)
cost = _in_one_call(Job, Job.cost)
