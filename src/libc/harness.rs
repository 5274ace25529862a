//! The calls through which a harness makes inputs and states properties: ours, KLEE's, quebex's
//! and SV-COMP's.

use std::sync::Arc;

use super::process::{self, message};
use super::{Arguments, Function, each_value, returns, unmodelled};
use crate::inputs;
use crate::machine::{FunctionModel, Intent, Machine, Passed, Returned};
use crate::memory::Value;
use crate::outcome::{Ending, Fault, FaultKind, OrEnd};
use crate::term::Term;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "qsym_make_symbolic" | "klee_make_symbolic" => make_symbolic,
        "quebex_make_symbolic" => make_symbolic_array,
        "qsym_assume" | "klee_assume" | "__VERIFIER_assume" => assume,
        "qsym_assert" | "klee_assert" | "__VERIFIER_assert" => assert,
        "klee_range" => range,
        "klee_int" => int,
        "klee_choose" => choose,
        "klee_define_fixed_object" => define_fixed_object,
        "klee_check_memory_access" => check_access,
        "klee_get_obj_size" => object_size,
        // KLEE picks one value, and any might be the one.
        "klee_get_valuef" | "klee_get_valued" | "klee_get_valuel" | "klee_get_valuell" | "klee_get_value_i32"
        | "klee_get_value_i64" => |_, arguments| returns(arguments.get(0)),
        "klee_is_symbolic" => |_, arguments| returns(Term::word(arguments.get(0).is_symbolic().into())),
        "klee_is_replay" => |_, _| returns(Value::ZERO),
        "klee_abort" => process::abort,
        "klee_silent_exit" => |_, _| Err(Box::new(Ending::Excluded)),
        "klee_report_error" => report_error,
        "reach_error" | "__VERIFIER_error" => {
            |machine, _| Err(machine.fault(FaultKind::Assertion, "the error location is reached").into())
        }
        "klee_warning"
        | "klee_warning_once"
        | "klee_print_expr"
        | "klee_prefer_cex"
        | "klee_open_merge"
        | "klee_close_merge"
        | "klee_posix_prefer_cex"
        | "klee_print_range"
        | "klee_stack_trace"
        | "klee_set_forking"
        | "klee_mark_global" => |_, _| Ok(Returned::Nothing),
        _ => return None,
    })
}

/// `__VERIFIER_nondet_TYPE`, whose result is extended as that type's would be.
pub fn find_nondet(name: &str) -> Option<FunctionModel> {
    let (width, signed, is_float) = match name.strip_prefix("__VERIFIER_nondet_")? {
        "bool" | "_Bool" => (1, false, false),
        "char" | "schar" => (8, true, false),
        "uchar" | "u8" => (8, false, false),
        "short" => (16, true, false),
        "ushort" | "u16" => (16, false, false),
        "int" => (32, true, false),
        "uint" | "unsigned" | "u32" => (32, false, false),
        "long" | "longlong" | "ulong" | "ulonglong" | "u64" | "size_t" | "loff_t" | "sector_t" | "pointer" => {
            (64, false, false)
        }
        "float" => (32, false, true),
        "double" => (64, false, true),
        _ => return None,
    };
    let is_word_sized = ["_long", "_ulong", "_size_t", "_pointer"].iter().any(|end| name.ends_with(end));
    let name = name.to_owned();
    Some(Arc::new(move |machine: &mut Machine, _: &[Passed]| {
        let terms = machine.terms;
        let width = if is_word_sized { machine.target().pointer_bits() } else { width };
        let value = terms.zext(inputs::fresh(machine, &name, u8::max(width, 8), is_float), width);
        returns(if signed { terms.sext(value, 64) } else { terms.zext(value, 64) })
    }))
}

fn name(machine: &mut Machine, pointer: Value) -> OrEnd<String> {
    match pointer == Value::ZERO {
        true => Ok("unnamed".into()),
        false => message(machine, pointer),
    }
}

fn make_symbolic(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (size, name) = (arguments.integer(machine, 1, 64)?, name(machine, arguments.get(2))?);
    inputs::make_symbolic(machine, arguments.get(0), size, &name)?;
    Ok(Returned::Nothing)
}

fn make_symbolic_array(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (count, each) = (arguments.integer(machine, 1, 64)?, arguments.integer(machine, 2, 64)?);
    let name = name(machine, arguments.get(3))?;
    inputs::make_symbolic(machine, arguments.get(0), machine.terms.mul(count, each), &name)?;
    Ok(Returned::Nothing)
}

fn condition(machine: &mut Machine, arguments: Arguments) -> OrEnd<Term> {
    Ok(machine.terms.nonzero(arguments.integer(machine, 0, 64)?))
}

fn assume(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let condition = condition(machine, arguments)?;
    machine.assume(condition)?;
    Ok(Returned::Nothing)
}

fn assert(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let condition = condition(machine, arguments)?;
    machine.require(condition, |machine| machine.fault(FaultKind::Assertion, "the assertion fails"))?;
    Ok(Returned::Nothing)
}

fn int(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let name = name(machine, arguments.get(0))?;
    returns(inputs::fresh(machine, &name, 32, false))
}

/// From the first argument up to, but without, the second.
fn range(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let terms = machine.terms;
    let (start, end) = (arguments.integer(machine, 0, 32)?, arguments.integer(machine, 1, 32)?);
    machine.require(terms.slt(start, end), |machine| {
        machine.fault(FaultKind::Assertion, "the range of `klee_range` is empty")
    })?;
    // KLEE makes no input for a single value, so its saved tests have none.
    if terms.sub(end, start).is(1) {
        return returns(start);
    }
    let name = name(machine, arguments.get(2))?;
    let value = inputs::fresh(machine, &name, 32, false);
    machine.assume(terms.and(terms.sle(start, value), terms.slt(value, end)))?;
    returns(value)
}

fn choose(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let count = arguments.integer(machine, 0, 64)?;
    let value = inputs::fresh(machine, "klee_choose", 64, false);
    machine.assume(machine.terms.ult(value, count))?;
    returns(value)
}

fn define_fixed_object(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let mut number = |position: usize| {
        let term = arguments.integer(machine, position, 64)?;
        each_value(machine, term, || "a fixed object whose place depends on an input".into())
    };
    let (base, size) = (number(0)?, number(1)?);
    machine.allocate_at(base, size, machine.unwritten().into()).map(|()| Returned::Nothing)
}

fn check_access(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 1, 64)?;
    machine.locate_range(arguments.get(0), size, Intent::Read).map(|_| Returned::Nothing)
}

fn object_size(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let object = machine.locate(arguments.get(0), 1, Intent::Read)?.object;
    returns(
        machine
            .object(object)
            .size
            .ok_or_else(|| unmodelled(machine, "the size of an input that has none declared"))?,
    )
}

fn report_error(machine: &mut Machine, arguments: Arguments) -> OrEnd<Returned> {
    let (source, text) = (process::source_line(machine, arguments, 0)?, message(machine, arguments.get(2))?);
    Err(Fault { source, ..machine.fault(FaultKind::Assertion, text) }.into())
}
