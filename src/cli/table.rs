//! `qsym check` with a row for each function of a project, and for each of its tests and programs.

use std::path::PathBuf;

use super::arguments::Common;
use super::flags::refine;
use super::project::Project;
use super::terminal::Terminal;
use super::{outputs, since};
use crate::analysis::{self, Entry, Options};
use crate::error::Error;
use crate::explore::Observer;
use crate::frontend::CompilerFlags;
use crate::load::Linked;
use crate::program::Program;
use crate::record::{Gap, Report};

pub fn check_project(
    project: &Project,
    revision: Option<&str>,
    common: &Common,
    outputs: &outputs::Arguments,
    terminal: &mut Terminal,
) -> Result<u8, Error> {
    let compiler = common.compiler.clone().after(project.compiler.clone());
    let general = Common { options: refine(&project.options, common.options.clone()), compiler, ..common.clone() };
    let mut flags = terminal.compiler_flags(&general.compiler, general.options.max_time);
    flags = CompilerFlags {
        tests: flags.tests || project.parts.has_tests_in_hare(&flags),
        requirements: project.requirements.clone(),
        ..flags
    };
    let Linked { program, failures } = project.parts.link(&flags, project.path.is_some())?;
    let (mut rows, skipped) = project.rows(&program, common.compiler.with_tests)?;
    // Given inputs are those of a test, or of a fuzzer's harness.
    rows.retain(|row| {
        common.options.inputs.is_none()
            || row.options.is_test
            || program.user_of(program.function(row.function).ir.span.file).is_some()
    });
    if let Some(revision) = revision {
        since::keep_affected(&mut rows, revision, project, &program, &skipped)?;
    }
    let (mut printer, options) = outputs.open(&general, &project.parts.library, &program, false, terminal)?;
    let evidence = options.evidence || !project.parts.tests.is_empty();
    let entry = |Entry { function, options: own }| {
        let (Options { effort, max_time, is_test, .. }, evidence) = (own.clone(), evidence || own.evidence);
        let options = Options {
            interrupt: options.interrupt.clone(),
            baseline: options.baseline.clone(),
            ..common.options.clone()
        };
        Entry {
            function,
            options: Options { effort, max_time, is_test, evidence, ..refine(&refine(&project.options, own), options) },
        }
    };
    let entries = Vec::from_iter(rows.into_iter().map(entry));
    let shown = entries.iter().enumerate().filter(|&(position, _)| analysis::is_in_shard(position, options.shard));
    printer.begin_table(shown.map(|(_, entry)| entry.function));
    let mut report = analysis::check_each(&program, &entries, skipped, &options, &mut printer)?;
    for row in failures.iter().map(failed_row) {
        printer.row(&row, &row.verdict.to_string());
        row.gaps.into_iter().for_each(|gap| report.add_gap(gap));
    }
    report.assumptions.extend(
        revision.map(|revision| format!("what no change since {revision} can affect is as good as it was (--since)")),
    );
    if evidence && options.shard.is_none() {
        report.gather_causes();
    }
    printer.finish(&mut report)?;
    for fault in &report.faults {
        let entry = entries.iter().find(|entry| program.title(entry.function) == fault.entry).expect("a row found it");
        // The project's file stands for its flags, but a test is named with the files themselves.
        let compiler = if entry.options.is_test { &general.compiler } else { &common.compiler };
        let own = Common { options: entry.options.clone(), compiler: compiler.clone(), ..common.clone() };
        let words = words_for(project, &program, entry);
        terminal.print_fault(
            &program.sources,
            fault,
            Some(&own.reproduction("check", &words, &program, entry.function)),
        );
    }
    Ok(terminal.conclude(report))
}

fn failed_row((path, error): &(PathBuf, Error)) -> Report {
    let text = error.text(false);
    let cause = text
        .lines()
        .skip(1)
        .find_map(|line| line.split_once("error: "))
        .map_or_else(|| text.lines().next().unwrap_or_default().trim_start_matches("error: "), |(_, cause)| cause);
    let mut row = Report { function: Some(path.display().to_string()), ..Report::default() };
    let message = format!("{} is left out: {cause}", path.display());
    row.add_gap(Gap { reason: "front-end".into(), message, up_to: None, location: None });
    row
}

/// What names one row on a command line.
fn words_for(project: &Project, program: &Program, entry: &Entry) -> Vec<PathBuf> {
    let (function, title) = (&program.function(entry.function).ir, program.title(entry.function));
    let (parts, is_user) = (&project.parts, program.user_of(function.span.file).is_some());
    let library = project.path.clone().map_or_else(|| parts.library.clone(), |path| vec![path]);
    if !entry.options.is_test {
        return [library, Vec::from_iter(is_user.then(|| title.into())), vec![(*function.name).into()]].concat();
    }
    let is_needed = |path: &&PathBuf| {
        let name = format!("{} (IL)", path.display());
        !is_user
            || program.functions.iter().any(|own| {
                program.sources.name(own.ir.span.file) == name
                    && program.user_of(own.ir.span.file) == program.user_of(function.span.file)
            })
    };
    let tests = parts.tests.iter().filter(is_needed).map(|path| format!("--from={}", path.display()).into());
    ["--all".into()].into_iter().chain(parts.library.iter().cloned()).chain(tests).collect()
}
