//! The calls through which the prelude reaches the scheduler. `prelude/sync.h` describes each.

use super::primitives::deadlock;
use super::{Arguments, Function, returns};
use crate::inputs;
use crate::machine::{Machine, Returned};
use crate::memory::Value;
use crate::outcome::OrEnd;
use crate::term::Term;
use crate::threads::{self, Guard, Threads};

pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("__qsym_")? {
        "thread" => |machine, _| returns(Term::word(machine.state.get::<Threads>().running as u32 + 1)),
        "spawn" => spawn,
        "end_thread" => |machine, _| threads::end_thread(machine).map(|()| Returned::Elsewhere),
        "pin" => |machine, arguments| returns(threads::pin(machine, arguments.get(0))?),
        "turn" => |machine, arguments| threads::take_turn(machine, arguments.get(0), None).and_then(answer),
        "turn_after" => |machine, arguments| {
            let (value, is_timed) = (known(machine, arguments, 2)?, known(machine, arguments, 3)? != 0);
            let guard = Guard { word: arguments.get(1), value, is_timed };
            threads::take_turn(machine, arguments.get(0), Some(guard)).and_then(answer)
        },
        "rouse" => |machine, arguments| threads::rouse(machine, arguments.get(0)).map(nothing),
        "look_at" => |machine, arguments| threads::look_at(machine, arguments.get(0)).map(nothing),
        "publish" => |machine, arguments| threads::publish(machine, arguments.get(0)).map(nothing),
        "inherit" => |machine, arguments| threads::inherit(machine, arguments.get(0)).map(nothing),
        "touch" => |machine, arguments| {
            let size = arguments.integer(machine, 1, 64)?;
            threads::touch(machine, arguments.get(0), size).map(nothing)
        },
        "hold" => |machine, arguments| {
            let holds = known(machine, arguments, 1)? != 0;
            threads::hold(machine, arguments.get(0), holds).map(Some).and_then(answer)
        },
        "progress" => |machine, _| {
            threads::note_progress(machine);
            Ok(Returned::Nothing)
        },
        "pick" => |machine, arguments| {
            let count = known(machine, arguments, 0)?;
            returns(Term::word(threads::pick(machine, count)))
        },
        "ends_early" => |machine, arguments| {
            let is_timed = known(machine, arguments, 0)? != 0;
            let story = if is_timed { "has its wait end early" } else { "wakes up with no signal" };
            answer(Some(threads::happens_spuriously(machine, is_timed, story)))
        },
        "give_up" => |machine, _| answer(threads::give_up(machine)?.then_some(true)),
        "await_change" => |machine, arguments| match threads::has_started(machine) {
            true => answer(threads::await_change(machine)?.then_some(true)),
            false => deadlock(machine, arguments),
        },
        _ => return None,
    })
}

fn nothing((): ()) -> Returned {
    Returned::Nothing
}

/// With no answer, the call is made again.
fn answer(answer: Option<bool>) -> OrEnd<Returned> {
    Ok(answer.map_or(Returned::Elsewhere, |answer| Returned::Value(Value::number(answer.into()))))
}

fn known(machine: &mut Machine, arguments: Arguments, position: usize) -> OrEnd<u32> {
    let number = arguments.integer(machine, position, 32)?;
    machine.concretize(number).map(|number| number as u32)
}

fn spawn(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let function = inputs::find_callee(machine, arguments.get(0))?.and_then(|id| machine.image.function_at(id));
    threads::spawn(machine, function.expect("the prelude passes its own"), arguments.after(1).0).map(nothing)
}
