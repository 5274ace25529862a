//! Terms, values and places of a path, as a trace, an explanation or a tree writes them.

use crate::inputs::Inputs;
use crate::ir::Class;
use crate::machine::Machine;
use crate::memory::{Memory, ObjectId, Site, Storage, Value};
use crate::program::successors;
use crate::source::printable;
use crate::term::{Term, mask};

/// A term with more nodes than this is elided.
const LARGEST_TERM: usize = 200;

pub struct Notation<'a, 'm> {
    machine: &'a Machine<'m>,
    /// What the names of the entry function's parameters start with.
    prefix: String,
}

impl<'a, 'm> Notation<'a, 'm> {
    pub fn new(machine: &'a Machine<'m>) -> Notation<'a, 'm> {
        Notation { machine, prefix: format!("{}:", machine.image.entry().name) }
    }

    /// Drops the entry function's name from that of an input, unless cproc's `.1` would be left.
    pub fn shorten(&self, name: String) -> String {
        let (stars, rest) = name.split_at(name.len() - name.trim_start_matches(['*', '(']).len());
        let rest = rest.strip_prefix(&self.prefix).filter(|own| !own.starts_with('.')).unwrap_or(rest);
        printable(&[stars, rest].concat()).into()
    }

    pub fn term(&self, term: Term) -> String {
        let (terms, mut budget) = (self.machine.terms, LARGEST_TERM);
        terms.postorder(&[term], |_| {
            budget = budget.saturating_sub(1);
            budget == 0
        });
        match budget {
            0 => format!("<a term of depth {}>", terms.depth(term)),
            _ => terms.to_infix(term, &|name| self.shorten(name)),
        }
    }

    pub fn of_class(&self, memory: &Memory, value: Value, class: Class) -> String {
        match value.term(self.machine.terms, class.bits()).float_value().filter(|_| value.is_defined()) {
            Some(float) if class == Class::Single => format!("{:?}", float as f32),
            Some(float) if class == Class::Double => format!("{float:?}"),
            _ => self.value(memory, value, class.bits()),
        }
    }

    /// A pointer is its object and an offset.
    pub fn value(&self, memory: &Memory, value: Value, width: u8) -> String {
        let terms = self.machine.terms;
        let (bits, undefined) = (value.term(terms, width), value.undefined(terms, width));
        let id = value.origin().as_object().filter(|_| width == 64);
        match id.and_then(|id| Some((id, memory.get(&self.machine.image.globals, id)?))) {
            _ if undefined.is(mask(width)) => "undefined".into(),
            _ if !undefined.is(0) => format!("{}, in part undefined", self.term(bits)),
            Some((id, object)) => self.address(memory, id, terms.sub(bits, Term::long(object.base))),
            None => self.term(bits),
        }
    }

    pub fn address(&self, memory: &Memory, id: ObjectId, offset: Term) -> String {
        let object = self.object(memory, id);
        if offset.is(0) { object } else { format!("{object} + {}", self.term(offset)) }
    }

    /// The name of an object's address. Objects on the stack and heap are numbered as they are made.
    pub fn object(&self, memory: &Memory, id: ObjectId) -> String {
        let (image, inputs) = (self.machine.image, &self.machine.state.get::<Inputs>().list);
        if let Some(symbol) = image.program.symbol(id) {
            return format!("${}", printable(&symbol.name));
        }
        if let Some(input) = inputs.iter().find(|input| input.pointee().is_some_and(|pointee| pointee.object == id)) {
            let name = self.shorten(self.machine.terms.name(input.name).to_string());
            return name
                .strip_prefix('*')
                .filter(|rest| !rest.starts_with('('))
                .map_or(format!("&{name}"), String::from);
        }
        let storage = match memory.get(&image.globals, id).map(|object| object.storage) {
            Some(Storage::Heap) => "heap",
            Some(Storage::Stack) | None => "stack",
            Some(_) => "object",
        };
        format!("{storage}{}", id.0 as usize + 1 - image.globals.len())
    }

    pub fn instruction(&self, site: Site) -> String {
        let image = self.machine.image;
        image.program.sources.text(image.detail(site).span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// `@label`, with its function's name outside the entry function.
    pub fn block(&self, site: Site) -> String {
        self.label(site.function, self.machine.image.detail(site).block.0)
    }

    /// The block that a side of the jump leads to.
    pub fn side(&self, site: Site, side: usize) -> String {
        let image = self.machine.image;
        let block = &image.program.function(site.function).ir.blocks[image.detail(site).block.0 as usize];
        self.label(site.function, successors(block)[side].0)
    }

    fn label(&self, function: u32, block: u32) -> String {
        let ir = &self.machine.image.program.function(function).ir;
        let owner = if function == self.machine.settings().entry { "" } else { &ir.name };
        format!("{}@{}", printable(owner), ir.blocks[block as usize].label)
    }
}
