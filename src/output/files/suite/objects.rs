//! The statements that build a test's input objects, and those that check memory after the call.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::cells::{Cell, cells, changed_spans, field_spans};
use super::declarations::symbol_name;
use super::literal::{self, plus};
use super::members::Struct;
use crate::inputs::{self, End, Inputs};
use crate::ir::Aggregate;
use crate::machine::{Machine, State};
use crate::memory::{Background, Content, Object, ObjectId, Origin, Storage, Value};
use crate::program::Definition;
use crate::solver::Model;

/// An object up to this size is spelled in full; of a larger one, only what is new.
const SMALL: i64 = 256;
const MOST_BYTES_CHECKED: i64 = 4096;
const MOST_OBJECTS_FOLLOWED: usize = 64;
/// How far from an input a number may lie and still be an address in it.
const NEAR: u64 = 1 << 24;

/// An object that the test has a variable for.
struct Named<'m> {
    id: ObjectId,
    /// The variable's type, unless it points to bytes.
    typed: Option<Struct<'m>>,
    name: String,
    extent: Range<i64>,
    is_input: bool,
}

impl Named<'_> {
    /// An expression to which offsets in bytes may be added.
    fn bytes(&self) -> String {
        if self.typed.is_some() { format!("(unsigned char *){}", self.name) } else { self.name.clone() }
    }
}

pub struct Objects<'a, 'm> {
    /// At the end of the run.
    machine: &'a Machine<'m>,
    start: &'a State,
    /// The symbols that an input was found equal to, by address.
    compared: BTreeMap<u64, ObjectId>,
    named: Vec<Named<'m>>,
    /// The exported symbols that the statements mention.
    pub symbols: BTreeSet<ObjectId>,
    pub lines: Vec<String>,
}

impl<'a, 'm> Objects<'a, 'm> {
    pub fn new(machine: &'a Machine<'m>, start: &'a State, compared: BTreeMap<u64, ObjectId>) -> Objects<'a, 'm> {
        Objects { machine, start, compared, named: Vec::new(), symbols: BTreeSet::new(), lines: Vec::new() }
    }

    /// The later calls of a sequence, and callbacks, have inputs that the start lacks.
    fn initial(&self, id: ObjectId) -> Option<Object> {
        let late = || {
            self.machine
                .state
                .get::<Inputs>()
                .input_at(id)
                .map(|(input, pointee)| inputs::initial_object(self.machine, input.name, pointee))
        };
        self.start.memory.get(&self.machine.image.globals, id).cloned().or_else(late)
    }

    pub fn name_function(&mut self, id: ObjectId, name: &str) {
        self.named.push(Named { id, typed: None, name: format!("(void *){name}"), extent: 0..0, is_input: true });
    }

    pub fn is_typed(&self, name: &str) -> bool {
        self.named.iter().any(|named| named.name == name && named.typed.is_some())
    }

    fn live(&self, id: ObjectId) -> Option<&'a Object> {
        self.machine.state.memory.get(&self.machine.image.globals, id).filter(|object| object.released.is_none())
    }

    /// A pointer input that was only compared with another pointer has an address, but no origin.
    fn at_address(&self, address: u64) -> Option<ObjectId> {
        let mut pointees = self.machine.state.get::<Inputs>().list.iter().filter_map(|input| input.pointee());
        let near = pointees.find(|pointee| pointee.base.abs_diff(address) <= NEAR);
        near.map(|pointee| pointee.object).or_else(|| self.compared.get(&address).copied())
    }

    pub fn target(&self, value: Value) -> Option<ObjectId> {
        if value.origin() == Origin::NONE { self.at_address(value.bits) } else { value.origin().as_object() }
    }

    fn cells(&self, content: &Content, spans: Vec<Range<i64>>) -> Vec<(i64, Cell)> {
        let of_span = |span| cells(self.machine.terms, content, span, |bits| self.at_address(bits).is_some());
        spans.into_iter().flat_map(of_span).collect()
    }

    fn is_exported(&self, id: ObjectId) -> bool {
        let program = &self.machine.image.program;
        let symbol = program.symbol(id).filter(|symbol| !symbol.built_in);
        let linkage = symbol.and_then(|symbol| match &symbol.definition {
            Definition::Data(data) => Some(&data.linkage),
            Definition::Function(function) => Some(&program.function(*function).ir.linkage),
            Definition::Missing => None,
        });
        linkage.is_some_and(|linkage| (linkage.export || linkage.common) && !linkage.thread)
    }

    /// An expression for an address in an object that the test can name.
    fn address(&mut self, id: ObjectId, address: u64) -> Option<String> {
        let offset = address.wrapping_sub(self.initial(id).or_else(|| self.live(id).cloned())?.base) as i64;
        let name = match self.named.iter().find(|named| named.id == id) {
            Some(named) if offset != 0 => named.bytes(),
            Some(named) => named.name.clone(),
            None if self.is_exported(id) => {
                self.symbols.insert(id);
                symbol_name(&self.machine.image.program, id)
            }
            None => return None,
        };
        Some(plus(&name, offset))
    }

    /// Builds what an argument points to, and gives its expression; `None` if a test cannot.
    pub fn build(&mut self, name: String, pointer: Value) -> Option<String> {
        let (mut pending, mut links) = (vec![(name, pointer)], Vec::new());
        while let Some((name, pointer)) = pending.pop() {
            let id = self.target(pointer)?;
            let object = self.initial(id)?;
            if !matches!(object.storage, Storage::Input | Storage::Library)
                || self.named.iter().any(|named| named.id == id)
            {
                continue;
            }
            let fields = self.declare(id, &object, &name);
            let field_name = |offset: i64| format!("{name}_{offset}").replace('-', "minus");
            pending.extend(fields.iter().rev().map(|&(offset, pointer)| (field_name(offset), pointer)));
            let start = self.named.last().expect("it was just declared").bytes();
            links.extend(fields.into_iter().map(|(offset, pointer)| (plus(&start, offset), pointer)));
        }
        for (place, pointer) in links {
            let address = self.address(self.target(pointer)?, pointer.bits)?;
            self.lines.push(format!("PUT_POINTER({place}, {address});"));
        }
        self.address(self.target(pointer)?, pointer.bits)
    }

    /// Gives the pointers in the object, which are left for later.
    fn declare(&mut self, id: ObjectId, object: &Object, name: &str) -> Vec<(i64, Value)> {
        let declared = object.size.and_then(|size| size.value()).map(|size| 0..size as i64);
        let extent = declared.unwrap_or_else(|| self.needed(id));
        let spans = self.spans(&object.content, &Background::Zero.into(), extent.clone());
        let is_single =
            |typed: &Struct| extent.start == 0 && extent.end <= typed.size as i64 && object.base.is_multiple_of(16);
        let has_no_end = self
            .machine
            .state
            .get::<Inputs>()
            .input_at(id)
            .is_some_and(|(_, own)| own.end == End::None && own.size.is_none());
        if let Some(typed) = Struct::of_input(self.machine, id).filter(|typed| has_no_end && is_single(typed)) {
            return self.declare_struct(
                Named { id, typed: Some(typed), name: name.into(), extent, is_input: true },
                object,
                spans,
            );
        }
        // The path may have tested for a misaligned pointer.
        let skew = (object.base % 16) as i64;
        let before = if skew == 0 { -extent.start } else { (-extent.start + 15) / 16 * 16 + skew };
        let (mut first, mut later, mut pointers) = (literal::bytes(&[]), Vec::new(), Vec::new());
        for (offset, cell) in self.cells(&object.content, spans) {
            match cell {
                Cell::Pointer(pointer) => pointers.push((offset, pointer)),
                Cell::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0) => {}
                Cell::Bytes(bytes) if offset == -before => first = literal::leading_bytes(&bytes),
                Cell::Bytes(bytes) => {
                    later.push(format!("PUT({}, {});", plus(name, offset), literal::leading_bytes(&bytes)))
                }
            }
        }
        // A sanitizer gives a block of no bytes one, so an empty buffer is the end of a block.
        let is_bounded = self.machine.state.get::<Inputs>().input_at(id).is_some_and(|(_, own)| own.end != End::None);
        let before = if extent.end == 0 && is_bounded { before.max(16) } else { before };
        let block = format!("OBJECT({}, {first})", before + extent.end);
        self.lines.push(format!("unsigned char *{name} = {};", plus(&block, before)));
        self.lines.append(&mut later);
        self.named.push(Named { id, typed: None, name: name.into(), extent, is_input: true });
        pointers
    }

    /// As [`Self::declare`], with each number under its member's name.
    fn declare_struct(&mut self, named: Named<'m>, object: &Object, spans: Vec<Range<i64>>) -> Vec<(i64, Value)> {
        let (name, typed, mut pointers) = (&named.name, named.typed.as_ref().expect("it has a type"), Vec::new());
        self.lines.push(format!("{} *{name} = STRUCT(sizeof *{name});", typed.spelling));
        for member in &typed.members {
            let value = member.value_in(self.machine.terms, &object.content).filter(|&(bits, _)| bits != 0);
            self.lines.extend(value.map(|(_, text)| format!("{name}->{} = {text};", member.path)));
        }
        for (offset, cell) in self.cells(&object.content, typed.rest_of(spans)) {
            match cell {
                Cell::Pointer(pointer) => pointers.push((offset, pointer)),
                Cell::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0) => {}
                Cell::Bytes(bytes) => self.lines.push(format!(
                    "PUT({}, {});",
                    plus(&named.bytes(), offset),
                    literal::leading_bytes(&bytes)
                )),
            }
        }
        self.named.push(named);
        pointers
    }

    /// The offsets of an object of undeclared size that its witness has, or that the run reached.
    fn needed(&self, id: ObjectId) -> Range<i64> {
        let mut inputs = self.machine.state.get::<Inputs>().list.iter();
        let input = inputs.find(|input| input.pointee().is_some_and(|pointee| pointee.object == id));
        let input = input.expect("only inputs lack a size");
        let reached = inputs::extent_of(self.machine, input, &Model::default());
        let (start, bytes) =
            self.machine.given().map(|given| given.bytes(self.machine.terms.name(input.name))).unwrap_or_default();
        reached.start.min(start)..reached.end.max(start + bytes.len() as i64)
    }

    fn spans(&self, content: &Content, earlier: &Content, extent: Range<i64>) -> Vec<Range<i64>> {
        match extent.end - extent.start <= SMALL {
            true => vec![extent],
            false => changed_spans(self.machine.terms, content, earlier, extent),
        }
    }

    /// False if nothing can be said of the pointer, as when it dangles.
    pub fn expect_pointer(&mut self, found: &str, pointer: Value) -> bool {
        let Some((id, object)) = self.target(pointer).and_then(|id| Some((id, self.live(id)?))) else {
            return false;
        };
        let (offset, size) = (pointer.bits.wrapping_sub(object.base), object.size.and_then(|size| size.value()));
        // Masking an address keeps its origin, but leaves a mere number.
        if size.map_or(pointer.bits.abs_diff(object.base) > NEAR, |size| offset > size) {
            return false;
        }
        let symbol = self.machine.image.program.symbol(id);
        let is_own_data =
            symbol.is_some_and(|symbol| !symbol.built_in && matches!(symbol.definition, Definition::Data(_)));
        let followed = self.named.iter().filter(|named| !named.is_input).count();
        let line = match self.address(id, pointer.bits) {
            Some(address) => format!("EXPECT_POINTER({found}, {address});"),
            None if (is_own_data || object.storage == Storage::Heap) && followed < MOST_OBJECTS_FOLLOWED => {
                let name = format!("object{}", followed + 1);
                self.named.push(Named {
                    id,
                    typed: None,
                    name: name.clone(),
                    extent: 0..size.unwrap_or(0) as i64,
                    is_input: false,
                });
                format!("EXPECT_OBJECT({name}, {found}, {offset});")
            }
            // The library's own objects are laid out differently here.
            None => format!("EXPECT_NOT_NULL({found});"),
        };
        self.lines.push(line);
        true
    }

    pub fn expect_aggregate(&mut self, aggregate: &Aggregate, value: Value) {
        if let Some(content) = self.target(value).and_then(|id| self.live(id)).map(|object| &object.content) {
            let spans = field_spans(self.machine.terms, content, aggregate, MOST_BYTES_CHECKED as u64);
            self.expect_content("(unsigned char *)&result", content, spans);
        }
    }

    pub fn expect_globals(&mut self) {
        for (id, object) in self.machine.state.memory.touched() {
            if let Some(earlier) = self.machine.image.globals.get(id.0 as usize).filter(|_| self.is_exported(id)) {
                let extent = 0..object.size.and_then(|size| size.value()).unwrap_or(0) as i64;
                let spans = self.spans(&object.content, &earlier.content, extent);
                let name = self.address(id, object.base).expect("it is exported");
                self.expect_content(&name, &object.content, spans);
            }
        }
    }

    /// Checks the inputs, and every object that the checks come upon.
    pub fn expect_named(&mut self) {
        for at in 0.. {
            let Some(named @ Named { id, name, extent, typed, .. }) = self.named.get(at) else { break };
            let Some(object) = self.live(*id) else { continue };
            let earlier = self.initial(*id).map_or(Background::Undefined.into(), |object| object.content);
            let mut spans = self.spans(&object.content, &earlier, extent.clone());
            for member in typed.iter().flat_map(|typed| &typed.members).filter(|member| member.bytes.start < extent.end)
            {
                let (check, value) = (
                    if member.is_float() { "EXPECT_FLOAT" } else { "EXPECT_INT" },
                    member.value_in(self.machine.terms, &object.content),
                );
                self.lines.extend(value.map(|(_, text)| format!("{check}({name}->{}, {text});", member.path)));
            }
            spans = typed.iter().fold(spans, |spans, typed| typed.rest_of(spans));
            self.expect_content(&named.bytes(), &object.content, spans);
        }
    }

    fn expect_content(&mut self, name: &str, content: &Content, mut spans: Vec<Range<i64>>) {
        let mut left = MOST_BYTES_CHECKED;
        for span in &mut spans {
            span.end = span.end.min(span.start + left);
            left -= span.end - span.start;
        }
        for (offset, cell) in self.cells(content, spans) {
            let place = plus(name, offset);
            match cell {
                Cell::Bytes(bytes) => self.lines.push(format!("EXPECT_BYTES({place}, {});", literal::bytes(&bytes))),
                Cell::Pointer(pointer) => drop(self.expect_pointer(&format!("POINTER_AT({place})"), pointer)),
            }
        }
    }
}
