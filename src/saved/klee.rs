//! The arguments of `main` in a saved test, where KLEE's POSIX runtime or `--sym-args` made them.

use super::SavedTest;
use crate::inputs::{CommandLine, InputId, numbered};

/// The options of KLEE's runtime that make no argument, and how many words follow each.
const OTHER_OPTIONS: [(&str, usize); 7] = [
    ("sym-files", 2),
    ("sym-stdin", 1),
    ("sym-stdout", 0),
    ("save-all-writes", 0),
    ("fd-fail", 0),
    ("bout-file", 1),
    ("max-fail", 1),
];

impl SavedTest {
    /// `argv`, if the test has one. Each string keeps the size that its object had.
    pub fn command_line(&self) -> Option<CommandLine> {
        let (mut counts, mut strings) = (Vec::new(), Vec::new());
        let mut next_count = || {
            let name = numbered("n_args", counts.len(), |_| false);
            counts.push(InputId::ArgumentCount);
            self.inputs.number(&name)
        };
        let mut next_string = || {
            let bytes = self.inputs.value(&format!("arg{:02}", strings.len()))?.to_bytes();
            strings.push(InputId::Argument(strings.len()));
            Some(bytes[..bytes.len().saturating_sub(1)].to_vec())
        };
        // Our own files have no command, and stand for this one.
        let own = ["program", "-sym-args", "0", "1", "0"].map(Vec::from);
        let (program, words) =
            self.command.split_first().or(own.split_first().filter(|_| self.inputs.has("n_args")))?;
        let (mut arguments, mut words) = (vec![program.clone()], words.iter());
        while let Some(word) = words.next() {
            let option = word.strip_prefix(b"--").or(word.strip_prefix(b"-")).unwrap_or_default();
            let (count, operands) = match OTHER_OPTIONS.iter().find(|(name, _)| name.as_bytes() == option) {
                Some(&(_, operands)) => (0, operands),
                None if option == b"sym-arg" => (1, 1),
                None if option == b"sym-args" => {
                    let number = |at: usize| str::from_utf8(words.as_slice().get(at)?).ok()?.parse::<u64>().ok();
                    // A count that has one value is no input.
                    (if number(0) == number(1) { number(0) } else { Some(next_count()) }.unwrap_or(0), 3)
                }
                None => {
                    arguments.push(word.clone());
                    (0, 0)
                }
            };
            arguments.extend((0..count).map_while(|_| next_string()));
            words.by_ref().take(operands).for_each(drop);
        }
        Some(CommandLine::Fixed(arguments, [counts, strings].concat()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbolic_arguments_take_their_places_among_the_fixed_ones() {
        let command = "p.bc -v -sym-arg 1 --sym-stdin 4 -sym-args 0 2 2 last -sym-args 1 1 1";
        let inputs = r#"{"arg00":"6100","n_args":"01000000","arg01":"626300","arg02":"6400"}"#;
        let (command, inputs) = (command.split(' ').map(Vec::from).collect(), serde_json::from_str(inputs).unwrap());
        let line = SavedTest { command, inputs, ..SavedTest::default() }.command_line();
        let Some(CommandLine::Fixed(arguments, made_from)) = line else { panic!("{line:?}") };
        assert_eq!(
            made_from,
            [InputId::ArgumentCount, InputId::Argument(0), InputId::Argument(1), InputId::Argument(2)]
        );
        assert_eq!(arguments, ["p.bc", "-v", "a", "bc", "last", "d"].map(Vec::from));
    }
}
