//! `qsym passes`

use std::fs;
use std::path::{Path, PathBuf};

use super::arguments::{Common, Format};
use super::terminal::Terminal;
use crate::analysis::{Doubt, Options, validate_passes};
use crate::error::Error;
use crate::frontend::{self, passes};
use crate::output::{json_line, text::Table};
use crate::record::{Gap, Report, Verdict};
use crate::source::Sources;

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("shard", |shard| shard.hide(true).conflicts_with("files")))]
#[command(mut_arg("args", |args| args.hide(true).conflicts_with("files")))]
pub struct Arguments {
    /// IL, C or Hare
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write here each pair of versions that was not proved, for `qsym equiv --refines FILE before FILE after`
    #[arg(long, value_name = "DIR")]
    emit_pairs: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

pub fn passes(Arguments { files, emit_pairs, common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`passes`", &[Format::Text, Format::Json])?;
    let translations =
        frontend::translate(&files, &terminal.compiler_flags(&common.compiler, common.options.max_time), true)?;
    // Each function has the whole time.
    let options = Options { max_time: common.options.max_time, ..terminal.interruptible(&common.options) };
    let mut total = Report::default();
    for (name, translation) in translations {
        let mut sources = Sources::default();
        let file = sources.add(name, translation.il)?;
        let module = crate::syntax::parse(&sources, file).map_err(|own| Error::quoting(&sources, &own))?;
        let passes::Histories { functions, failure, around_simpl } = passes::histories(sources.bytes(file))?;
        let (table, mut faults) = (Table::new(module.functions.iter().map(|own| &*own.name)), Vec::new());
        let is_text = terminal.display.format == Format::Text;
        terminal.print(&if is_text { table.heading() } else { String::new() });
        for (at, function) in module.functions.iter().enumerate() {
            let (mut report, doubts) = match functions.get(at) {
                Some(history) => validate_passes(&module, function, history, &around_simpl[at], &options),
                None => (Report::of(function), Vec::new()),
            };
            if failure.is_some() && at + 1 >= functions.len() || functions.get(at).is_none_or(|own| own.len() < 2) {
                let why = failure.as_deref().unwrap_or("it printed no passes");
                let message = format!("qbe did not get through `{}`: {why}", function.name);
                report.add_gap(Gap { up_to: None, reason: "qbe-failed".into(), message, location: None });
            }
            emit_pairs.iter().try_for_each(|directory| write_pairs(directory, &doubts))?;
            terminal.trim(&mut report);
            let word = match report.verdict {
                Verdict::Verified => "proved",
                Verdict::Incomplete => "incomplete",
                Verdict::Refuted => "different",
            };
            terminal.print(&if is_text {
                table.row(&report, word, terminal.style)
            } else {
                json_line("function", &report)
            });
            faults.extend(report.faults.first().cloned().zip(doubts.last().and_then(|own| own.program.clone())));
            total.absorb(report);
        }
        faults.iter().for_each(|(fault, program)| terminal.print_fault(&program.sources, fault, None));
    }
    Ok(terminal.conclude(total))
}

fn write_pairs(directory: &Path, doubts: &[Doubt]) -> Result<(), Error> {
    let write =
        |doubt: &Doubt| fs::create_dir_all(directory).and_then(|()| fs::write(directory.join(&doubt.name), &doubt.il));
    doubts
        .iter()
        .try_for_each(write)
        .map_err(|error| Error::new(format!("cannot write to {}: {error}", directory.display())))
}
