//! `--since`: which rows the changes since a revision of git can affect. Where that is in doubt, they can.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::project::Project;
use crate::analysis::Entry;
use crate::error::Error;
use crate::harness::Harness;
use crate::ir::{self, InstructionKind};
use crate::memory::ObjectId;
use crate::program::Program;

/// A change to a file with one of these endings may change any function.
const FAR_REACHING: [&str; 8] = ["h", "inc", "inl", "def", "ha", "toml", "json", "i"];
const WHOLE_FILE: RangeInclusive<u32> = 0..=u32::MAX;

fn git(folder: &Path, words: &[&str]) -> Result<String, Error> {
    let output = Command::new("git").arg("-C").arg(folder).args(words).stdin(Stdio::null()).output();
    let output = output.map_err(|error| Error::new(format!("--since needs git, which cannot be run: {error}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(Error::new(format!("--since has failed: {}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}

/// The lines that differ in each file, as it is now.
fn changes(folder: &Path, revision: &str) -> Result<BTreeMap<PathBuf, Vec<RangeInclusive<u32>>>, Error> {
    let root = PathBuf::from(git(folder, &["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'));
    let commit = git(&root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
        .map_err(|_| Error::new(format!("--since needs a revision, and git knows no `{revision}`")))?;
    let diff = [
        "--literal-pathspecs",
        "diff",
        "--no-ext-diff",
        "--no-textconv",
        "--no-renames",
        "--no-color",
        "--text",
        commit.trim(),
    ];
    let mut changes = BTreeMap::new();
    for name in git(&root, &[&diff[..], &["--name-only", "-z"]].concat())?.split_terminator('\0') {
        changes
            .insert(root.join(name), changed_lines(&git(&root, &[&diff[..], &["--unified=0", "--", name]].concat())?));
    }
    let untracked = git(&root, &["ls-files", "--others", "--exclude-standard", "-z"])?;
    // A run's own reports and a new `qsym.toml` would otherwise count as changes.
    let is_code = |name: &&str| !name.ends_with(".json") && !name.ends_with(".toml");
    changes.extend(untracked.split_terminator('\0').filter(is_code).map(|name| (root.join(name), vec![WHOLE_FILE])));
    Ok(changes)
}

/// A hunk starts as `@@ -3,2 +4,0 @@` does. One that only removes lines lies after the line that it names.
fn changed_lines(diff: &str) -> Vec<RangeInclusive<u32>> {
    let hunk = |line: &str| {
        let new = line.strip_prefix("@@ ")?.split(' ').nth(1)?.strip_prefix('+')?;
        let (first, count) = new.split_once(',').unwrap_or((new, "1"));
        let (first, count): (u32, u32) = (first.parse().ok()?, count.parse().ok()?);
        Some(if count == 0 { first..=first + 1 } else { first..=first + count - 1 })
    };
    let is_directive =
        |line: &str| line.strip_prefix(['+', '-']).is_some_and(|rest| rest.trim_start().starts_with('#'));
    diff.lines().filter_map(|line| hunk(line).or(is_directive(line).then_some(WHOLE_FILE))).collect()
}

/// From its first line that has code to its last.
fn lines_of(function: &ir::Function) -> Option<RangeInclusive<u32>> {
    let instructions = function.blocks.iter().flat_map(|block| &block.instructions);
    let last = instructions
        .filter_map(|own| if let InstructionKind::DebugLocation { line, .. } = own.kind { Some(line) } else { None })
        .max();
    Some(function.first_line()?..=last?)
}

/// `None` if any symbol may have changed.
fn changed_symbols(
    program: &Program,
    changes: &BTreeMap<PathBuf, Vec<RangeInclusive<u32>>>,
) -> Option<BTreeSet<ObjectId>> {
    let mut paths = BTreeMap::new();
    let mut path_of = |name: &str| -> Option<PathBuf> {
        paths
            .entry(name.to_owned())
            .or_insert_with(|| Path::new(name.trim_end_matches(" (IL)")).canonicalize().ok())
            .clone()
    };
    let written_in = Vec::from_iter(program.functions.iter().map(|own| path_of(own.ir.debug_file.as_deref()?)));
    let units =
        Vec::from_iter(program.symbols.iter().map(|symbol| path_of(program.sources.name(symbol.span(program)?.file))));
    let mut changed = BTreeSet::new();
    for (path, ranges) in changes {
        let functions = program.functions.iter().zip(&written_in).filter(|(_, own)| own.as_ref() == Some(path));
        let functions = Vec::from_iter(functions.filter_map(|(own, _)| Some((own, lines_of(&own.ir)?))));
        for range in ranges {
            let holders =
                functions.iter().filter(|(_, lines)| lines.contains(range.start()) && lines.contains(range.end()));
            let holders = Vec::from_iter(holders.map(|(own, _)| own.symbol));
            let is_unit = units.iter().any(|own| own.as_ref() == Some(path));
            let is_included =
                !is_unit && (!functions.is_empty() || path.extension().is_some_and(|own| own == "c") && !path.exists());
            match () {
                // What shares a line with the start or the end of a function may lie outside it.
                _ if !holders.is_empty() && is_alone_on_its_lines(path, range) => changed.extend(holders),
                _ if is_included
                    || FAR_REACHING.iter().any(|ending| path.extension().is_some_and(|own| own == *ending)) =>
                {
                    return None;
                }
                _ => changed.extend(
                    (0..).map(ObjectId).zip(&units).filter(|(_, own)| own.as_ref() == Some(path)).map(|(id, _)| id),
                ),
            }
        }
    }
    Some(changed)
}

/// Whether no line of the range has a declaration before a function's body opens, or after it closes.
fn is_alone_on_its_lines(path: &Path, range: &RangeInclusive<u32>) -> bool {
    let text = String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
    let mut lines = text.lines().skip(*range.start() as usize - 1).take((range.end() - range.start()) as usize + 1);
    lines.all(|line| {
        line.starts_with(char::is_whitespace)
            || !line.split('{').next().unwrap_or_default().contains(';') && !line.trim_end().ends_with(';')
            || path.extension().is_some_and(|own| own == "ha")
    })
}

pub fn keep_affected(
    rows: &mut Vec<Entry>,
    revision: &str,
    project: &Project,
    program: &Arc<Program>,
    skipped: &[u32],
) -> Result<(), Error> {
    let anchor = project.path.iter().chain(&project.parts.library).find(|path| path.exists());
    let folder =
        anchor.map(|path| if path.is_dir() { path.clone() } else { path.with_file_name(".") }).unwrap_or(".".into());
    let Some(changed) = changed_symbols(program, &changes(&folder, revision)?) else { return Ok(()) };
    let harness = Harness::new(program, skipped.into());
    rows.retain(|row| {
        let called = harness.calls_around(row.function).into_iter().map(|function| program.function(function).symbol);
        !program.reachable_from(called).is_disjoint(&changed)
    });
    Ok(())
}
