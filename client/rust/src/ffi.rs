//! What the crate uses of `xsched.h`, which says what each call needs and promises.

use crate::{Activity, Cost, Destination, Scratch, TableBytes, MAX_TILES};
use std::os::raw::{c_char, c_int, c_void};

pub type Status = c_int;
pub const OK: Status = 0;

pub const WHOLE_JOB: usize = usize::MAX;

pub const OPTION_EFFORT: c_int = 0;
pub const OPTION_OBJECTIVE: c_int = 1;
pub const OPTION_SELECT_WIDTHS: c_int = 2;
pub const OPTION_KEEP_TRANSFERS: c_int = 3;
pub const OPTION_MAX_ROW_WORDS: c_int = 4;
pub const OPTION_NO_CACHE: c_int = 5;
pub const OPTION_ACTIVITIES: c_int = 6;
pub const OPTION_COST_ONLY: c_int = 7;
pub const OPTION_MAX_TABLE_BYTES: c_int = 8;

pub const FIGURE_COUNT: u32 = 1;
pub const FIGURE_MILLISECONDS: u32 = 2;
pub const FIGURE_BOOLEAN: u32 = 3;
pub const FIGURE_TEXT: u32 = 4;

#[repr(C)]
pub struct Session([u8; 0]);

#[repr(C)]
pub struct Job([u8; 0]);

#[repr(C)]
pub struct Transfer {
    pub source: u32,
    pub words: u32,
    pub width: u32,
    pub source_address_count: u32,
    pub source_addresses: *const u32,
    pub destination_count: u32,
    pub destinations: *const Destination,
}

#[repr(C)]
pub struct Rows {
    pub phase: u32,
    pub tile_count: u32,
    pub iterations: u32,
    pub event_cycles: u32,
    pub lower_bound_cycles: u32,
    pub reused: u32,
    pub fingerprint: u64,
    pub tile_event_cycles: *const u32,
    pub incoming_bases: *const u32,
    pub row_starts: *const u32,
    pub words: *const u32,
    pub patch_starts: *const u32,
    pub patch_offsets: *const u32,
    pub patch_values: *const u32,
    pub activity_starts: *const u32,
    pub activities: *const Activity,
}

#[repr(C)]
pub struct Figure {
    pub kind: u32,
    pub number: f64,
    pub text: [c_char; 64],
}

#[repr(C)]
pub struct TileMap {
    pub cycles_before: u64,
    pub cycles_after: u64,
    pub tiles: [u32; MAX_TILES as usize],
}

pub type Progress = extern "C" fn(context: *mut c_void, phases_done: usize, phase_count: usize);

extern "C" {
    pub fn xsched_version() -> *const c_char;
    pub fn xsched_session_create(mode: c_int, socket: *const c_char, workers: u32) -> *mut Session;
    pub fn xsched_session_free(session: *mut Session);

    pub fn xsched_job_create(session: *mut Session, tile_count: u32) -> *mut Job;
    pub fn xsched_job_free(job: *mut Job);
    pub fn xsched_job_set(job: *mut Job, option: c_int, value: u32) -> Status;
    pub fn xsched_job_set_scratch(job: *mut Job, ranges: *const Scratch, count: usize) -> Status;
    pub fn xsched_job_add_label(job: *mut Job, key: *const c_char, value: *const c_char) -> Status;
    pub fn xsched_job_on_progress(job: *mut Job, call: Progress, context: *mut c_void) -> Status;
    pub fn xsched_job_begin_phase(job: *mut Job, id: u32) -> Status;
    pub fn xsched_job_add_transfers(job: *mut Job, list: *const Transfer, count: usize) -> Status;
    pub fn xsched_job_load_file(job: *mut Job, path: *const c_char) -> Status;
    pub fn xsched_job_load_memory(job: *mut Job, bytes: *const c_void, size: usize) -> Status;
    pub fn xsched_job_write_file(job: *const Job, path: *const c_char) -> Status;
    pub fn xsched_job_tile_count(job: *const Job) -> u32;
    pub fn xsched_job_phase_count(job: *const Job) -> usize;
    pub fn xsched_remap(job: *mut Job, pins: *const u32, count: usize, map: *mut TileMap)
        -> Status;
    pub fn xsched_job_run(job: *mut Job) -> Status;
    pub fn xsched_job_cancel(job: *mut Job);
    pub fn xsched_job_error(job: *const Job) -> *const c_char;
    pub fn xsched_job_notice(job: *const Job) -> *const c_char;

    pub fn xsched_job_rows(job: *const Job, index: usize) -> *const Rows;
    pub fn xsched_job_table_bytes(job: *const Job, tiles: *mut TableBytes) -> Status;
    pub fn xsched_job_cost(job: *const Job, index: usize) -> *const Cost;
    pub fn xsched_job_figure(job: *const Job, index: usize, name: *const c_char) -> Figure;
    pub fn xsched_job_figure_name(job: *const Job, index: usize, n: usize) -> *const c_char;
}
