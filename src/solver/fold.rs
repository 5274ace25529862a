//! Questions about a term by itself, away from any path.

use super::search::Depth;
use super::{Limits, PathCondition, Side, Solver, ranges};
use crate::term::{Bounds, Term, TermMap, Terms};

/// Past this, only the term itself is asked about.
const MOST_NODES: usize = 400;

impl Solver {
    /// Replaces each condition in the term that is quickly found always true or always false.
    pub fn fold_conditions(terms: &Terms, root: Term) -> Term {
        let mut solver = Solver::with_depth(Limits::default(), Depth::SmallCircuit);
        let mut nodes = terms.postorder(&[root], |_| false);
        if nodes.len() > MOST_NODES {
            nodes = vec![root];
        }
        let decided = |node: Term| match solver.split(terms, &PathCondition::default(), node) {
            [Side::Infeasible, _] => Some((node, Term::FALSE)),
            [_, Side::Infeasible] => Some((node, Term::TRUE)),
            _ => None,
        };
        let constants: TermMap<Term> = nodes.into_iter().filter(|node| node.width() == 1).filter_map(decided).collect();
        terms.substitute(root, |node| constants.get(&node).copied())
    }

    /// Bounds on the term wherever the condition holds.
    pub fn bounds_given(terms: &Terms, condition: Term, term: Term) -> Bounds {
        ranges::of_term(terms, [condition].into_iter(), term)
    }
}
