//! Every opcode on awkward operands, in qsym and in the code that `qbe` makes for another machine.

use std::fmt::Write;
use std::path::Path;

use crate::case::write_file;
use crate::common::{self, has_tool, tool};
use crate::il::Class::{self, D, L, S, W};
use crate::opcodes::{LOADS, OPCODES, STORES};

fn operands(class: Class) -> Vec<u64> {
    let floats =
        [0.0, -0.0, 0.1, -0.5, -1.5, 3.0, 2147483648.0, -2147483649.0, 4294967296.0, 1e19, -1e19, 2e19, 1e300, 1e-40];
    let floats = floats.into_iter().chain([f64::INFINITY, f64::NEG_INFINITY]);
    match class {
        // The last are a quiet NaN and one that signals.
        S => floats.map(|value| u64::from((value as f32).to_bits())).chain([0xffc0_0001, 0x7f80_0002]).collect(),
        D => floats.map(f64::to_bits).chain([0xfff8 << 48 | 1 << 40, 0x7ff0 << 48 | 1 << 41]).collect(),
        W | L => {
            let small = [0, 1, 7, 31, 32, 33, 63, 64, 0x80, 0x1ff, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];
            small.into_iter().chain([1 << 63, (1 << 63) - 1, (1 << 63) + 1025, !6, !0]).collect()
        }
    }
}

/// A function that runs `body` on each pair of operands, and prints `%r`.
fn sweep(number: usize, title: &str, [first, second]: [Class; 2], result: Class, body: &str) -> String {
    let [end, inner_end] = [first, second].map(|class| 8 * operands(class).len());
    let whole = result.integer();
    let bits = if whole == result { "copy" } else { "cast" };
    let format = if whole == L { "%lx" } else { "%x" };
    format!(
        "data $title{number} = {{ b \"{title} on operands %ld and %ld gives {format}\\n\", b 0 }}
         function $sweep{number}() {{\n@start\n%i =l copy 0\n@outer\n%j =l copy 0\n@inner
             %p =l add ${first}, %i\n%a ={first} load %p\n%q =l add ${second}, %j\n%b ={second} load %q
             {body}\n%bits ={whole} {bits} %r
             call $printf(l $title{number}, ..., l %i, l %j, {whole} %bits)
             %j =l add %j, 8\n%more =w cultl %j, {inner_end}\njnz %more, @inner, @next
         @next\n%i =l add %i, 8\n%more =w cultl %i, {end}\njnz %more, @outer, @end\n@end\nret\n}}\n"
    )
}

fn program() -> String {
    let mut cases = Vec::new();
    for opcode in OPCODES.iter() {
        let classes = [opcode.operands[0], *opcode.operands.last().unwrap()];
        let line = format!("%r ={} {} {}", opcode.result, opcode.name, ["%a", "%a, %b"][opcode.operands.len() - 1]);
        cases.push((classes, opcode.result, line));
    }
    cases.extend(LOADS.iter().map(|load| ([L, L], load.class, format!("%r ={} {} %p", load.class, load.name))));
    for store in STORES {
        cases.push(([store.class, L], L, format!("storel %b, $cell\n{} %a, $cell\n%r =l loadl $cell", store.name)));
    }
    let (mut text, mut main) = (String::from("data $cell = { l 0 }\n"), String::new());
    for class in [W, L, S, D] {
        let items = Vec::from_iter(operands(class).iter().map(u64::to_string));
        writeln!(text, "data ${class} = {{ l {} }}", items.join(" ")).unwrap();
    }
    for (number, (classes, result, body)) in cases.iter().enumerate() {
        text += &sweep(number, &body.replace('%', "").replace('\n', "; "), *classes, *result, body);
        writeln!(main, "call $sweep{number}()").unwrap();
    }
    format!("{text}export function w $main() {{\n@start\n{main}ret 0\n}}\n")
}

pub fn agree_on_every_opcode(target: &str, machine: &str) {
    let (compiler, emulator) = (format!("{machine}-linux-gnu-gcc"), format!("qemu-{machine}"));
    if !["qbe", &compiler, &emulator].into_iter().all(has_tool) {
        return;
    }
    let file = write_file(&format!("opcodes-{target}.qbe"), &program());
    let (folder, assembly, binary) = (Path::new(&file).parent().unwrap(), format!("{file}.s"), format!("{file}.out"));
    for words in [&["qbe", "-t", target, "-o", &assembly, &file][..], &[&compiler, "-static", "-o", &binary, &assembly]]
    {
        let step = tool(folder, words[0], &words[1..]).unwrap();
        assert_eq!(step.status, Some(0), "{}", step.stderr);
    }
    let native = tool(folder, &emulator, &[&binary]).unwrap();
    let ours = common::qsym(&[
        "run",
        &file,
        "--target",
        target,
        "--allow",
        "division-by-zero",
        "--allow",
        "division-overflow",
    ]);
    assert_eq!((ours.status, native.status), (Some(0), Some(0)), "{}", ours.stderr);
    let differences =
        Vec::from_iter(ours.stdout.lines().zip(native.stdout.lines()).filter(|(own, other)| own != other));
    assert!(
        differences.is_empty(),
        "{} differ, such as {:#?}",
        differences.len(),
        Vec::from_iter(differences.iter().step_by(differences.len().div_ceil(20)))
    );
    assert_eq!(ours.stdout.len(), native.stdout.len());
}
