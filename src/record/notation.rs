//! Terms, values and places of a path, as a listing, a trace, an explanation or a tree writes them.

use super::objects::variable_at;
use crate::inputs::Inputs;
use crate::ir::Class;
use crate::machine::Machine;
use crate::memory::{Memory, ObjectId, Site, Storage, Value};
use crate::program::{Operation, successors};
use crate::source::description::{Form, Member};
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
        let element = self.element(rest).filter(|_| stars == "*");
        printable(&element.unwrap_or_else(|| [stars, rest].concat())).into()
    }

    /// For bytes that a parameter points to, as in `p[4..8]`, the element or the member that they are.
    fn element(&self, bytes: &str) -> Option<String> {
        let (signature, description) = self.machine.image.program.signature(self.machine.image.entry())?;
        let (name, range) = bytes.strip_suffix(']')?.split_once('[')?;
        let parameter = signature.parameters.iter().find(|own| own.passed_in == [name])?;
        let Form::Pointer(Some(target)) = description.underlying(parameter.of)?.form else { return None };
        let start: u64 = range.split("..").next()?.parse().ok()?;
        let size = range.split_once("..").map_or(Some(1), |(_, end)| end.parse::<u64>().ok()?.checked_sub(start))?;
        let (name, target) = (&parameter.name, description.underlying(target).filter(|own| own.size > 0)?);
        let (index, offset) = (start / target.size, start % target.size);
        let Form::Record { members, is_union: false } = &target.form else {
            return (offset == 0 && size == target.size).then(|| format!("{name}[{index}]"));
        };
        let is_it = |member: &&Member| {
            let size_of_member = description.underlying(member.of).map(|own| own.size);
            (member.bit_offset, member.bit_width, size_of_member) == (8 * offset, None, Some(size))
        };
        let member = &members.iter().find(is_it).filter(|member| !member.name.is_empty())?.name;
        Some(match index {
            0 if description.module.is_some() => format!("{name}.{member}"),
            0 => format!("{name}->{member}"),
            _ => format!("{name}[{index}].{member}"),
        })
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
        match self.term(offset) {
            _ if offset.is(0) => object,
            offset => {
                let (sum, parts) = offset.split_at(offset.find('\n').unwrap_or(offset.len()));
                if sum.contains(' ') { format!("{object} + ({sum}){parts}") } else { format!("{object} + {offset}") }
            }
        }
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
        let object = memory.get(&image.globals, id);
        let local =
            object.filter(|own| own.storage == Storage::Stack).and_then(|own| variable_at(image, own.allocated));
        if let Some(variable) = local {
            return format!("&{}", printable(&variable.name));
        }
        let storage = match object.map(|object| object.storage) {
            Some(Storage::Heap) => "heap",
            Some(Storage::Stack) | None => "stack",
            Some(_) => "object",
        };
        format!("{storage}{}", id.0 as usize + 1 - image.globals.len())
    }

    pub fn instruction(&self, site: Site) -> String {
        let image = self.machine.image;
        let text = image.program.sources.text(image.detail(site).span).split_whitespace().collect::<Vec<_>>().join(" ");
        // Falling through has the next label for its text.
        if image.detail(site).operation == Operation::Jump && text.starts_with('@') {
            format!("jmp {text}")
        } else {
            text
        }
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
