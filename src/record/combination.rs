//! The reports of shards, joined. Unless every part of one run is there, the result has a gap.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{Gap, Report, ShardStamp};

const MOST_NAMED: usize = 20;

/// What the JSON output of one run holds, besides its paths.
#[derive(Default)]
pub struct SavedReport {
    pub rows: Vec<Report>,
    /// `None` if the file does not end in one, as when its writer was killed.
    pub summary: Option<Report>,
}

/// What one shard has found.
struct Part {
    rows: Vec<Report>,
    summary: Report,
}

#[derive(Default)]
pub struct Combination {
    /// Each with the name of its file.
    shards: Vec<(String, ShardStamp, Part)>,
    /// Reports with no summary, which matter only if no other has their shard.
    cut_short: Vec<String>,
    strangers: Vec<Gap>,
}

fn gap(reason: &str, message: String) -> Gap {
    Gap { up_to: None, reason: reason.into(), message, location: None }
}

impl Combination {
    pub fn add(&mut self, name: &str, SavedReport { rows, summary }: SavedReport) {
        let Some(mut summary) = summary else {
            return self.cut_short.push(name.into());
        };
        let Some(stamp) = summary.shard.take() else {
            return self.strangers.push(gap("shard-mismatch", format!("{name} was not made with --shard")));
        };
        self.shards.push((name.into(), stamp, Part { rows, summary }));
    }

    /// Gives the rows of the joined table, and the summary.
    pub fn finish(mut self) -> (Vec<Report>, Report) {
        // The run is the one that most reports are part of, so that the odd one out gets the blame.
        let is_of = |run: &ShardStamp, stamp: &ShardStamp| (&run.run, run.count) == (&stamp.run, stamp.count);
        let votes = |run: &ShardStamp| self.shards.iter().filter(|shard| is_of(run, &shard.1)).count();
        let run = self
            .shards
            .iter()
            .rev()
            .max_by_key(|shard| votes(&shard.1))
            .map(|shard| (shard.0.clone(), shard.1.clone()));
        let mut parts = BTreeMap::<u32, Part>::new();
        for ((name, stamp, part), (first, run)) in self.shards.into_iter().zip(run.iter().cycle()) {
            if !is_of(run, &stamp) || !(1..=run.count).contains(&stamp.index) {
                let message = format!("{name} is from another program, other options or another qsym than {first}");
                self.strangers.push(gap("shard-mismatch", message));
                continue;
            }
            // Of two tries at one shard, the one that shows more stands.
            let worth = |Part { summary, .. }: &Part| (summary.faults.len(), summary.gaps.is_empty(), summary.paths);
            if parts.get(&stamp.index).is_none_or(|earlier| worth(earlier) < worth(&part)) {
                parts.insert(stamp.index, part);
            }
        }
        let count = run.map(|(_, run)| run.count);
        let absent = (1..=count.unwrap_or(0)).filter(|index| !parts.contains_key(index));
        let absent: Vec<String> = absent.take(MOST_NAMED + 1).map(|index| index.to_string()).collect();
        let mut gaps = self.strangers;
        if count.is_none() || !absent.is_empty() {
            let cut_short = |name: &String| gap("shard-cut-short", format!("{name} does not end in a summary"));
            gaps.extend(self.cut_short.iter().map(cut_short));
        }
        if let Some(count) = count.filter(|_| !absent.is_empty()) {
            let more = if absent.len() > MOST_NAMED { " and more" } else { "" };
            gaps.push(gap(
                "shard-missing",
                format!("of {count} shards, these are missing: {}{more}", absent.join(", ")),
            ));
        }
        let function = parts.values().next().and_then(|part| part.summary.function.clone());
        let mut total = Report { function, ..Report::default() };
        let rows = joined_rows(parts.values_mut().map(|part| std::mem::take(&mut part.rows)));
        parts.into_values().for_each(|part| total.absorb(part.summary));
        total.faults.sort_by_key(|fault| rows.get_index_of(&fault.entry));
        if total.paths == 0 && total.gaps.is_empty() && gaps.is_empty() {
            gaps.push(Gap::at(None, &crate::outcome::Reason::Vacuous));
        }
        gaps.into_iter().for_each(|gap| total.add_gap(gap));
        (rows.into_values().collect(), total)
    }
}

/// Undoes the dealing of the rows. Where each shard has a part of a row, those are joined.
fn joined_rows(tables: impl Iterator<Item = Vec<Report>>) -> IndexMap<String, Report> {
    let mut dealt = Vec::from_iter(tables.flat_map(|rows| rows.into_iter().enumerate()));
    dealt.sort_by_key(|&(round, _)| round);
    let mut joined = IndexMap::<String, Report>::new();
    for (_, row) in dealt {
        let name = row.function.clone().unwrap_or_default();
        joined
            .entry(name)
            .or_insert_with(|| Report { function: row.function.clone(), ..Report::default() })
            .absorb(row);
    }
    joined
}
