//! Objects, and accesses at constant and symbolic offsets.

use super::{Generator, TABLE, TABLE_BYTES};
use crate::il::Class::{L, W};
use crate::il::{Instruction, Jump, Operand};
use crate::opcodes::{LOADS, Load, STORES, Store};

const STORE_LONG: Store = STORES[3];
const LOAD_LONG: Load = Load { name: "loadl", class: L, bytes: 8, signed: false };

#[derive(Clone)]
pub struct Pointer {
    pub address: Operand,
    /// At least this many bytes lie there, all defined.
    pub size: u64,
    pub is_writable: bool,
    /// Whether it is one live object on every input. Only then is an empty range no fork.
    pub is_fixed: bool,
}

impl Pointer {
    pub fn fixed(address: Operand, size: u64) -> Pointer {
        Pointer { address, size, is_writable: true, is_fixed: true }
    }

    pub fn one_of(address: Operand, choices: &[Pointer]) -> Pointer {
        let size = choices.iter().map(|choice| choice.size).min().expect("there is a choice");
        Pointer { address, size, is_writable: choices.iter().all(|choice| choice.is_writable), is_fixed: false }
    }
}

impl Generator {
    /// Mostly in the first block, as front ends have it.
    pub(super) fn alloc(&mut self, size: Operand) -> Operand {
        let (result, align) = (self.temp(), self.pick(&[4, 8, 16]));
        let block = if matches!(size, Operand::Bits(_)) && self.chance(90) { 0 } else { self.current };
        self.blocks[block].instructions.push(Instruction::Alloc { result, align, size });
        Operand::Temp(result)
    }

    fn emit_load(&mut self, load: Load, address: Operand) -> Operand {
        let result = self.temp();
        self.emit(Instruction::Load { result, load, address });
        Operand::Temp(result)
    }

    fn load_from(&mut self, fits: impl Fn(&Load) -> bool, address: impl FnOnce(&mut Generator, u64) -> Operand) {
        let floats = self.features.floats;
        let loads = LOADS.iter().filter(|load| fits(load) && (floats || !load.class.is_float()));
        let load = *self.pick(&loads.collect::<Vec<_>>());
        let address = address(self, load.bytes);
        let value = self.emit_load(load, address);
        self.keep(load.class, value);
    }

    fn store_to(&mut self, fits: impl Fn(u64) -> bool, address: impl FnOnce(&mut Generator, u64) -> Operand) {
        let floats = self.features.floats;
        let stores = STORES.iter().filter(|store| fits(store.bytes) && (floats || !store.class.is_float()));
        let store = *self.pick(&stores.collect::<Vec<_>>());
        let (value, address) = (self.exact_operand(store.class), address(self, store.bytes));
        self.emit(Instruction::Store { store, value, address });
    }

    fn pointer_where(&mut self, is_wanted: impl Fn(&Pointer) -> bool) -> Pointer {
        let wanted: Vec<Pointer> = self.scope.pointers.iter().filter(|pointer| is_wanted(pointer)).cloned().collect();
        let reach = self.pick(&[1, 2, wanted.len()]).min(wanted.len());
        self.pick(&wanted[wanted.len() - reach..])
    }

    pub(super) fn pointer_to(&mut self, size: u64) -> Pointer {
        self.pointer_where(|pointer| pointer.size >= size)
    }

    pub(super) fn writable_pointer(&mut self, size: u64) -> Pointer {
        let is_reckless = self.dares(2);
        self.pointer_where(|pointer| pointer.size >= size && (pointer.is_writable || is_reckless))
    }

    /// Now and then null or dangling.
    pub(super) fn doubtful_pointer(&mut self) -> Pointer {
        match self.dares(20) {
            true if self.chance(50) => Pointer::fixed(Operand::Bits(0), 8),
            true => Pointer::fixed(self.dangling_address(), 8),
            false => self.pointer_to(1),
        }
    }

    /// An address with room for `bytes` after it, unless a fault is dared.
    pub(super) fn within(&mut self, pointer: &Pointer, bytes: u64) -> Operand {
        let room = pointer.size - bytes;
        if self.chance(45) {
            let offset = self.random.u64(..=room);
            let offset = if self.chance(70) { offset & !mask_below(bytes) } else { offset };
            return self.compute("add", L, [pointer.address.clone(), Operand::Bits(offset)]);
        }
        let stride = self.pick(&[1, bytes.max(1), bytes.max(1), 3, 12]);
        let start = if self.chance(50) { 0 } else { self.random.u64(..=room) };
        let (start, count) = match self.dares(10) {
            true if self.chance(50) => (start.wrapping_sub(stride), (room - start) / stride + 1),
            true => (start, (room - start) / stride + 2),
            false => (start, (room - start) / stride + 1),
        };
        let index = self.below(count);
        let scaled = self.compute("mul", L, [index, Operand::Bits(stride)]);
        let (name, start) =
            if self.chance(25) { ("sub", start.wrapping_add((count - 1) * stride)) } else { ("add", start) };
        let base = self.compute("add", L, [pointer.address.clone(), Operand::Bits(start)]);
        self.compute(name, L, [base, scaled])
    }

    pub(super) fn load(&mut self) {
        let pointer = self.pointer_to(1);
        self.load_from(|load| load.bytes <= pointer.size, |generator, bytes| generator.within(&pointer, bytes));
    }

    pub(super) fn store(&mut self) {
        let pointer = self.writable_pointer(1);
        self.store_to(|bytes| bytes <= pointer.size, |generator, bytes| generator.within(&pointer, bytes));
    }

    /// Loads from what may have been written, so that it shows in the result.
    pub(super) fn read_back(&mut self) {
        for (bytes, address) in self.scope.slots.clone() {
            self.load_slot(bytes, address);
        }
        for _ in 0..if self.features.memory { self.random.u32(..4) } else { 0 } {
            self.load();
        }
    }

    /// When QBE keeps a slot in a register, it forgets to extend `=l loadsw`.
    fn load_slot(&mut self, bytes: u64, address: Operand) {
        self.load_from(|load| load.bytes == bytes && (bytes, load.class) != (4, L), |_, _| address);
    }

    pub(super) fn slot(&mut self) {
        let is_new = self.scope.slots.is_empty() || self.chance(25);
        if is_new {
            let bytes = self.pick(&[1, 2, 4, 8]);
            let address = self.alloc(Operand::Bits(bytes));
            self.scope.slots.push((bytes, address));
        }
        let slots = self.scope.slots.clone();
        let (bytes, address) = self.pick(if is_new { &slots[slots.len() - 1..] } else { &slots });
        match is_new || self.chance(50) {
            true => self.store_to(|width| width == bytes, |_, _| address),
            false => self.load_slot(bytes, address),
        }
    }

    fn memset(&mut self, target: Operand, length: Operand) {
        let byte = if self.chance(30) { Operand::Bits(0) } else { self.operand(W) };
        self.library("memset", [(L, target), (W, byte), (L, length)]);
    }

    pub(super) fn fill(&mut self, pointer: &Pointer) {
        if pointer.size > 64 || self.chance(40) {
            return self.memset(pointer.address.clone(), Operand::Bits(pointer.size));
        }
        let offset = Operand::Bits(self.random.u64(..=TABLE_BYTES - pointer.size));
        let source = self.compute("add", L, [TABLE, offset]);
        self.emit(Instruction::Blit { source, target: pointer.address.clone(), bytes: pointer.size });
    }

    /// The sizes lie on both sides of those at which qsym changes how it reads and writes.
    fn object(&mut self, allocate: impl FnOnce(&mut Generator, Operand) -> Operand) -> Pointer {
        let size =
            if !self.features.wide && self.chance(3) { 5000 } else { self.pick(&[8, 12, 16, 24, 40, 64, 100, 300]) };
        if self.chance(85) {
            let pointer = Pointer::fixed(allocate(self, Operand::Bits(size)), size);
            self.fill(&pointer);
            return pointer;
        }
        let extra = self.below(16);
        let whole = self.compute("add", L, [extra, Operand::Bits(size)]);
        let address = allocate(self, whole.clone());
        self.memset(address.clone(), whole);
        Pointer::fixed(address, size)
    }

    pub(super) fn array(&mut self) {
        let pointer = self.object(Generator::alloc);
        self.scope.pointers.push(pointer);
    }

    pub(super) fn heap_block(&mut self) {
        let block = self.object(|generator, size| generator.library("malloc", [(L, size)]));
        let outer = self.scope.pointers.clone();
        let free = |generator: &mut Generator, offset: u64| {
            let address = generator.compute("add", L, [block.address.clone(), Operand::Bits(offset)]);
            generator.library("free", [(L, address)]);
        };
        self.scope.pointers.push(Pointer { is_fixed: false, ..block.clone() });
        self.statements(3);
        if self.dares(30) {
            let offset = self.pick(&[0, 0, 0, 4]);
            self.sometimes(|generator| free(generator, offset));
        }
        self.statements(2);
        if self.dares(20) {
            self.sometimes(|generator| free(generator, 0))
        } else {
            free(self, 0)
        }
        self.scope.pointers = outer;
    }

    pub(super) fn bulk_write(&mut self) {
        let (target, source) = (self.writable_pointer(1), self.pointer_to(1));
        let most = self.random.u64(1..=target.size.min(source.size).min(90));
        let (to, from) = (self.within(&target, most), self.within(&source, most));
        let length = match self.below(most) {
            _ if self.chance(40) => Operand::Bits(most),
            shorter if target.is_fixed && source.is_fixed && target.is_writable => shorter,
            shorter => self.compute("add", L, [shorter, Operand::Bits(1)]),
        };
        match self.random.u32(..3) {
            0 => self.memset(to, length),
            1 => drop(self.library("memmove", [(L, to), (L, from), (L, length)])),
            _ => {
                // The two ranges of a `blit` must not overlap.
                let between = self.alloc(Operand::Bits(most));
                self.emit(Instruction::Blit { source: from, target: between.clone(), bytes: most });
                self.emit(Instruction::Blit { source: between, target: to, bytes: most });
            }
        }
    }

    /// Stores addresses in a table, overwrites one at a symbolic index, and loads one at another.
    pub(super) fn select(&mut self, addresses: &[Operand]) -> Operand {
        let count = addresses.len() as u64 - 1;
        let table = self.alloc(Operand::Bits(8 * count));
        let entry = |generator: &mut Generator, position: u64| {
            let index = if position < count { Operand::Bits(position) } else { generator.below(count) };
            let offset = generator.compute("mul", L, [index, Operand::Bits(8)]);
            generator.compute("add", L, [table.clone(), offset])
        };
        for (position, value) in (0..count + self.random.u64(..2)).zip(addresses) {
            let address = entry(self, position);
            self.emit(Instruction::Store { store: STORE_LONG, value: value.clone(), address });
        }
        let address = entry(self, count);
        self.emit_load(LOAD_LONG, address)
    }

    pub(super) fn pointer_table(&mut self) {
        let choices: Vec<Pointer> = (0..self.random.u32(3..6)).map(|_| self.doubtful_pointer()).collect();
        let address = self.select(&choices.iter().map(|choice| choice.address.clone()).collect::<Vec<_>>());
        self.scope.pointers.push(Pointer::one_of(address, &choices));
    }

    pub(super) fn pointer_difference(&mut self) {
        let pointer = self.pointer_where(|pointer| pointer.is_fixed);
        let ends = [self.within(&pointer, 1), self.within(&pointer, 1)];
        let name = self.pick(&["sub", "cultl", "ceql"]);
        let value = self.compute(name, L, ends);
        self.keep(L, value);
    }

    /// Branches on bytes that only some inputs write.
    pub(super) fn partly_written(&mut self) {
        let pointer = Pointer::fixed(self.alloc(Operand::Bits(8)), 8);
        let is_scalar = self.chance(50);
        let fits = |bytes: u64| !is_scalar || bytes == 4;
        let address = |generator: &mut Generator, bytes: u64| match is_scalar {
            true => pointer.address.clone(),
            false => generator.within(&pointer, bytes),
        };
        self.sometimes(|generator| generator.store_to(fits, address));
        if !is_scalar {
            self.store_to(fits, address);
        }
        let load = *self.pick(&LOADS.iter().filter(|load| load.class == W && fits(load.bytes)).collect::<Vec<_>>());
        let address = address(self, load.bytes);
        let value = self.emit_load(load, address);
        let [then, otherwise] = self.branch(value);
        self.blocks[then].jump = Jump::Always(otherwise);
        self.current = otherwise;
    }
}

/// The low bits that are zero in an offset aligned for this many bytes.
fn mask_below(bytes: u64) -> u64 {
    bytes.next_power_of_two().min(8) - 1
}
