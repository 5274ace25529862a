//! The text of `tests.c` and of a reproducer.

use std::collections::BTreeSet;

use super::case::{Argument, Case};
use super::declarations::{Signature, declare_symbol};
use super::{harness, literal};
use crate::ir::AbiType;
use crate::machine::FaultKind;
use crate::memory::ObjectId;
use crate::program::{Definition, Program};
use crate::record::Fault;

pub const HEADER_NAME: &str = "qsym_test.h";

pub fn tests(program: &Program, cases: &[Case]) -> String {
    let heading = [
        "Tests written by qsym, each for one path. They expect what the program did then.",
        "",
        "    cc tests.c PROGRAM.c && ./a.out",
    ];
    let mut parts = vec![literal::comment(&heading.map(String::from)) + &format!("\n#include \"{HEADER_NAME}\"")];
    let groups: Vec<_> =
        cases.chunk_by(|a, b| a.function == b.function).map(|group| (signature(program, group), group)).collect();
    parts.push(declarations(program, cases, groups.iter().map(|(signature, _)| signature)));
    let mut list = String::new();
    for (signature, case) in
        groups.iter().flat_map(|(signature, group)| group.iter().map(move |case| (signature, case)))
    {
        let function = literal::identifier(&signature.function.name, program.function(case.function).symbol.0);
        let name = format!("{function}_path_{}", case.path);
        let name = if name.starts_with(|first: char| first.is_ascii_digit()) { format!("_{name}") } else { name };
        parts.push(definition(&name, signature, case, case.result.is_some(), &case.checks));
        list += &format!("\tTEST({name}),\n");
    }
    parts.push(format!("static const struct qsym_test qsym_tests[] = {{\n{list}\t{{NULL, NULL}},\n}};"));
    parts.push(start(program, "qsym_run(qsym_tests)"));
    parts.join("\n\n") + "\n\n"
}

pub fn reproducer(program: &Program, case: &Case, fault: &Fault, file: &str) -> String {
    let command = match fault.kind {
        FaultKind::Uninitialized => format!("cc -g {file} PROGRAM.c && valgrind --error-exitcode=1 ./a.out"),
        FaultKind::Reached => format!("cc -g {file} PROGRAM.c && ./a.out"),
        FaultKind::SignedOverflow | FaultKind::BadShift | FaultKind::BadConversion | FaultKind::Unreachable => format!(
            "cc -g -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all {file} PROGRAM.c && ./a.out"
        ),
        _ => format!("cc -g -fsanitize=address,undefined {file} PROGRAM.c && ./a.out"),
    };
    let heading = literal::comment(&[Case::description(fault), vec![String::new(), format!("    {command}")]].concat());
    let cases = std::slice::from_ref(case);
    let signature = signature(program, cases);
    let usage = signature.function.returns.as_ref().map(|abi| match abi {
        AbiType::Aggregate(_) => "USE_AGGREGATE(result);".to_owned(),
        _ if abi.class().is_float() => "USE_FLOAT(result);".to_owned(),
        _ => "USE(result);".to_owned(),
    });
    let parts = [
        format!("{heading}\n#define QSYM_REPRODUCER\n#include \"{HEADER_NAME}\""),
        declarations(program, cases, [&signature].into_iter()),
        definition("qsym_fault", &signature, case, usage.is_some(), usage.as_slice()),
        start(program, "qsym_reproduce(qsym_fault)"),
    ];
    parts.join("\n\n") + "\n\n"
}

/// For cases of one function.
fn signature<'a>(program: &'a Program, cases: &[Case]) -> Signature<'a> {
    let parameters = program.function(cases[0].function).ir.parameters.iter().enumerate();
    let pointers = parameters.map(|(at, (abi, _))| {
        matches!(abi, AbiType::Base(_)) && cases.iter().any(|case| matches!(case.arguments[at], Argument::Address(_)))
    });
    Signature::new(
        program,
        cases[0].function,
        pointers.chain([cases.iter().any(|case| case.result == Some(true))]).collect(),
    )
}

fn declarations<'a>(program: &Program, cases: &[Case], signatures: impl Iterator<Item = &'a Signature<'a>>) -> String {
    let mut lines: Vec<String> = signatures.flat_map(Signature::declarations).collect();
    let called: BTreeSet<ObjectId> = cases.iter().map(|case| program.function(case.function).symbol).collect();
    let mentioned: BTreeSet<ObjectId> = cases.iter().flat_map(|case| &case.symbols).copied().collect();
    lines.extend(mentioned.difference(&called).map(|&id| declare_symbol(program, id)));
    let missing = program.symbols.iter().filter(|symbol| matches!(symbol.definition, Definition::Missing));
    lines.extend(missing.filter_map(|symbol| harness::definition(&symbol.name)).collect::<BTreeSet<_>>());
    lines.join("\n")
}

fn definition(name: &str, signature: &Signature, case: &Case, has_result: bool, checks: &[String]) -> String {
    let argument = |(position, argument): (usize, &Argument)| match (argument, signature.parameter(position)) {
        (Argument::Number(_, true), kind) if kind.ends_with('*') => "NULL".into(),
        (Argument::Number(number, _), kind) if kind.ends_with('*') => format!("(void *){number}L"),
        (Argument::Address(address), kind)
            if matches!(signature.function.parameters[position].0, AbiType::Aggregate(_)) =>
        {
            format!("*({kind} *){address}")
        }
        (Argument::Address(address), kind) if kind != "void *" && address.contains(' ') => {
            format!("({kind})({address})")
        }
        (Argument::Address(address), kind) if kind != "void *" => format!("({kind}){address}"),
        (Argument::Number(text, _) | Argument::Address(text), _) => text.clone(),
    };
    let arguments: Vec<String> = case.arguments.iter().enumerate().map(argument).collect();
    let assignment = if has_result { signature.result("result = ") } else { String::new() };
    let call = format!("{assignment}{}({});", signature.name, arguments.join(", "));
    let body: String = case.setup.iter().chain([&call]).chain(checks).map(|line| format!("\t{line}\n")).collect();
    format!("static void {name}(void)\n{{\n{body}}}")
}

fn start(program: &Program, status: &str) -> String {
    let has_main =
        program.own_functions(0).any(|(_, function)| &*function.ir.name == "main" && function.ir.linkage.export);
    format!("{}({status})", if has_main { "BEFORE_MAIN" } else { "MAIN" })
}
