"""Turns a seed into a correct program and its twin with one mistake."""

import hashlib
import random
import re
from dataclasses import dataclass

from .fragment import Fragment
from .kinds import KINDS, Kind

HEADERS = "alloca ctype fcntl limits pthread setjmp stdarg stddef stdint stdio stdlib string time unistd wchar"
PRELUDE = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}.h>\n" for name in HEADERS.split())
PRELUDE += """
static unsigned long checksum;
static void mix(unsigned long value) { checksum = checksum * 31 + value; }
"""
MISTAKE = re.compile(r"<\[(.*?) => (.*?)\]>", re.DOTALL)


@dataclass
class Twins:
    correct: str
    mistaken: str
    # The program prints a line after each fragment.
    fragments: list[str]


def ranked_kinds(seed: int) -> list[Kind]:
    """Each kind is ranked alone, so a new one changes few programs and most of a cache stays good."""
    return sorted(KINDS.values(), key=lambda kind: hashlib.sha256(f"{seed} {kind.name}".encode()).digest())


def mistaken_kind(seed: int) -> Kind:
    return ranked_kinds(seed)[0]


def indented(text: str) -> str:
    lines, depth = [], 0
    for line in filter(None, map(str.strip, text.splitlines())):
        lines.append("\t" * (depth - line.startswith("}")) + line)
        depth += line.count("{") - line.count("}")
    return "\n".join(lines) + "\n"


def function_name(kind: Kind) -> str:
    return "try_" + kind.name.replace("-", "_")


def fragment_text(kind: Kind, seed: int, position: int) -> str:
    fragment = Fragment(f"{seed} {kind.name}")
    kind.build(fragment)
    lines = [*fragment.definitions, f"static void {function_name(kind)}(void) {{"]
    lines += [*fragment.statements, *fragment.cleanups, "}"]
    return "\n".join(lines).replace("@", f"_{position}")


def generate(seed: int) -> Twins:
    chance = random.Random(seed)
    kinds = ranked_kinds(seed)[: chance.randint(3, 4)]
    culprit = kinds[0]
    chance.shuffle(kinds)
    correct, mistaken, calls = [PRELUDE], [PRELUDE], ""
    for position, kind in enumerate(kinds):
        text = fragment_text(kind, seed, position)
        correct.append(indented(MISTAKE.sub(r"\1", text)))
        mistaken.append(indented(MISTAKE.sub(r"\2" if kind is culprit else r"\1", text)))
        calls += f'{function_name(kind)}();\nprintf("{kind.name}: %lu\\n", checksum);\n'
    assert correct != mistaken, f"{culprit.name} marks no mistake"
    main = indented(f"int main(void) {{\n{calls}return 0;\n}}")
    return Twins("\n".join([*correct, main]), "\n".join([*mistaken, main]), [kind.name for kind in kinds])
