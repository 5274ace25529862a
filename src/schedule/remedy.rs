//! A fault that the entry has from the program's start is a precondition, if an earlier call such as `init` removes it.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;

use super::search::root;
use crate::effort::{MILLISECOND, Work};
use crate::explore::{self, Brief, Finding, Frontier, Kept, Needs, Piece, Plan, Runner};
use crate::inputs::{self, FIRST_EARLIER_CHOICE, InputKind, InputRules, Inputs, Scope};
use crate::machine::Parking;
use crate::outcome::{Ending, Fault, FaultKind, Gap, Reason, Witness};
use crate::record;
use crate::sequence::{Caller, Purpose};
use crate::solver::{Knowledge, Limits};

/// The most work for finding earlier calls, and the most of them that are tried.
const REHEARSAL_WORK: Work = 100 * MILLISECOND;
const MOST_REHEARSALS: u64 = 64;
const LONGEST_RUN: u64 = 1 << 22;

/// The inputs of some single calls that change a global.
fn rehearse(runner: &Runner) -> Vec<Witness> {
    let image = &runner.executable.image;
    let limits = Limits {
        query_work: REHEARSAL_WORK / 4,
        total_work: runner.terms.work() + 2 * REHEARSAL_WORK,
        ..runner.limits.clone()
    };
    let mut frontier =
        Frontier::of(Piece::new(vec![root(image, Scope { calls: Some(1), is_rehearsal: true, ..Scope::default() })]));
    frontier = explore::Turn {
        brief: Brief::new(image, Plan::default(), Needs { kept: Kept::All, ..Needs::default() }),
        frontier,
        opening: None,
        allowance: REHEARSAL_WORK,
        parking: Parking::default(),
        paths_left: Some(MOST_REHEARSALS),
        wanted_pieces: MOST_REHEARSALS as usize,
        most_kept: None,
        is_pressed: false,
    }
    .take(&Runner { limits, ..*runner }, &FixedBitSet::new(), Knowledge::default())
    .frontier;
    let mut reader = runner.machine();
    let witness = |finding| {
        let Finding::Path(path) = finding else { return None };
        let (state, Ending::Return(_), _) = *path else { return None };
        *reader.state = state;
        // A size or a count of zero would seldom be of help.
        let numbers = reader.state.get::<Inputs>().list.iter().filter_map(|input| match input.kind {
            InputKind::Scalar { value, is_float: false } => Some(reader.terms.nonzero(value)),
            _ => None,
        });
        let preferences = Vec::from_iter(numbers.chain(inputs::small_input_preferences(&reader)));
        let model = reader.solver.preferred_model(reader.terms, &reader.state.path, &preferences);
        Some(inputs::witness_of(&reader, &model))
    };
    frontier.take_all().into_iter().filter_map(witness).collect()
}

/// The gap that stands for the fault, if one call before the entry's lets the same inputs get safely past its place.
pub fn precondition(runner: &Runner, fault: &record::Fault, rehearsals: &OnceLock<Vec<Witness>>) -> Option<Gap> {
    let image = &runner.executable.image;
    let calls = image.settings.room::<InputRules>().earlier_calls(image.settings.entry);
    calls.iter().any(|&function| function != image.settings.entry).then_some(())?;
    let alone = Witness(fault.inputs.0.iter().filter(|input| &*input.name != FIRST_EARLIER_CHOICE).cloned().collect());
    let first = runner.run_for(&alone, LONGEST_RUN);
    let Ending::Fault(Fault { kind, site, .. }) = first.ending else { return None };
    let inputs = first.inputs();
    (kind == fault.kind && kind != FaultKind::Leak).then_some(())?;
    let function = image.program.function(site.function);
    let is_at_fault = |&mark: &u32| {
        image.program.owner_of(mark) == site.function && function.mark_target(mark) == Some(image.detail(site).block)
    };
    rehearsals.get_or_init(|| rehearse(runner)).iter().find_map(|earlier| {
        let both = Witness([&earlier.0[..], &inputs.0].concat());
        let run = runner.run_for(&both, LONGEST_RUN);
        let steps = &run.machine.state.get::<Caller>().sequence.as_ref()?.steps;
        let remedy = steps
            .iter()
            .find(|step| step.purpose == Purpose::Earlier)
            .filter(|step| step.function != image.settings.entry)?;
        let gets_past = kind.is_refusal() || run.machine.hits.fresh.iter().any(is_at_fault);
        let what = format!("a call that does not follow `{}`", image.program.function(remedy.function).ir.name);
        (gets_past && matches!(run.ending, Ending::Return(_)))
            .then(|| Gap { site, reason: Reason::Precondition(kind, what.into()) })
    })
}
