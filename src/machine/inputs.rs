//! The inputs of a path. Each is named by where it came from, so a witness can be given back.

use super::{Intent, Machine, OrEnd};
use crate::ir::Class;
use crate::memory::{Background, Content, ObjectId, Offsets, Site, Value};
use crate::term::{NameId, Term};

#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    pub name: NameId,
    pub kind: InputKind,
    /// Whether a long in it gets an object when it is used as an address.
    pub holds_pointers: bool,
    /// The instruction that made it, unless the path started with it.
    pub maker: Option<Site>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum InputKind {
    Scalar {
        value: Term,
        is_float: bool,
    },
    /// Bytes that a harness, or the library, made symbolic.
    Bytes {
        size: Term,
    },
    /// Memory that the caller owns.
    Object(Box<Pointee>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pointee {
    pub object: ObjectId,
    pub base: u64,
    /// The input that points here, if the object was made on demand.
    pub pointer: Option<Term>,
    /// `None` if it grows to fit.
    pub size: Option<Term>,
    /// Bytes at its end that are not inputs, such as a string's terminator.
    pub suffix: Vec<u8>,
    /// The offsets of the fields that lead here from a parameter.
    pub route: Vec<i64>,
    /// The concrete offsets that were reached.
    pub reached: std::ops::Range<i64>,
    /// The offset and length of each symbolic access.
    pub reached_symbolically: Vec<(Term, Term)>,
    /// The offsets that those may reach.
    pub reachable: std::ops::Range<i64>,
    pub stretches: Vec<Stretch>,
    pub scanning: Option<super::walk::Scanning>,
}

/// How often one instruction has lengthened an object because of a branch on an input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stretch {
    pub site: Site,
    /// Of its latest access.
    pub offset: i64,
    pub count: u64,
    pub decisions: usize,
    pub frames: usize,
}

impl Input {
    pub fn pointee(&self) -> Option<&Pointee> {
        match &self.kind {
            InputKind::Object(pointee) => Some(pointee),
            _ => None,
        }
    }
}

impl Machine<'_> {
    pub fn input(&self, name: NameId) -> Option<&Input> {
        self.state.world.inputs.iter().find(|input| input.name == name)
    }

    /// The name, numbered if this path has used it before.
    fn unused_name(&self, name: &str) -> NameId {
        let inputs = &self.state.world.inputs;
        let is_namesake = |input: &&Input| {
            let rest = self.terms.name(input.name).strip_prefix(name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
        };
        let numbered = |number: usize| match number {
            1 => self.terms.intern_name(name),
            _ => self.terms.intern_name(&format!("{name}#{number}")),
        };
        // The second of two compared functions is given the first one's inputs again.
        let taken = &inputs[self.state.world.reread_from..];
        let earlier = taken.iter().filter(is_namesake).count();
        let mut names = (earlier + 1..).map(numbered);
        names.find(|&name| taken.iter().all(|input| input.name != name)).expect("numbers do not run out")
    }

    pub(super) fn register(&mut self, name: NameId, kind: InputKind, holds_pointers: bool) {
        let maker = self.state.frames.last().map(super::Frame::site);
        self.state.world_mut().inputs.push(Input { name, kind, holds_pointers, maker });
    }

    pub fn scalar_term(&self, name: NameId, width: u8) -> Term {
        match self.given {
            Some(witness) => Term::constant(witness.number(self.terms.name(name)), width),
            None => self.terms.scalar_variable(name, width),
        }
    }

    /// The input of this name, made if the path lacks it.
    pub fn named_scalar(&mut self, name: &str, width: u8) -> Term {
        let name = self.terms.intern_name(name);
        let value = self.scalar_term(name, width);
        if self.input(name).is_none() {
            self.register(name, InputKind::Scalar { value, is_float: false }, false);
        }
        value
    }

    /// A new unconstrained input. This changes the state, so no decision may follow.
    pub fn fresh(&mut self, name: &str, width: u8, is_float: bool) -> Term {
        self.mutated = true;
        let name = self.unused_name(name);
        let value = self.scalar_term(name, width);
        self.register(name, InputKind::Scalar { value, is_float }, false);
        value
    }

    /// What a function that is not modelled returns; as a pointer it gets an object on demand.
    pub fn fresh_result(&mut self, name: &str, class: Class) -> OrEnd<Value> {
        self.mutated = true;
        self.parameter(self.unused_name(name), class)
    }

    /// A scalar that may be a pointer.
    pub(super) fn parameter(&mut self, name: NameId, class: Class) -> OrEnd<Value> {
        let value = self.scalar_term(name, class.bits());
        self.register(name, InputKind::Scalar { value, is_float: class.is_float() }, class == Class::Long);
        match value.value() {
            Some(address) => self.given_pointer(&format!("*{}", self.terms.name(name)), address),
            None => Ok(value.into()),
        }
    }

    /// Forks on a new input that says whether something succeeds. It must be the last decision.
    pub fn choose(&mut self, name: &str) -> OrEnd<bool> {
        let name = self.unused_name(&format!("{name}:fails"));
        let value = self.scalar_term(name, 8);
        let succeeds = self.decide(self.terms.equals(value, 0))?;
        self.mutated = true;
        self.register(name, InputKind::Scalar { value, is_float: false }, false);
        Ok(succeeds)
    }

    /// What an input holds before it is written.
    pub(super) fn input_content(&self, name: NameId) -> Content {
        let Some(witness) = self.given else {
            return Background::Input(name).into();
        };
        let mut content = Content::from(Background::Zero);
        let (start, bytes) = witness.bytes(self.terms.name(name));
        content.store_bytes(start as u64, &bytes);
        content
    }

    /// New unconstrained bytes. This changes the state, so no decision may follow.
    pub fn fresh_bytes(&mut self, name: &str, size: Term) -> Content {
        self.mutated = true;
        let name = self.unused_name(name);
        self.register(name, InputKind::Bytes { size }, false);
        self.input_content(name)
    }

    pub fn make_symbolic(&mut self, address: Value, size: Term, name: &str) -> OrEnd<()> {
        let place = self.locate_range(address, size, Intent::Write)?;
        let content = self.fresh_bytes(name, size);
        match place {
            Some(place) if self.is_whole_object(place, size) => *self.content_mut(place.object) = content,
            Some(place) => self.copy_from(place, (&content, Offsets::exactly(0)), place.most, size, place.most)?,
            None => {}
        }
        Ok(())
    }
}
