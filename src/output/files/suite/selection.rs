//! Picks the paths that become tests, and writes their files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::case::Case;
use super::source::{self, HEADER_NAME, WORLD_HEADER_NAME};
use super::{declarations, hare};
use crate::error::Error;
use crate::explore::EndedPath;
use crate::memory::Site;
use crate::outcome::{Ending, FaultKind};
use crate::output::files::disk::Directory;
use crate::program::Program;
use crate::source::description::{Module, TEST_SUFFIX};
use crate::source::{counted, printable};

const TESTS_NAME: &str = "tests.c";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Selection {
    /// A few that together take every branch side that was reached
    #[default]
    Cover,
    /// One for each path
    All,
}

struct Candidate {
    case: Case,
    marks: FixedBitSet,
    is_required: bool,
}

/// What has been kept for one function.
#[derive(Default)]
struct Run {
    candidates: Vec<Candidate>,
    /// The marks of the tests, then those of the reproducers as well.
    covered: [FixedBitSet; 2],
    faults: FxHashSet<(FaultKind, Site)>,
    is_callable: bool,
    has_only_reproducers: bool,
}

pub struct Suite {
    directory: Directory,
    selection: Selection,
    /// The marks of the user's own functions.
    own_marks: FixedBitSet,
    /// By entry, since a table may come back to one.
    runs: BTreeMap<u32, Run>,
    /// How many paths have no test, by reason.
    omissions: BTreeMap<String, u64>,
    warnings: Vec<String>,
}

impl Run {
    /// Keeps the candidate that adds most until none adds anything, tests before reproducers.
    fn select(self) -> Vec<Case> {
        let (mut kept, mut covered) = (Vec::new(), FixedBitSet::new());
        let (tests, reproducers): (Vec<_>, Vec<_>) =
            self.candidates.into_iter().partition(|candidate| candidate.case.fault.is_none());
        for group in [tests, reproducers] {
            let (required, mut optional): (Vec<_>, Vec<_>) =
                group.into_iter().partition(|candidate| candidate.is_required);
            let mut keep = |candidate: Candidate, covered: &mut FixedBitSet| {
                covered.union_with(&candidate.marks);
                kept.push(candidate.case);
            };
            required.into_iter().for_each(|candidate| keep(candidate, &mut covered));
            loop {
                optional.retain(|candidate| !candidate.marks.is_subset(&covered));
                let gain = |&at: &usize| optional[at].marks.difference_count(&covered);
                let Some(best) = (0..optional.len()).rev().max_by_key(gain) else { break };
                keep(optional.remove(best), &mut covered);
            }
        }
        kept.sort_by_key(|case| case.path);
        kept
    }
}

impl Suite {
    pub fn open(path: &Path, selection: Selection, program: &Program) -> Result<Suite, Error> {
        let is_reproducer = |name: &str| {
            let number = name.strip_prefix("fault-").and_then(|rest| rest.strip_suffix(".c")?.split_once('-'));
            number.is_some_and(|(number, _)| number.parse::<u64>().is_ok())
        };
        let directory = Directory::open(path, |name| {
            [HEADER_NAME, WORLD_HEADER_NAME, TESTS_NAME].contains(&name)
                || hare::is_written(name)
                || is_reproducer(name)
        })?;
        let mut own_marks = FixedBitSet::with_capacity(program.marks as usize);
        for (_, function) in program.own_functions(0) {
            let first = function.first_mark as usize;
            own_marks.insert_range(first..first + 1 + 2 * function.ir.blocks.len());
        }
        let (runs, omissions, warnings) = Default::default();
        Ok(Suite { directory, selection, own_marks, runs, omissions, warnings })
    }

    /// Comes before the paths of each function.
    pub fn begin(&mut self, program: &Program, entry: u32) {
        let Entry::Vacant(place) = self.runs.entry(entry) else { return };
        let function = &program.function(entry).ir;
        if hare::root(program).is_some() {
            place.insert(Run { is_callable: !function.name.ends_with(TEST_SUFFIX), ..Run::default() });
            return;
        }
        // A finding in a test is a change to that test. Several programs cannot share one file of tests.
        if program.user_of(function.span.file).is_some() {
            place.insert(Run {
                is_callable: !program.is_test_code(function),
                has_only_reproducers: true,
                ..Run::default()
            });
            return;
        }
        let (name, obstacle) = (printable(&function.name), declarations::obstacle(program, function));
        place.insert(Run { is_callable: obstacle.is_none(), ..Run::default() });
        self.warnings.extend(match obstacle {
            Some(obstacle) => Some(format!("`{name}` has no tests, since C cannot call it: {obstacle}")),
            None if !function.linkage.export && program.signature(function).is_some() => {
                Some(format!("`{name}` is static, so build its tests with `cc -include PROGRAM.c tests.c`"))
            }
            None => (!function.linkage.export).then(|| format!("`{name}` must be exported for its tests to link")),
        });
    }

    pub fn add(&mut self, number: u64, path: &mut EndedPath) {
        let mut marks = path.machine.state.trail.covered();
        marks.intersect_with(&self.own_marks);
        let fault = if let Ending::Fault(fault) = path.ending { Some((fault.kind, fault.site)) } else { None };
        let run = self.runs.get_mut(&path.machine.settings().entry).expect("it has begun");
        let is_required = self.selection == Selection::All || fault.is_some_and(|fault| !run.faults.contains(&fault));
        let covered = &mut run.covered[usize::from(fault.is_some())..];
        // One reproducer of a fault is enough.
        let is_needless = if fault.is_some() { !is_required } else { run.has_only_reproducers };
        if !run.is_callable || is_needless || !is_required && marks.is_subset(&covered[0]) {
            return;
        }
        match if hare::root(&path.machine.image.program).is_some() {
            hare::case(number, path)
        } else {
            Case::new(number, path)
        } {
            Ok(case) => {
                covered.iter_mut().for_each(|covered| covered.union_with(&marks));
                run.faults.extend(fault);
                run.candidates.push(Candidate { case, marks, is_required });
            }
            Err(reason) => *self.omissions.entry(reason).or_default() += 1,
        }
    }

    /// Says what was written, and what was not.
    pub fn finish(self, program: &Program, is_whole: bool) -> Result<Vec<String>, Error> {
        let mut first_entries = FxHashMap::default();
        // Several entries may reach one fault.
        let is_new = |case: &Case| {
            case.fault.as_ref().is_none_or(|fault| {
                *first_entries.entry((fault.kind, fault.location.place())).or_insert(case.function) == case.function
            })
        };
        let (reproducers, tests): (Vec<Case>, Vec<Case>) =
            self.runs.into_values().flat_map(Run::select).filter(is_new).partition(|case| case.fault.is_some());
        let file = match hare::root(program) {
            Some(root) => write_hare(self.directory, program, root, [&tests, &reproducers], is_whole)?,
            None => write_c(self.directory, program, [&tests, &reproducers], is_whole)?,
        };
        let mut lines = self.warnings;
        lines.extend(
            self.omissions
                .iter()
                .map(|(reason, &count)| format!("no test for a path that {reason} ({})", counted(count, "path"))),
        );
        let beside = (!reproducers.is_empty())
            .then(|| format!(", and {} beside it", counted(reproducers.len() as u64, "reproducer")));
        lines.push(format!(
            "wrote {} to {}{}",
            counted(tests.len() as u64, "test"),
            file.display(),
            beside.unwrap_or_default()
        ));
        Ok(lines)
    }
}

/// Gives the file that has the tests.
fn write_c(
    mut directory: Directory,
    program: &Program,
    [tests, reproducers]: [&[Case]; 2],
    is_whole: bool,
) -> Result<PathBuf, Error> {
    directory.write(HEADER_NAME, concat!(include_str!("qsym_test.h"), "\n"), "//")?;
    if tests.iter().chain(reproducers).any(|case| case.intercepted.is_some()) {
        directory.write(WORLD_HEADER_NAME, concat!(include_str!("qsym_world.h"), "\n"), "//")?;
    }
    directory.write(TESTS_NAME, &source::tests(program, tests, directory.path()), "//")?;
    for (number, (case, fault)) in (1..).zip(reproducers.iter().flat_map(|case| Some(case).zip(case.fault.as_ref()))) {
        let name = format!("fault-{number}-{}.c", fault.kind);
        directory.write(&name, &source::reproducer(program, case, fault, &name, directory.path()), "//")?;
    }
    Ok(directory.finish(is_whole)?.join(TESTS_NAME))
}

fn write_hare(
    mut directory: Directory,
    program: &Program,
    root: &Module,
    [tests, reproducers]: [&[Case]; 2],
    is_whole: bool,
) -> Result<PathBuf, Error> {
    let all = Vec::from_iter(tests.iter().chain(reproducers));
    let inside = hare::are_inside(program, root, &all, directory.path()).then_some(root);
    let has_streams = all
        .iter()
        .flat_map(|case| &case.setup)
        .any(|line| line.contains("= qsym_handle(") || line.contains("= qsym_stream("));
    directory.write(hare::TESTS_NAME, &hare::file(program, inside, tests, has_streams), "//")?;
    if !reproducers.is_empty() {
        directory.write(hare::FAULTS_NAME, &hare::file(program, inside, reproducers, false), "//")?;
    }
    for (name, text) in
        inside.map(|root| hare::sources(program, root, directory.path())).transpose()?.unwrap_or_default()
    {
        directory.write(&name, &text, "//")?;
    }
    Ok(directory.finish(is_whole)?.join(hare::TESTS_NAME))
}
