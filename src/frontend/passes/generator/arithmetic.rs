//! The statements that compute values.

use super::constants::{constant, convertible, integer, power_of_two, width};
use super::writer::{Instruction, Writer};
use crate::ir::Class::{self, Double, Long, Single, Word};

const BINARY: [&str; 12] = ["add", "add", "sub", "sub", "mul", "and", "or", "xor", "shl", "shr", "sar", "neg"];
const ORDERS: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_ORDERS: [&str; 8] = ["eq", "ne", "lt", "le", "gt", "ge", "o", "uo"];
const EXTENSIONS: [&str; 6] = ["extsb", "extub", "extsh", "extuh", "extsw", "extuw"];

fn is_shift(mnemonic: &str) -> bool {
    matches!(mnemonic, "shl" | "shr" | "sar")
}

impl Writer {
    /// Now and then the two operands are the same.
    fn binary(&mut self, result: Class, mnemonic: &str, class: Class) -> String {
        let first = self.operand(class);
        let second = match self.random.u32(..10) {
            0 => first.clone(),
            1..4 => constant(&mut self.random, class),
            _ => self.operand(if is_shift(mnemonic) { Word } else { class }),
        };
        self.compute(result, mnemonic, &[&*first, &second][..if mnemonic == "neg" { 1 } else { 2 }])
    }

    pub fn arithmetic(&mut self) {
        let (class, mnemonic) = (self.integer_class(), self.one_of(&BINARY));
        self.binary(class, mnemonic, class);
    }

    pub fn chain(&mut self) {
        let (mut class, mnemonic) =
            (self.one_of(&[Word, Long, Long, Long, Single, Double]), self.one_of(&BINARY[..11]));
        let mnemonic = if class.is_float() { self.one_of(&BINARY[..5]) } else { mnemonic };
        let mut value = self.temporary(class);
        for _ in 0..2 {
            let mnemonic = if matches!(mnemonic, "add" | "sub") { self.one_of(&["add", "sub"]) } else { mnemonic };
            let mut operands = [value, constant(&mut self.random, class)];
            if !is_shift(mnemonic) && self.chance(15) {
                operands.reverse();
            }
            value = self.compute(class, mnemonic, &[&operands[0], &operands[1]]);
            class = if class == Long && self.chance(25) { Word } else { class };
        }
    }

    pub fn echo(&mut self) {
        let earlier =
            self.instructions.iter().filter(|own| self.is_in_scope(own.block) && !own.mnemonic.contains("call"));
        let Some(Instruction { mut class, mnemonic, mut operands, .. }) = self.recent(earlier.cloned().collect())
        else {
            return self.arithmetic();
        };
        let is_long = |operand: &String| self.class_of(operand).is_none_or(|class| class == Long);
        let gives_any_integer =
            EXTENSIONS[..4].contains(&&*mnemonic) || mnemonic.starts_with('c') && mnemonic != "cast";
        let may_widen =
            !class.is_float() && (gives_any_integer || operands.iter().all(is_long) && BINARY.contains(&&*mnemonic));
        match self.random.u32(..3) {
            0 if !is_shift(&mnemonic) => operands.reverse(),
            1 if may_widen => class = if class == Long { Word } else { Long },
            _ => {}
        }
        self.compute(class, &mnemonic, &Vec::from_iter(operands.iter().map(String::as_str)));
    }

    pub fn extension(&mut self) {
        let mnemonic = self.one_of(&EXTENSIONS);
        let class = if mnemonic.ends_with('w') { Long } else { self.integer_class() };
        let from = self.one_of(&[Word, class]);
        let operand = self.operand(from);
        self.compute(class, mnemonic, &[&operand]);
    }

    pub fn narrowing(&mut self) {
        let class = self.one_of(&[Word, Word, Word, Long]);
        let mnemonic = self.one_of(&["and", "and", "and", "shr", "shr", "sar", "sar", "shl", "or", "xor"]);
        let first = self.temporary(class);
        let second = match mnemonic {
            "and" if self.chance(80) => power_of_two(&mut self.random).wrapping_sub(1).to_string(),
            "and" => integer(&mut self.random).to_string(),
            "or" | "xor" => self.operand(class),
            _ => width(&mut self.random).to_string(),
        };
        self.compute(class, mnemonic, &[&first, &second]);
    }

    pub fn comparison(&mut self) -> String {
        let (result, class, order) = (self.one_of(&[Word, Word, Long]), self.integer_class(), self.one_of(&ORDERS));
        self.binary(result, &format!("c{order}{}", class.letter()), class)
    }

    /// It prefers what a branch has tested, since the compiler may know the answer.
    pub fn zero_test(&mut self) -> String {
        let value = match self.earlier_condition().filter(|_| self.chance(60)) {
            Some(condition) => self.tested_by(condition),
            None => {
                let class = self.integer_class();
                self.temporary(class)
            }
        };
        let class = if self.class_of(&value) == Some(Long) { self.one_of(&[Word, Long]) } else { Word };
        let (order, other) = (self.one_of(&["eq", "ne"]), self.one_of(&["0", "0", "0", "1"]));
        self.compute(Word, &format!("c{order}{}", class.letter()), &[&value, other])
    }

    /// The condition itself, or the integer that it compares.
    fn tested_by(&mut self, condition: String) -> String {
        let definition = self.instructions.iter().find(|own| own.result == condition && own.operands.len() == 2);
        let compared = definition.map(|own| own.operands[0].clone());
        let is_integer = |name: &String| self.class_of(name).is_some_and(|class| !class.is_float());
        compared.filter(is_integer).filter(|_| self.chance(70)).unwrap_or(condition)
    }

    pub fn division(&mut self) {
        let (class, mnemonic) = (self.integer_class(), self.one_of(&["div", "rem", "udiv", "urem"]));
        let dividend = self.operand(class);
        let guarded = self.earlier_condition().map(|condition| self.tested_by(condition));
        let divisor = match (self.random.u32(..10), guarded) {
            (0..4, Some(guarded)) if self.class_of(&guarded).is_some_and(|own| own.serves_for(class)) => guarded,
            (..7, _) if self.aim.constants > 30 => power_of_two(&mut self.random).to_string(),
            _ => self.operand(class),
        };
        // A path that is sure to trap shows nothing.
        let is_zero = divisor.parse::<i64>().is_ok_and(|bits| bits << (64 - class.bits()) == 0);
        self.compute(class, mnemonic, &[&dividend, if is_zero { "3" } else { &divisor }]);
    }

    pub fn float(&mut self) {
        let (class, integer) = (self.one_of(&[Single, Double]), self.integer_class());
        let (letter, sign) = (class.letter(), self.one_of(&['s', 'u']));
        let (bits, other) = if class == Single { (Word, Double) } else { (Long, Single) };
        let (result, mnemonic, from) = match self.random.u32(..12) {
            0..4 => {
                let mnemonic = self.one_of(&["add", "sub", "mul", "div", "neg"]);
                return drop(self.binary(class, mnemonic, class));
            }
            4..7 => {
                let order = self.one_of(&FLOAT_ORDERS);
                return drop(self.binary(Word, &format!("c{order}{letter}"), class));
            }
            7 => {
                let operand = convertible(&mut self.random, class, integer, sign == 's');
                return drop(self.compute(integer, &format!("{letter}to{sign}i"), &[&operand]));
            }
            8 | 9 => (class, format!("{sign}{}tof", integer.letter()), integer),
            10 => (class, if class == Single { "truncd" } else { "exts" }.into(), other),
            _ if self.random.bool() => (class, "cast".into(), bits),
            _ => (bits, "cast".into(), class),
        };
        let operand = self.operand(from);
        self.compute(result, &mnemonic, &[&operand]);
    }
}
