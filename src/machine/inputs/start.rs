//! The arguments of the entry function, and the first frames of a path.

use super::lazy::input_address;
use super::{InputId, InputKind, Pointee};
use crate::ir::{AbiType, Class};
use crate::machine::{Assumption, CommandLine, MOST_SHORTER_BY, Machine, OrEnd, Passed, Reason, Shape};
use crate::memory::{Background, Content, Storage, Value};
use crate::syntax::{Expression, Operator};
use crate::term::{Op, Term};

/// The largest buffer whose size is left to a parameter's own range.
const LARGEST_TIED: u64 = 1 << 20;

impl Machine<'_> {
    /// Runs again on a copy if it forks, so it decides the count of arguments before all else.
    pub fn start(&mut self) -> OrEnd<()> {
        let (settings, entry) = (self.settings(), self.image.entry());
        let mut values = match self.command_line()? {
            Some(strings) => self.main_arguments(&strings)?,
            None => Vec::new(),
        };
        values.truncate(entry.parameters.len());
        values.resize(entry.parameters.len(), Value::UNDEFINED);
        let unset: Vec<usize> = (0..values.len()).filter(|&position| !values[position].is_defined()).collect();
        // A declaration may name other parameters, which have been checked to be plain themselves.
        let (dependent, plain): (Vec<_>, Vec<_>) = unset
            .into_iter()
            .partition(|&position| self.shape(position).is_some_and(|shape| shape.names().next().is_some()));
        for position in plain.into_iter().chain(dependent) {
            values[position] = self.argument(position, &values)?;
        }
        if entry.env.is_some() {
            values.push(self.fresh_value(InputId::Parameter(values.len()), Class::Long)?);
        }
        for binding in &settings.inputs.bindings {
            self.note(Assumption::Declared(format!("--arg {}", binding.text)));
        }
        self.state.world_mut().arguments = values;
        self.begin(settings.entry)
    }

    /// Enters a function with the entry's arguments, under the program's initialisers.
    pub fn begin(&mut self, function: u32) -> OrEnd<()> {
        let program = &self.image.program;
        let (callee, values) = (program.function(function), self.state.world.arguments.clone());
        let unit = program.symbols[callee.symbol.0 as usize].unit;
        let arguments: Vec<_> =
            callee.ir.parameters.iter().zip(&values).map(|((abi, _), &value)| Passed::new(value, abi)).collect();
        self.enter(function, &arguments, values.get(arguments.len()).copied(), false)?;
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
                    return Err(self.gap(Reason::TooLarge));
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
    fn declared_string(&mut self, id: InputId, length: u64) -> OrEnd<Value> {
        let size = |shorter_by: u64| length.saturating_sub(shorter_by) + 1;
        let given = self.given_size(&id).filter(|given| (size(MOST_SHORTER_BY)..=size(0)).contains(given));
        self.declared_object(id, Term::long(given.unwrap_or(size(self.settings().inputs.shorter_by))), vec![0])
    }

    fn declared_object(&mut self, id: InputId, size: Term, suffix: Vec<u8>) -> OrEnd<Value> {
        // A concrete run has already made the objects that earlier ones point to, which must not move this one.
        let base = input_address(self.pointees().filter(|pointee| pointee.size.is_some()).count());
        let pointee = Pointee { base, size: Some(size), suffix, route: vec![i64::MIN], ..Pointee::default() };
        Ok(Value::pointer(base, self.add_pointee(id, pointee)?))
    }

    /// The strings of `argv`, if the user gave or asked for any.
    fn command_line(&mut self) -> OrEnd<Option<Vec<Value>>> {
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
            None => return Ok(None),
        };
        let mut strings = Vec::new();
        for bytes in fixed {
            let mut content = Content::from(Background::Zero);
            content.store_bytes(0, &bytes);
            strings.push(self.allocate(Storage::Input, Term::long(bytes.len() as u64 + 1), content)?);
        }
        for (number, length) in symbolic.into_iter().enumerate() {
            strings.push(self.declared_string(InputId::Argument(number), length)?);
        }
        Ok(Some(strings))
    }

    /// `argc`, `argv` and an empty `envp`.
    fn main_arguments(&mut self, strings: &[Value]) -> OrEnd<Vec<Value>> {
        let mut table = Content::from(Background::Zero);
        for (at, &string) in (0..).zip(strings) {
            table.store(self.terms, 8 * at, 8, string);
        }
        let count = strings.len() as u64;
        let argv = self.allocate(Storage::Input, Term::long(8 * count + 8), table)?;
        let envp = self.allocate(Storage::Input, Term::long(8), Background::Zero.into())?;
        Ok(vec![Value::number(count), argv, envp])
    }
}
