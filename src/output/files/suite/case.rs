//! One test or reproducer. What it expects comes from a concrete run on its inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use super::calls::{Call, calls};
use super::objects::Objects;
use super::world::{self, WorldScript};
use super::{callbacks, harness, literal, values};
use crate::explore::{ConcreteRun, EndedPath};
use crate::inputs::{self, Input, InputId, InputKind, Inputs};
use crate::ir::{AbiType, Operand};
use crate::machine::Machine;
use crate::memory::{ObjectId, Origin, Value};
use crate::outcome::{Assumption, Bits, Ending, FaultKind, Reason, Witness};
use crate::program::operands;
use crate::record::{self, Location, describe, readable};
use crate::source::printable;
use crate::term::Op;
use crate::threads;

#[derive(Default)]
pub struct Case {
    pub function: u32,
    /// The path's place in the listing.
    pub path: u64,
    pub setup: Vec<String>,
    pub callbacks: Vec<String>,
    pub calls: Vec<Call>,
    /// Whether the checks speak of a variable `result`, and if so whether it is a pointer.
    pub result: Option<bool>,
    pub checks: Vec<String>,
    pub symbols: BTreeSet<ObjectId>,
    /// If it needs a world, the functions of the library whose calls it answers.
    pub intercepted: Option<BTreeSet<String>>,
    pub fault: Option<record::Fault>,
}

/// Runs inputs that take the path, and gives the run and the inputs to `make`.
pub fn concrete_run(
    path: &mut EndedPath,
    make: impl FnOnce(ConcreteRun, &Witness) -> Result<Case, String>,
) -> Result<Case, String> {
    let model = match path.ending {
        Ending::Gap(_) => return Err("ends in a gap".into()),
        Ending::Fault(_) => path.model.clone(),
        ending => values::telling_model(path.machine, ending, path.model),
    };
    let mut witness = inputs::witness_of(path.machine, &model);
    if !matches!(path.ending, Ending::Fault(_)) {
        values::add_unused_objects(path.machine, &mut witness, &compared_symbols(path.machine));
    }
    let run = path.runner.follow(&witness, &path.machine.state);
    check_ending(&run, path.ending)?;
    make(run, &witness)
}

impl Case {
    /// The error ends the sentence "there is no test, since the path ...".
    pub fn new(number: u64, path: &mut EndedPath) -> Result<Case, String> {
        let compared = compared_symbols(path.machine);
        concrete_run(path, |run, witness| Case::in_c(number, run, witness, compared))
    }

    fn in_c(
        number: u64,
        run: ConcreteRun,
        witness: &Witness,
        compared: BTreeMap<u64, ObjectId>,
    ) -> Result<Case, String> {
        let ConcreteRun { machine, start, ending, .. } = run;
        let start = start.as_ref().expect("a test is made from given inputs");
        let provided = machine.state.get::<Inputs>().list.iter().map(|input| provide(&machine, input, witness));
        let provided: Vec<Option<String>> = provided.collect::<Result<_, _>>()?;

        let mut objects = Objects::new(&machine, start, compared);
        let callbacks = callbacks::definitions(&machine, start, witness, number, &mut objects)?;
        let calls = calls(&machine, &mut objects)?;
        let mut setup: Vec<String> =
            describe(&machine, witness).lines().into_iter().map(|line| literal::comment(&[line])).collect();
        setup.append(&mut objects.lines);
        setup.extend(provided.into_iter().flatten());
        let WorldScript { lines, intercepted } = world::script(&machine)?;
        let intercepted = (!lines.is_empty()).then_some(intercepted);
        setup.extend(lines);
        setup.extend(inputs::fuzzer_setup(&machine).map(|_| "INITIALIZE_FUZZER();".into()));
        let (mut result, mut fault) = (None, None);
        match ending {
            Ending::Return(value) => {
                result = value.map(|value| expect_result(&machine, &mut objects, value));
                // The exit handlers of `main` have run here, and natively have not yet.
                let program = &machine.image.program;
                let is_main = &*program.function(machine.settings().entry).ir.name == "main";
                if !is_main || program.symbols.iter().all(|symbol| !symbol.name.ends_with("atexit")) {
                    objects.expect_globals();
                    objects.expect_named();
                }
            }
            Ending::Exit(status) => setup.push(format!("EXPECT_EXIT({});", status.raw() as u8)),
            Ending::Fault(found) => fault = Some(record::Fault::new(&machine, &found, witness.clone())),
            _ => setup.push("EXPECT_HALT();".into()),
        }
        let (function, checks, symbols) = (machine.settings().entry, objects.lines, objects.symbols);
        Ok(Case { function, path: number, setup, callbacks, calls, result, checks, symbols, intercepted, fault })
    }

    /// What a reproducer should do, for its heading.
    pub fn description(fault: &record::Fault) -> Vec<String> {
        let place = |location: &Location| location.source.as_ref().map_or(location.to_string(), ToString::to_string);
        let mut lines = vec![format!("{}: {}", fault.kind, fault.message)];
        lines.push(format!("in `{}`, at {}", fault.location.function, place(&fault.location)));
        lines.extend(
            fault
                .callers
                .iter()
                .take(4)
                .map(|caller| format!("called from `{}`, at {}", caller.function, place(caller))),
        );
        lines
    }
}

/// A test can only expect what the run did on the path that it was made for.
fn check_ending(run @ ConcreteRun { machine, ending, .. }: &ConcreteRun, expected: &Ending) -> Result<(), String> {
    if let Some(Assumption::Havoc(name)) =
        machine.log.assumptions.iter().find(|found| matches!(found, Assumption::Havoc(_)))
    {
        return Err(format!("calls `{}`, which has no body", printable(name)));
    }
    if threads::has_started(machine) && !matches!(ending, Ending::Fault(_)) {
        return Err("takes one schedule of its threads, which a test cannot choose".into());
    }
    match (ending, expected) {
        (Ending::Fault(fault), _) if !machine.checks(fault.kind) => Err(unchecked(fault.kind)),
        (Ending::Gap(gap), _) if gap.reason == Reason::Interrupted => Err("ended as the run was stopped".into()),
        (_, Ending::Fault(fault)) if run.confirms(fault).is_some() => Ok(()),
        (Ending::Return(_) | Ending::Halt | Ending::Exit(_), _) if discriminant(ending) == discriminant(expected) => {
            Ok(())
        }
        _ => Err("ends differently in a concrete run".into()),
    }
}

fn unchecked(kind: FaultKind) -> String {
    format!("has a fault of kind `{kind}`, which is not checked")
}

/// The statement that supplies an input which the program asks for as it runs.
fn provide(machine: &Machine, input: &Input, witness: &Witness) -> Result<Option<String>, String> {
    let (image, name) = (machine.image, machine.terms.name(input.name));
    let (Some(site), None, Some(value)) = (input.maker, input.pointee(), witness.value(name)) else {
        return Ok(None);
    };
    let bytes = value.to_bytes();
    let size = if let InputKind::Bytes { size } = input.kind { size.raw() } else { bytes.len() as u64 };
    let (content, callee) = (literal::leading_bytes(&bytes), image.code(site.function).callee(site.pc));
    if let InputId::Named(asked) = &input.id
        && callee.is_some_and(|id| harness::definition(&image.program.symbols[id.0 as usize].name).is_some())
    {
        let number = match *value {
            Bits::Bytes(_) => matches!(size, 2 | 4 | 8).then(|| Bits::Integer(witness.number(name), 8 * size as u8)),
            _ => Some(value.clone()),
        };
        let note = number.map(|number| format!(" /* {} */", readable(&number))).unwrap_or_default();
        return Ok(Some(format!("PROVIDE({}, {size}, {content});{note}", literal::string(asked.as_bytes()))));
    }
    match input.id {
        // The calls and the callbacks have these.
        InputId::Parameter(_) | InputId::Choice(_) | InputId::Unique(_) | InputId::Result(_) => Ok(None),
        InputId::Stdin => Ok(Some(format!("STDIN({size}, {content});"))),
        InputId::Placement(_) if witness.number(name) == 0 => Ok(None),
        InputId::Placement(_) => Err("needs an object at an address that a test cannot choose".into()),
        // The world's script has these, and those that the library asks for.
        InputId::Outside { .. } | InputId::Event(_) => Ok(None),
        InputId::Named(_) if image.program.function(site.function).built_in => Ok(None),
        InputId::Garbage { .. } => Err(unchecked(FaultKind::Uninitialized)),
        _ => Err(format!("depends on `{}`, which a test cannot set", printable(name))),
    }
}

/// The symbols whose addresses the path compares with an input, unless the program may mean the number.
fn compared_symbols(symbolic: &Machine) -> BTreeMap<u64, ObjectId> {
    let (terms, program) = (symbolic.terms, &symbolic.image.program);
    let nodes = terms.postorder(&symbolic.state.path.constraints(), |_| false);
    let constants = nodes.into_iter().filter_map(|node| terms.with_constant(Op::Eq, node));
    let symbols =
        constants.filter(|(word, _)| word.width() == terms.target().pointer_bits()).filter_map(|(_, address)| {
            let position = program.symbols.binary_search_by_key(&address, |symbol| symbol.address).ok()?;
            Some((address, ObjectId(position as u32)))
        });
    let is_literal = |address: u64| {
        let blocks = program.functions.iter().flat_map(|function| &function.ir.blocks);
        blocks.flat_map(operands).any(|operand| *operand == Operand::Bits(address))
    };
    symbols.filter(|&(address, _)| !is_literal(address)).collect()
}

/// True if the result is a pointer.
fn expect_result(machine: &Machine, objects: &mut Objects, value: Value) -> bool {
    let abi = machine.image.entry().returns.as_ref().expect("it has a result");
    let width = if let AbiType::SubWord { bits, .. } = abi { *bits } else { abi.class().bits() };
    let bits = value.term(machine.terms, width).raw();
    let line = match abi {
        AbiType::Aggregate(aggregate) => {
            objects.expect_aggregate(aggregate, value);
            "(void)result;".into()
        }
        _ if abi.class().is_float() && value.origin() == Origin::NONE => {
            format!("EXPECT_FLOAT(result, {});", literal::float(bits, width))
        }
        _ if width == 64 && objects.expect_pointer("result", Value::concrete(bits, value.origin())) => return true,
        _ if value.origin() != Origin::NONE => "(void)result; /* It depends on where an object lies. */".into(),
        _ => format!("EXPECT_INT(result, {});", literal::integer(bits, width)),
    };
    if objects.lines.is_empty() {
        objects.lines.push(line);
    }
    false
}
