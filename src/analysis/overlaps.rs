//! Compares two functions again, on pointer parameters that overlap.
//!
//! Until a function uses a byte that it has written through another pointer, it does as it would if the
//! two were apart. So the run with separate objects has shown at which distances an overlap can matter.

use std::sync::Arc;

use super::proof;
use super::stage::Stages;
use crate::explore::Explored;
use crate::inputs::{InputRules, Surroundings};

/// Follows the run with separate objects, and adds to it.
pub fn explore(stages: &mut Stages, found: &mut Explored) {
    let (program, mut settings) = (&stages.image().program, stages.image().settings.clone());
    let Some(Surroundings { variables, is_fresh, .. }) = settings.room::<InputRules>().surroundings.as_deref().cloned()
    else {
        return;
    };
    let footprints = std::mem::take(&mut found.footprints);
    let meets_another = footprints.len() > 1 && footprints.values().any(|own| own.is_written);
    let meets_global = !footprints.is_empty() && variables.iter().any(|&id| program.is_exported(id));
    if (meets_another || meets_global) && found.report.faults.is_empty() && found.cut_by.is_none() {
        let surroundings = Some(Arc::new(Surroundings { variables, is_fresh, footprints }));
        settings = settings.clone().with_room(InputRules { surroundings, ..settings.room::<InputRules>().clone() });
        stages.observer.carry_over();
        // It takes the paths of the first run too.
        (found.report.paths, found.report.invariants) = Default::default();
        found.absorb(proof::explore_or_prove(stages, &stages.options.executable(program, settings)));
    }
}
