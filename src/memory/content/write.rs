//! Writes of ranges and at symbolic offsets, which change each byte while those are few and are patches otherwise.

use triomphe::Arc;

use super::{Background, Content, DIRECT_FILL, Patch, Source, TooComplex, locate};
use crate::memory::{CHUNK, Chunk, Offsets, Value};
use crate::term::{Term, Terms};

const NARROW_WRITE: u64 = 64;
/// The longest concrete copy that is done byte for byte.
const DIRECT_COPY: u64 = 1 << 22;
const MOST_PATCHES: u32 = 2048;

impl Content {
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
    pub(super) fn store_each(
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
            let is_blank = written.is_none_or(Chunk::is_unwritten);
            if is_blank && let Some(byte) = source.background.byte() {
                chunk.fill(at, run as usize, byte);
            } else if !written.is_some_and(|written| chunk.copy_from(at, written, source_at, run as u8)) {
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
                        let load = || Ok(source.load(terms, origin.wrapping_add(index as u64), 1)?.cut(terms, 8));
                        chunk.store(at + index, 1, source.background.byte().map_or_else(load, Ok)?);
                    }
                    index += 1;
                }
            }
            done += run;
        }
        Ok(())
    }
}
