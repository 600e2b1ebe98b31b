//! Schedules a snapshot, as `xschedctl submit` does: `cargo run --example submit SNAPSHOT`.

use xsched::{Mode, Options, Session};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a snapshot")?;
    let session = Session::new(Mode::DaemonOrInProcess)?;
    let schedule = session.load(path, &Options::default())?.run()?;
    for phase in schedule.phases() {
        println!(
            "phase={} horizonCycles={} reused={} rowFingerprint={:016x}",
            phase.id, phase.event_cycles, phase.reused, phase.fingerprint
        );
    }
    Ok(())
}
