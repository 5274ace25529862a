//! What a source language says of a load or a store, and IL cannot.

use std::ops::BitOr;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Manner(pub u8);

impl Manner {
    pub const PLAIN: Manner = Manner(0);
    pub const VOLATILE: Manner = Manner(1);
    /// Nothing may come between it and the access or the test before it.
    pub const INDIVISIBLE: Manner = Manner(2);

    pub fn has(self, other: Manner) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Manner {
    type Output = Manner;

    fn bitor(self, other: Manner) -> Manner {
        Manner(self.0 | other.0)
    }
}
