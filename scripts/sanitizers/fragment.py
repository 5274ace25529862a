"""The builder of one fragment, which is a C function with the definitions that it needs.

In a fragment's text, `<[right => wrong]>` marks the mistake, so both twins come from the same random choices.
An `@` stands for a suffix that keeps a name apart from those of other fragments.
"""

import random
import string

SIZES = {"char": 1, "unsigned char": 1, "short": 2, "int": 4, "unsigned": 4, "long": 8, "unsigned long long": 8}
# The compiler knows the size of these, which UBSan's bounds and `_FORTIFY_SOURCE` need.
DECLARED = ["stack", "static", "global"]
HEAP = ["malloc", "calloc", "realloc"]
ANYWHERE = DECLARED + HEAP + ["variable-length", "alloca"]


def either(right, wrong) -> str:
    return f"<[{right} => {wrong}]>"


class Fragment:
    def __init__(self, seed: str):
        self.random = random.Random(seed)
        self.definitions, self.statements, self.cleanups = [], [], []
        self.names = 0
        self.type = self.choose(*SIZES)
        self.wide = self.choose(*(name for name, size in SIZES.items() if size > 1))
        self.count = self.between(4, 24)
        self.small = self.between(1, 9)

    def choose(self, *choices):
        return self.random.choice(choices)

    def between(self, least: int, most: int) -> int:
        return self.random.randint(least, most)

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}@"

    def define(self, text: str):
        self.definitions.append(text)

    def add(self, text: str):
        self.statements.append(text)

    def letters(self, length: int) -> str:
        return '"' + "".join(self.random.choices(string.ascii_lowercase, k=length)) + '"'

    def let(self, type: str, value) -> str:
        name = self.fresh("value")
        self.add(f"{type} {name} = {value};")
        return name

    def hidden(self, value, type: str = "int") -> str:
        """The value in a form that the front end does not fold."""
        match self.choose("variable", "global", "helper", "member"):
            case "variable":
                return self.let(type, value)
            case "global":
                self.define(f"static volatile {type} {(name := self.fresh('setting'))} = {value};")
                return name
            case "helper":
                self.define(f"static {type} {(name := self.fresh('get'))}(void) {{ return {value}; }}")
                return f"{name}()"
        return self.let(f"struct {{ char tag; {type} held; }}", f"{{1, {value}}}") + ".held"

    def number(self, value, type: str = "int") -> str:
        """The value, sometimes as a constant."""
        if self.choose(True, True, False):
            return self.hidden(value, type)
        return f"({value})" if type == "int" else f"(({type})({value}))"

    def array(self, type: str = "", count=0, storages: list = ANYWHERE, filled: bool = True) -> str:
        """Declares an array and gives its name. One on the heap is freed at the fragment's end."""
        type, count, name = type or self.type, count or self.count, self.fresh("items")
        size = f"({count}) * sizeof({type})"
        match storage := self.choose(*storages):
            case "stack":
                self.add(f"{type} {name}[{count}];")
            case "static":
                self.add(f"static {type} {name}[{count}];")
            case "global":
                self.define(f"{self.choose('', 'static ')}{type} {name}[{count}] = {{1}};")
            case "variable-length":
                self.add(f"{type} {name}[{self.hidden(count)}];")
            case "alloca" | "malloc":
                self.add(f"{type} *{name} = {storage}({size});")
            case "calloc":
                self.add(f"{type} *{name} = calloc({count}, sizeof({type}));")
            case "realloc":
                self.add(f"{type} *{name} = realloc(malloc({self.between(1, 300)}), {size});")
        if storage in HEAP:
            self.cleanups.append(f"free({name});")
        if filled:
            self.fill(name, count)
        return name

    def fill(self, name: str, count):
        """No element is zero, so an array of characters has no terminator."""
        self.add(f"for (int i = 0; i < {count}; i++) {name}[i] = 'a' + (i + {self.small}) % 26;")

    def block(self, type: str = "") -> str:
        """A filled heap block that the caller must free."""
        name = self.array(type, storages=HEAP)
        self.cleanups.pop()
        return name

    def text(self, length: int, storages: list = ANYWHERE) -> str:
        """A string that fills its array."""
        name = self.array("char", length + 1, storages)
        self.add(f"{name}[{length}] = 0;")
        return name

    def stream(self, length: int = 80) -> str:
        """A file that is open at the start of one long line."""
        name = self.let("FILE *", "tmpfile()")
        self.add(f"fputs({self.letters(length)}, {name});\nfflush({name});\nrewind({name});")
        self.cleanups.append(f"fclose({name});")
        return name

    def route(self, pointer: str, type: str = "", least: int = 0) -> str:
        """The same pointer, after it has been stored or passed on up to twice."""
        for _ in range(self.between(least, 2)):
            pointer = self.hop(pointer, f"{type or self.type} *")
        return pointer if pointer.rstrip("@").isidentifier() else f"({pointer})"

    def hop(self, pointer: str, type: str) -> str:
        name = self.fresh("via")
        match self.choose("variable", "helper", "result", "member", "global", "loop", "void", "bytes"):
            case "variable":
                self.add(f"{type}{name} = {pointer};")
            case "helper":
                self.define(f"static {type}pass_{name}({type}p) {{ return p; }}")
                self.add(f"{type}{name} = pass_{name}({pointer});")
            case "result":
                self.define(f"static void put_{name}({type}*out, {type}p) {{ *out = p; }}")
                self.add(f"{type}{name};\nput_{name}(&{name}, {pointer});")
            case "member":
                self.add(f"struct {{ int tag; {type}to; }} first_{name} = {{1, {pointer}}}, {name} = first_{name};")
                return f"{name}.to"
            case "global":
                self.define(f"static {type}global_{name};")
                # The global is cleared, or it would keep a leaked block within reach.
                self.add(f"global_{name} = {pointer};\n{type}{name} = global_{name};\nglobal_{name} = 0;")
            case "loop":
                self.add(f"{type}{name}[3] = {{{pointer}}};\nfor (int i = 1; i < 3; i++) {name}[i] = {name}[i - 1];")
                return f"{name}[2]"
            case "void":
                self.add(f"void *any_{name} = (void *)({pointer});\n{type}{name} = any_{name};")
            case "bytes":
                self.add(f"{type}first_{name} = {pointer};\n{type}{name};")
                self.add(f"memcpy(&{name}, &first_{name}, sizeof {name});")
        return name

    def access(self, place: str):
        """Reads or writes it."""
        self.add(self.choose(f"mix({place});", f"{place} = {self.small};", f"{place} ^= {self.small};"))

    def access_element(self, pointer: str, index, type: str = ""):
        """Reads or writes an element, here or in a helper."""
        if self.choose(True, True, False):
            return self.access(self.choose(f"{pointer}[{index}]", f"*({pointer} + ({index}))"))
        name, action = self.fresh("touch"), self.choose("mix(p[at]);", f"p[at] = {self.small};")
        self.define(f"static void {name}({type or self.type} *p, long at) {{ {action} }}")
        self.add(f"{name}({pointer}, {index});")

    def depend_on(self, value: str):
        """Lets the value steer the program, which is when MSan looks at it."""
        self.add(
            self.choose(
                f"if ({value} & 1) mix(1); else mix(2);",
                f"switch ({value} & 3) {{ case 0: mix(5); break; case 1: mix(7); break; default: mix(9); }}",
                f"for (int i = 0; i < ({value} & 3); i++) mix(i);",
                f'mix("abcd"[{value} & 3]);',
            )
        )
