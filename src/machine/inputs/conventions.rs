//! The entries whose parameters have a fixed meaning: C's `main`, and that of libFuzzer.

use super::lazy::input_address;
use super::{InputId, InputKind, Pointee, Promise, REACH};
use crate::harness::{FUZZER_SETUP, LayoutId};
use crate::ir::{AbiType, Class};
use crate::machine::{Assumption, CommandLine, Limit, Machine, OrEnd, Passed, Reason};
use crate::memory::{Background, Content, Storage, Value};
use crate::term::{NameId, Term};

/// How many arguments `main` has at most, unless the user says.
const GUESSED_ARGUMENTS: u64 = 3;

/// An empty environment, and the empty table of the kernel's facts that follows it.
const ENVIRONMENT_BYTES: u64 = 24;

impl Machine<'_> {
    /// The strings of `argv`, if the user gave or asked for any.
    pub(super) fn command_line(&mut self) -> OrEnd<Option<Vec<Value>>> {
        let (fixed, symbolic) = match &self.settings().inputs.command_line {
            Some(CommandLine::Fixed(words, made_from)) => {
                made_from.iter().for_each(|id| self.reserve_name(id.clone()));
                (words.clone(), Vec::new())
            }
            &Some(CommandLine::Symbolic { least, most, length }) => {
                let count = self.single_scalar(InputId::ArgumentCount, 32);
                self.assume(self.terms.between(count, least.into(), most.into()))?;
                self.note(Assumption::Declared(format!(
                    "there are {least} to {most} arguments of at most {length} bytes (--sym-args)"
                )));
                (vec![b"program".to_vec()], vec![length; self.concretize(count)? as usize])
            }
            None => return self.guesses_command_line().then(|| self.guessed_command_line()).transpose(),
        };
        let mut strings = Vec::new();
        for bytes in fixed {
            strings.push(self.fixed_string(&bytes)?);
        }
        for (number, length) in symbolic.into_iter().enumerate() {
            strings.push(self.declared_string(InputId::Argument(number), length)?);
        }
        Ok(Some(strings))
    }

    /// `argc`, `argv` and an empty `envp`.
    pub(super) fn main_arguments(&mut self, strings: &[Value]) -> OrEnd<Vec<Value>> {
        let mut table = Content::from(Background::Zero);
        for (at, &string) in (0..).zip(strings) {
            table.store(self.terms, 8 * at, 8, string);
        }
        let count = strings.len() as u64;
        let argv = self.allocate(Storage::Library, Term::long(8 * count + 8), table)?;
        let envp = self.allocate(Storage::Library, Term::long(ENVIRONMENT_BYTES), Background::Zero.into())?;
        Ok(vec![Value::number(count), argv, envp])
    }

    /// Those of [`Machine::main_arguments`], for a runtime that keeps them itself. No decision may follow.
    pub fn process_arguments(&mut self) -> OrEnd<Vec<Value>> {
        match self.state.world.command_line.len() {
            3 => Ok(self.state.world.command_line.clone()),
            _ => self.fixed_string(b"program").and_then(|name| self.main_arguments(&[name])),
        }
    }

    fn fixed_string(&mut self, bytes: &[u8]) -> OrEnd<Value> {
        let mut content = Content::from(Background::Zero);
        content.store_bytes(0, bytes);
        self.allocate_aligned(Storage::Library, Term::long(bytes.len() as u64 + 1), 1, content)
    }

    /// Unless the user has spoken of the parameters themselves.
    fn guesses_command_line(&self) -> bool {
        let (settings, is_main) =
            (self.settings(), |harness: &crate::harness::Harness| harness.has_argv(self.settings().entry));
        self.harness().is_some_and(is_main)
            && settings.inputs.bindings.is_empty()
            && (self.image.entry().parameters.is_empty() || self.given_size(&InputId::Parameter(0)).is_none())
    }

    fn guessed_command_line(&mut self) -> OrEnd<Vec<Value>> {
        let count = self.single_scalar(InputId::ArgumentCount, 32);
        self.assume(self.terms.between(count, 0, GUESSED_ARGUMENTS))?;
        self.note(Assumption::Declared(format!("there are 0 to {GUESSED_ARGUMENTS} arguments (--sym-args)")));
        let (count, length) = (self.concretize(count)? as usize, self.settings().inputs.max_length);
        let mut strings = vec![self.fixed_string(b"program")?];
        for number in 0..count {
            let (base, first) = (input_address(number), self.state.world.inputs.len());
            let pointee = Pointee { base, route: vec![i64::MIN], ..Pointee::default() };
            strings.push(Value::pointer(base, self.add_pointee(InputId::Argument(number), pointee)?));
            self.state.world_mut().inputs[first].promise =
                Some(Promise { layout: LayoutId::Argument, field: 0, size: None, length });
            self.keep_promises(first);
        }
        Ok(strings)
    }

    /// Whether this names the bytes that a fuzzer's entry is given.
    pub(super) fn is_fuzzer_data(&self, name: NameId) -> bool {
        let data = || InputId::Pointee { holder: self.next_name(&InputId::Parameter(0)), field: None };
        self.is_fuzzer_entry() && name == self.next_name(&data())
    }

    pub fn is_fuzzer_entry(&self) -> bool {
        self.harness().is_some_and(|harness| harness.is_fuzzer_entry(self.settings().entry))
    }

    /// An input of exactly one of the sizes that the run tries; nothing if it tries none.
    pub(super) fn fuzzer_arguments(&mut self) -> OrEnd<Vec<Value>> {
        let (terms, rules, ids) = (self.terms, &self.settings().inputs, [0, 1].map(InputId::Parameter));
        if !self.is_fuzzer_entry() || !rules.bindings.is_empty() {
            return Ok(Vec::new());
        }
        let names = ids.each_ref().map(|id| self.next_name(id));
        let open = self.scalar_term(names[1], 64);
        let size = match (open.value(), rules.sizes.as_deref()) {
            (Some(size), _) if size > REACH as u64 => return Err(self.gap(Reason::Limit(Limit::InputReach))),
            (Some(size), _) => size,
            (None, None) => return Ok(Vec::new()),
            (None, Some(mut sizes)) => {
                while let (fewer @ [.., most], more) = sizes.split_at(sizes.len() / 2) {
                    sizes = if self.decide(terms.ule(open, Term::long(*most)))? { fewer } else { more };
                }
                sizes[0]
            }
        };
        let data =
            self.declared_object(InputId::Pointee { holder: names[0], field: None }, Term::long(size), Vec::new())?;
        let values = vec![data, Value::number(size)];
        for ((id, name), value) in ids.into_iter().zip(names).zip(&values) {
            self.register(id, name, InputKind::Scalar { value: Term::long(value.bits), is_float: false });
        }
        Ok(values)
    }

    /// The function that libFuzzer calls before its entry.
    pub fn fuzzer_setup(&self) -> Option<u32> {
        let mut functions = self.is_fuzzer_entry().then(|| self.image.program.own_functions(0))?;
        functions.find(|(_, function)| &*function.ir.name == FUZZER_SETUP).map(|(number, _)| number)
    }

    pub(super) fn initialize_fuzzer(&mut self) -> OrEnd<()> {
        let Some(setup) = self.fuzzer_setup() else { return Ok(()) };
        let (name, mut addresses) = (self.fixed_string(b"program")?, Vec::new());
        for value in &self.main_arguments(&[name])?[..2] {
            let mut cell = Content::from(Background::Zero);
            cell.store(self.terms, 0, 8, *value);
            addresses
                .push(Passed::new(self.allocate(Storage::Input, Term::long(8), cell)?, &AbiType::Base(Class::Long)));
        }
        self.enter(setup, &addresses, None, true)
    }
}
