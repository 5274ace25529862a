//! Undoes rv64's instruction selection, which is the first thing that QBE prints after `simpl`.
//!
//! That selection moves constants into temporaries, numbers the fixed slots, and spells comparisons with
//! fewer instructions. The code before it and the code after it are brought to one spelling here, so
//! whatever still differs is the work of `simpl`.

use std::collections::{HashMap, HashSet};

use super::floats::rounded;
use super::line::Line;

/// The bits of the float constants, by their quoted labels.
pub type Floats = HashMap<String, i64>;

/// No dump shows these, so they are read from the assembly.
pub fn floats(assembly: &str) -> Floats {
    let lines = Vec::from_iter(assembly.lines());
    let constant = |pair: &[&str]| {
        let label = pair[0].strip_suffix(':').filter(|own| own.starts_with(".Lfp"))?;
        Some((format!("$\"{label}\""), pair[1].split_whitespace().nth(1)?.parse().ok()?))
    };
    lines.windows(2).filter_map(constant).collect()
}

fn is_selected(value: &str) -> bool {
    value.starts_with("%isel.")
}

pub struct Spelling<'a> {
    /// The code that `simpl` was given.
    given: &'a [Line],
    floats: &'a Floats,
    /// The slot of each allocation that has a fixed one.
    slots: HashMap<&'a str, String>,
    /// The allocation that names each slot. An empty one shares its slot with the next.
    owners: HashMap<String, &'a str>,
    values: HashSet<&'a str>,
}

impl<'a> Spelling<'a> {
    pub fn new(given: &'a [Line], floats: &'a Floats) -> Self {
        let (mut slots, mut owners, mut words) = (HashMap::new(), HashMap::new(), 0u64);
        for (mnemonic, alignment) in [("alloc4", 4), ("alloc8", 8), ("alloc16", 16)] {
            let start = given.iter().skip(1).take_while(|line| !line.mnemonic.starts_with('@'));
            let allocations = start.filter(|line| line.mnemonic == mnemonic);
            for (line, size) in allocations.map_while(|line| Some((line, line.operands.first()?.parse::<u32>().ok()?)))
            {
                slots.insert(&*line.result, format!("S{words}"));
                owners.insert(format!("S{words}"), &*line.result);
                words += u64::from(size).next_multiple_of(alignment) / 4;
            }
        }
        let values = given.iter().flat_map(|line| &line.operands).filter_map(|own| own.rsplit(' ').next()).collect();
        Spelling { given, floats, slots, owners, values }
    }

    /// A line from before the selection, or `None` if it leaves no trace.
    pub fn of_given(&self, line: &Line) -> Option<Line> {
        if self.slots.contains_key(&*line.result) {
            return None;
        }
        let line = line.map_values(|value| self.slots.get(value).map_or(value, |slot| self.owners[slot]).into());
        let mirrors = [("csgt", "cslt"), ("csle", "csge"), ("cugt", "cult"), ("cule", "cuge")];
        let mirror = mirrors.iter().find_map(|(from, to)| Some(format!("{to}{}", line.mnemonic.strip_prefix(from)?)));
        Some(match (line.parts(), mirror) {
            ((_, operands), Some(mirror)) if operands.len() == 2 => line.replaced(&mirror, &[operands[1], operands[0]]),
            (("alloc4" | "alloc8" | "alloc16", size), _) => {
                match size.first().and_then(|own| own.parse::<u32>().ok()) {
                    Some(size) => line.replaced("salloc", &[&u64::from(size).next_multiple_of(16).to_string()]),
                    None => line.replaced("salloc", &size),
                }
            }
            _ => line,
        })
    }

    /// The code after the selection, or else a line that is not understood.
    pub fn of_selected(&self, selected: &[Line]) -> Result<Vec<Line>, String> {
        // The selection may give a comparison another class, so the given line wins.
        let definitions = selected.iter().chain(self.given).map(|line| (&*line.result, line)).collect();
        let reader = Reader { spelling: self, definitions };
        let undo = |line: &Line| {
            let undone = reader.instruction(line).map_values(|value| reader.value(value));
            let is_understood = !undone.operands.iter().flat_map(|own| own.split(' ')).any(is_selected);
            if is_understood { Ok(undone) } else { Err(line.to_string()) }
        };
        selected.iter().filter(|line| !is_selected(&line.result)).map(undo).collect()
    }

    /// QBE prints a constant as it was first written: as its bits, or as a float with six decimal places.
    fn float(&self, label: &str, class: &str) -> Option<String> {
        let bits = *self.floats.get(label)?;
        let exact = if class == "s" { (bits as u32).to_string() } else { bits.to_string() };
        let spellings = [exact.clone(), bits.to_string(), rounded(bits as u64, class)];
        Some(spellings.into_iter().find(|own| self.values.contains(&**own)).unwrap_or(exact))
    }
}

struct Reader<'a> {
    spelling: &'a Spelling<'a>,
    definitions: HashMap<&'a str, &'a Line>,
}

impl Reader<'_> {
    /// The instruction that the selection added to compute this value.
    fn added(&self, value: &str) -> Option<&Line> {
        self.definitions.get(value).copied().filter(|_| is_selected(value))
    }

    fn value(&self, value: &str) -> String {
        let Some(line) = self.added(value) else {
            return self.spelling.owners.get(value).map_or(value, |owner| owner).into();
        };
        let original = match (&*line.mnemonic, &line.operands[..]) {
            ("copy" | "extsw", [original]) => Some(original.clone()),
            ("addr", [slot]) => self.spelling.owners.get(slot).map(|&owner| owner.into()),
            ("load", [label]) => self.spelling.float(label, &line.class),
            _ => None,
        };
        original.unwrap_or_else(|| value.into())
    }

    fn instruction(&self, line: &Line) -> Line {
        let class = self.definitions.get(&*line.result).map_or(&line.class, |given| &given.class).clone();
        self.joined(line).map_or_else(|| line.clone(), |joined| Line { class, ..joined })
    }

    /// The one instruction that the selection spelt as several, of which this is the last.
    fn joined(&self, line: &Line) -> Option<Line> {
        let added = |value, mnemonic: &str| self.added(value).filter(|own| own.mnemonic.starts_with(mnemonic));
        let (mnemonic, operands) = line.parts();
        match (mnemonic, &operands[..]) {
            ("reqz" | "rnez", [difference]) => {
                let difference = added(difference, "xor")?;
                Some(line.replaced(&format!("c{}{}", &mnemonic[1..3], difference.class), &difference.parts().1))
            }
            // Words are compared as longs, after those that were cut from a long have been extended.
            ("csltl" | "cultl", [left, _]) => {
                let class = self.definitions.get(left).filter(|own| own.class == "w" || added(left, "extsw").is_some());
                class.map(|_| line.replaced(&format!("{}w", &mnemonic[..4]), &operands))
            }
            ("xor", [test, "1"]) => {
                let test = self.instruction(self.added(test)?);
                let opposites = [("cslt", "csge"), ("cult", "cuge"), ("ceq", "cne"), ("co", "cuo")];
                let opposite = |(from, to): &(&str, &str)| {
                    test.mnemonic
                        .strip_prefix(from)
                        .filter(|class| class.len() == 1)
                        .map(|class| format!("{to}{class}"))
                };
                Some(line.replaced(&opposites.iter().find_map(opposite)?, &test.parts().1))
            }
            ("and", [left, right]) => {
                let (left, right) = (added(left, "ceq")?, added(right, "ceq")?);
                let values = [&**left.operands.first()?, right.operands.first()?];
                Some(line.replaced(&left.mnemonic.replace("ceq", "co"), &values))
            }
            ("salloc", [size]) => {
                let padded = added(added(size, "and")?.operands.first()?, "add")?;
                Some(line.replaced("salloc", &[padded.operands.first()?]))
            }
            _ => None,
        }
    }
}
