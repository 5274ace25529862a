//! Paths as a tree of their constraints, over which their values become one term.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::term::{Term, Terms};

/// No input takes two of the paths.
pub struct Tree<'a> {
    terms: &'a Terms,
    /// A node comes before its children.
    nodes: Vec<Node>,
    /// For each node, the condition for an input that reaches it to take one of its paths.
    taken: Vec<Term>,
}

enum Node {
    Path(usize),
    Fork(SmallVec<[(Term, usize); 2]>),
}

impl<'a> Tree<'a> {
    pub fn new<'p>(terms: &'a Terms, paths: impl Iterator<Item = &'p [Term]>) -> Tree<'a> {
        let mut tree = Tree { terms, nodes: vec![Node::Fork(SmallVec::new())], taken: Vec::new() };
        let mut known = FxHashMap::default();
        for (number, constraints) in paths.enumerate() {
            let last = constraints.iter().fold(0, |parent, &constraint| {
                *known
                    .entry((parent, constraint))
                    .or_insert_with(|| tree.add(parent, constraint, Node::Fork(SmallVec::new())))
            });
            tree.add(last, Term::TRUE, Node::Path(number));
        }
        tree.taken = tree.conditions(|_| true);
        tree
    }

    fn add(&mut self, parent: usize, constraint: Term, node: Node) -> usize {
        let id = self.nodes.len();
        self.nodes.push(node);
        if let Node::Fork(children) = &mut self.nodes[parent] {
            children.push((constraint, id));
        }
        id
    }

    fn conditions(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Term> {
        let mut conditions = vec![Term::FALSE; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().rev() {
            conditions[id] = match node {
                Node::Path(number) => Term::boolean(is_wanted(*number)),
                Node::Fork(children) => {
                    self.terms.any(children.iter().map(|&(own, child)| self.terms.and(own, conditions[child])))
                }
            };
        }
        conditions
    }

    /// The condition for an input to take one of the wanted paths.
    pub fn condition(&self, is_wanted: impl Fn(usize) -> bool) -> Term {
        self.conditions(is_wanted)[0]
    }

    /// A term that has each path's value on that path. Where there is none, it may have any.
    pub fn value(&self, of_path: impl Fn(usize) -> Option<Term>) -> Option<Term> {
        let terms = self.terms;
        let mut values = vec![None; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().rev() {
            values[id] = match node {
                Node::Path(number) => of_path(*number),
                Node::Fork(children) => {
                    // After merging, one constraint alone need not tell a child from its siblings.
                    let is_branch = matches!(children[..], [(a, _), (b, _)] if a == terms.not(b));
                    children.iter().rev().fold(None, |rest, &(own, child)| match (values[child], rest) {
                        (Some(value), Some(rest)) if is_branch => Some(terms.ite(own, value, rest)),
                        (Some(value), Some(rest)) => Some(terms.ite(terms.and(own, self.taken[child]), value, rest)),
                        (value, rest) => value.or(rest),
                    })
                }
            };
        }
        values[0]
    }
}
