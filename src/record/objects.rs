//! The memory that a fault is about.

use serde::{Deserialize, Serialize};

use super::Location;
use crate::inputs::{self, End, Inputs};
use crate::machine::{Image, Machine};
use crate::memory::{ObjectId, Site, Storage};
use crate::solver::Model;
use crate::source::description::Variable;

/// A variable or a block of memory.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Object {
    /// `global`, `stack`, `heap` or `input`.
    pub storage: String,
    /// For a global, an input, or a local that the source names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// In bytes; an input of undeclared size has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// For the stack and the heap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allocated: Option<Location>,
    /// Where it was freed, or its function returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub released: Option<Location>,
}

impl Object {
    pub(super) fn new(machine: &Machine, id: ObjectId) -> Option<Object> {
        let image = machine.image;
        let object = machine.state.memory.get(&image.globals, id)?;
        let input = machine.state.get::<Inputs>().input_at(id).map(|(input, _)| input);
        let (storage, name) = match object.storage {
            Storage::Global => ("global", image.program.symbol(id).map(|symbol| symbol.name.to_string())),
            Storage::Input => ("input", input.map(|input| machine.terms.name(input.name).to_string())),
            Storage::Stack => ("stack", variable_at(image, object.allocated).map(|own| own.name.clone())),
            Storage::Heap => ("heap", None),
            Storage::Library => ("library", None),
        };
        let declared = input.filter(|input| input.pointee().is_some_and(|own| own.end != End::None));
        let declared = declared.map(|input| inputs::extent_of(machine, input, &Model::default()).end as u64);
        let was_allocated = matches!(object.storage, Storage::Stack | Storage::Heap);
        Some(Object {
            storage: storage.into(),
            name,
            size: object.size.and_then(|size| size.value()).or(declared),
            allocated: was_allocated.then(|| birthplace(image, object.allocated)),
            released: object.released.map(|site| Location::new(image, site)),
        })
    }
}

/// harec gives no line for a slot, so that of its variable stands in.
fn birthplace(image: &Image, site: Site) -> Location {
    let mut location = Location::new(image, site);
    if let (Some(source), Some(variable), None) =
        (&mut location.source, variable_at(image, site), image.detail(site).source)
    {
        (source.line, source.column) = (source.line.max(variable.line), None);
    }
    location
}

/// The variable whose stack slot an instruction makes.
pub fn variable_at(image: &Image, site: Site) -> Option<&Variable> {
    let function = &image.program.function(site.function).ir;
    let (signature, made) = (image.program.signature(function)?.0, image.program.sources.text(image.detail(site).span));
    let slot = made.strip_prefix('%')?.split(' ').next()?;
    signature.parameters.iter().chain(&signature.locals).find(|variable| variable.slot == slot)
}
