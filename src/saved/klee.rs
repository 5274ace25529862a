//! The arguments of `main` in a saved test, where KLEE's POSIX runtime or `--sym-args` made them.

use super::SavedTest;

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
    pub fn arguments(&self) -> Option<Vec<Vec<u8>>> {
        let mut strings = (0..).map_while(|number| {
            let mut bytes = self.inputs.value(&format!("arg{number:02}"))?.to_bytes();
            bytes.pop();
            Some(bytes)
        });
        let Some((program, words)) = self.command.split_first() else {
            return self.inputs.has("n_args").then(|| [b"program".to_vec()].into_iter().chain(strings).collect());
        };
        let names = ["n_args".to_owned()].into_iter().chain((2..).map(|number| format!("n_args#{number}")));
        let mut counts = names.map(|name| self.inputs.number(&name));
        let (mut arguments, mut words) = (vec![program.clone()], words.iter());
        while let Some(word) = words.next() {
            let option = word.strip_prefix(b"--").or(word.strip_prefix(b"-")).unwrap_or_default();
            let (count, operands) = match OTHER_OPTIONS.iter().find(|(name, _)| name.as_bytes() == option) {
                Some(&(_, operands)) => (0, operands),
                None if option == b"sym-arg" => (1, 1),
                None if option == b"sym-args" => {
                    let number = |at: usize| str::from_utf8(words.as_slice().get(at)?).ok()?.parse::<u64>().ok();
                    // A count that has one value is no input.
                    (if number(0) == number(1) { number(0) } else { counts.next() }.unwrap_or(0), 3)
                }
                None => {
                    arguments.push(word.clone());
                    (0, 0)
                }
            };
            arguments.extend(strings.by_ref().take(count as usize));
            words.by_ref().take(operands).for_each(drop);
        }
        Some(arguments)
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
        let arguments = SavedTest { command, inputs, ..SavedTest::default() }.arguments().unwrap();
        assert_eq!(arguments, ["p.bc", "-v", "a", "bc", "last", "d"].map(Vec::from));
    }
}
