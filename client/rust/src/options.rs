use crate::ffi;
use std::os::raw::c_int;

/// How hard to search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// The least that gives a good schedule.
    Fast = 1,
    /// What a build wants.
    #[default]
    Default = 0,
    /// All that the scheduler can try.
    Max = 2,
}

/// What to minimise first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Objective {
    /// How long a phase lasts.
    #[default]
    Cycles = 0,
    /// The words of its rows.
    Size = 1,
}

/// Memory that a tile does not need during exchange, and that the rows may overwrite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Scratch {
    /// A multiple of 4.
    pub address: u32,
    /// A multiple of 4, or 0 for a tile that has none.
    pub bytes: u32,
}

/// A job's options. Each is the flag of `xschedctl submit` that has its name.
///
/// Later releases add fields, so end a literal with `..Options::default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How hard to search.
    pub effort: Effort,
    /// What to minimise first.
    pub objective: Objective,
    /// Choose each transfer's width. Phases are often much shorter.
    pub select_widths: bool,
    /// Send one message for each transfer, where the rules allow.
    pub keep_transfers: bool,
    /// The most words in any one row, or 0 for no limit.
    pub max_row_words: u32,
    /// The most bytes of any one tile's rows and patches, over all phases, or 0 for no limit.
    pub max_table_bytes: u32,
    /// Lets `select_widths` pair more messages: no range, one for all tiles, or one for each.
    pub scratch: Vec<Scratch>,
    /// Neither read nor write the daemon's cache.
    pub no_cache: bool,
    /// Fill in [`Phase::activities`](crate::Phase::activities).
    pub activities: bool,
    /// Keys and values for `xschedctl status --by KEY`.
    pub labels: Vec<(String, String)>,
}

impl Options {
    /// The arguments of `xsched_job_set()`.
    pub(crate) fn settings(&self) -> impl IntoIterator<Item = (c_int, u32)> {
        [
            (ffi::OPTION_EFFORT, self.effort as u32),
            (ffi::OPTION_OBJECTIVE, self.objective as u32),
            (ffi::OPTION_SELECT_WIDTHS, self.select_widths.into()),
            (ffi::OPTION_KEEP_TRANSFERS, self.keep_transfers.into()),
            (ffi::OPTION_MAX_ROW_WORDS, self.max_row_words),
            (ffi::OPTION_MAX_TABLE_BYTES, self.max_table_bytes),
            (ffi::OPTION_NO_CACHE, self.no_cache.into()),
            (ffi::OPTION_ACTIVITIES, self.activities.into()),
        ]
    }
}
