//! One function: its parameters, its variables, and its blocks in turn.

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::builder::{Builder, Operand, Value, ZERO};
use super::describe::TypeTable;
use super::flow::{Flow, label};
use super::idioms::{copy_returns, excuse_tested_zeros, mark_signed_shifts, thread_cleanups};
use super::integer::Integer;
use super::item::{Item, Translated, after, clause, has_word, malformed};
use super::metadata::LAST_LINE;
use super::module::{Global, Module};
use super::names;
use super::preconditions::opening_assertions;
use super::statement::{Block, Statement, blocks};
use super::types::Type;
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
    /// For the address of each variable, the nodes of the variable and of its place.
    declarations: FxHashMap<&'s str, (&'s str, &'s str)>,
    /// The stack slots whose scope may end before the call does, and those of them that have begun.
    may_end: FxHashSet<Operand>,
    scoped: FxHashSet<Operand>,
    doubtful_lines: Vec<u32>,
    /// The last of those that this block has had.
    doubted: Option<u32>,
    returns_signed: bool,
    /// The space for a result that is returned in memory.
    result_space: Option<Operand>,
    parameters: Vec<String>,
}

/// The node of a function in the debug information.
pub fn subprogram<'s>(global: &Global<'s>) -> Option<&'s str> {
    global.clauses.iter().flat_map(|clause| clause.windows(2)).find_map(|pair| match pair {
        [Item::Metadata("dbg"), Item::Metadata(node)] => Some(*node),
        _ => None,
    })
}

pub fn translate<'s>(
    module: &Module<'s>,
    name: &'s str,
    body: &'s str,
    types: &mut TypeTable<'s>,
) -> Translated<Function> {
    let global = &module.globals[name];
    let header = &global.clauses[0];
    let at = header.iter().position(|item| *item == Item::Global(name)).unwrap_or(0);
    let Some(Item::Group(_, parameters)) = header.get(at + 1) else { return malformed() };
    // A first block with no label has the number after those of the parameters.
    let is_numbered =
        |parameter: &&Vec<Item>| matches!(parameter.last(), Some(Item::Local(name)) if name.parse::<u32>().is_ok());
    let number = parameters.iter().filter(is_numbered).count().to_string();
    let entry = body.find(&format!("%{number} ]")).map_or("start", |at| &body[at + 1..][..number.len()]);
    let mut blocks = blocks(body, entry);
    mark_signed_shifts(&mut blocks);
    thread_cleanups(&mut blocks);
    copy_returns(&mut blocks);
    blocks.iter_mut().for_each(excuse_tested_zeros);
    let statements = blocks.iter().flat_map(|block| &block.statements);
    let declared: Vec<_> = statements.filter_map(Statement::declaration).collect();
    let file = subprogram(global).and_then(|node| module.metadata.file(node));
    let is_in = |name: &str| file.as_ref().is_some_and(|(path, _)| path.rsplit('/').next() == name.rsplit('/').next());
    let mut translator = Translator {
        builder: Builder::new(module),
        name,
        subprogram: subprogram(global),
        is_in_file: FxHashMap::default(),
        place: None,
        declarations: declared.iter().map(|&(address, variable, place)| (address, (variable, place))).collect(),
        may_end: FxHashSet::default(),
        scoped: FxHashSet::default(),
        returns_signed: has_word(&header[..at], "signext"),
        doubtful_lines: module.doubts.iter().filter(|(name, _)| is_in(name)).map(|&(_, line)| line).collect(),
        doubted: None,
        result_space: None,
        parameters: Vec::new(),
    };
    let mut result = translator.builder.result_type(&module.types.of(&header[..at])?, translator.returns_signed)?;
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
        let mut abis: Vec<String> = builder.words(&of)?.iter().map(|class| class.letter().into()).collect();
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
        let value = builder.join_words(&of, words)?;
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
        let module = self.builder.module;
        let name = format!("$.Lgap.{}{}", hex::encode(&Sha256::digest(what)[..4]), module.suffix);
        module.helpers.borrow_mut().insert(format!("data {name} = {{ b {}, b 0 }}\n", names::string(what.as_bytes())));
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
        let callee = statement.global().filter(|_| statement.opcode == "call").unwrap_or_default();
        if statement.opcode.starts_with("#dbg_") || callee.starts_with("llvm.dbg.") {
            return Ok(false);
        }
        if let Some(marker) = callee.strip_prefix("llvm.lifetime.") {
            return self.lifetime(marker.starts_with("start"), statement).map(|()| false);
        }
        // A cast of a pointer writes no line, and clang gives it the place of a scope's end.
        if statement.opcode != "bitcast" {
            let place = self.find_place(statement.location);
            self.set_place(place);
            if place.is_some_and(|(line, _)| {
                self.doubtful_lines.contains(&line) && self.doubted.replace(line) != Some(line)
            }) {
                self.builder.check(Rule::Doubt, Long, &ZERO, &ZERO);
            }
        }
        let value = match statement.opcode {
            "alloca" => self.allocate(statement, is_first)?,
            "br" | "switch" | "indirectbr" => {
                return flow.jump(&mut self.builder, self.name, block, statement).map(|()| true);
            }
            "ret" => return self.leave(clause(&statement.clauses, 0)?).map(|()| true),
            "unreachable" => {
                let never_returns = |item: &Item| matches!(item, Item::Word(group) if self.builder.module.never_returning.contains(group));
                let before = block.statements.iter().rev().nth(1).filter(|before| before.opcode == "call");
                if !before.is_some_and(|call| call.clauses.iter().flatten().any(never_returns)) {
                    self.builder.require(Rule::Reachable, &ZERO);
                }
                self.builder.line(format_args!("hlt"));
                return Ok(true);
            }
            // Clang cuts the count of a shift to the width of what is shifted, under this name.
            "trunc" if statement.result.is_some_and(|name| name.starts_with("sh_prom")) => {
                self.builder.check_wide_count(clause(&statement.clauses, 0)?)?;
                self.builder.instruction("trunc", &statement.clauses)?
            }
            "callbr" => return Err("inline assembly".into()),
            opcode => self.builder.instruction(opcode, &statement.clauses)?,
        };
        self.builder.values.extend(statement.result.map(|name| (name, value)));
        Ok(false)
    }

    fn leave(&mut self, operand: &[Item<'s>]) -> Translated<()> {
        if operand != [Item::Word("void")] {
            let value = self.builder.typed(operand)?;
            return self.builder.return_value(&value, self.returns_signed);
        }
        let space = self.result_space.as_ref().map(|space| format!(" {space}")).unwrap_or_default();
        self.builder.line(format_args!("ret{space}"));
        Ok(())
    }

    fn allocate(&mut self, statement: &Statement<'s>, is_first: bool) -> Translated<Value<'s>> {
        let (module, name) = (self.builder.module, statement.result.map_or_else(malformed, Ok)?);
        let address = Operand::Named(format!("%{}", names::local(name)).into());
        let size = module.types.size(&module.types.of(clause(&statement.clauses, 0)?)?);
        let stated = statement.clauses.iter().find_map(|clause| after(clause, "align")?.number()).unwrap_or(16);
        let align = stated.clamp(4, 16).next_power_of_two();
        let declaration = self.declarations.get(name).copied();
        match statement.clauses.get(1).filter(|clause| !has_word(clause, "align")) {
            None if is_first => {
                let scope = declaration.and_then(|(variable, _)| module.metadata.node(variable)?.link("scope"));
                self.may_end.extend((scope.is_none() || scope != self.subprogram).then(|| address.clone()));
                let place = self.find_place(declaration.map(|(_, place)| place));
                self.builder.untouched.insert(address.clone());
                self.builder.early(|builder| {
                    place.iter().for_each(|(line, column)| builder.line(format_args!("dbgloc {line}, {column}")));
                    builder.line(format_args!("{address} =l alloc{align} {size}"));
                });
            }
            count => {
                let count =
                    count.map_or(Ok(Integer::constant(64, 1)), |count| Integer::of(&self.builder.typed(count)?))?;
                let count = self.builder.resize(&count, 64, false);
                let size = self.builder.with_bits(Long, "mul", &count.limbs[0], size);
                self.builder.line(format_args!("{address} =l alloc{align} {size}"));
            }
        }
        if stated > align {
            self.builder.check(Rule::Aligned, Long, &address, &Operand::Bits(stated));
        }
        Ok(Value::new(Type::Pointer, vec![address]))
    }

    /// A slot with a scope is dead from the start of the function until its block begins.
    fn lifetime(&mut self, begins: bool, statement: &Statement<'s>) -> Translated<()> {
        let arguments = statement.clauses[0].iter().rfind(|item| matches!(item, Item::Group(..)));
        let Some(Item::Group(_, arguments)) = arguments else { return malformed() };
        let slot = self.builder.typed(arguments.last().map_or(&[], Vec::as_slice))?.only()?.clone();
        if !self.may_end.contains(&slot) {
            return Ok(());
        }
        if begins && self.scoped.insert(slot.clone()) {
            self.builder.early(|builder| builder.check(Rule::ScopeEnds, Long, &slot, &ZERO));
        }
        let place = self.find_place(statement.location);
        self.set_place(place);
        self.builder.check(if begins { Rule::ScopeBegins } else { Rule::ScopeEnds }, Long, &slot, &ZERO);
        Ok(())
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
                passed_in: Vec::new(),
                name,
                count: None,
            };
            if node.number("arg").is_some() && node.link("scope") == self.subprogram {
                // A parameter that is passed in pieces has a suffix on each.
                let stem = variable.slot.split('.').next();
                let passed_in =
                    self.parameters.iter().filter(|parameter| parameter.split('.').next() == stem).cloned().collect();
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
