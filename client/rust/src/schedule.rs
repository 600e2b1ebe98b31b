use crate::job::Handle;
use crate::{ffi, owned_text, Cost, Error, Result};
use std::collections::BTreeMap;
use std::slice;
use std::sync::Arc;
use std::time::Duration;

/// What a tile does for a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ActivityKind {
    /// It sends it.
    Send = 0,
    /// It receives it.
    Receive = 1,
    /// It lends its lane to its partner's paired message.
    PartnerBusy = 2,
}

/// One message at one tile, in the first iteration. A transfer that was split has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Activity {
    /// The transfer's index in the phase, as it was added.
    pub transfer: u32,
    /// The tile's part in it.
    pub kind: ActivityKind,
    /// The first cycle.
    pub start_cycle: u32,
    /// The cycle after the last.
    pub end_cycle: u32,
    /// When its memory element is free again.
    pub memory_end_cycle: u32,
    /// Where the message starts in this tile's memory.
    pub address: u32,
    /// The message's length.
    pub words: u32,
}

/// A word of a row that changes in each iteration of a Repeat loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patch<'a> {
    /// Its index in the row.
    pub word_offset: u32,
    /// What to set it to before each iteration.
    pub values: &'a [u32],
}

/// What to load onto the tiles for one phase. Its lists go by tile, and borrow the [`Schedule`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Phase<'a> {
    /// The id that it was begun with.
    pub id: u32,
    /// The rows.
    pub programs: Vec<&'a [u32]>,
    /// False where the row is only `return`.
    pub active: Vec<bool>,
    /// The horizon: how long the phase lasts.
    pub event_cycles: u32,
    /// How long each row lasts.
    pub tile_event_cycles: &'a [u32],
    /// The address that each tile's receive pointers are relative to.
    pub incoming_bases: &'a [u32],
    /// The words that change between iterations.
    pub repeat_patches: Vec<Vec<Patch<'a>>>,
    /// In order of start. All are empty without [`Options::activities`](crate::Options::activities).
    pub activities: Vec<&'a [Activity]>,
    /// The length of the longest list of source addresses, or 1.
    pub iterations: u32,
    /// No schedule with these options is shorter.
    pub lower_bound_cycles: u32,
    /// Whether the schedule was not computed for this phase.
    pub reused: bool,
    /// Of rows, bases and patches. `xschedctl` prints it as `{:016x}`.
    pub fingerprint: u64,
    /// All that the report says of the phase.
    pub figures: Figures,
}

/// The memory that one tile needs for all of a job's phases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct TableBytes {
    /// Once equal rows share storage. The largest is the report's `maximumTableBytes`.
    pub rows: u64,
    /// The values of Repeat patches, which need room as well.
    pub patches: u64,
}

/// A value of the report of `xschedctl submit`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Figure {
    /// Cycles, words, bytes or things.
    Count(u64),
    /// What the report gives in milliseconds.
    Time(Duration),
    /// `true` or `false`.
    Boolean(bool),
    /// A name or a fingerprint.
    Text(String),
}

/// Figures under their keys in the report, such as `rowWords`.
pub type Figures = BTreeMap<String, Figure>;

/// The verified rows of a job. It owns them, and may outlive the job and the session.
#[derive(Clone, Debug)]
pub struct Schedule(Arc<Handle>);

impl Schedule {
    /// The job must have run well. Nothing changes it from then on, so any thread may read it.
    pub(crate) fn of(job: Arc<Handle>) -> Self {
        Self(job)
    }

    /// The phases, in the order in which they were added.
    pub fn phases(&self) -> impl ExactSizeIterator<Item = Phase<'_>> {
        (0..self.phase_count()).map(|index| self.phase(index).expect("each phase has rows"))
    }

    /// The phase that was added `index`th, from 0.
    pub fn phase(&self, index: usize) -> Option<Phase<'_>> {
        // SAFETY: the rows are NULL, or last as long as the job.
        let rows = unsafe { ffi::xsched_job_rows(self.0.raw(), index).as_ref() }?;
        // SAFETY: they are the library's.
        Some(unsafe { view(rows, self.figures_at(index)) })
    }

    /// The cycles and words of each phase.
    pub fn costs(&self) -> Vec<Cost> {
        let cost = |index| {
            // SAFETY: each phase of a job that succeeded has a cost.
            unsafe { *ffi::xsched_job_cost(self.0.raw(), index) }
        };
        (0..self.phase_count()).map(cost).collect()
    }

    /// The memory that each tile needs for all the phases.
    pub fn table_bytes(&self) -> Result<Vec<TableBytes>> {
        // SAFETY: the job is only read.
        let tiles = unsafe { ffi::xsched_job_tile_count(self.0.raw()) };
        let mut bytes = vec![TableBytes::default(); tiles as usize];
        // SAFETY: there is room for each tile.
        match unsafe { ffi::xsched_job_table_bytes(self.0.raw(), bytes.as_mut_ptr()) } {
            ffi::OK => Ok(bytes),
            _ => Err(Error::no_memory()),
        }
    }

    /// What the report says of all phases together, such as `maximumTableBytes`.
    pub fn figures(&self) -> Figures {
        self.figures_at(ffi::WHOLE_JOB)
    }

    /// One line on trouble that did not stop the job, such as why it ran in process.
    pub fn notice(&self) -> Option<String> {
        // SAFETY: the job owns a C string.
        let notice = unsafe { owned_text(ffi::xsched_job_notice(self.0.raw())) };
        (!notice.is_empty()).then_some(notice)
    }

    fn phase_count(&self) -> usize {
        // SAFETY: the job is only read.
        unsafe { ffi::xsched_job_phase_count(self.0.raw()) }
    }

    fn figures_at(&self, index: usize) -> Figures {
        let job = self.0.raw();
        let mut figures = Figures::new();
        for n in 0.. {
            // SAFETY: the job is only read.
            let name = unsafe { ffi::xsched_job_figure_name(job, index, n) };
            if name.is_null() {
                break;
            }
            // SAFETY: the name is a static C string.
            let key = unsafe { owned_text(name) };
            // SAFETY: likewise, and the job is only read.
            let raw = unsafe { ffi::xsched_job_figure(job, index, name) };
            figures.extend(figure(&raw).map(|value| (key, value)));
        }
        figures
    }
}

fn figure(raw: &ffi::Figure) -> Option<Figure> {
    Some(match raw.kind {
        ffi::FIGURE_COUNT => Figure::Count(raw.number as u64),
        ffi::FIGURE_MILLISECONDS => Figure::Time(Duration::from_secs_f64(raw.number / 1e3)),
        ffi::FIGURE_BOOLEAN => Figure::Boolean(raw.number != 0.0),
        // SAFETY: the text is a C string.
        ffi::FIGURE_TEXT => Figure::Text(unsafe { owned_text(raw.text.as_ptr()) }),
        _ => return None,
    })
}

/// # Safety
/// `items` must hold `count` items for `'a`. It may be NULL if there are none.
unsafe fn list<'a, T>(items: *const T, count: usize) -> &'a [T] {
    match count {
        0 => &[],
        _ => slice::from_raw_parts(items, count),
    }
}

/// Cuts a list into the part of each tile.
///
/// # Safety
/// The two must be a pair of `xsched_rows`, which are both NULL if they were not asked for.
unsafe fn by_tile<'a, T>(starts: *const u32, items: *const T, tiles: usize) -> Vec<&'a [T]> {
    if starts.is_null() {
        return vec![&[]; tiles];
    }
    let starts = list(starts, tiles + 1);
    let items = list(items, starts[tiles] as usize);
    let part = |ends: &[u32]| &items[ends[0] as usize..ends[1] as usize];
    starts.windows(2).map(part).collect()
}

/// # Safety
/// The rows must come from `xsched_job_rows()`.
unsafe fn patches(rows: &ffi::Rows) -> Vec<Vec<Patch<'_>>> {
    let offsets = by_tile(
        rows.patch_starts,
        rows.patch_offsets,
        rows.tile_count as usize,
    );
    let count: usize = offsets.iter().map(|tile| tile.len()).sum();
    let iterations = rows.iterations as usize;
    let mut values = list(rows.patch_values, count * iterations).chunks(iterations);
    let of_tile = |tile: &[u32]| {
        let pairs = tile.iter().copied().zip(&mut values);
        pairs
            .map(|(word_offset, values)| Patch {
                word_offset,
                values,
            })
            .collect()
    };
    offsets.into_iter().map(of_tile).collect()
}

/// # Safety
/// The rows must come from `xsched_job_rows()`.
unsafe fn view(rows: &ffi::Rows, figures: Figures) -> Phase<'_> {
    let tiles = rows.tile_count as usize;
    let programs = by_tile(rows.row_starts, rows.words, tiles);
    Phase {
        id: rows.phase,
        active: programs.iter().map(|row| row.len() > 1).collect(),
        programs,
        event_cycles: rows.event_cycles,
        tile_event_cycles: list(rows.tile_event_cycles, tiles),
        incoming_bases: list(rows.incoming_bases, tiles),
        repeat_patches: patches(rows),
        activities: by_tile(rows.activity_starts, rows.activities, tiles),
        iterations: rows.iterations,
        lower_bound_cycles: rows.lower_bound_cycles,
        reused: rows.reused != 0,
        fingerprint: rows.fingerprint,
        figures,
    }
}
