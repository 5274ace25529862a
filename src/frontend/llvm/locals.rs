//! The stack slots of a function, and the marks of where their scopes begin and end.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::{Builder, Operand, Target, Value, ZERO};
use super::integer::Integer;
use super::item::{Translated, after, clause, has_word, malformed};
use super::names;
use super::statement::{Block, Statement, local};
use super::uses::{Uses, looping};
use crate::ir::Class::Long;
use crate::ir::Rule;

pub struct Locals<'s> {
    /// For the address of each variable, the nodes of the variable and of its place.
    pub declarations: FxHashMap<&'s str, (&'s str, &'s str)>,
    /// The node of the function in the debug information.
    subprogram: Option<&'s str>,
    /// The slots whose scope may end before the call does, and those of them that have been marked.
    may_end: FxHashSet<&'s str>,
    scoped: FxHashSet<&'s str>,
    /// The slots that begin in a loop and whose address may be kept from one round to the next.
    renewed: FxHashSet<&'s str>,
    sets_jumps: bool,
}

fn slot_operand(name: &str, suffix: &str) -> Operand {
    Operand::Named(format!("%{}{suffix}", names::local(name)).into())
}

/// The slot that a call of `llvm.lifetime.start` or `.end` is about, and whether it is the first.
pub fn lifetime<'s>(statement: &Statement<'s>, uses: &Uses<'_, 's>) -> Option<(&'s str, bool)> {
    let marker = statement.callee()?.strip_prefix("llvm.lifetime.")?;
    Some((uses.slot(local(statement.arguments().last()?)?)?, marker.starts_with("start")))
}

impl<'s> Locals<'s> {
    pub fn new(blocks: &[Block<'s>], uses: &Uses<'_, 's>, subprogram: Option<&'s str>) -> Locals<'s> {
        let statements = || blocks.iter().flat_map(|block| &block.statements);
        let looping = looping(blocks);
        let repeated = blocks.iter().filter(|block| looping.contains(block.label)).flat_map(|block| &block.statements);
        let begun = repeated.filter_map(|statement| lifetime(statement, uses)).filter(|&(_, begins)| begins);
        Locals {
            declarations: statements()
                .filter_map(Statement::declaration)
                .map(|(slot, variable, place)| (slot, (variable, place)))
                .collect(),
            subprogram,
            may_end: FxHashSet::default(),
            scoped: FxHashSet::default(),
            renewed: begun.map(|(slot, _)| slot).filter(|slot| uses.of(slot).escapes).collect(),
            sets_jumps: statements().any(|statement| statement.callee().is_some_and(|name| name.ends_with("setjmp"))),
        }
    }

    /// `alloca`. One in the first block goes to the prologue, at the line and column of its declaration.
    pub fn allocate(
        &mut self,
        builder: &mut Builder<'_, 's>,
        statement: &Statement<'s>,
        uses: &Uses,
        early: Option<Option<(u32, u32)>>,
    ) -> Translated<Value<'s>> {
        let (module, name) = (builder.module, statement.result.map_or_else(malformed, Ok)?);
        let address = slot_operand(name, "");
        let of = module.types.of(clause(&statement.clauses, 0)?)?;
        let size = module.types.size(&of);
        let stated = statement.clauses.iter().find_map(|clause| after(clause, "align")?.number()).unwrap_or(16);
        let align = stated.clamp(4, 16).next_power_of_two();
        let variable = self.declarations.get(name).map(|&(variable, _)| variable);
        // `longjmp` leaves a volatile variable as it is, so that must not become a register.
        let is_volatile = self.sets_jumps
            && variable.is_some_and(|variable| module.metadata.is_qualified(variable, "DW_TAG_volatile_type"));
        let is_memory = of.parts().is_some() || uses.of(name).escapes || stated > align;
        let write = |builder: &mut Builder, size: &Operand| {
            builder.line(format_args!("{address} =l alloc{align} {size}"));
            if is_volatile || is_memory && stated != align {
                builder.check(Rule::Aligned, Long, &address, &Operand::Bits(stated));
            }
        };
        let mut target = Target { alignment: stated, is_in_variable: true, ..Target::default() };
        match (statement.clauses.get(1).filter(|clause| !has_word(clause, "align")), early) {
            (None, Some(place)) => {
                let scope = variable.and_then(|variable| module.metadata.node(variable)?.link("scope"));
                self.may_end.extend((scope.is_none() || scope != self.subprogram).then_some(name));
                builder.untouched.insert(address.clone());
                builder.early(|builder| {
                    place.iter().for_each(|(line, column)| builder.line(format_args!("dbgloc {line}, {column}")));
                    write(builder, &Operand::Bits(size));
                });
                (target.of, target.whole_size) = (Some(of.clone()), Some(size));
            }
            (count, _) => {
                let count = count.map_or(Ok(Integer::constant(64, 1)), |count| Integer::of(&builder.typed(count)?))?;
                let count = builder.resize(&count, 64, false);
                let size = builder.with_bits(Long, "mul", &count.limbs[0], size);
                write(builder, &size);
            }
        }
        Ok(Value::pointer(address.clone(), target))
    }

    pub fn may_end(&self, slot: &str) -> bool {
        self.may_end.contains(slot)
    }

    /// A slot with a scope is dead from the start of the function until its block begins.
    pub fn mark_scope(&mut self, builder: &mut Builder, slot: &'s str, begins: bool) {
        let (address, home) = (slot_operand(slot, ""), slot_operand(slot, ".home$"));
        let is_renewed = self.renewed.contains(slot);
        if begins && self.scoped.insert(slot) {
            builder.early(|builder| {
                builder.check(Rule::ScopeEnds, Long, &address, &ZERO);
                if is_renewed {
                    builder.checking(|builder| builder.line(format_args!("{home} =l copy {address}")));
                }
            });
        }
        match (is_renewed, begins) {
            (true, true) => builder.check(Rule::RoundBegins, Long, &address, &home),
            (true, false) => builder.check(Rule::RoundEnds, Long, &address, &ZERO),
            (false, _) => {
                builder.check(if begins { Rule::ScopeBegins } else { Rule::ScopeEnds }, Long, &address, &ZERO)
            }
        }
    }
}
