"""Formats that do not fit their arguments."""

from ..fragment import either
from ..native import ADDRESS, FORTIFY
from .registry import NO_SANITIZER, family, kind


def format_call(f, format: str, arguments: str):
    line = f'"{format}\\n", {arguments}'
    match f.choose("printf", "fprintf", "snprintf", "wrapper"):
        case "printf":
            f.add(f"printf({line});")
        case "fprintf":
            f.add(f"fprintf(stdout, {line});")
        case "snprintf":
            f.add(f"char line[64];\nmix(snprintf(line, sizeof line, {line}));")
        case "wrapper":
            f.define("static void say@(const char *format, ...) {\nva_list rest;\nva_start(rest, format);")
            f.define("vprintf(format, rest);\nva_end(rest);\n}")
            f.add(f"say@({line});")


@family(
    NO_SANITIZER,
    {
        "long-as-int": ("long", "%ld", "%d"),
        "size-as-unsigned": ("size_t", "%zu", "%u"),
        "int-as-long": ("int", "%d", "%ld"),
        "double-as-int": ("double", "%.1f", "%d"),
        "int-as-double": ("int", "%d", "%f"),
        "missing-argument": ("int", "%d", "%d %d"),
        "unknown-conversion": ("int", "%d", "%y"),
    },
)
def printed(f, row):
    format_call(f, either(row[1], row[2]), f.hidden(f.count, row[0]))


@kind(ADDRESS)
def int_printed_as_string(f):
    format_call(f, "<[%d => %s]>.", f.hidden(f.between(1, 4000)))


@kind(ADDRESS)
def precision_past_end(f):
    format_call(f, f"%.{either(f.count, f.count + f.small)}s", f.route(f.array("char"), "char"))


@kind(FORTIFY)
def count_stored_by_writable_format(f):
    f.add(f'<[static const  => ]>char format[] = {f.letters(f.count)} "%n\\n";\nint count = 0;')
    f.add("printf(format, &count);\nmix(count);")


@kind(FORTIFY)
def numbered_argument_skipped(f):
    f.add(f'printf("%2$d<[ %1$d => ]>\\n", {f.small}, {f.hidden(f.count)});')


@family(
    ADDRESS,
    {
        "long-into-int": ("int", "%d", "%ld"),
        "int-into-char": ("char", "%hhd", "%d"),
        "double-into-float": ("float", "%f", "%lf"),
    },
)
def scanned(f, row):
    target = f.route("&" + f.let(row[0], 0), row[0])
    f.add(f'mix(sscanf("{f.count}", "{either(row[1], row[2])}", {target}));\nmix(*{target});')


@kind(ADDRESS)
def scan_width_leaves_no_room(f):
    conversion, to = f.choose("s", "[a-z]"), f.route(f.array("char"), "char")
    f.add(f'mix(sscanf({f.letters(40)}, "%{either(f.count - 1, f.count)}{conversion}", {to}));')


@kind(ADDRESS)
def scanned_into_value(f):
    f.add(f'int value = {f.count};\nmix(sscanf("{f.small}", "%d", <[& => ]>value));\nmix(value);')
