//! Writing to the program's standard streams, and reading from them.

use super::{Assumption, Ending, InputId, Machine, OrEnd, Printed, Reason, Stream};
use crate::memory::{Background, Content, Storage, Value};
use crate::source::counted;
use crate::term::Term;

impl Machine<'_> {
    fn console_failed(&mut self, error: std::io::Error) -> Box<Ending> {
        self.console.iter_mut().for_each(|console| console.error = Some(error.kind().into()));
        self.gap(Reason::Interrupted)
    }

    /// Whether anything shows or keeps what is printed.
    pub fn has_reader(&self) -> bool {
        self.console.is_some() || self.settings().record.output
    }

    /// An error here comes again at the next write or the last flush.
    pub fn flush_console(&mut self) {
        self.console.as_mut().map(|console| console.stdout.flush());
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
        if self.settings().record.output {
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
        } else if let Some(size) = self.settings().inputs.symbolic_stdin.or(self.given_size(&InputId::Stdin)) {
            self.note(Assumption::Declared(format!("standard input has {} (--sym-stdin)", counted(size, "byte"))));
            let content = self.fresh_bytes(InputId::Stdin, Term::long(size));
            return Ok((self.allocate(Storage::Library, Term::long(size), content)?, size));
        } else {
            self.note(Assumption::Environment("standard input is empty (--sym-stdin)"));
            self.reserve_name(InputId::Stdin);
        }
        let mut content = Content::from(Background::Zero);
        content.store_bytes(0, &bytes);
        let size = bytes.len() as u64;
        Ok((self.allocate(Storage::Library, Term::long(size), content)?, size))
    }
}
