"""Tries each mutant of cargo-mutants on the tests that reach it, with one build for all.

Alone, cargo-mutants builds the binary anew for each, which takes a day. The work is kept in target/mutants.
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path

from build import build
from weave import Mutant, list_mutants

PROJECT = Path(__file__).resolve().parents[2]
WORK = PROJECT / "target" / "mutants"
SLOWEST_TEST_SECONDS = 15


@dataclass
class State:
    unviable: list[str] = field(default_factory=list)
    # For each test that passes without a mutant.
    seconds: dict[str, float] = field(default_factory=dict)
    reach: dict[str, list[str]] = field(default_factory=dict)
    # The test that fails or hangs, by the mutant's name.
    caught: dict[str, str] = field(default_factory=dict)
    spared: dict[str, list[str]] = field(default_factory=dict)


class Trials:
    def __init__(self, executables: dict[str, tuple[str, Path]], state: State, budget: float) -> None:
        self.binary, _ = executables.pop("tree/assay")
        self.executables, self.state, self.budget = executables, state, budget
        self.catches: dict[str, Counter[str]] = defaultdict(Counter)
        self.earlier_tests = set(state.reach)

    def tests(self) -> list[str]:
        return [
            f"{target} {line.removesuffix(': test')}"
            for target, (executable, _) in self.executables.items()
            for line in subprocess.check_output([executable, "--list", "-q"], text=True).splitlines()
        ]

    def passes(self, test: str, seconds: float, **variables: str) -> bool:
        target, name = test.split(" ")
        executable, folder = self.executables[target]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            child = subprocess.Popen(
                [executable, "--exact", name],
                cwd=folder,
                env={**os.environ, **variables, "ASSAY_BIN": self.binary, "TMPDIR": scratch},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            try:
                return child.wait(seconds) == 0
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
                return False

    def survey(self, test: str) -> None:
        with tempfile.NamedTemporaryFile("r") as reached:
            start = time.monotonic()
            has_passed = self.passes(test, SLOWEST_TEST_SECONDS, REACH=reached.name)
            self.state.seconds[test] = time.monotonic() - start
            self.state.reach[test] = sorted(set(reached.read().splitlines())) if has_passed else []
        if not has_passed:
            print(f"Left out, since it fails or is slow with no mutant: {test}", flush=True)

    def note(self, mutant: Mutant, test: str) -> None:
        self.state.caught[mutant.name] = test
        self.catches[mutant.function][test] += 1
        self.catches[mutant.file][test] += 1

    def in_order(self, mutant: Mutant, paths: dict[str, frozenset[str]]) -> list[str]:
        """New tests, then those that take its branch, are unlike others, caught a neighbour or are quick."""
        near, far = self.catches[mutant.function], self.catches[mutant.file]
        alike: Counter[frozenset[str]] = Counter()
        cost = {test: self.state.seconds[test] / (1 + 9 * near[test] + far[test]) for test in paths}
        for test in sorted(paths, key=cost.__getitem__):
            alike[paths[test]] += 1
            cost[test] *= alike[paths[test]] ** 2 * (1 if mutant.branch() in paths[test] else 20)
        return sorted(paths, key=lambda test: (test in self.earlier_tests, cost[test]))

    def attempt(self, mutant: Mutant, paths: dict[str, frozenset[str]]) -> None:
        seconds, spared = self.state.seconds, self.state.spared.setdefault(mutant.name, [])
        tests = [test for test in self.in_order(mutant, paths) if test not in spared]
        spent = 0.0
        for test in tests:
            if spent > self.budget:
                break
            # A busy machine can fail a test once.
            if not any(
                self.passes(test, 10 + 5 * seconds[test], MUTANT=str(mutant.number)) for _ in range(2)
            ):
                return self.note(mutant, test)
            spent += seconds[test]
            spared.append(test)
        print(f"{mutant.name} (passes {len(spared)} of {len(paths)} tests)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterate", action="store_true", help="go on from the last run, with new tests too")
    parser.add_argument("--seconds", type=float, default=60, help="of tests, after which a mutant is missed")
    parser.add_argument("word", nargs="?", default="", help="try only the mutants with this in their name")
    options = parser.parse_args()
    file = WORK / "state.json"
    state = State(**json.loads(file.read_text())) if options.iterate else State()
    targets = tomllib.loads((PROJECT / ".cargo/mutants.toml").read_text())["additional_cargo_args"]
    mutants, unviable = list_mutants(PROJECT), set(state.unviable)
    trials = Trials(build(PROJECT, WORK / "tree", mutants, unviable, targets), state, options.seconds)
    state.unviable = sorted(unviable)
    viable = [it for it in mutants if it.name not in unviable]
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        tests = trials.tests()
        list(pool.map(trials.survey, [test for test in tests if test not in state.reach]))
        reaching: dict[str, dict[str, frozenset[str]]] = defaultdict(dict)
        for test in tests:
            for function, places in groupby(state.reach[test], key=lambda place: place.split("@")[0]):
                reaching[function][test] = reaching[function].get(test, frozenset()).union(places)
        for mutant in (it for it in viable if it.name in state.caught):
            trials.note(mutant, state.caught[mutant.name])
        pending = [it for it in viable if it.name not in state.caught and options.word in it.name]
        list(pool.map(lambda it: trials.attempt(it, reaching[it.function]), pending))
    finally:
        pool.shutdown(cancel_futures=True)
        file.write_text(json.dumps(asdict(state)))
    missed = [it.name for it in viable if it.name not in state.caught]
    caught, refused = len(viable) - len(missed), len(mutants) - len(viable)
    print(f"{caught} caught, {len(missed)} missed, {refused} do not compile")


if __name__ == "__main__":
    main()
