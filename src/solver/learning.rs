//! Conflict-driven clause learning on a circuit, of which one query sees only the gates under its roots.
//!
//! A general SAT solver gives a value to every gate of every earlier query, and that was most of its time. Here
//! both literals of a wire outside the query count as true, so each clause that has one is passed over. That is
//! sound, since every clause only defines a gate or follows from those that do.

use smallvec::SmallVec;

use super::circuit::Bit;
use super::limits::Meter;
use super::queue::Queue;
use crate::effort::cost;

/// The conflicts before the first restart. Later ones follow Luby's sequence.
const RESTART: u32 = 64;
/// A query that starts with more learnt clauses keeps the half that span the fewest levels.
const MOST_LEARNT: usize = 3000;
const DEEPEST_MINIMIZING: u32 = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Truth {
    False,
    True,
    Open,
}

#[derive(Clone, Copy)]
enum Clause {
    /// Its literals but the implied one, filled up with [`Bit::FALSE`].
    Short([Bit; 2]),
    /// An index into [`Learner::learnt`]. An implied literal is its first.
    Learnt(u32),
}

struct Learnt {
    literals: Box<[Bit]>,
    levels: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mark {
    #[default]
    None,
    /// It is in the clause that is being learnt, or follows from it.
    Seen,
    Needed,
}

#[derive(Clone, Copy, Default)]
struct Wire {
    reason: Option<Clause>,
    level: u32,
    mark: Mark,
    was_true: bool,
    is_defined: bool,
}

pub enum Outcome {
    /// A value for each bit that was asked for.
    Model(Vec<bool>),
    /// Assumptions that contradict each other.
    Core(Vec<Bit>),
}

#[derive(Default)]
pub struct Learner {
    /// By literal, as are the next two.
    truths: Vec<Truth>,
    /// The rest of each gate's clause that has the literal.
    short: Vec<SmallVec<[[Bit; 2]; 4]>>,
    /// Each learnt clause that watches the literal, with another of its literals.
    watches: Vec<Vec<(Bit, u32)>>,
    wires: Vec<Wire>,
    learnt: Vec<Learnt>,
    units: Vec<Bit>,
    queue: Queue,
    /// The wires of this query.
    cone: Vec<u32>,
    trail: Vec<Bit>,
    propagated: usize,
    /// The length of the trail before each decision.
    levels: Vec<usize>,
    marked: Vec<u32>,
}

impl Learner {
    /// `gates` holds the condition and the two arms of each wire, unless it is an input.
    pub fn solve(
        &mut self,
        gates: &[Option<[Bit; 3]>],
        assumptions: &[Bit],
        wanted: impl Iterator<Item = Bit>,
        conflicts: u32,
        meter: &Meter,
    ) -> Option<Outcome> {
        self.forget_some();
        self.open_cone(gates, assumptions);
        meter.spend(self.cone.len(), cost::ASSIGNMENT);
        let is_set = |own: &Learner, bit: Bit| own.truth(!bit) == Truth::False;
        let outcome = self.search(assumptions, conflicts, meter).map(|found| match found {
            Ok(()) => Outcome::Model(wanted.map(|bit| is_set(self, bit)).collect()),
            Err(failed) => Outcome::Core(self.core(failed)),
        });
        for bit in self.trail.drain(..) {
            self.wires[bit.wire()].was_true = !bit.is_negated();
        }
        for wire in self.cone.drain(..) {
            self.truths[2 * wire as usize..][..2].fill(Truth::True);
        }
        self.levels.clear();
        self.propagated = 0;
        outcome
    }

    #[inline(always)]
    fn truth(&self, bit: Bit) -> Truth {
        self.truths[bit.0 as usize]
    }

    fn open_cone(&mut self, gates: &[Option<[Bit; 3]>], roots: &[Bit]) {
        self.truths.resize(2 * gates.len(), Truth::True);
        self.truths[Bit::FALSE.0 as usize] = Truth::False;
        self.short.resize_with(2 * gates.len(), SmallVec::new);
        self.watches.resize_with(2 * gates.len(), Vec::new);
        self.wires.resize(gates.len(), Wire::default());
        let (mut pending, mut new) = (roots.to_vec(), Vec::new());
        while let Some(bit) = pending.pop() {
            let wire = bit.wire();
            if wire != 0 && self.truth(bit) != Truth::Open {
                self.truths[2 * wire..][..2].fill(Truth::Open);
                self.cone.push(wire as u32);
                pending.extend(gates[wire].into_iter().flatten());
                new.extend((!self.wires[wire].is_defined).then_some(wire));
            }
        }
        new.sort_unstable();
        new.into_iter().for_each(|wire| self.define(wire, gates[wire]));
        self.cone.iter().for_each(|&wire| self.queue.reopen(wire as usize));
        for at in 0..self.units.len() {
            if self.truth(self.units[at]) == Truth::Open {
                self.assign(self.units[at], None);
            }
        }
    }

    fn define(&mut self, wire: usize, gate: Option<[Bit; 3]>) {
        self.wires[wire].is_defined = true;
        self.queue.add(wire, gate.is_none());
        let (out, none) = (Bit(2 * wire as u32), Bit::FALSE);
        let clauses: &[[Bit; 3]] = match gate {
            None => &[],
            Some([a, b, Bit::FALSE]) => &[[!out, a, none], [!out, b, none], [out, !a, !b]],
            Some([c, t, e]) => &[[!c, !t, out], [!c, t, !out], [c, !e, out], [c, e, !out], [!t, !e, out], [t, e, !out]]
                [..if t == !e { 4 } else { 6 }],
        };
        for &[a, b, c] in clauses {
            for (own, rest) in [(a, [b, c]), (b, [a, c]), (c, [a, b])].into_iter().filter(|own| own.0 != none) {
                self.short[own.0 as usize].push(rest);
            }
        }
    }

    fn forget_some(&mut self) {
        if self.learnt.len() > MOST_LEARNT {
            self.learnt.reverse();
            self.learnt.sort_by_key(|clause| clause.levels);
            self.learnt.truncate(MOST_LEARNT / 2);
            self.watches.iter_mut().for_each(Vec::clear);
            (0..self.learnt.len()).for_each(|clause| self.watch(clause));
        }
    }

    fn watch(&mut self, clause: usize) {
        let [a, b] = [0, 1].map(|at| self.learnt[clause].literals[at]);
        self.watches[a.0 as usize].push((b, clause as u32));
        self.watches[b.0 as usize].push((a, clause as u32));
    }

    /// Ends with a value for each wire of the query, or with an assumption that is false.
    fn search(&mut self, assumptions: &[Bit], mut conflicts: u32, meter: &Meter) -> Option<Result<(), Bit>> {
        let (mut luby, mut until_restart) = ((1u32, 1u32), RESTART);
        loop {
            let (propagated, mut watches) = (self.propagated, 0);
            let conflict = self.propagate(&mut watches);
            meter.spend(watches, cost::WATCH)?;
            meter.spend(self.propagated - propagated, cost::ASSIGNMENT)?;
            if let Some(conflict) = conflict {
                conflicts = conflicts.checked_sub(1)?;
                meter.spend(1, 6 * cost::STATE)?;
                self.learn(conflict);
                until_restart = until_restart.saturating_sub(1);
                continue;
            }
            if until_restart == 0 {
                luby = if luby.0 & luby.0.wrapping_neg() == luby.1 { (luby.0 + 1, 1) } else { (luby.0, 2 * luby.1) };
                until_restart = RESTART * luby.1;
                self.undo(assumptions.len());
            }
            let next = match assumptions.get(self.levels.len()) {
                Some(&assumed) if self.truth(assumed) == Truth::False => return Some(Err(assumed)),
                Some(&assumed) => assumed,
                None if self.trail.len() == self.cone.len() => return Some(Ok(())),
                None => {
                    let wire = self.queue.first_open(|wire| self.truths[2 * wire] == Truth::Open);
                    Bit(2 * wire as u32).negated_if(!self.wires[wire].was_true)
                }
            };
            self.levels.push(self.trail.len());
            if self.truth(next) == Truth::Open {
                self.assign(next, None);
            }
        }
    }

    #[inline(always)]
    fn assign(&mut self, bit: Bit, reason: Option<Clause>) {
        self.truths[bit.0 as usize] = Truth::True;
        self.truths[(!bit).0 as usize] = Truth::False;
        let wire = &mut self.wires[bit.wire()];
        (wire.reason, wire.level) = (reason, self.levels.len() as u32);
        self.trail.push(bit);
    }

    fn undo(&mut self, level: usize) {
        let Some(&length) = self.levels.get(level) else { return };
        for bit in self.trail.drain(length..) {
            self.truths[2 * bit.wire()..][..2].fill(Truth::Open);
            self.wires[bit.wire()].was_true = !bit.is_negated();
            self.queue.reopen(bit.wire());
        }
        self.levels.truncate(level);
        self.propagated = length;
    }

    /// A false literal, with a clause that implies it, if there is one.
    fn propagate(&mut self, watches: &mut usize) -> Option<(Bit, Clause)> {
        while let Some(&bit) = self.trail.get(self.propagated) {
            self.propagated += 1;
            *watches += self.watches[(!bit).0 as usize].len();
            let conflict = self.propagate_gates(!bit).or_else(|| self.propagate_learnt(!bit));
            if conflict.is_some() {
                return conflict;
            }
        }
        None
    }

    #[inline(always)]
    fn propagate_gates(&mut self, failed: Bit) -> Option<(Bit, Clause)> {
        let Learner { short, truths, wires, trail, levels, .. } = self;
        for &[a, b] in &short[failed.0 as usize] {
            let (implied, other) = match (truths[a.0 as usize], truths[b.0 as usize]) {
                (Truth::False, Truth::False) => return Some((failed, Clause::Short([a, b]))),
                (Truth::Open, Truth::False) => (a, b),
                (Truth::False, Truth::Open) => (b, a),
                _ => continue,
            };
            (truths[implied.0 as usize], truths[(!implied).0 as usize]) = (Truth::True, Truth::False);
            let wire = &mut wires[implied.wire()];
            (wire.reason, wire.level) = (Some(Clause::Short([failed, other])), levels.len() as u32);
            trail.push(implied);
        }
        None
    }

    #[inline(always)]
    fn propagate_learnt(&mut self, failed: Bit) -> Option<(Bit, Clause)> {
        let (mut watches, mut conflict) = (std::mem::take(&mut self.watches[failed.0 as usize]), None);
        watches.retain_mut(|(other, clause)| {
            if self.truth(*other) == Truth::True || conflict.is_some() {
                return true;
            }
            let (literals, truths) = (&mut self.learnt[*clause as usize].literals, &self.truths);
            if literals[0] == failed {
                literals.swap(0, 1);
            }
            *other = literals[0];
            if truths[other.0 as usize] == Truth::True {
                return true;
            }
            match literals[2..].iter().position(|own| truths[own.0 as usize] != Truth::False) {
                Some(at) if truths[literals[2 + at].0 as usize] == Truth::True => *other = literals[2 + at],
                Some(at) => {
                    literals.swap(1, 2 + at);
                    self.watches[literals[1].0 as usize].push((*other, *clause));
                    return false;
                }
                None if truths[other.0 as usize] == Truth::False => conflict = Some((*other, Clause::Learnt(*clause))),
                None => self.assign(*other, Some(Clause::Learnt(*clause))),
            }
            true
        });
        self.watches[failed.0 as usize] = watches;
        conflict
    }

    /// One of the false literals that made the clause imply its own.
    #[inline(always)]
    fn cause(&self, clause: Clause, at: usize) -> Option<Bit> {
        match clause {
            Clause::Short(literals) => literals.get(at).copied(),
            Clause::Learnt(clause) => self.learnt[clause as usize].literals.get(at + 1).copied(),
        }
    }

    /// False for a wire that was marked before, or whose value holds in every query.
    #[inline(always)]
    fn mark(&mut self, bit: Bit, mark: Mark) -> bool {
        let wire = &mut self.wires[bit.wire()];
        let is_new = wire.mark == Mark::None && wire.level > 0;
        if is_new {
            wire.mark = mark;
            self.marked.push(bit.wire() as u32);
        }
        is_new
    }

    fn unmark(&mut self) {
        self.marked.drain(..).for_each(|wire| self.wires[wire as usize].mark = Mark::None);
    }

    /// Learns the clause of the first unique implication point, and goes back to where that implies something.
    fn learn(&mut self, (first, mut clause): (Bit, Clause)) {
        let (level, mut literals) = (self.levels.len() as u32, vec![Bit::FALSE]);
        let (mut open, mut position, mut extra) = (0, self.trail.len(), Some(first));
        literals[0] = loop {
            let mut at = 0;
            while let Some(bit) = extra.take().or_else(|| self.cause(clause, at).inspect(|_| at += 1)) {
                match self.mark(bit, Mark::Seen) {
                    true if self.wires[bit.wire()].level == level => open += 1,
                    true => literals.push(bit),
                    false => {}
                }
            }
            let is_seen = |bit: &Bit| self.wires[bit.wire()].mark == Mark::Seen;
            position = self.trail[..position].iter().rposition(is_seen).expect("gates alone never conflict");
            open -= 1;
            match self.wires[self.trail[position].wire()].reason {
                Some(reason) if open > 0 => clause = reason,
                _ => break !self.trail[position],
            }
        };
        self.queue.promote(&mut self.marked);
        let asserted = literals[0];
        literals.retain(|&bit| bit == asserted || !self.follows(bit, DEEPEST_MINIMIZING));
        self.unmark();
        let level_of = |bit: &Bit| self.wires[bit.wire()].level as usize;
        literals[1..].sort_unstable_by_key(|bit| std::cmp::Reverse(level_of(bit)));
        let levels = literals.chunk_by(|a, b| level_of(a) == level_of(b)).count();
        self.undo(literals.get(1).map_or(0, level_of));
        if literals.len() == 1 {
            self.units.push(asserted);
            return self.assign(asserted, None);
        }
        self.learnt.push(Learnt { literals: literals.into(), levels });
        self.watch(self.learnt.len() - 1);
        self.assign(asserted, Some(Clause::Learnt(self.learnt.len() as u32 - 1)));
    }

    /// Whether the wire's value follows from those of the wires that are seen.
    fn follows(&mut self, bit: Bit, depth: u32) -> bool {
        let Some(reason) = self.wires[bit.wire()].reason.filter(|_| depth > 0) else { return false };
        for at in 0.. {
            let Some(cause) = self.cause(reason, at) else { break };
            let Wire { mark, level, .. } = self.wires[cause.wire()];
            if level > 0 && mark != Mark::Seen {
                let follows = mark == Mark::None && self.follows(cause, depth - 1);
                self.mark(cause, if follows { Mark::Seen } else { Mark::Needed });
                if !follows {
                    return false;
                }
            }
        }
        true
    }

    /// The assumptions that made this one false, and itself.
    fn core(&mut self, failed: Bit) -> Vec<Bit> {
        let mut core = vec![failed];
        self.mark(failed, Mark::Seen);
        for position in (0..self.trail.len()).rev() {
            let bit = self.trail[position];
            match self.wires[bit.wire()] {
                Wire { mark: Mark::None, .. } => {}
                Wire { reason: None, .. } => core.push(bit),
                Wire { reason: Some(reason), .. } => {
                    let mut at = 0;
                    while let Some(cause) = self.cause(reason, at) {
                        self.mark(cause, Mark::Seen);
                        at += 1;
                    }
                }
            }
        }
        self.unmark();
        core
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solver::circuit::Gates;
    use crate::solver::sat::Clauses;
    use crate::term::Term;

    const INPUTS: usize = 12;

    /// For each assignment to the inputs, a bit.
    type Table = [u64; 1 << (INPUTS - 6)];

    /// Many queries on one growing circuit, against its truth tables.
    #[test]
    fn what_is_learnt_in_one_query_misleads_no_other() {
        let (mut models, mut cores, mut most_learnt) = (0, 0, 0);
        for seed in 0..4 {
            let (mut random, mut gates, mut learner) =
                (fastrand::Rng::with_seed(seed), Clauses::default(), Learner::default());
            let has = |table: &Table, row: usize| table[row / 64] >> (row % 64) & 1 == 1;
            let column = |input: usize| -> Table {
                std::array::from_fn(|word| {
                    (0..64).fold(0, |bits, at| bits | ((64 * word + at) >> input & 1) << at) as u64
                })
            };
            let mut bits = Vec::from_iter((0..INPUTS).map(|input| (gates.input(Term::TRUE, 0), column(input))));
            for _ in 0..1500 {
                let mut pick = |bits: &[(Bit, Table)]| match bits[random.usize(..bits.len())] {
                    (bit, table) if random.bool() => (!bit, table.map(|word| !word)),
                    own => own,
                };
                let [c, t, other] = [(); 3].map(|()| pick(&bits));
                let e = [other, (!t.0, t.1.map(|word| !word)), (Bit::FALSE, [0; _])][bits.len() % 5 / 2];
                let table = std::array::from_fn(|at| c.1[at] & t.1[at] | !c.1[at] & e.1[at]);
                bits.push((gates.choose(c.0, t.0, e.0), table));
                let assumed = [(); 8].map(|()| pick(&bits));
                let inputs = bits[..INPUTS].iter().map(|own| own.0);
                match learner.solve(
                    &gates.wires,
                    &assumed.map(|own| own.0),
                    inputs,
                    u32::MAX,
                    &crate::solver::Limits::default().meter(&crate::term::Terms::default()),
                ) {
                    Some(Outcome::Model(values)) => {
                        let row = values.iter().rfold(0, |row, &value| row << 1 | usize::from(value));
                        assert!(assumed.iter().all(|own| has(&own.1, row)), "seed {seed}");
                        models += 1;
                    }
                    Some(Outcome::Core(core)) => {
                        let needed = || assumed.iter().filter(|own| core.contains(&own.0));
                        assert!(
                            (0..c.1.len()).all(|at| needed().fold(!0, |all, own| all & own.1[at]) == 0),
                            "seed {seed}"
                        );
                        cores += 1;
                    }
                    None => panic!("no answer for seed {seed}"),
                }
                most_learnt = most_learnt.max(learner.learnt.len());
            }
        }
        assert!(models > 500 && cores > 500 && most_learnt > MOST_LEARNT, "{models} {cores} {most_learnt}");
    }
}
