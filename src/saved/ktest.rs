//! KLEE's `.ktest` format: a mark, a version, a command line, two counts that nothing reads, and
//! named objects. A number is four bytes, big-endian; each list and string follows its length.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::SavedTest;
use crate::inputs::numbered;
use crate::outcome::{Assignment, Bits, Witness};

const MARK: &[u8] = b"KTEST";
const OLD_MARK: &[u8] = b"BOUT\n";
const VERSION: u32 = 3;
/// Starts the command line in our own files, which goes on with the function and the options. For `main` all these
/// are one word, since `klee-replay` gives the program the rest.
const WRITER: &str = "qsym";
/// `ktest-tool` refuses a command line that is not ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b' ');
/// Starts a word that holds an input, as `HEX=NAME`. KLEE's reader refuses an object with no name or no bytes,
/// and one that has moved might be numbered anew.
const INPUT_WORD: &str = "--input=";
/// The `struct stat` that `klee-replay` wants after standard input, and where it has the mode and the size.
const STATUS: (usize, usize, usize) = (144, 24, 48);
const PLAIN_FILE: u32 = 0o100644;
/// So many `#` in one name are looked at, which keeps reading linear.
const MOST_MARKS: usize = 16;

pub(super) fn is_ktest(bytes: &[u8]) -> bool {
    bytes.starts_with(MARK) || bytes.starts_with(OLD_MARK)
}

struct Reader<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize, what: &str) -> Result<&'a [u8], String> {
        let taken = self.bytes[self.offset..].get(..length);
        let taken =
            taken.ok_or_else(|| format!("the file ends within {what}, which starts at byte {}", self.offset))?;
        self.offset += length;
        Ok(taken)
    }

    fn number(&mut self, what: &str) -> Result<u32, String> {
        Ok(u32::from_be_bytes(self.take(4, what)?.try_into().expect("four bytes were taken")))
    }

    fn string(&mut self, what: &str) -> Result<&'a [u8], String> {
        let length = self.number(what)?;
        self.take(length as usize, what)
    }
}

/// KLEE repeats a name where we number it, so a reader numbers the names as a run does.
#[derive(Default)]
struct Names {
    taken: FxHashSet<String>,
    namesakes: FxHashMap<String, usize>,
}

impl Names {
    fn peek(&self, plain: &str) -> String {
        numbered(plain, self.namesakes.get(plain).copied().unwrap_or(0), |name| self.taken.contains(name))
    }

    fn next(&mut self, plain: &str) -> String {
        let name = self.peek(plain);
        for end in name.match_indices('#').map(|(at, _)| at).take(MOST_MARKS).chain([name.len()]) {
            *self.namesakes.entry(name[..end].to_owned()).or_default() += 1;
        }
        self.taken.insert(name.clone());
        name
    }
}

/// The test in a `.ktest` file, or what is wrong with the file.
pub fn read_ktest(bytes: &[u8]) -> Result<SavedTest, String> {
    if !is_ktest(bytes) {
        return Err("the file does not start with `KTEST`".into());
    }
    let mut reader = Reader { bytes, offset: MARK.len() };
    let version = reader.number("the version")?;
    if version > VERSION {
        return Err(format!("the file has version {version} of the format, and the newest known is {VERSION}"));
    }
    let mut test = SavedTest::default();
    for _ in 0..reader.number("the count of arguments")? {
        test.command.push(reader.string("an argument")?.to_vec());
    }
    let mut in_words = Vec::new();
    if test.command.first().is_some_and(|word| word.split(|&byte| byte == b' ').next() == Some(WRITER.as_bytes())) {
        let command = std::mem::take(&mut test.command);
        let words: Vec<&[u8]> = match command[0] == WRITER.as_bytes() {
            true => command.iter().map(Vec::as_slice).collect(),
            false => command[0].split(|&byte| byte == b' ').collect(),
        };
        let mut words = words[1..].iter().map(|word| percent_decode(word).decode_utf8_lossy());
        test.function = words.next().map(String::from);
        for word in words {
            match word.strip_prefix(INPUT_WORD).and_then(|input| input.split_once('=')) {
                Some((bytes, name)) => {
                    let bytes = hex::decode(bytes).map_err(|error| format!("`{word}` is damaged: {error}"))?;
                    in_words.push(Assignment { name: name.into(), value: Bits::Bytes(bytes) });
                }
                None => test.add_option(&word),
            }
        }
    }
    if version >= 2 {
        reader.take(8, "the counts of symbolic arguments")?;
    }
    let mut names = Names::default();
    for _ in 0..reader.number("the count of objects")? {
        let name = names.next(&String::from_utf8_lossy(reader.string("an object's name")?));
        let value = Bits::Bytes(reader.string("an object's bytes")?.to_vec());
        test.inputs.0.push(Assignment { name: name.into(), value });
    }
    test.inputs.0.extend(in_words);
    Ok(test)
}

/// What KLEE's tools must know of an input.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    Argument,
    Stdin,
    /// A harness asked for it by this name, which KLEE checks.
    Asked(&'a str),
    Other,
}

/// KLEE's tools take the objects in order, so those that they know come first.
pub fn write_ktest<'a>(
    function: &str,
    options: &[String],
    inputs: &'a Witness,
    role_of: impl Fn(&str) -> Role<'a>,
) -> Vec<u8> {
    let number = |number: usize| (number as u32).to_be_bytes();
    let string = |bytes: &[u8]| [&number(bytes.len()), bytes].concat();
    let mut inputs = Vec::from_iter(inputs.0.iter().map(|own| (role_of(&own.name), &*own.name, own.value.to_bytes())));
    inputs.sort_by_key(|(role, ..)| match role {
        Role::Argument => 0,
        Role::Stdin => 1,
        Role::Asked(_) => 2,
        Role::Other => 3,
    });
    let mut ours = [&[WRITER.into(), function.into()], options].concat();
    let (mut theirs, mut objects, mut names) = (Vec::new(), Vec::new(), Names::default());
    for (role, name, bytes) in inputs {
        if name.is_empty() || bytes.is_empty() || names.peek(name) != name {
            ours.push(format!("{INPUT_WORD}{}={name}", hex::encode(bytes)));
            continue;
        }
        let name = if let Role::Asked(plain) = role
            && names.peek(plain) == name
        {
            plain
        } else {
            name
        };
        names.next(name);
        objects.push([string(name.as_bytes()), string(&bytes)].concat());
        match role {
            Role::Argument => theirs.extend(["--sym-arg".into(), (bytes.len() - 1).to_string()]),
            Role::Stdin if function == "main" => {
                theirs.extend(["--sym-stdin".into(), bytes.len().to_string()]);
                let mut status = [0; STATUS.0];
                status[STATUS.1..][..4].copy_from_slice(&PLAIN_FILE.to_le_bytes());
                status[STATUS.2..][..8].copy_from_slice(&(bytes.len() as u64).to_le_bytes());
                objects.push([string(b"stdin_stat"), string(&status)].concat());
            }
            _ => {}
        }
    }
    let mut command = Vec::from_iter(ours.iter().map(|word| utf8_percent_encode(word, ESCAPED).to_string()));
    if function == "main" {
        command = [vec![command.join(" ")], theirs].concat();
    }
    let mut file = [MARK, &VERSION.to_be_bytes(), &number(command.len())].concat();
    file.extend(command.iter().flat_map(|word| string(word.as_bytes())));
    file.extend([number(0), number(0), number(objects.len())].concat());
    [file, objects.concat()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inputs(names: &[&str]) -> Witness {
        let input = |(byte, name): (u8, &&str)| Assignment { name: (*name).into(), value: Bits::Bytes(vec![byte; 3]) };
        Witness((0..).zip(names).map(input).collect())
    }

    #[test]
    fn what_is_written_is_read_back() {
        let (inputs, declarations) = (inputs(&["x", "é\"\n", "x#2", "y#7", "x#3", ""]), vec!["s=\"é%20\"".to_owned()]);
        let file = write_ktest("f", &[format!("--arg={}", declarations[0])], &inputs, |name| {
            Role::Asked(if name.starts_with("x#") { "x" } else { "other" })
        });
        assert!(!file.windows(2).any(|pair| pair == b"x#"), "KLEE checks each name against the program's");
        assert_eq!(
            read_ktest(&file),
            Ok(SavedTest { inputs, declarations, function: Some("f".into()), ..SavedTest::default() })
        );
    }

    #[test]
    fn a_harness_comes_first_and_no_object_is_empty() {
        let mut inputs = inputs(&["time", "x", ""]);
        inputs.0.push(Assignment { name: "*p".into(), value: Bits::Bytes(Vec::new()) });
        let role = |name: &str| if name == "x" { Role::Asked("x") } else { Role::Other };
        let file = write_ktest("main", &["--arg=s=\"a b\"".into()], &inputs, role);
        assert!(file.ends_with(b"\0\0\0\x02\0\0\0\x01x\0\0\0\x03\x01\x01\x01\0\0\0\x04time\0\0\0\x03\0\0\0"));
        inputs.0.swap(0, 1);
        let test = read_ktest(&file).unwrap();
        assert_eq!((test.inputs, test.declarations), (inputs, vec!["s=\"a b\"".into()]));
    }

    #[test]
    fn a_file_cut_anywhere_is_refused() {
        let file = write_ktest("f", &[], &inputs(&["x", "y"]), |_| Role::Other);
        assert!((0..file.len()).all(|length| read_ktest(&file[..length]).is_err()));
    }

    #[test]
    fn the_first_version_has_no_counts_of_symbolic_arguments() {
        let test = read_ktest(b"BOUT\n\0\0\0\x01\0\0\0\0\0\0\0\x01\0\0\0\x01x\0\0\0\x03\0\0\0").unwrap();
        assert_eq!(test.inputs, inputs(&["x"]));
    }
}
