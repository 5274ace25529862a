//! What the text of a program says of its functions, and which of them get a contract.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::withheld::Folds;
use crate::ir::AbiType;
use crate::machine::{Image, State};
use crate::memory::Site;

#[derive(Clone, Copy)]
struct Traits {
    /// The length of the longest chain of calls from it.
    height: u32,
    has_loop: bool,
    is_recursive: bool,
}

#[derive(Default)]
pub struct Callees {
    traits: FxHashMap<u32, Traits>,
    /// How many places call each function.
    calls: Option<FxHashMap<u32, u32>>,
    inner_loops: FxHashMap<Site, bool>,
    /// Those that are called once, and would make the paths of their caller too long to reason about.
    pub large: FxHashSet<u32>,
}

fn callees_in(image: &Image, function: u32, positions: Range<u32>) -> Vec<u32> {
    positions.filter_map(|pc| image.function_at(image.code(function).callee(pc)?)).collect()
}

fn all_callees(image: &Image, function: u32) -> Vec<u32> {
    callees_in(image, function, 0..image.code(function).instructions.len() as u32)
}

impl Callees {
    fn traits(&mut self, image: &Image, function: u32) -> Traits {
        if let Some(&known) = self.traits.get(&function) {
            return known;
        }
        // A call that comes back here finds this.
        self.traits.insert(function, Traits { height: 0, has_loop: true, is_recursive: true });
        let has_loop = image.code(function).blocks.iter().any(|block| block.loop_end > 0);
        let mut own = Traits { height: 0, has_loop, is_recursive: false };
        for inner in Vec::from_iter(all_callees(image, function).into_iter().map(|callee| self.traits(image, callee))) {
            own = Traits {
                height: own.height.max(inner.height + 1),
                has_loop: own.has_loop || inner.has_loop,
                is_recursive: own.is_recursive || inner.is_recursive,
            };
        }
        self.traits.insert(function, own);
        own
    }

    pub fn height(&mut self, image: &Image, function: u32) -> u32 {
        self.traits(image, function).height
    }

    /// Whether the loop with this head has another inside it, or calls a function that has one.
    pub fn has_inner_loop(&mut self, image: &Image, head: Site) -> bool {
        if let Some(&known) = self.inner_loops.get(&head) {
            return known;
        }
        let code = image.code(head.function);
        let body = head.pc..code.block_at(head.pc).loop_end;
        let is_nested =
            code.blocks.iter().any(|block| block.loop_end > 0 && block.start != head.pc && body.contains(&block.start));
        let found = is_nested
            || callees_in(image, head.function, body).into_iter().any(|callee| self.traits(image, callee).has_loop);
        *self.inner_loops.entry(head).or_insert(found)
    }

    /// Whether the function that the state has just entered is worth running once for all its calls, and can be.
    pub fn deserves_contract(&mut self, image: &Image, state: &State) -> bool {
        let [.., caller, frame] = state.frames[..] else { return false };
        let function = image.program.function(frame.function);
        let is_plain = !function.built_in
            && !function.ir.variadic
            && !function
                .ir
                .parameters
                .iter()
                .map(|(abi, _)| abi)
                .chain(&function.ir.returns)
                .any(AbiType::is_aggregate);
        let is_named = image.code(caller.function).callee(caller.pc) == Some(function.symbol);
        let traits = self.traits(image, frame.function);
        if !is_plain
            || !is_named
            || frame.interrupts
            || !traits.has_loop
            || traits.is_recursive
            || !state.get::<Folds>().is_empty()
        {
            return false;
        }
        let calls = self.calls.get_or_insert_with(|| {
            let mut calls = FxHashMap::default();
            let reached = image.program.reachable_from([image.program.function(image.settings.entry).symbol]);
            for caller in reached.into_iter().filter_map(|id| image.function_at(id)) {
                all_callees(image, caller).into_iter().for_each(|callee| *calls.entry(callee).or_default() += 1);
            }
            calls
        });
        calls.get(&frame.function) > Some(&1) || self.large.contains(&frame.function)
    }
}
