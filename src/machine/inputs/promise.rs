//! Gives inputs what their types promise: numbers get their ranges, and pointers their targets.
//!
//! A concrete run takes its numbers as they are given unless it is a trial, and only learns where its objects end.

use std::ops::Range;

use super::{Bound, InputId, InputKind, Promise, REACH};
use crate::harness::{Cell, Extent, Field, Harness, LayoutId, Rule};
use crate::machine::{Assumption, Intent, Machine, OrEnd};
use crate::memory::{ObjectId, Value};
use crate::term::{NameId, Op, Term};

/// The most elements that one access gives the values of their type.
const MOST_DESCRIBED: usize = 256;

/// Reads a number among some parameters or members.
type Reader<'r> = &'r dyn Fn(Cell) -> Term;

impl<'a> Machine<'a> {
    pub(in crate::machine) fn harness(&self) -> Option<&'a Harness> {
        self.settings().inputs.harness.as_deref()
    }

    pub(super) fn field(&self, promise: Promise) -> &'a Field {
        &self.harness().expect("it made the promise").layout(promise.layout).fields[promise.field]
    }

    pub(super) fn promise_of(&self, id: ObjectId) -> Option<Promise> {
        self.harness().and(self.state.world.input_at(id))?.0.promise
    }

    pub(super) fn element(&self, promise: Promise) -> Option<LayoutId> {
        match &self.field(promise).rule {
            Rule::Pointer(target) => target.element.map(LayoutId::Type),
            Rule::Copy(of) => Some(LayoutId::Type(*of)),
            _ => None,
        }
    }

    pub(in crate::machine) fn element_size(&self, id: ObjectId) -> u64 {
        let element = self.promise_of(id).and_then(|promise| self.element(promise));
        element.zip(self.harness()).map_or(1, |(element, harness)| harness.layout(element).size.max(1))
    }

    pub(in crate::machine) fn longest_walk(&self, id: ObjectId) -> u64 {
        self.promise_of(id).map_or(self.settings().inputs.max_length, |promise| promise.length)
    }

    pub(in crate::machine) fn is_writable_text(&mut self, pointer: Value) -> bool {
        let promise = match pointer.origin().as_object() {
            Some(id) => self.promise_of(id),
            None => self.promise_for(pointer.term(self.terms, 64)),
        };
        promise.is_some_and(
            |promise| matches!(&self.field(promise).rule, Rule::Pointer(target) if target.is_writable_text),
        )
    }

    pub(super) fn note_guess(&mut self, id: ObjectId) {
        self.promise_of(id).into_iter().for_each(|promise| self.note_field(self.field(promise)));
    }

    fn note_field(&mut self, field: &Field) {
        if !field.guess.is_empty()
            && !self.log.assumptions.iter().any(|own| matches!(own, Assumption::Guess(text) if *text == field.guess))
        {
            self.note(Assumption::Guess(field.guess.clone()));
        }
    }

    pub(in crate::machine) fn note_made_up(&mut self) {
        self.log.assumptions.extend(self.state.world.trusted.clone().map(Assumption::MadeUp));
    }

    pub(super) fn trust(&mut self, what: impl FnOnce() -> String) {
        if self.state.world.trusted.is_none() {
            self.state.world_mut().trusted = Some(what().into());
        }
    }

    /// Notes that the path uses an input which may be of a type that only the program can make.
    pub(in crate::machine) fn use_input(&mut self, id: ObjectId) -> bool {
        let Some((promise, harness)) = self.promise_of(id).zip(self.harness()) else { return false };
        let own = if let Rule::Pointer(target) = &self.field(promise).rule { target.maintained.as_ref() } else { None };
        let kind = own.or_else(|| harness.layout(self.element(promise)?).maintained.as_ref());
        kind.inspect(|kind| self.trust(|| format!("a made-up `{kind}`"))).is_some()
    }

    fn widened(&self, read: Reader, cell: Cell) -> Term {
        if cell.is_signed { self.terms.sext(read(cell), 64) } else { self.terms.zext(read(cell), 64) }
    }

    fn promise(&self, layout: LayoutId, position: usize, read: Reader, length: u64) -> Option<Promise> {
        let (terms, promise) = (self.terms, Promise { layout, field: position, size: None, length });
        let (field, number) = (self.field(promise), |cell| self.widened(read, cell));
        let size = match &field.rule {
            Rule::Pointer(target) => match target.extent {
                Extent::Bytes(size) => Some(Term::long(size)),
                Extent::Counted { count, factor, unit } => {
                    Some(terms.mul(number(count), factor.map_or(Term::long(unit), number)))
                }
                Extent::Until { end, .. } => Some(terms.sub(number(end), number(field.at))),
                Extent::Unknown | Extent::String { .. } | Extent::EndOf(_) => None,
            },
            Rule::Copy(_) | Rule::Callback(_) => None,
            _ => return None,
        };
        Some(Promise { size, ..promise })
    }

    /// What holds of the numbers that a field is or rests on.
    fn condition(&self, field: &Field, read: Reader) -> Option<Term> {
        let (terms, own) = (self.terms, || read(field.at));
        let at_most = |cell: Cell, most: u64| terms.ule(read(cell), read(cell).like(most.min(cell.most())));
        Some(match &field.rule {
            Rule::OneOf(ranges) => terms.any(ranges.iter().map(|&(least, most)| terms.between(own(), least, most))),
            Rule::Equals(other) => terms.eq(own(), read(*other)),
            Rule::Flags(bits) => terms.equals(terms.and(own(), own().like(!bits)), 0),
            Rule::AtMost(count) => terms.ule(self.widened(read, field.at), self.widened(read, *count)),
            Rule::Pointer(target) => match target.extent {
                Extent::Counted { count, factor: None, unit } => at_most(count, REACH as u64 / unit),
                Extent::Counted { count, factor: Some(factor), .. } => {
                    terms.all([count, factor].map(|cell| at_most(cell, (REACH as u64).isqrt())))
                }
                Extent::Until { end, unit } => {
                    let size = terms.sub(read(end), own());
                    let is_whole = terms.equals(terms.binary(Op::URem, size, Term::long(unit)), 0);
                    terms.and(terms.ule(size, Term::long(REACH as u64)), is_whole)
                }
                Extent::Bytes(_) => Term::TRUE,
                _ => return None,
            },
            Rule::Size | Rule::Copy(_) | Rule::Callback(_) => return None,
        })
    }

    fn constrain_field(&mut self, field: &Field, read: Reader) -> OrEnd<()> {
        let Some(condition) = self.condition(field, read) else { return Ok(()) };
        self.note_field(field);
        if self.given.is_some() && !self.is_trial {
            return Ok(());
        }
        // Two ends are only in order if they lie in one object.
        if self.given.is_none()
            && matches!(&field.rule, Rule::Pointer(target) if matches!(target.extent, Extent::Until { .. }))
        {
            self.resolve_input(read(field.at), read(field.at))?;
        }
        self.assume(self.terms.or(self.terms.not(self.is_present(field, read)), condition))
    }

    fn is_present(&self, field: &Field, read: Reader) -> Term {
        self.terms.all(field.tags.iter().map(|&(cell, tag)| self.terms.equals(read(cell), tag)))
    }

    /// For bytes that a function returns, which lead to no objects.
    pub(super) fn describe_bytes(&mut self, id: LayoutId, name: NameId) -> OrEnd<()> {
        let (fields, read) = (&self.harness().expect("it has the type").layout(id).fields, self.member_reader(name, 0));
        if fields.iter().any(|field| matches!(field.rule, Rule::Pointer(_) | Rule::Callback(_))) {
            self.trust(|| "what a callback returns".into());
        }
        fields.iter().try_for_each(|field| self.constrain_field(field, &read))
    }

    /// For parameters, or for a result. `names` has the input of each that is open to guesses, and
    /// the inputs from `first` on are new.
    pub(in crate::machine) fn describe_values(
        &mut self,
        id: LayoutId,
        values: &[Value],
        names: &[Option<NameId>],
        first: usize,
        length: u64,
    ) -> OrEnd<()> {
        let (terms, Some(harness)) = (self.terms, self.harness()) else { return Ok(()) };
        let read = |cell: Cell| {
            let value = values.get(cell.offset as usize / 8).copied().unwrap_or(Value::ZERO);
            let (start, bytes) = ((cell.offset % 8) as u8, cell.bytes);
            let whole = value.term(terms, (8 * (start + bytes)).next_power_of_two().min(64));
            terms.zext(terms.binary(Op::LShr, whole, whole.like(8 * u64::from(start))), 8 * bytes)
        };
        let layout = harness.layout(id);
        let name = |field: &Field| names.get(field.at.offset as usize / 8).copied().flatten();
        for (position, field) in layout.fields.iter().enumerate() {
            let promise = self.promise(id, position, &read, length);
            let inputs = self.state.world_mut().inputs[first..].iter_mut();
            inputs.filter(|input| Some(input.name) == name(field)).for_each(|input| input.promise = promise);
        }
        self.keep_promises(first);
        for field in layout.fields.iter().filter(|field| name(field).is_some()) {
            self.constrain_field(field, &read)?;
            if let (Rule::Copy(_), Some(copy)) =
                (&field.rule, values[field.at.offset as usize / 8].origin().as_object())
            {
                self.describe_elements(copy, 0..1, Intent::Read)?;
            }
        }
        if let Some(kind) = layout.maintained.as_ref().filter(|_| self.state.world.sequence.is_none()) {
            self.trust(|| format!("a made-up `{kind}`"));
        }
        Ok(())
    }

    /// The type of the element at an offset, and its start. What follows a lone struct may be anything.
    fn element_at(&self, promise: Promise, offset: i64) -> Option<(LayoutId, i64)> {
        let id = self.element(promise)?;
        let layout = Some(self.harness()?.layout(id)).filter(|layout| layout.size > 0 && offset >= 0)?;
        let (start, is_struct) = (offset - offset % layout.size as i64, !layout.fields.first()?.name.is_empty());
        (start == 0 || promise.size.is_some() || !is_struct).then_some((id, start))
    }

    pub(super) fn member_reader(&self, holder: NameId, start: i64) -> impl Fn(Cell) -> Term + use<'a> {
        let (terms, content) = (self.terms, self.input_content(holder));
        move |cell| {
            let value = content.load(terms, cell.offset.wrapping_add(start as u64), cell.bytes);
            value.unwrap_or(Value::ZERO).term(terms, 8 * cell.bytes)
        }
    }

    /// What the type of a pointer input says of its target.
    pub(super) fn promised(&mut self, holder: NameId, field: Option<i64>) -> Option<Promise> {
        let own = self.input(holder)?.promise?;
        let Some(offset) = field else { return Some(own) };
        let (id, start) = self.element_at(own, offset)?;
        let (fields, read) = (&self.harness()?.layout(id).fields, self.member_reader(holder, start));
        fields.iter().enumerate().filter(|(_, field)| field.at.offset as i64 == offset - start).find_map(
            |(position, field)| {
                // Code looks at a union's tag before it uses a variant, so any model has the right one.
                let is_present = self.is_present(field, &read);
                let is_meant =
                    is_present == Term::TRUE || self.solver.any_value(self.terms, &self.state.path, is_present) == 1;
                self.promise(id, position, &read, own.length).filter(|_| is_meant)
            },
        )
    }

    /// Passes each promise on to the objects among the inputs from `first` on.
    pub(super) fn keep_promises(&mut self, first: usize) {
        for at in first..self.state.world.inputs.len() {
            let input = &self.state.world.inputs[at];
            let promise = match input.id {
                InputId::Pointee { holder, field } => self.promised(holder, field),
                _ => input.promise,
            };
            let Some(promise) = promise else { continue };
            let bound = match (&self.field(promise).rule, promise.size) {
                (_, Some(size)) => Bound::Bytes(size),
                (Rule::Pointer(target), _) if let Extent::String { is_writable } = target.extent => {
                    Bound::String { is_writable }
                }
                _ => Bound::None,
            };
            let input = &mut self.state.world_mut().inputs[at];
            if let InputKind::Object(pointee) = &mut input.kind {
                (input.promise, pointee.bound) = (Some(promise), bound);
            }
        }
    }

    /// Gives the elements that an access reaches the values of their type. This is harmless to repeat.
    pub(super) fn describe_elements(&mut self, id: ObjectId, offsets: Range<i64>, intent: Intent) -> OrEnd<()> {
        let Some((promise, harness)) = self.promise_of(id).zip(self.harness()) else { return Ok(()) };
        let size = self.element_size(id) as i64;
        if self.use_input(id) && (intent == Intent::Write || offsets.start < 0 || offsets.end > size) {
            self.note_made_up();
        }
        let holder = self.state.world.input_at(id).expect("it has a promise").0.name;
        for index in (offsets.start.max(0) / size..(offsets.end + size - 1) / size).take(MOST_DESCRIBED) {
            let Some((element, start)) = self.element_at(promise, index * size) else { break };
            let bit = 1u64.checked_shl(index as u32).unwrap_or(0);
            if self.pointee(id).described & bit == 0 {
                let read = self.member_reader(holder, start);
                harness.layout(element).fields.iter().try_for_each(|field| self.constrain_field(field, &read))?;
                self.pointee_mut(id).described |= bit;
            }
        }
        Ok(())
    }
}
