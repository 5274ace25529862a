//! A plain interpreter of generated programs. It is the oracle for brute force, and is itself
//! checked against native code.

use crate::il::{AGGREGATES, Abi, BUFFER_BYTES, Call, Input, Instruction, Jump, Operand, Program, mask};
use crate::opcodes::signed;

/// An address is an object's number above an offset, and generated offsets are far too small to
/// reach the next object.
const OFFSET_BITS: u32 = 32;
const FUNCTIONS: u64 = 1 << 60;

/// A function, a block, and an instruction or the jump after them.
pub type Site = (usize, usize, usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ending {
    Return(u64),
    Exit(u8),
    Halt,
    Fault(&'static str, Site),
}

/// What sets one path apart from the others.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Route {
    /// Functions and blocks.
    pub blocks: Vec<(usize, usize)>,
    /// The object of each access, since a choice between pointers forks with no branch.
    objects: Vec<u64>,
    fault: Option<(&'static str, Site)>,
}

pub struct Run {
    pub ending: Ending,
    pub route: Route,
    /// Where the first block that was not freed on return came from.
    pub leak: Option<Site>,
    pub output: Vec<u8>,
    /// The writable data and the buffer.
    pub memory: Vec<Option<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Global,
    ReadOnly,
    Stack,
    Heap(Site),
}

struct Object {
    bytes: Vec<Option<u8>>,
    storage: Storage,
    is_live: bool,
}

#[derive(Default)]
struct Frame {
    /// `None` is undefined, and only a branch is ever given that.
    temps: Vec<Option<u64>>,
    objects: Vec<u64>,
    surplus: Vec<u64>,
}

struct Machine<'p> {
    program: &'p Program,
    objects: Vec<Object>,
    route: Route,
    output: Vec<u8>,
    site: Site,
}

type Step<T> = Result<T, Ending>;

pub fn run(program: &Program, [a, b]: Input) -> Run {
    let mut machine =
        Machine { program, objects: Vec::new(), route: Route::default(), output: Vec::new(), site: (0, 0, 0) };
    for data in &program.data {
        let storage = if data.is_read_only { Storage::ReadOnly } else { Storage::Global };
        machine.allocate(data.bytes.iter().copied().map(Some).collect(), storage);
    }
    let buffer = machine.allocate(vec![None; BUFFER_BYTES as usize], Storage::Global);
    let ending = machine.enter(program.entry(), &[a, b, buffer], 0).map_or_else(|ending| ending, Ending::Return);
    let Machine { objects, mut route, output, .. } = machine;
    if let Ending::Fault(kind, site) = ending {
        route.fault = Some((kind, site));
    }
    let leak = objects.iter().find_map(|object| match (object.storage, ending) {
        (Storage::Heap(site), Ending::Return(_)) if object.is_live => Some(site),
        _ => None,
    });
    let visible = objects.into_iter().filter(|object| object.storage == Storage::Global);
    Run { ending, route, leak, output, memory: visible.flat_map(|object| object.bytes).collect() }
}

impl Run {
    /// The kind and place of the fault, a leak included.
    pub fn fault(&self) -> Option<(&'static str, Site)> {
        self.route.fault.or(self.leak.map(|site| ("leak", site)))
    }

    /// The `outcome`, `fault` and `result` of a JSON record.
    pub fn outcome(&self) -> (&'static str, Option<&'static str>, Option<u64>) {
        match (self.fault(), self.ending) {
            (Some((kind, _)), _) => ("fault", Some(kind), None),
            (_, Ending::Return(result)) => ("return", None, Some(result)),
            (_, Ending::Exit(status)) => ("exit", None, Some(status.into())),
            _ => ("halt", None, None),
        }
    }
}

fn address_of(object: usize) -> u64 {
    (object as u64 + 1) << OFFSET_BITS
}

impl Frame {
    fn read(&self, operand: &Operand) -> Option<u64> {
        Some(match *operand {
            Operand::Temp(temp) => self.temps[temp.0]?,
            Operand::Bits(bits) => bits,
            Operand::Single(value) => value.to_bits().into(),
            Operand::Double(value) => value.to_bits(),
            Operand::Function(number) => FUNCTIONS + number as u64,
            Operand::Data(number) => address_of(number),
            Operand::Library(name) => panic!("`{name}` is only ever called"),
        })
    }

    fn value(&self, operand: &Operand) -> u64 {
        self.read(operand).expect("the generator uses an undefined value only in a branch")
    }
}

impl Machine<'_> {
    fn fault<T>(&self, kind: &'static str) -> Step<T> {
        Err(Ending::Fault(kind, self.site))
    }

    fn allocate(&mut self, bytes: Vec<Option<u8>>, storage: Storage) -> u64 {
        self.objects.push(Object { bytes, storage, is_live: true });
        address_of(self.objects.len() - 1)
    }

    fn allocate_local(&mut self, frame: &mut Frame, bytes: Vec<Option<u8>>) -> u64 {
        let address = self.allocate(bytes, Storage::Stack);
        frame.objects.push(address);
        address
    }

    /// The object's position and the offset in it; `None` near null.
    fn locate(&mut self, address: u64) -> Option<(usize, i64)> {
        let number = address.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS;
        self.route.objects.push(number);
        Some((number.checked_sub(1)? as usize, signed(address, OFFSET_BITS)))
    }

    fn access(&mut self, address: u64, length: u64, writes: bool) -> Step<&mut [Option<u8>]> {
        let located = self.locate(address);
        if length == 0 {
            return Ok(&mut []);
        }
        let Some((number, offset)) = located else { return self.fault("null-dereference") };
        let object = &self.objects[number];
        match object.storage {
            Storage::Stack if !object.is_live => self.fault("use-after-return"),
            _ if !object.is_live => self.fault("use-after-free"),
            Storage::ReadOnly if writes => self.fault("read-only-write"),
            _ if offset < 0 || offset as u64 + length > object.bytes.len() as u64 => self.fault("out-of-bounds"),
            _ => Ok(&mut self.objects[number].bytes[offset as usize..][..length as usize]),
        }
    }

    fn read(&mut self, address: u64, length: u64) -> Step<Vec<Option<u8>>> {
        Ok(self.access(address, length, false)?.to_vec())
    }

    fn copy(&mut self, target: u64, source: u64, length: u64) -> Step<u64> {
        let bytes = self.read(source, length)?;
        self.access(target, length, true)?.copy_from_slice(&bytes);
        Ok(target)
    }

    /// An aggregate's result is the address of a copy that the caller must take over.
    fn enter(&mut self, number: usize, arguments: &[u64], env: u64) -> Step<u64> {
        let function = &self.program.functions[number];
        let mut frame = Frame { temps: vec![None; self.program.temps], ..Frame::default() };
        for (&(abi, temp), &argument) in function.parameters.iter().zip(arguments) {
            frame.temps[temp.0] = Some(match abi {
                Abi::Aggregate(aggregate) => {
                    let bytes = self.read(argument, AGGREGATES[aggregate].1)?;
                    self.allocate_local(&mut frame, bytes)
                }
                _ => argument,
            });
        }
        function.env.into_iter().for_each(|temp| frame.temps[temp.0] = Some(env));
        let (mut label, mut previous) = (0, 0);
        let result = loop {
            let block = &function.blocks[label];
            self.route.blocks.push((number, label));
            let taken = block.phis.iter().flat_map(|phi| phi.inputs.iter().find(|(from, _)| *from == previous));
            let values: Vec<u64> = taken.map(|(_, operand)| frame.value(operand)).collect();
            block.phis.iter().zip(values).for_each(|(phi, value)| frame.temps[phi.result.0] = Some(value));
            for (position, instruction) in block.instructions.iter().enumerate() {
                self.site = (number, label, position);
                self.execute(&mut frame, instruction, &arguments[function.parameters.len()..])?;
            }
            (self.site, previous) = ((number, label, block.instructions.len()), label);
            label = match &block.jump {
                Jump::Always(target) => *target,
                Jump::IfNonZero(condition, then, otherwise) => match frame.read(condition).map(|bits| bits as u32) {
                    None => return self.fault("uninitialized"),
                    Some(0) => *otherwise,
                    Some(_) => *then,
                },
                Jump::Return(value) => break frame.value(value),
                Jump::Halt => return Err(Ending::Halt),
            };
        };
        let result = match function.returns {
            Abi::Aggregate(aggregate) => {
                let bytes = self.read(result, AGGREGATES[aggregate].1)?;
                self.allocate(bytes, Storage::Stack)
            }
            _ => result,
        };
        frame.objects.iter().for_each(|address| self.objects[(address >> OFFSET_BITS) as usize - 1].is_live = false);
        Ok(result)
    }

    fn execute(&mut self, frame: &mut Frame, instruction: &Instruction, surplus: &[u64]) -> Step<()> {
        match instruction {
            Instruction::Compute { result, opcode, operands, .. } => {
                let operand =
                    |at: usize| operands.get(at).map_or(0, |it| frame.value(it) & mask(opcode.operands[at].bits()));
                let value = (opcode.apply)(operand(0), operand(1)).or_else(|kind| self.fault(kind))?;
                frame.temps[result.0] = Some(value & mask(opcode.result.bits()));
            }
            Instruction::Load { result, load, address } => {
                let bytes = self.access(frame.value(address), load.bytes, false)?;
                let bits = bytes.iter().rev().try_fold(0, |bits, byte| Some(bits << 8 | u64::from((*byte)?)));
                frame.temps[result.0] =
                    bits.map(|bits| if load.signed { signed(bits, load.bytes as u32 * 8) as u64 } else { bits });
            }
            Instruction::Store { store, value, address } => {
                let bytes = frame.value(value).to_le_bytes().map(Some);
                self.access(frame.value(address), store.bytes, true)?.copy_from_slice(&bytes[..store.bytes as usize]);
            }
            Instruction::Alloc { result, size, .. } => {
                let bytes = vec![None; frame.value(size) as usize];
                frame.temps[result.0] = Some(self.allocate_local(frame, bytes));
            }
            Instruction::Blit { source, target, bytes } => {
                self.copy(frame.value(target), frame.value(source), *bytes)?;
            }
            Instruction::VaStart(_) => frame.surplus = surplus.iter().rev().copied().collect(),
            Instruction::VaArg { result, .. } => frame.temps[result.0] = frame.surplus.pop(),
            Instruction::Call(call) => {
                let value = self.call(frame, call)?;
                if let Some((temp, abi)) = call.result {
                    frame.temps[temp.0] = Some(value);
                    frame.objects.extend(matches!(abi, Abi::Aggregate(_)).then_some(value));
                }
            }
        }
        Ok(())
    }

    fn call(&mut self, frame: &Frame, call: &Call) -> Step<u64> {
        let arguments: Vec<u64> = call.arguments.iter().map(|(_, operand)| frame.value(operand)).collect();
        if let Operand::Library(name) = call.callee {
            return self.library(name, &arguments);
        }
        match frame.value(&call.callee).checked_sub(FUNCTIONS) {
            Some(number) => {
                self.enter(number as usize, &arguments, call.env.as_ref().map_or(0, |env| frame.value(env)))
            }
            None => self.fault("bad-call"),
        }
    }

    fn library(&mut self, name: &str, arguments: &[u64]) -> Step<u64> {
        match (name, arguments) {
            ("memmove", &[target, source, length]) => return self.copy(target, source, length),
            ("memset", &[target, byte, length]) => self.access(target, length, true)?.fill(Some(byte as u8)),
            ("malloc", &[size]) => return Ok(self.allocate(vec![None; size as usize], Storage::Heap(self.site))),
            ("free", &[address]) => {
                match self.locate(address).map(|(number, offset)| (&mut self.objects[number], offset)) {
                    Some((Object { is_live: false, .. }, _)) => return self.fault("double-free"),
                    Some((object, 0)) => object.is_live = false,
                    _ => return self.fault("invalid-free"),
                }
            }
            ("putchar", &[byte]) => self.output.push(byte as u8),
            ("exit", &[status]) => return Err(Ending::Exit(status as u8)),
            ("abort", []) => return self.fault("abort"),
            _ => panic!("the generator does not call `{name}`"),
        }
        Ok(0)
    }
}
