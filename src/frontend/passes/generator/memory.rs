//! The statements that use memory. No address is ever used as a number, and no access leaves its object.

use super::areas::{Area, Kind};
use super::writer::Writer;
use crate::ir::Class::{self, Double, Long, Single, Word};

const SLOT_SIZES: [u64; 7] = [4, 8, 8, 12, 16, 24, 72];

impl Writer {
    fn area(&mut self, suits: impl Fn(Kind) -> bool) -> Option<Area> {
        self.recent(self.areas.iter().filter(|own| suits(own.kind) && self.is_in_scope(own.block)).cloned().collect())
    }

    fn area_with_parts(&mut self) -> Option<Area> {
        self.area(|kind| !matches!(kind, Kind::Scalar(_)))
    }

    /// An address is kept from the values, or later arithmetic would use it.
    fn address_from(&mut self, text: String) -> String {
        let name = self.new_name("at");
        self.emit(format!("{name} =l {text}"));
        name
    }

    /// It is computed before anything else has happened to the area.
    fn early_address(&mut self, base: &str, offset: u64) -> String {
        let name = self.new_name("at");
        self.prologue.push(format!("{name} =l add {base}, {offset}"));
        name
    }

    fn address(&mut self, area: &Area, offset: u64) -> String {
        let base = &area.address;
        match self.random.u32(..16) {
            3 | 4 if matches!(area.kind, Kind::Record | Kind::Outer) => self.early_address(base, offset),
            5 if offset == 0 && area.kind == Kind::Record => self.address_from(format!("copy {base}")),
            _ if offset == 0 => base.clone(),
            0 => self.address_from(format!("add {offset}, {base}")),
            1 if area.kind != Kind::Record || self.aim.has_outer_memory => {
                self.address_from(format!("sub {base}, -{offset}"))
            }
            2 => {
                let further = self.address_from(format!("add {base}, {}", area.size));
                self.address_from(format!("add {further}, -{}", area.size - offset))
            }
            _ => self.address_from(format!("add {base}, {offset}")),
        }
    }

    /// The address and the size of an access. Those to a large area keep to its ends, so that they meet.
    fn place(&mut self, area: &Area) -> (String, u64) {
        if let Kind::Scalar(_) = area.kind {
            return (area.address.clone(), area.size);
        }
        let bytes = self.one_of(&[1, 2, 4, 4, 8]).min(1 << area.size.ilog2());
        let distance = self.random.u64(..=(area.size - bytes).min(8));
        let offset = if self.chance(30) { area.size - bytes - distance } else { distance };
        let offset = if self.chance(80) { offset / bytes * bytes } else { offset };
        (self.address(area, offset), bytes)
    }

    fn class_for(&mut self, bytes: u64) -> Class {
        match (bytes, self.chance(15)) {
            (8, true) => Double,
            (8, false) => Long,
            (4, true) => Single,
            _ => Word,
        }
    }

    fn store_to(&mut self, address: &str, bytes: u64, class: Class) {
        let suffix = match bytes {
            1 => 'b',
            2 => 'h',
            _ => class.letter(),
        };
        let value = self.operand(class);
        self.emit(format!("store{suffix} {value}, {address}"));
    }

    fn allocate(&mut self, size: u64, kind: Kind) -> Area {
        let (address, alignment) = (self.new_name("s"), self.one_of(&[4, 8, 8, 16]));
        self.prologue.push(format!("{address} =l alloc{alignment} {size}"));
        Area { address, size, kind, block: self.block }
    }

    pub fn scalar_slot(&mut self) {
        let bytes = self.one_of(&[1, 2, 4, 4, 8]);
        let class = self.class_for(bytes);
        let slot = self.allocate(bytes, Kind::Scalar(class));
        self.store_to(&slot.address, bytes, class);
        self.areas.push(slot);
    }

    pub fn record_slot(&mut self) {
        let size = self.one_of(&SLOT_SIZES);
        let slot = self.allocate(size, Kind::Record);
        let source = self.area_with_parts().filter(|source| source.size >= size && self.chance(50));
        match source {
            Some(source) => {
                let offset = self.random.u64(..=(source.size - size) / 4) * 4;
                let from = self.address(&source, offset);
                self.emit(format!("blit {from}, {}, {size}", slot.address));
            }
            None if size > 16 || self.chance(25) => self.emit(format!("blit %q, {}, {size}", slot.address)),
            None => {
                let bytes = if size.is_multiple_of(8) { self.one_of(&[4, 8]) } else { 4 };
                for offset in (0..size).step_by(bytes as usize) {
                    let (address, class) = (self.address(&slot, offset), self.class_for(bytes));
                    self.store_to(&address, bytes, class);
                }
            }
        }
        // Slots that are done with can share their room.
        if self.chance(30) {
            self.areas.retain(|own| own.kind != Kind::Record);
        }
        self.areas.push(slot);
    }

    pub fn load(&mut self) {
        let Some(area) = self.area(|_| true) else { return self.scalar_slot() };
        let (address, bytes) = self.place(&area);
        let (class, sign) = (self.class_for(bytes), self.one_of(&['s', 'u']));
        let (class, mnemonic) = match bytes {
            1 => (self.integer_class(), format!("load{sign}b")),
            2 => (self.integer_class(), format!("load{sign}h")),
            4 if class == Word => (self.integer_class(), format!("load{sign}w")),
            _ => (class, format!("load{}", class.letter())),
        };
        self.compute(class, &mnemonic, &[&address]);
    }

    pub fn store(&mut self) {
        let Some(area) = self.area(|_| true) else { return self.record_slot() };
        let (address, mut bytes) = self.place(&area);
        if matches!(area.kind, Kind::Scalar(_)) && bytes > 1 && self.chance(15) {
            bytes /= 2;
            return self.store_to(&address, bytes, Word);
        }
        let class = match area.kind {
            Kind::Scalar(class) if self.chance(90) => class,
            _ => self.class_for(bytes),
        };
        self.store_to(&address, bytes, class);
    }

    /// The two sides never overlap, as the IL requires.
    pub fn blit(&mut self) {
        let is_plain = |kind| matches!(kind, Kind::Outer | Kind::Record);
        let (Some(source), Some(target)) = (self.area(is_plain), self.area(is_plain)) else {
            return self.record_slot();
        };
        let is_within_one = source.address == target.address;
        let most = if is_within_one { source.size / 2 } else { source.size.min(target.size) };
        let bytes = if self.chance(40) { most } else { self.random.u64(1..=most) };
        let mut offsets = match is_within_one {
            true => [0, self.random.u64(bytes..=source.size - bytes)],
            false => [source.size, target.size].map(|size| self.random.u64(..=size - bytes)),
        };
        if is_within_one && self.random.bool() {
            offsets.reverse();
        }
        let (from, to) = (self.address(&source, offsets[0]), self.address(&target, offsets[1]));
        self.emit(format!("blit {from}, {to}, {bytes}"));
    }

    pub fn copy_out(&mut self) {
        match self.area(|kind| kind == Kind::Record) {
            Some(slot) => self.show_slot(&slot),
            None => self.record_slot(),
        }
    }

    fn show_slot(&mut self, Area { address, size, .. }: &Area) {
        let line = match self.chance(60) {
            true => format!("call $take{size}(:bytes{size} {address})"),
            false => format!("blit {address}, %q, {size}"),
        };
        self.emit(line);
    }

    pub fn disguise(&mut self) {
        let Some(area) = self.area_with_parts() else { return self.record_slot() };
        let (address, size) = match self.random.u32(..4) {
            0 if area.size >= 8 => {
                let (value, offset) = (self.temporary(Long), self.new_name("at"));
                self.emit(format!("{offset} =l and {value}, 4"));
                (self.address_from(format!("add {}, {offset}", area.address)), area.size - 4)
            }
            1 => {
                let address = self.address(&area, 0);
                self.emit(format!("storel {address}, $link"));
                (self.address_from("loadl $link".into()), area.size)
            }
            // A pointer with several assignments becomes a phi.
            _ => {
                if !self.areas.iter().any(|own| own.address == "%r") {
                    self.prologue.push("%r =l copy $g".into());
                    self.areas.push(Area { address: "%r".into(), size: 4, kind: Kind::Disguised, block: 0 });
                }
                let address = self.address(&area, 0);
                return self.emit(format!("%r =l copy {address}"));
            }
        };
        self.areas.push(Area { address, size, kind: Kind::Disguised, block: self.block });
    }

    pub fn clash(&mut self) {
        let disguised = self.area(|kind| kind == Kind::Disguised);
        let (Some(one), Some(other)) = (disguised, self.area(|kind| matches!(kind, Kind::Record | Kind::Outer))) else {
            return self.disguise();
        };
        let mut areas = [one, other];
        self.random.shuffle(&mut areas);
        let [loaded, written] = areas.map(|area| self.address(&area, 0));
        for address in [&loaded, &written].into_iter().skip(self.random.usize(..2)) {
            self.store_to(address, 4, Word);
        }
        self.compute(Word, "loadw", &[&loaded]);
    }

    pub fn call(&mut self) {
        match self.area_with_parts().filter(|_| self.chance(50)) {
            Some(area) => self.emit(format!("call $change(l {})", area.address)),
            None => {
                let (class, argument) = (self.integer_class(), self.operand(Word));
                self.compute(class, "call", &[&format!("$ask{}(w {argument})", class.letter())]);
            }
        }
    }

    /// Before a return, shows what the last slot holds, and leaves no pointer to a slot behind.
    pub fn settle_memory(&mut self) {
        if let Some(slot) = self.area(|kind| kind == Kind::Record).filter(|_| self.chance(70)) {
            self.show_slot(&slot);
        }
        if self.areas.iter().any(|area| area.kind == Kind::Disguised) {
            self.emit("storel 0, $link".into());
        }
    }
}
