//! The jumps between blocks, and the phis that they feed.

use indexmap::IndexSet;
use std::collections::VecDeque;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::builder::{Builder, Operand, Value, ZERO};
use super::constant::take_operand;
use super::integer::Integer;
use super::item::{Bracket, Item, Translated, clause, malformed};
use super::names;
use super::statement::{Block, Statement, positions};
use super::types::Type;
use crate::ir::{Class, Rule};

/// Up to this many cases are tried in turn, which gives the default one path. More are halved.
const MOST_IN_TURN: usize = 32;
/// So are three times as many, if they have at most this many targets.
const FEW_TARGETS: usize = 12;

/// `qbe` takes at most 63 inputs for a phi, and the block of a computed `goto` may have more.
const MOST_PHI_INPUTS: usize = 32;

pub fn label(name: &str) -> String {
    format!("@{}", names::local(name))
}

/// The blocks of one function, and the edges that have been written.
pub struct Flow<'b, 's> {
    blocks: &'b [Block<'s>],
    positions: FxHashMap<&'s str, usize>,
    /// For each block, each label of the IL that leads there, with an input for each part of each phi.
    edges: Vec<Vec<(String, Vec<Operand>)>>,
    entered: VecDeque<usize>,
    /// The phis' inputs for the successors of the block that is being left.
    inputs: FxHashMap<usize, Vec<Operand>>,
}

impl<'b, 's> Flow<'b, 's> {
    pub fn new(blocks: &'b [Block<'s>]) -> Self {
        let positions = positions(blocks);
        Flow {
            blocks,
            positions,
            edges: vec![Vec::new(); blocks.len()],
            entered: [0].into(),
            inputs: FxHashMap::default(),
        }
    }

    /// A block that an edge has led to for the first time. Those that define its operands have come before it.
    pub fn next_block(&mut self) -> Option<usize> {
        self.entered.pop_front()
    }

    /// Whether the inputs of a block's phis are left in temporaries, and copied from those.
    fn is_crowded(&self, position: usize) -> bool {
        self.blocks[position]
            .statements
            .first()
            .is_some_and(|first| first.opcode == "phi" && first.clauses.len() > MOST_PHI_INPUTS)
    }

    /// The lines that give each of a block's `results` its input.
    pub fn phis(&self, position: usize, results: &[(Operand, char)]) -> String {
        let mut lines = String::new();
        for (number, (result, class)) in results.iter().enumerate() {
            let input =
                |(from, inputs): &(String, Vec<Operand>)| format!("{from} {}", inputs.get(number).unwrap_or(&ZERO));
            let inputs: Vec<String> = self.edges[position].iter().map(input).collect();
            let source = if self.is_crowded(position) {
                format!("copy %.{position}.{number}")
            } else {
                format!("phi {}", inputs.join(", "))
            };
            writeln!(lines, "\t{result} ={class} {source}").expect("a string takes any text");
        }
        lines
    }

    /// Works out what the phis of each successor take from this block.
    fn prepare(&mut self, builder: &mut Builder<'_, 's>, from: &Block<'s>) -> Translated<()> {
        self.inputs.clear();
        let successors = from.successors();
        for successor in &successors {
            let (position, mut inputs) =
                (*self.positions.get(successor).filter(|&&at| at > 0).map_or_else(malformed, Ok)?, Vec::new());
            for phi in self.blocks[position].statements.iter().filter(|statement| statement.opcode == "phi") {
                let of = builder.module.types.of(clause(&phi.clauses, 0)?)?;
                let input = phi.clauses.iter().find_map(|clause| match clause.last() {
                    Some(Item::Group(Bracket::Square, pair)) if pair.last()?[..] == [Item::Local(from.label)] => {
                        Some(&pair[0][..])
                    }
                    _ => None,
                });
                let parts = match input.map_or_else(malformed, Ok)? {
                    // Otherwise it is a gap, which here would fall on the other edges too.
                    [Item::Word("poison")] if successors.len() > 1 => builder.zeros(&of)?.parts,
                    mut input => builder.value(&of, take_operand(&mut input)?)?.parts,
                };
                for (part, class) in parts.into_iter().zip(builder.classes(&of)?) {
                    if self.is_crowded(position) {
                        builder.line(format_args!("%.{position}.{} ={} copy {part}", inputs.len(), class.letter()));
                    }
                    inputs.push(part);
                }
            }
            self.inputs.insert(position, inputs);
        }
        Ok(())
    }

    /// Notes an edge from the IL's current block, and gives the label to jump to.
    fn edge(&mut self, builder: &Builder, to: &str) -> String {
        let position = self.positions[to];
        self.entered.extend(self.edges[position].is_empty().then_some(position));
        if self.edges[position].last().is_none_or(|(from, _)| *from != builder.label) {
            self.edges[position].push((builder.label.clone(), self.inputs[&position].clone()));
        }
        label(to)
    }

    /// `br`, `switch` or `indirectbr`, at the end of a block of `function`.
    pub fn jump(
        &mut self,
        builder: &mut Builder<'_, 's>,
        function: &'s str,
        block: &Block<'s>,
        last: &Statement<'s>,
    ) -> Translated<()> {
        self.prepare(builder, block)?;
        let successors = block.successors();
        if let ("br", [to]) = (last.opcode, &successors[..]) {
            let to = self.edge(builder, to);
            builder.line(format_args!("jmp {to}"));
            return Ok(());
        }
        let tested: Value = builder.typed(clause(&last.clauses, 0)?)?;
        let (mut cases, default) = match (last.opcode, &successors[..], clause(&last.clauses, 1)?.last()) {
            ("br", &[yes, no], _) if tested.of == Type::Integer(1) => {
                let [yes, no] = [yes, no].map(|to| self.edge(builder, to));
                builder.line(format_args!("jnz {}, {yes}, {no}", tested.parts[0]));
                return Ok(());
            }
            // Each clause of the list but the last ends in the value of a case.
            ("switch", [default, targets @ ..], Some(Item::Group(_, list))) => {
                let value =
                    |clause: &Vec<Item<'s>>| Integer::of(&builder.typed(&clause[clause.len().saturating_sub(2)..])?);
                let values = list.iter().take(targets.len()).map(value).collect::<Translated<Vec<_>>>()?;
                (Vec::from_iter(values.into_iter().zip(targets.iter().copied())), Some(*default))
            }
            ("indirectbr", targets, _) => {
                let case =
                    |&target: &&'s str| (Integer::constant(64, builder.module.label_address(function, target)), target);
                (targets.iter().map(case).collect(), None)
            }
            _ => return malformed(),
        };
        let tested = Integer::of(&tested)?;
        if cases.iter().any(|(value, _)| value.width != tested.width) {
            return malformed();
        }
        cases.retain(|&(_, target)| Some(target) != default);
        let targets = IndexSet::<&str>::from_iter(cases.iter().map(|case| case.1)).len();
        let halves = cases.len() > if targets <= FEW_TARGETS { 3 * MOST_IN_TURN } else { MOST_IN_TURN };
        if halves {
            let bits = |limb: &Operand| if let Operand::Bits(bits) = limb { *bits } else { 0 };
            cases.sort_by_cached_key(|(value, _)| Vec::from_iter(value.limbs.iter().rev().map(bits)));
        }
        self.dispatch(builder, &tested, &cases, default, halves)
    }

    fn dispatch(
        &mut self,
        builder: &mut Builder,
        tested: &Integer,
        cases: &[(Integer, &str)],
        default: Option<&str>,
        halves: bool,
    ) -> Translated<()> {
        if halves && cases.len() > 3 {
            let ((low, high), [below, above]) =
                (cases.split_at(cases.len() / 2), [(); 2].map(|()| builder.new_label()));
            let is_below = builder.compare("ult", tested, &high[0].0)?;
            builder.line(format_args!("jnz {is_below}, {below}, {above}"));
            return [(below, low), (above, high)].into_iter().try_for_each(|(label, half)| {
                builder.begin_block(label);
                self.dispatch(builder, tested, half, default, true)
            });
        }
        // The cases of one target are one path.
        for target in IndexSet::<&str>::from_iter(cases.iter().map(|case| case.1)) {
            let mut matches = ZERO;
            for (value, _) in cases.iter().filter(|case| case.1 == target) {
                let is_equal = builder.compare("eq", tested, value)?;
                matches = builder.binary(Class::Word, "or", &is_equal, &matches);
            }
            let next = builder.new_label();
            builder.line(format_args!("jnz {matches}, {}, {next}", self.edge(builder, target)));
            builder.begin_block(next);
        }
        match default {
            Some(default) => builder.line(format_args!("jmp {}", self.edge(builder, default))),
            None => {
                builder.require(Rule::Label, &ZERO);
                builder.line(format_args!("hlt"));
            }
        }
        Ok(())
    }
}
