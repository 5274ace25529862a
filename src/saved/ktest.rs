//! KLEE's `.ktest` format: a mark, a version, a command line, two counts that nothing reads, and
//! named objects. A number is four bytes, big-endian; each list and string follows its length.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::SavedTest;
use crate::machine::{Assignment, Bits, Witness, numbered};

const MARK: &[u8] = b"KTEST";
const OLD_MARK: &[u8] = b"BOUT\n";
const VERSION: u32 = 3;
/// Starts the command line in our own files, which goes on with the function and the options.
const WRITER: &str = "qsym";
/// `ktest-tool` refuses a command line that is not ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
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
    if test.command.first().is_some_and(|word| word == WRITER.as_bytes()) {
        let command = std::mem::take(&mut test.command);
        let mut words = command[1..].iter().map(|word| percent_decode(word).decode_utf8_lossy());
        test.function = words.next().map(String::from);
        words.for_each(|word| test.add_option(&word));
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
    Ok(test)
}

/// `asked_as` gives the name by which the program asked for an input, which KLEE checks.
pub fn write_ktest<'a>(
    function: &str,
    options: &[String],
    inputs: &'a Witness,
    asked_as: impl Fn(&str) -> Option<&'a str>,
) -> Vec<u8> {
    let number = |number: usize| (number as u32).to_be_bytes();
    let string = |bytes: &[u8]| [&number(bytes.len()), bytes].concat();
    let mut file = [MARK, &VERSION.to_be_bytes(), &number(2 + options.len())].concat();
    for word in [WRITER, function].into_iter().chain(options.iter().map(String::as_str)) {
        file.extend(string(utf8_percent_encode(word, ESCAPED).to_string().as_bytes()));
    }
    file.extend([number(0), number(0), number(inputs.0.len())].concat());
    let mut names = Names::default();
    for Assignment { name, value } in &inputs.0 {
        let name = asked_as(name).filter(|plain| names.peek(plain) == **name).unwrap_or(name);
        names.next(name);
        file.extend([string(name.as_bytes()), string(&value.to_bytes())].concat());
    }
    file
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
            name.starts_with("x#").then_some("x")
        });
        assert!(!file.windows(2).any(|pair| pair == b"x#"), "KLEE checks each name against the program's");
        assert_eq!(
            read_ktest(&file),
            Ok(SavedTest { inputs, declarations, function: Some("f".into()), ..SavedTest::default() })
        );
    }

    #[test]
    fn a_file_cut_anywhere_is_refused() {
        let file = write_ktest("f", &[], &inputs(&["x", "y"]), |_| None);
        assert!((0..file.len()).all(|length| read_ktest(&file[..length]).is_err()));
    }

    #[test]
    fn the_first_version_has_no_counts_of_symbolic_arguments() {
        let test = read_ktest(b"BOUT\n\0\0\0\x01\0\0\0\0\0\0\0\x01\0\0\0\x01x\0\0\0\x03\0\0\0").unwrap();
        assert_eq!(test.inputs, inputs(&["x"]));
    }
}
