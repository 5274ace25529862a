//! What generated programs, fuzzing and public libraries have shown up, each cut down to its cause.

mod common;

use common::{Run, qsym_on};

/// Checks `f`; a `;` in the text ends a line.
fn check(text: &str, options: &[&str]) -> Run {
    qsym_on(text.replace(';', "\n"), &[&["check", "-", "f", "--format=json"], options].concat())
}

#[test]
fn float_arithmetic_on_few_bits_needs_no_z3() {
    let text = "function $f(w %a) {; @start
        %byte =w and %a, 255; %x =d uwtof %byte; %y =d div d_1, %x; %z =d mul %y, %x; %sum =d add %z, %y
        %is_small =w cltd %sum, d_1; jnz %is_small, @bad, @good; @bad; call $abort(); @good; ret; }";
    let summary = check(text, &["--stats"]).summary();
    assert_eq!(summary["verdict"], "verified");
    assert!(summary["stats"]["cost"]["layers"]["z3"]["answered"].as_u64().is_some_and(|count| count == 0), "{summary}");
}

#[test]
fn null_from_a_table_with_an_input_as_offset_is_a_null_dereference() {
    let text = "data $table = { l $table, l 0, l $table + 1, l $table + 2 }
        function w $f(l %a, w %b) {; @start
        %local =l alloc8 8; storel 0, %local; storel %local, $table
        %index =l and %a, 3; %scaled =l mul %index, 8; %entry =l add $table, %scaled; %pointer =l loadl %entry
        %bits =w and %b, 3; %offset =l extuw %bits; %past =l add %pointer, 1; %at =l add %past, %offset
        %byte =w loadub %at; ret %byte; }";
    assert_eq!(check(text, &[]).findings(), ["null-dereference"]);
}

#[test]
fn an_input_never_points_to_what_the_function_allocates() {
    for allocation in ["call $malloc(l 16)", "alloc8 16"] {
        let text = format!(
            "function l $f(l %p) {{; @start
            %new =l {allocation}; %is_after =w cugel %p, %new
            %end =l add %new, 16; %is_before =w cultl %p, %end; %is_inside =w and %is_after, %is_before
            jnz %is_inside, @inside, @outside; @inside; %byte =w loadub %p; jnz %byte, @outside, @outside
            @outside; %is_same =w ceql %p, %new; jnz %is_same, @bad, @good; @bad; call $abort(); @good
            storel %new, $kept; ret 0; }}; data $kept = {{ l 0 }}"
        );
        assert_eq!(check(&text, &["--no-failures"]).findings(), [""; 0], "{allocation}");
    }
}

#[test]
fn an_index_cut_from_a_long_input_is_no_pointer() {
    let text =
        "function w $f(l %a) {; @start; %index =l and %a, 7; %at =l add 0, %index; %byte =w loadub %at; ret %byte; }";
    assert_eq!(check(text, &[]).findings(), ["null-dereference"]);
}
