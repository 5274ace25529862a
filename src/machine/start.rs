//! The arguments of the entry function, and the first frames of a path.

use super::inputs::Pointee;
use super::{Assumption, InputKind, Machine, OrEnd, Passed, Reason, Shape, SymbolicArguments};
use crate::ir::{AbiType, Class};
use crate::memory::{Background, Content, Storage, Value};
use crate::syntax::{Expression, Operator};
use crate::term::{NameId, Op, Term};

/// The largest buffer whose size is left to a parameter's own range.
const LARGEST_TIED: u64 = 1 << 20;

impl Machine<'_> {
    /// Runs again on a copy if it forks, so it decides the count of arguments before all else.
    pub fn start(&mut self) -> OrEnd<()> {
        let settings = self.settings();
        let entry = &self.image.program.function(settings.entry).ir;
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
        if let Some(env) = entry.env {
            let name = self.terms.intern_name(&format!("{}:{}", entry.name, entry.temporaries[env.0 as usize].name));
            values.push(self.parameter(name, Class::Long)?);
        }
        self.assumptions
            .extend(settings.bindings.iter().map(|binding| Assumption::Declared(format!("--arg {}", binding.text))));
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
        self.image.settings.bindings.iter().rfind(|binding| binding.parameter == position).map(|binding| &binding.shape)
    }

    fn argument(&mut self, position: usize, others: &[Value]) -> OrEnd<Value> {
        let (terms, image) = (self.terms, self.image);
        let entry = &image.program.function(image.settings.entry).ir;
        let (abi, temp) = &entry.parameters[position];
        let text = format!("{}:{}", entry.name, entry.temporaries[temp.0 as usize].name);
        let (name, class) = (terms.intern_name(&text), abi.class());
        let pointee = || terms.intern_name(&format!("*{text}"));
        let value = match (abi, self.shape(position).cloned()) {
            (AbiType::Aggregate(aggregate), _) => {
                return self.declared_object(name, Term::long(aggregate.size), Vec::new());
            }
            (_, None) => return self.parameter(name, class),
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
                self.declared_object(pointee(), Term::long(bytes.len() as u64 + 1), [bytes, vec![0]].concat())?
            }
            (_, Some(Shape::String(length))) => self.declared_string(pointee(), length)?,
            (_, Some(Shape::Buffer(size))) => {
                self.bound_tied(&size, others)?;
                let size = self.evaluate(&size, Class::Long, others);
                if !self.size_fits(size)? {
                    return Err(self.gap(Reason::TooLarge));
                }
                self.declared_object(pointee(), size, Vec::new())?
            }
        };
        self.register(
            name,
            InputKind::Scalar { value: value.term(terms, class.bits()), is_float: class.is_float() },
            false,
        );
        Ok(value)
    }

    /// Gives a range to each parameter in a buffer's size that the user gave none.
    fn bound_tied(&mut self, size: &Expression<usize>, others: &[Value]) -> OrEnd<()> {
        let limit = self.settings().max_length;
        for &position in size.names() {
            let value = self.other(position, others);
            if self.shape(position).is_none() && self.terms.bounds(value).max > LARGEST_TIED {
                self.assume(self.terms.ule(value, value.like(limit)))?;
                self.assumptions.insert(Assumption::Declared(format!(
                    "parameter {} is from 0 to {limit} (--length)",
                    position + 1
                )));
            }
        }
        Ok(())
    }

    fn other(&self, position: usize, others: &[Value]) -> Term {
        let (abi, _) = &self.image.program.function(self.settings().entry).ir.parameters[position];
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

    /// A witness that was found with a shortfall brings its own size.
    fn declared_string(&mut self, name: NameId, length: u64) -> OrEnd<Value> {
        let size = |shortfall: u64| length.saturating_sub(shortfall) + 1;
        let given = self.given.and_then(|witness| witness.size(self.terms.name(name)));
        let given = given.filter(|given| (size(super::MOST_SHORTFALL)..=size(0)).contains(given));
        self.declared_object(name, Term::long(given.unwrap_or(size(self.settings().shortfall))), vec![0])
    }

    fn declared_object(&mut self, name: NameId, size: Term, suffix: Vec<u8>) -> OrEnd<Value> {
        let base = self.next_input_address();
        let id =
            self.add_pointee(name, base, Some(size), |pointee| Pointee { suffix, route: vec![i64::MIN], ..pointee })?;
        Ok(Value::pointer(base, id))
    }

    /// The strings of `argv`, if the user gave or asked for any.
    fn command_line(&mut self) -> OrEnd<Option<Vec<Value>>> {
        let terms = self.terms;
        let (fixed, symbolic) = match (&self.settings().arguments, self.settings().symbolic_arguments) {
            (Some(arguments), _) => (arguments.clone(), Vec::new()),
            (None, Some(SymbolicArguments { least, most, length })) => {
                let count = self.named_scalar("n_args", 32);
                self.assume(terms.between(count, least.into(), most.into()))?;
                self.assumptions.insert(Assumption::Declared(format!(
                    "there are {least} to {most} arguments of at most {length} bytes (--sym-args)"
                )));
                (vec![b"program".to_vec()], vec![length; self.concretize(count)? as usize])
            }
            (None, None) => return Ok(None),
        };
        let mut strings = Vec::new();
        for bytes in fixed {
            let mut content = Content::from(Background::Zero);
            content.store_bytes(0, &bytes);
            strings.push(self.allocate(Storage::Input, Term::long(bytes.len() as u64 + 1), content)?);
        }
        for (number, length) in symbolic.into_iter().enumerate() {
            strings.push(self.declared_string(terms.intern_name(&format!("arg{number:02}")), length)?);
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
