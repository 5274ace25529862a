"""Pointers that are null, wild, misaligned or to something that may not be written."""

from ..fragment import HEAP, SIZES, either
from ..native import ADDRESS, UNDEFINED
from .registry import NO_SANITIZER, family, kind


@kind(UNDEFINED)
def null_dereferenced(f):
    f.access("*" + f.route(f.let(f"{f.type} *", either(f.array(), 0))))


@family(UNDEFINED, {"read": "mix({p}->last);", "address": "long *last = &{p}->last;\nmix(last != 0);"})
def of_member_of_null(f, row):
    f.define(f"struct record@ {{ char before[{f.choose(8, 200, 70000)}]; long last; }};\nstruct record@ record@;")
    f.add(row.format(p=f.route(f.let("struct record@ *", "<[&record@ => 0]>"), "struct record@")))


@kind(ADDRESS)
def failed_search_dereferenced(f):
    text = f.text(f.count)
    search = f.choose("strchr({}, {})", "strrchr({}, {})", "(char *)memchr({}, {}, 3)")
    f.add(f"mix(*{f.route(search.format(text, either(f'{text}[1]', 35)), 'char')});")


@kind(ADDRESS)
def wild_address(f):
    address = either(f"(uintptr_t){f.array()}", hex(f.between(1, 4000) << 12))
    f.access_element(f.route(f"({f.type} *){f.let('uintptr_t', address)}"), 0)


@kind(UNDEFINED)
def offset_added_to_null(f):
    start = f.route(f.let(f"{f.type} *", either(f.array(), 0)))
    f.add(f"{f.type} *next = {start} + {f.hidden(f.between(1, 4))};\nmix(next != 0);")


@kind(UNDEFINED)
def pointer_wraps(f):
    start, offset = f.route(f.array("char"), "char", least=1), f.hidden(either(2, f"SIZE_MAX - {f.small}"), "size_t")
    f.add(f"char *end = {start} + 1 + {offset};\nmix(end != 0);")


@kind(UNDEFINED)
def scaled_index_wraps(f):
    start = f.route(f.array("long"), "long", least=1)
    f.access(f"{start}[{f.hidden('1<[ =>  + (1L << 61)]>', 'long')}]")


@kind(ADDRESS)
def pointers_to_two_objects_subtracted(f):
    first, second = f.array(storages=HEAP + ["stack"]), f.array(storages=HEAP + ["stack"])
    f.add(f"long distance = {f.route(f'{either(first, second)} + 2', least=1)} - {first};\nmix(distance != 0);")


def misplaced(f, alignment: int) -> str:
    """A pointer into zeroed bytes, which is aligned only in the correct twin."""
    match f.choose("stack", "static", "heap"):
        case "heap":
            f.add(f"char *raw = memset(aligned_alloc({max(alignment, 16)}, {16 * alignment}), 0, {16 * alignment});")
            f.cleanups.append("free(raw);")
        case storage:
            f.add(f"{'static ' * (storage == 'static')}_Alignas({alignment}) char raw[{16 * alignment}] = {{0}};")
    return f"(raw + {f.hidden(either(alignment, f.choose(1, alignment // 2, alignment - 1)))})"


@kind(UNDEFINED)
def misaligned_scalar(f):
    f.access_element(f.route(f"({f.wide} *){misplaced(f, SIZES[f.wide])}", f.wide), f.between(0, 3), f.wide)


@kind(UNDEFINED)
def byte_of_misaligned_struct(f):
    f.define(f"struct header@ {{ char tag; {f.wide} length; }};")
    f.access(f.route(f"((struct header@ *){misplaced(f, SIZES[f.wide])})", "struct header@") + "->tag")


@kind(UNDEFINED)
def misaligned_for_large_alignment(f):
    alignment = f.choose(16, 32, 64, 256, 4096)
    f.define(f"struct line@ {{ _Alignas({alignment}) {f.type} value; }};")
    f.access(f.route(f"((struct line@ *){misplaced(f, alignment)})", "struct line@") + "->value")


@kind(UNDEFINED)
def pointer_to_packed_member(f):
    f.add(f"_Alignas(8) struct <[ => __attribute__((packed)) ]>{{ char tag; {f.wide} value; }} record = {{1, 2}};")
    f.access("*" + f.route("&record.value", f.wide, least=1))


@kind(UNDEFINED)
def false_promise_of_alignment(f):
    alignment = f.choose(8, 16, 64)
    f.add(f"char *p = __builtin_assume_aligned({misplaced(f, alignment)}, {alignment});\nmix(*p);")


@kind(ADDRESS)
def string_literal_written(f):
    f.add(f"char <[text[] => *text]> = {f.letters(f.count)};")
    text = f.route("text", "char")
    f.add(f.choose(f"{text}[1] = 'x';", f'strcpy({text}, "ab");', f"mix(*strtok({text}, (char[]){{text[2], 0}}));"))


@kind(ADDRESS)
def constant_global_written(f):
    f.define(f"static <[ => const ]>{f.type} table@[{f.count}] = {{1, 2}};")
    f.add(f"{f.route(f'(({f.type} *)table@)', least=1)}[1] = {f.small};")


@kind(NO_SANITIZER)
def constant_local_written(f):
    declarator, address = f.choose((f"local = {f.small}", "&local"), (f"local[{f.count}] = {{1, 2}}", "local"))
    f.add(f"<[ => const ]>{f.type} {declarator};")
    f.add(f"*{f.route(f'({f.type} *){address}', least=1)} = 0;")


@kind(ADDRESS)
def message_of_strerror_written(f):
    f.add(f"char *text = <[strdup => ]>(strerror({f.small}));")
    f.add(f"{f.route('text', 'char')}[0] = 'x';\n<[free(text); => ]>")


def mapping(f) -> int:
    size = 4096 * f.between(1, 4)
    f.define("#include <sys/mman.h>")
    f.add(f"{f.type} *pages = mmap(0, {size}, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);")
    return size


@kind(ADDRESS)
def use_after_munmap(f):
    size = mapping(f)
    f.add(f"<[ => munmap(pages, {size});]>")
    f.access_element(f.route("pages"), f.count)
    f.add(f"<[munmap(pages, {size}); => ]>")


@kind(ADDRESS)
def protected_page_written(f):
    size = mapping(f)
    f.add(f"mprotect(pages, {size}, PROT_READ<[ | PROT_WRITE => ]>);\n{f.route('pages')}[{f.count}] = 1;")
    f.add(f"munmap(pages, {size});")
