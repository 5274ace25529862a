//! Tells a build for amd64 from one for a machine that qsym lacks.

use super::flag::Flag;
use super::table::lists;
use crate::error::Error;

/// How the triples of other machines start.
const MACHINES: &str = "aarch64* alpha* amdgcn arc* arm* avr* bfin bpf* cris csky h8300 hexagon hppa* i386 i486 i586 \
    i686 ia64 loongarch* m32* m68k microblaze* mingw32 mips* msp430 nds32* nios2 nvptx* or1k powerpc* ppc* pru riscv* \
    rl78 rx s390* sh sh4* sparc* thumb* tricore v850 wasm* xtensa*";
/// Compilers that make no code for amd64's System V ABI.
const FOREIGN_COMPILERS: &str =
    "armcc armclang cl clang-cl cc65 cl2000 cl430 cl6x emcc iccarm iccavr sdcc tiarmclang xc8* xc16* xc32*";
/// The parts of a triple that name a system with other types or another library than Linux has.
const FOREIGN_SYSTEMS: &str = "android* apple cygwin darwin* dragonfly* freebsd* fuchsia haiku macos* mingw* msvc msys \
    netbsd* openbsd* solaris* uefi w64 win32 windows";
/// Flags that only the compilers of other machines have.
const FOREIGN_FLAGS: &str = "-marm -mthumb* -mfloat-abi=* -mfpu=* -mmcu=* -mbig-endian -mlongcalls -miamcu -mabi=ms \
    -mabi=aapcs* -mabi=ilp32* -mabi=lp64* -march=arm* -march=rv32* -march=rv64* -march=mips* -mcpu=arm* -mcpu=cortex* \
    -mcpu=neoverse* -mcpu=apple* -mcpu=power* -mcpu=sifive*";

pub fn refusal(target: &str) -> Error {
    Error::with_help(
        format!("the build is for {target}, and qsym has only amd64 with Linux's types and library"),
        "types have other sizes and signs there; to check the code as amd64 runs it, configure a build for that",
    )
}

pub fn is_amd64(triple: &str) -> bool {
    let mut parts = triple.split('-');
    let is_foreign = |part: &str| part.ends_with("x32") || lists(FOREIGN_SYSTEMS, part);
    matches!(parts.next(), Some("x86_64" | "amd64")) && !parts.any(is_foreign)
}

/// Whether the name of a compiler, or of the folder that it is installed in, shows another machine.
pub fn is_foreign_name(name: &str) -> bool {
    let machine = name.split_once('-').map(|(machine, _)| machine).unwrap_or_default();
    lists(FOREIGN_COMPILERS, name) || lists(MACHINES, machine) || is_amd64(machine) && !is_amd64(name)
}

/// Refuses flags that choose another machine.
pub fn check_flags(flags: &[Flag]) -> Result<(), Error> {
    let last = |names: &str| flags.iter().rfind(|flag| lists(names, &flag.name));
    let triple = last("-target -triple").filter(|flag| !is_amd64(flag.value()));
    let machine = flags.iter().find(|flag| flag.name == "-arch" && !is_amd64(flag.value()));
    let width = last("-m16 -m32 -mx32 -m64").filter(|flag| flag.name != "-m64");
    match triple.or(machine).or(width).or(last(FOREIGN_FLAGS)) {
        Some(Flag { value: Some(target), .. }) => Err(refusal(&format!("`{target}`"))),
        Some(flag) => Err(refusal(&format!("the machine of `{flag}`"))),
        None => Ok(()),
    }
}
