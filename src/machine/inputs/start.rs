//! The arguments of the entry function, and the first frames of a path.

use super::lazy::input_address;
use super::{InputId, InputKind, Pointee};
use crate::harness::LayoutId;
use crate::ir::{AbiType, Class};
use crate::machine::{Assumption, Limit, MOST_SHORTER_BY, Machine, OrEnd, Passed, Reason, Shape};
use crate::memory::Value;
use crate::syntax::{Expression, Operator};
use crate::term::{Op, Term};

/// The largest buffer whose size is left to a parameter's own range.
const LARGEST_TIED: u64 = 1 << 20;
/// A later call of a sequence puts its declared objects past those that were made on demand.
const FIRST_LATE_OBJECT: usize = 2048;

impl Machine<'_> {
    /// Runs again on a copy if it forks, so it decides the count of arguments before all else.
    pub fn start(&mut self) -> OrEnd<()> {
        if self.has_sequence() {
            return self.start_sequence();
        }
        let values = match self.command_line()? {
            Some(strings) => self.main_arguments(&strings)?,
            None => self.fuzzer_arguments()?,
        };
        self.state.world_mut().command_line.clone_from(&values);
        self.entry_arguments(values.into_iter().map(Some).collect())?;
        // libFuzzer passes a block even for no bytes.
        if let Some(root) = self.state.world.arguments.first().and_then(|&data| self.unused_input(data))
            && self.is_fuzzer_entry()
        {
            self.resolve_input(root, root)?;
        }
        self.begin(self.settings().entry)
    }

    /// Makes the arguments of the entry that are not among `ready`.
    pub(in crate::machine) fn entry_arguments(&mut self, mut ready: Vec<Option<Value>>) -> OrEnd<()> {
        let (settings, entry, first) = (self.settings(), self.image.entry(), self.state.world.inputs.len());
        ready.resize(entry.parameters.len(), None);
        let mut values = Vec::from_iter(ready.iter().map(|value| value.unwrap_or(Value::UNDEFINED)));
        let unset = (0..values.len()).filter(|&position| ready[position].is_none());
        // A declaration may name other parameters, which have been checked to be plain themselves.
        let (dependent, plain): (Vec<_>, Vec<_>) =
            unset.partition(|&position| self.shape(position).is_some_and(|shape| shape.names().next().is_some()));
        let mut guessed = vec![None; values.len()];
        for position in plain.into_iter().chain(dependent) {
            // A declaration only narrows a slice, which stays a value of its type.
            let is_open =
                self.shape(position).is_none() || matches!(entry.parameters[position].0, AbiType::Aggregate(_));
            guessed[position] = is_open.then(|| self.next_name(&InputId::Parameter(position)));
            values[position] = self.argument(position, &values)?;
        }
        self.describe_values(
            LayoutId::Parameters(settings.entry),
            &values,
            &guessed,
            first,
            settings.inputs.max_length,
        )?;
        for position in (0..values.len()).filter(|&position| guessed[position].is_some()) {
            match self.shape(position).cloned() {
                Some(Shape::String(most)) => drop(self.bound_slice(values[position], 0, most)?),
                Some(Shape::Buffer(count)) => {
                    let count = self.evaluate(&count, Class::Long, &values).raw();
                    self.bound_slice(values[position], count, count)?;
                }
                Some(Shape::Text(bytes)) => self.fix_slice(values[position], &bytes)?,
                _ => {}
            }
        }
        if entry.env.is_some() {
            values.push(self.fresh_value(InputId::Parameter(values.len()), Class::Long)?);
        }
        for binding in &settings.inputs.bindings {
            self.note(Assumption::Declared(format!("--arg {}", binding.text)));
        }
        self.state.world_mut().arguments = values;
        Ok(())
    }

    /// Enters a function with the entry's arguments, under the program's initialisers.
    pub fn begin(&mut self, function: u32) -> OrEnd<()> {
        self.enter_with(function, &self.state.world.arguments.clone())?;
        self.make_variables_unknown()?;
        self.initialize(function)
    }

    pub(in crate::machine) fn enter_with(&mut self, function: u32, values: &[Value]) -> OrEnd<()> {
        let parameters = &self.image.program.function(function).ir.parameters;
        let arguments = Vec::from_iter(parameters.iter().zip(values).map(|((abi, _), &value)| Passed::new(value, abi)));
        self.enter(function, &arguments, values.get(arguments.len()).copied(), false)
    }

    /// Runs what comes before the function, which has just been entered.
    pub(in crate::machine) fn initialize(&mut self, function: u32) -> OrEnd<()> {
        let program = &self.image.program;
        let unit = program.symbols[program.function(function).symbol.0 as usize].unit;
        self.initialize_fuzzer()?;
        for initializer in program.listed_in(unit, ".init_array").into_iter().rev() {
            self.enter(initializer, &[], None, true)?;
        }
        self.state.world_mut().exit_handlers = program.listed_in(unit, ".fini_array");
        Ok(())
    }

    fn shape(&self, position: usize) -> Option<&'_ Shape<usize>> {
        self.image
            .settings
            .inputs
            .bindings
            .iter()
            .rfind(|binding| binding.parameter == position)
            .map(|binding| &binding.shape)
    }

    fn argument(&mut self, position: usize, others: &[Value]) -> OrEnd<Value> {
        let (terms, (abi, _), id) =
            (self.terms, &self.image.entry().parameters[position], InputId::Parameter(position));
        let (name, class) = (self.next_name(&id), abi.class());
        let pointee = InputId::Pointee { holder: name, field: None };
        let value = match (abi, self.shape(position).cloned()) {
            (AbiType::Aggregate(aggregate), _) => {
                return self.declared_object(id, Term::long(aggregate.size), Vec::new());
            }
            (_, None) => return self.fresh_value(id, class),
            (_, Some(Shape::Range(low, high))) => {
                let [low, high] = [low, high].map(|end| self.evaluate(&end, class, others));
                let value = self.scalar_term(name, class.bits());
                let within = match class.is_float() {
                    true => terms.not(terms.any([
                        terms.is_nan(value),
                        terms.binary(Op::FLt, value, low),
                        terms.binary(Op::FLt, high, value),
                    ])),
                    false if low.is_constant() && high.is_constant() => terms.between(value, low.raw(), high.raw()),
                    false => terms.and(terms.sle(low, value), terms.sle(value, high)),
                };
                self.assume(within)?;
                value.into()
            }
            (_, Some(Shape::Value(expression))) => self.evaluate(&expression, class, others).into(),
            (_, Some(Shape::Text(bytes))) => {
                self.declared_object(pointee, Term::long(bytes.len() as u64 + 1), [bytes, vec![0]].concat())?
            }
            (_, Some(Shape::String(length))) => self.declared_string(pointee, length)?,
            (_, Some(Shape::Buffer(size))) => {
                self.bound_tied(&size, others)?;
                let size = self.evaluate(&size, Class::Long, others);
                if !self.size_fits(size)? {
                    return Err(self.gap(Reason::Limit(Limit::ObjectSize)));
                }
                self.declared_object(pointee, size, Vec::new())?
            }
        };
        self.register(
            id,
            name,
            InputKind::Scalar { value: value.term(terms, class.bits()), is_float: class.is_float() },
        );
        Ok(value)
    }

    /// Gives a range to each parameter in a buffer's size that the user gave none.
    fn bound_tied(&mut self, size: &Expression<usize>, others: &[Value]) -> OrEnd<()> {
        let limit = self.settings().inputs.max_length;
        for &position in size.names() {
            let value = self.other(position, others);
            if self.shape(position).is_none() && self.terms.bounds(value).max > LARGEST_TIED {
                self.assume(self.terms.ule(value, value.like(limit)))?;
                self.note(Assumption::Declared(format!("parameter {} is from 0 to {limit} (--length)", position + 1)));
            }
        }
        Ok(())
    }

    fn other(&self, position: usize, others: &[Value]) -> Term {
        let (abi, _) = &self.image.entry().parameters[position];
        others[position].term(self.terms, abi.class().bits())
    }

    fn evaluate(&self, expression: &Expression<usize>, class: Class, others: &[Value]) -> Term {
        let (terms, width, float) = (self.terms, class.bits(), class.is_float());
        let operand = |operand| self.evaluate(operand, class, others);
        match expression {
            Expression::Integer(value) if float => Term::float(*value as f64, width),
            Expression::Bits(value) | Expression::Integer(value) => Term::constant(*value, width),
            Expression::Float(value) => Term::float(*value, width),
            Expression::Name(position) => terms.sext(self.other(*position, others), width),
            Expression::Negated(inner) if float => terms.float_negate(operand(inner)),
            Expression::Negated(inner) => terms.neg(operand(inner)),
            Expression::Inverted(inner) => terms.not(operand(inner)),
            Expression::Binary(operator, left, right) => {
                let op = match (operator, float) {
                    (Operator::Add, true) => Op::FAdd,
                    (Operator::Subtract, true) => Op::FSub,
                    (Operator::Multiply, true) => Op::FMul,
                    (Operator::Add, _) => Op::Add,
                    (Operator::Subtract, _) => Op::Sub,
                    (Operator::Multiply, _) => Op::Mul,
                    (Operator::And, _) => Op::And,
                    (Operator::Or, _) => Op::Or,
                    (Operator::Xor, _) => Op::Xor,
                    (Operator::ShiftLeft, _) => Op::Shl,
                    (Operator::ShiftRight, _) => Op::LShr,
                };
                terms.binary(op, operand(left), operand(right))
            }
        }
    }

    /// A witness that was found on a shorter string brings its own size.
    pub(super) fn declared_string(&mut self, id: InputId, length: u64) -> OrEnd<Value> {
        let size = |shorter_by: u64| length.saturating_sub(shorter_by) + 1;
        let given = self.given_size(&id).filter(|given| (size(MOST_SHORTER_BY)..=size(0)).contains(given));
        self.declared_object(id, Term::long(given.unwrap_or(size(self.settings().inputs.shorter_by))), vec![0])
    }

    pub(in crate::machine) fn declared_object(&mut self, id: InputId, size: Term, suffix: Vec<u8>) -> OrEnd<Value> {
        // A concrete run has already made the objects that earlier ones point to, which must not move this one.
        let first = if self.state.world.sequence.is_some() { FIRST_LATE_OBJECT } else { 0 };
        let base = input_address(first + self.pointees().filter(|pointee| pointee.size.is_some()).count());
        let pointee = Pointee { base, size: Some(size), suffix, route: vec![i64::MIN], ..Pointee::default() };
        Ok(Value::pointer(base, self.add_pointee(id, pointee)?))
    }
}
