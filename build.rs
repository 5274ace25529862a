//! Generates the parsers and links the system's Z3.

use std::env;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const HOMEBREW_DIRECTORIES: [&str; 3] =
    ["/opt/homebrew/opt/z3/lib", "/usr/local/opt/z3/lib", "/home/linuxbrew/.linuxbrew/opt/z3/lib"];
const Z3_PROBE: &str = r#"#[link(name = "z3")] extern "C" { fn Z3_reset_memory(); }
fn main() { unsafe { Z3_reset_memory() } }"#;

fn main() {
    if let Err(error) = link_z3().and_then(|()| generate_parsers()) {
        println!("cargo::error={error}");
    }
}

fn generate_parsers() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=grammar");
    lalrpop::Configuration::new().set_in_dir("grammar").set_out_dir(env::var("OUT_DIR")?).process()
}

fn link_z3() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=Z3_LIB_DIR");
    let directory = match env::var_os("Z3_LIB_DIR").filter(|value| !value.is_empty()) {
        Some(chosen) => Some(
            fs::canonicalize(&chosen)
                .map_err(|error| format!("Z3_LIB_DIR is {chosen:?}, which cannot be opened: {error}"))?,
        ),
        None => HOMEBREW_DIRECTORIES.into_iter().map(PathBuf::from).find(|directory| directory.is_dir()),
    };
    if let Some(directory) = &directory {
        println!("cargo::rustc-link-search=native={}", directory.display());
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", directory.display());
    }
    // Under flags such as a fuzzer's no small program links, and that is not for want of Z3.
    if !links(Z3_PROBE, directory.as_deref())? && links("fn main() {}", directory.as_deref())? {
        return Err("qsym needs the Z3 library: install it with `apt install libz3-dev` or \
                    `brew install z3`, or set Z3_LIB_DIR to the directory that holds it"
            .into());
    }
    Ok(())
}

/// Links a tiny program, so that a missing Z3 is reported before the real link and in fewer words.
fn links(program: &str, directory: Option<&Path>) -> Result<bool, Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let probe = out.join("z3_probe.rs");
    fs::write(&probe, program)?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(&probe).arg("--out-dir").arg(&out);
    rustc.args(["--target", &env::var("TARGET")?]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if let Some(directory) = directory {
        rustc.arg("-L").arg(directory);
    }
    Ok(rustc.output()?.status.success())
}
