//! The clauses of a finished graph.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use triomphe::Arc;

use super::building::{Graph, NodeId, START};
use super::measures::measures;
use super::survey::View;
use super::template::{Instance, Spot};
use crate::induction::clauses::{Clause, Hazard, Place, Predicate, Premises, Return, Role, SEPARATOR, System};
use crate::inputs::InputRules;
use crate::machine::{Frame, Machine, State};
use crate::memory::{Content, Site, Unknown};
use crate::term::{NameId, Term};

/// What guessing needs to know of a predicate, besides its clauses.
#[derive(Default)]
pub struct Traits {
    /// Its variables that are numbers, and those that are masks of undefined bits.
    pub numbers: Vec<Term>,
    pub masks: Vec<Term>,
    pub arrays: Vec<Array>,
    /// For a return, each variable with what its place held at the call.
    pub before: Vec<(Term, Term)>,
}

/// An object whose bytes differ between arrivals.
pub struct Array {
    pub unknown: Arc<Unknown>,
    pub content: Content,
    pub size: Option<Term>,
    /// For an array of pointers, the address and the size of their object.
    pub target: Option<(u64, Option<Term>)>,
}

impl Graph<'_> {
    /// For each node, those that lie on every way to it, outermost first and itself last.
    fn dominators(&self, order: &[NodeId]) -> BTreeMap<NodeId, Vec<NodeId>> {
        let mut all = BTreeMap::from([(START, Vec::new())]);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for source in order {
                let way = all[source].clone();
                for &(node, _) in &self.nodes[*source].stretch.arrivals {
                    let own = all.entry(node).or_insert_with(|| [&way[..], &[node]].concat());
                    let count = own.len();
                    own.retain(|other| *other == node || way.contains(other));
                    has_changed |= own.len() < count;
                }
            }
        }
        all
    }

    /// The names of the variables and the arrays that a node's template has.
    fn names_in(&self, system: &System, node: NodeId) -> Vec<NameId> {
        let Machine { image, terms, .. } = self.interpreter.machine;
        let template = self.nodes[node].template.as_ref().expect("it has been reached");
        let Instance { picture, arrays, .. } = &template.instance;
        let mut roots = Vec::from_iter(template.instance.all_variables());
        let mut arrays = Vec::from_iter(arrays.iter().map(|(_, array)| &**array));
        if !matches!(self.nodes[node].view(), View::Return(_)) {
            roots.extend(measures(image, terms, &template.instance, None).into_iter().map(|measure| measure.value));
            roots.extend(
                picture.numbers.values().map(|value| value.term(terms, 64)).chain(template.constraints.iter().copied()),
            );
            arrays.extend(picture.data.values().filter_map(Content::unknown));
            roots.extend(arrays.iter().filter_map(|array| array.terminator));
        }
        let name = |variable: Term| {
            system
                .reads
                .get(variable)
                .map(|read| terms.intern_name(&read.array))
                .or(terms.variable(variable).map(|(name, _)| name))
        };
        system
            .support(terms, &roots)
            .into_iter()
            .filter_map(name)
            .chain(arrays.iter().map(|array| terms.intern_name(&array.name)))
            .collect()
    }

    fn traits(&self, node: NodeId) -> Traits {
        let Machine { image, terms, .. } = self.interpreter.machine;
        let template = self.nodes[node].template.as_ref().expect("it has been reached");
        let Instance { picture, variables, arrays } = &template.instance;
        let array = |&(owner, ref unknown): &(_, Arc<Unknown>)| Array {
            unknown: unknown.clone(),
            content: picture.data[&owner].clone(),
            size: picture.size_of(image, terms, owner),
            target: picture
                .outline
                .arrays
                .get(&owner)
                .map(|&(target, _, base)| (base, picture.size_of(image, terms, target))),
        };
        let before = |variable: &super::template::Variable| {
            let (Spot::Cell(owner, offset), View::Return(_)) = (variable.spot, self.nodes[node].view()) else {
                return None;
            };
            let old = template.model.data_of(image, owner)?.load(terms, offset, variable.bits.width() / 8).ok()?;
            Some((variable.bits, old.term(terms, variable.bits.width())))
        };
        Traits {
            numbers: variables.iter().map(|variable| variable.bits).collect(),
            masks: variables.iter().filter_map(|variable| variable.undefined).collect(),
            arrays: arrays.iter().map(array).collect(),
            before: variables.iter().filter_map(before).collect(),
        }
    }

    /// With the traits of each predicate, and the count of paths that end.
    pub fn system(&self) -> (System, Vec<Traits>, u64) {
        let Machine { image, terms, .. } = self.interpreter.machine;
        let order = self.reachable([START].into_iter());
        let dominators = self.dominators(&order);
        let predicate = BTreeMap::from_iter(order[1..].iter().copied().zip(0..));
        let mut system =
            System::with_reads(image.settings.room::<InputRules>().any_size.clone().expect("this is a proof"));
        let names = BTreeMap::from_iter(order[1..].iter().map(|&node| (node, self.names_in(&system, node))));
        let links = self
            .grammar
            .sorts
            .iter()
            .filter_map(|sort| sort.link)
            .flat_map(|link| link.back.into_iter().flat_map(move |back| [link.next, back]));
        let links = (!self.grammar.sorts.is_empty()).then(|| BTreeSet::from_iter(links));
        for &node in &order[1..] {
            let template = self.nodes[node].template.as_ref().expect("it has been reached");
            let counter = |name: &str, width: u8| {
                terms.scalar_variable(terms.intern_name(&format!("{name}{SEPARATOR}{node}")), width)
            };
            let call = self.contract_of(node).filter(|_| matches!(self.nodes[node].view(), View::Return(_)));
            let state = &self.nodes[call.unwrap_or(node)].template.as_ref().expect("it has been reached").first.state;
            let role = match self.nodes[node].view() {
                View::Call => Role::Call,
                View::Return(_) => Role::Return,
                View::Whole | View::Inside(_) => {
                    Role::Loop { is_first: counter("first", 1), rounds: counter("rounds", 64) }
                }
            };
            let speakers =
                call.map_or_else(|| dominators[&node].clone(), |call| [&dominators[&call][..], &[node]].concat());
            let mut known = FxHashSet::from_iter(speakers.iter().flat_map(|speaker| names[speaker].iter().copied()));
            known.extend(
                [counter("first", 1), counter("rounds", 64)]
                    .into_iter()
                    .filter(|_| call.is_none())
                    .filter_map(|own| Some(terms.variable(own)?.0)),
            );
            let is_start = self.nodes[node].view() == View::Whole
                && state.frames.last().is_some_and(|frame| image.code(frame.function).block_at(frame.pc).loop_end == 0);
            system.predicates.push(Predicate {
                role,
                site: state.frames.last().map_or(Site { function: image.settings.entry, pc: 0 }, Frame::site),
                place: if is_start {
                    Place::Start
                } else if state.frames.is_empty() {
                    Place::BetweenCalls
                } else {
                    Place::Code
                },
                variables: template.instance.all_variables().collect(),
                arrays: template
                    .instance
                    .arrays
                    .iter()
                    .filter_map(|(owner, array)| Some((template.instance.picture.object_of(*owner)?, array.clone())))
                    .collect(),
                measures: measures(image, terms, &template.instance, links.as_ref()),
                inputs: known,
                born: 0,
                depth: self.nodes[node].stretch.depth,
            });
        }
        for source in &order {
            let stretch = &self.nodes[*source].stretch;
            let context = Vec::from_iter(dominators[source].iter().map(|node| predicate[node]));
            let premises = |state: &State| Premises { context: context.clone(), constraints: state.path.constraints() };
            for (node, arrival) in &stretch.arrivals {
                let template = self.nodes[*node].template.as_ref().expect("it has been reached");
                let mut binding = template.instance.bind(image, terms, &arrival.picture);
                if let Role::Loop { is_first, rounds } = system.predicates[predicate[node]].role {
                    let is_round = dominators[source].contains(node);
                    binding.scalars.extend([
                        (is_first, Term::boolean(!is_round)),
                        (rounds, if is_round { terms.plus(rounds, 1) } else { Term::long(0) }),
                    ]);
                }
                system.clauses.push(Clause {
                    premises: premises(&arrival.state),
                    predicate: predicate[node],
                    binding,
                    state: arrival.state.clone(),
                    reads_input: arrival.reads_input,
                });
            }
            system.hazards.extend(stretch.hazards.iter().map(|(state, fault)| Hazard {
                premises: premises(state),
                fault: *fault,
                state: state.clone(),
            }));
            // A return that nothing leads to any more is left without facts.
            let returns = stretch.returns.iter().filter_map(|own| {
                Some(Return {
                    predicate: *predicate.get(&own.predicate)?,
                    flag: own.flag,
                    binding: own.binding.clone(),
                })
            });
            system.returns.extend(returns);
        }
        let endings = order.iter().map(|&node| self.nodes[node].stretch.endings).sum();
        (system, order[1..].iter().map(|&node| self.traits(node)).collect(), endings)
    }
}
