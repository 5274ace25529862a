//! The bytes of one object. Only those written take space, so an object's size costs nothing.
//!
//! An access at a symbolic offset selects among the offsets it can have while those are few. A
//! wider write becomes a patch, a store in the theory of arrays, which later reads look through.

use std::ops::Range;

use smallvec::SmallVec;
use triomphe::Arc;

use super::chunk::{CHUNK, Chunk, kind};
use super::chunks::Chunks;
use super::history::History;
use super::value::is_uniform;
use super::{Offsets, Origin, Unknown, Value};
use crate::effort::{Work, cost};
use crate::term::{NameId, Op, Term, Terms, mask};

const NARROW_READ: u64 = 4096;
/// The most entries of one lookup.
pub const LONGEST_TABLE: u64 = 1 << 18;
const NARROW_WRITE: u64 = 64;
/// The most bytes that a read at a symbolic offset may choose from, untouched ones apart.
const WIDEST_READ: u64 = 1 << 17;
/// The longest concrete copy or fill that is done byte for byte.
const DIRECT_COPY: u64 = 1 << 22;
const DIRECT_FILL: u64 = 4096;
const MOST_PATCHES: u32 = 2048;

/// An access whose term would be too large to be of use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TooComplex {
    Read,
    Writes,
}

#[derive(Clone)]
pub struct Content {
    chunks: Chunks,
    background: Background,
    history: History,
}

/// What a byte holds until it is written.
#[derive(Clone)]
pub enum Background {
    Zero,
    Undefined,
    /// Undefined too, but no load from it is quick.
    Garbage,
    Input(NameId),
    Unknown(Arc<Unknown>),
    Patched(Arc<Patch>),
}

pub struct Patch {
    start: Term,
    length: Term,
    /// No offset outside these is covered.
    reach: Range<u64>,
    source: Source,
    older: Content,
    /// How many patches a read may have to look through.
    weight: u32,
}

#[derive(Clone)]
enum Source {
    Fill(Value),
    /// Where the bytes start, and a range that holds them all.
    Copy(Content, Offsets),
}

impl Background {
    /// What a chunk may take an unwritten byte for.
    fn kind(&self) -> u8 {
        match self {
            Background::Zero => kind::NUMBER | kind::UNWRITTEN,
            Background::Undefined => kind::UNDEFINED | kind::UNWRITTEN,
            _ => kind::ABSENT,
        }
    }
}

impl From<Background> for Content {
    fn from(background: Background) -> Content {
        Content { chunks: Chunks::default(), background, history: History::default() }
    }
}

#[inline(always)]
fn locate(offset: u64) -> (u64, usize) {
    (offset / CHUNK, (offset % CHUNK) as usize)
}

#[inline(always)]
fn in_one_chunk(offset: u64, bytes: u8) -> bool {
    offset % CHUNK + u64::from(bytes) <= CHUNK
}

impl Content {
    /// The value, if it can be had without building it from bytes.
    #[inline(always)]
    pub fn load_quickly(&self, terms: &Terms, offset: u64, bytes: u8) -> Option<Value> {
        let (key, at) = Some(locate(offset)).filter(|_| in_one_chunk(offset, bytes))?;
        match (self.chunks.get(key), &self.background) {
            (Some(chunk), background) if !chunk.lacks(at, bytes) => chunk
                .load(terms, at, bytes)
                .or_else(|| matches!(background, Background::Zero).then(|| chunk.load_over_zeros(at, bytes))?),
            (_, Background::Zero) => Some(Value::ZERO),
            (_, Background::Undefined) => Some(Value::UNDEFINED),
            (_, Background::Input(name)) if bytes == 1 => Some(terms.byte_variable(*name, offset as i64).into()),
            _ => None,
        }
    }

    /// Stores a known value, if nothing need be copied or made for it.
    #[inline(always)]
    pub(super) fn store_quickly(&mut self, offset: u64, bytes: u8, value: Value) -> Option<()> {
        let (key, at) = Some(locate(offset)).filter(|_| in_one_chunk(offset, bytes))?;
        self.chunks.get_unshared(key)?.store(at, bytes, value);
        Some(())
    }

    #[inline]
    pub(super) fn whole_row(&self, count: u64) -> Option<*const Chunk> {
        self.chunks.whole_row(count)
    }

    #[inline]
    pub(super) fn unshared_row(&mut self, count: u64) -> Option<&mut [Chunk]> {
        self.chunks.unshared_row(count)
    }

    /// Puts the bytes of an object of this size side by side, where compiled code can use them.
    pub fn gather(&mut self, size: u64) {
        self.chunks.gather(size.div_ceil(CHUNK), self.background.kind());
    }

    /// Makes every byte unwritten, and keeps a row that nothing shares for the next writes.
    #[inline]
    pub fn clear(&mut self, background: Background) {
        let Some(row) = self.chunks.unshared_row(0) else { return *self = background.into() };
        row.fill_with(|| Chunk::unwritten(background.kind()));
        (self.background, self.history) = (background, History::default());
    }

    /// Some of the bytes from an offset on, which are numbers that were written. Empty if the first is not.
    #[inline]
    pub fn numbers(&self, offset: u64) -> &[u8] {
        let (key, at) = locate(offset);
        self.chunks.get(key).map_or(&[], |chunk| chunk.numbers(at))
    }

    /// A byte that any native run has too: one that is defined, and no part of an address.
    pub fn plain_byte(&self, terms: &Terms, offset: i64) -> Option<u8> {
        let byte = self.load(terms, offset as u64, 1).ok()?;
        (byte.is_defined() && byte.origin() == Origin::NONE)
            .then(|| byte.term(terms, 8).value())?
            .map(|bits| bits as u8)
    }

    pub fn load(&self, terms: &Terms, offset: u64, bytes: u8) -> Result<Value, TooComplex> {
        match self.load_quickly(terms, offset, bytes) {
            Some(value) => Ok(value),
            None => self.read_bytewise(terms, Offsets::exactly(offset), bytes),
        }
    }

    pub fn store(&mut self, terms: &Terms, offset: u64, bytes: u8, value: Value) {
        let value = value.cut(terms, bytes * 8);
        if bytes == 1 || in_one_chunk(offset, bytes) && is_uniform(value.shadow()) {
            let (key, at) = locate(offset);
            return self.chunks.get_or_insert(key).store(at, bytes, value);
        }
        for index in 0..bytes {
            self.store(terms, offset.wrapping_add(index.into()), 1, value.byte(terms, bytes, index));
        }
    }

    pub fn store_bytes(&mut self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (key, at) = locate(offset);
            let (run, rest) = bytes.split_at(bytes.len().min(CHUNK as usize - at));
            self.chunks.get_or_insert(key).store_numbers(at, run);
            (offset, bytes) = (offset.wrapping_add(run.len() as u64), rest);
        }
    }

    pub fn read(&self, terms: &Terms, offsets: Offsets, bytes: u8) -> Result<Value, TooComplex> {
        let narrow = match self.background {
            Background::Unknown(_) => 0,
            Background::Patched(_) => 16,
            Background::Input(_) => WIDEST_READ,
            _ => NARROW_READ,
        };
        if let Some(offset) = offsets.concrete() {
            return self.load(terms, offset, bytes);
        }
        if offsets.last_index >= narrow {
            return self
                .read_numbers(terms, offsets, bytes)
                .map_or_else(|| self.read_bytewise(terms, offsets, bytes), Ok);
        }
        let each = (0..=offsets.last_index).map(|index| self.load(terms, offsets.at(index), bytes));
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

    fn read_bytewise(&self, terms: &Terms, offsets: Offsets, bytes: u8) -> Result<Value, TooComplex> {
        if let Some(element) = self.read_element(terms, offsets, bytes)? {
            return Ok(element);
        }
        let each = (0..bytes).map(|index| self.byte(terms, offsets.plus(terms, index.into())));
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

    fn layers(&self) -> impl Iterator<Item = &Content> {
        std::iter::successors(Some(self), |layer| layer.top_patch().map(|patch| &patch.older))
    }

    /// The unknown array that all its writes lie on top of.
    pub fn unknown(&self) -> Option<&Unknown> {
        match &self.layers().last()?.background {
            Background::Unknown(array) => Some(array),
            _ => None,
        }
    }

    /// Whether it is still all background.
    pub fn is_unwritten(&self) -> bool {
        self.top_patch().is_none() && self.chunks.entries(0, u64::MAX).is_empty()
    }

    /// About how many bytes were written at known offsets.
    pub fn written_size(&self) -> u64 {
        self.chunks.entries(0, u64::MAX).len() as u64 * CHUNK
    }

    /// Whether it is plain that every byte is defined.
    pub fn is_defined(&self) -> bool {
        matches!(self.background, Background::Zero | Background::Input(_))
            && self.chunks.entries(0, u64::MAX).is_empty()
    }

    /// The offset of each aligned word of which a byte was written at a known offset.
    pub fn written_words(&self) -> Vec<u64> {
        let chunks = self.layers().flat_map(|layer| layer.chunks.entries(0, u64::MAX));
        let words = chunks.flat_map(|(key, chunk)| {
            (0..CHUNK).step_by(4).filter(move |&at| !chunk.lacks(at as usize, 4)).map(move |at| key * CHUNK + at)
        });
        words.collect()
    }

    /// The start and the length of each write at a symbolic offset, newest first.
    pub fn patches(&self) -> impl Iterator<Item = (Term, Term)> {
        self.layers().filter_map(Content::top_patch).map(|patch| (patch.start, patch.length))
    }

    /// For each write at a symbolic offset, the offsets that it may cover.
    pub fn patch_reaches(&self) -> impl Iterator<Item = Range<u64>> {
        self.layers().filter_map(Content::top_patch).map(|patch| patch.reach.clone())
    }

    fn written_byte(&self, terms: &Terms, offset: u64) -> Option<Value> {
        let (key, at) = locate(offset);
        self.chunks.get(key)?.load(terms, at, 1)
    }

    /// Looks down through the layers, collecting each that may hold the byte.
    fn byte(&self, terms: &Terms, offsets: Offsets) -> Result<Value, TooComplex> {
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
                let byte = patch.source.byte(terms, within)?;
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

    pub fn write(&mut self, terms: &Terms, offsets: Offsets, bytes: u8, value: Value) -> Result<(), TooComplex> {
        if let Some(offset) = offsets.concrete() {
            self.store(terms, offset, bytes, value);
        } else if offsets.last_index < NARROW_WRITE && self.unknown().is_none() {
            let chosen = offsets.short_index(terms);
            let mut cells = Vec::new();
            for index in 0..=offsets.last_index {
                let (offset, is_chosen) = (offsets.at(index), terms.equals(chosen, index));
                let old = self.load(terms, offset, bytes)?;
                self.store(terms, offset, bytes, Value::choose(terms, bytes * 8, is_chosen, value, old));
                cells.push([old, self.load(terms, offset, bytes)?]);
            }
            self.history.push(offsets, bytes, value, cells);
        } else {
            self.write_whole(terms, offsets, bytes, value)?;
        }
        Ok(())
    }

    /// Keeps the write as one patch, however few its offsets are.
    pub fn write_whole(&mut self, terms: &Terms, offsets: Offsets, bytes: u8, value: Value) -> Result<(), TooComplex> {
        let mut stored = Content::from(Background::Zero);
        stored.store(terms, 0, bytes, value);
        let source = Source::Copy(stored, Offsets { last_index: u64::from(bytes) - 1, ..Offsets::exactly(0) });
        self.patch(offsets, Term::long(bytes.into()), bytes.into(), source)
    }

    fn weight(&self) -> u32 {
        self.top_patch().map_or(0, |patch| patch.weight)
    }

    fn patch(&mut self, offsets: Offsets, length: Term, most: u64, source: Source) -> Result<(), TooComplex> {
        let weight = match &source {
            Source::Fill(_) => self.weight() + 1,
            Source::Copy(content, _) => self.weight() + content.weight() + 1,
        };
        if weight > MOST_PATCHES {
            return Err(TooComplex::Writes);
        }
        let end = offsets.last().checked_add(most).filter(|_| offsets.first <= offsets.last());
        let reach = end.map_or(0..u64::MAX, |end| offsets.first..end);
        *self = Background::Patched(Arc::new(Patch {
            start: offsets.term,
            reach,
            length,
            source,
            older: self.clone(),
            weight,
        }))
        .into();
        Ok(())
    }

    /// Stores `byte(index)` at each index below both `length` and `most`.
    fn store_each(
        &mut self,
        terms: &Terms,
        start: u64,
        length: Term,
        most: u64,
        byte: impl Fn(u64) -> Result<Value, TooComplex>,
    ) -> Result<(), TooComplex> {
        for index in 0..most {
            let (offset, included) = (start.wrapping_add(index), terms.ult(Term::long(index), length));
            let old = if included == Term::TRUE { Value::ZERO } else { self.load(terms, offset, 1)? };
            self.store(terms, offset, 1, Value::choose(terms, 8, included, byte(index)?, old));
        }
        Ok(())
    }

    /// `most` bounds the length.
    pub fn fill(
        &mut self,
        terms: &Terms,
        target: Offsets,
        length: Term,
        most: u64,
        byte: Value,
    ) -> Result<(), TooComplex> {
        let direct = match length.is_constant() {
            true if self.weight() > 8 => DIRECT_COPY,
            true => DIRECT_FILL,
            false => NARROW_WRITE,
        };
        match target.concrete() {
            Some(start) if most <= direct && length.is(most) && byte.is_plain() => {
                let run = [byte.bits as u8; 8 * CHUNK as usize];
                for done in (0..most).step_by(run.len()) {
                    self.store_bytes(start.wrapping_add(done), &run[..run.len().min((most - done) as usize)]);
                }
                Ok(())
            }
            Some(start) if most <= direct => self.store_each(terms, start, length, most, |_| Ok(byte)),
            _ => self.patch(target, length, most, Source::Fill(byte)),
        }
    }

    /// `most` bounds the length, and `source_end` the source's offsets.
    pub fn copy(
        &mut self,
        terms: &Terms,
        target: Offsets,
        (source, from): (&Content, Offsets),
        length: Term,
        most: u64,
        source_end: u64,
    ) -> Result<(), TooComplex> {
        match (target.concrete(), from.concrete(), length.value()) {
            (Some(start), Some(from), Some(length)) if length <= DIRECT_COPY => {
                self.copy_directly(terms, start, source, from, length)
            }
            (Some(start), ..) if most <= NARROW_WRITE => {
                self.store_each(terms, start, length, most, |index| source.read(terms, from.plus(terms, index), 1))
            }
            _ => {
                let span = from.last().wrapping_sub(from.first).saturating_add(most);
                let last_index = span.min(source_end.wrapping_sub(from.first)).saturating_sub(1);
                self.patch(
                    target,
                    length,
                    most,
                    Source::Copy(source.clone(), Offsets { stride: 1, last_index, ..from }),
                )
            }
        }
    }

    fn copy_directly(
        &mut self,
        terms: &Terms,
        start: u64,
        source: &Content,
        from: u64,
        length: u64,
    ) -> Result<(), TooComplex> {
        let mut done = 0;
        while done < length {
            let (target, origin) = (start.wrapping_add(done), from.wrapping_add(done));
            let ((key, at), (source_key, source_at)) = (locate(target), locate(origin));
            let run = (length - done).min(CHUNK - at.max(source_at) as u64);
            let chunk = self.chunks.get_or_insert(key);
            let written = source.chunks.get(source_key);
            if !written.is_some_and(|written| chunk.copy_from(at, written, source_at, run as u8)) {
                // Around padding, bytes that were written still stay parts of their pointers and terms.
                let mut index = 0;
                while index < run as usize {
                    let mut copy = |count: u8| {
                        let fits = index + usize::from(count) <= run as usize;
                        fits && written.is_some_and(|own| chunk.copy_from(at + index, own, source_at + index, count))
                    };
                    if (at + index).is_multiple_of(8) && copy(8) {
                        index += 7;
                    } else if !copy(1) {
                        let byte = source.load(terms, origin.wrapping_add(index as u64), 1)?;
                        chunk.store(at + index, 1, byte.cut(terms, 8));
                    }
                    index += 1;
                }
            }
            done += run;
        }
        Ok(())
    }

    /// As [`Value::rewritten`] for each byte. A patch whose place is then known becomes plain bytes. `None` if nothing changes.
    pub fn rewritten(&self, terms: &Terms, rewrite: &mut impl FnMut(Term) -> Term) -> Option<Content> {
        let mut whole: Option<Content> = None;
        for layer in self.layers().collect::<Vec<_>>().into_iter().rev() {
            let mut below = layer.top_patch().and_then(|patch| patch.rewritten(terms, whole.take(), rewrite));
            let is_laid_over = below.is_some();
            for (key, chunk) in layer.chunks.entries(0, u64::MAX) {
                terms.spend(cost::NODE);
                let new = chunk.rewritten(terms, rewrite);
                if new.is_some() || is_laid_over {
                    let target = below.get_or_insert_with(|| layer.clone()).chunks.get_or_insert(key);
                    target.cover_with(new.as_ref().unwrap_or(chunk));
                }
            }
            whole = below;
        }
        whole
    }

    /// The input whose bytes it has where nothing was written.
    pub fn input(&self) -> Option<NameId> {
        if let Background::Input(name) = self.layers().last()?.background { Some(name) } else { None }
    }

    /// The starts of the chunks on which the two may disagree; `None` if they may do so anywhere.
    pub fn differing(&self, other: &Content) -> Option<impl Iterator<Item = std::ops::RangeInclusive<u64>> + use<>> {
        let alike = match (&self.background, &other.background) {
            (Background::Zero, Background::Zero) | (Background::Undefined, Background::Undefined) => true,
            (Background::Garbage, Background::Garbage) => true,
            (Background::Input(a), Background::Input(b)) => a == b,
            (Background::Unknown(a), Background::Unknown(b)) => Arc::ptr_eq(a, b),
            (Background::Patched(a), Background::Patched(b)) => Arc::ptr_eq(a, b),
            _ => false,
        };
        alike.then(|| {
            self.chunks.differing(&other.chunks).into_iter().map(|key| key * CHUNK..=key * CHUNK + (CHUNK - 1))
        })
    }

    /// Each pointer that the bytes may hold.
    pub fn pointers(&self, terms: &Terms) -> Vec<Held> {
        let mut found: Vec<Held> = Vec::new();
        for layer in self.layers().collect::<Vec<_>>().into_iter().rev() {
            if let Some(patch) = layer.top_patch() {
                let covers = |offset| patch.covers(terms, offset);
                found.retain_mut(|held| held.lasts_if(terms, terms.not(covers(held.offset))));
                if let Source::Copy(source, from) = &patch.source {
                    found.extend(source.pointers(terms).into_iter().filter_map(|mut held| {
                        held.offset = terms.add(patch.start, terms.sub(held.offset, from.term));
                        held.lasts_if(terms, covers(held.offset)).then_some(held)
                    }));
                }
            }
            found.retain_mut(|held| held.lasts_if(terms, terms.not(layer.is_written(terms, held.offset))));
            let chunks = layer.chunks.entries(0, u64::MAX).into_iter();
            let mut own: Vec<_> = chunks
                .flat_map(|(key, chunk)| chunk.origins().map(move |(at, origin)| (key * CHUNK + at as u64, origin)))
                .collect();
            own.dedup_by_key(|&mut (offset, origin)| (offset / 8, origin));
            let held = |(offset, origin)| Held { offset: Term::long(offset), origin, is_there: Term::TRUE };
            found.extend(own.into_iter().map(held));
        }
        found
    }

    fn top_patch(&self) -> Option<&Patch> {
        match &self.background {
            Background::Patched(patch) => Some(patch),
            _ => None,
        }
    }

    /// Whether the byte was written since the newest patch.
    pub fn is_written(&self, terms: &Terms, offset: Term) -> Term {
        let known = terms.bounds(offset);
        terms.any(self.chunks.entries(known.min / CHUNK, known.max / CHUNK).into_iter().map(|(key, chunk)| {
            let at = terms.sub(offset, Term::long(key * CHUNK));
            let is_present = terms.binary(Op::LShr, Term::long(chunk.present().into()), at);
            terms.and(terms.ult(at, Term::long(CHUNK)), terms.extract(is_present, 0, 1))
        }))
    }
}

/// A pointer in memory, which a write at a symbolic offset may have replaced.
pub struct Held {
    /// Of its first byte.
    pub offset: Term,
    pub origin: Origin,
    pub is_there: Term,
}

impl Held {
    /// Adds a condition; false if the pointer is then certainly gone.
    fn lasts_if(&mut self, terms: &Terms, condition: Term) -> bool {
        self.is_there = terms.and(self.is_there, condition);
        self.is_there != Term::FALSE
    }
}

impl Patch {
    /// The content up to this patch, if it changes or if what lies under it has.
    fn rewritten(
        &self,
        terms: &Terms,
        older: Option<Content>,
        rewrite: &mut impl FnMut(Term) -> Term,
    ) -> Option<Content> {
        let (start, length) = (rewrite(self.start), rewrite(self.length));
        let source = match &self.source {
            Source::Fill(byte) => Some(byte.rewritten(terms, rewrite)).filter(|new| new != byte).map(Source::Fill),
            Source::Copy(content, from) => match (content.rewritten(terms, rewrite), rewrite(from.term)) {
                (None, term) if term == from.term => None,
                (new, term) => Some(Source::Copy(new.unwrap_or_else(|| content.clone()), Offsets { term, ..*from })),
            },
        };
        (older.is_some() || source.is_some() || (start, length) != (self.start, self.length)).then_some(())?;
        let (older, source) =
            (older.unwrap_or_else(|| self.older.clone()), source.unwrap_or_else(|| self.source.clone()));
        if let Some((first, count)) = start.value().zip(length.value()).filter(|&(_, count)| count <= DIRECT_FILL) {
            terms.spend(cost::NODE * count);
            let mut plain = older.clone();
            if plain.store_each(terms, first, length, count, |index| source.byte(terms, Term::long(index))).is_ok() {
                return Some(plain);
            }
        }
        let patch = Patch { start, length, source, older, reach: self.reach.clone(), weight: self.weight };
        Some(Background::Patched(Arc::new(patch)).into())
    }

    fn covers(&self, terms: &Terms, offset: Term) -> Term {
        match offset.value() {
            Some(offset) if offset != u64::MAX && !self.reach.contains(&offset) => Term::FALSE,
            _ => terms.ult(terms.sub(offset, self.start), self.length),
        }
    }
}

impl Source {
    fn byte(&self, terms: &Terms, index: Term) -> Result<Value, TooComplex> {
        match self {
            Source::Fill(byte) => Ok(*byte),
            Source::Copy(content, range) => {
                let offset = terms.add(range.term, index);
                let offsets = offset
                    .value()
                    .map_or_else(|| Offsets::between(terms, offset, range.first, range.last(), 0), Offsets::exactly);
                content.read(terms, offsets, 1)
            }
        }
    }
}
