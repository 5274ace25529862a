//! What is made of a run: text for a person, JSON and SARIF, and files. Nothing here writes to a stream.

pub mod coverage;
pub mod files;
mod json;
mod sarif;
pub mod text;

pub use json::json_line;
pub use sarif::sarif;
