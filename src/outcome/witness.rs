//! Concrete values for a path's inputs, by name.
//!
//! What the pointer `P` points to is named `*P`, and what the pointer at offset 8 of `B` points to
//! is `*(B+8)`. Bytes before the start of `B`, as in a header, are `B[..0]`.

pub const BEFORE: &str = "[..0]";
/// Bytes past this many are left out of a witness if they are all zero.
pub const ALWAYS_WRITTEN: u64 = 1 << 16;

/// A value for each input of a path, in the order in which the path met them.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Witness(pub Vec<Assignment>);

/// One input and its value.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Assignment {
    /// `FUNCTION:NAME` for a parameter, or the name that a harness gave.
    pub name: std::sync::Arc<str>,
    /// The value.
    pub value: Bits,
}

/// A concrete value.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Bits {
    /// An integer or an address, and its width in bits.
    Integer(u64, u8),
    /// The bit pattern of a float, and its width in bits.
    Float(u64, u8),
    /// A buffer in memory order.
    Bytes(Vec<u8>),
}

impl Bits {
    /// The value as it lies in memory.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Bits::Integer(bits, width) | Bits::Float(bits, width) => {
                bits.to_le_bytes()[..usize::from(width.div_ceil(8))].to_vec()
            }
            Bits::Bytes(bytes) => bytes.clone(),
        }
    }
}

impl Witness {
    /// The value of the input with this name.
    pub fn value(&self, name: &str) -> Option<&Bits> {
        self.0.iter().find(|input| &*input.name == name).map(|input| &input.value)
    }

    fn get(&self, name: &str) -> Vec<u8> {
        self.value(name).map(Bits::to_bytes).unwrap_or_default()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub(crate) fn size(&self, name: &str) -> Option<u64> {
        self.has(name).then(|| self.get(name).len() as u64)
    }

    /// An input that the witness lacks is zero.
    pub(crate) fn number(&self, name: &str) -> u64 {
        self.number_near(name, 0)
    }

    /// Looks first at the `likely` position, since there may be a great many.
    pub(crate) fn number_near(&self, name: &str, likely: usize) -> u64 {
        let there = self.0.get(likely).filter(|input| &*input.name == name);
        there
            .map_or_else(|| self.get(name), |input| input.value.to_bytes())
            .iter()
            .take(8)
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    /// The offset of the first byte, and the bytes.
    pub(crate) fn bytes(&self, name: &str) -> (i64, Vec<u8>) {
        let before = self.get(&format!("{name}{BEFORE}"));
        (-(before.len() as i64), [before, self.get(name)].concat())
    }

    /// The offsets in a buffer of the pointers that have objects.
    pub(crate) fn fields(&self, name: &str) -> Vec<i64> {
        let field = |input: &Assignment| {
            let offset = input.name.strip_prefix("*(")?.strip_prefix(name)?.strip_suffix(')')?;
            offset.parse().ok().filter(|_| offset.starts_with(['+', '-']))
        };
        self.0.iter().filter_map(field).collect()
    }
}
