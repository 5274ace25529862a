//! Under `-ftrivial-auto-var-init=pattern`, gcc fills unset locals with the byte 0xFE. clang has 0xAA,
//! and NaN for floats, so its text is made to say what gcc does.

use rustc_hash::FxHashSet;

/// Each of clang's constants, with gcc's of the same type.
const CONSTANTS: [(&str, &str); 9] = [
    ("i8 -86", "i8 -2"),
    ("i16 -21846", "i16 -258"),
    ("i32 -1431655766", "i32 -16843010"),
    ("i64 -6148914691236517206", "i64 -72340172838076674"),
    ("i128 -113427455640312821154458202477256070486", "i128 -1334440654591915542993625911497130242"),
    ("float 0xFFFFFFFFE0000000", "float 0xC7DFDFDFC0000000"),
    ("double 0xFFFFFFFFFFFFFFFF", "double 0xFEFEFEFEFEFEFEFE"),
    ("0xKFFFFFFFFFFFFFFFFFFFF", "0xKFEFEFEFEFEFEFEFEFEFE"),
    ("\\AA", "\\FE"),
];

/// clang marks the instructions that fill a local, and some of those copy a constant.
pub fn as_gcc_fills(text: &str) -> String {
    let is_fill = |line: &&str| line.starts_with(' ') && line.contains(", !annotation !");
    let words = text.lines().filter(is_fill).flat_map(|line| line.split([' ', ',']));
    let copied: FxHashSet<&str> = words.filter(|word| word.starts_with("@__const.")).collect();
    let rewrite = |line: &str| {
        let is_pattern = is_fill(&line) || line.split_once(' ').is_some_and(|(name, _)| copied.contains(name));
        let constants = CONSTANTS.iter().filter(|_| is_pattern);
        constants.fold(line.to_owned(), |line, (clangs, gccs)| line.replace(clangs, gccs))
    };
    text.split_inclusive('\n').map(rewrite).collect()
}
