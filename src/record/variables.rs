//! The variables of a call, by the names and in the types of its source. IL has only its temporaries.

use indexmap::IndexMap;

use super::Notation;
use super::typed::{scalar, string};
use crate::ir::Class;
use crate::machine::{Frame, Machine};
use crate::memory::{Object, Value};
use crate::program::Definition;
use crate::source::description::{Description, Form, Member, TypeId, Variable};
use crate::source::printable;
use crate::term::{Term, mask};

const MOST_ELEMENTS: u64 = 16;
const DEEPEST: usize = 4;
const LONGEST_TEXT: u64 = 4096;
const UNKNOWN: &str = "?";

/// Where a value is kept.
#[derive(Clone, Copy)]
enum Home<'a> {
    /// With its width.
    Register(Value, u8),
    Float(Value, Class),
    Memory(&'a Object, u64),
}

pub struct Variables<'a, 'm> {
    machine: &'a Machine<'m>,
    frame: Frame,
    description: &'a Description,
    notation: Notation<'a, 'm>,
}

impl<'a, 'm> Variables<'a, 'm> {
    pub fn new(machine: &'a Machine<'m>, frame: Frame) -> Variables<'a, 'm> {
        let program = &machine.image.program;
        let description = program.sources.description(program.function(frame.function).ir.span.file);
        Variables { machine, frame, description, notation: Notation::new(machine) }
    }

    /// Each that has been declared and holds something.
    pub fn all(&self) -> IndexMap<String, String> {
        let shown = |(name, (home, of)): (String, (Home, Option<TypeId>))| Some((name, self.named_value(home, of)?));
        self.homes().into_iter().filter_map(shown).collect()
    }

    /// A variable or a global, or with a `*` what it points to.
    pub fn find(&self, text: &str) -> Option<String> {
        let (name, homes) = (text.trim_start_matches('*'), self.homes());
        let bare = name.trim_start_matches('%');
        // A slot that is only loaded and stored has no address, so its name stands for what it holds.
        if let Some(&(home, _)) = homes.get(&format!("[%{bare}]")) {
            return Some(self.named_value(home, None).unwrap_or_else(|| "undefined".into()));
        }
        let local = homes.get(name).or_else(|| homes.get(&format!("%{bare}"))).copied();
        let (mut home, mut of) = local.or_else(|| Some((self.global(name.trim_start_matches('$'))?, None)))?;
        for _ in name.len()..text.len() {
            let pointer = self.load(home, self.machine.target().pointer_bytes().into())?;
            let Some(target) = self.pointee(pointer) else { return Some("nothing that the path has used".into()) };
            home = target;
            of = of.and_then(|of| match self.description.underlying(of)?.form {
                Form::Pointer(target) => target,
                _ => None,
            });
        }
        Some(self.named_value(home, of).unwrap_or_else(|| "undefined".into()))
    }

    fn homes(&self) -> IndexMap<String, (Home<'a>, Option<TypeId>)> {
        let (image, function) = (self.machine.image, self.frame.function);
        let ir = &image.program.function(function).ir;
        let Some((signature, _)) = image.program.signature(ir) else {
            let locals = image.code(function).locals.iter().filter(|_| !self.description.has_checks);
            let temporary = |(name, slot, width): &(String, u32, u8)| {
                let shown = name.strip_prefix('*').map_or(format!("%{name}"), |slot| format!("[%{slot}]"));
                let (value, class) = (self.register(*slot), ir.temporaries[*slot as usize].class);
                (
                    shown,
                    (if class.is_float() { Home::Float(value, class) } else { Home::Register(value, *width) }, None),
                )
            };
            return locals.map(temporary).collect();
        };
        let line = image.detail(self.frame.site()).source.map_or(u32::MAX, |(line, _)| line);
        let declared = signature.parameters.iter().chain(signature.locals.iter().filter(|own| own.line <= line));
        declared.filter_map(|own| Some((printable(&own.name).into_owned(), (self.home(own)?, Some(own.of))))).collect()
    }

    fn register(&self, slot: u32) -> Value {
        self.machine.state.registers[(self.frame.base + slot) as usize]
    }

    fn temporary(&self, name: &str) -> Option<Home<'a>> {
        let (_, slot, width) = self.machine.image.code(self.frame.function).locals.iter().find(|own| own.0 == name)?;
        Some(Home::Register(self.register(*slot), *width))
    }

    /// A parameter is read where it was passed, until the function has stored it.
    fn home(&self, variable: &Variable) -> Option<Home<'a>> {
        let in_memory = || self.pointee(self.load(self.temporary(&variable.slot)?, 8)?);
        let own = self.temporary(&format!("*{}", variable.slot)).or_else(in_memory);
        match &variable.passed_in[..] {
            [passed] if *passed != variable.slot && own.is_none_or(|home| self.load(home, 1).is_none()) => {
                self.temporary(passed)
            }
            _ => own,
        }
    }

    fn global(&self, name: &str) -> Option<Home<'a>> {
        let (image, is_it) = (self.machine.image, |own: &str| own == name || own.rsplit("::").next() == Some(name));
        let mut symbols = (0..).map(crate::memory::ObjectId).zip(&image.program.symbols);
        let (id, _) = symbols
            .find(|(_, own)| !own.built_in && matches!(own.definition, Definition::Data(_)) && is_it(&own.name))?;
        Some(Home::Memory(self.machine.state.memory.get(&image.globals, id)?, 0))
    }

    fn pointee(&self, pointer: Value) -> Option<Home<'a>> {
        let machine = self.machine;
        let address = pointer.term(machine.terms, machine.target().pointer_bits());
        // A pointer that is an input learns of its object at the first access.
        let placed = machine.state.get::<crate::inputs::Inputs>().list.iter().filter_map(|input| input.pointee());
        let by_input = placed.filter(|own| own.pointer == Some(address)).map(|own| (own.object, own.base)).next();
        let (id, address) = by_input.or_else(|| pointer.origin().as_object().zip(address.value()))?;
        let object = machine.state.memory.get(&machine.image.globals, id).filter(|own| own.released.is_none())?;
        Some(Home::Memory(object, address.wrapping_sub(object.base)))
    }

    /// `None` if no bit of it is defined.
    fn load(&self, home: Home, bytes: u64) -> Option<Value> {
        let (terms, bytes) = (self.machine.terms, bytes.clamp(1, 8) as u8);
        let (value, width) = match home {
            Home::Register(value, width) => (value, width.min(8 * bytes)),
            Home::Float(value, class) => (value, class.bits()),
            Home::Memory(object, offset) => (object.content.load(terms, offset, bytes).ok()?, 8 * bytes),
        };
        (!value.undefined(terms, width).is(mask(width))).then_some(value)
    }

    fn named_value(&self, home: Home, of: Option<TypeId>) -> Option<String> {
        let memory = &self.machine.state.memory;
        match (of, home) {
            (Some(of), _) => self.value(home, of, 0),
            (None, Home::Float(value, class)) => {
                self.load(home, 8).map(|_| self.notation.of_class(memory, value, class))
            }
            (None, Home::Register(value, width)) => {
                self.load(home, 8).map(|_| self.notation.value(memory, value, width))
            }
            (None, Home::Memory(object, offset)) => {
                let size = object.size.and_then(Term::value).map_or(8, |size| size.saturating_sub(offset));
                self.words(home, size)
            }
        }
    }

    /// Bytes of no known type: as one number if they are few, and else as a list of them.
    fn words(&self, home: Home, size: u64) -> Option<String> {
        let memory = &self.machine.state.memory;
        let is_of_longs = !matches!(home, Home::Memory(object, _) if object.alignment < 8);
        let bytes = match size {
            1 | 2 | 4 => size,
            _ if size.is_multiple_of(8) && is_of_longs => 8,
            _ if size.is_multiple_of(4) => 4,
            _ => 1,
        };
        let word = |index: u64| {
            Some(self.notation.value(memory, self.load(after(home, index * bytes), bytes)?, 8 * bytes as u8))
        };
        if size == bytes { word(0) } else { list(size / bytes, word) }
    }

    fn value(&self, home: Home, of: TypeId, depth: usize) -> Option<String> {
        let (own, memory) = (self.description.underlying(of)?, &self.machine.state.memory);
        let width = 8 * own.size.clamp(1, 8) as u8;
        match &own.form {
            _ if depth > DEEPEST => Some("...".into()),
            Form::Array(element, counts) => self.array(home, (*element)?, counts, depth),
            Form::Record { members, .. } => {
                let member =
                    |member: &Member| Some(format!(".{} = {}", member.name, self.member(home, member, depth)?));
                let members = Vec::from_iter(members.iter().filter_map(member));
                (!members.is_empty()).then(|| format!("{{{}}}", printable(&members.join(", "))))
            }
            Form::Slice { .. } => {
                let part = |at| Some(self.notation.value(memory, self.load(after(home, at), 8)?, 64));
                Some(format!("{{data = {}, len = {}}}", part(0)?, part(8)?))
            }
            Form::Tagged(variants) => {
                let tag = self.load(home, 4)?.term(self.machine.terms, 32);
                let Some(variant) = variants.iter().find(|own| tag.is(own.tag.into())) else {
                    return Some(format!("any variant of {}", own.spelling));
                };
                let held = &self.description.types[variant.of];
                let value = self.value(after(home, variant.offset), variant.of, depth + 1).filter(|_| held.size > 0);
                Some(value.map_or(held.spelling.clone(), |value| format!("{value}: {}", held.spelling)))
            }
            _ if own.size > 8 || matches!(own.form, Form::Opaque) => self.words(home, own.size),
            Form::Float => {
                let class = if own.size == 4 { Class::Single } else { Class::Double };
                Some(self.notation.of_class(memory, self.load(home, own.size)?, class))
            }
            form => {
                let value = self.load(home, own.size)?;
                let bits = value
                    .term(self.machine.terms, width)
                    .value()
                    .filter(|_| value.is_defined() && value.origin().as_object().is_none());
                let plain = match (form, bits) {
                    (Form::Pointer(_), Some(0)) => {
                        Some(if self.description.module.is_some() { "null" } else { "NULL" }.into())
                    }
                    (&Form::Pointer(Some(target)), _) if self.is_character(target) => {
                        self.pointee(value).and_then(|text| self.text(text, LONGEST_TEXT))
                    }
                    _ => bits.and_then(|bits| scalar(self.description, own, bits.into(), width.into())),
                };
                Some(plain.unwrap_or_else(|| self.notation.value(memory, value, width)))
            }
        }
    }

    fn member(&self, home: Home, member: &Member, depth: usize) -> Option<String> {
        let (home, terms) = (after(home, member.bit_offset / 8), self.machine.terms);
        let Some(width) = member.bit_width else { return self.value(home, member.of, depth + 1) };
        let shift = member.bit_offset % 8;
        let bytes = (shift + width).div_ceil(8).next_power_of_two().min(8);
        let word = terms.zext(self.load(home, bytes)?.term(terms, 8 * bytes as u8), 64);
        let bits =
            terms.and(terms.binary(crate::term::Op::LShr, word, Term::long(shift)), Term::long(mask(width as u8)));
        let own = self.description.underlying(member.of)?;
        let plain = bits.value().and_then(|bits| scalar(self.description, own, bits.into(), width));
        Some(plain.unwrap_or_else(|| self.notation.term(bits)))
    }

    fn is_character(&self, of: TypeId) -> bool {
        self.description.underlying(of).is_some_and(|own| matches!(own.form, Form::Character { .. }))
    }

    /// The string there, if it is known and ends within so many bytes.
    fn text(&self, home: Home, most: u64) -> Option<String> {
        let Home::Memory(object, offset) = home else { return None };
        let room = object.size.and_then(Term::value).map_or(most, |size| size.saturating_sub(offset).min(most));
        let byte = |at| self.load(after(home, at), 1)?.term(self.machine.terms, 8).value().map(|byte| byte as u8);
        let text = Vec::from_iter((0..room).map_while(|at| byte(at).filter(|&byte| byte != 0)));
        ((text.len() as u64) < room && byte(text.len() as u64) == Some(0)).then(|| string(&text))
    }

    fn array(&self, home: Home, element: TypeId, counts: &[u64], depth: usize) -> Option<String> {
        let Some((&count, inner)) = counts.split_first() else { return self.value(home, element, depth + 1) };
        let own = self.description.underlying(element)?;
        let stride = inner.iter().fold(own.size, |size, &count| size.saturating_mul(count));
        if inner.is_empty()
            && self.is_character(element)
            && let Some(text) = self.text(home, count)
        {
            return Some(text);
        }
        list(count, |index| self.array(after(home, index.saturating_mul(stride)), element, inner, depth))
    }
}

fn after(home: Home, distance: u64) -> Home {
    match home {
        Home::Memory(object, offset) => Home::Memory(object, offset.wrapping_add(distance)),
        _ if distance == 0 => home,
        _ => Home::Register(Value::UNDEFINED, 64),
    }
}

/// `None` if no element is set.
fn list(count: u64, element: impl Fn(u64) -> Option<String>) -> Option<String> {
    let elements = Vec::from_iter((0..count.min(MOST_ELEMENTS)).map(element));
    let parts =
        elements.iter().map(|own| own.as_deref().unwrap_or(UNKNOWN)).chain((count > MOST_ELEMENTS).then_some("..."));
    elements.iter().any(Option::is_some).then(|| format!("{{{}}}", Vec::from_iter(parts).join(", ")))
}
