//! Gives a meaning to a dump in which a pass has put a word where a long is needed.
//!
//! The upper half is then whatever the register holds. Zeros are what amd64 and arm64 leave there, so a difference
//! that shows with zeros is real, while the lack of one proves nothing.

use std::collections::BTreeSet;

use super::line::Line;
use super::version::Version;

fn needs_long(line: &Line, position: usize) -> bool {
    match &*line.mnemonic {
        "add" | "sub" | "mul" | "div" | "rem" | "udiv" | "urem" | "and" | "or" | "xor" | "neg" | "copy" | "phi"
        | "sel1" => line.class == "l",
        "shl" | "shr" | "sar" => line.class == "l" && position == 0,
        "storel" | "argl" | "retl" | "sltof" | "ultof" => true,
        "cast" => line.class == "d",
        "call" => false,
        other => other.starts_with('c') && other.ends_with('l'),
    }
}

impl Version {
    /// `None` if it uses no word as a long.
    pub fn with_words_widened(&self) -> Option<Version> {
        let mut lines = Vec::from_iter(self.lines.iter().map(|line| Line::parse(line)));
        let words = BTreeSet::from_iter(lines.iter().filter(|line| line.class == "w").map(|line| line.result.clone()));
        let mut widened = BTreeSet::new();
        for line in &mut lines {
            for position in 0..line.operands.len() {
                let value = line.operands[position].rsplit(' ').next().unwrap_or_default();
                if needs_long(line, position) && words.contains(value) {
                    widened.insert(value.to_owned());
                    line.operands[position] += ".wide";
                }
            }
        }
        let (mut texts, mut extensions) = (Vec::new(), Vec::new());
        for line in &lines {
            if line.mnemonic != "phi" {
                texts.append(&mut extensions);
            }
            texts.push(line.to_string());
            extensions.extend(widened.get(&line.result).map(|word| format!("{word}.wide =l extuw {word}")));
        }
        (!widened.is_empty()).then(|| Version { lines: texts, ..self.clone() })
    }
}
