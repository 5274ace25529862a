//! What a compiler's writer needs of `equiv`.

mod common;

use common::c::{files, run_in};

const DATA: &str = "export data $shared = { w 3 }\ndata $private = { w 3 }\n";

/// Each body is a file of its own, so globals are matched by their names.
fn compare(bodies: [&str; 2], flags: &[&str]) -> Option<i32> {
    let [a, b] = bodies.map(|body| {
        format!("{DATA}export function w $f(l %p, l %q, w %n) {{\n@start\n{}\n}}\n", body.replace("; ", "\n"))
    });
    let directory = files(&[("a.qbe", &a), ("b.qbe", &b)]);
    run_in(directory.path(), &[&["equiv", "a.qbe", "f", "b.qbe", "f", "--max-branches=50"], flags].concat(), &[]).status
}

#[test]
fn rewrites_that_ignore_the_surroundings_are_different() {
    let far = "%a =l add %p, 400; storew 1, %a; storew 2, %q";
    let slot = "%s =l alloc4 4; storew 1, %s; call $keep(l %s)";
    for bodies in [
        [&*format!("{far}; %v =w loadw %a; ret %v"), &format!("{far}; ret 1")],
        ["storew 1, $shared; storew 2, %p; %v =w loadw $shared; ret %v", "storew 1, $shared; storew 2, %p; ret 1"],
        ["%v =w loadw $shared; ret %v", "ret 3"],
        ["%v =w loadw $private; storew %n, $private; ret %v", "storew %n, $private; ret 3"],
        ["call $g(); %v =w loadw %p; ret %v", "%u =w loadw %p; call $g(); %v =w loadw %p; ret %u"],
        ["call $g(); %v =w loadw $shared; ret %v", "%v =w loadw $shared; call $g(); ret %v"],
        ["storew 1, %p; call $g(); storew 2, %p; ret 0", "%v =w loadw %p; call $g(); storew 2, %p; ret 0"],
        [
            &format!("{slot}; storew 2, %s; call $g(); %v =w loadw %s; ret %v"),
            &format!("{slot}; storew 2, %s; call $g(); ret 2"),
        ],
        [&format!("{slot}; ret 0"), "%s =l alloc4 4; storew 2, %s; call $keep(l %s); ret 0"],
        ["%v =w loadw %p; ret %v", "%v =w loadw %p; %a =l add %p, 4; %u =w loadw %a; ret %v"],
    ] {
        assert_eq!(compare(bodies, &["--refines"]), Some(1), "{bodies:#?}");
    }
}

#[test]
fn rewrites_that_respect_the_surroundings_are_verified() {
    for bodies in [
        ["%v =w loadw $private; ret %v", "ret 3"],
        ["storew 1, $private; call $g(); ret 0", "call $g(); storew 1, $private; ret 0"],
        ["call $g(); %v =w loadw %p; %v =w add %v, %v; ret %v", "call $g(); %v =w loadw %p; %v =w shl %v, 1; ret %v"],
        ["storew 1, %p; storew 1, %q; %v =w loadw %p; ret %v", "storew 1, %p; storew 1, %q; ret 1"],
        ["storew 1, %p; storew 2, $shared; %v =w loadw $shared; ret %v", "storew 1, %p; storew 2, $shared; ret 2"],
        [
            "%s =l alloc4 4; storew %n, %s; call $g(l %s); ret 0",
            "%t =l alloc8 8; %s =l alloc4 4; storew %n, %s; call $g(l %s); ret 0",
        ],
        ["%v =w udiv %n, 10; ret %v", "%w =l extuw %n; %w =l mul %w, 3435973837; %w =l shr %w, 35; ret %w"],
    ] {
        assert_eq!(compare(bodies, &[]), Some(0), "{bodies:#?}");
    }
    assert_eq!(compare(["%v =w loadw $shared; ret %v", "ret 3"], &["--initial-globals"]), Some(0));
}

#[test]
fn refining_goes_one_way() {
    let (faulty, safe) = ("%dead =w udiv 1, %n; ret 0", "ret 0");
    let statuses = [
        compare([faulty, safe], &["--refines"]),
        compare([safe, faulty], &["--refines"]),
        compare([faulty, safe], &[]),
    ];
    assert_eq!(statuses, [0, 1, 1].map(Some));
}

#[test]
fn loops_are_related_and_one_that_may_hang_cannot_be_dropped() {
    let counting = |step: u32| {
        format!(
            "%i =w copy 0; @loop; %go =w cnew %i, %n; jnz %go, @body, @end; @body; %i =w add %i, {step}; jmp @loop; @end; ret %i"
        )
    };
    let down =
        "%i =w copy 0; jnz %n, @body, @end; @body; %i =w add %i, 1; %n =w sub %n, 1; jnz %n, @body, @end; @end; ret %i";
    assert_eq!(compare([&counting(1), down], &[]), Some(0));
    assert_eq!(compare([&counting(1), "ret %n"], &[]), Some(0));
    assert_eq!(compare([&counting(2), "ret %n"], &["--max-time=3s"]), Some(3));
}

/// The first function reads one number before a short loop and one after it, and they need not be equal.
#[test]
fn an_input_after_a_loop_is_not_taken_for_one_before_it() {
    let first = "%a =w call $__VERIFIER_nondet_int(); %i =w copy 2; @loop; %i =w sub %i, 1; jnz %i, @loop, @end; \
                 @end; %b =w call $__VERIFIER_nondet_int(); %d =w sub %a, %b; ret %d";
    assert_eq!(compare([first, "ret 0"], &[]), Some(1));
    assert_eq!(compare([first, "ret 0"], &["--induction-only"]), Some(3));
}
