//! Drops a state whose future has been explored already.
//!
//! What becomes of a state depends on its live values, on its components, and on those constraints of its path that
//! a later query meets. So once all the paths from one state have ended with nothing to report, another state that
//! agrees on those three needs no work. A lexer that has read other bytes, but is where it was, is such a state.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::effort::{MILLISECOND, Work, cost};
use crate::machine::{Components, Machine, State};
use crate::memory::{Memory, Site};
use crate::solver::PathCondition;
use crate::world;

/// Looking takes no more than one part in so many of the work, apart from what it has saved.
const THRIFT: i64 = 32;
/// A match needs two looks that are close together, so they come in bursts of this much work.
const BURST: i64 = MILLISECOND as i64 / 32;
const MOST_CREDIT: i64 = 64 * BURST;
/// The words that describe one state, and all of them.
const LONGEST_KEY: usize = 2048;
const MOST_WORDS: usize = 1 << 21;
const MOST_FUTURES_PER_KEY: usize = 8;
/// Keeps every sum of paths within its type.
const MOST_PATHS: u64 = 1 << 40;

/// All that a state holds and may use, but for its path.
type Key = Box<[u64]>;

/// The paths from one state, all of which have ended.
struct Future {
    /// The variables that its queries had, and the groups of constraints that those had at its start.
    variables: SmallVec<[u32; 8]>,
    groups: SmallVec<[u64; 4]>,
    paths: u64,
    work: Work,
    /// The key has their addresses, which nothing else may get.
    _components: Components,
}

/// A state whose paths are being followed.
struct Begun {
    key: Key,
    path: PathCondition,
    components: Components,
    /// How many other states wait under it.
    height: usize,
    /// The counts as they were then.
    paths: u64,
    work: Work,
    queries: u64,
}

#[derive(Default)]
pub struct Seen {
    futures: FxHashMap<Key, SmallVec<[Future; 1]>>,
    begun: Vec<Begun>,
    /// A key says how a memory differs from this one.
    first_memory: Option<Memory>,
    live_across_calls: FxHashMap<Site, FixedBitSet>,
    scratch: Vec<u64>,
    words: usize,
    /// The work that looking may still take, and whether a burst is under way.
    credit: i64,
    is_looking: bool,
    /// The work that had been done at the last call, and all that matches have saved.
    work: Work,
    saved: Work,
}

impl Seen {
    /// Gives the count of the state's paths if they are known. `height` states wait, and `paths` have ended so far.
    #[inline]
    pub fn visit(&mut self, machine: &mut Machine, state: &State, height: usize, paths: u64) -> Option<u64> {
        let work = machine.terms.work();
        self.credit += (work - std::mem::replace(&mut self.work, work)) as i64 / THRIFT;
        self.is_looking = self.credit > if self.is_looking { 0 } else { BURST };
        if !self.is_looking {
            return None;
        }
        let known = self.look(machine, state, height, paths);
        self.work = machine.terms.work();
        self.credit = (self.credit - (self.work - work) as i64).min(MOST_CREDIT);
        known
    }

    fn look(&mut self, machine: &mut Machine, state: &State, height: usize, paths: u64) -> Option<u64> {
        let mut key = std::mem::take(&mut self.scratch);
        key.clear();
        let described = self.describe(machine, state, &mut key);
        machine.terms.spend(cost::GENERAL_STEP + cost::CELL * key.len() as Work);
        self.scratch = key;
        described?;
        let mut futures = self.futures.get(&self.scratch[..]).into_iter().flatten();
        if let Some(future) = futures.find(|own| state.path.group_ids(&own.variables) == own.groups) {
            machine.solver.note_variables(&future.variables);
            self.saved = self.saved.saturating_add(future.work);
            self.credit += future.work.min(MOST_CREDIT as Work) as i64;
            return Some(future.paths).filter(|count| paths + count <= MOST_PATHS);
        }
        if self.words < MOST_WORDS {
            self.words += self.scratch.len();
            self.begun.push(Begun {
                key: self.scratch[..].into(),
                path: state.path.clone(),
                components: state.components.clone(),
                height,
                paths,
                work: machine.terms.work().saturating_add(self.saved),
                queries: machine.solver.watch_variables(),
            });
        }
        None
    }

    /// Comes after each advance, with the counts as they are now.
    #[inline]
    pub fn note_ends(&mut self, machine: &mut Machine, height: usize, paths: u64) {
        while let Some(begun) = self.begun.pop_if(|begun| begun.height >= height) {
            if let Some(variables) = machine.solver.variables_since(begun.queries) {
                let future = Future {
                    groups: begun.path.group_ids(&variables),
                    variables,
                    paths: paths - begun.paths,
                    work: machine.terms.work().saturating_add(self.saved) - begun.work,
                    _components: begun.components,
                };
                let futures = self.futures.entry(begun.key).or_default();
                futures.truncate(MOST_FUTURES_PER_KEY - 1);
                futures.insert(0, future);
            }
            if self.begun.is_empty() {
                machine.solver.ignore_variables();
            }
        }
    }

    /// Says that the states under way have a path that is reported, or that goes on elsewhere.
    pub fn abandon(&mut self, machine: &mut Machine) {
        self.begun.clear();
        machine.solver.ignore_variables();
    }

    /// `None` for a state that is in the middle of a block, or is too large or too intricate to compare.
    fn describe(&mut self, machine: &Machine, state: &State, key: &mut Vec<u64>) -> Option<()> {
        let image = machine.image;
        let (top, callers) = state.frames.split_last().filter(|_| state.registers.len() <= LONGEST_KEY)?;
        let (code, block) = (image.code(top.function), image.detail(top.site()).block.0 as usize);
        (code.blocks[block].start == top.pc).then_some(())?;
        // A frame under an exit handler waits at an instruction that it will run again.
        state.frames.iter().all(|frame| !frame.interrupts && !frame.has_returned).then_some(())?;
        for frame in callers {
            let live = || image.code(frame.function).live_across_call(frame.pc as usize);
            self.live_across_calls.entry(frame.site()).or_insert_with(live);
        }
        let may_lose = world::has_something_to_lose(state);
        key.push(state.frames.len() as u64);
        for (depth, frame) in state.frames.iter().enumerate() {
            let own = image.code(frame.function);
            let live =
                if depth == callers.len() { &code.usage().live[block] } else { &self.live_across_calls[&frame.site()] };
            let serial = if own.sets_jumps { frame.serial } else { 0 };
            let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
            key.extend([pair(frame.function, frame.pc), pair(serial, frame.first_object), frame.stack_bytes]);
            let slots = &state.registers[frame.base as usize..][..own.frame.len()];
            live.ones()
                .filter(|&slot| !own.frame[slot].is_concrete())
                .for_each(|slot| key.extend([slots[slot].bits, slots[slot].tag()]));
            for slot in live.zeroes().take(if may_lose { usize::MAX } else { 0 }) {
                if let Some(held) = world::hold_of(machine, state, slots[slot]) {
                    key.extend([slot as u64, held.bits, held.tag()]);
                }
            }
            key.push(u64::MAX);
        }
        key.push(state.stack_objects.len() as u64);
        key.extend(state.stack_objects.iter().map(|id| u64::from(id.0)));
        key.extend(state.components.addresses());
        let first = self.first_memory.get_or_insert_with(|| state.memory.clone());
        state.memory.describe_changes(first, &image.globals, machine.terms, LONGEST_KEY, key)
    }
}
