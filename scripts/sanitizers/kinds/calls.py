"""Calls that break what the callee's type or attributes promise."""

from ..fragment import either
from ..native import ADDRESS, UNDEFINED
from .registry import NO_SANITIZER, family, kind


@kind(ADDRESS)
def null_function_called(f):
    f.define("static int twice@(int x) { return 2 * x; }")
    f.add("struct { int (*run)(int); } table[3] = {{twice@}, {twice@}};")
    f.add(f"mix(table[{f.number(either(1, 2))}].run({f.small}));")


@kind(ADDRESS)
def data_called(f):
    f.define("static void work@(void) { mix(4); }")
    callee = f.route("(char *)" + either("work@", f.array()), "char", least=1)
    f.add(f"((void (*)(void)){callee})();")


@family(
    NO_SANITIZER,
    {
        "narrower-argument": ("long", "int, long", "1, 2"),
        "float-argument": ("long", "double, long", "1, 2"),
        "missing-argument": ("long", "long", "1"),
        "other-result": ("double", "long, long", "1, 2"),
    },
)
def in_indirect_call(f, row):
    f.define("static long add@(long a, long b) { return a + b; }")
    callee = f.route("(void *)add@", "void", least=1)
    f.add(f"mix(<[((long (*)(long, long)){callee})(1, 2) => (({row[0]} (*)({row[1]})){callee})({row[2]})]> > 0);")


def variadic_sum(f, type: str):
    f.define(f"""static long sum@(int count, ...) {{
        va_list rest;
        va_start(rest, count);
        long total = 0;
        while (count--) total += va_arg(rest, {type}) > 0;
        va_end(rest);
        return total;
    }}""")


@family(
    NO_SANITIZER, {"int-for-long": ("long", "1"), "int-for-double": ("double", "1"), "double-for-int": ("int", "1.5")}
)
def in_variadic_call(f, row):
    variadic_sum(f, row[0])
    arguments = [f"({row[0]})2"] * f.small
    arguments[f.between(0, f.small - 1)] = either(arguments[0], row[1])
    f.add(f"mix(sum@({f.small}, {', '.join(arguments)}));")


@kind(NO_SANITIZER)
def too_few_variadic_arguments(f):
    variadic_sum(f, "int")
    f.add(f"mix(sum@({either(f.small, f.small + 1)}{', 3' * f.small}));")


@kind(NO_SANITIZER)
def variadic_called_as_fixed(f):
    variadic_sum(f, "double")
    f.add(f"mix(((long (*)(int, <[... => double]>)){f.route('(void *)sum@', 'void', least=1)})(1, 2.0));")


@kind(UNDEFINED)
def null_for_nonnull(f):
    attribute = f.choose("nonnull", "nonnull(2)")
    f.define(f"__attribute__(({attribute})) static void take@(int tag, {f.type} *p) {{ mix(tag); }}")
    f.add(f"take@({f.small}, {f.route(f.let(f'{f.type} *', either(f.array(), 0)))});")


@kind(UNDEFINED)
def null_from_returns_nonnull(f):
    f.define(f"__attribute__((returns_nonnull)) static {f.type} *same@({f.type} *p) {{ return p; }}")
    f.add(f"same@({f.route(f.let(f'{f.type} *', either(f.array(), 0)))});")


@kind(UNDEFINED)
def noreturn_returns(f):
    f.define(f"static jmp_buf place@;\n{f.choose('_Noreturn', '__attribute__((noreturn))')}")
    f.define("static void fail@(int code) {\nif (code) longjmp(place@, 1);\n}")
    f.add(f"if (!setjmp(place@)) fail@({either(f.small, 0)});")


@kind(UNDEFINED)
def unreachable_reached(f):
    f.add(f"switch ({f.hidden(either(f.small, 0))}) {{\ncase {f.small}: mix(1); break;")
    f.add("default: __builtin_unreachable();\n}")
