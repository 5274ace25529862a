//! What a generated program does on one input, worked out without qsym.

use super::program::{Atom, Condition, Kind, Program, Statement, VARIABLES};

struct Run<'a> {
    program: &'a Program,
    variables: [u32; VARIABLES],
    items: &'a [u32],
    position: usize,
}

/// Each method gives `None` for a fault.
impl Run<'_> {
    /// A string has a zero after its items, and a list has nothing.
    fn item(&self, ahead: usize) -> Option<u32> {
        let position = self.position + ahead;
        let terminator = (self.program.kind == Kind::String && position == self.items.len()).then_some(0);
        self.items.get(position).copied().or(terminator)
    }

    fn value(&self, atom: Atom) -> Option<u32> {
        match atom {
            Atom::Variable(at) => Some(self.variables[at]),
            Atom::Constant(value) => Some(value),
            Atom::Item => self.item(0),
        }
    }

    fn holds(&self, condition: Condition) -> Option<bool> {
        Some(match condition {
            Condition::Less(a, b) => self.value(a)? < self.value(b)?,
            Condition::Equal(a, b) => self.value(a)? == self.value(b)?,
            Condition::HasNext if self.program.kind == Kind::String => self.item(1)? != 0,
            Condition::HasNext => self.item(0).map(|_| self.position + 1 < self.items.len())?,
        })
    }

    fn execute(&mut self, statements: &[Statement]) -> Option<()> {
        for statement in statements {
            match statement {
                &Statement::Set(at, a, operator, b) => {
                    let (a, b) = (self.value(a)?, self.value(b)?);
                    self.variables[at] = match operator {
                        '+' => a.wrapping_add(b),
                        '-' => a.wrapping_sub(b),
                        _ => a.checked_rem(b)?,
                    };
                }
                Statement::If(test, then, otherwise) => {
                    self.execute(if self.holds(*test)? { then } else { otherwise })?
                }
                &Statement::Store(at) => (self.variables[at] < self.program.capacity).then_some(())?,
                Statement::Abort => return None,
                Statement::Advance => self.position += self.item(0).map(|_| 1)?,
            }
        }
        Some(())
    }

    fn walk(&mut self) -> Option<()> {
        let [body, tail] = &self.program.bodies;
        while if self.program.kind == Kind::String { self.item(0)? != 0 } else { self.position < self.items.len() } {
            self.execute(body)?;
            self.execute(&[Statement::Advance])?;
        }
        self.execute(tail)
    }
}

/// The function that faults, if one does. Each step is a function and an item; only calls have a second function.
pub fn faulting(program: &Program, steps: &[(usize, u32)]) -> Option<usize> {
    let items = Vec::from_iter(steps.iter().map(|&(_, item)| item));
    let mut run = Run { program, variables: [0; VARIABLES], items: &items, position: 0 };
    if program.kind != Kind::Calls {
        return run.walk().is_none().then_some(0);
    }
    steps.iter().enumerate().find_map(|(position, &(function, _))| {
        run.position = position;
        run.execute(&program.bodies[function]).is_none().then_some(function)
    })
}
