//! What the source's types say of an input, for the rules of C that a caller must keep.

use super::{Bound, Input, InputId, InputKind};
use crate::harness::{LayoutId, TypeRef};
use crate::machine::Machine;
use crate::memory::ObjectId;
use crate::source::description::Form;
use crate::term::Term;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bytes {
    Constant,
    Writable,
}

impl Machine<'_> {
    /// The type of what an input object holds.
    pub(in crate::machine) fn element_type(&self, id: ObjectId) -> Option<TypeRef> {
        match self.element(self.promise_of(id)?)? {
            LayoutId::Type(of) => Some(of),
            _ => None,
        }
    }

    /// What the object holds, if it is the target of a parameter that C declares as a pointer to characters.
    pub(super) fn byte_parameter(&self, id: ObjectId) -> Option<Bytes> {
        let is_parameter = matches!(self.promise_of(id)?.layout, LayoutId::Parameters(_));
        let of = self.element_type(id).filter(|_| is_parameter)?;
        let description = self.image.program.sources.description(of.file);
        let is_bytes = matches!(description.underlying(of.id)?.form, Form::Character { .. });
        (is_bytes && description.module.is_none())
            .then(|| if description.is_constant(of.id) { Bytes::Constant } else { Bytes::Writable })
    }

    /// The size of a live object, unless it is an input that is as large as the code needs.
    pub fn end_of(&self, id: ObjectId) -> Option<Term> {
        self.object(id).size.or_else(|| match self.pointee(id).bound {
            Bound::Bytes(size) => Some(size),
            Bound::None | Bound::String { .. } => None,
        })
    }

    /// Whether an input is bytes that may be anything, and not a value of some type.
    pub(in crate::machine) fn holds_outside_bytes(&self, input: &Input) -> bool {
        matches!(input.id, InputId::Stdin | InputId::Argument(_))
            || self.is_fuzzer_data(input.name)
            || input.pointee().is_some_and(|pointee| self.byte_parameter(pointee.object).is_some())
    }

    /// Whether the term is read from an input that stands for a value of some type, which may not be known.
    pub fn is_from_untyped_input(&self, term: Term) -> bool {
        let terms = self.terms;
        let variables = terms.variables(&[term]).into_iter();
        let mut inputs = variables.filter_map(|variable| self.input(terms.variable(variable)?.0));
        inputs.any(|input| !matches!(input.kind, InputKind::Scalar { .. }) && !self.holds_outside_bytes(input))
    }
}
