//! Turns what `qbe -d` prints of a function back into IL.
//!
//! A compiler sees one function at a time. So every callee loses its body, and all data is exported and
//! writable. Their names get a prefix, or the C library's models would step in.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::version::Version;
use crate::ir::{AbiType, Function, InstructionKind, Module};

/// The size given to data that another module defines.
const EXTERNAL_BYTES: u64 = 4096;

struct Writer<'a> {
    function: &'a Function,
    /// Those that are not only called.
    symbols: &'a mut BTreeSet<String>,
    /// Instructions for the start of the function, by their results.
    prologue: BTreeMap<String, String>,
    parameters: Vec<String>,
    arguments: Vec<String>,
    /// The first operands of a `blit` or a selection, whose other half follows.
    pending: String,
    lines: Vec<String>,
    block: String,
    /// A selection becomes a branch, so a block may end under another label.
    ends: BTreeMap<String, String>,
}

fn type_name(abi: &AbiType) -> String {
    match abi {
        AbiType::Aggregate(aggregate) => format!(":{}", aggregate.name.trim_start_matches(':')),
        // Only the low bits of a narrow value mean anything, so it may be held to more.
        _ => abi.class().letter().into(),
    }
}

/// The class in which an instruction reads an operand. A long serves for a word too.
fn operand_class(mnemonic: &str, result: &str, position: usize) -> char {
    let (last, result) = (mnemonic.chars().last().unwrap_or('l'), result.chars().next().unwrap_or('l'));
    let class = match mnemonic {
        "stores" | "stored" if position == 0 => last,
        "args" | "argd" | "rets" | "retd" => last,
        "exts" | "stosi" | "stoui" => 's',
        "truncd" | "dtosi" | "dtoui" => 'd',
        "cast" => [('w', 's'), ('l', 'd')].iter().find(|own| own.0 == result).map_or('l', |own| own.1),
        "copy" | "phi" | "sel1" | "add" | "sub" | "mul" | "div" | "neg" => result,
        _ if mnemonic.starts_with('c') => last,
        _ => 'l',
    };
    if matches!(class, 's' | 'd') { class } else { 'l' }
}

fn external(symbol: &str) -> String {
    format!("$extern.{}", symbol.trim_matches('"').replace(|own: char| !own.is_ascii_alphanumeric() && own != '_', "."))
}

impl Writer<'_> {
    fn operand(&mut self, text: &str, class: char) -> String {
        let text = text.trim_start_matches("extern ").trim_start_matches("thread ");
        if text == "UNDEF" {
            self.prologue.insert("%.unset".into(), "=l alloc8 8".into());
            self.prologue.insert(format!("%.unset.{class}"), format!("={class} load{class} %.unset"));
            return format!("%.unset.{class}");
        }
        let single = text.strip_prefix("s_").and_then(|own| Some(u64::from(own.parse::<f32>().ok()?.to_bits())));
        let double = text.strip_prefix("d_").and_then(|own| Some(own.parse::<f64>().ok()?.to_bits()));
        let Some(address) = text.strip_prefix('$') else {
            return single.or(double).map_or_else(|| text.into(), |bits| bits.to_string());
        };
        let (symbol, offset) =
            address.split_at(address.rfind(['+', '-']).filter(|_| !address.ends_with('"')).unwrap_or(address.len()));
        self.symbols.insert(symbol.into());
        if offset.is_empty() {
            return external(symbol);
        }
        let name = format!("%.at.{}", self.prologue.len());
        self.prologue.insert(name.clone(), format!("=l add {}, {}", external(symbol), offset.trim_start_matches('+')));
        name
    }

    /// `None` for a line that is not understood.
    fn line(&mut self, line: &str) -> Option<()> {
        if line.starts_with('@') {
            self.block = line.into();
            self.lines.push(line.into());
            return Some(());
        }
        let (result, rest) = line.split_once(" =").unwrap_or(("", line));
        let (class, rest) = if result.is_empty() { ("", rest) } else { rest.split_once(' ')? };
        let (mnemonic, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        if let ("call", Some(callee)) = (mnemonic, rest.split(", ").next()) {
            let direct =
                callee.trim_start_matches("extern ").strip_prefix('$').filter(|name| !name.contains(['+', '-']));
            let callee = direct.map_or_else(|| self.operand(callee, 'l'), external);
            let class = rest.split_once(", ").map_or(class, |own| own.1);
            let target = if result.is_empty() { String::new() } else { format!("{result} ={class} ") };
            self.lines.push(format!("{target}call {callee}({})", std::mem::take(&mut self.arguments).join(", ")));
            return Some(());
        }
        let mut operand = |(position, text): (usize, &str)| match text.split_once(' ').filter(|_| mnemonic == "phi") {
            Some((label, value)) => format!("{label} {}", self.operand(value, operand_class(mnemonic, class, 0))),
            None => self.operand(text, operand_class(mnemonic, class, position)),
        };
        let operands = Vec::from_iter(rest.split(", ").filter(|own| !own.is_empty()).enumerate().map(&mut operand));
        let (first, all) = (operands.first().cloned().unwrap_or_default(), operands.join(", "));
        match mnemonic {
            "dbgloc" => {}
            "pare" => self.parameters.push(format!("env {result}")),
            "parc" => self.parameters.push(format!("{first} {result}")),
            _ if mnemonic.starts_with("par") => self.parameters.push(format!("{class} {result}")),
            "arge" => self.arguments.push(format!("env {first}")),
            "argv" => self.arguments.push("...".into()),
            "argc" => self.arguments.push(operands.join(" ")),
            "argl" | "args" | "argd" => self.arguments.push(format!("{} {first}", &mnemonic[3..])),
            _ if mnemonic.starts_with("arg") => self.arguments.push(format!("w {first}")),
            "blit0" | "sel0" => self.pending = all,
            "blit1" => self.lines.push(format!("blit {}, {}", self.pending, first.trim_start_matches('-'))),
            "sel1" => {
                let (join, otherwise) = (format!("@.select.{}", self.lines.len()), operands.get(1)?);
                self.lines
                    .push(format!("jnz {}, {join}.a, {join}.b\n{join}.a\njmp {join}\n{join}.b\n{join}", self.pending));
                self.lines.push(format!("{result} ={class} phi {join}.a {first}, {join}.b {otherwise}"));
                self.ends.insert(self.block.clone(), join);
            }
            _ if mnemonic.starts_with("ret") => self.lines.push(format!("ret {first}")),
            _ if result.is_empty() => self.lines.push(format!("{mnemonic} {all}")),
            _ => self.lines.push(format!("{result} ={class} {mnemonic} {all}")),
        }
        Some(())
    }

    fn finish(mut self, name: &str) -> String {
        self.parameters.extend(self.function.variadic.then(|| "...".into()));
        let returns = self.function.returns.as_ref().map(|abi| type_name(abi) + " ").unwrap_or_default();
        let mut text = format!("export function {returns}${name}({}) {{\n", self.parameters.join(", "));
        let prologue = self.prologue.iter().map(|(result, rest)| format!("{result} {rest}"));
        self.lines.splice(1.min(self.lines.len())..1.min(self.lines.len()), prologue);
        for line in self.lines.iter().flat_map(|lines| lines.lines()) {
            let renamed = |word| self.ends.get(word).filter(|_| line.contains(" phi ")).map_or(word, String::as_str);
            let indent = if line.starts_with('@') { "" } else { "\t" };
            writeln!(text, "{indent}{}", Vec::from_iter(line.split(' ').map(renamed)).join(" ").trim_end())
                .expect("a string grows");
        }
        text + "}\n"
    }
}

/// A module with the two versions as `$before` and `$after`, or else a line that is not understood.
pub fn pair_of_versions(module: &Module, function: &Function, versions: [&Version; 2]) -> Result<String, String> {
    let (mut symbols, mut functions) = (BTreeSet::new(), String::new());
    for (version, name) in versions.into_iter().zip(["before", "after"]) {
        let (prologue, parameters, arguments, pending, lines, block, ends) = Default::default();
        let mut writer =
            Writer { function, symbols: &mut symbols, prologue, parameters, arguments, pending, lines, block, ends };
        version.lines.iter().try_for_each(|line| writer.line(line).ok_or_else(|| line.clone()))?;
        functions += &format!("\n{}", writer.finish(name));
    }
    let calls = function.blocks.iter().flat_map(|block| &block.instructions).filter_map(|own| match &own.kind {
        InstructionKind::Call(call) => {
            Some(call.arguments.iter().map(|own| &own.0).chain(call.result.iter().map(|own| &own.0)))
        }
        _ => None,
    });
    let passed = function.parameters.iter().map(|own| &own.0).chain(&function.returns).chain(calls.flatten());
    let types = passed.filter_map(|abi| match abi {
        AbiType::Aggregate(own) => Some(format!("type {} = align {} {{ {} }}\n", type_name(abi), own.align, own.size)),
        _ => None,
    });
    let is_code = |name: &str| {
        module.functions.iter().any(|own| *own.name == *name)
            || functions.contains(&format!("call {}(", external(name)))
    };
    let data = symbols.iter().filter(|name| !is_code(name)).map(|name| {
        let size =
            module.data.iter().find(|own| *own.name == *name.trim_matches('"')).map_or(EXTERNAL_BYTES, |own| own.size);
        format!("export data {} = {{ z {size} }}\n", external(name))
    });
    Ok(BTreeSet::from_iter(types).into_iter().chain(data).collect::<String>() + &functions)
}

impl Version {
    /// QBE prints these to six decimal places.
    pub fn floats(&self) -> BTreeSet<&str> {
        let words = self.lines.iter().flat_map(|line| line.split([' ', ',']));
        words.filter(|word| word.starts_with("s_") || word.starts_with("d_")).collect()
    }
}
