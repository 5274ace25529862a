//! Finds what `simpl` did to a function, although QBE prints nothing between it and instruction selection.
//!
//! It runs after the ABI is lowered, on code that is no longer IL. So its changes are taken from the dumps on
//! both sides of it, and are made again in the last version that was IL.

use std::ops::Range;

use super::blits::fold_blits;
use super::line::Line;
use super::selection::{Floats, Spelling};
use super::version::{History, Version};

/// The last version that is IL, and the same with the changes of `simpl`; or else why they cannot be told.
pub fn around_simpl(history: &[Version], floats: &Floats) -> Result<History, String> {
    let (last, lowered, selected) = match history {
        [.., last, lowered, selected] if lowered.pass == "ABI lowering" && selected.pass == "instruction selection" => {
            (last, lowered, selected)
        }
        _ => return Err("qbe does not print the code around it".into()),
    };
    let [given, selected] = [lowered, selected].map(|own| Vec::from_iter(own.lines.iter().map(|own| Line::parse(own))));
    let spelling = Spelling::new(&given, floats);
    let undone = spelling.of_selected(&selected).map_err(|line| format!("`{line}` cannot be read"))?;
    let new = statements(fold_blits(&undone, &given).iter().map(Line::to_string));
    let old = Vec::from_iter(statements(lowered.lines.clone()).iter().filter_map(|own| spell(&spelling, own)));

    let mut changed = statements(last.lines.clone());
    let originals = Vec::from_iter(changed.iter().map(|own| spell(&spelling, own)));
    for (removed, added) in differences(&old, &new) {
        let mut replacement = new[added].join("\n");
        for at in removed {
            let place = place_among(&originals, &old, at)
                .ok_or_else(|| format!("it changes `{}`, which lowering the ABI added", old[at].replace('\n', "; ")))?;
            changed[place] = std::mem::take(&mut replacement);
        }
    }
    let lines = changed.iter().flat_map(|own| own.lines()).map(String::from).collect();
    Ok(vec![last.clone(), Version { pass: "simpl".into(), is_scheduled: true, lines }])
}

/// The two lines of a `blit` become one statement, so that a change takes both or neither.
fn statements(lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut statements = Vec::<String>::new();
    for line in lines {
        match statements.last_mut().filter(|_| line.starts_with("blit1 ")) {
            Some(first_half) => *first_half += &format!("\n{line}"),
            None => statements.push(line),
        }
    }
    statements
}

/// `None` for a statement that leaves no trace after instruction selection.
fn spell(spelling: &Spelling, statement: &str) -> Option<String> {
    let lines = statement.lines().map(|line| Some(spelling.of_given(&Line::parse(line))?.to_string()));
    Some(lines.collect::<Option<Vec<_>>>()?.join("\n")).filter(|own| !own.ends_with("\nblit1 0"))
}

/// Ranges of `old`, none of them empty unless `old` is, and the ranges of `new` that take their places.
fn differences(old: &[String], new: &[String]) -> Vec<(Range<usize>, Range<usize>)> {
    let (mut differences, mut left, mut right) = (Vec::new(), 0, 0);
    while left < old.len() {
        // The last statement takes whatever has been added after it.
        if left + 1 < old.len() && new.get(right) == Some(&old[left]) || old[left..] == new[right..] {
            (left, right) = (left + 1, right + 1);
            continue;
        }
        let nearest_first = (1..old.len() - left + new.len() - right)
            .flat_map(|distance| (1..=distance).map(move |removed| (left + removed, right + distance - removed)));
        let mut meetings =
            nearest_first.filter(|&(left, right)| left < old.len() && new.get(right) == Some(&old[left]));
        let (next_left, next_right) = meetings.next().unwrap_or((old.len(), new.len()));
        differences.push((left..next_left, right..next_right));
        (left, right) = (next_left, next_right);
    }
    differences
}

/// Where a statement of the lowered code stood before. Lowering keeps the order, so equal ones are counted off.
fn place_among(originals: &[Option<String>], lowered: &[String], at: usize) -> Option<usize> {
    let count = |statements: &[String]| statements.iter().filter(|&own| *own == lowered[at]).count();
    let places = Vec::from_iter((0..originals.len()).filter(|&own| originals[own].as_ref() == Some(&lowered[at])));
    (places.len() == count(lowered)).then(|| places[count(&lowered[..at])])
}
