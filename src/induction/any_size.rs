//! Attempts at a proof for inputs of any size and any number of calls. The graph and the guesses are kept between turns.

use std::sync::Arc;

use super::attempt::{Attempt, is_known};
use super::candidates::Level;
use super::clauses::{Hazard, System};
use super::graph::{self, Graph, Traits};
use super::houdini::{Inference, Invariants, Prover};
use super::query::Query;
use crate::context::Context;
use crate::explore::Runner;
use crate::inputs::{End, InputRules, Inputs, Scope};
use crate::interp::{Executable, Interpreter};
use crate::machine::{Log, Models, Settings};
use crate::memory::Reads;
use crate::outcome::Reason;
use crate::program::Definition;
use crate::term::Term;

/// No input that is aimed at has more elements than this.
const LONGEST_AIM: u64 = 1 << 20;
const MOST_AIMS: usize = 3;

pub struct Built {
    pub system: System,
    traits: Vec<Traits>,
    pub log: Log,
    pub paths: u64,
    /// The guesses of one level, as far as they have been weakened.
    inference: Option<(Level, Inference)>,
}

pub enum Outcome {
    Proved(Invariants),
    /// The work ran out.
    Unfinished,
    /// With the lengths of input at which a fault may first be possible.
    Failed(Vec<u64>),
}

/// The settings and the models under which inputs have any size.
pub fn executable(context: &Context, settings: Settings, models: &Models) -> Arc<Executable> {
    let rules =
        InputRules { any_size: Some(Reads::default()), max_calls: u32::MAX, ..settings.room::<InputRules>().clone() };
    let missing = context.program.symbols.iter().filter(|symbol| matches!(symbol.definition, Definition::Missing));
    let own = missing.filter_map(|symbol| Some((symbol.name.to_string(), crate::libc::find_any_length(&symbol.name)?)));
    let settings = Settings { keeps_writes_whole: true, ..settings.with_room(rules) };
    context.executable(settings, &Models(own.chain(models.0.iter().cloned()).collect()))
}

/// The error says whether more work might do.
pub fn build(runner: &Runner, has_sequence: bool) -> Result<Built, bool> {
    let scope = Scope { calls: has_sequence.then_some(u32::MAX), ..Scope::default() };
    let mut graph = Graph::new(Interpreter::new(runner.executable, runner.machine()), scope);
    let is_whole = graph.build().is_some();
    let log = std::mem::take(&mut graph.machine().log);

    if !is_whole || !log.gaps.is_empty() || log.assumptions.iter().any(|assumption| assumption.bound().is_some()) {
        return Err(runner.limits.are_spent(runner.terms) || log.gaps.iter().any(|gap| gap.reason == Reason::Solver));
    }
    let (system, traits, paths) = graph.system();
    // Assumptions that contradict each other should not pass in silence.
    let has_paths = paths > 0
        || runner.executable.image.settings.checks.accepts_hangs
        || system.clauses.iter().any(|clause| !clause.is_entry());
    has_paths.then_some(Built { system, traits, log, paths, inference: None }).ok_or(false)
}

impl Built {
    pub fn prove(&mut self, attempt: &mut Attempt, level: Level) -> Outcome {
        let (terms, system) = (attempt.runner.terms, &self.system);
        self.inference.take_if(|(earlier, _)| *earlier != level);
        let (_, inference) = self.inference.get_or_insert_with(|| {
            (level, Inference::new(terms, system, graph::guess(terms, system, &self.traits, level), true))
        });
        let mut prover = Prover { terms, system, solver: attempt.solver, breaches: Vec::new() };

        let Some(invariants) = prover.infer(inference) else { return Outcome::Unfinished };
        let open = system
            .hazards
            .iter()
            .filter(|hazard| !is_known(attempt.confirmed, hazard) && !prover.rules_out(&invariants, hazard));
        let open = Vec::from_iter(open.take(MOST_AIMS));

        match () {
            _ if open.is_empty() => Outcome::Proved(invariants),
            _ if prover.is_spent() => Outcome::Unfinished,
            _ => Outcome::Failed(
                open.into_iter().filter_map(|hazard| least_length(&mut prover, &invariants, hazard)).collect(),
            ),
        }
    }
}

/// The fewest bytes that the longest input must have, for the invariants to leave the hazard possible.
fn least_length(prover: &mut Prover, invariants: &Invariants, hazard: &Hazard) -> Option<u64> {
    let terms = prover.terms;
    let ends = hazard
        .state
        .get::<Inputs>()
        .list
        .iter()
        .filter_map(|input| if let End::Bytes(size) = input.pointee()?.end { Some(size) } else { None });
    let Query { conditions, goals: sizes } =
        Query::new(terms, prover.system, invariants, &hazard.premises, &Vec::from_iter(ends));
    let (mut low, mut high, mut found) = (0, LONGEST_AIM, None);
    while low <= high && hazard.fault.is_some() {
        let most = found.map_or(high, |_| low.midpoint(high));
        let within = sizes.iter().map(|&size| terms.ule(size, Term::long(most)));
        match prover.solver.satisfy(terms, &Vec::from_iter(within.chain(conditions.iter().copied())))? {
            Some(model) => {
                found = sizes.iter().map(|&size| model.evaluate(terms, size)).max();
                high = found?.checked_sub(1)?;
            }
            None => low = most + 1,
        }
    }
    found
}
