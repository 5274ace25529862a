//! The end of a run for a person: what was left out, what was assumed, and the verdict.

use colored::Color;
use indexmap::IndexSet;

use super::Style;
use crate::outcome::{Assumption, FaultKind, Reason};
use crate::record::{Cost, Gap, Invariant, Report, Verdict};
use crate::source::{counted, printable};

const MOST_SHOWN: usize = 20;
/// A table has many, and few are worth reading.
const MOST_PRECONDITIONS: usize = 5;

pub fn closing(report: &Report, style: Style) -> String {
    let mut lines = super::coverage::table(&report.coverage, style);
    let (trusted, gaps): (Vec<&Gap>, Vec<&Gap>) =
        report.gaps.iter().partition(|gap| gap.reason == Reason::PRECONDITION);
    for (word, gaps) in [("precondition", trusted), ("gap", gaps)] {
        let line = |gap: &Gap| {
            let place =
                gap.location.as_ref().map(|location| format!(" at {}, in `{}`", location.place(), location.function));
            format!(
                "{}{}",
                style.paint(word, Color::Yellow),
                printable(&format!("{}: {}", place.unwrap_or_default(), gap.message))
            )
        };
        let most = if word == "precondition" && report.function.is_none() { MOST_PRECONDITIONS } else { MOST_SHOWN };
        lines.extend(first_few(gaps.into_iter().map(line).collect(), most, &format!("{word}s")));
    }
    let line = |Invariant { kind, location, holds }: &Invariant| {
        let names_temporary =
            |text: &&str| location.is_translated() && text.replace(" % ", "").replace(" %u ", "").contains('%');
        let mut facts = Vec::from_iter(holds.iter().map(String::as_str).filter(|text| !names_temporary(text)));
        facts.extend((facts.len() < holds.len()).then_some("facts about the compiler's own temporaries"));
        let what = if facts.is_empty() { "none is needed".into() } else { facts.join("; ") };
        let text = format!(" of each {kind} at {}, in `{}`: {what}", location.place(), location.function);
        format!(
            "{}{}",
            style.paint("invariant", Color::Green),
            printable(&text.replacen("of each loop at", "of the loop at", 1).replacen(
                "of each sequence at",
                "between the calls before the one at",
                1
            ))
        )
    };
    // Where there is a fault, the proof only says that there is no other.
    let shown = report.invariants.iter().filter(|own| report.faults.is_empty() || !own.holds.is_empty());
    lines.extend(first_few(Vec::from_iter(IndexSet::<String>::from_iter(shown.map(line))), MOST_SHOWN, "invariants"));
    let assumed = style.paint("assumed", Color::Blue);
    let line = |assumption: &String| format!("{assumed}: {}", printable(assumption));
    let (guesses, others): (Vec<String>, Vec<String>) =
        report.assumptions.iter().map(line).partition(|line| line.ends_with(Assumption::GUESSED));
    // One function's guesses are few, and a table has those of all its rows.
    lines.extend(
        if report.function.is_some() { guesses } else { first_few(guesses, MOST_SHOWN, "guesses") }
            .into_iter()
            .chain(others),
    );
    lines.extend(report.stats.cost.iter().flat_map(|cost| statistics(cost, report.stats.instructions)));
    lines.extend(report.target.iter().filter(|_| report.shard.is_none()).map(|target| answer(report, target)));
    let mut counts = vec![counted(report.paths, "path")];
    let faults = report.faults.iter().filter(|fault| fault.kind != FaultKind::Reached).count();
    counts.extend((faults > 0).then(|| counted(faults as u64, "fault")));
    counts.extend((!report.gaps.is_empty()).then(|| counted(report.gaps.len() as u64, "gap")));
    counts.extend(report.shard.as_ref().map(|shard| format!("in shard {} of {} alone", shard.index, shard.count)));
    let (word, tone) = match report.verdict {
        Verdict::Refuted if faults == 0 => ("reached".into(), Verdict::Verified),
        verdict => (verdict.to_string(), verdict),
    };
    lines.push(format!("{}: {}", style.judged(&word, tone), counts.join(", ")));
    lines.join("\n") + "\n"
}

pub(super) fn first_few(mut lines: Vec<String>, most: usize, plural: &str) -> Vec<String> {
    if let Some(more @ 1..) = lines.len().checked_sub(most) {
        lines.splice(most.., [format!("and {more} more {plural}, which --format json lists")]);
    }
    lines
}

fn answer(report: &Report, target: &str) -> String {
    let target = printable(target);
    match report.verdict {
        _ if report.faults.iter().any(|fault| fault.kind == FaultKind::Reached) => format!("`{target}` can be reached"),
        Verdict::Verified if report.assumptions.is_empty() => format!("no input reaches `{target}`"),
        Verdict::Verified => format!("no input reaches `{target}`, under the assumptions above"),
        _ => format!("`{target}` was not reached, but may be reachable"),
    }
}

fn statistics(cost: &Cost, instructions: u64) -> Vec<String> {
    let others = cost.layers.values().map(|layer| layer.seconds).chain(cost.fuzzing.map(|fuzzing| fuzzing.seconds));
    let exploring = (cost.busy_seconds - others.sum::<f64>()).max(0.0);
    let mut lines = vec![
        format!("{:.3} s, an effort of {:.3}, {} MiB at most", cost.seconds, cost.effort, cost.peak_bytes >> 20),
        format!("{:12} {:9.3} s {instructions:12} instructions", "interpreter", exploring),
    ];
    lines.extend(cost.fuzzing.map(|own| format!("{:12} {:9.3} s {:12} runs", "fuzzing", own.seconds, own.runs)));
    let used = cost.layers.iter().filter(|(_, layer)| layer.answered > 0 || layer.seconds > 0.0);
    lines.extend(used.map(|(name, layer)| {
        format!("{:12} {:9.3} s {:12} queries answered", printable(name), layer.seconds, layer.answered)
    }));
    let merges: Vec<_> = cost.merges.iter().map(|(outcome, count)| format!("{count} {}", printable(outcome))).collect();
    lines.extend((!merges.is_empty()).then(|| format!("{:12} {}", "merging", merges.join(", "))));
    lines
}
