//! From the types of a function's parameters, or of a struct's members, to the guesses about them.

use std::sync::Arc;

use super::callbacks::Callback;
use super::layout::{Basis, Cell, Extent, Field, Layout, Rule, Target, TypeRef};
use super::lengths::{self, Element, Item, Kind, Length};
use super::life::{Library, positions};
use super::names;
use super::passing::{Passing, carried, is_foreign};
use super::uses::{FunctionUse, ParameterUse};
use crate::ir::{self, AbiType};
use crate::source::FileId;
use crate::source::description::{Count, Description, Form, Signature, TypeId};

pub const FUZZER_ENTRY: &str = "LLVMFuzzerTestOneInput";
pub const FUZZER_SETUP: &str = "LLVMFuzzerInitialize";

const DEEPEST: usize = 16;
const MOST_FIELDS: usize = 1024;

/// A parameter or a member, where it starts.
struct Declared<'a> {
    name: &'a str,
    of: TypeId,
    offset: u64,
    count: Option<&'a Count>,
    usage: ParameterUse,
}

pub struct Guesser<'a> {
    pub file: FileId,
    pub description: &'a Description,
    pub library: &'a Library,
    pub layout: Layout,
}

/// libFuzzer fixes the meaning of its entry's parameters, whatever they are called.
pub fn fuzzer_layout(pointer_bytes: u8) -> Layout {
    let [data, count] = [0, 8].map(|offset| Cell { offset, bytes: pointer_bytes, is_signed: false });
    let target = Target {
        element: None,
        is_writable_text: false,
        is_utf8: false,
        may_be_null: false,
        extent: Extent::Counted { count, factor: None, unit: 1 },
        maintained: None,
    };
    let field = Field {
        name: "data".into(),
        at: data,
        rule: Rule::Pointer(target),
        guess: "`data` has `size` bytes".into(),
        tags: Vec::new(),
        basis: Basis::Type,
    };
    Layout { size: 16, fields: vec![field], maintained: None }
}

pub fn argument_layout() -> Layout {
    let target = Target {
        element: None,
        is_writable_text: false,
        is_utf8: false,
        may_be_null: false,
        extent: Extent::String { is_writable: false },
        maintained: None,
    };
    let at = Cell { offset: 0, bytes: 8, is_signed: false };
    Layout {
        size: 8,
        fields: vec![Field {
            name: "argv".into(),
            at,
            rule: Rule::Pointer(target),
            guess: String::new(),
            tags: Vec::new(),
            basis: Basis::Type,
        }],
        maintained: None,
    }
}

impl<'a> Guesser<'a> {
    /// Nothing is guessed about the `output`, which the function is yet to fill in.
    pub fn parameters(
        mut self,
        function: &ir::Function,
        signature: &'a Signature,
        found: &FunctionUse,
        output: Option<usize>,
    ) -> Layout {
        let mut all = Vec::new();
        for parameter in &signature.parameters {
            let Some(&position) = positions(function, parameter).first() else { continue };
            let (offset, name) = (8 * position as u64, &*parameter.name);
            if let AbiType::Aggregate(_) = function.parameters[position].0 {
                let rule = Rule::Copy(TypeRef { file: self.file, id: parameter.of });
                self.add(name, Cell { offset, bytes: 8, is_signed: false }, rule, "");
            } else if self.description.is_passed_by_address(parameter) {
                self.copy_by_address(name, parameter.of, offset);
            } else if !self.description.is_split_into_words(parameter) {
                let usage = found.parameters[position].clone();
                all.push(Declared { name, of: parameter.of, offset, count: parameter.count.as_ref(), usage });
            }
        }
        self.group(&all, false, 0);
        self.layout.fields.retain(|field| Some(field.at.offset as usize / 8) != output);
        self.layout.fields.retain(|field| found.allocates || !matches!(field.rule, Rule::Size));
        self.layout
    }

    /// Some targets pass a large struct as the address of a copy.
    fn copy_by_address(&mut self, name: &str, of: TypeId, offset: u64) {
        let target = Target {
            element: Some(TypeRef { file: self.file, id: of }),
            extent: Extent::Bytes(self.description.underlying(of).map_or(0, |own| own.size)),
            is_writable_text: false,
            is_utf8: false,
            may_be_null: false,
            maintained: None,
        };
        let at = Cell { offset, bytes: self.description.pointer_bytes(), is_signed: false };
        self.add(name, at, Rule::Pointer(target), "");
    }

    pub fn element(mut self, of: TypeId) -> Layout {
        self.layout.size = self.description.underlying(of).map_or(0, |own| own.size);
        self.group(&[Declared { name: "", of, offset: 0, count: None, usage: ParameterUse::default() }], true, 0);
        self.layout
    }

    /// `guess` ends a sentence about the field.
    fn add(&mut self, name: &str, at: Cell, rule: Rule, guess: &str) {
        let subject = if name.is_empty() { "each element of an input".into() } else { format!("`{name}`") };
        let guess = if guess.is_empty() { String::new() } else { format!("{subject} {guess}") };
        self.layout.fields.push(Field { name: name.into(), at, rule, guess, tags: Vec::new(), basis: Basis::Type });
    }

    fn maintained(&self, of: TypeId) -> Option<Arc<str>> {
        let own = carried(self.description, of).filter(|own| own.passing != Passing::Indirect)?;
        let is_foreign = own.record.is_some_and(|record| is_foreign(self.description, record));
        (is_foreign || self.library.types.contains_key(own.name)).then(|| own.name.into())
    }

    fn item(&self, declared: &Declared<'a>) -> Item<'a> {
        let (description, own) = (self.description, self.description.underlying(declared.of));
        let (kind, is_signed) = match own.map(|own| (&own.form, own.size)) {
            Some((Form::Integer { signed } | Form::Character { signed }, 1..=8)) => (Kind::Integer, *signed),
            Some((&Form::Pointer(target), _)) if self.maintained(declared.of).is_none() => {
                let element = target.and_then(|target| description.underlying(target));
                let found = Element {
                    size: element.map(|own| own.size),
                    is_constant: target.is_some_and(|target| description.is_constant(target)),
                    is_text: element.is_some_and(|own| own.name == "char"),
                    is_record: element.is_some_and(|own| matches!(own.form, Form::Record { .. })),
                };
                let is_function = element.is_some_and(|own| matches!(own.form, Form::Function(..)));
                (if is_function { Kind::Other } else { Kind::Pointer(found) }, false)
            }
            _ => (Kind::Other, false),
        };
        let bytes = own
            .filter(|own| !matches!(own.form, Form::Pointer(_)))
            .map_or(description.pointer_bytes(), |own| own.size.clamp(1, 8) as u8);
        let at = Cell { offset: declared.offset, bytes, is_signed };
        Item { name: declared.name, at, kind, declared: declared.count, usage: declared.usage.clone() }
    }

    /// Those that stand side by side, and so may describe each other.
    fn group(&mut self, all: &[Declared<'a>], are_members: bool, depth: usize) {
        if depth > DEEPEST || self.layout.fields.len() + all.len() > MOST_FIELDS {
            return;
        }
        let items: Vec<Item> = all.iter().map(|declared| self.item(declared)).collect();
        let lengths = lengths::lengths(&items, are_members);
        let counts: Vec<usize> = lengths.iter().flatten().flat_map(|length| length.counts()).collect();
        let mut is_free_owed = false;
        for (position, (declared, item)) in all.iter().zip(&items).enumerate() {
            let Some(own) = self.description.underlying(declared.of) else { continue };
            match &own.form {
                Form::Boolean => self.add(item.name, item.at, Rule::Flags(1), "is true or false"),
                Form::Enumeration(_, values) if !values.is_empty() => self.enumeration(item, values),
                Form::Pointer(target) => {
                    self.pointer(declared, *target, (&items, position), lengths[position], &mut is_free_owed);
                    let field = self.layout.fields.last_mut().expect("it was just added");
                    // No record is kept of how a struct is read that is passed in registers, whose layout has no size.
                    field.basis = match lengths::basis(&items, position, lengths[position], are_members) {
                        Basis::Name if are_members && self.layout.size == 0 => Basis::Code,
                        basis => basis,
                    };
                    if let Rule::Pointer(target) = &mut field.rule {
                        target.may_be_null = item.usage.is_tested_too_late;
                    }
                }
                _ if item.kind != Kind::Integer => self.nested(declared, depth),
                _ if counts.contains(&position) => {}
                // How much of its one buffer a struct has used.
                _ if let (true, &[count]) = (are_members, &counts[..])
                    && (names::is_position(item.name)
                        || names::is_capacity(items[count].name)
                            && names::measure(item.name).is_some()
                            && count.abs_diff(position) == 1) =>
                {
                    self.add(
                        item.name,
                        item.at,
                        Rule::AtMost(items[count].at),
                        &format!("is at most `{}`", items[count].name),
                    )
                }
                _ if let &[count] = &counts[..]
                    && names::is_earlier_length(item.name) =>
                {
                    self.add(
                        item.name,
                        item.at,
                        Rule::AtMost(items[count].at),
                        &format!("is at most `{}`", items[count].name),
                    )
                }
                _ if !are_members && item.at.bytes > 1 && names::is_size(item.name) => {
                    self.add(item.name, item.at, Rule::Size, "")
                }
                _ => {}
            }
        }
    }

    fn nested(&mut self, declared: &Declared<'a>, depth: usize) {
        let (description, usage) = (self.description, ParameterUse::default);
        match description.underlying(declared.of).map(|own| &own.form) {
            Some(Form::Record { is_union, members }) => {
                self.layout.maintained = self.layout.maintained.take().or(self.maintained(declared.of));
                // Which member of a union is in use is not known.
                let plain = members.iter().filter(|member| member.bit_width.is_none() && !is_union);
                let all = Vec::from_iter(plain.map(|member| Declared {
                    name: &member.name,
                    of: member.of,
                    offset: declared.offset.saturating_add(member.bit_offset / 8),
                    count: member.count.as_ref(),
                    usage: usage(),
                }));
                self.group(&all, true, depth + 1);
            }
            Some(&Form::Array(Some(of), ref counts)) => {
                let size = description.underlying(of).map_or(0, |own| own.size);
                for index in
                    0..counts.iter().fold(1, |all: u64, &count| all.saturating_mul(count)).min(MOST_FIELDS as u64)
                {
                    let (before, offset) =
                        (self.layout.fields.len(), declared.offset.saturating_add(index.saturating_mul(size)));
                    self.group(
                        &[Declared { name: declared.name, of, offset, count: None, usage: usage() }],
                        true,
                        depth + 1,
                    );
                    if self.layout.fields.len() == before {
                        break;
                    }
                }
            }
            _ => {}
        }
    }

    fn enumeration(&mut self, item: &Item, named: &[(String, u64)]) {
        let has_tally = named
            .last()
            .is_some_and(|(name, value)| names::is_tally(name) && *value > 0 && *value == named.len() as u64 - 1);
        let mut values = Vec::from_iter(
            named[..named.len() - usize::from(has_tally)].iter().map(|(_, value)| value & item.at.most()),
        );
        values.sort_unstable();
        values.dedup();
        let bits = values.iter().filter(|value| value.is_power_of_two()).fold(0, |all, value| all | value);
        let is_dense = values[values.len() - 1] - values[0] < values.len() as u64;
        // Code that tests for another value expects to be passed it.
        let all_bits = crate::term::mask(8 * item.at.bytes);
        let tested = Vec::from_iter(
            item.usage.compared.iter().map(|value| value & all_bits).filter(|value| !values.contains(value)),
        );
        match bits.count_ones() > 2 && !is_dense && values.iter().all(|value| value & !bits == 0) {
            true => self.add(item.name, item.at, Rule::Flags(bits), "is any set of its enum's flags"),
            false if !tested.is_empty() => self.add(
                item.name,
                item.at,
                Rule::one_of([values, tested].concat()),
                "is a value of its enum, or one that the code tests for",
            ),
            false if has_tally => self.add(
                item.name,
                item.at,
                Rule::one_of(values),
                &format!("is a value of its enum other than `{}`", named[named.len() - 1].0),
            ),
            false => self.add(item.name, item.at, Rule::one_of(values), "is a value of its enum"),
        }
    }

    fn pointer(
        &mut self,
        declared: &Declared,
        target: Option<TypeId>,
        (items, position): (&[Item], usize),
        length: Option<Length>,
        is_free_owed: &mut bool,
    ) {
        let (description, item) = (self.description, &items[position]);
        if let Some(Form::Function(result, parameters)) =
            target.and_then(|own| description.underlying(own)).map(|own| &own.form)
        {
            let name = description.chain(declared.of).fold(item.name.to_owned(), |all, (_, own)| all + " " + &own.name);
            let callback = Callback::new(description, *result, parameters, &name, is_free_owed);
            let guess = callback.guess();
            return self.add(item.name, item.at, Rule::Callback(callback), guess);
        }
        let (extent, guess) = match (item.kind, length) {
            (Kind::Pointer(element), Some(length)) => length.extent(items, element),
            (Kind::Pointer(own), None) if own.is_text && (own.is_constant || !names::is_output(item.name)) => {
                (Extent::String { is_writable: !own.is_constant }, "is a string".into())
            }
            _ => (Extent::Unknown, String::new()),
        };
        let is_writable_text = matches!(item.kind, Kind::Pointer(own) if own.is_text && !own.is_constant);
        let element = target.map(|id| TypeRef { file: self.file, id });
        self.add(
            item.name,
            item.at,
            Rule::Pointer(Target {
                element,
                extent,
                is_writable_text,
                is_utf8: false,
                may_be_null: false,
                maintained: self.maintained(declared.of),
            }),
            &guess,
        );
    }
}
