//! The names of the ordinary instructions, and the classes that each takes and yields.

use crate::ir::Class::{self, Double, Long, Single, Word};
use crate::ir::{Comparison, Opcode};

#[derive(Debug, Clone, Copy)]
pub struct Mnemonic<'s> {
    pub name: &'s str,
    pub operation: Operation,
}

#[derive(Debug, Clone, Copy)]
pub enum Operation {
    Yield { opcode: Opcode, results: Results },
    Store { bytes: u8, class: Class },
    Blit,
    VaStart,
}

/// The classes that an instruction can yield.
#[derive(Debug, Clone, Copy)]
pub enum Results {
    Any,
    Integers,
    Floats,
    Only(Class),
}

impl Results {
    pub fn allows(self, class: Class) -> bool {
        match self {
            Results::Any => true,
            Results::Integers => !class.is_float(),
            Results::Floats => class.is_float(),
            Results::Only(only) => class == only,
        }
    }
}

impl<'s> Mnemonic<'s> {
    pub fn find(name: &'s str) -> Option<Self> {
        let store = |bytes, class| Operation::Store { bytes, class };
        let operation = match name {
            "storeb" => store(1, Word),
            "storeh" => store(2, Word),
            "storew" => store(4, Word),
            "storel" => store(8, Long),
            "stores" => store(4, Single),
            "stored" => store(8, Double),
            "blit" => Operation::Blit,
            "vastart" => Operation::VaStart,
            _ => {
                let (opcode, results) = yielding(name)?;
                Operation::Yield { opcode, results }
            }
        };
        Some(Self { name, operation })
    }
}

fn yielding(name: &str) -> Option<(Opcode, Results)> {
    use Results::{Any, Floats, Integers, Only};
    let load = |bits, signed| (Opcode::LoadExtend { bits, signed }, Integers);
    let extend = |bits, signed| Opcode::Extend { bits, signed };
    let to_integer = |from, signed| (Opcode::FloatToInt { from, signed }, Integers);
    let to_float = |from, signed| (Opcode::IntToFloat { from, signed }, Floats);
    let alloc = |align| (Opcode::Alloc { align }, Only(Long));
    Some(match name {
        "add" => (Opcode::Add, Any),
        "sub" => (Opcode::Sub, Any),
        "neg" => (Opcode::Neg, Any),
        "mul" => (Opcode::Mul, Any),
        "div" => (Opcode::Div, Any),
        "rem" => (Opcode::Rem, Integers),
        "udiv" => (Opcode::UDiv, Integers),
        "urem" => (Opcode::URem, Integers),
        "and" => (Opcode::And, Integers),
        "or" => (Opcode::Or, Integers),
        "xor" => (Opcode::Xor, Integers),
        "sar" => (Opcode::Sar, Integers),
        "shr" => (Opcode::Shr, Integers),
        "shl" => (Opcode::Shl, Integers),
        "load" | "loadl" | "loads" | "loadd" => (Opcode::Load, Any),
        "loadsb" => load(8, true),
        "loadub" => load(8, false),
        "loadsh" => load(16, true),
        "loaduh" => load(16, false),
        "loadsw" | "loadw" => load(32, true),
        "loaduw" => load(32, false),
        "extsb" => (extend(8, true), Integers),
        "extub" => (extend(8, false), Integers),
        "extsh" => (extend(16, true), Integers),
        "extuh" => (extend(16, false), Integers),
        "extsw" => (extend(32, true), Only(Long)),
        "extuw" => (extend(32, false), Only(Long)),
        "exts" => (Opcode::ResizeFloat, Only(Double)),
        "truncd" => (Opcode::ResizeFloat, Only(Single)),
        "stosi" => to_integer(Single, true),
        "stoui" => to_integer(Single, false),
        "dtosi" => to_integer(Double, true),
        "dtoui" => to_integer(Double, false),
        "swtof" => to_float(Word, true),
        "uwtof" => to_float(Word, false),
        "sltof" => to_float(Long, true),
        "ultof" => to_float(Long, false),
        "cast" => (Opcode::Cast, Any),
        "copy" => (Opcode::Copy, Any),
        "alloc1" | "alloc2" | "alloc4" => alloc(4),
        "alloc8" => alloc(8),
        "alloc16" => alloc(16),
        "vaarg" => (Opcode::VaArg, Any),
        _ => (comparison(name)?, Integers),
    })
}

/// `c`, a relation, and the class of the operands.
fn comparison(name: &str) -> Option<Opcode> {
    let (&letter, relation) = name.strip_prefix('c')?.as_bytes().split_last()?;
    let class = Class::ALL.into_iter().find(|class| class.letter() == char::from(letter))?;
    let comparison = match (relation, class.is_float()) {
        (b"eq", _) => Comparison::Eq,
        (b"ne", _) => Comparison::Ne,
        (b"slt", false) | (b"lt", true) => Comparison::Lt,
        (b"sle", false) | (b"le", true) => Comparison::Le,
        (b"sgt", false) | (b"gt", true) => Comparison::Gt,
        (b"sge", false) | (b"ge", true) => Comparison::Ge,
        (b"ult", false) => Comparison::ULt,
        (b"ule", false) => Comparison::ULe,
        (b"ugt", false) => Comparison::UGt,
        (b"uge", false) => Comparison::UGe,
        (b"o", true) => Comparison::Ordered,
        (b"uo", true) => Comparison::Unordered,
        _ => return None,
    };
    Some(Opcode::Compare(comparison, class))
}
