//! All that a compiler needs to schedule with xsched. The compiler here is made up.

#[allow(dead_code)] // only printed here
mod compiler {
    pub struct Move {
        pub from_tile: u16,
        pub from: Vec<u32>, // an address for each iteration of a Repeat loop
        pub to: Vec<(u16, u32)>,
        pub words: u32,
    }

    #[derive(Debug)]
    pub struct ExchangePhase {
        pub programs: Vec<Vec<u32>>,
        pub active: Vec<bool>,
        pub event_cycles: u32,
        pub tile_event_cycles: Vec<u32>,
        pub incoming_bases: Vec<u32>,
        pub repeat_patches: Vec<Vec<(u32, Vec<u32>)>>,
        pub activities: Vec<Vec<xsched::Activity>>,
    }
}

use compiler::{ExchangePhase, Move};
use xsched::{Destination, Job, Mode, Options, Patch, Phase, Result, Session, Transfer, Width};

fn add_move(job: &mut Job, one: &Move) -> Result<()> {
    let destination = |&(tile, address): &(u16, u32)| Destination {
        tile: tile.into(),
        address,
    };
    job.add(Transfer {
        source: one.from_tile.into(),
        source_addresses: &one.from,
        destinations: &one.to.iter().map(destination).collect::<Vec<_>>(),
        words: one.words,
        width: Width::Word32,
    })
}

fn lower(phase: Phase<'_>) -> ExchangePhase {
    let patch = |patch: &Patch<'_>| (patch.word_offset, patch.values.to_vec());
    let patches = |tile: &Vec<Patch<'_>>| tile.iter().map(patch).collect();
    ExchangePhase {
        programs: phase.programs.iter().map(|row| row.to_vec()).collect(),
        active: phase.active,
        event_cycles: phase.event_cycles,
        tile_event_cycles: phase.tile_event_cycles.to_vec(),
        incoming_bases: phase.incoming_bases.to_vec(),
        repeat_patches: phase.repeat_patches.iter().map(patches).collect(),
        activities: phase.activities.iter().map(|tile| tile.to_vec()).collect(),
    }
}

fn schedule(session: &Session, tiles: u32, phases: &[Vec<Move>]) -> Result<Vec<ExchangePhase>> {
    let options = Options {
        keep_transfers: true,
        activities: true,
        ..Options::default()
    };
    let mut job = session.job(tiles, &options)?;
    for (id, moves) in (0..).zip(phases) {
        job.begin_phase(id)?;
        moves.iter().try_for_each(|one| add_move(&mut job, one))?;
    }
    Ok(job.run()?.phases().map(lower).collect())
}

fn main() -> Result<()> {
    let shift = |tile| Move {
        from_tile: tile,
        from: vec![0x50000, 0x50400],
        to: vec![((tile + 1) % 8, 0x80000)],
        words: 256,
    };
    let session = Session::new(Mode::DaemonOrInProcess)?;
    for phase in schedule(&session, 8, &[(0..8).map(shift).collect()])? {
        println!("{phase:x?}");
    }
    Ok(())
}
