//! `qsym equiv`

use std::path::PathBuf;
use std::slice::from_ref;

use super::arguments::{Common, Format};
use super::table::Rows;
use super::terminal::Terminal;
use crate::error::Error;
use crate::load;
use crate::program::Program;
use crate::query::{self, Pair};
use crate::record::{Gap, Location, Report, Verdict};

#[derive(clap::Args)]
#[group(skip)]
#[command(override_usage = "qsym equiv [OPTIONS] FILE FUNCTION FILE FUNCTION\n       qsym equiv [OPTIONS] OLD NEW")]
#[command(mut_arg("shard", |shard| shard.hide(true).conflicts_with("words")))]
pub struct Arguments {
    /// Two files, each with a function; or two files alone, to compare every function that they share
    #[arg(required = true, value_name = "FILE [FUNCTION]")]
    words: Vec<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

pub fn equiv(Arguments { words, common }: Arguments, terminal: &mut Terminal) -> Result<u8, Error> {
    terminal.require_format("`equiv`", &[Format::Text, Format::Json, Format::Sarif])?;
    let [old, first, new, second] = &words[..] else {
        return match &words[..] {
            [old, new] => compare_files([old, new], &common, terminal),
            _ => Err(Error::new("`equiv` takes FILE FUNCTION FILE FUNCTION, or two files alone")),
        };
    };
    let units = [from_ref(old), from_ref(new)];
    let units = if old == new { &units[..1] } else { &units };
    let program = load::load(units, &common.compiler)?;
    let find = |unit, name: &PathBuf| load::find_function(&program, unit, &name.to_string_lossy());
    let pair = Pair(find(0, first)?, find(units.len() - 1, second)?);
    let reproduction = common.reproduction("equiv", &words, &program, pair.0);
    let plan = terminal.plan(&common.options);
    let listen = |news: crate::explore::News<()>| terminal.hear(news, Some((&program.sources, &reproduction)));
    let report = query::compare(&program, pair, &common.options, plan, listen)?;
    Ok(terminal.conclude(report))
}

fn compare_files([old, new]: [&PathBuf; 2], common: &Common, terminal: &mut Terminal) -> Result<u8, Error> {
    if !common.options.args.is_empty() {
        return Err(Error::new("--arg needs the two functions to be named"));
    }
    let program = load::load(&[from_ref(old), from_ref(new)], &common.compiler)?;
    let pairs = query::shared_functions(&program);
    if pairs.is_empty() {
        return Err(Error::new(format!("{} and {} share no function's name", old.display(), new.display())));
    }
    let name = |pair: &Pair| &*program.function(pair.0).ir.name;
    let mut rows = Rows::new(terminal, pairs.iter().map(name));
    for &pair in &pairs {
        let plan = rows.plan(&common.options);
        let report = match pair.have_one_signature(&program) {
            true => query::compare(&program, pair, &common.options, plan, |news| rows.terminal.hear(news, None))?,
            false => incomparable(&program, pair),
        };
        let word = match report.verdict {
            Verdict::Verified if pair.are_identical(&program) => "identical",
            Verdict::Verified => "equivalent",
            Verdict::Incomplete => "incomplete",
            Verdict::Refuted => "different",
        };
        let words = [old.clone(), name(&pair).into(), new.clone(), name(&pair).into()];
        rows.add(word, report, common.reproduction("equiv", &words, &program, pair.0));
    }
    for (unit, file) in [old, new].into_iter().enumerate() {
        let is_unpaired = |number: u32| pairs.iter().all(|pair| [pair.0, pair.1][unit] != number);
        for (_, function) in program.own_functions(unit).filter(|&(number, _)| is_unpaired(number)) {
            let text = format!("only {} has `{}`", file.display(), function.ir.name);
            rows.terminal.say(&format!("{}\n", crate::source::printable(&text)));
        }
    }
    Ok(rows.conclude(&program.sources))
}

fn incomparable(program: &Program, pair: Pair) -> Report {
    let function = &program.function(pair.1).ir;
    let mut report = Report { function: Some(function.name.to_string()), ..Report::default() };
    report.add_gap(Gap {
        reason: "signature".into(),
        message: "the two take or return different types, so they were not compared".into(),
        location: Some(Location::of_function(program, function)),
    });
    report
}
