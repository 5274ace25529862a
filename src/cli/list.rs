//! `qsym FILE... FUNCTION`

use std::path::PathBuf;

use super::arguments::{Common, Format};
use super::outputs;
use super::project::spell_out;
use super::terminal::Terminal;
use crate::error::Error;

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

pub fn list(
    Arguments { mut words, merge, mut common, mut outputs }: Arguments,
    terminal: &mut Terminal,
) -> Result<u8, Error> {
    terminal.require_format("a listing", &[Format::Text, Format::Json, Format::Sarif])?;
    spell_out(&mut words, &mut common)?;
    // A search for a target lists nothing, and so runs as `check` does.
    let is_listing = outputs.reach.is_none();
    if is_listing {
        common.options.no_merge = !merge;
        (common.options.wants_paths, common.options.is_listing) = (true, true);
        common.options.max_branches.get_or_insert(MAX_BRANCHES);
    }
    outputs.apply(&mut common)?;
    outputs.check(
        &words,
        &common,
        is_listing && !common.display.quiet && common.display.format != Format::Sarif,
        terminal,
    )
}
