//! A symbolic executor for the QBE intermediate language.
//!
//! Load a [`Program`], then ask it one of the questions that the `qsym` command asks.
//!
//! ```
//! use qsym::{FaultKind, Options, Program};
//!
//! let program = Program::parse("ratio.qbe", "
//!     function w $ratio(w %a, w %b) {
//!     @start
//!         %sum =w add %a, %b
//!         %ratio =w udiv %a, %sum
//!         ret %ratio
//!     }")?;
//!
//! let report = program.check("ratio", &Options::default())?;
//! assert_eq!(report.faults[0].kind, FaultKind::DivisionByZero);
//!
//! let result = program.summarize("ratio", &Options::default())?.result.unwrap();
//! assert_eq!(result.bind("b", 1).to_string(), "a /u (a + 1)");
//! assert_eq!(result.evaluate(&[("a", 6), ("b", 0)])?, 1);
//! # Ok::<(), qsym::Error>(())
//! ```

#![warn(missing_docs)]

mod analysis;
mod api;
mod blocks;
mod cli;
mod context;
mod effort;
mod entry;
mod equiv;
mod error;
mod explore;
mod expression;
mod firmware;
mod frontend;
mod fuzz;
#[cfg(fuzzing)]
pub mod fuzzing;
mod harness;
mod induction;
mod inputs;
mod interp;
mod ir;
mod lang;
mod libc;
mod list;
mod load;
mod machine;
mod memory;
mod merge;
mod outcome;
mod output;
mod program;
mod record;
mod reduce;
mod saved;
mod schedule;
mod sequence;
mod solver;
mod source;
mod svcomp;
mod syntax;
mod target;
mod term;
mod threads;
mod watchdog;
mod world;

pub use analysis::{Options, Stop, Summary, Write};
pub use api::{Call, Ended, Program};
#[doc(hidden)]
pub use cli::main;
pub use error::Error;
pub use expression::{Expression, Operator};
pub use outcome::{Assignment, Bits, FaultKind, SourceLine, Witness};
pub use record::{Fault, Gap, Location, Object, Outcome, Path, Report, Verdict};
