//! What a summary keeps of one path.

use std::ops::Range;
use std::sync::Arc;

use crate::inputs::{self, InputKind, Inputs};
use crate::ir::AbiType;
use crate::machine::Machine;
use crate::memory::{Background, Content, Object, ObjectId, Site, Storage};
use crate::outcome::{Ending, FaultKind};
use crate::record::Outcome;
use crate::term::{Term, TermSet};

pub struct Case {
    pub constraints: Vec<Term>,
    /// `None` for a return.
    pub end: Option<End>,
    /// The result or the exit status.
    pub value: Option<Term>,
    /// The objects that outlive a return.
    pub objects: Vec<Outliving>,
    /// The free scalar inputs, each with whether it is a float.
    pub scalars: Vec<(Term, bool)>,
    /// Of all inputs.
    pub names: Vec<Arc<str>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct End {
    pub outcome: Outcome,
    pub fault: Option<FaultKind>,
    pub site: Site,
}

pub struct Outliving {
    pub name: String,
    pub extent: Range<i64>,
    pub before: Content,
    pub after: Content,
}

impl Case {
    /// `None` for a path that was not followed to its end.
    pub fn new(machine: &Machine, ending: &Ending) -> Option<Case> {
        let (terms, inputs) = (machine.terms, &machine.state.get::<Inputs>().list);
        let stop = |outcome: Outcome| Some(End { outcome, fault: None, site: machine.site() });
        let (mut value, mut objects) = (None, Vec::new());
        let end = match ending {
            Ending::Gap(_) | Ending::Excluded => return None,
            Ending::Halt => stop(Outcome::Halt),
            Ending::Fault(fault) => Some(End { outcome: Outcome::Fault, fault: Some(fault.kind), site: fault.site }),
            Ending::Exit(status) => {
                value = Some(*status);
                stop(Outcome::Exit)
            }
            Ending::Return(result) => {
                let mut aggregate = None;
                match (&machine.image.entry().returns, result) {
                    (Some(AbiType::Aggregate(_)), Some(result)) => aggregate = result.origin().as_object(),
                    (Some(AbiType::SubWord { bits, .. }), Some(result)) => value = Some(result.term(terms, *bits)),
                    (Some(abi), Some(result)) => value = Some(result.term(terms, abi.class().bits())),
                    _ => {}
                }
                let touched = machine.state.memory.touched().into_iter();
                objects.extend(touched.filter_map(|(id, object)| outliving(machine, id, object, aggregate)));
                None
            }
        };
        // Where a pointer input's object lies is the machine's choice, and no condition on the caller.
        let pointees = inputs.iter().filter_map(|input| input.pointee());
        let placed: TermSet =
            pointees.filter_map(|pointee| Some(terms.equals(pointee.pointer?, pointee.base))).collect();
        let mut constraints = machine.state.path.constraints();
        if !placed.is_empty() {
            for constraint in &mut constraints {
                *constraint = terms.substitute(*constraint, |node| placed.contains(&node).then_some(Term::TRUE));
            }
            constraints.retain(|&constraint| constraint != Term::TRUE);
        }
        let scalars = inputs.iter().filter_map(|input| match input.kind {
            InputKind::Scalar { value, is_float } => terms.variable(value).map(|_| (value, is_float)),
            _ => None,
        });
        let names = inputs.iter().map(|input| terms.name(input.name).clone()).collect();
        Some(Case { constraints, end, value, objects, scalars: scalars.collect(), names })
    }
}

fn outliving(machine: &Machine, id: ObjectId, object: &Object, result: Option<ObjectId>) -> Option<Outliving> {
    let (terms, image) = (machine.terms, machine.image);
    let (name, before) = match object.storage {
        _ if object.released.is_some() => return None,
        _ if Some(id) == result => ("result".into(), Background::Undefined.into()),
        Storage::Stack | Storage::Library => return None,
        Storage::Heap => (format!("*{:#x}", object.base), Background::Undefined.into()),
        Storage::Global => {
            let symbol = image.program.symbol(id).filter(|symbol| !symbol.built_in)?;
            (format!("${}", symbol.name), image.globals[id.0 as usize].content.clone())
        }
        Storage::Input => machine.state.get::<Inputs>().list.iter().find_map(|input| {
            let pointee = input.pointee().filter(|pointee| pointee.object == id)?;
            Some((terms.name(input.name).to_string(), inputs::initial_object(machine, input.name, pointee).content))
        })?,
    };
    let extent = match object.size {
        Some(size) => 0..terms.bounds(size).max.min(i64::MAX as u64) as i64,
        None => inputs::greatest_reach(machine, object.base),
    };
    Some(Outliving { name, extent, before, after: object.content.clone() })
}
