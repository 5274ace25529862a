//! The `printf` family. A format becomes runs of text, whose bytes are worked out only for a buffer.

mod conversion;
mod extended;
mod float;
mod specification;
mod text;
mod variadic;
mod wide;

use std::ops::Range;

use conversion::Needs;
use specification::Specification;
use text::{Format, read_format};
use variadic::{Source, Variadic};
use wide::WIDE_BYTES;

use super::errno::{self, EILSEQ};
use super::run::{self, Run, spell};
use super::streams::{self, EOF, Sink};
use super::strings::{least, overflowing_length, write_padded};
use super::{Arguments, Function, returns, unmodelled};
use crate::lang::c;
use crate::machine::{Intent, Machine, Place, Returned};
use crate::memory::{Chars, Offsets, Value};
use crate::outcome::{Ending, FaultKind, OrEnd};
use crate::target::Target;
use crate::term::{Term, Terms};
use crate::world;

/// How the values after the format are passed, and whether the text is of wide characters.
#[derive(Clone, Copy)]
struct Form {
    has_list: bool,
    is_wide: bool,
}

const PLAIN: Form = Form { has_list: false, is_wide: false };
const LIST: Form = Form { has_list: true, ..PLAIN };
const WIDE: Form = Form { is_wide: true, ..PLAIN };
const WIDE_LIST: Form = Form { is_wide: true, ..LIST };

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "printf" => |machine, arguments| printf(machine, arguments, PLAIN),
        "vprintf" => |machine, arguments| printf(machine, arguments, LIST),
        "wprintf" => |machine, arguments| printf(machine, arguments, WIDE),
        "vwprintf" => |machine, arguments| printf(machine, arguments, WIDE_LIST),
        "fprintf" => |machine, arguments| fprintf(machine, arguments, PLAIN),
        "vfprintf" => |machine, arguments| fprintf(machine, arguments, LIST),
        "fwprintf" => |machine, arguments| fprintf(machine, arguments, WIDE),
        "vfwprintf" => |machine, arguments| fprintf(machine, arguments, WIDE_LIST),
        "sprintf" => |machine, arguments| sprintf(machine, arguments, PLAIN),
        "vsprintf" => |machine, arguments| sprintf(machine, arguments, LIST),
        "snprintf" => |machine, arguments| snprintf(machine, arguments, PLAIN),
        "vsnprintf" => |machine, arguments| snprintf(machine, arguments, LIST),
        "swprintf" => |machine, arguments| swprintf(machine, arguments, WIDE),
        "vswprintf" => |machine, arguments| swprintf(machine, arguments, WIDE_LIST),
        _ => return None,
    })
}

struct Formatted {
    runs: Vec<Run>,
    length: Term,
    /// What each `%n` is to store, and where.
    counts: Vec<(Place, Term)>,
    /// The format and each string that was read, with its count of bytes.
    strings: Vec<(Value, Term)>,
    /// False if it has stopped at a character that the locale cannot write.
    is_whole: bool,
}

impl Formatted {
    /// Stores the counts, and gives what the call returns. No decision may follow.
    fn finish(&self, machine: &mut Machine) -> OrEnd<Term> {
        self.counts.iter().try_for_each(|&(place, count)| machine.write(place, 0, count.width() / 8, count.into()))?;
        errno::set_if(machine, Term::boolean(!self.is_whole), EILSEQ)?;
        Ok(if self.is_whole { self.length } else { Term::long(u64::MAX) })
    }
}

/// The characters of the format in a range, which are copied as they are.
fn literal(terms: &Terms, format: &Format, range: Range<usize>, is_wide: bool) -> Run {
    let mut others = format.others.iter().filter(|(at, _)| range.contains(at)).peekable();
    if others.peek().is_none() {
        return Run::Literal(format.skeleton[range].into());
    }
    let widened = |&byte: &u8| terms.zext(Term::byte(byte), if is_wide { 32 } else { 8 });
    let mut characters = Vec::from_iter(format.skeleton[range.clone()].iter().map(widened));
    others.for_each(|&(at, character)| characters[at - range.start] = character);
    Run::Text(Chars::new(characters))
}

/// Ends the path at a conversion that is not understood, which glibc may or may not have.
fn refuse(machine: &Machine, text: &[u8]) -> Box<Ending> {
    let is_glibcs = text.len() > 1 && text.last().is_some_and(|letter| b"IwcsaA".contains(letter));
    match is_glibcs || !machine.checks(FaultKind::BadArgument) {
        true => unmodelled(machine, format!("the conversion `{}`", text.escape_ascii())),
        false => machine.fault(FaultKind::BadArgument, format!("`{}` is no conversion", text.escape_ascii())).into(),
    }
}

/// The format is the first of the arguments.
fn format(machine: &mut Machine, arguments: Arguments, form: Form, spelling: bool, reach: u64) -> OrEnd<Formatted> {
    let (terms, format) = (machine.terms, read_format(machine, arguments.get(0), form.is_wide)?);
    let cursor = Term::long(Target::AMD64.facts().list.cursor);
    let mut values = Variadic::new(match form.has_list {
        false => Source::Direct(arguments.after(1)),
        true => Source::List(machine.load(arguments.get(1).offset_by(terms, cursor), 8)?),
    });
    let (end, needs) = (format.skeleton.len(), Needs { spelling, reach, is_wide: form.is_wide });
    values.strings.push((arguments.get(0), Term::long(end as u64 + 1)));
    let (mut runs, mut counts, mut start, mut is_whole) = (Vec::new(), Vec::new(), 0, true);
    while let Some(at) = (start..end).find(|&at| is_whole && format.skeleton[at] == b'%') {
        runs.push(literal(terms, &format, start..at, form.is_wide));
        let specification =
            Specification::parse(&format.skeleton[at..], machine.target()).map_err(|text| refuse(machine, text))?;
        start = at + specification.text.len();
        if specification.letter != b'n' {
            let converted = conversion::convert(machine, &specification, &mut values, needs)?;
            is_whole = converted.is_some();
            runs.extend(converted.into_iter().flatten());
            continue;
        }
        if runs.iter().any(|run| matches!(run, Run::Unspelt(..))) {
            return Err(unmodelled(machine, "`%n` after a float that depends on an input"));
        }
        let holder = machine.locate(arguments.get(0), 1, Intent::Read)?.object;
        let is_safe = Term::boolean(machine.object(holder).read_only || !c::is_in_c(machine));
        let message = "`%n` is in a format that can be written, at which a fortified build aborts";
        machine.check_rule(FaultKind::BadArgument, is_safe, || message.into())?;
        values.seek(specification.position);
        let target = values.pointer(machine)?;
        let place = machine.locate(target, (specification.bits / 8).into(), Intent::Write)?;
        counts.push((place, terms.zext(run::total_length(terms, &runs), specification.bits)));
    }
    runs.extend(is_whole.then(|| literal(terms, &format, start..end, form.is_wide)));
    runs.retain(|run| !run.length().is(0));
    values.check_positions(machine)?;
    Ok(Formatted { length: run::total_length(terms, &runs), runs, counts, strings: values.strings, is_whole })
}

fn print(machine: &mut Machine, sink: Sink, arguments: Arguments, form: Form) -> OrEnd<Returned> {
    let mut formatted = format(machine, arguments, form, matches!(sink, Sink::File(..)), 0)?;
    let runs = std::mem::take(&mut formatted.runs);
    let runs = if form.is_wide { wide::encode_for_stream(machine, runs)? } else { runs };
    let sink = streams::attempt(machine, sink, form.is_wide)?;
    let result = formatted.finish(machine)?;
    streams::write(machine, sink, runs, [result, EOF])
}

fn printf(machine: &mut Machine, arguments: Arguments, form: Form) -> OrEnd<Returned> {
    let sink = streams::standard_sink(machine)?;
    print(machine, sink, arguments, form)
}

fn fprintf(machine: &mut Machine, arguments: Arguments, form: Form) -> OrEnd<Returned> {
    let sink = streams::sink(machine, arguments.get(0))?;
    print(machine, sink, arguments.after(1), form)
}

fn sprintf(machine: &mut Machine, arguments: Arguments, form: Form) -> OrEnd<Returned> {
    print_into(machine, arguments.get(0), Term::long(u64::MAX), arguments.after(1), form)
}

fn snprintf(machine: &mut Machine, arguments: Arguments, form: Form) -> OrEnd<Returned> {
    let size = arguments.integer(machine, 1, 64)?;
    world::check_room(machine, arguments.get(0), size)?;
    print_into(machine, arguments.get(0), size, arguments.after(2), form)
}

fn print_into(machine: &mut Machine, target: Value, size: Term, arguments: Arguments, form: Form) -> OrEnd<Returned> {
    let (terms, reach) = (machine.terms, overflowing_length(machine, target));
    let formatted = format(machine, arguments, form, true, reach)?;
    let written = least(machine, terms.plus(formatted.length, 1), size);
    if let Some(place) = machine.locate_range(target, written, Intent::Write)? {
        formatted.strings.iter().try_for_each(|&source| c::require_apart(machine, (target, written), source))?;
        let chars = Chars { length: terms.plus(written, u64::MAX), ..spell(machine, &formatted.runs, place.most)? };
        write_padded(machine, place, &chars, written)?;
    }
    returns(formatted.finish(machine)?)
}

/// Unlike `snprintf`, it fails if the text does not fit.
fn swprintf(machine: &mut Machine, arguments: Arguments, form: Form) -> OrEnd<Returned> {
    let (terms, target, size) = (machine.terms, arguments.get(0), arguments.integer(machine, 1, 64)?);
    let bytes_of = |count: Term| terms.mul(count, Term::long(WIDE_BYTES));
    world::check_room(machine, target, bytes_of(least(machine, size, Term::long(u64::MAX / WIDE_BYTES))))?;
    let formatted = format(machine, arguments.after(2), form, true, 0)?;
    let written = least(machine, terms.plus(formatted.length, 1), size);
    if let Some(place) = machine.locate_range(target, bytes_of(written), Intent::Write)? {
        let chars = Chars {
            length: terms.plus(written, u64::MAX),
            ..run::spell_as(machine, &formatted.runs, place.most / WIDE_BYTES, 32)?
        };
        machine.copy_from(
            place,
            (&chars.content(terms), Offsets::exactly(0)),
            place.most,
            bytes_of(written),
            place.most,
        )?;
    }
    returns(terms.ite(terms.ult(formatted.length, size), formatted.finish(machine)?, Term::long(u64::MAX)))
}
