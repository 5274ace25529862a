//! Validates QBE on generated functions, and reduces each on which it goes wrong.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::thread;

use super::options::Options;
use super::passes::{Validated, validate_file};
use crate::error::Error;
use crate::frontend::passes::generate;
use crate::record::Verdict;
use crate::reduce::{Trial, reduce};
use crate::source::Sources;
use crate::watchdog::Cutoff;

/// A wrong pass is nearly always shown at once, so the time is better spent on the next function.
const EFFORT_PER_PAIR: f64 = 0.1;
/// A generated function takes far fewer, but one that is being reduced may loop for ever.
const MOST_STEPS: u64 = 5000;
/// A comparison recurses as deeply as a turn does.
const STACK_BYTES: usize = 64 << 20;

/// What became of one seed.
pub struct Sample {
    pub seed: u64,
    /// For a function that was reduced, this is of what is left.
    pub validated: Validated,
    /// If a pass broke the function or qbe failed on it.
    pub reduced: Option<Reduced>,
}

/// The least IL found on which the same goes wrong.
pub struct Reduced {
    pub il: String,
    /// What goes wrong, then the operations in order of their names. Two with the same are likely to be one bug.
    pub likeness: Vec<String>,
}

/// Each as its class and its name. Alignments are left out.
fn operations(il: &str) -> Vec<String> {
    let operation = |line: &str| {
        let words = Vec::from_iter(line.strip_prefix('\t')?.split([' ', '(']));
        let name = if words[0].starts_with('%') { words.get(1..3)? } else { &words[..1] };
        Some(name.join(" ").replace(|own: char| own.is_ascii_digit(), ""))
    };
    let mut operations = Vec::from_iter(il.lines().filter_map(operation));
    operations.sort();
    operations
}

/// The words by which two findings count as the same while one is reduced.
fn symptom(validated: &Validated) -> Option<String> {
    match validated.report.verdict {
        Verdict::Refuted => validated.doubts.last().map(|doubt| doubt.pass.clone()),
        _ => validated.failure.as_ref().map(|words| words.replace(|own: char| own.is_ascii_digit(), "")),
    }
}

fn validate_text(il: &str, only: Option<&str>, options: &Options, cutoff: &Cutoff) -> Result<Option<Validated>, Error> {
    let mut sources = Sources::default();
    let file = sources.add("generated.qbe".into(), il.into())?;
    let module = crate::syntax::parse(&sources, file).map_err(|own| Error::quoting(&sources, &own))?;
    let mut found = None;
    validate_file(&sources, file, &module, only, options, cutoff, |validated| {
        found = Some(validated);
        Ok(())
    })?;
    Ok(found)
}

fn sample(seed: u64, options: &Options, cutoff: &Cutoff) -> Result<Sample, Error> {
    let il = generate(seed);
    let mut validated = validate_text(&il, None, options, cutoff)?.expect("a function was generated");
    let Some(wanted) = symptom(&validated) else { return Ok(Sample { seed, validated, reduced: None }) };
    let mut sources = Sources::default();
    let file = sources.add(String::new(), il.clone().into())?;
    let trial = |smaller: &str| match validate_text(smaller, Some(&wanted), options, cutoff) {
        Ok(Some(found)) if symptom(&found).as_ref() == Some(&wanted) => {
            validated = found;
            Trial::Holds
        }
        _ if cutoff.cause().is_some() => Trial::Stopped,
        _ => Trial::Fails,
    };
    let il = reduce(&sources, file, trial)?.unwrap_or(il);
    let likeness = [vec![wanted], operations(&il)].concat();
    Ok(Sample { seed, validated, reduced: Some(Reduced { il, likeness }) })
}

/// Takes so many seeds, from that of the options on. `each` hears of them in order, and says whether to go on.
pub fn validate_generated(
    count: u64,
    options: &Options,
    cutoff: &Cutoff,
    mut each: impl FnMut(Sample) -> Result<bool, Error>,
) -> Result<(), Error> {
    let (first, threads) = (options.random_seed.unwrap_or(0), options.threads());
    let options = &Options {
        effort: options.effort.or(Some(EFFORT_PER_PAIR)),
        max_steps: options.max_steps.or(Some(MOST_STEPS)),
        max_time: None,
        jobs: Some(1),
        random_seed: None,
        ..options.clone()
    };
    let (next, (sender, receiver)) = (&AtomicU64::new(0), mpsc::channel());
    thread::scope(|scope| {
        for sender in vec![sender; threads] {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let validate = move |number: u64| sample(first.wrapping_add(number), options, cutoff);
            let work = move || {
                numbers
                    .take_while(|&number| number < count)
                    .all(|number| sender.send((number, validate(number))).is_ok())
            };
            let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            spawned.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        }
        let (mut waiting, mut due) = (BTreeMap::new(), 0);
        for (number, sample) in receiver {
            waiting.insert(number, sample);
            while let Some(sample) = waiting.remove(&due) {
                due += 1;
                if sample.is_err() && cutoff.cause().is_some() || !each(sample?)? {
                    // What the other threads are reducing is no longer wanted.
                    options.interrupt.store(true, Ordering::Relaxed);
                    return Ok(());
                }
            }
        }
        Ok(())
    })
}
