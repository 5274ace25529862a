//! The rules of a source language that translated IL asks to have checked.

/// Each check has two operands of one class. A rule that needs just one ignores the second.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// The signed sum of the operands fits their class.
    Sum,
    Difference,
    Product,
    /// The first is not zero, which says that a signed result fits its type.
    Fits,
    /// The count is below the width.
    ShiftCount,
    /// The first is not zero, which says that a float fits an integer type.
    Conversion,
    /// The first is not zero, which says that control may get here.
    Reachable,
    /// The first is not zero, which says that a computed jump goes to a label.
    Label,
    /// The first is not zero, which says that a number whose zeros are counted has a bit set.
    HasBits,
    /// The offset is below the size of its array.
    Index,
    /// The length of a read is at most the room that is left in its array.
    Length,
    /// Until the next such check, no write leaves the array with this start and size. A size of zero lifts that.
    Fence,
    /// The stack slot at this address comes to life, with nothing in it.
    ScopeBegins,
    ScopeEnds,
    /// The compiler has worked out a constant here that breaks a rule, so the IL may hide a fault.
    Doubt,
    /// The stack slot at this address has this alignment, which is more than `alloc16` can say.
    Aligned,
}

const NAMES: [(Rule, &str); 16] = [
    (Rule::Sum, "qsym.sum"),
    (Rule::Difference, "qsym.difference"),
    (Rule::Product, "qsym.product"),
    (Rule::Fits, "qsym.fits"),
    (Rule::ShiftCount, "qsym.shift"),
    (Rule::Conversion, "qsym.conversion"),
    (Rule::Reachable, "qsym.reachable"),
    (Rule::Label, "qsym.label"),
    (Rule::HasBits, "qsym.bits"),
    (Rule::Index, "qsym.index"),
    (Rule::Length, "qsym.length"),
    (Rule::Fence, "qsym.fence"),
    (Rule::ScopeBegins, "qsym.begin"),
    (Rule::ScopeEnds, "qsym.end"),
    (Rule::Doubt, "qsym.doubt"),
    (Rule::Aligned, "qsym.aligned"),
];

impl Rule {
    /// In the IL, a check is written as a call of this symbol.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Rule> {
        NAMES.iter().find(|(_, own)| *own == name).map(|&(rule, _)| rule)
    }

    pub fn is_about_scope(self) -> bool {
        matches!(self, Rule::ScopeBegins | Rule::ScopeEnds)
    }
}
