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
    // Clang's own guards know C's types, and see constants before they are folded. The minimal runtime names each
    // guard's rule and adds no data.
    "-fno-sanitize=all", "-fno-sanitize-ignorelist",
    "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow,builtin,bool,vla-bound",
    "-fsanitize=array-bounds,alignment,pointer-overflow,nonnull-attribute",
    "-fsanitize-minimal-runtime", "-fno-sanitize-trap=all", "-fno-sanitize-recover=all",
];
