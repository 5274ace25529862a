//! Well-typed programs from a seed. Each ends, and does the same natively and in qsym on every input
//! that has no fault.

mod calls;
mod control;
mod memory;
mod values;

use fastrand::Rng;

use crate::il::Class::{self, D, L, S, W};
use crate::il::{Abi, BUFFER_BYTES, Block, Data, Function, Instruction, Jump, Operand, Program, Temp, mask};
use calls::Signature;
use memory::Pointer;
pub use values::edge;

const STATE_BYTES: u64 = 48;
const TABLE_BYTES: u64 = 320;
const STATE: Operand = Operand::Data(0);
const TABLE: Operand = Operand::Data(1);

type Statement = fn(&mut Generator);

/// Each program has only some features, so that those it has meet each other often.
#[derive(Clone, Copy)]
struct Features {
    floats: bool,
    memory: bool,
    heap: bool,
    calls: bool,
    loops: bool,
    /// Whether loops are common, and run as often as an input says.
    long_loops: bool,
    faults: bool,
    effects: bool,
    /// Whether the inputs are too wide to enumerate, so that the arithmetic must suit a solver.
    wide: bool,
}

/// What the current block may use.
#[derive(Clone, Default)]
struct Scope {
    values: Vec<(Class, Operand)>,
    /// Temporaries that are assigned more than once, as harec makes them.
    variables: Vec<(Class, Temp)>,
    /// Stack slots of one width, as cproc makes them.
    slots: Vec<(u64, Operand)>,
    pointers: Vec<Pointer>,
}

struct Generator {
    random: Rng,
    features: Features,
    functions: Vec<Function>,
    signatures: Vec<Signature>,
    temps: usize,
    blocks: Vec<Block>,
    current: usize,
    returns: Abi,
    scope: Scope,
    /// How many more statements the function may have.
    budget: u32,
    depth: u32,
}

pub fn generate(seed: u64) -> Program {
    program(seed, false)
}

/// A small program on 8 bits of input.
pub fn with_long_loops(seed: u64) -> Program {
    program(seed, true)
}

fn program(seed: u64, long_loops: bool) -> Program {
    let mut random = Rng::with_seed(seed);
    let widths = match seed % 32 {
        _ if long_loops => [[8, 0], [0, 8], [4, 4], [5, 3]][random.usize(..4)],
        31 => [[16, 0], [8, 8]][random.usize(..2)],
        _ if seed % 4 == 2 => [32, 64],
        _ => [[8, 0], [0, 8], [4, 4], [5, 3]][random.usize(..4)],
    };
    let wide = widths[0] == 32;
    let mut has = |percent: u32| random.u32(..100) < percent;
    let memory = has(65);
    let features = Features {
        floats: !wide && !long_loops && has(35),
        memory,
        heap: memory && has(30),
        calls: has(50),
        loops: has(50) || long_loops,
        long_loops,
        faults: has(45),
        effects: has(20),
        wide,
    };
    let mut data =
        |size: u64, is_read_only: bool| Data { bytes: (0..size).map(|_| random.u8(..)).collect(), is_read_only };
    let data = vec![data(STATE_BYTES, false), data(TABLE_BYTES, true)];
    let mut generator = Generator {
        random,
        features,
        functions: Vec::new(),
        signatures: Vec::new(),
        temps: 0,
        blocks: Vec::new(),
        current: 0,
        returns: Abi::Base(L),
        scope: Scope::default(),
        budget: 0,
        depth: 0,
    };
    generator.helpers();
    generator.entry(widths);
    Program { seed, widths, data, functions: generator.functions, temps: generator.temps }
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    /// Whether to risk a fault here.
    fn dares(&mut self, percent: u32) -> bool {
        self.features.faults && self.chance(percent)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn class(&mut self) -> Class {
        self.pick(if self.features.floats { &[W, L, S, D] } else { &[W, L] })
    }

    fn temp(&mut self) -> Temp {
        self.temps += 1;
        Temp(self.temps - 1)
    }

    fn emit(&mut self, instruction: Instruction) {
        self.blocks[self.current].instructions.push(instruction);
    }

    fn block(&mut self) -> usize {
        self.blocks.push(Block { phis: Vec::new(), instructions: Vec::new(), jump: Jump::Halt });
        self.blocks.len() - 1
    }

    fn jump(&mut self, jump: Jump) {
        self.blocks[self.current].jump = jump;
    }

    fn begin_function(&mut self, returns: Abi, budget: u32) {
        let pointers = vec![
            Pointer::fixed(STATE, STATE_BYTES),
            Pointer { is_writable: false, ..Pointer::fixed(TABLE, TABLE_BYTES) },
        ];
        (self.returns, self.budget, self.scope) = (returns, budget, Scope { pointers, ..Scope::default() });
        self.current = self.block();
    }

    fn end_function(&mut self, env: Option<Temp>, parameters: Vec<(Abi, Temp)>, is_variadic: bool) {
        while self.budget > 0 {
            self.statement();
        }
        self.ret();
        let blocks = std::mem::take(&mut self.blocks);
        self.functions.push(Function { returns: self.returns, env, parameters, is_variadic, blocks });
    }

    fn entry(&mut self, widths: [u32; 2]) {
        let budget = self.random.u32(4..if self.features.wide || self.features.long_loops { 16 } else { 32 });
        self.begin_function(Abi::Base(L), budget);
        let parameters = [W, L, L].map(|class| (Abi::Base(class), self.temp()));
        for ((class, width), (_, temp)) in [W, L].into_iter().zip(widths).zip(parameters) {
            let input = self.compute("and", class, [Operand::Temp(temp), Operand::Bits(mask(width))]);
            self.scope.values.extend((width > 0).then_some((class, input)));
        }
        self.spread_inputs();
        let buffer = Pointer::fixed(Operand::Temp(parameters[2].1), BUFFER_BYTES);
        self.fill(&buffer);
        self.scope.pointers.push(buffer);
        if self.features.long_loops {
            self.statements(3);
            self.repetition();
        }
        self.end_function(None, parameters.into(), false);
    }

    fn statements(&mut self, most: u32) {
        for _ in 0..self.random.u32(..=most).min(self.budget) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let Features { memory, heap, calls, loops, faults, effects, .. } = self.features;
        let nests = self.depth < 3;
        let choices: [(u32, bool, Statement); 16] = [
            (30, true, Generator::operation),
            (6, true, Generator::variable),
            (6, true, Generator::slot),
            (14, nests, Generator::conditional),
            (6, loops && self.depth < 2, Generator::repetition),
            (2, faults || effects, Generator::early_end),
            (2, effects, Generator::print),
            (9, calls && !self.signatures.is_empty(), Generator::call),
            (12, memory, Generator::load),
            (12, memory, Generator::store),
            (4, memory, Generator::array),
            (5, memory, Generator::bulk_write),
            (2, memory, Generator::pointer_table),
            (1, memory, Generator::pointer_difference),
            (2, memory && faults, Generator::partly_written),
            (4, heap && nests, Generator::heap_block),
        ];
        let weighted = choices.iter().filter(|(_, is_on, _)| *is_on);
        let weighted: Vec<_> =
            weighted.flat_map(|&(weight, _, make)| std::iter::repeat_n(make, weight as usize)).collect();
        self.pick(&weighted)(self);
    }
}
