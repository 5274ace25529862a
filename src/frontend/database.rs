//! `compile_commands.json`, as CMake, Meson and bear write it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::c::Unit;
use super::translation::read;
use crate::error::Error;

/// Flags that change what a program means and whose value may be the next word.
const WITH_VALUE: [&str; 10] =
    ["-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "--sysroot", "-isysroot"];
/// How the other such flags start. The rest choose warnings, optimisation or output, and may be gcc's alone.
const KEPT: [&str; 31] = [
    "-std=",
    "-ansi",
    "-nostdinc",
    "-pthread",
    "-ffreestanding",
    "-fwrapv",
    "-fno-wrapv",
    "-fno-strict-overflow",
    "-fsigned-char",
    "-funsigned-char",
    "-fno-signed-char",
    "-fshort-enums",
    "-fshort-wchar",
    "-fpack-struct",
    "-fcommon",
    "-fno-common",
    "-fms-extensions",
    "-fgnu89-inline",
    "-mms-bitfields",
    "-m32",
    "-march=",
    "-msse",
    "-mssse3",
    "-mavx",
    "-mbmi",
    "-mpopcnt",
    "-maes",
    "-mpclmul",
    "-mfma",
    "-mcx16",
    "-mlzcnt",
];
const SKIPPED_WITH_VALUE: [&str; 8] = ["-o", "-MF", "-MT", "-MQ", "-Xlinker", "-Xassembler", "-mllvm", "-include-pch"];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The units that the files stand for. A C file that a database has is compiled as it says, and then
/// only such files are taken from it.
pub fn units(paths: &[PathBuf]) -> Result<Vec<Unit>, Error> {
    let is_database = |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "json");
    let (databases, others): (Vec<&PathBuf>, Vec<&PathBuf>) = paths.iter().partition(is_database);
    let (mut listed, mut seen) = (Vec::new(), BTreeSet::new());
    for database in databases {
        listed.extend(read_units(database)?.into_iter().filter(|unit| seen.insert(unit.path.clone())));
    }
    let (count, mut units) = (listed.len(), Vec::new());
    for path in others {
        let position = path.canonicalize().ok().and_then(|own| listed.iter().position(|unit| unit.path == own));
        units.push(Unit { path: path.clone(), build: position.and_then(|position| listed.remove(position).build) });
    }
    Ok(if listed.len() == count { listed.into_iter().chain(units).collect() } else { units })
}

fn read_units(path: &Path) -> Result<Vec<Unit>, Error> {
    let refuse = |why: String| Error::new(format!("{} is not a compilation database: {why}", path.display()));
    let bytes = read(path)?;
    crate::source::refuse_utf16(&path.to_string_lossy(), &bytes).map_err(Error::new)?;
    let text = String::from_utf8_lossy(&bytes);
    let entries: Vec<Entry> =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| refuse(error.to_string()))?;
    let unit = |Entry { directory, file, arguments, command }: Entry| {
        let words = arguments
            .or_else(|| shlex::split(&command?))
            .ok_or_else(|| refuse(format!("{} has no command that can be read", file.display())))?;
        let directory = path.with_file_name("").join(directory);
        let (file, flags) = (directory.join(file), meaningful(&expanded(words, &directory)?));
        Ok(Unit { path: file.canonicalize().unwrap_or(file), build: Some((directory, flags)) })
    };
    let in_c = entries.into_iter().filter(|entry| entry.file.extension().is_some_and(|extension| extension == "c"));
    let units: Vec<Unit> = in_c.map(unit).collect::<Result<_, Error>>()?;
    if units.is_empty() { Err(Error::new(format!("{} names no C file", path.display()))) } else { Ok(units) }
}

/// Opens `@FILE` and `-Wp,A,B`, and takes the flags that follow `-Xclang` as the driver's own.
fn expanded(words: Vec<String>, directory: &Path) -> Result<Vec<String>, Error> {
    let mut all = Vec::new();
    for word in words.into_iter().skip(1).filter(|word| word != "-Xclang") {
        match (word.strip_prefix('@'), word.strip_prefix("-Wp,")) {
            (Some(file), _) => all.extend(shlex::Shlex::new(&String::from_utf8_lossy(&read(&directory.join(file))?))),
            (_, Some(list)) => all.extend(list.split(',').map(String::from)),
            _ => all.push(word),
        }
    }
    Ok(all)
}

fn meaningful(words: &[String]) -> Vec<String> {
    let (mut words, mut kept) = (words.iter(), Vec::new());
    while let Some(word) = words.next() {
        match word.as_str() {
            flag if SKIPPED_WITH_VALUE.contains(&flag) => drop(words.next()),
            flag if WITH_VALUE.contains(&flag) => kept.extend([word].into_iter().chain(words.next()).cloned()),
            flag if WITH_VALUE.iter().chain(&KEPT).any(|start| flag.starts_with(start)) => kept.push(word.clone()),
            _ => {}
        }
    }
    kept
}
