//! `qsym replay`

use std::path::PathBuf;

use colored::Color;

use super::arguments::{Common, Format, Locals, load_function};
use super::project::spell_out;
use super::terminal::Terminal;
use crate::analysis::{self, Replayed};
use crate::error::Error;
use crate::machine::Recording;
use crate::output::{json_line, text};
use crate::record::Path;
use crate::saved;
use crate::source::{counted, printable};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A .ktest file, a directory of them, or the output of --format json
    #[arg(value_name = "TEST", conflicts_with_all = ["inputs", "shard"])]
    test: PathBuf,
    /// The files to link, then the function to run
    #[arg(required = true, value_name = "FILE... FUNCTION")]
    words: Vec<PathBuf>,
    /// Run only the Nth test in TEST
    #[arg(long, value_name = "N")]
    path: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    pub common: Common,
}

pub fn replay(
    Arguments { test, mut words, path, mut common }: Arguments,
    terminal: &mut Terminal,
) -> Result<u8, Error> {
    terminal.require_format("`replay`", &[Format::Text, Format::Json, Format::Sarif])?;
    spell_out(&mut words, &mut common)?;
    let mut tests = saved::load(&test)?;
    common.compiler.target = common.compiler.target.or(tests[0].1.target().map(String::from));
    let (program, entry) = load_function(&words, &terminal.compiler_flags(&common.compiler, common.options.max_time))?;
    let function = program.function(entry).ir.name.to_string();
    if let Some(number) = path.map(usize::from) {
        let error = || Error::new(format!("{} holds only {}", test.display(), counted(tests.len() as u64, "test")));
        tests = vec![tests.get(number - 1).cloned().ok_or_else(error)?];
    }
    let other = tests[0].1.function.clone().unwrap_or_default();
    tests.retain(|(_, test)| test.function.as_ref().is_none_or(|saved| *saved == function));
    if tests.is_empty() {
        return Err(Error::new(format!("{} was saved for `{other}`, not for `{function}`", test.display())));
    }
    let (options, display) = (terminal.interruptible(&common.options), &common.display);
    let record = Recording {
        locals: display.locals == Locals::All,
        blocks: display.format == Format::Json,
        events: display.format == Format::Text,
        ..Recording::default()
    };
    let mut report =
        analysis::replay(&program, entry, &tests, &options, record, |name, Replayed { path, output, report }| {
            path.iter().for_each(|path| print(name, path, output, terminal));
            report.faults.iter().for_each(|fault| terminal.print_fault(&program.sources, fault, None));
            terminal.flush();
        })?;
    report.assumptions.insert(0, format!("the inputs are those of {}", test.display()));
    if tests.iter().any(|(_, test)| test.lacks_summary) {
        let note = format!(
            "{} was cut short before its summary, so its run had no options but those given here",
            test.display()
        );
        report.assumptions.insert(1, note);
    }
    Ok(terminal.conclude(report))
}

fn print(name: &str, path: &Path, output: &[u8], terminal: &mut Terminal) {
    let style = terminal.style;
    match terminal.display.format {
        _ if terminal.display.quiet => {}
        Format::Json => terminal.print(&json_line("path", path)),
        Format::Text => {
            let mut text =
                format!("{} {}\n{}", style.paint("[replay]", Color::Cyan), printable(name), text::path(path, style));
            if !output.is_empty() {
                text += &format!("{}\n", style.paint("Output:", Color::Blue));
                text.extend(String::from_utf8_lossy(output).lines().map(|line| format!("\t{}\n", printable(line))));
            }
            terminal.print_record(&text);
        }
        Format::Sarif | Format::Html | Format::Smt => {}
    }
}
