//! The host's standard streams, which only `qsym run` lends to the program.

use std::io::{Read, Write};

pub struct Console {
    pub stdin: Box<dyn Read>,
    pub stdout: Box<dyn Write>,
    pub stderr: Box<dyn Write>,
    /// Why the run had to stop.
    pub error: Option<std::io::Error>,
    /// What the program's stream has not yet written to `stdout`.
    pub held: Vec<u8>,
    pub buffering: Buffering,
    /// Whether that stream has bytes or wide characters, once it has either.
    pub is_wide: Option<bool>,
}

/// In the order of `setvbuf`'s modes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Buffering {
    Full,
    Lines,
    None,
}

const BUFFER_SIZE: usize = 4096;

impl Console {
    /// Takes bytes for standard output as a stream's buffer does.
    pub fn hold(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        self.held.extend(bytes);
        let whole_blocks = self.held.len().saturating_sub(1) / BUFFER_SIZE * BUFFER_SIZE;
        let after_line = || bytes.iter().rev().position(|&byte| byte == b'\n').map_or(0, |rest| self.held.len() - rest);
        self.release(match self.buffering {
            Buffering::Full => whole_blocks,
            Buffering::Lines => whole_blocks.max(after_line()),
            Buffering::None => self.held.len(),
        })
    }

    pub fn release(&mut self, count: usize) -> std::io::Result<()> {
        self.stdout.write_all(self.held.drain(..count).as_slice())
    }
}
