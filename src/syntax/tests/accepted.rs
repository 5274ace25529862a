use super::{accept, function, nested_types, parse_named};
use crate::ir::{AbiType, BlockId, Class, DataItem, InstructionKind, Jump, Operand};

const SAMPLE: &str = "\
dbgfile \"sample.c\"
type :pair = align 16 { w, l 2, }
export section \".data\" \"aw\"
data $text = { b \"two
lines\" 0, l $\"text\" + -8, z 3 }
function :pair $f(env %e, sb %c, :pair %p, ...) # comment
{
@start
	dbgloc 3, 4
	%n =l call extern $g(w %c, ..., env %e, d d_1.5,)
	jnz %n, @end, @middle
@middle
	blit %p, %n, 8
@end
	%r =l phi @middle %n, @start %p
	ret %r
}
";

fn data_bytes(items: &str) -> Vec<u8> {
    match &accept(format!("data $d = {{ {items} }}")).data[0].items[..] {
        [DataItem::Bytes(bytes)] => bytes.clone(),
        other => panic!("{other:?}"),
    }
}

fn bits(literal: &str) -> u64 {
    u64::from_le_bytes(data_bytes(&format!("l {literal}")).try_into().unwrap())
}

#[test]
fn a_sample_keeps_its_meaning() {
    let module = accept(SAMPLE);
    let (data, function) = (&module.data[0], &module.functions[0]);
    let address = DataItem::Address { symbol: "text".into(), offset: -8i64 as u64, bytes: 8 };
    assert_eq!(data.items, [DataItem::Bytes(b"two\nlines\0".into()), address, DataItem::Zeros(3)]);
    assert_eq!((data.size, data.align, data.linkage.section.as_deref()), (21, 8, Some(".data")));
    assert_eq!(function.debug_file.as_deref(), Some("sample.c"));
    assert!(function.variadic && function.env.is_some());
    assert_eq!(function.parameters[0].0, AbiType::SubWord { bits: 8, signed: true });

    let [start, middle, end] = &function.blocks[..] else { panic!() };
    assert!(matches!(start.jump, Jump::IfNonZero(_, BlockId(2), BlockId(1))));
    assert!(matches!(middle.jump, Jump::Always(BlockId(2))));
    assert_eq!(middle.jump_span, end.span);
    assert_eq!(end.phis[0].inputs[1], (BlockId(0), Operand::Temp(function.parameters[1].1)));
    let InstructionKind::Call(call) = &start.instructions[1].kind else { panic!() };
    assert_eq!(call.env, function.env.map(Operand::Temp));
    assert_eq!(call.arguments[1].1, Operand::Bits(1.5f64.to_bits()));
}

#[test]
fn files_as_people_save_them() {
    let saved = format!("\u{feff}{}", SAMPLE.trim_end().replace('\n', "\r\n"));
    assert_eq!(accept(saved).data[0].items, accept(SAMPLE).data[0].items);
    assert_eq!(accept(b"# caf\xe9\ndata $d = { b \"\xe9\" } # end").data[0].size, 1);
    assert_eq!(accept("# a comment\rdata $d = { b 1 }\r").data.len(), 1);
    assert!(accept("").functions.is_empty());
}

#[test]
fn numbers() {
    for (literal, expected) in [
        ("010", 10),
        ("-1", u64::MAX),
        ("18446744073709551617", 1),
        ("s_1", 0x3f80_0000),
        ("s_1.00000005960464477539062501", 0x3f80_0001),
        ("s_0x1.0000001p0", 0x3f80_0000),
        ("d_0x1.8p1", 3f64.to_bits()),
        ("d_+1E2", 100f64.to_bits()),
        ("d_.5", 0.5f64.to_bits()),
        ("d_1e", 1f64.to_bits()),
        ("d_1e999", f64::INFINITY.to_bits()),
        ("d_-INFINITY", f64::NEG_INFINITY.to_bits()),
        ("d_nan", 0x7ff8 << 48),
    ] {
        assert_eq!(bits(literal), expected, "{literal}");
    }
    assert_eq!(data_bytes("b 257 -1, h 65538, s 1"), [1, 255, 2, 0, 1, 0, 0, 0]);
}

#[test]
fn strings_use_the_assembler_s_escapes() {
    assert_eq!(data_bytes(r#"b "\n\v\a\\\"\1011\777\18\x4142g""#), b"\n\x0ba\\\"A1\xff\x10Bg");
}

#[test]
fn quoted_symbols_stay_distinct() {
    let names: [&[u8]; 4] = [b"\xff", b"\xfe", "\u{fffd}".as_bytes(), "\u{fffd}ff".as_bytes()];
    let text = names.map(|name| [b"data $\"", name, b"\" = {}"].concat()).concat();
    assert_eq!(accept(text).data.len(), 4);
}

#[test]
fn types_are_laid_out_as_in_c() {
    #[repr(C)]
    struct Padded(u8, [u16; 3], f64, u32);
    for (body, size, align) in [
        ("{ b, h 3, d, w }", size_of::<Padded>(), align_of::<Padded>()),
        ("{ { } { b 5 } { w 1 } }", 8, 4),
        ("align 16 { b }", 16, 16),
        ("align 1 { l }", 8, 8),
        ("align 4 { 6 }", 6, 4),
        ("{ }", 0, 1),
        ("{ b, :t 2 }", 6, 2),
    ] {
        let module = accept(format!("type :t = {{ h }} type :t = {body} function :t $f() {{@a\nret\n}}"));
        let Some(AbiType::Aggregate(found)) = &module.functions[0].returns else { panic!() };
        assert_eq!((found.size, found.align), (size as u64, align as u64), "{body}");
    }
}

#[test]
fn sloppy_forms() {
    for (lines, instructions) in [
        ("%x =w add 1, 2, %unassigned", 1),
        ("%x =w storew 1, %l\n%y =d blit %l, %l, 0", 2),
        ("%x =w mul%w,%l\ncall 0()", 2),
        ("%x =l copy thread extern $v\n%y =l alloc1 1", 2),
        ("ret\n@dead\n%x =w phi\n%y =w copy %y", 0),
        ("jmp @loop\n@loop\n%x =w copy %y\n%y =w copy 1\n%y =w copy 2\njmp @loop\n@end", 0),
    ] {
        let module = accept(function(lines));
        assert_eq!(module.functions[0].blocks[0].instructions.len(), instructions, "{lines}");
    }
}

#[test]
fn temporaries_that_qbe_can_put_into_ssa_form() {
    for lines in [
        "jnz %w, @a, @b\n@a\n%x =w copy 0\n@b\n%y =w copy %x",
        "@a\n%x =w phi @start 0, @b %y\n@b\n%y =w add %x, 1\njnz %y, @a, @c\n@c",
        "%w =w copy 1\njmp @b\n@dead\n@b\n%x =w phi @start 0, @dead %w",
    ] {
        assert_eq!(parse_named("test.qbe", function(lines)).err(), None);
    }
}

#[test]
fn a_long_phi_of_a_word_temporary_is_a_word_phi() {
    let module = accept(function("%x =w copy 0\n@next\n%x =l phi @start %w"));
    assert_eq!(module.functions[0].blocks[1].phis[0].class, Class::Word);
}

#[test]
fn common_data_is_merged() {
    let module = accept("common data $c = align 16 { z 4 } common data $c = { z 4 8 }");
    let [data] = &module.data[..] else { panic!() };
    assert_eq!((data.size, data.align, &data.items[..]), (12, 16, &[DataItem::Zeros(12)][..]));
}

#[test]
fn large_inputs_within_the_limits() {
    assert_eq!(accept("data $d = { z 1099511627776 }").data[0].size, 1 << 40);
    assert!(accept(nested_types(256)).data.is_empty());
    assert_eq!(data_bytes(&format!("b \"{}\"", r"a\n".repeat(100_000))).len(), 200_000);

    let count = 20_000;
    let blocks: String = (0..count).map(|n| format!("@b{n}\njmp @join\n")).collect();
    let inputs: Vec<_> = (0..count).map(|n| format!("@b{n} {n}")).collect();
    let module = accept(function(&format!("{blocks}@join\n%x =w phi {}", inputs.join(", "))));
    assert_eq!(module.functions[0].blocks[count + 1].phis[0].inputs.len(), count);
}

#[test]
fn a_damaged_file_parses_or_gets_a_message_naming_it() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        let at = random.usize(..bytes.len());
        match random.u8(..4) {
            0 => bytes[at] = random.u8(..),
            1 => bytes[at] = bytes[random.usize(..bytes.len())],
            2 => drop(bytes.drain(at..random.usize(at..bytes.len()))),
            _ => bytes.truncate(at),
        }
        if let Err(message) = parse_named("damaged.qbe", bytes) {
            assert!(message.contains("damaged.qbe"), "{message}");
        }
    }
}
