//! The host's standard streams, which only `qsym run` lends to the program.

use std::io::{Read, Write};

pub struct Console {
    pub stdin: Box<dyn Read>,
    pub stdout: Box<dyn Write>,
    pub stderr: Box<dyn Write>,
    /// Why the run had to stop.
    pub error: Option<std::io::Error>,
}
