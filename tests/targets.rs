//! Other machines than amd64, and firmware.

mod common;

use common::c::{files, findings, run_in};

const NONE: [&str; 0] = [];
const CORTEX_M: &str = "--target=thumbv7em-none-eabi";
const RV32: &str = "--target=riscv32-unknown-elf";
/// Each with the size of a pointer and of a `long double`, and whether a `char` is signed.
const TARGETS: [(&str, u8, u8, bool); 8] = [
    ("amd64_sysv", 8, 16, true),
    ("arm64", 8, 16, false),
    ("arm64_apple", 8, 8, true),
    ("rv64", 8, 16, false),
    ("thumbv7em-none-eabi", 4, 8, false),
    ("arm-linux-gnueabihf", 4, 8, false),
    ("riscv32-unknown-elf", 4, 16, false),
    ("i686-linux-gnu", 4, 12, true),
];

/// The findings of one call of `f`, which `source` defines.
fn findings_in(source: &str, flags: &str) -> Vec<String> {
    let source =
        format!("#include <assert.h>\n#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n{source}\n");
    findings(&files(&[("a.c", &source)]), &format!("a.c f --initial-globals {flags}"))
}

#[test]
fn each_target_has_its_own_types_calls_and_library() {
    needs_clang!();
    let source = r#"
        #include <stdarg.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        struct pair { char *name; long long number; };
        static struct pair twice(struct pair p) { p.number *= 2; return p; }
        static void say(const char *format, ...) { va_list list; va_start(list, format); vprintf(format, list); va_end(list); }
        static long long sum(int count, ...) {
            va_list list;
            va_start(list, count);
            long long total = va_arg(list, int);
            total += va_arg(list, long long);
            total += *va_arg(list, char *);
            total += va_arg(list, struct pair).number;
            va_end(list);
            return total;
        }
        static int order(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }
        int main(void) {
            char *words[] = {"pear", "fig", "apple"}, *end;
            struct pair p = twice((struct pair){"p", 1LL << 40});
            qsort(words, 3, sizeof *words, order);
            long number = strtol("-12 left", &end, 10);
            printf("%zu %zu %d ", sizeof(void *), sizeof(long double), (char)200 < 0);
            say("%s %lld %s %ld%s %lld", p.name, p.number, words[0], number, end, sum(4, 1, 20LL, "d", p));
        }"#;
    let directory = files(&[("a.c", source)]);
    for (target, pointer, long_double, is_signed) in TARGETS {
        let run = run_in(directory.path(), &["run", "a.c", "--target", target], &[]);
        let wanted =
            format!("{pointer} {long_double} {} p 2199023255552 apple -12 left 2199023255673", u8::from(is_signed));
        assert_eq!(run.stdout, wanted, "{target}: {}", run.stderr);
    }
}

#[test]
fn a_struct_that_comes_back_in_a_register_has_no_fault() {
    needs_clang!();
    let source = "struct odd { char bytes[3], tag; short rest; } odd = {{1}, 2, 3}; struct pair { char a; short b; };
                  static struct odd copy(void) { return odd; }
                  static struct pair pick(int x) {
                      if (x) { struct pair first = {1, 2}; short *p = &first.b; for (;;) { int n = *p; if (n) return first; } }
                      { struct pair second = {3, 4}; short *p = &second.b; ++*p; return second; }
                  }
                  int main(void) { return copy().rest + pick(1).b + pick(0).b; }";
    let directory = files(&[("a.c", source)]);
    for (target, ..) in TARGETS {
        assert_eq!(run_in(directory.path(), &["run", "a.c", "--target", target], &[]).status, Some(10), "{target}");
    }
}

#[test]
fn a_size_wraps_only_where_it_has_32_bits() {
    needs_clang!();
    let source = "void f(unsigned n) { if (n < 3) return; char *p = malloc((size_t)n + 2); if (p) p[2] = 1; free(p); }";
    for (target, pointer, ..) in TARGETS {
        let wanted: &[&str] = if pointer == 4 { &["out-of-bounds"] } else { &[] };
        assert_eq!(findings_in(source, &format!("--target={target}")), wanted, "{target}");
    }
}

#[test]
fn a_32_bit_pointer_keeps_its_object_and_its_member() {
    needs_clang!();
    for (body, wanted) in [
        ("static char a[4], b[4]; uintptr_t at = (uintptr_t)a + i % 5; *(char *)at = b[0];", &["out-of-bounds"][..]),
        ("static char a[4]; uintptr_t at = (uintptr_t)a + i % 4; *(char *)at = 1;", &[]),
        (
            "struct { char a[4], b[4]; } s; char *p = s.a, *q; memcpy(&q, &p, sizeof p); q[i % 5] = 1;",
            &["out-of-bounds"],
        ),
        ("int *p = malloc(4), **q = &p; free(*q); if (i) *p = 1;", &["use-after-free"]),
        ("static int a[4]; if (i != 0x40000000) return; a[i] = 1;", &["out-of-bounds"]),
        ("static int a[4]; int *p = a + i % 4; assert(p - a == i % 4 && p >= a && p < a + 4);", &[]),
    ] {
        assert_eq!(findings_in(&format!("void f(unsigned i) {{ {body} }}"), CORTEX_M), wanted, "{body}");
    }
}

#[test]
fn a_proof_at_32_bits_follows_what_lies_beside_a_pointer() {
    needs_clang!();
    let source = "static char a[4]; static struct { char *p; unsigned n; } s;
                  void f(unsigned n) { s.p = a; while (n--) s.n++; assert(s.n != 100000); }";
    let directory = files(&[("a.c", &format!("#include <assert.h>\n{source}"))]);
    let run = run_in(directory.path(), &["check", "a.c", "f", CORTEX_M, "--initial-globals", "--induction-only"], &[]);
    assert!(matches!(run.status, Some(1 | 3)), "{run:#?}");
}

#[test]
fn each_read_of_a_register_is_new_and_a_poll_ends() {
    needs_clang!();
    for (body, wanted) in [
        ("if (R < 4) a[R] = 1;", &["out-of-bounds"][..]),
        ("unsigned r = R; if (r < 4) a[r] = 1;", &[]),
        ("R = 1; assert(R == 1);", &["assertion"]),
        ("while (!(R & 1)) {} R = 0;", &[]),
        ("int left = 1000; while (!(R & 1) && --left) {} assert(left);", &["assertion"]),
        ("*(volatile uint32_t *)0x40000002 = 1;", &["misaligned"]),
        ("*(volatile uint32_t *)8 = 1;", &["null-dereference"]),
    ] {
        let source = format!("#define R (*(volatile uint32_t *)0x40000000)\nchar a[4]; void f(void) {{ {body} }}");
        assert_eq!(findings_in(&source, CORTEX_M), wanted, "{body}");
    }
}

#[test]
fn stated_memory_is_all_that_there_is() {
    needs_clang!();
    let source = "void f(uint8_t i) { char *p = (char *)0x20000000; p[i] = 7; assert(p[i] == 7); }";
    assert_eq!(findings_in(source, CORTEX_M), ["unstated-memory"; 2]);
    assert_eq!(findings_in(source, &format!("{CORTEX_M} --memory=0x20000000+256")), NONE);
    assert_eq!(findings_in(source, &format!("{CORTEX_M} --memory=0x20000000..0x200000ff")), ["out-of-bounds"]);
}

#[test]
fn a_linker_script_gives_memory_and_symbols() {
    needs_clang!();
    let script = "MEMORY { RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4K }\n_estack = ORIGIN(RAM) + LENGTH(RAM);";
    let source = "#include <assert.h>\nextern char _estack[];
                  void f(void) { assert((unsigned)_estack == 0x20001000); _estack[-1] = 1; }";
    let directory = files(&[("a.c", source), ("board.ld", script)]);
    assert_eq!(findings(&directory, &format!("a.c board.ld f --initial-globals {CORTEX_M}")), NONE);
}

#[test]
fn a_handler_runs_between_accesses_unless_it_is_masked() {
    needs_clang!();
    let asm = |text: &str| format!("__asm__ volatile(\"{text}\");");
    let nvic = |offset: u32| format!("*(volatile uint32_t *)(0xe000e000 + {offset}) = 1 << 3;");
    for (target, before, is_masked) in [
        (CORTEX_M, String::new(), false),
        (CORTEX_M, asm("cpsid i"), true),
        (CORTEX_M, asm("cpsid i; cpsie i"), false),
        (CORTEX_M, "__asm__ volatile(\"msr basepri, %0\" : : \"r\"(0x50));".into(), true),
        (CORTEX_M, nvic(0x180), true),
        (CORTEX_M, nvic(0x180) + &nvic(0x100), false),
        (RV32, asm("csrci mstatus, 8"), true),
        (RV32, asm("csrci mstatus, 2; csrsi mstatus, 8"), false),
    ] {
        let source = format!(
            "enum line {{ TIMER_IRQn = 3 }}; void enable(enum line line) {{}} static int n; void TIMER_IRQHandler(void) {{ n = !n; }}
             void f(void) {{ {before} int first = n; assert(n == first); }}"
        );
        let wanted: &[&str] = if is_masked { &[] } else { &["assertion"] };
        assert_eq!(
            findings_in(&source, &format!("{target} --interrupt=TIMER_IRQHandler --events=2")),
            wanted,
            "{before}"
        );
    }
}

#[test]
fn a_long_counter_tears_and_an_exclusive_store_does_not_lose_an_update() {
    needs_clang!();
    let flags = format!("{CORTEX_M} --interrupt=tick --events=1");
    let torn =
        "static volatile uint64_t t = 0xffffffff; void tick(void) { t++; } void f(void) { assert(t <= 1ULL << 32); }";
    assert_eq!(findings_in(torn, &flags), ["assertion"]);
    let added = |step: &str| {
        format!(
            "static volatile uint32_t n, ticks; void tick(void) {{ n++, ticks++; }}
             void f(void) {{ {step}; __asm__ volatile(\"cpsid i\"); assert(n == ticks + 1); }}"
        )
    };
    assert_eq!(findings_in(&added("n++"), &flags), ["assertion"]);
    assert_eq!(findings_in(&added("while (__builtin_arm_strex(__builtin_arm_ldrex(&n) + 1, &n)) {}"), &flags), NONE);
}

#[test]
fn a_fault_that_needs_an_interrupt_is_not_blamed_on_the_caller() {
    needs_clang!();
    let source =
        "#include <assert.h>\nstatic int n, calls; void tick(void) { n = !n; } void count(void) { calls++; n = 0; }
                  void f(void) { int first = n; assert(n == first); }";
    let line = format!("a.c f {CORTEX_M} --interrupt=tick --events=1 --calls=1");
    assert_eq!(findings(&files(&[("a.c", source)]), &line), ["assertion"]);
}

#[test]
fn a_fault_that_needs_an_interrupt_can_be_replayed() {
    needs_clang!();
    let source = "#include <assert.h>\nstatic int n; void tick(void) { n = 1; } void f(void) { assert(n == 0 || sizeof(long) == 8); }";
    let (folder, flags) = (files(&[("a.c", source)]), "--initial-globals --interrupt=tick --memory=0x40000000+16");
    let qsym = |line: String| run_in(folder.path(), &Vec::from_iter(line.split(' ')), &[]);
    std::fs::write(folder.path().join("report"), qsym(format!("check a.c f {CORTEX_M} {flags} --format=json")).stdout)
        .unwrap();
    assert_eq!(qsym("replay report a.c f --format=json".into()).findings(), ["assertion"]);
}

#[test]
fn a_project_trusts_a_count_from_a_device_and_not_a_byte() {
    needs_clang!();
    for (index, wanted) in [("R", "precondition"), ("(uint8_t)R", "out-of-bounds")] {
        let source =
            format!("#define R (*(volatile uint32_t *)0x40000000)\nchar a[4]; void f(void) {{ a[{index}] = 1; }}");
        assert_eq!(findings_in(&source, &format!("{CORTEX_M} --evidence")), [wanted]);
    }
}

#[test]
fn a_call_before_the_kernel_starts_is_a_precondition() {
    needs_clang!();
    let source = "#include <stdlib.h>\nstatic int *task; void start(int n) { if (n == 77) task = calloc(1, 4); }
                  int f(void) { return *task; }";
    let directory = files(&[("a.c", source)]);
    assert_eq!(findings(&directory, "a.c f --evidence --calls=1")[0], "precondition");
}

#[test]
fn other_assembly_is_a_gap() {
    needs_clang!();
    assert_eq!(findings_in("void f(void) { __asm__ volatile(\"svc 0\"); }", CORTEX_M), ["unmodelled"]);
}

#[test]
fn init_finds_the_handlers() {
    needs_clang!();
    let source = "static volatile int n;
                  __attribute__((interrupt)) void marked(void) { n++; }
                  void listed(void) { n++; }
                  void ADC_IRQHandler(void) { n++; }
                  void Reset_Handler(void) {}
                  void plain(void) { n++; }
                  __attribute__((section(\".isr_vector\"))) void (*const vectors[])(void) = {0, Reset_Handler, listed};";
    let database =
        r#"[{"directory": ".", "file": "a.c", "command": "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -c a.c"}]"#;
    let directory = files(&[("a.c", source), ("compile_commands.json", database)]);
    assert_eq!(run_in(directory.path(), &["init"], &[]).status, Some(0));
    let written: toml::Table =
        toml::from_str(&std::fs::read_to_string(directory.path().join("qsym.toml")).unwrap()).unwrap();
    assert_eq!(written["interrupt"], toml::Value::from(vec!["ADC_IRQHandler", "listed", "marked"]));
}
