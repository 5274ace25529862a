//! Which bytes a function has reached through each of its pointer parameters.

use std::collections::BTreeMap;
use std::ops::Range;

/// By the parameter's position.
pub type Footprints = BTreeMap<usize, Footprint>;

#[derive(Debug, Clone, PartialEq)]
pub struct Footprint {
    pub offsets: Range<i64>,
    /// The size of the smallest access, up to 8.
    pub alignment: u64,
    pub is_written: bool,
}

impl Footprint {
    pub fn add_to(self, footprints: &mut Footprints, parameter: usize) {
        let total = footprints.entry(parameter).or_insert(self.clone());
        total.offsets = total.offsets.start.min(self.offsets.start)..total.offsets.end.max(self.offsets.end);
        (total.alignment, total.is_written) =
            (total.alignment.min(self.alignment), total.is_written || self.is_written);
    }

    /// How far the pointer can be from the other's for the two to meet, nearest first.
    pub fn distances(&self, other: &Footprint) -> Vec<i64> {
        let all = other.offsets.start - self.offsets.end + 1..other.offsets.end - self.offsets.start;
        let matters = |distance: &i64| {
            (self.is_written || other.is_written) && distance % self.alignment.min(other.alignment) as i64 == 0
        };
        let mut distances = Vec::from_iter(all.filter(matters));
        distances.sort_by_key(|distance| distance.abs());
        distances
    }
}
