//! Inputs that make a test worth having. A solver likes zero, which most mistakes leave unchanged.

use std::collections::BTreeMap;

use crate::inputs::{self, End, Input, InputId, InputKind, Inputs};
use crate::ir::{InstructionKind, Operand};
use crate::lang::hare;
use crate::machine::Machine;
use crate::memory::ObjectId;
use crate::outcome::{Assignment, Bits, Ending, Witness};
use crate::solver::Model;
use crate::term::{Op, Term};

const MOST_INPUTS: usize = 32;
const MOST_BYTES: usize = 64;
/// Past the numbers of all other input objects.
const FIRST_UNUSED_OBJECT: usize = 3072;
/// Neighbouring words differ, and any byte is a valid `_Bool`, which C compilers rely on.
const PATTERN: [u8; 12] = [1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0];

/// Another model of the machine's path.
pub fn telling_model(machine: &mut Machine, ending: &Ending, model: &Model) -> Model {
    let (terms, small) = (machine.terms, byte_parameters(machine));
    let mut first: Vec<Term> = small.iter().map(|&value| terms.ule(value, value.like(1))).collect();
    let later = [inputs::short_slices(machine), preferences(machine, model), inputs::small_sizes(machine)].concat();
    let mut prefer =
        |first: &[Term]| machine.solver.preferred_model(terms, &machine.state.path, &[first, &later].concat());
    let preferred = prefer(&first);
    let returns = &machine.image.entry().returns;
    let (Ending::Return(Some(result)), Some(class)) = (ending, returns.as_ref().map(|abi| abi.class())) else {
        return preferred;
    };
    let result = result.term(terms, class.bits());
    let tells = if class.is_float() { is_ordinary(machine.terms, result) } else { terms.nonzero(result) };
    if tells.is_constant() || preferred.evaluate(terms, tells) == 1 {
        return preferred;
    }
    first.push(tells);
    prefer(&first)
}

/// Neither tiny nor huge, nor a NaN.
fn is_ordinary(terms: &crate::term::Terms, float: Term) -> Term {
    let magnitude = terms.and(float, float.like(crate::term::mask(float.width() - 1)));
    let [low, high] = [1e-6, 1e9].map(|bound| Term::float(bound, float.width()));
    terms.and(terms.binary(Op::FLt, low, magnitude), terms.binary(Op::FLt, magnitude, high))
}

/// The parameters that the function stores as one byte, which may be of type `_Bool`.
fn byte_parameters(machine: &Machine) -> Vec<Term> {
    let entry = machine.image.entry();
    let stored = entry.blocks[0].instructions.iter().filter_map(|instruction| match instruction.kind {
        InstructionKind::Store { bytes: 1, value: Operand::Temp(temp), .. } => {
            entry.parameters.iter().position(|(_, parameter)| *parameter == temp)
        }
        _ => None,
    });
    stored
        .filter_map(|position| Some(machine.state.get::<Inputs>().arguments.get(position)?.term(machine.terms, 32)))
        .collect()
}

fn preferences(machine: &Machine, model: &Model) -> Vec<Term> {
    let (terms, mut preferences, mut buffers) = (machine.terms, Vec::new(), 0);
    for (number, input) in (0..).zip(machine.state.get::<Inputs>().list.iter()).take(MOST_INPUTS) {
        match input.kind {
            InputKind::Scalar { value, is_float: true } => {
                let samples = [2.5, -2.5, 0.25, 1000.5, -1000.5].map(|sample| sample * (number + 1) as f64);
                preferences.extend(samples.map(|sample| terms.eq(value, Term::float(sample, value.width()))));
                preferences.push(is_ordinary(terms, value));
            }
            InputKind::Scalar { value, .. } => {
                preferences.extend([3 + 2 * number, 100 + number].map(|sample| terms.equals(value, sample)));
                let ranges = [(1, 16), (-16, -1), (1, 127)]
                    .into_iter()
                    .chain([(-30_000, 30_000)].into_iter().filter(|_| value.width() > 8));
                preferences.extend(ranges.map(|(low, high): (i64, i64)| terms.between(value, low as u64, high as u64)));
            }
            // An element that the path has not read has not been held to its type.
            _ if hare::has_strict_elements(machine, input) => {}
            _ => {
                let is_text = input
                    .pointee()
                    .is_some_and(|pointee| pointee.suffix == [0] || matches!(pointee.end, End::String { .. }));
                let is_text = is_text || inputs::is_utf8(machine, input);
                let offsets = inputs::extent_of(machine, input, model).take(MOST_BYTES);
                preferences.extend(offsets.zip(PATTERN.iter().cycle().skip(4 * buffers)).map(|(offset, &byte)| {
                    let sample = if is_text { b'a' + offset.rem_euclid(26) as u8 } else { byte };
                    terms.equals(terms.byte_variable(input.name, offset), sample.into())
                }));
                buffers += 1;
            }
        }
    }
    preferences
}

/// Gives an object to each pointer that the path has not used, so that a test passes no made-up address.
pub fn add_unused_objects(machine: &Machine, witness: &mut Witness, symbols: &BTreeMap<u64, ObjectId>) {
    let list = &machine.state.get::<Inputs>().list;
    let pointers =
        list.iter().filter(|input| input.promise.is_some() && matches!(input.kind, InputKind::Scalar { .. }));
    let pointers = Vec::from_iter(pointers.map(|input| (input, witness.number(machine.terms.name(input.name)))));
    let is_taken = |address: u64| {
        symbols.contains_key(&address)
            || pointers.iter().filter(|(_, other)| *other == address).count() > 1
            || list
                .iter()
                .filter_map(Input::pointee)
                .any(|pointee| pointee.base.abs_diff(address) < (machine.space().input_spacing / 2).min(1 << 24))
    };
    for (number, &(input, _)) in
        pointers.iter().enumerate().filter(|(_, (_, address))| *address != 0 && !is_taken(*address))
    {
        let (name, address) =
            (machine.terms.name(input.name), machine.space().input_address(FIRST_UNUSED_OBJECT + number));
        witness
            .0
            .iter_mut()
            .filter(|own| own.name == *name)
            .for_each(|own| own.value = Bits::Integer(address, machine.target().pointer_bits()));
        let target =
            InputId::Pointee { holder: input.name, field: None }.plain_name(machine.terms, machine.image.entry());
        witness.0.push(Assignment { name: target.into(), value: Bits::Bytes(vec![0]) });
    }
}
