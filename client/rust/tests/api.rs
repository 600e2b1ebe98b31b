//! The crate as a compiler uses it. Jobs run in process, and so reach no daemon.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::{fs, thread};
use xsched::*;

const TILES: u32 = 8;

fn session() -> Session {
    Session::with(Mode::InProcess, None, 2).unwrap()
}

fn scratch_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

fn send(job: &mut Job, source: u32, tile: u32, from: &[u32], words: u32) -> Result<()> {
    let address = 0x80000;
    job.add(Transfer {
        source,
        source_addresses: from,
        destinations: &[Destination { tile, address }],
        words,
        width: Width::Word32,
    })
}

/// Phase 7 shifts along the first four tiles in a loop of three iterations. Phase 3 is empty.
fn shift(session: &Session, options: &Options) -> Job {
    let mut job = session.job(TILES, options).unwrap();
    job.begin_phase(7).unwrap();
    for tile in 0..3 {
        send(&mut job, tile, tile + 1, &[0x50000, 0x50400, 0x50800], 48).unwrap();
    }
    job.begin_phase(3).unwrap();
    job
}

fn fingerprints(schedule: &Schedule) -> Vec<u64> {
    schedule.phases().map(|phase| phase.fingerprint).collect()
}

#[test]
fn the_crate_has_the_version_of_its_library() {
    assert_eq!(version(), env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_schedule_outlives_its_job_and_session_and_has_every_field() {
    let options = Options {
        activities: true,
        ..Options::default()
    };
    let schedule = shift(&session(), &options).run().unwrap();
    let ids: Vec<_> = schedule.phases().map(|phase| phase.id).collect();
    assert_eq!(ids, [7, 3]);
    assert_eq!(schedule.phase(2), None);
    assert_eq!(schedule.notice(), None);

    let phase = schedule.phase(0).unwrap();
    assert_eq!(phase.active, [[true; 4], [false; 4]].concat());
    assert_eq!(
        phase.tile_event_cycles.iter().max(),
        Some(&phase.event_cycles)
    );
    assert!((48..=phase.event_cycles).contains(&phase.lower_bound_cycles));
    assert_eq!((phase.iterations, phase.incoming_bases.len()), (3, 8));
    for (tile, patches) in phase.repeat_patches.iter().enumerate() {
        assert_eq!(patches.is_empty(), tile >= 3);
        for patch in patches {
            assert_eq!(patch.values.len(), 3);
            assert_eq!(
                patch.values[0],
                phase.programs[tile][patch.word_offset as usize]
            );
        }
    }
    let last = phase.activities[3][0];
    assert_eq!((last.kind, last.transfer), (ActivityKind::Receive, 2));
    assert_eq!((last.address, last.words), (0x80000, 48));
    assert_eq!(phase.activities[0][0].kind, ActivityKind::Send);
}

#[test]
fn figures_agree_with_the_rows() {
    let schedule = shift(&session(), &Options::default()).run().unwrap();
    let phase = schedule.phase(0).unwrap();
    let words = phase.programs.concat().len();
    assert!(phase.activities.iter().all(|tile| tile.is_empty()));
    assert_eq!(schedule.costs()[0].row_words as usize, words);
    assert_eq!(phase.figures["rowWords"], Figure::Count(words as u64));
    assert_eq!(phase.figures["reused"], Figure::Boolean(false));
    let fingerprint = format!("{:016x}", phase.fingerprint);
    assert_eq!(phase.figures["rowFingerprint"], Figure::Text(fingerprint));
    assert!(matches!(
        phase.figures["validationMedianMs"],
        Figure::Time(_)
    ));

    let tiles = schedule.table_bytes().unwrap();
    assert!(tiles[0].patches > 0 && tiles[3].patches == 0);
    let largest = tiles.iter().map(|tile| tile.rows).max().unwrap();
    assert_eq!(
        schedule.figures()["maximumTableBytes"],
        Figure::Count(largest)
    );
}

#[test]
fn a_cost_is_near_the_horizon() {
    let session = session();
    let exact = shift(&session, &Options::default()).run().unwrap().costs();
    let costs = shift(&session, &Options::default()).cost().unwrap();
    assert_eq!((costs.len(), costs[0].phase), (2, 7));
    assert!(costs[0].event_cycles.abs_diff(exact[0].event_cycles) <= 20);
}

#[test]
fn a_written_snapshot_loads_as_the_same_job() {
    let (session, options, path) = (session(), Options::default(), scratch_file("shift.json"));
    let mut job = shift(&session, &options);
    let expected = fingerprints(&job.run().unwrap());
    job.write_snapshot(&path).unwrap();

    let mut loaded = session.load(&path, &options).unwrap();
    assert_eq!(loaded.tile_count(), TILES);
    assert_eq!(fingerprints(&loaded.run().unwrap()), expected);
    let mut loaded = session.job(MAX_TILES, &options).unwrap();
    loaded.load_bytes(&fs::read(&path).unwrap()).unwrap();
    assert_eq!(fingerprints(&loaded.run().unwrap()), expected);
}

#[test]
fn a_remap_makes_partners_of_tiles_that_hear_the_same() {
    let options = Options {
        select_widths: true,
        ..Options::default()
    };
    let mut job = session().job(TILES, &options).unwrap();
    job.begin_phase(0).unwrap();
    let destinations = [2, 5].map(|tile| Destination {
        tile,
        address: 0x80000,
    });
    job.add(Transfer {
        source: 0,
        source_addresses: &[0x50000],
        destinations: &destinations,
        words: 2000,
        width: Width::Word32,
    })
    .unwrap();
    let map = job.remap(&[5]).unwrap();
    assert_eq!((map.tiles.len(), map.tiles[2], map.tiles[5]), (8, 4, 5));
    assert!(map.cycles_after < map.cycles_before);
    let cycles = job.run().unwrap().costs()[0].event_cycles;
    assert_eq!(u64::from(cycles), map.cycles_after);
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, text: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(text), "{error}");
}

#[test]
fn errors_carry_the_messages_of_the_library() {
    use ErrorKind::*;
    let (session, options) = (session(), Options::default());
    let mut job = shift(&session, &options);
    assert_fails(
        send(&mut job, 0, TILES, &[0x50000], 8),
        Invalid,
        "phase 3: transfer 0",
    );
    assert_fails(job.run(), Invalid, "phase 3: transfer 0");

    let missing = scratch_file("no/such");
    assert_fails(job.write_snapshot(&missing), System, "such: No such file");
    assert_fails(
        session.load(&missing, &options),
        System,
        "such: No such file",
    );
    assert_fails(session.load("a\0b", &options), Invalid, "NUL");
    assert_fails(session.job(0, &options), Invalid, "tile");

    let tight = Options {
        max_row_words: 1,
        ..Options::default()
    };
    assert_fails(shift(&session, &tight).run(), Limit, "phase 7");
    let tight = Options {
        max_table_bytes: 8,
        ..Options::default()
    };
    assert_fails(shift(&session, &tight).run(), Limit, "tile");
    let mut scratch = vec![Scratch::default(); TILES as usize];
    scratch[2] = Scratch {
        address: 0x80000,
        bytes: 64,
    };
    let touched = Options {
        scratch,
        ..Options::default()
    };
    assert_fails(
        shift(&session, &touched).run(),
        Invalid,
        "phase 7: transfer 1",
    );
    let absent = Session::with(Mode::Daemon, Some(Path::new("no/such")), 0).unwrap();
    assert_fails(shift(&absent, &options).run(), NoDaemon, "no/such");

    let mut job = shift(&session, &options);
    job.canceller().cancel();
    assert_fails(job.run(), Cancelled, "cancel");
}

#[test]
fn a_job_that_has_run_refuses_changes_and_keeps_its_rows() {
    let mut job = shift(&session(), &Options::default());
    let schedule = job.run().unwrap();
    assert_fails(job.begin_phase(9), ErrorKind::Invalid, "has run already");
    assert_fails(job.cost(), ErrorKind::Invalid, "has run already");
    assert_eq!(schedule.phases().count(), 2);
}

#[test]
fn progress_ends_at_the_last_phase_and_may_panic() {
    let (session, options) = (session(), Options::default());
    let mut seen = Vec::new();
    let mut job = shift(&session, &options);
    job.run_with_progress(|done, all| seen.push((done, all)))
        .unwrap();
    assert_eq!(seen.last(), Some(&(2, 2)));

    let mut job = shift(&session, &options);
    let run = AssertUnwindSafe(|| job.run_with_progress(|_, _| std::panic::panic_any(5)));
    assert_eq!(catch_unwind(run).unwrap_err().downcast_ref(), Some(&5));
}

#[test]
fn threads_share_a_session_and_a_schedule_and_pass_jobs_on() {
    let (session, options) = (session(), Options::default());
    let first = shift(&session, &options).run().unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            let (mut job, first) = (shift(&session, &options), &first);
            scope.spawn(move || assert_eq!(fingerprints(&job.run().unwrap()), fingerprints(first)));
            scope.spawn(|| shift(&session, &options).cost().unwrap());
        }
    });
}
