//! What two compared functions cannot assume of the program around them: that its globals are as they
//! began, that its pointers are valid and apart, or that its functions leave memory alone.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{InputId, Intent, Machine, OrEnd, Passed};
use crate::memory::{Content, Memory, ObjectId, Storage, Value};
use crate::term::{NameId, Term};

/// How much of an input of undeclared size an unknown function changes.
const CHANGED_BYTES: u64 = 256;

#[derive(Debug, Clone, Default)]
pub struct Surroundings {
    /// The globals that other code may change.
    pub variables: Vec<ObjectId>,
    /// Whether none has run yet.
    pub is_fresh: bool,
    /// What each parameter reached while it had an object of its own. Parameters may overlap there.
    pub footprints: Footprints,
}

/// By the parameter's position.
pub type Footprints = BTreeMap<usize, Footprint>;

#[derive(Debug, Clone, PartialEq)]
pub struct Footprint {
    pub offsets: Range<i64>,
    /// The size of the smallest access, up to 8.
    pub alignment: u64,
    pub is_written: bool,
}

/// A call of a function with no body.
pub struct UnknownCall {
    pub name: Arc<str>,
    pub arguments: Vec<Passed>,
    /// As the function found it.
    pub memory: Memory,
}

impl Footprint {
    pub fn add_to(self, footprints: &mut Footprints, parameter: usize) {
        let own = footprints.entry(parameter).or_insert(self.clone());
        own.offsets = own.offsets.start.min(self.offsets.start)..own.offsets.end.max(self.offsets.end);
        (own.alignment, own.is_written) = (own.alignment.min(self.alignment), own.is_written || self.is_written);
    }

    /// How far the pointer can be from the other's for the two to meet, nearest first.
    fn distances(&self, other: &Footprint) -> Vec<i64> {
        let all = other.offsets.start - self.offsets.end + 1..other.offsets.end - self.offsets.start;
        let matters = |distance: &i64| {
            (self.is_written || other.is_written) && distance % self.alignment.min(other.alignment) as i64 == 0
        };
        let mut distances = Vec::from_iter(all.filter(matters));
        distances.sort_by_key(|distance| distance.abs());
        distances
    }
}

impl<'a> Machine<'a> {
    pub fn surroundings(&self) -> Option<&'a Surroundings> {
        self.settings().inputs.surroundings.as_deref()
    }

    pub(super) fn running_unit(&self) -> usize {
        self.image.program.unit_of(self.state.frames.first().map_or(self.settings().entry, |frame| frame.function))
    }

    fn own_variables(&self) -> impl Iterator<Item = ObjectId> + use<'a> {
        let (program, unit) = (&self.image.program, self.running_unit());
        let all = self.surroundings().into_iter().flat_map(|own| own.variables.iter().copied());
        all.filter(move |id| program.symbols[id.0 as usize].unit == unit)
    }

    fn overwrite_global(&mut self, id: ObjectId, suffix: &str) -> OrEnd<()> {
        let symbol = &self.image.program.symbols[id.0 as usize];
        self.overwrite(Value::pointer(symbol.address, id), u64::MAX, &format!("${}{suffix}", symbol.name)).map(drop)
    }

    /// No decision may follow.
    pub(super) fn make_variables_unknown(&mut self) -> OrEnd<()> {
        let is_fresh = self.surroundings().is_none_or(|own| own.is_fresh);
        self.own_variables().filter(|_| !is_fresh).try_for_each(|id| self.overwrite_global(id, ""))
    }

    fn parameter(&self, name: NameId) -> Option<usize> {
        self.state.world.inputs.iter().find_map(|input| match input.id {
            InputId::Parameter(position) if input.name == name => Some(position),
            _ => None,
        })
    }

    /// Notes an access to an input of undeclared size.
    pub(super) fn note_footprint(&mut self, id: ObjectId, offsets: Range<i64>, length: Term, intent: Intent) {
        if self.surroundings().is_none() {
            return;
        }
        let needed = self.pointee(id).needed.clone();
        if self.state.frames[0].function == self.settings().entry
            && (offsets.start < needed.start || offsets.end > needed.end)
        {
            self.pointee_mut(id).needed = needed.start.min(offsets.start)..needed.end.max(offsets.end);
        }
        if let Some(InputId::Pointee { holder, field: None }) = self.state.world.input_at(id).map(|own| &own.0.id)
            && let Some(parameter) = self.parameter(*holder)
        {
            let alignment = 1 << length.value().map_or(0, |length| length.trailing_zeros().min(3));
            Footprint { offsets, alignment, is_written: intent == Intent::Write }
                .add_to(&mut self.log.footprints, parameter);
        }
    }

    /// Follows each way in which a pointer input needs no object of its own, and says whether this is one.
    pub(super) fn shares_object(&mut self, root: Term, holder: NameId) -> OrEnd<bool> {
        let (terms, Some(Surroundings { footprints, .. })) = (self.terms, self.surroundings()) else {
            return Ok(false);
        };
        let own = terms.variable(root).and_then(|_| footprints.get(&self.parameter(holder)?));
        let Some(own) = own else { return Ok(false) };
        if self.bounds(root).value().is_some() {
            return Ok(true);
        }
        for id in self.own_variables().filter(|&id| self.image.program.is_exported(id)) {
            let object = &self.image.globals[id.0 as usize];
            let last = object.size.map_or(0, |size| size.raw() as i64) - own.offsets.start - own.alignment as i64;
            let inside = terms.between(
                root,
                object.base.wrapping_add_signed(-own.offsets.start),
                object.base.wrapping_add_signed(last),
            );
            let is_aligned = terms.equals(terms.and(root, Term::long(own.alignment - 1)), 0);
            if last >= -own.offsets.start && self.decide(terms.and(inside, is_aligned))? {
                return Ok(true);
            }
        }
        for (&position, other) in footprints {
            let pointer = self.state.world.arguments[position].term(terms, 64);
            let Some(address) = self.bounds(pointer).value().filter(|&address| address >= crate::memory::INPUTS_START)
            else {
                continue;
            };
            for distance in own.distances(other) {
                if self.decide(terms.equals(root, address.wrapping_add_signed(distance)))? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// What an input object holds after so many unknown calls, if no more is written.
    pub fn content_after(&self, name: NameId, calls: usize) -> Content {
        self.input_content(if calls == 0 { name } else { self.terms.intern_name(&self.name_after(name, calls)) })
    }

    fn name_after(&self, name: NameId, calls: usize) -> String {
        format!("{} after call {calls}", self.terms.name(name))
    }

    /// Gives an input object what the last unknown call has left in it.
    pub(super) fn renew_input(&mut self, name: NameId, id: ObjectId) -> OrEnd<()> {
        let (calls, object) = (self.state.world.calls.len(), self.object(id));
        if calls > 0 && object.released.is_none() {
            let size = object.size.unwrap_or(Term::long(CHANGED_BYTES));
            // It is harmless to repeat.
            let was_mutated = self.mutated;
            *self.content_mut(id) = self.fresh_structure(InputId::Unique(self.name_after(name, calls).into()), size)?;
            self.mutated = was_mutated;
        }
        Ok(())
    }

    /// Records the call, which may change all that other code can reach. No decision may follow.
    pub fn call_outside(&mut self, name: Arc<str>, arguments: Vec<Passed>) -> OrEnd<()> {
        let memory = self.state.memory.clone();
        let earlier = self.state.world.calls.oldest_first().into_iter().flat_map(|call| &call.arguments);
        let calls = self.state.world.calls.len() + 1;
        let is_local = |value: &Value| {
            let object = value.origin.as_object().and_then(|id| memory.get(&self.image.globals, id));
            object.is_some_and(|object| object.storage != Storage::Input)
        };
        let kept = earlier
            .filter(|own| own.aggregate.is_none())
            .map(|own| own.value)
            .enumerate()
            .filter(|own| is_local(&own.1));
        let kept =
            Vec::from_iter(kept.map(|(at, value)| (value, false, format!("argument {} after call {calls}", at + 1))));
        self.state.world_mut().calls.push(UnknownCall { name, arguments, memory });
        self.havoc(kept)?;
        for id in self.own_variables().filter(|&id| self.image.program.is_exported(id)) {
            self.overwrite_global(id, &format!(" after call {calls}"))?;
        }
        let inputs = self.state.world.inputs.iter().filter_map(|input| Some((input.name, input.pointee()?.object)));
        Vec::from_iter(inputs).into_iter().try_for_each(|(name, id)| self.renew_input(name, id))
    }
}
