"""Mistakes with symbols that the linker defines, merges or leaves null."""

from ..fragment import either
from ..native import ADDRESS, UNDEFINED
from .registry import NO_SANITIZER, kind


@kind(NO_SANITIZER)
def past_end_of_section(f):
    for value in range(f.between(1, 4)):
        f.define(f'__attribute__((used, section("table@"))) static {f.type} entry{value}@ = {f.small};')
    f.define(f"extern {f.type} __start_table@[], __stop_table@[];")
    f.add(f"for ({f.type} *p = __start_table@; p <[< => <=]> __stop_table@; p++) mix(*p);")


@kind(UNDEFINED)
def past_common_symbol(f):
    f.define(f"__attribute__((common)) {f.type} shared@[{f.count}];")
    f.access(f"shared@[{f.hidden(either(f.count - 1, f.count))}]")


@kind(ADDRESS)
def absent_weak_function_called(f):
    f.define("__attribute__((weak)) int hook@(int);\n__attribute__((weak)) int getpagesize(void);")
    f.add(f"if (getpagesize) mix(getpagesize());\n<[if (hook@)  => ]>mix(hook@({f.small}));")


@kind(ADDRESS)
def absent_weak_variable_read(f):
    f.define(f"extern __attribute__((weak)) {f.type} option@;")
    option = f.route(f.let(f"{f.type} *", "&option@"))
    f.add(f"<[if ({option})  => ]>mix(*{option});")


@kind(UNDEFINED)
def past_thread_local(f):
    f.define(f"static _Thread_local {f.type} own@[{f.count}];")
    f.access(f"own@[{f.hidden(either(f.count - 1, f.count))}]")
