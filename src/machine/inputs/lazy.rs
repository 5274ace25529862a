//! Objects for pointer inputs, made when a pointer is first used as an address.
//!
//! Until then a pointer is an ordinary unknown, so it is null only on a path that tested for that.
//! Making an object and letting it grow are both harmless to repeat, so decisions may follow them.

use super::types::Bytes;
use super::{Input, InputId, InputKind, Pointee, Promise, REACH};
use crate::machine::{Assumption, Ending, FaultKind, Intent, Limit, Machine, OrEnd, Place, Reason, World};
use crate::memory::{
    ALLOCATED, INPUT_SPACING, INPUTS_START, Object, ObjectId, Offsets, Provenance, Site, Storage, Value,
};
use crate::term::{NameId, Op, Term, Terms};

const WIDEST_INDEX: u64 = 4096;
const INDEX_WINDOW: u64 = 256;
const LONGEST_ROUTE: usize = 64;

/// Where the input object with this number lies.
pub(super) fn input_address(number: usize) -> u64 {
    INPUTS_START + INPUT_SPACING * number as u64 + INPUT_SPACING / 2
}

/// The input that a long is, or is read from, and its offset there.
pub(super) fn source(terms: &Terms, word: Term) -> Option<(NameId, Option<i64>)> {
    let in_buffer = || terms.input_word(word).map(|(name, offset)| (name, Some(offset)));
    terms.variable(word).or_else(in_buffer).filter(|_| word.width() == 64)
}

impl Machine<'_> {
    pub(super) fn pointees(&self) -> impl Iterator<Item = &Pointee> {
        self.state.world.inputs.iter().filter_map(|input| input.pointee())
    }

    fn may_be_pointer(&self, word: Term) -> bool {
        source(self.terms, word).and_then(|(name, _)| self.input(name)).is_some_and(|input| input.holds_pointers)
    }

    /// Whether any of the conditions compares a possible pointer input with null.
    pub fn tests_for_null(&self, world: &World, conditions: &[Term], is_wanted: impl Fn(Term) -> bool) -> bool {
        let terms = self.terms;
        let holds_pointers = |name: NameId| world.inputs.iter().any(|input| input.name == name && input.holds_pointers);
        let is_test = |node: Term| {
            let tested = terms.with_constant(Op::Eq, node).filter(|&(word, value)| value == 0 && is_wanted(word));
            tested.and_then(|(word, _)| source(terms, word)).is_some_and(|(name, _)| holds_pointers(name))
        };
        // A test may be kept as an integer for a while, but not for long.
        let is_arithmetic = |node: Term| node.width() != 1 && terms.bounds(node).max > 1;
        world.inputs.iter().any(|input| input.holds_pointers)
            && terms.postorder(conditions, is_arithmetic).into_iter().any(is_test)
    }

    /// Whether the long is a pointer input that is not null on this path.
    pub(in crate::machine) fn is_free_input(&mut self, word: Term) -> OrEnd<bool> {
        if !self.may_be_pointer(word) {
            return Ok(false);
        }
        let is_null = self.terms.equals(word, 0);
        let is_tested =
            || self.tests_for_null(&self.state.world, &self.state.path.constraints(), |tested| tested == word);
        match self.surroundings().is_some() || is_tested() {
            true => self.decide(self.terms.not(is_null)),
            false => Ok(!self.is_certain(is_null)),
        }
    }

    /// Before two longs are compared: an input was there first, so is no address that the run has made.
    pub fn keep_apart(&mut self, a: Value, b: Value) -> OrEnd<()> {
        let terms = self.terms;
        for (made, other) in [(a, b), (b, a)] {
            let object = made.origin().as_object().and_then(|id| self.state.memory.get(&self.image.globals, id));
            // A call that only prepares an object is passed none of the program's sentinels either.
            if let Some(is_allocated) = object.map(|object| ALLOCATED.contains(&object.base))
                && (is_allocated || made.is_known() && !self.is_in_entry())
                && let Provenance::Input(root) = other.implied_origin(terms).provenance(terms)
                && self.may_be_pointer(root)
            {
                let (least, most) = if is_allocated { ALLOCATED.into_inner() } else { (made.bits, made.bits) };
                self.presume(terms.not(terms.between(root, least, most)), Assumption::InputObjects)?;
            }
        }
        Ok(())
    }

    /// Before a long is compared with zero. That the C library tests a pointer, as `strtok` does, is no
    /// sign that the program takes null for it.
    pub fn keep_from_null(&mut self, word: Term) -> OrEnd<()> {
        let is_library = self.image.program.function(self.state.top().function).built_in;
        if is_library && self.promise_for(word).is_some() && self.is_free_input(word)? {
            self.presume(self.terms.nonzero(word), Assumption::InputObjects)?;
        }
        Ok(())
    }

    /// Before two longs are compared. No literal of Hare could show two inputs that point to one object.
    pub fn keep_distinct(&mut self, [a, b]: [Term; 2]) -> OrEnd<()> {
        if self.is_hare() && a != b && self.promise_for(a).is_some() && self.promise_for(b).is_some() {
            let terms = self.terms;
            self.presume(terms.or(terms.not(terms.eq(a, b)), terms.equals(a, 0)), Assumption::InputObjects)?;
        }
        Ok(())
    }

    pub(super) fn promise_for(&mut self, pointer: Term) -> Option<Promise> {
        source(self.terms, pointer).and_then(|(holder, field)| self.promised(holder, field))
    }

    /// The pointer input that a value is an offset from, if nothing has been accessed through it.
    pub(in crate::machine) fn unused_input(&self, pointer: Value) -> Option<Term> {
        let Provenance::Input(root) = pointer.implied_origin(self.terms).provenance(self.terms) else { return None };
        (self.may_be_pointer(root) && self.pointees().all(|own| own.pointer != Some(root))).then_some(root)
    }

    /// The object that has been made for the pointer input that a value is an offset from.
    pub fn object_of_input(&self, pointer: Value) -> Option<ObjectId> {
        let Provenance::Input(root) = pointer.implied_origin(self.terms).provenance(self.terms) else { return None };
        self.pointees().find(|pointee| pointee.pointer == Some(root)).map(|pointee| pointee.object)
    }

    /// Where `guard` holds and the pointer is null. As for an access, an input is null only if the code has tested it.
    pub fn null_condition(&mut self, pointer: Value, guard: Term) -> OrEnd<Term> {
        let terms = self.terms;
        let bits = pointer.term(terms, 64);
        let is_null = terms.and(guard, terms.equals(bits, 0));
        if is_null == Term::FALSE || pointer.origin().as_object().or_else(|| self.object_of_input(pointer)).is_some() {
            return Ok(Term::FALSE);
        }
        if let Some(root) = self.unused_input(pointer) {
            if !self.is_free_input(root)? {
                return Ok(is_null);
            }
            // This makes no object, and is not spelled as a test for null, so either may still follow.
            let is_address = terms.ule(Term::long(crate::memory::GLOBALS_START), root);
            self.presume(terms.or(terms.not(guard), is_address), Assumption::InputObjects)?;
            return Ok(Term::FALSE);
        }
        let is_settled = bits.is_constant() || self.is_certain(terms.not(is_null));
        Ok(if is_settled || self.resolve(pointer, bits)?.is_none() { is_null } else { Term::FALSE })
    }

    /// Resolves an address that is an offset from `root`.
    pub(in crate::machine) fn resolve_input(&mut self, mut root: Term, bits: Term) -> OrEnd<Option<ObjectId>> {
        let terms = self.terms;
        while let Some([condition, then, otherwise]) = terms.under(Op::Ite, root) {
            root = if self.decide(condition)? { then } else { otherwise };
        }
        if let Some(pointee) = self.pointees().find(|pointee| pointee.pointer == Some(root)) {
            return Ok(Some(pointee.object));
        }
        match (self.may_be_pointer(root), self.is_free_input(root)?) {
            (true, true) => self.bind(root, bits),
            (false, _) if !root.is_constant() => self.resolve_unknown(bits),
            (false, _) if !root.is(0) => self.resolve_by_address(bits),
            _ => Ok(None),
        }
    }

    /// Resolves a symbolic address that has no origin.
    pub(in crate::machine) fn resolve_unknown(&mut self, bits: Term) -> OrEnd<Option<ObjectId>> {
        let terms = self.terms;
        let is_null = self.is_near_null(bits);
        // A pointer input that was chosen among others has lost its origin, but is still an addend.
        let mut addends = vec![bits];
        while let Some(addend) = addends.pop() {
            match terms.view(addend) {
                // An index, though it may be cut from a long that could be a pointer.
                _ if terms.bounds(addend).max < INPUTS_START => {}
                _ if self.may_be_pointer(addend) => return self.resolve_input(addend, bits),
                Some((Op::Add, [a, b, _])) => addends.extend([b, a]),
                Some((Op::Sub | Op::And, [a, ..])) => addends.push(a),
                // Two ways to be null are one path.
                Some((Op::Ite, _)) if self.is_certain(is_null) => return Ok(None),
                Some((Op::Ite, [condition, then, otherwise])) => {
                    addends.push(if self.decide(condition)? { then } else { otherwise })
                }
                _ => {}
            }
        }
        let is_input = |variable: Term| {
            terms.variable(variable).and_then(|(name, _)| self.input(name)).is_some_and(|input| input.holds_pointers)
        };
        let from_inputs = terms.variables(&[bits]).into_iter().any(is_input);
        match self.bounds(bits) {
            known if known.max < INPUTS_START || known.value().is_some() => self.resolve_by_address(bits),
            _ if self.is_certain(is_null) => Ok(None),
            _ if from_inputs && self.terms.bounds(bits).fixed_low_bits() == 0 => Err(self.gap(Reason::InputPointer)),
            _ if self.is_certain(terms.ule(Term::long(crate::memory::GLOBALS_START), bits)) => {
                self.resolve_by_address(bits)
            }
            _ => Ok(None),
        }
    }

    fn bind(&mut self, root: Term, bits: Term) -> OrEnd<Option<ObjectId>> {
        let terms = self.terms;
        let (holder, field) = source(terms, root).expect("a possible pointer has a source");
        if self.shares_object(root, holder)? {
            return self.resolve_by_address(bits);
        }
        let mut route =
            self.input(holder).and_then(|input| input.pointee()).map_or_else(Vec::new, |pointee| pointee.route.clone());
        let recurs = field.is_some_and(|field| route.contains(&field));
        route.push(field.unwrap_or(i64::MIN));
        // Cut only where the code looked at the pointer, so that the shorter structure is another path.
        let depth = self.settings().inputs.max_depth;
        if recurs && route.len() > depth as usize && self.solver.constrains(terms, &self.state.path, root) {
            self.note(Assumption::Depth(depth));
            return Err(Box::new(Ending::Excluded));
        }
        if route.len() > LONGEST_ROUTE.max(depth as usize) {
            return Err(self.gap(Reason::InputPointer));
        }
        let id = InputId::Pointee { holder, field };
        self.note_made_up();
        self.note(if self.surroundings().is_some() { Assumption::Overlaps } else { Assumption::InputObjects });
        // The path may have tested the pointer's alignment.
        for base in [0, 1, 2, 4, 8].map(|skew| input_address(self.pointees().count()) + skew) {
            if self.try_assume(terms.equals(root, base))? {
                let pointee = Pointee { base, pointer: Some(root), route, ..Pointee::default() };
                let object = self.add_pointee(id, pointee)?;
                let position = self.state.world.inputs.iter().rposition(|input| input.pointee().is_some());
                self.keep_promises(position.expect("it was just added"));
                return Ok(Some(object));
            }
        }
        // Or it may have found the pointer equal to another.
        self.resolve_by_address(bits)?.map(Some).ok_or_else(|| self.gap(Reason::InputPointer))
    }

    /// Makes an input object, and in a concrete run the objects that it points to.
    pub(super) fn add_pointee(&mut self, id: InputId, mut pointee: Pointee) -> OrEnd<ObjectId> {
        let name = self.next_name(&id);
        pointee.object = self
            .state
            .memory
            .add(self.initial_object(name, &pointee))
            .ok_or_else(|| self.gap(Reason::Limit(Limit::ObjectCount)))?;
        self.register(id, name, InputKind::Object(Box::new(pointee.clone())));
        if let Some(witness) = self.given {
            let content = self.input_content(name);
            for field in witness.fields(self.terms.name(name)) {
                let address = content.load(self.terms, field as u64, 8).map_or(0, |value| value.bits);
                self.given_pointer(InputId::Pointee { holder: name, field: Some(field) }, address)?;
            }
            self.state.memory.restore(pointee.object, self.initial_object(name, &pointee));
        }
        self.renew_input(name, pointee.object)?;
        Ok(pointee.object)
    }

    /// An input object as the caller passed it.
    pub fn initial_object(&self, name: NameId, pointee: &Pointee) -> Object {
        let mut content = self.input_content(name);
        let end = pointee.size.and_then(Term::value).unwrap_or(0);
        content.store_bytes(end.saturating_sub(pointee.suffix.len() as u64), &pointee.suffix);
        for input in self.state.world.inputs.iter().filter(|_| self.given.is_some()) {
            if let (InputId::Pointee { holder, field: Some(field) }, Some(target)) = (&input.id, input.pointee())
                && *holder == name
            {
                content.store(self.terms, *field as u64, 8, Value::pointer(target.base, target.object));
            }
        }
        let (&Pointee { base, size, .. }, allocated) = (pointee, Site { function: self.settings().entry, pc: 0 });
        Object {
            base,
            size,
            storage: Storage::Input,
            alignment: 1,
            read_only: self.is_fuzzer_data(name),
            allocated,
            released: None,
            content,
        }
    }

    /// Puts every input object back as the caller passed it.
    pub fn reset_inputs(&mut self) {
        for input in &self.state.world.clone().inputs {
            if let Some(pointee) = input.pointee() {
                let object = self.initial_object(input.name, pointee);
                self.state.memory.restore(pointee.object, object);
            }
        }
    }

    /// The offsets that accesses may have reached in the input object at `base`.
    pub fn greatest_reach(&self, base: u64) -> std::ops::Range<i64> {
        let pointee = self.pointees().find(|pointee| pointee.base == base).expect("only inputs lack a size");
        pointee.reached.start.min(pointee.reachable.start)..pointee.reached.end.max(pointee.reachable.end)
    }

    /// A long of a concrete run, which is a pointer if the witness has the object.
    pub(super) fn given_pointer(&mut self, target: InputId, base: u64) -> OrEnd<Value> {
        if self.given_size(&target).is_none() {
            return Ok(Value::number(base));
        }
        let object = match self.state.world.inputs.iter().find(|input| input.id == target).and_then(Input::pointee) {
            Some(pointee) => pointee.object,
            None => self.add_pointee(target, Pointee { base, ..Pointee::default() })?,
        };
        Ok(Value::pointer(base, object))
    }

    pub(in crate::machine) fn pointee(&self, id: ObjectId) -> &Pointee {
        self.state.world.input_at(id).expect("only inputs lack a size").1
    }

    pub(in crate::machine) fn pointee_mut(&mut self, id: ObjectId) -> &mut Pointee {
        let found = self.state.world_mut().inputs.iter_mut().find_map(|input| match &mut input.kind {
            InputKind::Object(pointee) if pointee.object == id => Some(pointee),
            _ => None,
        });
        found.expect("only inputs lack a size")
    }

    /// Lets an object of undeclared size cover an access.
    pub(in crate::machine) fn grow_input(
        &mut self,
        id: ObjectId,
        guard: Term,
        offset: Term,
        length: Term,
        intent: Intent,
    ) -> OrEnd<Option<Place>> {
        let terms = self.terms;
        let reached = self.pointee(id).reached.clone();
        if intent == Intent::Write
            && self.checks(FaultKind::ReadOnlyWrite)
            && self.byte_parameter(id) == Some(Bytes::Constant)
        {
            let message = format!("{} in bytes that the caller passes as `const`", intent.describe(length));
            self.require(terms.not(guard), |machine| machine.fault(FaultKind::ReadOnlyWrite, message).about(id))?;
        }
        self.settle_text_length(id, offset, length)?;
        self.stay_in_bound(id, guard, offset, length, intent)?;
        let most = self.bound_length(guard, length)?;
        let Some(offsets) = self.bound_offset(guard, offset)? else {
            return Ok(None);
        };
        self.describe_elements(id, offsets.first as i64..offsets.last() as i64 + most as i64, intent)?;
        self.note_footprint(id, offsets.first as i64..offsets.last() as i64 + most as i64, length, intent);
        let access = (offsets.concrete().map(|start| start as i64), length.value().filter(|_| guard == Term::TRUE));
        if let ((Some(start), Some(1)), Intent::Read) = (access, intent) {
            self.begin_scan(id, start);
        }
        match access {
            (Some(start), Some(length)) if reached.start <= start && start + length as i64 <= reached.end => {}
            (Some(start), Some(length)) => {
                self.note_growth(id, start, length, intent)?;
                self.pointee_mut(id).reached = reached.start.min(start)..reached.end.max(start + length as i64);
            }
            _ => {
                let access = (offset, terms.ite(guard, length, Term::long(0)));
                let Pointee { reached_symbolically: accesses, reachable, .. } = self.pointee_mut(id);
                *reachable =
                    reachable.start.min(offsets.first as i64)..reachable.end.max(offsets.last() as i64 + most as i64);
                if !accesses.iter().rev().take(64).any(|&known| known == access) {
                    accesses.push(access);
                }
            }
        }
        Ok(Some(Place { object: id, offsets, most }))
    }

    fn bound_length(&mut self, guard: Term, length: Term) -> OrEnd<u64> {
        let terms = self.terms;
        let known = self.bounds(length);
        if known.min > REACH as u64 {
            return Err(self.gap(Reason::Limit(Limit::InputReach)));
        }
        let most = known.max.min(known.min.max(WIDEST_INDEX));
        let short = terms.or(terms.not(guard), terms.ule(length, Term::long(most)));
        match self.presume(short, Assumption::Length(most))? {
            true => Ok(most),
            false => Err(self.gap(Reason::Limit(Limit::InputReach))),
        }
    }

    fn bound_offset(&mut self, guard: Term, offset: Term) -> OrEnd<Option<Offsets>> {
        let terms = self.terms;
        let known = self.bounds(offset);
        let stride = terms.split_factor(terms.split_constant(offset).0).1.clamp(1, WIDEST_INDEX);
        let (mut low, mut high) = (known.signed_min, known.signed_max);
        if high.abs_diff(low) / stride >= WIDEST_INDEX {
            low = low.max(0);
            high = low.saturating_add((INDEX_WINDOW * stride) as i64 - 1);
            let inside = terms.or(terms.not(guard), terms.between(offset, low as u64, high as u64));
            if !self.presume(inside, Assumption::IndexWindow(INDEX_WINDOW))? {
                return Err(self.gap(Reason::InputPointer));
            }
        }
        match -REACH <= low && high <= REACH {
            true => Ok(self.offsets(offset, low, high)),
            false => Err(self.gap(Reason::Limit(Limit::InputReach))),
        }
    }
}
