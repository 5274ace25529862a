//! Names for what a loop changes, and invariants as a person reads them.

use super::clauses::{Role, SEPARATOR, System};
use super::query::Fact;
use super::shape::Cell;
use crate::machine::{Image, Machine, State};
use crate::memory::ObjectId;
use crate::record::{Invariant, Location};
use crate::term::{Term, Terms};

/// The source's name for a slot of the function, or else the IL's.
fn slot_name(image: &Image, function: u32, slot: u32) -> Option<String> {
    let (ir, code) = (&image.program.function(function).ir, image.code(function));
    let local = code.locals.iter().find(|local| local.1 == slot)?.0.trim_start_matches('*');
    let variables =
        image.program.signature(ir).into_iter().flat_map(|(own, _)| own.parameters.iter().chain(&own.locals));
    let mut own = variables.filter(|own| own.slot == local || own.passed_in == [local]);
    Some(own.next().map_or_else(|| format!("%{local}"), |own| own.name.clone()))
}

fn register_name(image: &Image, state: &State, index: usize) -> Option<String> {
    let frame = state.frames.iter().rfind(|frame| frame.base as usize <= index)?;
    let (code, slot) = (image.code(frame.function), index as u32 - frame.base);
    // The value that an edge gives a phi has the phi's name.
    let phi =
        || (frame.pc as usize..code.instructions.len()).map(|pc| code.effects(pc)).find(|own| own.0[..] == [slot])?.1;
    let name = slot_name(image, frame.function, slot).or_else(|| slot_name(image, frame.function, phi()?))?;
    let is_second = state.frames[0].function != image.settings.entry;
    Some(if is_second { name + "'" } else { name })
}

pub fn object_name(machine: &Machine, state: &State, object: ObjectId) -> String {
    let symbol = machine.image.program.symbol(object).map(|symbol| symbol.name.to_string());
    let holder = || state.registers.iter().position(|value| value.origin.as_object() == Some(object));
    symbol.or_else(|| register_name(machine.image, state, holder()?)).unwrap_or_else(|| format!("object{}", object.0))
}

pub fn cell_name(machine: &Machine, state: &State, cell: Cell) -> String {
    match cell {
        Cell::Register(index) => register_name(machine.image, state, index).unwrap_or_else(|| format!("%{index}")),
        Cell::Memory { object, offset, bytes } => {
            let size = state.memory.get(&machine.image.globals, object).and_then(|own| own.size?.value());
            let name = object_name(machine, state, object);
            if size == Some(bytes.into()) { name } else { format!("{name}[{}]", offset as i64) }
        }
    }
}

fn text(terms: &Terms, system: &System, own: &[Term], term: Term) -> String {
    let variables = terms.variables(&[term]);
    let spell = |name: String| {
        let variable =
            variables.iter().find(|&&own| terms.variable(own).is_some_and(|own| **terms.name(own.0) == name));
        let shown = name.split(SEPARATOR).next().unwrap_or_default();
        match variable.and_then(|&own| system.reads.get(own)) {
            Some(read) if read.is_mask => format!("undefined({shown}[{}])", text(terms, system, own, read.offset)),
            Some(read) => format!("{shown}[{}]", text(terms, system, own, read.offset)),
            None if name.ends_with(SEPARATOR) || !name.contains(SEPARATOR) => shown.into(),
            None if variable.is_some_and(|variable| own.contains(variable)) => shown.into(),
            None => format!("old({shown})"),
        }
    };
    terms.to_infix(term, &spell).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn invariants(image: &Image, terms: &Terms, system: &System, facts: &[Vec<Fact>]) -> Vec<Invariant> {
    let mut all = Vec::new();
    for (predicate, facts) in system.predicates.iter().zip(facts) {
        let (kind, counters) = match predicate.role {
            Role::Loop { is_first, rounds } => ("loop", vec![is_first, rounds]),
            Role::Call => ("call", Vec::new()),
            Role::Return => ("return", Vec::new()),
        };
        let own = [&predicate.variables[..], &counters].concat();
        let spell = |fact: &Fact| match fact.defines {
            Some((variable, value)) => [variable, value].map(|term| text(terms, system, &own, term)).join(" == "),
            None => text(terms, system, &own, fact.holds),
        };
        let invariant = Invariant {
            kind: kind.into(),
            location: Location::new(image, predicate.site),
            holds: facts.iter().map(spell).collect(),
        };
        // A loop that is never reached has the invariant `false`, which tells nothing.
        if !all.contains(&invariant) && facts.iter().all(|fact| fact.holds != Term::FALSE) {
            all.push(invariant);
        }
    }
    all
}
