//! Holds inputs to the values of their types.
//!
//! A concrete run takes its numbers as they are given, unless they come from no path.

use std::ops::Range;

use super::component::{pointee_mut, pointee_of};
use super::lazy::resolve_input;
use super::promise::{
    Reader, element_at, element_size, is_present, keep_promises, make_promise, may_be_negative, member_reader,
    note_field, note_made_up, promise_of, trust, use_input, widened,
};
use super::rules::harness_of;
use super::{Inputs, Stage};
use crate::harness::{Cell, Extent, Field, LayoutId, Rule};
use crate::machine::{Intent, Machine};
use crate::memory::LONGEST_TABLE;
use crate::memory::{ObjectId, Value};
use crate::outcome::OrEnd;
use crate::term::{NameId, Op, Term};

/// The most elements that one access gives the values of their type.
const MOST_DESCRIBED: usize = 256;
const FEW_RANGES: usize = 32;

/// The ends of so many ranges that a table holds them better than a comparison for each.
fn span_of_many(ranges: &[(u64, u64)]) -> Option<(u64, u64)> {
    let (least, most) = (ranges.iter().map(|range| range.0).min()?, ranges.iter().map(|range| range.1).max()?);
    (ranges.len() > FEW_RANGES && most - least < LONGEST_TABLE).then_some((least, most))
}

/// What holds of the numbers that a field is or rests on.
fn field_condition(machine: &Machine, layout: LayoutId, field: &Field, read: Reader) -> Option<Term> {
    let (terms, member) = (machine.terms, || read(field.at));
    let at_most = |cell: Cell, most: u64| {
        let op = if cell.is_signed && may_be_negative(layout) { Op::SLt } else { Op::ULt };
        terms.not(terms.binary(op, read(cell).like(most.min(cell.most())), read(cell)))
    };
    Some(match &field.rule {
        Rule::OneOf(ranges) if let Some((least, most)) = span_of_many(ranges) => {
            let mut is_value = vec![0; (most - least + 2) as usize];
            ranges
                .iter()
                .for_each(|&(first, last)| is_value[(first - least) as usize..=(last - least) as usize].fill(1));
            terms.look_up(&is_value, terms.sub(member(), member().like(least)), 1)
        }
        Rule::OneOf(ranges) => terms.any(ranges.iter().map(|&(least, most)| terms.between(member(), least, most))),
        Rule::Equals(other) => terms.eq(member(), read(*other)),
        Rule::Flags(bits) => terms.equals(terms.and(member(), member().like(!bits)), 0),
        Rule::AtMost(count) => terms.ule(widened(machine, read, field.at), widened(machine, read, *count)),
        Rule::Pointer(target) => match target.extent {
            Extent::Counted { count, factor: None, unit } => at_most(count, machine.space().largest_object / unit),
            Extent::Counted { count, factor: Some(factor), .. } => {
                // A limit on the product itself would give the solver a wide multiplication on every path.
                let split = |bits: u32| {
                    terms.and(at_most(count, 1 << bits), at_most(factor, machine.space().largest_object >> bits))
                };
                let each = [count, factor].map(|cell| at_most(cell, machine.space().largest_object));
                terms.and(
                    terms.all(each),
                    terms.any((0..=machine.space().largest_object.next_power_of_two().ilog2()).map(split)),
                )
            }
            Extent::Until { end, unit } => {
                let size = terms.sub(widened(machine, read, end), widened(machine, read, field.at));
                let is_whole = terms.equals(terms.binary(Op::URem, size, Term::long(unit)), 0);
                terms.and(terms.ule(size, Term::long(machine.space().largest_object)), is_whole)
            }
            Extent::Bytes(_) => Term::TRUE,
            _ => return None,
        },
        Rule::Size | Rule::Copy(_) | Rule::Callback(_) => return None,
    })
}

fn constrain_field(machine: &mut Machine, layout: LayoutId, field: &Field, read: Reader) -> OrEnd<()> {
    let Some(condition) = field_condition(machine, layout, field, read) else { return Ok(()) };
    note_field(machine, field);
    if machine.source.is_given() {
        return Ok(());
    }
    // Two ends are only in order if they lie in one object.
    if machine.given().is_none()
        && matches!(&field.rule, Rule::Pointer(target) if matches!(target.extent, Extent::Until { .. }))
    {
        resolve_input(machine, read(field.at), read(field.at))?;
    }
    let (terms, is_absent) = (machine.terms, machine.terms.not(is_present(machine, field, read)));
    // With its range known first, the solver can list the values that the table leaves.
    if let Rule::OneOf(ranges) = &field.rule
        && let Some((least, most)) = span_of_many(ranges)
    {
        machine.assume(terms.or(is_absent, terms.between(read(field.at), least, most)))?;
    }
    machine.assume(terms.or(is_absent, condition))
}

/// For bytes that a function returns, which lead to no objects.
pub fn describe_bytes(machine: &mut Machine, id: LayoutId, name: NameId) -> OrEnd<()> {
    let (fields, read) =
        (&harness_of(machine).expect("it has the type").layout(id).fields, member_reader(machine, name, 0));
    if fields.iter().any(|field| matches!(field.rule, Rule::Pointer(_) | Rule::Callback(_))) {
        trust(machine, || "what a callback returns".into());
    }
    fields.iter().try_for_each(|field| constrain_field(machine, id, field, &read))
}

/// For parameters, or for a result. `names` has the input of each that is open to guesses, and
/// the inputs from `first` on are new.
pub fn describe_values(
    machine: &mut Machine,
    id: LayoutId,
    values: &[Value],
    names: &[Option<NameId>],
    first: usize,
    length: u64,
) -> OrEnd<()> {
    let (terms, Some(harness)) = (machine.terms, harness_of(machine)) else { return Ok(()) };
    let read = |cell: Cell| {
        let value = values.get(cell.offset as usize / 8).copied().unwrap_or(Value::ZERO);
        let (start, bytes) = ((cell.offset % 8) as u8, cell.bytes);
        let whole = value.term(terms, (8 * (start + bytes)).next_power_of_two().min(64));
        terms.zext(terms.binary(Op::LShr, whole, whole.like(8 * u64::from(start))), 8 * bytes)
    };
    let layout = harness.layout(id);
    let name = |field: &Field| names.get(field.at.offset as usize / 8).copied().flatten();
    for (position, field) in layout.fields.iter().enumerate() {
        let promise = make_promise(machine, id, position, &read, length);
        let inputs = machine.state.get_mut::<Inputs>().list.iter_mut().skip(first);
        inputs.filter(|input| Some(input.name) == name(field)).for_each(|input| input.promise = promise);
    }
    keep_promises(machine, first);
    for field in layout.fields.iter().filter(|field| name(field).is_some()) {
        constrain_field(machine, id, field, &read)?;
        if let (Rule::Copy(_), Some(copy)) = (&field.rule, values[field.at.offset as usize / 8].origin().as_object()) {
            describe_elements(machine, copy, 0..1, Intent::Read)?;
        }
    }
    if let Some(kind) = layout.maintained.as_ref().filter(|_| machine.state.get::<Inputs>().stage == Stage::Alone) {
        trust(machine, || format!("a made-up `{kind}`"));
    }
    Ok(())
}

/// Gives the elements that an access reaches the values of their type. This is harmless to repeat.
pub fn describe_elements(machine: &mut Machine, id: ObjectId, offsets: Range<i64>, intent: Intent) -> OrEnd<()> {
    let Some((promise, harness)) = promise_of(machine, id).zip(harness_of(machine)) else { return Ok(()) };
    let size = element_size(machine, id) as i64;
    if use_input(machine, id) && (intent == Intent::Write || offsets.start < 0 || offsets.end > size) {
        note_made_up(machine);
    }
    let holder = machine.state.get::<Inputs>().input_at(id).expect("it has a promise").0.name;
    for index in (offsets.start.max(0) / size..(offsets.end + size - 1) / size).take(MOST_DESCRIBED) {
        let Some((element, start)) = element_at(machine, promise, index * size) else { break };
        let bit = 1u64.checked_shl(index as u32).unwrap_or(0);
        if pointee_of(machine, id).described & bit == 0 {
            let read = member_reader(machine, holder, start);
            harness
                .layout(element)
                .fields
                .iter()
                .try_for_each(|field| constrain_field(machine, element, field, &read))?;
            pointee_mut(machine, id).described |= bit;
        }
    }
    Ok(())
}
