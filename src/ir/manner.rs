//! What a source language says of a load or a store, and IL cannot.

use std::ops::BitOr;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Manner(pub u16);

impl Manner {
    pub const PLAIN: Manner = Manner(0);
    pub const VOLATILE: Manner = Manner(1);
    /// Nothing may come between it and the access or the test before it.
    pub const INDIVISIBLE: Manner = Manner(2);
    pub const ATOMIC: Manner = Manner(4);
    pub const ACQUIRE: Manner = Manner(8);
    pub const RELEASE: Manner = Manner(16);
    pub const SEQUENTIAL: Manner = Manner(32);
    /// C11's `memory_order_seq_cst`.
    pub const STRONGEST: Manner = Manner(Self::ATOMIC.0 | Self::ACQUIRE.0 | Self::RELEASE.0 | Self::SEQUENTIAL.0);
    /// An indivisible store follows this load. If it also `COMPARES`, that depends on what it gives.
    pub const UPDATES: Manner = Manner(64);
    pub const COMPARES: Manner = Manner(128);
    /// It is one piece of a value of more than 64 bits.
    pub const WIDE: Manner = Manner(256);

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
