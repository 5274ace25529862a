//! The assertions with which a function opens. All the code of a macro has the macro's own place.

use std::collections::BTreeSet;

use super::item::Item;
use super::metadata::Metadata;
use super::names;
use super::statement::{Block, Statement};

/// The places of the assertions that come before any other work and read one of these stack slots.
pub fn opening_assertions(metadata: &Metadata, blocks: &[Block], parameters: &[&str]) -> Vec<(u32, u32)> {
    let statements = || blocks.iter().flat_map(|block| &block.statements);
    let place = |statement: &Statement| metadata.place(statement.location?).map(|(_, line, column)| (line, column));
    let failures = statements().filter(|statement| statement.global() == Some("__assert_fail"));
    let assertions: BTreeSet<(u32, u32)> = failures.filter_map(place).collect();
    let is_work =
        |statement: &&Statement| !statement.is_marker() && !matches!(statement.opcode, "bitcast" | "br" | "check");
    let reads_parameter = |statement: &Statement| {
        let is_parameter =
            |item: &Item| matches!(item, Item::Local(name) if parameters.contains(&&*names::local(name)));
        statement.clauses.iter().flatten().any(is_parameter)
    };
    // Before anything has looked at an argument or made a call, nothing can have changed what the assertion asks.
    let is_preamble = |statement: &&Statement| {
        place(statement).is_none_or(|place| !assertions.contains(&place))
            && (place(statement).is_none() || statement.opcode != "call" && !reads_parameter(statement))
    };
    let placed = statements()
        .filter(is_work)
        .skip_while(is_preamble)
        .filter_map(|statement| Some(statement).zip(place(statement)));
    let opening = placed.take_while(|(_, place)| assertions.contains(place));
    let stated: BTreeSet<_> = opening.filter(|(statement, _)| reads_parameter(statement)).map(|(_, at)| at).collect();
    Vec::from_iter(stated)
}
