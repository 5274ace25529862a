"""Values that are used before they are written."""

from ..fragment import either
from ..native import MEMORY
from .registry import family, kind

UNSET = ["stack", "malloc", "realloc", "variable-length", "alloca"]


def partly_filled(f, type: str = "", storages: list = UNSET) -> str:
    """An array whose last element is not written in the mistaken twin."""
    items = f.array(type, storages=storages, filled=False)
    f.fill(items, either(f.count, f.count - 1))
    return items


@kind(MEMORY)
def unset_local(f):
    f.add(f"{f.type} value;\nif ({f.hidden(either(1, 0))}) value = {f.small};")
    f.depend_on(f.choose("value", "(value + 3)", "(value * 5)", "~value"))


@family(MEMORY, {"stack": ["stack"], "heap": ["malloc", "realloc"], "dynamic-stack": ["variable-length", "alloca"]})
def element_unset(f, row):
    f.depend_on(f"{f.route(partly_filled(f, storages=row))}[{f.count - 1}]")


@kind(MEMORY)
def grown_part_unset(f):
    items = f.block()
    f.add(f"{items} = realloc({items}, {2 * f.count} * sizeof *{items});")
    f.depend_on(f"{f.route(items)}[{either(f.count - 1, f.count)}]")
    f.add(f"free({items});")


@kind(MEMORY)
def unset_member_copied(f):
    f.add(f"struct {{ char tag; {f.wide} value; }} first, second;\nfirst.tag = 1;\n<[first.value = {f.small}; => ]>")
    f.add(f.choose("second = first;", "memcpy(&second, &first, sizeof first);"))
    f.depend_on("second.value")


@kind(MEMORY)
def unset_member_returned(f):
    f.define(f"struct pair@ {{ char tag; {f.wide} value; }};\nstatic struct pair@ make@(void) {{\nstruct pair@ pair;")
    f.define(f"pair.tag = 1;\n<[pair.value = {f.small}; => ]>\nreturn pair;\n}}")
    f.depend_on(f.let("struct pair@", "make@()") + ".value")


@kind(MEMORY)
def unset_bit_field(f):
    f.add(f"struct {{ unsigned low : {f.between(1, 7)}, high : {f.between(2, 9)}; }} bits;")
    f.add("bits.low = 1;\n<[bits.high = 2; => ]>")
    f.depend_on("bits.high")


@kind(MEMORY)
def wider_member_of_union_unset(f):
    f.add(f"union {{ char narrow; {f.wide} wide; }} cell;\ncell.<[wide => narrow]> = {f.small};")
    f.depend_on("(cell.wide >> 8)")


@kind(MEMORY)
def result_parameter_unset(f):
    f.define(f"static int find@(int key, {f.type} *out) {{\nif (key < 0) return 0;\n*out = key;\nreturn 1;\n}}")
    f.add(f"{f.type} found;")
    f.add(f"find@({f.number(either(f.small, -1))}, {f.route('&found')});")
    f.depend_on("found")


@kind(MEMORY)
def unset_argument(f):
    f.define(f"static void ignore@({f.type} value) {{ mix(1); }}")
    f.add(f"{f.type} value<[ = {f.small} => ]>;\nignore@(value);")


@kind(MEMORY)
def unset_result(f):
    f.define(f"static {f.type} get@(int known) {{\n{f.type} value;\nif (known) value = 1;\nreturn value;\n}}")
    f.depend_on(f.let(f.type, f"get@({f.number(either(1, 0))})"))


@kind(MEMORY)
def result_of_function_without_return(f):
    f.define(f"static {f.type} get@(int known) {{\nif (known) return {f.small};\n}}")
    f.depend_on(f.let(f.type, f"get@({f.number(either(1, 0))})"))


@kind(MEMORY)
def unset_pointer(f):
    f.add(f"{f.type} *p;\nif ({f.hidden(either(1, 0))}) p = {f.array()};")
    f.access("*p")


@kind(MEMORY)
def unset_float(f):
    f.add(f"{f.choose('float', 'double')} value<[ = {f.small} => ]>;\nif (value * 2 > 5) mix(1);")


@kind(MEMORY)
def unset_divisor(f):
    f.add(f"unsigned value<[ = {f.small} => ]>;\nunsigned share = 1000 / (value | 1);")


@kind(MEMORY)
def unset_in_later_round(f):
    f.add(f"for (int round = 0; round < 2; round++) {{\n{f.type} value;\nif (round <[< 2 => == 0]>) value = {f.small};")
    f.depend_on("value")
    f.add("}")


@kind(MEMORY)
def unset_after_failed_scan(f):
    f.add(f'int value;\nsscanf(<["{f.count}" => {f.letters(3)}]>, "%d", &value);')
    f.depend_on("value")


@kind(MEMORY)
def unset_after_short_read(f):
    stream, items = f.stream(f.count - 1), f.array("char", storages=UNSET, filled=False)
    f.add(
        f.choose(
            f"mix(fread({items}, 1, {f.count}, {stream}));", f"mix(pread(fileno({stream}), {items}, {f.count}, 0));"
        )
    )
    f.depend_on(f"{items}[{either(f.count - 2, f.count - 1)}]")


@kind(MEMORY)
def padding_written_out(f):
    f.add(f"struct {{ char tag; {f.wide} value; }} record;\n<[memset(&record, 0, sizeof record); => ]>")
    f.add(f"record.tag = 1;\nrecord.value = 2;\nmix(write(fileno({f.stream()}), &record, sizeof record));")


@family(
    MEMORY,
    {
        "memcmp": "mix(memcmp({p}, {other}, {n}) == 0);",
        "write": "mix(write(fileno({stream}), {p}, {n}));",
        "pwrite": "mix(pwrite(fileno({stream}), {p}, {n}, 3));",
        "fwrite": "mix(fwrite({p}, 1, {n}, {stream}));",
    },
)
def of_unset_bytes(f, row):
    items = f.route(partly_filled(f, "char"), "char")
    other, stream = f.array("char") if "other" in row else "", f.stream() if "stream" in row else ""
    f.add(row.format(p=items, other=other, n=f.count, stream=stream))


@family(
    MEMORY,
    {
        "strlen": "mix(strlen({p}));",
        "strcmp": "mix(strcmp({p}, {p}));",
        "puts": "puts({p});",
        "fopen": 'mix(fopen({p}, "r") == 0);',
    },
)
def of_unset_string(f, row):
    items = f.array("char", f.count + 1, UNSET, filled=False)
    f.fill(items, either(f.count, f.count - 1))
    f.add(f"{items}[{f.count}] = 0;\n" + row.format(p=f.route(items, "char")))
