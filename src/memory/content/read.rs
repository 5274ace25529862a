//! Reads that are no single load: those at a symbolic offset, and those that look through patches.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Background, Content, LONGEST_TABLE, Patch, Source, TooComplex, locate};
use crate::effort::{Work, cost};
use crate::memory::{CHUNK, Offsets, Value};
use crate::term::{Term, Terms, mask};

const NARROW_READ: u64 = 4096;
/// The most bytes that a read at a symbolic offset may choose from, untouched ones apart.
const WIDEST_READ: u64 = 1 << 17;
const MOST_FOUND_BYTES: usize = 1 << 20;

/// The bytes that one read has found behind patches, by their content and their offsets. Copies of copies lead to the
/// same byte in exponentially many ways.
#[derive(Default)]
pub(super) struct FoundBytes(FxHashMap<(*const Content, Term, [u64; 3]), Value>);

impl Content {
    pub fn read(&self, terms: &Terms, offsets: Offsets, bytes: u8) -> Result<Value, TooComplex> {
        self.read_within(terms, offsets, bytes, &mut FoundBytes::default())
    }

    fn read_within(
        &self,
        terms: &Terms,
        offsets: Offsets,
        bytes: u8,
        found: &mut FoundBytes,
    ) -> Result<Value, TooComplex> {
        let mut load = |offset: u64| match self.load_quickly(terms, offset, bytes) {
            Some(value) => Ok(value),
            None => self.read_bytewise(terms, Offsets::exactly(offset), bytes, found),
        };
        let narrow = match self.background {
            Background::Unknown(_) => 0,
            Background::Patched(_) => 16,
            Background::Input(_) => WIDEST_READ,
            _ => NARROW_READ,
        };
        if let Some(offset) = offsets.concrete() {
            return load(offset);
        }
        if offsets.last_index >= narrow {
            return self
                .read_numbers(terms, offsets, bytes)
                .map_or_else(|| self.read_bytewise(terms, offsets, bytes, found), Ok);
        }
        let each = (0..=offsets.last_index).map(|index| load(offsets.at(index)));
        Ok(self.history.read(terms, offsets, bytes, each.collect::<Result<_, _>>()?))
    }

    /// One lookup, where all the candidates are numbers that were written, as in a constant table.
    fn read_numbers(&self, terms: &Terms, offsets: Offsets, bytes: u8) -> Option<Value> {
        let is_written = |index: u64| self.chunks.get(offsets.at(index) / CHUNK).is_some_and(|own| !own.is_unwritten());
        let is_dense = is_written(0) || is_written(offsets.last_index / 2);
        (is_dense && (NARROW_READ..LONGEST_TABLE).contains(&offsets.last_index)).then_some(())?;
        let number = |index: u64| self.load_quickly(terms, offsets.at(index), bytes).filter(|value| value.is_plain());
        let entries = (0..=offsets.last_index).map(|index| Some(number(index)?.bits)).collect::<Option<Vec<_>>>()?;
        terms.spend(cost::ITEM * entries.len() as Work);
        Some(terms.look_up(&entries, offsets.short_index(terms), 8 * bytes).into())
    }

    pub(super) fn read_bytewise(
        &self,
        terms: &Terms,
        offsets: Offsets,
        bytes: u8,
        found: &mut FoundBytes,
    ) -> Result<Value, TooComplex> {
        if let Some(element) = self.read_element(terms, offsets, bytes)? {
            return Ok(element);
        }
        let each = (0..bytes).map(|index| self.byte(terms, offsets.plus(terms, index.into()), found));
        Ok(Value::from_bytes(terms, &each.collect::<Result<SmallVec<[Value; 8]>, _>>()?))
    }

    /// Reads whole elements of an unknown array, past the stores of whole elements since.
    fn read_element(&self, terms: &Terms, offsets: Offsets, bytes: u8) -> Result<Option<Value>, TooComplex> {
        let offset = offsets.concrete().map_or(offsets.term, Term::long);
        let is_aligned = |offset: Term| terms.and(offset, Term::long(u64::from(bytes) - 1)).is(0);
        if self.unknown().is_none_or(|array| array.bytes != bytes) || !is_aligned(offset) {
            return Ok(None);
        }
        let (mut stores, mut layer) = (Vec::new(), self);
        let oldest = loop {
            for (key, chunk) in layer.chunks.entries(0, u64::MAX) {
                for at in (0..CHUNK as usize).step_by(bytes.into()) {
                    match (u64::from(chunk.present()) >> at & mask(bytes)).count_ones() as u8 {
                        0 => {}
                        count if count < bytes => return Ok(None),
                        _ => {
                            let each = (at..at + usize::from(bytes)).filter_map(|at| chunk.load(terms, at, 1));
                            let value = chunk.load(terms, at, bytes);
                            let value = value.unwrap_or_else(|| Value::from_bytes(terms, &Vec::from_iter(each)));
                            stores.push((Term::long(key * CHUNK + at as u64), value));
                        }
                    }
                }
            }
            match &layer.background {
                Background::Unknown(array) => break array.element(terms, offset),
                Background::Patched(patch) if patch.length.is(bytes.into()) && is_aligned(patch.start) => {
                    let Source::Copy(source, from) = &patch.source else { return Ok(None) };
                    let Some(from) = from.term.value() else { return Ok(None) };
                    stores.push((patch.start, source.load(terms, from, bytes)?));
                    layer = &patch.older;
                }
                _ => return Ok(None),
            }
        };
        let over = |older, (start, value)| Value::choose(terms, bytes * 8, terms.eq(offset, start), value, older);
        Ok(Some(stores.into_iter().rev().fold(oldest, over)))
    }

    fn written_byte(&self, terms: &Terms, offset: u64) -> Option<Value> {
        let (key, at) = locate(offset);
        self.chunks.get(key)?.load(terms, at, 1)
    }

    fn byte(&self, terms: &Terms, offsets: Offsets, found: &mut FoundBytes) -> Result<Value, TooComplex> {
        if self.top_patch().is_none() {
            return self.find_byte(terms, offsets, found);
        }
        let key = (std::ptr::from_ref(self), offsets.term, [offsets.first, offsets.last(), offsets.last_index]);
        if let Some(&byte) = found.0.get(&key) {
            return Ok(byte);
        }
        if found.0.len() >= MOST_FOUND_BYTES {
            return Err(TooComplex::Read);
        }
        let byte = self.find_byte(terms, offsets, found)?;
        found.0.insert(key, byte);
        Ok(byte)
    }

    /// Looks down through the layers, collecting each that may hold the byte.
    fn find_byte(&self, terms: &Terms, offsets: Offsets, found: &mut FoundBytes) -> Result<Value, TooComplex> {
        let offset = offsets.concrete().map_or(offsets.term, Term::long);
        let mut alternatives = Vec::new();
        let mut layer = self;
        let bottom = loop {
            match offset.value() {
                Some(offset) if let Some(byte) = layer.written_byte(terms, offset) => break byte,
                Some(_) => {}
                None => layer.written_alternatives(terms, offsets, &mut alternatives)?,
            }
            let patch = match &layer.background {
                Background::Zero => break Value::ZERO,
                Background::Undefined | Background::Garbage => break Value::UNDEFINED,
                Background::Input(_) if offsets.last_index >= WIDEST_READ => return Err(TooComplex::Read),
                Background::Input(name) => {
                    let each =
                        (0..=offsets.last_index).map(|index| terms.byte_variable(*name, offsets.at(index) as i64));
                    break terms.select(&each.collect::<Vec<_>>(), offsets.short_index(terms)).into();
                }
                Background::Unknown(array) => break array.byte(terms, offset),
                Background::Patched(patch) => patch,
            };
            let within = terms.sub(offset, patch.start);
            let covered = patch.covers(terms, offset);
            if covered != Term::FALSE {
                let byte = patch.source.byte(terms, within, found)?;
                if covered == Term::TRUE {
                    break byte;
                }
                alternatives.push((covered, byte));
            }
            layer = &patch.older;
        };
        let newest_last = alternatives.into_iter().rev();
        Ok(newest_last.fold(bottom, |older, (condition, byte)| Value::choose(terms, 8, condition, byte, older)))
    }

    fn written_alternatives(
        &self,
        terms: &Terms,
        offsets: Offsets,
        alternatives: &mut Vec<(Term, Value)>,
    ) -> Result<(), TooComplex> {
        let wraps = offsets.first > offsets.last();
        let (low, high) = if wraps { (0, u64::MAX) } else { (offsets.first, offsets.last()) };
        let chunks = self.chunks.entries(low / CHUNK, high / CHUNK);
        if (chunks.len() + alternatives.len()) as u64 > WIDEST_READ / CHUNK {
            return Err(TooComplex::Read);
        }
        let bits = CHUNK.ilog2() as u8;
        let (key_term, index) = (terms.extract(offsets.term, bits, 64 - bits), terms.extract(offsets.term, 0, bits));
        for (key, chunk) in chunks {
            let bytes: Vec<_> = (0..CHUNK as usize).map(|at| chunk.load(terms, at, 1)).collect();
            let present: Vec<_> = bytes.iter().map(|byte| Term::boolean(byte.is_some())).collect();
            let filler = bytes.iter().find_map(|&byte| byte).unwrap_or(Value::ZERO);
            let bytes: Vec<_> = bytes.iter().map(|byte| byte.unwrap_or(filler)).collect();
            let here = terms.and(terms.equals(key_term, key), terms.select(&present, index));
            alternatives.push((here, Value::pick(terms, 8, &bytes, |entries| terms.select(entries, index))));
        }
        Ok(())
    }
}

impl Patch {
    pub(super) fn covers(&self, terms: &Terms, offset: Term) -> Term {
        match offset.value() {
            Some(offset) if offset != u64::MAX && !self.reach.contains(&offset) => Term::FALSE,
            _ => terms.ult(terms.sub(offset, self.start), self.length),
        }
    }
}

impl Source {
    pub(super) fn byte(&self, terms: &Terms, index: Term, found: &mut FoundBytes) -> Result<Value, TooComplex> {
        match self {
            Source::Fill(byte) => Ok(*byte),
            Source::Copy(content, range) => {
                let offset = terms.add(range.term, index);
                let offsets = offset
                    .value()
                    .map_or_else(|| Offsets::between(terms, offset, range.first, range.last(), 0), Offsets::exactly);
                content.read_within(terms, offsets, 1, found)
            }
        }
    }
}
