//! `qsym check`

use std::path::PathBuf;

use super::arguments::{Common, Format};
use super::outputs;
use super::terminal::Terminal;
use crate::error::Error;
use crate::{analysis, load};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The files to link, then the function to check
    #[arg(required = true, value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Check every exported function, each with its own budgets
    #[arg(long, conflicts_with_all = ["args", "inputs", "shard", "reach", "seed", "tree", "trace", "explain"])]
    all: bool,
    /// Keep all paths apart, as a listing does
    #[arg(long, help_heading = "Search")]
    no_merge: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    outputs: outputs::Arguments,
}

pub fn check(
    Arguments { words, all, no_merge, mut common, outputs }: Arguments,
    terminal: &mut Terminal,
) -> Result<u8, Error> {
    terminal.require_format("`check`", &[Format::Text, Format::Json, Format::Sarif])?;
    common.options.no_merge = no_merge;
    outputs.apply(&mut common)?;
    if !all {
        return outputs.check(&words, &common, false, terminal);
    }
    let program = load::load(&[&words], &common.compiler.flags())?;
    let exported = program.own_functions(0).filter(|(_, function)| function.ir.linkage.export);
    let entries: Vec<u32> = exported.map(|(entry, _)| entry).collect();
    if entries.is_empty() {
        return Err(Error::with_help("no function is exported", "name the one to check in place of --all"));
    }
    let (mut printer, options) = outputs.open(&common, &words, &program, false, terminal)?;
    printer.begin_table(entries.iter().copied());
    let mut report = analysis::check_each(&program, &entries, &options, &mut printer)?;
    printer.finish(&mut report)?;
    for fault in &report.faults {
        let (words, entry) =
            ([&words[..], &[fault.entry.clone().into()]].concat(), load::find_function(&program, 0, &fault.entry)?);
        terminal.print_fault(&program.sources, fault, Some(&common.reproduction("check", &words, &program, entry)));
    }
    Ok(terminal.conclude(report))
}
