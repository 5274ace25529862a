//! The tracefile format of lcov. A count is 1 or 0, for reached or not.

use std::collections::BTreeMap;
use std::path::Path;

use crate::ir::{BlockId, InstructionKind, Jump, Opcode};
use crate::output::coverage::{Coverage, Map, Status};
use crate::source::{FileId, Span, printable};

#[derive(Default)]
struct Record {
    functions: Vec<(u32, String, bool)>,
    lines: BTreeMap<u32, bool>,
    /// A line, and whether each side was taken unless the branch was never met.
    branches: Vec<(u32, Option<[bool; 2]>)>,
}

/// `il_path` names a file that holds the IL, for functions that have no `dbgloc`.
pub fn lcov<E>(coverage: &Coverage, mut il_path: impl FnMut(FileId) -> Result<String, E>) -> Result<String, E> {
    let mut records = BTreeMap::<String, Record>::new();
    for (_, function) in coverage.program.own_functions(0) {
        let mut instructions = function.ir.blocks.iter().flat_map(|block| &block.instructions);
        let first_line = instructions.find_map(|instruction| source_line(&instruction.kind));
        let (path, first_line) = match function.ir.debug_file.as_ref().zip(first_line) {
            Some((file, line)) => (file.to_string(), Some(line)),
            None => (il_path(function.ir.span.file)?, None),
        };
        let path = std::path::absolute(Path::new(&path)).map_or(path, |path| path.display().to_string());
        records.entry(path).or_default().add(coverage, &coverage.map(function), first_line);
    }
    Ok(records.iter().map(|(path, record)| record.text(path)).collect())
}

fn source_line(kind: &InstructionKind) -> Option<u32> {
    if let InstructionKind::DebugLocation { line: line @ 1.., .. } = *kind { Some(line) } else { None }
}

impl Record {
    /// With the function's first line of source, lines are those of the source.
    fn add(&mut self, coverage: &Coverage, map: &Map, mut source: Option<u32>) {
        let ir = &map.function.ir;
        let il_line = |span: Span| coverage.program.sources.position(span).line;
        let is_entered = map.blocks[0] == Status::Reached;
        let first_line = source.unwrap_or_else(|| il_line(ir.span));
        // A comma would end the name.
        self.functions.push((first_line, printable(&ir.name).replace(',', r"\x2c"), is_entered));
        self.note(first_line, is_entered);
        for (id, block) in ir.blocks.iter().enumerate() {
            let progress = coverage.progress(map.function, BlockId(id as u32));
            let has_run = |span: Span| map.blocks[id] == Status::Reached && span.start <= progress;
            // A source line counts where it is named: the end of a block often belongs to no line.
            let spans = block.phis.iter().map(|phi| phi.span).chain([block.span]).filter(|_| source.is_none());
            spans.for_each(|span| self.note(il_line(span), has_run(span)));
            for (at, instruction) in block.instructions.iter().enumerate() {
                let next = block.instructions.get(at + 1).map(|next| &next.kind);
                match (source, source_line(&instruction.kind)) {
                    // Stack slots are made on entry, wherever they are declared.
                    (Some(_), Some(_))
                        if id == 0
                            && matches!(next, Some(InstructionKind::Assign { opcode: Opcode::Alloc { .. }, .. })) => {}
                    (Some(_), Some(line)) => {
                        source = Some(line);
                        self.note(line, has_run(instruction.span));
                    }
                    (None, None) => self.note(il_line(instruction.span), has_run(instruction.span)),
                    _ => {}
                }
            }
            let falls_through = ir.blocks.get(id + 1).is_some_and(|next| next.span == block.jump_span);
            if source.is_none() && !falls_through {
                self.note(il_line(block.jump_span), has_run(block.jump_span));
            }
            if let Jump::IfNonZero(..) = block.jump {
                let taken = [0, 1].map(|side| map.exits[id][side] == Status::Reached);
                let line = source.unwrap_or_else(|| il_line(block.jump_span));
                self.branches.push((line, taken.contains(&true).then_some(taken)));
            }
        }
    }

    fn note(&mut self, line: u32, has_run: bool) {
        *self.lines.entry(line).or_default() |= has_run;
    }

    fn text(&self, path: &str) -> String {
        let mut lines = vec!["TN:".to_owned(), format!("SF:{}", printable(path))];
        lines.extend(self.functions.iter().map(|(line, name, _)| format!("FN:{line},{name}")));
        lines.extend(self.functions.iter().map(|(_, name, hit)| format!("FNDA:{},{name}", u8::from(*hit))));
        lines.extend(totals("FN", self.functions.iter().map(|(_, _, hit)| *hit)));
        for (number, (line, taken)) in self.branches.iter().enumerate() {
            let count = |side: usize| taken.map_or("-", |taken| if taken[side] { "1" } else { "0" });
            lines.extend([0, 1].map(|side| format!("BRDA:{line},{number},{side},{}", count(side))));
        }
        lines.extend(totals("BR", self.branches.iter().flat_map(|(_, taken)| taken.unwrap_or_default())));
        lines.extend(self.lines.iter().map(|(line, &hit)| format!("DA:{line},{}", u8::from(hit))));
        lines.extend(totals("L", self.lines.values().copied()));
        lines.join("\n") + "\nend_of_record\n"
    }
}

/// How many were found, and how many hit.
fn totals(tag: &str, hits: impl Iterator<Item = bool> + Clone) -> [String; 2] {
    [format!("{tag}F:{}", hits.clone().count()), format!("{tag}H:{}", hits.filter(|&hit| hit).count())]
}
