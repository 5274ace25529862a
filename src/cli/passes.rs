//! `qsym passes`

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::json;

use super::arguments::{Common, Format};
use super::terminal::Terminal;
use crate::analysis::{Doubt, Options, Reduced, Sample, Validated, validate_file, validate_generated};
use crate::error::Error;
use crate::frontend;
use crate::outcome::Reason;
use crate::output::{json_line, text::Table};
use crate::record::{Gap, Report, Verdict};
use crate::source::{Sources, counted, printable};

const MOST_SEEDS_NAMED: usize = 10;

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("shard", |shard| shard.hide(true).conflicts_with_all(["files", "generate"])))]
#[command(mut_arg("args", |args| args.hide(true).conflicts_with_all(["files", "generate"])))]
pub struct Arguments {
    /// IL, C or Hare
    #[arg(required_unless_present = "generate", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Validate N generated functions, from --random-seed on, and reduce each that goes wrong
    #[arg(long, value_name = "N", conflicts_with = "files")]
    generate: Option<NonZero<u64>>,
    /// Write here each pair of versions that was not proved, for `qsym equiv --refines FILE before FILE after`
    #[arg(long, value_name = "DIR")]
    emit_pairs: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

pub fn passes(
    Arguments { files, generate, emit_pairs, common }: Arguments,
    terminal: &mut Terminal,
) -> Result<u8, Error> {
    terminal.require_format("`passes`", &[Format::Text, Format::Json])?;
    let report = match generate {
        Some(count) => on_generated(count.get(), emit_pairs.as_deref(), &common, terminal)?,
        None => on_files(&files, emit_pairs.as_deref(), &common, terminal)?,
    };
    Ok(terminal.conclude(report))
}

fn on_files(
    files: &[PathBuf],
    pairs: Option<&Path>,
    common: &Common,
    terminal: &mut Terminal,
) -> Result<Report, Error> {
    let flags = terminal.compiler_flags(&common.compiler, common.options.max_time);
    let translations = frontend::translate(files, &flags, true)?;
    // Each function has the whole time.
    let options = Options { max_time: common.options.max_time, ..terminal.interruptible(&common.options) };
    let (mut total, cutoff) = (Report::default(), terminal.cutoff(None));
    for (name, translation) in translations {
        let mut sources = Sources::default();
        let file = sources.add(name, translation.il)?;
        let module = crate::syntax::parse(&sources, file).map_err(|own| Error::quoting(&sources, &own))?;
        let (table, mut faults) = (Table::new(module.functions.iter().map(|own| &*own.name)), Vec::new());
        let mut heading = (terminal.display.format == Format::Text).then(|| table.heading());
        validate_file(&sources, file, &module, None, &options, &cutoff, |Validated { report, doubts, .. }| {
            write_pairs(pairs, "", &doubts)?;
            let word = match report.verdict {
                Verdict::Verified => "proved",
                Verdict::Incomplete => "incomplete",
                Verdict::Refuted => "different",
            };
            heading.take().iter().for_each(|heading| terminal.print(heading));
            terminal.print_row(Some(&table), &report, word);
            faults.extend(report.faults.first().cloned().zip(doubts.last().and_then(|own| own.program.clone())));
            total.absorb(report);
            Ok(())
        })?;
        faults.iter().for_each(|(fault, program)| terminal.print_fault(&program.sources, fault, None));
    }
    Ok(total)
}

fn on_generated(count: u64, pairs: Option<&Path>, common: &Common, terminal: &mut Terminal) -> Result<Report, Error> {
    let (options, cutoff) = (terminal.interruptible(&common.options), terminal.cutoff(common.options.max_time));
    let most_reduced = options.max_faults.map_or(usize::MAX, NonZero::get);
    // The seeds that went wrong, by their likeness. The first of each is shown.
    let (mut total, mut wrong) = (Report::default(), IndexMap::<Vec<String>, Vec<u64>>::new());
    let (mut done, mut proved, mut unproved, mut first_gap) = (0, 0, Vec::new(), None);
    validate_generated(count, &options, &cutoff, |Sample { seed, validated, reduced }| {
        done += 1;
        write_pairs(pairs, &format!("{seed}."), &validated.doubts)?;
        match reduced {
            Some(Reduced { il, likeness }) => {
                write_file(pairs, &format!("{seed}.qbe"), &il)?;
                let alike = wrong.entry(likeness).or_default();
                alike.push(seed);
                if alike.len() > 1 {
                    return Ok(true);
                }
                print_reduced(seed, &il, &validated, terminal);
                let mut report = validated.report;
                report.gaps.retain(|_| validated.failure.is_some());
                // Every pair has the same name, so the seed must tell their faults apart.
                report.faults.iter_mut().for_each(|fault| fault.location.file.insert_str(0, &format!("{seed}.")));
                total.absorb(report);
            }
            None if validated.report.verdict == Verdict::Verified => {
                proved += 1;
                total.absorb(validated.report);
            }
            None => {
                first_gap = first_gap.take().or(validated.report.gaps.into_iter().next());
                unproved.push(seed);
            }
        }
        terminal.show_status(|| format!("{}, {} shown", counted(done, "function"), wrong.len()));
        Ok(wrong.len() < most_reduced && !terminal.has_failed())
    })?;
    let mut add_gap =
        |reason: &str, message| total.add_gap(Gap { reason: reason.into(), message, up_to: None, location: None });
    if let Some(Gap { message, .. }) = first_gap {
        add_gap(
            "pass",
            format!("not every pass was proved for {}; the first has a gap in {message}", seeds(&unproved)),
        );
    }
    if done < count {
        let reason = cutoff.cause().filter(|_| wrong.len() < most_reduced).map_or(Reason::Faults, Reason::from);
        add_gap(reason.code(), format!("after {done} of {count} functions, {reason}"));
    }
    if terminal.display.format == Format::Text {
        for alike in wrong.values().filter(|alike| alike.len() > 1) {
            terminal.say(&format!("reduced to the same operations as seed {}: {}\n", alike[0], seeds(&alike[1..])));
        }
        let (unproved, all) = (unproved.len() as u64, counted(done, "function"));
        terminal.say(&format!("{all}: {proved} proved, {unproved} incomplete, {} wrong\n", done - proved - unproved));
    }
    Ok(total)
}

fn seeds(seeds: &[u64]) -> String {
    let first = Vec::from_iter(seeds.iter().take(MOST_SEEDS_NAMED).map(u64::to_string)).join(", ");
    match seeds.len() {
        1 => format!("seed {first}"),
        ..=MOST_SEEDS_NAMED => format!("seeds {first}"),
        count => format!("seeds {first} and {} more", count - MOST_SEEDS_NAMED),
    }
}

fn print_reduced(seed: u64, il: &str, Validated { report, doubts, .. }: &Validated, terminal: &mut Terminal) {
    if terminal.display.format == Format::Json {
        let record = json!({"seed": seed, "il": il, "faults": report.faults, "gaps": report.gaps});
        terminal.print(&json_line("reduced", &record));
    } else {
        terminal.print_record(&format!("# Reduced from the function of --random-seed {seed}.\n{il}"));
        match report.faults.first().zip(doubts.last().and_then(|own| own.program.as_ref())) {
            Some((fault, program)) => terminal.print_fault(&program.sources, fault, None),
            None => {
                report.gaps.last().iter().for_each(|gap| terminal.print(&format!("# {}\n", printable(&gap.message))))
            }
        }
    }
    terminal.flush();
}

fn write_pairs(directory: Option<&Path>, prefix: &str, doubts: &[Doubt]) -> Result<(), Error> {
    doubts.iter().try_for_each(|doubt| write_file(directory, &format!("{prefix}{}", doubt.name), &doubt.il))
}

fn write_file(directory: Option<&Path>, name: &str, text: &str) -> Result<(), Error> {
    let Some(directory) = directory else { return Ok(()) };
    let written = fs::create_dir_all(directory).and_then(|()| fs::write(directory.join(name), text));
    written.map_err(|error| Error::new(format!("cannot write to {}: {error}", directory.display())))
}
