"""Where jobs run, and who owns the library's sessions and jobs."""
import os
import weakref
from typing import Literal, NoReturn

from . import _c
from ._errors import NoMemoryError

Mode = Literal["daemon", "in-process", "daemon-or-in-process", "start-daemon"]


class Handle:
    """A C object, which is freed with the last reference to this, and before its `owner`."""

    def __init__(self, address: int | None, free: str, owner: "Handle | None" = None) -> None:
        if not address:
            raise NoMemoryError("out of memory")
        self._as_parameter_ = address
        self.pid = os.getpid()
        # Not at exit, when a thread that Ctrl-C left behind may still be using it.
        weakref.finalize(self, self._free, free, address, self.pid, owner).atexit = False

    def __reduce__(self) -> NoReturn:
        raise TypeError("jobs and rows live in the library, and cannot be pickled or deep-copied")

    @staticmethod
    def _free(free: str, address: int, pid: int, owner: object) -> None:
        if pid == os.getpid():  # a child of fork() would wait for threads that it does not have
            getattr(_c.lib, free)(address)


class Session:
    """Keeps connections and worker threads from one job to the next. Threads may share it.

    mode:    "daemon" runs jobs in xschedd, with its cache, and "in-process" on threads of this
             process. "daemon-or-in-process" uses a daemon if there is one. "start-daemon" does as
             xschedctl: unless a socket is named, it first starts the xschedd on PATH if need be.
    socket:  the daemon's. By default it is found as xschedctl finds it.
    workers: threads for jobs in process, or 0 for one a core.
    """

    def __init__(self, mode: Mode = "daemon-or-in-process", *,
                 socket: str | os.PathLike[str] | None = None, workers: int = 0) -> None:
        self.__setstate__((_c.choice("mode", mode, _c.MODES),
                           None if socket is None else _c.text(socket),
                           _c.number("workers", workers)))

    def __getstate__(self) -> tuple[int, bytes | None, int]:
        return self._arguments

    def __setstate__(self, arguments: tuple[int, bytes | None, int]) -> None:
        """A copy, such as multiprocessing sends to a worker, is a new session like this one."""
        self._arguments = arguments
        self._handle = self._open()

    def _open(self) -> Handle:
        return Handle(_c.lib.xsched_session_create(*self._arguments), "xsched_session_free")

    def _create_job(self, tile_count: int) -> Handle:
        if self._handle.pid != os.getpid():
            self._handle = self._open()
        session = self._handle
        return Handle(_c.lib.xsched_job_create(session, tile_count), "xsched_job_free", session)


DEFAULT = Session()
