//! Small programs that are cheap to run, and on which a plain search would stall. Each has a budget of work, not of time.

mod common;

use std::collections::BTreeSet;

use common::c::{built, files, findings, run_in};
use fastrand::Rng;

const CLEAN: [&str; 0] = [];
const ASSERTION: [&str; 1] = ["assertion"];
const HEADERS: &str = "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

fn findings_of(source: &str, flags: &str) -> Vec<String> {
    findings(&files(&[("a.c", &format!("{HEADERS}{source}\n"))]), &format!("a.c {flags}"))
}

/// One byte chooses the places and the lengths of writes to a table, which is then walked.
fn table_builder(random: &mut Rng) -> String {
    let (size, [step, shift, mixer]) = ([48, 200, 300][random.usize(..3)], [(); 3].map(|()| random.u32(1..8)));
    format!(
        "static unsigned result(unsigned char seed) {{
            unsigned char *table = calloc({size} + 8, 1); unsigned at = seed, sum = 0;
            for (unsigned round = 0; round < 40; round++) {{
                at = (at * {step} + table[at % {size}] + round) % {size};
                if (seed >> (round + {shift}) % 8 & 1) memset(table + at, round, at % 8); else table[at] += {mixer} + round;
            }}
            for (unsigned round = 0; round < 20; round++) sum += table[(sum + seed) % {size}];
            free(table); return sum; }}"
    )
}

#[test]
fn a_split_on_few_bits_gives_the_results_of_native_runs() {
    needs_clang!();
    for seed in 0..6 {
        let mut random = Rng::with_seed(seed);
        let builder = table_builder(&mut random);
        let main = "int main(void) { for (int seed = 0; seed < 256; seed++) printf(\"%u\\n\", result(seed)); }";
        let native = built(files(&[("a.c", &format!("{HEADERS}{builder}{main}"))]).path(), &["a.c"]).stdout;
        let results = Vec::from_iter(native.lines().map(|line| line.parse::<u32>().unwrap()));
        let listed = native.replace('\n', ",");
        let agrees = format!(
            "{builder} void f(unsigned char seed) {{ static const unsigned all[] = {{{listed}}}; assert(result(seed) == all[seed]); }}"
        );
        assert_eq!(findings_of(&agrees, "f --effort=2"), CLEAN, "{agrees}");
        let wanted = random.choice(BTreeSet::from_iter(results)).unwrap();
        let avoids = format!("{builder} void f(unsigned char seed) {{ assert(result(seed) != {wanted}); }}");
        assert_eq!(findings_of(&avoids, "f --effort=2"), ASSERTION, "{avoids}");
    }
}

#[test]
fn a_large_constant_table_is_one_lookup() {
    needs_clang!();
    let entries = String::from_iter((0..20_000u32).map(|at| format!("{},", at * 7919 % 19_997)));
    for (avoided, expected) in [(19_997, &CLEAN[..]), (7919 * 7919 % 19_997 * 7 % 19_997, &ASSERTION)] {
        let source = format!(
            "static const unsigned short table[] = {{{entries}}};
            void f(unsigned short at) {{ if (at < 20000) assert(table[table[at]] != {avoided}); }}"
        );
        assert_eq!(findings_of(&source, "f --effort=1"), expected);
    }
}

#[test]
fn a_sparse_enumeration_has_its_own_values_and_no_others() {
    needs_clang!();
    let names = String::from_iter((1..2000).map(|at| format!("E{at} = {},", 3 * at)));
    for (condition, expected) in [("e % 3 == 0", &CLEAN[..]), ("e != 5997", &ASSERTION)] {
        let source = format!("enum e {{ {names} }}; void f(enum e e) {{ assert({condition}); }}");
        assert_eq!(findings_of(&source, "f --effort=1"), expected);
    }
}

#[test]
fn a_long_string_is_copied_and_compared() {
    needs_clang!();
    for (change, expected) in [("", &CLEAN[..]), ("if (strlen(copy) > 20) copy[20] = 'a';", &ASSERTION)] {
        let source = format!(
            "void f(const char *text) {{ char *copy = strdup(text); {change} assert(!strcmp(copy, text)); free(copy); }}"
        );
        assert_eq!(
            findings_of(&source, if change.is_empty() { "f --length=500 --effort=1" } else { "f --length=30" }),
            expected
        );
    }
    let past_the_end = "void f(const char *text) { char copy[64]; memcpy(copy, text, strlen(text) + 2); }";
    assert_eq!(findings_of(past_the_end, "f --length=30"), ["out-of-bounds"]);
}

#[test]
fn digits_that_become_a_float_are_tried_one_by_one() {
    needs_clang!();
    let source = |limit: &str| {
        format!(
            "void f(const unsigned char text[5]) {{ double sum = 0;
                for (int at = 0; at < 5; at++) {{ if (!(text[at] == 'x' | text[at] - 48u < 10)) return; sum = sum * 10.5 + text[at] % 16; }}
                assert(sum / 3 < {limit}); }}"
        )
    };
    // Five nines give 120,909.9375.
    assert_eq!(findings_of(&source("40303.5"), "f --effort=0.5"), CLEAN);
    assert_eq!(findings_of(&source("40303.25"), "f --effort=0.5"), ASSERTION);
}

#[test]
fn only_calls_that_can_affect_an_entry_come_before_it() {
    needs_clang!();
    let setters =
        String::from_iter((0..60).map(|at| format!("void box_set_{at}(box *b, int v) {{ b->m[{at}] = v; }}\n")));
    let source = format!(
        "{HEADERS}typedef struct {{ int m[61]; }} box;
        box *box_new(void) {{ return calloc(1, sizeof(box)); }} void box_free(box *b) {{ free(b); }} {setters}
        void box_shift(box *b) {{ b->m[60] = b->m[59]; }}
        int box_ratio(const box *b) {{ return b->m[60] ? 100 / (b->m[60] ^ 7) : 0; }}"
    );
    let words = ["check", "a.c", "box_ratio", "--calls=2", "--format=json", "--effort=1"];
    let run = run_in(files(&[("a.c", &source)]).path(), &words, &[]);
    assert_eq!(run.findings(), ["division-by-zero"]);
    assert!(run.summary()["paths"].as_u64().unwrap() < 60, "{}", run.stdout);
}

/// The prover meets each offset by more ways than it could ever follow.
#[test]
fn offsets_that_are_read_from_one_another_stay_within_the_effort() {
    needs_clang!();
    let steps = "x = t[x] + t[y], y = t[x] ^ t[y];".repeat(40);
    let source = format!(
        "unsigned char t[256];
        void f(unsigned char x, unsigned char y, unsigned n) {{
            while (n--) t[n & 255] = x++;
            {steps} assert(x != y); while (x != y) y++, x += 2; }}"
    );
    assert!(findings_of(&source, "f --effort=0.5 --induction-only").contains(&"effort".into()));
}

/// Each round has a branch on the input, so following its paths costs far more than running its values.
#[test]
fn every_value_of_a_small_input_is_run_where_its_terms_are_slow() {
    needs_clang!();
    let hash = "static unsigned mix(unsigned short key) { unsigned char box[64]; unsigned state = key;
        for (unsigned at = 0; at < 64; at++) box[at] = at;
        for (unsigned round = 0; round < 24; round++) {
            state = state * 2654435761u + box[state >> 26]; box[state >> 7 & 63] ^= round;
            if (state >> 13 & 1) state ^= state >> 11; }
        return state; }";
    let main = "int main(void) { unsigned least = -1; for (int key = 0; key < 65536; key++) if (mix(key) < least) least = mix(key);
        printf(\"%u\", least); }";
    let least = built(files(&[("a.c", &format!("{HEADERS}{hash}{main}"))]).path(), &["a.c"]).stdout;
    for (order, expected) in [(">=", &CLEAN[..]), (">", &ASSERTION)] {
        let source = format!("{hash} void f(unsigned short key) {{ assert(mix(key) {order} {least}u); }}");
        assert_eq!(findings_of(&source, "f --effort=4"), expected);
    }
}
