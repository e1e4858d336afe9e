"""Says which of the given C++ sources to compile as one unit, in a line for each unit with tabs between them.

Most of a source's time goes into the templates of its headers, which a unit instantiates once. But a source in a unit
sees the private names of those before it, so it joins one only if it uses none of them. The sources must be formatted:
what stands in a namespace starts in the first column.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

# A change to one source compiles its whole unit again, which should still take only seconds.
MAX_UNIT_BYTES = 26_000

PRIVATE_PART = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED = re.compile(r"(?<![\w:.])(\w+)(?: final)?(?:[(;{\[]| [={:])")
ALIAS = re.compile(r"^((?:using|namespace) (?:[\w:]+::)?(\w+)(?:;| =.*))", re.MULTILINE)
BRINGS_UNLISTED_NAMES = re.compile(r"^(#define|using enum|using namespace|enum (?!class))", re.MULTILINE)
UNQUALIFIED = re.compile(r"(?<![\w.])(?<!::)(?<!->)\w+")


@dataclass
class Source:
    path: Path
    size_bytes: int
    stands_alone: bool
    used: set[str]
    declared: set[str]
    aliases: dict[str, str]  # The line that makes each name.

    def is_undisturbed_by(self, earlier: "Source") -> bool:
        other_aliases = {name for name, line in earlier.aliases.items() if self.aliases.get(name) != line}
        return not (earlier.declared | other_aliases) & (self.used | self.aliases.keys())


def read(path: Path) -> Source:
    text = re.sub(r"^ *//.*", "", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    aliases = {name: line for line, name in ALIAS.findall(text)}
    heads = re.findall(r"^[\w\[].*?(?: \{|$)", "".join(PRIVATE_PART.findall(ALIAS.sub("", text))), re.MULTILINE)
    declared = {name for head in heads for name in DECLARED.findall(head)}
    stands_alone = BRINGS_UNLISTED_NAMES.search(text) is not None
    return Source(path, len(text), stands_alone, set(UNQUALIFIED.findall(text)), declared, aliases)


def can_join(source: Source, unit: list[Source]) -> bool:
    return (
        unit[0].path.parent == source.path.parent
        and sum(member.size_bytes for member in [*unit, source]) <= MAX_UNIT_BYTES
        and all(source.is_undisturbed_by(member) for member in unit)
    )


def main() -> None:
    units: list[list[Source]] = []
    for source in (read(Path(path)) for path in sorted(sys.argv[1:])):
        if source.stands_alone:
            continue
        if unit := next((unit for unit in units if can_join(source, unit)), None):
            unit.append(source)
        else:
            units.append([source])
    for unit in units:
        if len(unit) > 1:
            print(*(source.path for source in unit), sep="\t")


if __name__ == "__main__":
    main()
