//! Patterns of several statements that say more about the C than each does alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::Item;
use super::statement::{Block, Statement};

/// LLVM's `shl` does not say whether C's shift was signed, so clang is asked to guard the signed
/// ones. This takes each guard out again, and marks its shift `nsw`.
pub fn mark_signed_shifts(blocks: &mut [Block]) {
    let positions: FxHashMap<&str, usize> =
        blocks.iter().enumerate().map(|(position, block)| (block.label, position)).collect();
    let sides = |block: &Block| match (block.statements.last(), &block.successors()[..]) {
        (Some(last), [yes, no]) if last.is_instrumentation => Some((*positions.get(yes)?, *positions.get(no)?)),
        _ => None,
    };
    for before in 0..blocks.len() {
        if let Some((guard, join)) = sides(&blocks[before])
            && blocks[guard].successors() == [blocks[join].label]
            && [guard, join].iter().flat_map(|&at| &blocks[at].statements).all(|statement| statement.is_instrumentation)
            && let Some((after, _)) = sides(&blocks[join])
        {
            let clauses = vec![vec![Item::Word("label"), Item::Local(blocks[after].label)]];
            blocks[before].statements.pop();
            blocks[before].statements.push(Statement { opcode: "br", clauses, ..Statement::default() });
            if let Some(shift) = blocks[after].statements.first_mut().filter(|first| first.opcode == "shl") {
                shift.clauses.iter_mut().take(1).for_each(|first| first.insert(0, Item::Word("nsw")));
            }
        }
    }
}

/// A builtin such as `ffs` counts the zeros of any value, and then drops the count if that was 0.
/// The user's own tests read the value afresh, so never name the same temporary.
pub fn excuse_tested_zeros<'s>(block: &mut Block<'s>) {
    let counts = |statement: &Statement| {
        statement.global().is_some_and(|name| name.starts_with("llvm.cttz") || name.starts_with("llvm.ctlz"))
    };
    if !block.statements.iter().any(counts) {
        return;
    }
    let operand =
        |clause: Option<&Vec<Item<'s>>>| if let Item::Local(name) = clause?.last()? { Some(*name) } else { None };
    let tests = block.statements.iter().filter(|statement| statement.opcode == "icmp");
    let tested: FxHashSet<&str> = tests.filter_map(|test| operand(test.clauses.first())).collect();
    for count in block.statements.iter_mut().filter(|statement| counts(statement)) {
        if let Some(Item::Group(_, arguments)) = count.clauses[0].last_mut()
            && operand(arguments.first()).is_none_or(|name| tested.contains(name))
            && let [_, zero_is_undefined] = &mut arguments[..]
        {
            *zero_is_undefined = vec![Item::Word("i1"), Item::Word("false")];
        }
    }
}
