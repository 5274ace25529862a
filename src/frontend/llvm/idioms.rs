//! Patterns of several statements that say more about the C than each does alone.

use rustc_hash::FxHashSet;

use super::item::Item;
use super::statement::{Block, Statement, positions};

/// The slot in which clang notes where to go on after leaving some scopes.
const DESTINATION: Item = Item::Local("cleanup.dest.slot");
const MOST_SCOPES_LEFT: usize = 32;

fn jump_to<'s>(label: &'s str, location: Option<&'s str>) -> Statement<'s> {
    Statement {
        opcode: "br",
        clauses: vec![vec![Item::Word("label"), Item::Local(label)]],
        location,
        ..Statement::default()
    }
}

fn ends_life(statement: &Statement) -> bool {
    statement.opcode == "bitcast" || statement.global().is_some_and(|name| name.starts_with("llvm.lifetime.end"))
}

/// Every `return` jumps to one block that loads the result. Each gets a copy, so that it keeps its own
/// line, and paths that are about to end are not merged first.
pub fn copy_returns<'s>(blocks: &mut [Block<'s>]) {
    let positions = positions(blocks);
    for leaving in 0..blocks.len() {
        let (Some(jump), &[next]) = (blocks[leaving].statements.last(), &blocks[leaving].successors()[..]) else {
            continue;
        };
        let shared = positions.get(next).map_or(&[][..], |&position| &blocks[position].statements);
        let own: Vec<_> = shared
            .iter()
            .take(MOST_SCOPES_LEFT)
            .filter(|statement| !ends_life(statement))
            .map(|statement| statement.opcode)
            .collect();
        if jump.opcode == "br" && shared.len() <= MOST_SCOPES_LEFT && matches!(own[..], ["load", "ret"] | ["ret"]) {
            let copy = |statement: &Statement<'s>| Statement {
                location: jump.location.filter(|_| !ends_life(statement)).or(statement.location),
                ..statement.clone()
            };
            let copied: Vec<_> = shared.iter().map(copy).collect();
            blocks[leaving].statements.pop();
            blocks[leaving].statements.extend(copied);
        }
    }
}

/// Every way out of a scope goes through one block that ends its locals, and then branches on where
/// it was going. Each gets a copy of that block instead, so that no branch is shown or merged that the
/// source does not have.
pub fn thread_cleanups(blocks: &mut [Block]) {
    let positions = positions(blocks);
    let uses_slot = |statement: &Statement, opcode: &str| {
        statement.opcode == opcode && statement.clauses.get(1).and_then(|clause| clause.last()) == Some(&DESTINATION)
    };
    for leaving in 0..blocks.len() {
        let ([.., store, jump], &[mut next]) = (&blocks[leaving].statements[..], &blocks[leaving].successors()[..])
        else {
            continue;
        };
        let Some(number) = store
            .clauses
            .first()
            .and_then(|value| value.last())
            .filter(|_| uses_slot(store, "store") && jump.opcode == "br")
        else {
            continue;
        };
        let (mut copied, mut threaded) = (Vec::new(), None);
        for _ in 0..MOST_SCOPES_LEFT {
            let Some(block) = positions.get(next).map(|&position| &blocks[position]) else { break };
            let (endings, rest) =
                block.statements.split_at(block.statements.iter().take_while(|statement| ends_life(statement)).count());
            let successors = block.successors();
            copied.extend(endings.iter().cloned());
            next = match rest {
                [only] if only.opcode == "br" && successors.len() == 1 => successors[0],
                [load, switch]
                    if uses_slot(load, "load")
                        && switch.opcode == "switch"
                        && let Some(Item::Group(_, cases)) = switch.clauses.last().and_then(|clause| clause.last()) =>
                {
                    let case = cases.iter().position(|case| case.last() == Some(number)).map_or(0, |at| at + 1);
                    let Some(&target) = successors.get(case) else { break };
                    threaded = Some((copied.len(), target));
                    target
                }
                _ => break,
            };
        }
        let has_phis = |label: &str| {
            positions
                .get(label)
                .is_none_or(|&at| blocks[at].statements.iter().any(|statement| statement.opcode == "phi"))
        };
        if let Some((count, target)) = threaded.filter(|&(_, target)| !has_phis(target)) {
            let (jump, statements) = (jump_to(target, jump.location), &mut blocks[leaving].statements);
            statements.pop();
            statements.extend(copied.into_iter().take(count).chain([jump]));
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
