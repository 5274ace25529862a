//! The library has glibc's names and amd64's calls. This is where a program for another target meets it.

use super::portability::signed_long_positions;
use super::{math, wide};
use crate::ir::Class;
use crate::machine::variadic;
use crate::machine::{Machine, Passed};
use crate::memory::{Background, Storage, Value};
use crate::outcome::OrEnd;
use crate::target::{Architecture, System, Target};
use crate::term::Term;

/// newlib's and Apple's names for what the library has. Those with an `i` only lack floats.
const OTHER_NAMES: [(&str, &str); 15] = [
    ("__errno", "__errno_location"),
    ("__error", "__errno_location"),
    ("__stderrp", "stderr"),
    ("__stdinp", "stdin"),
    ("__stdoutp", "stdout"),
    ("asiprintf", "asprintf"),
    ("fiprintf", "fprintf"),
    ("iprintf", "printf"),
    ("siprintf", "sprintf"),
    ("siscanf", "sscanf"),
    ("sniprintf", "snprintf"),
    ("vfiprintf", "vfprintf"),
    ("viprintf", "vprintf"),
    ("vsiprintf", "vsprintf"),
    ("vsniprintf", "vsnprintf"),
];
/// What each function of a `long` is where that is an `int`.
const FOR_INTEGERS: [(&str, &str); 3] = [("ffsl", "ffs"), ("labs", "abs"), ("ldiv", "div")];

/// The library's own name for what the target's library calls so.
pub fn own_name(name: &str, target: Target) -> Option<String> {
    let other = OTHER_NAMES.iter().filter(|_| target.system != System::Linux);
    let mut renamed = other.chain(FOR_INTEGERS.iter().filter(|_| target.is_32_bit()));
    match target.facts().long_double_bits {
        _ if let Some((_, own)) = renamed.find(|(known, _)| *known == name) => Some((*own).into()),
        // It stops at the first argument that is no option.
        _ if name == "getopt" && target.system == System::Apple => Some("__posix_getopt".into()),
        64 if name == "strtold" => Some("strtod".into()),
        64 => name.strip_suffix('l').filter(|own| math::find(own).is_some()).map(String::from),
        128 => wide::quad_name(name),
        _ => None,
    }
}

/// Whether the function's last parameter is a `va_list`.
fn takes_list(name: &str) -> bool {
    let name = name.strip_prefix("__isoc99_").or(name.strip_prefix("__isoc23_")).unwrap_or(name);
    name.starts_with('v')
        && ["printf", "scanf", "warn", "warnx", "err", "errx", "syslog"].iter().any(|end| name.ends_with(end))
}

/// Gives the arguments of the program's call the form that the library expects. Decisions may follow.
pub fn adapt_arguments(machine: &mut Machine, name: &str, arguments: &mut [Passed]) -> OrEnd<()> {
    let terms = machine.terms;
    for &position in signed_long_positions(name) {
        if let Some(passed) = arguments.get_mut(position).filter(|passed| passed.class == Class::Word) {
            passed.value = passed.value.rearranged(terms, 32, |bits| terms.sext(bits, 64));
            passed.class = Class::Long;
        }
    }
    if let Some(list) = arguments.last_mut().filter(|_| takes_list(name)) {
        *list = Passed { value: own_list(machine, *list)?, class: Class::Long, aggregate: None };
    }
    Ok(())
}

/// A list as amd64 has it, with the arguments that are left in the program's.
fn own_list(machine: &mut Machine, list: Passed) -> OrEnd<Value> {
    let (target, convention) = (machine.target(), Target::AMD64.facts());
    let is_indirect =
        list.aggregate.is_some() || target.architecture == Architecture::Arm64 && target.system != System::Apple;
    let cursor = if is_indirect { machine.load_pointer(list.value)? } else { list.value };
    let remaining = variadic::remaining_arguments(machine, cursor)?;
    let (area, size) = variadic::argument_area(machine, convention, remaining.iter())?;
    let area = machine.allocate(Storage::Stack, Term::long(size), area)?;
    let own = machine.allocate(Storage::Stack, Term::long(convention.list.size), Background::Zero.into())?;
    variadic::start_list(machine, convention, own, area)?;
    // A copy that runs the call again only makes another list.
    machine.allow_forks();
    Ok(own)
}
