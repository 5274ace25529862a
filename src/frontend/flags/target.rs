//! The machine that a build is for, from its compiler's name and its flags.

use super::flag::Flag;
use super::table::lists;
use crate::error::Error;
use crate::target::{Architecture, Family, Refusal, System, Target, triple_of};

/// The name of the flag that stands for a build's cross compiler. No word of a command can spell it with a value.
pub const CROSS_COMPILER: &str = "cross compiler";

/// How the triples of other machines than amd64 start.
const MACHINES: &str = "aarch64* alpha* amdgcn arc* arm* avr* bfin bpf* cris csky h8300 hexagon hppa* i386 i486 i586 \
    i686 ia64 loongarch* m32* m68k microblaze* mingw32 mips* msp430 nds32* nios2 nvptx* or1k powerpc* ppc* pru riscv* \
    rl78 rx s390* sh sh4* sparc* thumb* tricore v850 wasm* xtensa*";
/// Compilers with flags or targets of their own.
const FOREIGN_COMPILERS: &str =
    "armcc armclang cl clang-cl cc65 cl2000 cl430 cl6x emcc iccarm iccavr sdcc tiarmclang xc8* xc16* xc32*";
/// Flags for a machine or an ABI that qsym lacks, each list with the reason.
const REFUSED_FLAGS: [(&str, Refusal); 3] = [
    ("-mbig-endian -mbe8 -mbe32 -EB", Refusal::BigEndian),
    ("-mmcu=*", Refusal::Narrow),
    (
        "-mlongcalls -miamcu -mabi=ms -mabi=ilp32e -mabi=apcs-gnu -mabi=atpcs -march=mips* -mcpu=power*",
        Refusal::Unknown,
    ),
];
const ARM_FLAGS: &str = "-marm -mthumb* -mfloat-abi=* -mfpu=* -mabi=aapcs* -mcpu=cortex-m* -mcpu=arm*";
/// These may be for 32 or 64 bits, so they choose no target.
const ANY_ARM_FLAGS: &str = "-march=arm* -mcpu=cortex* -mcpu=neoverse* -mcpu=apple*";

pub fn refusal(target: &str, why: Refusal) -> Error {
    Error::with_help(
        format!("the build is for {target}, which {why}"),
        "the targets are amd64, i386, arm64, 32-bit ARM, rv64 and rv32, on Linux or with no system, and arm64 on macOS",
    )
}

pub fn named_target(name: &str) -> Result<Target, Error> {
    Target::named(name).map_err(|why| refusal(&format!("`{name}`"), why))
}

/// The triple that a compiler's name starts with, or that names the folder which it is installed in.
pub fn triple_in_name(name: &str) -> Result<Option<&str>, Error> {
    let refuse = |why| refusal(&format!("the machine of `{name}`"), why);
    if lists(FOREIGN_COMPILERS, name) {
        return Err(refuse(Target::named(name).err().unwrap_or(Refusal::Unknown)));
    }
    let Some((start, last)) = name.rsplit_once('-') else { return Ok(None) };
    if !lists(MACHINES, first_part(name)) && !lists("x86_64 amd64", first_part(name)) {
        return Ok(None);
    }
    Target::named(name).map_err(refuse)?;
    Ok(Some(if lists("eabi* elf gnu* musl*", last) { name } else { start }))
}

fn first_part(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

/// The target, and the triple that makes clang compile for it.
pub fn choose(flags: &[Flag]) -> Result<(Target, String), Error> {
    let last = |names: &str| flags.iter().rfind(|flag| lists(names, &flag.name));
    let refuse = |flag: &Flag, why| refusal(&format!("the machine of `{flag}`"), why);
    if let Some((flag, why)) = REFUSED_FLAGS.iter().find_map(|&(names, why)| Some((last(names)?, why))) {
        return Err(refuse(flag, why));
    }
    let stated = last("-target -triple").map(|flag| triple_of(flag.value()));
    let implied = match last("-arch").map(Flag::value) {
        Some("arm64") => triple_of("arm64_apple"),
        Some(machine) => machine,
        None if last(ARM_FLAGS).is_some() => "arm-none-eabi",
        None if last("-march=rv* -mabi=ilp32* -mabi=lp64f -mabi=lp64d").is_some() => "riscv64-unknown-elf",
        None => Target::HOST.triple(),
    };
    let triple = stated.unwrap_or(implied);
    let named = named_target(triple)?;
    // One compiler serves both widths of its family.
    let width = last(if named.facts().family == Family::RiscV { "-march=rv* -mabi=*" } else { "-m16 -m32 -mx32 -m64" });
    let architecture = match (named.facts().family, width) {
        (_, None) => named.architecture,
        (Family::RiscV, Some(flag)) if flag.name.contains("32") => Architecture::Rv32,
        (Family::RiscV, Some(_)) => Architecture::Rv64,
        (_, Some(flag)) if flag.name == "-m16" => return Err(refuse(flag, Refusal::Narrow)),
        (Family::X86, Some(flag)) if flag.name == "-m32" => Architecture::I386,
        (Family::X86, Some(flag)) if flag.name == "-m64" => Architecture::Amd64,
        (Family::Arm, Some(flag)) if flag.name == format!("-m{}", named.pointer_bits()) => named.architecture,
        (_, Some(flag)) => return Err(refuse(flag, Refusal::Unknown)),
    };
    let misfit = match architecture {
        Architecture::Arm | Architecture::Rv32 | Architecture::Rv64 => None,
        Architecture::Arm64 => last("-mabi=ilp32"),
        Architecture::Amd64 | Architecture::I386 => last(ARM_FLAGS).or(last(ANY_ARM_FLAGS)).or(last("-mcpu=sifive*")),
    };
    if let Some(flag) = misfit {
        return Err(refuse(flag, Refusal::Unknown));
    }
    let target = if architecture == Architecture::Amd64 { Target::AMD64 } else { Target { architecture, ..named } };
    // clang would take a bare machine for one with no system, and knows none of the names that gcc has for RISC-V.
    let is_clangs = target == named && triple.contains('-') && named.facts().family != Family::RiscV
        || named.system == System::Bare && architecture == Architecture::Arm;
    let rest = if triple.contains('-') { "" } else { "-none-eabi" };
    Ok((target, if is_clangs { format!("{triple}{rest}") } else { target.triple().into() }))
}

/// What gcc does unasked for a machine with no system, and clang does not.
pub fn defaults_of_gcc(target: Target) -> Vec<Flag> {
    let mut flags = Vec::new();
    if target.system == System::Bare && target.is_32_bit() {
        for (name, spelling) in [("__INT32_TYPE__", "long int"), ("__UINT32_TYPE__", "long unsigned int")] {
            flags.extend([Flag::with_value("-U", name), Flag::with_value("-D", format!("{name}={spelling}"))]);
        }
        flags.extend((target.architecture == Architecture::Arm).then(|| Flag::plain("-fshort-enums")));
    }
    flags
}
