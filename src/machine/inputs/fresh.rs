//! Making inputs. In a concrete run each takes the value that the witness has under its name.

use super::{Input, InputId, InputKind, numbered};
use crate::ir::Class;
use crate::machine::{Frame, Intent, Machine, OrEnd};
use crate::memory::{Background, Content, Offsets, Value};
use crate::term::{NameId, Term};

impl Machine<'_> {
    pub(super) fn input(&self, name: NameId) -> Option<&Input> {
        self.state.world.inputs.iter().find(|input| input.name == name)
    }

    /// The name that the next input with this identity gets.
    pub fn next_name(&self, id: &InputId) -> NameId {
        let (terms, world) = (self.terms, &self.state.world);
        let mut plain = id.plain_name(terms, self.image.entry());
        match id {
            InputId::Parameter(_) | InputId::Pointee { .. } | InputId::Choice(_) | InputId::Unique(_) => {
                return terms.intern_name(&plain);
            }
            InputId::Named(_) if self.could_name_pointee(&plain) => plain = format!("'{plain}'"),
            _ => {}
        }
        // A loop may ask for a great many, so the last one's number is read where nothing else can have the next.
        let number =
            |input: &Input| terms.name(input.name).strip_prefix(&plain)?.strip_prefix('#')?.parse::<usize>().ok();
        if world.reread_from == 0
            && !world.has_numbered_name
            && let Some(last) = world.inputs.iter().rev().find_map(number)
        {
            return terms.intern_name(&numbered(&plain, last, |_| false));
        }
        // The second of two compared functions is given the first one's inputs again.
        let (first, own) = world.inputs.split_at(world.reread_from);
        let repeats = own.iter().filter(|input| input.id == *id).count();
        if let Some(same) = first.iter().filter(|input| input.id == *id).nth(repeats) {
            return same.name;
        }
        let is_new = |input: &&Input| first.iter().all(|earlier| earlier.name != input.name);
        let names = || first.iter().chain(own.iter().filter(is_new)).map(|input| &**terms.name(input.name));
        let rests = names().filter_map(|name| name.strip_prefix(&plain));
        let namesakes = rests.filter(|rest| rest.is_empty() || rest.starts_with('#')).count();
        terms.intern_name(&numbered(&plain, namesakes, |wanted| names().any(|name| name == wanted)))
    }

    /// An object's name follows from its pointer's, so it cannot give way to a name that came first.
    fn could_name_pointee(&self, name: &str) -> bool {
        let mut roots = self.state.world.inputs.iter().filter(|input| input.maker.is_none());
        (name.starts_with('*') || name.ends_with(super::witness::BEFORE))
            && (name.contains(":result") || roots.any(|root| name.contains(&**self.terms.name(root.name))))
    }

    pub(in crate::machine) fn register(&mut self, id: InputId, name: NameId, kind: InputKind) {
        let maker = self.state.frames.last().map(Frame::site);
        let holds_pointers = matches!(kind, InputKind::Object(_));
        self.state.world_mut().has_numbered_name |=
            matches!(&id, InputId::Named(own) | InputId::Unique(own) if own.contains('#'));
        self.state.world_mut().inputs.push(Input { id, name, kind, holds_pointers, maker, promise: None });
    }

    pub(in crate::machine) fn reserve_name(&mut self, id: InputId) {
        self.register(id.clone(), self.next_name(&id), InputKind::Reserved);
    }

    /// In a concrete run, the size of the next input with this identity, if the witness has one.
    pub(in crate::machine) fn given_size(&self, id: &InputId) -> Option<u64> {
        self.given?.size(self.terms.name(self.next_name(id)))
    }

    pub fn scalar_term(&self, name: NameId, width: u8) -> Term {
        match self.given {
            Some(witness) => {
                Term::constant(witness.number_near(self.terms.name(name), self.state.world.inputs.len()), width)
            }
            None => self.terms.scalar_variable(name, width),
        }
    }

    /// The one input with this identity, made if the path lacks it.
    pub fn single_scalar(&mut self, id: InputId, width: u8) -> Term {
        match self.state.world.inputs.iter().find(|input| input.id == id) {
            Some(input) => self.scalar_term(input.name, width),
            None => self.add_scalar(id, width, false),
        }
    }

    pub(super) fn add_scalar(&mut self, id: InputId, width: u8, is_float: bool) -> Term {
        let name = self.next_name(&id);
        let value = self.scalar_term(name, width);
        self.register(id, name, InputKind::Scalar { value, is_float });
        value
    }

    /// A new unconstrained input. This changes the state, so no decision may follow.
    pub fn fresh(&mut self, name: &str, width: u8, is_float: bool) -> Term {
        self.mutated = true;
        self.add_scalar(InputId::Named(name.into()), width, is_float)
    }

    /// A new scalar that gets an object if it is used as a pointer. No decision may follow.
    pub fn fresh_value(&mut self, id: InputId, class: Class) -> OrEnd<Value> {
        self.mutated = true;
        let value = self.add_scalar(id, class.bits(), class.is_float());
        let input = self.state.world_mut().inputs.last_mut().expect("just added");
        input.holds_pointers = class == Class::Long;
        let pointee = InputId::Pointee { holder: input.name, field: None };
        value.value().map_or(Ok(value.into()), |address| self.given_pointer(pointee, address))
    }

    /// Forks on a new input that says whether a function succeeds. It must be the last decision.
    pub fn succeeds(&mut self, function: &'static str) -> OrEnd<bool> {
        let fails = self.scalar_term(self.next_name(&InputId::Failure(function)), 8);
        let succeeds = self.decide(self.terms.equals(fails, 0))?;
        self.mutated = true;
        self.add_scalar(InputId::Failure(function), 8, false);
        Ok(succeeds)
    }

    /// What an input holds before it is written.
    pub(in crate::machine) fn input_content(&self, name: NameId) -> Content {
        let Some(witness) = self.given else {
            return Background::Input(name).into();
        };
        let mut content = Content::from(Background::Zero);
        let (start, bytes) = witness.bytes(self.terms.name(name));
        content.store_bytes(start as u64, &bytes);
        content
    }

    /// New unconstrained bytes. This changes the state, so no decision may follow.
    pub fn fresh_bytes(&mut self, id: InputId, size: Term) -> Content {
        self.mutated = true;
        let name = self.next_name(&id);
        self.register(id, name, InputKind::Bytes { size });
        self.input_content(name)
    }

    /// As [`Machine::fresh_bytes`], but a long in them gets an object if it is used as a pointer.
    pub(in crate::machine) fn fresh_structure(&mut self, id: InputId, size: Term) -> OrEnd<Content> {
        let (name, mut content) = (self.next_name(&id), self.fresh_bytes(id, size));
        self.state.world_mut().inputs.last_mut().expect("just added").holds_pointers = true;
        for field in self.given.map(|witness| witness.fields(self.terms.name(name))).unwrap_or_default() {
            let address = content.load(self.terms, field as u64, 8).map_or(0, |value| value.bits);
            let pointer = self.given_pointer(InputId::Pointee { holder: name, field: Some(field) }, address)?;
            content.store(self.terms, field as u64, 8, pointer);
        }
        Ok(content)
    }

    pub fn make_symbolic(&mut self, address: Value, size: Term, name: &str) -> OrEnd<()> {
        let place = self.locate_range(address, size, Intent::Write)?;
        let content = self.fresh_bytes(InputId::Named(name.into()), size);
        match place {
            Some(place) if self.is_whole_object(place, size) => *self.content_mut(place.object) = content,
            Some(place) => self.copy_from(place, (&content, Offsets::exactly(0)), place.most, size, place.most)?,
            None => {}
        }
        Ok(())
    }
}
