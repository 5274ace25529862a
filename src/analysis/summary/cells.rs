//! The bytes that any path changes, grouped as the program stored them.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::case::{Case, Outliving};
use crate::memory::{Content, Value};
use crate::term::{Op, Term, Terms, mask};

/// The most bytes of one object that are listed.
const MOST_BYTES: usize = 4096;

pub struct Cell {
    pub object: String,
    pub offset: i64,
    /// For each case; `None` where nothing is defined.
    pub values: Vec<Option<Term>>,
}

/// An error names an object of which too much may have changed.
pub fn written(terms: &Terms, cases: &[Case]) -> Result<Vec<Cell>, String> {
    let mut objects = IndexMap::<&str, Vec<Option<&Outliving>>>::new();
    for (at, case) in cases.iter().enumerate() {
        for object in &case.objects {
            objects.entry(&object.name).or_insert_with(|| vec![None; cases.len()])[at] = Some(object);
        }
    }
    let mut cells = Vec::new();
    for (name, versions) in objects {
        cells.extend(object_cells(terms, cases, &versions).ok_or(name)?);
    }
    Ok(cells)
}

fn object_cells(terms: &Terms, cases: &[Case], versions: &[Option<&Outliving>]) -> Option<Vec<Cell>> {
    let present: Vec<&Outliving> = versions.iter().flatten().copied().collect();
    let mut changed = BTreeSet::new();
    for object in &present {
        changed.extend(changed_bytes(terms, object)?);
    }
    if changed.len() > MOST_BYTES {
        return None;
    }
    let (mut cells, mut covered) = (Vec::new(), i64::MIN);
    for offset in changed {
        if offset < covered {
            continue;
        }
        let start = |bytes: u8| offset & !(i64::from(bytes) - 1);
        let is_unit = |&bytes: &u8| start(bytes) >= covered && is_unit(terms, &present, start(bytes), bytes);
        let bytes = [8, 4, 2].into_iter().find(is_unit).unwrap_or(1);
        let mut values = Vec::new();
        for (case, version) in cases.iter().zip(versions) {
            let content = version.map_or(&present[0].before, |version| &version.after);
            let value = content.load(terms, start(bytes) as u64, bytes).ok()?;
            let is_defined = case.end.is_none() && !value.undefined(terms, bytes * 8).is(mask(bytes * 8));
            values.push(is_defined.then(|| value.term(terms, bytes * 8)));
        }
        cells.push(Cell { object: present[0].name.clone(), offset: start(bytes), values });
        covered = start(bytes) + i64::from(bytes);
    }
    Some(cells)
}

fn changed_bytes(terms: &Terms, object: &Outliving) -> Option<Vec<i64>> {
    let candidates: Vec<i64> = match object.after.differing(&object.before) {
        Some(chunks) => chunks.flatten().map(|offset| offset as i64).collect(),
        None if object.extent.end.abs_diff(object.extent.start) <= MOST_BYTES as u64 => object.extent.clone().collect(),
        None => return None,
    };
    let mut changed = Vec::new();
    for offset in candidates {
        let byte = |content: &Content| content.load(terms, offset as u64, 1).ok().map(|byte| byte.cut(terms, 8));
        changed.extend((byte(&object.before)? != byte(&object.after)?).then_some(offset));
    }
    Some(changed)
}

/// Whether the bytes read as one value on every path. Constants are taken four bytes at a time.
fn is_unit(terms: &Terms, versions: &[&Outliving], start: i64, bytes: u8) -> bool {
    let is_whole = |value: Value| {
        let term = value.term(terms, bytes * 8);
        let undefined = value.undefined(terms, bytes * 8);
        let is_joined = terms.under(Op::Concat, term).is_some() && terms.input_word(term).is_none();
        !is_joined && (undefined.is(0) || undefined.is(mask(bytes * 8)))
    };
    let load = |content: &Content| content.load(terms, start as u64, bytes).ok();
    let fits = |object: &&Outliving| object.extent.start <= start && start + i64::from(bytes) <= object.extent.end;
    let was_stored_so = |object: &&Outliving| {
        let quick = object.after.load_quickly(terms, start as u64, bytes);
        quick.is_some_and(|value| value.is_symbolic() || value.origin().as_object().is_some())
    };
    versions.iter().any(fits)
        && versions.iter().all(|object| load(&object.after).is_some_and(is_whole))
        && (bytes <= 4 || versions.iter().any(was_stored_so))
}
