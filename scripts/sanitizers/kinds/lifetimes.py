"""Locals that are used after their block or their function has ended."""

from ..native import ADDRESS, CLANG_ADDRESS, FORTIFY
from .registry import NO_SANITIZER, family, kind

KEPT = "<[static  => ]>"


@family(
    ADDRESS,
    {
        "block": "{{\n{body}\n}}",
        "branch": "if (checksum | 1) {{\n{body}\n}}",
        "loop": "for (int round = 0; round < 3; round++) {{\n{body}\n}}",
        "break": "while (1) {{\n{body}\nif (p) break;\nmix(1);\n}}",
        "goto": "{{\n{body}\nif (p) goto out;\nmix(1);\n}}\nout:;",
        "switch": "switch (checksum & 1) {{\ndefault: {{\n{body}\nbreak;\n}}\n}}",
        "statement-expression": "mix(({{\n{body}\n1;\n}}));",
        "bypassed": "if (checksum == 1) goto inside;\n{{\n{body}\ninside: mix(2);\n}}\nif (!p) return;",
        "labelled": "{{\nagain: mix(3);\n{body}\nif (!p) goto again;\n}}",
    },
)
def local_used_after_scope(f, row):
    local = f.choose(f"local = {f.small};\np = &local;", f"local[{f.count}] = {{{f.small}}};\np = local;")
    f.add(f"{f.type} *p = 0;\n" + row.format(body=f"{KEPT}{f.type} {local}"))
    f.access_element(f.route("p"), 0)


@kind(ADDRESS)
def compound_literal_used_after_scope(f):
    f.add(f"{f.type} *p;\n<[ => {{]>\np = ({f.type}[]){{1, {f.small}}};\n<[ => }}]>")
    f.access_element(f.route("p"), 1)


@kind(NO_SANITIZER)
def variable_length_used_after_scope(f):
    f.add(f"{f.type} *p;\n<[ => {{]>")
    f.add(f"p = {f.array(storages=['variable-length'])};\n<[ => }}]>")
    f.access_element(f.route("p"), 1)


@kind(NO_SANITIZER)
def local_of_earlier_round(f):
    f.add(f"""{f.type} *previous = 0;
        for (int round = 0; round < {f.count}; round++) {{
            {KEPT}{f.type} local;
            local = round;
            if (previous) mix(*previous);
            previous = &local;
        }}""")


@family(
    CLANG_ADDRESS,
    {
        "result": ("{type} *make@(void)", "return local;", "{type} *p = make@();"),
        "parameter": ("void make@({type} **out)", "*out = local;", "{type} *p;\nmake@(&p);"),
        "global": ("void make@(void)", "kept@ = local;", "make@();\n{type} *p = kept@;"),
        "struct": ("struct view@ make@(void)", "return (struct view@){1, local};", "{type} *p = make@().start;"),
    },
)
def used_after_return(f, row):
    head, escape, call = row
    f.define(f"{f.type} *kept@;\nstruct view@ {{ int length; {f.type} *start; }};")
    f.define(f"static {head.format(type=f.type)} {{\n{KEPT}{f.type} local[{f.count}] = {{1}};\n{escape}\n}}")
    f.add(call.format(type=f.type))
    f.access_element(f.route("p"), f.between(0, f.count - 1))


@kind(ADDRESS)
def address_of_parameter_returned(f):
    f.define(f"static {f.type} *pick@({f.type} value, {f.type} *other) {{\n{f.type} *p = &value;")
    f.define("*other = *p;\nreturn <[other => p]>;\n}")
    f.access_element(f.route(f.let(f"{f.type} *", f"pick@({f.small}, {f.array()})")), 0)


@kind(NO_SANITIZER)
def alloca_used_after_return(f):
    f.define("static char *make@(int size) {\nchar *p = <[malloc => alloca]>(size);\np[0] = 1;\nreturn p;\n}")
    f.add(f"char *p = make@({f.count});")
    f.add(f"mix({f.route('p', 'char')}[0]);\n<[free(p); => ]>")


@kind(ADDRESS)
def dead_string_passed_to_library(f):
    f.define(f"static char *name@(void) {{\n{KEPT}char text[] = {f.letters(f.count)};\nchar *p = text;\nreturn p;\n}}")
    text = f.route(f.let("char *", "name@()"), "char")
    f.add(f.choose(f"mix(strlen({text}));", f"puts({text});", f'printf("%s.\\n", {text});'))


@kind(FORTIFY)
def longjmp_into_returned_function(f):
    f.define(f"""static jmp_buf place@;
        __attribute__((noinline)) static void leave@(void) {{ longjmp(place@, 1); }}
        __attribute__((noinline)) static void mark@(void) {{
            volatile char frame[{f.between(300, 900)}];
            frame[0] = 1;
            if (setjmp(place@)) mix(frame[0]); <[else leave@(); => ]>
        }}""")
    f.add("mark@();\n<[ => leave@();]>")


@kind(NO_SANITIZER)
def local_used_after_longjmp(f):
    f.define(f"""static jmp_buf place@;
        static {f.type} *kept@;
        static void fail@(void) {{
            {KEPT}{f.type} local = {f.small};
            kept@ = &local;
            longjmp(place@, 1);
        }}""")
    f.add("if (!setjmp(place@)) fail@();\nmix(*kept@);")


@kind(ADDRESS)
def exit_handler_uses_dead_local(f):
    f.define(f'static {f.type} *kept@;\nstatic void finish@(void) {{ printf("%d\\n", (int)*kept@); }}')
    f.add(f"{KEPT}{f.type} local = {f.small};")
    f.add(f"kept@ = {f.route('&local')};\natexit(finish@);")
