//! Models that a user of the library writes. [`Call`] hides the rule that forks come before changes.

use std::sync::Arc;

use crate::analysis::Options;
use crate::expression::{Expression, Scope};
use crate::inputs::{self, Inputs};
use crate::machine::{Intent, Machine, Passed, Place, Returned};
use crate::memory::Value;
use crate::outcome::{Assumption, Ending, FaultKind, OrEnd};
use crate::term::{NameId, Term};

/// One call of a modelled function. A method that gives [`Ended`] has ended this path, and the
/// model must pass that on.
pub struct Call<'c, 'm> {
    machine: &'c mut Machine<'m>,
    arguments: &'c [Passed],
    scope: Arc<Scope>,
    unknowns: Vec<NameId>,
    stores: Vec<(Place, Term)>,
}

/// The path ends in this call, by a fault or an assumption.
#[derive(Debug)]
pub struct Ended(Box<Ending>);

impl Options {
    /// Stands a model in for a function, whether or not it has a body. The model gives the result,
    /// if there is one. It is run again for each path that it splits off, so it must depend on its
    /// [`Call`] alone. The report lists it as an assumption.
    ///
    /// ```
    /// use qsym::{Operator, Options, Program, Verdict};
    ///
    /// let program = Program::parse("scale.qbe", "
    ///     function w $scale() {
    ///     @start
    ///         %level =w call $sensor()
    ///         %step =w div 100, %level
    ///         ret %step
    ///     }")?;
    /// let mut options = Options::default();
    /// options.add_model("sensor", |call| {
    ///     let level = call.unknown("level", 32);
    ///     call.assume(&level.constant(0).apply(Operator::SignedLess, &level))?;
    ///     Ok(Some(level))
    /// });
    /// assert_eq!(program.check("scale", &options)?.verdict, Verdict::Verified);
    /// # Ok::<(), qsym::Error>(())
    /// ```
    pub fn add_model(
        &mut self,
        function: &str,
        model: impl Fn(&mut Call) -> Result<Option<Expression>, Ended> + Send + Sync + 'static,
    ) {
        let assumption = Assumption::Declared(format!("`{function}` behaves as its model does"));
        let run = move |machine: &mut Machine, arguments: &[Passed]| {
            machine.note(assumption.clone());
            let scope = Arc::new(Scope { arena: machine.terms.arena().clone(), short_names: Vec::new() });
            let earlier_forks = machine.forks.len();
            let mut call = Call { machine, arguments, scope, unknowns: Vec::new(), stores: Vec::new() };
            let result = model(&mut call);
            call.finish(result, earlier_forks)
        };
        self.models.0.push((function.trim_start_matches('$').into(), Arc::new(run)));
    }
}

impl Call<'_, '_> {
    /// An argument, from 0, as wide as it was passed. One that is missing or uninitialized is a fault.
    pub fn argument(&mut self, position: usize) -> Result<Expression, Ended> {
        let class = self.arguments.get(position).map_or(crate::ir::Class::Long, |argument| argument.class);
        let term = self.machine.defined(self.value(position), class.bits(), "an argument of a model").map_err(Ended)?;
        Ok(self.scope.expression(term, class.is_float()))
    }

    /// A new input of 8, 16, 32 or 64 bits: the least of those that is at least `width`.
    pub fn unknown(&mut self, name: &str, width: u8) -> Expression {
        let term = inputs::fresh(self.machine, name, width.clamp(8, 64).next_power_of_two(), false);
        self.unknowns.extend(self.machine.state.get::<Inputs>().list.last().map(|input| input.name));
        self.machine.allow_forks();
        self.scope.expression(term, false)
    }

    /// Goes on only where the condition is not zero.
    pub fn assume(&mut self, condition: &Expression) -> Result<(), Ended> {
        self.machine.assume(self.holds(condition)).map_err(Ended)
    }

    /// Reports an assertion fault where the condition can be zero, and goes on elsewhere.
    pub fn require(&mut self, condition: &Expression, message: &str) -> Result<(), Ended> {
        self.machine
            .require(self.holds(condition), |machine| machine.fault(FaultKind::Assertion, message))
            .map_err(Ended)
    }

    /// Reads from 1 to 8 bytes at an offset from a pointer argument, with every check.
    pub fn load(&mut self, position: usize, offset: i64, bytes: u8) -> Result<Expression, Ended> {
        let bytes = bytes.clamp(1, 8);
        let value = self.machine.load(self.address(position, offset), bytes).map_err(Ended)?;
        let term = self.machine.defined(value, bytes * 8, "a value that a model reads").map_err(Ended)?;
        Ok(self.scope.expression(term, false))
    }

    /// Writes at an offset from a pointer argument, with every check, once the model has returned.
    pub fn store(&mut self, position: usize, offset: i64, value: &Expression) -> Result<(), Ended> {
        let (terms, bytes) = (self.machine.terms, value.width().div_ceil(8));
        let place = self.machine.locate(self.address(position, offset), bytes.into(), Intent::Write).map_err(Ended)?;
        self.stores.push((place, terms.zext(value.term_in(terms), bytes * 8)));
        Ok(())
    }

    fn value(&self, position: usize) -> Value {
        self.arguments.get(position).map_or(Value::UNDEFINED, |argument| argument.value)
    }

    fn address(&self, position: usize, offset: i64) -> Value {
        self.value(position).offset_by(self.machine.terms, Term::long(offset as u64))
    }

    fn holds(&self, condition: &Expression) -> Term {
        self.machine.terms.nonzero(condition.term_in(self.machine.terms))
    }

    fn finish(self, result: Result<Option<Expression>, Ended>, earlier_forks: usize) -> OrEnd<Returned> {
        let Call { machine, unknowns, stores, .. } = self;
        // A copy runs the model again, and must then make the same inputs under the same names.
        for copy in &mut machine.forks[earlier_forks..] {
            let list = &mut copy.get_mut::<Inputs>().list;
            *list = list.iter().filter(|input| !unknowns.contains(&input.name)).cloned().collect();
        }
        let result = result.map_err(|ended| ended.0)?;
        for (place, term) in stores {
            machine.write(place, 0, term.width() / 8, term.into())?;
        }
        let value = result.map(|result| machine.terms.zext(result.term_in(machine.terms), 64));
        Ok(value.map_or(Returned::Nothing, |value| Returned::Value(value.into())))
    }
}
