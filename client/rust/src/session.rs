use crate::{c_path, ffi, Error, Job, Options, Result};
use std::path::Path;
use std::ptr::{self, NonNull};
use std::sync::Arc;

/// Where a session's jobs run. The rows are the same wherever that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// In xschedd, with its cache.
    Daemon = 0,
    /// On the session's own threads, with no cache.
    InProcess = 1,
    /// In process for each job that finds no daemon, or loses it.
    DaemonOrInProcess = 2,
    /// As xschedctl. If a socket is named, this is `Daemon`. If not, it is `DaemonOrInProcess`, but
    /// a job that finds no daemon first starts the `xschedd` on `PATH`.
    StartDaemon = 3,
}

#[derive(Debug)]
struct Handle(NonNull<ffi::Session>);

// SAFETY: any number of threads may share a session.
unsafe impl Send for Handle {}
// SAFETY: likewise.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: each job holds a reference to this, so none is left.
        unsafe { ffi::xsched_session_free(self.0.as_ptr()) }
    }
}

/// Keeps connections and worker threads from one job to the next. Make one for a whole build, and
/// share or clone it between threads. A child of `fork()` must not use its parent's.
#[derive(Clone, Debug)]
pub struct Session(Arc<Handle>);

impl Session {
    /// A session that finds the daemon as xschedctl does, and has a worker for each core.
    pub fn new(mode: Mode) -> Result<Self> {
        Self::with(mode, None, 0)
    }

    /// Names the daemon's socket, or the number of threads for jobs in process (0 for one a core).
    pub fn with(mode: Mode, socket: Option<&Path>, workers: u32) -> Result<Self> {
        let socket = socket.map(c_path).transpose()?;
        let socket = socket.as_ref().map_or(ptr::null(), |path| path.as_ptr());
        // SAFETY: the socket is NULL or a C string, which is copied.
        let raw = unsafe { ffi::xsched_session_create(mode as _, socket, workers) };
        let raw = NonNull::new(raw).ok_or_else(Error::no_memory)?;
        Ok(Self(Arc::new(Handle(raw))))
    }

    /// An empty job for `tile_count` tiles, 1 to [`MAX_TILES`](crate::MAX_TILES).
    pub fn job(&self, tile_count: u32, options: &Options) -> Result<Job> {
        Job::new(self, tile_count, options)
    }

    /// A job that holds the phases of a snapshot file, plain or zstd.
    pub fn load(&self, path: impl AsRef<Path>, options: &Options) -> Result<Job> {
        let mut job = self.job(crate::MAX_TILES, options)?;
        job.load_file(path)?;
        Ok(job)
    }

    pub(crate) fn raw(&self) -> *mut ffi::Session {
        self.0 .0.as_ptr()
    }
}
