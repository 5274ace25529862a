//! Inputs that are slices or strings of UTF-8.
//!
//! Validity would tie all bytes of a string into one hard condition. So a path runs on any bytes, which
//! can only add paths, and is held to valid ones when it ends.

use super::{Bound, Input, REACH};
use crate::harness::{Cell, Extent, Rule};
use crate::machine::{Assumption, Machine, OrEnd, Reason};
use crate::memory::{ObjectId, Value};
use crate::term::{NameId, Term};

/// The most bytes of one string that are held to UTF-8.
const LONGEST_CHECKED: i64 = 1100;
const MOST_LENGTHS: u64 = 128;
const LENGTH: Cell = Cell { offset: 8, bytes: 8, is_signed: false };

impl Machine<'_> {
    /// Whether it is a slice of Hare, of a type that not all bytes are values of.
    pub fn has_strict_elements(&self, input: &Input) -> bool {
        let element = input.promise.filter(|promise| promise.size.is_some()).and_then(|promise| self.element(promise));
        self.is_hare() && element.zip(self.harness()).is_some_and(|(id, harness)| !harness.layout(id).fields.is_empty())
    }

    pub(in crate::machine) fn is_hare(&self) -> bool {
        self.image.program.sources.description(self.image.entry().span.file).module.is_some()
    }

    pub fn is_utf8(&self, input: &Input) -> bool {
        input
            .promise
            .is_some_and(|promise| matches!(&self.field(promise).rule, Rule::Pointer(target) if target.is_utf8))
    }

    /// Gives a slice that is an argument from `least` to `most` elements, all of which a loop may walk.
    pub(in crate::machine) fn bound_slice(&mut self, slice: Value, least: u64, most: u64) -> OrEnd<NameId> {
        let mut inputs = self.state.world_mut().inputs.iter_mut();
        let input = inputs
            .find(|input| input.pointee().is_some_and(|own| Some(own.object) == slice.origin().as_object()))
            .expect("it is an input");
        input.promise.iter_mut().for_each(|promise| promise.length = most);
        let name = input.name;
        let length = self.member_reader(name, 0)(LENGTH);
        self.assume(self.terms.between(length, least, most)).map(|()| name)
    }

    pub(super) fn fix_slice(&mut self, slice: Value, bytes: &[u8]) -> OrEnd<()> {
        let name = self.bound_slice(slice, bytes.len() as u64, bytes.len() as u64)?;
        if self.given.is_some() || bytes.is_empty() {
            return Ok(());
        }
        let (terms, data) = (self.terms, self.member_reader(name, 0)(Cell { offset: 0, ..LENGTH }));
        let id = self.resolve_input(data, data)?.ok_or_else(|| self.gap(Reason::InputPointer))?;
        let name = self.state.world.input_at(id).expect("it was just made").0.name;
        (0..)
            .zip(bytes)
            .try_for_each(|(at, &byte)| self.assume(terms.equals(terms.byte_variable(name, at), byte.into())))
    }

    /// An access that depends on a string's length would choose among hundreds of bytes, so each short
    /// length gets a path of its own.
    pub(super) fn settle_text_length(&mut self, id: ObjectId, offset: Term, length: Term) -> OrEnd<()> {
        let (input, pointee) = self.state.world.input_at(id).expect("only inputs lack a size");
        let (Bound::Bytes(size), true) = (pointee.bound, self.is_utf8(input)) else { return Ok(()) };
        let (terms, most) = (self.terms, self.longest_walk(id));
        if most <= MOST_LENGTHS
            && [offset, length].into_iter().any(|term| !term.is_constant() && self.bounds(term).value().is_none())
        {
            let assumption = Assumption::Length(most.max(self.settings().inputs.max_length));
            if self.presume(terms.ule(size, Term::long(most)), assumption)? {
                self.concretize(size)?;
            }
        }
        Ok(())
    }

    /// Conditions that keep short the slices in the inputs, whether or not any element was used.
    pub fn short_slices(&self) -> Vec<Term> {
        let mut lengths = Vec::new();
        for (input, pointee) in self.state.world.inputs.iter().filter_map(|input| Some(input).zip(input.pointee())) {
            let Some((id, harness)) = input.promise.and_then(|promise| self.element(promise)).zip(self.harness())
            else {
                continue;
            };
            let layout = harness.layout(id);
            for start in (0..64).filter(|index| pointee.described >> index & 1 == 1).map(|index| index * layout.size) {
                let count = |rule: &Rule| match rule {
                    Rule::Pointer(target)
                        if let Extent::Counted { count, .. } = target.extent
                            && count.bytes == 8 =>
                    {
                        Some(count)
                    }
                    _ => None,
                };
                lengths.extend(
                    layout
                        .fields
                        .iter()
                        .filter_map(|field| count(&field.rule))
                        .map(self.member_reader(input.name, start as i64)),
                );
            }
        }
        lengths
            .into_iter()
            .flat_map(|length| [0, 4, 16, 256, 4096].map(|most| self.terms.between(length, 0, most)))
            .collect()
    }

    /// Where a path has no fault, nothing is lost if this rules out too much, so it looks at fewer bytes.
    pub(in crate::machine) fn assume_valid_text(&mut self, has_fault: bool) -> OrEnd<()> {
        if self.given.is_some() && !self.is_trial || !self.state.world.inputs.iter().any(|input| self.is_utf8(input)) {
            return Ok(());
        }
        let world = self.state.world.clone();
        for input in &world.inputs {
            let Some((pointee, Bound::Bytes(length))) =
                input.pointee().filter(|_| self.is_utf8(input)).map(|own| (own, own.bound))
            else {
                continue;
            };
            if let Some(witness) = self.given {
                // The other bytes are zeros, each of which is a whole character.
                let ((start, bytes), within) = (witness.bytes(self.terms.name(input.name)), 0..self.bounds(length).max);
                let text = (start..).zip(bytes).filter(|&(at, _)| within.contains(&(at as u64))).map(|(_, byte)| byte);
                self.assume(if String::from_utf8(text.collect()).is_ok() { Term::TRUE } else { Term::FALSE })?;
                continue;
            }
            let far = if has_fault {
                pointee.reachable.end
            } else {
                pointee.reachable.end.min(self.longest_walk(pointee.object) as i64)
            };
            // A character that was begun has three more bytes to end in, and a witness has zeros after those.
            let count = (pointee.reached.end.max(far) + 3).min(self.bounds(length).max.min(REACH as u64) as i64);
            let valid = self.is_valid_text(input.name, length, count.min(LONGEST_CHECKED), count <= LONGEST_CHECKED);
            self.assume(valid)?;
        }
        Ok(())
    }

    /// Of the first `count` bytes. If they are `whole`, no character may be cut off after them.
    fn is_valid_text(&self, name: NameId, length: Term, count: i64, is_whole: bool) -> Term {
        let terms = self.terms;
        let is = |at: i64, least: u64, most: u64| match (0..count).contains(&at) {
            true => terms.and(
                terms.ult(Term::long(at as u64), length),
                terms.between(terms.byte_variable(name, at), least, most),
            ),
            false => Term::FALSE,
        };
        terms.all((0..count + i64::from(is_whole)).map(|at| {
            let must_go_on = terms.any([is(at - 1, 0xc0, 0xff), is(at - 2, 0xe0, 0xff), is(at - 3, 0xf0, 0xff)]);
            // Overlong forms, surrogates, and values past U+10FFFF.
            let pairs = [(0xe0, 0x80, 0x9f), (0xed, 0xa0, 0xbf), (0xf0, 0x80, 0x8f), (0xf4, 0x90, 0xbf)];
            let pairs = pairs.map(|(first, least, most)| terms.and(is(at - 1, first, first), is(at, least, most)));
            let is_wrong = terms.any(pairs.into_iter().chain([is(at, 0xc0, 0xc1), is(at, 0xf5, 0xff)]));
            terms.and(terms.eq(must_go_on, is(at, 0x80, 0xbf)), terms.not(is_wrong))
        }))
    }
}
