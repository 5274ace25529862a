//! The text of `tests.c` and of a reproducer.

use std::collections::BTreeSet;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::calls::{Argument, Call, Use};
use super::case::Case;
use super::declarations::{Signature, declare_symbol};
use super::{harness, literal};
use crate::ir::{AbiType, Class};
use crate::memory::ObjectId;
use crate::outcome::FaultKind;
use crate::program::{Definition, Program};
use crate::record::Fault;
use crate::target::{Architecture, System, Target};

pub const HEADER_NAME: &str = "qsym_test.h";
pub const WORLD_HEADER_NAME: &str = "qsym_world.h";

/// A compiler would turn some calls into others, which would then be counted wrongly.
fn intercepts(cases: &[Case]) -> bool {
    cases.iter().flat_map(|case| &case.intercepted).flatten().next().is_some()
}

/// A test needs POSIX, so one for a machine with no system is built for Linux on that machine.
fn compiler(program: &Program, cases: &[Case]) -> String {
    let hosted = Target { system: System::Linux, ..program.target };
    let name = if program.target == Target::HOST { "cc".into() } else { format!("{hosted}-gcc") };
    if intercepts(cases) { name + " -fno-builtin" } else { name }
}

/// Stops a build for any other machine, where the test's sizes and offsets would be wrong.
fn target_guard(program: &Program) -> String {
    let condition = match program.target.architecture {
        Architecture::Amd64 => "defined __x86_64__",
        Architecture::Arm64 => "defined __aarch64__",
        Architecture::Rv64 => "__riscv_xlen == 64",
        Architecture::Arm => "defined __arm__",
        Architecture::Rv32 => "__riscv_xlen == 32",
        Architecture::I386 => "defined __i386__",
    };
    let message = literal::string(format!("this needs the target {}", program.target_name()).as_bytes());
    format!("#if !({condition})\n#error {message}\n#endif")
}

fn includes(program: &Program, cases: &[Case]) -> String {
    let world = cases.iter().any(|case| case.intercepted.is_some()).then_some(WORLD_HEADER_NAME);
    let included = [HEADER_NAME].into_iter().chain(world).map(|name| format!("#include \"{name}\""));
    Vec::from_iter([target_guard(program)].into_iter().chain(included)).join("\n")
}

pub fn tests(program: &Program, cases: &[Case], folder: &Path) -> String {
    let heading = [
        "Tests written by qsym, each for one path. They expect what the program did then.",
        "",
        &format!("    {} tests.c PROGRAM.c && ./a.out", compiler(program, cases)),
    ];
    let mut parts = vec![literal::comment(&heading.map(String::from)) + "\n" + &includes(program, cases)];
    let (signatures, mut list) = (signatures(program, cases), String::new());
    parts.push(declarations(program, cases, &signatures, folder));
    for case in cases {
        let function = program.function(case.function);
        let function = literal::identifier(&function.ir.name, function.symbol.0);
        let name = format!("{function}_path_{}", case.path);
        let name = if name.starts_with(|first: char| first.is_ascii_digit()) { format!("_{name}") } else { name };
        parts.push(definition(program, &name, &signatures, case, case.result.is_some(), &case.checks));
        list += &format!("\tTEST({name}),\n");
    }
    parts.push(format!("static const struct qsym_test qsym_tests[] = {{\n{list}\t{{NULL, NULL}},\n}};"));
    parts.push(start(program, cases, "qsym_run(qsym_tests)"));
    parts.join("\n\n") + "\n\n"
}

pub fn reproducer(program: &Program, case: &Case, fault: &Fault, file: &str, folder: &Path) -> String {
    let cases = std::slice::from_ref(case);
    // Valgrind would put its own `malloc` in the place of the one that fails.
    let valgrind = if intercepts(cases) { "valgrind --soname-synonyms=somalloc=none" } else { "valgrind" };
    let cc = compiler(program, cases);
    let command = match fault.kind {
        FaultKind::DataRace | FaultKind::Deadlock if !fault.schedule.is_empty() => {
            format!("{cc} -g -fsanitize=thread {file} PROGRAM.c && ./a.out")
        }
        FaultKind::Uninitialized => {
            format!("{cc} -g {file} PROGRAM.c && {valgrind} --error-exitcode=1 --exit-on-first-error=yes ./a.out")
        }
        FaultKind::Reached => format!("{cc} -g {file} PROGRAM.c && ./a.out"),
        FaultKind::SignedOverflow
        | FaultKind::BadShift
        | FaultKind::BadConversion
        | FaultKind::Unreachable
        | FaultKind::Misaligned
        | FaultKind::BadValue => format!(
            "{cc} -g -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all {file} PROGRAM.c && ./a.out"
        ),
        _ => format!("{cc} -g -fsanitize=address,undefined {file} PROGRAM.c && ./a.out"),
    };
    let heading = literal::comment(&[Case::description(fault), vec![String::new(), format!("    {command}")]].concat());
    let signatures = signatures(program, cases);
    let usage = program.function(case.function).ir.returns.as_ref().map(|abi| match abi {
        AbiType::Aggregate(_) => "USE_AGGREGATE(result);".to_owned(),
        _ if abi.class().is_float() => "USE_FLOAT(result);".to_owned(),
        _ => "USE(result);".to_owned(),
    });
    let parts = [
        format!("{heading}\n#define QSYM_REPRODUCER\n{}", includes(program, cases)),
        declarations(program, cases, &signatures, folder),
        definition(program, "qsym_fault", &signatures, case, usage.is_some(), usage.as_slice()),
        start(program, cases, "qsym_reproduce(qsym_fault)"),
    ];
    parts.join("\n\n") + "\n\n"
}

/// For each function that is called.
type Signatures<'a> = IndexMap<u32, Signature<'a>>;

fn signatures<'a>(program: &'a Program, cases: &[Case]) -> Signatures<'a> {
    let mut pointers = IndexMap::<u32, Vec<bool>>::new();
    for (case, call) in cases.iter().flat_map(|case| case.calls.iter().map(move |call| (case, call))) {
        let parameters = program.function(call.function).ir.parameters.iter().zip(&call.arguments);
        let own =
            parameters.map(|((abi, _), argument)| matches!((abi, argument), (AbiType::Base(_), Argument::Address(_))));
        let own = own.chain([matches!(call.result, Use::Checked) && case.result == Some(true)]);
        let known = pointers.entry(call.function).or_insert_with(|| vec![false; call.arguments.len() + 1]);
        known.iter_mut().zip(own).for_each(|(known, own)| *known |= own);
    }
    pointers.into_iter().map(|(function, pointers)| (function, Signature::new(program, function, pointers))).collect()
}

fn declarations(program: &Program, cases: &[Case], signatures: &Signatures, folder: &Path) -> String {
    let whole = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let include = |header: &str| {
        let header = whole(header.as_ref());
        format!("#include \"{}\"", pathdiff::diff_paths(&header, whole(folder)).unwrap_or(header).display())
    };
    let declared = signatures.values().filter(|own| own.header().is_none()).flat_map(Signature::declarations);
    let included = signatures.values().filter_map(Signature::header).map(include);
    let mut lines = Vec::from_iter(IndexSet::<String>::from_iter(included.chain(declared)));
    let labelled = signatures.iter().filter(|(_, own)| own.header().is_none());
    let called: BTreeSet<ObjectId> = labelled.map(|(&function, _)| program.function(function).symbol).collect();
    let mentioned: BTreeSet<ObjectId> = cases.iter().flat_map(|case| &case.symbols).copied().collect();
    lines.extend(mentioned.difference(&called).map(|&id| declare_symbol(program, id)));
    let missing = program.symbols.iter().filter(|symbol| matches!(symbol.definition, Definition::Missing));
    lines.extend(missing.filter_map(|symbol| harness::definition(&symbol.name)).collect::<BTreeSet<_>>());
    let intercepted = BTreeSet::from_iter(cases.iter().flat_map(|case| &case.intercepted).flatten());
    lines.extend(intercepted.into_iter().map(|function| format!("INTERCEPT({function})")));
    lines.join("\n")
}

fn definition(
    program: &Program,
    name: &str,
    signatures: &Signatures,
    case: &Case,
    has_result: bool,
    checks: &[String],
) -> String {
    let mut lines = case.setup.clone();
    for (number, call) in (1..).zip(&case.calls) {
        let (signature, copy) = (&signatures[&call.function], format!("made{number}"));
        let (text, returns) = (call_text(signature, call), signature.function.returns.as_ref());
        lines.push(match (&call.result, returns) {
            (Use::Checked, _) if has_result || !call.afterwards.is_empty() && returns.is_some() => {
                format!("{}{text};", signature.result("result = "))
            }
            (Use::Pointer(held), _) => format!("{held} = KEEP({text});"),
            (Use::Copied(held), _) => format!("{} = {text}; PUT_VALUE({held}, {copy});", signature.result(&copy)),
            (Use::Kept, Some(AbiType::Base(class))) if *class == Class::of_pointers(program.target) => {
                format!("KEEP({text});")
            }
            (Use::Kept, Some(AbiType::Aggregate(_))) => {
                format!("{} = {text}; USE_AGGREGATE({copy});", signature.result(&copy))
            }
            _ => format!("{text};"),
        });
        lines.extend(call.afterwards.iter().cloned());
    }
    let body: String = lines.iter().chain(checks).map(|line| format!("\t{line}\n")).collect();
    [&case.callbacks[..], &[format!("static void {name}(void)\n{{\n{body}}}")]].concat().join("\n\n")
}

fn call_text(signature: &Signature, call: &Call) -> String {
    let argument = |(position, argument): (usize, &Argument)| match (argument, signature.parameter(position)) {
        (Argument::Variable(name), _) => name.clone(),

        (Argument::Piece(address), kind) => format!("*({kind} *)({address})"),
        (Argument::Number(_, true), kind) if kind.ends_with('*') => "NULL".into(),
        (Argument::Number(number, _), kind) if kind.ends_with('*') => format!("(void *){number}L"),
        (Argument::Address(address), kind)
            if matches!(signature.function.parameters[position].0, AbiType::Aggregate(_)) =>
        {
            format!("*({kind} *){address}")
        }
        (Argument::Address(address), kind) if address.starts_with("(void *)") && kind.ends_with('*') => address.clone(),
        (Argument::Address(address), kind) if kind != "void *" && address.contains(' ') => {
            format!("({kind})({address})")
        }
        (Argument::Address(address), kind) if kind != "void *" => format!("({kind}){address}"),
        (Argument::Number(text, _) | Argument::Address(text), _) => text.clone(),
    };
    format!("{}({})", signature.name, Vec::from_iter(call.arguments.iter().enumerate().map(argument)).join(", "))
}

fn start(program: &Program, cases: &[Case], status: &str) -> String {
    let is_linked =
        |number: u32| cases.iter().any(|case| case.function == number) || program.function(number).ir.linkage.export;
    let has_main = program.own_functions(0).any(|(number, function)| &*function.ir.name == "main" && is_linked(number));
    format!("{}({status})", if has_main { "BEFORE_MAIN" } else { "MAIN" })
}
