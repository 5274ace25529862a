//! The inputs that a path has met so far.

use std::sync::Arc;

use super::rules::rules_of;
use super::{Input, InputKind, Pointee, Scope};
use crate::blocks::Blocks;
use crate::ir::{AbiType, Class};
use crate::list::List;
use crate::machine::{Component, Machine};
use crate::memory::{Content, Memory, ObjectId, Value};
use crate::outcome::{Assumption, Bound, OrEnd, Unit};
use crate::term::{NameId, Term};

#[derive(Clone, Default)]
pub struct Inputs {
    /// In the order in which the path met them.
    pub list: Blocks<Input>,
    /// Whether the program has itself put a `#` in a name.
    pub has_numbered_name: bool,
    /// Inputs before this one were read by an earlier function on the same path.
    pub reread_from: usize,
    /// The entry function's arguments, for a second function to be given the same.
    pub arguments: Vec<Value>,
    pub command_line: Vec<Value>,
    pub stage: Stage,
    /// In a proof, the part of the program that the path is in. It is in each name, so that no two parts share an input.
    pub epoch: usize,
    pub scope: Scope,
    /// Something that the path has made up, and that no caller may be able to pass.
    pub trusted: Option<Arc<str>>,
    /// In a concrete run, the bytes that the witness has for each input.
    pub given_bytes: List<(NameId, Content)>,
    /// In a concrete run, what the functions that are inputs have done.
    pub callbacks: List<Called>,
    /// The objects whose addresses the program has looked at, each with its [`InputId::Placement`].
    pub shifts: Vec<(ObjectId, Term)>,
    /// The calls of functions with no body, which are kept only to be compared.
    pub calls: List<UnknownCall>,
    /// For each input that such a call has stored, the offsets in it at which a pointer stayed.
    pub kept_pointers: List<(Box<str>, Box<[u64]>)>,
}

/// Which call the inputs are for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    /// The entry's, which is the only one.
    #[default]
    Alone,
    /// The entry's, on objects that earlier calls have made.
    Entry,
    /// One before or after the entry's.
    Setup,
}

impl Inputs {
    /// The input whose bytes an object holds.
    pub fn input_at(&self, object: ObjectId) -> Option<(&Input, &Pointee)> {
        self.list.iter().find_map(|input| Some(input).zip(input.pointee().filter(|pointee| pointee.object == object)))
    }
}

impl Component for Inputs {
    /// The two paths must have made the same inputs, although their objects may have grown differently.
    fn join(&self, other: &Inputs) -> Option<Inputs> {
        // The first two follow from the list, only a concrete run has the next two, and epochs never meet.
        let Inputs {
            has_numbered_name: _,
            command_line: _,
            given_bytes: _,
            callbacks: _,
            epoch: _,
            list,
            reread_from,
            arguments,
            stage,
            scope,
            trusted,
            shifts,
            calls,
            kept_pointers,
        } = self;
        let is_alike = (reread_from, arguments, stage, scope)
            == (&other.reread_from, &other.arguments, &other.stage, &other.scope)
            && (trusted, shifts, list.len()) == (&other.trusted, &other.shifts, other.list.len())
            && calls.is(&other.calls)
            && kept_pointers.is(&other.kept_pointers);
        let mut joined = is_alike.then(|| self.clone())?;
        for (input, other) in joined.list.iter_mut().zip(other.list.iter()) {
            match (&mut input.kind, &other.kind) {
                _ if (&input.id, input.name) != (&other.id, other.name) => return None,
                (InputKind::Object(pointee), InputKind::Object(other)) => pointee.join(other)?,
                (kind, other) if kind == other => {}
                _ => return None,
            }
        }
        Some(joined)
    }

    /// A round may ask for new numbers and bytes, which the next round asks for anew.
    fn repeats(&self, head: &Inputs) -> bool {
        // A shift is such a number.
        let Inputs {
            has_numbered_name: _,
            given_bytes: _,
            callbacks: _,
            shifts: _,
            epoch: _,
            list,
            reread_from,
            arguments,
            command_line,
            stage,
            scope,
            trusted,
            calls,
            kept_pointers,
        } = self;
        let is_plain = |input: &Input| matches!(input.kind, InputKind::Scalar { .. } | InputKind::Bytes { .. });
        list.iter().take(head.list.len()).eq(head.list.iter())
            && list.range(head.list.len()..list.len()).all(is_plain)
            && (reread_from, arguments, command_line) == (&head.reread_from, &head.arguments, &head.command_line)
            && (stage, scope, trusted) == (&head.stage, &head.scope, &head.trusted)
            && calls.is(&head.calls)
            && kept_pointers.is(&head.kept_pointers)
    }

    fn share_with(&self, earlier: &Inputs) -> Inputs {
        Inputs { calls: earlier.calls.clone(), ..self.clone() }
    }
}

/// One call of a function that is an input.
pub struct Called {
    pub callback: ObjectId,
    /// That of the input which it returned.
    pub name: Arc<str>,
    /// The class of each; `None` for an aggregate.
    pub arguments: Vec<Option<Class>>,
    /// The position of each argument that it stored through, and the name of the input stored.
    pub stores: Vec<(usize, String)>,
    pub result: Option<(AbiType, Value)>,
}

/// A call of a function with no body.
pub struct UnknownCall {
    pub name: Arc<str>,
    /// Each with whether it is an aggregate, of which the function gets a copy.
    pub arguments: Vec<(Class, Value, bool)>,
    /// As the function found it.
    pub memory: Memory,
}

pub fn input_named<'m>(machine: &'m Machine, name: NameId) -> Option<&'m Input> {
    machine.state.get::<Inputs>().list.iter().find(|input| input.name == name)
}

pub fn pointees<'m>(machine: &'m Machine) -> impl Iterator<Item = &'m Pointee> {
    machine.state.get::<Inputs>().list.iter().filter_map(|input| input.pointee())
}

pub fn pointee_of<'m>(machine: &'m Machine, id: ObjectId) -> &'m Pointee {
    machine.state.get::<Inputs>().input_at(id).expect("only inputs lack a size").1
}

pub fn pointee_mut<'m>(machine: &'m mut Machine, id: ObjectId) -> &'m mut Pointee {
    let found = machine.state.get_mut::<Inputs>().list.iter_mut().find_map(|input| match &mut input.kind {
        InputKind::Object(pointee) if pointee.object == id => Some(pointee),
        _ => None,
    });
    found.expect("only inputs lack a size")
}

/// The offsets that accesses may have reached in the input object at `base`.
pub fn greatest_reach(machine: &Machine, base: u64) -> std::ops::Range<i64> {
    let pointee = pointees(machine).find(|pointee| pointee.base == base).expect("only inputs lack a size");
    pointee.reached.start.min(pointee.reachable.start)..pointee.reached.end.max(pointee.reachable.end)
}

pub fn scope_of(machine: &Machine) -> Scope {
    machine.state.get::<Inputs>().scope
}

/// Parks the part of the path that is not `within` a bound, if that may be raised.
pub fn park_beyond(machine: &mut Machine, within: Term, bound: Bound) {
    if machine.parking.accepts(bound)
        && rules_of(machine).may_raise(bound)
        && scope_of(machine).raised(bound, rules_of(machine)).is_some()
    {
        machine.park_unless(within, bound);
    }
}

/// As [`Machine::presume`], for an input that is taken to have at most `length` elements.
pub fn presume_short(machine: &mut Machine, is_short: Term, length: u64) -> OrEnd<bool> {
    park_beyond(machine, is_short, Bound::Length);
    machine.presume(is_short, length_cut(machine, length, 1))
}

/// The note that an input was cut after so many elements of this size.
pub fn length_cut(machine: &Machine, length: u64, element_size: u64) -> Assumption {
    let rules = rules_of(machine);
    match length < rules.max_length && length == rules.setup_length() {
        true => Assumption::SetupLength(length),
        false => Assumption::Length(length, if element_size == 1 { Unit::Byte } else { Unit::Element }),
    }
}
