//! `--baseline` and `--save-baseline`. A known fault is forgotten only once a run has shown that it is gone.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::analysis::Options;
use crate::error::Error;
use crate::outcome::Reason;
use crate::output::files::{check_replaceable, parent, replace};
use crate::output::json_line;
use crate::program::Program;
use crate::record::{Baseline, Fault, Gap, Report, is_deleted, is_linked};
use crate::source::counted;

/// The baseline of one run, and what the run has shown of it.
pub struct Renewal {
    pub baseline: Arc<Baseline>,
    destination: Option<PathBuf>,
    /// Whether the command line leaves out inputs or checks, on which a known fault may rest.
    is_narrowed: bool,
    /// The entries whose every path was followed.
    finished: FxHashSet<String>,
    unfinished: FxHashSet<String>,
}

impl Renewal {
    /// What `destination` holds is part of the baseline, so that saving loses nothing.
    pub fn open(
        source: Option<&Path>,
        destination: Option<&Path>,
        program: &Program,
        is_narrowed: bool,
    ) -> Result<Renewal, Error> {
        destination.map_or(Ok(()), |path| check_replaceable(path, "a baseline", &["{"]))?;
        // The first baseline is not there yet, and a shell's `>` may have emptied an earlier one.
        let is_blank = |path: &Path| path.metadata().map_or(true, |file| file.is_file() && file.len() == 0);
        let source = source.filter(|path| destination.is_none() || !is_blank(path));
        let earlier = destination.filter(|path| Some(*path) != source && path.is_file() && !is_blank(path));
        let mut baseline = Baseline::default();
        for path in source.into_iter().chain(earlier) {
            let report = read(path)?;
            // A plain report does not say where it was made.
            let starts = match report.directory {
                Some(directory) => vec![parent(path).join(directory)],
                None => vec![PathBuf::new(), parent(path).to_owned()],
            };
            // What an earlier baseline had excused still counts as known.
            baseline.add([report.faults, report.known].concat(), &starts, program);
        }
        Ok(Renewal {
            baseline: Arc::new(baseline),
            destination: destination.map(Path::to_owned),
            is_narrowed,
            finished: FxHashSet::default(),
            unfinished: FxHashSet::default(),
        })
    }

    /// Hears of the entries of a table, some of which may never get their turn.
    pub fn expect<'a>(&mut self, entries: impl Iterator<Item = &'a str>) {
        self.unfinished.extend(entries.map(String::from));
    }

    /// Hears of one entry's report.
    pub fn note(&mut self, report: &Report) {
        let is_excuse = |gap: &Gap| report.known.iter().any(|known| gap.reason == Reason::Baseline(known.kind).code());
        if let Some(entry) = report.function.clone().filter(|_| report.gaps.iter().all(is_excuse)) {
            self.unfinished.remove(&entry);
            self.finished.insert(entry);
        }
    }

    /// Adds to the report the known faults that it has not ruled out, and saves it if that was asked
    /// for. Gives what to tell the user.
    pub fn finish(&self, report: &mut Report, program: &Program) -> Result<Option<String>, Error> {
        let missing = Vec::from_iter(self.baseline.missing_from(&report.known));
        let in_doubt = if missing.is_empty() { FxHashSet::default() } else { reachable(&self.unfinished, program) };
        let is_fixed = |fault: &Fault| {
            self.finished.contains(&fault.entry)
                && !in_doubt.contains(&*fault.location.function)
                && is_linked(&fault.location, program)
        };
        let is_table = report.function.is_none();
        let is_gone =
            |fault: &&Fault| !self.is_narrowed && (is_fixed(fault) || is_table && is_deleted(&fault.location, program));
        let (gone, unreached): (Vec<&Fault>, Vec<&Fault>) = missing.into_iter().partition(is_gone);
        let changes = format!("{} new, {} gone, {} not reached", report.faults.len(), gone.len(), unreached.len());
        let unreached = Vec::from_iter(unreached.into_iter().cloned());
        report.known.extend(unreached);
        let Some(path) = &self.destination else { return Ok(None) };
        let mut saved = report.clone();
        saved.stats.cost = None;
        saved.coverage.clear();
        saved.directory = way_here(parent(path));
        replace(path, json_line("summary", &saved).as_bytes())?;
        let count = counted((saved.faults.len() + saved.known.len()) as u64, "fault");
        Ok(Some(format!("saved {count} in {}: {changes}", path.display())))
    }
}

/// Whether these flags leave out inputs or checks.
pub fn narrows(options: &Options) -> bool {
    let has_inputs = !options.args.is_empty() || options.inputs.is_some() || options.shard.is_some();
    has_inputs || options.calls.is_some() || !options.words().is_empty()
}

fn read(path: &Path) -> Result<Report, Error> {
    let advice = "`qsym check --save-baseline` writes one, and the output of --format json is one too";
    if !path.exists() {
        return Err(Error::with_help(format!("there is no baseline {}", path.display()), advice));
    }
    crate::saved::load_report(path)?
        .summary
        .ok_or_else(|| Error::with_help(format!("{} does not end in a summary", path.display()), advice))
}

/// The working directory, as a path that starts from `folder`.
fn way_here(folder: &Path) -> Option<String> {
    let way = pathdiff::diff_paths(env::current_dir().ok()?, folder.canonicalize().ok()?)?;
    Some(way.to_str().map(|way| if way.is_empty() { "." } else { way })?.into())
}

/// The names of all that these functions may call.
fn reachable<'a>(entries: &FxHashSet<String>, program: &'a Program) -> FxHashSet<&'a str> {
    let named = program.functions.iter().filter(|function| entries.contains(&*function.ir.name));
    let mut pending = Vec::from_iter(named.map(|function| function.symbol));
    let mut seen = FxHashSet::from_iter(pending.iter().copied());
    while let Some(symbol) = pending.pop() {
        pending.extend(program.references(symbol).into_iter().filter(|&other| seen.insert(other)));
    }
    seen.into_iter().filter_map(|symbol| Some(&*program.symbol(symbol)?.name)).collect()
}
