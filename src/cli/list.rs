//! `qsym FILE... FUNCTION`

use std::path::PathBuf;

use super::arguments::{Common, Format};
use super::outputs::{self, Outputs};
use super::terminal::Terminal;
use crate::error::Error;
use crate::machine::Settings;

/// Each path of a loop repeats the branches before it, so the listing grows with their square.
const MAX_BRANCHES: usize = 1000;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The files to link, then the function to explore
    #[arg(required = true, value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Join paths where their branches meet again, as `check` does
    #[arg(long, help_heading = "Search", conflicts_with_all = outputs::PER_PATH)]
    merge: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    outputs: outputs::Arguments,
}

pub fn list(Arguments { words, merge, common, outputs }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("a listing", &[Format::Text, Format::Json, Format::Sarif])?;
    let (program, entry) = common.load_function(&words)?;
    let mut settings = common.options.settings(&program, entry)?;
    // A search for a target lists nothing, and so runs as `check` does.
    if !outputs.has_target() {
        settings = Settings { merge, max_decisions: common.options.max_branches.unwrap_or(MAX_BRANCHES), ..settings };
    }
    let lists_paths = !common.display.quiet && common.display.format != Format::Sarif && !outputs.has_target();
    let mut outputs = Outputs::open(&outputs, &common, &program, &words)?;
    let (plan, reproduction) = (terminal.plan(&common.options), common.reproduction("check", &words, &program, entry));
    let mut report = outputs.explore(settings, plan, lists_paths, terminal, Some(reproduction))?;
    outputs.finish(&mut report, terminal)?;
    Ok(terminal.conclude(report))
}
