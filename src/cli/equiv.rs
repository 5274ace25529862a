//! `qsym equiv`

use std::path::PathBuf;
use std::slice::from_ref;

use super::arguments::{Common, Format};
use super::outputs;
use super::terminal::Terminal;
use crate::analysis::{self, Options, Pair};
use crate::error::Error;
use crate::load;

#[derive(clap::Args)]
#[group(skip)]
#[command(override_usage = "qsym equiv [OPTIONS] FILE FUNCTION FILE FUNCTION\n       qsym equiv [OPTIONS] OLD NEW")]
#[command(mut_arg("shard", |shard| shard.hide(true).conflicts_with("words")))]
pub struct Arguments {
    /// Two files, each with a function; or two files alone, to compare every function that they share
    #[arg(required = true, value_name = "FILE [FUNCTION]")]
    words: Vec<PathBuf>,
    /// Let the second function do anything where the first has a fault or an undefined value
    #[arg(long, help_heading = "Checks")]
    refines: bool,
    #[command(flatten)]
    pub common: Common,
}

pub fn equiv(Arguments { words, refines, mut common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    common.options.refines = refines;
    terminal.require_format("`equiv`", &[Format::Text, Format::Json, Format::Sarif])?;
    let [old, first, new, second] = &words[..] else {
        return match &words[..] {
            [old, new] => compare_files([old, new], &common, terminal),
            _ => Err(Error::new("`equiv` takes FILE FUNCTION FILE FUNCTION, or two files alone")),
        };
    };
    let units = [from_ref(old), from_ref(new)];
    let units = if old == new { &units[..1] } else { &units };
    let program = load::load(units, &terminal.compiler_flags(&common.compiler, common.options.max_time))?;
    let find = |unit, name: &PathBuf| load::find_function(&program, unit, &name.to_string_lossy());
    let pair = Pair(find(0, first)?, find(units.len() - 1, second)?);
    let (mut printer, options) = outputs::Arguments::default().open(&common, &[], &program, false, terminal)?;
    printer.reproduction = Some(common.reproduction("equiv", &words, &program, pair.0));
    let report = analysis::compare(&program, pair, &options, &mut printer)?;
    drop(printer);
    Ok(terminal.conclude(report))
}

fn compare_files([old, new]: [&PathBuf; 2], common: &Common, terminal: &mut Terminal) -> Result<u8, Error> {
    if !common.options.args.is_empty() {
        return Err(Error::new("--arg needs the two functions to be named"));
    }
    let program = load::load(
        &[from_ref(old), from_ref(new)],
        &terminal.compiler_flags(&common.compiler, common.options.max_time),
    )?;
    let pairs = analysis::shared_functions(&program);
    if pairs.is_empty() {
        return Err(Error::new(format!("{} and {} share no function's name", old.display(), new.display())));
    }
    let (mut printer, options) = outputs::Arguments::default().open(common, &[], &program, false, terminal)?;
    // Each pair has the whole time.
    let options = Options { max_time: common.options.max_time, ..options };
    printer.begin_table(pairs.iter().map(|pair| pair.0));
    let report = analysis::compare_each(&program, &pairs, &options, &mut printer)?;
    drop(printer);
    for (unit, file) in [old, new].into_iter().enumerate() {
        let is_unpaired = |number: u32| pairs.iter().all(|pair| [pair.0, pair.1][unit] != number);
        for (_, function) in program.own_functions(unit).filter(|&(number, _)| is_unpaired(number)) {
            let text = format!("only {} has `{}`", file.display(), function.ir.name);
            terminal.say(&format!("{}\n", crate::source::printable(&text)));
        }
    }
    for fault in &report.faults {
        let (name, entry) = (PathBuf::from(&fault.entry), load::find_function(&program, 0, &fault.entry)?);
        let words = [old.clone(), name.clone(), new.clone(), name];
        terminal.print_fault(&program.sources, fault, Some(&common.reproduction("equiv", &words, &program, entry)));
    }
    Ok(terminal.conclude(report))
}
