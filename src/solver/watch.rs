//! Which variables the latest queries have had, and so which constraints of a path they have depended on.

use smallvec::SmallVec;

const MOST_VARIABLES: usize = 96;

#[derive(Default)]
pub struct Watch {
    pub is_on: bool,
    /// How many queries it has seen.
    pub queries: u64,
    /// Each with the last query that had it, the latest last.
    variables: Vec<(u32, u64)>,
    /// The last query that has had a variable which is no longer listed.
    forgotten: u64,
}

impl Watch {
    #[inline]
    pub fn note(&mut self, variables: &[u32]) {
        if !self.is_on {
            return;
        }
        self.queries += 1;
        if variables.len() > MOST_VARIABLES {
            self.forgotten = self.queries;
            return;
        }
        for &variable in variables {
            match self.variables.iter().rposition(|&(own, _)| own == variable) {
                Some(at) => _ = self.variables.remove(at),
                None if self.variables.len() == MOST_VARIABLES => {
                    self.forgotten = self.forgotten.max(self.variables.remove(0).1)
                }
                None => {}
            }
            self.variables.push((variable, self.queries));
        }
    }

    /// Those of the queries after so many. `None` if they are too many to know.
    pub fn since(&self, queries: u64) -> Option<SmallVec<[u32; 8]>> {
        let later = self.variables.iter().rev().take_while(|&&(_, query)| query > queries);
        (self.forgotten <= queries).then(|| later.map(|&(variable, _)| variable).collect())
    }
}
