//! Validates QBE on generated functions, and reduces each on which it goes wrong.

use std::collections::{BTreeMap, BTreeSet};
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
/// Workers go no further ahead while a function is reduced.
const MOST_WAITING: usize = 1024;

/// What became of one seed.
pub struct Sample {
    pub seed: u64,
    /// For a function that was reduced, this is of what is left.
    pub validated: Validated,
    pub fate: Fate,
}

pub enum Fate {
    /// No pass broke it, and qbe did not fail.
    Unbroken,
    /// The least IL found on which the same goes wrong.
    Reduced(String),
    /// It goes wrong as that of an earlier seed did, and has all the operations that were left of that.
    Like(u64),
}

/// A function that has been reduced.
struct Known {
    seed: u64,
    symptom: String,
    operations: BTreeSet<String>,
}

/// Each as its class and its name. Reducing makes copies and jumps of its own, so those do not count.
fn operations(il: &str) -> BTreeSet<String> {
    let operation = |line: &str| {
        let words = Vec::from_iter(line.strip_prefix('\t')?.split(' '));
        let name = if words[0].starts_with('%') { words.get(1..3)? } else { &words[..1] };
        (!matches!(name[name.len() - 1], "copy" | "jmp" | "ret" | "call")).then(|| name.join(" "))
    };
    il.lines().filter_map(operation).collect()
}

/// The words by which two findings count as the same while one is reduced.
fn symptom(validated: &Validated) -> Option<String> {
    match validated.report.verdict {
        Verdict::Refuted => validated.doubts.last().map(|doubt| doubt.name.clone()),
        _ => validated.failure.as_ref().map(|words| words.replace(|own: char| own.is_ascii_digit(), "")),
    }
}

fn validate_text(il: &str, options: &Options, cutoff: &Cutoff) -> Result<Option<Validated>, Error> {
    let mut sources = Sources::default();
    let file = sources.add("generated.qbe".into(), il.into())?;
    let module = crate::syntax::parse(&sources, file).map_err(|own| Error::quoting(&sources, &own))?;
    let mut found = None;
    validate_file(&sources, file, &module, options, cutoff, |validated| {
        found = Some(validated);
        Ok(())
    })?;
    Ok(found)
}

fn sample(
    seed: u64,
    mut validated: Validated,
    known: &mut Vec<Known>,
    options: &Options,
    cutoff: &Cutoff,
) -> Result<Sample, Error> {
    let Some(wanted) = symptom(&validated) else { return Ok(Sample { seed, validated, fate: Fate::Unbroken }) };
    let il = generate(seed);
    let present = operations(&il);
    if let Some(earlier) = known.iter().find(|own| own.symptom == wanted && own.operations.is_subset(&present)) {
        return Ok(Sample { seed, validated, fate: Fate::Like(earlier.seed) });
    }
    let mut sources = Sources::default();
    let file = sources.add(String::new(), il.clone().into())?;
    let trial = |smaller: &str| match validate_text(smaller, options, cutoff) {
        Ok(Some(found)) if symptom(&found).as_ref() == Some(&wanted) => {
            validated = found;
            Trial::Holds
        }
        _ if cutoff.cause().is_some() => Trial::Stopped,
        _ => Trial::Fails,
    };
    let reduced = reduce(&sources, file, trial)?.unwrap_or(il);
    let operations = operations(&reduced);
    known.push(Known { seed, symptom: wanted, operations });
    Ok(Sample { seed, validated, fate: Fate::Reduced(reduced) })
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
    let (next, (sender, receiver)) = (&AtomicU64::new(0), mpsc::sync_channel(MOST_WAITING));
    thread::scope(|scope| {
        for sender in vec![sender; threads] {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let validate = move |number: u64| validate_text(&generate(first.wrapping_add(number)), options, cutoff);
            let work = move || {
                numbers
                    .take_while(|&number| number < count)
                    .all(|number| sender.send((number, validate(number))).is_ok())
            };
            let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            spawned.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        }
        let (mut waiting, mut due, mut known) = (BTreeMap::new(), 0, Vec::new());
        for (number, validated) in receiver {
            waiting.insert(number, validated);
            while let Some(validated) = waiting.remove(&due) {
                if cutoff.cause().is_some() {
                    return Ok(());
                }
                let validated = validated?.expect("a function was generated");
                if !each(sample(first.wrapping_add(due), validated, &mut known, options, cutoff)?)? {
                    return Ok(());
                }
                due += 1;
            }
        }
        Ok(())
    })
}
