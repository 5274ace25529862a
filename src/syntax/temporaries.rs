//! Numbers a function's temporaries, infers their classes and checks their uses.
//!
//! A use may precede the assignment, so uses are logged and checked when the function ends.

use rustc_hash::FxHashMap;

use super::{Spanned, error};
use crate::ir::{BlockId, Class, TempId, Temporary};
use crate::source::{Diagnostic, Span};

#[derive(Default)]
pub struct Temporaries<'s> {
    ids: FxHashMap<&'s str, TempId>,
    entries: Vec<Entry<'s>>,
    /// In order of execution within each block.
    accesses: Vec<Access>,
}

struct Entry<'s> {
    name: &'s str,
    /// With the assignment that decided it.
    class: Option<Spanned<Class>>,
}

struct Access {
    temporary: TempId,
    role: Role,
    block: BlockId,
    span: Span,
}

#[derive(Clone, Copy)]
pub enum Role {
    Assigned,
    Operand(Class),
    /// An input of the phi that assigns the given temporary.
    PhiInput(TempId),
}

/// What the reachable blocks do with one temporary.
#[derive(Default, Clone)]
struct Summary<'a> {
    assignment: Option<&'a Access>,
    reassignment: Option<&'a Access>,
    first_read: Option<&'a Access>,
    phi_input: Option<&'a Access>,
    read_before_assignment: bool,
    read_in_several_blocks: bool,
}

impl<'s> Temporaries<'s> {
    pub fn access(&mut self, name: Spanned<&'s str>, role: Role, block: BlockId) -> TempId {
        let temporary = *self.ids.entry(name.value).or_insert_with(|| {
            self.entries.push(Entry {
                name: name.value,
                class: None,
            });
            TempId(self.entries.len() as u32 - 1)
        });
        self.accesses.push(Access {
            temporary,
            role,
            block,
            span: name.span,
        });
        temporary
    }

    /// A temporary assigned as both a word and a long is a word everywhere.
    pub fn assign(
        &mut self,
        name: Spanned<&'s str>,
        class: Class,
        block: BlockId,
    ) -> Result<TempId, Diagnostic> {
        let id = self.access(name, Role::Assigned, block);
        let known = &mut self.entries[id.0 as usize].class;
        match *known {
            Some(earlier) if fits(class, earlier.value) => {}
            Some(earlier) if !fits(earlier.value, class) => {
                let (now, before) = (class.name(), earlier.value.name());
                let title = format!("`%{}` is assigned both a {before} and a {now}", name.value);
                return Err(Diagnostic::new(title)
                    .at(name.span, format!("a {now} here"))
                    .also(earlier.span, format!("a {before} here")));
            }
            _ => {
                *known = Some(Spanned {
                    value: class,
                    span: name.span,
                })
            }
        }
        Ok(id)
    }

    pub fn finish(&self, reachable: &[bool]) -> Result<Vec<Temporary>, Diagnostic> {
        self.accesses
            .iter()
            .try_for_each(|access| self.check_class(access))?;
        std::iter::zip(&self.entries, self.summaries(reachable))
            .map(|(entry, summary)| {
                summary.check(entry.name)?;
                let class = entry.class.expect("every temporary is assigned").value;
                Ok(Temporary {
                    name: entry.name.into(),
                    class,
                })
            })
            .collect()
    }

    fn class(&self, temporary: TempId, used_at: Span) -> Result<Spanned<Class>, Diagnostic> {
        let Entry { name, class } = self.entries[temporary.0 as usize];
        class.ok_or_else(|| error(used_at, format!("`%{name}` is never assigned")))
    }

    fn check_class(&self, access: &Access) -> Result<(), Diagnostic> {
        let needed = match access.role {
            Role::Assigned => return Ok(()),
            Role::Operand(class) => class,
            Role::PhiInput(result) => self.class(result, access.span)?.value,
        };
        let actual = self.class(access.temporary, access.span)?;
        if fits(actual.value, needed) {
            return Ok(());
        }
        let name = self.entries[access.temporary.0 as usize].name;
        let (is, needed) = (actual.value.name(), needed.name());
        Err(error(
            access.span,
            format!("`%{name}` is a {is}, but a {needed} is needed"),
        )
        .also(
            actual.span,
            format!("this makes it a {is} in the whole function"),
        ))
    }

    fn summaries(&self, reachable: &[bool]) -> Vec<Summary<'_>> {
        let mut summaries = vec![Summary::default(); self.entries.len()];
        for access in self
            .accesses
            .iter()
            .filter(|access| reachable[access.block.0 as usize])
        {
            let summary = &mut summaries[access.temporary.0 as usize];
            match access.role {
                Role::Assigned if summary.assignment.is_none() => summary.assignment = Some(access),
                Role::Assigned => summary.reassignment = summary.reassignment.or(Some(access)),
                Role::PhiInput(result) if result == access.temporary => {}
                Role::PhiInput(_) => summary.phi_input = summary.phi_input.or(Some(access)),
                Role::Operand(_) => {
                    let first = summary.first_read.get_or_insert(access);
                    summary.read_in_several_blocks |= first.block != access.block;
                    summary.read_before_assignment |= summary.assignment.is_none();
                }
            }
        }
        summaries
    }
}

impl Summary<'_> {
    /// Refuses what QBE cannot put into SSA form.
    fn check(&self, name: &str) -> Result<(), Diagnostic> {
        if let (Some(input), Some(again)) = (self.phi_input, self.reassignment) {
            let title = format!("`%{name}` is the input of a phi, so it can be assigned only once");
            return Err(Diagnostic::new(title)
                .at(again.span, "assigned again here")
                .also(input.span, "read by this phi"));
        }
        if let (Some(read), Some(assignment), None) =
            (self.first_read, self.assignment, self.reassignment)
            && self.read_before_assignment
            && !self.read_in_several_blocks
            && read.block == assignment.block
        {
            return Err(error(
                read.span,
                format!("`%{name}` is read before it is assigned"),
            )
            .also(assignment.span, "its only assignment"));
        }
        Ok(())
    }
}

/// A long may stand for a word.
fn fits(actual: Class, needed: Class) -> bool {
    actual == needed || (actual, needed) == (Class::Long, Class::Word)
}
