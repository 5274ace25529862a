//! When a long run pauses to try mutated inputs, and for how long.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::stage::Stages;
use super::{fuzzer, sequences};
use crate::explore::{Findings, Interlude, Watchdog};
use crate::inputs::InputRules;
use crate::ir::Class;
use crate::machine::{Goal, Recording, Settings};
use crate::mutation::Campaign;
use crate::outcome::Witness;
use crate::saved::fuzzer_witness;
use crate::solver::Limits;

/// Exploring has at least this long between two pauses.
const TURN: Duration = Duration::from_secs(1);
const MOST_IDLE_TURNS: u32 = 8;
/// About a second's worth.
const STEPS: u64 = 80_000_000;
/// For a fuzzer's entry, unless `--length` says otherwise.
const LARGEST_INPUT: u64 = 1040;

struct Pauses {
    /// Inputs that the campaign has yet to run.
    seeds: Mutex<Vec<Witness>>,
    limits: Limits,
    watchdog: Arc<Watchdog>,
    start: Box<dyn Fn() -> Campaign + Send + Sync>,
    progress: Mutex<Progress>,
}

struct Progress {
    campaign: Option<Campaign>,
    due: Instant,
    /// Grows while the pauses bring nothing.
    turns: u32,
}

/// Mutation cannot make objects, so each pointer parameter needs one that is declared.
fn applies(stages: &Stages) -> bool {
    let (image, entry) = (stages.image(), stages.image().entry());
    let is_declared =
        |position| image.settings.room::<InputRules>().bindings.iter().any(|own| own.parameter == position);
    let mut parameters = entry.parameters.iter().enumerate();
    let has_objects = parameters.all(|(position, (abi, _))| abi.class() != Class::Long || is_declared(position));
    (has_objects || fuzzer::applies(image) || &*entry.name == "main")
        && image.settings.goal == Goal::Faults
        && stages.options.harness.is_none()
        && stages.may_pause()
        && !sequences::applies(image)
}

pub fn pauses(stages: &Stages) -> Option<Arc<dyn Interlude>> {
    let (image, options) = (stages.image(), stages.options.clone());
    applies(stages).then_some(())?;
    let own = &image.settings;
    let inputs = InputRules { probes: false, ..own.room::<InputRules>().clone() };
    let settings =
        Settings { record: Recording { blocks: true, ..Recording::default() }, ..own.clone() }.with_room(inputs);
    let largest = fuzzer::applies(image).then(|| options.length.unwrap_or(LARGEST_INPUT) as usize);
    let seeds =
        options.corpus.iter().filter(|_| largest.is_some()).map(|bytes| fuzzer_witness(image.entry(), bytes)).collect();
    let program = image.program.clone();
    let start = move || {
        let executable = options.executable(&program, settings.clone());
        Campaign::new(executable, options.all_models(), largest, options.random_seed.unwrap_or(0))
    };
    let progress = Mutex::new(Progress { campaign: None, due: Instant::now() + stages.patience(), turns: 1 });
    let (limits, watchdog) = (stages.plan.solver.clone(), stages.watchdog.clone());
    Some(Arc::new(Pauses { seeds: Mutex::new(seeds), limits, watchdog, start: Box::new(start), progress }))
}

impl Interlude for Pauses {
    fn is_due(&self, _: u64) -> bool {
        Instant::now() >= self.progress.lock().expect("it has one user").due
    }

    fn hear(&self, inputs: &Witness) {
        self.seeds.lock().expect("it has one user").push(inputs.clone());
    }

    fn run(&self, _: &[Witness]) -> Findings {
        let mut progress = self.progress.lock().expect("it has one user");
        // A proof may be next in line, so the first pause is short.
        let steps = if progress.campaign.is_none() { STEPS / 4 } else { STEPS };
        let campaign = progress.campaign.get_or_insert_with(&self.start);
        let seeds = std::mem::take(&mut *self.seeds.lock().expect("it has one user"));
        let (inputs, has_news) = campaign.advance(&seeds, steps, &self.limits, &self.watchdog.part(|left| left / 2));
        progress.turns = if has_news { 1 } else { MOST_IDLE_TURNS.min(2 * progress.turns) };
        progress.due = Instant::now() + TURN * progress.turns;
        Findings { inputs, is_enough: false }
    }
}
