//! Native definitions for the calls of a harness, as lines that use the macros of `qsym_test.h`.

pub fn definition(name: &str) -> Option<String> {
    let (form, operand) = match name {
        "qsym_make_symbolic" | "klee_make_symbolic" => ("MAKE_SYMBOLIC", None),
        "quebex_make_symbolic" => ("MAKE_SYMBOLIC_ARRAY", None),
        "qsym_assume" | "klee_assume" => ("ASSUME", Some("uintptr_t")),
        "__VERIFIER_assume" => ("ASSUME", Some("int")),
        "qsym_assert" | "klee_assert" => ("ASSERT", Some("uintptr_t")),
        "__VERIFIER_assert" => ("ASSERT", Some("int")),
        "klee_range" => ("RANGE", None),
        "klee_int" => ("INT", None),
        "klee_abort" | "klee_silent_exit" | "klee_report_error" | "reach_error" | "__VERIFIER_error" => ("ABORT", None),
        "klee_warning"
        | "klee_warning_once"
        | "klee_print_expr"
        | "klee_prefer_cex"
        | "klee_open_merge"
        | "klee_close_merge"
        | "klee_posix_prefer_cex"
        | "klee_print_range"
        | "klee_stack_trace"
        | "klee_set_forking"
        | "klee_mark_global" => ("NOTHING", None),
        _ => match name.strip_prefix("__VERIFIER_nondet_")? {
            "bool" | "_Bool" => ("BOOL", None),
            "char" | "schar" => ("VALUE", Some("int8_t")),
            "uchar" | "u8" => ("VALUE", Some("uint8_t")),
            "short" => ("VALUE", Some("int16_t")),
            "ushort" | "u16" => ("VALUE", Some("uint16_t")),
            "int" | "uint" | "unsigned" | "u32" => ("VALUE", Some("int32_t")),
            "long" | "longlong" | "ulong" | "ulonglong" | "u64" | "size_t" | "loff_t" | "sector_t" | "pointer" => {
                ("VALUE", Some("int64_t"))
            }
            float @ ("float" | "double") => ("VALUE", Some(float)),
            _ => return None,
        },
    };
    Some(format!("DEFINE_{form}({name}{})", operand.map(|operand| format!(", {operand}")).unwrap_or_default()))
}
