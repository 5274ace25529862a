//! Threads. `QSYM_PROGRAMS` and `QSYM_SEED` set how many programs are generated, and the first one's seed.

#[path = "../common/mod.rs"]
mod common;
mod orders;
mod schedules;

use common::c::{built, files, findings, run_in};
use common::{for_batches, seeds};

const NONE: &[&str] = &[];
const HEADERS: &str =
    "#include <assert.h>\n#include <errno.h>\n#include <pthread.h>\n#include <semaphore.h>\n#include <stdatomic.h>
#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <threads.h>\n#include <unistd.h>
static pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;\nstatic pthread_cond_t c = PTHREAD_COND_INITIALIZER;
#define LOCKED(step) (pthread_mutex_lock(&m), step, pthread_mutex_unlock(&m))\n";

/// `f` runs `before`, starts a thread that runs `other`, runs `own`, and joins the thread. Both may use the input `n`.
fn pair([globals, before, other, own]: [&str; 4]) -> String {
    format!(
        "{HEADERS}static unsigned n; {globals}\nstatic void *run(void *unused) {{ {other}; return unused; }}
         void f(unsigned given) {{ pthread_t t; n = given; {before}; pthread_create(&t, 0, run, 0); {own}; pthread_join(t, 0); }}\n"
    )
}

fn assert_findings(cases: &[([&str; 4], &[&str])]) {
    for (parts, wanted) in cases {
        let mut found = findings(&files(&[("a.c", &pair(*parts))]), "a.c f --initial-globals --no-failures");
        found.sort();
        found.dedup();
        assert_eq!(found, *wanted, "{parts:#?}");
    }
}

#[test]
fn generated_programs_have_the_faults_of_every_schedule() {
    needs_clang!();
    for_batches(&seeds(40), 1, |seeds| schedules::have_the_faults_of_brute_force(seeds[0]));
}

#[test]
fn generated_atomics_have_the_outcomes_of_rc11() {
    needs_clang!();
    for_batches(&seeds(60), 1, |seeds| orders::have_the_outcomes_of_the_axioms(seeds[0]));
}

#[test]
fn accesses_race_only_where_they_can_meet() {
    needs_clang!();
    assert_findings(&[
        (["int a[8];", "", "a[n % 4] = 1", "a[n % 4 + 4] = 2"], NONE),
        (["int a[8];", "", "a[n % 4] = 1", "a[(n + 1) % 4] = 2"], NONE),
        (["int a[8];", "", "a[n % 4] = 1", "a[n * n % 4] = 2"], &["data-race"]),
        (["char s[] = \"abc\";", "", "s[2] = 'x'", "assert(strlen(s) == 3)"], &["data-race"]),
        (["char s[] = \"a\\0c\";", "", "s[2] = 'x'", "assert(strlen(s) == 1)"], NONE),
        (["struct { int a, b; } s, copy;", "", "s.b = 1", "copy = s"], &["data-race"]),
        (["int *p;", "p = malloc(4)", "*p = 1", "free(p)"], &["use-after-free"]),
        (["int *p;", "p = malloc(4)", "*p = 1", "sched_yield(); free(p)"], &["data-race"]),
        (["", "", "errno = 1; puts(\"a\")", "errno = 2; puts(\"b\"); sched_yield(); assert(errno == 2)"], NONE),
        (
            ["_Thread_local int own = 1; int *p;", "p = &own; own = 2", "assert(own == 1 && *p == 2 && p != &own)", ""],
            NONE,
        ),
        (["int flag;", "", "flag = 1", "while (!flag) {}"], &["data-race"]),
    ]);
}

#[test]
fn each_kind_of_lock_orders_what_it_should() {
    needs_clang!();
    let (shared, semaphore) = ("int x; pthread_rwlock_t l = PTHREAD_RWLOCK_INITIALIZER;", "int x; sem_t s;");
    let (reads, writes) = (
        "pthread_rwlock_rdlock(&l); x++; pthread_rwlock_unlock(&l)",
        "pthread_rwlock_wrlock(&l); x++; pthread_rwlock_unlock(&l)",
    );
    let (barrier, spins) = ("int x; pthread_barrier_t b;", "pthread_spin_lock(&l); x++; pthread_spin_unlock(&l)");
    let once = "pthread_once(&o, set); assert(x == 1)";
    assert_findings(&[
        ([shared, "", reads, writes], NONE),
        ([shared, "", reads, reads], &["data-race"]),
        ([semaphore, "sem_init(&s, 0, 0)", "x = 1; sem_post(&s)", "sem_wait(&s); assert(x); sem_destroy(&s)"], NONE),
        ([semaphore, "sem_init(&s, 0, n & 1)", "x = 1; sem_post(&s)", "sem_wait(&s); x = 2"], &["data-race"]),
        (
            [
                barrier,
                "pthread_barrier_init(&b, 0, 2)",
                "x = 1; pthread_barrier_wait(&b)",
                "pthread_barrier_wait(&b); assert(x)",
            ],
            NONE,
        ),
        (
            [barrier, "pthread_barrier_init(&b, 0, 3)", "pthread_barrier_wait(&b)", "pthread_barrier_wait(&b)"],
            &["deadlock"],
        ),
        (["int x; pthread_spinlock_t l;", "pthread_spin_init(&l, 0)", spins, spins], NONE),
        (["int x; pthread_once_t o = PTHREAD_ONCE_INIT; void set(void) { x++; }", "", once, once], NONE),
        (["", "pthread_mutex_lock(&m)", "pthread_mutex_unlock(&m)", ""], &["bad-argument"]),
        (["", "", "pthread_mutex_lock(&m)", "LOCKED(0)"], &["deadlock"]),
        (
            [
                "int ends[2], x; char byte;",
                "pipe(ends)",
                "x = 1; write(ends[1], \"a\", 1)",
                "read(ends[0], &byte, 1); assert(x)",
            ],
            NONE,
        ),
        (["int ends[2]; char byte;", "pipe(ends)", "", "read(ends[0], &byte, 1)"], &["deadlock"]),
    ]);
}

#[test]
fn a_wait_may_end_with_no_signal() {
    needs_clang!();
    let (flag, signals) = ("int ready; struct timespec limit;", "LOCKED((ready = 1, pthread_cond_signal(&c)))");
    let waits = |wait: &str| format!("pthread_mutex_lock(&m); {wait}; assert(ready); pthread_mutex_unlock(&m)");
    assert_findings(&[
        ([flag, "", signals, &waits("while (!ready) pthread_cond_wait(&c, &m)")], NONE),
        ([flag, "", signals, &waits("if (!ready) pthread_cond_wait(&c, &m)")], &["assertion"]),
        ([flag, "", signals, &waits("while (!ready) pthread_cond_timedwait(&c, &m, &limit)")], NONE),
        (
            [flag, "", signals, &waits("while (!ready && pthread_cond_timedwait(&c, &m, &limit) == 0) {}")],
            &["assertion"],
        ),
    ]);
}

#[test]
fn a_loop_that_spins_is_waiting() {
    needs_clang!();
    let locks = |take: &str| format!("{take}; x++; atomic_store_explicit(&a, 0, memory_order_release)");
    let exchange = locks("while (atomic_exchange_explicit(&a, 1, memory_order_acquire)) sched_yield()");
    let compare = locks("int free; do free = 0; while (!atomic_compare_exchange_weak(&a, &free, 1))");
    let relaxed = locks("while (atomic_exchange_explicit(&a, 1, memory_order_relaxed)) {}");
    let assembly = locks(
        r#"char won; do { int free = 0; __asm__ volatile("lock; cmpxchgl %3, %1; sete %0" : "=q"(won), "+m"(a), "+a"(free) : "r"(1)); } while (!won)"#,
    );
    let state = "atomic_int a; int x;";
    assert_findings(&[
        ([state, "", &exchange, &compare], NONE),
        ([state, "", &relaxed, &relaxed], &["data-race"]),
        ([state, "", "LOCKED(x = 1)", "for (int seen = 0; !seen; usleep(1)) LOCKED(seen = x)"], NONE),
        ([state, "", "if (n != 7) a = 1", "while (!a) {}"], &["deadlock"]),
        ([state, "", "", "assert(atomic_compare_exchange_weak(&a, &x, 1))"], &["assertion"]),
    ]);
    if cfg!(target_arch = "x86_64") {
        assert_findings(&[([state, "", &assembly, &assembly], NONE)]);
    }
}

#[test]
fn threads_go_on_after_the_entry_or_an_allowed_fault() {
    needs_clang!();
    let starts = |ending: &str| {
        let run = "static void *run(void *p) { assert(*(int *)p); return 0; }";
        files(&[(
            "a.c",
            &format!(
                "{HEADERS}{run} void f(void) {{ pthread_t t; int x = 0; pthread_create(&t, 0, run, &x); {ending}; }}"
            ),
        )])
    };
    assert_eq!(findings(&starts("return"), "a.c f --initial-globals"), ["use-after-return"]);
    assert_eq!(findings(&starts("exit(0)"), "a.c f --initial-globals"), ["assertion"]);
    assert_eq!(findings(&starts("abort()"), "a.c f --initial-globals --allow=abort"), ["assertion"]);
}

#[test]
fn a_run_prints_what_native_threads_do() {
    needs_clang!();
    let source = format!(
        "{HEADERS}static mtx_t lock; static cnd_t turn; static tss_t key; static once_flag once = ONCE_FLAG_INIT;
         static int next, ends[2]; static volatile int has_begun; static thread_local int own = 7;
         static void greet(void) {{ puts(\"once\"); }}
         static void part(void *name) {{ puts(name); }}
         static int work(void *number) {{
             call_once(&once, greet), has_begun = 1, mtx_lock(&lock);
             while (next != (long)number) cnd_wait(&turn, &lock);
             own += next++, printf(\"%d\\n\", own), cnd_broadcast(&turn), mtx_unlock(&lock);
             return own;
         }}
         static int send(void *unused) {{ static char bytes[100000]; write(ends[1], bytes, sizeof bytes), close(ends[1]), tss_set(key, \"parts\"); thrd_exit(5); }}
         int main(void) {{
             thrd_t t[3]; int result, total = 0; char bytes[999];
             mtx_init(&lock, mtx_plain), cnd_init(&turn), tss_create(&key, part), pipe(ends);
             for (long i = 0; i < 3; i++) thrd_create(t + i, work, (void *)(2 - i));
             while (!has_begun) {{}}
             for (int i = 0; i < 3; i++) thrd_join(t[i], &result), total += result;
             thrd_create(t, send, 0);
             while ((result = read(ends[0], bytes, sizeof bytes)) > 0) total += result;
             thrd_join(t[0], &result), printf(\"%d %d %d\\n\", total, result, own);
         }}"
    );
    let directory = files(&[("a.c", &source)]);
    let ours = run_in(directory.path(), &["run", "a.c", "--allow=data-race"], &[]);
    assert_eq!(ours.stdout, built(directory.path(), &["-pthread", "a.c"]).stdout, "{}", ours.stderr);
}

#[test]
fn a_bound_on_preemptions_is_part_of_the_question() {
    needs_clang!();
    let directory = files(&[("a.c", &pair(["atomic_int a;", "", "a = 1; a = 0", "assert(!a)"]))]);
    assert_eq!(findings(&directory, "a.c f --initial-globals --preemptions=1"), NONE);
    assert_eq!(findings(&directory, "a.c f --initial-globals --preemptions=2"), ["assertion"]);
}

#[test]
fn a_search_that_is_cut_short_says_how_far_it_is_complete_on_any_number_of_cores() {
    needs_clang!();
    let adds = "for (int i = 0; i < 14; i++) a++";
    let directory = files(&[("a.c", &pair(["atomic_int a;", "", adds, adds]))]);
    let check = |jobs| run_in(directory.path(), &["check", "a.c", "f", "--initial-globals", "--effort=0.5", jobs], &[]);
    let (one, two) = (check("-j1"), check("-j2"));
    assert!(one.status == Some(3) && one.stderr.contains("preemptions; state"), "{one:#?}");
    assert_eq!(one.transcript(), two.transcript());
}

#[test]
fn a_summary_and_a_comparison_refuse_threads() {
    needs_clang!();
    let directory = files(&[("a.c", &pair(["int x;", "", "x = 1", ""])), ("b.c", &pair(["int x;", "", "x = 2", ""]))]);
    for words in [&["summary", "a.c", "f"][..], &["equiv", "a.c", "f", "b.c", "f"]] {
        assert_eq!(run_in(directory.path(), words, &[]).status, Some(3), "{words:?}");
    }
}

#[test]
fn the_reproducer_of_a_race_fails_under_thread_sanitizer() {
    needs_clang!();
    let directory = files(&[("a.c", &pair(["int x;", "", "if (n == 123456) x++", "x++"]))]);
    let words = ["check", "a.c", "f", "--initial-globals", "--emit-tests=out", "--format=html"];
    assert!(run_in(directory.path(), &words, &[]).stdout.contains("<th>thread 1<th>thread 2"));
    let written = std::fs::read_dir(directory.path().join("out")).unwrap().map(|entry| entry.unwrap().path());
    let reproducer = written
        .filter(|path| common::text(path).contains("data-race"))
        .find(|path| path.extension().unwrap() == "c")
        .unwrap();
    let run = built(directory.path(), &["-g", "-fsanitize=thread", common::text(&reproducer), "a.c"]);
    // Some kernels spread addresses more widely than the sanitizer can follow.
    if run.stderr.contains("unexpected memory mapping") {
        return common::skipped("running a reproducer of a race", "a ThreadSanitizer that suits this kernel");
    }
    assert!(run.status != Some(0) && run.stderr.contains("data race"), "{run:#?}");
}
