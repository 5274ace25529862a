//! C files go through cproc.

use std::collections::BTreeSet;
use std::fs;

use logos::Logos;

use super::c::{Compilation, Invocation, left_out};
use super::flags::{Effect, Flag, Overflow};
use super::process::variable;
use super::translation::Translation;
use crate::error::Error;
use crate::source::description::Description;
use crate::target::Target;
use crate::watchdog::Cutoff;

const ADVICE: &str = "put cproc (https://sr.ht/~mcf/cproc/) on PATH, name it in CPROC, or pass --cc clang";
const LOST_RULES: &str = "cproc's IL has lost C's rules on signed overflow, shifts, conversions, scopes, overlap, \
                          const and the bounds of members; --cc clang checks them";
/// gcc's `stddef.h` aligns `max_align_t` in a way that cproc refuses.
const WITHOUT_ALIGNMENT: &str = "__aligned__(x)=";
/// gcc defines these through `long double`, of which cproc makes invalid IL.
const DOUBLE_LIMITS: [(&str, f64); 5] = [
    ("__DBL_EPSILON__", f64::EPSILON),
    ("__DBL_MIN__", f64::MIN_POSITIVE),
    ("__DBL_DENORM_MIN__", f64::from_bits(1)),
    ("__DBL_MAX__", f64::MAX),
    ("__DBL_NORM_MAX__", f64::MAX),
];
/// cproc hands any other flag to its preprocessor only after `-Wp,`.
const DRIVER_FLAGS: [&str; 7] = ["-D", "-U", "-I", "-include", "-isystem", "-iquote", "-idirafter"];

pub fn compile(compilation: &Compilation, cutoff: &Cutoff) -> Result<Translation, Error> {
    let target = compilation.dialect.target;
    if target != Target::HOST {
        let path = compilation.path.display();
        return Err(Error::with_help(format!("cproc cannot compile {path} for {target}"), "pass --cc clang"));
    }
    let cproc = Invocation::new(variable("CPROC").unwrap_or_else(|| "cproc".into()), ADVICE, compilation, cutoff)?;
    let mut words = vec![format!("-D{WITHOUT_ALIGNMENT}")];
    words.extend(DOUBLE_LIMITS.iter().flat_map(|(name, value)| [format!("-U{name}"), format!("-D{name}={value:e}")]));
    let mut lacking = Vec::from_iter((compilation.dialect.overflow == Overflow::Traps).then(|| Flag::plain("-ftrapv")));
    for (flag, effect) in &compilation.dialect.kept {
        if DRIVER_FLAGS.contains(&&*flag.name) {
            words.extend(flag.words());
        } else if *effect == Effect::Code || flag.to_string().contains(',') {
            lacking.push(flag.clone());
        } else {
            words.push(format!("-Wp,{}", flag.words().join(",")));
        }
    }
    let run = |last: &[&str]| {
        let words = Vec::from_iter(words.iter().cloned().chain(last.iter().map(|&word| word.into())));
        Ok::<_, Error>(cproc.require_success(cproc.attempt(&words)?)?.stdout)
    };
    let il = run(&["-emit-qbe", "-o", "-"])?;
    // A file that is already preprocessed cannot be so again, and includes nothing.
    let preprocessed = if compilation.is_preprocessed() { Vec::new() } else { run(&["-E"])? };
    let doubt = doubt(compilation, &String::from_utf8_lossy(&preprocessed));
    let description =
        Description { assumption: Some(LOST_RULES.into()), doubt, target: Some(target), ..Description::default() };
    let mut translation = Translation { il, description };
    translation.add_doubts(left_out(compilation.path, &lacking, "which cproc lacks; pass --cc clang"));
    Ok(translation)
}

#[derive(Logos)]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
#[logos(skip r"'(\\.|[^'\\\n])+'|\s+")]
enum Lexeme {
    #[regex(r#"[A-Za-z0-9_]+|[()\[\]]|"(\\.|[^"\\\n])*""#)]
    Piece,
}

/// Looks through the user's own files as they were written, since glibc's headers define
/// `__attribute__` as nothing for any compiler but gcc and clang.
fn doubt(compilation: &Compilation, preprocessed: &str) -> Option<String> {
    let markers =
        preprocessed.lines().filter_map(|line| line.strip_prefix("# ")?.split_once(" \"")?.1.rsplit_once('"'));
    let (system, users): (BTreeSet<_>, BTreeSet<_>) = markers.partition(|(_, flags)| flags.contains('3'));
    let drops_attributes = system.iter().any(|(name, _)| name.ends_with("sys/cdefs.h"));
    let entered = users.into_iter().filter(|(_, flags)| flags.contains('1')).map(|(name, _)| compilation.locate(name));
    [compilation.path.to_owned()].into_iter().chain(entered).filter(|path| path.is_file()).find_map(|path| {
        let ignored = ignored(&String::from_utf8_lossy(&fs::read(&path).ok()?), drops_attributes)?;
        Some(format!(
            "cproc ignores `{ignored}` in {}, so it compiled another program; pass --cc clang",
            path.display()
        ))
    })
}

fn ignored(text: &str, drops_attributes: bool) -> Option<String> {
    let (mut previous, mut depth) = ("", 0usize);
    let pieces = Lexeme::lexer(text).spanned().filter(|(lexeme, _)| lexeme.is_ok()).map(|(_, span)| &text[span]);
    for piece in pieces.map(|piece| piece.trim_matches('_')) {
        match (std::mem::replace(&mut previous, piece), piece) {
            ("pragma", "pack") => return Some("#pragma pack".into()),
            ("(", _) if piece.starts_with("\"pack(") => return Some("#pragma pack".into()),
            ("attribute", "(") | ("[", "[") => depth += 1,
            (_, "(" | "[") if depth > 0 => depth += 1,
            (_, ")" | "]") => depth = depth.saturating_sub(1),
            (_, "cleanup" | "constructor" | "destructor") if depth > 0 => return Some(piece.into()),
            (_, "packed") if depth > 0 && drops_attributes => return Some(piece.into()),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cproc_ignores_is_found_in_code_alone() {
        for (text, drops_attributes, wanted) in [
            ("struct __attribute__((aligned(4), __packed__)) s", true, Some("packed")),
            ("struct __attribute__((packed)) s", false, None),
            ("#define AUTO __attribute__ (( cleanup(release) ))", false, Some("cleanup")),
            ("[[gnu::constructor]] void start(void);", false, Some("constructor")),
            ("#  pragma pack(1)", false, Some("#pragma pack")),
            ("_Pragma(\"pack(1)\")", false, Some("#pragma pack")),
            ("__attribute__((unused)) int packed; void cleanup(void); /* #pragma pack */", true, None),
            ("char *s = \"__attribute__((cleanup))\"; // __attribute__((packed))", true, None),
        ] {
            assert_eq!(ignored(text, drops_attributes).as_deref(), wanted, "{text}");
        }
    }
}
