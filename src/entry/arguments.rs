//! In a project, a fault counts only if plain arguments give it. A library's documentation rules out others, and qsym reads none.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::harness::{Harness, LayoutId, Rule, is_whole_run, positions};
use crate::inputs::{self, End, Input, InputId, InputKind, Inputs};
use crate::machine::Machine;
use crate::memory::{ObjectId, Value};
use crate::outcome::{Fault, FaultKind};
use crate::sequence::{Caller, Operand};
use crate::source::description::{Description, Form, Signature, Variable};
use crate::term::{Op, Term};
use crate::world::{self, World};

const LARGEST_PLAIN: u64 = 1 << 16;
const ODD_ORDER: &str = "an order of calls that no test shows";

/// What the fault needs that a caller has no reason to pass. If there is nothing, the path is narrowed to plain arguments.
pub fn odd_argument(machine: &mut Machine, fault: &Fault) -> Option<Arc<str>> {
    let (rules, entry) = (inputs::rules_of(machine), machine.settings().entry);
    let harness = inputs::harness_of(machine).filter(|_| rules.needs_evidence && !rules.is_test)?;
    (!is_whole_run(&machine.image.program, entry)).then_some(())?;
    if takes_format(machine) {
        return Some("a format or a list of arguments that is made up".into());
    }
    let calls = calls(machine)
        .into_iter()
        .flat_map(|(function, values)| conditions(machine, harness, function, &values, fault));
    let wanted = Vec::from_iter(calls.chain(callback_conditions(machine, fault)));
    let odd = wanted.into_iter().find(|&(is_plain, _)| matches!(machine.narrow(is_plain), Ok(false)));
    odd.map(|(_, what)| what.into()).or_else(|| odd_use(machine, fault).map(Into::into))
}

/// The other arguments of a function with a `...` say what stands there, and are the program's own text.
fn takes_format(machine: &Machine) -> bool {
    let entry = machine.image.entry();
    let has_list = |(signature, description): (&Signature, &Description)| {
        signature.parameters.iter().any(|own| description.types[own.of].spelling.contains("va_list"))
    };
    entry.variadic || machine.image.program.signature(entry).is_some_and(has_list)
}

/// A function that is an input and fills a buffer must not claim more than that holds. One that orders items must be
/// consistent, or a container may lose them.
fn callback_conditions(machine: &Machine, fault: &Fault) -> Vec<(Term, String)> {
    let (terms, list, mut first) = (machine.terms, &machine.state.get::<Inputs>().list, FxHashMap::default());
    let condition = |input: &Input| match (&input.id, &input.kind) {
        (InputId::Result(name), &InputKind::Scalar { value, is_float: false }) if input.promise.is_none() => {
            let stores = format!("{}:", terms.name(input.name));
            let has_stored = list.iter().any(|other| terms.name(other.name).starts_with(&stores));
            let is_plain = match fault.kind {
                _ if has_stored => terms.ule(terms.plus(value, 1), value.like(2)),
                FaultKind::OutOfBounds => Term::TRUE,
                _ => terms.eq(value, *first.entry((name.clone(), value.width())).or_insert(value)),
            };
            Some((is_plain, format!("an unusual result of `{name}`")))
        }
        _ => None,
    };
    list.iter().filter_map(condition).collect()
}

/// These kinds are how a library meets a call that it is not ready for, unless bytes from outside or a failure have led there.
fn odd_use(machine: &Machine, fault: &Fault) -> Option<&'static str> {
    let inputs = &machine.state.get::<Inputs>().list;
    let has_bytes = inputs.iter().any(|input| inputs::holds_bytes(machine, input));
    let has_buffer = inputs
        .iter()
        .any(|input| matches!(input.pointee(), Some(own) if own.size.is_some() || matches!(own.end, End::Bytes(_))));
    let is_plain_sequence = machine.state.get::<Caller>().sequence.is_some() && !world::has_failed_call(machine);
    match fault.kind {
        _ if !has_bytes && is_too_early(machine, fault) => Some(ODD_ORDER),
        FaultKind::Misaligned if !has_buffer => Some("a pointer that is not aligned"),
        FaultKind::NullDereference | FaultKind::Deadlock if is_plain_sequence && !has_bytes => Some(ODD_ORDER),
        // The state of a lock or a descriptor follows from the order of the calls, whatever their bytes are.
        FaultKind::BadArgument if is_plain_sequence => Some(ODD_ORDER),
        // What a function asserts in its own body is about its own arguments, whatever earlier calls were given.
        kind => (kind.is_refusal()
            && (!has_bytes || is_plain_sequence && machine.state.own_frames(machine.image).count() == 1))
            .then_some("a call that the library refuses"),
    }
}

/// Whether the faulty code reads a pointer that other calls set and none has yet, or the entry has nothing but globals
/// to go by.
fn is_too_early(machine: &Machine, fault: &Fault) -> bool {
    let (program, entry) = (&machine.image.program, machine.settings().entry);
    let others =
        Vec::from_iter(inputs::rules_of(machine).earlier_calls(entry).iter().copied().filter(|&own| own != entry));
    if others.is_empty() || machine.state.get::<World>().occasions.taken.iter().any(|&count| count > 0) {
        return false;
    }
    let is_unset = |id: &ObjectId| {
        let (object, bytes) = (machine.object(*id), program.target.pointer_bytes());
        let is_word = object.size == Some(Term::long(bytes.into())) && !object.read_only;
        is_word
            && !machine.state.memory.has_changed(*id)
            && object.content.load(machine.terms, 0, bytes) == Ok(Value::ZERO)
    };
    let (function, is_alone) =
        (fault.site.function, machine.state.get::<Caller>().sequence.as_ref().is_none_or(|own| own.steps.len() <= 1));
    match fault.kind {
        FaultKind::NullDereference => program.variables_of(function).iter().any(is_unset),
        FaultKind::OutOfBounds => {
            is_alone && machine.state.get::<Inputs>().list.iter().all(|input| input.id.is_choice())
        }
        _ => false,
    }
}

/// Each call that the path has made, with those of its arguments that are inputs.
fn calls(machine: &Machine) -> Vec<(u32, Vec<Option<Value>>)> {
    let input = |operand: &Operand| if let Operand::Input(_, value) = operand { Some(*value) } else { None };
    match &machine.state.get::<Caller>().sequence {
        Some(sequence) => {
            sequence.steps.iter().map(|step| (step.function, step.operands.iter().map(input).collect())).collect()
        }
        None => vec![(
            machine.settings().entry,
            machine.state.get::<Inputs>().arguments.iter().copied().map(Some).collect(),
        )],
    }
}

/// Where each argument is plain, and what to call it where it is not. What the user has spoken of is plain.
fn conditions(
    machine: &Machine,
    harness: &Harness,
    function: u32,
    values: &[Option<Value>],
    fault: &Fault,
) -> Vec<(Term, String)> {
    let (terms, program) = (machine.terms, &machine.image.program);
    let ir = &program.function(function).ir;
    let Some((signature, description)) = program.signature(ir).filter(|_| program.requirement_of(function).is_none())
    else {
        return Vec::new();
    };
    let bindings = if function == machine.settings().entry { &inputs::rules_of(machine).bindings[..] } else { &[] };
    let layout = harness.layout(LayoutId::Parameters(function));
    let fields = &layout.fields;
    let expects_null = |position: usize| {
        fields.iter().any(|field| {
            field.at.offset == 8 * position as u64 && matches!(&field.rule, Rule::Pointer(target) if target.may_be_null)
        })
    };

    let is_unchecked = |position: usize| {
        let mut cells = fields.iter().flat_map(|field| field.cells());
        fault.kind == FaultKind::OutOfBounds
            && function == machine.settings().entry
            && !harness.use_of(function, position).is_checked
            && cells.all(|cell| cell.offset != 8 * position as u64)
    };
    let condition = |parameter: &Variable| {
        let (own, name) = (description.underlying(parameter.of)?, &parameter.name);
        let position = *positions(ir, parameter).first()?;
        let value =
            values.get(position).copied()?.filter(|_| bindings.iter().all(|binding| binding.parameter != position))?;
        if let Form::Record { .. } = own.form {
            return Some((Term::FALSE, format!("a made-up `{name}`")));
        }
        if let Form::Slice { is_text, .. } = own.form {
            let slice = machine.state.memory.get(&machine.image.globals, value.known_object()?)?;
            let length = slice.content.load(terms, 8, 8).ok()?.term(terms, 64);
            // Hare stops at the first element of an empty slice, which is how its functions refuse one.
            let least = u64::from(!is_text && fault.object.is_none());
            return Some((terms.between(length, least, LARGEST_PLAIN), format!("an empty or a huge `{name}`")));
        }
        let value = value.term(terms, 8 * own.size.clamp(1, 8) as u8);
        match own.form {
            Form::Integer { .. } | Form::Enumeration(..)
                if !layout.is_count(position)
                    && fault.kind != FaultKind::DivisionByZero
                    && let Some(passed) = harness.call_sites().constants(function, position) =>
            {
                let is_passed = terms.between(value, *passed.start() as u64, *passed.end() as u64);
                Some((is_passed, format!("a `{name}` outside the range that the project's own calls pass")))
            }
            // One is the plainest index and size.
            Form::Integer { .. } if is_unchecked(position) => {
                Some((terms.equals(value, 1), format!("a `{name}` that the function does not check")))
            }
            Form::Integer { .. } if own.size > 1 => {
                let expected = harness
                    .use_of(function, position)
                    .compared
                    .into_iter()
                    .map(|constant| terms.eq(value, value.like(constant)));
                let is_small = terms.ule(value, value.like(LARGEST_PLAIN.min(crate::term::mask(value.width()))));
                Some((terms.or(is_small, terms.any(expected)), format!("a negative or a huge `{name}`")))
            }
            Form::Float if own.size <= 8 => {
                let is_small =
                    terms.binary(Op::FLt, terms.float_abs(value), Term::float(LARGEST_PLAIN as f64, value.width()));
                Some((is_small, format!("a huge `{name}`, or one that is no number,")))
            }
            Form::Pointer(_)
                if matches!(fault.kind, FaultKind::NullDereference | FaultKind::BadArgument | FaultKind::BadCall)
                    && description.module.is_none()
                    && !expects_null(position) =>
            {
                Some((terms.nonzero(value), format!("a null `{name}`")))
            }
            _ => None,
        }
    };
    signature.parameters.iter().filter_map(condition).collect()
}
