//! Reads the body of a function into blocks of statements.

use rustc_hash::FxHashMap;

use super::item::{Clause, Item, Translated, after};
use super::lexer::tokens;
use crate::ir::Rule;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/llvm.rs"
);

pub fn parse(text: &str) -> Translated<Vec<Clause<'_>>> {
    grammar::ClausesParser::new().parse(tokens(text)).map_err(|error| match error {
        lalrpop_util::ParseError::User { error } => error,
        _ => "a stray bracket or comma".into(),
    })
}

#[derive(Clone, Default)]
pub struct Statement<'s> {
    pub result: Option<&'s str>,
    pub opcode: &'s str,
    /// All after the opcode, without the metadata.
    pub clauses: Vec<Clause<'s>>,
    /// The node of its place in the source.
    pub location: Option<&'s str>,
    /// Whether a sanitizer added it.
    pub is_instrumentation: bool,
    /// For a statement of the translator's own, what it checks. For a `getelementptr`, the rule for its move.
    pub check: Option<Check>,
}

/// A rule of C, whose operands are the clauses of its statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// Constants have broken it.
    Broken(Rule),
    /// A constant that is negative, or that does not fit, is shifted left. gcc defines that, and `1 << 31` is common,
    /// so it is a fault only where clang warns that bits are lost.
    ShiftedOut,
    /// The bit is set.
    Holds(Rule),
    /// The rule takes the value and this constant.
    With(Rule, u64),
    /// The index is below the count, or at most that where only an address is taken.
    Index { may_be_count: bool },
    /// The pointer is passed for a parameter that must not be null. The callee follows, if it is named.
    NonNull,
}

pub struct Block<'s> {
    pub label: &'s str,
    pub statements: Vec<Statement<'s>>,
}

pub fn local<'s>(clause: &[Item<'s>]) -> Option<&'s str> {
    if let Item::Local(name) = clause.last()? { Some(name) } else { None }
}

fn each_local<'s>(clauses: &[Clause<'s>], visit: &mut impl FnMut(&'s str)) {
    for item in clauses.iter().flatten() {
        match item {
            Item::Local(name) => visit(name),
            Item::Group(_, inner) => each_local(inner, visit),
            _ => {}
        }
    }
}

pub fn positions<'s>(blocks: &[Block<'s>]) -> FxHashMap<&'s str, usize> {
    blocks.iter().enumerate().map(|(position, block)| (block.label, position)).collect()
}

/// A switch is the one statement that takes several lines.
fn statement_texts(mut body: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let line_end = |from: usize| body[from..].find('\n').map_or(body.len(), |at| from + at + 1);
        let mut end = line_end(0);
        if body[..end].trim_end().ends_with('[') {
            end = line_end(body[end..].find(']').map_or(body.len(), |at| end + at));
        }
        let text;
        (text, body) = body.split_at(end);
        (end > 0).then_some(text)
    })
}

/// `entry` is the label of the first block, if the text gives it none.
pub fn blocks<'s>(body: &'s str, entry: &'s str) -> Vec<Block<'s>> {
    let mut blocks = vec![Block { label: entry, statements: Vec::new() }];
    for text in statement_texts(body) {
        let mut clauses = parse(text).unwrap_or_else(|_| vec![vec![Item::Word("unreadable")]]);
        let (result, opcode, skipped) = match clauses.first().map_or(&[][..], Vec::as_slice) {
            [] => continue,
            [Item::Key(label)] => {
                blocks.pop_if(|block| block.statements.is_empty());
                blocks.push(Block { label, statements: Vec::new() });
                continue;
            }
            [Item::Local(result), Item::Word("="), Item::Word(opcode), ..] => (Some(*result), *opcode, 3),
            [Item::Word(opcode), ..] => (None, *opcode, 1),
            _ => (None, "unreadable", 0),
        };
        clauses[0].drain(..skipped);
        let mut statement = Statement { result, opcode, ..Statement::default() };
        while let Some(attachment) = clauses.pop_if(|clause| matches!(clause[..], [Item::Metadata(_), ..])) {
            match attachment[..] {
                [Item::Metadata("dbg"), Item::Metadata(node)] => statement.location = Some(node),
                [Item::Metadata("nosanitize"), ..] => statement.is_instrumentation = true,
                _ => {}
            }
        }
        blocks.last_mut().expect("there is always one").statements.push(Statement { clauses, ..statement });
    }
    blocks
}

impl<'s> Statement<'s> {
    pub fn checking(check: Check, clauses: Vec<Clause<'s>>, location: Option<&'s str>) -> Statement<'s> {
        Statement { opcode: "check", clauses, location, check: Some(check), ..Statement::default() }
    }

    /// The temporary that a clause ends in.
    pub fn operand(&self, position: usize) -> Option<&'s str> {
        local(self.clauses.get(position)?)
    }

    /// The arguments, if it is a call.
    pub fn arguments(&self) -> &[Clause<'s>] {
        // The two strings of inline assembly have a comma between them.
        let items = self.clauses.iter().filter(|_| self.is_call()).flatten();
        let list = items.rev().find_map(|item| if let Item::Group(_, list) = item { Some(list) } else { None });
        list.map_or(&[], Vec::as_slice)
    }

    pub fn is_call(&self) -> bool {
        matches!(self.opcode, "call" | "tail" | "notail" | "musttail")
    }

    /// The function that a call names.
    pub fn callee(&self) -> Option<&'s str> {
        self.global().filter(|_| self.is_call())
    }

    /// Whether it only tells a debugger or a sanitizer of a variable.
    pub fn is_marker(&self) -> bool {
        self.opcode.starts_with("#dbg_")
            || self.callee().is_some_and(|name| name.starts_with("llvm.dbg.") || name.starts_with("llvm.lifetime."))
    }

    /// Calls `visit` with each temporary that it mentions. Labels and the names of types are among them.
    pub fn each_local(&self, visit: &mut impl FnMut(&'s str)) {
        each_local(&self.clauses, visit)
    }

    /// The name that follows a statement's type, which for a direct call is its callee.
    pub fn global(&self) -> Option<&'s str> {
        self.clauses.first()?.iter().find_map(|item| if let Item::Global(name) = item { Some(*name) } else { None })
    }

    /// The address, the variable's node and the place's node, if this declares a variable.
    pub fn declaration(&self) -> Option<(&'s str, &'s str, &'s str)> {
        if self.opcode != "#dbg_declare" && (self.opcode, self.global()) != ("call", Some("llvm.dbg.declare")) {
            return None;
        }
        let Item::Group(_, arguments) = self.clauses.first()?.last()? else { return None };
        let last = |position: usize| arguments.get(position)?.last();
        let place = if let Some(Item::Metadata(place)) = last(3) { place } else { self.location? };
        let (Item::Local(address), Item::Metadata(variable)) = (last(0)?, last(1)?) else { return None };
        Some((address, variable, place))
    }

    /// The place of the label that it tells of.
    pub fn label_place(&self) -> Option<&'s str> {
        if self.opcode != "#dbg_label" {
            return self.location.filter(|_| self.callee() == Some("llvm.dbg.label"));
        }
        let Item::Group(_, arguments) = self.clauses.first()?.last()? else { return None };
        if let Item::Metadata(place) = arguments.last()?.last()? { Some(place) } else { None }
    }

    pub fn is_computed_jump(&self) -> bool {
        self.opcode == "br" && self.operand(0) == Some("indirectgoto")
    }
}

impl<'s> Block<'s> {
    /// The labels that its last statement names, in order.
    pub fn successors(&self) -> Vec<&'s str> {
        fn collect<'s>(clauses: &[Clause<'s>], labels: &mut Vec<&'s str>) {
            for pair in clauses.iter().flat_map(|clause| clause.windows(2)) {
                match (after(pair, "label"), &pair[1]) {
                    (Some(Item::Local(label)), _) => labels.push(label),
                    (_, Item::Group(_, inner)) => collect(inner, labels),
                    _ => {}
                }
            }
        }
        let mut labels = Vec::new();
        let clauses = self.statements.last().map_or(&[][..], |last| &last.clauses);
        collect(clauses, &mut labels);
        if let [_, list] = clauses
            && let [Item::Group(_, inner)] = &list[..]
        {
            collect(inner, &mut labels);
        }
        labels
    }
}
