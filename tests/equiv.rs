//! `qsym equiv`. Its agreement with brute force is tested in `differential`.

mod common;

use common::c::{files, run_in};
use common::qsym;

const PAIRS: &str = "tests/equiv/pairs.qbe";

fn compare(name: &str) -> common::Run {
    qsym(&["equiv", PAIRS, &format!("{name}_a"), PAIRS, &format!("{name}_b")])
}

#[test]
fn alike_functions_are_verified() {
    for name in ["same_sum", "same_nan", "same_heap", "same_quotient", "same_product", "same_singles"] {
        assert_eq!(compare(name).status, Some(0), "{:#?}", compare(name));
    }
}

#[test]
fn a_swap_by_xor_differs_only_where_the_pointers_are_equal() {
    let apart = qsym(&["equiv", PAIRS, "same_swap_a", PAIRS, "same_swap_b", "--arg=1=buf:4", "--arg=2=buf:4"]);
    assert_eq!((apart.status, compare("same_swap").status), (Some(0), Some(1)));
}

#[test]
fn each_thing_that_can_be_observed_is_compared() {
    let runs = ["zeros", "fault", "output", "global", "memory", "heap", "status"].map(compare);
    assert!(runs.iter().all(|run| run.status == Some(1)), "{runs:#?}");
    insta::assert_snapshot!(runs.map(|run| run.stdout).join("\n"));
}

#[test]
fn a_callee_cannot_tell_a_pointer_from_a_number_with_its_bits() {
    let start = "export data $g = { l 0 }\nexport function l $f(l %p) {\n@start\n%slot =l alloc8 16\n";
    for (value, known) in [
        ("%x =l copy %p", "0"),
        ("storel $g, %slot\n%at =l add %slot, 4\n%x =l loaduw %at", "0"),
        ("%x =l xor %p, 5", "$g"),
    ] {
        for place in ["$g", "%slot"] {
            let il = |stored: &str| {
                format!(
                    "{start}{value}\n%is_known =w ceql %x, {known}\njnz %is_known, @call, @end\n@end\nret 0\n@call\n\
                     storel {stored}, {place}\ncall $outside(l {place})\n%after =l loadl {place}\nret %after\n}}\n"
                )
            };
            let folder = files(&[("x.qbe", &il("%x")), ("known.qbe", &il(known)), ("other.qbe", &il("1"))]);
            for (first, second, status) in [("x", "known", 0), ("known", "x", 0), ("x", "other", 1)] {
                let (first, second) = (format!("{first}.qbe"), format!("{second}.qbe"));
                let run = run_in(folder.path(), &["equiv", &first, "f", &second, "f"], &[]);
                assert_eq!(run.status, Some(status), "{}{run:#?}", il("%x"));
            }
        }
    }
}

#[test]
fn a_file_is_identical_to_itself_without_a_path_explored() {
    let run = qsym(&["equiv", PAIRS, PAIRS, "--format=json"]);
    assert_eq!((run.status, &run.summary()["paths"]), (Some(0), &0.into()));
}

#[test]
fn functions_of_different_types_are_refused() {
    let run = qsym(&["equiv", PAIRS, "same_sum_a", PAIRS, "zeros_a"]);
    assert_eq!(run.status, Some(2));
    assert!(run.stderr.contains("take or return different types"), "{run:?}");
}

#[test]
fn a_difference_on_a_shorter_string_is_shown() {
    let text = "function w $a(l %s) {\n@start\nret 0\n}
        function w $b(l %s) {\n@start\n%at =l add %s, 4\n%last =w loadub %at\nret %last\n}";
    let run = common::qsym_on(text, &["equiv", "-", "a", "-", "b", "--arg=s=str:4"]);
    assert_eq!(run.status, Some(1));
    assert!(run.stdout.contains("error[difference]") && run.stdout.contains("to see it again"), "{run:?}");
}

#[test]
fn no_change_to_the_code_passes_for_identical() {
    let old = "function w $g(w %x) {\n@start\nret %x\n}\nfunction w $h(w %x) {\n@start\nret 0\n}
        function w $f(w %a) {\n@start\n%p =l alloc8 8\nstorel 5, %p\nblit %p, %p, 4\n%b =w add %a, 1
        %c =w call $g(w %b)\njnz %c, @yes, @no\n@yes\n@no\n%d =w phi @start 2, @yes 3\nret %d\n}";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, old).unwrap();
    let paths = |new: &str| {
        let run = common::qsym_on(new, &["equiv", common::text(file.path()), "f", "-", "f", "--format=json"]);
        run.summary()["paths"].as_u64().unwrap()
    };
    assert_eq!(paths(&old.replace("%b", "%other").replace("@yes", "@then")), 0);
    for (from, to) in [
        ("storel 5", "storew 5"),
        ("storel 5", "storel 6"),
        ("%p, 4", "%p, 8"),
        ("add", "sub"),
        ("call $g", "call $h"),
        ("(w %b)", "(ub %b)"),
        ("@yes, @no", "@no, @yes"),
        ("@start 2, @yes 3", "@yes 2, @start 3"),
        ("@yes 3", "@yes 4"),
        ("ret %d", "ret %c"),
        ("ret %d", "hlt"),
    ] {
        assert_ne!(paths(&old.replace(from, to)), 0, "{to}");
    }
}
