//! The calls that a test makes: of the entry, and in a sequence of those around it.

use super::declarations::obstacle;
use super::objects::Objects;
use super::prototype::parameter_name;
use super::{literal, members};
use crate::harness::Product;
use crate::inputs::Inputs;
use crate::ir::Class;
use crate::machine::Machine;
use crate::memory::Value;
use crate::sequence::{Caller, Operand, Purpose, Sequence, Step};

pub enum Argument {
    /// The expression for a number, and whether that is zero.
    Number(String, bool),
    /// The expression for an address, of an aggregate if the parameter is one.
    Address(String),
    /// The name of a variable or of a constant that has the parameter's own type.
    Variable(String),
    /// The expression for the address of a number that is a part of a struct.
    Piece(String),
}

/// What becomes of a call's result.
pub enum Use {
    /// It is the entry's, which the checks may speak of.
    Checked,
    /// It may be a block that the caller should free.
    Kept,
    /// It is the new value of this pointer.
    Pointer(String),
    /// It is a struct, for the block that this pointer has.
    Copied(String),
}

pub struct Call {
    pub function: u32,
    pub arguments: Vec<Argument>,
    pub result: Use,
    pub afterwards: Vec<String>,
}

/// The statements that the calls need go to `objects`.
pub fn calls(machine: &Machine, objects: &mut Objects) -> Result<Vec<Call>, String> {
    let Some(sequence) = &machine.state.get::<Caller>().sequence else {
        let (function, values) = (
            machine.settings().entry,
            machine.state.get::<Inputs>().arguments.iter().take(machine.image.entry().parameters.len()),
        );
        let arguments =
            values.enumerate().map(|(position, &value)| input(machine, objects, (function, position), "", value));
        let arguments = arguments.collect::<Result<_, _>>()?;
        return Ok(vec![Call { function, arguments, result: Use::Checked, afterwards: Vec::new() }]);
    };
    for (number, held) in
        sequence.held.iter().enumerate().filter(|&(number, _)| sequence.steps.iter().any(|step| mentions(step, number)))
    {
        let is_copied = sequence
            .steps
            .iter()
            .any(|step| step.assigns == Some(number) && matches!(step.purpose, Purpose::Make(Product::Value { .. })));
        let value = match held.block {
            None => "NULL".into(),
            Some((size, true)) => format!("OBJECT({size}, \"\")"),
            // A small struct travels in whole registers.
            Some((size, false)) => format!("UNSET_OBJECT({})", if is_copied { size.next_multiple_of(8) } else { size }),
        };
        objects.lines.push(format!("unsigned char *{} = {value};", name(number)));
    }
    (1..).zip(&sequence.steps).map(|(number, step)| call(machine, objects, sequence, number, step)).collect()
}

fn mentions(step: &Step, wanted: usize) -> bool {
    let is_it = |operand: &Operand| matches!(*operand, Operand::Held(held) | Operand::Piece(held, _) | Operand::Output(held) if held == wanted);
    step.assigns == Some(wanted) || step.operands.iter().any(is_it)
}

fn name(held: usize) -> String {
    format!("held{}", held + 1)
}

fn call(
    machine: &Machine,
    objects: &mut Objects,
    sequence: &Sequence,
    number: usize,
    step: &Step,
) -> Result<Call, String> {
    let (program, is_entry) = (&machine.image.program, step.purpose == Purpose::Entry);
    if let Some(obstacle) = obstacle(program, &program.function(step.function).ir) {
        return Err(format!("needs a function that C cannot call, since {obstacle}"));
    }
    let (prefix, mut afterwards) = (if is_entry { String::new() } else { format!("call{number}_") }, Vec::new());
    let argument = |(position, operand): (usize, &Operand)| match *operand {
        Operand::Input(_, value) => input(machine, objects, (step.function, position), &prefix, value),
        Operand::Null => Ok(Argument::Number("0".into(), true)),
        Operand::Held(held) => Ok(Argument::Address(name(held))),
        Operand::Piece(held, offset) => Ok(Argument::Piece(literal::plus(&name(held), offset as i64))),
        Operand::Output(held) => {
            afterwards.push(format!("KEEP({});", name(held)));
            Ok(Argument::Address(format!("&{}", name(held))))
        }
    };
    let arguments = step.operands.iter().enumerate().map(argument).collect::<Result<_, _>>()?;
    let result = match step.assigns {
        assigns if is_entry => {
            afterwards.extend(assigns.map(|held| format!("{} = KEEP(result);", name(held))));
            Use::Checked
        }
        Some(held) if sequence.held[held].block.is_some() => Use::Copied(name(held)),
        Some(held) => Use::Pointer(name(held)),
        None => Use::Kept,
    };
    Ok(Call { function: step.function, arguments, result, afterwards })
}

fn input(
    machine: &Machine,
    objects: &mut Objects,
    (function, position): (u32, usize),
    prefix: &str,
    value: Value,
) -> Result<Argument, String> {
    let (program, function) = (&machine.image.program, &machine.image.program.function(function).ir);
    let name = format!("{prefix}{}", parameter_name(program, function, position));
    if let Some(constant) = members::constant_for(program, function, position, value) {
        return Ok(Argument::Variable(constant));
    }
    Ok(match expression(machine, objects, name, function.parameters[position].0.class(), value)? {
        Argument::Address(name) if objects.is_typed(&name) => Argument::Variable(name),
        argument => argument,
    })
}

/// An object that the value points to is built under this name.
pub fn expression(
    machine: &Machine,
    objects: &mut Objects,
    name: String,
    class: Class,
    value: Value,
) -> Result<Argument, String> {
    let bits = value.term(machine.terms, class.bits()).raw();
    match objects.target(value) {
        _ if class.is_float() => Ok(Argument::Number(literal::float(bits, class.bits()), false)),
        Some(_) if class.bits() >= machine.target().pointer_bits() => objects
            .build(name, value)
            .map(Argument::Address)
            .ok_or_else(|| "needs the address of a private symbol".to_owned()),
        _ => Ok(Argument::Number(literal::integer(bits, class.bits()), bits == 0)),
    }
}
