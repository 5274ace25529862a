//! How classes are spelled, and which ones each opcode reads.

use super::Class::{self, Double, Long, Single, Word};
use super::Opcode;

impl Class {
    pub const ALL: [Class; 4] = [Word, Long, Single, Double];

    pub fn letter(self) -> char {
        match self {
            Word => 'w',
            Long => 'l',
            Single => 's',
            Double => 'd',
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Word => "word",
            Long => "long",
            Single => "single",
            Double => "double",
        }
    }
}

impl Opcode {
    /// The classes of the first operand and of the second, if there is one.
    pub fn operand_classes(self, result: Class) -> (Class, Option<Class>) {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Div | Rem | UDiv | URem | And | Or | Xor => (result, Some(result)),
            Sar | Shr | Shl => (result, Some(Word)),
            Compare(_, class) => (class, Some(class)),
            Neg | Copy => (result, None),
            Load | LoadExtend { .. } | Alloc { .. } | VaArg => (Long, None),
            Extend { .. } => (Word, None),
            ResizeFloat if result == Double => (Single, None),
            ResizeFloat => (Double, None),
            FloatToInt { from, .. } | IntToFloat { from, .. } => (from, None),
            Cast => match result {
                Word => (Single, None),
                Long => (Double, None),
                Single => (Word, None),
                Double => (Long, None),
            },
        }
    }
}
