//! The machines that a program can be for, as data.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub architecture: Architecture,
    pub system: System,
}

/// In the order that `libc/prelude/prelude.h` states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Architecture {
    Amd64,
    Arm64,
    Rv64,
    Arm,
    Rv32,
    I386,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum System {
    Linux,
    Apple,
    /// There is none, so the program itself talks to devices.
    Bare,
}

/// The machines of one family agree on what IEEE 754 and C leave open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    X86,
    Arm,
    RiscV,
}

/// Where a `va_list` says which argument is next. qsym keeps them all in memory.
#[derive(Debug, Clone, Copy)]
pub struct ListLayout {
    pub size: u64,
    /// The offset of the next argument's address.
    pub cursor: u64,
    /// The offset and the value of the long which says that no argument is left in a register.
    pub exhausted: Option<(u64, u64)>,
}

#[derive(Debug, Clone, Copy)]
pub struct Facts {
    pub family: Family,
    /// Also those of a `long`, a `size_t` and the least variadic argument.
    pub pointer_bytes: u8,
    /// No variadic argument is more aligned than this.
    pub argument_alignment: u64,
    pub long_double_bits: u32,
    pub list: ListLayout,
}

const fn pointer_list(size: u64) -> ListLayout {
    ListLayout { size, cursor: 0, exhausted: None }
}

/// From the System V ABI of each machine, and from Arm's procedure call standards.
#[rustfmt::skip]
const FACTS: [Facts; 6] = [
    Facts { family: Family::X86, pointer_bytes: 8, argument_alignment: 16, long_double_bits: 80,
            list: ListLayout { size: 24, cursor: 8, exhausted: Some((0, 176 << 32 | 48)) } },
    Facts { family: Family::Arm, pointer_bytes: 8, argument_alignment: 16, long_double_bits: 128,
            list: ListLayout { size: 32, cursor: 0, exhausted: Some((24, 0)) } },
    Facts { family: Family::RiscV, pointer_bytes: 8, argument_alignment: 16, long_double_bits: 128, list: pointer_list(8) },
    Facts { family: Family::Arm, pointer_bytes: 4, argument_alignment: 8, long_double_bits: 64, list: pointer_list(4) },
    Facts { family: Family::RiscV, pointer_bytes: 4, argument_alignment: 8, long_double_bits: 128, list: pointer_list(4) },
    Facts { family: Family::X86, pointer_bytes: 4, argument_alignment: 4, long_double_bits: 80, list: pointer_list(4) },
];
const APPLE: Facts = Facts { long_double_bits: 64, list: pointer_list(8), ..FACTS[Architecture::Arm64 as usize] };

/// The targets of `qbe -t`, each with its triple.
const QBE_NAMES: [(&str, &str); 4] = [
    ("amd64_sysv", "x86_64-linux-gnu"),
    ("arm64", "aarch64-linux-gnu"),
    ("arm64_apple", "arm64-apple-macos11"),
    ("rv64", "riscv64-linux-gnu"),
];
const BIG_ENDIAN: [&str; 10] =
    ["hppa", "m68k", "microblaze", "mips", "or1k", "powerpc", "ppc", "s390", "sparc", "sh4eb"];
const NARROW: [&str; 13] =
    ["avr", "cc65", "cl2000", "cl430", "h8300", "i86", "ia16", "iccavr", "msp430", "rl78", "sdcc", "xc16", "xc8"];
/// The parts of a triple that name a system with other types or another library.
const FOREIGN_SYSTEMS: [&str; 19] = [
    "android",
    "cygwin",
    "dragonfly",
    "freebsd",
    "fuchsia",
    "gnu_ilp32",
    "gnux32",
    "haiku",
    "mingw",
    "msvc",
    "msys",
    "muslx32",
    "netbsd",
    "openbsd",
    "solaris",
    "uefi",
    "w64",
    "win32",
    "windows",
];

/// Why qsym has no such target. It ends a sentence about one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    BigEndian,
    Narrow,
    Unknown,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Refusal::BigEndian => "is big-endian, and qsym has only little-endian targets",
            Refusal::Narrow => "has 16-bit pointers or integers, and qsym has only targets of 32 and 64 bits",
            Refusal::Unknown => "is not one of qsym's targets",
        })
    }
}

/// The triple for one of QBE's names. Any other name is a triple already.
pub fn triple_of(name: &str) -> &str {
    QBE_NAMES.iter().find(|(own, _)| *own == name).map_or(name, |(_, triple)| triple)
}

impl Default for Target {
    fn default() -> Target {
        Target::HOST
    }
}

impl Target {
    pub const AMD64: Target = Target { architecture: Architecture::Amd64, system: System::Linux };
    /// What a program is for unless its build says otherwise.
    pub const HOST: Target = match (cfg!(target_arch = "aarch64"), cfg!(target_vendor = "apple")) {
        (true, true) => Target { architecture: Architecture::Arm64, system: System::Apple },
        (true, false) => Target { architecture: Architecture::Arm64, system: System::Linux },
        (false, _) => Target::AMD64,
    };

    /// Reads a triple, one of QBE's names, or a compiler's name that starts with a triple.
    pub fn named(name: &str) -> Result<Target, Refusal> {
        let parts = Vec::from_iter(triple_of(name).split('-'));
        let starts = |names: &[&str], part: &str| names.iter().any(|name| part.starts_with(name));
        let has = |names: &[&str]| parts[1..].iter().any(|part| starts(names, part));
        let architecture = match parts[0] {
            machine if machine.ends_with("eb") || machine.ends_with("be") || starts(&["armeb", "thumbeb"], machine) => {
                return Err(Refusal::BigEndian);
            }
            "x86_64" | "amd64" => Architecture::Amd64,
            "aarch64" | "arm64" => Architecture::Arm64,
            "riscv64" => Architecture::Rv64,
            "riscv32" | "riscv" => Architecture::Rv32,
            "i386" | "i486" | "i586" | "i686" => Architecture::I386,
            machine if matches!(machine, "arm" | "thumb") || starts(&["armv", "thumbv"], machine) => Architecture::Arm,
            machine if starts(&NARROW, machine) => return Err(Refusal::Narrow),
            machine if starts(&BIG_ENDIAN, machine) && !machine.ends_with("el") && !machine.ends_with("le") => {
                return Err(Refusal::BigEndian);
            }
            _ => return Err(Refusal::Unknown),
        };
        let is_small = matches!(architecture, Architecture::Arm | Architecture::Rv32);
        let system = match architecture {
            _ if has(&FOREIGN_SYSTEMS) => return Err(Refusal::Unknown),
            Architecture::Arm64 if has(&["darwin", "macos"]) => System::Apple,
            _ if has(&["apple", "darwin", "macos"]) => return Err(Refusal::Unknown),
            _ if architecture == Architecture::Amd64 || has(&["linux"]) => System::Linux,
            _ if is_small || has(&["elf", "none", "eabi"]) => System::Bare,
            _ => System::Linux,
        };
        Ok(Target { architecture, system })
    }

    #[inline]
    pub fn facts(self) -> &'static Facts {
        if self.system == System::Apple { &APPLE } else { &FACTS[self.architecture as usize] }
    }

    #[inline]
    pub fn pointer_bytes(self) -> u8 {
        self.facts().pointer_bytes
    }

    #[inline]
    pub fn pointer_bits(self) -> u8 {
        8 * self.pointer_bytes()
    }

    #[inline]
    pub fn is_32_bit(self) -> bool {
        matches!(self.architecture, Architecture::Arm | Architecture::Rv32 | Architecture::I386)
    }

    /// The bits of a count that a shift of a word or a long looks at.
    #[inline]
    pub fn shift_mask(self, width: u8) -> u64 {
        if self.architecture == Architecture::Arm && width == 32 { 0xff } else { u64::from(width) - 1 }
    }

    /// The usual triple.
    pub fn triple(self) -> &'static str {
        match (self.architecture, self.system == System::Bare) {
            _ if self.system == System::Apple => triple_of("arm64_apple"),
            (Architecture::Amd64, _) => triple_of("amd64_sysv"),
            (Architecture::Arm64, false) => triple_of("arm64"),
            (Architecture::Arm64, true) => "aarch64-none-elf",
            (Architecture::Rv64, false) => triple_of("rv64"),
            (Architecture::Rv64, true) => "riscv64-unknown-elf",
            (Architecture::Arm, false) => "arm-linux-gnueabihf",
            (Architecture::Arm, true) => "arm-none-eabi",
            (Architecture::Rv32, false) => "riscv32-linux-gnu",
            (Architecture::Rv32, true) => "riscv32-unknown-elf",
            (Architecture::I386, false) => "i686-linux-gnu",
            (Architecture::I386, true) => "i686-elf",
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.triple())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_target_or_the_reason_for_having_none() {
        for (name, wanted) in [
            ("thumbv7em-none-eabihf", Ok("arm-none-eabi")),
            ("armv7-unknown-linux-musleabihf", Ok("arm-linux-gnueabihf")),
            ("riscv-none-elf", Ok("riscv32-unknown-elf")),
            ("rv64", Ok("riscv64-linux-gnu")),
            ("aarch64-apple-darwin23", Ok("arm64-apple-macos11")),
            ("aarch64_be-linux-gnu", Err(Refusal::BigEndian)),
            ("armebv7r-none-eabi", Err(Refusal::BigEndian)),
            ("powerpc64-linux-gnu", Err(Refusal::BigEndian)),
            ("powerpc64le-linux-gnu", Err(Refusal::Unknown)),
            ("msp430-elf", Err(Refusal::Narrow)),
            ("x86_64-w64-mingw32", Err(Refusal::Unknown)),
            ("", Err(Refusal::Unknown)),
        ] {
            assert_eq!(Target::named(name).map(Target::triple), wanted, "{name}");
        }
    }
}
