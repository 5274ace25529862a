//! Concrete code runs as machine code on amd64. It computes what Rust and the interpreter compute, and misses no fault.

mod common;

use std::fmt::Write;

use common::c::{built, files, run_in};
use common::qsym_on;

/// Runs past the steps after which a path is compiled.
const WARM_UP: &str =
    "%warm =w copy 0; @warm; %warm =w add %warm, 1; %more =w csltw %warm, 400000; jnz %more, @warm, @hot; @hot";
const EDGES: [u64; 12] =
    [0, 1, 7, 33, 0x80, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, 0x1_0000_0003, 1 << 63, u64::MAX - 4];

fn program(others: &str, body: &str) -> String {
    format!("{others}\nexport function w $main() {{; @start; {WARM_UP}; {body}; ret 0; }}\n").replace("; ", "\n")
}

fn printed(others: &str, body: &str) -> Vec<u64> {
    let show = "data $format = { b \"%lu \", b 0 }; function $show(l %n) {; @start; call $printf(l $format, ..., l %n); ret; }";
    let text = program(&format!("{show}; {others}"), body);
    let run = qsym_on(&text, &["run", "-"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_eq!(qsym_on(&text, &["run", "--no-jit", "-"]).stdout, run.stdout);
    run.stdout.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

fn findings(others: &str, body: &str) -> String {
    let check = |flag| qsym_on(program(others, body), &["check", "-", "main", "--format=json", flag]);
    let compiled = check("--jobs=1");
    assert_eq!(check("--no-jit").stdout, compiled.stdout);
    compiled.findings().join(" ")
}

#[test]
fn each_operation_gives_what_rust_gives() {
    let pairs = || EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b)));
    macro_rules! operations {
        ($class:literal, $unsigned:ty, $signed:ty) => {{
            let all: [(&str, fn($unsigned, $unsigned) -> Option<$unsigned>); 29] = [
                ("add", |a, b| Some(a.wrapping_add(b))),
                ("sub", |a, b| Some(a.wrapping_sub(b))),
                ("mul", |a, b| Some(a.wrapping_mul(b))),
                ("and", |a, b| Some(a & b)),
                ("or", |a, b| Some(a | b)),
                ("xor", |a, b| Some(a ^ b)),
                ("shl", |a, b| Some(a.wrapping_shl(b as u32))),
                ("shr", |a, b| Some(a.wrapping_shr(b as u32))),
                ("sar", |a, b| Some((a as $signed).wrapping_shr(b as u32) as _)),
                ("udiv", <$unsigned>::checked_div),
                ("urem", <$unsigned>::checked_rem),
                ("div", |a, b| Some((a as $signed).checked_div(b as _)? as _)),
                ("rem", |a, b| Some((a as $signed).checked_rem(b as _)? as _)),
                (concat!("ceq", $class), |a, b| Some((a == b).into())),
                (concat!("cne", $class), |a, b| Some((a != b).into())),
                (concat!("cult", $class), |a, b| Some((a < b).into())),
                (concat!("cule", $class), |a, b| Some((a <= b).into())),
                (concat!("cugt", $class), |a, b| Some((a > b).into())),
                (concat!("cuge", $class), |a, b| Some((a >= b).into())),
                (concat!("cslt", $class), |a, b| Some(((a as $signed) < b as _).into())),
                (concat!("csle", $class), |a, b| Some((a as $signed <= b as _).into())),
                (concat!("csgt", $class), |a, b| Some((a as $signed > b as _).into())),
                (concat!("csge", $class), |a, b| Some((a as $signed >= b as _).into())),
                ("extsb", |a, _| Some(a as i8 as _)),
                ("extub", |a, _| Some(a as u8 as _)),
                ("extsh", |a, _| Some(a as i16 as _)),
                ("extuh", |a, _| Some(a as u16 as _)),
                (if $class == "l" { "extsw" } else { "copy" }, |a, _| Some(a as i32 as _)),
                (if $class == "l" { "extuw" } else { "copy" }, |a, _| Some(a as u32 as _)),
            ];
            all.map(|(name, apply)| {
                ($class, name, Vec::from_iter(pairs().map(|(a, b)| apply(a as _, b as _).map(u64::from))))
            })
        }};
    }
    for (class, name, results) in operations!("w", u32, i32).into_iter().chain(operations!("l", u64, i64)) {
        let (second, widen) = (
            if name.starts_with("ext") || name == "copy" { "" } else { ", %b" },
            if class == "w" { "extuw" } else { "copy" },
        );
        let apply = format!(
            "function $apply(l %a, l %b) {{; @start; %r ={class} {name} %a{second}; %wide =l {widen} %r; call $show(l %wide); ret; }}"
        );
        let calls = pairs().zip(&results).filter(|(_, result)| result.is_some());
        let calls = Vec::from_iter(calls.map(|((a, b), _)| format!("call $apply(l {a}, l {b})")));
        assert_eq!(printed(&apply, &calls.join("; ")), Vec::from_iter(results.into_iter().flatten()), "{class} {name}");
    }
}

#[test]
fn memory_holds_what_an_array_holds() {
    const SIZE: usize = 77;
    let mut random = fastrand::Rng::with_seed(1);
    let (mut bytes, mut digest) = ([0u8; SIZE], 0u64);
    let mut body = format!("%block =l call $calloc(l 1, l {SIZE}); %digest =l copy 0");
    for _ in 0..3000 {
        let (width, value) = (random.usize(..4), random.u64(..));
        let (count, [at, from]) = (1 << width, [(); 2].map(|()| random.usize(..=SIZE - 8)));
        write!(body, "; %at =l add %block, {at}; ").unwrap();
        match random.u8(..6) {
            0 | 1 => {
                bytes[at..at + count].copy_from_slice(&value.to_le_bytes()[..count]);
                write!(body, "store{} {value}, %at", ["b", "h", "w", "l"][width])
            }
            2 if at.abs_diff(from) >= 8 => {
                bytes.copy_within(from..from + 8, at);
                write!(body, "%from =l add %block, {from}; blit %from, %at, 8")
            }
            // The pointer keeps its object, and the number that follows leaves none of it.
            3 => {
                bytes[at..at + 8].fill(0);
                write!(body, "storel %at, %at; %back =l loadl %at; storel $one, %back; %back =l loadl %back; ")
                    .unwrap();
                digest = digest.wrapping_add(1);
                write!(body, "%got =l loadub %back; %digest =l add %digest, %got; storel 0, %at")
            }
            choice => {
                let raised = u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) << (64 - 8 * count);
                let got =
                    if choice == 4 { (raised as i64 >> (64 - 8 * count)) as u64 } else { raised >> (64 - 8 * count) };
                digest = (digest ^ got).wrapping_mul(3);
                let name = if choice == 4 { ["sb", "sh", "sw", "l"] } else { ["ub", "uh", "uw", "l"] }[width];
                write!(body, "%got =l load{name} %at; %digest =l xor %digest, %got; %digest =l mul %digest, 3")
            }
        }
        .unwrap();
    }
    body += "; call $free(l %block); call $show(l %digest)";
    assert_eq!(printed("data $one = { b 1 }", &body), [digest]);
}

#[test]
fn a_fault_is_found_in_a_chunk_that_was_just_used() {
    let used = "%p =l alloc8 11; storel 1, %p; %got =l loadl %p";
    let heap = "%p =l call $malloc(l 8); storel 1, %p; %got =l loadl %p";
    let escaping = format!("function l $escape() {{; @start; {used}; ret %p; }}");
    for (expected, others, body) in [
        ("", "", format!("{used}; %q =l add %p, 7; storew 1, %q")),
        ("out-of-bounds", "", format!("{used}; %q =l add %p, 7; storew 1, %q; %q =l add %p, 8; storew 1, %q")),
        ("out-of-bounds", "", format!("{used}; %q =l add %p, 11; storeb 1, %q")),
        ("out-of-bounds", "", format!("{used}; %q =l add %p, 16384; %got =l loadub %q")),
        ("out-of-bounds", "", format!("{used}; %q =l add %p, -16384; %got =l loadl %q")),
        (
            "uninitialized",
            "",
            format!("{used}; %q =l add %p, 5; %c =w loadw %q; %c =w shr %c, 24; jnz %c, @a, @b; @a; @b"),
        ),
        ("use-after-free", "", format!("{heap}; call $free(l %p); %got =l loadl %p")),
        ("use-after-return", &escaping, "%p =l call $escape(); %got =l loadl %p".into()),
        ("read-only-write", "section \".rodata\" data $c = { l 1 }", "%got =l loadl $c; storel 2, $c".into()),
        ("division-by-zero", "", format!("{used}; %zero =l sub %got, 1; %got =l div 1, %zero")),
        ("division-overflow", "", format!("{used}; %minus =w sub 0, %got; %r =w rem 2147483648, %minus")),
    ] {
        assert_eq!(findings(others, &body), expected, "{body}");
    }
}

#[test]
fn a_write_reaches_no_copy_and_no_other_path() {
    let require =
        |holds: &str| format!("%holds =w {holds}; jnz %holds, @right, @wrong; @wrong; call $abort(); hlt; @right");
    // The first write gives the path its own copy of the global.
    let global = format!("%old =l loadl $cell; storel 2, $cell; %new =l loadl $cell; {}", require("ceql %new, 2"));
    let fork = format!(
        "%input =l alloc4 4; call $klee_make_symbolic(l %input, l 4, l $name); storel 3, $cell; storel 4, $cell; \
         %side =w loadw %input; jnz %side, @a, @b; @a; %old =l loadl $cell; storel 5, $cell; jmp @both; \
         @b; %old =l loadl $cell; storel 6, $cell; @both; {}",
        require("ceql %old, 4")
    );
    let copy = format!(
        "%local =l alloc8 8; storel 6, %local; storel 7, %local; %copy =:pair call $same(:pair %local); storel 8, %local; \
         %kept =l loadl %copy; {}",
        require("ceql %kept, 7")
    );
    let others = "data $cell = { l 1 }; data $name = { b \"x\", b 0 }; type :pair = { w, w }; \
                  function :pair $same(:pair %p) {; @start; ret %p; }";
    let texts = [global, fork, copy].map(|body| program(others, &body));
    for words in [&["-", "main", "-q"][..], &["check", "-", "main"]] {
        assert_eq!(texts.each_ref().map(|text| qsym_on(text, words).status), [Some(0); 3], "{words:?}");
    }
}

#[test]
fn steps_and_coverage_are_counted_as_the_interpreter_counts_them() {
    let body = "%i =w copy 0; @loop; %odd =w and %i, 1; jnz %odd, @odd, @next; @odd; %late =w ceqw %i, 99; \
                jnz %late, @late, @next; @late; @next; %i =w add %i, 1; %on =w csltw %i, 100; jnz %on, @loop, @end; @end";
    let run = qsym_on(program("", body), &["check", "-", "main", "--coverage", "--stats"]);
    let steps = 2 + 400_000 * 3 + 2 + 100 * 2 + 50 * 2 + 1 + 100 * 3 + 1;
    let report = run.transcript();
    assert!(report.contains(&format!(" {steps} instructions")) && report.contains("8 of 8"), "{report}");
}

#[test]
fn the_order_of_two_objects_is_an_assumption() {
    for (other, is_assumed) in [("%b", true), ("%end", false), ("4096", false)] {
        let body = format!("%a =l alloc8 8; %b =l alloc8 8; %end =l add %a, 8; %before =w cultl %a, {other}");
        let long = program("", &body);
        for text in [long.replace("400000", "1"), long] {
            let report = qsym_on(text, &["check", "-", "main"]).transcript();
            assert_eq!(report.contains("assumed: separate objects lie in the order"), is_assumed, "{report}");
        }
    }
}

/// Calls, members, copies of structs with padding and pointers, and blocks that move, in a random order.
#[test]
fn a_program_in_c_prints_what_it_prints_natively() {
    needs_clang!();
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        struct node { struct node *next; char tag; long key; unsigned char name[5]; };
        static unsigned long seed = 1;
        static unsigned draw(unsigned limit) { seed = seed * 6364136223846793005 + 1; return (seed >> 33) % limit; }
        static long depth(struct node *node) { return node ? node->key + 2 * depth(node->next) % 1000 : 0; }
        static void fill(unsigned char *name, int count) { while (count--) name[count] = draw(256); }
        static struct node made(struct node *next) { struct node own; own.next = next, own.tag = 1, own.key = draw(99); fill(own.name, 5); return own; }
        static int sum(const unsigned char *name) { int local[3] = {0}; for (int at = 0; at < 5; at++) local[at % 3] += name[at]; return local[0] - local[1] + local[2]; }
        int main(void) {
            struct node *list = 0, spare = made(0);
            unsigned size = 8, *table = calloc(size, 4);
            unsigned long digest = 0;
            int (*summing)(const unsigned char *) = sum;
            for (int round = 0; round < 6000; round++) switch (draw(7)) {
                case 0: case 1: { struct node *new = malloc(sizeof *new); *new = made(list); list = new; break; }
                case 2: if (list) { spare = *list; free(list); list = spare.next; } break;
                case 3: digest = digest * 3 + depth(list) + summing(spare.name); break;
                case 4: table[draw(size)] += round; digest += table[draw(size)]; break;
                case 5: memmove(table + 1, table, 4 * draw(size)); break;
                case 6: table = realloc(table, 4 * (size + 3)); memset(table + size, 0, 12); size += 3; break;
            }
            while (list) { spare = *list; digest += sum(list->name); free(list); list = spare.next; }
            free(table);
            printf("%lu\n", digest);
        }"#;
    let directory = files(&[("a.c", source)]);
    let native = built(directory.path(), &["a.c"]).stdout;
    let [compiled, interpreted] =
        ["--stats", "--no-jit"].map(|flag| run_in(directory.path(), &["run", "a.c", flag], &[]));
    assert_eq!((compiled.status, &compiled.stdout, &interpreted.stdout), (Some(0), &native, &native));
    // The work is the same too, or reports would depend on what is compiled.
    let effort = |flag| {
        let words = ["check", "a.c", "main", "--no-failures", "--format=json", "--stats", flag];
        let stats = run_in(directory.path(), &words, &[]).summary()["stats"].clone();
        (stats["instructions"].as_u64().unwrap(), stats["cost"]["effort"].as_f64().unwrap())
    };
    assert_eq!(effort("--jobs=1"), effort("--no-jit"));
}

#[test]
fn a_compiled_function_misses_no_fault_of_c() {
    needs_clang!();
    let types = "#include <stdlib.h>\nstruct pair { char name[4]; int count; void *link; };";
    for (expected, function) in [
        ("out-of-bounds", "static struct pair own; char *name = own.name; name[is_last ? 4 : 3] = 1; return 0;"),
        ("out-of-bounds", "static struct pair own[2]; char *name = own[1].name; return name[-is_last];"),
        (
            "use-after-scope",
            "int *kept; for (int at = 0;; at++) { int own = at; if (at && is_last) return *kept; kept = &own; if (at) return 0; }",
        ),
        (
            "uninitialized",
            "struct pair own, copy; own.link = 0; if (!is_last) own.count = 1; copy = own; return copy.count ? 1 : 0;",
        ),
        ("misaligned", "static int words[2]; return *(int *)((char *)words + is_last);"),
        (
            "use-after-free",
            "struct pair own = {.link = calloc(1, 1)}, copy = own; if (is_last) free(own.link); int got = *(char *)copy.link; free(own.link); return got;",
        ),
        ("stack-overflow", "return is_last ? 1 + once(1) : 0;"),
    ] {
        let source = format!(
            "{types} static int once(int is_last) {{ {function} }}
            int main(void) {{ for (int round = 0; round <= 2000; round++) once(round == 2000); }}"
        );
        assert_eq!(
            common::c::findings(&files(&[("a.c", &source)]), "a.c main --no-failures"),
            [expected],
            "{function}"
        );
    }
}
