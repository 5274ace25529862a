//! The C that a list of flags asks for, once later flags have undone earlier ones.

use std::collections::BTreeSet;
use std::path::Path;

use super::flag::Flag;
use super::table::{Effect, effect, lists};
use super::target::{self, CROSS_COMPILER};
use crate::error::Error;
use crate::target::{Architecture, System, Target};

/// Switches that qsym does not pass on, each with the macro that gcc defines for it.
const SWITCH_MACROS: [(&str, &str); 14] = [
    ("-fexceptions", "__EXCEPTIONS"),
    ("-fstack-protector", "__SSP__"),
    ("-fstack-protector-all", "__SSP_ALL__=2"),
    ("-fstack-protector-strong", "__SSP_STRONG__=3"),
    ("-fstack-protector-explicit", "__SSP_EXPLICIT__=4"),
    ("-ffast-math", "__FAST_MATH__"),
    ("-ffinite-math-only", "__FINITE_MATH_ONLY__"),
    ("-fno-math-errno", "__NO_MATH_ERRNO__"),
    ("-fassociative-math", "__ASSOCIATIVE_MATH__"),
    ("-freciprocal-math", "__RECIPROCAL_MATH__"),
    ("-fno-signed-zeros", "__NO_SIGNED_ZEROS__"),
    ("-fno-trapping-math", "__NO_TRAPPING_MATH__"),
    ("-frounding-math", "__ROUNDING_MATH__"),
    ("-fsignaling-nans", "__SUPPORT_SNAN__"),
];
/// Switches that stand for more. A flag that names one of those wins wherever it stands.
const IMPLIED: [(&str, &[&str]); 2] = [
    ("-ffast-math", &["-funsafe-math-optimizations", "-ffinite-math-only", "-fno-math-errno"]),
    (
        "-funsafe-math-optimizations",
        &["-fassociative-math", "-freciprocal-math", "-fno-signed-zeros", "-fno-trapping-math"],
    ),
];
/// The names of each sanitizer, with its macro and its name for `__has_feature`.
const SANITIZERS: [(&str, Option<&str>, &str); 6] = [
    ("address kernel-address", Some("__SANITIZE_ADDRESS__"), "address_sanitizer"),
    ("hwaddress kernel-hwaddress", Some("__SANITIZE_HWADDRESS__"), "hwaddress_sanitizer"),
    ("thread", Some("__SANITIZE_THREAD__"), "thread_sanitizer"),
    ("memory kernel-memory", None, "memory_sanitizer"),
    ("leak", None, "leak_sanitizer"),
    ("undefined", None, "undefined_behavior_sanitizer"),
];

/// What a signed overflow does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Overflow {
    #[default]
    Undefined,
    Wraps,
    Traps,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Dialect {
    pub target: Target,
    /// What clang calls the target.
    pub triple: String,
    /// The gcc for another machine that the build names, and the flags with which it chooses among its libraries.
    pub cross_compiler: Option<String>,
    pub specs: Vec<String>,
    /// Whether floats are computed in x87's wider registers, as they are on i386 unless a flag says otherwise.
    pub has_excess_precision: bool,
    /// The flags for a compiler, in order. The macros of those that are dropped come first.
    pub kept: Vec<(Flag, Effect)>,
    pub overflow: Overflow,
    pub wraps_pointers: bool,
    /// The flags that may change any program, and that qsym cannot follow.
    pub unknown: Vec<Flag>,
    /// Those that change only a program which computes with floats.
    pub loose_floats: Vec<Flag>,
}

impl Dialect {
    /// For a file that comes after all of another's text.
    pub fn including(&self, first: &Path) -> Dialect {
        let mut own = self.clone();
        own.kept.push((Flag::with_value("-include", first.to_string_lossy()), Effect::Preprocessor));
        own
    }

    /// `directory` is where the compiler will run.
    pub fn new(flags: &[Flag], directory: &Path) -> Result<Dialect, Error> {
        let (target, triple) = target::choose(flags)?;
        let cross_compiler = flags.iter().find(|flag| flag.name == CROSS_COMPILER).and_then(|flag| flag.value.clone());
        let defaults = cross_compiler.iter().flat_map(|_| target::defaults_of_gcc(target));
        let flags = without_undone(&Vec::from_iter(defaults.chain(flags.iter().cloned())));
        let macros = [optimisation_macros(&flags), switch_macros(&flags), sanitizer_macros(&flags)].concat();
        let specs = flags.iter().filter_map(library_specs).collect();
        let has_excess_precision = target.architecture == Architecture::I386 && !has(&flags, "-mfpmath=sse");
        let mut dialect = Dialect { target, triple, cross_compiler, specs, has_excess_precision, ..Dialect::default() };
        for flag in macros.iter().chain(&flags) {
            dialect.note_overflow(&flag.name);
            let Some(flag) = for_every_clang(flag, &flags, target, directory) else { continue };
            match effect(&flag) {
                Effect::Harmless => {}
                Effect::Unknown => dialect.unknown.push(flag),
                Effect::LooseFloats => dialect.loose_floats.push(flag),
                kept => dialect.kept.push((flag, kept)),
            }
        }
        dialect.loose_floats.extend(is_fastest(&flags).then(|| Flag::plain("-Ofast")));
        Ok(dialect)
    }

    pub fn has(&self, name: &str) -> bool {
        self.kept.iter().any(|(flag, _)| flag.name == name)
    }

    /// clang's versions differ from gcc, and from each other, in how these flags combine.
    fn note_overflow(&mut self, name: &str) {
        self.overflow = match (name, self.overflow) {
            ("-fwrapv" | "-fno-strict-overflow", _) => Overflow::Wraps,
            ("-ftrapv", _) => Overflow::Traps,
            ("-fno-wrapv" | "-fstrict-overflow", Overflow::Wraps) => Overflow::Undefined,
            (_, unchanged) => unchanged,
        };
        match name {
            "-fwrapv-pointer" | "-fno-strict-overflow" => self.wraps_pointers = true,
            "-fno-wrapv-pointer" | "-fstrict-overflow" => self.wraps_pointers = false,
            _ => {}
        }
    }
}

/// A name that is the same for all the flags of which only the last counts.
fn family(flag: &Flag) -> Option<String> {
    let name = flag.turned_on();
    let groups = [
        "-O*",
        "-x",
        "-target",
        "-std=* -ansi",
        "-fsigned-char -funsigned-char",
        "-fsigned-bitfields -funsigned-bitfields",
        "-fstack-protector*",
        "-fpic -fPIC -fpie -fPIE",
        "-mlong-double-*",
    ];
    let is_switch = lists("-f* -m*", &name) && !lists("-fsanitize* -fplugin* -fpack-struct* -mllvm", &name);
    let group = groups.into_iter().find(|group| lists(group, &name));
    group.or(name.split('=').next().filter(|_| is_switch)).map(String::from)
}

fn without_undone(flags: &[Flag]) -> Vec<Flag> {
    let mut seen = BTreeSet::new();
    // gcc passes over a standard of C++ when it compiles C.
    let for_c = flags.iter().filter(|flag| !lists("-std=c++* -std=gnu++*", &flag.name));
    let mut left =
        Vec::from_iter(for_c.rev().filter(|flag| family(flag).is_none_or(|name| seen.insert(name))).cloned());
    left.reverse();
    left
}

/// The flag in a form that each version of clang takes, or nothing if it has no work left to do.
fn for_every_clang(flag: &Flag, all: &[Flag], target: Target, directory: &Path) -> Option<Flag> {
    match (&*flag.name, flag.value()) {
        ("-x", "c" | "none" | "cpp-output") | ("-arch" | "-target" | "-triple" | "-mfpu=auto", _) => None,
        (CROSS_COMPILER, _) if flag.value.is_some() => None,
        _ if library_specs(flag).is_some() && target.system == System::Bare => None,
        ("-msoft-float", _) if target.architecture == Architecture::Arm => Some(Flag::plain("-mfloat-abi=soft")),
        // Older versions refuse the extensions that were once part of the base.
        (name, _) if name.starts_with("-march=rv") => {
            Some(Flag::plain(name.replace("_zicsr", "").replace("_zifencei", "")))
        }
        ("-std=c23" | "-std=iso9899:2024", _) => Some(Flag::plain("-std=c2x")),
        ("-std=gnu23", _) => Some(Flag::plain("-std=gnu2x")),
        ("-mabm", _) => Some(Flag::plain("-mlzcnt")),
        // A precompiled header may be stale or another compiler's, so its source is read.
        ("-include-pch", compiled) => {
            let header = compiled.strip_suffix(".pch").or(compiled.strip_suffix(".gch")).unwrap_or_default();
            let is_header = |other: &Flag| Path::new(other.value()).file_name() == Path::new(header).file_name();
            if all.iter().any(|other| other.name == "-include" && is_header(other)) {
                None
            } else if directory.join(header).is_file() {
                Some(Flag::with_value("-include", header))
            } else {
                Some(flag.clone())
            }
        }
        _ => Some(flag.clone()),
    }
}

/// The flag, if it only chooses one of the C libraries that come with a gcc for microcontrollers.
fn library_specs(flag: &Flag) -> Option<String> {
    let file = flag.name.strip_prefix("-specs=").or((flag.name == "-specs").then(|| flag.value()))?;
    lists("nano.specs nosys.specs rdimon.specs picolibc.specs semihost.specs", file).then(|| format!("-specs={file}"))
}

fn has(flags: &[Flag], name: &str) -> bool {
    flags.iter().any(|flag| flag.name == name)
}

fn define(text: &str) -> Flag {
    Flag::with_value("-D", text)
}

fn is_fastest(flags: &[Flag]) -> bool {
    has(flags, "-Ofast") && !has(flags, "-fno-fast-math")
}

/// The code is always compiled at `-O0`, where C's rules can still be seen in it.
fn optimisation_macros(flags: &[Flag]) -> Vec<Flag> {
    let level = flags.iter().find_map(|flag| flag.name.strip_prefix("-O"));
    let Some(level) = level.filter(|level| level.parse() != Ok(0)) else { return Vec::new() };
    let for_size = matches!(level, "s" | "z").then(|| define("__OPTIMIZE_SIZE__"));
    let inlining = (!has(flags, "-fno-inline")).then(|| Flag::with_value("-U", "__NO_INLINE__"));
    [Some(define("__OPTIMIZE__")), for_size, inlining].into_iter().flatten().collect()
}

fn switch_macros(flags: &[Flag]) -> Vec<Flag> {
    let mut switches = flags.to_vec();
    switches.extend(is_fastest(flags).then(|| Flag::plain("-ffast-math")));
    for (switch, implied) in IMPLIED {
        let is_open = |flag: &Flag| flags.iter().all(|stated| stated.turned_on() != flag.turned_on());
        if has(&switches, switch) {
            switches.extend(implied.iter().copied().map(Flag::plain).filter(is_open));
        }
    }
    // gcc defines `__FAST_MATH__` only while all that it stands for holds.
    let parts = ["-funsafe-math-optimizations", "-ffinite-math-only", "-fno-math-errno", "-fno-signed-zeros"];
    if !parts.iter().chain(&["-fno-trapping-math"]).all(|part| has(&switches, part)) {
        switches.retain(|flag| flag.name != "-ffast-math");
    }
    SWITCH_MACROS.iter().filter(|(switch, _)| has(&switches, switch)).map(|(_, text)| define(text)).collect()
}

fn sanitizer_macros(flags: &[Flag]) -> Vec<Flag> {
    let mut enabled = BTreeSet::new();
    for flag in flags {
        if let Some(list) = flag.name.strip_prefix("-fsanitize=") {
            enabled.extend(list.split(','));
        } else if let Some(list) = flag.name.strip_prefix("-fno-sanitize=") {
            enabled.retain(|name| !list.split(',').any(|disabled| disabled == *name || disabled == "all"));
        }
    }
    let mut macros = Vec::new();
    for (names, name, feature) in SANITIZERS {
        if enabled.iter().any(|sanitizer| lists(names, sanitizer)) {
            macros.extend(name.map(define));
            // include/has_feature.h reads this.
            macros.push(define(&format!("__qsym_has_{feature}=0,1")));
        }
    }
    macros
}
