//! Coverage by the lines of each file: those of the source where they are known, and else of the IL.

use std::collections::BTreeMap;

use super::coverage::{Coverage, Map, Status};
use crate::ir::{BlockId, InstructionKind, Jump, Opcode};
use crate::source::{FileId, Span};

#[derive(Default)]
pub struct Lines {
    /// The file, if its text is at hand.
    pub text: Option<FileId>,
    /// The first line and the name of each, and whether it was entered.
    pub functions: Vec<(u32, String, bool)>,
    pub lines: BTreeMap<u32, Status>,
    /// A line, and whether each side was taken unless the branch was never met.
    pub branches: Vec<(u32, Option<[bool; 2]>)>,
}

/// `name` is given the name of a source file or a file of IL, and says which of them are one.
pub fn by_file<E>(
    coverage: &Coverage,
    mut name: impl FnMut(Result<&str, FileId>) -> Result<String, E>,
) -> Result<BTreeMap<String, Lines>, E> {
    let mut files = BTreeMap::<String, Lines>::new();
    for (_, function) in coverage.program.own_functions(0) {
        let mut instructions = function.ir.blocks.iter().flat_map(|block| &block.instructions);
        let first_line = instructions
            .find_map(|instruction| source_line(&instruction.kind))
            .filter(|_| function.ir.debug_file.is_some());
        let file = function.ir.debug_file.as_deref().filter(|_| first_line.is_some()).ok_or(function.ir.span.file);
        let own = files.entry(name(file)?).or_default();
        own.text = file.map_or_else(Some, |name| coverage.program.sources.original(name));
        own.add(coverage, &coverage.map(function), first_line);
    }
    Ok(files)
}

fn source_line(kind: &InstructionKind) -> Option<u32> {
    if let InstructionKind::DebugLocation { line: line @ 1.., .. } = *kind { Some(line) } else { None }
}

impl Lines {
    /// With the function's first line of source, lines are those of the source.
    fn add(&mut self, coverage: &Coverage, map: &Map, mut source: Option<u32>) {
        let ir = &map.function.ir;
        let il_line = |span: Span| coverage.program.sources.position(span).line;
        let is_entered = map.blocks[0] == Status::Reached;
        let first_line = source.unwrap_or_else(|| il_line(ir.span));
        self.functions.push((first_line, ir.name.to_string(), is_entered));
        self.note(first_line, map.blocks[0]);
        for (id, block) in ir.blocks.iter().enumerate() {
            let progress = coverage.progress(map.function, BlockId(id as u32));
            let status = |span: Span| {
                map.blocks[id].min(if span.start <= progress { Status::Reached } else { Status::NotReached })
            };
            // A source line counts where it is named: the end of a block often belongs to no line.
            let spans = block.phis.iter().map(|phi| phi.span).chain([block.span]).filter(|_| source.is_none());
            spans.for_each(|span| self.note(il_line(span), status(span)));
            for (at, instruction) in block.instructions.iter().enumerate() {
                let next = block.instructions.get(at + 1).map(|next| &next.kind);
                match (source, source_line(&instruction.kind)) {
                    // Stack slots are made on entry, wherever they are declared.
                    (Some(_), Some(_))
                        if id == 0
                            && matches!(next, Some(InstructionKind::Assign { opcode: Opcode::Alloc { .. }, .. })) => {}
                    (Some(_), Some(line)) => {
                        source = Some(line);
                        self.note(line, status(instruction.span));
                    }
                    (None, None) => self.note(il_line(instruction.span), status(instruction.span)),
                    _ => {}
                }
            }
            let falls_through = ir.blocks.get(id + 1).is_some_and(|next| next.span == block.jump_span);
            if source.is_none() && !falls_through {
                self.note(il_line(block.jump_span), status(block.jump_span));
            }
            if let Jump::IfNonZero(..) = block.jump {
                let taken = [0, 1].map(|side| map.exits[id][side] == Status::Reached);
                let line = source.unwrap_or_else(|| il_line(block.jump_span));
                self.branches.push((line, taken.contains(&true).then_some(taken)));
            }
        }
    }

    fn note(&mut self, line: u32, status: Status) {
        self.lines.entry(line).and_modify(|known| *known = status.max(*known)).or_insert(status);
    }
}
