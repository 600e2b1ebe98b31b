use crate::{c_path, c_text, ffi, owned_text};
use crate::{Error, ErrorKind, Options, Result, Schedule, Session, MAX_TILES};
use std::any::Any;
use std::io;
use std::os::raw::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::ptr::NonNull;
use std::sync::Arc;

/// How many bits of a transfer move in a cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Width {
    /// One word.
    #[default]
    Word32 = 0,
    /// Two. It needs even `words`, 8-byte aligned addresses, and whole pairs of receivers.
    Paired64 = 1,
}

/// A receiver of a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Destination {
    /// The tile.
    pub tile: u32,
    /// Where it writes the first word.
    pub address: u32,
}

/// A copy from one tile to one or more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer<'a> {
    /// The tile that sends.
    pub source: u32,
    /// One, or one for each iteration of a Repeat loop. A shorter list keeps its last address.
    pub source_addresses: &'a [u32],
    /// Distinct tiles, in any order. The source may be one of them if there is another.
    pub destinations: &'a [Destination],
    /// Of 4 bytes, at either width.
    pub words: u32,
    /// With [`Options::select_widths`], the scheduler chooses in its place.
    pub width: Width,
}

/// What a phase costs. From [`Job::cost`], the cycles and the words are estimates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Cost {
    /// The phase's id.
    pub phase: u32,
    /// How long it lasts.
    pub event_cycles: u32,
    /// No schedule with these options is shorter.
    pub lower_bound_cycles: u32,
    /// Over all tiles.
    pub row_words: u32,
}

/// New numbers for the tiles, from [`Job::remap`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileMap {
    /// By old number, the new one.
    pub tiles: Vec<u32>,
    /// Of all phases together, with the old numbers.
    pub cycles_before: u64,
    /// With the new ones. It is never more.
    pub cycles_after: u64,
}

/// Owns the C job, for the `Job`, its `Schedule` and its `Canceller`s.
#[derive(Debug)]
pub(crate) struct Handle {
    raw: NonNull<ffi::Job>,
    _session: Session,
}

// SAFETY: a job is tied to no thread.
unsafe impl Send for Handle {}
// SAFETY: only `Job::change` changes a job, through `&mut`, and never once it has run. A `Schedule`
// exists only from then on, and cancelling is safe at any time.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) fn raw(&self) -> *mut ffi::Job {
        self.raw.as_ptr()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this is the last reference, and the session is dropped afterwards.
        unsafe { ffi::xsched_job_free(self.raw()) }
    }
}

/// Ends a job from any thread.
#[derive(Clone, Debug)]
pub struct Canceller(Arc<Handle>);

impl Canceller {
    /// Makes the job fail soon with [`ErrorKind::Cancelled`], whether it has begun or not, unless
    /// it is finishing anyway.
    pub fn cancel(&self) {
        // SAFETY: the job is alive, and this call is safe on any thread.
        unsafe { ffi::xsched_job_cancel(self.0.raw()) }
    }
}

/// Some phases, which are described and then run once. After a failure, every call returns it.
#[derive(Debug)]
pub struct Job {
    handle: Arc<Handle>,
    has_run: bool,
}

impl Job {
    pub(crate) fn new(session: &Session, tile_count: u32, options: &Options) -> Result<Self> {
        // SAFETY: the handle keeps the session alive.
        let raw = unsafe { ffi::xsched_job_create(session.raw(), tile_count) };
        let handle = Handle {
            raw: NonNull::new(raw).ok_or_else(Error::no_memory)?,
            _session: session.clone(),
        };
        let mut job = Self {
            handle: Arc::new(handle),
            has_run: false,
        };
        for (option, value) in options.settings() {
            // SAFETY: the library checks both numbers.
            unsafe { job.change(|raw| ffi::xsched_job_set(raw, option, value)) }?;
        }
        let (ranges, count) = (options.scratch.as_ptr(), options.scratch.len());
        // SAFETY: the ranges outlive the call, which copies them.
        unsafe { job.change(|raw| ffi::xsched_job_set_scratch(raw, ranges, count)) }?;
        for (key, value) in &options.labels {
            let (key, value) = (c_text(key.as_bytes())?, c_text(value.as_bytes())?);
            // SAFETY: both are C strings, which are copied.
            unsafe {
                job.change(|raw| ffi::xsched_job_add_label(raw, key.as_ptr(), value.as_ptr()))
            }?;
        }
        Ok(job)
    }

    /// The one way to a call that writes to the job.
    fn change(&mut self, call: impl FnOnce(*mut ffi::Job) -> ffi::Status) -> Result<()> {
        // The library would refuse too, but by a write, while other threads may read the schedule.
        if self.has_run {
            return Err(Error::new(ErrorKind::Invalid, "the job has run already"));
        }
        let status = call(self.handle.raw());
        if status == ffi::OK {
            return Ok(());
        }
        // SAFETY: the job owns a C string.
        let message = unsafe { owned_text(ffi::xsched_job_error(self.handle.raw())) };
        Err(Error::new(ErrorKind::of(status), message))
    }

    /// Ends the phase before, if any. Ids are unique within a job.
    pub fn begin_phase(&mut self, id: u32) -> Result<()> {
        // SAFETY: the job is alive.
        unsafe { self.change(|raw| ffi::xsched_job_begin_phase(raw, id)) }
    }

    /// Checks a transfer and copies it to the end of the current phase. A phase does what its
    /// transfers would do one after another, in that order.
    pub fn add(&mut self, transfer: Transfer<'_>) -> Result<()> {
        // A count that saturates is still within its slice, and the library refuses it.
        let count = |length| u32::try_from(length).unwrap_or(u32::MAX);
        let transfer = ffi::Transfer {
            source: transfer.source,
            words: transfer.words,
            width: transfer.width as u32,
            source_address_count: count(transfer.source_addresses.len()),
            source_addresses: transfer.source_addresses.as_ptr(),
            destination_count: count(transfer.destinations.len()),
            destinations: transfer.destinations.as_ptr(),
        };
        // SAFETY: the arrays outlive the call, which copies them.
        unsafe { self.change(|raw| ffi::xsched_job_add_transfers(raw, &transfer, 1)) }
    }

    /// Adds all the phases of a snapshot, plain or zstd. A job that has no phase yet takes the
    /// snapshot's tile count. For any other the two must be equal.
    pub fn load_file(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = c_path(path.as_ref())?;
        // SAFETY: the path is a C string.
        unsafe { self.change(|raw| ffi::xsched_job_load_file(raw, path.as_ptr())) }
    }

    /// As [`Job::load_file`], from a snapshot's bytes.
    pub fn load_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let (start, size) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: the bytes outlive the call.
        unsafe { self.change(|raw| ffi::xsched_job_load_memory(raw, start, size)) }
    }

    /// Writes the transfers that the job has accepted as a snapshot, for `xschedctl submit` or for
    /// a bug report. It works at any time, also after a failure.
    pub fn write_snapshot(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let name = c_path(path)?;
        // SAFETY: the name is a C string, and the job is only read.
        let status = unsafe { ffi::xsched_job_write_file(self.handle.raw(), name.as_ptr()) };
        if status == ffi::OK {
            return Ok(());
        }
        let cause = io::Error::last_os_error();
        let message = format!("{}: {cause}", path.display());
        Err(Error::new(ErrorKind::of(status), message))
    }

    /// How many tiles the job has.
    pub fn tile_count(&self) -> u32 {
        // SAFETY: the job is only read.
        unsafe { ffi::xsched_job_tile_count(self.handle.raw()) }
    }

    /// For another thread, or a progress function, to end this job with.
    pub fn canceller(&self) -> Canceller {
        Canceller(self.handle.clone())
    }

    /// Renumbers the job's tiles so that it takes fewer cycles, as `xschedctl remap` does. The
    /// `pinned` tiles stay. From here on the job has the new numbers, in its rows too.
    pub fn remap(&mut self, pinned: &[u32]) -> Result<TileMap> {
        let mut map = ffi::TileMap {
            cycles_before: 0,
            cycles_after: 0,
            tiles: [0; MAX_TILES as usize],
        };
        // SAFETY: the list and the map outlive the call.
        unsafe {
            self.change(|raw| ffi::xsched_remap(raw, pinned.as_ptr(), pinned.len(), &mut map))
        }?;
        Ok(TileMap {
            tiles: map.tiles[..self.tile_count() as usize].to_vec(),
            cycles_before: map.cycles_before,
            cycles_after: map.cycles_after,
        })
    }

    /// Schedules all the phases, in parallel, and waits. Only verified rows come back.
    pub fn run(&mut self) -> Result<Schedule> {
        // SAFETY: the job is alive.
        let result = unsafe { self.change(|raw| ffi::xsched_job_run(raw)) };
        self.has_run |= result.is_ok();
        result.map(|()| Schedule::of(self.handle.clone()))
    }

    /// As [`Job::run`]. When more phases are done, it calls `progress` on this thread, with their
    /// number and the number of all. A panic there cancels the job, and is then passed on.
    pub fn run_with_progress(
        &mut self,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Schedule> {
        let mut watcher = Watcher {
            progress: &mut progress,
            canceller: self.canceller(),
            panic: None,
        };
        let context = (&mut watcher as *mut Watcher<'_>).cast();
        // SAFETY: only the run below calls `watch`, since a job runs at most once.
        unsafe { self.change(|raw| ffi::xsched_job_on_progress(raw, watch, context)) }?;
        let result = self.run();
        match watcher.panic {
            Some(payload) => panic::resume_unwind(payload),
            None => result,
        }
    }

    /// In place of [`Job::run`]: estimates each phase, and encodes, verifies and stores nothing.
    pub fn cost(&mut self) -> Result<Vec<Cost>> {
        // SAFETY: the job is alive.
        unsafe { self.change(|raw| ffi::xsched_job_set(raw, ffi::OPTION_COST_ONLY, 1)) }?;
        Ok(self.run()?.costs())
    }
}

struct Watcher<'a> {
    progress: &'a mut dyn FnMut(usize, usize),
    canceller: Canceller,
    panic: Option<Box<dyn Any + Send>>,
}

/// A panic must not unwind through C.
extern "C" fn watch(context: *mut c_void, phases_done: usize, phase_count: usize) {
    // SAFETY: `run_with_progress` lent its watcher, and is waiting on this thread.
    let watcher = unsafe { &mut *context.cast::<Watcher<'_>>() };
    if watcher.panic.is_some() {
        return;
    }
    let call = AssertUnwindSafe(|| (watcher.progress)(phases_done, phase_count));
    if let Err(payload) = panic::catch_unwind(call) {
        watcher.panic = Some(payload);
        watcher.canceller.cancel();
    }
}
