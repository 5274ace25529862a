//! What two compared functions cannot assume of the program around them: that its globals are as they
//! began, that its pointers are valid and apart, or that its functions leave memory alone.

use std::ops::Range;
use std::sync::Arc;

use super::footprint::Footprint;
use super::{InputId, Intent, Machine, OrEnd, Passed, Surroundings, UnknownCall};
use crate::memory::{Content, ObjectId, Storage, Value};
use crate::term::{NameId, Term};

/// How much of an input of undeclared size an unknown function changes.
const CHANGED_BYTES: u64 = 256;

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

    /// What an input object holds after one or more unknown calls, if no more is written.
    pub fn content_after(&self, name: NameId, calls: usize) -> Content {
        self.input_content(self.terms.intern_name(&self.name_after(name, calls)))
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
            let object = value.origin().as_object().and_then(|id| memory.get(&self.image.globals, id));
            object.is_some_and(|object| !matches!(object.storage, Storage::Input | Storage::Library))
        };
        let kept =
            earlier.filter(|&&(.., is_copy)| !is_copy).map(|own| own.1).enumerate().filter(|own| is_local(&own.1));
        let kept =
            Vec::from_iter(kept.map(|(at, value)| (value, false, format!("argument {} after call {calls}", at + 1))));
        let arguments = arguments.iter().map(|own| (own.class, own.value, own.aggregate.is_some())).collect();
        self.state.world_mut().calls.push(UnknownCall { name, arguments, memory });
        self.havoc(kept)?;
        for id in self.own_variables().filter(|&id| self.image.program.is_exported(id)) {
            self.overwrite_global(id, &format!(" after call {calls}"))?;
        }
        let inputs = self.state.world.inputs.iter().filter_map(|input| Some((input.name, input.pointee()?.object)));
        Vec::from_iter(inputs).into_iter().try_for_each(|(name, id)| self.renew_input(name, id))
    }
}
