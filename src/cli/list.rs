//! `qsym FILE... FUNCTION`

use std::path::PathBuf;

use super::arguments::{Common, Format, Locals};
use super::shard;
use super::terminal::Terminal;
use crate::error::Error;
use crate::explore::{News, Visitor, explore};
use crate::machine::Settings;
use crate::record::Recorder;
use crate::{query, report};

/// Each path of a loop repeats the branches before it, so the listing grows with their square.
const MAX_BRANCHES: usize = 1000;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The files to link, then the function to explore
    #[arg(required = true, value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Join paths where their branches meet again, as `check` does
    #[arg(long, help_heading = "Search")]
    merge: bool,
    #[command(flatten)]
    pub common: Common,
}

pub fn list(Arguments { words, merge, common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("a listing", &[Format::Text, Format::Json, Format::Sarif])?;
    let (program, entry) = common.load_function(&words)?;
    let (format, style) = (common.display.format, terminal.style);
    let prints_paths = !common.display.quiet && format != Format::Sarif;
    let settings = Settings {
        merge,
        max_decisions: common.options.max_branches.unwrap_or(MAX_BRANCHES),
        keep_locals: prints_paths && common.display.locals == Locals::All,
        record_events: prints_paths && format == Format::Text,
        record_blocks: prints_paths && format == Format::Json,
        ..common.options.settings(&program, entry)?
    };
    let image = query::image(&program, settings);
    let visitor = prints_paths.then(|| -> Visitor<String> {
        let recorder = Recorder::new(&image);
        Box::new(move |machine, ending, model| {
            let path = recorder.record(machine, ending, model);
            if format == Format::Json { report::json_line("path", &path) } else { report::path(&path, style) }
        })
    });
    let reproduction = common.reproduction("check", &words, &program, entry);
    let mut report = explore(&image, terminal.plan(&common.options), visitor, |news| {
        if let News::Path(text) = &news {
            terminal.print_record(text);
        }
        terminal.hear(news, Some((&program.sources, &reproduction)))
    });
    report.shard = shard::stamp(&image, &common.options);
    Ok(terminal.conclude(report))
}
