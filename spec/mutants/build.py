"""Builds the woven copy, without the mutants that the compiler refuses."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from weave import SWITCH, Mutant, woven


def build(
    project: Path, tree: Path, mutants: list[Mutant], unviable: set[str], targets: list[str]
) -> dict[str, tuple[str, Path]]:
    """Adds to `unviable`. Gives each executable and its package's folder, by a name such as spec/rules."""
    while True:
        owners = copy(project, tree, [it for it in mutants if it.name not in unviable])
        command = ["cargo", "build", "--workspace", "--keep-going", "--message-format=json", "--bin=assay"]
        built = subprocess.run(command + targets, cwd=tree, capture_output=True, text=True, check=False)
        messages = [json.loads(line) for line in built.stdout.splitlines()]
        if built.returncode == 0:
            made = [(it, Path(it["manifest_path"]).parent) for it in messages if it.get("executable")]
            return {
                f"{folder.name}/{it['target']['name']}": (it["executable"], folder) for it, folder in made
            }
        errors = [it["message"] for it in messages if it.get("message", {}).get("level") == "error"]
        refused = {name for error in errors for name in blamed(error, owners)}
        if not refused:
            sys.exit("".join(error["rendered"] for error in errors) + built.stderr)
        unviable |= refused


def blamed(error: Any, owners: dict[str, list[Mutant | None]]) -> Iterator[str]:
    for span in (span for span in error["spans"] if span["is_primary"]):
        while span["file_name"] not in owners and span["expansion"]:
            span = span["expansion"]["span"]
        if span["file_name"] in owners and (mutant := owners[span["file_name"]][span["line_start"] - 1]):
            yield mutant.name


def copy(project: Path, tree: Path, mutants: list[Mutant]) -> dict[str, list[Mutant | None]]:
    texts, owners = {}, {}
    for file in {it.file for it in mutants}:
        texts[file], owners[file] = woven(
            (project / file).read_text(), [it for it in mutants if it.file == file]
        )
    for root in {file.split("/src/")[0] + "/src/lib.rs" for file in texts}:
        texts[root] = "#![allow(warnings)]\n" + (project / root).read_text() + SWITCH
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    files = subprocess.check_output(listing, cwd=project, text=True).splitlines()
    for folder in {file.split("/")[0] for file in files}:
        for gone in set(tree.glob(f"{folder}/**/*.rs")) - {tree / file for file in files}:
            gone.unlink()
    for file in files:
        content = texts[file].encode() if file in texts else (project / file).read_bytes()
        # Cargo rebuilds whatever is written again.
        if not (tree / file).exists() or (tree / file).read_bytes() != content:
            (tree / file).parent.mkdir(parents=True, exist_ok=True)
            (tree / file).write_bytes(content)
    return owners
