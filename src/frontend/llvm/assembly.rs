//! Inline assembly: its operands, and its lines in turn. `mnemonics` knows what each instruction does.

use rustc_hash::FxHashMap;

use super::builder::{Builder, Operand, Value};
use super::instruction::void;
use super::integer::Integer;
use super::item::{Item, Translated, text};
use super::types::Type;

/// The operands of one statement of assembly, as its instructions have left them.
#[derive(Default)]
pub struct Operands {
    /// By their numbers, or by the names of registers.
    values: FxHashMap<String, Integer>,
    /// The address of each that is in memory.
    addresses: FxHashMap<String, Operand>,
    /// The bits of each output in a register.
    widths: FxHashMap<String, u32>,
    /// The operand that each constraint such as `{ax}` puts in its register.
    registers: FxHashMap<String, String>,
    /// Whether x86's `lock` has come before the next instruction.
    pub is_locked: bool,
}

pub fn unknown<T>() -> Translated<T> {
    Err("inline assembly".into())
}

/// `$1`, `${1}` and `${1:w}` are all `1`.
fn name_of(word: &str) -> &str {
    match word.strip_prefix('$') {
        Some(number) => number.trim_matches(['{', '}']).split(':').next().unwrap_or(number),
        None => word,
    }
}

fn literal(word: &str) -> Option<u64> {
    let word = word.trim_start_matches(['#', '$']);
    let (magnitude, is_negative) = word.strip_prefix('-').map_or((word, false), |rest| (rest, true));
    let value =
        magnitude.strip_prefix("0x").map_or_else(|| magnitude.parse(), |digits| u64::from_str_radix(digits, 16));
    value.ok().map(|value| if is_negative { value.wrapping_neg() } else { value })
}

impl Operands {
    fn key<'w>(&'w self, word: &'w str) -> &'w str {
        self.registers.get(word).map_or(name_of(word), String::as_str)
    }

    /// `width` is that of a number in the text.
    pub fn get(&self, word: &str, width: u32) -> Translated<Integer> {
        let is_operand = word.starts_with('$') && !word.starts_with("$$");
        match self.values.get(self.key(word)) {
            Some(value) if is_operand || literal(word).is_none() => Ok(value.clone()),
            _ if matches!(word, "zero" | "x0" | "xzr" | "wzr") => Ok(Integer::constant(width, 0)),
            _ => literal(word).filter(|_| !is_operand).map_or_else(unknown, |bits| Ok(Integer::constant(width, bits))),
        }
    }

    /// A register that the compiler does not know to change may hold anything of the function's.
    pub fn set(&mut self, word: &str, value: Integer) -> Translated<()> {
        if matches!(word, "sp" | "pc" | "lr" | "ra" | "fp" | "gp" | "tp") || self.is_in_memory(word) {
            return unknown();
        }
        if !matches!(word, "zero" | "xzr" | "wzr") {
            self.values.insert(self.key(word).into(), value);
        }
        Ok(())
    }

    pub fn is_in_memory(&self, word: &str) -> bool {
        word.ends_with([')', ']']) || self.addresses.contains_key(name_of(word))
    }
}

impl<'s> Builder<'_, 's> {
    /// The address in `$1`, `[$1]`, `($1)` or `0($1)`.
    pub fn assembly_address(&mut self, operands: &Operands, word: &str) -> Translated<Operand> {
        if let Some(address) = operands.addresses.get(name_of(word)) {
            return Ok(address.clone());
        }
        let inner =
            word.trim_start_matches('0').strip_prefix(['[', '(']).and_then(|rest| rest.strip_suffix([']', ')']));
        let address = operands.get(inner.map_or_else(unknown, Ok)?.trim(), 64)?;
        Ok(self.resize(&address, 64, false).limbs.remove(0))
    }

    /// Empty assembly only keeps the compiler from optimising. An output that is tied to an input starts with its value.
    pub fn assembly(&mut self, items: &[Item<'s>], result: &Type) -> Translated<Value<'s>> {
        let start = items.iter().position(|item| matches!(item, Item::Text(_))).map_or_else(unknown, Ok)?;
        let [Item::Text(code), Item::Text(constraints), Item::Group(_, list), ..] = &items[start..] else {
            return unknown();
        };
        let constraints = Vec::from_iter(constraints.split(',').filter(|own| !own.is_empty() && !own.starts_with('~')));
        let returned = self.module.types.scalars(result)?;
        let (mut operands, mut arguments, mut outputs) = (Operands::default(), list.iter(), Vec::new());
        for (number, constraint) in constraints.iter().enumerate() {
            let name = constraint.parse::<usize>().unwrap_or(number).to_string();
            if let Some((_, register)) = constraint.trim_end_matches('}').split_once('{') {
                let earlier = operands.registers.entry(register.into()).or_insert(name.clone()).clone();
                operands.registers.insert(format!("${name}"), earlier);
            }
            let name = operands.key(&format!("${name}")).to_owned();
            // An output in a register is part of the result, and each other constraint has an argument.
            if constraint.starts_with('=') && !constraint.contains('*') {
                let (_, of) = returned.get(outputs.len()).map_or_else(unknown, Ok)?;
                operands.widths.insert(name.clone(), of.width()?);
                outputs.push((name, of));
                continue;
            }
            let argument = arguments.next().map_or_else(unknown, Ok)?;
            let value = self.typed(argument)?;
            if constraint.contains('*') {
                operands.addresses.insert(name, value.only()?.clone());
            } else if let Some(address) = operands.addresses.get(&name) {
                self.store(&value, address)?;
            } else if value.of.parts().is_none() {
                let bits = self.bits(&value)?;
                operands.registers.extend(constraint.parse::<usize>().map(|_| (format!("${number}"), name.clone())));
                operands.values.insert(name, bits);
            }
        }
        for line in text(code).to_lowercase().split(['\n', ';']).map(str::trim).filter(|line| !line.is_empty()) {
            operands.is_locked |= line.starts_with("lock");
            let line = line.strip_prefix("lock").unwrap_or(line).trim_start();
            let (mnemonic, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            let words = Vec::from_iter(rest.split(',').map(str::trim).filter(|word| !word.is_empty()));
            self.mnemonic(mnemonic, &words, &mut operands)?;
        }
        let mut parts = Vec::new();
        for (name, of) in outputs {
            let bits = self.resize(operands.values.get(&name).map_or_else(unknown, Ok)?, operands.widths[&name], false);
            parts.extend(self.with_type(bits, of)?.parts);
        }
        if *result == Type::Void { Ok(void()) } else { self.fitted(result, parts).or_else(|_| unknown()) }
    }
}
