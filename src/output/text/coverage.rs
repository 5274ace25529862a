//! Coverage for a person: a row for each function, and under it what is missing.

use colored::Color;
use rustc_hash::FxHashSet;

use super::Style;
use crate::record::{FunctionCoverage, Spot, Tally};
use crate::source::printable;

const MOST_SPOTS_SHOWN: usize = 8;
const WIDEST_NAME: usize = 48;

pub fn table(functions: &[FunctionCoverage], style: Style) -> Vec<String> {
    let names = functions.iter().map(|row| printable(&row.function).chars().count());
    let Some(width) = names.max().map(|widest| widest.clamp("function".len(), WIDEST_NAME)) else {
        return Vec::new();
    };
    let row = |name: &str, blocks: &str, sides: &str| format!("{name:width$}  {blocks:>12}  {sides:>12}");
    let share = |tally: &Tally| format!("{} of {}", tally.reached, tally.total);
    let mut lines = vec![row("function", "blocks", "branch sides")];
    for FunctionCoverage { function, blocks, sides } in functions {
        lines.push(row(&printable(function), &share(blocks), &share(sides)));
        let unreached = blocks.dead.iter().chain(&blocks.not_reached);
        let unreached: FxHashSet<&str> = unreached.map(|spot| &*spot.location.block).collect();
        // A side into or out of a block that is missing goes without saying.
        let is_news =
            |spot: &&Spot| spot.to.iter().chain([&spot.location.block]).all(|end| !unreached.contains(&**end));
        for (title, color, missing, missing_sides) in [
            ("dead", Color::Blue, &blocks.dead, &sides.dead),
            ("not reached", Color::Yellow, &blocks.not_reached, &sides.not_reached),
        ] {
            let spots: Vec<&Spot> = missing.iter().chain(missing_sides.iter().filter(is_news)).collect();
            if !spots.is_empty() {
                let listed = if missing.len() as u64 == blocks.total { "all of it".into() } else { listed(&spots) };
                lines.push(format!("  {}: {}", style.paint(title, color), printable(&listed)));
            }
        }
    }
    lines
}

fn listed(spots: &[&Spot]) -> String {
    let name = |spot: &&Spot| {
        let to = spot.to.as_ref().map(|to| format!(" -> @{to}")).unwrap_or_default();
        let line =
            spot.location.source.as_ref().map_or_else(|| format!("line {}", spot.location.line), |at| at.to_string());
        format!("@{}{to} ({line})", spot.location.block)
    };
    let mut names: Vec<String> = spots.iter().take(MOST_SPOTS_SHOWN).map(name).collect();
    names.extend((spots.len() > MOST_SPOTS_SHOWN).then(|| format!("and {} more", spots.len() - MOST_SPOTS_SHOWN)));
    names.join(", ")
}
