//! What the entry hands back: its result, and what it stores through its parameters. The caller will use these,
//! so they must be set and must not dangle. Padding, unions, arrays and bit-fields may have unset parts.

use super::{CallResult, FaultKind, Goal, Machine, OrEnd};
use crate::ir::{AbiType, Function};
use crate::memory::{Background, Content, Memory, ObjectId, Storage, Value};
use crate::source::description::{Description, Form, TypeId};
use crate::term::{Term, mask};

const MOST_SCALARS: usize = 1024;
const DEEPEST: usize = 16;

/// A number or a pointer within a value.
struct Scalar {
    offset: u64,
    bytes: u8,
    is_pointer: bool,
    /// The members that lead to it, as in `.first.count`.
    path: String,
}

fn scalars(description: &Description, of: TypeId) -> Vec<Scalar> {
    let (mut found, mut pending) = (Vec::new(), vec![(of, 0u64, String::new(), 0)]);
    while let Some((of, offset, path, depth)) = pending.pop().filter(|_| found.len() < MOST_SCALARS) {
        let Some(described) = description.underlying(of) else { continue };
        match (&described.form, described.size) {
            (Form::Pointer(_), _) => found.push(Scalar { offset, bytes: 8, is_pointer: true, path }),
            (Form::Record { is_union: false, members }, _) if depth < DEEPEST => {
                let whole = members.iter().rev().filter(|member| member.bit_width.is_none());
                pending.extend(whole.map(|member| {
                    (
                        member.of,
                        offset.saturating_add(member.bit_offset / 8),
                        format!("{path}.{}", member.name),
                        depth + 1,
                    )
                }));
            }
            (
                Form::Integer { .. } | Form::Character { .. } | Form::Boolean | Form::Float | Form::Enumeration(..),
                size @ 1..,
            ) => found.push(Scalar { offset, bytes: size.min(8) as u8, is_pointer: false, path }),
            _ => {}
        }
    }
    found
}

impl Machine<'_> {
    /// Checks the result of the entry, and gives it as the caller sees it unless it is an aggregate.
    pub fn check_result(&mut self, function: &Function, result: &CallResult) -> OrEnd<Option<Value>> {
        let terms = self.terms;
        let Some(abi) = &function.returns else { return Ok(None) };
        let width = if let AbiType::SubWord { bits, .. } = abi { *bits } else { abi.class().bits() };
        let typed = self
            .image
            .program
            .signature(function)
            .and_then(|(signature, description)| Some((description, signature.result?)));
        let form = typed.and_then(|(description, of)| Some(&description.underlying(of)?.form));
        let (value, content) = match (result, form) {
            (&CallResult::Scalar(value), Some(Form::Record { .. })) => {
                let mut content = Content::from(Background::Undefined);
                content.store(terms, 0, width / 8, value);
                (Some(value.cut(terms, width)), content)
            }
            (&CallResult::Scalar(value), _) => {
                let bits = self.defined(value, width, "the result")?;
                if width == 64 && form.is_none_or(|form| matches!(form, Form::Pointer(_))) {
                    self.check_alive(value, "the result", true)?;
                }
                return Ok(Some(Value::from(bits).with_origin(value.origin())));
            }
            (CallResult::Aggregate(content), _) => (None, content.clone()),
        };
        if let Some((description, of)) = typed.filter(|_| self.has_checked_caller()) {
            for scalar in scalars(description, of) {
                let role = format!("`{}` in the result", scalar.path);
                let member = self.set_scalar(&content, 0, &scalar, &role)?;
                if scalar.is_pointer {
                    self.check_alive(member, &role, true)?;
                }
            }
        }
        Ok(value)
    }

    /// The values in a result that may hold an object or a descriptor.
    pub fn held_in(&self, result: &CallResult) -> Vec<Value> {
        let content = match result {
            CallResult::Scalar(value) => return vec![*value],
            CallResult::Aggregate(content) => content,
        };
        let pointers = content.pointers(self.terms).into_iter().map(|held| Value::ZERO.with_origin(held.origin));
        let offsets = if self.state.world.handles.is_empty() { Vec::new() } else { content.written_words() };
        pointers.chain(offsets.into_iter().filter_map(|offset| content.load(self.terms, offset, 4).ok())).collect()
    }

    /// Two functions that are compared may both hand back garbage, and Hare's types have no unset values.
    fn has_checked_caller(&self) -> bool {
        self.settings().goal == Goal::Faults && !self.is_hare()
    }

    /// Checks what the entry has stored in its inputs and in globals.
    pub fn check_stores(&mut self) -> OrEnd<()> {
        if !self.has_checked_caller() {
            return Ok(());
        }
        for input in &self.state.world.clone().inputs {
            let Some(id) = input.pointee().map(|pointee| pointee.object) else { continue };
            if self.death(id, Term::long(0)).is_none() {
                self.check_stores_in(id, self.terms.name(input.name))?;
            }
        }
        let (entry, world) = (self.image.entry(), self.state.world.clone());
        if let Some((signature, description)) = self.image.program.signature(entry) {
            for ((_, temporary), &argument) in entry.parameters.iter().zip(&world.arguments) {
                let name = &*entry.temporaries[temporary.0 as usize].name;
                let parameter = signature.parameters.iter().find(|parameter| parameter.passed_in == [name]);
                if let Some(&Form::Pointer(Some(of))) =
                    parameter.and_then(|found| Some(&description.underlying(found.of)?.form))
                {
                    self.check_stores_in_held(argument, name, (description, of))?;
                }
            }
        }
        if self.is_in_main() { Ok(()) } else { self.check_stores_in_globals() }
    }

    /// A global that is one scalar was set before the call, so the entry has stored whatever is unset in it.
    fn check_stores_in_globals(&mut self) -> OrEnd<()> {
        let program = &self.image.program;
        let changed = self.state.memory.changed_globals(program.symbols.len()).filter_map(|(id, global)| {
            let symbol = program.symbol(id).filter(|symbol| !symbol.built_in)?;
            let bytes = global.size?.value().filter(|size| (1..=8).contains(size))? as u8;
            let value = global.content.load(self.terms, 0, bytes).ok().filter(|value| !value.is_defined())?;
            Some((symbol, value, 8 * bytes))
        });
        for (symbol, value, width) in Vec::from_iter(changed) {
            self.check_not_all_unset(value, width, &symbol.name)?;
        }
        Ok(())
    }

    /// For bytes whose type is not known, of which some may be padding.
    fn check_not_all_unset(&mut self, value: Value, width: u8, name: &str) -> OrEnd<()> {
        let is_unset = self.terms.equals(value.undefined(self.terms, width), mask(width));
        self.defined_if(is_unset, value, width, &format!("what is stored in `{name}`")).map(drop)
    }

    /// In a sequence of calls, the caller's struct comes from earlier calls, which may have left members unset.
    fn check_stores_in_held(
        &mut self,
        argument: Value,
        name: &str,
        (description, of): (&Description, TypeId),
    ) -> OrEnd<()> {
        let (terms, world) = (self.terms, self.state.world.clone());
        let content_in = |memory: &Memory| {
            let id = argument.known_object().filter(|&id| world.input_at(id).is_none())?;
            let object = memory.get(&self.image.globals, id).filter(|object| object.released.is_none())?;
            (object.storage == Storage::Input).then(|| object.content.clone())
        };
        let before = world.sequence.as_ref().and_then(|sequence| content_in(sequence.before.as_ref()?));
        let Some((before, after)) = before.zip(content_in(&self.state.memory)) else { return Ok(()) };
        let was_empty = before.written_words().is_empty();
        for scalar in scalars(description, of) {
            let was_set = before.load(terms, scalar.offset, scalar.bytes).is_ok_and(Value::is_defined);
            if was_set || was_empty && after.is_written(terms, Term::long(scalar.offset)) == Term::TRUE {
                self.set_scalar(&after, 0, &scalar, &format!("what is stored in `(*{name}){}`", scalar.path))?;
            }
        }
        Ok(())
    }

    fn check_stores_in(&mut self, id: ObjectId, name: &str) -> OrEnd<()> {
        let content = self.object(id).content.clone();
        let mut written = content.written_words();
        let is_patched = content.patches().next().is_some();
        if written.is_empty() && !is_patched {
            return Ok(());
        }
        let typed = self.element_type(id).map(|of| (self.image.program.sources.description(of.file), of.id));
        let parts = typed.map(|(description, of)| scalars(description, of));
        // Bytes may be a copy of a struct, of which only the first is sure not to be padding.
        let Some(parts) = parts.filter(|parts| !matches!(parts[..], [Scalar { bytes: 1, .. }])) else {
            let first = content.load(self.terms, 0, 1).unwrap_or(Value::ZERO);
            return self.check_not_all_unset(first, 8, name);
        };
        let size = self.element_size(id);
        if is_patched {
            let reach = self
                .end_of(id)
                .and_then(Term::value)
                .unwrap_or_else(|| self.greatest_reach(self.object(id).base).end as u64);
            written.extend((0..reach).step_by(size as usize).take(MOST_SCALARS));
        }
        let starts = written.into_iter().filter(|&offset| offset as i64 >= 0).flat_map(|offset| [offset, offset + 3]);
        for start in std::collections::BTreeSet::from_iter(starts.map(|offset| offset - offset % size)) {
            for scalar in &parts {
                let role = format!("what is stored in `{name}{}`", scalar.path);
                let value = self.set_scalar(&content, start, scalar, &role)?;
                // A struct may keep a pointer that nothing will use again, and so may any pointer after a failure.
                if scalar.is_pointer && scalar.path.is_empty() {
                    self.check_alive(value, &role, false)?;
                }
            }
            // What follows a lone struct may be anything.
            if self.end_of(id).is_none() && parts.iter().any(|scalar| !scalar.path.is_empty()) {
                break;
            }
        }
        Ok(())
    }

    /// Reads a scalar that has to be defined.
    fn set_scalar(&mut self, content: &Content, start: u64, scalar: &Scalar, role: &str) -> OrEnd<Value> {
        let value =
            content.load(self.terms, start + scalar.offset, scalar.bytes).map_err(|error| self.gap(error.into()))?;
        self.defined(value, 8 * scalar.bytes, role).map(|_| value)
    }

    fn check_alive(&mut self, pointer: Value, role: &str, counts_freed: bool) -> OrEnd<()> {
        if !self.has_checked_caller() && !self.is_hare() {
            return Ok(());
        }
        let terms = self.terms;
        let input = self.object_of_input(pointer).map(|id| (id, Term::TRUE));
        let origins = pointer.origin().candidates(terms).into_iter();
        let when = |origin: crate::memory::Origin| terms.eq(pointer.origin().to_term(terms), origin.to_term(terms));
        for (id, is_target) in origins.filter_map(|origin| Some((origin.as_object()?, when(origin)))).chain(input) {
            let is_local = self.state.stack_objects.contains(&id);
            let (kind, what) = match self.death(id, pointer.term(terms, 64)) {
                None if !is_local => continue,
                None | Some(Storage::Stack) => (FaultKind::UseAfterReturn, "a local, which is gone by then"),
                Some(_) if counts_freed => (FaultKind::UseAfterFree, "a block that was freed"),
                Some(_) => continue,
            };
            self.require(terms.not(is_target), |machine| {
                machine.fault(kind, format!("{role} points to {what}")).about(id)
            })?;
        }
        Ok(())
    }
}
