"""Puts all of cargo-mutants' mutants into one copy of the source, where $MUTANT chooses among them."""

import json
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# With no mutant chosen, each function and each branch says once, in the file $REACH, that it was reached.
SWITCH = """
pub(crate) static MUTANT: std::sync::LazyLock<usize> =
    std::sync::LazyLock::new(|| std::env::var("MUTANT").map_or(0, |it| it.parse().unwrap()));

pub(crate) fn reached(once: &std::sync::Once, place: &str) -> bool {
    once.call_once(|| {
        let path = std::env::var("REACH").unwrap_or_default();
        if let Ok(mut file) = std::fs::File::options().append(true).open(path) {
            let _ = std::io::Write::write_all(&mut file, format!("{place}\\n").as_bytes());
        }
    });
    true
}
"""

Span = tuple[int, int]


@dataclass(frozen=True)
class Mutant:
    number: int
    name: str
    file: str
    function: str
    span: Span
    replacement: str
    genre: str
    # The statements of its function. A mutant of a constant has none, and cannot be switched.
    body: Span | None
    # What its function returns, if that is an iterator, whose arms need one type.
    item: str | None

    def branch(self) -> str:
        return f"{self.function}@{self.span[0]}"


def list_mutants(project: Path) -> list[Mutant]:
    command = ["cargo", "mutants", "--workspace", "--list", "--json"]
    listed = json.loads(subprocess.check_output(command, cwd=project))
    lines = {file: (project / file).read_text().split("\n") for file in {it["file"] for it in listed}}

    def span(it: Any) -> Span:
        def offset(at: Any) -> int:
            return sum(len(line) + 1 for line in lines[it["file"]][: at["line"] - 1]) + int(at["column"]) - 1

        return offset(it["span"]["start"]), offset(it["span"]["end"])

    bodies: list[tuple[str, Span, Any]] = [
        (it["file"], span(it), it["function"]) for it in listed if it["genre"] == "FnValue"
    ]
    mutants = []
    for number, it in enumerate(listed, 1):
        file, (start, end) = it["file"], span(it)
        around = (own for own in bodies if own[0] == file and own[1][0] <= start and end <= own[1][1])
        outermost = min(around, key=lambda own: own[1], default=None)
        body, function = outermost[1:] if outermost else (None, {})
        label = f"{file} {function.get('function_name')}"
        iterator = re.match(r"-> impl Iterator<Item = ?(.*?)>( ?\+.*)?$", function.get("return_type", ""))
        item = iterator[1] if iterator else None
        mutants.append(
            Mutant(number, it["name"], file, label, (start, end), it["replacement"], it["genre"], body, item)
        )
    return mutants


def woven(source: str, mutants: list[Mutant]) -> tuple[str, list[Mutant | None]]:
    """The text of one file with an arm for each mutant, and the mutant that each line belongs to."""
    by_body: dict[Span, list[Mutant]] = defaultdict(list)
    for mutant in mutants:
        if mutant.body:
            by_body[mutant.body].append(mutant)
    pieces: list[tuple[str, Mutant | None]] = []
    done = 0
    for (start, end), own in sorted(by_body.items()):
        arm = f"Vec::<{own[0].item}>::from_iter({{%s}}).into_iter()," if own[0].item else "{%s}"
        pieces.append((f"{source[done:start]}{probe(own[0].function)}; match *crate::MUTANT {{", None))
        for it in own:
            changed = source[start : it.span[0]] + it.replacement + source[it.span[1] : end]
            pieces.append((f"{it.number} => {arm % changed}", it))
        pieces.append((f"_ => {arm % probed(source, (start, end), own)} }}", None))
        done = end
    pieces.append((source[done:], None))
    owners = [mutant for text, mutant in pieces for _ in text.split("\n")]
    return "\n".join(text for text, _ in pieces), owners


def probe(place: str) -> str:
    once = "static ONCE: std::sync::Once = std::sync::Once::new(); &ONCE"
    return f"crate::reached({{ {once} }}, {json.dumps(place)})"


def probed(source: str, body: Span, mutants: list[Mutant]) -> str:
    """The function as it is, but that it tells which of its arms and right-hand conditions were reached."""
    insertions = {}
    for it in mutants:
        (start, end), call = it.span, probe(it.branch())
        if it.genre == "MatchArm":
            insertions[source.index("=>", start), 0] = f" if {call} "
        elif it.genre == "MatchArmGuard":
            insertions[start, 1], insertions[end, 0] = "(", f") && {call}"
        elif it.genre == "BinaryOperator" and (
            right := {"&&": call, "||": f"!{call}"}.get(source[start:end])
        ):
            insertions[end, 0] = f" {right} {source[start:end]}"
    text = source[: body[1]]
    for (at, _), insertion in sorted(insertions.items(), reverse=True):
        text = text[:at] + insertion + text[at:]
    return text[body[0] :]
