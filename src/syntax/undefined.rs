//! Refuses the reads of unassigned temporaries that QBE refuses when it builds SSA form.
//!
//! QBE repairs most temporaries by inserting phis, and asks only that some assignment reaches some
//! read. It leaves alone those that look like SSA already, whose assignment must then come before
//! every read on every path. Unreachable blocks do not count.

use super::error;
use super::flow::Flow;
use crate::ir::{BlockId, Class, TempId};
use crate::source::{Diagnostic, Span};

/// Keeps the searches linear in the size of a function. A read that goes unchecked because the
/// steps ran out still yields an undefined value when it is executed.
const STEPS_PER_ACCESS: usize = 16;
const BASE_STEPS: usize = 1 << 16;

/// One mention of a temporary.
pub struct Access {
    pub temporary: TempId,
    pub role: Role,
    /// For a phi input, the block that it comes from.
    pub block: BlockId,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Role {
    Result,
    PhiResult,
    Operand(Class),
    PhiInput { result: TempId },
}

impl Role {
    fn assigns(self) -> bool {
        matches!(self, Role::Result | Role::PhiResult)
    }
}

pub struct Checker<'a> {
    flow: &'a Flow,
    /// Numbers the temporaries, so that the marks below need no clearing.
    round: u32,
    assigned_in: Vec<u32>,
    visited: Vec<u32>,
    steps_left: usize,
}

/// Where a backward search from a read can end.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Entry,
    Assignment,
}

impl<'a> Checker<'a> {
    pub fn new(flow: &'a Flow, accesses: usize) -> Self {
        let marks = vec![0; flow.blocks()];
        let steps_left = BASE_STEPS + STEPS_PER_ACCESS * accesses;
        Self { flow, round: 0, assigned_in: marks.clone(), visited: marks, steps_left }
    }

    /// Takes the reachable accesses to one temporary, in source order.
    pub fn check(&mut self, name: &str, accesses: &[Access]) -> Result<(), Diagnostic> {
        let exposed = self.exposed_reads(accesses);
        let mut assignments = accesses.iter().filter(|access| access.role.assigns());
        let (first, second) = (assignments.next(), assignments.next());
        let feeds_another_phi =
            |access: &&Access| matches!(access.role, Role::PhiInput { result } if result != access.temporary);
        if let (Some(again), Some(input)) = (second, accesses.iter().find(feeds_another_phi)) {
            let title = format!("`%{name}` is the input of a phi, so it can be assigned only once");
            return Err(Diagnostic::new(title)
                .at(again.span, "assigned again here")
                .also(input.span, "read by this phi"));
        }
        let Some(first_exposed) = exposed.first() else {
            return Ok(());
        };
        let Some(assignment) = first else {
            let title = format!("`%{name}` is assigned only in unreachable blocks");
            return Err(error(first_exposed.span, title));
        };
        if second.is_none() && looks_like_ssa(assignment, accesses) {
            // Every path leaves through the first block's end, so only reads within it can fail.
            let may_fail = |read: &&&Access| assignment.block.0 != 0 || read.block.0 == 0;
            let mut reads = exposed.iter().filter(may_fail);
            if let Some(read) = reads.find(|read| self.search(read, Goal::Entry) == Some(true)) {
                return Err(error(read.span, format!("`%{name}` can be read before it is assigned"))
                    .also(assignment.span, "its only assignment"));
            }
        } else if exposed.iter().all(|read| self.search(read, Goal::Assignment) == Some(false)) {
            return Err(error(first_exposed.span, format!("no assignment of `%{name}` reaches this read"))
                .also(assignment.span, "assigned here"));
        }
        Ok(())
    }

    /// Marks the blocks that assign the temporary, and gives the reads that no assignment in their
    /// own block precedes.
    fn exposed_reads<'b>(&mut self, accesses: &'b [Access]) -> Vec<&'b Access> {
        self.round += 1;
        let mut exposed = Vec::new();
        for access in accesses {
            let mark = &mut self.assigned_in[access.block.0 as usize];
            if access.role.assigns() {
                *mark = self.round;
            } else if *mark != self.round {
                exposed.push(access);
            }
        }
        // A phi input is read at the end of its block, wherever the phi stands in the file.
        exposed.retain(|read| {
            matches!(read.role, Role::Operand(_)) || self.assigned_in[read.block.0 as usize] != self.round
        });
        exposed
    }

    /// Walks back from a read without crossing an assignment, skipping blocks that this round has
    /// already searched in vain. Gives `None` when the steps run out.
    fn search(&mut self, read: &Access, goal: Goal) -> Option<bool> {
        let mut pending = vec![read.block.0 as usize];
        while let Some(block) = pending.pop() {
            if block == 0 && goal == Goal::Entry {
                return Some(true);
            }
            for from in self.flow.predecessors(block) {
                self.steps_left = self.steps_left.checked_sub(1)?;
                if !self.flow.is_reachable(from) {
                    continue;
                }
                if self.assigned_in[from] == self.round {
                    if goal == Goal::Assignment {
                        return Some(true);
                    }
                } else if std::mem::replace(&mut self.visited[from], self.round) != self.round {
                    pending.push(from);
                }
            }
        }
        Some(false)
    }
}

fn looks_like_ssa(only_assignment: &Access, accesses: &[Access]) -> bool {
    let touches_phi = |access: &Access| matches!(access.role, Role::PhiResult | Role::PhiInput { .. });
    only_assignment.block.0 == 0
        || accesses.iter().any(touches_phi)
        || accesses.iter().all(|access| access.block == only_assignment.block)
}
