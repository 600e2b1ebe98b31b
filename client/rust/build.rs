//! Builds libxsched from the checkout that holds this crate, and links it statically. So the crate
//! and the library always agree, whichever libxsched is installed.

use std::env;
use std::process::{Command, Stdio};

const ROOT: &str = "../..";

/// What the script prints.
fn build_library(arguments: &[&str]) -> String {
    let output = Command::new(format!("{ROOT}/scripts/build-library"))
        .args(arguments)
        .stderr(Stdio::inherit())
        .output()
        .expect("the crate needs the xsched checkout around it");
    assert!(output.status.success(), "libxsched did not build");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn main() {
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    println!("cargo:rustc-link-search=native={out}");
    println!("cargo:rustc-link-lib=static=xsched");
    for flag in build_library(&["libxsched.a", &out]).split_whitespace() {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo:rustc-link-search=native={folder}");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo:rustc-link-lib={library}");
        }
    }

    for source in build_library(&["sources"]).split_whitespace() {
        println!("cargo:rerun-if-changed={ROOT}/{source}");
    }
    for variable in ["CC", "CFLAGS", "XSCHED_BUILD"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
}
