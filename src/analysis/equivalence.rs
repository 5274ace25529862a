//! Sets two functions side by side, and spares the run where they are the same text.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::driver::drive;
use super::options::{Options, UnknownCalls};
use crate::equiv::Pairing;
use crate::error::Error;
use crate::explore::Observer;
use crate::inputs::{InputRules, Surroundings};
use crate::ir::{AbiType, Function, InstructionKind, Manner, Rule};
use crate::machine::Goal;
use crate::memory::ObjectId;
use crate::outcome::{Assumption, FaultKind, Reason};
use crate::program::{Definition, Program};
use crate::record::{Gap, Location, Report};
use crate::source::Diagnostic;

#[derive(Debug, Clone, Copy)]
pub struct Pair(pub u32, pub u32);

/// The functions of the first unit that have a namesake in the second, in source order.
pub fn shared_functions(program: &Program) -> Vec<Pair> {
    let second: FxHashMap<_, _> =
        program.own_functions(1).map(|(number, function)| (&function.ir.name, number)).collect();
    let pair =
        |(number, function): (u32, &crate::program::Function)| Some(Pair(number, *second.get(&function.ir.name)?));
    program.own_functions(0).filter_map(pair).collect()
}

/// How a value is passed; an aggregate's name does not matter.
fn passing(abi: &AbiType) -> Result<&AbiType, u64> {
    match abi {
        AbiType::Aggregate(aggregate) => Err(aggregate.size),
        scalar => Ok(scalar),
    }
}

fn signature(function: &Function) -> impl PartialEq {
    let parameters: Vec<_> = function.parameters.iter().map(|(abi, _)| passing(abi)).collect();
    (parameters, function.returns.as_ref().map(passing), function.env.is_some(), function.variadic)
}

impl Pair {
    pub fn have_one_signature(self, program: &Program) -> bool {
        signature(&program.function(self.0).ir) == signature(&program.function(self.1).ir)
    }

    pub fn are_identical(self, program: &Program) -> bool {
        program.are_identical(self.0, self.1)
    }
}

pub fn compare(
    program: &Arc<Program>,
    pair: Pair,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Report, Error> {
    let [first, second] = [pair.0, pair.1].map(|function| &program.function(function).ir);
    if !pair.have_one_signature(program) {
        let diagnostic = Diagnostic::new("the two functions take or return different types");
        return Err(Error::quoting(&program.sources, &diagnostic.at(second.span, "").also(first.span, "")));
    }
    // Two versions must agree whatever their callers pass.
    let options = &Options {
        no_guesses: true,
        // Two versions need not make the same calls, so a failure in one has no counterpart in the other.
        no_failures: true,
        unknown_calls: options.unknown_calls.or(Some(UnknownCalls::Havoc)),
        ..options.clone()
    };
    let mut settings = options.settings(program, pair.0)?;
    if options.models.0.is_empty() && pair.are_identical(program) {
        let mut report = Report::of(first);
        report.note_front_ends(program, first);
        return Ok(report);
    }
    settings.goal = Goal::Endings;
    settings.watches = false;
    settings.checks.allowed = options.allowed(&[FaultKind::Leak]);
    // Both functions may hand back garbage.
    settings.checks.checks_caller = false;
    settings.record.output = true;
    let (variables, fixed) = variables(program, pair);
    let is_fresh = options.initial_globals || &*first.name == "main";
    let is_assumed = options.initial_globals && !variables.is_empty();
    let surroundings = Some(Arc::new(Surroundings { variables, is_fresh, ..Surroundings::default() }));
    let rules = InputRules { surroundings, ..settings.room::<InputRules>().clone() };
    let settings = settings.with_room(rules).with_room(Pairing { second: pair.1, refines: options.refines });
    let mut report = drive(program, settings, options, observer);
    let instructions = || [first, second].into_iter().flat_map(|own| &own.blocks).flat_map(|block| &block.instructions);
    if instructions().any(|own| matches!(own.kind, InstructionKind::VaStart(_))) {
        let reason = Reason::Unmodelled("a comparison on variable arguments".into());
        report.add_gap(Gap::at(Some(Location::of_function(program, first)), &reason));
    }
    if [pair.0, pair.1].into_iter().any(|function| uses_atomics(program, function)) {
        let reason = Reason::Unmodelled("what another thread could tell from the atomics of two functions".into());
        report.add_gap(Gap::at(Some(Location::of_function(program, first)), &reason));
    }
    report.assumptions.extend(is_assumed.then(|| Assumption::INITIAL_GLOBALS.to_string()));
    let names =
        BTreeSet::from_iter(fixed.iter().filter(|_| !is_assumed).map(|id| &program.symbols[id.0 as usize].name));
    report
        .assumptions
        .extend(names.into_iter().map(|name| format!("the private `${name}` starts with its initial value")));
    Ok(report)
}

fn uses_atomics(program: &Program, function: u32) -> bool {
    let reached = program.reachable_from([program.function(function).symbol]);
    let functions = reached.into_iter().filter_map(|id| match program.symbol(id)?.definition {
        Definition::Function(function) => Some(&program.function(function).ir),
        _ => None,
    });
    functions.flat_map(|own| &own.blocks).flat_map(|block| &block.instructions).any(|own| {
        matches!(own.kind, InstructionKind::Check { rule: Rule::Manner | Rule::Fence, constant, .. } if Manner(constant as u16).has(Manner::ATOMIC))
    })
}

/// The writable globals that either function mentions: those that start with any value on both sides, and
/// the rest. One that only a single side has may be a cache, whose values are not arbitrary.
fn variables(program: &Program, Pair(first, second): Pair) -> (Vec<ObjectId>, Vec<ObjectId>) {
    let (assigned, units) = (program.assigned_globals(), [first, second].map(|function| program.unit_of(function)));
    let (mut unknown, mut fixed) = (BTreeSet::new(), Vec::new());
    for id in [first, second].into_iter().flat_map(|function| program.variables_of(function)) {
        let copies = Vec::from_iter(units.iter().filter_map(|&unit| program.namesake(id, unit)));
        match program.is_exported(id) || copies.len() == 2 && copies.iter().any(|own| assigned.contains(own)) {
            true => unknown.extend(copies),
            false => fixed.push(id),
        }
    }
    (unknown.into_iter().collect(), fixed)
}
