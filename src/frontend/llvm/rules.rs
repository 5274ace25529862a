//! The checks that statements ask for, and those that go with a statement of a certain kind.

use super::bounds::IndexGuard;
use super::builder::{Builder, Operand, Target, Value, ZERO, class};
use super::integer::Integer;
use super::item::{Clause, Item, Translated, clause};
use super::statement::{Check, Statement, local};
use super::types::Type;
use super::uses::{Uses, accessed};
use crate::ir::Class::{Long, Word};
use crate::ir::Rule;

impl<'s> Builder<'_, 's> {
    /// The guard on an index is handed back, since only the address that it is for can tell whether it is needed.
    pub fn check_statement(
        &mut self,
        check: Check,
        statement: &Statement<'s>,
        uses: &Uses,
    ) -> Translated<Option<IndexGuard>> {
        let clauses = &statement.clauses;
        match check {
            Check::Broken(Rule::Index) => {
                return Ok(Some(IndexGuard { index: ZERO, count: ZERO, may_be_count: false }));
            }
            Check::Broken(rule) => self.check(rule, Word, &ZERO, &ZERO),
            Check::ShiftedOut => self.check(Rule::Fits, Word, &ZERO, &ZERO),
            Check::Holds(rule) => {
                let condition = self.typed(clause(clauses, 0)?)?;
                self.require(rule, condition.only()?);
            }
            Check::Index { may_be_count } => {
                let [index, count] = self.pair(clauses)?;
                let [index, count] = [Integer::of(&index)?, Integer::of(&count)?];
                let [index, count] = [index, count].map(|own| self.resize(&own, 64, true).limbs.remove(0));
                return Ok(Some(IndexGuard { index, count, may_be_count }));
            }
            Check::NonNull => self.check_not_null(clauses)?,
            Check::With(Rule::Alignment, alignment) => self.check_alignment(statement, alignment)?,
            // Only C's own conversions can have written a `bool` whose address is never taken.
            Check::With(Rule::Boolean, _) if statement.operand(0).is_some_and(|name| is_from_variable(name, uses)) => {}
            Check::With(rule, constant) => {
                let value = self.typed(clause(clauses, 0)?)?;
                self.check(rule, class(&value.of), value.only()?, &Operand::Bits(constant));
            }
        }
        Ok(None)
    }

    fn check_not_null(&mut self, clauses: &[Clause<'s>]) -> Translated<()> {
        let pointer = self.typed(clause(clauses, 0)?)?;
        let callee = match clauses.get(1).map(Vec::as_slice) {
            // The compiler's own copies take null with no bytes, as the library's do.
            Some([Item::Global(name)]) if name.starts_with("llvm.") => return Ok(()),
            Some([Item::Global(name)]) => Operand::Named(self.module.symbol(name)),
            _ => ZERO,
        };
        if !pointer.known_target().is_in_variable {
            self.check(Rule::NonNullArgument, Long, pointer.only()?, &callee);
        }
        Ok(())
    }

    /// Clang guards a struct and then its member too. The first check leaves nothing for the second to find.
    fn check_alignment(&mut self, statement: &Statement<'s>, alignment: u64) -> Translated<()> {
        let pointer = self.typed(clause(&statement.clauses, 0)?)?;
        if self.check_aligned(&pointer, alignment)? {
            let aligned = Value::pointer(pointer.only()?.clone(), Target { alignment, ..pointer.known_target() });
            // A variable's own name is also used where this guard has not run.
            self.values.extend(
                statement.operand(0).filter(|_| !aligned.known_target().is_in_variable).map(|name| (name, aligned)),
            );
        }
        Ok(())
    }

    /// Says whether a check was needed.
    pub fn check_aligned(&mut self, pointer: &Value, alignment: u64) -> Translated<bool> {
        let is_needed = pointer.known_target().alignment < alignment && alignment.is_power_of_two();
        if is_needed {
            self.check(Rule::Alignment, Long, pointer.only()?, &Operand::Bits(alignment));
        }
        Ok(is_needed)
    }

    /// Comes before a statement. Clang's names for its results tell which expression it is part of.
    pub fn check_before(&mut self, statement: &Statement<'s>, uses: &Uses) -> Translated<()> {
        let clauses = &statement.clauses;
        let is_named = |start: &str| statement.result.is_some_and(|name| name.starts_with(start));
        match statement.opcode {
            // The count of a shift is cut to the width of what is shifted.
            "trunc" if is_named("sh_prom") => self.check_wide_count(clause(clauses, 0)?)?,
            "sub" if is_named("sub.ptr.sub") => {
                let [first, second] = self.pair(clauses)?;
                self.check(Rule::SameObject, class(&first.of), first.only()?, second.only()?);
            }
            "load" if accessed(statement).is_some_and(|address| is_next_argument(address, uses)) => {
                let of = self.module.types.of(clause(clauses, 0)?)?;
                if matches!(of, Type::Pointer | Type::Integer(..=64) | Type::Float(32 | 64)) {
                    let cursor = self.typed(clause(clauses, 1)?)?;
                    let letter = self.words(&of)?[0].letter();
                    self.check(Rule::Variadic, Long, cursor.only()?, &Operand::Bits(letter.into()));
                }
            }
            "store" if accessed(statement) == Some("retval") => {
                let result = self.typed(clause(clauses, 0)?)?;
                if self.values.get("retval").is_some_and(|slot| slot.known_target().of.as_ref() == Some(&result.of)) {
                    self.check_defined(statement.operand(0), &result, true, uses);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether it is the address that `va_arg` has found. Before clang 15, that may have been cast.
fn is_next_argument(address: &str, uses: &Uses) -> bool {
    let cast = uses.definition(address).filter(|made| made.opcode == "bitcast");
    let source = cast.and_then(|cast| cast.clauses[0].split(|item| *item == Item::Word("to")).next().and_then(local));
    ["vaarg.addr", "vaargs.addr"].iter().any(|start| address.starts_with(start))
        || source.unwrap_or(address).starts_with("argp.cur")
}

/// Whether a value is loaded from a scalar variable whose address is put to no other use.
fn is_from_variable(value: &str, uses: &Uses) -> bool {
    let address = uses.definition(value).and_then(accessed).filter(|&address| uses.slot(address) == Some(address));
    let is_byte = |slot: &str| uses.definition(slot).is_some_and(|made| made.clauses[0] == [Item::Word("i8")]);
    address.is_some_and(|slot| is_byte(slot) && !uses.of(slot).wanders)
}
