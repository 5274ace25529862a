//! Starts each call of a sequence, with the caller's objects and new inputs for the rest.

use triomphe::Arc;

use super::record::{Operand, Purpose, Sequence, Step, Task};
use crate::harness::{Extent, LayoutId, Passing, Product, Rule};
use crate::ir::AbiType;
use crate::machine::{Assumption, CallResult, FIRST_CHOICE, InputId, InputKind, Machine, OrEnd};
use crate::memory::{Background, Content, Storage, Value};
use crate::source::description::Role;
use crate::term::Term;

/// The most values of one size that are tried in turn.
const MOST_SIZES: u64 = 32;

impl Machine<'_> {
    pub(in crate::machine) fn has_sequence(&self) -> bool {
        let is_wanted =
            self.given.map_or(self.settings().inputs.changes.is_some(), |witness| witness.has(FIRST_CHOICE));
        is_wanted && self.harness().is_some()
    }

    pub(in crate::machine) fn start_sequence(&mut self) -> OrEnd<()> {
        let entry = Step::new(self.settings().entry, Purpose::Entry, Vec::new(), None);
        self.go_on(Sequence { agenda: vec![Task::Call(entry)], ..Sequence::default() }, None, None)?;
        self.initialize(self.settings().entry)
    }

    /// Goes on from the return of the outermost call. `checked` is its result, if it was the entry.
    pub fn continue_sequence(&mut self, result: &CallResult, checked: Option<Value>) -> OrEnd<()> {
        let mut sequence = Sequence::clone(self.state.world.sequence.as_ref().expect("there is a sequence"));
        let content = self.finish_step(&mut sequence, result)?;
        sequence.entry_result = sequence.entry_result.or(checked);
        let is_entry = sequence.steps.last().is_some_and(|step| step.purpose == Purpose::Entry);
        let aggregate =
            if let (CallResult::Aggregate(bytes), true) = (result, is_entry) { Some(bytes.clone()) } else { None };
        self.go_on(sequence, content, aggregate)
    }

    pub fn is_in_entry(&self) -> bool {
        self.state
            .world
            .sequence
            .as_ref()
            .and_then(|own| own.steps.last())
            .is_none_or(|step| step.purpose == Purpose::Entry)
    }

    /// `assigned` is a held struct's new content, and `aggregate` the entry's result.
    fn go_on(
        &mut self,
        mut sequence: Sequence,
        assigned: Option<(usize, Content)>,
        aggregate: Option<Content>,
    ) -> OrEnd<()> {
        let next = self.next_step(&mut sequence)?;
        let sizes = next.as_ref().map(|step| self.choose_sizes(step, sequence.steps.len() + 1)).transpose()?;
        let roots = Vec::from_iter(sequence.held.iter().map(|held| held.value).chain(sequence.results.clone()));
        if next.is_none() {
            self.check_departure(&roots)?;
        }
        self.mutated = true;
        if let Some((bytes, AbiType::Aggregate(own))) = aggregate.zip(self.image.entry().returns.as_ref()) {
            sequence.entry_result = Some(self.allocate(Storage::Input, Term::long(own.size), bytes)?);
        }
        let first = sequence.choices + 1 - sequence.new_choices.len() as u32;
        for (id, value) in (first..).map(InputId::Choice).zip(std::mem::take(&mut sequence.new_choices)) {
            self.register(
                id.clone(),
                self.next_name(&id),
                InputKind::Scalar { value: Term::constant(value, 32), is_float: false },
            );
        }
        let Some((mut step, sizes)) = next.zip(sizes) else {
            let result = sequence.entry_result;
            self.state.world_mut().sequence = Some(Arc::new(sequence));
            return self.depart(result, roots);
        };
        if !self.state.frames.is_empty() {
            self.leave();
        }
        for (held, content) in std::mem::take(&mut sequence.new_blocks) {
            let (size, _) = sequence.held[held].block.expect("it is a struct");
            sequence.held[held].value = self.allocate(Storage::Input, Term::long(size), content)?;
        }
        if let Some((held, content)) = assigned {
            *self.content_mut(sequence.held[held].value.origin().as_object().expect("it was allocated")) = content;
        }
        self.state.world_mut().sequence.get_or_insert_default();
        let values = self.operands(&mut sequence, &mut step, sizes)?;
        let function = step.function;
        sequence.steps.push(step);
        sequence.before = Some(self.state.memory.clone());
        self.state.world_mut().sequence = Some(Arc::new(sequence));
        self.enter_with(function, &values)
    }

    fn operand_id(&self, step: &Step, number: usize, position: usize) -> InputId {
        let function = &self.image.program.function(step.function).ir;
        let parameter = &function.temporaries[function.parameters[position].1.0 as usize].name;
        match step.purpose {
            Purpose::Entry => InputId::Parameter(position),
            _ => InputId::Unique(format!("{}@{number}:{parameter}", function.name).into()),
        }
    }

    /// Follows each small value of a size on a path of its own, which keeps the objects concrete.
    /// Repeated calls get their own number for each plain number, which tells their items apart.
    fn choose_sizes(&mut self, step: &Step, number: usize) -> OrEnd<Vec<Option<Term>>> {
        let (terms, parameters) = (self.terms, &self.image.program.function(step.function).ir.parameters);
        let (fields, mut sizes) =
            (&self.catalog().layout(LayoutId::Parameters(step.function)).fields, vec![None; parameters.len()]);
        let (most, is_open) =
            (self.settings().inputs.setup_length(), step.purpose != Purpose::Entry && self.given.is_none());
        for (position, (abi, _)) in parameters.iter().enumerate().filter(|_| is_open) {
            let is_here = |cell: crate::harness::Cell| cell.offset == 8 * position as u64;
            let is_size = fields.iter().any(|field| match &field.rule {
                Rule::Pointer(target) if let Extent::Counted { count, factor, .. } = target.extent => {
                    is_here(count) || factor.is_some_and(is_here)
                }
                rule => matches!(rule, Rule::Size) && is_here(field.at),
            });
            let is_subject =
                self.catalog().roles(step.function).subjects.iter().any(|own| own.positions.contains(&position));
            let (width, is_repeated) = (abi.class().bits(), self.repeats() && step.purpose == Purpose::Change);
            let open = self.scalar_term(self.next_name(&self.operand_id(step, number, position)), width);
            sizes[position] = match () {
                _ if is_subject || abi.class().is_float() => None,
                // Long inputs are wanted for their length.
                _ if is_size && (is_repeated || most > MOST_SIZES) => Some(open.like(most)),
                _ if is_size => {
                    self.assume(terms.ule(open, open.like(most)))?;
                    Some(open.like(self.concretize(open)?))
                }
                _ => (is_repeated && !fields.iter().any(|field| is_here(field.at))).then(|| open.like(number as u64)),
            };
        }
        Ok(sizes)
    }

    /// Fills in the step's operands, and gives their values.
    fn operands(&mut self, sequence: &mut Sequence, step: &mut Step, sizes: Vec<Option<Term>>) -> OrEnd<Vec<Value>> {
        let (parameters, number) =
            (&self.image.program.function(step.function).ir.parameters, sequence.steps.len() + 1);
        let mut ready: Vec<Option<(Operand, Value)>> = vec![None; parameters.len()];
        for (subject, held) in self.catalog().roles(step.function).subjects.iter().zip(&step.subjects) {
            for (offset, &position) in (0..).step_by(8).zip(&subject.positions) {
                let (abi, _) = &parameters[position];
                ready[position] = Some(match held.map(|held| (held, sequence.held[held].value)) {
                    None => (Operand::Null, Value::ZERO),
                    Some((held, address))
                        if subject.passing == Passing::Value && !matches!(abi, AbiType::Aggregate(_)) =>
                    {
                        let bytes = self.aggregate_bytes(address, subject.size)?.load(
                            self.terms,
                            offset,
                            abi.class().bits() / 8,
                        );
                        (Operand::Piece(held, offset), bytes.unwrap_or(Value::UNDEFINED))
                    }
                    Some((held, address)) => (Operand::Held(held), address),
                });
            }
        }
        match (step.purpose, step.makes) {
            (Purpose::Make(Product::Filled { position, .. }), Some(made)) => {
                ready[position] = Some((Operand::Held(made), sequence.held[made].value))
            }
            (Purpose::Make(Product::Stored { position }), Some(made)) => {
                sequence.held[made].value = self.allocate(Storage::Input, Term::long(8), Background::Zero.into())?;
                ready[position] = Some((Operand::Output(made), sequence.held[made].value));
            }
            _ => {}
        }
        let ids = Vec::from_iter((0..parameters.len()).map(|position| self.operand_id(step, number, position)));
        let names = Vec::from_iter(ids.iter().map(|id| self.next_name(id)));
        let given = Vec::from_iter(ready.iter().map(|own| own.as_ref().map(|&(_, value)| value)));
        let values = if step.purpose == Purpose::Entry {
            self.entry_arguments(given)?;
            self.state.world.arguments.clone()
        } else {
            let (first, mut values) = (self.state.world.inputs.len(), Vec::new());
            for (position, (id, (abi, _))) in ids.into_iter().zip(parameters).enumerate() {
                values.push(match (given[position], sizes[position], abi) {
                    (Some(value), ..) => value,
                    (_, _, AbiType::Aggregate(own)) => self.declared_object(id, Term::long(own.size), Vec::new())?,
                    (_, Some(value), _) => {
                        self.register(id, names[position], InputKind::Scalar { value, is_float: false });
                        value.into()
                    }
                    _ => self.fresh_value(id, abi.class())?,
                });
            }
            let open = Vec::from_iter(names.iter().zip(&given).map(|(&name, given)| given.is_none().then_some(name)));
            self.describe_values(
                LayoutId::Parameters(step.function),
                &values,
                &open,
                first,
                self.settings().inputs.setup_length(),
            )?;
            if self.image.program.role(&self.image.program.function(step.function).ir) == Role::StandIn {
                let most = self.settings().inputs.max_length;
                self.note(Assumption::Length(most));
                self.bound_slice(values[0], 0, most)?;
            }
            values
        };
        let input = |position: usize| Operand::Input(self.terms.name(names[position]).clone(), values[position]);
        step.operands = ready
            .into_iter()
            .enumerate()
            .map(|(position, own)| own.map_or_else(|| input(position), |(own, _)| own))
            .collect();
        Ok(values)
    }
}
