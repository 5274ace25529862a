//! Packs the contents of a `data` definition.

use super::types::MAX_DEFINITION_BYTES;
use super::{Spanned, error, literal};
use crate::ir::{DataItem, Symbol};
use crate::source::Diagnostic;

#[derive(Default, Clone, Copy)]
pub enum Width {
    Bytes(u8),
    #[default]
    Zeros,
}

pub enum Constant<'s> {
    Bits(u64),
    String(&'s [u8]),
    Address(Symbol, u64),
}

#[derive(Default)]
pub struct DataBuilder {
    pub items: Vec<DataItem>,
    pub size: u64,
    width: Width,
}

impl DataBuilder {
    pub fn set_width(&mut self, width: Width) {
        self.width = width;
    }

    pub fn push(&mut self, constant: Spanned<Constant>) -> Result<(), Diagnostic> {
        let Spanned { value, span } = constant;
        let added = match (self.width, value) {
            (Width::Zeros, Constant::Bits(count)) => {
                self.items.push(DataItem::Zeros(count));
                count
            }
            (Width::Zeros, _) => {
                return Err(error(span, "`z` must be followed by a number of bytes"));
            }
            (Width::Bytes(bytes), Constant::Bits(bits)) => self.push_bytes(&bits.to_le_bytes()[..usize::from(bytes)]),
            (Width::Bytes(1), Constant::String(quoted)) => self.push_bytes(&literal::string(quoted)),
            (Width::Bytes(_), Constant::String(_)) => {
                return Err(error(span, "a string may only follow `b`"));
            }
            (Width::Bytes(bytes), Constant::Address(symbol, offset)) => {
                self.items.push(DataItem::Address { symbol, offset, bytes });
                bytes.into()
            }
        };
        self.size = self.size.saturating_add(added);
        if self.size > MAX_DEFINITION_BYTES {
            return Err(error(span, "this makes the data larger than the limit of 2^40 bytes"));
        }
        Ok(())
    }

    fn push_bytes(&mut self, bytes: &[u8]) -> u64 {
        match self.items.last_mut() {
            Some(DataItem::Bytes(run)) => run.extend_from_slice(bytes),
            _ => self.items.push(DataItem::Bytes(bytes.to_vec())),
        }
        bytes.len() as u64
    }
}
