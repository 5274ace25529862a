//! What differs between the pictures of one outline, and the picture that has a variable for each such thing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use triomphe::Arc;

use super::picture::{Holder, Owner, Part, Picture};
use super::survey::Root;
use crate::effort::{Work, cost};
use crate::induction::clauses::{Binding, SEPARATOR};
use crate::induction::shape::{aligned_offset, element};
use crate::inputs::InputRules;
use crate::machine::Image;
use crate::memory::{Background, Content, Unknown, Value};
use crate::term::{Op, Term, Terms};

/// An object with more cells than this that differ is an array.
const MOST_CELLS: usize = 16;
/// Objects of up to so many bytes are compared cell by cell, however they were made.
const LARGEST_LISTED: u64 = 128;

#[derive(Clone, Copy, PartialEq)]
pub struct Form {
    pub width: u8,
    pub may_be_undefined: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Cell {
    form: Form,
    /// If not, it lies on top of an array and keeps its value.
    varies: bool,
}

#[derive(Clone, Default, PartialEq)]
struct Bytes {
    cells: BTreeMap<u64, Cell>,
    /// The form of its elements, if the bytes under the cells vary too.
    array: Option<Form>,
    /// The offsets that are written at computed places. A cell there would only make each read a choice.
    scattered: Option<Range<u64>>,
}

/// It only grows.
#[derive(Clone, Default, PartialEq)]
pub struct Differences {
    numbers: BTreeMap<Part, Form>,
    data: BTreeMap<Owner, Bytes>,
}

/// Where a variable stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spot {
    Part(Part),
    Cell(Owner, u64),
}

#[derive(Clone)]
pub struct Variable {
    pub spot: Spot,
    pub bits: Term,
    pub undefined: Option<Term>,
}

#[derive(Clone)]
pub struct Instance {
    pub picture: Picture,
    pub variables: Vec<Variable>,
    pub arrays: Vec<(Owner, Arc<Unknown>)>,
}

impl Form {
    fn admit(&mut self, value: Value) {
        self.may_be_undefined |= !value.is_defined();
    }
}

/// The widest cell at an offset that either content holds one value in.
fn cell_size(terms: &Terms, contents: [&Content; 2], offset: u64) -> u8 {
    let is_padded = |value: Value, bytes: u8| value.undefined(terms, 8 * bytes).value().is_some_and(|bits| bits != 0);
    let is_whole = |content: &Content, bytes: u8| match content.load_quickly(terms, offset, bytes) {
        Some(value) => value.is_symbolic(),
        None => content.load(terms, offset, bytes).is_ok_and(|value| {
            value.is_symbolic()
                && !is_padded(value, bytes)
                && terms.under(Op::Concat, value.term(terms, 8 * bytes)).is_none()
        }),
    };
    let is_known = |content: &Content, bytes: u8| {
        content.load(terms, offset, bytes).is_ok_and(|value| value.is_known() || value == Value::UNDEFINED)
    };
    let fits = |&bytes: &u8| {
        contents.iter().any(|content| is_whole(content, bytes))
            || bytes <= 4 && contents.iter().all(|content| is_known(content, bytes))
    };
    [8, 4, 2].into_iter().filter(|&bytes| offset.is_multiple_of(bytes.into())).find(fits).unwrap_or(1)
}

/// The cells that cover these words of four bytes.
fn cells_in(terms: &Terms, contents: [&Content; 2], words: impl Iterator<Item = u64>) -> Vec<(u64, u8)> {
    let (mut cells, mut done) = (Vec::new(), 0);
    for word in BTreeSet::from_iter(words) {
        done = done.max(word);
        while done < word.saturating_add(4) {
            let bytes = cell_size(terms, contents, done);
            cells.push((done, bytes));
            done = done.saturating_add(bytes.into());
        }
    }
    cells
}

impl Bytes {
    /// Cells are aligned, so of two that overlap one holds the other.
    fn add_cell(&mut self, offset: u64, bytes: u8) {
        if self.scattered.as_ref().is_some_and(|scattered| scattered.contains(&offset)) {
            return;
        }
        let holder = self.cells.range(..=offset).next_back();
        if holder.is_none_or(|(&start, cell)| offset - start + u64::from(bytes) > u64::from(cell.form.width / 8)) {
            let inner = Vec::from_iter(self.cells.extract_if(offset..offset.saturating_add(bytes.into()), |_, _| true));
            let form =
                Form { width: 8 * bytes, may_be_undefined: inner.iter().any(|(_, cell)| cell.form.may_be_undefined) };
            self.cells.insert(offset, Cell { form, varies: inner.iter().any(|(_, cell)| cell.varies) });
        }
    }

    fn make_array(&mut self, terms: &Terms, contents: [&Content; 2], changed: &[(u64, u8)]) {
        let known = contents.iter().find_map(|content| content.unknown()).map(|array| array.bytes);
        let stored =
            contents.iter().find_map(|content| content.patches().next()?.1.value()).map(|length| length.min(9) as u8);
        let commonest =
            [8, 4, 2, 1].into_iter().max_by_key(|&bytes| changed.iter().filter(|cell| cell.1 == bytes).count());
        let bytes = known
            .or(stored)
            .or(commonest.filter(|_| !changed.is_empty()))
            .filter(|bytes| matches!(bytes, 2 | 4 | 8))
            .unwrap_or(1);
        self.array = Some(Form { width: 8 * bytes, may_be_undefined: false });
        self.add_written(terms, contents, contents[0]);
    }

    /// What is written at fixed places in an array is the rest of a struct, if it is little.
    fn add_written(&mut self, terms: &Terms, contents: [&Content; 2], written: &Content) {
        let words = written.written_words();
        if words.len() <= 2 * MOST_CELLS {
            let mut wider = self.clone();
            cells_in(terms, contents, words.into_iter())
                .into_iter()
                .for_each(|(offset, bytes)| wider.add_cell(offset, bytes));
            if wider.cells.len() <= MOST_CELLS {
                *self = wider;
            }
        }
    }

    /// `None` if a pointer differs, which only the outline may say.
    fn widen(&mut self, terms: &Terms, contents: [&Content; 2], size: Option<u64>, holds_pointers: bool) -> Option<()> {
        let reaches = contents.iter().flat_map(|content| content.patch_reaches()).chain(self.scattered.clone());
        self.scattered = reaches.reduce(|all, reach| all.start.min(reach.start)..all.end.max(reach.end));
        if let Some(scattered) =
            self.scattered.clone().filter(|_| self.array.is_some() || contents[0].differing(contents[1]).is_none())
        {
            self.cells.retain(|offset, _| !scattered.contains(offset));
        } else {
            // Every arrival has had these writes, so they are part of what stays.
            self.scattered = None;
        }
        if holds_pointers {
            self.array.get_or_insert(Form { width: 64, may_be_undefined: false });
        } else if self.array.is_some() {
            self.add_written(terms, contents, contents[1]);
        } else {
            let differs = |&(offset, bytes): &(u64, u8)| {
                contents[0].load(terms, offset, bytes).ok() != contents[1].load(terms, offset, bytes).ok()
            };
            let words = match (contents[0].differing(contents[1]), size) {
                (Some(chunks), _) => Some(Vec::from_iter(chunks.flat_map(|chunk| chunk.step_by(4)))),
                (None, Some(size @ ..=LARGEST_LISTED))
                    if contents.iter().all(|content| content.patches().next().is_none()) =>
                {
                    Some(Vec::from_iter((0..size).step_by(4)))
                }
                (None, _) => None,
            };
            let inside = |words: Vec<u64>| words.into_iter().filter(|&word| size.is_none_or(|size| word < size));
            let changed =
                words.map(|words| Vec::from_iter(cells_in(terms, contents, inside(words)).into_iter().filter(differs)));
            let mut wider = self.clone();
            changed.iter().flatten().for_each(|&(offset, bytes)| wider.add_cell(offset, bytes));
            match changed {
                Some(_) if wider.cells.len() <= MOST_CELLS => *self = wider,
                _ => self.make_array(terms, contents, &changed.unwrap_or_default()),
            }
        }
        for (&offset, cell) in &mut self.cells {
            let [first, other] = contents.map(|content| content.load(terms, offset, cell.form.width / 8).ok());
            cell.varies |= first != other;
            for value in [first?, other?] {
                cell.form.admit(value);
                (!cell.varies || value.origin().as_object().is_none()).then_some(())?;
            }
        }
        if let Some(form) = &mut self.array {
            for content in contents {
                // The pointers that a global starts with are in no outline.
                (holds_pointers
                    || content
                        .pointers(terms)
                        .iter()
                        .all(|held| held.origin.as_object().is_none() || self.cells.contains_key(&held.offset.raw())))
                .then_some(())?;
                form.admit(element(terms, content, aligned_offset(terms, form.width / 8), form.width / 8)?);
            }
        }
        Some(())
    }
}

/// A slot is used at no more bits than its variable has, or any term in it.
fn widest(image: &Image, picture: &Picture, part: Part) -> u8 {
    let Part::Number(Root::Register { depth, slot }) = part else { return 64 };
    let locals = &image.code(picture.outline.frames[depth].0.function).locals;
    locals.iter().find(|local| local.1 == slot).map_or(64, |local| local.2)
}

impl Differences {
    /// Grows to cover the other picture. `None` if it cannot.
    pub fn widen(&mut self, image: &Image, terms: &Terms, first: &Picture, other: &Picture) -> Option<()> {
        terms.spend(4 * cost::STATE + cost::TERM * first.numbers.len() as Work);
        for (&part, &value) in &first.numbers {
            let values = [value, *other.numbers.get(&part)?];
            if values[0] != values[1] || self.numbers.contains_key(&part) {
                self.let_vary(image, first, part, values);
            }
        }
        for &owner in BTreeSet::from_iter(first.data.keys().chain(other.data.keys())) {
            let contents = [first.data_of(image, owner)?, other.data_of(image, owner)?];
            let [size, other_size] =
                [first, other].map(|picture| picture.size_of(image, terms, owner).and_then(Term::value));
            let mut bytes = self.data.remove(&owner).unwrap_or_default();
            bytes.widen(
                terms,
                contents,
                size.filter(|_| size == other_size),
                first.outline.arrays.contains_key(&owner),
            )?;
            self.data.extend((bytes != Bytes::default()).then_some((owner, bytes)));
        }
        Some(())
    }

    pub fn let_vary(&mut self, image: &Image, picture: &Picture, part: Part, values: [Value; 2]) {
        let form =
            self.numbers.entry(part).or_insert(Form { width: widest(image, picture, part), may_be_undefined: false });
        for value in values {
            form.admit(value);
            if value.is_symbolic() {
                form.width = form.width.min(Term::from_handle(value.bits).width());
            }
        }
    }

    /// Makes each cell vary, so that none holds a term of the first picture.
    pub fn let_cells_vary(&mut self) {
        self.data.values_mut().flat_map(|bytes| bytes.cells.values_mut()).for_each(|cell| cell.varies = true);
    }

    /// `show` gives the name of a spot, or of an owner's bytes, and `tag` sets these variables apart from all others.
    pub fn instance(
        &self,
        image: &Image,
        terms: &Terms,
        first: &Picture,
        tag: &str,
        show: &dyn Fn(Result<Spot, Owner>) -> String,
    ) -> Instance {
        let reads = image.settings.room::<InputRules>().any_size.as_ref().expect("this is a proof");
        let mut instance = Instance { picture: first.clone(), variables: Vec::new(), arrays: Vec::new() };
        let mut variable = |spot: Spot, form: Form| {
            let named = |shown: String| {
                terms.scalar_variable(
                    terms.intern_name(&format!("{shown}{SEPARATOR}{tag} {spot:?} {}", form.width)),
                    form.width,
                )
            };
            let (bits, undefined) =
                (named(show(Ok(spot))), form.may_be_undefined.then(|| named(format!("undefined({})", show(Ok(spot))))));
            instance.variables.push(Variable { spot, bits, undefined });
            undefined.map_or(bits.into(), |undefined| Value::from(bits).with_undefined(terms, undefined))
        };
        for (&part, &form) in &self.numbers {
            instance.picture.numbers.insert(part, variable(Spot::Part(part), form));
        }
        for (&owner, bytes) in &self.data {
            let old = first.data_of(image, owner).expect("it was compared");
            let mut content = old.clone();
            if let Some(form) = bytes.array {
                let name = format!("{}{SEPARATOR}{tag} {owner:?}", show(Err(owner)));
                let target = first.outline.arrays.get(&owner).map(|&(_, id, _)| id);
                let array = Arc::new(Unknown {
                    may_be_undefined: form.may_be_undefined,
                    target,
                    ..Unknown::new(name, form.width / 8, reads)
                });
                instance.arrays.push((owner, array.clone()));
                content = Background::Unknown(array).into();
            }
            for (&offset, &Cell { form, varies }) in &bytes.cells {
                let value = if varies {
                    variable(Spot::Cell(owner, offset), form)
                } else {
                    old.load(terms, offset, form.width / 8).expect("it was compared")
                };
                content.store(terms, offset, form.width / 8, value);
            }
            instance.picture.data.insert(owner, content);
        }
        instance
    }
}

impl Instance {
    /// The values that make the instance stand for a picture which it covers.
    pub fn bind(&self, image: &Image, terms: &Terms, picture: &Picture) -> Binding {
        let data = |owner: Owner| picture.data_of(image, owner).expect("it was compared");
        let mut binding = Binding::default();
        for &Variable { spot, bits, undefined } in &self.variables {
            let value = match spot {
                Spot::Part(part) => picture.numbers[&part],
                Spot::Cell(owner, offset) => {
                    data(owner).load(terms, offset, bits.width() / 8).expect("it was compared")
                }
            };
            binding.scalars.push((bits, value.term(terms, bits.width())));
            binding.scalars.extend(undefined.map(|mask| (mask, value.undefined(terms, mask.width()))));
        }
        binding.arrays.extend(self.arrays.iter().map(|(owner, array)| (array.name.clone(), data(*owner).clone())));
        binding
    }

    pub fn all_variables(&self) -> impl Iterator<Item = Term> {
        self.variables.iter().flat_map(|variable| [variable.bits].into_iter().chain(variable.undefined))
    }
}

/// The name of a spot, or of an owner's bytes, for a person.
pub fn show(image: &Image, picture: &Picture, what: Result<Spot, Owner>) -> String {
    let holder = |holder: Holder| match holder {
        Holder::Root(Root::Register { depth, slot }) => {
            crate::induction::names::slot_name(image, picture.outline.frames[depth].0.function, slot)
                .unwrap_or_else(|| format!("%{slot}"))
        }
        Holder::Root(Root::Result) => "result".into(),
        Holder::Root(Root::Local(at)) => format!("local{}", at + 1),
        Holder::Root(
            Root::Pinned(at) | Root::Argument(at) | Root::CommandLine(at) | Root::Held(at) | Root::Stream(at),
        ) => format!("object{}", at + 1),
        Holder::Word(owner, offset) => show(image, picture, Ok(Spot::Cell(owner, offset))),
    };
    let owner = |owner: Owner| match owner {
        Owner::Global(id) => image.program.symbols[id.0 as usize].name.to_string(),
        // Each object is found through one with a lower number, so this ends.
        Owner::Object(at) => {
            let is_earlier = |way: &&Holder| !matches!(way, Holder::Word(Owner::Object(other), _) if *other >= at);
            let mut ways = Vec::from_iter(
                picture
                    .outline
                    .pointers
                    .iter()
                    .filter(|(_, target)| **target == owner)
                    .map(|(way, _)| way)
                    .filter(is_earlier),
            );
            ways.sort_by_key(|way| !matches!(way, Holder::Root(Root::Register { .. })));
            ways.first().map_or_else(|| format!("object{}", at + 1), |&&way| holder(way))
        }
    };
    match what {
        Err(own) => owner(own),
        Ok(Spot::Cell(own, offset)) => format!("{}[{}]", owner(own), offset as i64),
        Ok(Spot::Part(Part::Number(root))) => holder(Holder::Root(root)),
        Ok(Spot::Part(Part::Offset(way))) => format!("offset({})", holder(way)),
        Ok(Spot::Part(Part::Member(way))) => format!("member({})", holder(way)),
        Ok(Spot::Part(Part::Hidden(way))) => format!("between({})", holder(way)),
        Ok(Spot::Part(Part::Size(at))) => format!("size({})", owner(Owner::Object(at))),
        Ok(Spot::Part(Part::Count(at))) => format!("objects({})", owner(Owner::Object(at))),
    }
}
