//! The nodes of the graph, and the order in which they are run until all arrivals fit their templates.

use std::collections::BTreeSet;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::callees::Callees;
use super::grammar::Grammar;
use super::picture::{Outline, Picture};
use super::survey::View;
use super::template::{self, Differences, Instance};
use super::withheld::Folds;
use crate::effort::{Work, cost};
use crate::induction::clauses::Return;
use crate::inputs::{Inputs, Scope};
use crate::interp::Interpreter;
use crate::machine::{Machine, State};
use crate::memory::Site;
use crate::outcome::FaultKind;
use crate::term::{Term, TermSet};

const MOST_NODES: usize = 1500;
/// After so many fresh starts a node keeps all its differences, which ends the starts.
const MOST_STARTS: u32 = 4;

type FaultKey = (FaultKind, Site);

pub type NodeId = usize;
/// It stands for the start of the program, and has no template.
pub const START: NodeId = 0;

/// What tells one node from another.
#[derive(Clone, PartialEq)]
pub struct Key {
    pub view: View,
    /// The node of the call that it lies under.
    pub contract: Option<NodeId>,
    /// For a call, the bits of the result that its caller takes. For a return, whether that is zero, if that is told.
    pub result: Option<u8>,
    pub outline: Outline,
}

/// A path that has got to a cut.
pub struct Arrival {
    pub key: Key,
    pub picture: Picture,
    pub state: Box<State>,
    pub reads_input: bool,
}

/// What the paths from one node have come to.
#[derive(Default)]
pub struct Stretch {
    pub arrivals: Vec<(NodeId, Arc<Arrival>)>,
    /// Each with its fault, unless it is a gap.
    pub hazards: Vec<(Box<State>, Option<FaultKey>)>,
    /// Their predicates are the numbers of nodes.
    pub returns: Vec<Return>,
    pub endings: u64,
    /// Whether it has used the grammar.
    pub unfolds: bool,
    /// How many constraints its paths start with.
    pub depth: usize,
}

pub struct Template {
    pub first: Arc<Arrival>,
    /// What arrivals are compared with.
    pub model: Picture,
    pub differences: Differences,
    /// Those that every arrival has.
    pub constraints: Vec<Term>,
    pub instance: Instance,
    parent: NodeId,
}

pub struct Node {
    pub key: Option<Key>,
    pub template: Option<Template>,
    pub stretch: Stretch,
    /// The differences that its own loop has shown, with which it starts afresh.
    lasting: Differences,
    starts: u32,
    /// For a call, whether no contract can say what it does.
    pub is_inlined: bool,
}

pub struct Graph<'a> {
    pub(super) interpreter: Interpreter<'a>,
    pub(super) start: Box<State>,
    pub(super) nodes: Vec<Node>,
    by_place: FxHashMap<Vec<Site>, Vec<NodeId>>,
    pub(super) grammar: Grammar,
    pub(super) callees: Callees,
    /// The heads of the small loops that have not ended within a few rounds.
    pub(super) long_loops: BTreeSet<Site>,
    /// Callees come before their callers, and earlier nodes before later ones.
    waiting: BTreeSet<(u32, NodeId)>,
}

impl Key {
    fn place(&self) -> Vec<Site> {
        self.outline.frames.iter().map(|frame| frame.0).collect()
    }
}

impl Node {
    fn new(key: Option<Key>) -> Node {
        Node {
            key,
            template: None,
            stretch: Stretch::default(),
            lasting: Differences::default(),
            starts: 0,
            is_inlined: false,
        }
    }

    pub fn view(&self) -> View {
        self.key.as_ref().map_or(View::Whole, |key| key.view)
    }
}

impl<'a> Graph<'a> {
    pub fn new(interpreter: Interpreter<'a>, scope: Scope) -> Self {
        let mut start = Box::new(State::new(interpreter.machine.image));
        start.components = start.components.clone().with::<Folds>();
        start.get_mut::<Inputs>().scope = scope;
        let (by_place, grammar, callees, long_loops) = Default::default();
        Graph {
            interpreter,
            start,
            nodes: vec![Node::new(None)],
            by_place,
            grammar,
            callees,
            long_loops,
            waiting: BTreeSet::from([(0, START)]),
        }
    }

    pub fn machine(&mut self) -> &mut Machine<'a> {
        &mut self.interpreter.machine
    }

    pub(super) fn find(&self, key: &Key) -> Option<NodeId> {
        let namesakes = self.by_place.get(&key.place())?;
        self.interpreter.machine.terms.spend(cost::TERM * namesakes.len() as Work);
        namesakes.iter().copied().find(|&node| self.nodes[node].key.as_ref() == Some(key))
    }

    pub(super) fn node_for(&mut self, key: &Key) -> NodeId {
        self.find(key).unwrap_or_else(|| {
            self.by_place.entry(key.place()).or_default().push(self.nodes.len());
            self.nodes.push(Node::new(Some(key.clone())));
            self.nodes.len() - 1
        })
    }

    /// The node of the call whose contract the node's paths run under.
    pub(super) fn contract_of(&self, node: NodeId) -> Option<NodeId> {
        if self.nodes[node].view() == View::Call { Some(node) } else { self.nodes[node].key.as_ref()?.contract }
    }

    fn wake(&mut self, node: NodeId) {
        let function = self
            .contract_of(node)
            .map(|call| self.nodes[call].key.as_ref().expect("it is a call").outline.frames[0].0.function);
        let height =
            function.map_or(u32::MAX, |function| self.callees.height(self.interpreter.machine.image, function));
        self.waiting.insert((height, node));
    }

    fn wake_callers(&mut self, call: NodeId) {
        let callers = (0..self.nodes.len())
            .filter(|&node| self.nodes[node].stretch.arrivals.iter().any(|arrival| arrival.0 == call));
        Vec::from_iter(callers).into_iter().for_each(|caller| self.wake(caller));
    }

    /// Gives up a contract, so that its callers run the function themselves.
    fn inline(&mut self, call: NodeId) {
        self.wake_callers(call);
        let node = &mut self.nodes[call];
        (node.is_inlined, node.template, node.stretch) = (true, None, Stretch::default());
    }

    /// `None` if the work ran out, or if there is no finite graph to be had.
    pub fn build(&mut self) -> Option<()> {
        while let Some((_, node)) = self.waiting.pop_first() {
            if node != START && self.nodes[node].template.is_none() {
                continue;
            }
            let grammar = self.grammar.clone();
            let stretch = self.run(node)?;
            if self.grammar != grammar {
                let users = Vec::from_iter(
                    (0..self.nodes.len())
                        .filter(|&other| self.nodes[other].stretch.unfolds || other == node && stretch.unfolds),
                );
                users.into_iter().for_each(|user| self.wake(user));
            }
            self.take_in(node, stretch)?;
            (self.nodes.len() <= MOST_NODES).then_some(())?;
        }
        Some(())
    }

    fn take_in(&mut self, source: NodeId, stretch: Stretch) -> Option<()> {
        let arrivals = stretch.arrivals.clone();
        self.nodes[source].stretch = stretch;
        let mut widened = BTreeSet::new();
        for (node, arrival) in arrivals {
            if let (View::Return(_), Some(call)) = (arrival.key.view, arrival.key.contract)
                && !self.keeps_objects(call, &arrival.picture)
            {
                self.inline(call);
                self.sweep();
                return Some(());
            }
            let has_changed = match self.nodes[node].template {
                None => self.begin(node, source, arrival).map(|()| true),
                Some(_) => self.widen(node, source, &arrival),
            };
            widened.extend(has_changed?.then_some(node));
        }
        // What followed from a narrower template would only make the later ones wider than they need be.
        for &node in &widened {
            self.nodes[node].stretch = Stretch::default();
            match (self.nodes[node].view(), self.contract_of(node)) {
                (View::Return(_), Some(call)) => self.wake_callers(call),
                (View::Call, _) => {
                    self.wake(node);
                    self.wake_callers(node);
                }
                _ => self.wake(node),
            }
        }
        if !widened.is_empty() {
            self.sweep();
        }
        Some(())
    }

    /// The nodes that these lead to, in the order in which they are met.
    pub(super) fn reachable(&self, starts: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let mut order = Vec::from_iter(starts);
        let mut seen = FixedBitSet::with_capacity(self.nodes.len());
        seen.extend(order.iter().copied());
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            order.extend(
                self.nodes[node].stretch.arrivals.iter().map(|arrival| arrival.0).filter(|&other| !seen.put(other)),
            );
            next += 1;
        }
        self.interpreter.machine.terms.spend(cost::TERM * self.nodes.len() as Work);
        order
    }

    /// Clears the nodes that nothing leads to. A contract stays, for its next caller.
    fn sweep(&mut self) {
        let calls = (0..self.nodes.len())
            .filter(|&node| self.nodes[node].view() == View::Call && self.nodes[node].template.is_some());
        let kept = BTreeSet::from_iter(self.reachable([START].into_iter().chain(calls)));
        for node in (0..self.nodes.len()).filter(|node| !kept.contains(node)) {
            self.nodes[node].stretch = Stretch::default();
            if self.nodes[node].template.take().is_some()
                && let (View::Return(_), Some(call)) = (self.nodes[node].view(), self.contract_of(node))
            {
                self.wake_callers(call);
            }
        }
    }

    pub(super) fn instance(&self, differences: &Differences, model: &Picture, tag: &str) -> Instance {
        let Machine { image, terms, .. } = self.interpreter.machine;
        differences.instance(image, terms, model, tag, &|what| template::show(image, model, what))
    }

    fn begin(&mut self, node: NodeId, parent: NodeId, first: Arc<Arrival>) -> Option<()> {
        let mut differences = self.nodes[node].lasting.clone();
        let model = self.model_for(&first, &mut differences);
        self.cover(&mut differences, &model, &first)?;
        let instance = self.instance(&differences, &model, &node.to_string());
        let constraints =
            if let View::Return(_) = first.key.view { Vec::new() } else { first.state.path.constraints() };
        self.nodes[node].starts += 1;
        self.nodes[node].template = Some(Template { first, model, differences, constraints, instance, parent });
        Some(())
    }

    fn cover(&self, differences: &mut Differences, model: &Picture, arrival: &Arrival) -> Option<()> {
        let Machine { image, terms, .. } = self.interpreter.machine;
        differences.widen(image, terms, model, &arrival.picture)?;
        if let View::Return(_) = arrival.key.view {
            differences.let_cells_vary();
        }
        Some(())
    }

    /// The differences and the constraints that the node needs for this arrival too. `None` if no template will do.
    fn wider(&self, node: NodeId, arrival: &Arrival) -> Option<(Differences, Vec<Term>)> {
        let template = self.nodes[node].template.as_ref()?;
        let mut differences = template.differences.clone();
        self.cover(&mut differences, &template.model, arrival)?;
        let met = TermSet::from_iter(arrival.state.path.constraints());
        Some((
            differences,
            template.constraints.iter().copied().filter(|constraint| met.contains(constraint)).collect(),
        ))
    }

    /// The node's template, if it covers the arrival as it is.
    pub(super) fn fitting(&self, node: NodeId, arrival: &Arrival) -> Option<&Template> {
        let (template, (differences, constraints)) = (self.nodes[node].template.as_ref()?, self.wider(node, arrival)?);
        (differences == template.differences && constraints.len() == template.constraints.len()).then_some(template)
    }

    /// Says whether the template has changed.
    fn widen(&mut self, node: NodeId, source: NodeId, arrival: &Arrival) -> Option<bool> {
        if self.fitting(node, arrival).is_some() {
            return Some(false);
        }
        let (mut differences, constraints) = self.wider(node, arrival)?;
        let template = self.nodes[node].template.as_ref()?;
        // A new cell has yet to be compared with the other arrivals.
        let others =
            Vec::from_iter(self.nodes.iter().flat_map(|other| &other.stretch.arrivals).filter(|other| other.0 == node));
        loop {
            let before = differences.clone();
            others
                .iter()
                .map(|other| &other.1)
                .chain([&template.first])
                .try_for_each(|other| self.cover(&mut differences, &template.model, other))?;
            if differences == before {
                break;
            }
        }
        let instance = self.instance(&differences, &template.model, &node.to_string());
        let parent = |&own: &NodeId| Some(self.nodes[own].template.as_ref()?.parent);
        let is_round = std::iter::successors(Some(source), parent).take(self.nodes.len()).any(|own| own == node);
        let own = &mut self.nodes[node];
        if is_round || own.starts > MOST_STARTS {
            own.lasting = differences.clone();
        }
        let template = own.template.as_mut()?;
        (template.differences, template.constraints, template.instance) = (differences, constraints, instance);
        Some(true)
    }
}
