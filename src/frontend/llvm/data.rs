//! Global variables, and the lists of constructors and destructors.

use super::constant::{Constant, Written, take_operand};
use super::item::{Bracket, Clause, Item, Translated, clause, malformed, text, unescape};
use super::module::{Global, Module};
use super::names;
use super::types::{Parts, Type};

/// `qbe` takes no more. The description has the rest.
pub const LARGEST_ALIGNMENT: u64 = 64;
const MOST_REPEATS: u64 = 4096;

/// The operands of the parts of an array, a vector or a struct.
pub fn elements<'a, 's>(written: Written<'a, 's>, of: &Type) -> Translated<Vec<&'a Clause<'s>>> {
    match (written, of.parts()) {
        (Written::Expression("splat", _, [each]), Some(&Parts::Vector(_, count @ ..MOST_REPEATS))) => {
            Ok(vec![each; count as usize])
        }
        (Written::Item(Item::Group(Bracket::Angle, packed)), Some(Parts::Struct { .. })) => {
            elements(Written::Item(&clause(packed, 0)?[0]), of)
        }
        (Written::Item(Item::Group(_, parts)), _) => Ok(parts.iter().collect()),
        _ => malformed(),
    }
}

#[derive(Default)]
struct Contents {
    items: Vec<String>,
    size: u64,
    has_addresses: bool,
}

impl Contents {
    /// What is skipped is zero.
    fn skip_to(&mut self, offset: u64) -> Translated<()> {
        let count = offset.checked_sub(self.size).map_or_else(malformed, Ok)?;
        self.items.extend((count > 0).then(|| format!("z {count}")));
        self.size = offset;
        Ok(())
    }

    fn put(&mut self, offset: u64, size: u64, item: String) -> Translated<()> {
        self.skip_to(offset)?;
        self.items.push(item);
        self.size += size;
        Ok(())
    }
}

impl<'s> Module<'s> {
    /// The type of a variable, and what follows it.
    pub fn variable<'a>(&self, global: &'a Global<'s>) -> Translated<(Type, &'a [Item<'s>])> {
        let start = global.clauses[0].iter().position(|item| matches!(item, Item::Word("global" | "constant")));
        let mut rest = &global.clauses[0][start.map_or_else(malformed, Ok)?..];
        Ok((self.types.take(&mut rest)?, rest))
    }

    pub fn data(&self, name: &'s str, global: &Global<'s>) -> Translated<String> {
        let (of, mut rest) = self.variable(global)?;
        let (written, mut contents) = (take_operand(&mut rest)?, Contents::default());
        match name {
            "llvm.global_ctors" => return self.handlers(elements(written, &of)?, "init"),
            "llvm.global_dtors" => return self.handlers(elements(written, &of)?, "fini"),
            _ if global.has(&["common"]) => {}
            _ => self.fill(&mut contents, 0, &of, written)?,
        }
        contents.skip_to(self.types.size(&of))?;
        let align = global
            .attribute("align")
            .and_then(Item::number)
            .unwrap_or(8)
            .clamp(1, LARGEST_ALIGNMENT)
            .next_power_of_two();
        let is_constant = global.has(&["constant"]);
        let quoted = |section: &str| names::string(text(section).as_bytes());
        // The linker gives bounds to a section whose name is an identifier.
        let is_identifier = |section: &str| section.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let section = match global.attribute("section") {
            Some(Item::Text(section)) if section.starts_with(".init_array") || section.starts_with(".fini_array") => {
                format!("section {} ", quoted(section))
            }
            Some(Item::Text(section)) if is_identifier(section) => {
                format!("section {} \"{}\" ", quoted(section), if is_constant { "a" } else { "aw" })
            }
            _ if global.has(&["common"]) => "common ".into(),
            _ if !is_constant => String::new(),
            _ => format!("section \"{}\" ", if contents.has_addresses { ".data.rel.ro" } else { ".rodata" }),
        };
        let export = if global.is_private() { "" } else { "export " };
        let thread = if global.has(&["thread_local"]) { "thread " } else { "" };
        Ok(format!(
            "{export}{thread}{section}data {} = align {align} {{ {} }}\n",
            self.symbol(name),
            contents.items.join(", ")
        ))
    }

    fn handlers(&self, entries: Vec<&Clause<'s>>, kind: &str) -> Translated<String> {
        let handler = |(number, entry): (usize, &Clause<'s>)| {
            let Some(Item::Group(_, fields)) = entry.last() else { return malformed() };
            let priority = clause(fields, 0)?.last().and_then(Item::number).unwrap_or(0);
            let (mut function, mut contents) = (clause(fields, 1)?, Contents::default());
            self.fill(&mut contents, 0, &self.types.take(&mut function)?, take_operand(&mut function)?)?;
            let (suffix, address) = (self.suffix, contents.items.concat());
            Ok(format!(
                "section \".{kind}_array.{priority:05}\" data $.L{kind}.{number}{suffix} = align 8 {{ {address} }}\n"
            ))
        };
        entries.into_iter().enumerate().map(handler).collect()
    }

    fn fill(&self, contents: &mut Contents, offset: u64, of: &Type, written: Written<'_, 's>) -> Translated<()> {
        match written {
            Written::Item(Item::Word("zeroinitializer" | "undef" | "poison" | "null")) => Ok(()),
            Written::Item(Item::Text(escaped)) => {
                let bytes = unescape(escaped);
                contents.put(offset, bytes.len() as u64, format!("b {}", names::string(&bytes)))
            }
            _ if of.parts().is_some() => (0..).zip(elements(written, of)?).try_for_each(|(index, element)| {
                let ((within, part), mut element) = (self.types.part(of, index)?, &element[..]);
                self.types.take(&mut element)?;
                self.fill(contents, offset + within, part, take_operand(&mut element)?)
            }),
            _ => {
                let (Constant { base, limbs }, size) = (self.constant(of, written)?, self.types.stored_bytes(of));
                contents.has_addresses |= base.is_some();
                let item = match (base, size) {
                    (Some(base), 4) => format!("w {} + {}", self.symbol(base), limbs[0] as i64),
                    (Some(base), _) => format!("l {} + {}", self.symbol(base), limbs[0] as i64),
                    (None, 1 | 2 | 4 | 8) => {
                        format!("{} {}", ["b", "h", "w", "l"][size.ilog2() as usize], limbs[0] as i64)
                    }
                    (None, _) => {
                        let bytes = limbs.iter().flat_map(|limb| limb.to_le_bytes()).take(size as usize);
                        format!("b {}", names::string(&Vec::from_iter(bytes)))
                    }
                };
                contents.put(offset, size, item)
            }
        }
    }
}
