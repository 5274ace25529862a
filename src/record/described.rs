//! A path's inputs as its source would have them: parameters by name, or a sequence of calls.

use std::collections::BTreeSet;

use super::hare;
use super::readable::readable_inputs;
use super::story::{is_in_story, story};
use super::typed::Shower;
use crate::harness::positions;
use crate::inputs::Inputs;
use crate::machine::Machine;
use crate::outcome::Witness;
use crate::program::Program;
use crate::sequence::{Caller, Held, Operand, Sequence, Step};
use crate::source::description::{Description, Form, TypeId, Variable};
use crate::source::printable;

/// Both are empty if the entry has no signature, is called alone, and has met nothing of the world.
#[derive(Default)]
pub struct Described {
    /// The statements that make the entry's objects and call it.
    pub calls: Vec<String>,
    /// A line for each input that those do not show.
    pub inputs: Vec<String>,
}

impl Described {
    pub fn lines(self) -> Vec<String> {
        [self.calls, self.inputs].concat()
    }
}

pub fn describe(machine: &Machine, inputs: &Witness) -> Described {
    let (program, entry, met) = (&*machine.image.program, machine.image.entry(), machine.state.get::<Inputs>());
    let sequence = machine.state.get::<Caller>().sequence.as_ref();
    let typed = program.signature(entry).filter(|_| !crate::inputs::rules_of(machine).is_test);
    let told = met.list.iter().filter(|input| is_in_story(machine, input));
    let told: BTreeSet<&str> = told.map(|input| &**machine.terms.name(input.name)).collect();
    let story = story(machine);
    if typed.is_none() && sequence.is_none() && story.is_empty() {
        return Described::default();
    }
    let mut described = Described::default();
    let choices = met.list.iter().filter(|input| input.id.is_choice());
    let choices: BTreeSet<String> = choices.map(|input| machine.terms.name(input.name).to_string()).collect();
    let shown = if typed.is_some_and(|(_, description)| description.module.is_some()) {
        let (script, lines) = match sequence {
            Some(_) => (hare::script(machine, inputs, None), &mut described.calls),
            None => (hare::parameters(machine, inputs), &mut described.inputs),
        };
        lines.extend(script.statements.iter().map(|line| printable(line).into_owned()));
        &script.shown | &choices
    } else if let Some(sequence) = sequence {
        let mut writer =
            Writer { program, inputs, sequence, shown: choices, declared: BTreeSet::new(), lines: Vec::new() };
        sequence.steps.iter().for_each(|step| writer.call(step));
        described.calls = writer.lines.iter().map(|line| printable(line).into_owned()).collect();
        writer.shown
    } else if let Some((signature, description)) = typed {
        let mut shower = Shower::new(description, inputs, false);
        for Variable { name, of, passed_in, .. } in &signature.parameters {
            let names = passed_in.iter().map(|temporary| format!("{}:{temporary}", entry.name)).collect();
            described
                .inputs
                .extend(shower.parameter(*of, names).map(|text| printable(&format!("{name} = {text}")).into_owned()));
        }
        shower.shown
    } else {
        BTreeSet::new()
    };
    let others = inputs
        .0
        .iter()
        .zip(readable_inputs(inputs))
        .filter(|(input, _)| !shown.contains(&*input.name) && !told.contains(&*input.name));
    described.inputs.extend(others.map(|(_, line)| line).chain(story));
    described
}

struct Writer<'a> {
    program: &'a Program,
    inputs: &'a Witness,
    sequence: &'a Sequence,
    shown: BTreeSet<String>,
    declared: BTreeSet<usize>,
    lines: Vec<String>,
}

impl Writer<'_> {
    /// That of the parameter which it was made for, numbered if an earlier object has it.
    fn name(&self, held: usize) -> String {
        let (all, name) = (&self.sequence.held, &self.sequence.held[held].subject.name);
        if all[..held].iter().any(|other| other.subject.name == *name) {
            format!("{name}{}", held + 1)
        } else {
            name.clone()
        }
    }

    /// The variable, with its type if this is its first mention.
    fn declarator(&mut self, held: usize) -> String {
        let Held { subject, block, .. } = &self.sequence.held[held];
        let kind = || spell(self.program.sources.description(subject.of.file), subject.of.id, block.is_some());
        format!("{}{}", if self.declared.insert(held) { kind() } else { String::new() }, self.name(held))
    }

    fn mention(&mut self, held: usize) -> String {
        if !self.declared.contains(&held) {
            let (declarator, is_zeroed) =
                (self.declarator(held), self.sequence.held[held].block.is_some_and(|block| block.1));
            self.lines.push(format!("{declarator}{};", if is_zeroed { " = {0}" } else { "" }));
        }
        self.name(held)
    }

    /// IL says nothing of what an argument is, so each stands by the name of its input.
    fn untyped_call(&mut self, function: &str, step: &Step) {
        let names =
            step.operands.iter().map(|operand| if let Operand::Input(name, _) = operand { &**name } else { "0" });
        self.lines.push(format!("{function}({});", Vec::from_iter(names).join(", ")));
    }

    fn call(&mut self, step: &Step) {
        let function = &self.program.function(step.function).ir;
        let Some((signature, description)) = self.program.signature(function) else {
            return self.untyped_call(&function.name, step);
        };
        let (mut shower, mut arguments) = (Shower::new(description, self.inputs, true), Vec::new());
        for parameter in &signature.parameters {
            let operands =
                Vec::from_iter(positions(function, parameter).into_iter().map(|position| &step.operands[position]));
            let is_value =
                description.underlying(parameter.of).is_some_and(|own| matches!(own.form, Form::Record { .. }));
            arguments.push(match operands.first() {
                Some(Operand::Null) => "NULL".into(),
                Some(&&Operand::Output(held)) => format!("&{}", self.mention(held)),
                Some(&&(Operand::Held(held) | Operand::Piece(held, _))) => {
                    let own = &self.sequence.held[held];
                    let operator = match (own.block.is_some(), is_value) {
                        (true, false) => "&",
                        (false, true) => "*",
                        _ => "",
                    };
                    format!("{operator}{}", self.mention(held))
                }
                _ => {
                    let names = operands.iter().filter_map(|own| {
                        if let Operand::Input(name, _) = own { Some(name.to_string()) } else { None }
                    });
                    shower.parameter(parameter.of, names.collect()).unwrap_or_else(|| "{0}".into())
                }
            });
        }
        let assignment = step.assigns.map(|held| format!("{} = ", self.declarator(held))).unwrap_or_default();
        self.lines.push(format!("{assignment}{}({});", function.name, arguments.join(", ")));
        self.shown.append(&mut shower.shown);
    }
}

/// What comes before the name of a variable that holds a pointer to the type's object, or the object itself.
fn spell(description: &Description, of: TypeId, is_struct: bool) -> String {
    let named = |of: TypeId| {
        description.chain(of).find(|(_, own)| !own.name.is_empty()).map(|(_, own)| match own.form {
            Form::Record { is_union, .. } => format!("{} {} ", if is_union { "union" } else { "struct" }, own.name),
            _ => format!("{} ", own.name),
        })
    };
    let spelled = match description.underlying(of).map(|own| &own.form) {
        Some(&Form::Pointer(target)) if is_struct => target.and_then(named),
        Some(&Form::Pointer(target)) => named(of).or_else(|| Some(named(target?)? + "*")),
        _ => named(of).map(|name| if is_struct { name } else { name + "*" }),
    };
    spelled.unwrap_or_else(|| "void *".into())
}
