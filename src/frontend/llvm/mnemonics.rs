//! The instructions that CMSIS and the usual headers for RISC-V have in assembly, and the intrinsics that stand for them.

use super::assembly::{Operands, unknown};
use super::builder::{Builder, Operand, Value, ZERO};
use super::instruction::void;
use super::integer::Integer;
use super::item::{Translated, malformed};
use super::types::Type;
use crate::ir::Manner;
use crate::target::{Family, System};

/// qsym keeps no time and no caches.
const IDLE: [&str; 11] = ["", "nop", "isb", "sev", "sevl", "yield", "pld", "fence.i", "pause", ".syntax", ".align"];
const CSR_NUMBERS: [(u64, &str); 6] =
    [(0x300, "mstatus"), (0x304, "mie"), (0x305, "mtvec"), (0x340, "mscratch"), (0x341, "mepc"), (0xf14, "mhartid")];

/// The bits that the end of a mnemonic such as `ldrexb` states.
fn width_of(suffix: &str) -> Translated<u32> {
    match suffix {
        "b" => Ok(8),
        "h" => Ok(16),
        "" | ".w" => Ok(32),
        ".d" => Ok(64),
        _ => unknown(),
    }
}

impl<'s> Builder<'_, 's> {
    fn word_bits(&self) -> u32 {
        self.module.types.target.pointer_bits().into()
    }

    /// A function of `libc/firmware.rs`, which takes and gives longs.
    fn call_processor(&mut self, name: &str, arguments: &[&Operand]) -> Translated<Integer> {
        let long = Type::Integer(64);
        let arguments = Vec::from_iter(arguments.iter().map(|&own| Value::new(long.clone(), vec![own.clone()])));
        let result = self.call_library(&format!("__qsym_{name}"), &long, &arguments)?;
        Ok(self.resize(&Integer::of(&result)?, self.word_bits(), false))
    }

    fn read_special(&mut self, name: &str) -> Translated<Integer> {
        self.call_processor("read_special", &[&self.text_constant(name)])
    }

    fn write_special(&mut self, name: &str, value: &Integer) -> Translated<()> {
        let value = self.resize(value, 64, false);
        self.call_processor("write_special", &[&self.text_constant(name), &value.limbs[0]]).map(drop)
    }

    /// Sets or clears these bits, and gives the old value.
    fn change_special(&mut self, name: &str, bits: &Integer, sets: bool) -> Translated<Integer> {
        let (old, bits) = (self.read_special(name)?, self.resize(bits, self.word_bits(), false));
        let mut new = self.arithmetic("or", &old, &bits)?;
        if !sets {
            new = self.arithmetic("xor", &new, &bits)?;
        }
        self.write_special(name, &new).map(|()| old)
    }

    fn load_exclusive(&mut self, address: &Operand, width: u32) -> Translated<Integer> {
        self.call_processor("claim_monitor", &[&Operand::Bits(1)])?;
        Integer::of(&self.in_manner(Manner::VOLATILE, |own| own.load(&Type::Integer(width), address))?)
    }

    /// Gives 0 if it has stored, and otherwise 1.
    fn store_exclusive(&mut self, address: &Operand, value: &Integer, width: u32) -> Translated<Integer> {
        let (succeeds, value) =
            (self.call_processor("is_store_exclusive", &[address])?, self.resize(value, width, false));
        let [store, next] = [(); 2].map(|()| self.new_label());
        self.line(format_args!("jnz {}, {store}, {next}", succeeds.limbs[0]));
        self.begin_block(store);
        self.in_manner(Manner::VOLATILE | Manner::INDIVISIBLE, |own| own.store(&value.value(), address))?;
        self.begin_block(next);
        self.with_constant("xor", &succeeds, 1)
    }

    /// Does one instruction.
    pub fn mnemonic(&mut self, mnemonic: &str, words: &[&str], operands: &mut Operands) -> Translated<()> {
        let target = self.module.types.target;
        let result = match (target.facts().family, mnemonic, words) {
            (Family::Arm, "dmb" | "dsb", _) | (Family::RiscV, "fence", _) => {
                self.fence(Manner::STRONGEST);
                None
            }
            (_, idle, _) if IDLE.contains(&idle) || idle.starts_with(['@', '#']) => None,
            (Family::Arm | Family::RiscV, "wfi" | "wfe", []) => self.call_processor("wait", &[]).map(|_| None)?,
            // Without a debugger, these end in the handler for faults.
            (Family::Arm, "bkpt" | "udf" | "brk", _) | (Family::RiscV, "ebreak" | "unimp", _) => {
                self.call_library("abort", &Type::Void, &[]).map(|_| None)?
            }
            (Family::Arm, "mov" | "movs", [_, source]) | (Family::RiscV, "mv" | "li", [_, source]) => {
                Some(if *source == "sp" { self.read_special("sp")? } else { operands.get(source, self.word_bits())? })
            }
            (Family::Arm, ..) => self.arm_instruction(mnemonic, words, operands)?,
            (Family::RiscV, ..) => self.risc_v_instruction(mnemonic, words, operands)?,
            (Family::X86, "cli" | "sti", []) if target.system == System::Bare => {
                self.write_special("primask", &Integer::constant(32, (mnemonic == "cli").into())).map(|()| None)?
            }
            (Family::X86, ..) => return self.x86_instruction(mnemonic, words, operands),
        };
        result.map_or(Ok(()), |value| operands.set(words[0], value))
    }

    /// Gives what it leaves in its first operand.
    fn arm_instruction(&mut self, mnemonic: &str, words: &[&str], operands: &Operands) -> Translated<Option<Integer>> {
        let word = self.word_bits();
        let suffix = |starts: &[&str]| starts.iter().find_map(|start| width_of(mnemonic.strip_prefix(start)?).ok());
        let integer = |own: &mut Self, name: &str, arguments: &[Integer]| {
            Ok::<_, String>(Integer { width: arguments[0].width, limbs: own.integer_intrinsic(name, arguments)? })
        };
        Ok(Some(match (mnemonic, words) {
            ("cpsid" | "cpsie", [flags]) => {
                let masks = Integer::constant(word, (mnemonic == "cpsid").into());
                let mut named = [('i', "primask"), ('f', "faultmask")].into_iter().filter(|own| flags.contains(own.0));
                return named.try_for_each(|(_, name)| self.write_special(name, &masks)).map(|()| None);
            }
            ("mrs" | "vmrs", [_, name]) => self.read_special(name.trim_end_matches("_max"))?,
            ("msr", [name @ ("daifset" | "daifclr"), bits]) => {
                let bits = self.with_constant("shl", &operands.get(bits, word)?, 6)?;
                return self.change_special("daif", &bits, *name == "daifset").map(|_| None);
            }
            // It only ever masks more, and zero masks nothing.
            ("msr", ["basepri_max", value]) => {
                let (new, old) =
                    (self.with_constant("and", &operands.get(value, word)?, 0xff)?, self.read_special("basepri")?);
                let less = [self.with_constant("sub", &new, 1)?, self.with_constant("sub", &old, 1)?];
                let least = integer(self, "umin", &less)?;
                let kept = self.with_constant("add", &least, 1)?;
                return self.write_special("basepri", &kept).map(|()| None);
            }
            ("msr" | "vmsr", [name, value]) => {
                return self.write_special(name, &operands.get(value, word)?).map(|()| None);
            }
            ("clrex", []) => return self.call_processor("claim_monitor", &[&ZERO]).map(|_| None),
            (_, [_, place]) if let Some(width) = suffix(&["ldrex", "ldaex"]) => {
                let address = self.assembly_address(operands, place)?;
                self.load_exclusive(&address, width)?
            }
            (_, [_, value, place]) if let Some(width) = suffix(&["strex", "stlex"]) => {
                let address = self.assembly_address(operands, place)?;
                self.store_exclusive(&address, &operands.get(value, word)?, width)?
            }
            (_, [_, place])
                if word == 32
                    && let Some(width) = suffix(&["lda"]) =>
            {
                let address = self.assembly_address(operands, place)?;
                Integer::of(&self.in_manner(Manner::VOLATILE, |own| own.load(&Type::Integer(width), &address))?)?
            }
            (_, [value, place])
                if word == 32
                    && let Some(width) = suffix(&["stl"]) =>
            {
                let address = self.assembly_address(operands, place)?;
                let value = self.resize(&operands.get(value, word)?, width, false).value();
                return self.in_manner(Manner::VOLATILE, |own| own.store(&value, &address)).map(|()| None);
            }
            ("rev" | "rev16" | "revsh" | "rbit" | "clz", [_, source]) if word == 32 => {
                let source = self.resize(&operands.get(source, word)?, word, false);
                let name = match mnemonic {
                    "clz" => return integer(self, "ctlz", &[source, Integer::constant(1, 0)]).map(Some),
                    "rbit" => "bitreverse",
                    _ => "bswap",
                };
                let reversed = integer(self, name, &[source])?;
                match mnemonic {
                    "rev16" => integer(self, "fshl", &[reversed.clone(), reversed, Integer::constant(word, 16)])?,
                    "revsh" => self.with_constant("ashr", &reversed, 16)?,
                    _ => reversed,
                }
            }
            ("ssat" | "usat", [_, bits, source]) => {
                self.saturated(&operands.get(source, word)?, &operands.get(bits, word)?, mnemonic == "ssat")?
            }
            _ => return unknown(),
        }))
    }

    /// A signed word, held to the range of an integer of so many bits.
    fn saturated(&mut self, value: &Integer, bits: &Integer, is_signed: bool) -> Translated<Integer> {
        let [Operand::Bits(bits @ ..=32)] = bits.limbs[..] else { return unknown() };
        let greatest = (1u64 << bits.saturating_sub(is_signed.into()).min(31)) - 1;
        let mut held = self.resize(value, 32, true);
        for (name, limit) in [("smin", greatest), ("smax", if is_signed { !greatest } else { 0 })] {
            held.limbs = self.integer_intrinsic(name, &[held.clone(), Integer::constant(32, limit)])?;
        }
        Ok(held)
    }

    fn risc_v_instruction(
        &mut self,
        mnemonic: &str,
        words: &[&str],
        operands: &Operands,
    ) -> Translated<Option<Integer>> {
        let word = self.word_bits();
        let mnemonic = [".aqrl", ".aq", ".rl"].iter().find_map(|end| mnemonic.strip_suffix(end)).unwrap_or(mnemonic);
        let register = |name: &str| match operands.get(name, word).map(|number| number.limbs).as_deref() {
            Ok(&[Operand::Bits(number)]) => Ok(CSR_NUMBERS
                .iter()
                .find(|own| own.0 == number)
                .map_or(format!("csr {number:#x}"), |own| own.1.into())),
            Ok(_) => unknown(),
            Err(_) => Ok(name.to_owned()),
        };
        let (stem, suffix) = mnemonic.split_at(mnemonic.find('.').unwrap_or(mnemonic.len()));
        let loaded = match (stem.strip_suffix('i').filter(|_| stem.starts_with("csr")).unwrap_or(stem), words) {
            ("csrr", [_, name]) => self.read_special(&register(name)?)?,
            ("rdcycle" | "rdcycleh" | "rdtime" | "rdtimeh" | "rdinstret", [_]) => self.read_special(&stem[2..])?,
            ("csrw", [name, value]) => {
                return self.write_special(&register(name)?, &operands.get(value, word)?).map(|()| None);
            }
            (change @ ("csrs" | "csrc"), [name, bits]) => {
                return self
                    .change_special(&register(name)?, &operands.get(bits, word)?, change == "csrs")
                    .map(|_| None);
            }
            (change @ ("csrrs" | "csrrc"), [_, name, bits]) => {
                self.change_special(&register(name)?, &operands.get(bits, word)?, change == "csrrs")?
            }
            ("csrrw", [_, name, value]) => {
                let old = self.read_special(&register(name)?)?;
                self.write_special(&register(name)?, &operands.get(value, word)?).map(|()| old)?
            }
            ("lr", [_, place]) => {
                let address = self.assembly_address(operands, place)?;
                self.load_exclusive(&address, width_of(suffix)?)?
            }
            ("sc", [_, value, place]) => {
                let address = self.assembly_address(operands, place)?;
                self.store_exclusive(&address, &operands.get(value, word)?, width_of(suffix)?)?
            }
            (_, [_, value, place]) if let Some(operation) = stem.strip_prefix("amo") => {
                let address = self.assembly_address(operands, place)?;
                let operand = self.resize(&operands.get(value, word)?, width_of(suffix)?, true).value();
                let name = match operation {
                    "swap" => "xchg",
                    "maxu" => "umax",
                    "minu" => "umin",
                    other => other,
                };
                Integer::of(&self.read_modify_write(name, &address, operand, Manner::VOLATILE | Manner::STRONGEST)?)?
            }
            _ => return unknown(),
        };
        Ok(Some(self.resize(&loaded, word, true)))
    }

    /// `name` is what follows `llvm.arm.` or `llvm.aarch64.`.
    pub fn arm_intrinsic(&mut self, name: &str, result: &Type, arguments: &[Value<'s>]) -> Translated<Value<'s>> {
        let stem = name.split('.').next().unwrap_or(name);
        let value = match (stem, arguments) {
            // The hints with these numbers are `wfe` and `wfi`.
            ("hint", [hint]) if matches!(hint.only()?, Operand::Bits(2 | 3)) => self.call_processor("wait", &[])?,
            ("hint" | "dmb" | "dsb" | "isb", _) => return Ok(void()),
            ("clrex", []) => self.call_processor("claim_monitor", &[&ZERO])?,
            ("ldrex" | "ldaex", [address]) => self.load_exclusive(address.only()?, self.exclusive_width(address)?)?,
            ("strex" | "stlex", [value, address]) => {
                self.store_exclusive(address.only()?, &Integer::of(value)?, self.exclusive_width(address)?)?
            }
            ("ssat" | "usat", [value, bits]) => {
                self.saturated(&Integer::of(value)?, &Integer::of(bits)?, stem == "ssat")?
            }
            ("get", []) if name == "get.fpscr" => self.read_special("fpscr")?,
            ("set", [value]) if name == "set.fpscr" => {
                return self.write_special("fpscr", &Integer::of(value)?).map(|()| void());
            }
            _ => return Err(format!("`llvm.arm.{name}`")),
        };
        match result {
            Type::Void => Ok(void()),
            _ => Ok(Value::new(result.clone(), self.resize(&value, result.width()?, false).limbs)),
        }
    }

    fn exclusive_width(&self, address: &Value) -> Translated<u32> {
        address.known_target().of.map_or_else(malformed, |of| Ok(8 * self.module.types.stored_bytes(&of) as u32))
    }
}
