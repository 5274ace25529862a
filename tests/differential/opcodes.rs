//! Every opcode at every class, with its meaning in plain Rust.

use std::sync::LazyLock;

use crate::il::Class::{self, D, L, S, W};
use crate::il::mask;

/// A result, or the kind of fault.
type Meaning = Box<dyn Fn(u64, u64) -> Result<u64, &'static str> + Send + Sync>;

pub struct Opcode {
    pub name: String,
    pub result: Class,
    pub operands: Vec<Class>,
    pub guard: Guard,
    /// Takes operands that are cut to their classes.
    pub apply: Meaning,
}

/// What an operand needs for the result to be the same everywhere.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    None,
    /// A constant count must be below 256, for the assembler.
    Count,
    Divisor,
    /// The bits of a NaN depend on the order of operands and on folding.
    NoNan,
    InRange {
        signed: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Load {
    pub name: &'static str,
    pub class: Class,
    pub bytes: u64,
    pub signed: bool,
}

#[derive(Clone, Copy)]
pub struct Store {
    pub name: &'static str,
    pub class: Class,
    pub bytes: u64,
}

pub const STORES: [Store; 6] = [
    Store { name: "storeb", class: W, bytes: 1 },
    Store { name: "storeh", class: W, bytes: 2 },
    Store { name: "storew", class: W, bytes: 4 },
    Store { name: "storel", class: L, bytes: 8 },
    Store { name: "stores", class: S, bytes: 4 },
    Store { name: "stored", class: D, bytes: 8 },
];

pub static LOADS: LazyLock<Vec<Load>> = LazyLock::new(|| {
    let narrow = [
        ("loadsb", 1, true),
        ("loadub", 1, false),
        ("loadsh", 2, true),
        ("loaduh", 2, false),
        ("loadsw", 4, true),
        ("loadw", 4, true),
        ("loaduw", 4, false),
    ];
    let narrow =
        narrow.into_iter().flat_map(|(name, bytes, signed)| [W, L].map(|class| Load { name, class, bytes, signed }));
    let whole = [("loadl", L), ("load", L), ("load", W), ("loads", S), ("loadd", D)];
    narrow
        .chain(whole.map(|(name, class)| Load { name, class, bytes: u64::from(class.bits() / 8), signed: false }))
        .collect()
});

pub static OPCODES: LazyLock<Vec<Opcode>> = LazyLock::new(|| {
    let mut table = Table(Vec::new());
    for class in [W, L] {
        table.integer_arithmetic(class);
        table.comparisons(class);
        table.conversions(class);
    }
    table.float_arithmetic(S);
    table.float_arithmetic(D);
    table.add("exts", D, &[S], Guard::None, |a, _| float_bits(D, float(S, a)));
    table.add("truncd", S, &[D], Guard::None, |a, _| float_bits(S, float(D, a)));
    table.0
});

pub fn opcode(name: &str, result: Class) -> &'static Opcode {
    OPCODES.iter().find(|opcode| opcode.name == name && opcode.result == result).expect(name)
}

pub fn signed(bits: u64, width: u32) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}

fn float(class: Class, bits: u64) -> f64 {
    if class == S { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// A double has enough digits that rounding its sum, product or quotient again to a single is exact.
fn float_bits(class: Class, value: f64) -> u64 {
    if class == S { (value as f32).to_bits().into() } else { value.to_bits() }
}

struct Table(Vec<Opcode>);

impl Table {
    fn add(
        &mut self,
        name: &str,
        result: Class,
        operands: &[Class],
        guard: Guard,
        apply: impl Fn(u64, u64) -> u64 + Send + Sync + 'static,
    ) {
        let apply: Meaning = Box::new(move |a, b| Ok(apply(a, b)));
        self.0.push(Opcode { name: name.into(), result, operands: operands.into(), guard, apply });
    }

    fn integer_arithmetic(&mut self, class: Class) {
        let (both, width) = ([class; 2], class.bits());
        self.add("add", class, &both, Guard::None, u64::wrapping_add);
        self.add("sub", class, &both, Guard::None, u64::wrapping_sub);
        self.add("mul", class, &both, Guard::None, u64::wrapping_mul);
        self.add("and", class, &both, Guard::None, |a, b| a & b);
        self.add("or", class, &both, Guard::None, |a, b| a | b);
        self.add("xor", class, &both, Guard::None, |a, b| a ^ b);
        self.add("neg", class, &[class], Guard::None, |a, _| a.wrapping_neg());
        self.add("copy", class, &[class], Guard::None, |a, _| a);
        let count = move |b: u64| b % u64::from(width);
        self.add("shl", class, &[class, W], Guard::Count, move |a, b| a << count(b));
        self.add("shr", class, &[class, W], Guard::Count, move |a, b| a >> count(b));
        self.add("sar", class, &[class, W], Guard::Count, move |a, b| (signed(a, width) >> count(b)) as u64);
        for name in ["div", "rem", "udiv", "urem"] {
            let apply: Meaning = Box::new(move |a, b| match name {
                _ if b == 0 => Err("division-by-zero"),
                "udiv" => Ok(a / b),
                "urem" => Ok(a % b),
                _ if a == 1 << (width - 1) && b == mask(width) => Err("division-overflow"),
                "div" => Ok((signed(a, width) / signed(b, width)) as u64),
                _ => Ok((signed(a, width) % signed(b, width)) as u64),
            });
            self.0.push(Opcode {
                name: name.into(),
                result: class,
                operands: both.into(),
                guard: Guard::Divisor,
                apply,
            });
        }
    }

    fn float_arithmetic(&mut self, class: Class) {
        type Operation = fn(f64, f64) -> f64;
        let operations: [(&str, Operation); 4] =
            [("add", |a, b| a + b), ("sub", |a, b| a - b), ("mul", |a, b| a * b), ("div", |a, b| a / b)];
        for (name, operate) in operations {
            let apply = move |a, b| float_bits(class, operate(float(class, a), float(class, b)));
            self.add(name, class, &[class; 2], Guard::None, apply);
        }
        self.add("neg", class, &[class], Guard::None, move |a, _| a ^ 1 << (class.bits() - 1));
        self.add("copy", class, &[class], Guard::None, |a, _| a);
        self.add("cast", class, &[class.integer()], Guard::None, |a, _| a);
        self.add("cast", class.integer(), &[class], Guard::NoNan, |a, _| a);
        for (name, from, is_signed) in
            [("swtof", W, true), ("uwtof", W, false), ("sltof", L, true), ("ultof", L, false)]
        {
            self.add(name, class, &[from], Guard::None, move |a, _| {
                let exact = if is_signed { i128::from(signed(a, from.bits())) } else { i128::from(a) };
                if class == S { (exact as f32).to_bits().into() } else { (exact as f64).to_bits() }
            });
        }
    }

    fn comparisons(&mut self, result: Class) {
        use std::cmp::Ordering::{self, Equal, Greater, Less};
        let orders: [(&str, &'static [Ordering]); 4] =
            [("lt", &[Less]), ("le", &[Less, Equal]), ("gt", &[Greater]), ("ge", &[Greater, Equal])];
        let mut add = |relation: &str, class: Class, holds: Box<dyn Fn(u64, u64) -> bool + Send + Sync>| {
            self.add(&format!("c{relation}{class}"), result, &[class; 2], Guard::None, move |a, b| holds(a, b).into());
        };
        for class in [W, L] {
            let width = class.bits();
            add("eq", class, Box::new(|a, b| a == b));
            add("ne", class, Box::new(|a, b| a != b));
            for (name, wanted) in orders {
                add(&format!("u{name}"), class, Box::new(|a, b| wanted.contains(&a.cmp(&b))));
                let holds = move |a, b| wanted.contains(&signed(a, width).cmp(&signed(b, width)));
                add(&format!("s{name}"), class, Box::new(holds));
            }
        }
        for class in [S, D] {
            let order = move |a, b| float(class, a).partial_cmp(&float(class, b));
            add("eq", class, Box::new(move |a, b| order(a, b) == Some(Equal)));
            add("ne", class, Box::new(move |a, b| order(a, b) != Some(Equal)));
            add("o", class, Box::new(move |a, b| order(a, b).is_some()));
            add("uo", class, Box::new(move |a, b| order(a, b).is_none()));
            for (name, wanted) in orders {
                add(name, class, Box::new(move |a, b| order(a, b).is_some_and(|order| wanted.contains(&order))));
            }
        }
    }

    fn conversions(&mut self, result: Class) {
        for (letter, width) in [('b', 8), ('h', 16), ('w', 32)].into_iter().filter(|&(_, width)| width < result.bits())
        {
            self.add(&format!("exts{letter}"), result, &[W], Guard::None, move |a, _| signed(a, width) as u64);
            self.add(&format!("extu{letter}"), result, &[W], Guard::None, move |a, _| a & mask(width));
        }
        for from in [S, D] {
            for (letter, signed) in [('s', true), ('u', false)] {
                let truncate = move |a, _| float(from, a) as i128 as u64;
                self.add(&format!("{from}to{letter}i"), result, &[from], Guard::InRange { signed }, truncate);
            }
        }
    }
}
