//! The ways in which a program ends itself.

use super::{Arguments, Function, returns};
use crate::inputs;
use crate::machine::{Machine, Returned};
use crate::memory::Value;
use crate::outcome::{Fault, FaultKind, OrEnd, Reason, SourceLine};
use crate::world::{self, World};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "exit" => exit,
        "_exit" | "_Exit" | "quick_exit" => |machine, arguments| {
            machine.console.iter_mut().for_each(|console| console.held.clear());
            exit_at_once(machine, arguments)
        },
        "atexit" => |machine, arguments| atexit(machine, arguments, Vec::push),
        "__qsym_at_last" => {
            |machine, arguments| atexit(machine, arguments, |handlers, handler| handlers.insert(0, handler))
        }
        "abort" => abort,
        "__assert_fail" => |machine, arguments| fail_assertion(machine, arguments, 0, 1),
        // newlib and Apple's library take the same in other orders.
        "__assert_func" => |machine, arguments| fail_assertion(machine, arguments, 3, 0),
        "__assert_rtn" => |machine, arguments| fail_assertion(machine, arguments, 3, 1),
        _ => return None,
    })
}

fn exit(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    match world::run_exit_handler(machine)? {
        true => Ok(Returned::Elsewhere),
        false => exit_at_once(machine, arguments),
    }
}

pub fn exit_at_once(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    match world::exit_with(machine, arguments.get(0))? {}
}

fn atexit(machine: &mut Machine, arguments: Arguments, add: fn(&mut Vec<u32>, u32)) -> OrEnd<Returned> {
    let handler = inputs::find_callee(machine, arguments.get(0))?.and_then(|id| machine.image.function_at(id));
    let handler = handler.ok_or_else(|| machine.gap(Reason::Unmodelled("an exit handler with no body".into())))?;
    add(&mut machine.state.get_mut::<World>().exit_handlers, handler);
    returns(Value::ZERO)
}

pub fn abort(machine: &mut Machine, _: Arguments) -> OrEnd<Returned> {
    Err(machine.fault(FaultKind::Abort, "the program aborts").into())
}

/// A string for a report, such as a name or a message.
pub fn message(machine: &mut Machine, pointer: Value) -> OrEnd<String> {
    Ok(String::from_utf8_lossy(&world::concrete_string(machine, pointer, "a name or message")?).into_owned())
}

/// A file and a line, passed as the arguments at `first` and after it.
pub fn source_line(machine: &mut Machine, arguments: Arguments, first: usize) -> OrEnd<Option<SourceLine>> {
    let file = message(machine, arguments.get(first))?;
    let line = arguments.integer(machine, first + 1, 32)?.value();
    Ok(line.map(|line| SourceLine { file, line: line as u32, column: None }))
}

/// `text` and `file` are the positions of those arguments.
fn fail_assertion(machine: &mut Machine, arguments: Arguments, text: usize, file: usize) -> OrEnd<Returned> {
    // Built for size, picolibc and newlib pass no texts.
    if [text, file].iter().any(|&position| arguments.get(position) == Value::ZERO) {
        return Err(machine.fault(FaultKind::Assertion, "an assertion fails").into());
    }
    let (text, source) = (message(machine, arguments.get(text))?, source_line(machine, arguments, file)?);
    Err(Fault { source, ..machine.fault(FaultKind::Assertion, format!("the assertion `{text}` fails")) }.into())
}
