//! Functions that are inputs. Such a pointer gets an object with no bytes, by which a witness knows it.

use super::{InputId, Promise};
use crate::harness::{Behaviour, Callback, LayoutId, Rule, TypeRef, Written};
use crate::ir::AbiType;
use crate::machine::{Assumption, CallResult, Called, Ending, Machine, OrEnd, Passed};
use crate::memory::{ObjectId, Value};
use crate::term::{NameId, Term};

impl<'a> Machine<'a> {
    fn as_callback(&self, promise: Promise) -> Option<&'a Callback> {
        if let Rule::Callback(callback) = &self.field(promise).rule { Some(callback) } else { None }
    }

    /// What an object does when it is called, if it stands for a function.
    pub fn callback_at(&self, id: ObjectId) -> Option<&'a Callback> {
        self.as_callback(self.state.world.input_at(id)?.0.promise?)
    }

    /// The function that a pointer is, if it is an input whose type is known.
    pub fn callback(&mut self, pointer: Value) -> OrEnd<Option<(ObjectId, &'a Callback)>> {
        let (bits, mut object) = (pointer.term(self.terms, 64), pointer.origin().as_object());
        let promise = self.promise_for(bits);
        if pointer.is_defined() && promise.is_some_and(|promise| self.as_callback(promise).is_some()) {
            object = self.resolve_input(bits, bits)?;
        }
        let found = object.and_then(|id| Some((id, self.callback_at(id)?)));
        found.iter().for_each(|&(id, _)| self.note_guess(id));
        Ok(found)
    }

    /// Calls a function that may do whatever its type allows.
    pub fn call_any(&mut self, id: ObjectId, arguments: &[Passed], returns: Option<&AbiType>) -> OrEnd<CallResult> {
        let promise = self.state.world.input_at(id).and_then(|(input, _)| input.promise).expect("it is a callback");
        let (field, callback) = (self.field(promise), self.as_callback(promise).expect("it is a callback"));
        let own = InputId::Result(if field.name.is_empty() { "callback" } else { &field.name }.into());
        self.cut_rounds(&own)?;
        let (name, first) = (self.next_name(&own), self.state.world.inputs.len());
        let result = self.any_result(own, returns)?;
        if let (CallResult::Scalar(value), Some(of), Some(AbiType::Base(_) | AbiType::SubWord { .. })) =
            (&result, callback.result, returns)
        {
            let file = self.layout_file(promise.layout);
            self.describe_values(
                LayoutId::Type(TypeRef { file, id: of }),
                &[*value],
                &[Some(name)],
                first,
                promise.length,
            )?;
        }
        if let (CallResult::Aggregate(_), Some(id)) = (&result, callback.result) {
            self.describe_bytes(LayoutId::Type(TypeRef { file: self.layout_file(promise.layout), id }), name)?;
        }
        let mut stores = Vec::new();
        let Behaviour::Any(writes) = &callback.behaviour else { unreachable!("an allocator has a model") };
        for &(position, written) in writes {
            let Some(pointer) = arguments.get(position).map(|own| own.value).filter(|own| own.is_known()) else {
                continue;
            };
            let Some(object) =
                pointer.origin().as_object().and_then(|id| self.state.memory.get(&self.image.globals, id))
            else {
                continue;
            };
            let is_blank = object
                .content
                .load(self.terms, pointer.bits.wrapping_sub(object.base), 1)
                .is_ok_and(|byte| !byte.is_defined());
            let most = match written {
                Written::Number(size) => size,
                Written::Blank(size) if is_blank => size,
                Written::Buffer if is_blank || object.size.is_some() => {
                    self.trust(|| format!("what `{}` stores", field.name));
                    u64::MAX
                }
                Written::Blank(_) | Written::Buffer => continue,
            };
            let stored = format!("{}:{}", self.terms.name(name), position + 1);
            stores.extend(self.overwrite(pointer, most, &stored)?.then_some((position, stored)));
        }
        self.note_call((id, name), arguments, returns, stores, &result);
        Ok(result)
    }

    fn layout_file(&self, layout: LayoutId) -> crate::source::FileId {
        match layout {
            LayoutId::Type(of) => of.file,
            LayoutId::Parameters(function) => self.image.program.function(function).ir.span.file,
            LayoutId::Argument => self.image.entry().span.file,
        }
    }

    /// Only a concrete run needs to know, for the test that is made of it.
    fn note_call(
        &mut self,
        (callback, name): (ObjectId, NameId),
        arguments: &[Passed],
        returns: Option<&AbiType>,
        stores: Vec<(usize, String)>,
        result: &CallResult,
    ) {
        if self.given.is_some() {
            let result = returns
                .cloned()
                .map(|abi| (abi, if let CallResult::Scalar(value) = result { *value } else { Value::ZERO }));
            self.state.world_mut().callbacks.push(Called {
                name: self.terms.name(name).clone(),
                callback,
                arguments: arguments.iter().map(|own| own.aggregate.is_none().then_some(own.class)).collect(),
                stores,
                result,
            });
        }
    }

    /// A loop that only its callback ends would go on for ever.
    fn cut_rounds(&mut self, result: &InputId) -> OrEnd<()> {
        let (limit, site) = (self.settings().inputs.max_length, self.state.top().site());
        let calls = self.state.world.inputs.iter().filter(|input| input.id == *result && input.maker == Some(site));
        if self.given.is_none() && calls.count() as u64 > limit && self.is_loop_counted() == Some(false) {
            self.note(Assumption::Rounds(limit));
            return Err(Box::new(Ending::Excluded));
        }
        Ok(())
    }

    /// A new input for what a call returns. No decision may follow.
    pub fn any_result(&mut self, id: InputId, returns: Option<&AbiType>) -> OrEnd<CallResult> {
        Ok(match returns {
            None => {
                self.mutated = true;
                self.reserve_name(id);
                CallResult::Scalar(Value::UNDEFINED)
            }
            Some(AbiType::Aggregate(aggregate)) => {
                CallResult::Aggregate(self.fresh_bytes(id, Term::long(aggregate.size)))
            }
            Some(abi) => CallResult::Scalar(self.fresh_value(id, abi.class())?),
        })
    }
}
