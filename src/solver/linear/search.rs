//! Looks for values by letting the simplex propose some, and by parting into cases only where those fail.
//!
//! Each failure is traced down to one thing that the sums leave out: a choice, a wrap, a fraction or an operator. A conflict
//! that does not rest on a decision goes back past it.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cases::{self, Case, Claim, Literal, Shape, Subject, apart, shape};
use super::forms::{Forms, Meaning, Sum, Variable, number};
use super::simplex::{Failure, Levels};
use crate::effort::cost;
use crate::solver::limits::Meter;
use crate::term::{Bounds, Op, Tape, Terms, mask};

const DEEPEST: usize = 300;
/// A variable that is parted more often than this on one branch is being walked through its multiples.
const MOST_SPLITS: usize = 8;
const MOST_SPLITS_OF_TABLE: usize = 48;

pub enum Answer {
    /// The search has the values.
    Possible,
    Impossible,
    Unknown,
}

/// Why a branch has no solution.
enum Dead {
    Conflict(Levels),
    /// Some of its cases were not searched.
    Open,
    /// The search cannot go on at all.
    Broken,
}

/// The step of one byte, and the value that another step has for each of its values.
type Table = (usize, Vec<u64>);

struct Split {
    subject: Subject,
    cases: Vec<Case>,
    levels: Levels,
}

pub struct Search<'a> {
    terms: &'a Terms,
    tape: &'a Tape,
    meter: &'a Meter<'a>,
    forms: Forms<'a>,
    /// The roots that must hold, with those that have lately caused conflicts first.
    premises: Vec<usize>,
    /// The steps to evaluate after each proposal: those of the premises, and then those of the goal.
    needed: Vec<usize>,
    premise_steps: usize,
    goal: Option<Literal>,
    pub values: Vec<u64>,
    decisions: Vec<(Subject, Case, Levels)>,
    tables: FxHashMap<usize, Option<Arc<Table>>>,
    proposals_left: u32,
    /// Set once the premises are known to have no solution, or the simplex has failed.
    end: Option<Dead>,
}

impl From<Failure> for Dead {
    fn from(failure: Failure) -> Dead {
        if let Failure::Conflict(levels) = failure { Dead::Conflict(levels) } else { Dead::Broken }
    }
}

/// Decisions past the last bit share it, and are then taken back in order.
fn level(depth: usize) -> Levels {
    1 << depth.min(Levels::BITS as usize - 1)
}

impl<'a> Search<'a> {
    /// The first `count` roots of the tape are premises, and the bounds follow from those.
    pub fn new(terms: &'a Terms, tape: &'a Tape, count: usize, bounds: &'a [Bounds], meter: &'a Meter<'a>) -> Self {
        let premises = Vec::from_iter(tape.roots[..count].iter().map(|&root| root as usize));
        let end = premises.iter().max().map_or(0, |last| last + 1);
        let needed = Vec::from_iter((0..end).filter(|&at| tape.steps[at].op.arity() > 0));
        let (decisions, tables) = Default::default();
        let values = tape.evaluate(terms, |_| 0);
        let mut search = Search {
            terms,
            tape,
            meter,
            forms: Forms::new(tape, bounds),
            premises,
            premise_steps: needed.len(),
            needed,
            goal: None,
            values,
            decisions,
            tables,
            proposals_left: 0,
            end: None,
        };
        search.end = search.premises.clone().into_iter().try_for_each(|root| search.assume((root, true), 0)).err();
        search
    }

    /// Whether the premises can hold, together with the literal if there is one.
    pub fn solve(&mut self, goal: Option<Literal>, most_proposals: u32) -> Answer {
        (self.goal, self.proposals_left) = (goal, most_proposals);
        let first = self.needed[..self.premise_steps].last().map_or(0, |last| last + 1);
        let (mut pending, mut steps) = (Vec::from_iter(goal.map(|goal| goal.0)), BTreeSet::new());
        while let Some(at) = pending.pop() {
            let step = &self.tape.steps[at];
            if at >= first && step.op.arity() > 0 && steps.insert(at) {
                pending.extend(step.operands[..step.op.arity()].iter().map(|&operand| operand as usize));
            }
        }
        self.needed.splice(self.premise_steps.., steps);
        let mark = self.forms.simplex.mark();
        let outcome = self
            .end
            .take()
            .map_or_else(|| goal.map_or(Ok(()), |goal| self.assume(goal, level(0))).and_then(|()| self.search()), Err);
        self.forms.simplex.undo(mark);
        self.decisions.clear();
        let answer = match outcome {
            Ok(()) => Answer::Possible,
            Err(Dead::Conflict(_)) => Answer::Impossible,
            Err(Dead::Open | Dead::Broken) => Answer::Unknown,
        };
        self.end = outcome.err().filter(|dead| matches!(dead, Dead::Conflict(0) | Dead::Broken));
        answer
    }

    /// The two sides of a comparison as their difference, or the value of a bit.
    fn difference(&mut self, at: usize) -> Result<Sum, Failure> {
        let step = self.tape.steps[at];
        let [a, b, _] = step.operands.map(|operand| operand as usize);
        let is_signed = match step.op {
            Op::Eq => self.forms.is_read_signed(a) || self.forms.is_read_signed(b),
            Op::ULt | Op::SLt => step.op == Op::SLt,
            _ => return self.forms.value(at, false),
        };
        Ok(self.forms.value(a, is_signed)?.plus(&self.forms.value(b, is_signed)?, -1))
    }

    /// Tells the simplex what the literal implies without a choice.
    fn assume(&mut self, literal: Literal, levels: Levels) -> Result<(), Dead> {
        let (mut pending, mut seen) = (vec![literal], FxHashSet::default());
        while let Some((at, value)) = pending.pop() {
            let limits = match (shape(self.tape, (at, value)), self.tape.steps[at].op, value) {
                (Shape::All(parts), ..) => {
                    pending.extend(parts.into_iter().filter(|&part| seen.insert(part)));
                    continue;
                }
                (Shape::Any(_), ..) | (_, Op::Eq, false) => continue,
                (_, Op::ULt | Op::SLt, true) => [None, Some(-1)],
                (_, Op::ULt | Op::SLt, false) => [Some(0), None],
                (_, Op::Eq, true) => [Some(0); 2],
                _ => [Some(value.into()); 2],
            };
            self.terms.spend(cost::GATE);
            let difference = self.difference(at)?;
            self.forms.restrict(&difference, limits, levels)?;
        }
        Ok(())
    }

    fn holds(&self, (at, value): Literal) -> bool {
        (self.values[at] == 1) == value
    }

    /// Takes the inputs from the simplex, and works out all else from them.
    fn propose(&mut self) -> Result<(), Dead> {
        let outcome = self.forms.simplex.check();
        let steps = std::mem::take(&mut self.forms.simplex.steps) + self.needed.len();
        self.meter.spend(steps, cost::ITEM).ok_or(Dead::Broken)?;
        outcome?;
        self.proposals_left = self.proposals_left.checked_sub(1).ok_or(Dead::Open)?;
        for &input in &self.forms.inputs {
            let at = self.forms.variables[&input].step;
            self.values[at] = self.forms.simplex.value(input).floor() as u64 & mask(self.tape.steps[at].width);
        }
        self.needed
            .iter()
            .for_each(|&at| self.values[at] = cases::evaluate(self.terms, &self.tape.steps[at], &self.values));
        Ok(())
    }

    fn search(&mut self) -> Result<(), Dead> {
        let (failed, Split { subject, cases, levels }) = loop {
            self.propose()?;
            let mut wanted = self
                .goal
                .map(|goal| (goal, level(0)))
                .into_iter()
                .chain(self.premises.iter().map(|&root| ((root, true), 0)));
            let Some((failed, levels)) = wanted.find(|&(literal, _)| !self.holds(literal)) else { return Ok(()) };
            if let Some(split) = self.blame(failed, levels)? {
                break (failed.0, split);
            }
        };
        let depth = self.decisions.len() + 1;
        let (own, mut blamed, mut is_open) = (level(depth), levels, depth > DEEPEST);
        let shared = if depth >= Levels::BITS as usize { own } else { 0 };
        for case in cases.into_iter().filter(|_| depth <= DEEPEST) {
            let mark = self.forms.simplex.mark();
            let claimed = case.iter().try_for_each(|claim| match claim {
                Claim::Holds(literal) => self.assume(*literal, levels | own),
                Claim::Within(sum, limits) => Ok(self.forms.restrict(sum, *limits, levels | own)?),
                Claim::Unsearched => Err(Dead::Open),
            });
            self.decisions.push((subject, case, levels | own));
            let Err(dead) = claimed.and_then(|()| self.search()) else { return Ok(()) };
            self.decisions.truncate(depth - 1);
            self.forms.simplex.undo(mark);
            match dead {
                Dead::Conflict(levels) if levels & own != 0 => blamed |= levels & (!own | shared),
                Dead::Open if self.proposals_left > 0 => is_open = true,
                dead => return Err(dead),
            }
        }
        if let Some(at) = self.premises.iter().position(|&root| root == failed) {
            self.premises[..=at].rotate_right(1);
        }
        Err(if is_open { Dead::Open } else { Dead::Conflict(blamed) })
    }

    fn decision(&self, subject: Subject) -> Option<(Case, Levels)> {
        self.decisions.iter().rfind(|decision| decision.0 == subject).map(|(_, case, levels)| (case.clone(), *levels))
    }

    /// The first literal of a case that does not hold.
    fn failing(&self, case: &Case) -> Option<Literal> {
        case.iter().find_map(|claim| {
            if let Claim::Holds(literal) = claim {
                Some(*literal).filter(|&literal| !self.holds(literal))
            } else {
                None
            }
        })
    }

    /// The split that a literal which does not hold calls for. `None` if the simplex has been told more instead.
    fn blame(&mut self, mut literal: Literal, mut levels: Levels) -> Result<Option<Split>, Dead> {
        loop {
            let subject = Subject::Condition(literal);
            match shape(self.tape, literal) {
                Shape::All(parts) => {
                    literal = parts.into_iter().find(|&part| !self.holds(part)).expect("one of them fails")
                }
                Shape::Any(_) if let Some((case, own)) = self.decision(subject) => {
                    (literal, levels) = (self.failing(&case).expect("each case fails"), own)
                }
                Shape::Any(cases) => {
                    return Ok(Some(Split {
                        subject,
                        cases: cases.into_iter().map(|case| case.into_iter().map(Claim::Holds).collect()).collect(),
                        levels,
                    }));
                }
                Shape::Atom => {
                    let difference = self.difference(literal.0)?;
                    let is_new = (self.tape.steps[literal.0].op, literal.1) == (Op::Eq, false)
                        && self.decision(subject).is_none();
                    if is_new {
                        return Ok(Some(Split { subject, cases: apart(&difference, -1, 1, false), levels }));
                    }
                    // An equality may have been assumed for the values with a sign, and be read now without.
                    return match self.stray(&difference) {
                        Some(variable) => self.refine(variable),
                        None if self.tape.steps[literal.0].op == Op::Eq && !literal.1 => {
                            Ok(Some(Split { subject, cases: apart(&difference, -1, 1, false), levels }))
                        }
                        None => self.assume(literal, levels).map(|()| None),
                    };
                }
            }
        }
    }

    fn true_value(&self, variable: usize) -> i128 {
        let Variable { step, is_signed, meaning, .. } = &self.forms.variables[&variable];
        cases::true_value(self.tape, &self.values, *step, *is_signed, meaning)
    }

    /// A variable of the sum to which the simplex gives another value than its step has.
    fn stray(&self, sum: &Sum) -> Option<usize> {
        sum.parts
            .iter()
            .map(|part| part.0)
            .find(|&variable| !self.forms.simplex.value(variable).is(self.true_value(variable)))
    }

    fn refine(&mut self, variable: usize) -> Result<Option<Split>, Dead> {
        let Variable { step: at, is_signed, meaning, .. } = self.forms.variables[&variable].clone();
        let (subject, step, own, wanted) =
            (Subject::Variable(variable), self.tape.steps[at], Sum::of(variable), self.true_value(variable));
        if let Meaning::Wrapped(sum) | Meaning::Quotient(sum, _) = &meaning
            && let Some(inner) = self.stray(sum)
        {
            return self.refine(inner);
        }
        let splits = self.decisions.iter().filter(|decision| decision.0 == subject).count();
        let now = self.forms.simplex.value(variable).floor();
        let cases = match meaning {
            Meaning::Choice if let Some((case, levels)) = self.decision(subject) => {
                if let Some(literal) = self.failing(&case) {
                    return self.blame(literal, levels);
                }
                let inner = case.iter().find_map(|claim| {
                    if let Claim::Within(sum, _) = claim { self.stray(&sum.clone().plus(&own, -1)) } else { None }
                });
                return inner.map_or(Err(Dead::Open), |inner| self.refine(inner));
            }
            Meaning::Choice => {
                let condition = if step.op == Op::Ite { step.operands[0] as usize } else { at };
                let mut cases = Vec::new();
                for value in [self.values[condition] == 1, self.values[condition] != 1] {
                    let arm = if step.op == Op::Ite {
                        self.forms.value(step.operands[2 - usize::from(value)] as usize, is_signed)?
                    } else {
                        Sum::constant(value.into())
                    };
                    cases.push(vec![
                        Claim::Holds((condition, value)),
                        Claim::Within(own.clone().plus(&arm, -1), [Some(0); 2]),
                    ]);
                }
                cases
            }
            Meaning::Opaque => return self.refine_operator(variable, splits),
            _ if splits > MOST_SPLITS => return Err(Dead::Open),
            Meaning::Input | Meaning::Quotient(..) => apart(&own, now, now + 1, wanted <= now),
            Meaning::Wrapped(sum) => {
                let modulus = 1i128 << step.width;
                let inner = sum
                    .parts
                    .iter()
                    .fold(sum.constant, |total, &(part, factor)| total + factor * self.true_value(part));
                let below = (now - inner).div_euclid(modulus) * modulus;
                apart(&own.plus(&sum, -1), below, below + modulus, wanted - inner <= below)
            }
        };
        Ok(Some(Split { subject, cases, levels: 0 }))
    }

    fn refine_operator(&mut self, variable: usize, splits: usize) -> Result<Option<Split>, Dead> {
        let (at, wanted) = (self.forms.variables[&variable].step, self.true_value(variable));
        let table = self
            .tables
            .entry(at)
            .or_insert_with(|| cases::table(self.terms, self.tape, &self.values, at).map(Arc::new))
            .clone();
        let cases = match table.as_deref() {
            Some(&(byte, ref entries)) if splits < MOST_SPLITS_OF_TABLE => {
                let sum = self.forms.value(byte, false)?;
                if let Some(inner) = self.stray(&sum).filter(|_| splits > 0) {
                    return self.refine(inner);
                }
                cases::runs(&sum, self.values[byte] as usize, entries, Sum::of(variable), wanted)
            }
            // All that is tried is to keep the operands as they are.
            _ => {
                let (step, mut case) = (self.tape.steps[at], vec![Claim::Within(Sum::of(variable), [Some(wanted); 2])]);
                for operand in step.operands[..step.op.arity()].iter().map(|&operand| operand as usize) {
                    let sum = self.forms.value(operand, false)?;
                    if let Some(inner) = self.stray(&sum).filter(|_| splits > 0) {
                        return self.refine(inner);
                    }
                    case.push(Claim::Within(
                        sum,
                        [Some(number(self.values[operand], self.tape.steps[operand].width, false)); 2],
                    ));
                }
                if splits > 0 { vec![vec![Claim::Unsearched]] } else { vec![case, vec![Claim::Unsearched]] }
            }
        };
        Ok(Some(Split { subject: Subject::Variable(variable), cases, levels: 0 }))
    }
}
