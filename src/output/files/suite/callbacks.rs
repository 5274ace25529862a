//! A function in C for each input that is one. It does, call by call, what the input did.

use std::collections::BTreeMap;

use super::calls::{Argument, expression};
use super::declarations::scalar;
use super::literal;
use super::objects::Objects;
use crate::harness::Behaviour;
use crate::inputs::{self, Called, Inputs};
use crate::ir::AbiType;
use crate::machine::{Machine, State};
use crate::memory::ObjectId;
use crate::outcome::Witness;

/// Tells `objects` the name of each, which has the path's number in it.
pub fn definitions(
    machine: &Machine,
    start: &State,
    witness: &Witness,
    path: u64,
    objects: &mut Objects,
) -> Result<Vec<String>, String> {
    let (met, mut definitions) = (machine.state.get::<Inputs>(), Vec::new());
    let ids = met.list.iter().filter_map(|input| input.pointee()).map(|pointee| pointee.object);
    for (id, callback) in ids.filter_map(|id| Some((id, inputs::callback_at(machine, id)?))) {
        let name = format!("qsym_callback_{path}_{}", definitions.len() + 1);
        definitions.push(match &callback.behaviour {
            Behaviour::Allocator(function, positions) => {
                let parameters = (0..=positions.iter().copied().max().unwrap_or(0))
                    .map(|at| format!("UNUSED uintptr_t arg{}", at + 1));
                let cast = |at: usize| if at == 0 && matches!(*function, "free" | "realloc") { "(void *)" } else { "" };
                let arguments = Vec::from_iter(
                    positions.iter().enumerate().map(|(at, position)| format!("{}arg{}", cast(at), position + 1)),
                );
                let (result, keyword) = if *function == "free" { ("void ", "") } else { ("void *", "return ") };
                format!(
                    "CALLBACK {result}{name}({})\n{{\n\t{keyword}{function}({});\n}}",
                    Vec::from_iter(parameters).join(", "),
                    arguments.join(", ")
                )
            }
            Behaviour::Any(_) => replaying(machine, start, witness, id, &name)?,
        });
        objects.name_function(id, &name);
    }
    Ok(definitions)
}

fn replaying(machine: &Machine, start: &State, witness: &Witness, id: ObjectId, name: &str) -> Result<String, String> {
    let calls = Vec::from_iter(
        machine.state.get::<Inputs>().callbacks.oldest_first().into_iter().filter(|called| called.callback == id),
    );
    let (passed, returns) = calls
        .first()
        .map_or((&[][..], None), |first| (&first.arguments[..], first.result.as_ref().map(|(abi, _)| abi)));
    let has_pointers =
        calls.iter().flat_map(|called| &called.stores).any(|(_, input)| !witness.fields(input).is_empty());
    if has_pointers || passed.contains(&None) || matches!(returns, Some(AbiType::Aggregate(_))) {
        return Err("needs a callback that passes a struct or stores a pointer".into());
    }
    let parameters = Vec::from_iter(
        (1..).zip(passed.iter().flatten()).map(|(number, &class)| format!("UNUSED {} arg{number}", scalar(class))),
    );
    let mut lines = vec!["static int calls;".to_owned(), String::new(), "switch (++calls) {".into()];
    for (number, Called { stores, result, .. }) in (1..).zip(calls) {
        let mut objects = Objects::new(machine, start, BTreeMap::new());
        let returned = result
            .as_ref()
            .map(|(abi, value)| expression(machine, &mut objects, "returned".into(), abi.class(), *value));
        let store = |(position, input): &(usize, String)| {
            format!("PUT((void *)arg{}, {});", position + 1, literal::bytes(&witness.bytes(input).1))
        };
        objects.lines.extend(stores.iter().map(store));
        objects.lines.push(match returned.transpose()? {
            Some(Argument::Number(number, _)) => format!("return {number};"),
            Some(Argument::Address(address) | Argument::Variable(address) | Argument::Piece(address)) => {
                format!("return (int64_t)({address});")
            }
            None => "return;".into(),
        });
        lines.push(format!("case {number}: {{ {} }}", objects.lines.join(" ")));
    }
    lines.extend(["}".into(), "qsym_fail(0, \"a callback is called more often than before\");".into()]);
    let body: String = lines.iter().map(|line| format!("\t{line}").trim_end().to_owned() + "\n").collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    Ok(format!("CALLBACK {} {name}({parameters})\n{{\n{body}}}", returns.map_or("void", |abi| scalar(abi.class()))))
}
