//! Which paths are joined, why the others are not, and that a join loses nothing.

mod common;

use common::qsym_on;

const DATA: &str =
    "data $g = { z 64 }; data $h = { z 64 }; data $name = { b \"x\", b 0 }; function $nothing() {; @start; ret; }";

/// `f` runs one of two arms, on `%a`, and then the rest. Gives its paths, and the outcomes of its meetings.
#[track_caller]
fn meetings([first, yes, no, rest]: [&str; 4], faults: &[&str]) -> (u64, String) {
    let program = format!(
        "{DATA}; function w $f(w %a, w %b, l %p) {{; @start; {first}; jnz %a, @yes, @no
         @yes; {yes}; jmp @join; @no; {no}; @join; {rest}; ret 0; }}"
    );
    let check = |flag: &str| {
        qsym_on(
            program.replace(';', "\n"),
            &["check", "-", "f", "--format=json", "--allow=leak", "--initial-globals", flag],
        )
    };
    let merged = check("--stats");
    assert_eq!(merged.findings(), faults);
    assert_eq!(check("--no-merge").findings(), faults);
    let summary = merged.summary();
    let outcomes = summary["stats"]["cost"]["merges"].as_object().map(|counts| Vec::from_iter(counts.keys().cloned()));
    (summary["paths"].as_u64().unwrap(), outcomes.unwrap_or_default().join(" "))
}

#[track_caller]
fn assert_joined(parts: [&str; 4]) {
    assert_eq!(meetings(parts, &[]), (1, "joined".into()));
}

#[track_caller]
fn assert_apart(parts: [&str; 4], reason: &str) {
    assert_eq!(meetings(parts, &[]), (2, reason.into()));
}

/// Aborts unless the long `%x` is what the arm that ran left in it.
fn expect(yes: u64, no: u64) -> String {
    format!(
        "%is_yes =l cnew %a, 0; %step =l mul %is_yes, {}; %wanted =l add %step, {no}
         %is_right =w ceql %x, %wanted; %right =l extuw %is_right; call $qsym_assert(l %right)",
        yes.wrapping_sub(no)
    )
    .replace(
        "%right =l extuw %is_right; call $qsym_assert(l %right)",
        "%right =l extuw %is_right; call $qsym_assert(l %right)",
    )
}

#[test]
fn values_and_cells_of_each_width_are_joined() {
    assert_joined(["", "%x =l copy 5", "%x =l copy 1099511627776", &expect(5, 1 << 40)]);
    for offset in [0, 1, 2, 6, 13, 28, 31, 56] {
        for (suffix, load, value) in
            [("b", "ub", 0x81), ("h", "uh", 0x8182), ("w", "uw", 0x8182_8384), ("l", "l", 0x0102_0304_0506_0708)]
        {
            let (at, store) = (format!("%at =l add $g, {offset}"), format!("store{suffix} {value}, %at"));
            assert_joined([&at, &store, "", &format!("%x =l load{load} %at; {}", expect(value, 0))]);
            assert_joined([&at, "", &store, &format!("%x =l load{load} %at; {}", expect(0, value))]);
        }
    }
}

#[test]
fn the_far_cases_of_a_long_switch_stay_apart() {
    let case = |n: u32| format!("%is =w ceqw %a, {}\n%r =w copy {n}\njnz %is, @end, @not{n}\n@not{n}\n", 3 * n);
    let text = format!("function w $f(w %a) {{\n@start\n{}@end\nret %r\n}}\n", String::from_iter((0..300).map(case)));
    let run = common::qsym_on(text, &["check", "-", "f", "--stats"]);
    assert!(run.status == Some(0) && run.stderr.contains("far-apart"), "{run:?}");
}

#[test]
fn a_block_that_one_arm_made_and_freed_stays_freed() {
    let arm = "%q =l call $malloc(l 8); call $free(l %q)";
    assert_joined(["", arm, "", ""]);
    assert_joined(["", "", arm, ""]);
    for (yes, no, test) in [(arm, "", "@use, @end"), ("", arm, "@end, @use")] {
        meetings(
            ["%q =l copy 0", yes, no, &format!("jnz %a, {test}; @use; %x =w loadw %q; @end")],
            &["use-after-free"],
        );
    }
}

#[test]
fn different_objects_keep_paths_apart() {
    let (allocate, free) = ("%q =l call $malloc(l 8)", "call $free(l %q)");
    assert_apart(["", allocate, "", ""], "objects");
    assert_apart(["", "", allocate, ""], "objects");
    assert_apart([allocate, free, "", ""], "objects");
    assert_apart(["", allocate, "%q =l call $malloc(l 16)", ""], "objects");
    assert_apart(["", "%q =l alloc8 8; storel %q, $g", "", ""], "frames");
}

#[test]
fn different_inputs_and_handlers_keep_paths_apart() {
    let [named, other] = ["%x =w call $klee_int(l $name)", "%x =w call $__VERIFIER_nondet_int()"];
    assert_joined(["", named, named, ""]);
    assert_apart(["", named, "", ""], "world");
    assert_apart(["", "", named, ""], "world");
    assert_apart(["", named, other, ""], "world");
    assert_apart(["", "call $atexit(l $nothing)", "", ""], "world");
}

#[test]
fn an_input_object_keeps_all_that_either_arm_read() {
    let read = |offset: i64| format!("%at =l add %p, {offset}; %x =w loadub %at");
    let rest =
        "%is_seven =w ceqw %x, 7; %is_set =w cnew %a, 0; %is_arm =w ceqw %is_set, ARM; %both =w and %is_seven, %is_arm
        jnz %both, @bad, @end; @bad; call $abort(); @end";
    for ([yes, no], arm) in [([20, 1], "1"), ([1, 20], "0"), ([-9, 1], "1"), ([1, -9], "0")] {
        let outcome = meetings([&read(0), &read(yes), &read(no), &rest.replace("ARM", arm)], &["abort"]);
        assert_eq!(outcome, (2, "joined".into()));
    }
    let indexed =
        "%low =w and %b, 3; %index =l extuw %low; %far =l add %p, 40; %at =l add %far, %index; %x =w loadub %at";
    for (yes, no, arm) in [(indexed, "", "1"), ("", indexed, "0")] {
        assert_eq!(meetings([&read(0), yes, no, &rest.replace("ARM", arm)], &["abort"]), (2, "joined".into()));
    }
}

#[test]
fn a_join_that_would_cost_more_is_declined() {
    let index = "%at =l add $h, %i; %x =w loadub %at";
    assert_apart(["", "%i =l copy 1", "%i =l copy 2", index], "steering-value");
    assert_apart(["", "storel 1, $g", "storel 2, $g", &format!("%i =l loadl $g; {index}")], "steering-value");
    assert_joined(["%c =l extuw %b", "%i =l and %c, 1", "%i =l and %c, 2", index]);
    assert_apart(["%x =w loadub %p", "%q =l add %p, 1", "%q =l add %p, 2", "%x =w loadub %q"], "steering-value");
    assert_apart(["", "storel $g, $h", "storel $h, $h", ""], "pointer-choice");
    assert_joined(["%at =l add $g, 8", "storel $g, $h", "storel %at, $h", ""]);
    let swap = "storew %b, $g; storew %a, $h";
    assert_apart(["storew %a, $g; storew %b, $h", "", swap, ""], "reordering");
    assert_apart(["%q =l call $calloc(l 2000, l 1)", "call $memset(l %q, w 1, l 2000)", "", ""], "many-changes");
}
