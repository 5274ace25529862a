//! What is particular to one source language when its IL runs.

pub mod c;
pub mod hare;
