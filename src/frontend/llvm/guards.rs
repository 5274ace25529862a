//! Clang's sanitizer guards each operation with a branch to a handler. This turns each guard into a check, and
//! joins the blocks that it split, so that no branch is shown or merged that the source does not have.
//!
//! A guard of a shape that is not known stays as it is, and its handler is then a gap.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constant::{Written, take_operand};
use super::item::{Clause, Item, has_word};
use super::statement::{Block, Check, Statement, local, positions};
use crate::ir::Rule;

/// A guard computes its condition within so many statements.
const LONGEST_GUARD: usize = 64;
/// A call comes within so many statements of its arguments.
const LONGEST_ARGUMENTS: usize = 4096;

pub fn lift<'s>(blocks: &mut Vec<Block<'s>>) {
    let handler = |block: &Block<'s>| {
        let name = block.statements.iter().find_map(Statement::callee)?.strip_prefix("__ubsan_handle_")?;
        Some((block.label, name.split("_minimal").next()?))
    };
    let handlers: FxHashMap<&str, &str> = blocks.iter().filter_map(handler).collect();
    if handlers.is_empty() {
        return;
    }
    let mut lifter = Lifter { positions: positions(blocks), blocks, handlers };
    let mut joined_to = FxHashMap::default();
    for head in 0..lifter.blocks.len() {
        while let Some(rest) = lifter.lift_last(head) {
            let statements = std::mem::take(&mut lifter.blocks[rest].statements);
            lifter.blocks[head].statements.extend(statements);
            joined_to.insert(lifter.blocks[rest].label, lifter.blocks[head].label);
        }
    }
    blocks.retain(|block| !block.statements.is_empty());
    let phis = blocks.iter_mut().flat_map(|block| &mut block.statements).filter(|statement| statement.opcode == "phi");
    for input in phis.flat_map(|phi| &mut phi.clauses) {
        if let Some(Item::Group(_, pair)) = input.last_mut()
            && let Some(Item::Local(from)) = pair.last_mut().and_then(|label| label.last_mut())
        {
            *from = joined_to.get(from).unwrap_or(from);
        }
    }
    drop_conditions(blocks);
    name_callees(blocks);
}

struct Lifter<'b, 's> {
    blocks: &'b mut Vec<Block<'s>>,
    positions: FxHashMap<&'s str, usize>,
    /// The rule of each block that only reports a broken one.
    handlers: FxHashMap<&'s str, &'s str>,
}

impl<'s> Lifter<'_, 's> {
    /// The two sides of a branch that the sanitizer has added at the end of a block.
    fn sides(&self, position: usize) -> Option<[usize; 2]> {
        let block = &self.blocks[position];
        block.statements.last().filter(|last| last.is_instrumentation && last.opcode == "br")?;
        let [yes, no] = block.successors()[..] else { return None };
        Some([*self.positions.get(yes)?, *self.positions.get(no)?])
            .filter(|sides| sides.iter().all(|&side| side > position))
    }

    /// Takes the guard off the end of a block, and gives the block that goes on from there.
    fn lift_last(&mut self, head: usize) -> Option<usize> {
        let [passed, failed] = self.sides(head)?;
        let Some(&rule) = self.handlers.get(self.blocks[failed].label) else {
            return self.lift_signed_shift(head, passed, failed);
        };
        let statements = &mut self.blocks[head].statements;
        let branch = statements.pop()?;
        if lift_guard(statements, rule, &branch).is_none() {
            statements.push(branch);
            return None;
        }
        self.blocks[failed].statements.clear();
        Some(passed)
    }

    /// LLVM's `shl` does not say whether C's shift was signed. Just those have a guard in two steps, which looks at
    /// the value only if the count is good.
    fn lift_signed_shift(&mut self, head: usize, of_value: usize, join: usize) -> Option<usize> {
        let [passed, failed] = self.sides(join)?;
        self.handlers.get(self.blocks[failed].label).filter(|&&rule| rule == "shift_out_of_bounds")?;
        let branch = self.blocks[head].statements.pop()?;
        let inputs = self.blocks[join].statements.iter().take(1).flat_map(|phi| phi.clauses.iter().flatten());
        let is_value_bad = { inputs }
            .any(|input| matches!(input, Item::Group(_, pair) if pair.iter().any(|part| has_word(part, "false"))));
        let has_shift = self.blocks[passed].statements.first().is_some_and(|first| first.opcode == "shl");
        let broken = match is_false(&branch) {
            true => Some(Check::Broken(Rule::ConstantShift)).filter(|_| !has_shift),
            false => Some(Check::ShiftedOut).filter(|_| is_value_bad),
        };
        self.blocks[head]
            .statements
            .extend(broken.map(|check| Statement::checking(check, Vec::new(), branch.location)));
        if has_shift {
            self.blocks[passed].statements[0]
                .clauses
                .iter_mut()
                .take(1)
                .for_each(|first| first.insert(0, Item::Word("nsw")));
        }
        for dropped in [of_value, join, failed] {
            self.blocks[dropped].statements.clear();
        }
        Some(passed)
    }
}

fn is_false(branch: &Statement) -> bool {
    branch.clauses.first().and_then(|condition| condition.last()) == Some(&Item::Word("false"))
}

/// The operator and the operands that give an integer, which is a temporary or a constant expression.
fn definition<'a, 's>(earlier: &'a [Statement<'s>], mut value: &'a [Item<'s>]) -> Option<(&'s str, &'a [Clause<'s>])> {
    match take_operand(&mut value).ok()? {
        Written::Expression(operator, _, operands) => Some((operator, operands)),
        Written::Item(Item::Local(name)) => {
            let found = earlier.iter().rev().take(LONGEST_GUARD).find(|statement| statement.result == Some(name))?;
            Some((found.opcode, &found.clauses))
        }
        _ => None,
    }
}

fn operands_of<'a, 's>(
    earlier: &'a [Statement<'s>],
    value: &'a [Item<'s>],
    operator: &str,
) -> Option<&'a [Clause<'s>]> {
    definition(earlier, value).filter(|found| found.0 == operator).map(|found| found.1)
}

/// Puts a guard's meaning at the end of the statements before it. `None`, with nothing done, if it is not known.
fn lift_guard<'s>(earlier: &mut Vec<Statement<'s>>, rule: &str, branch: &Statement<'s>) -> Option<()> {
    let condition = branch.clauses.first()?;
    if condition.last() == Some(&Item::Word("true")) {
        return Some(());
    }
    let compared = || operands_of(earlier, condition, "icmp");
    let (check, clauses) = match (rule, is_false(branch)) {
        ("add_overflow" | "sub_overflow" | "mul_overflow" | "negate_overflow", false) => return mark_signed(earlier),
        ("add_overflow" | "sub_overflow" | "mul_overflow" | "negate_overflow", true) => {
            (Check::Broken(Rule::Fits), vec![])
        }
        ("pointer_overflow", _) => return mark_advance(earlier, condition),
        // The operation itself is checked, unless it has been folded away.
        ("shift_out_of_bounds" | "divrem_overflow" | "float_cast_overflow" | "invalid_builtin", false) => {
            return Some(());
        }
        ("shift_out_of_bounds", true) => (Check::Broken(Rule::ConstantShift), vec![]),
        ("divrem_overflow", true) => (Check::Broken(Rule::ConstantDivision), vec![]),
        ("float_cast_overflow", true) => (Check::Broken(Rule::Conversion), vec![]),
        ("invalid_builtin", true) => (Check::Broken(Rule::HasBits), vec![]),
        ("vla_bound_not_positive", _) => (Check::Holds(Rule::ArraySize), vec![condition.clone()]),
        ("load_invalid_value", false) => (Check::With(Rule::Boolean, 2), vec![compared()?.first()?.clone()]),
        ("out_of_bounds", true) => (Check::Broken(Rule::Index), vec![]),
        ("out_of_bounds", false) => {
            let pair = compared()?;
            (Check::Index { may_be_count: has_word(pair.first()?, "ule") }, pair.to_vec())
        }
        // Only a number that is taken for an address is known to be misaligned, and no object is there.
        ("type_mismatch" | "alignment_assumption", true) => return Some(()),
        ("type_mismatch", false) => {
            let [address, mask] = operands_of(earlier, compared()?.first()?, "and")? else { return None };
            let cast = operands_of(earlier, address, "ptrtoint")?.first()?;
            let pointer = cast.split(|item| *item == Item::Word("to")).next()?;
            (Check::With(Rule::Alignment, mask.last()?.number()?.checked_add(1)?), vec![pointer.to_vec()])
        }
        ("alignment_assumption", false) => {
            let [address, mask] = operands_of(earlier, compared()?.first()?, "and")? else { return None };
            let promise =
                (Check::With(Rule::PromisedAlignment, mask.last()?.number()?.checked_add(1)?), vec![address.clone()]);
            // Clang does not mark this guard's own statements.
            let tests = earlier
                .iter_mut()
                .rev()
                .take(LONGEST_GUARD)
                .filter(|found| found.result.is_some_and(|name| name.starts_with("mask")));
            tests.for_each(|statement| statement.is_instrumentation = true);
            promise
        }
        ("nonnull_arg", true) => (Check::NonNull, vec![vec![Item::Word("ptr"), Item::Word("null")]]),
        ("nonnull_arg", false) => (Check::NonNull, vec![compared()?.first()?.clone()]),
        _ => return None,
    };
    earlier.push(Statement::checking(check, clauses, branch.location));
    Some(())
}

/// A guarded sum is the first part of a pair. It becomes a plain sum again, marked as signed.
fn mark_signed(earlier: &mut [Statement]) -> Option<()> {
    let at = earlier
        .iter()
        .rposition(|statement| statement.callee().is_some_and(|name| name.contains(".with.overflow.")))?;
    let [call, after @ ..] = &mut earlier[at..] else { return None };
    let opcode = call.callee()?.strip_prefix("llvm.s")?.split('.').next()?;
    let [first, second] = call.arguments() else { return None };
    let is_sum = |part: &&mut Statement| {
        part.opcode == "extractvalue" && part.clauses.get(1).is_some_and(|index| index[..] == [Item::Number("0")])
    };
    let sum = after.iter_mut().find(is_sum)?;
    let clauses = vec![[&[Item::Word("nsw")], &first[..]].concat(), second.clone()];
    *sum = Statement { result: sum.result, opcode, clauses, location: call.location, ..Statement::default() };
    Some(())
}

/// Only the comparison in the guard tells whether an index is signed, and if not whether it is added.
fn mark_advance(earlier: &mut [Statement], condition: &[Item]) -> Option<()> {
    let at = earlier.iter().rposition(|statement| !statement.is_instrumentation);
    let Some([address, guard @ ..]) = at.map(|at| &mut earlier[at..]) else { return Some(()) };
    // The address of a global is a constant, and has no statement.
    let has_base = || guard.iter().any(|statement| statement.opcode == "ptrtoint" || statement.is_call());
    if address.opcode != "getelementptr" || address.check.is_some() || local(condition).is_none() || !has_base() {
        return Some(());
    }
    let tests =
        |predicate: &str| guard.iter().any(|test| test.opcode == "icmp" && has_word(&test.clauses[0], predicate));
    address.check = Some(Check::Holds(match (tests("ult"), tests("ule")) {
        (true, _) => Rule::Advance,
        (false, true) => Rule::AdvanceDown,
        (false, false) => Rule::AdvanceUp,
    }));
    Some(())
}

/// Drops what the sanitizer has computed and nothing uses any more.
fn drop_conditions(blocks: &mut [Block]) {
    let mut used = FxHashSet::default();
    let statements = blocks.iter().flat_map(|block| &block.statements);
    for statement in statements.filter(|statement| statement.opcode == "phi") {
        statement.each_local(&mut |name| used.extend([name]));
    }
    for block in blocks.iter_mut().rev() {
        block.statements.reverse();
        block.statements.retain(|statement| {
            let is_needed = !statement.is_instrumentation || statement.result.is_none_or(|name| used.contains(name));
            if is_needed {
                statement.each_local(&mut |name| used.extend([name]));
            }
            is_needed
        });
        block.statements.reverse();
    }
}

/// The guard on an argument comes before the later arguments, and does not say which call it is for.
fn name_callees(blocks: &mut [Block]) {
    let mut statements = Vec::from_iter(blocks.iter_mut().flat_map(|block| &mut block.statements));
    for at in 0..statements.len() {
        let [guard, later @ ..] = &mut statements[at..] else { continue };
        let Some(pointer) =
            guard.clauses.first().and_then(|pointer| pointer.last()).filter(|_| guard.check == Some(Check::NonNull))
        else {
            continue;
        };
        let takes_it =
            |call: &&&mut Statement| call.arguments().iter().any(|argument| argument.last() == Some(pointer));
        let callee = later.iter().take(LONGEST_ARGUMENTS).find(takes_it).and_then(|call| call.callee());
        guard.clauses.extend(callee.map(|name| vec![Item::Global(name)]));
    }
}
