//! From a file in any language to IL, and a description beside it. Nothing later knows the language.

mod builds;
mod c;
mod cache;
mod clang;
mod cproc;
mod database;
mod declarations;
mod files;
mod flags;
mod hare;
mod inputs;
mod llvm;
pub mod passes;
mod pattern;
mod process;
mod translation;

pub use c::{CCompiler, CompilerFlags, HEADER};
pub use files::{add_files, translate};
pub use flags::rebase_flags;
pub use hare::{STAND_IN, STREAMS};

#[cfg(fuzzing)]
pub use translation::Translation;
pub use translation::read;
