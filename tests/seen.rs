//! A state is dropped if its future has been explored already. That changes no count of paths and hides no fault.

mod common;

use std::fmt::Write;

use common::c::{files, findings, run_in};
use common::qsym_on;
use fastrand::Rng;

/// Reads bytes and moves among a few states, which it keeps in a register and in memory. Some steps look back at an
/// earlier byte, whose constraints then matter.
struct Automaton {
    /// For each byte: which one it tests, against what, and what each side adds to the two states.
    steps: Vec<(usize, u8, [u8; 2], [u8; 2])>,
    wanted: [u8; 2],
}

const BYTES: usize = 11;
/// Each test compares with one of these, so a byte below each and one above all stand for every value.
const LIMITS: [u8; 2] = [100, 200];

impl Automaton {
    fn new(random: &mut Rng) -> Automaton {
        let step = |at: usize| {
            let tested = if random.u8(..4) == 0 { random.usize(..=at) } else { at };
            (tested, LIMITS[random.usize(..2)], [(); 2].map(|()| random.u8(..3)), [0, random.u8(..2)])
        };
        let steps = Vec::from_iter((0..BYTES).map(step));
        Automaton { steps, wanted: [random.u8(..3), random.u8(..8)] }
    }

    fn text(&self) -> String {
        let mut text = format!(
            "data $name = {{ b \"in\", b 0 }}; data $cell = {{ w 0 }}; export function w $main() {{; @start; %in =l alloc4 {BYTES}; \
             call $klee_make_symbolic(l %in, l {BYTES}, l $name); %state =w copy 0"
        );
        for (at, (tested, limit, to_state, to_cell)) in self.steps.iter().enumerate() {
            write!(text, "; %at =l add %in, {tested}; %byte =w loadub %at; %low =w cultw %byte, {limit}").unwrap();
            write!(text, "; jnz %low, @side{at}.0, @side{at}.1").unwrap();
            for side in 0..2 {
                write!(text, "; @side{at}.{side}; %state =w add %state, {}; %state =w urem %state, 3", to_state[side])
                    .unwrap();
                write!(
                    text,
                    "; %old =w loadw $cell; %old =w add %old, {}; storew %old, $cell; jmp @next{at}",
                    to_cell[side]
                )
                .unwrap();
            }
            write!(text, "; @next{at}").unwrap();
        }
        let [state, cell] = self.wanted;
        write!(text, "; %old =w loadw $cell; %a =w ceqw %state, {state}; %b =w ceqw %old, {cell}; %hit =w and %a, %b")
            .unwrap();
        (text + "; jnz %hit, @bad, @good; @bad; call $abort(); @good; ret 0; }\n").replace("; ", "\n")
    }

    /// How many paths there are and whether one aborts, from a run of each kind of input.
    fn by_brute_force(&self) -> (usize, bool) {
        let (mut paths, mut aborts) = (std::collections::BTreeSet::new(), false);
        for input in 0..3usize.pow(BYTES as u32) {
            let (mut path, mut state, mut cell) = (0, 0, 0);
            for &(tested, limit, to_state, to_cell) in &self.steps {
                let side = usize::from([0, 150, 250][input / 3usize.pow(tested as u32) % 3] >= limit);
                (path, state, cell) = (2 * path + side, (state + to_state[side]) % 3, cell + to_cell[side]);
            }
            paths.insert(path);
            aborts |= [state, cell] == self.wanted;
        }
        (paths.len(), aborts)
    }
}

#[test]
fn paths_and_faults_are_those_of_a_search_by_brute_force() {
    let mut verdicts = [0; 2];
    for seed in 0..40 {
        let automaton = Automaton::new(&mut Rng::with_seed(seed));
        let (paths, aborts) = automaton.by_brute_force();
        let run = qsym_on(automaton.text(), &["-", "main", "--quiet", "--format=json"]);
        assert_eq!((run.summary()["paths"].as_u64(), run.status), (Some(paths as u64), Some(aborts.into())), "{seed}");
        assert_eq!(qsym_on(automaton.text(), &["check", "-", "main"]).status, Some(aborts.into()), "{seed}");
        verdicts[usize::from(aborts)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count >= 5), "{verdicts:?}");
}

#[test]
fn paths_that_meet_again_are_counted_and_not_followed() {
    needs_clang!();
    let source = "void klee_make_symbolic(void *, unsigned long, char *);
        int main(void) { char text[32]; int words = 0, is_in_word = 0; klee_make_symbolic(text, 32, \"text\");
        for (int at = 0; at < 32; at++) if (text[at] == ' ') is_in_word = 0; else words += !is_in_word, is_in_word = 1;
        return words; }";
    let run = run_in(files(&[("a.c", source)]).path(), &["a.c", "main", "--quiet", "--format=json", "--effort=2"], &[]);
    assert_eq!((run.status, run.summary()["paths"].as_u64()), (Some(0), Some(1 << 32)), "{}", run.stdout);
}

/// The two states differ only in a variable that is never read again.
#[test]
fn a_dead_variable_that_holds_a_block_tells_two_states_apart() {
    needs_clang!();
    for (first, second) in [("block", "0"), ("0", "block")] {
        let source = format!(
            "#include <stdlib.h>\nvoid klee_make_symbolic(void *, unsigned long, char *);
            int main(void) {{ char text[12], *block = malloc(1), *kept; int sum = 0; klee_make_symbolic(text, 12, \"text\");
            if (text[0]) kept = {first}; else kept = {second};
            block = 0;
            for (int at = 1; at < 12; at++) if (text[at]) sum++;
            exit(0); }}"
        );
        for line in ["a.c main --no-failures", "a.c main --no-failures --no-merge"] {
            assert_eq!(findings(&files(&[("a.c", &source)]), line), ["leak"], "{line}: {source}");
        }
    }
}
