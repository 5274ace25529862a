//! The tracefile format of lcov. A count is 1 or 0, for reached or not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::output::coverage::{Coverage, Status};
use crate::output::lines::{Lines, by_file};
use crate::source::{FileId, printable};

/// `il_path` names a file that holds the IL, for functions that have no `dbgloc`.
pub fn lcov<E>(coverage: &Coverage, mut il_path: impl FnMut(FileId) -> Result<String, E>) -> Result<String, E> {
    let files = by_file(coverage, |file| {
        let path = file.map_or_else(&mut il_path, |name| Ok(name.to_owned()))?;
        Ok(std::path::absolute(Path::new(&path)).map_or(path, |path| path.display().to_string()))
    })?;
    Ok(files.iter().map(|(path, lines)| record(path, lines)).collect())
}

fn record(path: &str, Lines { functions, lines: statuses, branches, .. }: &Lines) -> String {
    // A comma would end the name.
    let plain = |name: &str| printable(name).replace(',', r"\x2c");
    let mut lines = vec!["TN:".to_owned(), format!("SF:{}", printable(path))];
    lines.extend(functions.iter().map(|(line, name, _)| format!("FN:{line},{}", plain(name))));
    lines.extend(functions.iter().map(|(_, name, hit)| format!("FNDA:{},{}", u8::from(*hit), plain(name))));
    lines.extend(totals("FN", functions.iter().map(|(_, _, hit)| *hit)));
    // lcov 2 wants a line to be hit just when one of its branches is.
    let met = BTreeSet::from_iter(branches.iter().filter(|(_, taken)| taken.is_some()).map(|(line, _)| line));
    let mut hits = BTreeMap::from_iter(statuses.iter().map(|(line, &status)| (line, status == Status::Reached)));
    branches.iter().for_each(|(line, _)| *hits.entry(line).or_default() |= met.contains(line));
    let branches = Vec::from_iter(branches.iter().filter(|(line, _)| hits[line] == met.contains(line)));
    for (number, (line, taken)) in branches.iter().enumerate() {
        let count = |side: usize| taken.map_or("-", |taken| if taken[side] { "1" } else { "0" });
        lines.extend([0, 1].map(|side| format!("BRDA:{line},{number},{side},{}", count(side))));
    }
    lines.extend(totals("BR", branches.iter().flat_map(|(_, taken)| taken.unwrap_or_default())));
    lines.extend(hits.iter().map(|(line, &hit)| format!("DA:{line},{}", u8::from(hit))));
    lines.extend(totals("L", hits.values().copied()));
    lines.join("\n") + "\nend_of_record\n"
}

/// How many were found, and how many hit.
fn totals(tag: &str, hits: impl Iterator<Item = bool> + Clone) -> [String; 2] {
    [format!("{tag}F:{}", hits.clone().count()), format!("{tag}H:{}", hits.filter(|&hit| hit).count())]
}
