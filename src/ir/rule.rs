//! The rules of a source language that translated IL asks to have checked.

macro_rules! rules {
    ($($(#[$doc:meta])* $rule:ident = $name:literal,)*) => {
        /// Each check has two operands of one class, and may have a constant. A rule that needs just one operand
        /// ignores the second.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Rule {
            $($(#[$doc])* $rule,)*
        }

        const NAMES: &[(Rule, &str)] = &[$((Rule::$rule, concat!("qsym.", $name)),)*];
    };
}

rules! {
    /// The signed sum of the operands fits their class.
    Sum = "sum",
    Difference = "difference",
    Product = "product",
    /// The first is not zero, which says that a signed result fits its type.
    Fits = "fits",
    /// The count is below the width.
    ShiftCount = "shift",
    /// Never holds. The compiler has worked out a shift of constants whose count is out of range.
    ConstantShift = "constant_shift",
    /// Never holds. The compiler has worked out a division of constants that has no result.
    ConstantDivision = "constant_division",
    /// The compiler has worked out a constant here that breaks a rule, so the IL may hide a fault.
    Doubt = "doubt",
    /// The first is not zero, which says that a float fits an integer type.
    Conversion = "conversion",
    /// The first is not zero, which says that control may get here.
    Reachable = "reachable",
    /// The first is not zero, which says that a computed jump goes to a label.
    Label = "label",
    /// The first is not zero, which says that a number whose zeros are counted has a bit set.
    HasBits = "bits",
    /// The first is not zero, which says that a variable-length array has a positive size.
    ArraySize = "array_size",
    /// The byte of a `bool` is below the second, which is 2.
    Boolean = "boolean",
    /// The first has no undefined bits, as an argument and a result may not.
    Defined = "defined",

    /// The index is below the count of elements, or is at most that if the constant is 1.
    Index = "index",
    /// The pointer is a multiple of the second.
    Alignment = "alignment",
    /// The same where the program states it, which for an input says what callers must pass.
    PromisedAlignment = "promised_alignment",
    /// The pointer does not wrap or start from null when it moves by so many elements, whose size is the constant.
    Advance = "advance",
    /// The same for an unsigned count that is added.
    AdvanceUp = "advance_up",
    /// The same for the negation of an unsigned count.
    AdvanceDown = "advance_down",
    /// The pointer to a struct is not null, as the address of a member needs.
    HasMembers = "has_members",
    /// The two pointers, which are about to be subtracted, point into one object.
    SameObject = "same_object",
    /// The two ranges, whose size is the constant, are the same or do not overlap.
    Apart = "apart",

    /// The pointer is not null, as the parameter that it is for must not be. The second is the callee.
    NonNullArgument = "nonnull_argument",
    NonNullResult = "nonnull_result",
    /// The function is not one of the program's. It was declared never to return, and has returned.
    NoReturn = "noreturn",
    /// The function has the type that the second stands for.
    Prototype = "prototype",
    /// The variadic argument at this address has the class whose letter is the second.
    Variadic = "variadic",
    /// Never holds. The argument at the position that the first gives points to another type than its format says.
    ScannedType = "scanned_type",

    /// The next load or store is in the [`Manner`](super::Manner) that the constant gives.
    Manner = "manner",
    /// A fence in the manner that the constant gives.
    Fence = "fence",
    /// The first, which says that a weak exchange succeeds, may become zero.
    MayFail = "may_fail",

    /// The stack slot at this address comes to life, with nothing in it.
    ScopeBegins = "begin",
    /// It comes to life if it is dead, since control has entered its block.
    ScopeResumes = "resume",
    ScopeEnds = "end",
    /// The first becomes a new local like the dead slot at the second, and at its address.
    RoundBegins = "begin_round",
    /// Ends such a local for good.
    RoundEnds = "end_round",
    /// The first becomes a mark of how many locals there are.
    StackSave = "stack_save",
    /// Ends the arrays that were made since that mark.
    StackRestore = "stack_restore",
    /// The stack slot at this address has this alignment, which `alloc` cannot say, and stays in memory.
    Aligned = "aligned",
    /// The stack slot at this address is read-only from now on, unless the second is zero.
    Constant = "constant",

    /// The pointer must from now on stay in the array that starts at it, which the second describes as an
    /// [`ArrayShape`].
    Member = "member",
    /// The pointer has been moved back by a count of bytes. It leaves its member if it has got to the struct's start.
    Container = "container",
    /// The pointer is taken for a struct of this size. It leaves its member if that is the first of such a struct.
    Enclosing = "enclosing",
}

/// The second operand of [`Rule::Member`].
#[derive(Clone, Copy)]
pub struct ArrayShape {
    /// Below 2^24.
    pub size: u64,
    /// Its offset in its struct, or 255 if that is less.
    pub lead: u8,
    /// For a last member, the size of its struct. Such a member may stand for a longer one where structs are
    /// allocated with room to spare. Otherwise zero.
    pub open_in: u32,
}

impl ArrayShape {
    /// `None` for an array that is empty, or so large that it has only the bounds of its object.
    pub fn new(size: u64, lead: u64, open_in: u32) -> Option<ArrayShape> {
        (1..1 << 24).contains(&size).then_some(ArrayShape { size, lead: lead.min(u8::MAX.into()) as u8, open_in })
    }

    pub fn to_bits(self) -> u64 {
        u64::from(self.open_in) << 32 | self.size << 8 | u64::from(self.lead)
    }

    pub fn from_bits(bits: u64) -> ArrayShape {
        ArrayShape { size: u64::from(bits as u32 >> 8), lead: bits as u8, open_in: (bits >> 32) as u32 }
    }
}

impl Rule {
    /// In the IL, a check is written as a call of this symbol.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Rule> {
        NAMES.iter().find(|(_, written)| *written == name).map(|&(rule, _)| rule)
    }

    /// Whether a slot that is only loaded and stored has no need of it.
    pub fn is_about_scope(self) -> bool {
        matches!(self, Rule::ScopeBegins | Rule::ScopeResumes | Rule::ScopeEnds)
    }

    /// Whether the first operand, which is then a temporary, gets a new value.
    pub fn assigns(self) -> bool {
        matches!(
            self,
            Rule::Member | Rule::Container | Rule::Enclosing | Rule::RoundBegins | Rule::StackSave | Rule::MayFail
        )
    }

    /// Whether moving a pointer so far has the direction that the rule asks for.
    #[inline(always)]
    pub fn allows_distance(self, distance: i64) -> bool {
        match self {
            Rule::AdvanceUp => distance >= 0,
            Rule::AdvanceDown => distance <= 0,
            _ => true,
        }
    }
}
