//! A term that carries its arena and the names of its inputs, for use outside a run.

use std::fmt;
use std::sync::Arc;

use crate::error::Error;
use crate::solver::Solver;
use crate::term::{Arena, Op, Term, Terms};

/// A value of 1 to 64 bits that may depend on inputs. A condition has one bit, and a float is its
/// bit pattern. It displays in a C-like notation.
///
/// Expressions are rewritten as they are made, so each method gives a simplified one.
#[derive(Clone)]
pub struct Expression {
    pub(crate) term: Term,
    pub(crate) is_float: bool,
    pub(crate) scope: Arc<Scope>,
}

pub struct Scope {
    pub arena: Arc<Arena>,
    /// Each parameter's full name, and the one that is shown.
    pub short_names: Vec<(String, String)>,
}

impl Scope {
    pub fn terms(&self) -> Terms {
        Terms::brief(self.arena.clone())
    }

    pub fn expression(self: &Arc<Self>, term: Term, is_float: bool) -> Expression {
        Expression { term, is_float, scope: self.clone() }
    }

    /// Shortens the parameter in a name such as `*(*f:list+8)[0]`.
    pub fn shorten(&self, name: String) -> String {
        let (stars, rest) = name.split_at(name.len() - name.trim_start_matches(['*', '(']).len());
        let shortened = self.short_names.iter().find_map(|(full, short)| {
            let after = rest.strip_prefix(full)?;
            (after.is_empty() || after.starts_with(['[', '+', '-'])).then(|| format!("{stars}{short}{after}"))
        });
        shortened.unwrap_or(name)
    }
}

/// An operation on two expressions of one width. It wraps; a comparison gives one bit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    Equal,
    NotEqual,
    SignedLess,
    UnsignedLess,
}

impl Expression {
    /// In bits.
    pub fn width(&self) -> u8 {
        self.term.width()
    }

    /// Its bits, if it depends on no input.
    pub fn value(&self) -> Option<u64> {
        self.term.value()
    }

    /// The inputs that it depends on, sorted. Each byte of a buffer is one, such as `*p[3]`.
    pub fn inputs(&self) -> Vec<String> {
        let terms = self.scope.terms();
        let mut names: Vec<_> = terms.variables(&[self.term]).iter().map(|&input| self.name(&terms, input)).collect();
        names.sort_unstable();
        names
    }

    fn name(&self, terms: &Terms, variable: Term) -> String {
        self.scope.shorten(terms.variable_name(variable))
    }

    /// A constant of this width.
    pub fn constant(&self, bits: u64) -> Expression {
        self.scope.expression(self.term.like(bits), self.is_float)
    }

    /// Gives an input a value, cut to its width. An input that does not occur changes nothing.
    pub fn bind(&self, input: &str, bits: u64) -> Expression {
        self.rebuilt(input, |_, variable| variable.like(bits))
    }

    /// Puts another expression in an input's place, cut or sign-extended to its width. The other
    /// may come from any summary, which composes two functions.
    pub fn substitute(&self, input: &str, other: &Expression) -> Expression {
        self.rebuilt(input, |terms, variable| terms.sext(other.term_in(terms), variable.width()))
    }

    fn rebuilt(&self, input: &str, replacement: impl Fn(&Terms, Term) -> Term) -> Expression {
        let terms = self.scope.terms();
        let is_named = |node: Term| self.name(&terms, node) == input || terms.variable_name(node) == input;
        let replace = |node: Term| terms.variable(node).filter(|_| is_named(node)).map(|_| replacement(&terms, node));
        Expression { term: terms.substitute(self.term, replace), ..self.clone() }
    }

    /// Goes beyond rewriting: folds each condition that a solver quickly finds always true or false.
    pub fn simplify(&self) -> Expression {
        Expression { term: Solver::fold_conditions(&self.scope.terms(), self.term), ..self.clone() }
    }

    /// Its bits on the given inputs, or an error that names one which is missing.
    pub fn evaluate(&self, inputs: &[(&str, u64)]) -> Result<u64, Error> {
        let bound = inputs.iter().fold(self.clone(), |bound, &(input, bits)| bound.bind(input, bits));
        bound.value().ok_or_else(|| Error::new(format!("no value was given for `{}`", bound.inputs()[0])))
    }

    /// `self OPERATOR other`, where the other is cut or sign-extended to this width.
    pub fn apply(&self, operator: Operator, other: &Expression) -> Expression {
        let terms = self.scope.terms();
        let op = match operator {
            Operator::Add => Op::Add,
            Operator::Subtract => Op::Sub,
            Operator::Multiply => Op::Mul,
            Operator::And => Op::And,
            Operator::Or => Op::Or,
            Operator::Xor => Op::Xor,
            Operator::Equal | Operator::NotEqual => Op::Eq,
            Operator::SignedLess => Op::SLt,
            Operator::UnsignedLess => Op::ULt,
        };
        let term = terms.binary(op, self.term, terms.sext(other.term_in(&terms), self.width()));
        self.scope.expression(if operator == Operator::NotEqual { terms.not(term) } else { term }, false)
    }

    /// In SMT-LIB 2 syntax, with the inputs under their full names, such as `|f:x|`.
    pub fn to_smt(&self) -> String {
        self.scope.terms().to_smt(self.term, usize::MAX)
    }

    pub(crate) fn term_in(&self, terms: &Terms) -> Term {
        match Arc::ptr_eq(terms.arena(), &self.scope.arena) {
            true => self.term,
            false => terms.import(&self.scope.terms(), self.term),
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = |name: String| crate::source::printable(&self.scope.shorten(name)).into_owned();
        out.write_str(&self.scope.terms().to_infix_as(self.term, self.is_float, &name))
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Expression({self})")
    }
}
