//! Binary decision diagrams, for counters, parities and adders, on which clause learning is slow.

use rustc_hash::FxHashMap;

use super::circuit::{Bit, Circuit, Gates};
use super::layer::Found;
use super::limits::Meter;
use crate::term::{Op, Tape, Term, TermMap, Terms};

const MOST_STEPS: usize = 400_000;
/// Bounds the recursion of [`Diagram::choose`].
const MOST_INPUT_BITS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    level: u32,
    /// Never negated, which keeps diagrams canonical.
    low: Bit,
    high: Bit,
}

struct Diagram {
    tests: Vec<Test>,
    unique: FxHashMap<Test, Bit>,
    computed: FxHashMap<[Bit; 3], Bit>,
    /// Each variable's place among those of equal significance, and that of its lowest bit.
    places: TermMap<(u32, u32)>,
}

impl Diagram {
    /// Bits of equal significance are neighbours, the highest on top, as arithmetic needs.
    fn level(&self, variable: Term, bit: u8) -> u32 {
        let (place, lowest) = self.places[&variable];
        (64 - lowest - u32::from(bit)) * MOST_INPUT_BITS as u32 + place
    }

    fn test(&mut self, level: u32, low: Bit, high: Bit) -> Bit {
        if low == high {
            return low;
        }
        let negated = low.is_negated();
        let test = Test { level, low: low.negated_if(negated), high: high.negated_if(negated) };
        let found = self.unique.entry(test).or_insert_with(|| {
            self.tests.push(test);
            Bit(2 * (self.tests.len() as u32 - 1))
        });
        found.negated_if(negated)
    }

    fn cofactor(&self, bit: Bit, level: u32, high: bool) -> Bit {
        let test = self.tests[bit.wire()];
        let branch = if high { test.high } else { test.low };
        if test.level == level { branch.negated_if(bit.is_negated()) } else { bit }
    }
}

impl Gates for Diagram {
    fn input(&mut self, variable: Term, bit: u8) -> Bit {
        self.test(self.level(variable, bit), Bit::FALSE, Bit::TRUE)
    }

    fn choose(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        let operands = [condition, then, otherwise];
        match operands {
            [Bit::TRUE, ..] => return then,
            [Bit::FALSE, ..] => return otherwise,
            [_, Bit::TRUE, Bit::FALSE] => return condition,
            _ if then == otherwise || self.exhausted() => return then,
            _ => {}
        }
        if let Some(&known) = self.computed.get(&operands) {
            return known;
        }
        let level = operands.iter().fold(u32::MAX, |top, bit| top.min(self.tests[bit.wire()].level));
        let [low, high] = [false, true].map(|high| {
            let [condition, then, otherwise] = operands.map(|bit| self.cofactor(bit, level, high));
            self.choose(condition, then, otherwise)
        });
        let result = self.test(level, low, high);
        self.computed.insert(operands, result);
        result
    }

    fn size(&self) -> usize {
        self.computed.len()
    }

    fn exhausted(&self) -> bool {
        self.computed.len() > MOST_STEPS
    }
}

/// The least model in the diagram's order, or that there is none; `None` if the diagram blows up.
pub fn solve(terms: &Terms, tape: &Tape, meter: &Meter) -> Option<Found> {
    if tape.variable_terms().map(|variable| usize::from(variable.width())).sum::<usize>() > MOST_INPUT_BITS {
        return None;
    }
    let mut places: TermMap<_> = tape.variable_terms().zip((0..).map(|place| (place, 0))).collect();
    for step in tape.steps.iter().filter(|step| step.op == Op::Concat) {
        if let Some((_, lowest)) = places.get_mut(&tape.steps[step.operands[0] as usize].term) {
            *lowest = u32::from(step.width - step.from);
        }
    }
    let terminal = Test { level: u32::MAX, low: Bit::FALSE, high: Bit::FALSE };
    let gates = Diagram { tests: vec![terminal], unique: FxHashMap::default(), computed: FxHashMap::default(), places };
    let mut circuit = Circuit { gates, words: TermMap::default() };
    let roots = circuit.encode(terms, tape, meter)?;
    let mut rest = roots.iter().fold(Bit::TRUE, |all, &root| circuit.and(all, root));
    let diagram = circuit.gates;
    if diagram.exhausted() || rest == Bit::FALSE {
        return (!diagram.exhausted()).then_some(Found::Contradiction);
    }
    let mut set_levels = Vec::new();
    while rest != Bit::TRUE {
        let level = diagram.tests[rest.wire()].level;
        let high = diagram.cofactor(rest, level, false) == Bit::FALSE;
        set_levels.extend(high.then_some(level));
        rest = diagram.cofactor(rest, level, high);
    }
    let value = |variable: Term| {
        let set = (0..variable.width()).filter(|&bit| set_levels.contains(&diagram.level(variable, bit)));
        set.fold(0, |value, bit| value | 1 << bit)
    };
    Some(Found::Model(tape.variable_terms().map(value).collect()))
}
