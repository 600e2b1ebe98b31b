use crate::ffi;
use std::fmt;

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What sort of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad transfer, snapshot or argument, or a call out of order.
    Invalid,
    /// Valid, but past a limit, such as [`Options::max_row_words`](crate::Options::max_row_words).
    Limit,
    /// An allocation failed, here or in the daemon.
    NoMemory,
    /// A system call failed.
    System,
    /// A [`Canceller`](crate::Canceller) ended the job.
    Cancelled,
    /// No daemon could be reached, or it was lost.
    NoDaemon,
    /// A fault in xsched, such as rows that its verifier refused.
    Internal,
}

impl ErrorKind {
    pub(crate) fn of(status: ffi::Status) -> Self {
        match status {
            1 => Self::Invalid,
            2 => Self::Limit,
            3 => Self::NoMemory,
            4 => Self::System,
            5 => Self::Cancelled,
            6 => Self::NoDaemon,
            _ => Self::Internal,
        }
    }
}

/// A failure. It displays as one line that names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    pub(crate) fn no_memory() -> Self {
        Self::new(ErrorKind::NoMemory, "out of memory")
    }

    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
