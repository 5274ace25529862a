"""Holds qsym to what the native builds say of one seed's twins."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from . import native
from .program import Twins, generate, mistaken_kind

QSYM_SECONDS = 120
FAULT = re.compile(r"^error\[[a-z-]+\]", re.MULTILINE)

MISSED = "missed, though a sanitizer stops it"
MISSED_RULE = "missed, and no sanitizer looks for it"
WRONG_ON_CORRECT = "qsym is wrong on the correct program"
BAD_TWIN = "the correct program fails natively"


@dataclass
class Settings:
    # Without one, only the native builds run.
    qsym: Path | None
    cache: Path | None
    every_sanitizer: bool


@dataclass
class Problem:
    heading: str
    kind: str
    detail: str


@dataclass
class Trial:
    seed: int
    twins: Twins
    stopped_by: native.Sanitizer | None = None
    problems: list[Problem] = field(default_factory=list)


def run_qsym(qsym: Path, source: str) -> subprocess.CompletedProcess:
    command = [qsym, "run", "--cc", "clang", "--deny", "leak", "--color", "never", "program.c"]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "program.c").write_text(source)
        # Thousands of translations that are used once would only fill the user's cache.
        options = {"cwd": folder, "env": os.environ | {"QSYM_CACHE": "off"}, "stdin": subprocess.DEVNULL}
        try:
            return subprocess.run(command, capture_output=True, encoding="latin-1", timeout=QSYM_SECONDS, **options)
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, None, "", "no end in time")


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def fragment_at_fault(twins: Twins, output: str, expected: str) -> str:
    """The first fragment whose line is missing or is not the expected one."""
    lines = set(output.splitlines()) & set(expected.splitlines())
    finished = {line.partition(":")[0] for line in lines}
    return next((name for name in twins.fragments if name not in finished), "after main")


def try_seed(seed: int, settings: Settings) -> Trial:
    kind, twins = mistaken_kind(seed), generate(seed)
    trial, report = Trial(seed, twins), ""
    if kind.sanitizer:
        for sanitizer in sorted(native.SANITIZERS, key=lambda own: own != kind.sanitizer):
            if report := native.run(twins.mistaken, sanitizer, settings.cache).report:
                trial.stopped_by = sanitizer
                break
        else:
            return trial
    # The sanitizer that stopped one twin must pass the other, or the mistake was not the cause.
    for sanitizer in native.SANITIZERS if settings.every_sanitizer else [trial.stopped_by or native.ADDRESS]:
        expected = native.run(twins.correct, sanitizer, settings.cache)
        if trouble := expected.report or expected.failure:
            trial.problems.append(Problem(BAD_TWIN, kind.name, f"{sanitizer.name}: {trouble}"))
            return trial
    if not settings.qsym:
        return trial
    ours = run_qsym(settings.qsym, twins.correct)
    if (ours.returncode, ours.stdout) != (0, expected.output):
        detail = first_line(ours.stderr) or f"wrong output, or status {ours.returncode}"
        trial.problems.append(Problem(WRONG_ON_CORRECT, fragment_at_fault(twins, ours.stdout, expected.output), detail))
    ours = run_qsym(settings.qsym, twins.mistaken)
    if ours.returncode != 1 or not FAULT.search(ours.stderr):
        detail = f"qsym: {first_line(ours.stderr) or 'no fault'}"
        if trial.stopped_by:
            trial.problems.append(Problem(MISSED, kind.name, f"{trial.stopped_by.name}: {report[:100]}; {detail}"))
        else:
            trial.problems.append(Problem(MISSED_RULE, kind.name, detail))
    return trial
