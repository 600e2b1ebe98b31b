//! Builds libxsched from the checkout that holds this crate, and links it statically. So the crate
//! and the library always agree, whichever libxsched is installed.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

const SOURCES: [&str; 8] = [
    "Makefile",
    "mk",
    "scripts/build-library",
    "common",
    "proto",
    "client/xsched.h",
    "client/channel",
    "client/library",
];

fn main() {
    let root = Path::new("../..");
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    let build = Command::new(root.join("scripts/build-library"))
        .args(["libxsched.a", &out])
        .stderr(Stdio::inherit())
        .output()
        .expect("the crate needs the xsched checkout around it");
    assert!(build.status.success(), "libxsched did not build");

    println!("cargo:rustc-link-search=native={out}");
    println!("cargo:rustc-link-lib=static=xsched");
    for flag in String::from_utf8_lossy(&build.stdout).split_whitespace() {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo:rustc-link-search=native={folder}");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo:rustc-link-lib={library}");
        }
    }

    for source in SOURCES {
        println!("cargo:rerun-if-changed={}", root.join(source).display());
    }
    println!("cargo:rerun-if-env-changed=XSCHED_BUILD");
}
