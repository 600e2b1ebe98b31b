"""An exception for each xsched_status."""


class Error(Exception):
    """A failure. Its text is one line that names the place and the cause."""


class InvalidError(Error, ValueError):
    """A bad transfer, snapshot or argument, or a call out of order."""


class LimitError(Error):
    """Valid, but past a limit, such as max_row_words."""


class NoMemoryError(Error, MemoryError):
    """An allocation failed, here or in the daemon."""


class SystemCallError(Error, OSError):
    """A file could not be read or written, or another system call failed."""


class CancelledError(Error):
    """Job.cancel() ended the job."""


class NoDaemonError(Error):
    """No daemon could be reached, or it was lost."""


class InternalError(Error):
    """A fault in xsched, such as rows that its verifier refused."""


BY_STATUS: dict[int, type[Error]] = {
    1: InvalidError, 2: LimitError, 3: NoMemoryError, 4: SystemCallError, 5: CancelledError,
    6: NoDaemonError, 7: InternalError,
}
