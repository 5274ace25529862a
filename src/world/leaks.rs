//! Heap blocks, streams and descriptors that nothing holds when the program ends.

use std::collections::BTreeMap;

use super::{Handle, World};
use crate::effort::{Work, cost};
use crate::machine::{CallResult, Machine, State};
use crate::memory::{Object, ObjectId, Offsets, Origin, Provenance, Storage, Value};
use crate::outcome::{Fault, FaultKind, OrEnd};
use crate::term::Term;

/// The library's list of open streams, in `libc/prelude/stream.h`.
const STREAM_TABLE: &str = "__qsym_streams";

/// The objects that a value points into, each with the condition under which it does.
fn targets_of<'m>(
    machine: &'m Machine,
    origin: Origin,
    address: impl FnOnce() -> Option<u64>,
    objects: &'m [(ObjectId, &'m Object)],
) -> Vec<(ObjectId, Term)> {
    let terms = machine.terms;
    match origin.provenance(terms) {
        Provenance::Object(id) => vec![(id, Term::TRUE)],
        Provenance::Choice(code) => {
            let when = |&(id, _): &(ObjectId, &Object)| (id, terms.eq(code, Origin::object(id).to_term(terms)));
            objects.iter().map(when).filter(|&(_, condition)| condition != Term::FALSE).collect()
        }
        Provenance::Wild => {
            let address = address();
            let holds = |object: &Object| {
                address
                    .zip(object.size)
                    .is_some_and(|(address, size)| address.wrapping_sub(object.base) <= terms.bounds(size).max)
            };
            objects.iter().filter(|(_, object)| holds(object)).map(|&(id, _)| (id, Term::TRUE)).collect()
        }
        Provenance::None | Provenance::Input(_) => Vec::new(),
    }
}

fn live_objects<'m>(machine: &'m Machine, stack_is_live: bool) -> Vec<(ObjectId, &'m Object)> {
    let mut objects = machine.state.memory.touched();
    // The locals of other threads are live either way.
    let is_own = |id: &ObjectId| !machine.settings().watches || machine.state.stack_objects.contains(id);
    objects.retain(|(id, object)| {
        object.released.is_none() && (stack_is_live || object.storage != Storage::Stack || !is_own(id))
    });
    objects
}

/// For each of the objects that is not held from the start, the condition under which something reaches it.
fn reachability(
    machine: &Machine,
    roots: &[Value],
    objects: &[(ObjectId, &Object)],
    is_held: impl Fn(ObjectId, &Object) -> bool,
) -> Vec<(ObjectId, Term)> {
    let terms = machine.terms;
    terms.spend(cost::STATE * objects.len() as Work);
    let mut edges = BTreeMap::new();
    let mut reached = BTreeMap::new();
    for &(id, object) in objects {
        let bytes = terms.target().pointer_bytes();
        let word = |offset: Option<u64>| {
            object.content.load(terms, offset? & !u64::from(bytes - 1), bytes).ok()?.term(terms, 64).value()
        };
        let targets = object.content.pointers(terms).into_iter().flat_map(|held| {
            let targets = targets_of(machine, held.origin, || word(held.offset.value()), objects).into_iter();
            targets.map(move |(target, when)| (target, terms.and(held.is_there, when)))
        });
        edges.insert(id, targets.collect::<Vec<_>>());
        reached.insert(id, Term::boolean(is_held(id, object)));
    }
    let from_roots =
        roots.iter().flat_map(|root| targets_of(machine, root.origin(), || root.term(terms, 64).value(), objects));
    let mut pending: Vec<(ObjectId, Term)> = from_roots.collect();
    pending.extend(reached.iter().filter(|&(_, &is)| is == Term::TRUE).flat_map(|(id, _)| edges[id].clone()));
    // Each round follows one more pointer, and no shortest route is longer than this.
    for _ in 0..objects.len() {
        let mut changed = std::collections::BTreeSet::new();
        for (id, condition) in std::mem::take(&mut pending) {
            if let Some(known) = reached.get_mut(&id).filter(|known| terms.or(**known, condition) != **known) {
                *known = terms.or(*known, condition);
                changed.insert(id);
            }
        }
        for id in changed {
            pending.extend(edges[&id].iter().map(|&(target, when)| (target, terms.and(reached[&id], when))));
        }
    }
    reached.into_iter().filter(|&(_, condition)| condition != Term::TRUE).collect()
}

/// Globals and inputs are always roots. A leak is blamed on the allocation.
pub fn check_leaks(machine: &mut Machine, roots: Vec<Value>, stack_is_live: bool) -> OrEnd<()> {
    require_held(machine, roots, stack_is_live, |_, object| object.storage != Storage::Heap)
}

/// For a call that is about to return, whose objects have the numbers from `first` on.
pub fn check_leaks_of_call(machine: &mut Machine, roots: Vec<Value>, first: u32) -> OrEnd<()> {
    require_held(machine, roots, true, |id, object| {
        id.0 < first || !matches!(object.storage, Storage::Heap | Storage::Stack)
    })
}

fn require_held(
    machine: &mut Machine,
    roots: Vec<Value>,
    stack_is_live: bool,
    is_held: impl Fn(ObjectId, &Object) -> bool,
) -> OrEnd<()> {
    if machine.state.memory.live_heap_blocks == 0 || !machine.checks(FaultKind::Leak) {
        return Ok(());
    }
    let roots = [roots, (machine.hooks.other_registers)(machine)].concat();
    let mut doubtful = reachability(machine, &roots, &live_objects(machine, stack_is_live), is_held);
    doubtful.retain(|&(id, _)| machine.object(id).storage == Storage::Heap);
    for (id, reached) in doubtful {
        machine.require(reached, |machine| {
            let block = machine.object(id);
            let size = block.size.and_then(Term::value).map(|size| format!("{size}-byte ")).unwrap_or_default();
            let fault = machine.fault(
                FaultKind::Leak,
                format!("this {size}block is never freed, and nothing points to it at the end"),
            );
            Fault { site: block.allocated, ..fault.about(id) }
        })?;
    }
    Ok(())
}

/// A descriptor is a number, so it counts as held if any word that the program has kept is equal to it.
pub fn check_handles(machine: &mut Machine, roots: &[Value], stack_is_live: bool) -> OrEnd<()> {
    let (terms, handles) = (machine.terms, machine.state.get::<World>().handles.clone());
    if handles.is_empty() || !machine.checks(FaultKind::Leak) || machine.settings().checks.ignores_rules {
        return Ok(());
    }
    let roots = &[roots, &(machine.hooks.other_registers)(machine)].concat();
    let is_table = |id| machine.image.program.symbol(id).is_some_and(|symbol| &*symbol.name == STREAM_TABLE);
    let mut objects = live_objects(machine, stack_is_live);
    objects.retain(|&(id, _)| !is_table(id));
    let is_held = |id, _: &Object| handles.iter().all(|handle| handle.stream != Some(id));
    let streams = reachability(machine, roots, &objects, is_held);
    let is_built_in = |id| machine.image.program.symbol(id).is_some_and(|symbol| symbol.built_in);
    let contents = objects.iter().filter(|&&(id, object)| object.storage != Storage::Library && !is_built_in(id));
    let mut words = Vec::from_iter(
        roots
            .iter()
            .flat_map(|root| [0, 32].map(|low| root.rearranged(terms, 64, |bits| terms.extract(bits, low, 32)))),
    );
    for (_, Object { content, .. }) in contents {
        words.extend(content.written_words().into_iter().filter_map(|offset| content.load(terms, offset, 4).ok()));
        let patched = content.patches().map(|(start, _)| Offsets::between(terms, start, 0, u64::MAX - 8, 0));
        words.extend(patched.filter_map(|offsets| content.read(terms, offsets, 4).ok()));
    }
    for handle in handles {
        let is_it = |word: &Value| terms.equals(word.term(terms, 32), handle.descriptor.into());
        let (what, is_kept) = match handle.stream {
            Some(stream) => {
                ("stream", streams.iter().find(|(id, _)| *id == stream).map_or(Term::TRUE, |found| found.1))
            }
            None => ("descriptor", terms.any(words.iter().map(is_it))),
        };
        machine.require(is_kept, |machine| {
            let message = format!("this {what} is never closed, and nothing holds it at the end");
            Fault { site: handle.opened, ..machine.fault(FaultKind::Leak, message) }
        })?;
    }
    Ok(())
}

/// What a value keeps from being a leak, if anything. A slot does that even when nothing will read it again, so states
/// whose dead slots differ in this are not alike.
#[inline]
pub fn hold_of(machine: &Machine, state: &State, value: Value) -> Option<Value> {
    match value.origin().as_object() {
        Some(id) => {
            let object = state.memory.get(&machine.image.globals, id).filter(|object| object.released.is_none())?;
            matches!(object.storage, Storage::Heap | Storage::Library).then(|| Value::pointer(0, id))
        }
        None if value.origin() != Origin::NONE && !value.origin().is_input() => Some(value),
        None if value.is_plain() => {
            let is_descriptor = |handle: &Handle| u64::from(handle.descriptor) == u64::from(value.bits as u32);
            state.get::<World>().handles.iter().any(is_descriptor).then_some(value)
        }
        // An unknown number may be a descriptor.
        None => Some(value).filter(|_| value.is_symbolic() && !state.get::<World>().handles.is_empty()),
    }
}

/// Whether [`hold_of`] can matter.
#[inline]
pub fn has_something_to_lose(state: &State) -> bool {
    state.memory.live_heap_blocks > 0 || !state.get::<World>().handles.is_empty()
}

/// The values in a result that may hold an object or a descriptor.
pub fn held_in(machine: &Machine, result: &CallResult) -> Vec<Value> {
    let content = match result {
        CallResult::Scalar(value) => return vec![*value],
        CallResult::Aggregate(content) => content,
    };
    let pointers = content.pointers(machine.terms).into_iter().map(|held| Value::ZERO.with_origin(held.origin));
    let offsets = if machine.state.get::<World>().handles.is_empty() { Vec::new() } else { content.written_words() };
    pointers.chain(offsets.into_iter().filter_map(|offset| content.load(machine.terms, offset, 4).ok())).collect()
}
