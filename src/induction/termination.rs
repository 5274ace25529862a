//! Shows that each loop which reads no new input ends, and that the stack has room for each recursion.
//!
//! A cycle ends if some number never rises along it, and the ways on which that number stays make no cycle that does not
//! end. Any order of bit-vectors is well founded, so no lower bound is needed.

use std::collections::{BTreeMap, BTreeSet};

use super::clauses::{Clause, Hazard, Role};
use super::houdini::{Invariants, Prover};
use super::query::Substitution;
use crate::memory::Storage;
use crate::outcome::{Gap, Reason};
use crate::term::{Op, Term, Terms, mask, sign_bit};

const MOST_MEASURES: usize = 48;
const MOST_PAIRED: usize = 6;
/// What the innermost call of a recursion may use of the stack, with its own callees.
const LAST_CALL_BYTES: u64 = 64 << 10;

/// A clause, on those of its paths where all the numbers so far have stayed.
#[derive(Clone)]
struct Edge {
    clause: usize,
    source: usize,
    target: usize,
    stays: Vec<Term>,
}

/// A number at each predicate of a cycle, which should fall as an unsigned one.
type Ranking = BTreeMap<usize, Term>;

pub struct Termination<'p, 'a> {
    pub prover: &'p mut Prover<'a>,
    pub invariants: &'p Invariants,
    /// What the argument needs to be impossible, so that a shorter proof keeps the facts for it.
    pub needs: Vec<Hazard>,
}

/// The edges of each largest part in which all predicates lead to each other.
fn cycles(edges: &[Edge]) -> Vec<Vec<Edge>> {
    let reach = |start: usize, is_forward: bool| {
        let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some(own) = pending.pop() {
            let ends = edges
                .iter()
                .map(|edge| if is_forward { (edge.source, edge.target) } else { (edge.target, edge.source) });
            pending.extend(ends.filter(|&(from, to)| from == own && seen.insert(to)).map(|(_, to)| to));
        }
        seen
    };
    let (mut done, mut found) = (BTreeSet::new(), Vec::new());
    for edge in edges {
        if !done.contains(&edge.source) {
            let part = &reach(edge.source, true) & &reach(edge.source, false);
            let inner = Vec::from_iter(
                edges.iter().filter(|edge| part.contains(&edge.source) && part.contains(&edge.target)).cloned(),
            );
            found.extend((!inner.is_empty()).then_some(inner));
            done.extend(part);
        }
    }
    found
}

/// The ways in which a number may get nearer to an end, each as one that falls.
fn directions(terms: &Terms, value: Term) -> [Term; 5] {
    let shifted = terms.xor(value, value.like(sign_bit(value.width())));
    let size = terms.ite(terms.slt(value, value.like(0)), terms.neg(value), value);
    [terms.not(shifted), terms.not(value), value, shifted, size]
}

impl<'a> Termination<'_, 'a> {
    fn clause(&self, edge: &Edge) -> &'a Clause {
        &self.prover.system.clauses[edge.clause]
    }

    fn hazard(&self, edge: &Edge, condition: Term) -> Hazard {
        let clause = self.clause(edge);
        let mut premises = clause.premises.clone();
        premises.constraints.extend(edge.stays.iter().copied().chain([condition]));
        Hazard { premises, fault: None, state: clause.state.clone() }
    }

    /// The hazard of the condition, if that cannot hold on the edge.
    fn never(&mut self, edge: &Edge, condition: Term) -> Option<Hazard> {
        let hazard = self.hazard(edge, condition);
        (condition == Term::FALSE || self.prover.rules_out(self.invariants, &hazard)).then_some(hazard)
    }

    fn after(&self, edge: &Edge, value: Term) -> Option<Term> {
        Substitution::of(self.prover.terms, self.prover.system, &self.clause(edge).binding).apply(value)
    }

    /// The differences that the edges compare, which the predicate can speak of.
    fn distances(&self, edges: &[Edge], predicate: usize) -> Vec<Term> {
        let Prover { terms, system, .. } = *self.prover;
        let roots = Vec::from_iter(
            edges
                .iter()
                .flat_map(|edge| self.clause(edge).premises.constraints.iter().skip(system.predicates[predicate].depth))
                .copied(),
        );
        let own = &system.predicates[predicate].variables;
        let distance = |term: Term| match terms.view(term)? {
            (Op::Eq | Op::ULt | Op::SLt, [a, b, _]) if a.width() > 1 => Some([terms.sub(b, a), terms.sub(a, b)]),
            _ => None,
        };
        let all = terms.postorder(&roots, |term| term.width() > 1).into_iter().filter_map(distance).flatten();
        all.filter(|&term| {
            system.can_state(terms, predicate, term)
                && terms.variables(&[term]).iter().any(|variable| own.contains(variable))
        })
        .collect()
    }

    /// The numbers to try, the likeliest first. An inner predicate has that of the head which it lies under, if any.
    fn rankings(&self, edges: &[Edge]) -> Vec<Ranking> {
        let Prover { terms, system, .. } = *self.prover;
        let site = system.predicates[edges.iter().map(|edge| edge.source).min().expect("a cycle has edges")].site;
        let members = BTreeSet::from_iter(edges.iter().map(|edge| edge.source));
        let head_of = |edge: &Edge| {
            self.clause(edge)
                .premises
                .context
                .iter()
                .rev()
                .copied()
                .find(|own| members.contains(own) && system.predicates[*own].site == site)
        };
        let heads = BTreeMap::from_iter(edges.iter().map(|edge| (edge.source, head_of(edge).unwrap_or(edge.source))));
        let all_heads = BTreeSet::from_iter(heads.values().copied());
        let measures = || all_heads.iter().flat_map(|&head| &system.predicates[head].measures);
        let named = |name: &str| {
            let widths = measures()
                .filter(|measure| measure.name == name && !measure.value.is_constant())
                .map(|measure| measure.value.width());
            let (width, is_count) =
                (widths.min().unwrap_or(32), measures().any(|measure| measure.name == name && measure.is_count));
            let value = |head: usize| {
                let own = system.predicates[head]
                    .measures
                    .iter()
                    .find(|measure| measure.name == name)
                    .map(|measure| measure.value);
                Some(terms.zext(own.or(is_count.then_some(Term::long(0)))?, width))
                    .filter(|&value| system.can_state(terms, head, value))
            };
            heads.iter().map(|(&member, &head)| Some((member, value(head)?))).collect::<Option<Ranking>>()
        };
        let mut sorted = Vec::from_iter(measures());
        sorted.sort_by_key(|measure| !measure.is_count);
        let names = indexmap::IndexSet::<&str>::from_iter(sorted.into_iter().map(|measure| &*measure.name));
        let is_changing = |ranking: &Ranking| {
            edges.iter().any(|edge| self.after(edge, ranking[&edge.target]) != Some(ranking[&edge.source]))
        };
        let mut plain = Vec::new();
        for ranking in names.into_iter().filter_map(named).filter(is_changing) {
            plain.extend((!plain.contains(&ranking)).then_some(ranking));
        }
        let each = |ranking: &Ranking, change: &dyn Fn(usize, Term) -> Term| {
            Ranking::from_iter(ranking.iter().map(|(&member, &value)| (member, change(member, value))))
        };
        let mut rankings = Vec::from_iter((0..5).flat_map(|way| {
            plain
                .iter()
                .take(MOST_MEASURES)
                .map(move |ranking| each(ranking, &|_, value| directions(terms, value)[way]))
        }));
        if let [head] = Vec::from_iter(all_heads)[..] {
            let distances = self
                .distances(edges, head)
                .into_iter()
                .take(MOST_MEASURES)
                .flat_map(|distance| [distance, directions(terms, distance)[3]]);
            rankings.extend(distances.map(|distance| members.iter().map(|&member| (member, distance)).collect()));
        }
        let width = |ranking: &Ranking| ranking.values().next().map(|value| value.width());
        for (at, first) in plain.iter().take(MOST_PAIRED).enumerate() {
            for second in plain[..at].iter().filter(|second| width(second) == width(first)) {
                let larger = |terms: &Terms, a: Term, b: Term| terms.ite(terms.ult(a, b), b, a);
                let ways: [fn(&Terms, Term, Term) -> Term; 4] =
                    [Terms::sub, |terms, a, b| terms.sub(b, a), Terms::add, larger];
                rankings.extend(ways.map(|way| each(first, &|member, value| way(terms, value, second[&member]))));
            }
        }
        rankings
    }

    /// The edges on which the ranking may stay, unless it may rise or never falls.
    fn rank(&mut self, edges: &[Edge], ranking: &Ranking) -> Option<Vec<Edge>> {
        let terms = self.prover.terms;
        let values = edges
            .iter()
            .map(|edge| Some([ranking[&edge.source], self.after(edge, ranking[&edge.target])?]))
            .collect::<Option<Vec<_>>>()?;
        let mut needs = Vec::new();
        for (edge, &[before, after]) in edges.iter().zip(&values) {
            needs.push(self.never(edge, terms.ult(before, after))?);
        }
        let (mut rest, mut falls) = (Vec::new(), false);
        for (edge, &[before, after]) in edges.iter().zip(&values) {
            let stays = terms.eq(before, after);
            if let Some(need) = self.never(edge, stays) {
                needs.push(need);
                falls = true;
            } else if edge.stays.contains(&stays) || self.never(edge, terms.not(stays)).is_some() {
                rest.push(edge.clone());
            } else {
                rest.push(Edge { stays: [&edge.stays[..], &[stays]].concat(), ..edge.clone() });
                falls = true;
            }
        }
        self.needs.extend(needs.into_iter().filter(|_| falls));
        falls.then_some(rest)
    }

    /// A predicate of a cycle that was not shown to end.
    fn endless(&mut self, edges: &[Edge]) -> Option<usize> {
        cycles(edges).into_iter().find_map(|cycle| {
            let rest = self
                .rankings(&cycle)
                .into_iter()
                .find_map(|ranking| if self.prover.is_spent() { None } else { self.rank(&cycle, &ranking) });

            rest.map_or(cycle.iter().map(|edge| edge.source).min(), |rest| self.endless(&rest))
        })
    }

    /// The edges that may be taken, and that read no new input.
    fn edges(&mut self) -> Vec<Edge> {
        let edge = |(at, clause): (usize, &Clause)| {
            Some(Edge {
                clause: at,
                source: *clause.premises.context.last()?,
                target: clause.predicate,
                stays: Vec::new(),
            })
            .filter(|_| !clause.reads_input)
        };
        let all = Vec::from_iter(self.prover.system.clauses.iter().enumerate().filter_map(edge));
        let mut edges = cycles(&all).concat();
        edges.retain(|edge| self.never(edge, Term::TRUE).map(|need| self.needs.push(need)).is_none());
        edges
    }

    /// Whether a number is small and falls at each recursive call, or is halved.
    fn has_stack_for(&mut self, call: usize, edges: &[Edge], stack_size: u64) -> bool {
        let Prover { terms, system, .. } = *self.prover;
        let used = |clause: &Clause| clause.state.top().stack_bytes;
        let into = || system.clauses.iter().filter(|clause| clause.predicate == call);
        let start = into().filter(|clause| clause.is_entry()).map(used).max().unwrap_or(0);
        let each = into().map(|clause| used(clause).saturating_sub(start)).max().unwrap_or(0).max(1);
        let most = stack_size.saturating_sub(start + LAST_CALL_BYTES) / each;
        let calls = Vec::from_iter(edges.iter().filter(|edge| edge.target == call).cloned());
        let has_open_size = |edge: &Edge| {
            self.clause(edge).state.memory.touched().iter().any(|(_, object)| {
                object.storage == Storage::Stack && object.size.is_some_and(|size| !size.is_constant())
            })
        };
        if calls.iter().any(|edge| self.clause(edge).is_entry() || has_open_size(edge)) {
            return false;
        }
        let variables = system.predicates[call].variables.iter().copied();
        Vec::from_iter(variables.chain(self.distances(&calls, call)).take(MOST_MEASURES)).into_iter().any(|before| {
            let limit = before.like(most.min(mask(before.width())));
            let falls = |after: Term| {
                terms.and(terms.ule(before, limit), terms.or(terms.ult(after, before), terms.ult(limit, after)))
            };
            let is_halved = |after: Term| {
                terms.all([
                    Term::boolean(most > 64),
                    terms.nonzero(before),
                    terms.ule(after, terms.binary(Op::LShr, before, before.like(1))),
                ])
            };
            let ways: [&dyn Fn(Term) -> Term; 2] = [&falls, &is_halved];
            ways.into_iter().any(|holds| {
                let needs = calls
                    .iter()
                    .map(|edge| self.never(edge, terms.not(holds(self.after(edge, before)?))))
                    .collect::<Option<Vec<_>>>();
                needs.map(|needs| self.needs.extend(needs)).is_some()
            })
        })
    }

    /// What is left to be shown.
    pub fn gaps(&mut self, stack_size: u64) -> Vec<Gap> {
        let predicates = &self.prover.system.predicates;
        let edges = self.edges();
        let mut gaps = Vec::from_iter(
            self.endless(&edges).map(|own| Gap { site: predicates[own].site, reason: Reason::Termination }),
        );
        let calls = BTreeSet::from_iter(
            cycles(&edges).iter().flatten().map(|edge| edge.target).filter(|&own| predicates[own].role == Role::Call),
        );
        for call in calls.into_iter().filter(|_| stack_size != u64::MAX) {
            gaps.extend(
                (!self.has_stack_for(call, &edges, stack_size))
                    .then(|| Gap { site: predicates[call].site, reason: Reason::StackRoom }),
            );
        }
        gaps
    }
}
