//! Schedules the exchange phases of a Graphcore IPU program: transfers in, verified rows out.
//!
//! ```
//! use xsched::{Destination, Mode, Options, Session, Transfer, Width};
//!
//! let session = Session::new(Mode::InProcess)?;
//! let options = Options { select_widths: true, ..Options::default() };
//! let mut job = session.job(4, &options)?;
//! job.begin_phase(0)?;
//! job.add(Transfer {
//!     source: 0,
//!     source_addresses: &[0x50000],
//!     destinations: &[Destination { tile: 2, address: 0x80000 }],
//!     words: 64,
//!     width: Width::Word32,
//! })?;
//!
//! let schedule = job.run()?;
//! for phase in schedule.phases() {
//!     assert!(phase.event_cycles >= 64);
//!     assert_eq!(phase.active, [true, false, true, false]);
//!     println!("tile 0 runs {:08x?}", phase.programs[0]);
//! }
//! # Ok::<(), xsched::Error>(())
//! ```
//!
//! A planner that weighs many layouts calls [`Job::cost`] in place of [`Job::run`].
//!
//! Tiles are logical, addresses are in bytes, and a word has 4 bytes. The crate is a thin layer
//! over libxsched, which it builds and links statically.

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod error;
mod ffi;
mod job;
mod options;
mod schedule;
mod session;

pub use error::{Error, ErrorKind, Result};
pub use job::{Canceller, Cost, Destination, Job, TileMap, Transfer, Width};
pub use options::{Effort, Objective, Options, Scratch};
pub use schedule::{Activity, ActivityKind, Figure, Figures, Patch, Phase, Schedule, TableBytes};
pub use session::{Mode, Session};

use std::ffi::{CStr, CString};
use std::os::raw::c_char;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// How many tiles an IPU has.
pub const MAX_TILES: u32 = 1472;

/// The release of the library inside, such as `0.2.0`.
pub fn version() -> String {
    // SAFETY: the string is static.
    unsafe { owned_text(ffi::xsched_version()) }
}

/// # Safety
/// `text` must be a C string.
unsafe fn owned_text(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

fn c_text(text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| {
        let text = String::from_utf8_lossy(text);
        Error::new(ErrorKind::Invalid, format!("{text:?} holds a NUL"))
    })
}

fn c_path(path: &Path) -> Result<CString> {
    c_text(path.as_os_str().as_bytes())
}
