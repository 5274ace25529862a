//! The calls of a path as statements of Hare.

use std::collections::BTreeSet;

use super::values::Writer;
use crate::frontend::STAND_IN;
use crate::harness::{Product, positions};
use crate::inputs::{InputId, Inputs};
use crate::machine::Machine;
use crate::outcome::Witness;
use crate::sequence::{Caller, Held, Operand, Purpose, Step};
use crate::source::description::{Description, Form, TypeId};

#[derive(Default)]
pub struct Script {
    /// The definitions of the functions that are inputs. Only code has them.
    pub functions: Vec<String>,
    /// In code, the entry's result is `result` if it has any bytes.
    pub statements: Vec<String>,
    /// The inputs that these stand for.
    pub shown: BTreeSet<String>,
    /// The bytes of the longest slice.
    pub longest: u64,
}

fn writer<'a>(
    machine: &'a Machine<'a>,
    description: &'a Description,
    inputs: &'a Witness,
    code: Option<&'a str>,
) -> Writer<'a> {
    let (shown, callbacks) = Default::default();
    Writer {
        machine,
        description,
        inputs,
        is_code: code.is_some(),
        shown,
        callbacks,
        prefix: code.unwrap_or("callback"),
        depth: 0,
        longest: 0,
    }
}

/// A line for each parameter of an entry that has no sequence.
pub fn parameters(machine: &Machine, inputs: &Witness) -> Script {
    let entry = machine.image.entry();
    let (signature, description) = machine.image.program.signature(entry).expect("only a signature is in Hare");
    let mut writer = writer(machine, description, inputs, None);
    let passed = signature.parameters.iter().filter(|own| !own.passed_in.is_empty());
    let statements = passed
        .map(|own| format!("{} = {}", own.name, writer.input(own.of, &format!("{}:{}", entry.name, own.name))))
        .collect();
    Script { functions: Vec::new(), statements, shown: writer.shown, longest: writer.longest }
}

/// With `code`, the text must compile, and the name of each callback starts with that.
pub fn script(machine: &Machine, inputs: &Witness, code: Option<&str>) -> Script {
    let (mut script, mut declared) = (Script::default(), BTreeSet::new());
    let Some(sequence) = &machine.state.get::<Caller>().sequence else {
        let (entry, values) = (machine.image.entry(), &machine.state.get::<Inputs>().arguments);
        let operand = |(position, &value)| {
            Operand::Input(InputId::Parameter(position).plain_name(machine.terms, entry).into(), value)
        };
        let step = Step::alone(machine.settings().entry, values.iter().enumerate().map(operand).collect());
        call(machine, inputs, code, (&step, &[]), &mut declared, &mut script);
        return script;
    };
    sequence
        .steps
        .iter()
        .for_each(|step| call(machine, inputs, code, (step, &sequence.held), &mut declared, &mut script));
    script
}

fn call(
    machine: &Machine,
    inputs: &Witness,
    code: Option<&str>,
    (step, all): (&Step, &[Held]),
    declared: &mut BTreeSet<usize>,
    script: &mut Script,
) {
    let (program, prefix) = (&machine.image.program, code.map(|start| format!("{start}{}_", script.statements.len())));
    let function = &program.function(step.function).ir;
    let (signature, description) = program.signature(function).expect("only a signature is in Hare");
    let (mut writer, mut arguments) = (writer(machine, description, inputs, prefix.as_deref()), Vec::new());
    let name = |held: usize| format!("{}{}", all[held].subject.name, held + 1);
    for parameter in &signature.parameters {
        let target = if let Some(&Form::Pointer(target)) = description.underlying(parameter.of).map(|own| &own.form) {
            target
        } else {
            None
        };
        arguments.push(match positions(function, parameter).first().map(|&position| &step.operands[position]) {
            None => writer.input(parameter.of, ""),
            Some(Operand::Input(name, _)) => writer.input(parameter.of, name),
            Some(Operand::Null) => "null".into(),
            Some(&(Operand::Held(held) | Operand::Piece(held, _) | Operand::Output(held))) => {
                if declared.insert(held) {
                    script.statements.push(format!(
                        "let {} = {};",
                        name(held),
                        writer.input(target.unwrap_or(parameter.of), "")
                    ));
                }
                let is_address = all[held].block.is_none()
                    && !matches!(step.operands[positions(function, parameter)[0]], Operand::Output(_));
                format!(
                    "{}{}",
                    if target.is_some() == is_address {
                        ""
                    } else if is_address {
                        "*"
                    } else {
                        "&"
                    },
                    name(held)
                )
            }
        });
    }
    let own_name = function.name.strip_prefix(&format!("{STAND_IN}::")).unwrap_or(&function.name);
    let mut text = format!("{own_name}({}{})", arguments.join(", "), if signature.spreads { "..." } else { "" });
    let result = signature.result.and_then(|of| description.underlying(of));
    if let (Purpose::Make(Product::Variant { tag, .. }), Some(Form::Tagged(variants))) =
        (step.purpose, result.map(|own| &own.form))
    {
        text.extend(
            variants
                .iter()
                .filter(|own| own.tag == tag)
                .map(|own| format!(" as {}", description.types[own.of].spelling)),
        );
    }
    let is_checked = code.is_some() && step.purpose == Purpose::Entry && result.is_some_and(|own| own.size > 0);
    // Hare does not let an error be dropped.
    let may_fail = code.is_some() && result.is_some_and(|own| matches!(own.form, Form::Tagged(_)));
    script.statements.push(match step.assigns {
        Some(held) if is_checked => format!("let result = {text}; {} = result;", name(held)),
        Some(held) => format!("{}{} = {text};", if declared.insert(held) { "let " } else { "" }, name(held)),
        None if is_checked => format!("let result = {text};"),
        None if may_fail => format!("let ignored{} = {text};", script.statements.len()),
        None => format!("{text};"),
    });
    let mut number = 0;
    while let Some((input, of)) = writer.callbacks.get(number).cloned().filter(|_| code.is_some()) {
        number += 1;
        script.functions.push(callback(&mut writer, &input, of, number));
    }
    script.shown.append(&mut writer.shown);
    script.longest = script.longest.max(writer.longest);
}

/// A function that returns, call by call, what the input did.
fn callback(writer: &mut Writer, input: &str, of: TypeId, number: usize) -> String {
    let (machine, description) = (writer.machine, writer.description);
    let Some(&Form::Function(Some(result), ref parameters)) = description.underlying(of).map(|own| &own.form) else {
        return String::new();
    };
    let met = machine.state.get::<Inputs>();
    let object = met
        .list
        .iter()
        .find(|own| &**machine.terms.name(own.name) == input)
        .and_then(|own| own.pointee())
        .map(|own| own.object);
    let calls = met.callbacks.oldest_first().into_iter().filter(|called| Some(called.callback) == object);
    let cases: String = (1..)
        .zip(calls)
        .map(|(count, called)| format!("\tif (calls == {count}) return {};\n", writer.input(result, &called.name)))
        .collect();
    let parameters = Vec::from_iter(
        parameters.iter().enumerate().map(|(at, &own)| format!("argument{at}: {}", description.types[own].spelling)),
    );
    let (prefix, result) = (writer.prefix, &description.types[result].spelling);
    format!(
        "fn {prefix}{number}({}) {result} = {{\n\tstatic let calls = 0;\n\tcalls += 1;\n{cases}\tabort(\"a callback is called more often than before\");\n}};",
        parameters.join(", ")
    )
}
