//! One line of a function that `qbe -d` prints, taken apart.

use std::fmt;

/// A label is a mnemonic alone, and each operand of a phi starts with its label.
#[derive(Clone, PartialEq)]
pub struct Line {
    /// Empty if there is none, as the class then is.
    pub result: String,
    pub class: String,
    pub mnemonic: String,
    pub operands: Vec<String>,
}

impl Line {
    pub fn parse(text: &str) -> Line {
        let assignment = text.split_once(" =").and_then(|(result, rest)| Some((result, rest.split_once(' ')?)));
        let (result, (class, rest)) = assignment.unwrap_or(("", ("", text)));
        let (mnemonic, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let operands = rest.split(", ").filter(|own| !own.is_empty()).map(String::from).collect();
        Line { result: result.into(), class: class.into(), mnemonic: mnemonic.into(), operands }
    }

    /// Another instruction with the same result.
    pub fn replaced(&self, mnemonic: &str, operands: &[&str]) -> Line {
        Line { mnemonic: mnemonic.into(), operands: operands.iter().map(|&own| own.into()).collect(), ..self.clone() }
    }

    pub fn parts(&self) -> (&str, Vec<&str>) {
        (&self.mnemonic, self.operands.iter().map(String::as_str).collect())
    }

    pub fn map_values(&self, map: impl Fn(&str) -> String) -> Line {
        let operand = |text: &String| match text.split_once(' ').filter(|_| self.mnemonic == "phi") {
            Some((label, value)) => format!("{label} {}", map(value)),
            None => map(text),
        };
        Line { operands: self.operands.iter().map(operand).collect(), ..self.clone() }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.result.is_empty() {
            write!(out, "{} ={} ", self.result, self.class)?;
        }
        out.write_str(format!("{} {}", self.mnemonic, self.operands.join(", ")).trim_end())
    }
}
