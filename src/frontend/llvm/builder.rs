//! Writes the IL of one function.
//!
//! A line that starts with `#!` is a comment to `qbe`, and an instruction to qsym. Such lines check
//! the rules of C, and the other lines never use what they compute, though they may give a pointer its bounds.

use std::fmt::{self, Write};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::item::{Translated, malformed};
use super::module::Module;
use super::names;
use super::types::Type;
use crate::ir::{Class, Manner, Rule};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Operand {
    /// One of the translator's own.
    Temporary(u32),
    /// A symbol, or a temporary with a name from the source, and its sigil.
    Named(Rc<str>),
    /// An integer, or the bits of a float.
    Bits(u64),
}

pub const ZERO: Operand = Operand::Bits(0);

impl fmt::Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Operand::Temporary(number) => write!(out, "%.{number}"),
            Operand::Named(name) => out.write_str(name),
            Operand::Bits(bits) => write!(out, "{}", *bits as i64),
        }
    }
}

/// What the expression that made a pointer says about its target.
#[derive(Clone, Default)]
pub struct Target<'s> {
    pub of: Option<Type>,
    pub position: Position,
    /// The one that the address is known to have, or zero.
    pub alignment: u64,
    /// The size of the local or global that it is in, if it is the address of all of that.
    pub whole_size: Option<u64>,
    /// Whether it is an element of an array that is all of a local or a global.
    pub is_in_whole_array: bool,
    /// Whether it is computed from the address of a local or a global.
    pub is_in_variable: bool,
    /// For a constant address, the global and the offset.
    pub global: Option<(&'s str, u64)>,
}

/// Where a target stands in what is around it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Position {
    #[default]
    Unknown,
    /// Of an array. `is_first` says that all the indices so far were zero.
    Element { is_first: bool },
    /// At this offset in its struct. If nothing follows it in the outermost struct, that one's size is given.
    Member { lead: u64, last_of: Option<u64> },
}

#[derive(Clone)]
pub struct Value<'s> {
    pub of: Type,
    /// One for each scalar, or for each 64 bits of a wide one. Bits above an integer's width are zero.
    pub parts: Vec<Operand>,
    pub target: Option<Rc<Target<'s>>>,
}

impl<'s> Value<'s> {
    pub fn new(of: Type, parts: Vec<Operand>) -> Value<'s> {
        Value { of, parts, target: None }
    }

    pub fn pointer(address: Operand, target: Target<'s>) -> Value<'s> {
        Value { of: Type::Pointer, parts: vec![address], target: Some(Rc::new(target)) }
    }

    pub fn known_target(&self) -> Target<'s> {
        self.target.as_deref().cloned().unwrap_or_default()
    }

    /// The one part of a pointer or a narrow scalar.
    pub fn only(&self) -> Translated<&Operand> {
        if let [only] = &self.parts[..] { Ok(only) } else { malformed() }
    }
}

/// The class of each part of a scalar.
pub fn class(of: &Type) -> Class {
    match of {
        Type::Float(32) => Class::Single,
        Type::Float(64) => Class::Double,
        Type::Integer(..=32) | Type::Float(16) => Class::Word,
        _ => Class::Long,
    }
}

pub struct Builder<'m, 's> {
    pub module: &'m Module<'s>,
    pub values: FxHashMap<&'s str, Value<'s>>,
    /// The lines that start the function, where its stack slots are made.
    pub prologue: String,
    /// The lines of the current block of LLVM's.
    pub lines: String,
    /// The label of the IL's block that is being written.
    pub label: String,
    /// The stack slots that have been neither read nor written so far.
    pub untouched: FxHashSet<Operand>,
    /// The node of the place in the source of the statement that is being translated.
    pub location: Option<&'s str>,
    /// What the latest call went to.
    pub latest_callee: Operand,
    /// That of the loads and stores that are being written.
    pub manner: Manner,
    is_checking: bool,
    names: u32,
}

impl<'m, 's> Builder<'m, 's> {
    pub fn new(module: &'m Module<'s>) -> Self {
        let (values, prologue, lines, label, untouched) = Default::default();
        Builder {
            module,
            values,
            prologue,
            lines,
            label,
            untouched,
            location: None,
            latest_callee: ZERO,
            manner: Manner::PLAIN,
            is_checking: false,
            names: 0,
        }
    }

    pub fn temporary(&mut self) -> Operand {
        self.names += 1;
        Operand::Temporary(self.names)
    }

    pub fn new_label(&mut self) -> String {
        self.names += 1;
        format!("@.{}", self.names)
    }

    pub fn begin_block(&mut self, label: String) {
        writeln!(self.lines, "{label}").expect("a string takes any text");
        self.label = label;
    }

    pub fn line(&mut self, line: fmt::Arguments) {
        writeln!(self.lines, "{}\t{line}", if self.is_checking { "#!" } else { "" }).expect("a string takes any text");
    }

    /// Writes to the prologue.
    pub fn early(&mut self, write: impl FnOnce(&mut Self)) {
        std::mem::swap(&mut self.lines, &mut self.prologue);
        write(self);
        std::mem::swap(&mut self.lines, &mut self.prologue);
    }

    /// Writes lines that only qsym runs.
    pub fn checking<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let was_checking = std::mem::replace(&mut self.is_checking, true);
        let written = write(self);
        self.is_checking = was_checking;
        written
    }

    pub fn check(&mut self, rule: Rule, class: Class, first: &Operand, second: &Operand) {
        self.check_with(rule, class, [first, second], 0);
    }

    pub fn check_with(&mut self, rule: Rule, class: Class, [first, second]: [&Operand; 2], constant: u32) {
        let (name, class) = (rule.name(), class.letter());
        let constant = if constant == 0 { String::new() } else { format!(", w {constant}") };
        self.checking(|own| own.line(format_args!("call ${name}({class} {first}, {class} {second}{constant})")));
    }

    /// A copy of the operand, to which a rule that [assigns](Rule::assigns) has been applied.
    pub fn assigned(&mut self, rule: Rule, operand: &Operand, second: u64) -> Operand {
        let copy = self.unary(Class::Long, "copy", operand);
        self.check(rule, Class::Long, &copy, &Operand::Bits(second));
        copy
    }

    /// A rule that holds where the condition is not zero.
    pub fn require(&mut self, rule: Rule, condition: &Operand) {
        if !matches!(condition, Operand::Bits(1..)) {
            self.check(rule, Class::Word, condition, &ZERO);
        }
    }

    pub fn unary(&mut self, class: Class, opcode: &str, operand: &Operand) -> Operand {
        let result = self.temporary();
        self.line(format_args!("{result} ={} {opcode} {operand}", class.letter()));
        result
    }

    /// The parts of wide integers are often zero, so what is plain is worked out here.
    pub fn binary(&mut self, class: Class, opcode: &str, first: &Operand, second: &Operand) -> Operand {
        match (opcode, first, second) {
            _ if class.is_float() => {}
            ("add" | "or" | "xor", &ZERO, other) => return other.clone(),
            ("add" | "sub" | "or" | "xor" | "shl" | "shr" | "sar", other, &ZERO) | ("mul", other, Operand::Bits(1)) => {
                return other.clone();
            }
            ("and" | "mul" | "shl" | "shr" | "sar", &ZERO, _) | ("and" | "mul" | "cultl", _, &ZERO) => return ZERO,
            _ => {}
        }
        let result = self.temporary();
        self.line(format_args!("{result} ={} {opcode} {first}, {second}", class.letter()));
        result
    }

    pub fn with_bits(&mut self, class: Class, opcode: &str, first: &Operand, bits: u64) -> Operand {
        self.binary(class, opcode, first, &Operand::Bits(bits))
    }

    /// The address of a string that the translation itself needs.
    pub fn text_constant(&self, text: &str) -> Operand {
        let name = format!("$.Ltext.{}{}", hex::encode(&Sha256::digest(text)[..4]), self.module.suffix);
        let definition = format!("section \".rodata\" data {name} = {{ b {}, b 0 }}\n", names::string(text.as_bytes()));
        self.module.helpers.borrow_mut().insert(definition);
        Operand::Named(name.into())
    }

    /// Writes loads and stores that are not plain.
    pub fn in_manner<T>(&mut self, manner: Manner, write: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = std::mem::replace(&mut self.manner, manner);
        let written = write(self);
        self.manner = earlier;
        written
    }

    /// An address as the target has it. Pointers are moved as longs, which may take them past 32 bits.
    pub fn wrapped_address(&mut self, address: &Operand) -> Operand {
        match address {
            _ if !self.module.types.target.is_32_bit() => address.clone(),
            Operand::Bits(bits) => Operand::Bits(u64::from(*bits as u32)),
            _ => self.unary(Class::Long, "extuw", address),
        }
    }

    /// Memory that lasts as long as the call does.
    pub fn scratch(&mut self, size: u64) -> Operand {
        let address = self.temporary();
        self.prologue += &format!("\t{address} =l alloc16 {size}\n");
        address
    }

    /// The class of each part of a value.
    pub fn classes(&self, of: &Type) -> Translated<Vec<Class>> {
        let each = |(_, scalar): (u64, Type)| vec![class(&scalar); scalar.width().unwrap_or(0).div_ceil(64) as usize];
        Ok(self.module.types.scalars(of)?.into_iter().flat_map(each).collect())
    }

    /// Branches, and joins the two values again.
    pub fn choose(&mut self, condition: &Operand, yes: &Value, no: &Value) -> Translated<Vec<Operand>> {
        let (classes, [then, otherwise, join]) = (self.classes(&yes.of)?, [(); 3].map(|()| self.new_label()));
        self.line(format_args!("jnz {condition}, {then}, {otherwise}"));
        self.begin_block(then.clone());
        self.line(format_args!("jmp {join}"));
        self.begin_block(otherwise.clone());
        self.begin_block(join);
        let phi = |((class, yes), no): ((Class, &Operand), &Operand)| {
            let result = self.temporary();
            self.line(format_args!("{result} ={} phi {then} {yes}, {otherwise} {no}", class.letter()));
            result
        };
        Ok(classes.into_iter().zip(&yes.parts).zip(&no.parts).map(phi).collect())
    }
}
