//! Tests and reproducers as `@test` functions, in a folder that `hare test` takes.

use std::collections::BTreeSet;
use std::path::Path;

use super::case::{Case, concrete_run};
use crate::error::Error;
use crate::explore::EndedPath;
use crate::frontend::STREAMS;
use crate::inputs::{InputId, Inputs};
use crate::machine::Machine;
use crate::memory::{Storage, Value};
use crate::outcome::{Ending, FaultKind};
use crate::output::files::disk::number_in;
use crate::program::Program;
use crate::record::{Fault, hare};
use crate::source::description::{Description, Form, Module, Role, TypeId};
use crate::source::printable;
use crate::target::Architecture;

const LONGEST_SLICE: u64 = 1 << 20;
pub const TESTS_NAME: &str = "qsym+test.ha";
/// A reproducer may spoil the heap that all tests share, so it is built only under a tag of its own.
pub const FAULTS_NAME: &str = "qsym_faults+test+qsym.ha";
const COPY: &str = "qsym_source";
const MOST_ELEMENTS: u64 = 16;
const MOST_CHECKS: usize = 64;
const DEEPEST: usize = 6;
const LONGEST_TEXT: u64 = 1024;

/// The module that the user named, if the program is in Hare.
pub fn root(program: &Program) -> Option<&Module> {
    program.sources.descriptions().filter_map(|own| own.module.as_ref()).find(|module| module.role == Role::Root)
}

/// Its statements are in `setup` and `checks`. The error is as for [`Case::new`].
pub fn case(number: u64, path: &mut EndedPath) -> Result<Case, String> {
    concrete_run(path, |run, witness| {
        let (machine, function) = (&run.machine, run.machine.settings().entry);
        let (signature, description) = machine
            .image
            .program
            .signature(machine.image.entry())
            .ok_or("is in a function whose types are not known")?;
        let is_foreign = |id: &InputId| {
            matches!(
                id,
                InputId::Named(_)
                    | InputId::Stdin
                    | InputId::Argument(_)
                    | InputId::Outside { .. }
                    | InputId::OutsideString { .. }
                    | InputId::Event(_)
                    | InputId::Garbage { .. }
            )
        };
        if let Some(input) = machine.state.get::<Inputs>().list.iter().find(|input| is_foreign(&input.id)) {
            return Err(format!("depends on `{}`, which a test cannot set", printable(machine.terms.name(input.name))));
        }
        let mut script = hare::script(machine, witness, Some(&format!("qsym_callback{number}_")));
        if script.longest > LONGEST_SLICE {
            return Err("needs a slice that is too long for the stack".into());
        }
        let mut checks = Checks { machine, description, lines: Vec::new() };
        let fault = match (&run.ending, signature.result) {
            (Ending::Fault(found), _) => {
                if found.kind == FaultKind::Leak {
                    count_blocks(machine, description, &mut script.statements);
                }
                Some(Fault::new(machine, found, witness.clone()))
            }
            (&Ending::Return(Some(value)), Some(of)) => {
                checks.result(of, value);
                None
            }
            (Ending::Return(_), _) => None,
            _ => return Err("ends the process".into()),
        };
        Ok(Case {
            function,
            path: number,
            setup: script.statements,
            callbacks: script.functions,
            checks: checks.lines,
            fault,
            ..Case::default()
        })
    })
}

/// Hare has no leak checker, but its heap counts its blocks. The test fails while as many are left as were here.
fn count_blocks(machine: &Machine, description: &Description, statements: &mut Vec<String>) {
    let left = machine
        .state
        .memory
        .touched()
        .into_iter()
        .filter(|(_, own)| own.storage == Storage::Heap && own.released.is_none())
        .count();
    let (start, count) = match description.module.as_ref().is_some_and(|module| module.is_after_0_24) {
        true => (
            "const heap = rt::setheap(1: uintptr: *rt::memory_heap); const before = heap.cur_allocs; rt::setheap(heap);",
            "heap.cur_allocs - before",
        ),
        false => ("rt::newheap();", "rt::newheap().cur_allocs"),
    };
    statements.insert(0, start.into());
    statements.push(format!("assert({count} < {left}, \"a block is never freed\");"));
}

struct Checks<'a> {
    machine: &'a Machine<'a>,
    description: &'a Description,
    lines: Vec<String>,
}

impl Checks<'_> {
    /// The result of any type but a number or a pointer is the address of a copy.
    fn result(&mut self, of: TypeId, value: Value) -> Option<()> {
        match self.description.underlying(of).map(|own| &own.form) {
            Some(Form::Slice { .. } | Form::Tagged(_) | Form::Record { .. } | Form::Array(..)) => {
                self.expect("result", of, value, 0)
            }
            _ => self.expect_scalar("result", of, value, 0),
        }
    }

    /// `None` for memory that is freed or was never written.
    fn load(&self, address: Value, offset: u64, bytes: u64) -> Option<Value> {
        let object = self
            .machine
            .state
            .memory
            .get(&self.machine.image.globals, address.origin().as_object()?)
            .filter(|own| own.released.is_none())?;
        let value = object
            .content
            .load(self.machine.terms, address.bits.wrapping_add(offset).wrapping_sub(object.base), bytes as u8)
            .ok()?;
        value.is_concrete().then_some(value)
    }

    fn expect_scalar(&mut self, expression: &str, of: TypeId, value: Value, depth: usize) -> Option<()> {
        let own = self.description.underlying(of)?;
        let is_nan = if own.size == 4 {
            f32::from_bits(value.bits as u32).is_nan()
        } else {
            f64::from_bits(value.bits).is_nan()
        };
        match own.form {
            Form::Pointer(target) if own.is_never_null => {
                return self.expect(&format!("(*{expression})"), target?, value, depth + 2);
            }
            Form::Pointer(_) => {
                self.lines.push(format!("assert({expression} {} null);", if value.bits == 0 { "==" } else { "!=" }))
            }
            Form::Float if is_nan => self.lines.push(format!("assert({expression} != {expression});")),
            // A number that was made from an address differs between runs.
            _ if value.origin().as_object().is_some() => {}
            _ => self
                .lines
                .push(format!("assert({expression} == {});", hare::scalar(self.description, of, value.bits, true)?)),
        }
        Some(())
    }

    fn expect(&mut self, expression: &str, of: TypeId, address: Value, depth: usize) -> Option<()> {
        let (description, terms) = (self.description, self.machine.terms);
        let own = description
            .underlying(of)
            .filter(|own| own.size > 0 && depth < DEEPEST && self.lines.len() < MOST_CHECKS)?;
        let at = |start: Value, offset: u64| start.offset_by(terms, crate::term::Term::long(offset));
        let elements = |this: &mut Self, element: TypeId, start: Value, count: u64| {
            for index in 0..count.min(MOST_ELEMENTS) {
                this.expect(
                    &format!("{expression}[{index}]"),
                    element,
                    at(start, index * description.types[element].size),
                    depth + 1,
                );
            }
        };
        match &own.form {
            &Form::Slice { element, is_text } => {
                let (data, count) = (self.load(address, 0, 8)?, self.load(address, 8, 8)?.bits);
                let bytes: Option<Vec<u8>> =
                    (0..count.min(LONGEST_TEXT)).map(|at| Some(self.load(data, at, 1)?.bits as u8)).collect();
                match bytes.filter(|_| is_text && count <= LONGEST_TEXT).and_then(|bytes| String::from_utf8(bytes).ok())
                {
                    Some(text) => self.lines.push(format!("assert({expression} == {});", hare::string(&text))),
                    None => self.lines.push(format!("assert(len({expression}) == {count});")),
                }
                elements(self, element, data, if is_text { 0 } else { count });
            }
            &Form::Array(Some(element), ref counts) => elements(self, element, address, counts[0]),
            Form::Tagged(variants) => {
                let tag = self.load(address, 0, 4)?.bits as u32;
                let variant = variants.iter().find(|variant| variant.tag == tag)?;
                let spelling = &description.types[variant.of].spelling;
                self.lines.push(format!("assert({expression} is {spelling});"));
                self.expect(
                    &format!("({expression} as {spelling})"),
                    variant.of,
                    at(address, variant.offset),
                    depth + 1,
                );
            }
            Form::Record { is_union: false, members } => {
                for (position, member) in members.iter().enumerate().filter(|(_, member)| member.name != "_") {
                    let field = match &*member.name {
                        "" if own.spelling.starts_with('(') => format!("{expression}.{position}"),
                        "" => expression.into(),
                        name => format!("{expression}.{name}"),
                    };
                    self.expect(&field, member.of, at(address, member.bit_offset / 8), depth + 1);
                }
            }
            Form::Record { .. } | Form::Opaque => {}
            _ => return self.expect_scalar(expression, of, self.load(address, 0, own.size)?, depth),
        }
        Some(())
    }
}

/// Tests can import a module that has a name, if they call only what it exports. Otherwise they are part of it.
pub fn are_inside(program: &Program, root: &Module, cases: &[&Case], directory: &Path) -> bool {
    root.name.is_empty()
        || is_folder_of(root, directory)
        || cases.iter().any(|case| !program.function(case.function).ir.linkage.export)
}

fn is_folder_of(root: &Module, directory: &Path) -> bool {
    let folder = directory.canonicalize().ok();
    root.files
        .iter()
        .any(|file| std::path::absolute(file).ok().and_then(|own| own.parent()?.canonicalize().ok()) == folder)
}

/// Copies of the module's files, which make the folder a module. `hare` follows no link.
pub fn sources(program: &Program, root: &Module, directory: &Path) -> Result<Vec<(String, String)>, Error> {
    let copy = |(number, file): (u32, &String)| {
        let id = program
            .sources
            .original(file)
            .ok_or_else(|| Error::new(format!("{file} has changed since it was compiled")))?;
        Ok((
            format!("{COPY}{number}.ha"),
            String::from_utf8_lossy(program.sources.bytes(id)).replace("\r\n", "\n") + "\n",
        ))
    };
    (1..).zip(&root.files).filter(|_| !is_folder_of(root, directory)).map(copy).collect()
}

pub fn is_written(name: &str) -> bool {
    [TESTS_NAME, FAULTS_NAME].contains(&name) || number_in(name, COPY, ".ha").is_some()
}

/// `inside` is the module that the file is part of, if any.
pub fn file(program: &Program, inside: Option<&Module>, cases: &[Case], has_streams: bool) -> String {
    let test = |case: &Case| {
        let function = program.function(case.function).ir.name.rsplit("::").next().unwrap_or_default();
        let (name, heading) = match &case.fault {
            Some(fault) => (format!("{function}_fault_{}", case.path), Case::description(fault)),
            None => (format!("{function}_path_{}", case.path), Vec::new()),
        };
        let heading: String = heading.iter().map(|line| format!("// {}\n", printable(line))).collect();
        let body: String = case.setup.iter().chain(&case.checks).map(|line| format!("\t{line}\n")).collect();
        [&case.callbacks[..], &[format!("{heading}@test fn {name}() void = {{\n{body}}};")]].concat().join("\n\n")
            + "\n\n"
    };
    let streams = if has_streams {
        STREAMS.trim_start_matches("use io;\n\n").replace("export ", "") + "\n"
    } else {
        String::new()
    };
    let mut text = streams + &cases.iter().map(test).collect::<String>();
    if let Some(module) = inside.filter(|module| !module.name.is_empty()) {
        text = unqualified(&text, &module.name);
    }
    let modules =
        program.sources.descriptions().filter_map(|own| own.module.as_ref()).map(|module| &*module.name).chain(["rt"]);
    let used = BTreeSet::from_iter(modules.filter(|name| !name.is_empty() && unqualified(&text, name) != text));
    let imports: String = used.iter().map(|name| format!("use {name};\n")).collect();
    let tag = if cases.iter().any(|case| case.fault.is_some()) { " -T +qsym" } else { "" };
    let machine = match program.target.architecture {
        Architecture::Arm64 => " They need aarch64.",
        Architecture::Rv64 => " They need riscv64.",
        _ => "",
    };
    format!(
        "// Written by qsym, each test for one path. Run them with `hare test{tag}` on this folder.{machine}\n{imports}\n{text}"
    )
}

/// Without the module's name before the names in it. Strings and the names of other modules stay.
fn unqualified(text: &str, module: &str) -> String {
    let (prefix, mut plain, mut is_quoted) = (format!("{module}::"), String::new(), false);
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        let starts_name =
            !is_quoted && !plain.ends_with(|last: char| last.is_alphanumeric() || last == '_' || last == ':');
        let taken = match rest.strip_prefix(&prefix).filter(|_| starts_name) {
            Some(after) if !after.is_empty() => {
                rest = after;
                after.find(|next: char| !next.is_alphanumeric()).unwrap_or(after.len())
            }
            _ if letter == '\\' || letter == '\'' && !is_quoted && rest.starts_with("'\"'") => 2,
            _ => {
                is_quoted = letter != '\n' && is_quoted != (letter == '"');
                letter.len_utf8()
            }
        };
        let (piece, later) = rest.split_at(rest.ceil_char_boundary(taken));
        plain.push_str(piece);
        rest = later;
    }
    plain
}
