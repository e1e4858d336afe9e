"""The figures as Markdown tables and as a chart."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from contest import FORMATS, OURS, Figure, Job, Target
from engines import HERE

DOCS = HERE.parent / "docs"
FIRST_MARK, LAST_MARK = "<!-- figures -->", "<!-- end -->"
COLOURS = {"iceberg": "#0072b2", "delta": "#009e73", "hudi": "#e69f00"}


@dataclass
class Outcome:
    job: Job
    figures: list[Figure] = field(default_factory=list)
    grown: list[Figure] = field(default_factory=list)

    def ours(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.engine == OURS]

    def peers(self) -> list[Figure]:
        return sorted((figure for figure in self.figures if figure.engine != OURS), key=lambda figure: figure.median_s)

    def rivals(self, ours: Figure, target: Target) -> list[Figure]:
        """The best first."""
        wanted = target.peer_format
        if wanted == "same":
            wanted = next((peer.table_format for peer in self.peers() if peer.table_format == ours.table_format), None)
        return [
            peer
            for peer in self.peers()
            if wanted in (None, peer.table_format) and (not target.engines or peer.engine in target.engines)
        ]

    def lead(self, ours: Figure) -> float | None:
        """Times as fast as the best peer of the first target."""
        rivals = self.rivals(ours, self.job.targets[0])
        return rivals[0].median_s / ours.median_s if rivals else None

    def meets(self, ours: Figure, target: Target) -> bool:
        rivals = self.rivals(ours, target)
        speed = target.speed[ours.table_format] if isinstance(target.speed, Mapping) else target.speed
        peaks = [peer.peak_bytes * target.memory for peer in rivals if peer.peak_bytes and target.memory]
        return all(peer.median_s >= speed * ours.median_s for peer in rivals) and all(
            (ours.peak_bytes or 0) <= peak for peak in peaks
        )


def rounded(number: float) -> str:
    """To three digits."""
    return f"{number:.{max(0, 2 - math.floor(math.log10(number)))}f}"


def cost(figure: Figure) -> str:
    return f"{rounded(figure.median_s)} s" + (f", {figure.peak_bytes / 1e6:,.0f} MB" if figure.peak_bytes else "")


def our_cell(outcome: Outcome, ours: Figure) -> str:
    lead = outcome.lead(ours)
    if lead is None:
        return cost(ours)
    is_met = all(outcome.meets(ours, target) for target in outcome.job.targets)
    return f"**{rounded(lead)}x**{'' if is_met else ', missed'}<br>{cost(ours)}"


def line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join([line(heads), "|-" * len(heads) + "|", *map(line, rows)])


def tables(outcomes: Sequence[Outcome]) -> str:
    figures, growth = [], []
    for outcome in outcomes:
        ours = {figure.table_format: figure for figure in outcome.ours()}
        cells = {name: our_cell(outcome, figure) for name, figure in ours.items()}
        peers = "<br>".join(f"{peer.engine}, {peer.table_format.title()}: {cost(peer)}" for peer in outcome.peers())
        figures.append([outcome.job.title, *(cells.get(name, "") for name in FORMATS), peers])
        cells = {
            grown.table_format: f"{cost(grown)} ({grown.median_s / ours[grown.table_format].median_s:.1f}x the time)"
            for grown in outcome.grown
        }
        growth += [[outcome.job.title, *(cells.get(name, "") for name in FORMATS)]] if cells else []
    names = [name.title() for name in FORMATS]
    text = table(["Job", *names, "Peers"], figures)
    return f"{text}\n\n{table(['At ten times the size', *names], growth)}" if growth else text


def chart(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """SVG. A bar runs from 1x to Lochan's lead, on a logarithmic scale."""
    row_height, top, width = 40, 50, 760
    bottom = top + row_height * len(outcomes)

    def x(lead: float) -> float:
        return round(400 + 62 * math.log2(lead), 1)

    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 24}" font-family="sans-serif">'
    yield '<rect width="100%" height="100%" fill="white"/><g font-size="12">'
    yield '<text x="10" y="24" font-size="15" font-weight="bold">Times as fast as the peer to beat</text>'
    for i, (name, colour) in enumerate(COLOURS.items()):
        yield f'<text x="{x(2**i) + 40 * i}" y="24" fill="{colour}" font-weight="bold">■ {name.title()}</text>'
    for lead in (0.5, 1, 2, 4, 8, 16, 32):
        yield f'<path d="M{x(lead)} {top - 8}V{bottom}" stroke="{"#333" if lead == 1 else "#ddd"}"/>'
        yield f'<text x="{x(lead)}" y="{bottom + 16}" text-anchor="middle">{lead:g}x</text>'
    for row, outcome in enumerate(outcomes):
        yield f'<text x="10" y="{top + row * row_height + 19}">{escape(outcome.job.title.replace("`", ""))}</text>'
        for ours in outcome.ours():
            lead = outcome.lead(ours) or 1
            y = top + row * row_height + 11 * FORMATS.index(ours.table_format)
            yield f'<path d="M{x(1)} {y + 4}H{x(lead)}" stroke="{COLOURS[ours.table_format]}" stroke-width="9"/>'
            yield f'<text x="{x(max(lead, 1)) + 4}" y="{y + 8}" font-size="10">{rounded(lead)}</text>'
    yield "</g></svg>"


def publish(outcomes: Sequence[Outcome]) -> None:
    (DOCS / "performance.svg").write_text("\n".join(chart(outcomes)) + "\n", encoding="utf-8")
    page = DOCS / "performance.md"
    before, _, rest = page.read_text(encoding="utf-8").partition(FIRST_MARK)
    after = rest[rest.index(LAST_MARK) :]
    page.write_text(f"{before}{FIRST_MARK}\n\n{tables(outcomes)}\n\n{after}", encoding="utf-8")
