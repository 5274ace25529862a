//! Atomic instructions, as loads and stores that keep their memory orders in a [`Manner`].

use super::builder::{Builder, Operand, Value, ZERO};
use super::integer::Integer;
use super::item::{Clause, Item, Translated, clause, has_word, predicate};
use super::types::Type;
use crate::ir::Class::{Long, Word};
use crate::ir::{Manner, Rule};

/// The orders that an instruction states, in turn. An exchange has a second for when it fails.
pub fn orders(clauses: &[Clause]) -> impl Iterator<Item = Manner> {
    clauses.iter().flatten().filter_map(|item| match item {
        Item::Word("unordered" | "monotonic") => Some(Manner::ATOMIC),
        Item::Word("acquire") => Some(Manner::ATOMIC | Manner::ACQUIRE),
        Item::Word("release") => Some(Manner::ATOMIC | Manner::RELEASE),
        Item::Word("acq_rel") => Some(Manner::ATOMIC | Manner::ACQUIRE | Manner::RELEASE),
        Item::Word("seq_cst") => Some(Manner::STRONGEST),
        _ => None,
    })
}

impl<'s> Builder<'_, 's> {
    /// `atomicrmw`, `cmpxchg` or `fence`.
    pub fn atomic(&mut self, opcode: &str, clauses: &[Clause<'s>]) -> Translated<Value<'s>> {
        let mut orders = orders(clauses);
        let [order, failure] = [(); 2].map(|()| orders.next().unwrap_or(Manner::STRONGEST));
        if opcode == "fence" {
            // One with a scope orders only a thread and its own signal handlers.
            if !has_word(&clauses[0], "syncscope") {
                self.fence(order);
            }
            return Ok(Value::new(Type::Void, Vec::new()));
        }
        let (pointer, operand) = (self.typed(&clauses[0])?, self.typed(clause(clauses, 1)?)?);
        if opcode == "atomicrmw" {
            let name = predicate(&clauses[0], |word| word != "volatile")?;
            return self.read_modify_write(name, pointer.only()?, operand, order);
        }
        let (new, is_weak) = (self.typed(clause(clauses, 2)?)?, has_word(&clauses[0], "weak"));
        let (old, succeeds) = self.compare_exchange(pointer.only()?, [&operand, &new], [order, failure], is_weak)?;
        Ok(Value::new(self.module.types.flagged(&old.of)?, [old.parts, vec![succeeds]].concat()))
    }

    pub fn fence(&mut self, order: Manner) {
        self.check_with(Rule::Fence, Long, [&ZERO, &ZERO], order.0.into());
    }

    /// Gives the old value, and whether the new one has been stored.
    pub fn compare_exchange(
        &mut self,
        address: &Operand,
        [expected, new]: [&Value<'s>; 2],
        [order, failure]: [Manner; 2],
        is_weak: bool,
    ) -> Translated<(Value<'s>, Operand)> {
        let old =
            self.in_manner(failure | Manner::UPDATES | Manner::COMPARES, |own| own.load(&expected.of, address))?;
        let (a, b) = (self.bits(&old)?, self.bits(expected)?);
        let mut succeeds = self.compare("eq", &a, &b)?;
        if is_weak {
            succeeds = self.unary(Word, "copy", &succeeds);
            self.check(Rule::MayFail, Word, &succeeds, &ZERO);
        }
        let [store, next] = [(); 2].map(|()| self.new_label());
        self.line(format_args!("jnz {succeeds}, {store}, {next}"));
        self.begin_block(store);
        self.in_manner(order | Manner::INDIVISIBLE, |own| own.store(new, address))?;
        self.begin_block(next);
        Ok((old, succeeds))
    }

    /// Does an operation of `atomicrmw`, and gives the old value.
    pub fn read_modify_write(
        &mut self,
        name: &str,
        address: &Operand,
        operand: Value<'s>,
        manner: Manner,
    ) -> Translated<Value<'s>> {
        let old = self.in_manner(manner | Manner::UPDATES, |own| own.load(&operand.of, address))?;
        let (a, b) = (self.bits(&old)?, self.bits(&operand)?);
        let new = match name {
            "xchg" => operand,
            "fadd" | "fsub" => self.float_arithmetic(name, &old, &operand)?,
            "nand" => {
                let (both, ones) =
                    (self.arithmetic("and", &a, &b)?, self.resize(&Integer::constant(1, 1), a.width, true));
                self.arithmetic("xor", &both, &ones)?.value()
            }
            "max" | "min" => self.intrinsic(&format!("s{name}"), &old.of, &[old.clone(), operand])?,
            "umax" | "umin" => self.intrinsic(name, &old.of, &[old.clone(), operand])?,
            _ => self.arithmetic(name, &a, &b)?.value(),
        };
        self.in_manner(manner | Manner::INDIVISIBLE, |own| own.store(&new, address)).map(|()| old)
    }
}
