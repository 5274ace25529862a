//! Where the inputs of a run come from.

use crate::outcome::Witness;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// They are unknowns, and the run may fork.
    Symbolic,
    /// They are those of a path or of the user, and are taken as they are.
    Given(&'a Witness),
    /// They come from no path, so the run is excluded if exploring would not have allowed them.
    Invented(&'a Witness),
}

impl Source<'_> {
    pub fn is_given(self) -> bool {
        matches!(self, Source::Given(_))
    }

    pub fn is_invented(self) -> bool {
        matches!(self, Source::Invented(_))
    }
}
