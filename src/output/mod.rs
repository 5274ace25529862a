//! What is made of a run: text for a person, JSON, SARIF and HTML, and files. Nothing here writes to a stream.

pub mod coverage;
pub mod files;
mod html;
mod json;
mod lines;
mod sarif;
pub mod text;

pub use html::html;
pub use json::json_line;
pub use sarif::sarif;
