//! Functions that are written in Rust, in place of a body.

use std::fmt;
use std::sync::Arc;

use super::{Machine, Passed};
use crate::memory::Value;
use crate::outcome::OrEnd;

pub type FunctionModel = Arc<dyn Fn(&mut Machine, &[Passed]) -> OrEnd<Returned> + Send + Sync>;

pub enum Returned {
    Nothing,
    Value(Value),
    /// The model has itself chosen the next instruction.
    Elsewhere,
}

/// The user's models by function name, which win over any body. The last of a name counts.
#[derive(Clone, Default)]
pub struct Models(pub Vec<(String, FunctionModel)>);

impl fmt::Debug for Models {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}
