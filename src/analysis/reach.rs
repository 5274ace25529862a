//! The search for inputs that get to a block or a function.
//!
//! A state is dropped only if no route through the code leads from it to the target, so a run that
//! ends with no gap has proved that nothing does.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHasher};

use super::routes::Routes;
use crate::error::Error;
use crate::explore::Guide;
use crate::interp::Executable;
use crate::ir::{BlockId, InstructionKind};
use crate::load::{find_function, nearest};
use crate::machine::{Goal, State};
use crate::program::{Definition, Program};

/// How many branches further off a state counts for each earlier one that looked the same.
const REPEAT_COST: u64 = 256;
const MOST_REMEMBERED: usize = 1 << 20;

/// `@label`, `function@label`, `function` or `file:line`.
pub fn find_target(program: &Program, entry: u32, text: &str) -> Result<Goal, Error> {
    if let Some((file, line)) = text.rsplit_once(':')
        && let Ok(line) = line.parse()
        && find_function(program, 0, text).is_err()
    {
        return find_line(program, file, line);
    }
    match text.rsplit_once('@') {
        Some(("", label)) => {
            let mut found = labelled(program, [entry], label);
            if found.is_empty() {
                found = labelled(program, program.own_functions(0).map(|(number, _)| number), label);
            }
            only_block(program, entry, label, &found)
        }
        Some((function, label)) if find_function(program, 0, text).is_err() => {
            let function = find_function(program, 0, function)?;
            only_block(program, function, label, &labelled(program, [function], label))
        }
        _ => match find_function(program, 0, text) {
            Ok(function) => Ok(Goal::Block(function, BlockId(0))),
            Err(error) => library_function(program, text.strip_prefix('$').unwrap_or(text)).ok_or(error),
        },
    }
}

/// If there is a target, states that are near it, have branched little and look new come first.
pub fn guide(executable: &Executable) -> Option<Guide> {
    let called = match &executable.image.settings.goal {
        Goal::Faults | Goal::Endings => return None,
        Goal::Block(..) | Goal::Line(..) => None,
        Goal::Call(name) => Some(&**name),
    };
    let (routes, seen) = (Routes::new(executable, called), Mutex::new(FxHashMap::<u64, u64>::default()));
    Some(Arc::new(move |state: &State| {
        let distance = routes.distance(state)?;
        let (look, mut seen) = (appearance(state), seen.lock().expect("no panic under the lock"));
        if seen.len() >= MOST_REMEMBERED {
            seen.clear();
        }
        let repeats = seen.entry(look).and_modify(|count| *count += 1).or_default();
        Some(distance + state.path.len() as u64 + REPEAT_COST * *repeats)
    }))
}

/// The file may be named by any ending of its path. A line with no code would be unreachable for no good reason.
fn find_line(program: &Program, wanted: &str, line: u32) -> Result<Goal, Error> {
    let is_wanted = |file: &str| {
        Path::new(file).ends_with(wanted)
            || Path::new(file)
                .canonicalize()
                .is_ok_and(|own| Path::new(wanted).canonicalize().is_ok_and(|other| own == other))
    };
    let known: BTreeSet<&Arc<str>> =
        program.own_functions(0).filter_map(|(_, function)| function.ir.debug_file.as_ref()).collect();
    let file = match known.iter().filter(|file| is_wanted(file)).collect::<Vec<_>>()[..] {
        [&file] => file,
        [first, second, ..] => return Err(Error::new(format!("`{wanted}` could be {first} or {second}"))),
        [] if known.is_empty() => {
            return Err(Error::with_help("the program has no source lines", "for C, pass --cc clang"));
        }
        [] => {
            return Err(Error::with_help(
                format!("no code is from `{wanted}`"),
                nearest(wanted, &Vec::from_iter(known.iter().map(|file| &***file)), "files"),
            ));
        }
    };
    let names_line =
        |kind: &InstructionKind| matches!(kind, InstructionKind::DebugLocation { line: own, .. } if *own == line);
    let mut functions = program
        .own_functions(0)
        .map(|(_, function)| function)
        .filter(|function| function.ir.debug_file.as_ref() == Some(file));
    let has_code = functions.any(|function| {
        function.ir.blocks.iter().flat_map(|block| &block.instructions).any(|instruction| names_line(&instruction.kind))
            && program.lower(function, true, true).make_line_target(line, &function.ir)
    });
    if has_code {
        Ok(Goal::Line(file.clone(), line))
    } else {
        Err(Error::new(format!("line {line} of {file} has no code that could run")))
    }
}

/// cproc numbers its labels, so `win` also stands for `win.7`.
fn labelled(program: &Program, functions: impl IntoIterator<Item = u32>, label: &str) -> Vec<(u32, BlockId)> {
    let (mut exact, mut numbered) = (Vec::new(), Vec::new());
    for function in functions {
        for (id, block) in (0..).zip(&program.function(function).ir.blocks) {
            match block.label.strip_prefix(label) {
                Some("") => exact.push((function, BlockId(id))),
                Some(rest) if rest.strip_prefix('.').is_some_and(|number| number.parse::<u32>().is_ok()) => {
                    numbered.push((function, BlockId(id)))
                }
                _ => {}
            }
        }
    }
    if exact.is_empty() { numbered } else { exact }
}

fn only_block(program: &Program, function: u32, label: &str, found: &[(u32, BlockId)]) -> Result<Goal, Error> {
    let full_name = |&(function, block): &(u32, BlockId)| {
        let function = &program.function(function).ir;
        format!("`{}@{}`", function.name, function.blocks[block.0 as usize].label)
    };
    match found {
        &[(function, block)] => Ok(Goal::Block(function, block)),
        [first, second, ..] => Err(Error::with_help(
            format!("`@{label}` could be any of {} blocks", found.len()),
            format!("name one in full, such as {} or {}", full_name(first), full_name(second)),
        )),
        [] => {
            let function = &program.function(function).ir;
            let labels: Vec<&str> = function.blocks.iter().map(|block| &*block.label).collect();
            let title = format!("`{}` has no block `@{label}`", function.name);
            Err(Error::with_help(title, nearest(label, &labels, "labels")))
        }
    }
}

fn library_function(program: &Program, name: &str) -> Option<Goal> {
    let symbol = program.symbols.iter().find(|symbol| symbol.built_in && &*symbol.name == name)?;
    match symbol.definition {
        Definition::Function(function) => Some(Goal::Block(function, BlockId(0))),
        Definition::Missing => Some(Goal::Call(symbol.name.clone())),
        Definition::Data(_) => None,
    }
}

/// Where a state is and what it knows for certain. Two walks to one square of a maze look the same.
fn appearance(state: &State) -> u64 {
    let mut hasher = FxHasher::default();
    state.frames.iter().for_each(|frame| frame.site().hash(&mut hasher));
    state.registers.iter().for_each(|value| value.is_plain().then_some(value.bits).hash(&mut hasher));
    hasher.finish()
}
