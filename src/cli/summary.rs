//! `qsym summary`

use std::path::PathBuf;

use super::arguments::{Common, Format, load_function};
use super::terminal::Terminal;
use crate::analysis::{self, TruthTable};
use crate::error::Error;
use crate::output::text::summary as show;

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("shard", |shard| shard.hide(true).conflicts_with("words")))]
pub struct Arguments {
    /// The files to link, then the function to summarise
    #[arg(required = true, value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Print a truth table, if the free inputs have at most 65536 values in all
    #[arg(long, help_heading = "Output")]
    table: bool,
    #[command(flatten)]
    pub common: Common,
}

pub fn summary(Arguments { words, table, common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    match table {
        true => terminal.require_format("`summary --table`", &[Format::Text, Format::Json])?,
        false => terminal.require_format("`summary`", &[Format::Text, Format::Json, Format::Smt])?,
    }
    let (program, entry) = load_function(&words, &terminal.compiler_flags(&common.compiler, common.options.max_time))?;
    let options = terminal.interruptible(&common.options);
    let summary = analysis::summarize(&program, entry, &options, |progress| terminal.show_progress(progress))?;
    let table = table.then(|| TruthTable::new(&summary)).transpose()?;
    terminal.print(&match (common.display.format, &table) {
        (Format::Json, Some(table)) => show::table_json(&summary, table),
        (Format::Json, None) => show::json(&summary),
        (_, Some(table)) => show::table_text(&summary, table),
        (Format::Smt, None) => show::smt(&summary),
        (_, None) => show::text(&summary),
    });
    Ok(terminal.conclude(summary.report))
}
