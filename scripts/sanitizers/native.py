"""Native builds, which say whether a program has a mistake and what it prints."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

SECONDS = 60
REPORT = re.compile(r"(?:ERROR|WARNING): \w+Sanitizer.*|runtime error.*|\*\*\* .* \*\*\*.*")
SETTINGS = {
    "ASAN_OPTIONS": "symbolize=0:detect_stack_use_after_return=1:detect_leaks=1:detect_invalid_pointer_pairs=2",
    "MSAN_OPTIONS": "symbolize=0",
    "UBSAN_OPTIONS": "symbolize=0",
    "LIBC_FATAL_STDERR_": "1",
}


@dataclass(frozen=True)
class Sanitizer:
    name: str
    command: str


UNDEFINED_FLAGS = "-fsanitize=undefined -fno-sanitize-recover=all"
ADDRESS = Sanitizer("gcc's ASan", "gcc -fsanitize=address,pointer-subtract")
CLANG_ADDRESS = Sanitizer("clang's ASan", "clang -fsanitize=address -fsanitize-address-use-after-scope")
# The second flag is the default from clang 16 on.
MEMORY = Sanitizer("MSan", "clang -fsanitize=memory -fsanitize-memory-param-retval")
UNDEFINED = Sanitizer("clang's UBSan", f"clang {UNDEFINED_FLAGS}")
GCC_UNDEFINED = Sanitizer("gcc's UBSan", f"gcc {UNDEFINED_FLAGS}")
FORTIFY = Sanitizer("_FORTIFY_SOURCE", "gcc -O2 -D_FORTIFY_SOURCE=2")
SANITIZERS = [ADDRESS, UNDEFINED, MEMORY, FORTIFY, CLANG_ADDRESS, GCC_UNDEFINED]


@dataclass
class Result:
    output: str = ""
    # What the sanitizer said, if it stopped the program.
    report: str = ""
    # Any other reason why the program did not end with status 0.
    failure: str = ""


def build_and_run(source: str, sanitizer: Sanitizer) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "program.c").write_text(source)
        options = {"cwd": folder, "stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "latin-1"}
        built = subprocess.run([*sanitizer.command.split(), "-w", "-pipe", "program.c", "-o", "program"], **options)
        if built.returncode:
            return Result(failure=f"it does not compile: {built.stderr.strip()[:300]}")
        try:
            ran = subprocess.run(["./program"], env=SETTINGS, timeout=SECONDS, **options)
        except subprocess.TimeoutExpired:
            return Result(failure="it does not end")
    if ran.returncode == 0:
        return Result(ran.stdout)
    if report := REPORT.search(ran.stderr):
        return Result(ran.stdout, report=report[0])
    return Result(ran.stdout, failure=f"it ends with status {ran.returncode}")


def run(source: str, sanitizer: Sanitizer, cache: Path | None) -> Result:
    if not cache:
        return build_and_run(source, sanitizer)
    entry = cache / hashlib.sha256(json.dumps([source, sanitizer.command, SETTINGS]).encode()).hexdigest()
    if entry.exists():
        return Result(**json.loads(entry.read_text()))
    result = build_and_run(source, sanitizer)
    # A failure may be the machine's, such as a full disk, so it is not kept.
    if not result.failure:
        with tempfile.NamedTemporaryFile("w", dir=cache, delete=False) as draft:
            json.dump(asdict(result), draft)
        os.replace(draft.name, entry)
    return result
