//! A sequence as plain data: what has been called, what the caller holds, and what is left to do.

use std::sync::Arc;

use crate::harness::{Product, Subject};
use crate::inputs::InputId;
use crate::machine::Component;
use crate::memory::{Content, Memory, Value};

/// Whoever calls the entry. It makes other calls too if it has a sequence.
#[derive(Clone, Default)]
pub struct Caller {
    pub sequence: Option<Arc<Sequence>>,
}

impl Component for Caller {
    fn join(&self, other: &Caller) -> Option<Caller> {
        self.repeats(other).then(|| self.clone())
    }

    fn repeats(&self, head: &Caller) -> bool {
        let Caller { sequence } = self;
        sequence.as_ref().map(Arc::as_ptr) == head.sequence.as_ref().map(Arc::as_ptr)
    }

    fn share_with(&self, _: &Caller) -> Caller {
        self.clone()
    }
}

#[derive(Clone, Default)]
pub struct Sequence {
    /// The last is in progress.
    pub steps: Vec<Step>,
    pub held: Vec<Held>,
    /// The last comes first.
    pub(super) agenda: Vec<Task>,
    /// As the last step found it.
    pub before: Option<Memory>,
    /// What calls have returned, which the caller could still free.
    pub(super) results: Vec<Value>,
    pub(super) entry_result: Option<Value>,
    pub(super) changes: u32,
    pub(super) choices: u32,
    /// How many of the steps belong to the calls that change globals, once those are over.
    pub(super) earlier_steps: Option<usize>,
    /// The latest choices, which are not yet among the inputs.
    pub(super) new_choices: Vec<(InputId, u64)>,
    /// The blocks that are yet to be allocated, each for a held object.
    pub(super) new_blocks: Vec<(usize, Content)>,
}

/// A variable of the caller's.
#[derive(Clone)]
pub struct Held {
    /// The parameter that it was made for.
    pub subject: Arc<Subject>,
    /// Its address, if it is a struct itself.
    pub value: Value,
    /// For a struct, its size and whether it starts as zeros.
    pub block: Option<(u64, bool)>,
    /// Whether it is the caller's to destroy, and no view of another object.
    pub(super) is_owned: bool,
    pub(super) standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The entry takes it.
    Main,
    /// A main object is made from it.
    Ingredient,
    /// Another call takes it, and may keep it.
    Spare,
}

#[derive(Clone, PartialEq)]
pub struct Step {
    pub function: u32,
    pub purpose: Purpose,
    /// For each of the IL's parameters.
    pub operands: Vec<Operand>,
    /// The held object that its result is assigned to.
    pub assigns: Option<usize>,
    /// For each of its subjects, the held object; `None` for null.
    pub(super) subjects: Vec<Option<usize>>,
    pub(super) makes: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Make(Product),
    /// Finds an object that another holds.
    Find,
    /// Changes a global.
    Earlier,
    Change,
    Entry,
    Destroy,
}

#[derive(Clone, PartialEq)]
pub enum Operand {
    /// With the name of its input.
    Input(Arc<str>, Value),
    Null,
    /// The address of a held object.
    Held(usize),
    /// The eight bytes at an offset in a held object, which is passed by value.
    Piece(usize, u64),
    /// The address of a held pointer, which the call sets.
    Output(usize),
}

#[derive(Clone, PartialEq)]
pub enum Task {
    /// It lacks the objects for some of its subjects, and its operands.
    Call(Step),
    /// Any number of calls that change a held object.
    Change(usize),
    /// Any number of calls that change globals.
    Earlier,
}

impl Purpose {
    pub(super) fn is_change(self) -> bool {
        matches!(self, Purpose::Earlier | Purpose::Change)
    }
}

impl Sequence {
    /// The two parts of a sequence are numbered apart, so either can be changed in a witness without the other.
    pub(super) fn next_choice(&self) -> InputId {
        if self.earlier_steps.is_some() {
            InputId::Choice(self.choices + 1)
        } else {
            InputId::EarlierChoice(self.choices + 1)
        }
    }

    /// The number of the next call within its part.
    pub(super) fn next_number(&self) -> usize {
        self.steps.len() + 1 - self.earlier_steps.unwrap_or(0)
    }
}

impl Step {
    pub(super) fn new(function: u32, purpose: Purpose, subjects: Vec<Option<usize>>, makes: Option<usize>) -> Step {
        Step { function, purpose, operands: Vec::new(), assigns: None, subjects, makes }
    }

    /// The entry's call, where there is no sequence.
    pub fn alone(function: u32, operands: Vec<Operand>) -> Step {
        Step { operands, ..Step::new(function, Purpose::Entry, Vec::new(), None) }
    }

    pub fn passes_null(&self) -> bool {
        self.subjects.contains(&None)
    }
}
