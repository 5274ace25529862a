//! The end of a run: exit handlers, and then what was lost.

use triomphe::Arc;

use super::{Departure, Ending, FaultKind, Goal, Machine, OrEnd};
use crate::memory::Value;

impl Machine<'_> {
    /// Enters the next exit handler, if there is one, after which this instruction runs again.
    pub fn run_exit_handler(&mut self) -> OrEnd<bool> {
        let Some(&handler) = self.state.world.exit_handlers.last() else {
            return Ok(false);
        };
        self.state.world_mut().exit_handlers.pop();
        self.enter(handler, &[], None, true)?;
        Ok(true)
    }

    /// Ends the path as `_exit` does.
    pub fn exit(&mut self, status: Value) -> OrEnd<std::convert::Infallible> {
        let status = self.defined(status, 8, "the exit status")?;
        if self.is_fuzzer_entry() {
            return Err(self.fault(FaultKind::Abort, "the program exits, which libFuzzer counts as a crash").into());
        }
        self.check_leaks(self.state.registers.clone(), true)?;
        Err(Box::new(Ending::Exit(status)))
    }

    pub(super) fn is_in_main(&self) -> bool {
        &*self.image.program.function(self.state.frames[0].function).ir.name == "main"
    }

    /// Whoever calls the entry exits some day, so a handler's fault counts for any entry of a C program.
    fn has_exit_handlers(&self) -> bool {
        let handlers = &self.state.world.exit_handlers;
        let are_checked =
            || self.settings().goal == Goal::Faults && !self.is_hare() && !handlers.contains(&self.settings().entry);
        !handlers.is_empty() && (self.is_in_main() || are_checked())
    }

    /// The decisions that come before [`Machine::depart`]. The caller holds `roots`.
    pub fn check_departure(&mut self, roots: &[Value]) -> OrEnd<()> {
        // The system closes what `main` still holds.
        match self.is_in_main() {
            true => self.check_handles(&self.state.registers.clone(), true)?,
            false => self.check_handles(roots, false)?,
        }
        if self.has_exit_handlers() { Ok(()) } else { self.check_leaks(roots.into(), false) }
    }

    /// The last call returns. Its frame stays for the report to show, and its `ret` runs again after each handler.
    pub fn depart(&mut self, result: Option<Value>, roots: Vec<Value>) -> OrEnd<()> {
        if !self.has_exit_handlers() {
            return Err(Box::new(Ending::Return(result)));
        }
        let departure =
            Departure { result, roots, memory: self.state.memory.clone(), output: self.state.world.output.clone() };
        for id in self.state.stack_objects.clone() {
            self.set_scope(Value::pointer(0, id), false);
        }
        self.state.world_mut().returned = Some(Arc::new(departure));
        self.run_exit_handler().map(drop)
    }

    pub fn continue_departure(&mut self, departure: &Departure) -> OrEnd<()> {
        if self.run_exit_handler()? {
            return Ok(());
        }
        self.check_leaks(departure.roots.clone(), false)?;
        // Reports and tests tell of the entry, which left this state to its caller.
        if !self.is_in_main() {
            let latest = std::mem::replace(&mut self.state.memory, departure.memory.clone());
            self.state.memory.skip_past(&latest);
            self.state.world_mut().output = departure.output.clone();
        }
        Err(Box::new(Ending::Return(departure.result)))
    }
}
