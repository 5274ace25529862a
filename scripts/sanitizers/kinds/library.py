"""Calls of the C library with ranges, sizes or pointers that it may not be given."""

from ..fragment import DECLARED, either
from ..native import ADDRESS, CLANG_ADDRESS, FORTIFY, UNDEFINED
from .registry import NO_SANITIZER, family, kind


def call(f, template: str, **known):
    """Adds the call, after the long string and the stream that it names."""
    makers = {"long": lambda: f.text(60), "stream": f.stream, "room": lambda: f.array("char", 100)}
    f.add(template.format(**known, **{name: make() for name, make in makers.items() if f"{{{name}}}" in template}))


# Each writes `size` bytes at `to`.
WRITERS = {
    "memcpy": "memcpy({to}, {long}, {size});",
    "memmove": "memmove({to}, {long}, {size});",
    "mempcpy": "mix(mempcpy({to}, {long}, {size}) != 0);",
    "memset": "memset({to}, 7, {size});",
    "bzero": "bzero({to}, {size});",
    "strcpy": "strcpy({to}, {long} + (61 - {size}));",
    "strncpy": 'strncpy({to}, "ab", {size});',
    "strcat": "{to}[1] = 0;\nstrcat({to}, {long} + (62 - {size}));",
    "strncat": "{to}[1] = 0;\nstrncat({to}, {long}, {size} - 2);",
    "strxfrm": "mix(strxfrm({to}, {long} + (61 - {size}), {size}));",
    "sprintf": 'mix(sprintf({to}, "%*d", (int){size} - 1, 5));',
    "snprintf": 'mix(snprintf({to}, {size}, "%s", {long}));',
    "sscanf": 'mix(sscanf({long} + (61 - {size}), "%s", {to}));',
    "fgets": "mix(fgets({to}, {size}, {stream}) != 0);",
    "fread": "mix(fread({to}, 1, {size}, {stream}));",
    "pread": "mix(pread(fileno({stream}), {to}, {size}, 0));",
}


@family(ADDRESS, WRITERS)
def writes_past_end(f, row):
    to = f.route(f.array("char"), "char")
    call(f, row, to=to, size=f.number(either(f.count, f.count + f.between(1, 3)), "size_t"))
    f.add(f"mix({to}[0]);")


@family(
    FORTIFY,
    {
        "stpcpy": "mix(*stpcpy({to}, {long} + (61 - {size})));",
        "stpncpy": 'mix(*stpncpy({to}, "ab", {size}));',
        "explicit-bzero": "explicit_bzero({to}, {size});",
        "snprintf": 'mix(snprintf({to}, {size}, "%d", 7));',
        "fread": "fseek({stream}, -2, SEEK_END);\nmix(fread({to}, 1, {size}, {stream}));",
        "read": "lseek(fileno({stream}), -2, SEEK_END);\nmix(read(fileno({stream}), {to}, {size}));",
        "pread": "mix(pread(fileno({stream}), {to}, {size}, 78));",
    },
)
def told_too_large_a_size(f, row):
    to = f.array("char", storages=DECLARED + ["malloc"])
    call(f, row, to=to, size=f.hidden(either(f.count, f.count + f.small), "size_t"))
    f.add(f"mix({to}[0]);")


@family(
    FORTIFY,
    {
        "wcscpy": "wcscpy({to}, wide + (41 - {size}));",
        "wcsncpy": 'wcsncpy({to}, L"ab", {size});',
        "wcscat": "{to}[0] = 0;\nwcscat({to}, wide + (41 - {size}));",
        "wmemcpy": "wmemcpy({to}, wide, {size});",
        "wmemmove": "wmemmove({to}, wide, {size});",
        "wmemset": "wmemset({to}, 7, {size});",
    },
)
def writes_past_wide_array(f, row):
    to = f.array("wchar_t", storages=DECLARED)
    f.add(f"wchar_t wide[] = L{f.letters(40)};")
    call(f, row, to=to, size=f.hidden(either(f.count, f.count + f.between(1, 3)), "size_t"))
    f.add(f"mix({to}[0]);")


@family(
    ADDRESS,
    {
        "memcpy": "memcpy({room}, {start}, {size});",
        "memcmp": 'mix(memcmp({start}, "0123456789012345678901234567890", {size}) > 0);',
        "memchr": "mix(memchr({start}, 1, {size}) == 0);",
        "memrchr": "mix(memrchr({start}, 1, {size}) == 0);",
        "memmem": 'mix(memmem({start}, {size}, "12", 2) == 0);',
        "strnlen": "mix(strnlen({start}, {size}));",
        "strncpy": "strncpy({room}, {start}, {size});",
        "strndup": "char *copy = strndup({start}, {size});\nmix(*copy);\nfree(copy);",
        "fwrite": "mix(fwrite({start}, 1, {size}, {stream}));",
        "write": "mix(write(fileno({stream}), {start}, {size}));",
    },
)
def reads_past_end(f, row):
    start = f.route(f.array("char"), "char")
    call(f, row, start=start, size=f.hidden(either(f.count, f.count + f.between(1, 3)), "size_t"))


@family(
    ADDRESS,
    {
        "strlen": "mix(strlen({text}));",
        "strcpy": "strcpy({room}, {text});",
        "strdup": "char *copy = strdup({text});\nmix(*copy);\nfree(copy);",
        "strchr": "mix(strchr({text}, 1) == 0);",
        "strrchr": "mix(strrchr({text}, 1) == 0);",
        "strstr": 'mix(strstr({text}, "12") == 0);',
        "strcspn": 'mix(strcspn({text}, "12"));',
        "strpbrk": 'mix(strpbrk({text}, "12") == 0);',
        "strcasecmp": "mix(strcasecmp({text}, strcpy({room}, {text})));",
        "fputs": "mix(fputs({text}, {stream}) >= 0);",
        "printf": 'printf("%s.\\n", {text});',
    },
)
def of_unterminated_string(f, row):
    text = f.array("char")
    f.add(f"<[{text}[{f.count - 1}] = 0; => ]>")
    call(f, row, text=f.route(text, "char"))


@family(CLANG_ADDRESS, {"atoi": "atoi({})", "strtol": "strtol({}, 0, 10)"})
def of_unterminated_digits(f, row):
    text = f.array("char", 4)
    f.add(f"memset({text}, '0' + {f.small}, 4);\n<[{text}[3] = 0; => ]>\nmix({row.format(f.route(text, 'char'))});")


@family(
    ADDRESS,
    {
        "memcpy": "memcpy({text} + <[{length} => 2]>, {text}, {length});",
        "strcpy": "{text}[{length}] = 0;\nstrcpy({text} + <[40 => {length}]>, {text});",
        "strncpy": "strncpy({text}, {text} + <[{length} => 2]>, {length});",
        "strcat": "{text}[{length}] = {text}[75] = 0;\nstrcat({text}, {text} + <[70 => 2]>);",
        "strncat": "{text}[{length}] = 0;\nstrncat({text}, {text} + <[70 => 1]>, 3);",
    },
)
def overlaps(f, row):
    call(f, row, text=f.route(f.array("char", 80), "char"), length=f.hidden(f.count, "size_t"))


@kind(NO_SANITIZER)
def sprintf_overlaps(f):
    text = f.array("char", 80)
    f.add(f'{text}[{f.count}] = 0;\nmix(sprintf({text}<[ + 40 => ]>, "<%s>", {f.route(text, "char")}));')


@family(ADDRESS, {name: WRITERS[name] for name in ["memcpy", "memmove", "memset"]})
def of_negative_size(f, row):
    call(f, row, to=f.route(f.array("char"), "char"), size=f.hidden(either(2, -f.small)))


@family(
    UNDEFINED,
    {
        "strlen": "mix(strlen({text}));",
        "strcmp": 'mix(strcmp("a", {text}) == 0);',
        "memcpy": "memcpy({room}, {text}, 2);",
        "atoi": "mix(atoi({text}));",
        "strdup": "free(strdup({text}));",
        "getenv": "mix(getenv({text}) == 0);",
        "unlink": "mix(unlink({text}));",
        "access": "mix(access({text}, F_OK));",
        "strtok-r": "mix(strtok_r((char[]){{0}}, {text}, &(char *){{0}}) == 0);",
    },
)
def of_null(f, row):
    call(f, row, text=f.route(f.let("char *", either(f.text(f.count), 0)), "char"))


def comparison(f):
    f.define(f"static int order@(const void *a, const void *b) {{ return *({f.type} *)a - *({f.type} *)b; }}")


@kind(ADDRESS)
def qsort_past_end(f):
    comparison(f)
    items = f.route(f.array())
    f.add(f"qsort({items}, {f.number(either(f.count, f.count + 1))}, sizeof({f.type}), order@);\nmix({items}[0]);")


@kind(ADDRESS)
def bsearch_past_end(f):
    comparison(f)
    items = f.route(f.array(filled=False))
    f.add(f"for (int i = 0; i < {f.count}; i++) {items}[i] = i;\n{f.type} key = 100;")
    f.add(f"mix(bsearch(&key, {items}, {either(f.count, f.count + 1)}, sizeof key, order@) == 0);")


@family(
    ADDRESS,
    {
        "time": ("time_t", "time({});"),
        "clock-gettime": ("struct timespec", "clock_gettime(CLOCK_REALTIME, {});"),
        "gmtime-r": ("struct tm", "gmtime_r(&(time_t){{86400}}, {});"),
        "strtol": ("char *", 'mix(strtol("12", {}, 10));'),
        "posix-memalign": ("void *", "mix(posix_memalign({0}, 16, 8));\nfree(*(void **){0});"),
    },
)
def result_does_not_fit(f, row):
    f.add(f"void *result = malloc(sizeof({row[0]})<[ =>  - {f.between(1, 4)}]>);")
    f.add(row[1].format(f.route("result", "void")) + "\nfree(result);")


@kind(ADDRESS)
def getline_told_too_large_a_size(f):
    f.add(f"size_t size = <[{f.count} => 200]>;\nchar *line = malloc({f.count});")
    f.add(f"mix(getline(&line, &size, {f.stream()}));\nfree(line);")


@kind(ADDRESS)
def getline_given_local_buffer(f):
    f.add(f"char local[{f.count}], *line = <[malloc(sizeof local) => local]>;\nsize_t size = sizeof local;")
    f.add(f"mix(getline(&line, &size, {f.stream()}));\nfree(line);")


@kind(NO_SANITIZER)
def character_class_out_of_range(f):
    function = f.choose("isalpha", "isdigit", "isspace")
    f.add(f"mix(!{function}({f.hidden(either(f.between(0, 255), f.between(256, 900)))}));")


@kind(FORTIFY)
def descriptor_past_set(f):
    f.add(f"fd_set set;\nFD_ZERO(&set);\nint at = {f.hidden(either(f.count, 1024 + f.count))};")
    f.add("FD_SET(at, &set);\nmix(FD_ISSET(at, &set));")
