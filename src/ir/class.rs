//! The four types that a temporary can have.

use crate::target::Target;
use Class::{Double, Long, Single, Word};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Word,
    Long,
    Single,
    Double,
}

impl Class {
    /// That in which a pointer is passed and returned.
    pub fn of_pointers(target: Target) -> Class {
        if target.is_32_bit() { Class::Word } else { Class::Long }
    }

    pub const ALL: [Class; 4] = [Word, Long, Single, Double];

    pub fn bits(self) -> u8 {
        match self {
            Word | Single => 32,
            Long | Double => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Single | Double)
    }

    pub fn letter(self) -> char {
        match self {
            Word => 'w',
            Long => 'l',
            Single => 's',
            Double => 'd',
        }
    }

    pub fn with_letter(letter: char) -> Option<Class> {
        Class::ALL.into_iter().find(|class| class.letter() == letter)
    }

    /// Whether a value of this class may stand where one of the other is wanted.
    pub fn serves_for(self, wanted: Class) -> bool {
        self == wanted || (self, wanted) == (Long, Word)
    }

    pub fn name(self) -> &'static str {
        match self {
            Word => "word",
            Long => "long",
            Single => "single",
            Double => "double",
        }
    }
}
