//! What the IL leaves open, and a compiler may therefore change: where slots lie, and which NaN a result is.

use super::line::Line;
use super::version::Version;

/// It has bits in each byte that a stack of the usual size lets vary.
const GAP_BYTES: usize = 0x1_1110;

impl Version {
    /// The same function, with each of those chosen otherwise.
    pub fn with_other_choices(&self) -> Version {
        let mut lines = Vec::new();
        for (at, text) in self.lines.iter().enumerate() {
            let line = Line::parse(text);
            if line.mnemonic.starts_with("alloc") {
                lines.push(format!("%.gap.{at} =l alloc16 {}", GAP_BYTES + 16 * at));
                lines.push(format!("%.end.{at} =l add %.gap.{at}, 1"));
            }
            match (&*line.class, &*line.mnemonic) {
                ("s" | "d", "add" | "sub" | "mul" | "div" | "exts" | "truncd") => {
                    lines.extend(with_other_nan(line, at))
                }
                _ => lines.push(text.clone()),
            }
        }
        Version { lines, ..self.clone() }
    }
}

/// Flips the sign and the payload of a result that is a NaN.
fn with_other_nan(line: Line, at: usize) -> [String; 6] {
    let (class, result) = (line.class.clone(), line.result.clone());
    let (integer, flipped) = if class == "s" { ("w", 0x803f_ffff) } else { ("l", 0x8007_ffff_ffff_ffff_u64 as i64) };
    [
        Line { result: format!("%.float.{at}.exact"), ..line }.to_string(),
        format!("%.is_nan.{at} ={integer} cuo{class} %.float.{at}.exact, %.float.{at}.exact"),
        format!("%.flipped.{at} ={integer} mul %.is_nan.{at}, {flipped}"),
        format!("%.bits.{at} ={integer} cast %.float.{at}.exact"),
        format!("%.other.{at} ={integer} xor %.bits.{at}, %.flipped.{at}"),
        format!("{result} ={class} cast %.other.{at}"),
    ]
}
