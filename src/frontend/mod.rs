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
mod headers;
mod inputs;
mod linker_script;
mod llvm;
pub mod passes;
mod pattern;
mod process;
mod requirements;
mod translation;

pub use c::{CCompiler, CompilerFlags, HEADER, Requirement};
pub use cache::keep_inputs;
pub use database::{Unit, units};
pub use files::{Translated, add_files, add_translation, sort_paths, translate, translate_units};
pub use flags::{named_target, rebase_flags};
pub use hare::is_hare;
pub use hare::{STAND_IN, STREAMS};

#[cfg(fuzzing)]
pub use translation::Translation;
pub use translation::read;
