//! Branches, loops and the ways to end.

use super::memory::Pointer;
use super::{Generator, Scope};
use crate::il::Class::{self, L, W};
use crate::il::{AGGREGATES, Abi, Jump, Operand, Phi};

impl Generator {
    /// Ends the block in a branch to two new ones.
    pub(super) fn branch(&mut self, condition: Operand) -> [usize; 2] {
        let sides = [self.block(), self.block()];
        self.jump(Jump::IfNonZero(condition, sides[0], sides[1]));
        sides
    }

    pub(super) fn phi(&mut self, class: Class, inputs: Vec<(usize, Operand)>) -> Operand {
        let result = self.temp();
        self.blocks[self.current].phis.push(Phi { result, class, inputs });
        Operand::Temp(result)
    }

    /// What `make` defines is out of scope afterwards.
    pub(super) fn nested<T>(&mut self, make: impl FnOnce(&mut Generator) -> T) -> T {
        let outer: Scope = self.scope.clone();
        self.depth += 1;
        let made = make(self);
        self.depth -= 1;
        self.scope = outer;
        made
    }

    /// Two arms that join again. Gives each one's last block and what it made.
    pub(super) fn either<T>(&mut self, mut arm: impl FnMut(&mut Generator, usize) -> T) -> [(usize, T); 2] {
        let condition = self.condition();
        let (sides, join) = (self.branch(condition), self.block());
        let ends = [0, 1].map(|side| {
            self.current = sides[side];
            let made = self.nested(|generator| arm(generator, side));
            self.jump(Jump::Always(join));
            (self.current, made)
        });
        self.current = join;
        ends
    }

    pub(super) fn sometimes(&mut self, make: impl Fn(&mut Generator)) {
        self.either(|generator, side| (side == 0).then(|| make(generator)));
    }

    pub(super) fn conditional(&mut self) {
        let classes: Vec<Class> = (0..self.random.u32(..3)).map(|_| self.class()).collect();
        let picks_pointer = self.features.memory && self.chance(30);
        let [(first, (a, p)), (second, (b, q))] = self.either(|generator, _| {
            generator.statements(3);
            let values: Vec<Operand> = classes.iter().map(|&class| generator.operand(class)).collect();
            (values, picks_pointer.then(|| generator.doubtful_pointer()))
        });
        for (class, (a, b)) in classes.into_iter().zip(a.into_iter().zip(b)) {
            let value = self.phi(class, vec![(first, a), (second, b)]);
            self.keep(class, value);
        }
        if let Some((p, q)) = p.zip(q) {
            let address = self.phi(L, vec![(first, p.address.clone()), (second, q.address.clone())]);
            self.scope.pointers.push(Pointer::one_of(address, &[p, q]));
        }
    }

    /// A loop which may be left early. Its phis may swap values.
    pub(super) fn repetition(&mut self) {
        let is_long = self.features.long_loops;
        let count = match is_long {
            true => self.below(if self.depth == 0 { 64 } else { 8 }),
            false if self.chance(50) => Operand::Bits(self.random.u64(1..5)),
            false => self.below(4),
        };
        let class = self.class();
        let starts = [(L, Operand::Bits(0)), (class, self.operand(class)), (class, self.operand(class))];
        let (before, header) = (self.current, self.block());
        self.jump(Jump::Always(header));
        self.current = header;
        let carried = starts.map(|(class, start)| (class, self.phi(class, vec![(before, start)])));
        self.scope.values.extend(carried.clone());
        let goes_on = self.compute("csltl", W, [carried[0].1.clone(), count]);
        let [body, exit] = self.branch(goes_on);
        self.current = body;
        let nexts = self.nested(|generator| {
            generator.statements(3);
            if generator.chance(30) {
                let (condition, rest) = (generator.condition(), generator.block());
                generator.jump(Jump::IfNonZero(condition, exit, rest));
                generator.current = rest;
                generator.statements(2);
            }
            let counter = generator.compute("add", L, [carried[0].1.clone(), Operand::Bits(1)]);
            let last = if generator.chance(50) { carried[1].1.clone() } else { generator.value(class) };
            // Invariants are mostly about values that move evenly.
            if generator.features.long_loops && generator.chance(50) {
                let step = if generator.chance(70) {
                    Operand::Bits(generator.random.u64(1..5))
                } else {
                    generator.operand(class)
                };
                return [counter, generator.compute("add", class, [carried[1].1.clone(), step]), last];
            }
            [counter, generator.value(class), last]
        });
        self.jump(Jump::Always(header));
        let latch = self.current;
        self.blocks[header].phis.iter_mut().zip(nexts).for_each(|(phi, next)| phi.inputs.push((latch, next)));
        self.current = exit;
    }

    pub(super) fn early_end(&mut self) {
        let condition = self.condition();
        let [end, rest] = self.branch(condition);
        self.current = end;
        self.nested(|generator| match generator.random.u32(..5) {
            0 => {}
            // Whether a block leaks at `exit` depends on which temporaries still hold its address.
            1 if !generator.features.heap => {
                let status = generator.operand(W);
                generator.library("exit", [(W, status)]);
            }
            2 | 3 if generator.features.faults => drop(generator.library("abort", [])),
            _ => generator.ret(),
        });
        self.current = rest;
    }

    pub(super) fn print(&mut self) {
        let offset = self.below(16);
        let letter = self.compute("add", W, [offset, Operand::Bits(b'a'.into())]);
        self.library("putchar", [(W, letter)]);
    }

    pub(super) fn ret(&mut self) {
        self.read_back();
        let value = match self.returns {
            Abi::Aggregate(number) => self.pointer_to(AGGREGATES[number].1).address,
            Abi::Base(class) if class.is_float() => self.value(class),
            _ => self.digest(),
        };
        self.jump(Jump::Return(value));
    }
}
