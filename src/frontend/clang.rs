//! C files go through the clang that the user has, whose text is then translated.

use std::ffi::OsString;
use std::path::PathBuf;
use std::thread;

use rustc_hash::FxHashSet;

use super::c::{CompilerFlags, Invocation, Unit, search_path, variable};
use super::cache::{Entry, stamp};
use super::declarations;
use super::llvm::TEXT;
use super::translation::{Translation, read};
use crate::error::Error;

const ADVICE: &str = "install clang 14 or later, with `apt install clang` or `brew install llvm`, or name it in CLANG";

/// The user's flags come after these, and may undo them.
const DEFAULTS: [&str; 6] = [
    // This also lets through the old C that later versions refuse by default.
    "-Wno-everything",
    // These tell of faults in constants, of which the text keeps no trace.
    "-Winteger-overflow",
    "-Warray-bounds",
    "-fno-color-diagnostics",
    // A written `memcpy` stays a call, which sets it apart from an assignment.
    "-fno-builtin",
    "-ffp-contract=off",
];

/// A plain `clang` says its version in the name of the file that it links to, if at all.
fn newest() -> Option<PathBuf> {
    let version = |path: &PathBuf| path.file_name()?.to_str()?.strip_prefix("clang-")?.parse::<u32>().ok();
    let entries = search_path().into_iter().flat_map(|directory| directory.read_dir().into_iter().flatten().flatten());
    let clangs =
        entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"clang")).map(|entry| entry.path());
    let found: Vec<PathBuf> =
        clangs.filter(|path| (path.ends_with("clang") || version(path).is_some()) && path.is_file()).collect();
    found.into_iter().rev().max_by_key(|path| version(path).or_else(|| version(&path.canonicalize().ok()?)))
}

pub fn compile(unit: &Unit, flags: &CompilerFlags, suffix: &str) -> Result<Translation, Error> {
    let program: OsString = variable("CLANG").or_else(|| newest().map(Into::into)).unwrap_or_else(|| "clang".into());
    let places = search_path().into_iter().map(|directory| directory.join(&program));
    let identity = format!(
        "{:?}",
        (
            places.filter_map(|path| stamp(&path)).next(),
            std::env::current_dir().ok(),
            &unit.path,
            &unit.build,
            flags,
            suffix
        )
    );
    let clang = Invocation::new(program, unit, flags)?;
    let is_native = cfg!(all(target_arch = "x86_64", target_os = "linux"));
    let before: Vec<&str> = DEFAULTS.into_iter().chain((!is_native).then_some("--target=x86_64-linux-gnu")).collect();
    // This is every byte that the compiler will read, comments and all.
    let included = || {
        let text = clang.run(&before, &["-E", "-frewrite-includes", "-O0"], ADVICE).ok()?.stdout;
        let text = String::from_utf8(text)
            .ok()
            .filter(|text| !has_embed(text) && unit.path.extension().is_some_and(|own| own == "c"))?;
        Some(identity + &text.replace(clang.headers.path().to_str()?, ""))
    };
    let entry = Entry::new(included);
    if let Some((description, il)) = entry.as_ref().and_then(Entry::load) {
        return Ok(Translation { il, description });
    }
    let preprocess = || match unit.path.extension().is_some_and(|own| own == "i") {
        true => read(&unit.path),
        false => clang.run(&before, &["-E", "-O0"], ADVICE).map(|output| output.stdout),
    };
    let (output, preprocessed) = thread::scope(|scope| {
        let beside = thread::Builder::new().spawn_scoped(scope, preprocess);
        // An unused function may not compile by itself, as in clang 14's own immintrin.h.
        let output = clang.run(&before, TEXT, ADVICE).or_else(|_| clang.run(&before, &TEXT[1..], ADVICE));
        (output, beside.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(preprocess))
    });
    let output = output?;
    let mut words = unit.build.iter().flat_map(|(_, own)| own).chain(&flags.words);
    let wraps = words.any(|word| word == "-fwrapv" || word == "-fno-strict-overflow");
    let doubts = doubts(&String::from_utf8_lossy(&output.stderr), wraps);
    let mut translation =
        Translation::from_llvm(&format!("{} (LLVM)", unit.path.display()), &output.stdout, suffix, &doubts)?;
    let il = String::from_utf8_lossy(&translation.il);
    let called: FxHashSet<&str> = il.split('$').filter_map(|rest| Some(rest.split_once('(')?.0)).collect();
    let is_called = |name: &str| called.contains(name);
    declarations::read(&String::from_utf8_lossy(&preprocessed?), &mut translation.description, suffix, is_called);
    entry.inspect(|entry| entry.store(&translation.description, &translation.il));
    Ok(translation)
}

/// The file and line of each warning such as `a.c:3:9: warning: ... [-Warray-bounds]`.
fn doubts(messages: &str, wraps: bool) -> Vec<(String, u32)> {
    let is_doubt = |line: &&str| line.ends_with("[-Warray-bounds]") || !wraps && line.ends_with("[-Winteger-overflow]");
    let place = |line: &str| {
        let (file, number) = line.split_once(": warning: ")?.0.rsplit_once(':')?.0.rsplit_once(':')?;
        Some((file.into(), number.parse().ok()?))
    };
    messages.lines().filter(is_doubt).filter_map(place).collect()
}

/// The bytes that `#embed` names are not written out with the rest.
fn has_embed(text: &str) -> bool {
    text.lines()
        .any(|line| line.trim_start().strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with("embed")))
}
