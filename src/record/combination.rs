//! The reports of shards, joined. Unless every part of one run is there, the result has a gap.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{FORMAT_VERSION, Gap, Report, ShardStamp};

const MOST_NAMED: usize = 20;

impl Report {
    /// `None` if the line is no summary, as when its writer was killed.
    pub(crate) fn from_line(line: &[u8]) -> Result<Option<Report>, String> {
        #[derive(Deserialize)]
        struct Head {
            r#type: String,
            version: u64,
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        match serde_json::from_slice::<Head>(line).ok().filter(|head| head.r#type == "summary") {
            None => Ok(None),
            Some(head) if head.version > FORMAT_VERSION.into() => {
                Err(format!("the report has version {}, which needs a newer qsym", head.version))
            }
            Some(_) => serde_json::from_slice(line).map_err(|error| format!("the summary is damaged: {error}")),
        }
    }
}

#[derive(Default)]
pub struct Combination {
    /// Each with the name of its file.
    shards: Vec<(String, ShardStamp, Report)>,
    /// Reports with no summary, which matter only if no other has their shard.
    cut_short: Vec<String>,
    strangers: Vec<Gap>,
}

fn gap(reason: &str, message: String) -> Gap {
    Gap { reason: reason.into(), message, location: None }
}

impl Combination {
    pub fn add(&mut self, name: &str, report: Option<Report>) {
        let Some(mut report) = report else {
            return self.cut_short.push(name.into());
        };
        let Some(stamp) = report.shard.take() else {
            return self.strangers.push(gap("shard-mismatch", format!("{name} was not made with --shard")));
        };
        self.shards.push((name.into(), stamp, report));
    }

    pub fn finish(mut self) -> Report {
        // The run is the one that most reports are part of, so that the odd one out gets the blame.
        let is_of = |run: &ShardStamp, stamp: &ShardStamp| (&run.run, run.count) == (&stamp.run, stamp.count);
        let votes = |run: &ShardStamp| self.shards.iter().filter(|shard| is_of(run, &shard.1)).count();
        let run = self
            .shards
            .iter()
            .rev()
            .max_by_key(|shard| votes(&shard.1))
            .map(|shard| (shard.0.clone(), shard.1.clone()));
        let mut parts = BTreeMap::<u32, Report>::new();
        for ((name, stamp, report), (first, run)) in self.shards.into_iter().zip(run.iter().cycle()) {
            if !is_of(run, &stamp) || !(1..=run.count).contains(&stamp.index) {
                let message = format!("{name} is from another program, other options or another qsym than {first}");
                self.strangers.push(gap("shard-mismatch", message));
                continue;
            }
            // Of two tries at one shard, the one that shows more stands.
            let worth = |report: &Report| (report.faults.len(), report.gaps.is_empty(), report.paths);
            if parts.get(&stamp.index).is_none_or(|earlier| worth(earlier) < worth(&report)) {
                parts.insert(stamp.index, report);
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
        let function = parts.values().next().and_then(|part| part.function.clone());
        let mut total = Report { function, ..Report::default() };
        parts.into_values().for_each(|part| total.absorb(part));
        if total.paths == 0 && total.gaps.is_empty() && gaps.is_empty() {
            gaps.push(Gap::at(None, &crate::outcome::Reason::Vacuous));
        }
        gaps.into_iter().for_each(|gap| total.add_gap(gap));
        total
    }
}
