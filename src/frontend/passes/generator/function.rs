//! The blocks of a function, and the end at which all their values are shown.

use fastrand::Rng;

use super::aims::{Aim, Statement};
use super::areas::{Area, DECLARATIONS};
use super::constants::constant;
use super::flow::{Exit, Flow};
use super::writer::{PARAMETERS, Value, Writer};
use crate::ir::Class::{self, Word};

/// A module whose only function is `$f`.
pub fn generate(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let aim = Aim::draw(&mut random);
    let flow = Flow::draw(&mut random, aim.constructs, aim.loops);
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
            Statement::Clash => self.clash(),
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
