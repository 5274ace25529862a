//! What a function does with each pointer, which says what has to be checked of it and what need not be.

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::{Item, has_word};
use super::statement::{Block, Statement, local};

/// These take bytes, and may go through all the rows of an array.
const BYTE_FUNCTIONS: [&str; 16] = [
    "memcpy",
    "memmove",
    "mempcpy",
    "memset",
    "memcmp",
    "memchr",
    "bzero",
    "explicit_bzero",
    "bcopy",
    "bcmp",
    "fread",
    "fwrite",
    "read",
    "write",
    "qsort",
    "bsearch",
];

pub fn takes_bytes(callee: &str) -> bool {
    BYTE_FUNCTIONS.contains(&callee) || callee.starts_with("llvm.mem") || callee.ends_with("_make_symbolic")
}

/// What is done with a pointer, or with one that is computed from it.
#[derive(Clone, Copy, Default)]
pub struct Use {
    /// It is stored, passed, returned or taken as a number.
    pub escapes: bool,
    /// It is stored, passed, returned or moved, so that an access may be anywhere.
    pub wanders: bool,
    /// It is passed to a function that [takes bytes](takes_bytes).
    pub spans_rows: bool,
    /// It is itself the address of a load or a store.
    pub is_accessed: bool,
    /// It is that, or the address of a part of its target is.
    pub leads_to_access: bool,
    /// It is moved by a count of bytes.
    pub is_taken_as_bytes: bool,
}

#[derive(Default)]
pub struct Uses<'b, 's> {
    uses: FxHashMap<&'s str, Use>,
    definitions: FxHashMap<&'s str, &'b Statement<'s>>,
    /// The stack slot that each address within one is computed from.
    slots: FxHashMap<&'s str, &'s str>,
}

/// The pointer that a statement computes another from.
fn base<'s>(statement: &Statement<'s>) -> Option<&'s str> {
    match statement.opcode {
        "getelementptr" => statement.operand(1),
        "bitcast" => local(statement.clauses.first()?.split(|item| *item == Item::Word("to")).next()?),
        _ => None,
    }
}

/// The address of a load or a store.
pub fn accessed<'s>(statement: &Statement<'s>) -> Option<&'s str> {
    let address = statement.clauses.get(1).filter(|_| matches!(statement.opcode, "load" | "store"))?;
    // An atomic access names its order last.
    address.iter().rev().find(|item| !matches!(item, Item::Word(_))).and_then(|item| local(std::slice::from_ref(item)))
}

impl<'b, 's> Uses<'b, 's> {
    pub fn new(blocks: &'b [Block<'s>]) -> Self {
        let mut found = Uses::default();
        let statements = || blocks.iter().flat_map(|block| &block.statements);
        for (name, statement) in statements().filter_map(|statement| Some((statement.result?, statement))) {
            found.definitions.insert(name, statement);
            let slot = if statement.opcode == "alloca" {
                Some(name)
            } else {
                base(statement).and_then(|base| found.slot(base))
            };
            found.slots.extend(slot.map(|slot| (name, slot)));
        }
        statements().rev().filter(|statement| !statement.is_marker()).for_each(|statement| found.note(statement));
        found
    }

    fn note(&mut self, statement: &Statement<'s>) {
        let let_go = Use { escapes: true, wanders: true, ..Use::default() };
        if let Some(address) = accessed(statement) {
            self.add(address, Use { is_accessed: true, leads_to_access: true, ..Use::default() });
        }
        match statement.opcode {
            "load" | "icmp" | "check" | "br" | "switch" => {}
            "store" => statement.operand(0).into_iter().for_each(|value| self.add(value, let_go)),
            "getelementptr" | "bitcast" => {
                let later = self.of(statement.result.unwrap_or_default());
                let is_cast = statement.opcode == "bitcast";
                let moves = !is_cast && statement.clauses.len() == 3;
                let inherited = Use {
                    wanders: later.wanders || moves,
                    is_accessed: later.is_accessed && is_cast,
                    is_taken_as_bytes: later.is_taken_as_bytes && is_cast
                        || moves && statement.clauses[0].ends_with(&[Item::Word("i8")]),
                    ..later
                };
                base(statement).into_iter().for_each(|base| self.add(base, inherited));
            }
            "ptrtoint" => statement.each_local(&mut |name| self.add(name, Use { escapes: true, ..Use::default() })),
            _ => {
                let callee = statement.callee().unwrap_or_default();
                // The compiler's own copies and fills keep no pointer.
                let escapes = !callee.starts_with("llvm.mem");
                statement
                    .each_local(&mut |name| self.add(name, Use { escapes, spans_rows: takes_bytes(callee), ..let_go }));
            }
        }
    }

    fn add(&mut self, name: &'s str, more: Use) {
        let known = self.uses.entry(name).or_default();
        known.escapes |= more.escapes;
        known.wanders |= more.wanders;
        known.spans_rows |= more.spans_rows;
        known.is_accessed |= more.is_accessed;
        known.leads_to_access |= more.leads_to_access;
        known.is_taken_as_bytes |= more.is_taken_as_bytes;
    }

    pub fn of(&self, name: &str) -> Use {
        self.uses.get(name).copied().unwrap_or_default()
    }

    pub fn definition(&self, name: &str) -> Option<&'b Statement<'s>> {
        self.definitions.get(name).copied()
    }

    /// The stack slot that an address lies in.
    pub fn slot(&self, address: &str) -> Option<&'s str> {
        self.slots.get(address).copied()
    }

    /// The stack slot that a value was loaded from.
    pub fn loaded_from(&self, value: &str) -> Option<&'s str> {
        self.slot(accessed(self.definition(value)?)?)
    }

    /// Whether an index has at most 32 bits, so that no address wraps by it.
    pub fn is_narrow(&self, index: &[Item]) -> bool {
        let is_short = |typed: &[Item]| ["i1", "i8", "i16", "i32"].iter().any(|width| has_word(typed, width));
        match local(index).and_then(|name| self.definition(name)) {
            _ if is_short(index) => true,
            Some(Statement { opcode: "sext" | "zext", clauses, .. }) => is_short(&clauses[0]),
            _ => index.last().and_then(Item::number).is_some_and(|number| number < 1 << 32),
        }
    }
}

/// The blocks that may run more than once. Clang writes a loop's blocks together.
pub fn looping<'s>(blocks: &[Block<'s>]) -> FxHashSet<&'s str> {
    let positions = super::statement::positions(blocks);
    let (mut found, mut earliest_target) = (FxHashSet::default(), usize::MAX);
    for (position, block) in blocks.iter().enumerate().rev() {
        let targets = block.successors().into_iter().filter_map(|label| positions.get(label).copied());
        earliest_target = targets.fold(earliest_target, usize::min);
        found.extend((earliest_target <= position).then_some(block.label));
    }
    found
}
