//! Values as text. In JSON a scalar is `0x` and its bits, a buffer is its bytes in hexadecimal.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::outcome::{Assignment, Bits, Witness};

/// A value in SMT-LIB's notation. A buffer is in memory order, with `\x` and two digits for each byte
/// that is not plain ASCII.
pub fn literal(bits: &Bits) -> String {
    match bits {
        Bits::Integer(bits, width) | Bits::Float(bits, width) => {
            format!("#x{bits:0digits$x}", digits = usize::from(width.div_ceil(4)))
        }
        Bits::Bytes(bytes) => format!("\"{}\"", bytes.escape_ascii().to_string().replace("\\'", "'")),
    }
}

impl Serialize for Bits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Bits::Integer(bits, width) | Bits::Float(bits, width) => {
                serializer.serialize_str(&format!("0x{bits:0digits$x}", digits = usize::from(width.div_ceil(4))))
            }
            Bits::Bytes(bytes) => serializer.serialize_str(&hex::encode(bytes)),
        }
    }
}

impl<'de> Deserialize<'de> for Bits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bits, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bits = match text.strip_prefix("0x") {
            Some(digits) if digits.len() <= 16 => {
                u64::from_str_radix(digits, 16).ok().map(|bits| Bits::Integer(bits, 4 * digits.len() as u8))
            }
            Some(_) => None,
            None => hex::decode(&text).ok().map(Bits::Bytes),
        };
        bits.ok_or_else(|| Error::custom("a value must be `0x` and up to 16 hex digits, or pairs of hex digits"))
    }
}

impl Serialize for Witness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|input| (&*input.name, &input.value)))
    }
}

impl<'de> Deserialize<'de> for Witness {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Witness, D::Error> {
        let inputs = indexmap::IndexMap::<String, Bits>::deserialize(deserializer)?;
        Ok(Witness(inputs.into_iter().map(|(name, value)| Assignment { name: name.into(), value }).collect()))
    }
}
