//! C files go through the clang that the user has, whose text is then translated.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::thread;

use rustc_hash::FxHashSet;

use super::c::{Compilation, HAS_FEATURE_HEADER, Invocation, left_out};
use super::cache::{self, Entry, stamp};
use super::flags::{Effect, Flag, Overflow};
use super::inputs::Inputs;
use super::llvm::TEXT;
use super::process::{search_path, variable};
use super::translation::{Translation, read};
use super::{declarations, headers, pattern};
use crate::error::Error;
use crate::source::description::Description;
use crate::target::Target;
use crate::watchdog::Cutoff;

const ADVICE: &str = "install clang 14 or later, with `apt install clang` or `brew install llvm`, or name it in CLANG";

const DEFAULTS: [&str; 8] = [
    // This also lets through the old C that later versions refuse by default.
    "-Wno-everything",
    // These tell of faults in constants, of which the text keeps no trace.
    "-Winteger-overflow",
    "-Wshift-overflow",
    "-Warray-bounds",
    "-fno-color-diagnostics",
    "-fno-crash-diagnostics",
    // A written `memcpy` stays a call, which sets it apart from an assignment.
    "-fno-builtin",
    "-ffp-contract=off",
];
/// clang has this from version 20 on. Before that, turning the guards of pointers off does its work.
const WRAP_POINTERS: &str = "-fwrapv-pointer";

/// From version 16 on, clang guards no index into an array that ends a struct. With this it does, as before, unless
/// the array has at most one element.
const GUARD_LAST_ARRAYS: &str = "-fstrict-flex-arrays=1";

fn version_in_name(path: &Path) -> Option<u32> {
    path.file_name()?.to_str()?.strip_prefix("clang-")?.parse().ok()
}

/// A plain `clang` says its version in the name of the file that it links to, if at all.
fn version(path: &Path) -> Option<u32> {
    version_in_name(path).or_else(|| version_in_name(&path.canonicalize().ok()?))
}

fn newest() -> Option<PathBuf> {
    let entries = search_path().into_iter().flat_map(|directory| directory.read_dir().into_iter().flatten().flatten());
    let clangs =
        entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"clang")).map(|entry| entry.path());
    let found: Vec<PathBuf> =
        clangs.filter(|path| (path.ends_with("clang") || version_in_name(path).is_some()) && path.is_file()).collect();
    found.into_iter().rev().max_by_key(|path| version(path))
}

fn program() -> OsString {
    variable("CLANG").or_else(|| newest().map(Into::into)).unwrap_or_else(|| "clang".into())
}

/// The file's text once its macros are expanded.
pub fn preprocess(compilation: &Compilation, cutoff: &Cutoff) -> Result<String, Error> {
    Ok(Clang::new(compilation, cutoff)?.preprocess()?.tokens)
}

pub fn compile(compilation: &Compilation, cutoff: &Cutoff, suffix: &str) -> Result<Translation, Error> {
    let clang = Clang::new(compilation, cutoff)?;
    let executable = clang.executable.as_deref().and_then(stamp);
    if !cache::is_on() || compilation.is_preprocessed() {
        let (text, preprocessed) = thread::scope(|scope| {
            let beside = thread::Builder::new().spawn_scoped(scope, || clang.preprocess());
            let text = clang.write_text("");
            (text, beside.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| clang.preprocess()))
        });
        let (text, tokens) = (text?, preprocessed?.tokens);
        let text = if exports_inline(&tokens) { clang.write_text(&tokens)? } else { text };
        drop(clang);
        return translate(compilation, text, &tokens, suffix);
    }
    // The tokens show what every macro and search came to, and the log has clang's version and all its flags.
    let Preprocessed { tokens, log } = clang.preprocess()?;
    let scratch = clang.invocation.scratch.path();
    let inputs = Inputs::new(&tokens, compilation, scratch);
    let entry = Entry::new(|| {
        let identity = (executable, std::env::current_dir().ok(), compilation.directory, &compilation.dialect, suffix);
        Some(format!("{identity:?}{}{log}{tokens}", inputs.digest()?).replace(scratch.to_str()?, ""))
    });
    if let Some((description, il)) = entry.as_ref().and_then(Entry::load) {
        return Ok(Translation { il, description });
    }
    let text = clang.write_text(&tokens)?;
    // A file that is saved while clang runs would leave one version's code under the other's key.
    let entry = entry.filter(|_| inputs.are_unchanged());
    drop(clang);
    let translation = translate(compilation, text, &tokens, suffix)?;
    entry.inspect(|entry| entry.store(&translation.description, &translation.il));
    Ok(translation)
}

/// Asked for its unused functions too, clang loses one that a later `extern inline` exports.
fn exports_inline(tokens: &str) -> bool {
    tokens.split("extern inline").skip(1).any(|rest| rest.matches([';', '{']).next() == Some(";"))
}

struct Clang<'a> {
    invocation: Invocation<'a>,
    compilation: &'a Compilation<'a>,
    executable: Option<PathBuf>,
    /// Unless its name shows it to be too old, it is given the flag and may refuse that.
    may_guard_last_arrays: bool,
    /// The words that lead to the headers of the target's library.
    library: Vec<String>,
}

struct Preprocessed {
    tokens: String,
    log: String,
}

struct Outcome {
    output: Output,
    /// The flags of the build that this clang lacks.
    refused: Vec<Flag>,
}

impl<'a> Clang<'a> {
    fn new(compilation: &'a Compilation, cutoff: &'a Cutoff) -> Result<Clang<'a>, Error> {
        let program = program();
        let executable = search_path().into_iter().map(|folder| folder.join(&program)).find(|path| path.is_file());
        let may_guard_last_arrays = executable.as_deref().and_then(version).is_none_or(|version| version >= 16);
        let invocation = Invocation::new(program, ADVICE, compilation, cutoff)?;
        let library = headers::library_words(compilation, invocation.scratch.path(), cutoff);
        Ok(Clang { invocation, compilation, executable, may_guard_last_arrays, library })
    }

    fn preprocess(&self) -> Result<Preprocessed, Error> {
        // Bytes that are not UTF-8 all look alike here, but the key also has the files that they are in.
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        if self.compilation.is_preprocessed() {
            return Ok(Preprocessed { tokens: text(&read(self.compilation.path)?), log: String::new() });
        }
        let output = self.run(&[TEXT, &["-E", "-v"]].concat())?.output;
        if !output.status.success() {
            // The compiler says the same without the log.
            self.write_text("")?;
        }
        let output = self.invocation.require_success(output)?;
        Ok(Preprocessed { tokens: text(&output.stdout), log: text(&output.stderr) })
    }

    /// `tokens` are the file's, as far as they are known.
    fn write_text(&self, tokens: &str) -> Result<Outcome, Error> {
        let mut outcome = self.run(&TEXT[usize::from(exports_inline(tokens))..])?;
        if !outcome.output.status.success() {
            // An unused function may not compile by itself, as in clang 14's own immintrin.h.
            outcome = self.run(&TEXT[1..])?;
        }
        Ok(Outcome { output: self.invocation.require_success(outcome.output)?, ..outcome })
    }

    /// Runs clang again without each flag that it turns out to lack.
    fn run(&self, last: &[&str]) -> Result<Outcome, Error> {
        let dialect = &self.compilation.dialect;
        let mut flags = dialect.kept.clone();
        flags.extend(dialect.wraps_pointers.then(|| (Flag::plain(WRAP_POINTERS), Effect::Code)));
        flags.extend(self.may_guard_last_arrays.then(|| (Flag::plain(GUARD_LAST_ARRAYS), Effect::Code)));
        let mut refused = Vec::new();
        loop {
            let output = self.invocation.attempt(&self.words(&flags, last))?;
            let messages = if output.status.success() { "".into() } else { String::from_utf8_lossy(&output.stderr) };
            let count = flags.len();
            let is_lacking = |(flag, effect): &mut (Flag, Effect)| {
                *effect != Effect::Preprocessor && messages.lines().any(|line| refuses(line, flag))
            };
            refused.extend(flags.extract_if(.., is_lacking).map(|(flag, _)| flag));
            if flags.len() == count {
                refused.retain(|flag| ![WRAP_POINTERS, GUARD_LAST_ARRAYS].contains(&&*flag.name));
                return Ok(Outcome { output, refused });
            }
        }
    }

    fn words(&self, flags: &[(Flag, Effect)], last: &[&str]) -> Vec<String> {
        let dialect = &self.compilation.dialect;
        let has_feature = self.invocation.scratch.path().join(HAS_FEATURE_HEADER);
        let mut words = Vec::from(DEFAULTS.map(String::from));
        // A native clang knows best where its own system keeps its headers.
        let is_native = dialect.target == Target::HOST && cfg!(any(target_os = "linux", target_arch = "aarch64"));
        words.extend(
            (!is_native || dialect.triple != Target::HOST.triple()).then(|| format!("--target={}", dialect.triple)),
        );
        words.extend(["-imacros".into(), has_feature.display().to_string()]);
        for (flag, _) in flags {
            // The driver would put a precompiled header in place of an included one, and before
            // version 16 it refuses to set locals to zero.
            let is_included = flag.name == "-include" && !self.compilation.is_preprocessed();
            let skips_driver = is_included || flag.name.starts_with("-ftrivial-auto-var-init=");
            for word in flag.words() {
                words.extend(skips_driver.then(|| "-Xclang".into()));
                words.push(word);
            }
        }
        words.extend(self.library.iter().cloned());
        match dialect.overflow {
            Overflow::Undefined => {}
            Overflow::Wraps => words.push("-fwrapv".into()),
            Overflow::Traps => words.push("-ftrapv".into()),
        }
        words.extend(last.iter().map(|&word| word.into()));
        // Some versions guard against an overflow even where the build defines it.
        words.extend((dialect.overflow == Overflow::Wraps).then(|| "-fno-sanitize=signed-integer-overflow".into()));
        words.extend(dialect.wraps_pointers.then(|| "-fno-sanitize=pointer-overflow".into()));
        words
    }
}

/// Whether a message such as `clang: error: unknown argument: '-mhle'` or `error: unknown target CPU 'znver9'`
/// is about this flag.
fn refuses(message: &str, flag: &Flag) -> bool {
    let is_about_command = message.split_once("error: ").is_some_and(|(place, _)| place.matches(':').count() <= 1);
    let value = flag.name.split_once('=').map_or(&*flag.name, |(_, value)| value);
    is_about_command && [&flag.name, value].iter().any(|word| message.contains(&format!("'{word}'")))
}

fn translate(compilation: &Compilation, outcome: Outcome, tokens: &str, suffix: &str) -> Result<Translation, Error> {
    let Compilation { path, dialect, .. } = compilation;
    let Outcome { output: Output { stdout: mut text, stderr, .. }, refused } = outcome;
    if dialect.has("-ftrivial-auto-var-init=pattern") {
        text = pattern::as_gcc_fills(&String::from_utf8_lossy(&text)).into();
    }
    let doubts = doubts(&String::from_utf8_lossy(&stderr), dialect.overflow == Overflow::Wraps);
    let mut translation = Translation::from_llvm(&format!("{} (LLVM)", path.display()), &text, suffix, &doubts)?;
    translation.add_doubts(left_out(path, &refused, "which this clang lacks; name a later one in CLANG"));
    let il = String::from_utf8_lossy(&translation.il);
    let called: FxHashSet<&str> = il.split('$').filter_map(|rest| Some(rest.split_once('(')?.0)).collect();
    declarations::read(tokens, &mut translation.description, suffix, |name: &str| called.contains(name));
    let Description { signatures, header_records, .. } = &mut translation.description;
    let locate = |header: String| compilation.locate(header).display().to_string();
    signatures.values_mut().for_each(|own| own.header = own.header.take().map(locate));
    *header_records =
        std::mem::take(header_records).into_iter().map(|(header, records)| (locate(header), records)).collect();
    Ok(translation)
}

/// The file and line of each warning such as `a.c:3:9: warning: ... [-Warray-bounds]`.
fn doubts(messages: &str, wraps: bool) -> Vec<(String, u32)> {
    let is_overflow = |line: &str| line.ends_with("[-Winteger-overflow]") || line.ends_with("[-Wshift-overflow]");
    let is_doubt = |line: &&str| line.ends_with("[-Warray-bounds]") || !wraps && is_overflow(line);
    let place = |line: &str| {
        let (file, number) = line.split_once(": warning: ")?.0.rsplit_once(':')?.0.rsplit_once(':')?;
        Some((file.into(), number.parse().ok()?))
    };
    messages.lines().filter(is_doubt).filter_map(place).collect()
}
