//! The flags that make clang write the text that the translator reads.

/// These come last, since the translator relies on them.
#[rustfmt::skip]
pub const TEXT: &[&str] = &[
    // A static function that nothing calls may be the entry.
    "-femit-all-decls",
    "-S", "-emit-llvm", "-o-", "-O0", "-fno-discard-value-names",
    // Version 5 has the checksums of source files.
    "-g", "-gdwarf-5",
    // This marks where each local's scope begins and ends, and adds nothing else of ASan.
    "-Xclang", "-fsanitize-address-use-after-scope",
    // The guards show which left shifts are signed.
    "-fno-sanitize=all", "-fsanitize=shift-base", "-fsanitize-trap=shift-base", "-fno-sanitize-ignorelist",
];
