//! Checked loads and stores. An access is judged against the object its address came from.

use super::{Access, Intent, Machine, Place};
use crate::effort::{Work, cost};
use crate::memory::{Background, Content, Object, ObjectId, Offsets, Origin, Provenance, Storage, TooComplex, Value};
use crate::outcome::{Fault, FaultKind, OrEnd, Reason};
use crate::program::Definition;
use crate::term::{Bounds, Op, Term, mask};

/// Addresses this near zero, on either side, are members of a null pointer.
const NULL_REACH: u64 = 0x40_0000 - 4096;
/// A read with more candidates than this is worth asking the path condition about.
const FEW_OFFSETS: u64 = 16;
/// How far from its pointer an object with no size may grow.
pub const REACH: i64 = 1 << 24;
/// A longer copy or fill shares its bytes, and takes no more work.
pub const MOST_COUNTED_BYTES: u64 = 1 << 16;
/// The search for a pointer in a sum gives up at a deeper term.
const DEEPEST_SUM: u32 = 32;
const MOST_TABLE_READS: usize = 1 << 14;

impl Machine<'_> {
    /// An object that a checked access has found.
    pub fn object(&self, id: ObjectId) -> &Object {
        self.state.memory.get(&self.image.globals, id).expect("a checked object is live")
    }

    pub fn content_mut(&mut self, id: ObjectId) -> &mut Content {
        self.mutated = true;
        &mut self.state.memory.get_mut(&self.image.globals, id).content
    }

    fn or_gap<T>(&self, result: Result<T, TooComplex>) -> OrEnd<T> {
        result.map_err(|error| self.gap(error.into()))
    }

    /// The origin of a pointer, on a path for each that it may have.
    pub fn chosen_origin(&mut self, pointer: Value) -> OrEnd<Origin> {
        let origin = pointer.implied_origin(self.terms);
        match origin.provenance(self.terms) {
            Provenance::Choice(code) => Ok(Origin::from_term(Term::word(self.concretize(code)? as u32))),
            _ => Ok(origin),
        }
    }

    /// The object, live or dead, that an address is meant for.
    pub fn resolve(&mut self, address: Value, bits: Term) -> OrEnd<Option<ObjectId>> {
        let terms = self.terms;
        if address.origin().as_object().is_none()
            && let Some(found) = (self.hooks.resolve_fixed)(self, address)?
        {
            return Ok(found);
        }
        match self.chosen_origin(address)?.provenance(terms) {
            Provenance::Object(id)
                if self.state.memory.get(&self.image.globals, id).is_some_and(|object| object.is_withheld) =>
            {
                Err(self.gap(Reason::Withheld(id)))
            }
            Provenance::Object(id) => Ok(Some(id)),
            Provenance::Input(root) => (self.hooks.resolve_input)(self, root, bits),
            Provenance::None if !bits.is_constant() => (self.hooks.resolve_unknown)(self, bits),
            _ => self.resolve_by_address(bits),
        }
    }

    /// Follows each object that holds the address, or ends just before it.
    pub fn resolve_by_address(&mut self, bits: Term) -> OrEnd<Option<ObjectId>> {
        let terms = self.terms;
        self.log.has_followed_number = true;
        let known = self.bounds(bits);
        let (symbols, unit) = (&self.image.program.symbols, self.running_unit());
        let globals = (0..).map(ObjectId).zip(self.image.globals.iter());
        let globals =
            globals.filter(|(id, _)| symbols[id.0 as usize].unit == unit && symbols[id.0 as usize].within.is_none());
        let mut made = self.state.memory.touched();
        made.retain(|(_, object)| object.storage != Storage::Global);
        // The locals of a loop's rounds share an address, and only the latest is alive.
        made.sort_by_key(|(_, object)| object.storage == Storage::Stack && object.released.is_some());
        terms.spend(cost::ITEM * (symbols.len() + made.len()) as Work);
        let reach = (REACH as u64).min(self.space().input_spacing / 2);
        let window = Term::long(2 * reach);
        let inside = |(id, object): (ObjectId, &Object)| {
            let (start, size) =
                object.size.map_or((object.base.wrapping_sub(reach), window), |size| (object.base, size));
            let near = start <= known.max && known.min.saturating_sub(start) <= terms.bounds(size).max;
            near.then(|| (id, terms.ule(terms.sub(bits, Term::long(start)), size)))
        };
        for (id, holds) in globals.chain(made).filter_map(inside).collect::<Vec<_>>() {
            if self.decide(holds)? {
                self.log.has_found_by_number = true;
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    pub fn is_near_null(&self, bits: Term) -> Term {
        self.terms.between(bits, NULL_REACH.wrapping_neg(), NULL_REACH)
    }

    /// The fault of using an address that belongs to no object.
    fn stray(&mut self, bits: Term, action: &str) -> OrEnd<Fault> {
        let terms = self.terms;
        // Every address here is a fault, so the likeliest stands for them all.
        if self.narrow(self.is_near_null(bits))? {
            let offset =
                bits.value().filter(|&offset| offset != 0).map(|offset| format!(", at offset {}", offset as i64));
            let fault = self.fault(
                FaultKind::NullDereference,
                format!("{action} through a null pointer{}", offset.unwrap_or_default()),
            );
            return Ok(Fault { preferences: vec![terms.ult(bits, Term::long(4096))], ..fault });
        }
        let address = bits.value().map(|address| format!(" {address:#x},")).unwrap_or_default();
        Ok(self.fault(FaultKind::OutOfBounds, format!("{action} at an address{address} which is in no object")))
    }

    /// Whether the object is dead, and if so whether it was on the stack.
    pub fn death(&self, id: ObjectId, bits: Term) -> Option<Storage> {
        match self.state.memory.get(&self.image.globals, id) {
            Some(object) => object.released.map(|_| object.storage),
            None if bits
                .value()
                .is_some_and(|address| address < self.space().stack.start - self.space().most_reserved) =>
            {
                Some(Storage::Heap)
            }
            None => Some(Storage::Stack),
        }
    }

    /// The offset of an address in a live object.
    pub fn offset_in(&self, id: ObjectId, bits: Term) -> Term {
        let (terms, object) = (self.terms, self.object(id));
        let base = Term::long(object.base);
        // A pointer input that has an object is known, so put it in and let it cancel.
        let pointer = if object.size.is_none() { (self.hooks.pointer_to)(self, id) } else { None };
        let pointer = pointer.map(|pointer| terms.as_pointer(pointer));
        let known = |term| pointer.map_or(term, |pointer| terms.replace(term, pointer, pointer.like(object.base)));
        match self.target().is_32_bit().then(|| self.offset_of_word(known(bits), object.base)).flatten() {
            Some(offset) => offset,
            None => known(terms.sub(bits, base)),
        }
    }

    /// For an address that has been cut to a word and then moved. The base would not cancel outside that word.
    fn offset_of_word(&self, address: Term, base: u64) -> Option<Term> {
        let (terms, word) = (self.terms, self.terms.as_pointer(address));
        if word.width() == 32 {
            return Some(terms.sext(terms.sub(word, word.like(base)), 64));
        }
        let [first, second, _] = terms.under(Op::Add, address)?;
        let moved = |address: Term, distance: Term| {
            let is_deep = terms.depth(address) > DEEPEST_SUM && terms.as_pointer(address) == address;
            Some(terms.add(self.offset_of_word(Some(address).filter(|_| !is_deep)?, base)?, distance))
        };
        moved(first, second).or_else(|| moved(second, first))
    }

    /// The place of a known range that is plainly allowed.
    #[inline]
    pub fn plain_place(&self, address: Value, length: u64, intent: Intent) -> Option<Place> {
        let is_plain = (1..=self.space().largest_object).contains(&length) && !self.settings().watches;
        let id = address.known_object().filter(|_| is_plain)?;
        let object =
            self.state.memory.get(&self.image.globals, id).filter(|own| intent == Intent::Read || !own.read_only)?;
        Some(Place {
            object: id,
            offsets: Offsets::exactly(object.plain_offset_of(self.terms, address, length)?),
            most: length,
        })
    }

    pub fn locate(&mut self, address: Value, length: u64, intent: Intent) -> OrEnd<Place> {
        let place = self.locate_if(Term::TRUE, address, Term::long(length), intent)?;
        Ok(place.expect("an access that happens has a place"))
    }

    /// Checks a range of any length; `None` if it is certainly empty, when any address will do.
    pub fn locate_range(&mut self, address: Value, length: Term, intent: Intent) -> OrEnd<Option<Place>> {
        self.locate_if(self.terms.nonzero(length), address, length, intent)
    }

    /// Checks an access that happens only where `guard` holds; `None` if that is nowhere.
    /// Where the guard fails, the place is still safe to read, but what is read means nothing.
    pub fn locate_if(&mut self, guard: Term, address: Value, length: Term, intent: Intent) -> OrEnd<Option<Place>> {
        if let Some(place) =
            length.value().filter(|_| guard == Term::TRUE).and_then(|length| self.plain_place(address, length, intent))
        {
            return Ok(Some(place));
        }
        let terms = self.terms;
        let usable =
            |id| self.death(id, Term::long(0)).is_none() && (intent == Intent::Read || !self.object(id).read_only);
        let guard = match address.origin().as_object() {
            Some(id) if guard != Term::FALSE && usable(id) => guard,
            _ if self.decide(guard)? => Term::TRUE,
            _ => return Ok(None),
        };
        let bits = match address.is_defined() {
            true => address.term(terms, 64),
            false => self.defined_if(guard, address, 64, "an address")?,
        };
        let action = || intent.describe(length);
        let Some(id) = self.resolve(address, bits)? else {
            return Err(self.stray(bits, &action())?.into());
        };
        self.check_usable(id, bits, intent, action)?;
        let offset = self.offset_in(id, bits);
        let access = Access { object: id, guard, offset, length, intent };
        if let Some(member) = address.member(terms) {
            self.stay_in_member(access, member)?;
        }
        let Some(size) = self.object(id).size else {
            let place = (self.hooks.access_unsized)(self, access)?;
            return self.watch(access).map(|()| place);
        };
        let fits = terms.and(terms.ule(length, size), terms.ule(offset, terms.sub(size, length)));
        let fits = if guard == Term::TRUE { fits } else { terms.or(terms.not(guard), terms.where_holds(guard, fits)) };
        self.require(fits, |machine| machine.overflow(id, offset, length, size, &action()))?;
        self.watch(access)?;
        if let (Some(offset), Some(length), Term::TRUE) = (offset.value(), length.value(), guard) {
            return Ok(Some(Place { object: id, offsets: Offsets::exactly(offset), most: length }));
        }
        // The path may imply that a size is small without its range showing it.
        let room = size.value().unwrap_or_else(|| self.bounds(size).max.min(self.space().largest_object));
        let lengths = self.bounds(length);
        let offsets = room.checked_sub(lengths.min.max(1)).and_then(|last| self.offsets(offset, 0, last as i64));
        Ok(offsets.map(|offsets| Place { object: id, offsets, most: lengths.max.min(room - offsets.first) }))
    }

    #[inline]
    pub fn watch(&mut self, access: Access) -> OrEnd<()> {
        if self.settings().watches { (self.hooks.watch)(self, access) } else { Ok(()) }
    }

    fn check_usable(&self, id: ObjectId, bits: Term, intent: Intent, action: impl Fn() -> String) -> OrEnd<()> {
        let fault = |kind, state: &str| Err(self.fault(kind, format!("{} {state}", action())).about(id).into());
        match (self.death(id, bits), self.image.program.symbol(id)) {
            (Some(Storage::Stack), _) if self.has_live_frame(id, bits) => {
                fault(FaultKind::UseAfterScope, "in a local whose block has ended")
            }
            (Some(Storage::Stack), _) => fault(FaultKind::UseAfterReturn, "in a local whose function has returned"),
            (Some(_), _) => fault(FaultKind::UseAfterFree, "in a block that was freed"),
            (_, Some(symbol)) if matches!(symbol.definition, Definition::Missing) => {
                Err(self.gap(Reason::UnknownData(symbol.name.clone())))
            }
            _ if intent == Intent::Write && self.object(id).read_only && self.checks(FaultKind::ReadOnlyWrite) => {
                fault(FaultKind::ReadOnlyWrite, "in read-only memory")
            }
            _ => Ok(()),
        }
    }

    pub fn overflow(&self, id: ObjectId, offset: Term, length: Term, size: Term, action: &str) -> Fault {
        let terms = self.terms;
        let message = match (offset.value(), size.value()) {
            (Some(offset), Some(size)) => format!("{action} at offset {} of a {size}-byte object", offset as i64),
            _ => format!("{action} outside its object"),
        };
        // Just outside is easiest to follow, and is where sanitizers look.
        let past = terms.sub(terms.add(offset, length), size);
        let preferences = vec![
            terms.between(past, 1, 8),
            terms.between(offset, 8u64.wrapping_neg(), u64::MAX),
            terms.between(past, 1, 64),
        ];
        Fault { preferences, ..self.fault(FaultKind::OutOfBounds, message).about(id) }
    }

    /// The values that an offset can have in `low..=high`; `None` if there are none.
    pub fn offsets(&mut self, offset: Term, low: i64, high: i64) -> Option<Offsets> {
        let terms = self.terms;
        let (scaled, constant) = terms.split_constant(offset);
        let (index, factor) = terms.split_factor(scaled);
        let candidates = |whole: Bounds, indices: Bounds| {
            let (low, high) = (i128::from(low.max(whole.signed_min)), i128::from(high.min(whole.signed_max)));
            let (constant, factor) = (i128::from(constant as i64), i128::from(factor as i64));
            let exact = |index: i64| i64::try_from(i128::from(index) * factor + constant).is_ok();
            // An element's size need not be a power of two, so count elements where no product wraps.
            if factor > 1 && exact(indices.signed_min) && exact(indices.signed_max) {
                let first = (low - constant + factor - 1).div_euclid(factor).max(indices.signed_min.into());
                let last = (high - constant).div_euclid(factor).min(indices.signed_max.into());
                let (index, start) = (terms.sub(index, Term::long(first as u64)), (first * factor + constant) as u64);
                return (first <= last).then_some(Offsets {
                    term: offset,
                    first: start,
                    stride: factor as u64,
                    last_index: (last - first) as u64,
                    index,
                });
            }
            let fixed = whole.fixed_low_bits().min(32);
            let first = low + i128::from(whole.ones.wrapping_sub(low as u64) & mask(fixed as u8 + 1) >> 1);
            (first <= high).then(|| Offsets::between(terms, offset, first as u64, high as u64, fixed))
        };
        let rough = candidates(terms.bounds(offset), terms.bounds(index))?;
        match rough.last_index < FEW_OFFSETS {
            true => Some(rough),
            false => candidates(self.bounds(offset), self.bounds(index)),
        }
    }

    /// Reads at a distance into a checked range.
    pub fn read(&self, place: Place, distance: u64, bytes: u8) -> OrEnd<Value> {
        self.or_gap(self.object(place.object).content.read(self.terms, place.offsets.plus(self.terms, distance), bytes))
    }

    /// Writes at a distance into a checked range.
    pub fn write(&mut self, place: Place, distance: u64, bytes: u8, value: Value) -> OrEnd<()> {
        let terms = self.terms;
        let offsets = place.offsets.plus(terms, distance);
        let is_whole = self.settings().keeps_writes_whole && offsets.last_index > 1 && value.origin() == Origin::NONE;
        let write = if is_whole { Content::write_whole } else { Content::write };
        let written = write(self.content_mut(place.object), terms, offsets, bytes, value);
        self.or_gap(written)
    }

    pub fn load(&mut self, address: Value, bytes: u8) -> OrEnd<Value> {
        let place = self.locate(address, bytes.into(), Intent::Read)?;
        let is_table = place.offsets.last_index >= FEW_OFFSETS && !self.state.memory.has_changed(place.object);
        match if is_table { self.read_table(place, bytes)? } else { self.read(place, 0, bytes)? } {
            value if !value.is_defined() && self.settings().checks.settles_garbage => {
                (self.hooks.load_undefined)(self, place, bytes, value)
            }
            value => Ok(value),
        }
    }

    /// Loads a pointer of the target's, as a long.
    pub fn load_pointer(&mut self, address: Value) -> OrEnd<Value> {
        let (terms, target) = (self.terms, self.target());
        let loaded = self.load(address, target.pointer_bytes())?;
        Ok(loaded.rearranged(terms, target.pointer_bits(), |bits| terms.zext(bits, 64)))
    }

    /// Reads a global that is as it started. Many paths look up one byte in one table, as `isspace` does.
    fn read_table(&mut self, place: Place, bytes: u8) -> OrEnd<Value> {
        let key = (place.object, place.offsets, bytes);
        if let Some(&known) = self.table_reads.get(&key) {
            return Ok(known);
        }
        if self.table_reads.len() >= MOST_TABLE_READS {
            self.table_reads.clear();
        }
        let value = self.read(place, 0, bytes)?;
        self.table_reads.insert(key, value);
        Ok(value)
    }

    pub fn store(&mut self, address: Value, bytes: u8, value: Value) -> OrEnd<()> {
        let place = self.locate(address, bytes.into(), Intent::Write)?;
        self.write(place, 0, bytes, value)
    }

    /// Copies between checked ranges, which may overlap.
    pub fn copy_between(&mut self, target: Place, source: Place, length: Term) -> OrEnd<()> {
        let object = self.object(source.object);
        let end =
            object.size.map_or(source.offsets.last().wrapping_add(source.most), |size| self.terms.bounds(size).max);
        let (terms, most) = (self.terms, target.most.min(source.most));
        terms.spend(cost::CELL * most.min(MOST_COUNTED_BYTES));
        self.mutated = true;
        let copied = self.state.memory.copy_with(&self.image.globals, [target.object, source.object], |to, from| {
            to.copy(terms, target.offsets, (from, source.offsets), length, most, end)
        });
        self.or_gap(copied)
    }

    /// Copies from bytes that are in no object, and whose offsets are below `end`.
    pub fn copy_from(
        &mut self,
        target: Place,
        source: (&Content, Offsets),
        end: u64,
        length: Term,
        most: u64,
    ) -> OrEnd<()> {
        let terms = self.terms;
        terms.spend(cost::CELL * most.min(MOST_COUNTED_BYTES));
        let copied = self.content_mut(target.object).copy(terms, target.offsets, source, length, most, end);
        self.or_gap(copied)
    }

    /// `memmove`.
    pub fn copy(&mut self, target: Value, source: Value, length: Term) -> OrEnd<()> {
        let source = self.locate_range(source, length, Intent::Read)?;
        match (self.locate_range(target, length, Intent::Write)?, source) {
            (Some(target), Some(source)) => self.copy_between(target, source, length),
            _ => Ok(()),
        }
    }

    /// The first bytes of an object that was just allocated with room for them.
    pub fn start_of(&self, pointer: Value, most: u64) -> Place {
        Place {
            object: pointer.origin().as_object().expect("a new object has an origin"),
            offsets: Offsets::exactly(0),
            most,
        }
    }

    pub fn is_whole_object(&self, place: Place, length: Term) -> bool {
        place.offsets.concrete() == Some(0) && self.object(place.object).size == Some(length)
    }

    /// Fills a checked range.
    pub fn fill(&mut self, place: Place, length: Term, byte: Value) -> OrEnd<()> {
        let (terms, byte) = (self.terms, byte.cut(self.terms, 8));
        if byte == Value::ZERO && self.is_whole_object(place, length) {
            self.content_mut(place.object).clear(Background::Zero);
            return Ok(());
        }
        terms.spend(cost::CELL * place.most.min(MOST_COUNTED_BYTES));
        let filled = self.content_mut(place.object).fill(terms, place.offsets, length, place.most, byte);
        self.or_gap(filled)
    }

    pub fn running_unit(&self) -> usize {
        self.image.program.unit_of(self.state.frames.first().map_or(self.settings().entry, |frame| frame.function))
    }
}
