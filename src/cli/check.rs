//! `qsym check`

use std::path::PathBuf;

use super::arguments::{Common, Format};
use super::shard;
use super::table::Rows;
use super::terminal::Terminal;
use crate::error::Error;
use crate::{load, query};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The files to link, then the function to check
    #[arg(required = true, value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Check every exported function, each with its own budgets
    #[arg(long, conflicts_with_all = ["args", "inputs", "shard"])]
    all: bool,
    /// Keep all paths apart, as a listing does
    #[arg(long, help_heading = "Search")]
    no_merge: bool,
    #[command(flatten)]
    pub common: Common,
}

pub fn check(arguments: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`check`", &[Format::Text, Format::Json, Format::Sarif])?;
    if arguments.all {
        return check_all(&arguments, terminal);
    }
    let Arguments { words, common, .. } = &arguments;
    let (program, entry) = common.load_function(words)?;
    let image = arguments.image(&program, entry)?;
    let reproduction = common.reproduction("check", words, &program, entry);
    let plan = terminal.plan(&common.options);
    let mut report = query::check(&image, plan, |news| terminal.hear(news, Some((&program.sources, &reproduction))));
    report.shard = shard::stamp(&image, &common.options);
    Ok(terminal.conclude(report))
}

impl Arguments {
    fn image(
        &self,
        program: &std::sync::Arc<crate::program::Program>,
        entry: u32,
    ) -> Result<std::sync::Arc<crate::machine::Image>, Error> {
        let mut settings = self.common.options.settings(program, entry)?;
        settings.merge = !self.no_merge;
        Ok(query::image(program, settings))
    }
}

fn check_all(arguments: &Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    let Arguments { words, common, .. } = arguments;
    let program = load::load(&[words], &common.compiler)?;
    let exported: Vec<_> = program.own_functions(0).filter(|(_, function)| function.ir.linkage.export).collect();
    if exported.is_empty() {
        return Err(Error::with_help("no function is exported", "name the one to check in place of --all"));
    }
    let mut rows = Rows::new(terminal, exported.iter().map(|(_, function)| &*function.ir.name));
    for (entry, function) in exported {
        let plan = rows.plan(&common.options);
        let report = query::check(&arguments.image(&program, entry)?, plan, |news| rows.terminal.hear(news, None));
        let words = [&words[..], &[PathBuf::from(&*function.ir.name)]].concat();
        rows.add(&report.verdict.to_string(), report, common.reproduction("check", &words, &program, entry));
    }
    Ok(rows.conclude(&program.sources))
}
