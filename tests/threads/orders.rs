//! Generated programs of atomics, whose outcomes must be those that the axioms of RC11 allow.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::common::bits;
use crate::common::c::{files, run_in};

const VARIABLES: usize = 2;

/// By clang's numbers.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Relaxed = 0,
    Acquire = 2,
    Release = 3,
    Both = 4,
    Sequential = 5,
}

#[derive(Clone, Copy)]
struct Event {
    /// `None` for a variable's first value.
    thread: Option<usize>,
    /// `None` for a fence.
    variable: Option<usize>,
    reads: bool,
    writes: bool,
    order: Order,
}

/// For each event, the set of those that it is related to.
#[derive(Clone, PartialEq)]
struct Relation(Vec<u32>);

impl Relation {
    fn of(count: usize, holds: impl Fn(usize, usize) -> bool) -> Relation {
        Relation((0..count).map(|a| (0..count).map(|b| u32::from(holds(a, b)) << b).sum()).collect())
    }

    fn has(&self, a: usize, b: usize) -> bool {
        self.0[a] >> b & 1 == 1
    }

    fn or(&self, other: &Relation) -> Relation {
        Relation(self.0.iter().zip(&other.0).map(|(own, other)| own | other).collect())
    }

    fn and(&self, other: &Relation) -> Relation {
        Relation(self.0.iter().zip(&other.0).map(|(own, other)| own & other).collect())
    }

    fn then(&self, other: &Relation) -> Relation {
        let row = |a: usize| (0..self.0.len()).filter(|&b| self.has(a, b)).fold(0, |row, b| row | other.0[b]);
        Relation((0..self.0.len()).map(row).collect())
    }

    fn closure(&self) -> Relation {
        let longer = self.or(&self.then(self));
        if longer == *self { longer } else { longer.closure() }
    }

    fn is_irreflexive(&self) -> bool {
        (0..self.0.len()).all(|a| !self.has(a, a))
    }
}

/// `source` gives the write that each read takes, and `rank` the place of each write in its variable's order.
fn is_consistent(events: &[Event], source: &[usize], rank: &[usize]) -> bool {
    let relation = |holds: &dyn Fn(usize, usize) -> bool| Relation::of(events.len(), holds);
    let only = |holds: &dyn Fn(Event) -> bool| relation(&|a, b| a == b && holds(events[a]));
    let located = |a: usize, b: usize| events[a].variable.is_some() && events[a].variable == events[b].variable;
    let (same, fences, all) = (relation(&located), only(&|own| own.variable.is_none()), only(&|_| true));
    let sequenced = relation(&|a, b| {
        a < b && events[b].thread.is_some() && events[a].thread.is_none_or(|own| Some(own) == events[b].thread)
    });
    let read_by = relation(&|a, b| events[b].reads && source[b] == a);
    let modified = relation(&|a, b| located(a, b) && events[a].writes && events[b].writes && rank[a] < rank[b]);
    let overwritten = relation(&|a, b| a != b && events[a].reads && modified.has(source[a], b));
    let coherence = read_by.or(&modified).or(&overwritten).closure();
    let updates = read_by.then(&only(&|own| own.writes)).closure().or(&all);
    let sequence =
        only(&|own| own.writes).then(&sequenced.and(&same).or(&all)).then(&only(&|own| own.writes)).then(&updates);
    let releases = only(&|own| matches!(own.order, Order::Release | Order::Both | Order::Sequential));
    let acquires = only(&|own| matches!(own.order, Order::Acquire | Order::Both | Order::Sequential));
    let published = releases.then(&fences.then(&sequenced).or(&all)).then(&sequence).then(&read_by);
    let before = sequenced.or(&published.then(&sequenced.then(&fences).or(&all)).then(&acquires)).closure();
    let apart = sequenced.and(&relation(&|a, b| !located(a, b)));
    let base = sequenced.or(&apart.then(&before).then(&apart)).or(&before.and(&same)).or(&modified).or(&overwritten);
    let sequential = only(&|own| own.order == Order::Sequential);
    let (barriers, at_or_before) = (sequential.and(&fences), before.or(&all));
    let total =
        sequential.or(&barriers.then(&at_or_before)).then(&base).then(&sequential.or(&at_or_before.then(&barriers)));
    let fenced = barriers.then(&before.or(&before.then(&coherence).then(&before))).then(&barriers);
    coherence.is_irreflexive()
        && before.then(&coherence.or(&all)).is_irreflexive()
        && sequenced.or(&read_by).closure().is_irreflexive()
        && total.or(&fenced).closure().is_irreflexive()
}

/// Each way to pick one item of each list.
fn product(lists: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let extend = |heads: Vec<Vec<usize>>, list: &Vec<usize>| {
        heads.iter().flat_map(|head| list.iter().map(move |&item| [&head[..], &[item]].concat())).collect()
    };
    lists.iter().fold(vec![Vec::new()], extend)
}

/// Each write stores its own position. An outcome has a hexadecimal digit for each read, and then for each variable.
fn outcomes(events: &[Event]) -> BTreeSet<u64> {
    let writes = |variable: Option<usize>| {
        (0..events.len()).filter(move |&at| events[at].writes && events[at].variable == variable)
    };
    let sources = events.iter().map(|own| if own.reads { writes(own.variable).collect() } else { vec![0] });
    let ranks = events.iter().map(|own| {
        if own.writes && own.thread.is_some() { (1..writes(own.variable).count()).collect() } else { vec![0] }
    });
    let (sources, mut ranks, mut found) =
        (product(&Vec::from_iter(sources)), product(&Vec::from_iter(ranks)), BTreeSet::new());
    ranks.retain(|rank| {
        (0..VARIABLES)
            .all(|own| BTreeSet::from_iter(writes(Some(own)).map(|at| rank[at])).len() == writes(Some(own)).count())
    });
    for (source, rank) in sources.iter().flat_map(|source| ranks.iter().map(move |rank| (source, rank))) {
        let is_atomic = |at: usize| !(events[at].reads && events[at].writes) || rank[source[at]] + 1 == rank[at];
        let last = (0..VARIABLES).filter_map(|variable| writes(Some(variable)).max_by_key(|&at| rank[at]));
        let digits = (0..events.len()).filter(|&at| events[at].reads).map(|at| source[at]).chain(last);
        let outcome = digits.fold(0, |outcome, digit| outcome << 4 | digit as u64);
        if !found.contains(&outcome) && (0..events.len()).all(is_atomic) && is_consistent(events, source, rank) {
            found.insert(outcome);
        }
    }
    found
}

fn generate(random: &mut Rng) -> Vec<Event> {
    let first =
        |variable| Event { thread: None, variable: Some(variable), reads: false, writes: true, order: Order::Relaxed };
    let (mut events, count) = (Vec::from_iter((0..VARIABLES).map(first)), random.usize(2..=3));
    for thread in 0..count {
        let mut variable = random.usize(..VARIABLES);
        for position in 0..random.usize(2..=5 - count) {
            let (reads, writes) =
                [(true, false), (true, false), (false, true), (false, true), (true, true)][random.usize(..5)];
            let strong = if reads && writes {
                Order::Both
            } else if reads {
                Order::Acquire
            } else {
                Order::Release
            };
            if position > 0 && random.u8(..4) == 0 {
                let order = [Order::Acquire, Order::Release, Order::Sequential, Order::Sequential][random.usize(..4)];
                events.push(Event { thread: Some(thread), variable: None, reads: false, writes: false, order });
            }
            let order = [Order::Relaxed, strong, Order::Sequential][random.usize(..3)];
            events.push(Event { thread: Some(thread), variable: Some(variable), reads, writes, order });
            variable = (variable + usize::from(random.u8(..4) > 0)) % VARIABLES;
        }
    }
    events
}

fn source(events: &[Event]) -> String {
    let mut text = "int pthread_create(long *, void *, void *(*)(void *), void *), pthread_join(long, void *);\nstatic int x[2] = {0, 1}, r[16];\n".to_owned();
    let threads = BTreeSet::from_iter(events.iter().filter_map(|own| own.thread));
    for &thread in &threads {
        text += &format!("static void *thread{thread}(void *unused) {{\n");
        for (at, event) in events.iter().enumerate().filter(|(_, own)| own.thread == Some(thread)) {
            let order = event.order as u8;
            text += &match (event.variable, event.reads, event.writes) {
                (None, ..) => format!("__atomic_thread_fence({order});\n"),
                (Some(own), true, true) => format!("r[{at}] = __atomic_exchange_n(x + {own}, {at}, {order});\n"),
                (Some(own), true, false) => format!("r[{at}] = __atomic_load_n(x + {own}, {order});\n"),
                (Some(own), ..) => format!("__atomic_store_n(x + {own}, {at}, {order});\n"),
            };
        }
        text += "return unused; }\n";
    }
    text += "long f(void) { long t[3], outcome = 0;\n";
    text.extend(threads.iter().map(|thread| format!("pthread_create(t + {thread}, 0, thread{thread}, 0);\n")));
    text.extend(threads.iter().map(|thread| format!("pthread_join(t[{thread}], 0);\n")));
    text.extend(
        (0..events.len()).filter(|&at| events[at].reads).map(|at| format!("outcome = outcome << 4 | r[{at}];\n")),
    );
    text + "return outcome << 8 | x[0] << 4 | x[1]; }\n"
}

pub fn have_the_outcomes_of_the_axioms(seed: u64) {
    let events = generate(&mut Rng::with_seed(seed));
    let text = source(&events);
    let run = run_in(files(&[("a.c", &text)]).path(), &["a.c", "f", "--format=json", "--locals=none", "-j1"], &[]);
    let (found, wanted) =
        (BTreeSet::from_iter(run.paths().iter().map(|path| bits(&path["result"]))), outcomes(&events));
    assert_eq!(run.status, Some(0), "{run:#?}");
    assert!(
        found == wanted,
        "seed {seed} lacks {:x?} and has too many in {:x?}\n{text}",
        &wanted - &found,
        &found - &wanted
    );
}
