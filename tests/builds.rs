//! The program that is checked is the one that the user builds: flags, targets, the environment and the cache.
//! `CLANG` picks the version.

mod common;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;

use common::c::{files, findings, run_in, script};
use common::{Run, has_tool, tool};
use serde_json::json;
use tempfile::TempDir;

/// `f` reads past its table if `N` is 4 or more.
const INDEXED: &str = "#ifndef N\n#define N 1\n#endif\nint f(void) { int t[4] = {0}; int i = N; return t[i]; }\n";
const CLEAN: [&str; 0] = [];
const PAST_THE_END: [&str; 1] = ["out-of-bounds"];
const GAP: [&str; 1] = ["front-end"];

fn save(directory: &TempDir, name: &str, text: &str) {
    fs::write(directory.path().join(name), text).unwrap();
}

fn qsym(directory: &TempDir, line: &str, environment: &[(&str, &str)]) -> Run {
    run_in(directory.path(), &Vec::from_iter(line.split(' ')), environment)
}

/// Checks `f` in a database that builds `a.c` with each of these commands.
fn check_builds(directory: &TempDir, commands: &[&str]) -> Run {
    let entry = |command: &&str| json!({"directory": directory.path(), "file": "a.c", "command": command});
    save(directory, "db.json", &json!(Vec::from_iter(commands.iter().map(entry))).to_string());
    qsym(directory, "check db.json f --format=json", &[])
}

fn check_flags(directory: &TempDir, flags: &str) -> Run {
    check_builds(directory, &[&format!("gcc {flags} -c a.c")])
}

/// Checks `f` with these flags in a database, in a project and on the command line.
fn check_from_each_source(directory: &TempDir, flags: &str) -> [Run; 3] {
    let words = Vec::from_iter(flags.split(' '));
    save(directory, "qsym.toml", &format!("sources = [\"a.c\"]\nentries = [\"f\"]\ncflags = {}", json!(words)));
    let line = format!("check a.c f --format=json --cflag={}", words.join(" --cflag="));
    [check_flags(directory, flags), qsym(directory, "check --format=json", &[]), qsym(directory, &line, &[])]
}

fn names_in(directory: &TempDir) -> BTreeSet<String> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name().display().to_string()).collect()
}

#[test]
fn each_spelling_counts_from_each_source() {
    needs_clang!();
    let directory = files(&[
        ("a.c", INDEXED),
        ("nine.h", "#define N 9"),
        ("inc/found.h", "#define N 9"),
        ("outer", "\u{feff}-O2\r\n@inner\r\n"),
        ("inner", "'-DN=4 + 5'"),
    ]);
    for flags in [
        "@outer",
        "--include=nine.h",
        "--imacros nine.h",
        "--define-macro N=9",
        "--include-directory inc -includefound.h",
        "-iprefix ./ -iwithprefix inc -include found.h",
        "-Wp,-DN=9 -DN=1",
        "-Wp,-MMD,a.d,@inner",
        "-Xpreprocessor -D -Xpreprocessor N=9",
        "-Xclang -include -Xclang nine.h",
        "-DN=1 -UN -D N=9",
    ] {
        for run in check_from_each_source(&directory, flags) {
            assert_eq!(run.findings(), PAST_THE_END, "{flags}");
        }
    }
    for flags in ["-DN=9 --undefine-macro=N", "-MT -DN=9", "-Xlinker -DN=9"] {
        assert_eq!(check_flags(&directory, flags).findings(), CLEAN, "{flags}");
    }
}

#[test]
fn the_flags_of_real_builds_leave_no_gap() {
    needs_clang!();
    let directory = files(&[("a.c", INDEXED)]);
    for command in [
        "/usr/bin/cc -g -O2 -ffile-prefix-map=/build=. -fstack-protector-strong -fstack-clash-protection -Wformat \
         -Werror=format-security -fcf-protection -Wdate-time -D_FORTIFY_SOURCE=2 -fPIC \
         -MD -MT a.o -MF a.o.d -o a.o -c a.c",
        "LC_ALL=C ccache x86_64-linux-gnu-gcc-12 -std=gnu23 -pipe -m32 -m64 -march=x86-64-v2 -mtune=generic -flto=auto \
         -ffat-lto-objects -fno-strict-aliasing -fvisibility=hidden --param max-inline-insns-single=9 -x c -c a.c -x c++",
        "env clang-16 --target=x86_64-pc-linux-gnu -fcolor-diagnostics -fsanitize=address,undefined --coverage -pthread \
         -fopenmp -fno-openmp -funsigned-bitfields -fsigned-bitfields -Ofast a.c -Wl,--as-needed -lm libb.a -o a",
    ] {
        assert_eq!(check_builds(&directory, &[command]).findings(), CLEAN, "{command}");
    }
}

#[test]
fn a_flag_that_cannot_be_followed_is_a_gap_that_names_it() {
    needs_clang!();
    let directory = files(&[("a.c", INDEXED)]);
    for flags in ["-fsso-struct=big-endian", "-fnew-invention", "-march=z80", "-Wl,--wrap=f", "-specs=extra", "-x c++"]
    {
        for run in check_from_each_source(&directory, flags) {
            assert!(run.findings() == GAP && run.stdout.contains(&format!("`{flags}`")), "{run:#?}");
        }
    }
    for (command, named) in [("g++ -c a.c", "`g++`"), ("launch gcc -c a.c", "`launch`"), ("cc $FLAGS -c a.c", "$FLAGS")]
    {
        let run = check_builds(&directory, &[command]);
        assert!(run.findings() == GAP && run.stdout.contains(named), "{run:#?}");
    }
    assert_eq!(check_flags(&directory, "-DN=9 -fnew-invention").findings(), ["out-of-bounds", "front-end"]);
    save(&directory, "main.c", "int main(void) { return 0; }");
    for (command, status) in [("run", 3), ("translate", 0)] {
        let run = qsym(&directory, &format!("{command} main.c --cflag=-fnew-invention"), &[]);
        assert!(run.status == Some(status) && run.stderr.contains("`-fnew-invention`"), "{run:#?}");
    }
}

#[test]
fn loose_floats_are_a_gap_only_in_code_that_has_floats() {
    needs_clang!();
    for (source, wanted) in [
        ("int f(int x) { return x / 2; }", &CLEAN[..]),
        ("int f(double x) { return x != x; }", &GAP),
        ("int f(void) { long double x = 1; return x + x > 1; }", &GAP),
    ] {
        assert_eq!(check_flags(&files(&[("a.c", source)]), "-ffast-math").findings(), wanted, "{source}");
    }
}

#[test]
fn no_flag_or_variable_makes_the_compiler_write_a_file_or_load_a_plugin() {
    needs_clang!();
    let directory =
        files(&[("a.c", INDEXED), ("notes", "mine"), ("more", ". -dependency-file notes -MT a"), ("db.json", "")]);
    save(&directory, "qsym.toml", "");
    save(&directory, "extra.cfg", "-MD -MF notes");
    let before = names_in(&directory);
    for flags in [
        "-MD -MF notes -MJ notes -o notes --serialize-diagnostics notes",
        "-save-temps -ftime-trace --coverage -fstack-usage -fsave-optimization-record -gsplit-dwarf",
        "-Wp,-I,@more",
        "-I@more -isystem@more --sysroot=@more",
        "-D@more",
        "-march=@more",
        "--config ./extra.cfg",
        "-fplugin=./absent.so -fpass-plugin=./absent.so -Xclang -load -Xclang ./absent.so -B.",
    ] {
        for run in check_from_each_source(&directory, flags) {
            assert!(matches!(run.status, Some(0 | 3)), "{flags}: {run:#?}");
        }
    }
    for (variables, status) in [
        (&[("CCC_OVERRIDE_OPTIONS", "+-MD +-MFnotes")][..], 3),
        (&[("CC_PRINT_OPTIONS", "1"), ("CC_PRINT_OPTIONS_FILE", "notes")], 0),
        (&[("C_INCLUDE_PATH", "@more")], 0),
    ] {
        assert_eq!(qsym(&directory, "check a.c f", variables).status, Some(status), "{variables:?}");
    }
    assert_eq!(fs::read_to_string(directory.path().join("notes")).unwrap(), "mine");
    assert_eq!(names_in(&directory), before);
}

#[test]
fn bad_flags_are_refused_with_their_cause() {
    let directory = files(&[("a.c", INDEXED), ("again", "@again @again"), ("@a.c", INDEXED)]);
    for (flags, cause) in [("@again", "without end"), ("@absent", "no such file"), ("-Wp,-D", "lacks its value")] {
        let [database, project, command] = check_from_each_source(&directory, flags);
        assert!(database.stderr.contains("db.json builds a.c") && project.stderr.contains("qsym.toml:3:10"));
        for run in [database, project, command] {
            assert!(run.status == Some(2) && run.stderr.contains(cause), "{run:#?}");
        }
    }
    assert!(qsym(&directory, "check ./@a.c f", &[]).stderr.contains("for a file of flags"));
}

#[test]
fn the_target_comes_from_the_compiler_and_its_flags() {
    needs_clang!();
    let source = "int f(void) { return 1 / (sizeof(long) != 4 || (char)-1 != SIGN); }";
    let directory = files(&[("a.c", source), ("arm-none-eabi-gcc", "")]);
    symlink("arm-none-eabi-gcc", directory.path().join("cc")).unwrap();
    for (compiler, is_32_bit) in [
        ("arm-none-eabi-gcc -DSIGN=255", true),
        ("./cc -DSIGN=255", true),
        ("ccache /opt/bin/aarch64-linux-gnu-gcc-12 -DSIGN=255", false),
        ("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -DSIGN=255", true),
        ("riscv64-unknown-elf-gcc -DSIGN=255", false),
        ("clang --target=armv7-linux -DSIGN=255", true),
        ("gcc -m64 -m32 -DSIGN=-1", true),
    ] {
        let run = check_builds(&directory, &[&format!("{compiler} -c a.c")]);
        assert_eq!(run.status, Some(is_32_bit.into()), "{compiler}: {run:#?}");
    }
}

#[test]
fn a_build_for_an_unknown_machine_is_refused_by_name() {
    let directory = files(&[("a.c", INDEXED)]);
    for (compiler, named) in [
        ("avr-gcc", "avr-gcc"),
        ("x86_64-w64-mingw32-gcc", "mingw32"),
        ("x86_64-linux-gnux32-gcc", "gnux32"),
        ("/opt/mips-linux-gnu/bin/gcc", "mips-linux-gnu"),
        ("CL.EXE", "`cl`"),
        ("clang -target wasm32", "wasm32"),
        ("clang --target=x86_64-pc-windows-msvc", "windows"),
        ("arm-none-eabi-gcc -mbig-endian", "big-endian"),
    ] {
        let run = check_builds(&directory, &[&format!("{compiler} -c a.c")]);
        assert!(run.status == Some(2) && run.stderr.contains(named), "{compiler}: {run:#?}");
    }
    assert!(qsym(&directory, "check a.c f --target=msp430-elf", &[]).stderr.contains("16-bit"));
}

#[test]
fn overflow_flags_combine_as_in_gcc() {
    needs_clang!();
    let directory = files(&[("a.c", "int f(int x) { return x + 1; }")]);
    for (flags, wraps) in [
        ("-fwrapv", true),
        ("--wrapv", true),
        ("-fno-wrapv -fno-strict-overflow", true),
        ("-ftrapv -fwrapv", true),
        ("-fwrapv -ftrapv -fno-trapv", true),
        ("-fwrapv-pointer", false),
        ("-fwrapv -fstrict-overflow", false),
        ("-fno-strict-overflow -fno-wrapv", false),
        ("-fwrapv -ftrapv", false),
    ] {
        assert_eq!(check_flags(&directory, flags).status, Some(if wraps { 0 } else { 1 }), "{flags}");
    }
}

#[test]
fn the_flags_that_the_translator_must_see_reach_clang() {
    needs_clang!();
    let directory = files(&[("a.c", INDEXED)]);
    script(&directory, "wrapper", "printf '%s\\n' \"$@\" >>words; exec clang \"$@\"");
    let flags = ["-fcommon", "-fno-delete-null-pointer-checks", "-ftrapv", "-fwrapv-pointer"];
    let line = format!("check a.c f --cflag={}", flags.join(" --cflag="));
    assert_eq!(qsym(&directory, &line, &[("CLANG", "./wrapper")]).status, Some(0));
    let words = fs::read_to_string(directory.path().join("words")).unwrap();
    assert!(flags.iter().all(|flag| words.lines().any(|word| word == *flag)), "{words}");
}

#[test]
fn flags_that_change_types_and_values_do_so_as_in_gcc() {
    needs_clang!();
    let source = "#include <stdio.h>
        enum small { ONE }; struct pair { char first; long second; };
        int main(void) {
            int number; float real; struct pair pair; unsigned short table[40];
            printf(\"%d %zu %zu\\n\", (char)-1, sizeof(enum small), sizeof pair);
            printf(\"%x %a %lx %x\\n\", number, real, pair.second, table[39]);
        }";
    let directory = files(&[("a.c", source)]);
    for (flags, wanted) in [
        ("-ftrivial-auto-var-init=zero -funsigned-char -fshort-enums", "255 1 16\n0 0x0p+0 0 0\n"),
        (
            "-ftrivial-auto-var-init=pattern -funsigned-char -fno-unsigned-char -fpack-struct",
            "-1 4 9\nfefefefe -0x1.fdfdfcp+126 fefefefefefefefe fefe\n",
        ),
    ] {
        let run = qsym(&directory, &format!("run a.c --cflag={}", flags.replace(' ', " --cflag=")), &[]);
        assert_eq!(run.stdout, wanted, "{run:#?}");
    }
}

#[test]
fn the_macros_of_a_builds_flags_are_those_that_gcc_defines() {
    needs_clang!();
    if !has_tool("gcc") {
        return;
    }
    let macros = "__OPTIMIZE__ __OPTIMIZE_SIZE__ __NO_INLINE__ __FAST_MATH__ __FINITE_MATH_ONLY__ __NO_MATH_ERRNO__ \
        __PIC__ __SSP__ __SSP_STRONG__ __CET__ __EXCEPTIONS __SANITIZE_ADDRESS__ __SANITIZE_THREAD__ _REENTRANT __AVX2__ \
        __POPCNT__ __STDC_HOSTED__ __STRICT_ANSI__ __CHAR_UNSIGNED__";
    let lines: String = macros.split(' ').map(|name| format!("puts(\"{name} \" VALUE({name}));\n")).collect();
    let source = format!(
        "#include <stdio.h>\n#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\nint main(void) {{\n{lines}return 0; }}"
    );
    let directory = files(&[("a.c", &source)]);
    for flags in [
        "-fPIC -O -fstack-protector -pthread",
        "-fpic -O2 -Os -fno-inline -fstack-protector -fstack-protector-strong -fcf-protection -ansi",
        "-fPIC -O3 -O0 -fexceptions -ffreestanding -funsigned-char -ffast-math -fmath-errno",
        "-fPIC -fno-pic -Ofast -fsanitize=address,undefined -mavx2",
        "-fPIE -Ofast -Og -fsanitize=address -fno-sanitize=all -fsanitize=thread -march=haswell -mno-avx",
    ] {
        let words = Vec::from_iter(flags.split(' ').chain(["-E", "-o", "gcc.i", "a.c"]));
        assert_eq!(tool(directory.path(), "gcc", &words).unwrap().status, Some(0));
        let text = fs::read_to_string(directory.path().join("gcc.i")).unwrap();
        let calls = text.lines().filter_map(|line| line.strip_prefix("puts("));
        let wanted: String = calls.map(|call| call.replace("\" \"", "").replace(['"', ')', ';'], "") + "\n").collect();
        let run = qsym(&directory, &format!("run a.c --cflag={}", flags.replace(' ', " --cflag=")), &[]);
        assert_eq!(run.stdout, wanted, "{flags}: {}", run.stderr);
    }
}

#[test]
fn has_feature_tells_of_the_builds_sanitizers_alone() {
    needs_clang!();
    let source =
        "int main(void) { return __has_feature(address_sanitizer) + 2 * __has_feature(undefined_behavior_sanitizer)
        + 4 * __has_feature(c_static_assert) + 8 * __has_feature(attribute_overloadable); }";
    let directory = files(&[("a.c", source)]);
    for (flag, status) in [("-O0", 12), ("-std=c99", 8), ("-fsanitize=address", 13), ("-fsanitize=undefined", 14)] {
        assert_eq!(qsym(&directory, &format!("run a.c --cflag={flag}"), &[]).status, Some(status), "{flag}");
    }
}

#[test]
fn the_librarys_wrappers_for_optimised_builds_are_no_gaps() {
    needs_clang!();
    let source = "#include <ctype.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>
        int f(void) {
            char text[SIZE];
            strcpy(text, \"12\");
            snprintf(text, sizeof text, \"%d\", atoi(text));
            putchar(toupper(text[0]));
            return getc_unlocked(stdin) + tolower('A') + printf(\"%s\", text);
        }";
    let directory = files(&[("a.c", source)]);
    assert_eq!(check_flags(&directory, "-O2 -D_FORTIFY_SOURCE=3 -DSIZE=3").findings(), CLEAN);
    assert_eq!(check_flags(&directory, "-O2 -D_FORTIFY_SOURCE=2 -DSIZE=2").findings(), PAST_THE_END);
}

#[test]
fn a_file_that_is_built_twice_is_a_gap_unless_both_give_one_program() {
    needs_clang!();
    let directory = files(&[("a.c", INDEXED)]);
    let alike = ["cc -c a.c -o static.o", "cc -Da_EXPORTS -fPIC -c a.c -o shared.o", "clang -cc1 -emit-obj a.c"];
    assert_eq!(check_builds(&directory, &alike).findings(), CLEAN);
    for (flag, named) in [("-DN=9", "with `-DN=9`"), ("-DN=]", "with `-DN=]`"), ("-fopenmp", "`-fopenmp`")] {
        let run = check_builds(&directory, &["cc -c a.c", &format!("cc {flag} -c a.c")]);
        assert!(run.findings() == GAP && run.stdout.contains(named), "{run:#?}");
    }
    assert_eq!(check_builds(&directory, &["cc -c a.c", "avr-gcc -c a.c"]).status, Some(2));
    assert_eq!(check_builds(&directory, &["cc -c a.c", "arm-none-eabi-gcc -c a.c"]).findings(), GAP);
}

#[test]
fn only_the_entries_of_the_named_files_are_read() {
    needs_clang!();
    let directory = files(&[("a.c", INDEXED), ("table.inc", "int g(void) { int n = N; return 1 / (n - 2); }")]);
    let entries = json!([
        {"directory": ".", "file": "a.c", "command": "cc -DN=9 -c a.c"},
        {"directory": ".", "file": "table.inc", "command": "cc -DN=2 -xc -c table.inc"},
        {"directory": ".", "file": "firmware.c", "command": "avr-gcc @absent -c firmware.c"},
    ]);
    save(&directory, "db.json", &entries.to_string());
    assert_eq!(findings(&directory, "--all db.json a.c table.inc"), ["out-of-bounds", "division-by-zero"]);
}

#[test]
fn a_linked_source_finds_the_headers_beside_the_link() {
    needs_clang!();
    let source = format!("#include \"n.h\"\n{INDEXED}");
    let directory = files(&[("shared/a.c", &source), ("shared/n.h", "#define N 1"), ("n.h", "#define N 9")]);
    symlink("shared/a.c", directory.path().join("a.c")).unwrap();
    assert_eq!(check_flags(&directory, "").findings(), PAST_THE_END);
}

#[test]
fn a_precompiled_header_is_read_from_its_source() {
    needs_clang!();
    let directory = files(&[("a.c", INDEXED), ("p.h", "#define N 9"), ("p.h.gch", "stale"), ("p.h.pch", "stale")]);
    for flags in
        ["-include p.h", "-include-pch p.h.pch", "-Xclang -include-pch -Xclang p.h.pch -Xclang -include -Xclang p.h"]
    {
        assert_eq!(check_flags(&directory, flags).findings(), PAST_THE_END, "{flags}");
    }
    assert_eq!(check_flags(&directory, "-include-pch other.pch").findings(), GAP);
}

#[test]
fn a_preprocessed_file_includes_nothing_again() {
    needs_clang!();
    let text = "struct pair { int first; }; int f(void) { return 0; }";
    assert_eq!(findings(&files(&[("a.i", text), ("p.h", text)]), "a.i f -include p.h"), CLEAN);
}

#[test]
fn search_paths_come_from_the_environment_and_from_the_command() {
    needs_clang!();
    let directory = files(&[("a.c", &format!("#include <n.h>\n{INDEXED}")), ("nine/n.h", "#define N 9")]);
    for variable in ["CPATH", "C_INCLUDE_PATH"] {
        assert_eq!(qsym(&directory, "check a.c f", &[(variable, "absent:nine")]).status, Some(1));
        assert_eq!(check_builds(&directory, &[&format!("{variable}=nine cc -c a.c")]).findings(), PAST_THE_END);
    }
}

#[test]
fn paths_start_from_the_folder_of_whoever_wrote_them() {
    needs_clang!();
    let directory = files(&[
        ("lib/a.c", &format!("#include <n.h>\n{INDEXED}")),
        ("lib/inc/n.h", "#define N (BASE + STEP)"),
        ("lib/base.h", "#define BASE 1"),
        ("lib/more", "-isystem inc -DSTEP=8"),
        (
            "lib/memory.prp",
            &["free", "deref", "memtrack"].map(|rule| format!("CHECK( init(main()), LTL(G valid-{rule}) )\n")).concat(),
        ),
        (
            "lib/qsym.toml",
            "sources = [\"a.c\"]\ncflags = [\"@more\", \"-Wp,-imacros,base.h\"]\nproperty = \"memory.prp\"",
        ),
        ("lib/db.json", r#"[{"directory": "inc", "file": "../a.c", "command": "cc -DSTEP=8 -c ../a.c"}]"#),
    ]);
    assert_eq!(findings(&directory, "lib/qsym.toml"), PAST_THE_END);
    assert_eq!(findings(&directory, "lib/qsym.toml -DSTEP=1"), CLEAN);
    assert_eq!(
        findings(&directory, "lib/db.json f --cflag=-isystemlib/inc --cflag=--imacros=lib/base.h"),
        PAST_THE_END
    );
}

#[test]
fn the_cache_follows_all_that_the_compiler_saw() {
    needs_clang!();
    let source =
        format!("#if __has_include(\"flag.h\")\n#define N 9\n#endif\n{INDEXED}int g(int x) {{ return x + 1; }}");
    let directory = files(&[("a.c", &source), ("m.h", ""), ("\u{e9}.h", "int h(int x) { return 1 / x; }")]);
    let clang = std::env::var("CLANG").unwrap_or("clang".into());
    script(&directory, "wrapper", &format!("exec {clang} $EXTRA \"$@\""));
    let check = |line: &str, extra: &str| {
        let environment = [("QSYM_CACHE", "cache"), ("CLANG", "./wrapper"), ("EXTRA", extra)];
        qsym(&directory, &format!("check a.c {line} --cflag=-imacros --cflag=m.h"), &environment)
    };
    assert_eq!([check("f", "").status, check("f", "").status], [Some(0); 2]);
    assert_eq!(fs::read_dir(directory.path().join("cache")).unwrap().count(), 1);
    assert_eq!([check("f", "-DN=9").status, check("g", "").status], [Some(1); 2]);
    assert_eq!(check("g", "-Xclang -fno-signed-char").status, Some(1));
    assert_eq!(fs::read_dir(directory.path().join("cache")).unwrap().count(), 3);

    assert!(check("h -include \u{e9}.h", "").stdout.contains(".h:1:25"));
    save(&directory, "\u{e9}.h", "int h(int x) { return /**/ 1 / x; }");
    assert!(check("h -include \u{e9}.h", "").stdout.contains(".h:1:30"));

    save(&directory, "m.h", "#define N 9");
    assert_eq!(check("f", "").status, Some(1));
    save(&directory, "m.h", "");
    save(&directory, "flag.h", "");
    assert_eq!(check("f", "").status, Some(1));
}

#[test]
fn a_file_that_is_saved_while_it_compiles_is_not_cached() {
    needs_clang!();
    let faulty = format!("#define N 9\n{INDEXED}");
    let directory = files(&[("a.c", &faulty), ("mended.c", INDEXED)]);
    script(
        &directory,
        "wrapper",
        "case \"$*\" in *' -E '*) ;; *) cp mended.c a.c; rm mended.c ;; esac\nexec clang \"$@\"",
    );
    let status = || qsym(&directory, "check a.c f", &[("QSYM_CACHE", "cache"), ("CLANG", "./wrapper")]).status;
    assert_eq!(status(), Some(0));
    save(&directory, "a.c", &faulty);
    assert_eq!(status(), Some(1));
}

#[test]
fn clang_is_the_default_where_cproc_is_installed() {
    needs_clang!();
    let directory = files(&[("a.c", "int f(int x) { return x + 1; }")]);
    script(&directory, "cproc", "echo 'this is cproc' >&2; exit 1");
    let path = format!("{}:{}", directory.path().display(), std::env::var("PATH").unwrap());
    let check = |cproc| qsym(&directory, "check a.c f", &[("PATH", &path), ("QSYM_CC", ""), ("CPROC", cproc)]);
    assert_eq!(check("").status, Some(1));
    assert!(check("cproc").stderr.contains("this is cproc"));
}

#[test]
fn cproc_gets_the_flags_that_it_can_follow() {
    if !has_tool(&common::cproc()) {
        return;
    }
    let directory = files(&[("a.c", INDEXED), ("m.h", "#ifdef __OPTIMIZE__\n#define N 9\n#endif")]);
    let check = |flags: &str| findings(&directory, &format!("a.c f --cc=cproc {flags}"));
    assert_eq!(check("--cflag=-O2 --cflag=-fPIC --cflag=--imacros=m.h"), PAST_THE_END);
    assert_eq!(check("--cflag=-funsigned-char"), GAP);
}

#[test]
fn an_inline_function_that_a_later_declaration_exports_has_its_body() {
    needs_clang!();
    let source = "inline int end(void) { return 4; }\nint f(void) { int t[4] = {0}; return t[end()]; }\nextern inline int end(void);\n";
    assert_eq!(findings(&files(&[("a.c", source)]), "a.c f"), PAST_THE_END);
}
