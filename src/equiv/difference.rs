//! The ways in which two finished runs may differ: in their endings, their output and their memory.

use std::collections::BTreeMap;

use super::Finished;
use super::pairing::refines;
use crate::inputs::{self, Inputs, UnknownCall};
use crate::ir::{AbiType, Aggregate, Class, Element};
use crate::machine::Machine;
use crate::memory::{Content, Memory, Object, ObjectId, Offsets, Origin, Provenance, Storage, TooComplex, Value};
use crate::outcome::{Ending, OrEnd, Reason};
use crate::program::Definition;
use crate::term::Term;
use crate::world::{Printed, Stream};

/// The most bytes of one object that are compared one by one.
const MOST_BYTES: u64 = 1 << 16;

/// Ways in which the two sides may differ, each with its condition.
struct Comparison<'m, 'a> {
    machine: &'m Machine<'a>,
    functions: [u32; 2],
    memories: [&'m Memory; 2],
    /// How many unknown calls each side had made by then, and whether it was making another.
    calls: usize,
    is_at_call: bool,
    differences: Vec<(Term, String)>,
    /// Objects of the two sides that stand for each other, and those still to be compared.
    partners: BTreeMap<ObjectId, ObjectId>,
    pending: Vec<([ObjectId; 2], String)>,
    /// Stands for any offset, where bytes cannot be listed.
    any_offset: Term,
}

/// Each difference, with the condition under which it shows.
pub fn differences(
    machine: &Machine,
    functions: [u32; 2],
    sides: [&Finished; 2],
    any_offset: Term,
) -> OrEnd<Vec<(Term, String)>> {
    if refines(machine) && matches!(sides[0].ending, Ending::Fault(_)) {
        return Ok(Vec::new());
    }
    let start = |memories, calls| {
        let (differences, partners, pending) = Default::default();
        Comparison {
            machine,
            functions,
            memories,
            calls,
            is_at_call: false,
            differences,
            partners,
            pending,
            any_offset,
        }
    };
    let [a, b] = sides.map(|side| side.calls.oldest_first());
    let mut found = Vec::new();
    for at in 0..a.len().max(b.len()) {
        let [x, y] =
            [&a, &b].map(|calls| calls.get(at).map_or("nothing more".into(), |call| format!("`{}`", call.name)));
        if x != y || a[at].arguments.len() != b[at].arguments.len() {
            found.push((Term::TRUE, format!("call {} differs: {x} against {y}", at + 1)));
            return Ok(found);
        }
        let mut comparison = Comparison { is_at_call: true, ..start([&a[at].memory, &b[at].memory], at) };
        comparison.compare_calls([&a[..=at], &b[..=at]])?;
        found.extend(
            comparison
                .differences
                .into_iter()
                .map(|(when, what)| (when, format!("at call {}, of {x}, {what}", at + 1))),
        );
    }
    let mut comparison = start(sides.map(|side| &side.memory), a.len());
    comparison.compare(sides)?;
    Ok([found, comparison.differences].concat())
}

pub fn show(term: Term, is_float: bool) -> String {
    let bits = term.value().unwrap_or_default();
    match term.float_value().filter(|_| is_float) {
        Some(value) => format!("{value:?} ({bits:#x})"),
        None => format!("{} ({bits:#x})", crate::term::signed(bits, term.width())),
    }
}

/// Meant for the concrete run that confirms a difference.
fn contrast(machine: &Machine, values: [Value; 2], width: u8, is_float: bool) -> String {
    let spell = |value: Value| match value.undefined(machine.terms, width).is(0) {
        true => show(value.term(machine.terms, width), is_float),
        false => "an undefined value".into(),
    };
    values.map(spell).join(" against ")
}

/// A stream's output as pieces: an empty name for one byte, or a conversion and its values.
pub fn flatten(machine: &Machine, output: &crate::list::List<Printed>, wanted: Stream) -> Vec<(String, Vec<Term>)> {
    let (terms, mut pieces) = (machine.terms, Vec::new());
    for printed in output.oldest_first() {
        match printed {
            Printed::Bytes(stream, bytes) if *stream == wanted => {
                pieces.extend(bytes.iter().map(|&byte| (String::new(), vec![Term::byte(byte)])))
            }
            Printed::Text(stream, bytes, length) if *stream == wanted => match length.value() {
                Some(length) => {
                    pieces.extend(bytes.iter().take(length as usize).map(|&byte| (String::new(), vec![byte])))
                }
                None => {
                    let shown = (0..)
                        .zip(bytes)
                        .map(|(at, &byte)| terms.ite(terms.ult(Term::long(at), *length), byte, Term::byte(0)));
                    pieces.push(("text".into(), shown.chain([*length]).collect()));
                }
            },
            Printed::Formatted(stream, conversion, values) if *stream == wanted => {
                pieces.push((conversion.clone(), values.clone()))
            }
            _ => {}
        }
    }
    pieces
}

/// The offsets and widths of an aggregate's floats, unless a union makes them ambiguous.
fn float_fields(aggregate: &Aggregate, start: u64, found: &mut Vec<(u64, u8)>) {
    let [fields] = &aggregate.variants[..] else { return };
    for field in fields.iter().filter(|_| aggregate.size <= 4096) {
        match &field.element {
            Element::Base(class) if class.is_float() => found.extend(
                (0..field.count).map(|at| (start + field.offset + at * u64::from(class.bits() / 8), class.bits() / 8)),
            ),
            Element::Aggregate(inner) if inner.size > 0 => {
                (0..field.count).for_each(|at| float_fields(inner, start + field.offset + at * inner.size, found))
            }
            _ => {}
        }
    }
}

impl Comparison<'_, '_> {
    fn differ_if(&mut self, condition: Term, what: impl FnOnce() -> String) {
        if condition != Term::FALSE {
            self.differences.push((condition, what()));
        }
    }

    fn compare(&mut self, sides: [&Finished; 2]) -> OrEnd<()> {
        let (machine, terms) = (self.machine, self.machine.terms);
        let returns = &machine.image.entry().returns;
        for stream in [Stream::Stdout, Stream::Stderr, Stream::File] {
            let [a, b] = sides.map(|side| flatten(machine, &side.output, stream));
            let shape = |(name, values): &(String, Vec<Term>)| {
                (name.clone(), values.iter().map(|value| value.width()).collect::<Vec<_>>())
            };
            // Output of another shape may still be the same text, which the concrete run finds out.
            let pairs = a.iter().zip(&b).flat_map(|(a, b)| a.1.iter().zip(&b.1));
            let differs = if a.iter().map(shape).eq(b.iter().map(shape)) {
                terms.any(pairs.map(|(&a, &b)| terms.ne(a, b)))
            } else {
                Term::TRUE
            };
            self.differ_if(differs, || "the output differs".into());
        }
        match (&sides[0].ending, &sides[1].ending, returns) {
            (Ending::Return(Some(a)), Ending::Return(Some(b)), Some(AbiType::Aggregate(aggregate))) => {
                let mut floats = Vec::new();
                float_fields(aggregate, 0, &mut floats);
                self.compare_objects(
                    [a, b].map(|result| result.origin().as_object().expect("a result is an object")),
                    "the result",
                    &floats,
                )?;
            }
            (Ending::Return(Some(a)), Ending::Return(Some(b)), Some(abi)) => {
                let differs = self.values_differ([*a, *b], abi.class().bits(), abi.class(), "the result")?;
                self.differences.insert(0, (differs, "the results differ".into()));
            }
            (Ending::Return(None), Ending::Return(None), _) | (Ending::Halt, Ending::Halt, _) => {}
            (Ending::Exit(a), Ending::Exit(b), _) => {
                self.differ_if(terms.ne(*a, *b), || "the exit statuses differ".into())
            }
            (Ending::Fault(a), Ending::Fault(b), _) if a.kind == b.kind => {}
            _ => self.differences.insert(0, (Term::TRUE, "they end differently".into())),
        }
        if let Ending::Return(_) = sides[0].ending {
            self.compare_memory()?;
            for input in machine.state.get::<Inputs>().list.iter() {
                let Some(pointee) = input.pointee().filter(|pointee| pointee.size.is_none()) else { continue };
                let goes_further =
                    pointee.reached.start < pointee.needed.start || pointee.reached.end > pointee.needed.end;
                self.differ_if(Term::boolean(goes_further && !pointee.needed.is_empty()), || {
                    format!(
                        "the second function goes further into `{}`, which may end before that",
                        terms.name(input.name)
                    )
                });
            }
        }
        Ok(())
    }

    /// The last call of each side may read its own arguments, and what earlier calls were given.
    fn compare_calls(&mut self, [a, b]: [&[&UnknownCall]; 2]) -> OrEnd<()> {
        for (at, (x, y)) in a.iter().zip(b).enumerate() {
            for (position, (&(class, x, is_copy), &(other, y, _))) in (1..).zip(x.arguments.iter().zip(&y.arguments)) {
                let name = if at + 1 == a.len() {
                    format!("argument {position}")
                } else {
                    format!("argument {position} of call {}", at + 1)
                };
                let differs = match class == other {
                    _ if is_copy && at + 1 < a.len() => continue,
                    true => self.values_differ([x, y], class.bits(), class, &name)?,
                    false => Term::TRUE,
                };
                let machine = self.machine;
                self.differ_if(if at + 1 == a.len() { differs } else { Term::FALSE }, || {
                    format!("{name} differs: {}", contrast(machine, [x, y], class.bits(), class.is_float()))
                });
            }
        }
        self.compare_memory()
    }

    fn compare_memory(&mut self) -> OrEnd<()> {
        self.pair_roots();
        while let Some((pair, name)) = self.pending.pop() {
            self.compare_objects(pair, &name, &[])?;
        }
        Ok(())
    }

    /// The global of the same name in the other function's files; the same one if they share files.
    fn namesake(&self, id: ObjectId, side: usize) -> Option<ObjectId> {
        self.machine.image.program.namesake(id, self.machine.image.program.unit_of(self.functions[1 - side]))
    }

    /// Inputs, and the globals that either side wrote.
    fn pair_roots(&mut self) {
        let machine = self.machine;
        for input in machine.state.get::<Inputs>().list.iter() {
            if let Some(pointee) = input.pointee() {
                self.pair([pointee.object; 2], format!("`{}`", machine.terms.name(input.name)));
            }
        }
        for side in 0..2 {
            for (id, _) in self.memories[side].touched() {
                let Some(symbol) = machine.image.program.symbol(id) else { break };
                let Definition::Data(data) = &symbol.definition else { continue };
                match self.namesake(id, side) {
                    _ if symbol.built_in || self.is_at_call && !data.linkage.export => {}
                    Some(other) => drop(
                        self.pair(if side == 0 { [id, other] } else { [other, id] }, format!("`${}`", symbol.name)),
                    ),
                    None if data.linkage.export => {
                        self.differ_if(Term::TRUE, || format!("only one side has `${}`, and writes it", symbol.name))
                    }
                    None => {}
                }
            }
        }
    }

    /// Whether the two may stand for each other: no object has two partners.
    fn pair(&mut self, [a, b]: [ObjectId; 2], name: String) -> bool {
        if let Some(&partner) = self.partners.get(&a) {
            return partner == b;
        }
        if self.partners.values().any(|&partner| partner == b) {
            return false;
        }
        self.partners.insert(a, b);
        self.pending.push(([a, b], name));
        true
    }

    /// An input object that a side never touched is as it began.
    fn object(&self, side: usize, id: ObjectId) -> Option<Object> {
        let machine = self.machine;
        let initial = || {
            let (input, pointee) = machine.state.get::<Inputs>().input_at(id)?;
            let object = inputs::initial_object(machine, input.name, pointee);
            Some(if self.calls == 0 {
                object
            } else {
                Object { content: inputs::content_after(machine, input.name, self.calls), ..object }
            })
        };
        self.memories[side].get(&machine.image.globals, id).cloned().or_else(initial)
    }

    /// Whether pointers into the two objects can be the same pointer.
    fn correspond(&mut self, ids: [ObjectId; 2], objects: &[Object; 2], name: &str) -> bool {
        let is_literal = |side: usize| objects[side].read_only && objects[side].size != Some(Term::long(0));
        match objects.each_ref().map(|object| object.storage) {
            [Storage::Global, Storage::Global] if self.namesake(ids[0], 0) == Some(ids[1]) => {
                self.pair(ids, format!("what {name} points to"));
                true
            }
            [Storage::Global, Storage::Global] if is_literal(0) && is_literal(1) => {
                self.pending.push((ids, format!("the literal that {name} points to")));
                true
            }
            [Storage::Input, Storage::Input] | [Storage::Library, Storage::Library] if ids[0] == ids[1] => true,
            [Storage::Heap, Storage::Heap] => self.pair(ids, format!("what {name} points to")),
            [Storage::Stack, Storage::Stack] => !self.is_at_call || self.pair(ids, format!("what {name} points to")),
            _ => false,
        }
    }

    /// New objects are matched by how they are reached, so pointers are compared by their offsets.
    fn values_differ(&mut self, values: [Value; 2], width: u8, class: Class, name: &str) -> OrEnd<Term> {
        let terms = self.machine.terms;
        let bits = values.map(|value| value.term(terms, width));
        let is_float = class.is_float() && values.iter().all(|value| value.is_defined());
        let [a, b] = if is_float { bits.map(|bits| terms.up_to_nan(bits)) } else { bits };
        let [u, v] = values.map(|value| value.undefined(terms, width));
        let refines = refines(self.machine);
        let is_less_defined = if refines { terms.nonzero(terms.and(v, terms.not(u))) } else { terms.ne(u, v) };
        let bits_differ = terms.or(is_less_defined, terms.nonzero(terms.and(terms.xor(a, b), terms.not(u))));
        if class.is_float() {
            return Ok(terms.and(bits_differ, terms.not(terms.and(terms.is_nan(a), terms.is_nan(b)))));
        }
        if width < 32 {
            return Ok(bits_differ);
        }
        let cases = values.map(|value| {
            let code = value.origin().to_term(terms);
            let origins = if let Provenance::Choice(_) = value.origin().provenance(terms) {
                value.origin().candidates(terms)
            } else {
                vec![value.origin()]
            };
            origins
                .into_iter()
                .map(|origin: Origin| (origin.as_object(), terms.eq(code, origin.to_term(terms))))
                .collect::<Vec<_>>()
        });
        let mut differs = Term::FALSE;
        for (&(x, when_x), &(y, when_y)) in cases[0].iter().flat_map(|x| cases[1].iter().map(move |y| (x, y))) {
            let objects = x.zip(y).and_then(|(x, y)| Some(([x, y], [self.object(0, x)?, self.object(1, y)?])));
            let here = match objects {
                Some((ids, objects)) if self.correspond(ids, &objects, name) => {
                    let [first, second] = objects.map(|object| object.base);
                    // A word may hold either half of a long pointer.
                    let are_upper_halves =
                        width < terms.target().pointer_bits() && a.is(first >> 32) && b.is(second >> 32);
                    let offsets_differ = terms.ne(terms.sub(a, a.like(first)), terms.sub(b, b.like(second)));
                    if are_upper_halves { Term::FALSE } else { offsets_differ }
                }
                Some(_) if width >= terms.target().pointer_bits() => Term::TRUE,
                _ => bits_differ,
            };
            differs = terms.or(differs, terms.all([when_x, when_y, here]));
        }
        Ok(differs)
    }

    fn compare_objects(&mut self, ids: [ObjectId; 2], name: &str, floats: &[(u64, u8)]) -> OrEnd<()> {
        let (machine, terms) = (self.machine, self.machine.terms);
        let too_complex = |error: TooComplex| machine.gap(error.into());
        let (Some(a), Some(b)) = (self.object(0, ids[0]), self.object(1, ids[1])) else {
            return Ok(());
        };
        if a.released.is_some() || b.released.is_some() {
            self.differ_if(Term::boolean(a.released.is_some() != b.released.is_some()), || {
                format!("only one side frees {name}")
            });
            return Ok(());
        }
        if let Some((x, y)) = a.size.zip(b.size).filter(|_| a.storage != Storage::Stack) {
            self.differ_if(terms.ne(x, y), || format!("the size of {name} differs"));
        }
        let contents = [&a.content, &b.content];
        let most = a.size.map_or(u64::MAX, |size| terms.bounds(size).max);
        let mut offsets: Vec<u64> = match a.content.differing(&b.content) {
            Some(chunks) => chunks.flatten().step_by(8).filter(|&offset| a.size.is_none() || offset < most).collect(),
            None if most <= MOST_BYTES && a.size.is_some_and(Term::is_constant) => (0..most).step_by(8).collect(),
            None => return self.compare_anywhere(&a, contents, name),
        };
        // Bytes that the two share may still lead to objects that they do not.
        for held in a.content.pointers(terms) {
            match held.offset.value() {
                Some(offset) => offsets.push(offset & !7),
                None => return self.compare_anywhere(&a, contents, name),
            }
        }
        offsets.sort_unstable();
        offsets.dedup();
        let (mut differs, mut first) = (Term::FALSE, None);
        for word in offsets {
            // Behind copies at symbolic offsets, one word can be much work.
            if machine.is_stopped() {
                return Err(machine.gap(Reason::Interrupted));
            }
            let mut offset = word;
            while offset.wrapping_sub(word) < 8 && offset < most.max(u64::from(a.size.is_none()) * u64::MAX) {
                let (bytes, class) = self.cell_at(contents, offset, most, floats);
                let values = [
                    a.content.load(terms, offset, bytes).map_err(too_complex)?,
                    b.content.load(terms, offset, bytes).map_err(too_complex)?,
                ];
                let inside = a.size.map_or(Term::TRUE, |size| terms.ult(Term::long(offset), size));
                let here = terms.and(inside, self.values_differ(values, bytes * 8, class, name)?);
                if here == Term::TRUE && first.is_none() {
                    first = Some((offset as i64, contrast(machine, values, bytes * 8, class.is_float())));
                }
                differs = terms.or(differs, here);
                offset = offset.wrapping_add(bytes.into());
            }
        }
        let detail = first.map(|(offset, values)| format!(": at offset {offset}, {values}")).unwrap_or_default();
        self.differ_if(differs, || format!("{name} differs{detail}"));
        Ok(())
    }

    /// How wide a cell to compare at an offset, and as what.
    fn cell_at(&self, contents: [&Content; 2], offset: u64, end: u64, floats: &[(u64, u8)]) -> (u8, Class) {
        let terms = self.machine.terms;
        let fits =
            |bytes: u8| offset.is_multiple_of(bytes.into()) && (end == u64::MAX || offset + u64::from(bytes) <= end);
        let pointer = Class::of_pointers(terms.target());
        let is_pointer = |content: &&Content| {
            content.load(terms, offset, pointer.bits() / 8).is_ok_and(|value| value.origin() != Origin::NONE)
        };
        // Memory has no types, so outside a result only arithmetic tells a float.
        let holds_float = |&bytes: &u8| {
            let mut loaded = contents.iter().filter_map(|content| content.load_quickly(terms, offset, bytes));
            fits(bytes) && loaded.any(|value| terms.is_float_result(value.term(terms, 8 * bytes)))
        };
        let declared = floats.iter().find(|(start, _)| *start == offset).map(|&(_, bytes)| bytes);
        match declared.or_else(|| [8, 4].into_iter().find(holds_float)) {
            Some(4) => (4, Class::Single),
            Some(_) => (8, Class::Double),
            None if fits(pointer.bits() / 8) && contents.iter().any(is_pointer) => (pointer.bits() / 8, pointer),
            None => (if fits(4) { 4 } else { 1 }, Class::Word),
        }
    }

    /// Compares the bytes at an offset that the solver may choose.
    fn compare_anywhere(&mut self, object: &Object, contents: [&Content; 2], name: &str) -> OrEnd<()> {
        let (machine, terms) = (self.machine, self.machine.terms);
        if contents.iter().any(|content| !content.pointers(terms).is_empty()) {
            return Err(
                machine.gap(Reason::Unmodelled("comparing pointers that were stored at symbolic offsets".into()))
            );
        }
        let (first, count) = match object.size {
            Some(size) => (0, size),
            None => {
                let reach = inputs::greatest_reach(machine, object.base);
                (reach.start as u64, Term::long(reach.end.abs_diff(reach.start)))
            }
        };
        let last = first.wrapping_add(terms.bounds(count).max.saturating_sub(1));
        let offsets = self
            .any_offset
            .value()
            .map_or_else(|| Offsets::between(terms, self.any_offset, first, last, 0), Offsets::exactly);
        let [a, b] = contents.map(|content| content.read(terms, offsets, 1).map_err(|error| machine.gap(error.into())));
        let inside = terms.ult(terms.sub(self.any_offset, Term::long(first)), count);
        let (bytes, offset) = ([a?, b?], self.any_offset.value().unwrap_or_default() as i64);
        let differs = terms.and(inside, self.values_differ(bytes, 8, Class::Word, name)?);
        self.differ_if(differs, || {
            format!("{name} differs: at offset {offset}, {}", contrast(machine, bytes, 8, false))
        });
        Ok(())
    }
}
