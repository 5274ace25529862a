//! `qsym check`

use std::path::PathBuf;

use super::arguments::{Common, Format};
use super::outputs::{self, Outputs};
use super::table::Rows;
use super::terminal::Terminal;
use crate::error::Error;
use crate::load;
use crate::machine::Settings;
use crate::program::Program;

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

pub fn check(arguments: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`check`", &[Format::Text, Format::Json, Format::Sarif])?;
    if arguments.all {
        return check_all(&arguments, terminal);
    }
    let Arguments { words, common, .. } = &arguments;
    let (program, entry) = common.load_function(words)?;
    let settings = arguments.settings(&program, entry)?;
    let mut outputs = Outputs::open(&arguments.outputs, common, &program, words)?;
    let (plan, reproduction) = (terminal.plan(&common.options), common.reproduction("check", words, &program, entry));
    let mut report = outputs.explore(settings, plan, false, terminal, Some(reproduction))?;
    outputs.finish(&mut report, terminal)?;
    Ok(terminal.conclude(report))
}

impl Arguments {
    fn settings(&self, program: &Program, entry: u32) -> Result<Settings, Error> {
        Ok(Settings { merge: !self.no_merge, ..self.common.options.settings(program, entry)? })
    }
}

fn check_all(arguments: &Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    let Arguments { words, common, .. } = arguments;
    let program = load::load(&[words], &common.compiler)?;
    let exported: Vec<_> = program.own_functions(0).filter(|(_, function)| function.ir.linkage.export).collect();
    if exported.is_empty() {
        return Err(Error::with_help("no function is exported", "name the one to check in place of --all"));
    }
    let mut outputs = Outputs::open(&arguments.outputs, common, &program, words)?;
    let mut rows = Rows::new(terminal, exported.iter().map(|(_, function)| &*function.ir.name));
    for (entry, function) in exported {
        let plan = rows.plan(&common.options);
        let report = outputs.explore(arguments.settings(&program, entry)?, plan, false, rows.terminal, None)?;
        let words = [&words[..], &[PathBuf::from(&*function.ir.name)]].concat();
        rows.add(&report.verdict.to_string(), report, common.reproduction("check", &words, &program, entry));
    }
    outputs.finish(&mut rows.total, rows.terminal)?;
    Ok(rows.conclude(&program.sources))
}
