//! The public API.

use std::ops::ControlFlow;

use qsym::{Bits, FaultKind, Operator, Options, Outcome, Program, Verdict};

fn example(name: &str) -> Program {
    Program::load([format!("{}/examples/{name}.qbe", env!("CARGO_MANIFEST_DIR"))]).unwrap()
}

#[test]
fn paths_arrive_in_order_until_the_caller_breaks() {
    let outcomes = |most: usize| {
        let mut outcomes = Vec::new();
        let each = |path: qsym::Path| {
            outcomes.push(path.outcome);
            if outcomes.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        example("share").explore("share", &Options::default(), each).unwrap();
        outcomes
    };
    assert_eq!(outcomes(9), [Outcome::Return, Outcome::Return, Outcome::Fault]);
    assert_eq!(outcomes(1), [Outcome::Return]);
}

#[test]
fn errors_name_their_cause() {
    assert!(Program::parse("bad.qbe", "function {").unwrap_err().to_string().contains("bad.qbe:1:10"));
    assert!(example("mux").check("mix", &Options::default()).unwrap_err().to_string().contains("did you mean `mux`"));
}

#[test]
fn expressions_bind_substitute_and_evaluate() {
    let summary = example("mux").summarize("mux", &Options::default()).unwrap();
    let mux = summary.result.clone().unwrap();
    assert_eq!(mux.inputs(), ["a", "b", "c"]);
    assert_eq!(mux.bind("a", u64::MAX).to_string(), "b");
    assert_eq!(mux.substitute("a", summary.input("b").unwrap()).to_string(), "b | c");
    assert_eq!(mux.evaluate(&[("a", 0xf0), ("b", 0x12), ("mux:c", 0x34)]).unwrap(), 0x14);
    assert!(mux.evaluate(&[("a", 1), ("b", 2)]).unwrap_err().to_string().contains("`c`"));
}

#[test]
fn summaries_compose_and_simplify() {
    let result = |file, function| example(file).summarize(function, &Options::default()).unwrap().result.unwrap();
    let (plain, optimised) = (result("plain", "larger"), result("optimised", "larger"));
    let composed = result("plain", "tenfold").substitute("x", &plain);
    assert_eq!(composed.evaluate(&[("larger:x", 3), ("larger:y", 7)]).unwrap(), 70);
    let same = plain.apply(Operator::Equal, &optimised);
    assert_eq!((same.value(), same.simplify().value()), (None, Some(1)));
}

#[test]
fn two_programs_are_compared() {
    let verdict =
        |name| example("plain").compare(name, &example("optimised"), name, &Options::default()).unwrap().verdict;
    assert_eq!(["tenfold", "quarter"].map(verdict), [Verdict::Verified, Verdict::Refuted]);
}

/// The model forks after it has made an input, and the witness must still name that input.
#[test]
fn a_model_replaces_a_body_and_its_faults_are_confirmed() {
    let il = "function $fill(l %p, w %limit) {\n@start\nhlt\n}
        function w $f(w %limit) {\n@start\n%p =l alloc4 4\ncall $fill(l %p, w %limit)
        %v =w loadw %p\n%d =w sub %v, 5\n%r =w udiv 1, %d\nret %r\n}";
    let mut options = Options::default();
    options.add_model("fill", |call| {
        let (value, limit) = (call.unknown("value", 32), call.argument(1)?);
        call.store(0, 0, &value)?;
        call.assume(&value.apply(Operator::Equal, &limit.apply(Operator::Add, &limit.constant(1))))?;
        call.require(&value.apply(Operator::NotEqual, &value.constant(9)), "nine is not allowed")?;
        Ok(None)
    });
    let report = Program::parse("f.qbe", il).unwrap().check("f", &options).unwrap();
    let found: Vec<_> = report.faults.iter().map(|fault| (fault.kind, fault.inputs.value("value").cloned())).collect();
    let word = |bits| Some(Bits::Integer(bits, 32));
    assert_eq!(found, [(FaultKind::DivisionByZero, word(5)), (FaultKind::Assertion, word(9))]);
    assert_eq!((report.gaps, report.assumptions), (vec![], vec!["`fill` behaves as its model does".to_owned()]));
}

#[test]
fn a_model_reads_with_every_check() {
    let il = "data $d = { b 7 }\nfunction w $f() {\n@start\n%r =w call $peek(l $d)\nret %r\n}";
    let summary = |offset: i64| {
        let mut options = Options::default();
        options.add_model("peek", move |call| call.load(0, offset, 1).map(Some));
        Program::parse("f.qbe", il).unwrap().summarize("f", &options).unwrap()
    };
    assert_eq!(summary(0).result.unwrap().value(), Some(7));
    assert_eq!(summary(1).report.faults[0].kind, FaultKind::OutOfBounds);
}
