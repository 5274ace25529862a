//! How values are passed. Clang has already split small structs as the target's ABI says, and QBE
//! does the rest if it is given the same classes. QBE has no 32-bit target, so there a pointer is passed as a word, and
//! a struct as an aggregate.

use super::builder::{Builder, Operand, Value, class};
use super::integer::Integer;
use super::item::{Item, Translated, after, has_word, malformed};
use super::types::Type;
use crate::ir::Class::{self, Double, Long};
use crate::target::Architecture;

/// How an argument or a parameter is passed, by its attributes.
#[derive(Clone, Default)]
pub struct Passing {
    pub is_signed: bool,
    /// It is the address of something of this type, which is passed by value.
    pub copied: Option<Type>,
    /// It is the address for a result of this type.
    pub result: Option<Type>,
}

impl<'s> Builder<'_, 's> {
    pub fn passing(&self, attributes: &[Item<'s>]) -> Translated<Passing> {
        let named = |word: &str| match after(attributes, word) {
            Some(Item::Group(_, inner)) if let [of] = &inner[..] => self.module.types.of(of).map(Some),
            _ => Ok(None),
        };
        Ok(Passing { is_signed: has_word(attributes, "signext"), copied: named("byval")?, result: named("sret")? })
    }

    fn aggregate(&self, name: String, definition: String) -> String {
        let name = format!(":{name}{}", self.module.suffix);
        self.module.helpers.borrow_mut().insert(format!("type {name} = {definition}\n"));
        name
    }

    /// An aggregate that is passed in memory.
    pub fn opaque(&self, of: &Type) -> String {
        let (size, align) = (self.module.types.size(of), self.module.types.align(of).min(16));
        self.aggregate(format!("bytes{size}.{align}"), format!("align {align} {{ {size} }}"))
    }

    /// Whether it is passed and returned as an aggregate, though clang has made a value of it.
    pub fn is_kept_whole(&self, of: &Type) -> bool {
        self.module.types.target.is_32_bit() && of.parts().is_some() && self.module.types.size(of) > 0
    }

    /// The registers that a value takes.
    pub fn words(&self, of: &Type) -> Translated<Vec<Class>> {
        if *of == Type::Pointer {
            return Ok(vec![Class::of_pointers(self.module.types.target)]);
        }
        if of.parts().is_none() {
            return self.classes(of);
        }
        let scalars = self.module.types.scalars(of)?;
        let is_float = |word: u64| {
            scalars.iter().filter(|(offset, _)| offset / 8 == word).all(|(_, scalar)| class(scalar).is_float())
        };
        Ok((0..self.module.types.size(of).div_ceil(8)).map(|word| if is_float(word) { Double } else { Long }).collect())
    }

    pub fn split_words(&mut self, value: &Value, is_signed: bool) -> Translated<Vec<Operand>> {
        if value.of.parts().is_none() {
            return Ok(if is_signed { self.extended(Integer::of(value)?, true).limbs } else { value.parts.clone() });
        }
        let (address, words) = (self.spill(value)?, self.words(&value.of)?);
        let load = |(at, class): (u64, Class)| {
            let address = self.with_bits(Long, "add", &address, 8 * at);
            self.unary(class, "load", &address)
        };
        Ok((0..).zip(words).map(load).collect())
    }

    /// The bits above a narrow integer may be anything.
    pub fn join_words(&mut self, of: &Type, words: Vec<Operand>) -> Translated<Value<'s>> {
        match *of {
            Type::Integer(1) => {
                let byte = self.extended(Integer { width: 8, limbs: words }, false);
                Ok(Value::new(of.clone(), vec![self.compare("ne", &byte, &Integer::constant(8, 0))?]))
            }
            Type::Integer(width) | Type::Float(width @ (16 | 80)) => {
                Ok(Value::new(of.clone(), self.extended(Integer { width, limbs: words }, false).limbs))
            }
            Type::Pointer => Ok(Value::new(Type::Pointer, vec![self.wrapped_address(&words[0])])),
            Type::Composite(_) if self.is_kept_whole(of) => self.load(of, &words[0]),
            Type::Composite(_) => {
                let address = self.scratch(8 * words.len() as u64);
                for ((at, word), class) in (0..).zip(words).zip(self.words(of)?) {
                    let at = self.with_bits(Long, "add", &address, 8 * at);
                    self.line(format_args!("store{} {word}, {at}", class.letter()));
                }
                self.load(of, &address)
            }
            _ => Ok(Value::new(of.clone(), words)),
        }
    }

    /// The IL's type for a result, if there is one. One of several words is an aggregate.
    pub fn result_type(&self, of: &Type, is_signed: bool) -> Translated<Option<String>> {
        let letters: Vec<String> = self.words(of)?.iter().map(|class| class.letter().into()).collect();
        Ok(match (of, letters.len()) {
            (_, 0) => None,
            _ if self.is_kept_whole(of) => Some(self.opaque(of)),
            (Type::Integer(width @ (1 | 8 | 16)), _) => {
                Some(format!("{}{}", if is_signed { 's' } else { 'u' }, if *width == 16 { 'h' } else { 'b' }))
            }
            (_, 1) => Some(letters.concat()),
            (_, 2) => {
                Some(self.aggregate(format!("pair.{}", letters.concat()), format!("{{ {} }}", letters.join(", "))))
            }
            _ => Some(self.opaque(of)),
        })
    }

    pub fn return_value(&mut self, value: &Value, is_signed: bool) -> Translated<()> {
        let operand = match self.words(&value.of)?.len() {
            0 => return malformed(),
            1 if !self.is_kept_whole(&value.of) => self.split_words(value, is_signed)?.remove(0),
            _ => self.spill(value)?,
        };
        self.line(format_args!("ret {operand}"));
        Ok(())
    }

    /// Whether `va_arg` expects it as it lies in memory, and not as a row of words.
    fn has_own_alignment(&self, of: &Type) -> bool {
        let is_amd64 = self.module.types.target.architecture == Architecture::Amd64;
        *of == Type::Float(80) || !is_amd64 && (of.parts().is_some() || self.module.types.size(of) > 8)
    }

    /// `fixed` counts the arguments before `...`, if the callee is variadic.
    pub fn call(
        &mut self,
        callee: &Operand,
        result: &Type,
        arguments: &[(Value<'s>, Passing)],
        fixed: Option<usize>,
    ) -> Translated<Value<'s>> {
        let (mut list, mut space) = (Vec::new(), None);
        for (position, (value, passing)) in arguments.iter().enumerate() {
            list.extend((fixed == Some(position)).then(|| "...".into()));
            match passing {
                Passing { result: Some(of), .. } => space = Some((of, value)),
                Passing { copied: Some(of), .. } => list.push(format!("{} {}", self.opaque(of), value.only()?)),
                _ if self.is_kept_whole(&value.of)
                    || fixed.is_some_and(|fixed| position >= fixed) && self.has_own_alignment(&value.of) =>
                {
                    list.push(format!("{} {}", self.opaque(&value.of), self.spill(value)?));
                }
                _ => {
                    let words = self.words(&value.of)?.into_iter().zip(self.split_words(value, passing.is_signed)?);
                    list.extend(words.map(|(class, word)| format!("{} {word}", class.letter())));
                }
            }
        }
        list.extend((fixed == Some(arguments.len())).then(|| "...".into()));
        let (list, returned) = (list.join(", "), self.temporary());
        match space.map_or_else(|| self.result_type(result, false), |(of, _)| Ok(Some(self.opaque(of))))? {
            Some(abi) => self.line(format_args!("{returned} ={abi} call {callee}({list})")),
            None => self.line(format_args!("call {callee}({list})")),
        }
        if let Some((of, target)) = space {
            self.copy(target.only()?, &returned, &Operand::Bits(self.module.types.size(of)));
            return Ok(Value::new(Type::Void, Vec::new()));
        }
        match self.words(result)?.len() {
            0 => Ok(Value::new(result.clone(), Vec::new())),
            1 => self.join_words(result, vec![returned]),
            _ => self.load(result, &returned),
        }
    }

    pub fn call_library(&mut self, name: &str, result: &Type, arguments: &[Value<'s>]) -> Translated<Value<'s>> {
        let arguments: Vec<_> = arguments.iter().map(|argument| (argument.clone(), Passing::default())).collect();
        self.call(&Operand::Named(format!("${name}").into()), result, &arguments, None)
    }

    /// Calls the form of a function of `math.h` that fits its first argument.
    pub fn call_maths(&mut self, name: &str, result: &Type, arguments: &[Value<'s>]) -> Translated<Value<'s>> {
        match arguments.first().map(|first| &first.of) {
            Some(Type::Float(32)) => self.call_library(&format!("{name}f"), result, arguments),
            Some(Type::Float(64)) => self.call_library(name, result, arguments),
            Some(Type::Float(80 | 128)) => self.call_library(&format!("{name}l"), result, arguments),
            _ => Err(format!("`{name}` of this type")),
        }
    }

    /// Calls a function from longs to two longs.
    pub fn call_for_pair(&mut self, name: &str, arguments: &[&Operand]) -> Translated<Vec<Operand>> {
        let arguments: Vec<_> =
            arguments.iter().map(|&argument| Value::new(Type::Integer(64), vec![argument.clone()])).collect();
        Ok(self.call_library(name, &Type::Integer(128), &arguments)?.parts)
    }
}
