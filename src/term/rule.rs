//! Names for rewrites. The tests require of each name a case in which it applies and one in which it must not.

use super::Term;

/// What a rewrite gives. Only [`rule`] makes one, so no rewrite can go without a name.
pub struct Rewritten(Term);

pub type Rewrite = Option<Rewritten>;

impl Rewritten {
    pub fn term(self) -> Term {
        self.0
    }
}

#[inline(always)]
pub fn rule(name: &'static str, result: Term) -> Rewrite {
    Some(Rewritten(named(name, result)))
}

/// For a rewrite that a constructor makes by itself.
#[inline(always)]
pub fn named(_name: &'static str, result: Term) -> Term {
    #[cfg(test)]
    super::tests::note_rule(_name);
    result
}
