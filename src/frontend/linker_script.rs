//! A script of GNU ld, as far as it gives a program its memory and its symbols.
//!
//! Only the real link knows how large each section is, so qsym chooses a size, and marks what follows from it.

use std::collections::BTreeMap;

use logos::Logos;

use crate::source::description::{INVENTED_SECTION_BYTES, LinkerSymbol, MemoryMap};

const DEEPEST_EXPRESSION: usize = 64;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 5] = [&["|"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/"]];

#[derive(Logos)]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/|\s+")]
enum Lexeme {
    #[regex(r#"[A-Za-z0-9_.$]+|"[^"]*"|<<|>>|\+=|[^\sA-Za-z0-9_.$]"#)]
    Token,
}

#[derive(Default)]
struct Script<'t> {
    regions: BTreeMap<&'t str, (u64, u64)>,
    /// Where the next section of each region starts.
    filled: BTreeMap<&'t str, LinkerSymbol>,
    /// The start and the size of each section.
    sections: BTreeMap<&'t str, [LinkerSymbol; 2]>,
    symbols: BTreeMap<&'t str, LinkerSymbol>,
    location: LinkerSymbol,
}

/// What is not understood is passed over, so its symbols stay undefined.
pub fn read_script(text: &str) -> MemoryMap {
    let tokens = Vec::from_iter(Lexeme::lexer(text).spanned().map(|(_, span)| &text[span]));
    let mut script = Script::default();
    // A symbol may be set before the memory that it names, or from a later symbol.
    for _ in 0..3 {
        (script.filled, script.location) = Default::default();
        script.read_commands(&tokens, None);
    }
    MemoryMap {
        ranges: script.regions.values().filter(|(start, end)| start < end).map(|&(start, end)| start..end).collect(),
        symbols: script.symbols.into_iter().map(|(name, symbol)| (name.into(), symbol)).collect(),
    }
}

/// What lies within the bracket that the tokens start with, and what follows it.
fn bracketed<'a, 't>(tokens: &'a [&'t str]) -> (&'a [&'t str], &'a [&'t str]) {
    let mut depth = 0;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(matches!(token, "(" | "{")) - i32::from(matches!(token, ")" | "}"));
        depth == 0
    });
    end.map_or((&[], &[]), |end| (&tokens[end.min(1)..end], &tokens[end + 1..]))
}

fn number(token: &str) -> Option<u64> {
    let (digits, unit) = match token.split_at_checked(token.len().checked_sub(1)?)? {
        (digits, "K" | "k") => (digits, 1 << 10),
        (digits, "M" | "m") => (digits, 1 << 20),
        _ => (token, 1),
    };
    let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
    hexadecimal.map_or_else(|| digits.parse(), |digits| u64::from_str_radix(digits, 16)).ok()?.checked_mul(unit)
}

impl<'t> Script<'t> {
    /// `section` is the name of the one that the commands are in.
    fn read_commands(&mut self, mut tokens: &[&'t str], section: Option<&str>) {
        loop {
            tokens = match tokens {
                [] => return,
                ["MEMORY", "{", ..] => {
                    let (regions, rest) = bracketed(&tokens[1..]);
                    self.read_regions(regions);
                    rest
                }
                ["SECTIONS", "{", rest @ ..] | ["PROVIDE" | "PROVIDE_HIDDEN" | "HIDDEN", "(", rest @ ..] => rest,
                [name, operator @ ("=" | "+="), rest @ ..] => self.assign(name, *operator == "+=", rest),
                [name, ..]
                    if section.is_none()
                        && let Some(rest) = self.read_section(name, &tokens[1..]) =>
                {
                    rest
                }
                [word, "(", ..] => {
                    // A table of functions that nothing has filled must stay empty.
                    let has_bytes = section.is_some_and(|name| !name.contains("_array") && !name.contains("tors"));
                    if has_bytes && *word != "ASSERT" {
                        let value = self.location.value.wrapping_add(INVENTED_SECTION_BYTES);
                        self.location = LinkerSymbol { value, is_invented: true };
                    }
                    bracketed(&tokens[1..]).1
                }
                [_, rest @ ..] => rest,
            }
        }
    }

    fn assign<'a>(&mut self, name: &'t str, adds: bool, mut tokens: &'a [&'t str]) -> &'a [&'t str] {
        let old = if adds { self.value_of(name) } else { Some(LinkerSymbol::default()) };
        match old.zip(self.expression(&mut tokens, 0, 0)).and_then(|(old, new)| combine("+", old, new)) {
            Some(value) if name == "." => self.location = value,
            Some(value) => drop(self.symbols.insert(name, value)),
            None => self.location.is_invented |= name == ".",
        }
        tokens
    }

    /// Each is as in `RAM (xrw) : ORIGIN = 0x20000000, LENGTH = 64K`.
    fn read_regions(&mut self, mut tokens: &[&'t str]) {
        while let [name, rest @ ..] = tokens {
            let mut next = || {
                tokens =
                    tokens.get(tokens.iter().position(|&token| token == "=").map_or(tokens.len(), |at| at + 1)..)?;
                self.expression(&mut tokens, 0, 0)
            };
            let Some((start, length)) = next().zip(next()).filter(|_| !rest.is_empty()) else { return };
            self.regions.insert(name, (start.value, start.value.saturating_add(length.value)));
        }
    }

    /// For `NAME ADDRESS : ATTRIBUTES { COMMANDS } > REGION`. Gives what follows, if the tokens are such.
    fn read_section<'a>(&mut self, name: &'t str, tokens: &'a [&'t str]) -> Option<&'a [&'t str]> {
        let open = tokens.iter().take(DEEPEST_EXPRESSION).position(|token| ["{", "}", ";", "="].contains(token))?;
        let colon = tokens[..open].iter().position(|&token| token == ":").filter(|_| tokens[open] == "{")?;
        (name.starts_with('.') || colon == 0).then_some(())?;
        let (commands, rest) = bracketed(&tokens[open..]);
        let region = if let [">", region, ..] = rest { Some(*region) } else { None };
        let origin = |region| Some(LinkerSymbol { value: self.regions.get(region)?.0, is_invented: false });
        let start = region.and_then(|region| self.filled.get(region).copied().or_else(|| origin(region)));
        self.location = self.expression(&mut &tokens[..colon], 0, 0).or(start).unwrap_or(self.location);
        let start = self.location;
        self.read_commands(commands, Some(name));
        self.sections.insert(name, [start, combine("-", self.location, start)?]);
        self.filled.extend(region.map(|region| (region, self.location)));
        Some(rest)
    }

    fn value_of(&self, name: &str) -> Option<LinkerSymbol> {
        if name == "." { Some(self.location) } else { self.symbols.get(name).copied() }
    }

    fn expression(&self, tokens: &mut &[&'t str], level: usize, depth: usize) -> Option<LinkerSymbol> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand(tokens, depth) };
        let mut value = self.expression(tokens, level + 1, depth)?;
        while let [operator, rest @ ..] = *tokens
            && operators.contains(operator)
        {
            *tokens = rest;
            value = combine(operator, value, self.expression(tokens, level + 1, depth)?)?;
        }
        // A condition is not worked out.
        (!matches!(tokens, ["?", ..])).then_some(value)
    }

    fn operand(&self, tokens: &mut &[&'t str], depth: usize) -> Option<LinkerSymbol> {
        let exact = |value| LinkerSymbol { value, is_invented: false };
        let (&first, rest) = tokens.split_first().filter(|_| depth < DEEPEST_EXPRESSION)?;
        let is_call = first == "(" || rest.first() == Some(&"(") && first.starts_with(char::is_uppercase);
        if !is_call {
            *tokens = rest;
            return number(first).map(exact).or_else(|| self.value_of(first));
        }
        let mut inner;
        (inner, *tokens) = bracketed(if first == "(" { tokens } else { rest });
        match (first, inner) {
            ("ORIGIN", [region]) => Some(exact(self.regions.get(region)?.0)),
            ("LENGTH", [region]) => self.regions.get(region).map(|(start, end)| exact(end - start)),
            ("ADDR", [section]) => Some(self.sections.get(section)?[0]),
            ("SIZEOF", [section]) => Some(self.sections.get(section)?[1]),
            // A section's image is taken to lie where it runs.
            ("LOADADDR", [section]) => Some(LinkerSymbol { is_invented: true, ..self.sections.get(section)?[0] }),
            ("(" | "ABSOLUTE", _) => self.expression(&mut inner, 0, depth + 1),
            ("ALIGN", _) => match (self.expression(&mut inner, 0, depth + 1)?, inner) {
                (value, [",", rest @ ..]) => combine(first, value, self.expression(&mut &*rest, 0, depth + 1)?),
                (alignment, _) => combine(first, self.location, alignment),
            },
            _ => None,
        }
    }
}

fn combine(operator: &str, first: LinkerSymbol, second: LinkerSymbol) -> Option<LinkerSymbol> {
    let (a, b) = (first.value, second.value);
    let value = match operator {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "&" => a & b,
        "|" => a | b,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        _ => a.checked_next_multiple_of(b)?,
    };
    Some(LinkerSymbol { value, is_invented: first.is_invented || second.is_invented })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_gives_its_memory_and_tells_known_symbols_from_chosen_ones() {
        let map = read_script(
            "ENTRY(reset) _top = ORIGIN(RAM) + LENGTH(RAM); /* _no = 1; */
             MEMORY { FLASH (rx) : ORIGIN = 0x8000000, LENGTH = 1M  RAM (xrw) : ORIGIN = 0x20000000, LENGTH = 2 * 4K }
             SECTIONS {
               .init_array : { _first = .; KEEP(*(.init_array*)) _last = .; } > FLASH
               .bss (NOLOAD) : { . = ALIGN(4); PROVIDE(_sbss = .); *(.bss*) _ebss = .; } > RAM
               _odd = DEFINED(x) ? 1 : 2;
             }",
        );
        assert_eq!(map.ranges, [0x800_0000..0x810_0000, 0x2000_0000..0x2000_2000]);
        let found = Vec::from_iter(map.symbols.iter().map(|(name, own)| (&**name, own.value, own.is_invented)));
        let bss_end = 0x2000_0000 + INVENTED_SECTION_BYTES;
        let wanted = [
            ("_ebss", bss_end, true),
            ("_first", 0x800_0000, false),
            ("_last", 0x800_0000, false),
            ("_sbss", 0x2000_0000, false),
            ("_top", 0x2000_2000, false),
        ];
        assert_eq!(found, wanted);
    }
}
