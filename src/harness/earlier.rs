//! The calls that may have come before the entry's, and may have changed the globals that it meets.

use std::collections::BTreeMap;

use super::life::keep_advertised;
use super::{FUZZER_ENTRY, FUZZER_SETUP};
use crate::memory::ObjectId;
use crate::program::{Definition, Effects, Globals, Program};
use crate::source::description::TEST_SUFFIX;

/// Parts of the names of the functions through which a harness makes its own inputs.
const INPUT_MAKERS: [&str; 5] = ["_make_symbolic", "__VERIFIER_nondet_", "klee_range", "klee_int", "klee_choose"];

/// Whether it stands for a whole run of the program: `main`, a test, or a harness that makes its own inputs.
pub fn is_whole_run(program: &Program, function: u32) -> bool {
    let function = program.function(function);
    let makes_input = |id: &ObjectId| {
        let symbol = &program.symbols[id.0 as usize];
        matches!(symbol.definition, Definition::Missing) && INPUT_MAKERS.iter().any(|part| symbol.name.contains(part))
    };
    &*function.ir.name == "main"
        || function.ir.name.ends_with(TEST_SUFFIX)
        || program.reachable_from([function.symbol]).iter().any(makes_input)
}

/// The functions that a user of the program may call, the plainest first.
pub fn public_functions(program: &Program, skipped: &[u32]) -> Vec<u32> {
    let is_hooked = |number: &u32| {
        [".init_array", ".fini_array"].iter().any(|section| program.listed_in(0, section).contains(number))
    };
    let exported = program.own_functions(0).filter(|(_, function)| {
        let is_untyped_hare = program.sources.description(function.ir.span.file).module.is_some()
            && program.signature(&function.ir).is_none();
        function.ir.linkage.export && !is_untyped_hare && ![FUZZER_ENTRY, FUZZER_SETUP].contains(&&*function.ir.name)
    });
    let mut public = Vec::from_iter(exported.map(|(number, _)| number));
    public.retain(|number| !skipped.contains(number) && !is_hooked(number) && !is_whole_run(program, *number));
    keep_advertised(program, &mut public);
    public.sort_by_key(|&function| program.function(function).ir.parameters.len());
    public
}

/// Those of the `candidates` that may write a global which one of the `readers` reads, or which another such call does.
pub fn changers(effects: &BTreeMap<u32, Effects>, candidates: &[u32], readers: &[u32]) -> Vec<u32> {
    let reads_of = |functions: &[u32]| {
        Globals::from_iter(
            functions.iter().filter_map(|function| effects.get(function)).flat_map(|own| own.reads.clone()),
        )
    };
    let mut found = Vec::new();
    loop {
        let read = &reads_of(readers) | &reads_of(&found);
        let writers =
            Vec::from_iter(candidates.iter().copied().filter(|function| !effects[function].writes.is_disjoint(&read)));
        if writers == found {
            return found;
        }
        found = writers;
    }
}
