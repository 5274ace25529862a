//! What clang's text leaves unmarked of a local's life: the end of a compound literal, or of a variable that a jump
//! may bypass, and the point from which a `const` variable must not change. The debug information tells of both.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::{Item, has_word};
use super::lexer::DEEPEST_NESTING;
use super::locals::lifetime;
use super::metadata::Metadata;
use super::statement::{Block, Check, Statement, local, positions};
use super::uses::{Uses, accessed};
use crate::ir::Rule;

/// A block's position, and a statement's within it.
type Position = (usize, usize);

/// Checks that are to go before statements.
#[derive(Default)]
struct Insertions<'s>(BTreeMap<Position, Vec<Statement<'s>>>);

impl<'s> Insertions<'s> {
    fn add(&mut self, before: Position, rule: Rule, slot: &'s str, constant: u64) {
        let operand = vec![Item::Word("ptr"), Item::Local(slot)];
        self.0.entry(before).or_default().push(Statement::checking(Check::With(rule, constant), vec![operand], None));
    }
}

pub fn mark<'s>(metadata: &Metadata<'s>, blocks: &mut [Block<'s>]) {
    let mut insertions = Insertions::default();
    let function = Function { metadata, blocks, uses: Uses::new(blocks) };
    function.mark_scopes(&mut insertions);
    function.mark_constants(&mut insertions);
    for ((block, at), checks) in insertions.0.into_iter().rev() {
        blocks[block].statements.splice(at..at, checks);
    }
}

struct Function<'b, 's> {
    metadata: &'b Metadata<'s>,
    blocks: &'b [Block<'s>],
    uses: Uses<'b, 's>,
}

impl<'b, 's> Function<'b, 's> {
    fn statements(&self) -> impl Iterator<Item = (Position, &'b Statement<'s>)> {
        let each = |(block, found): (usize, &'b Block<'s>)| {
            found.statements.iter().enumerate().map(move |(at, statement)| ((block, at), statement))
        };
        self.blocks.iter().enumerate().flat_map(each)
    }

    /// The blocks of the source that a place is in, the innermost first.
    fn scopes_around(&self, place: &str) -> Vec<&'s str> {
        let innermost = self.metadata.place(place).map(|(scope, ..)| scope);
        let nodes = std::iter::successors(innermost, |scope| self.metadata.node(scope)?.link("scope"));
        let is_block =
            |scope: &&str| self.metadata.nodes.get(scope).is_some_and(|text| text.contains("!DILexicalBlock("));
        nodes.take(10 * DEEPEST_NESTING).filter(is_block).collect()
    }

    fn is_fixed_slot(&self, name: &str) -> bool {
        let made = self.uses.definition(name).filter(|made| made.opcode == "alloca");
        made.is_some_and(|made| made.clauses.get(1).is_none_or(|count| has_word(count, "align")))
    }

    fn mark_scopes(&self, insertions: &mut Insertions<'s>) {
        let marked: FxHashSet<&str> =
            self.statements().filter_map(|(_, statement)| Some(lifetime(statement, &self.uses)?.0)).collect();
        // Clang says nothing of a declaration that control never reaches. Without a label, that is at the head of a
        // switch, so the variable ends no later than the outermost block around its first use.
        let has_labels = self.statements().any(|(_, found)| found.label_place().is_some());
        let has_switch = self.statements().any(|(_, found)| found.opcode == "switch");
        let declared: FxHashSet<&str> =
            self.statements().filter_map(|(_, found)| Some(found.declaration()?.0)).collect();
        let is_skipped = |slot: &str| has_switch && !has_labels && !declared.contains(slot) && !is_temporary(slot);
        // For each variable and literal, the place that shows which block it belongs to.
        let mut places = BTreeMap::new();
        for ((block, at), statement) in self.statements() {
            // Clang may keep a variable where the result goes, and that outlives its block.
            if let Some((slot, _, place)) = statement.declaration().filter(|(slot, ..)| *slot != "retval") {
                places.insert(slot, place);
                if self.is_fixed_slot(slot) && !marked.contains(slot) && !self.scopes_around(place).is_empty() {
                    insertions.add((block, at), Rule::ScopeBegins, slot, 0);
                }
            } else if let Some(place) = statement.location {
                statement.each_local(&mut |name| {
                    if let Some(slot) =
                        self.uses.slot(name).filter(|slot| slot.starts_with(".compoundliteral") || is_skipped(slot))
                    {
                        places.entry(slot).or_insert(place);
                    }
                });
            }
        }
        let is_unmarked = |slot: &str| self.is_fixed_slot(slot) && !marked.contains(slot) && self.uses.of(slot).escapes;
        let unmarked = places.iter().filter(|(slot, _)| is_unmarked(slot));
        let scope_of = |slot: &str, place: &str| {
            let around = self.scopes_around(place);
            if is_skipped(slot) { around.last().copied() } else { around.first().copied() }
        };
        let unmarked = Vec::from_iter(unmarked.filter_map(|(&slot, place)| Some((slot, scope_of(slot, place)?))));
        if !unmarked.is_empty() {
            self.mark_crossings(&unmarked, &places, insertions);
        }
    }

    /// Ends or resumes each slot wherever control has left or entered its scope, before it next may be accessed.
    fn mark_crossings(
        &self,
        slots: &[(&'s str, &'s str)],
        places: &BTreeMap<&'s str, &'s str>,
        insertions: &mut Insertions<'s>,
    ) {
        // A set of live slots is known by its position here.
        let mut sets = indexmap::IndexSet::from([BTreeSet::new()]);
        let mut by_scope = FxHashMap::default();
        // A computed jump leaves each scope that has no label. Ending those there spares a check at every label.
        let labels = self.statements().filter_map(|(_, statement)| statement.label_place());
        let labelled: FxHashSet<&str> = labels.flat_map(|place| self.scopes_around(place)).collect();
        let mut live_at = |place: &str, is_jump: bool| {
            let scope = self.metadata.place(place)?.0;
            Some(*by_scope.entry((scope, is_jump)).or_insert_with(|| {
                let mut around = self.scopes_around(place);
                around.retain(|scope| !is_jump || labelled.contains(scope));
                let live = slots.iter().filter(|(_, scope)| around.contains(scope)).map(|&(slot, _)| slot);
                sets.insert_full(live.collect()).0
            }))
        };
        let mut accesses: Vec<Vec<(usize, Vec<usize>)>> = vec![Vec::new(); self.blocks.len()];
        for ((block, at), statement) in
            self.statements().filter(|(_, found)| self.may_access(found) || found.is_computed_jump())
        {
            // The call that cleans a variable up has a place outside the variable's block.
            let mut shown = Vec::from_iter(statement.location);
            statement.each_local(&mut |name| shown.extend(self.uses.slot(name).and_then(|slot| places.get(slot))));
            let candidates =
                Vec::from_iter(shown.into_iter().filter_map(|place| live_at(place, statement.is_computed_jump())));
            accesses[block].extend((!candidates.is_empty()).then_some((at, candidates)));
        }
        let deepest = |candidates: &[usize]| candidates.iter().copied().max_by_key(|&set| sets[set].len()).unwrap_or(0);
        let last_in = |block: usize| accesses[block].last().map(|(_, candidates)| deepest(candidates));
        for (block, mut before) in self.sets_on_entry(last_in).into_iter().enumerate() {
            for (at, candidates) in &accesses[block] {
                let now = deepest(candidates);
                let crossed: BTreeSet<_> =
                    before.iter().flat_map(|&earlier| sets[earlier].symmetric_difference(&sets[now])).collect();
                for slot in crossed {
                    insertions.add(
                        (block, *at),
                        if sets[now].contains(slot) { Rule::ScopeResumes } else { Rule::ScopeEnds },
                        slot,
                        0,
                    );
                }
                before = BTreeSet::from([now]);
            }
        }
    }

    /// For each block, the sets of live slots that the last access before it may have had.
    fn sets_on_entry(&self, last_in: impl Fn(usize) -> Option<usize>) -> Vec<BTreeSet<usize>> {
        let positions = positions(self.blocks);
        let mut on_entry = vec![BTreeSet::new(); self.blocks.len()];
        let mut pending = vec![(0, 0)];
        while let Some((block, set)) = pending.pop() {
            if on_entry[block].insert(set) {
                let successors = self.blocks[block].successors().into_iter().filter_map(|label| positions.get(label));
                pending.extend(successors.map(|&next| (next, last_in(block).unwrap_or(set))));
            }
        }
        on_entry
    }

    /// Whether it may read or write a slot whose address has escaped.
    fn may_access(&self, statement: &Statement<'s>) -> bool {
        match statement.opcode {
            "load" | "store" => accessed(statement)
                .and_then(|address| self.uses.slot(address))
                .is_none_or(|slot| self.uses.of(slot).escapes),
            "atomicrmw" | "cmpxchg" => true,
            _ => {
                statement.is_call()
                    && !statement.is_marker()
                    && !statement.callee().is_some_and(|name| name.starts_with("llvm.stack"))
            }
        }
    }

    /// The slot that a statement writes in the way that an initializer does.
    fn written_slot(&self, statement: &Statement<'s>) -> Option<&'s str> {
        let first = statement.arguments().first();
        let fills = statement.callee().is_some_and(|name| name.starts_with("llvm.mem"))
            || first.is_some_and(|space| has_word(space, "sret"));
        self.uses.slot(if statement.opcode == "store" {
            accessed(statement)?
        } else {
            local(first.filter(|_| fills)?)?
        })
    }

    fn mark_constants(&self, insertions: &mut Insertions<'s>) {
        let declared = self.statements().filter_map(|(_, statement)| statement.declaration());
        let is_constant = |&(slot, variable, _): &(&str, &str, &str)| {
            self.is_fixed_slot(slot) && self.metadata.is_qualified(variable, "DW_TAG_const_type")
        };
        let mut constants: BTreeMap<&str, Initialization> =
            declared.filter(is_constant).map(|(slot, ..)| (slot, Initialization::default())).collect();
        for (position, statement) in self
            .statements()
            .filter(|(_, statement)| !constants.is_empty() && !statement.is_marker())
            .collect::<Vec<_>>()
        {
            let written = self.written_slot(statement);
            if let Some((slot, found)) = written.and_then(|slot| Some(slot).zip(constants.get_mut(slot))) {
                let line =
                    statement.location.and_then(|place| self.metadata.place(place)).map_or(0, |(_, line, _)| line);
                // A scalar takes one store, and so does an aggregate whose initializer is constant.
                let is_whole = statement.opcode == "store" && self.is_scalar(slot)
                    || copies_constant(statement) && self.fills_whole(statement, slot);
                found.note_write(position, line, is_whole);
            }
            if statement.opcode == "load" || statement.is_call() {
                statement.each_local(&mut |name| {
                    let read = self.uses.slot(name).filter(|&slot| Some(slot) != written);
                    read.and_then(|slot| constants.get_mut(slot)).into_iter().for_each(|found| found.is_used = true);
                });
            }
        }
        for (slot, found) in
            constants.into_iter().filter(|(slot, found)| found.is_changed || self.uses.of(slot).wanders)
        {
            found.writes.iter().for_each(|&write| insertions.add(write, Rule::Constant, slot, 0));
            found
                .writes
                .last()
                .into_iter()
                .for_each(|&(block, at)| insertions.add((block, at + 1), Rule::Constant, slot, 1));
        }
    }

    /// Whether a copy goes to the slot itself, and not to one of its members.
    fn fills_whole(&self, copy: &Statement<'s>, slot: &str) -> bool {
        let target =
            copy.arguments().first().and_then(|target| local(target)).and_then(|name| self.uses.definition(name));
        target.is_some_and(|made| {
            made.result == Some(slot) || made.opcode == "bitcast" && made.clauses[0].contains(&Item::Local(slot))
        })
    }

    fn is_scalar(&self, slot: &str) -> bool {
        let of = self.uses.definition(slot).and_then(|made| made.clauses.first()?.last());
        matches!(of, Some(Item::Word(_)))
    }
}

/// Whether clang has made a slot for a purpose of its own.
fn is_temporary(slot: &str) -> bool {
    slot.contains(['.', '-'])
        || ["retval", "tmp", "coerce", "saved_stack", "__vla"].iter().any(|start| slot.starts_with(start))
}

/// Clang keeps a constant initializer in a global, and copies that.
fn copies_constant(statement: &Statement) -> bool {
    fn names_constant(items: &[Item]) -> bool {
        items.iter().any(|item| match item {
            Item::Global(name) => name.starts_with("__const."),
            Item::Group(_, inner) => inner.iter().any(|clause| names_constant(clause)),
            _ => false,
        })
    }
    statement.arguments().get(1).is_some_and(|source| names_constant(source))
}

/// The writes that give a constant its value. Where it is not clear, a write counts as one of them.
#[derive(Default)]
struct Initialization {
    writes: Vec<Position>,
    last_line: u32,
    is_used: bool,
    is_complete: bool,
    is_changed: bool,
}

impl Initialization {
    fn note_write(&mut self, position: Position, line: u32, is_whole: bool) {
        self.is_changed |= self.is_complete || self.is_used && !self.writes.is_empty() && line > self.last_line;
        if !self.is_changed {
            self.writes.push(position);
            (self.last_line, self.is_complete) = (self.last_line.max(line), is_whole && self.writes.len() == 1);
        }
    }
}
