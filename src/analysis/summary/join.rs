//! Joins the paths of a function into one expression for each thing that it does.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::case::{Case, End};
use super::cells;
use super::tree::Tree;
use crate::expression::{Expression, Scope};
use crate::machine::Image;
use crate::outcome::FaultKind;
use crate::record::{self, Location, Outcome, Report};
use crate::solver::Solver;
use crate::term::{Term, Terms};

/// What a function does, for all inputs at once.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Summary {
    /// The scalar inputs that were left free.
    pub inputs: Vec<Expression>,
    /// The scalar that it returns, where it does return.
    pub result: Option<Expression>,
    /// What it leaves in memory when it returns, an aggregate result included.
    pub writes: Vec<Write>,
    /// The ways in which it does not return.
    pub stops: Vec<Stop>,
    /// The inputs that all this holds for: those that no assumption or gap left out.
    pub domain: Expression,
    /// The verdict, with a witness for each fault.
    pub report: Report,
}

/// The final value of some bytes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Write {
    /// `*p` for what an input points to, `$name` for a global, `result`, or a heap block's `*ADDRESS`.
    pub object: String,
    /// In bytes.
    pub offset: i64,
    /// As wide as the bytes.
    pub value: Expression,
}

/// An end other than a return.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Stop {
    /// A halt, an exit or a fault.
    pub outcome: Outcome,
    /// For a fault.
    pub fault: Option<FaultKind>,
    /// The instruction.
    pub location: Location,
    /// For an exit.
    pub status: Option<Expression>,
    /// The inputs that lead here.
    pub condition: Expression,
}

impl Summary {
    /// The free input of this name.
    pub fn input(&self, name: &str) -> Option<&Expression> {
        self.inputs.iter().find(|input| input.inputs() == [name])
    }

    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let stops = self.stops.iter().flat_map(|stop| stop.status.iter().chain([&stop.condition]));
        self.result.iter().chain(self.writes.iter().map(|write| &write.value)).chain(stops).chain([&self.domain])
    }
}

pub fn join(image: &Image, cases: &[Case], mut report: Report) -> Summary {
    let terms = &Terms::new(image.arena.clone());
    let function = image.entry();
    let inputs: IndexMap<Term, bool> = cases.iter().flat_map(|case| case.scalars.iter().copied()).collect();
    let scope = Arc::new(Scope { arena: image.arena.clone(), short_names: short_names(function, cases) });
    let tree = Tree::new(terms, cases.iter().map(|case| &case.constraints[..]));
    let condition = |holds: &dyn Fn(&Case) -> bool| {
        scope.expression(Solver::fold_conditions(terms, tree.condition(|at| holds(&cases[at]))), false)
    };

    let returns_float = function.returns.as_ref().is_some_and(|abi| abi.class().is_float());
    let result = tree.value(|at| cases[at].value.filter(|_| cases[at].end.is_none()));
    let mut writes = Vec::new();
    match cells::written(terms, cases) {
        Ok(written) => writes.extend(written.iter().filter_map(|cell| {
            let value = scope.expression(tree.value(|at| cell.values[at])?, false);
            Some(Write { object: scope.shorten(cell.object.clone()), offset: cell.offset, value })
        })),
        Err(object) => report.add_gap(record::Gap {
            up_to: None,
            reason: crate::outcome::Limit::TermDepth.code().into(),
            message: format!("too much of `{object}` may be written, so no write is shown"),
            location: Some(Location::of_function(&image.program, function)),
        }),
    }
    let ends: IndexSet<End> = cases.iter().filter_map(|case| case.end).collect();
    let stop = |end: End| {
        let status = tree.value(|at| cases[at].value.filter(|_| cases[at].end == Some(end)));
        Stop {
            outcome: end.outcome,
            fault: end.fault,
            location: Location::new(image, end.site),
            status: status.map(|status| scope.expression(status, false)),
            condition: condition(&|case| case.end == Some(end)),
        }
    };
    Summary {
        inputs: inputs.into_iter().map(|(input, is_float)| scope.expression(input, is_float)).collect(),
        result: result.map(|result| scope.expression(result, returns_float)),
        writes,
        stops: ends.into_iter().map(stop).collect(),
        domain: condition(&|_| true),
        report,
    }
}

/// A parameter loses its function's name, unless a harness has used what would be left.
fn short_names(function: &crate::ir::Function, cases: &[Case]) -> Vec<(String, String)> {
    let names = function.parameters.iter().enumerate().map(|(position, (_, temp))| {
        let name = &function.temporaries[temp.0 as usize].name;
        // cproc's parameters have only numbers for names.
        let short = if name.starts_with('.') { format!("arg{}", position + 1) } else { name.to_string() };
        (format!("{}:{name}", function.name), short)
    });
    names.filter(|(_, short)| cases.iter().flat_map(|case| &case.names).all(|name| **name != **short)).collect()
}
