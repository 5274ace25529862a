//! A generated program, and its text. Nothing here is shared with qsym's own IR.

use std::fmt::{self, Display, Formatter};

use crate::opcodes::{Load, Opcode, Store};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    W,
    L,
    S,
    D,
}

/// Numbered across the whole program, so that an instruction's text tells where it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Temp(pub usize);

#[derive(Debug, Clone, PartialEq)]
pub enum Operand {
    Temp(Temp),
    Bits(u64),
    Single(f32),
    Double(f64),
    Function(usize),
    Data(usize),
    Library(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Abi {
    Base(Class),
    SubWord(&'static str),
    Aggregate(usize),
}

/// The definitions of `:t0` and on, with the sizes that C would give them.
pub const AGGREGATES: [(&str, u64); 10] = [
    ("{ w }", 4),
    ("{ b 3 }", 3),
    ("{ w, s }", 8),
    ("{ d, l }", 16),
    ("{ b, l }", 16),
    ("{ s 3 }", 12),
    ("{ l, d, h }", 24),
    ("{ { w } { d } }", 8),
    ("{ :t0, h 3 }", 12),
    ("align 8 { 40 }", 40),
];

#[derive(Clone)]
pub struct Call {
    pub result: Option<(Temp, Abi)>,
    pub callee: Operand,
    pub env: Option<Operand>,
    pub arguments: Vec<(Abi, Operand)>,
    /// How many arguments stand before `...`.
    pub fixed: Option<usize>,
}

#[derive(Clone)]
pub enum Instruction {
    /// `is_free` if no later instruction relies on the result's range.
    Compute {
        result: Temp,
        opcode: &'static Opcode,
        operands: Vec<Operand>,
        is_free: bool,
    },
    Load {
        result: Temp,
        load: Load,
        address: Operand,
    },
    Store {
        store: Store,
        value: Operand,
        address: Operand,
    },
    Alloc {
        result: Temp,
        align: u8,
        size: Operand,
    },
    Blit {
        source: Operand,
        target: Operand,
        bytes: u64,
    },
    VaStart(Operand),
    VaArg {
        result: Temp,
        class: Class,
        list: Operand,
    },
    Call(Call),
}

#[derive(Clone)]
pub struct Phi {
    pub result: Temp,
    pub class: Class,
    pub inputs: Vec<(usize, Operand)>,
}

#[derive(Clone)]
pub enum Jump {
    Always(usize),
    IfNonZero(Operand, usize, usize),
    Return(Operand),
    Halt,
}

#[derive(Clone)]
pub struct Block {
    pub phis: Vec<Phi>,
    pub instructions: Vec<Instruction>,
    pub jump: Jump,
}

#[derive(Clone)]
pub struct Function {
    pub returns: Abi,
    pub env: Option<Temp>,
    pub parameters: Vec<(Abi, Temp)>,
    pub is_variadic: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Data {
    pub bytes: Vec<u8>,
    pub is_read_only: bool,
}

/// The entry is the last function. It takes the inputs `w` and `l`, then a buffer that it fills.
#[derive(Clone)]
pub struct Program {
    /// Part of each symbol, so that many programs can share a file.
    pub seed: u64,
    /// How many low bits of each input are read.
    pub widths: [u32; 2],
    pub data: Vec<Data>,
    pub functions: Vec<Function>,
    pub temps: usize,
}

pub const BUFFER_BYTES: u64 = 16;

pub type Input = [u64; 2];

pub fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

impl Class {
    pub fn bits(self) -> u32 {
        if matches!(self, Class::W | Class::S) { 32 } else { 64 }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Class::S | Class::D)
    }

    /// The integer class of the same width.
    pub fn integer(self) -> Class {
        if self.bits() == 32 { Class::W } else { Class::L }
    }
}

impl Display for Class {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(["w", "l", "s", "d"][*self as usize])
    }
}

impl Display for Temp {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "%t{}", self.0)
    }
}

impl Display for Abi {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Abi::Base(class) => class.fmt(out),
            Abi::SubWord(name) => name.fmt(out),
            Abi::Aggregate(number) => write!(out, ":t{number}"),
        }
    }
}

impl Program {
    pub fn entry(&self) -> usize {
        self.functions.len() - 1
    }

    pub fn function_name(&self, function: usize) -> String {
        format!("f{}_{function}", self.seed)
    }

    pub fn entry_name(&self) -> String {
        self.function_name(self.entry())
    }

    pub fn input_bits(&self) -> u32 {
        self.widths.iter().sum()
    }

    pub fn operand_text(&self, operand: &Operand) -> String {
        match operand {
            Operand::Temp(temp) => temp.to_string(),
            Operand::Bits(bits) => (*bits as i64).to_string(),
            Operand::Single(value) => format!("s_{value:?}"),
            Operand::Double(value) => format!("d_{value:?}"),
            Operand::Function(number) => format!("${}", self.function_name(*number)),
            Operand::Data(number) => format!("$d{}_{number}", self.seed),
            Operand::Library(name) => format!("${name}"),
        }
    }

    pub fn instruction_text(&self, instruction: &Instruction) -> String {
        let text = |operand: &Operand| self.operand_text(operand);
        match instruction {
            Instruction::Compute { result, opcode, operands, .. } => {
                let operands: Vec<String> = operands.iter().map(text).collect();
                format!("{result} ={} {} {}", opcode.result, opcode.name, operands.join(", "))
            }
            Instruction::Load { result, load, address } => {
                format!("{result} ={} {} {}", load.class, load.name, text(address))
            }
            Instruction::Store { store, value, address } => {
                format!("{} {}, {}", store.name, text(value), text(address))
            }
            Instruction::Alloc { result, align, size } => format!("{result} =l alloc{align} {}", text(size)),
            Instruction::Blit { source, target, bytes } => format!("blit {}, {}, {bytes}", text(source), text(target)),
            Instruction::VaStart(list) => format!("vastart {}", text(list)),
            Instruction::VaArg { result, class, list } => format!("{result} ={class} vaarg {}", text(list)),
            Instruction::Call(call) => {
                let mut arguments: Vec<String> =
                    call.arguments.iter().map(|(abi, operand)| format!("{abi} {}", text(operand))).collect();
                call.fixed.into_iter().for_each(|fixed| arguments.insert(fixed, "...".into()));
                call.env.iter().for_each(|env| arguments.insert(0, format!("env {}", text(env))));
                let result = call.result.map(|(temp, abi)| format!("{temp} ={abi} ")).unwrap_or_default();
                format!("{result}call {}({})", text(&call.callee), arguments.join(", "))
            }
        }
    }

    pub fn jump_text(&self, jump: &Jump) -> String {
        match jump {
            Jump::Always(target) => format!("jmp @b{target}"),
            Jump::IfNonZero(condition, then, otherwise) => {
                format!("jnz {}, @b{then}, @b{otherwise}", self.operand_text(condition))
            }
            Jump::Return(value) => format!("ret {}", self.operand_text(value)),
            Jump::Halt => "hlt".into(),
        }
    }

    fn write_function(&self, out: &mut Formatter, number: usize, function: &Function) -> fmt::Result {
        let env = function.env.map(|temp| format!("env {temp}"));
        let plain = function.parameters.iter().map(|(abi, temp)| format!("{abi} {temp}"));
        let parameters: Vec<String> =
            env.into_iter().chain(plain).chain(function.is_variadic.then(|| "...".into())).collect();
        writeln!(out, "function {} ${}({}) {{", function.returns, self.function_name(number), parameters.join(", "))?;
        for (label, block) in function.blocks.iter().enumerate() {
            writeln!(out, "@b{label}")?;
            for Phi { result, class, inputs } in &block.phis {
                let inputs: Vec<String> =
                    inputs.iter().map(|(from, value)| format!("@b{from} {}", self.operand_text(value))).collect();
                writeln!(out, "\t{result} ={class} phi {}", inputs.join(", "))?;
            }
            for instruction in &block.instructions {
                writeln!(out, "\t{}", self.instruction_text(instruction))?;
            }
            writeln!(out, "\t{}", self.jump_text(&block.jump))?;
        }
        writeln!(out, "}}")
    }
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (number, (definition, _)) in AGGREGATES.iter().enumerate() {
            writeln!(out, "type :t{number} = {definition}")?;
        }
        for (number, data) in self.data.iter().enumerate() {
            let section = if data.is_read_only { "section \".rodata\" " } else { "" };
            writeln!(out, "{section}data {} = {}", self.operand_text(&Operand::Data(number)), data_text(&data.bytes))?;
        }
        self.functions.iter().enumerate().try_for_each(|(number, function)| self.write_function(out, number, function))
    }
}

pub fn data_text(bytes: &[u8]) -> String {
    format!("{{ b {} }}", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(" "))
}
