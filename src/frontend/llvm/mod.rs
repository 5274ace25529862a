//! Translates the LLVM text that clang writes for C at `-O0` into IL.
//!
//! An instruction that cannot be translated becomes a gap, which matters only on a path that gets there.

mod abi;
mod assembly;
mod atomics;
mod bounds;
mod builder;
mod calls;
mod constant;
mod data;
mod describe;
mod designators;
mod flags;
mod float;
mod flow;
mod function;
mod guards;
mod idioms;
mod instruction;
mod integer;
mod intrinsic;
mod item;
mod lexer;
mod lives;
mod locals;
mod memory;
mod metadata;
mod mnemonics;
mod module;
mod names;
mod preconditions;
mod rules;
mod scanned;
mod sse;
mod statement;
mod types;
mod unit;
mod uses;
mod vector;
mod x86;

pub use flags::TEXT;
pub use unit::translate;
