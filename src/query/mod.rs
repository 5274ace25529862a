//! The questions that can be asked of a program, and the options that they share.

mod binding;
mod equivalence;
mod lengths;
mod options;
mod reach;
mod routes;
mod summary;

pub use equivalence::{Pair, compare, shared_functions};
pub use lengths::fault_at_other_length;
pub use options::{Options, UnknownCalls};
pub use reach::Target;
pub use summary::{Row, Stop, Summary, TruthTable, Write, summarize};

use std::ops::ControlFlow;
use std::sync::Arc;

use crate::explore::{self, News, Plan};
use crate::machine::{Image, Settings};
use crate::program::Program;
use crate::record::Report;

const INITIAL_GLOBALS: &str = "globals start with their initial values";

pub fn image(program: &Arc<Program>, settings: Settings) -> Arc<Image> {
    Arc::new(Image::new(program.clone(), settings, crate::libc::find_model))
}

/// Explores for faults and a verdict alone.
pub fn check(image: &Arc<Image>, plan: Plan, mut listen: impl FnMut(News<()>) -> ControlFlow<()>) -> Report {
    let mut report = explore::explore(image, plan.clone(), None, &mut listen);
    if let Some(fault) = fault_at_other_length(image, &plan, &report) {
        // There is nothing left for a listener to stop.
        let _ = listen(News::Fault(&fault));
        report.add_fault(fault);
    }
    report
}
