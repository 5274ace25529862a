//! Runs the table of [`super::cases`].

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

use fastrand::Rng;

use super::cases::CASES;
use crate::term::testing::{Sample, admits, edge_value};
use crate::term::{Op, Tape, Term, Terms, mask};

thread_local! {
    static APPLIED: RefCell<Option<Vec<&'static str>>> = const { RefCell::new(None) };
}

pub fn note_rule(name: &'static str) {
    APPLIED.with_borrow_mut(|applied| applied.iter_mut().for_each(|names| names.push(name)));
}

const VARIABLES: [(&[&str], u8); 7] = [
    (&["p", "q", "r"], 1),
    (&["i", "j"], 2),
    (&["a", "b", "c"], 4),
    (&["x", "y"], 8),
    (&["h"], 17),
    (&["v", "w"], 32),
    (&["l", "m"], 64),
];

/// Each row holds operators that can stand in for each other.
#[rustfmt::skip]
const OPERATORS: [&[(&str, Op)]; 9] = [
    &[("+", Op::Add), ("-", Op::Sub), ("*", Op::Mul), ("&", Op::And), ("|", Op::Or), ("^", Op::Xor),
      ("/u", Op::UDiv), ("/s", Op::SDiv), ("%u", Op::URem), ("%s", Op::SRem),
      ("<<", Op::Shl), (">>u", Op::LShr), (">>s", Op::AShr)],
    &[("=", Op::Eq), ("<u", Op::ULt), ("<s", Op::SLt)],
    &[("f+", Op::FAdd), ("f-", Op::FSub), ("f*", Op::FMul), ("f/", Op::FDiv)],
    &[("f=", Op::FEq), ("f<", Op::FLt)],
    &[("zext", Op::ZeroExtend), ("sext", Op::SignExtend)],
    &[("from-signed", Op::FFromSigned), ("from-unsigned", Op::FFromUnsigned)],
    &[("to-int", Op::FToInt)],
    &[("resize", Op::FResize)],
    &[("++", Op::Concat)],
];

fn words(text: &str) -> Vec<String> {
    let deep = (0..11).fold("a".to_owned(), |inner, _| format!("(/u {inner} c)"));
    text.replace("DEEP", &deep).replace('(', " ( ").replace(')', " ) ").split_whitespace().map(Into::into).collect()
}

fn literal(word: &str, width: u8) -> Term {
    let (number, width) = word.split_once(':').map_or((word, width), |(number, own)| (number, own.parse().unwrap()));
    match number.parse::<i128>() {
        Ok(integer) => Term::constant(integer as u64, width),
        Err(_) => Term::float(number.parse().unwrap(), width),
    }
}

/// Builds an expression, and computes beside it what it is worth when nothing is rewritten.
struct Reader<'a> {
    terms: &'a Terms,
    words: std::slice::Iter<'a, String>,
    variables: Vec<(&'a str, Sample)>,
}

impl Reader<'_> {
    fn application(&mut self) -> Sample {
        let (terms, head) = (self.terms, self.words.next().unwrap());
        let mut operands: Vec<Result<Sample, &str>> = Vec::new();
        while let Some(word) = self.words.next().filter(|&word| word != ")") {
            let variable = self.variables.iter().find(|(name, _)| name == word).map(|(_, sample)| sample.clone());
            operands.push(if word == "(" { Ok(self.application()) } else { variable.ok_or(word) });
        }
        // A number is as wide as the last operand that has a width.
        let own = |operand: &Result<Sample, &str>| match operand {
            Ok(sample) => Some(sample.term.width()),
            Err(word) => word.split_once(':').map(|(_, width)| width.parse().unwrap()),
        };
        let (from, rows) = (operands.iter().rev().find_map(own).unwrap(), self.variables[0].1.values.len());
        let constant = |term: Term| Sample { term, values: vec![term.raw(); rows] };
        let operands: Vec<_> =
            operands.into_iter().map(|operand| operand.unwrap_or_else(|word| constant(literal(word, from)))).collect();
        let mut parts = head.split(':');
        let (name, numbers) = (parts.next().unwrap(), parts.map(|part| part.parse().unwrap()).collect::<Vec<u8>>());
        APPLIED.set(Some(Vec::new()));
        let (op, width) = match name {
            "select" => return Sample::select(terms, &operands[1..], &operands[0]),
            "up-to-nan" => return Sample { term: terms.up_to_nan(operands[0].term), ..operands[0].clone() },
            "Terms.ite" => {
                let term = terms.ite(operands[0].term, operands[1].term, operands[2].term);
                return Sample {
                    term,
                    ..Sample::select(terms, &[operands[2].clone(), operands[1].clone()], &operands[0])
                };
            }
            "ite" => (Op::Ite, from),
            "~" => (Op::Not, from),
            "bits" => (Op::Extract(numbers[0]), numbers[1]),
            _ => match OPERATORS.concat().into_iter().find(|&(known, _)| known == name).unwrap().1 {
                op @ (Op::Eq | Op::ULt | Op::SLt | Op::FEq | Op::FLt) => (op, 1),
                Op::Concat => (Op::Concat, operands[0].term.width() + operands[1].term.width()),
                op => (op, numbers.first().copied().unwrap_or(from)),
            },
        };
        Sample::combine(terms, op, width, &operands)
    }
}

/// Checks the expression's value on every assignment, or on `most` if there are more, and gives the
/// rules that its outermost operator met.
fn check(words: &[String], most: u64, rng: &mut Rng) -> Vec<&'static str> {
    thread_local!(static SHARED: Terms = Terms::default());
    let terms = &SHARED.with(|shared| Terms::brief(shared.arena().clone()));
    let all = VARIABLES.iter().flat_map(|&(names, width)| names.iter().map(move |&name| (name, width)));
    let used: Vec<_> = all.filter(|(name, _)| words.iter().any(|word| word == name)).collect();
    let count = 1u64.checked_shl(used.iter().map(|&(_, width)| u32::from(width)).sum()).filter(|&count| count <= most);
    let mut below = 0;
    let variable = |&(name, width): &(&'static str, u8)| {
        let value = |row: u64| if count.is_some() { row >> below & mask(width) } else { edge_value(rng, width) };
        let values = (0..count.unwrap_or(most)).map(value).collect();
        below += width;
        (name, Sample { term: terms.scalar_variable(terms.intern_name(name), width), values })
    };
    let mut reader = Reader { terms, words: words[1..].iter(), variables: used.iter().map(variable).collect() };
    let Sample { term, values } = reader.application();
    let applied = APPLIED.take().unwrap();
    let tape = Tape::new(terms, &[term]);
    let is_nan = |bits| words[1] == "up-to-nan" && term.like(bits).float_value().unwrap().is_nan();
    for (row, wanted) in values.into_iter().enumerate() {
        let input = |term| reader.variables.iter().find(|(_, sample)| sample.term == term).unwrap().1.values[row];
        let found = tape.evaluate(terms, input)[tape.roots[0] as usize];
        let is_right =
            (found == wanted || is_nan(found) && is_nan(wanted)) && admits(terms.bounds(term), found, term.width());
        assert!(is_right, "{} is {wanted}, but {} is {found}", words.join(" "), terms.to_smt(term, 99));
    }
    applied
}

fn names_in(folder: &Path, names: &mut Vec<String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_file() {
            let text: String = std::fs::read_to_string(path).unwrap().split_whitespace().collect();
            let calls = text.split("rule(\"").skip(1).chain(text.split("named(\"").skip(1));
            names.extend(calls.map(|rest| rest.split('"').next().unwrap().to_owned()));
        } else if !path.ends_with("tests") {
            names_in(&path, names);
        }
    }
}

#[test]
fn every_rule_has_its_own_name_and_both_kinds_of_case() {
    let mut names = Vec::new();
    names_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/term"), &mut names);
    let complete = CASES.iter().filter(|(_, applies, must_not)| !applies.is_empty() && !must_not.is_empty());
    let tested: BTreeSet<&str> = complete.map(|&(name, ..)| name).collect();
    let untested: Vec<_> = names.iter().filter(|name| !tested.contains(name.as_str())).collect();
    assert!(untested.is_empty(), "these rules lack cases: {untested:?}");
    assert_eq!(names.len(), tested.len(), "two rules share a name");
}

#[test]
fn each_rule_applies_where_it_should_and_nowhere_else() {
    let (mut rng, mut wrong) = (Rng::with_seed(0), Vec::new());
    for &(name, applies, must_not) in CASES {
        for (cases, wanted) in [(applies, true), (must_not, false)] {
            for case in cases {
                let applied = check(&words(case), 1 << 12, &mut rng);
                if applied.contains(&name) != wanted {
                    wrong.push(format!("{name}: {case} met {applied:?}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Another operator, variable or number of the same kind.
fn vary(word: &str, rng: &mut Rng) -> String {
    let (stem, widths) = word.split_at(word.find(':').unwrap_or(word.len()));
    let operators = OPERATORS.iter().map(|row| row.iter().map(|&(name, _)| name).collect::<Vec<_>>());
    let mut kinds = operators.chain(VARIABLES.iter().map(|(names, _)| names.to_vec()));
    let other = match (kinds.find(|kind| kind.contains(&stem)), stem.parse::<i128>(), stem.parse::<f64>()) {
        (Some(kind), ..) => rng.choice(kind).unwrap().to_owned(),
        (_, Ok(number), _) => (if rng.bool() { number + rng.i128(-2..3) } else { rng.i128(-16..16) }).to_string(),
        (.., Ok(number)) => format!("{:?}", [-number, number + 0.5, number * 2.0, 0.0, f64::NAN][rng.usize(..5)]),
        _ => stem.to_owned(),
    };
    other + widths
}

/// A guard that is too weak lets through something that is a word or two away from a case.
#[test]
fn near_misses_of_every_case_keep_their_value() {
    let mut rng = Rng::with_seed(0);
    for case in CASES.iter().flat_map(|&(_, applies, must_not)| [applies, must_not].concat()) {
        for _ in 0..30 {
            let mut words = words(case);
            for _ in 0..rng.usize(2..8) {
                let at = rng.usize(..words.len());
                words[at] = vary(&words[at], &mut rng);
            }
            check(&words, 64, &mut rng);
        }
    }
}
