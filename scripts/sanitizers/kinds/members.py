"""Accesses that leave a member or a row but stay in the object. The correct forms hold C's idioms."""

from ..fragment import either
from ..native import ADDRESS, FORTIFY, UNDEFINED
from .registry import NO_SANITIZER, family, kind


def member(f, type: str) -> str:
    """An array of `f.count` elements with more of its struct behind it."""
    before = f.choose("", "long before;", "char before[3];")
    f.define(f"struct record@ {{ {before} {type} items[{f.count}]; {type} after[16]; }};")
    match f.choose("stack", "global", "heap", "nested", "element"):
        case "stack":
            f.add("struct record@ record = {0};")
            return "record.items"
        case "global":
            f.define("struct record@ record@;")
            return "record@.items"
        case "heap":
            f.add("struct record@ *record = calloc(1, sizeof *record);")
            f.cleanups.append("free(record);")
            return "record->items"
        case "nested":
            f.add("struct { int tag; struct record@ inner; } outer = {0};")
            return "outer.inner.items"
    f.add("struct record@ records[3] = {0};")
    return f"records[{f.between(0, 2)}].items"


def row_of_grid(f) -> str:
    f.add(f"{f.choose('', 'static ')}{f.type} grid[4][{f.count}] = {{{{0}}}};")
    return f"grid[{f.number(f.between(0, 2))}]"


PARTS = {"member": lambda f: member(f, f.type), "row": row_of_grid}


@family(UNDEFINED, PARTS)
def indexed_past_end(f, row):
    f.access(f"{row(f)}[{f.number(either(f.count - 1, f.count + f.between(0, 2)))}]")


@family(NO_SANITIZER, PARTS)
def overflowed_through_pointer(f, row):
    f.access_element(f.route(row(f), least=1), f.number(either(f.count - 1, f.count + f.between(0, 2))))


@kind(UNDEFINED)
def row_indexed_before_start(f):
    f.add(f"{f.type} grid[3][{f.count}] = {{{{0}}}};")
    f.access(f"grid[{f.between(1, 2)}][{f.hidden(either(0, -1))}]")


@family(
    FORTIFY,
    {
        "strcpy": "strcpy({to}, {text});",
        "stpcpy": "mix(*stpcpy({to}, {text}));",
        "strcat": "strcat({to}, {text});",
        "strncpy": "strncpy({to}, {text}, {size});",
        "sprintf": 'sprintf({to}, "%s", {text});',
        "snprintf": 'snprintf({to}, {size}, "%s", {text});',
    },
)
def overflows_member(f, row):
    to, longer = member(f, "char"), f.count + f.small
    # gcc would turn the copy of a known string into `memcpy`, which may cross members.
    f.add(f"const char *volatile text = {either(f.letters(f.count - 1), f.letters(longer - 1))};")
    f.add(row.format(to=to, text="text", size=f.number(either(f.count, longer))) + f"\nmix(strlen({to}));")


@kind(NO_SANITIZER)
def string_read_past_member(f):
    text = member(f, "char")
    f.fill(text, either(f.count - 1, f.count))
    f.add(f"mix(strlen({f.route(text, 'char')}));")


@kind(ADDRESS)
def container_of_lone_member(f):
    f.define(f"struct link@ {{ struct link@ *next; }};\nstruct node@ {{ {f.wide} key; struct link@ link; }};")
    f.add(f"struct node@ node = {{{f.small}}};\nstruct link@ lone = {{0}};")
    link = f.route("<[&node.link => &lone]>", "struct link@")
    f.add(f"mix(((struct node@ *)((char *){link} - offsetof(struct node@, link)))->key);")


@kind(ADDRESS)
def container_of_lone_array(f):
    f.define(f"struct text@ {{ long length; char bytes[{f.count}]; long after; }};")
    f.add(f"struct text@ text = {{{f.small}}};\nchar lone[{f.count}] = {{0}};")
    letters = f.route("<[text.bytes => lone]>", "char", least=1)
    f.add(f"mix(((struct text@ *)({letters} - offsetof(struct text@, bytes)))->length);")


@kind(ADDRESS)
def base_cast_to_derived(f):
    f.define(f"struct base@ {{ long tag; }};\nstruct derived@ {{ struct base@ base; {f.type} extra; }};")
    f.add(f"struct derived@ whole = {{{{1}}, {f.small}}};\nstruct base@ plain = {{0}};")
    f.access(f"((struct derived@ *){f.route('<[&whole.base => &plain]>', 'struct base@', least=1)})->extra")


@kind(ADDRESS)
def bytes_of_struct_past_end(f):
    f.add(f"struct {{ {f.type} items[{f.count}]; {f.type} last; }} record = {{{{1, 2}}, 3}};")
    raw = f.route("(unsigned char *)&record", "unsigned char")
    f.add(f"for (size_t i = 0; i <[< => <=]> sizeof record; i++) mix({raw}[i]);")


@kind(ADDRESS)
def union_allocated_for_smaller_member(f):
    f.define(f"union cell@ {{ char letter; {f.wide} items[{f.count}]; }};")
    f.add("union cell@ *cell = calloc(1, <[sizeof *cell => sizeof cell->letter]>);\ncell->letter = 1;")
    f.access_element(f.route("cell->items", f.wide), f.between(1, 2), f.wide)
    f.add("free(cell);")
