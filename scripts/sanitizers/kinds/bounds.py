"""Accesses outside a whole object."""

from ..fragment import DECLARED, HEAP, either
from ..native import ADDRESS, CLANG_ADDRESS, UNDEFINED
from .registry import family, kind

STACK_AND_HEAP = {"stack": ["stack"], "heap": HEAP, "variable-length": ["variable-length"], "alloca": ["alloca"]}


@family(ADDRESS, STACK_AND_HEAP | {"static": ["static"], "global": ["global"]})
def array_overflowed(f, row):
    index = f.number(either(f.between(0, f.count - 1), f.count + f.between(0, 1)))
    f.access_element(f.route(f.array(storages=row)), index)


@family(ADDRESS, STACK_AND_HEAP)
def array_underflowed(f, row):
    f.access_element(f.route(f.array(storages=row)), f.number(either(0, -f.between(1, 2))))


@kind(ADDRESS)
def loop_one_too_far(f):
    items = f.route(f.array())
    f.add(f"for (int i = 0; i <[< => <=]> {f.number(f.count)}; i++)")
    f.access(f"{items}[i]")


@kind(ADDRESS)
def walk_one_too_far(f):
    items = f.route(f.array())
    f.add(f"for ({f.type} *p = {items}, *end = p + {f.count}; p <[!= => <=]> end; p++)")
    f.access("*p")


@kind(ADDRESS)
def count_down_from_length(f):
    items = f.route(f.array())
    f.add(f"for (int i = {f.number(f.count)}<[ - 1 => ]>; i >= 0; i--) mix({items}[i]);")


@kind(ADDRESS)
def scalar_as_array(f):
    f.access_element(f.route("&" + f.let(f.type, f.small), least=1), f.hidden(either(0, 1)))


@kind(ADDRESS)
def load_straddles_end(f):
    words = f.between(1, 5)
    raw = f.array("char", either(8 * words + 8, 8 * words + f.between(1, 7)), HEAP)
    f.access_element(f.route(f"(long *){raw}", "long"), words, "long")


@kind(ADDRESS)
def past_string_literal(f):
    text = f.route(f.letters(f.count), "const char", least=1)
    f.add(f"mix({text}[{f.hidden(either(f.count, f.count + 1))}]);")


@kind(ADDRESS)
def past_compound_literal(f):
    items = f.route(f"({f.type}[]){{1, 2, {f.small}}}", least=1)
    f.access_element(items, f.hidden(either(2, 3)))


@kind(ADDRESS)
def size_of_pointer_allocated(f):
    f.define(f"struct record@ {{ long first; {f.type} rest[{f.count}]; }};")
    f.add("struct record@ *record = malloc(sizeof <[*record => record]>);")
    f.add(f"{f.route('record', 'struct record@')}->rest[0] = 1;\nfree(record);")


@kind(ADDRESS)
def count_allocated_as_bytes(f):
    f.add(f"{f.wide} *items = malloc({f.count}<[ * sizeof *items => ]>);")
    f.fill(f.route("items", f.wide), f.count)
    f.add("free(items);")


@kind(ADDRESS)
def past_flexible_array(f):
    f.define(f"struct list@ {{ long length; {f.type} items[{f.choose('', '0', '1')}]; }};")
    f.add(f"struct list@ *list = calloc(1, offsetof(struct list@, items) + {f.count + 8} * sizeof({f.type}));")
    f.access_element(f.route("list->items", least=1), f.number(either(f.count + 7, f.count + 8)))
    f.add("free(list);")


@kind(ADDRESS)
def past_shrunk_block(f):
    items = f.block()
    f.add(f"{items} = realloc({items}, {f.count - 2} * sizeof *{items});")
    f.access_element(f.route(items), f.number(either(f.count - 3, f.count - 2)))
    f.add(f"free({items});")


@kind(CLANG_ADDRESS)
def struct_copied_past_end(f):
    f.define(f"struct pair@ {{ {f.type} key; {f.wide} value; }};")
    f.add(f"struct pair@ pairs[{f.count}] = {{{{0}}}}, one = {{1, 2}};")
    place = f"{f.route('pairs', 'struct pair@', least=1)}[{f.number(either(f.count - 1, f.count))}]"
    f.add(f.choose(f"{place} = one;", f"one = {place};") + "\nmix(one.value);")


@kind(ADDRESS)
def negative_char_as_index(f):
    table, letter = f.array("char", 256, ["stack", *HEAP]), f.hidden(-f.small, "signed char")
    f.access_element(f.route(table, "char"), f"<[(unsigned char) => ]>{letter}", "char")


@kind(UNDEFINED)
def index_far_past_end(f):
    f.access(f"{f.array(storages=DECLARED)}[{f.hidden(either(1, f.between(100, 5000)))}]")


@kind(UNDEFINED)
def constant_index_past_end(f):
    f.access(f"{f.array(storages=DECLARED)}[{either(f.count - 1, f.count + f.between(0, 2))}]")


@kind(UNDEFINED)
def address_beyond_end(f):
    items = f.array(storages=DECLARED + ["variable-length"])
    index = f.hidden(either(f.count, f.count + f.small))
    f.add(f"{f.type} *end = {f.choose(f'&{items}[{index}]', f'{items} + {index}')};\nmix(end != {items});")


@kind(ADDRESS)
def endless_recursion(f):
    f.define(f"""static int descend@(int depth) {{
        volatile char frame[{f.between(200, 4000)}];
        frame[0] = depth & 7;
        return depth == 0 ? 0 : descend@(depth <[- => +]> 1) + frame[0];
    }}""")
    f.add(f"mix(descend@({f.hidden(f.count)}));")


@family(ADDRESS, {"array": "stack", "variable-length": "variable-length", "alloca": "alloca"})
def larger_than_stack(f, row):
    size = either(f.between(1, 64) << 10, f.between(9, 40) << 20)
    items = f.array("char", size, [row], filled=False)
    f.add(f"{items}[0] = 1;\nmix({items}[0]);")
