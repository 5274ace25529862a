//! Makes a witness easier to follow, for as long as a concrete run still has its fault.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{ConcreteRun, Runner, requirement};
use crate::inputs::{Input, InputId, InputKind, Inputs};
use crate::outcome::{Bits, Fault, FaultKind, Witness};
use crate::record;
use crate::term::mask;
use crate::world::is_only_said_to_overflow;

/// The instructions that may be spent on each kind of change.
const STEPS: u64 = 1 << 20;
const MOST_TRIES: u64 = 64;
const LEAST_FILLER: usize = 8;
const FUEL: u64 = 1 << 18;
const PATTERNS: [u8; 4] = [0xff, 0x00, 0x41, 0x80];

struct Simplifier<'a> {
    runner: &'a Runner<'a>,
    fault: &'a Fault,
    max_steps: u64,
    tries: u64,
    /// The inputs that the first run had from the world, and that a plainer one may never ask for.
    from_outside: Vec<Arc<str>>,
    best: record::Fault,
}

/// `run` has met the fault on `inputs`.
pub fn simplified(runner: &Runner, run: &ConcreteRun, fault: &Fault, inputs: Witness) -> record::Fault {
    let (machine, steps) = (&run.machine, run.machine.state.steps);
    let best = record::Fault::new(machine, fault, inputs);
    let (list, tries) = (&machine.state.get::<Inputs>().list, MOST_TRIES.min(STEPS / steps.max(1)));
    let name = |input: &Input| machine.terms.name(input.name).clone();
    let from_outside = list.iter().filter(|input| input.id.is_outside() || input.id.is_told()).map(name).collect();
    let mut simplifier = Simplifier { runner, fault, max_steps: 2 * steps + FUEL, tries: 0, from_outside, best };

    // The first path to a fault has often gone round a loop as long as it could.
    simplifier.tries = tries;
    let texts = list.iter().filter(|input| {
        matches!(input.kind, InputKind::Supply(_)) || input.pointee().is_some_and(|own| own.is_string())
    });
    texts.clone().for_each(|input| simplifier.drop_bytes(&name(input)));

    // An input from outside that a witness lacks has its usual value, and an event that it lacks does not happen.
    simplifier.tries = tries;
    for input in list.iter().rev() {
        let is_unusual = match (&input.id, &input.kind) {
            (&InputId::Outside { usual, .. }, InputKind::Scalar { value, .. }) => !value.is(usual.into()),
            (id, _) => matches!(id, InputId::Event(_) | InputId::OutsideString { .. }),
        };
        if is_unusual && !simplifier.attempt(without_input(&simplifier.best.inputs, &name(input))) {
            // Many of these only say yes or no.
            if let (InputId::Outside { usual: 0, .. }, InputKind::Scalar { value, .. }) = (&input.id, &input.kind)
                && !value.is(1)
            {
                simplifier.attempt_value(&name(input), Bits::Integer(1, value.width()));
            }
        }
    }

    simplifier.tries = tries;
    texts
        .clone()
        .filter(|input| matches!(input.kind, InputKind::Supply(_)))
        .for_each(|input| simplifier.replace_filler(&name(input)));
    texts.filter(|input| input.id.is_outside()).for_each(|input| simplifier.spell_plainly(&name(input)));
    simplifier.tries = tries;
    list.iter()
        .filter(|input| matches!(input.id, InputId::Change(_)))
        .for_each(|input| simplifier.undo_change(&name(input)));
    let requires = requirement::suggest(runner, run, fault, &simplifier.best.inputs, simplifier.max_steps);
    let idle_inputs = if fault.kind == FaultKind::Difference { simplifier.idle_inputs() } else { Vec::new() };
    record::Fault { requires, idle_inputs, ..simplifier.best }
}

pub fn without_input(witness: &Witness, name: &str) -> Witness {
    Witness(witness.0.iter().filter(|input| &*input.name != name).cloned().collect())
}

impl Simplifier<'_> {
    /// Keeps the inputs if they show the fault as well.
    fn attempt(&mut self, inputs: Witness) -> bool {
        let Some(left) = self.tries.checked_sub(1) else { return false };
        self.tries = left;
        let run = self.runner.run_for(&inputs, self.max_steps);
        // A sanitizer sees only bytes that really overflow.
        let is_as_plain = |found: &&Fault| is_only_said_to_overflow(found) <= is_only_said_to_overflow(self.fault);
        let Some(found) = run.confirms(self.fault).filter(is_as_plain) else { return false };
        // A run that reads past the end of an input has been given zeros that the witness does not show.
        let (read, list) = (run.inputs(), &run.machine.state.get::<Inputs>().list);
        let sizes = FxHashMap::from_iter(inputs.0.iter().map(|input| (&*input.name, input.value.to_bytes().len())));
        let has_default = |name: &str| {
            list.iter().any(|input| {
                matches!(input.id, InputId::Outside { .. }) && &**run.machine.terms.name(input.name) == name
            })
        };
        if !read
            .0
            .iter()
            .all(|input| sizes.get(&*input.name) >= Some(&input.value.to_bytes().len()) || has_default(&input.name))
        {
            return false;
        }
        let is_stale = |name: &str| !read.has(name) && self.from_outside.iter().any(|own| &**own == name);
        let kept = Witness(inputs.0.iter().filter(|input| !is_stale(&input.name)).cloned().collect());
        self.best = record::Fault::new(&run.machine, found, kept);
        true
    }

    /// The inputs that leave every word of the report as it is, whichever of a few patterns they are given.
    fn idle_inputs(&self) -> Vec<Arc<str>> {
        let inputs = &self.best.inputs;
        let is_idle_with = |at: usize, byte: u8| {
            let mut changed = inputs.clone();
            changed.0[at].value = match &inputs.0[at].value {
                &Bits::Integer(_, width) => Bits::Integer(u64::from_le_bytes([byte; 8]) & mask(width), width),
                &Bits::Float(_, width) => Bits::Float(u64::from_le_bytes([byte; 8]) & mask(width), width),
                Bits::Bytes(bytes) => Bits::Bytes(vec![byte; bytes.len()]),
            };
            let run = self.runner.run_for(&changed, self.max_steps);
            run.confirms(self.fault).is_some_and(|found| found.message == self.best.message)
        };
        // A pointer matters as far as its object does.
        let is_idle = |&at: &usize| {
            let object = inputs.0.iter().position(|input| input.name.strip_prefix('*') == Some(&*inputs.0[at].name));
            PATTERNS.iter().all(|&byte| is_idle_with(object.unwrap_or(at), byte))
        };
        let affordable = (0..inputs.0.len()).take((MOST_TRIES * STEPS / 4 / self.max_steps) as usize);
        affordable.filter(is_idle).map(|at| inputs.0[at].name.clone()).collect()
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        self.best.inputs.value(name).map(Bits::to_bytes).unwrap_or_default()
    }

    fn attempt_value(&mut self, name: &str, value: Bits) -> bool {
        let mut inputs = self.best.inputs.clone();
        inputs.0.iter_mut().filter(|input| &*input.name == name).for_each(|input| input.value = value.clone());
        self.attempt(inputs)
    }

    fn attempt_bytes(&mut self, name: &str, bytes: Vec<u8>) -> bool {
        self.attempt_value(name, Bits::Bytes(bytes))
    }

    /// Gives back the test's own number, or as many of its bytes as it can, halves first.
    fn undo_change(&mut self, name: &str) {
        if let Some(&Bits::Integer(_, width)) = self.best.inputs.value(name) {
            self.attempt_value(name, Bits::Integer(0, width));
            return;
        }
        let mut pending =
            vec![Vec::from_iter(self.bytes(name).iter().enumerate().filter(|(_, byte)| **byte != 0).map(|(at, _)| at))];
        while let Some(places) = pending.pop().filter(|places| !places.is_empty() && self.tries > 0) {
            let mut bytes = self.bytes(name);
            places.iter().for_each(|&at| bytes[at] = 0);
            if !self.attempt_bytes(name, bytes) && places.len() > 1 {
                pending.extend(places.chunks(places.len().div_ceil(2)).map(Vec::from));
            }
        }
    }

    /// The last byte stays, since it may be a terminator.
    fn drop_bytes(&mut self, name: &str) {
        let mut at = 0;
        while at + 1 < self.bytes(name).len() && self.tries > 0 && self.best.inputs.fields(name).is_empty() {
            let mut shorter = self.bytes(name);
            shorter.remove(at);
            at += usize::from(!self.attempt_bytes(name, shorter));
        }
    }

    /// Puts letters in the place of zeros, if a long run of them only fills a buffer. A sanitizer takes that for an empty string.
    fn replace_filler(&mut self, name: &str) {
        let bytes = self.bytes(name);
        if bytes.windows(LEAST_FILLER).any(|run| run == [0; LEAST_FILLER]) {
            self.attempt_bytes(name, bytes.into_iter().map(|byte| if byte == 0 { b'a' } else { byte }).collect());
        }
    }

    /// Puts letters in the place of bytes that cannot be typed: of all at once, or else of each value in turn.
    fn spell_plainly(&mut self, name: &str) {
        let is_odd = |byte: &u8| !matches!(byte, 0 | b'\n' | b' '..=b'~');
        let replaced = |bytes: Vec<u8>, is_replaced: &dyn Fn(&u8) -> bool| {
            Vec::from_iter(bytes.into_iter().map(|byte| if is_replaced(&byte) { b'a' } else { byte }))
        };
        let odd = std::collections::BTreeSet::from_iter(self.bytes(name).into_iter().filter(is_odd));
        if odd.len() > 1 && self.attempt_bytes(name, replaced(self.bytes(name), &is_odd)) {
            return;
        }
        for value in odd {
            self.attempt_bytes(name, replaced(self.bytes(name), &|&byte| byte == value));
        }
    }
}
