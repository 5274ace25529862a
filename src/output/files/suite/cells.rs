//! The content of an object in a concrete run, cut into what a test can spell.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::ir::{Aggregate, Class, Element};
use crate::memory::{Content, Origin, Value};
use crate::term::Terms;

const LINE: i64 = 16;
/// Where the places that were written are not known, only this much is searched.
const MOST_SEARCHED: i64 = 4096;

pub enum Cell {
    Bytes(Vec<u8>),
    Pointer(Value),
}

/// Pointers and runs of plain bytes, by offset. `is_address` picks the integers that are pointers too.
pub fn cells(terms: &Terms, content: &Content, span: Range<i64>, is_address: impl Fn(u64) -> bool) -> Vec<(i64, Cell)> {
    let (mut cells, mut offset) = (Vec::new(), span.start);
    let size = i64::from(terms.target().pointer_bytes());
    while offset < span.end {
        let word = content.load(terms, offset as u64, size as u8).ok();
        let word = word.filter(|word| word.is_known() && offset + size <= span.end);
        let byte = content.plain_byte(terms, offset);
        let pointer = word.filter(|word| match word.origin() {
            Origin::NONE => offset % size == 0 && is_address(word.bits),
            origin => byte.is_none() && origin.as_object().is_some(),
        });
        match (pointer, byte, cells.last_mut()) {
            (Some(pointer), ..) => cells.push((offset, Cell::Pointer(pointer))),
            (_, Some(byte), Some((start, Cell::Bytes(run)))) if *start + run.len() as i64 == offset => run.push(byte),
            (_, Some(byte), _) => cells.push((offset, Cell::Bytes(vec![byte]))),
            (_, None, _) => {}
        }
        offset += if pointer.is_some() { size } else { 1 };
    }
    cells
}

/// The parts of `extent`, in whole lines, where `content` differs from `earlier`.
pub fn changed_spans(terms: &Terms, content: &Content, earlier: &Content, extent: Range<i64>) -> Vec<Range<i64>> {
    let suspects: Vec<Range<i64>> = match content.differing(earlier) {
        Some(chunks) => chunks.map(|chunk| *chunk.start() as i64..(*chunk.end() as i64).saturating_add(1)).collect(),
        None => Vec::from_iter(Some(extent.start.div_euclid(LINE) * LINE..MOST_SEARCHED)),
    };
    let lines: BTreeSet<i64> = suspects.into_iter().flat_map(|suspect| suspect.step_by(LINE as usize)).collect();
    let differs =
        |offset: i64| content.load(terms, offset as u64, 1).ok() != earlier.load(terms, offset as u64, 1).ok();
    let mut spans: Vec<Range<i64>> = Vec::new();
    for line in lines.into_iter().map(|start| start.max(extent.start)..(start + LINE).min(extent.end)) {
        match spans.last_mut() {
            _ if !line.clone().any(differs) => {}
            Some(last) if last.end == line.start => last.end = line.end,
            _ => spans.push(line),
        }
    }
    spans
}

/// The first `limit` bytes of an aggregate, less padding and any NaN, on which compilers may differ.
pub fn field_spans(terms: &Terms, content: &Content, aggregate: &Aggregate, limit: u64) -> Vec<Range<i64>> {
    let limit = limit.min(aggregate.size);
    let (mut is_data, mut seen, mut pending) = (vec![false; limit as usize], BTreeSet::new(), vec![(aggregate, 0)]);
    while let Some((aggregate, base)) = pending.pop() {
        let mut mark = |start: u64, size: u64| is_data[start as usize..limit.min(start + size) as usize].fill(true);
        if aggregate.variants.is_empty() {
            mark(base, aggregate.size);
        }
        for field in aggregate.variants.iter().flatten() {
            let size = match &field.element {
                Element::Byte => 1,
                Element::Half => 2,
                Element::Base(class) => u64::from(class.bits() / 8),
                Element::Aggregate(part) => part.size,
            };
            let starts = (0..field.count).map(|index| base + field.offset + index * size);
            for start in starts.take_while(|&start| start < limit && size > 0) {
                match &field.element {
                    Element::Aggregate(part) if seen.insert((std::sync::Arc::as_ptr(part), start)) => {
                        pending.push((part, start))
                    }
                    Element::Aggregate(_) => {}
                    Element::Base(class) if is_nan(terms, content, start, *class) => {}
                    _ => mark(start, size),
                }
            }
        }
    }
    let mut end = 0;
    let runs = is_data.chunk_by(|a, b| a == b).filter_map(|run| {
        end += run.len() as i64;
        run[0].then_some(end - run.len() as i64..end)
    });
    runs.collect()
}

fn is_nan(terms: &Terms, content: &Content, offset: u64, class: Class) -> bool {
    let value = content.load(terms, offset, class.bits() / 8).ok().filter(|_| class.is_float());
    value.and_then(|value| value.term(terms, class.bits()).float_value()).is_some_and(f64::is_nan)
}
