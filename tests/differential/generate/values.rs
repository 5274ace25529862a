//! Constants, arithmetic and variables.

use super::Generator;
use crate::il::Class::{self, D, L, S, W};
use crate::il::{Instruction, Operand, Temp, mask};
use crate::opcodes::{Guard, OPCODES, Opcode, opcode};

const FLOATS: [f64; 12] = [0.0, -0.0, 1.0, -1.5, 0.1, 3.0, 100.25, 16777217.0, 1e30, 1e-40, f64::INFINITY, f64::NAN];

pub fn edge(random: &mut fastrand::Rng, width: u32) -> u64 {
    let bits = match random.u32(..10) {
        0..4 => random.u64(..9),
        4 | 5 => random.u64(..256),
        6 => random.u64(1..9).wrapping_neg(),
        7 => (1u64 << random.u32(..width)).wrapping_sub(random.u64(..2)),
        8 => (1u64 << [7, 8, 15, 16, 31, width - 1][random.usize(..6)]).wrapping_sub(random.u64(..2)),
        _ => random.u64(..),
    };
    bits & mask(width)
}

fn float_constant(class: Class, value: f64) -> Operand {
    if class == S { Operand::Single(value as f32) } else { Operand::Double(value) }
}

impl Generator {
    fn assign(&mut self, result: Temp, opcode: &'static Opcode, operands: Vec<Operand>, is_free: bool) -> Operand {
        self.emit(Instruction::Compute { result, opcode, operands, is_free });
        Operand::Temp(result)
    }

    pub(super) fn compute(&mut self, name: &str, class: Class, operands: impl Into<Vec<Operand>>) -> Operand {
        let result = self.temp();
        self.assign(result, opcode(name, class), operands.into(), false)
    }

    pub(super) fn keep(&mut self, class: Class, value: Operand) {
        self.scope.values.push((class, value));
    }

    pub(super) fn constant(&mut self, class: Class) -> Operand {
        match class {
            W | L => Operand::Bits(edge(&mut self.random, class.bits())),
            S | D => float_constant(class, self.pick(&FLOATS)),
        }
    }

    /// A recent temporary by preference. A long may stand for a word.
    pub(super) fn value(&mut self, class: Class) -> Operand {
        let count = self.scope.values.len();
        let reach = self.pick(&[2, 5, count]).min(count);
        let (found, value) = self.scope.values[count - 1 - self.random.usize(..reach)].clone();
        match (found, class) {
            _ if found == class => value,
            (L, W) if self.chance(50) => value,
            (L, W) => self.compute("copy", W, [value]),
            (W, L) => {
                let name = self.pick(&["extsw", "extuw"]);
                self.compute(name, L, [value])
            }
            (W | L, _) => self.compute(if found == W { "swtof" } else { "sltof" }, class, [value]),
            (S, D) => self.compute("exts", D, [value]),
            (D, S) => self.compute("truncd", S, [value]),
            _ => {
                let bits = self.bits_of(found, value);
                if (found, class) == (S, L) { self.compute("extuw", L, [bits]) } else { bits }
            }
        }
    }

    pub(super) fn operand(&mut self, class: Class) -> Operand {
        if self.chance(25) { self.constant(class) } else { self.value(class) }
    }

    /// A long below `end`.
    pub(super) fn below(&mut self, end: u64) -> Operand {
        let class = self.pick(&[W, L]);
        let value = self.value(class);
        let index = match self.features.wide || end.is_power_of_two() || self.chance(40) {
            true => self.compute("and", class, [value, Operand::Bits(mask(end.ilog2()))]),
            false => self.compute("urem", class, [value, Operand::Bits(end)]),
        };
        let extension = self.pick(&["extsw", "extuw"]);
        if class == W { self.compute(extension, L, [index]) } else { index }
    }

    /// The bits of a float where the condition holds, and otherwise zero.
    fn bits_if(&mut self, class: Class, value: Operand, condition: Operand) -> Operand {
        let bits = self.compute("cast", class.integer(), [value]);
        let kept = self.compute("neg", class.integer(), [condition]);
        self.compute("and", class.integer(), [bits, kept])
    }

    fn bits_of(&mut self, class: Class, value: Operand) -> Operand {
        let is_number = self.compute(&format!("co{class}"), class.integer(), [value.clone(), value.clone()]);
        self.bits_if(class, value, is_number)
    }

    /// An operand whose bits may be looked at.
    pub(super) fn exact_operand(&mut self, class: Class) -> Operand {
        if !class.is_float() {
            return self.operand(class);
        }
        let value = self.value(class);
        let bits = self.bits_of(class, value);
        self.compute("cast", class, [bits])
    }

    fn convertible(&mut self, class: Class, width: u32, signed: bool) -> Operand {
        let limit = 2f64.powi(width as i32 - i32::from(signed));
        let (value, integer) = (self.value(class), class.integer());
        let low = float_constant(class, if signed { -limit } else { -1.0 });
        let above = self.compute(&format!("cgt{class}"), integer, [value.clone(), low]);
        let below = self.compute(&format!("clt{class}"), integer, [value.clone(), float_constant(class, limit)]);
        let within = self.compute("and", integer, [above, below]);
        let bits = self.bits_if(class, value, within);
        self.compute("cast", class, [bits])
    }

    fn divisor(&mut self, class: Class) -> Operand {
        if self.features.wide {
            return Operand::Bits(self.pick(&[1, 2, 8, 256, 1 << 31]));
        }
        if self.chance(40) {
            return Operand::Bits(edge(&mut self.random, class.bits()).max(1));
        }
        let value = self.value(class);
        if self.dares(50) { value } else { self.compute("or", class, [value, Operand::Bits(1)]) }
    }

    fn apply(&mut self, opcode: &'static Opcode) -> Operand {
        let class = opcode.operands[0];
        let may_overflow = opcode.guard == Guard::Divisor && self.dares(20);
        let mut operands = vec![match opcode.guard {
            Guard::NoNan => self.exact_operand(class),
            Guard::InRange { signed } => self.convertible(class, opcode.result.bits(), signed),
            Guard::Divisor if may_overflow => Operand::Bits(1 << (class.bits() - 1)),
            _ if self.chance(8) => self.constant(class),
            _ => self.value(class),
        }];
        operands.extend(opcode.operands.get(1).map(|&class| match opcode.guard {
            Guard::Divisor if may_overflow => {
                let value = self.value(class);
                self.compute("or", class, [value, Operand::Bits(!1)])
            }
            Guard::Divisor => self.divisor(class),
            Guard::Count if self.chance(70) => Operand::Bits(self.random.u64(..70)),
            Guard::Count => self.count(),
            _ if self.features.wide && opcode.name == "mul" => Operand::Bits(self.random.u64(..13)),
            _ if self.chance(45) => self.constant(class),
            _ => self.value(class),
        }));
        let result = self.temp();
        self.assign(result, opcode, operands, opcode.guard != Guard::NoNan)
    }

    /// A temporary that QBE folds to a constant must suit the assembler too.
    fn count(&mut self) -> Operand {
        let value = self.value(W);
        self.compute("and", W, [value, Operand::Bits(127)])
    }

    fn any_opcode(&mut self, is_wanted: impl Fn(&Opcode) -> bool) -> &'static Opcode {
        let floats = self.features.floats;
        let is_usable = |opcode: &Opcode| floats || !(opcode.result.is_float() || opcode.operands[0].is_float());
        self.pick(&OPCODES.iter().filter(|opcode| is_usable(opcode) && is_wanted(opcode)).collect::<Vec<_>>())
    }

    pub(super) fn operation(&mut self) {
        // Comparisons are half of the table, and their results are dull.
        let compares = self.chance(15);
        let opcode = self.any_opcode(|opcode| is_comparison(opcode) == compares);
        let result = self.apply(opcode);
        self.keep(opcode.result, result);
    }

    /// Always a word, since QBE sometimes tests all the bits of a long.
    pub(super) fn condition(&mut self) -> Operand {
        if self.chance(30) {
            let (value, bits) = (self.value(W), self.pick(&[1, 2, 3, 4, 8, 0x80, mask(32)]));
            return self.compute("and", W, [value, Operand::Bits(bits)]);
        }
        let opcode = self.any_opcode(|opcode| is_comparison(opcode) && opcode.result == W);
        self.apply(opcode)
    }

    /// Narrow inputs would otherwise never give a negative or large value.
    pub(super) fn spread_inputs(&mut self) {
        for (class, input) in self.scope.values.clone() {
            let (name, constant) = match self.random.u32(..4) {
                0 => ("sub", self.random.u64(..16)),
                1 if !self.features.wide => ("mul", self.random.u64(..)),
                2 => ("shl", u64::from(class.bits()) - self.random.u64(3..9)),
                _ => continue,
            };
            let spread = self.compute(name, class, [input, Operand::Bits(constant)]);
            self.keep(class, spread);
        }
    }

    /// Declares, assigns or reads one. Only a copy is kept, since no phi may read a variable.
    pub(super) fn variable(&mut self) {
        let is_new = self.scope.variables.is_empty() || self.chance(20);
        let (class, variable) =
            if is_new { (self.class(), self.temp()) } else { self.pick(&self.scope.variables.clone()) };
        let value = self.operand(class);
        if is_new {
            self.assign(variable, opcode("copy", class), vec![value], true);
            return self.scope.variables.push((class, variable));
        }
        let old = self.compute("copy", class, [Operand::Temp(variable)]);
        self.keep(class, old);
        self.assign(variable, opcode("add", class), vec![Operand::Temp(variable), value], true);
    }

    /// Most of what is in scope, mixed into one long.
    pub(super) fn digest(&mut self) -> Operand {
        let variables = self.scope.variables.iter().map(|&(class, temp)| (class, Operand::Temp(temp)));
        let values: Vec<(Class, Operand)> = self.scope.values.iter().cloned().chain(variables).collect();
        let mut digest = Operand::Bits(0);
        for (class, mut value) in values.into_iter().rev().take(self.pick(&[1, 4, 30, 30])) {
            if class.is_float() {
                value = self.bits_of(class, value);
            }
            if class.bits() == 32 {
                value = self.compute("extuw", L, [value]);
            }
            let scaled = self.compute("mul", L, [digest, Operand::Bits(3)]);
            digest = self.compute("add", L, [scaled, value]);
        }
        digest
    }
}

fn is_comparison(opcode: &Opcode) -> bool {
    opcode.name.starts_with('c') && opcode.operands.len() == 2
}
