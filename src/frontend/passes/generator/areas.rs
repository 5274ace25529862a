//! The memory that a function has at hand.

use super::aims::Aim;
use crate::ir::Class;

const OUTER_BYTES: u64 = 16;
pub const DECLARATIONS: &str = "\
type :bytes4 = { w }
type :bytes8 = { w 2 }
type :bytes12 = { w 3 }
type :bytes16 = { w 4 }
type :bytes24 = { w 6 }
type :bytes72 = { w 18 }
data $g = { z 16 }
data $h = { z 16 }
data $link = { l 0 }
";

/// Bytes that may be read and written.
#[derive(Clone)]
pub struct Area {
    pub address: String,
    pub size: u64,
    pub kind: Kind,
    /// It is filled in this block.
    pub block: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Outer,
    /// A slot that is only loaded and stored whole, and stored from this class.
    Scalar(Class),
    Record,
    /// Part of any other area.
    Disguised,
}

impl Area {
    pub fn outer(aim: &Aim) -> Vec<Area> {
        let area = |address: &str| Area { address: address.into(), size: OUTER_BYTES, kind: Kind::Outer, block: 0 };
        if aim.has_outer_memory { ["$h", "$g", "%p"].map(area).into() } else { Vec::new() }
    }
}
