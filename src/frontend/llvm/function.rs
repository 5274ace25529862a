//! One function: its parameters, its variables, and its blocks in turn.

use rustc_hash::FxHashMap;

use super::bounds::{Context, IndexGuard};
use super::builder::{Builder, Operand, Value, ZERO};
use super::describe::TypeTable;
use super::designators::Purpose;
use super::flow::{Flow, label};
use super::idioms::{copy_returns, excuse_tested_zeros, thread_cleanups};
use super::item::{Item, Translated, after, clause, has_word, malformed};
use super::locals::{Locals, lifetime};
use super::metadata::LAST_LINE;
use super::module::Module;
use super::preconditions::opening_assertions;
use super::statement::{Block, Check, Statement, blocks, local};
use super::uses::Uses;
use super::{guards, lives, names};
use crate::ir::Class::Long;
use crate::ir::Rule;
use crate::source::description::{Signature, Variable};

pub struct Function {
    pub text: String,
    /// The source file, and the checksum that it had.
    pub file: Option<(String, Option<String>)>,
    pub signature: Option<Signature>,
}

struct Translator<'m, 's> {
    builder: Builder<'m, 's>,
    name: &'s str,
    /// The node of the function in the debug information.
    subprogram: Option<&'s str>,
    /// Whether each scope is in the function's own file. `dbgloc` cannot name another.
    is_in_file: FxHashMap<&'s str, bool>,
    /// The `dbgloc` in force.
    place: Option<(u32, u32)>,
    uses: Uses<'m, 's>,
    locals: Locals<'s>,
    /// The guard on the index of the next address.
    index_guard: Option<IndexGuard>,
    doubtful_lines: Vec<u32>,
    /// The last of those that this block has had.
    doubted: Option<u32>,
    returns_signed: bool,
    returns_not_null: bool,
    never_returns: bool,
    /// The space for a result that is returned in memory.
    result_space: Option<Operand>,
    parameters: Vec<String>,
}

pub fn translate<'s>(
    module: &Module<'s>,
    name: &'s str,
    body: &'s str,
    types: &mut TypeTable<'s>,
) -> Translated<Function> {
    let global = &module.globals[name];
    let (header, parameters) = global.header()?;
    // A first block with no label has the number after those of the parameters.
    let is_numbered =
        |parameter: &&Vec<Item>| matches!(parameter.last(), Some(Item::Local(name)) if name.parse::<u32>().is_ok());
    let number = parameters.iter().filter(is_numbered).count().to_string();
    let entry = body.find(&format!("%{number} ]")).map_or("start", |at| &body[at + 1..][..number.len()]);
    let mut blocks = blocks(body, entry);
    guards::lift(&mut blocks);
    thread_cleanups(&mut blocks);
    copy_returns(&mut blocks);
    blocks.iter_mut().for_each(excuse_tested_zeros);
    lives::mark(&module.metadata, &mut blocks);
    let uses = Uses::new(&blocks);
    let statements = blocks.iter().flat_map(|block| &block.statements);
    let declared: Vec<_> = statements.filter_map(Statement::declaration).collect();
    let file = global.debug_node().and_then(|node| module.metadata.file(node));
    let is_in = |name: &str| file.as_ref().is_some_and(|(path, _)| path.rsplit('/').next() == name.rsplit('/').next());
    let mut translator = Translator {
        builder: Builder::new(module),
        name,
        subprogram: global.debug_node(),
        is_in_file: FxHashMap::default(),
        place: None,
        locals: Locals::new(&blocks, &uses, global.debug_node()),
        uses,
        index_guard: None,
        returns_not_null: has_word(header, "nonnull"),
        never_returns: module.never_returns(&global.clauses),
        returns_signed: has_word(header, "signext"),
        doubtful_lines: module.doubts.iter().filter(|(name, _)| is_in(name)).map(|&(_, line)| line).collect(),
        doubted: None,
        result_space: None,
        parameters: Vec::new(),
    };
    let mut result = translator.builder.result_type(&module.types.of(header)?, translator.returns_signed)?;
    let line = translator
        .subprogram
        .and_then(|node| module.metadata.node(node)?.number("line"))
        .map(|line| line.min(LAST_LINE) as u32);
    translator.set_place(line.map(|line| (line, 0)));
    let mut list = Vec::new();
    for parameter in parameters {
        translator.add_parameter(parameter, &mut list, &mut result)?;
    }
    translator.builder.prologue += &std::mem::take(&mut translator.builder.lines);
    let body = translator.body(&blocks, line);
    let (export, result) =
        (if global.is_private() { "" } else { "export " }, result.map(|abi| abi + " ").unwrap_or_default());
    Ok(Function {
        text: format!("{export}function {result}{}({}) {{\n{body}}}\n", module.symbol(name), list.join(", ")),
        file,
        signature: translator.signature(&blocks, &declared, types),
    })
}

impl<'s> Translator<'_, 's> {
    fn add_parameter(
        &mut self,
        mut items: &[Item<'s>],
        list: &mut Vec<String>,
        result: &mut Option<String>,
    ) -> Translated<()> {
        let builder = &mut self.builder;
        let name = match items.last() {
            Some(Item::Local(name)) => *name,
            _ if items == [Item::Word("...")] => {
                list.push("...".into());
                return Ok(());
            }
            _ => return malformed(),
        };
        let (of, passing) = (builder.module.types.take(&mut items)?, builder.passing(items)?);
        let own = names::local(name);
        let is_in_frame = passing.result.is_some() || passing.copied.is_some();
        let mut abis: Vec<String> = match builder.is_kept_whole(&of) {
            true => vec![builder.opaque(&of)],
            false => builder.words(&of)?.iter().map(|class| class.letter().into()).collect(),
        };
        let temporaries: Vec<String> =
            (0..abis.len()).map(|word| if word == 0 { own.clone() } else { format!("{own}.word{word}") }).collect();
        let words: Vec<Operand> = temporaries.iter().map(|name| Operand::Named(format!("%{name}").into())).collect();
        if let (Some(returned), [space]) = (&passing.result, &words[..]) {
            builder.line(format_args!("{space} =l alloc16 {}", builder.module.types.size(returned)));
            (*result, self.result_space) = (Some(builder.opaque(returned)), Some(space.clone()));
        } else {
            abis = passing.copied.map_or(abis, |copied| vec![builder.opaque(&copied)]);
            list.extend(abis.iter().zip(&words).map(|(abi, word)| format!("{abi} {word}")));
            self.parameters.extend(temporaries);
        }
        if let (Some(alignment @ 17..), [address], true) =
            (after(items, "align").and_then(Item::number), &words[..], is_in_frame)
        {
            builder.check(Rule::Aligned, Long, address, &Operand::Bits(alignment));
        }
        let value = if is_in_frame { Value::new(of, words) } else { builder.join_words(&of, words)? };
        builder.values.insert(name, value);
        Ok(())
    }

    fn set_place(&mut self, place: Option<(u32, u32)>) {
        if let Some((line, column)) = place.filter(|_| place != self.place) {
            self.builder.line(format_args!("dbgloc {line}, {column}"));
            self.place = place;
        }
    }

    fn find_place(&mut self, node: Option<&str>) -> Option<(u32, u32)> {
        let metadata = &self.builder.module.metadata;
        let ((scope, line, column), function) = (metadata.place(node?)?, self.subprogram?);
        let file = |scope: &str| metadata.file(scope).map(|(path, _)| path);
        self.is_in_file.entry(scope).or_insert_with(|| file(scope) == file(function)).then_some((line, column))
    }

    fn body(&mut self, blocks: &[Block<'s>], first_line: Option<u32>) -> String {
        let (mut flow, mut written) = (Flow::new(blocks), Vec::new());
        let mut latest = first_line.map(|line| (line, 0));
        while let Some(position) = flow.next_block() {
            let (block, mut phis) = (&blocks[position], Vec::new());
            (self.builder.label, self.place, self.doubted) = (label(block.label), None, None);
            // Where control falls off the end, no store of the result may lead to its load.
            self.builder
                .untouched
                .extend(self.builder.values.get("retval").map(|slot| slot.parts.clone()).unwrap_or_default());
            // The `dbgloc` in force follows the text, so each block states its own.
            let first = block.statements.iter().find_map(|statement| self.find_place(statement.location));
            self.set_place(if position == 0 { latest } else { first.or(latest) });
            let outcome = block.statements.iter().try_fold(false, |has_ended, statement| match statement.opcode {
                _ if has_ended => malformed(),
                "phi" => self.add_phi(statement, &mut phis).map(|()| false),
                _ => self.statement(&mut flow, block, statement, position == 0),
            });
            self.index_guard = None;
            if let Err(what) = outcome.and_then(|has_ended| if has_ended { Ok(()) } else { malformed() }) {
                self.give_up(&what);
            }
            latest = self.place;
            written.push((position, phis, std::mem::take(&mut self.builder.lines)));
        }
        written.sort_by_key(|(position, ..)| *position);
        let text = |(position, phis, lines): (usize, Vec<(Operand, char)>, String)| {
            let prologue = if position == 0 { &self.builder.prologue } else { "" };
            format!("{}\n{}{prologue}{lines}", label(blocks[position].label), flow.phis(position, &phis))
        };
        written.into_iter().map(text).collect()
    }

    /// Ends the block in a gap.
    fn give_up(&mut self, what: &str) {
        let name = self.builder.text_constant(what);
        self.builder.line(format_args!("call $__qsym_unmodelled(l {name})"));
        self.builder.line(format_args!("hlt"));
    }

    fn add_phi(&mut self, statement: &Statement<'s>, phis: &mut Vec<(Operand, char)>) -> Translated<()> {
        let (of, first) = (self.builder.module.types.of(clause(&statement.clauses, 0)?)?, phis.len());
        phis.extend(self.builder.classes(&of)?.into_iter().map(|class| (self.builder.temporary(), class.letter())));
        let parts = phis[first..].iter().map(|(result, _)| result.clone()).collect();
        self.builder.values.extend(statement.result.map(|name| (name, Value::new(of, parts))));
        Ok(())
    }

    /// True if it ended the block.
    fn statement(
        &mut self,
        flow: &mut Flow<'_, 's>,
        block: &Block<'s>,
        statement: &Statement<'s>,
        is_first: bool,
    ) -> Translated<bool> {
        if statement.is_marker() {
            if let Some((slot, begins)) = lifetime(statement, &self.uses).filter(|(slot, _)| self.locals.may_end(slot))
            {
                let place = self.find_place(statement.location);
                self.set_place(place);
                self.locals.mark_scope(&mut self.builder, slot, begins);
            }
            return Ok(false);
        }
        // A guard with no address of its own after it is for a constant one.
        if !matches!(statement.opcode, "getelementptr" | "sext" | "zext" | "sub" | "mul") {
            self.index_guard.take().inspect(|guard| self.builder.check_index(guard));
        }
        // A cast of a pointer writes no line, and clang gives it the place of a scope's end.
        if statement.opcode != "bitcast" {
            let place = self.find_place(statement.location);
            self.set_place(place);
            self.check_doubt(block, place);
        }
        self.builder.location = statement.location;
        self.builder.check_before(statement, &self.uses)?;
        let value = match (statement.opcode, statement.check) {
            ("check", Some(Check::ShiftedOut))
                if self.place.is_none_or(|(line, _)| !self.doubtful_lines.contains(&line)) =>
            {
                return Ok(false);
            }
            ("check", Some(check)) => {
                self.index_guard = self.builder.check_statement(check, statement, &self.uses)?;
                return Ok(false);
            }
            ("getelementptr", check) => self.address(statement, check)?,
            ("alloca", _) => {
                let declared =
                    statement.result.and_then(|name| self.locals.declarations.get(name)).map(|&(_, place)| place);
                let early = is_first.then(|| self.find_place(declared));
                self.locals.allocate(&mut self.builder, statement, &self.uses, early)?
            }
            ("br" | "switch" | "indirectbr", _) => {
                return flow.jump(&mut self.builder, self.name, block, statement).map(|()| true);
            }
            ("ret", _) => return self.leave(clause(&statement.clauses, 0)?).map(|()| true),
            ("unreachable", _) => {
                // An intrinsic, such as a trap, is no function that could have returned.
                let is_intrinsic = |call: &Statement| call.callee().is_some_and(|name| name.starts_with("llvm."));
                let before = block.statements.iter().rev().nth(1).filter(|last| last.is_call() && !is_intrinsic(last));
                match before.filter(|call| self.builder.module.never_returns(&call.clauses)) {
                    Some(_) => self.builder.check_no_return(&self.builder.latest_callee.clone()),
                    None => self.builder.require(Rule::Reachable, &ZERO),
                }
                self.builder.line(format_args!("hlt"));
                return Ok(true);
            }
            ("callbr", _) => return Err("inline assembly".into()),
            _ if statement.is_call() => self.builder.call_instruction(&statement.clauses, &self.uses)?,
            (opcode, _) => self.builder.instruction(opcode, &statement.clauses)?,
        };
        self.builder.values.extend(statement.result.map(|name| (name, value)));
        Ok(false)
    }

    /// Clang has warned of a constant on this line. Unless a guard has kept it, it is folded into an initializer.
    fn check_doubt(&mut self, block: &Block<'s>, place: Option<(u32, u32)>) {
        let Some((line, _)) = place.filter(|(line, _)| self.doubtful_lines.contains(line)) else { return };
        if self.doubted.replace(line) == Some(line) {
            return;
        }
        let is_constant = |statement: &&Statement| {
            let is_folded = has_word(statement.clauses.first().map_or(&[], Vec::as_slice), "nsw")
                && (0..2).all(|position| statement.operand(position).is_none());
            is_folded || matches!(statement.check, Some(Check::Broken(_) | Check::ShiftedOut))
        };
        let mut guarded = block.statements.iter().filter(is_constant);
        if !guarded.any(|statement| self.find_place(statement.location).is_some_and(|found| found.0 == line)) {
            self.builder.check(Rule::Doubt, Long, &ZERO, &ZERO);
        }
    }

    fn address(&mut self, statement: &Statement<'s>, check: Option<Check>) -> Translated<Value<'s>> {
        let name = statement.result.unwrap_or_default();
        let index = statement.clauses.last().map_or(&[][..], Vec::as_slice);
        // An unsigned index as wide as a pointer may look negative.
        let may_wrap = self.builder.module.types.target.is_32_bit() && check != Some(Check::Holds(Rule::Advance));
        let context = Context {
            name,
            uses: self.uses.of(name),
            is_narrow: self.uses.is_narrow(index) && !may_wrap,
            is_negated: local(index).is_some_and(|index| index.starts_with("idx.neg")),
            advance: if let Some(Check::Holds(rule)) = check { Some(rule) } else { None },
            guard: self.index_guard.take(),
        };
        self.builder.address_instruction(&statement.clauses, context)
    }

    fn leave(&mut self, operand: &[Item<'s>]) -> Translated<()> {
        let builder = &mut self.builder;
        if self.never_returns {
            builder.check_no_return(&Operand::Named(builder.module.symbol(self.name)));
        }
        if operand == [Item::Word("void")] {
            let space = self.result_space.as_ref().map(|space| format!(" {space}")).unwrap_or_default();
            builder.line(format_args!("ret{space}"));
            return Ok(());
        }
        let value = builder.typed(operand)?;
        let value = builder.passed_on(&value, Purpose::Any);
        // A struct may have unset parts, and so may the result of a function that runs off its end.
        let is_kept = |name: &&str| {
            let is_structs = |name: &str| name.starts_with("retval") || name.contains("coerce");
            is_structs(name) || self.uses.loaded_from(name).is_some_and(is_structs)
        };
        builder.check_defined(local(operand).filter(|name| !is_kept(name)), &value, true, &self.uses);
        if self.returns_not_null {
            builder.check(Rule::NonNullResult, Long, value.only()?, &ZERO);
        }
        builder.return_value(&value, self.returns_signed)
    }

    fn signature(
        &self,
        blocks: &[Block<'s>],
        declared: &[(&'s str, &'s str, &'s str)],
        types: &mut TypeTable<'s>,
    ) -> Option<Signature> {
        let metadata = &self.builder.module.metadata;
        let prototype = metadata.follow(&metadata.node(self.subprogram?)?, "type")?;
        let result = metadata.list(&prototype, "types").first().copied().flatten().map(|node| types.number(node));
        let mut signature = Signature { result, ..Signature::default() };
        for &(address, node, _) in declared {
            let Some(node) = metadata.node(node) else { continue };
            let (Some(name), Some(of)) = (node.text("name"), node.link("type")) else { continue };
            let variable = Variable {
                of: types.number(of),
                slot: names::local(address),
                line: node.number("line").unwrap_or(0) as u32,
                passed_in: Vec::new(),
                name,
                count: None,
            };
            if node.number("arg").is_some() && node.link("scope") == self.subprogram {
                // A parameter that is passed in pieces has a suffix on each.
                let stem = variable.slot.split('.').next();
                let named = |is_it: &dyn Fn(&str) -> bool| {
                    Vec::from_iter(
                        self.parameters.iter().filter(|own| own.split('.').next().is_some_and(is_it)).cloned(),
                    )
                };
                let mut passed_in = named(&|own| Some(own) == stem);
                // One whose name clang has used already, such as `entry`, gets a number.
                if passed_in.is_empty() {
                    passed_in = named(&|own| Some(own.trim_end_matches(|last: char| last.is_ascii_digit())) == stem);
                    passed_in.truncate(1);
                }
                signature.parameters.push(Variable { passed_in, ..variable });
            } else if node.word("flags") != "DIFlagArtificial" {
                signature.locals.push(variable);
            }
        }
        let parameters = Vec::from_iter(signature.parameters.iter().map(|parameter| &*parameter.slot));
        signature.preconditions = opening_assertions(metadata, blocks, &parameters);
        Some(signature)
    }
}
