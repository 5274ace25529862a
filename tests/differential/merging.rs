//! Merged or not, `check` finds the faults that brute force does, and knows the result on every input.

use std::collections::BTreeSet;

use crate::case::{Case, Fault, gaps, reported, write_file};
use crate::il::{data_text, mask};
use crate::reference::{self, Ending};

const MOST_TABULATED: usize = 256;
const PLANTED: &str = "call $abort(w 1)";

/// Compares the entry's result with a table in which one entry is wrong. So only that input may
/// reach the first `abort`, and none the second.
fn certifier(case: &Case, planted: usize) -> String {
    let result = |(position, run): (usize, &reference::Run)| match run.ending {
        Ending::Return(result) => result ^ u64::from(position == planted),
        _ => 0,
    };
    let table: Vec<u8> = case.runs().iter().enumerate().map(result).flat_map(u64::to_le_bytes).collect();
    let ([low, high], entry) = (case.program.widths, case.program.entry_name());
    format!(
        "{}data $results = {}
function w $certify(w %a, l %b, l %buffer) {{
@start
	%result =l call ${entry}(w %a, l %b, l %buffer)
	%long =l extuw %a
	%low =l and %long, {}
	%high =l and %b, {}
	%shifted =l shl %high, {low}
	%index =l or %low, %shifted
	%offset =l mul %index, 8
	%address =l add $results, %offset
	%expected =l loadl %address
	%is_right =w ceql %result, %expected
	jnz %is_right, @right, @wrong
@right
	ret 0
@wrong
	%is_planted =w ceql %index, {planted}
	jnz %is_planted, @planted, @unexpected
@planted
	{PLANTED}
	hlt
@unexpected
	call $abort(w 2)
	hlt
}}
",
        case.program,
        data_text(&table),
        mask(low),
        mask(high),
    )
}

pub fn finds_the_faults_of_brute_force(case: &Case) {
    let returning = case.runs().iter().enumerate().filter(|(_, run)| matches!(run.ending, Ending::Return(_)));
    let returning: Vec<usize> = returning.map(|(position, _)| position).collect();
    let planted = fastrand::Rng::with_seed(case.program.seed).choice(returning);
    let planted = planted.filter(|_| case.is_enumerated() && case.runs().len() <= MOST_TABULATED);
    let others = case.runs().iter().enumerate().filter(|&(position, _)| Some(position) != planted);
    let mut expected = case.faults(others.map(|(_, run)| run));
    let mut entry = case.program.entry_name();
    if let Some(planted) = planted {
        write_file(&case.file, &certifier(case, planted));
        expected.insert(("abort".into(), PLANTED.into()));
        entry = "certify".into();
    }
    let budgets: &[&str] = if case.is_enumerated() { &[] } else { &["--max-paths=300", "--solver-timeout=2s"] };
    let [merged, apart] = [&[][..], &["--no-merge"]].map(|merging| {
        let run =
            case.qsym(&[&["check", &case.file, &entry, "--jobs=1", "--initial-globals"], merging, budgets].concat());
        let found: BTreeSet<Fault> = run.summary()["faults"].as_array().unwrap().iter().map(reported).collect();
        match (case.is_enumerated(), gaps(&run)) {
            (true, gaps) => assert_eq!((&found, gaps), (&expected, Vec::new()), "with {merging:?}"),
            (false, gaps) if gaps.is_empty() => assert!(found.is_superset(&expected), "with {merging:?}"),
            (false, _) => return None,
        }
        Some(found)
    });
    if let Some((merged, apart)) = merged.zip(apart) {
        assert_eq!(merged, apart, "merging changes the faults");
    }
}
