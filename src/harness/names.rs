//! What the names of parameters, members and functions say by convention.

const LENGTHS: [&str; 7] = ["length", "len", "size", "sz", "bytes", "nbytes", "argc"];
const COUNTS: [&str; 13] =
    ["count", "cnt", "num", "number", "n", "nb", "nr", "nmemb", "nelem", "nelems", "nitems", "max", "limit"];
const CAPACITIES: [&str; 8] = ["capacity", "cap", "room", "allocated", "alloc", "alloced", "reserved", "max"];
const POSITIONS: [&str; 9] = ["pos", "position", "offset", "off", "cursor", "index", "idx", "at", "used"];
const ENDS: [&str; 4] = ["end", "stop", "limit", "lim"];
const OUTPUTS: [&str; 10] = ["dest", "dst", "destination", "out", "output", "result", "buf", "buffer", "to", "target"];
const MAKING: [&str; 12] = [
    "init",
    "initialize",
    "initialise",
    "setup",
    "new",
    "create",
    "make",
    "alloc",
    "open",
    "start",
    "begin",
    "construct",
];
const READING: [&str; 6] = ["parse", "load", "from", "decode", "compile", "read"];
const DESTROYING: [&str; 15] = [
    "free", "destroy", "delete", "del", "release", "dispose", "close", "fini", "deinit", "uninit", "cleanup", "unref",
    "decref", "drop", "done",
];
const REMOVING: [&str; 8] = ["remove", "detach", "unlink", "erase", "delete", "del", "replace", "splice"];
const UNKNOWABLE: [&str; 6] = ["filename", "path", "file", "fname", "format", "fmt"];

/// The words of `max_len`, `maxLen` or `MAX_LEN2`, in lower case. A module's name does not count.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), '_');
    for letter in name.rsplit("::").next().unwrap_or(name).chars() {
        if letter.is_alphabetic() {
            let is_first = !previous.is_alphabetic() || previous.is_lowercase() && letter.is_uppercase();
            words.extend(is_first.then(String::new));
            words.last_mut().expect("a word has begun").extend(letter.to_lowercase());
        }
        previous = letter;
    }
    words
}

fn has(name: &str, known: &[&str]) -> bool {
    words(name).iter().any(|word| known.contains(&&**word))
}

/// Also for names with no break in them, such as `bufsz` or `stackfree`.
fn ends(name: &str, known: &[&str]) -> bool {
    words(name)
        .last()
        .is_some_and(|last| known.iter().any(|word| last == word || word.len() > 3 && last.ends_with(word)))
}

/// How plainly a name says that it measures something.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    /// It may as well be a number of rounds.
    Count,
    Length,
    Capacity,
}

/// The measure, and the rest of the name, which may say what is measured.
pub fn measure(name: &str) -> Option<(Measure, String)> {
    let all = words(name);
    let lists = [(Measure::Length, &LENGTHS[..]), (Measure::Count, &COUNTS), (Measure::Capacity, &CAPACITIES)];
    let kind = |word: &str| lists.iter().find(|(_, known)| known.contains(&word)).map(|&(kind, _)| kind);
    let rest: String =
        all.iter().filter(|word| kind(word).is_none() && !matches!(&***word, "of" | "in")).cloned().collect();
    let by_word = all.iter().filter_map(|word| kind(word)).max().map(|kind| (kind, rest.clone()));
    let joined = |(kind, known): (Measure, &[&str])| {
        let mut endings = known.iter().filter(|word| word.len() > 2 || **word == "sz");
        Some((kind, endings.find_map(|word| rest.strip_suffix(word))?.to_owned()))
    };
    let plural =
        || Some((Measure::Count, rest.strip_prefix("num").or(rest.strip_prefix('n'))?.strip_suffix('s')?.into()));
    by_word.or_else(|| lists.into_iter().find_map(joined)).or_else(plural)
}

/// Whether the rest of a measure's name, such as `buf` or `var`, stands for this pointer.
pub fn measures(rest: &str, pointer: &str) -> bool {
    let (own, rest) = (words(pointer), rest.trim_end_matches('s'));
    !rest.is_empty() && (own.concat().starts_with(rest) || own.iter().any(|word| word.trim_end_matches('s') == rest))
}

/// Whether it measures one element, or something else than a whole buffer.
pub fn is_partial(rest: &str) -> bool {
    ["el", "elem", "element", "item", "block", "chunk", "min", "new", "last", "step", "word", "bit", "bits"]
        .contains(&rest)
}

/// Such as `prev_len`, which says how much of a growing buffer an earlier call has seen.
pub fn is_earlier_length(name: &str) -> bool {
    measure(name).is_some_and(|(_, rest)| ["last", "prev", "previous"].contains(&&*rest))
}

/// A bare `number` is as likely to be a value.
pub fn is_size(name: &str) -> bool {
    measure(name).is_some() && !matches!(name, "number" | "num")
}

pub fn is_capacity(name: &str) -> bool {
    has(name, &CAPACITIES)
}

pub fn is_in_bytes(name: &str) -> bool {
    has(name, &["bytes", "nbytes"])
}

pub fn is_array(name: &str) -> bool {
    has(name, &["array", "arr", "table", "vector", "data", "buf", "buffer", "base"])
}

pub fn is_position(name: &str) -> bool {
    ends(name, &POSITIONS)
}

pub fn is_end(name: &str) -> bool {
    has(name, &ENDS)
}

pub fn is_output(name: &str) -> bool {
    has(name, &OUTPUTS) || ends(name, &OUTPUTS) || name.ends_with("buf")
}

/// The last value of an enum often only counts the others.
pub fn is_tally(name: &str) -> bool {
    has(name, &["count", "num", "total"])
}

pub fn plainly_makes(function: &str) -> bool {
    has(function, &MAKING)
}

pub fn makes(function: &str) -> bool {
    plainly_makes(function) || ends(function, &MAKING) && !destroys(function)
}

pub fn reads(function: &str) -> bool {
    has(function, &READING)
}

pub fn ends_by_destroying(function: &str) -> bool {
    ends(function, &DESTROYING)
}

pub fn destroys(function: &str) -> bool {
    ends_by_destroying(function) || words(function).first().is_some_and(|first| DESTROYING.contains(&&**first))
}

pub fn finishes(function: &str) -> bool {
    has(function, &["finish"])
}

pub fn sets_length(function: &str) -> bool {
    let joined = words(function).concat();
    let verb = joined.strip_suffix("len").or(joined.strip_suffix("length"));
    verb.is_some_and(|rest| ["set", "inc", "incr", "add"].iter().any(|verb| rest.ends_with(verb)))
}

pub fn removes(function: &str) -> bool {
    has(function, &REMOVING)
}

/// A file's name or a format, which the library's models need to know in full.
pub fn is_unknowable(name: &str) -> bool {
    has(name, &UNKNOWABLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measure_names_its_buffer() {
        for (name, pointer) in [
            ("buflen", "buf"),
            ("keyLength", "key"),
            ("n_items", "items"),
            ("nitems", "nitems"),
            ("var_count", "variables"),
            ("nrows", "rows"),
            ("errbufsz", "errbuf"),
        ] {
            let (_, rest) = measure(name).unwrap();
            assert!(rest.is_empty() || measures(&rest, pointer), "{name}");
            assert!(!measures(&rest, "other"), "{name}");
        }
        assert!(["name", "flags", "index", "seed0", "token"].into_iter().all(|name| measure(name).is_none()));
    }

    #[test]
    fn a_function_is_known_by_its_verb() {
        assert!(["vec_free", "Tree_Delete", "strfree", "free_list", "ring_deinit"].into_iter().all(destroys));
        assert!(!["Tree_DeleteItem", "pool_free_count", "model"].into_iter().any(destroys));
        assert!(makes("md5Init") && makes("ringinit") && !makes("ring_deinit"));
    }
}
