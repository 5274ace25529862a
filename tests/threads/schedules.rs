//! Generated programs, whose faults qsym must find just as trying every schedule does.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;

use crate::common::c::{files, run_in};

const VARIABLES: usize = 3;
const MUTEXES: usize = 2;
const INPUTS: u8 = 2;
/// With no headers, clang is several times quicker.
const PREAMBLE: &str = "typedef struct { long words[7]; } lock; static lock m[2], c, s; static unsigned x[3], input; static _Atomic unsigned a; \
    int pthread_create(long *, void *, void *(*)(void *), void *), pthread_join(long, void *), pthread_mutex_lock(lock *), pthread_mutex_unlock(lock *), \
    pthread_mutex_trylock(lock *), pthread_cond_wait(lock *, lock *), pthread_cond_signal(lock *), pthread_cond_broadcast(lock *), \
    sem_init(lock *, int, unsigned), sem_wait(lock *), sem_post(lock *); void abort(void);";

/// Each is one step, and one line of C. A thread has one register.
#[derive(Clone, Copy)]
enum Op {
    Read(usize),
    /// Stores the register plus one.
    Write(usize),
    /// The same, to the variable that the input picks.
    WriteAtInput,
    Add,
    /// Until the atomic is not zero.
    Spin,
    Lock(usize),
    Unlock(usize),
    /// These two skip so many steps if the lock is busy, or the register has the value.
    TryLock(usize, usize),
    SkipIf(u8, usize),
    AbortIf(u8),
    /// With the first mutex held: once, or until the first variable is not zero.
    Wait {
        is_loop: bool,
    },
    Signal,
    Broadcast,
    Post,
    Take,
}

fn generate(random: &mut Rng, held: &[usize], most: usize) -> Vec<Op> {
    let mut ops = Vec::new();
    for _ in 0..random.usize(1..=most) {
        let (variable, mutex) = (random.usize(..VARIABLES).min(random.usize(..VARIABLES)), random.usize(..MUTEXES));
        match random.u8(..24) {
            choice @ ..7 if !held.contains(&mutex) => {
                let body = generate(random, &[held, &[mutex]].concat(), 2);
                ops.push(if choice == 0 { Op::TryLock(mutex, body.len() + 1) } else { Op::Lock(mutex) });
                ops.extend(body.into_iter().chain([Op::Unlock(mutex)]));
            }
            ..4 if held.contains(&0) => ops.push(Op::Wait { is_loop: random.u8(..3) > 0 }),
            ..11 => ops.extend([Op::Read(variable), Op::AbortIf(random.u8(1..4))]),
            11..15 => ops.push(Op::Write(variable)),
            15 => ops.push(Op::WriteAtInput),
            16 | 17 => ops.extend([Op::Add, Op::AbortIf(random.u8(1..4))]),
            18 => ops.push(Op::Spin),
            19 => ops.extend([Op::Read(variable), Op::SkipIf(random.u8(..2), 1), Op::Write(random.usize(..VARIABLES))]),
            20 => ops.push(if random.bool() { Op::Signal } else { Op::Broadcast }),
            21 | 22 => ops.push(Op::Post),
            _ => ops.push(Op::Take),
        }
    }
    ops
}

/// The text, and the line of each thread's first step.
fn source(threads: &[Vec<Op>]) -> (String, Vec<usize>) {
    let (mut lines, mut starts) = (vec![PREAMBLE.to_owned()], Vec::new());
    for (number, ops) in threads.iter().enumerate() {
        lines.push(format!("static void *thread{number}(void *unused) {{ unsigned r = 0;"));
        starts.push(lines.len() + 1);
        lines.extend(ops.iter().enumerate().map(|(at, op)| {
            let text = match *op {
                Op::Read(variable) => format!("r = x[{variable}];"),
                Op::Write(variable) => format!("x[{variable}] = r + 1;"),
                Op::WriteAtInput => "x[input] = r + 1;".into(),
                Op::Add => "r = a++;".into(),
                Op::Spin => "while (!a) {}".into(),
                Op::Lock(mutex) => format!("pthread_mutex_lock(&m[{mutex}]);"),
                Op::Unlock(mutex) => format!("pthread_mutex_unlock(&m[{mutex}]);"),
                Op::TryLock(mutex, count) => {
                    format!("if (pthread_mutex_trylock(&m[{mutex}])) goto at{};", at + count + 1)
                }
                Op::SkipIf(value, count) => format!("if (r == {value}) goto at{};", at + count + 1),
                Op::AbortIf(value) => format!("if (r == {value}) abort();"),
                Op::Wait { is_loop } => {
                    format!("{}pthread_cond_wait(&c, m);", if is_loop { "while (!x[0]) " } else { "" })
                }
                Op::Signal => "pthread_cond_signal(&c);".into(),
                Op::Broadcast => "pthread_cond_broadcast(&c);".into(),
                Op::Post => "sem_post(&s);".into(),
                Op::Take => "sem_wait(&s);".into(),
            };
            format!("at{at}: {text}")
        }));
        lines.push(format!("at{}: return unused; }}", ops.len()));
    }
    lines.push(format!("void f(unsigned given) {{ long t[3]; input = given % {INPUTS}; sem_init(&s, 0, 0);"));
    lines.extend((0..threads.len()).map(|number| format!("pthread_create(t + {number}, 0, thread{number}, 0);")));
    lines.extend((0..threads.len()).map(|number| format!("pthread_join(t[{number}], 0);")));
    (lines.join("\n") + "}\n", starts)
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Waiting {
    #[default]
    No,
    /// It has tested its loop's condition.
    Soon,
    Asleep,
    Woken,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    at: [usize; 3],
    registers: [u8; 3],
    waiting: [Waiting; 3],
    variables: [u8; VARIABLES],
    holders: [Option<usize>; MUTEXES],
    atomic: u8,
    posts: u8,
    input: u8,
    order: Order,
}

/// C11's happens-before, as the accesses that each thread, and each thing that orders threads, has heard of.
/// A bit stands for one thread's latest read, or its latest write, of one variable.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Order {
    made: u32,
    threads: [u32; 3],
    /// The mutexes, the atomic and the semaphore.
    channels: [u32; MUTEXES + 2],
}

const ATOMIC: usize = MUTEXES;
const SEMAPHORE: usize = MUTEXES + 1;

impl Order {
    fn bit(thread: usize, variable: usize, writes: bool) -> u32 {
        1 << (6 * variable + 2 * thread + usize::from(writes))
    }

    fn races(&self, thread: usize, (variable, writes): (usize, bool)) -> bool {
        let conflicts = (0..3).map(|other| Order::bit(other, variable, true) | Order::bit(other, variable, !writes));
        conflicts.sum::<u32>() & self.made & !self.threads[thread] != 0
    }

    fn access(&mut self, thread: usize, (variable, writes): (usize, bool)) {
        let bit = Order::bit(thread, variable, writes);
        self.threads.iter_mut().chain(&mut self.channels).for_each(|heard| *heard &= !bit);
        self.threads[thread] |= bit;
        self.made |= bit;
    }

    /// A `trylock` that fails orders nothing.
    fn follow(&mut self, thread: usize, op: Op, before: &State, after: &State) {
        before.access(thread, op).into_iter().for_each(|access| self.access(thread, access));
        let holds = |state: &State, mutex: usize| state.holders[mutex] == Some(thread);
        let gained = |from, to| (0..MUTEXES).find(|&mutex| !holds(from, mutex) && holds(to, mutex));
        let (acquired, released) = match op {
            Op::Add => (Some(ATOMIC), Some(ATOMIC)),
            Op::Spin => (Some(ATOMIC), None),
            Op::Post => (None, Some(SEMAPHORE)),
            Op::Take => (Some(SEMAPHORE), None),
            _ => (gained(before, after), gained(after, before)),
        };
        acquired.into_iter().for_each(|channel| self.threads[thread] |= self.channels[channel]);
        released.into_iter().for_each(|channel| self.channels[channel] |= self.threads[thread]);
    }
}

impl State {
    /// The variable that the thread's next step uses, and whether it writes.
    fn access(&self, thread: usize, op: Op) -> Option<(usize, bool)> {
        match op {
            Op::Read(variable) => Some((variable, false)),
            Op::Write(variable) => Some((variable, true)),
            Op::WriteAtInput => Some((self.input.into(), true)),
            Op::Wait { is_loop: true } if self.waiting[thread] == Waiting::No => Some((0, false)),
            _ => None,
        }
    }

    /// The thread that holds what this one waits for.
    fn blocker(&self, thread: usize, op: Op) -> Option<usize> {
        match op {
            Op::Lock(mutex) => self.holders[mutex],
            _ => self.holders[0].filter(|_| self.waiting[thread] == Waiting::Woken),
        }
    }

    /// The states that the thread's next step may lead to, apart from a spurious wake-up.
    fn step(&self, thread: usize, op: Op) -> Vec<State> {
        let (mut next, register) = (self.clone(), self.registers[thread]);
        let sleepers = Vec::from_iter((0..3).filter(|&other| self.waiting[other] == Waiting::Asleep));
        next.at[thread] += 1;
        match op {
            _ if self.blocker(thread, op).is_some() => return Vec::new(),
            Op::Spin if self.atomic == 0 => return Vec::new(),
            Op::Take if self.posts == 0 => return Vec::new(),
            Op::AbortIf(value) if value == register => return Vec::new(),
            Op::Read(variable) => next.registers[thread] = self.variables[variable],
            Op::Write(variable) => next.variables[variable] = register + 1,
            Op::WriteAtInput => next.variables[usize::from(self.input)] = register + 1,
            Op::Add => (next.registers[thread], next.atomic) = (self.atomic, self.atomic + 1),
            Op::TryLock(mutex, count) if self.holders[mutex].is_some() => next.at[thread] += count,
            Op::Lock(mutex) | Op::TryLock(mutex, _) => next.holders[mutex] = Some(thread),
            Op::Unlock(mutex) => next.holders[mutex] = None,
            Op::SkipIf(value, count) if value == register => next.at[thread] += count,
            Op::Wait { is_loop } => {
                let (waiting, holder, stays) = match self.waiting[thread] {
                    Waiting::No if is_loop && self.variables[0] != 0 => (Waiting::No, Some(thread), false),
                    Waiting::No => (Waiting::Soon, Some(thread), true),
                    Waiting::Soon => (Waiting::Asleep, None, true),
                    Waiting::Asleep => return Vec::new(),
                    Waiting::Woken => (Waiting::No, Some(thread), is_loop),
                };
                (next.waiting[thread], next.holders[0]) = (waiting, holder);
                next.at[thread] -= usize::from(stays);
            }
            Op::Signal if !sleepers.is_empty() => return sleepers.into_iter().map(|own| next.woken(own)).collect(),
            Op::Broadcast => next = sleepers.into_iter().fold(next, |state, own| state.woken(own)),
            Op::Post => next.posts += 1,
            Op::Take => next.posts -= 1,
            Op::Spin | Op::SkipIf(..) | Op::AbortIf(_) | Op::Signal => {}
        }
        vec![next]
    }

    fn woken(&self, thread: usize) -> State {
        let mut next = self.clone();
        next.waiting[thread] = Waiting::Woken;
        next
    }
}

/// The faults of all schedules, each as its kind and for an abort its line.
fn brute_force(threads: &[Vec<Op>], starts: &[usize]) -> BTreeSet<(String, usize)> {
    let mut pending = Vec::from_iter((0..INPUTS).map(|input| State { input, ..State::default() }));
    let (mut seen, mut faults) = (HashSet::new(), BTreeSet::new());
    while let Some(mut state) = pending.pop() {
        // One race is enough, and the order multiplies the states.
        if faults.contains(&("data-race".into(), 0)) {
            state.order = Order::default();
        }
        if !seen.insert(state.clone()) {
            continue;
        }
        let op = |thread: usize| threads[thread].get(state.at[thread]).copied();
        let live = Vec::from_iter((0..threads.len()).filter_map(|thread| Some((thread, op(thread)?))));
        let aborts =
            live.iter().filter(|&&(thread, op)| matches!(op, Op::AbortIf(value) if value == state.registers[thread]));
        faults.extend(aborts.clone().map(|&(thread, _)| ("abort".into(), starts[thread] + state.at[thread])));
        let races =
            |&(thread, op): &(usize, Op)| state.access(thread, op).is_some_and(|own| state.order.races(thread, own));
        faults.extend(live.iter().any(races).then(|| ("data-race".into(), 0)));
        let ordered = |thread, op, next: State| {
            let mut order = next.order;
            order.follow(thread, op, &state, &next);
            State { order, ..next }
        };
        let steps =
            |&(thread, op): &(usize, Op)| state.step(thread, op).into_iter().map(move |next| ordered(thread, op, next));
        let next = Vec::from_iter(live.iter().flat_map(steps));
        let blocker = |&thread: &usize| state.blocker(thread, op(thread)?);
        let in_cycle = |&(thread, _): &(usize, Op)| {
            std::iter::successors(blocker(&thread), blocker).take(3).any(|other| other == thread)
        };
        let is_stuck = next.is_empty() && !live.is_empty() && aborts.count() == 0;
        faults.extend((is_stuck || live.iter().any(in_cycle)).then(|| ("deadlock".into(), 0)));
        pending.extend(
            (0..3).filter(|&thread| state.waiting[thread] == Waiting::Asleep).map(|thread| state.woken(thread)),
        );
        pending.extend(next);
    }
    faults
}

pub fn have_the_faults_of_brute_force(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let count = random.usize(2..=3);
    let threads = Vec::from_iter((0..count).map(|_| generate(&mut random, &[], 5 - count)));
    let (text, starts) = source(&threads);
    let (directory, mut wanted) = (files(&[("a.c", &text)]), brute_force(&threads, &starts));
    let found = |flags: &[&str]| {
        let run = run_in(
            directory.path(),
            &[&["check", "a.c", "f", "--initial-globals", "--format=json", "-j1"], flags].concat(),
            &[],
        );
        assert_eq!(run.summary()["gaps"], serde_json::json!([]), "seed {seed}\n{text}");
        BTreeSet::from_iter(run.summary()["faults"].as_array().unwrap().iter().map(|fault| {
            let line = fault["location"]["source"]["line"].as_u64().filter(|_| fault["kind"] == "abort");
            (fault["kind"].as_str().unwrap().to_owned(), line.unwrap_or(0) as usize)
        }))
    };
    let race = ("data-race".into(), 0);
    if wanted.remove(&race) {
        assert!(found(&[]).contains(&race), "seed {seed} has a race\n{text}");
    } else {
        assert_eq!(found(&[]), wanted, "seed {seed}\n{text}");
    }
    assert_eq!(found(&["--allow=data-race"]), wanted, "seed {seed}, with races allowed\n{text}");
}
