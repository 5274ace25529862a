//! A witness, with what may be done to each of its values.

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::edits::{edit, random_bytes};
use crate::effort::{Work, cost};
use crate::explore::ConcreteRun;
use crate::inputs::{self, End, Input, InputId, InputKind, Inputs, MOST_REPEATS, OpenPointer, Pointee};
use crate::machine::{Comparison, Machine};
use crate::outcome::{Assignment, Bits, Witness};
use crate::term::mask;

/// A little more than the longest input that the search goes to.
pub const LONGEST: usize = 1100;
/// The bytes of an input that starts as noise.
const NOISE: usize = 32;
/// The numbers of the objects that the fuzzer gives to pointers start here, past those that exploring uses.
const FIRST_OBJECT: usize = 3072;

#[derive(Clone)]
enum Gene {
    /// An address, or something else that only the machine can choose.
    Fixed,
    Number,
    /// Which call comes next.
    Choice,
    Bytes {
        /// The offsets of its pointers, which stay as they are.
        pointers: Vec<usize>,
        /// `None` if it keeps its size.
        growth: Option<Growth>,
    },
}

#[derive(Clone)]
struct Growth {
    element: usize,
    /// The numbers that hold its count of elements, each as the position of a value and an offset in it.
    counts: Vec<(usize, usize)>,
}

#[derive(Clone)]
pub struct Genome {
    pub inputs: Witness,
    /// One for each of the values.
    genes: Arc<[Gene]>,
    pointer_bytes: usize,
}

fn read_word(value: &Bits, offset: usize) -> Option<u64> {
    match value {
        Bits::Bytes(bytes) => Some(u64::from_le_bytes(bytes.get(offset..offset + 8)?.try_into().ok()?)),
        Bits::Integer(bits, _) | Bits::Float(bits, _) => Some(*bits),
    }
}

/// In bytes, the word takes `size` of them.
fn write_word(value: &mut Bits, offset: usize, word: u64, size: usize) {
    match value {
        Bits::Bytes(bytes) => {
            bytes.resize(bytes.len().max(offset + size), 0);
            bytes[offset..offset + size].copy_from_slice(&word.to_le_bytes()[..size]);
        }
        Bits::Integer(bits, width) | Bits::Float(bits, width) => *bits = word & mask(*width),
    }
}

/// The inputs of a run, with an empty object for each of these pointers.
pub fn with_objects(machine: &Machine, mut inputs: Witness, pointers: &[OpenPointer]) -> Witness {
    let bases = Vec::from_iter(
        machine.state.get::<Inputs>().list.iter().filter_map(Input::pointee).map(|pointee| pointee.base),
    );
    let free =
        (FIRST_OBJECT..).map(|number| machine.space().input_address(number)).filter(|address| !bases.contains(address));
    for (pointer, address) in pointers.iter().zip(free) {
        if let Some(holder) = inputs.0.iter_mut().find(|input| input.name == pointer.holder) {
            write_word(
                &mut holder.value,
                pointer.field.unwrap_or(0) as usize,
                address,
                machine.target().pointer_bytes().into(),
            );
            inputs.0.push(Assignment { name: pointer.target.clone(), value: Bits::Bytes(Vec::new()) });
        }
    }
    inputs
}

fn gene_of(machine: &Machine, input: &Input, has_object: bool, inputs: &Witness, open: &[OpenPointer]) -> Gene {
    let name = machine.terms.name(input.name);
    let fields = open.iter().filter(|pointer| pointer.holder == *name).filter_map(|pointer| pointer.field);
    let pointers =
        || Vec::from_iter(fields.chain(inputs.fields(name)).filter_map(|offset| usize::try_from(offset).ok()));
    match (&input.id, &input.kind) {
        (InputId::Placement(_), _) | (_, InputKind::Reserved) => Gene::Fixed,
        (InputId::Choice(_), _) => Gene::Choice,
        (_, InputKind::Scalar { .. }) if input.promise.is_some() || has_object => Gene::Fixed,
        (_, InputKind::Scalar { .. }) => Gene::Number,
        (_, InputKind::Object(pointee)) if pointee.size.is_none() || inputs::is_fuzzer_data(machine, input.name) => {
            let pointers = pointers();
            let growth = Growth { element: inputs::element_size(machine, pointee.object) as usize, counts: Vec::new() };
            match pointee.size.is_none() && pointee.end == End::None && pointee.reached.is_empty() {
                true => Gene::Fixed,
                false => Gene::Bytes { growth: pointers.is_empty().then_some(growth), pointers },
            }
        }
        (_, InputKind::Supply(_)) => {
            Gene::Bytes { pointers: Vec::new(), growth: Some(Growth { element: 1, counts: Vec::new() }) }
        }
        (_, InputKind::Object(_) | InputKind::Bytes { .. }) => Gene::Bytes { pointers: pointers(), growth: None },
    }
}

impl Genome {
    /// The inputs that a concrete run has read.
    pub fn of(run: &ConcreteRun) -> Genome {
        let machine = &run.machine;
        let inputs = run.inputs();
        let open = inputs::open_pointers(machine);
        let list = &machine.state.get::<Inputs>().list;
        let by_name = FxHashMap::from_iter(list.iter().map(|input| (machine.terms.name(input.name), input)));
        let pointers = FxHashSet::from_iter(inputs.0.iter().filter_map(|value| value.name.strip_prefix('*')));
        let gene = |value: &Assignment| {
            let has_object = pointers.contains(&*value.name);
            by_name.get(&value.name).map_or(Gene::Fixed, |input| gene_of(machine, input, has_object, &inputs, &open))
        };
        let mut genes = Vec::from_iter(inputs.0.iter().map(gene));
        machine.terms.spend(cost::ITEM * (genes.len() * (pointers.len() + 8)) as Work);
        for position in 0..genes.len() {
            let Gene::Bytes { growth: Some(Growth { element, .. }), .. } = genes[position] else { continue };
            let input = by_name[&inputs.0[position].name];
            let count = (inputs.0[position].value.to_bytes().len() / element) as u64;
            let holds_count =
                |&(position, offset): &(usize, usize)| read_word(&inputs.0[position].value, offset) == Some(count);
            let counts = match input.id {
                _ if input.id.is_outside() || input.pointee().is_some_and(Pointee::is_string) => Vec::new(),
                InputId::Pointee { field: Some(_), .. } if machine.target().is_32_bit() => Vec::new(),
                // A slice has its length and its capacity after its pointer.
                InputId::Pointee { holder, field: Some(field @ 0..) } => {
                    let holder = inputs.0.iter().position(|value| value.name == *machine.terms.name(holder));
                    Vec::from_iter(
                        holder
                            .into_iter()
                            .flat_map(|holder| [8, 16].map(|after| (holder, field as usize + after)))
                            .filter(holds_count),
                    )
                }
                _ => {
                    let numbers = (position..genes.len())
                        .chain((0..position).rev())
                        .filter(|&other| matches!(genes[other], Gene::Number));
                    Vec::from_iter(numbers.map(|other| (other, 0)).find(holds_count))
                }
            };
            // Another size would only add zeros to a fuzzer's bytes, or hide some.
            if inputs::is_fuzzer_data(machine, input.name) {
                counts.iter().for_each(|&(holder, _)| genes[holder] = Gene::Fixed);
            }
            if let Gene::Bytes { growth: Some(growth), .. } = &mut genes[position] {
                growth.counts = counts;
            }
        }
        Genome { inputs, genes: genes.into(), pointer_bytes: machine.target().pointer_bytes().into() }
    }

    pub fn is_too_long(&self) -> bool {
        let mut values = self.inputs.0.iter().zip(self.genes.iter());
        values.any(|(input, gene)| matches!((&input.value, gene), (Bits::Bytes(bytes), Gene::Bytes { growth: Some(growth), .. }) if bytes.len() > 2 * LONGEST * growth.element))
    }

    /// The positions of the values that may change their size, each with the size of its elements.
    pub fn growing(&self) -> Vec<(usize, usize)> {
        let element =
            |gene: &Gene| if let Gene::Bytes { growth, .. } = gene { Some(growth.as_ref()?.element) } else { None };
        self.genes.iter().enumerate().filter_map(|(position, gene)| Some((position, element(gene)?))).collect()
    }

    /// Changes the bytes of one value, as far as its gene allows.
    pub fn change(&mut self, position: usize, change: impl FnOnce(&mut Vec<u8>)) {
        self.change_up_to(position, LONGEST, change)
    }

    /// The same, where the value may grow to so many elements.
    pub fn change_up_to(&mut self, position: usize, most: usize, change: impl FnOnce(&mut Vec<u8>)) {
        let Some((gene @ (Gene::Number | Gene::Bytes { .. }), input)) =
            self.genes.get(position).zip(self.inputs.0.get_mut(position))
        else {
            return;
        };
        let old = input.value.to_bytes();
        let mut bytes = old.clone();
        change(&mut bytes);
        if let Gene::Bytes { growth: Some(Growth { element, counts }), .. } = gene {
            let count = bytes.len().div_ceil(*element).min(most.max(old.len() / element));
            bytes.resize(count * element, 0);
            input.value = Bits::Bytes(bytes);
            for &(holder, offset) in counts {
                write_word(&mut self.inputs.0[holder].value, offset, count as u64, 8);
            }
            return;
        }
        bytes.truncate(old.len());
        bytes.extend(&old[bytes.len()..]);
        match gene {
            Gene::Bytes { pointers, .. } => {
                for at in
                    pointers.iter().flat_map(|&offset| offset..offset + self.pointer_bytes).filter(|&at| at < old.len())
                {
                    bytes[at] = old[at];
                }
                input.value = Bits::Bytes(bytes);
            }
            _ => write_word(
                &mut input.value,
                0,
                bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
                8,
            ),
        }
    }

    /// Among random bytes, it is plain where a compared value was read from.
    pub fn fill_with_noise(&mut self, random: &mut Rng) {
        for position in 0..self.genes.len() {
            self.change(position, |bytes| *bytes = random_bytes(bytes.len().max(NOISE), random));
        }
    }

    /// Makes one change, and gives the position of the value that it went to. `other` lends pieces, and no value grows
    /// past `most` elements.
    pub fn mutate(
        &mut self,
        other: &Genome,
        comparisons: &[Comparison],
        most: usize,
        random: &mut Rng,
    ) -> Option<usize> {
        let open = (0..self.genes.len()).filter(|&position| !matches!(self.genes[position], Gene::Fixed));
        let open = SmallVec::<[usize; 8]>::from_iter(open);
        // Of two values, a buffer has more to change.
        let first = random.choice(open.iter().copied())?;
        let second = random.choice(open.iter().copied())?;
        let position = if matches!(self.genes[first], Gene::Bytes { .. }) { first } else { second };
        match self.genes[position] {
            Gene::Choice => self.repeat_choice(position, random),
            Gene::Number if random.u32(..4) == 0 => {
                let small = random.u64(..2048) >> random.u32(..10);
                write_word(&mut self.inputs.0[position].value, 0, small, 8)
            }
            _ => {
                let spare = other.inputs.value(&self.inputs.0[position].name).map(Bits::to_bytes).unwrap_or_default();
                self.change_up_to(position, most, |bytes| edit(bytes, &spare, comparisons, random));
            }
        }
        Some(position)
    }

    /// Makes one choice of a call several times from here on. The machine turns any number into some call.
    fn repeat_choice(&mut self, position: usize, random: &mut Rng) {
        let choices = Vec::from_iter((0..self.genes.len()).filter(|&other| matches!(self.genes[other], Gene::Choice)));
        let earlier = choices.partition_point(|&other| other < position);
        let old = Vec::from_iter(choices.iter().map(|&other| self.inputs.0[other].value.clone()));
        let repeated = if random.bool() { old[earlier].clone() } else { Bits::Integer(random.u32(..).into(), 32) };
        let count = if random.u32(..4) == 0 { random.usize(1..=MOST_REPEATS as usize) } else { 1 };
        let later = &old[earlier + usize::from(random.bool())..];
        let new = std::iter::repeat_n(repeated, count).chain(later.iter().cloned());
        for (index, value) in (earlier..).zip(new) {
            match choices.get(index) {
                Some(&other) => self.inputs.0[other].value = value,
                None => self.inputs.0.push(Assignment { name: InputId::choice_name(index as u32 + 1).into(), value }),
            }
        }
    }
}

/// The run's inputs, with random bits in each number that the program has asked for itself.
pub fn with_noise(run: &ConcreteRun, random: &mut Rng) -> Witness {
    let (terms, mut inputs) = (run.machine.terms, run.inputs());
    let list = run.machine.state.get::<Inputs>().list.iter();
    let asked = FxHashSet::from_iter(
        list.filter(|input| matches!(input.id, InputId::Named(_))).map(|input| terms.name(input.name)),
    );
    for input in inputs.0.iter_mut().filter(|input| asked.contains(&input.name)) {
        write_word(&mut input.value, 0, random.u64(..), 8);
    }
    inputs
}
