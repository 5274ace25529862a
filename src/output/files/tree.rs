//! The tree of paths in DOT: a node where paths part, and on each edge what it adds to their condition.

use super::dot::{self, GREEN, GREY, RED, YELLOW};
use crate::explore::EndedPath;
use crate::machine::Event;
use crate::memory::Site;
use crate::record::Notation;
use crate::record::{Outcome, readable_inputs};
use crate::source::counted;
use crate::term::Term;

/// Graphviz takes long over more, and no one could read them.
const MOST_PATHS: u64 = 500;
const MOST_LINES: usize = 8;

#[derive(Default)]
struct Node {
    /// The constraint that leads here, and the instruction that added it.
    key: Option<(Site, Term)>,
    condition: String,
    /// A leaf has the colour of its ending.
    fill: Option<&'static str>,
    text: Vec<String>,
    children: Vec<usize>,
}

pub struct Tree {
    /// The root is first.
    nodes: Vec<Node>,
    left_out: u64,
}

impl Default for Tree {
    fn default() -> Tree {
        Tree { nodes: vec![Node::default()], left_out: 0 }
    }
}

impl Tree {
    pub fn add(&mut self, number: u64, ended @ EndedPath { machine, .. }: &EndedPath) {
        if number > MOST_PATHS {
            self.left_out += 1;
            return;
        }
        let (notation, mut at) = (Notation::new(machine), 0);
        for event in machine.state.events.oldest_first() {
            let (site, condition) = match event {
                Event::Constraint { site, constraint } => (*site, *constraint),
                Event::RuledOut(ruled_out) => (ruled_out.site, ruled_out.needs),
                _ => continue,
            };
            let key = Some((site, condition));
            let known = self.nodes[at].children.iter().copied().find(|&child| self.nodes[child].key == key);
            let child = known.unwrap_or_else(|| {
                let mut node = Node { key, condition: notation.term(condition), ..Node::default() };
                if let Event::RuledOut(ruled_out) = event {
                    (node.fill, node.text) =
                        (Some(GREY), vec![notation.side(site, ruled_out.side), "ruled out".into()]);
                } else {
                    self.nodes[at].text = vec![notation.block(site), notation.instruction(site)];
                }
                self.push(at, node)
            });
            at = if self.nodes[child].fill.is_none() { child } else { at };
        }
        let path = &ended.record();
        let fill = match path.outcome {
            Outcome::Fault => RED,
            Outcome::Gap => YELLOW,
            _ => GREEN,
        };
        let mut text = vec![format!("path {number}"), path.ending()];
        text.extend(
            path.source_inputs
                .clone()
                .unwrap_or_else(|| readable_inputs(&path.inputs))
                .into_iter()
                .map(|line| notation.shorten(line)),
        );
        self.push(at, Node { fill: Some(fill), text: abridged(text), ..Node::default() });
    }

    fn push(&mut self, parent: usize, node: Node) -> usize {
        let number = self.nodes.len();
        self.nodes[parent].children.push(number);
        self.nodes.push(node);
        number
    }

    pub fn dot(&self) -> String {
        let mut lines = vec!["ordering=out".to_owned(), "start [shape=point]".to_owned()];
        let mut pending = vec![("start".to_owned(), 0)];
        while let Some((parent, mut at)) = pending.pop() {
            // An assumption parts no paths, so it joins the edge.
            let mut conditions = vec![&self.nodes[at].condition];
            while let [only] = self.nodes[at].children[..] {
                at = only;
                conditions.push(&self.nodes[at].condition);
            }
            let conditions = conditions.into_iter().flat_map(|text| text.lines()).map(|line| format!(" {line}"));
            let node = &self.nodes[at];
            let outline = if node.fill == Some(GREY) { "dashed" } else { "solid" };
            let (label, fill) = (dot::label(node.text.clone()), node.fill.unwrap_or("white"));
            lines.push(format!("n{at} [label={label}, fillcolor=\"{fill}\", style=\"filled,{outline}\"]"));
            lines.push(format!(
                "{parent} -> n{at} [label={}, style={outline}]",
                dot::label(abridged(conditions.collect()))
            ));
            pending.extend(node.children.iter().rev().map(|&child| (format!("n{at}"), child)));
        }
        if self.left_out > 0 {
            lines.push(format!(
                "label={}",
                dot::label([format!("Not shown: {}", counted(self.left_out, "later path"))])
            ));
        }
        dot::document("paths", &lines)
    }
}

fn abridged(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MOST_LINES {
        let hidden = lines.drain(MOST_LINES - 1..).count();
        lines.push(format!(" ... {hidden} more"));
    }
    lines
}
