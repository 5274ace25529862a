//! The control-flow graph in DOT, coloured by coverage. Outlines differ too, for those who see no colour.

use std::collections::BTreeSet;

use super::dot::{self, GREEN, GREY, YELLOW};
use crate::ir::{Block, Function, InstructionKind, Jump, Opcode};
use crate::output::coverage::{Coverage, Map, Status};
use crate::program::successors;
use crate::source::Sources;

const MOST_LINES: usize = 16;

pub fn graph(coverage: &Coverage) -> String {
    let maps = coverage.maps();
    let mut lines = Vec::new();
    for (number, map) in maps.iter().enumerate() {
        let title = dot::label([format!("${}", map.function.ir.name)]);
        lines
            .push(format!("subgraph cluster_{number} {{ label={title}; labeljust=l; color=\"#c0c0c0\"; style=rounded"));
        lines.extend(blocks(&coverage.program.sources, map, number).into_iter().map(|line| format!("\t{line}")));
        lines.push("}".into());
    }
    let is_used =
        |status: &Status| maps.iter().any(|map| map.exits.iter().flatten().chain(&map.blocks).any(|own| own == status));
    let cell = |status: Status| format!("<td bgcolor=\"{}\">{}</td>", look(status).fill, look(status).name);
    let key: String =
        [Status::Reached, Status::Dead, Status::NotReached].into_iter().filter(is_used).map(cell).collect();
    lines.push(format!("label=<<table border=\"0\" cellpadding=\"4\" cellspacing=\"4\"><tr>{key}</tr></table>>"));
    dot::document("coverage", &lines)
}

struct Look {
    name: &'static str,
    fill: &'static str,
    ink: &'static str,
    outline: &'static str,
}

fn look(status: Status) -> Look {
    match status {
        Status::Reached => Look { name: "reached", fill: GREEN, ink: "#1b5e20", outline: "solid" },
        Status::Dead => Look { name: "dead", fill: GREY, ink: "#707070", outline: "dashed" },
        Status::NotReached => Look { name: "not reached", fill: YELLOW, ink: "#a06000", outline: "dotted" },
    }
}

fn il_lines(sources: &Sources, block: &Block) -> Vec<String> {
    let shown = block.instructions.iter().filter(|shown| !matches!(shown.kind, InstructionKind::DebugLocation { .. }));
    let spans = block.phis.iter().map(|phi| phi.span).chain(shown.map(|shown| shown.span));
    let jump = (!matches!(block.jump, Jump::Always(_))).then_some(block.jump_span);
    spans.chain(jump).map(|span| format!("  {}", sources.text(span))).collect()
}

/// The lines that a block was translated from, if their file is at hand.
fn source_lines(sources: &Sources, function: &Function, block: &Block) -> Option<Vec<String>> {
    let file = function.debug_file.as_deref().filter(|file| sources.original(file).is_some())?;
    let following = block.instructions.iter().skip(1).map(|next| Some(&next.kind)).chain([None]);
    let lines =
        block.instructions.iter().zip(following).filter_map(|(instruction, next)| match (&instruction.kind, next) {
            (_, Some(InstructionKind::Assign { opcode: Opcode::Alloc { .. }, .. })) => None,
            (InstructionKind::DebugLocation { line, .. }, _) => Some(*line),
            _ => None,
        });
    let quote = |line: u32| Some(format!("{line:4}  {}", sources.text(sources.original_span(file, line, None)?)));
    Some(BTreeSet::from_iter(lines).into_iter().filter_map(quote).collect())
}

fn blocks(sources: &Sources, map: &Map, function: usize) -> Vec<String> {
    let (ir, mut lines) = (&map.function.ir, Vec::new());
    for (id, block) in ir.blocks.iter().enumerate() {
        let mut text = source_lines(sources, ir, block).unwrap_or_else(|| il_lines(sources, block));
        if text.len() > MOST_LINES {
            let hidden = MOST_LINES / 2..text.len() + 1 - MOST_LINES / 2;
            text.splice(hidden.clone(), [format!("  ... {} more", hidden.len())]);
        }
        let label = dot::label([format!("@{}", block.label)].into_iter().chain(text));
        let Look { fill, ink, outline, .. } = look(map.blocks[id]);
        lines.push(format!(
            "b{function}_{id} [label={label}, fillcolor=\"{fill}\", color=\"{ink}\", style=\"filled,{outline}\"]"
        ));
        for (side, target) in successors(block).into_iter().enumerate() {
            let Look { ink, outline, .. } = look(map.exits[id][side]);
            let label = if map.exits[id].len() == 2 { [" not 0", " 0"][side] } else { "" };
            lines.push(format!(
                "b{function}_{id} -> b{function}_{} [label=\"{label}\", color=\"{ink}\", style={outline}]",
                target.0
            ));
        }
    }
    lines
}
