//! From a file in any language to IL, and a description beside it. Nothing later knows the language.

mod c;
mod cache;
mod clang;
mod cproc;
mod database;
mod declarations;
mod files;
mod hare;
mod llvm;
pub mod passes;
mod translation;

pub use c::{CCompiler, CompilerFlags, HEADER};
pub use files::{add_files, translate};
pub use hare::{STAND_IN, STREAMS};
#[cfg(fuzzing)]
pub use translation::Translation;
pub use translation::read;
