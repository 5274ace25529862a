//! `qsym passes`, on scripts that print what a right or a broken qbe would.

mod common;

use std::os::unix::fs::PermissionsExt;

use common::Run;
use common::c::{files, run_in};
use tempfile::TempDir;

const SOURCE: &str = "function w $f(w %x, l %p, l %q, d %d) {\n@start\nret %x\n}\n";
const PARAMETERS: &str = "%x =w par; %p =l par; %q =l par; %d =d par";
const REGISTERS: &str = "%d =d copy R40; %q =l copy R9; %p =l copy R8; %x =w copy R7";
const ASSEMBLY: &str = ".Lfp0:\n\t.quad 4609434218613702656 /* 1.5 */\n.Lfp1:\n\t.quad 4611686018427387904 /* 2.0 */\n\
                        .Lfp3:\n\t.quad -2251799813685248 /* -nan */";

/// The body sets `%y`, and semicolons part its lines.
fn version(pass: &str, body: &str) -> String {
    let body = match pass {
        "ABI lowering" | "instruction selection" => format!("{REGISTERS}; {body}; R7 =w copy %y; ret0 0001"),
        _ => format!("{PARAMETERS}; {body}; retw %y"),
    };
    format!("\n> After {pass}:\nfunction $f() {{\n@start\n\t{}\n}}\n", body.replace("; ", "\n\t"))
}

/// A folder with `f.qbe`, and a qbe that prints the first dump for its own target and the second for rv64.
fn folder(early: &str, late: &str) -> TempDir {
    let print = |dump| format!("cat >&2 <<'END'\n**** Function f ****{dump}\nEND\n");
    let (early, late) = (print(early), print(late));
    let script = format!(
        "#!/bin/sh\ncase $* in\n-d*) {early};;\n*rv64*-d*) {late};;\n*) cat <<'END'\n{ASSEMBLY}\nEND\n;;\nesac\n"
    );
    let folder = files(&[("f.qbe", SOURCE), ("qbe", &script)]);
    std::fs::set_permissions(folder.path().join("qbe"), std::fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

fn passes(folder: &TempDir) -> Run {
    let qbe = folder.path().join("qbe");
    run_in(folder.path(), &["passes", "f.qbe", "--emit-pairs=out"], &[("QBE", common::text(&qbe))])
}

/// No pass changes `body`, until lowering adds `abi` and `simpl` with the selection makes `selected` of both.
fn through_simpl(body: &str, abi: &str, selected: &str) -> Run {
    let lowered = version("ABI lowering", &format!("{abi}; {body}"));
    let late = version("GCM", body) + &lowered + &version("instruction selection", selected);
    passes(&folder(&(version("parsing", body) + &version("GCM", body)), &late))
}

#[track_caller]
fn assert_proved(body: &str, selected: &str) {
    let run = through_simpl(body, "nop", selected);
    assert!(run.status == Some(0) && run.stdout.contains("proved"), "{run:#?}");
}

#[track_caller]
fn assert_broken(body: &str, selected: &str) {
    let run = through_simpl(body, "nop", selected);
    assert!(run.status == Some(1) && run.stdout.contains("simpl breaks `f`"), "{run:#?}");
}

#[track_caller]
fn assert_gap(run: Run, message: &str) {
    assert!(run.status == Some(3) && format!("{}{}", run.stdout, run.stderr).contains(message), "{run:#?}");
}

/// The loads and stores that copy four bytes at each offset.
fn copy(source: &str, target: &str, offsets: &[u32]) -> String {
    let piece = |at: &u32| {
        let [from, value, to] = [1, 2, 3].map(|own| format!("%blt.{at}{own}"));
        format!(
            "{from} =l add {source}, {at}; {value} =w load {from}; {to} =l add {target}, {at}; storew {value}, {to}"
        )
    };
    Vec::from_iter(offsets.iter().map(piece)).join("; ")
}

#[test]
fn the_first_pass_that_breaks_a_function_is_named() {
    let versions = [
        ("parsing", "%y =w div %x, 2"),
        ("slot promotion", "%y =w div %x, 2; nop"),
        ("load elimination", "%y =w sar %x, 1"),
        ("GCM", "%y =w copy 0"),
    ];
    let folder = folder(&versions.map(|(pass, body)| version(pass, body)).concat(), "");
    let run = passes(&folder);
    assert!(run.status == Some(1) && run.stdout.contains("load elimination breaks `f`"), "{run:#?}");
    let pair = "out/f.load-elimination.qbe";
    assert_eq!(run_in(folder.path(), &["equiv", "--refines", pair, "before", pair, "after"], &[]).status, Some(1));
    assert_eq!(run_in(folder.path(), &["passes", "f.qbe"], &[("QBE", "false")]).status, Some(3));
    assert_eq!(run_in(folder.path(), &["passes", "f.qbe"], &[("QBE", "./absent")]).status, Some(2));
}

#[test]
fn a_rewrite_of_simpl_is_judged() {
    assert_proved("%y =w udiv %x, 8", "%y =w shr %x, 3");
    assert_broken("%y =w udiv %x, 8", "%y =w sar %x, 3");
    assert_proved("%y =w urem %x, 65536", "%isel.1 =w copy 65535; %y =w and %x, %isel.1");
    assert_broken("%y =w urem %x, 65536", "%isel.1 =w copy 65536; %y =w and %x, %isel.1");
}

#[test]
fn a_rule_that_qbe_does_not_have_is_judged_too() {
    assert_proved("%y =w mul %x, 3", "%twice =w add %x, %x; %y =w add %twice, %x");
    assert_broken("%y =w div %x, 4", "%y =w sar %x, 2");
    assert_broken("storew %x, %p; %y =w copy 1", "%y =w copy 1");
    assert_broken("%y =w copy 1", "storew %x, %p; %y =w copy 1");
}

#[test]
fn the_spelling_of_a_comparison_is_no_change_but_its_width_is() {
    assert_proved("%y =w cslel %p, %q", "%isel.1 =w csltl %q, %p; %y =w xor %isel.1, 1");
    assert_broken("%y =w cslel %p, %q", "%isel.1 =w csltl %p, %q; %y =w xor %isel.1, 1");
    assert_proved("%y =w cnew %x, 7", "%isel.1 =w xor %x, 7; %y =w rnez %isel.1");
    assert_broken("%y =w cnew %x, 7", "%isel.1 =w xor %x, 7; %y =w reqz %isel.1");
    let on_words = "%isel.1 =l extsw %a; %y =w csltl %isel.1, 5";
    assert_proved("%a =l loadl %p; %y =w csltw %a, 5", &format!("%a =l loadl %p; {on_words}"));
    assert_broken("%a =l loadl %p; %y =w csltl %a, 5", &format!("%a =l loadl %p; {on_words}"));
}

#[test]
fn a_float_constant_is_read_from_the_assembly() {
    let body = "%y =w cltd %d, d_1.500000";
    let selected = |label| format!("%isel.1 =d load $\".Lfp{label}\"; %y =w cltd %d, %isel.1");
    assert_proved(body, &selected(0));
    assert_proved("%y =w cltd %d, d_-nan", &selected(3));
    assert_gap(through_simpl(body, "nop", &selected(1)), "simpl of `f`: it folds floats");
    assert_gap(through_simpl(body, "nop", &selected(2)), "cannot be read");
}

#[test]
fn a_blit_must_be_copied_whole() {
    let body = "blit0 %p, %q; blit1 12; %y =w copy 0";
    assert_proved(body, &(copy("%p", "%q", &[0, 4, 8]) + "; %y =w copy 0"));
    assert_broken(body, &(copy("%p", "%q", &[0, 4]) + "; %y =w copy 0"));
    assert_broken(body, &(copy("%p", "%q", &[0, 8]) + "; %y =w copy 0"));
}

#[test]
fn a_blit_within_a_slot_must_go_in_the_right_direction() {
    let (start, end) = ("storew %x, S0; %t =l add S0, 4; storew 7, %t", "%u =l add S0, 8; %y =w load %u");
    let body = format!("%s =l alloc4 12; {start}; blit0 %s, %t; blit1 -8; {end}").replace("S0", "%s");
    assert_proved(&body, &format!("{start}; {}; {end}", copy("S0", "%t", &[4, 0])));
    assert_broken(&body, &format!("{start}; {}; {end}", copy("S0", "%t", &[0, 4])));
}

#[test]
fn a_change_to_the_code_of_the_abi_is_a_gap() {
    let (body, abi) = ("%y =w copy 0", "%abi.1 =l copy R10; blit0 %p, %abi.1; blit1 8");
    let selected = |offsets| format!("%abi.1 =l copy R10; {}; {body}", copy("%p", "%abi.1", offsets));
    assert_eq!(through_simpl(body, abi, &selected(&[0, 4])).status, Some(0));
    assert_gap(through_simpl(body, abi, &selected(&[0])), "which lowering the ABI added");
}

#[test]
fn nothing_is_proved_if_simpl_cannot_be_seen() {
    let body = "%y =w udiv %x, 8";
    let early = version("parsing", body) + &version("GCM", body);
    assert_gap(passes(&folder(&early, &early)), "simpl of `f`: qbe does not print the code around it");
    assert_gap(through_simpl(body, "nop", "%isel.1 =w rotate %x; %y =w copy %isel.1"), "cannot be read");
}

/// Judges one pass, which turns the first body into the second.
fn through_gcm(before: &str, after: &str) -> Run {
    let late = version("GCM", after) + &version("ABI lowering", "nop") + &version("instruction selection", "nop");
    passes(&folder(&(version("parsing", before) + &version("GCM", after)), &late))
}

#[test]
fn the_address_of_a_slot_is_no_difference() {
    let body = |argument: &str| format!("%s =l alloc8 8; {argument}; call $g; %y =w copy 0");
    let with_dead_slot = |argument| format!("%dead =l alloc8 64; %end =l add %dead, 8; {}", body(argument));
    let half = "argw %s";
    assert_eq!(through_gcm(&with_dead_slot(half), &body(half)).status, Some(0));
    assert_eq!(through_gcm(&with_dead_slot(half), &body("%t =l add %s, 4; argw %t")).status, Some(1));
    let shifted = "%t =l shr %s, 4; argl %t";
    assert_gap(through_gcm(&with_dead_slot(shifted), &body(shifted)), "depends on the addresses of its slots");
}

#[test]
fn the_bits_of_a_nan_are_no_difference() {
    let body = |operands| format!("%t =s mul {operands}; %y =w cast %t");
    assert_gap(through_gcm(&body("2143289344, 4290772992"), &body("4290772992, 2143289344")), "the bits of a NaN");
    assert_eq!(through_gcm(&body("1065353216, 1073741824"), &body("1073741824, 1073741824")).status, Some(1));
}

#[test]
fn an_aggregate_with_no_bytes_may_be_passed_from_anywhere() {
    let il = |from| {
        format!("type :none = {{ }}\nexport function $f() {{\n@s\n%s =l alloc4 0\ncall $g(:none {from})\nret\n}}\n")
    };
    let folder = files(&[("a.qbe", &il("%s")), ("b.qbe", &il("0"))]);
    assert_eq!(run_in(folder.path(), &["equiv", "a.qbe", "f", "b.qbe", "f"], &[]).status, Some(0));
}

#[test]
fn a_comparison_that_gives_a_long_keeps_its_class_through_the_selection() {
    assert_proved(
        "%t =l culel %p, 0; %y =w cultl %t, %q",
        "%isel.1 =w cultl 0, %p; %t =w xor %isel.1, 1; %y =w cultl %t, %q",
    );
}

#[test]
fn copies_between_pointers_that_may_overlap_keep_to_the_effort() {
    let body =
        "%s =l alloc8 24; blit0 %q, %s; blit1 24; blit0 %s, $h; blit1 16; blit0 %q, %p; blit1 72; call $g; %y =w";
    let folder =
        folder(&(version("parsing", &format!("{body} copy %x")) + &version("GCM", &format!("{body} add %x, 0"))), "");
    let run =
        run_in(folder.path(), &["passes", "f.qbe", "--effort=0.1", "--stats", "--format=json"], &[("QBE", "./qbe")]);
    assert!(run.summary()["stats"]["cost"]["effort"].as_f64().unwrap() < 1.0, "{run:#?}");
}

#[test]
fn a_read_through_copies_of_copies_finds_each_byte_once() {
    let copies = "blit %here, %there, 8\nblit %there, %here, 8\n".repeat(4);
    let il = format!(
        "data $g = {{ b \"aaaaaaaaaaaaaaaa\" }}\nexport function w $f(l %a, l %b) {{\n@start\n\
         %a =l and %a, 7\n%b =l and %b, 7\n%here =l add $g, %a\n%there =l add $g, %b\n{copies}\
         %byte =w loadub %here\n%ok =w ceqw %byte, 97\n%result =w div 1, %ok\nret %result\n}}\n"
    );
    let words = ["check", "a.qbe", "--initial-globals", "--allow=overlap", "--effort=20"];
    let run = run_in(files(&[("a.qbe", &il)]).path(), &words, &[]);
    assert_eq!(run.status, Some(0), "{run:#?}");
}

#[test]
fn a_report_has_both_values_and_only_the_inputs_that_matter() {
    let run = through_gcm(
        "%t =w and %x, 6; argw %t; call $g; %y =w load %p",
        "%t =w and %x, 2; argw %t; call $g; %y =w load %p",
    );
    assert!(
        run.stdout.contains("argument 1 differs: 4 (0x4) against 0 (0x0)") || run.stdout.contains("6 (0x6) against 2"),
        "{run:#?}"
    );
    assert!(
        run.stdout.contains("before:x = ") && !run.stdout.contains("before:d") && !run.stdout.contains("before:q"),
        "{run:#?}"
    );
}

#[test]
fn a_word_that_is_left_for_a_long_is_never_proved() {
    let body = |extension| format!("%t =l {extension} %x; argl %t; call $g; %y =w copy 0");
    assert_eq!(through_gcm(&body("extsw"), &body("copy")).status, Some(1));
    assert_gap(through_gcm(&body("extuw"), &body("copy")), "it leaves a word where a long is needed");
}

/// A folder with the real qbe behind a script, which gives it the IL as `sed` has changed it but for the first dump.
fn broken_qbe(change: &str) -> Option<TempDir> {
    let folder = files(&[]);
    let body = format!(
        "for file; do :; done\n\
         case $1 in -d*) qbe -dP \"$file\" 2>&1 >/dev/null | grep -v '^$' >&2;; esac\n\
         flags=$(echo \"$*\" | sed 's/ [^ ]*$//; s/-dP/-d/')\n\
         case $1 in -d*) sed '{change}' \"$file\" | qbe $flags - 2>&1 | sed 's/^[*]* Function.*//' >&2;;\n\
         *) sed '{change}' \"$file\" | qbe $flags -;; esac"
    );
    common::c::script(&folder, "broken", &body);
    common::has_tool("qbe").then_some(folder)
}

#[test]
fn a_wrongly_folded_float_is_a_difference() {
    let Some(folder) = broken_qbe("s/=d div/=d mul/") else { return };
    let judge = |operation| {
        let il = format!("export function d $f() {{\n@start\n%x =d {operation} d_1e-9, d_3\nret %x\n}}\n");
        std::fs::write(folder.path().join("f.qbe"), il).unwrap();
        run_in(folder.path(), &["passes", "f.qbe"], &[("QBE", "./broken")])
    };
    let (wrong, right) = (judge("div"), judge("add"));
    assert!(wrong.status == Some(1) && wrong.stdout.contains("returns 3.3333333333333337e-10"), "{wrong:#?}");
    assert!(right.status != Some(1) && !right.stderr.contains("six decimal places"), "{right:#?}");
}

#[test]
fn generated_functions_show_a_bug_and_are_reduced() {
    let Some(folder) = broken_qbe("s/ extsh / extuh /") else { return };
    let generate = |jobs| {
        let words = ["passes", "--generate=500", "--max-faults=1", "--format=json", "--emit-pairs=out", jobs];
        run_in(folder.path(), &words, &[("QBE", "./broken")])
    };
    let run = generate("-j1");
    let (reduced, il) = (&run.records()[0], run.records()[0]["il"].as_str().unwrap().to_owned());
    assert!(run.status == Some(1) && il.contains("extsh") && il.lines().count() <= 8, "{run:#?}");
    assert_eq!(std::fs::read_to_string(folder.path().join(format!("out/{}.qbe", reduced["seed"]))).unwrap(), il);
    assert_eq!(generate("-j2").stdout, run.stdout);
}
