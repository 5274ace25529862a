//! Orderings and equalities between whole terms, decided on a graph with no bit-blasting.

use super::guessing::Guesser;
use super::limits::Meter;
use crate::effort::cost;
use crate::term::{Bounds, Op, Tape, Terms, mask, signed};

const MOST_EDGES: usize = 512;

/// `low + gap <= high`, between positions on the tape.
#[derive(Clone, Copy, PartialEq)]
struct Edge {
    low: usize,
    high: usize,
    gap: i128,
}

/// The constraints of a tape that compare with one signedness. Others are ignored, so a
/// contradiction here is one for the whole tape, while a solution is only a candidate.
pub struct Orderings<'a> {
    tape: &'a Tape,
    bounds: &'a [Bounds],
    is_signed: bool,
    edges: Vec<Edge>,
    unequal: Vec<(usize, usize)>,
}

impl<'a> Orderings<'a> {
    /// `None` unless the tape's first root is itself such a comparison of two unknowns.
    pub fn new(tape: &'a Tape, bounds: &'a [Bounds]) -> Option<Self> {
        let literal = |&root: &u32| {
            let step = &tape.steps[root as usize];
            if step.op == Op::Not { (&tape.steps[step.operands[0] as usize], false) } else { (step, true) }
        };
        let mut literals = tape.roots.iter().map(literal);
        if !matches!(literals.clone().next()?.0.op, Op::Eq | Op::ULt | Op::SLt) {
            return None;
        }
        let is_signed =
            literals.clone().map(|(step, _)| step.op).find(|op| matches!(op, Op::ULt | Op::SLt)) == Some(Op::SLt);
        let less = if is_signed { Op::SLt } else { Op::ULt };
        let (mut edges, mut unequal) = (Vec::new(), Vec::new());
        for (step, holds) in literals.by_ref().take(MOST_EDGES) {
            let [a, b, _] = step.operands.map(|operand| operand as usize);
            match (step.op, holds) {
                (Op::Eq, true) => edges.extend([Edge { low: a, high: b, gap: 0 }, Edge { low: b, high: a, gap: 0 }]),
                (Op::Eq, false) => unequal.push((a, b)),
                (op, true) if op == less => edges.push(Edge { low: a, high: b, gap: 1 }),
                (op, false) if op == less => edges.push(Edge { low: b, high: a, gap: 0 }),
                _ => {}
            }
        }
        for edge in &mut edges {
            if unequal.contains(&(edge.low, edge.high)) || unequal.contains(&(edge.high, edge.low)) {
                edge.gap = 1;
            }
        }
        let mut orderings = Orderings { tape, bounds, is_signed, edges, unequal };
        orderings.relate_sums();
        (!orderings.edges.is_empty()).then_some(orderings)
    }

    /// Ties `x + c` to `x` where the sum cannot wrap.
    fn relate_sums(&mut self) {
        let mut compared: Vec<usize> = self.edges.iter().flat_map(|edge| [edge.low, edge.high]).collect();
        compared.sort_unstable();
        compared.dedup();
        for sum in compared {
            let step = self.tape.steps[sum];
            let [x, addend, _] = step.operands.map(|operand| operand as usize);
            let Some(addend) = self.tape.steps[addend].term.value().filter(|_| step.op == Op::Add) else { continue };
            let gap = i128::from(signed(addend, step.width));
            let ((low, high), (least, most)) = (self.range(self.bounds[x]), self.range(Bounds::any(step.width)));
            if low + gap >= least && high + gap <= most {
                self.edges.extend([Edge { low: x, high: sum, gap }, Edge { low: sum, high: x, gap: -gap }]);
            }
        }
    }

    fn range(&self, bounds: Bounds) -> (i128, i128) {
        if self.is_signed { bounds.signed_range() } else { bounds.unsigned_range() }
    }

    /// Moves values one way until every edge holds; fails at a bound or on a cycle.
    fn relax(&self, values: &mut [i128], extra: Option<Edge>, upwards: bool) -> bool {
        for _ in 0..self.edges.len() + 3 {
            let mut moved = false;
            for edge in self.edges.iter().rev().chain(&extra) {
                if values[edge.low] + edge.gap <= values[edge.high] {
                    continue;
                }
                let (at, value) = match upwards {
                    true => (edge.high, values[edge.low] + edge.gap),
                    false => (edge.low, values[edge.high] - edge.gap),
                };
                let (least, most) = self.range(self.bounds[at]);
                if value < least || value > most {
                    return false;
                }
                values[at] = value;
                moved = true;
            }
            if !moved {
                return true;
            }
        }
        false
    }

    fn least_solution(&self, extra: Option<Edge>) -> Option<Vec<i128>> {
        let mut values: Vec<i128> = self.bounds.iter().map(|&bounds| self.range(bounds).0).collect();
        self.relax(&mut values, extra, true).then_some(values)
    }

    pub fn contradictory(&self, meter: &Meter) -> bool {
        let fails =
            |extra| meter.spend(self.edges.len().pow(2), cost::CELL).is_some() && self.least_solution(extra).is_none();
        let never_less = |low, high| fails(Some(Edge { low, high, gap: 1 }));
        fails(None) || self.unequal.iter().take(4).any(|&(a, b)| never_less(a, b) && never_less(b, a))
    }

    /// Changes the values as little as it can so that the orderings hold; true if all roots then do.
    pub fn repair(&self, terms: &Terms, values: &mut [u64], meter: &Meter) -> bool {
        let number = |(at, &value): (usize, &u64)| {
            let (least, most) = self.range(self.bounds[at]);
            let width = self.tape.steps[at].width;
            let number: i128 = if self.is_signed { signed(value, width).into() } else { value.into() };
            number.clamp(least, most)
        };
        let current: Vec<i128> = values.iter().enumerate().map(number).collect();
        let nearby = |upwards: bool| {
            let mut moved = current.clone();
            self.relax(&mut moved, None, upwards).then_some(moved)
        };
        let Some(wanted) = nearby(true).or_else(|| nearby(false)).or_else(|| self.least_solution(None)) else {
            return false;
        };
        let mut guesser = Guesser::new(terms, self.tape, self.bounds, values);
        let ends = self.edges.iter().flat_map(|edge| [edge.low, edge.high]);
        for at in ends.take_while(|_| meter.spend(self.tape.steps.len(), cost::ITEM).is_some()) {
            guesser.steer(at, wanted[at] as u64 & mask(self.tape.steps[at].width));
        }
        self.tape.refresh(terms, values);
        self.tape.holds(values)
    }
}
