//! A function that is being written, and the values that its current block may use.

use fastrand::Rng;

use super::aims::Aim;
use super::areas::Area;
use super::constants::constant;
use super::flow::Flow;
use crate::ir::Class::{self, Double, Long, Single, Word};

pub const PARAMETERS: [(&str, Class); 6] =
    [("%a", Word), ("%b", Word), ("%c", Long), ("%d", Long), ("%x", Single), ("%y", Double)];

pub struct Value {
    pub name: String,
    pub class: Class,
    pub block: usize,
    pub is_used: bool,
    pub is_variable: bool,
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
    pub flow: Flow,
    /// The one that is being filled.
    pub block: usize,
    pub lines: Vec<Vec<String>>,
    /// What opens the first block: allocations, and the first values of variables.
    pub prologue: Vec<String>,
    pub values: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub areas: Vec<Area>,
    /// The operands of branches so far, which later code tests again.
    pub conditions: Vec<(String, usize)>,
    /// A phi gets its operands once all blocks are filled.
    pub phis: Vec<(String, Class, usize)>,
    pub names: usize,
}

impl Writer {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        let habit = self.aim.habit.filter(|_| self.chance(60));
        choices[habit.map_or_else(|| self.random.usize(..choices.len()), |habit| habit / choices.len() % choices.len())]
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

    pub fn assign(&mut self, class: Class, value: &str) {
        let variable = self.variable(class);
        self.emit(format!("{variable} ={} copy {value}", class.letter()));
    }

    pub fn earlier_condition(&mut self) -> Option<String> {
        let earlier = self.conditions.iter().filter(|(_, block)| self.is_in_scope(*block));
        self.recent(earlier.map(|(name, _)| name.clone()).collect())
    }

    pub fn class_of(&self, name: &str) -> Option<Class> {
        self.values.iter().find(|value| value.name == name).map(|value| value.class)
    }
}
