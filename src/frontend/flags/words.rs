//! From the words of a command to flags: response files, long forms, and words for one stage of the compiler.

use std::path::Path;

use super::flag::Flag;
use super::table::{Effect, effect};
use crate::error::Error;
use crate::frontend::translation::read;
use crate::source::refuse_utf16;

/// gcc has the same limit, which also ends a file that names itself.
const MOST_RESPONSE_FILES: usize = 2000;

/// The flags whose value is the next word.
const WITH_NEXT_WORD: &str = "-include-pch -isystem-after -ivfsoverlay -iframework -iwithsysroot -Xlinker -Xassembler \
    -Xanalyzer -Xclang -Xpreprocessor -mllvm -target -triple -arch -load -plugin -add-plugin -wrapper -specs --sysroot \
    --config --param -aux-info -dumpbase -dumpbase-ext -dumpdir -framework -gcc-toolchain -resource-dir -rpath -u -z \
    -e -working-directory -dependency-file -serialize-diagnostics --serialize-diagnostics -gen-cdb-fragment-path";
/// The flags whose value is the rest of the word, or else the next one. A name comes before any that it starts with.
const WITH_VALUE: &str = "-I -D -U -include -imacros -isystem -iquote -idirafter -isysroot -iprefix -iwithprefixbefore \
    -iwithprefix -imultilib -imultiarch -MF -MT -MQ -MJ -A -B -F -L -T -l -o -x";

/// gcc's long forms that take a value, after `=` or as the next word. A short form that ends in `=` or is `-m`
/// is joined to its value.
const LONG_WITH_VALUE: [(&str, &str); 27] = [
    ("--assert", "-A"),
    ("--config", "--config"),
    ("--define-macro", "-D"),
    ("--dumpbase", "-dumpbase"),
    ("--dumpbase-ext", "-dumpbase-ext"),
    ("--dumpdir", "-dumpdir"),
    ("--for-assembler", "-Xassembler"),
    ("--for-linker", "-Xlinker"),
    ("--imacros", "-imacros"),
    ("--include", "-include"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include-prefix", "-iprefix"),
    ("--include-with-prefix", "-iwithprefix"),
    ("--include-with-prefix-after", "-iwithprefix"),
    ("--include-with-prefix-before", "-iwithprefixbefore"),
    ("--language", "-x"),
    ("--library-directory", "-L"),
    ("--machine", "-m"),
    ("--output", "-o"),
    ("--param", "--param"),
    ("--prefix", "-B"),
    ("--specs", "-specs"),
    ("--std", "-std="),
    ("--sysroot", "--sysroot"),
    ("--target", "-target"),
    ("--undefine-macro", "-U"),
];
/// The other long forms, by how they start. gcc takes any that is left for a flag with `-f`.
const LONG: [(&str, &str); 28] = [
    ("--all-warnings", "-Wall"),
    ("--ansi", "-ansi"),
    ("--assemble", "-S"),
    ("--compile", "-c"),
    ("--coverage", "-coverage"),
    ("--debug=", "-g"),
    ("--debug", "-g"),
    ("--dependencies", "-M"),
    ("--extra-warnings", "-Wextra"),
    ("--include-barrier", "-I-"),
    ("--machine-", "-m"),
    ("--no-canonical-prefixes", "-no-canonical-prefixes"),
    ("--no-standard-includes", "-nostdinc"),
    ("--no-warnings", "-w"),
    ("--optimize=", "-O"),
    ("--optimize", "-O"),
    ("--pedantic", "-pedantic"),
    ("--pipe", "-pipe"),
    ("--preprocess", "-E"),
    ("--save-temps", "-save-temps"),
    ("--shared", "-shared"),
    ("--static", "-static"),
    ("--trigraphs", "-trigraphs"),
    ("--user-dependencies", "-MM"),
    ("--verbose", "-v"),
    ("--warn-", "-W"),
    ("--write-dependencies", "-MD"),
    ("--write-user-dependencies", "-MMD"),
];

/// The flags in the order in which they take effect. The names of response files start from `folder`.
pub fn read_flags(words: &[String], folder: &Path) -> Result<Vec<Flag>, Error> {
    let mut driver = Vec::new();
    let mut for_preprocessor = Vec::new();
    let mut for_clang = Vec::new();
    for flag in pair_up(open_response_files(words, folder)?, Reader::Driver)? {
        match (&*flag.name, flag.name.strip_prefix("-Wp,")) {
            (_, Some(list)) => for_preprocessor.extend(list.split(',').map(String::from)),
            ("-Xpreprocessor", _) => for_preprocessor.extend(flag.value),
            ("-Xclang", _) => for_clang.extend(flag.value),
            _ => driver.push(flag),
        }
    }
    // gcc puts the preprocessor's words after its own macros and paths, and before its other flags.
    let (early, late): (Vec<Flag>, Vec<Flag>) =
        pair_up(open_response_files(&for_preprocessor, folder)?, Reader::Preprocessor)?
            .into_iter()
            .partition(|flag| ["-f", "-m", "-O", "-std="].iter().any(|start| flag.name.starts_with(start)));
    let last = pair_up(open_response_files(&for_clang, folder)?, Reader::Driver)?;
    Ok([early, driver, late, last].concat())
}

/// Words that mean in the working directory what these mean in `folder`.
pub fn rebase_flags(words: &[String], folder: &Path) -> Result<Vec<String>, Error> {
    Ok(read_flags(words, folder)?.into_iter().flat_map(|flag| flag.starting_from(folder).words()).collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Driver,
    /// For it, `-MD` and `-MMD` are followed by a file.
    Preprocessor,
}

fn pair_up(words: Vec<String>, reader: Reader) -> Result<Vec<Flag>, Error> {
    let mut words = words.into_iter();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let mut next_word = || words.next().ok_or_else(|| Error::new(format!("the flag `{word}` lacks its value")));
        let (start, after_equals) = word.split_once('=').map_or((&*word, None), |(start, rest)| (start, Some(rest)));
        let takes_next_word = WITH_NEXT_WORD.split(' ').chain(WITH_VALUE.split(' ')).any(|name| name == word);
        let flag = if let Some(&(_, short)) = LONG_WITH_VALUE.iter().find(|(long, _)| *long == start) {
            let value = after_equals.map_or_else(next_word, |value| Ok(value.into()))?;
            match short {
                "-m" | "-std=" => Flag::plain(format!("{short}{value}")),
                _ => Flag::with_value(short, value),
            }
        } else if reader == Reader::Preprocessor && matches!(&*word, "-MD" | "-MMD") {
            Flag::with_value("-MF", next_word()?)
        } else if takes_next_word {
            Flag::with_value(&word, next_word()?)
        } else {
            single_word(&word)
        };
        flags.push(flag);
    }
    Ok(flags)
}

fn single_word(word: &str) -> Flag {
    if let Some(short) = LONG.iter().find_map(|(long, short)| Some(format!("{short}{}", word.strip_prefix(long)?))) {
        return single_word(&short);
    }
    if let Some(rest) = word.strip_prefix("--") {
        let short = Flag::plain(format!("-f{rest}"));
        return if effect(&short) == Effect::Unknown { Flag::plain(word) } else { short };
    }
    let joined = WITH_VALUE.split(' ').find_map(|name| Some(Flag::with_value(name, word.strip_prefix(name)?)));
    joined.unwrap_or_else(|| Flag::plain(word))
}

/// Replaces each `@FILE` with the words in that file, which may name more files.
fn open_response_files(words: &[String], folder: &Path) -> Result<Vec<String>, Error> {
    let mut pending = Vec::from_iter(words.iter().rev().cloned());
    let mut opened = 0;
    let mut all = Vec::new();
    while let Some(word) = pending.pop() {
        let Some(name) = word.strip_prefix('@') else {
            all.push(word);
            continue;
        };
        let path = folder.join(name);
        opened += 1;
        if opened > MOST_RESPONSE_FILES {
            return Err(Error::new(format!("the response files name each other without end, as {}", path.display())));
        }
        if !path.is_file() {
            return Err(Error::new(format!("the flag `{word}` needs {}, and there is no such file", path.display())));
        }
        let bytes = read(&path)?;
        refuse_utf16(&path.to_string_lossy(), &bytes).map_err(Error::new)?;
        pending.extend(split_response(&String::from_utf8_lossy(&bytes)).into_iter().rev());
    }
    Ok(all)
}

/// Unlike a shell, gcc has no comments here, and a backslash escapes within either kind of quote.
fn split_response(text: &str) -> Vec<String> {
    let mut characters = text.trim_start_matches('\u{feff}').chars();
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => word.get_or_insert_default().extend(characters.next()),
            ('\'' | '"', None) => {
                word.get_or_insert_default();
                quote = Some(character);
            }
            (_, Some(open)) if character == open => quote = None,
            (_, None) if character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_response_file_is_split_as_gcc_splits_it() {
        let text = "\u{feff}-DA='a b' #x\r\n-DB=\\\"q\\\" '' 'c\\'d'\r\n";
        assert_eq!(split_response(text), ["-DA=a b", "#x", "-DB=\"q\"", "", "c'd"]);
    }

    #[test]
    fn each_spelling_becomes_the_short_one() {
        for (line, wanted) in [
            ("--define-macro N=9 --undefine-macro=M --include=c.h", "-DN=9 -UM -include c.h"),
            ("--std c99 --machine=avx --machine-no-sse --optimize=2", "-std=c99 -mavx -mno-sse -O2"),
            ("-Wp,-DN=9,-MD,a.d,-fwrapv -D N=1", "-fwrapv -DN=1 -DN=9 -MF a.d"),
            ("-Xclang -include -Xclang a.h -Xpreprocessor -I -Xpreprocessor b", "-Ib -include a.h"),
            ("-isystemdir -iwithprefixbefore x -I@more -o -DN", "-isystem dir -iwithprefixbefore x -I./@more -o -DN"),
        ] {
            let words = Vec::from_iter(line.split(' ').map(String::from));
            let flags = read_flags(&words, Path::new("")).unwrap();
            assert_eq!(Vec::from_iter(flags.iter().map(Flag::to_string)).join(" "), wanted);
        }
    }
}
