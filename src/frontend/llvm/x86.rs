//! The few instructions of x86 that locks have in assembly. A locked one is also a full fence.

use super::assembly::{Operands, unknown};
use super::builder::Builder;
use super::integer::Integer;
use super::item::Translated;
use crate::ir::Manner;

const UPDATES: [&str; 10] = ["cmpxchg", "xchg", "xadd", "add", "sub", "inc", "dec", "and", "or", "xor"];

impl Builder<'_, '_> {
    pub fn x86_instruction(&mut self, mnemonic: &str, words: &[&str], operands: &mut Operands) -> Translated<()> {
        let is_locked = std::mem::take(&mut operands.is_locked);
        match (mnemonic, words) {
            ("rep", [] | ["nop"]) | ("lfence" | "sfence", []) => return Ok(()),
            // To add zero to the stack is only a quicker fence.
            _ if mnemonic == "mfence" || is_locked && matches!(words, ["$$0", place] if place.contains("sp)")) => {
                self.fence(Manner::STRONGEST);
                return Ok(());
            }
            ("sete" | "setz", [target]) => return operands.set(target, operands.get("@ccz", 8)?),
            _ => {}
        }
        let split = UPDATES.iter().find_map(|&stem| Some((stem, mnemonic.strip_prefix(stem)?)));
        let (Some((stem, suffix)), Some(&place)) = (split, words.iter().find(|word| operands.is_in_memory(word)))
        else {
            return unknown();
        };
        let source = words.iter().find(|word| **word != place);
        let width = match (suffix, source) {
            ("b", _) => 8,
            ("w", _) => 16,
            ("l", _) => 32,
            ("q", _) => 64,
            ("", Some(source)) if !source.starts_with("$$") => operands.get(source, 64)?.width,
            _ => return unknown(),
        };
        // Without the prefix, another processor may come between its read and its write.
        if !is_locked && stem != "xchg" {
            return unknown();
        }
        let value = source.map_or(Ok(Integer::constant(width, 1)), |source| operands.get(source, width))?;
        let (address, value) = (self.assembly_address(operands, place)?, self.resize(&value, width, true));
        self.fence(Manner::STRONGEST);
        let is_zero = if stem == "cmpxchg" {
            let expected = self.resize(&operands.get("ax", width)?, width, false).value();
            let (old, succeeds) =
                self.compare_exchange(&address, [&expected, &value.value()], [Manner::STRONGEST; 2], false)?;
            operands.set("ax", Integer::of(&old)?)?;
            succeeds
        } else {
            let name = match stem {
                "xadd" | "inc" => "add",
                "dec" => "sub",
                other => other,
            };
            let old =
                Integer::of(&self.read_modify_write(name, &address, value.clone().value(), Manner::STRONGEST)?)?;
            let new = if name == "xchg" { value } else { self.arithmetic(name, &old, &value)? };
            source.filter(|_| matches!(stem, "xchg" | "xadd")).map_or(Ok(()), |source| operands.set(source, old))?;
            self.compare("eq", &new, &Integer::constant(width, 0))?
        };
        self.fence(Manner::STRONGEST);
        let flag = Integer { width: 1, limbs: vec![is_zero] };
        ["@ccz", "@cce"].into_iter().try_for_each(|name| operands.set(name, flag.clone()))
    }
}
