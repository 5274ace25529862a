"""Operations whose result C does not define. gcc defines `-1 << 1` and `1 << 31`, so they are left out."""

from ..fragment import either
from ..native import GCC_UNDEFINED, UNDEFINED
from .registry import family, kind

SIGNED = [("int", "INT", 32), ("long", "LONG", 64), ("long long", "LLONG", 64)]

# The left operand, the operator and the right operand, in which MIN and MAX are the type's limits.
OVERFLOWS = {
    "sum": ("MAX - {small}", "+", "{small}<[ =>  + 1]>"),
    "difference": ("MIN + {small}", "-", "{small}<[ =>  + 1]>"),
    "product": ("MAX / ({small} + 1)", "*", "{small} + <[1 => 3]>"),
    "quotient": ("MIN<[ + 1 => ]>", "/", "-1"),
    "remainder": ("MIN<[ + 1 => ]>", "%", "-1"),
    "shift": ("MAX / 8", "<<", "<[3 => 5]>"),
}


def operands(f, row) -> tuple[str, str, str, str]:
    type, prefix, _ = f.choose(*SIGNED)
    left, operator, right = (part.format(small=f.small) for part in row)
    return type, left.replace("MAX", f"{prefix}_MAX").replace("MIN", f"{prefix}_MIN"), operator, right


@family(UNDEFINED, OVERFLOWS)
def overflows(f, row):
    type, left, operator, right = operands(f, row)
    value, right = f.let(type, left), f.number(right, type)
    f.add(f.choose(f"mix({value} {operator} {right});", f"{value} {operator}= {right};\nmix({value});"))


@family(UNDEFINED, OVERFLOWS)
def of_constants_overflows(f, row):
    _, left, operator, right = operands(f, row)
    f.add(f"mix(({left}) {operator} ({right}));")


@kind(UNDEFINED)
def step_overflows(f):
    type, prefix, _ = f.choose(*SIGNED)
    start, step = f.choose((f"{prefix}_MAX - {f.small}", "++"), (f"{prefix}_MIN + {f.small}", "--"))
    value = f.let(type, start)
    f.add(f"for (int i = 0; i <[< => <=]> {f.small}; i++) {f.choose(value + step, step + value)};\nmix({value});")


@kind(UNDEFINED)
def negation_overflows(f):
    type, prefix, _ = f.choose(*SIGNED)
    f.add(f"mix(-{f.number(f'{prefix}_MIN<[ + 1 => ]>', type)});")


@kind(GCC_UNDEFINED)
def absolute_value_overflows(f):
    (type, prefix, _), function = f.choose(*zip(SIGNED, ["abs", "labs", "llabs"]))
    f.add(f"{type} result = {function}({f.hidden(f'{prefix}_MIN<[ + 1 => ]>', type)});\nmix(result);")


@kind(UNDEFINED)
def promoted_product_overflows(f):
    left, right = (f.hidden(f.between(50000, 65535), "unsigned short") for _ in range(2))
    f.add(f"mix(<[(unsigned) => ]>{left} * {right});")


@kind(UNDEFINED)
def unused_sum_overflows(f):
    f.add(f"(void)({f.hidden('INT_MAX<[ - 9 => ]>')} + {f.small});")


@kind(UNDEFINED)
def wide_sum_overflows(f):
    half = f.let("__int128", "(__int128)1 << <[125 => 126]>")
    f.add(f"mix(({f.choose(f'{half} + {half}', f'{half} * 2')}) >> 100);")


@kind(UNDEFINED)
def division_by_zero(f):
    f.add(f"mix({f.hidden(100, f.type)} {f.choose('/', '%')} {f.hidden(either(f.small, 0), f.type)});")


@kind(UNDEFINED)
def constant_division_by_zero(f):
    f.add(f"mix({f.number(100)} {f.choose('/', '%')} ({f.small} - {either(0, f.small)}));")


@family(UNDEFINED, {"large": "{width} <[- 2 => + {extra}]>", "negative": "<[ => -]>{small}"})
def shift_count(f, row):
    type, _, width = f.choose(*SIGNED)
    count = f.hidden(row.format(width=width, extra=f.between(0, 40), small=f.small))
    f.add(f"mix({f.number(1, f.choose('', 'unsigned ') + type)} {f.choose('<<', '>>')} {count});")


@kind(UNDEFINED)
def constant_shift_count(f):
    f.add(f"mix({f.choose('1', '1u')} {f.choose('<<', '>>')} {either(f.small, f.between(32, 70))});")


@kind(UNDEFINED)
def shift_count_with_high_bits(f):
    f.add(f"mix({f.hidden(5, 'unsigned')} << {f.hidden(f'{f.small}<[ =>  + (1L << 32)]>', 'long')});")


CONVERSIONS = [
    ("signed char", "127.5", "128.5"),
    ("unsigned char", "255.5", "256.0"),
    ("short", "-32768.5", "-32769.0"),
    ("int", "2e9", "3e9"),
    ("unsigned", "-0.5", "-1.0"),
    ("long", "9e18", "1e19"),
    ("unsigned long", "1e19", "2e19"),
    ("int", "1.0", '__builtin_nan("")'),
    ("long", "1.0", "__builtin_inf()"),
]


@kind(UNDEFINED)
def float_does_not_fit(f):
    type, fits, too_large = f.choose(*CONVERSIONS)
    f.add(f"mix(({type}){f.hidden(either(fits, too_large), f.choose('float', 'double', 'long double'))});")


@kind(UNDEFINED)
def constant_float_does_not_fit(f):
    type, fits, too_large = f.choose(*CONVERSIONS)
    f.add(f"mix(({type}){either(fits, too_large)});")


@kind(UNDEFINED)
def zeros_of_zero_counted(f):
    function = f"__builtin_{f.choose('clz', 'ctz')}{f.choose('', 'l', 'll')}"
    f.add(f"mix({function}({f.number(either(f.small, 0), 'unsigned')}));")


@kind(UNDEFINED)
def bool_out_of_range(f):
    f.add(
        f"struct {{ int before; _Bool flag; }} state = {{0}};\nmemset(&state.flag, {either(1, f.between(2, 255))}, 1);"
    )
    f.add(f"if (*{f.route('&state.flag', '_Bool')}) mix(1);")


@family(UNDEFINED, {"zero": "0", "negative": "-3"})
def array_length(f, row):
    f.add(f"{f.type} items[{f.hidden(either(f.count, row))}];\nmix(sizeof items > 0);")


@kind(UNDEFINED)
def negative_length_in_type(f):
    f.add(f"typedef {f.type} row[{f.hidden(either(f.count, -f.small))}];\nmix(sizeof(row) > 0);")
