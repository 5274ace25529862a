//! Numbers a function's temporaries, infers their classes and checks their uses.
//!
//! A use may precede the assignment, so uses are logged and checked when the function ends.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::labels::Labels;
use super::undefined::{Access, Checker, Role};
use super::{Spanned, error};
use crate::ir::{BlockId, Class, TempId, Temporary};
use crate::source::{Diagnostic, Span};

#[derive(Default)]
pub struct Temporaries<'s> {
    ids: FxHashMap<&'s str, TempId>,
    entries: Vec<Entry<'s>>,
    /// In source order. The blocks of phi inputs are provisional.
    accesses: Vec<Access>,
}

struct Entry<'s> {
    name: &'s str,
    /// With the assignment that decided it.
    class: Option<Spanned<Class>>,
}

impl<'s> Temporaries<'s> {
    pub fn access(&mut self, name: Spanned<&'s str>, role: Role, block: BlockId) -> TempId {
        let temporary = *self.ids.entry(name.value).or_insert_with(|| {
            self.entries.push(Entry { name: name.value, class: None });
            TempId(self.entries.len() as u32 - 1)
        });
        self.accesses.push(Access { temporary, role, block, span: name.span });
        temporary
    }

    /// A temporary assigned as both a word and a long is a word everywhere.
    pub fn assign(
        &mut self,
        name: Spanned<&'s str>,
        class: Class,
        role: Role,
        block: BlockId,
    ) -> Result<TempId, Diagnostic> {
        let id = self.access(name, role, block);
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
            _ => *known = Some(Spanned { value: class, span: name.span }),
        }
        Ok(id)
    }

    pub fn finish(mut self, labels: &Labels, flow: &Flow) -> Result<Vec<Temporary>, Diagnostic> {
        self.accesses.iter().try_for_each(|access| self.check_class(access))?;
        self.accesses.retain_mut(|access| {
            if let Role::PhiInput { .. } = access.role {
                access.block = labels.position(access.block);
            }
            flow.is_reachable(access.block.0 as usize)
        });
        self.accesses.sort_by_key(|access| access.temporary.0);
        let mut checker = Checker::new(flow, self.accesses.len());
        for accesses in self.accesses.chunk_by(|a, b| a.temporary == b.temporary) {
            checker.check(self.entries[accesses[0].temporary.0 as usize].name, accesses)?;
        }
        let temporaries = self.entries.iter().map(|entry| Temporary {
            name: entry.name.into(),
            class: entry.class.expect("every temporary is assigned").value,
        });
        Ok(temporaries.collect())
    }

    fn class(&self, temporary: TempId, used_at: Span) -> Result<Spanned<Class>, Diagnostic> {
        let Entry { name, class } = self.entries[temporary.0 as usize];
        class.ok_or_else(|| error(used_at, format!("`%{name}` is never assigned")))
    }

    fn check_class(&self, access: &Access) -> Result<(), Diagnostic> {
        let needed = match access.role {
            Role::Result | Role::PhiResult => return Ok(()),
            Role::Operand(class) => class,
            Role::PhiInput { result } => self.class(result, access.span)?.value,
        };
        let actual = self.class(access.temporary, access.span)?;
        if fits(actual.value, needed) {
            return Ok(());
        }
        let name = self.entries[access.temporary.0 as usize].name;
        let (is, needed) = (actual.value.name(), needed.name());
        Err(error(access.span, format!("`%{name}` is a {is}, but a {needed} is needed"))
            .also(actual.span, format!("this makes it a {is} in the whole function")))
    }
}

/// A long may stand for a word.
fn fits(actual: Class, needed: Class) -> bool {
    actual == needed || (actual, needed) == (Class::Long, Class::Word)
}
