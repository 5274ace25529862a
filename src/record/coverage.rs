//! How much of a function the paths reached.

use serde::Serialize;

use super::Location;

#[derive(Debug, Clone, Serialize)]
pub struct FunctionCoverage {
    pub function: String,
    pub blocks: Tally,
    /// The two sides of each `jnz`.
    pub sides: Tally,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Tally {
    pub total: u64,
    pub reached: u64,
    /// No input reaches these, under the report's assumptions.
    pub dead: Vec<Spot>,
    /// The run left something out, which may reach these.
    pub not_reached: Vec<Spot>,
}

/// A block, or one side of its `jnz`.
#[derive(Debug, Clone, Serialize)]
pub struct Spot {
    #[serde(flatten)]
    pub location: Location,
    /// The label that the side leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}
