//! The program's standard streams. Only `qsym run` connects them to real ones.

use std::io::{Read, Write};

use super::{Assumption, Ending, Machine, OrEnd, Reason};
use crate::memory::{Background, Content, Storage, Value};
use crate::term::Term;

pub struct Console<'a> {
    pub stdin: &'a mut dyn Read,
    pub stdout: &'a mut dyn Write,
    pub stderr: &'a mut dyn Write,
    /// Why the run had to stop.
    pub error: Option<std::io::Error>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
    /// Any file in memory, whose writes are recorded only to be compared.
    File,
}

/// A piece of output. Printing never constrains an input, so a piece may stay symbolic.
#[derive(Debug, Clone, PartialEq)]
pub enum Printed {
    Bytes(Stream, Vec<u8>),
    /// The first so many of these bytes.
    Text(Stream, Vec<Term>, Term),
    /// A conversion such as `%5d` of these values.
    Formatted(Stream, String, Vec<Term>),
}

impl Machine<'_> {
    fn console_failed(&mut self, error: std::io::Error) -> Box<Ending> {
        self.console.iter_mut().for_each(|console| console.error = Some(error.kind().into()));
        self.gap(Reason::Interrupted)
    }

    /// This changes the state, so no decision may follow. Concrete output must be `Printed::Bytes`.
    pub fn print(&mut self, piece: Printed) -> OrEnd<()> {
        self.mutated = true;
        let written = match (&mut self.console, &piece) {
            (Some(console), Printed::Bytes(Stream::Stdout, bytes)) => console.stdout.write_all(bytes),
            (Some(console), Printed::Bytes(Stream::Stderr, bytes)) => {
                console.stdout.flush().and_then(|()| console.stderr.write_all(bytes))
            }
            _ => Ok(()),
        };
        if self.settings().record_output {
            self.state.world_mut().output.push(piece);
        }
        written.map_err(|error| self.console_failed(error))
    }

    /// A new object with all of standard input, and its size. No decision may follow.
    pub fn standard_input(&mut self) -> OrEnd<(Value, u64)> {
        let mut bytes = Vec::new();
        if let Some(console) = &mut self.console {
            let read = console.stdout.flush().and_then(|()| console.stdin.read_to_end(&mut bytes));
            read.map_err(|error| self.console_failed(error))?;
        } else if let Some(size) =
            self.settings().symbolic_stdin.or(self.given.and_then(|witness| witness.size("stdin")))
        {
            self.assumptions.insert(Assumption::Declared(format!("standard input has {size} bytes (--sym-stdin)")));
            let content = self.fresh_bytes("stdin", Term::long(size));
            return Ok((self.allocate(Storage::Input, Term::long(size), content)?, size));
        } else {
            self.assumptions.insert(Assumption::Environment("standard input is empty (--sym-stdin)"));
        }
        let mut content = Content::from(Background::Zero);
        content.store_bytes(0, &bytes);
        let size = bytes.len() as u64;
        Ok((self.allocate(Storage::Input, Term::long(size), content)?, size))
    }
}
