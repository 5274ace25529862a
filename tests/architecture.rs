//! Holds the source to the rules of docs/architecture.md.

#[path = "architecture/boundaries.rs"]
mod boundaries;
#[path = "architecture/imports.rs"]
mod imports;
