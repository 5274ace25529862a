//! The blocks of a function, the values that each may use, and the end at which all of those are shown.

use fastrand::Rng;

use super::aims::{Aim, Statement};
use super::constants::constant;
use super::flow::{Exit, Flow};
use super::memory::{Area, DECLARATIONS};
use crate::ir::Class::{self, Double, Long, Single, Word};

const PARAMETERS: [(&str, Class); 6] =
    [("%a", Word), ("%b", Word), ("%c", Long), ("%d", Long), ("%x", Single), ("%y", Double)];

pub struct Value {
    pub name: String,
    pub class: Class,
    block: usize,
    is_used: bool,
    is_variable: bool,
}

#[derive(Clone)]
pub struct Instruction {
    pub class: Class,
    pub mnemonic: String,
    pub operands: Vec<String>,
    pub result: String,
    pub block: usize,
}

pub struct Writer {
    pub random: Rng,
    pub aim: Aim,
    flow: Flow,
    /// The one that is being filled.
    pub block: usize,
    lines: Vec<Vec<String>>,
    /// What opens the first block: allocations, and the first values of variables.
    pub prologue: Vec<String>,
    values: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub areas: Vec<Area>,
    /// The operands of branches so far, which later code tests again.
    pub conditions: Vec<(String, usize)>,
    /// A phi gets its operands once all blocks are filled.
    phis: Vec<(String, Class, usize)>,
    names: usize,
}

/// A module whose only function is `$f`.
pub fn generate(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let aim = Aim::draw(&mut random);
    let flow = Flow::draw(&mut random, aim.constructs);
    let parameter =
        |(name, class): (&str, Class)| Value { name: name.into(), class, block: 0, is_used: true, is_variable: false };
    let mut writer = Writer {
        areas: Area::outer(&aim),
        lines: vec![Vec::new(); flow.nodes.len()],
        values: PARAMETERS.map(parameter).into(),
        random,
        aim,
        flow,
        block: 0,
        prologue: Vec::new(),
        instructions: Vec::new(),
        conditions: Vec::new(),
        phis: Vec::new(),
        names: 0,
    };
    writer.fill_blocks();
    writer.text()
}

impl Writer {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// Half of the time the last, so that instructions build on each other.
    pub fn recent<T>(&mut self, mut choices: Vec<T>) -> Option<T> {
        if self.chance(50) { choices.pop() } else { self.random.choice(choices) }
    }

    pub fn integer_class(&mut self) -> Class {
        self.one_of(&[Word, Word, Word, Long, Long])
    }

    pub fn is_in_scope(&self, block: usize) -> bool {
        self.flow.nodes[self.block].dominators.contains(&block)
    }

    pub fn new_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("%{stem}{}", self.names)
    }

    pub fn emit(&mut self, line: String) {
        self.lines[self.block].push(line);
    }

    /// Adds an instruction whose result later ones may use.
    pub fn compute(&mut self, class: Class, mnemonic: &str, operands: &[&str]) -> String {
        let (result, block) = (self.new_name("t"), self.block);
        self.emit(format!("{result} ={} {mnemonic} {}", class.letter(), operands.join(", ")));
        self.values.iter_mut().for_each(|value| value.is_used |= operands.contains(&&*value.name));
        self.values.push(Value { name: result.clone(), class, block, is_used: false, is_variable: false });
        let operands = operands.iter().map(|&operand| operand.into()).collect();
        self.instructions.push(Instruction {
            class,
            mnemonic: mnemonic.into(),
            operands,
            result: result.clone(),
            block,
        });
        result
    }

    /// A long serves for a word now and then.
    pub fn temporary(&mut self, class: Class) -> String {
        let class = if class == Word && self.chance(12) { Long } else { class };
        let fits = |at: &usize| self.values[*at].class == class && self.is_in_scope(self.values[*at].block);
        let at = self.recent((0..self.values.len()).filter(fits).collect()).expect("each class has a parameter");
        self.values[at].is_used = true;
        self.values[at].name.clone()
    }

    pub fn operand(&mut self, class: Class) -> String {
        if self.chance(self.aim.constants) { constant(&mut self.random, class) } else { self.temporary(class) }
    }

    /// A temporary with several assignments, of which QBE makes phis.
    fn variable(&mut self, class: Class) -> String {
        let known = self.values.iter().filter(|value| value.is_variable && value.class == class);
        let known = Vec::from_iter(known.map(|value| value.name.clone()));
        if let Some(name) = self.random.choice(known).filter(|_| self.chance(60)) {
            return name;
        }
        let name = self.new_name("v");
        let parameter = PARAMETERS.iter().find(|own| own.1 == class).expect("each class has a parameter").0;
        let first = if self.chance(40) { parameter.into() } else { constant(&mut self.random, class) };
        self.prologue.push(format!("{name} ={} copy {first}", class.letter()));
        self.values.push(Value { name: name.clone(), class, block: 0, is_used: true, is_variable: true });
        name
    }

    fn assign(&mut self, class: Class, value: &str) {
        let variable = self.variable(class);
        self.emit(format!("{variable} ={} copy {value}", class.letter()));
    }

    fn fill_blocks(&mut self) {
        self.prologue.extend((0..self.flow.loops).map(|number| format!("%left{number} =w copy 2")));
        for block in 0..self.flow.nodes.len() {
            self.block = block;
            if !self.is_in_scope(block) {
                continue;
            }
            while self.flow.nodes[block].predecessors.len() > 1 && self.chance(35) {
                let (name, class) = (self.new_name("t"), self.integer_class());
                self.values.push(Value { name: name.clone(), class, block, is_used: false, is_variable: false });
                self.phis.push((name, class, block));
            }
            let least = if self.flow.nodes.len() == 1 { self.aim.block_length.div_ceil(2) } else { 0 };
            for _ in 0..self.random.usize(least..=self.aim.block_length) {
                self.statement();
            }
            self.leave_block();
        }
        for (name, class, block) in std::mem::take(&mut self.phis) {
            let (is_flag, first_flag) = (self.chance(40), self.random.usize(..2));
            let mut inputs = Vec::new();
            for (at, source) in self.flow.nodes[block].predecessors.clone().into_iter().enumerate() {
                self.block = source;
                let value = if is_flag { ((first_flag + at) % 2).to_string() } else { self.phi_input(class) };
                inputs.push(format!("@b{source} {value}"));
            }
            self.lines[block].insert(0, format!("{name} ={} phi {}", class.letter(), inputs.join(", ")));
        }
    }

    /// QBE takes no variable there.
    fn phi_input(&mut self, class: Class) -> String {
        let input = self.operand(class);
        if !self.values.iter().any(|value| value.is_variable && value.name == input) {
            return input;
        }
        let (copy, lines) = (self.new_name("t"), &mut self.lines[self.block]);
        lines.insert(lines.len() - 1, format!("{copy} ={} copy {input}", class.letter()));
        copy
    }

    fn statement(&mut self) {
        match self.aim.statement(&mut self.random) {
            Statement::Arithmetic => self.arithmetic(),
            Statement::Chain => self.chain(),
            Statement::Echo => self.echo(),
            Statement::Extension => self.extension(),
            Statement::Narrowing => self.narrowing(),
            Statement::Comparison => drop(self.comparison()),
            Statement::ZeroTest => drop(self.zero_test()),
            Statement::Division => self.division(),
            Statement::Float => self.float(),
            Statement::Assignment => {
                let class = self.integer_class();
                let value = self.operand(class);
                self.assign(class, &value);
            }
            Statement::ScalarSlot => self.scalar_slot(),
            Statement::RecordSlot => self.record_slot(),
            Statement::Load => self.load(),
            Statement::Store => self.store(),
            Statement::Blit => self.blit(),
            Statement::CopyOut => self.copy_out(),
            Statement::Disguise => self.disguise(),
            Statement::Call => self.call(),
        }
    }

    fn leave_block(&mut self) {
        if let Some(number) = self.flow.nodes[self.block].starts_loop {
            let rounds = self.one_of(&["copy 2", "copy 3", "and %b, 3"]);
            self.emit(format!("%left{number} =w {rounds}"));
        }
        let jump = match self.flow.nodes[self.block].exit {
            Exit::Jump(target) => format!("jmp @b{target}"),
            Exit::Branch(first, second) => format!("jnz {}, @b{first}, @b{second}", self.condition()),
            Exit::Count(number, stay, leave) => {
                let goes_on = self.new_name("t");
                self.emit(format!("%left{number} =w sub %left{number}, 1"));
                self.emit(format!("{goes_on} =w csgtw %left{number}, 0"));
                format!("jnz {goes_on}, @b{stay}, @b{leave}")
            }
            Exit::Return => return self.show_all(),
        };
        // What nothing uses would be dead, and a wrong value there would go unseen.
        for at in 0..self.values.len() {
            if self.values[at].block == self.block && !self.values[at].is_used && self.chance(75) {
                self.values[at].is_used = true;
                self.assign(self.values[at].class, &self.values[at].name.clone());
            }
        }
        self.emit(jump);
    }

    fn condition(&mut self) -> String {
        let earlier = self.earlier_condition();
        let condition = match (self.random.u32(..20), earlier) {
            (0..4, Some(earlier)) => earlier,
            (0..9, _) => self.temporary(Word),
            (9, _) => constant(&mut self.random, Word),
            (10..16, _) => self.zero_test(),
            _ => self.comparison(),
        };
        self.values.iter_mut().for_each(|value| value.is_used |= value.name == condition);
        self.conditions.push((condition.clone(), self.block));
        condition
    }

    pub fn earlier_condition(&mut self) -> Option<String> {
        let earlier = self.conditions.iter().filter(|(_, block)| self.is_in_scope(*block));
        self.recent(earlier.map(|(name, _)| name.clone()).collect())
    }

    pub fn class_of(&self, name: &str) -> Option<Class> {
        self.values.iter().find(|value| value.name == name).map(|value| value.class)
    }

    fn show_all(&mut self) {
        self.settle_memory();
        let shown =
            self.values.iter().filter(|value| (value.is_variable || !value.is_used) && self.is_in_scope(value.block));
        let shown = Vec::from_iter(shown.map(|value| format!("{} {}", value.class.letter(), value.name)));
        // More would go on the stack of some targets.
        for arguments in shown.chunks(6) {
            self.emit(format!("call $show({})", arguments.join(", ")));
        }
        let result = self.operand(Word);
        self.emit(format!("ret {result}"));
    }

    fn text(mut self) -> String {
        self.lines[0].splice(0..0, self.prologue);
        let parameters = PARAMETERS.map(|(name, class)| format!("{} {name}", class.letter())).join(", ");
        let mut text = format!("{DECLARATIONS}export function w $f({parameters}, l %p, l %q) {{\n");
        for (block, lines) in self.lines.iter().enumerate().filter(|(_, lines)| !lines.is_empty()) {
            text += &format!("@b{block}\n\t{}\n", lines.join("\n\t"));
        }
        text + "}\n"
    }
}
