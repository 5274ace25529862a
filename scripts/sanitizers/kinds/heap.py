"""Blocks that are freed wrongly, used when freed, lost, or asked for in an impossible way."""

from ..fragment import either
from ..native import ADDRESS
from .registry import family, kind


def release(f, pointer: str) -> str:
    if f.choose(True, False):
        return f"free({pointer});"
    f.define(f"static void {(name := f.fresh('release'))}(void *p) {{ free(p); }}")
    return f"{name}({pointer});"


def linked_list(f):
    f.define(f"struct node@ {{ {f.type} value; struct node@ *next; }};")
    f.add(f"""struct node@ *head = 0;
        for (int i = 0; i < {f.count}; i++) {{
            struct node@ *node = malloc(sizeof *node);
            *node = (struct node@){{i, head}};
            head = node;
        }}""")


@kind(ADDRESS)
def use_after_free(f):
    items = f.block()
    alias, freeing = f.route(items), release(f, items)
    f.add(either("", freeing))
    f.access_element(alias, f.between(0, f.count - 1))
    f.add(either(freeing, ""))


@kind(ADDRESS)
def use_after_realloc(f):
    items = f.block()
    f.add(
        f"{f.type} *old = {f.route(items)};\n{items} = realloc({items}, {f.count + f.between(-2, 200)} * sizeof *old);"
    )
    f.access_element(either(items, "old"), 1)
    f.add(f"free({items});")


@kind(ADDRESS)
def next_of_freed_node(f):
    linked_list(f)
    f.add("while (head) {\nstruct node@ *next = head->next;\nfree(head);\nhead = <[next => head->next]>;\n}")


@family(
    ADDRESS,
    {
        "strlen": "mix(strlen({p}));",
        "printf": 'printf("%s.\\n", {p});',
        "memset": "memset({p}, 0, strlen(text));",
        "strcmp": "mix(strcmp({p}, text) == 0);",
        "fwrite": "fwrite({p}, 1, 2, stdout);\nputchar(10);",
    },
)
def of_freed_block(f, row):
    f.add(f"char text[] = {f.letters(f.count)}, *copy = strdup(text);")
    f.add(f"<[ => free(copy);]>\n{row.format(p=f.route('copy', 'char'))}\n<[free(copy); => ]>")


@kind(ADDRESS)
def strtok_goes_on_in_freed_block(f):
    f.add(f'char *text = strdup({f.letters(8 + f.small)} " " {f.letters(f.count)});\nmix(*strtok(text, " "));')
    f.add('<[ => free(text);]>\nmix(*strtok(0, " "));\n<[free(text); => ]>')


@family(ADDRESS, {"exit-handler": ("", "atexit(finish@);"), "destructor": ("__attribute__((destructor)) ", "")})
def uses_freed_block(f, row):
    f.define(f"static {f.type} *kept@;\n{row[0]}static void finish@(void) {{\nmix(kept@[1]);\n<[free(kept@); => ]>\n}}")
    f.add(f"kept@ = {f.route(f.block())};\n{row[1]}\n<[ => free(kept@);]>")


@kind(ADDRESS)
def double_free(f):
    items = f.block()
    alias = f.route(items)
    f.add(release(f, items) + "\n" + either("", release(f, alias)))


@kind(ADDRESS)
def double_free_by_cleanup(f):
    f.define("static void drop@(char **p) { free(*p); }")
    f.add(f"__attribute__((cleanup(drop@))) char *text = strdup({f.letters(f.count)});\nfree(text);\n<[text = 0; => ]>")


@kind(ADDRESS)
def realloc_of_freed_block(f):
    items = f.block()
    f.add(f"<[ => free({items});]>\nfree(realloc({f.route(items)}, {f.between(1, 400)}));")


@family(ADDRESS, {"local": ["stack", "variable-length", "alloca"], "global": ["static", "global"]})
def freed(f, row):
    items = f.route(f.array(storages=row), least=1)
    f.add(f"mix({items}[0]);\n" + either("", f.choose(f"free({items});", f"free(realloc({items}, 500));")))


@kind(ADDRESS)
def middle_of_block_freed(f):
    f.add(release(f, f.route(f"{f.block()} + {f.number(either(0, f.between(1, f.count - 1)))}")))


@family(
    ADDRESS,
    {
        "literal": '"some text"',
        "strerror": "strerror(2)",
        "asctime": "asctime(gmtime(&(time_t){86400}))",
    },
)
def text_freed(f, row):
    f.add(f"char *text = <[strdup => ]>({row});\nmix(text[0]);")
    f.add(release(f, f.route("text", "char")))


@family(
    ADDRESS,
    {
        "malloc": "p = malloc({n});",
        "calloc": "p = calloc({n}, 2);",
        "reallocarray": "p = reallocarray(0, {n}, 4);",
        "aligned-alloc": "p = aligned_alloc(32, 32 * {n});",
        "posix-memalign": "mix(posix_memalign((void **)&p, 64, {n}));",
        "strdup": "p = strdup({text});",
        "strndup": "p = strndup({text}, 3);",
        "asprintf": 'mix(asprintf(&p, "%s %d", {text}, {n}));',
    },
)
def leaked(f, row):
    # Of several blocks, a stale copy on the stack can hide only the last from LeakSanitizer.
    f.add("for (int round = 0; round < 3; round++) {\nchar *p;\n" + row.format(n=f.count, text=f.letters(f.count)))
    f.add(either(release(f, f.route("p", "char")), "") + "\n}")


@kind(ADDRESS)
def line_leaked(f):
    stream = f.stream()
    f.add(f"for (int round = 0; round < 3; round++) {{\nchar *line = 0;\nsize_t size = 0;\nrewind({stream});")
    f.add(f"mix(getline(&line, &size, {stream}));\n<[free(line); => ]>\n}}")


@kind(ADDRESS)
def tail_of_list_leaked(f):
    linked_list(f)
    f.add("<[while => if]> (head) {\nstruct node@ *next = head->next;\nfree(head);\nhead = next;\n}")


@kind(ADDRESS)
def cycle_leaked(f):
    linked_list(f)
    f.define("struct node@ *root@;")
    f.add(
        "struct node@ *last = head;\nwhile (last->next) last = last->next;\nlast->next = head;\n<[root@ = head; => ]>"
    )


@kind(ADDRESS)
def global_overwritten_and_leaked(f):
    f.define(f"{f.type} *kept@;")
    f.add(
        f"for (int i = 0; i < {f.count}; i++) {{\n<[free(kept@); => ]>\nkept@ = malloc({f.count} * sizeof *kept@);\n}}"
    )


@family(
    ADDRESS,
    {
        "negative-malloc": "malloc({small} - <[0 => 100]>)",
        "overflowing-calloc": "calloc({small} + <[0 => SIZE_MAX / 4]>, 8)",
        "overflowing-reallocarray": "reallocarray(0, {small} + <[0 => SIZE_MAX / 4]>, 8)",
        "odd-aligned-alloc": "aligned_alloc(<[16 => 24]>, 48 * {small})",
    },
)
def result_used(f, row):
    """Such a call may fail, so the mistake includes the use of its result."""
    f.add(f"char *p = {row.format(small=f.hidden(f.small))};\np[0] = 1;\nmix(p[0]);\nfree(p);")
