// One column of a result against another. Each row is a point, in the result's order: nothing is summed.
import { ChartColumn } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Answer, Cell } from "../../api/client";
import { Choice } from "../../parts/choice";
import { MAX_SERIES, Plot, type Series } from "../../parts/plot";
import { Empty } from "../../parts/states";

const KINDS = [
  { value: "bar", text: "Bars" },
  { value: "line", text: "Lines" },
];

/** Rows of different series share a place if they have the same label. */
function arrange(points: { label: Cell; name: string; value: Cell }[]): { labels: string[]; series: Series[] } {
  const places: { label: Cell; values: Map<string, Cell> }[] = [];
  for (const { label, name, value } of points) {
    const shared = places.find((place) => place.label === label && !place.values.has(name));
    if (shared) shared.values.set(name, value);
    else places.push({ label, values: new Map([[name, value]]) });
  }
  const names = [...new Set(points.map(({ name }) => name))];
  return {
    labels: places.map(({ label }) => label ?? "NULL"),
    series: names.map((name) => ({ name, values: places.map(({ values }) => values.get(name) ?? null) })),
  };
}

export function QuickChart({ answer: { columns, rows } }: { answer: Answer }) {
  const options = columns.map((column, at) => {
    const distinct = new Set(rows.map((row) => row[at])).size;
    return {
      ...column,
      value: String(at),
      text: column.name,
      splits: distinct <= MAX_SERIES && distinct < rows.length,
    };
  });
  const amounts = options.filter(({ numeric }) => numeric);
  const [first, second] = options.filter(({ numeric }) => !numeric);
  const [x, setX] = useState(first?.value ?? "0");
  const [y, setY] = useState(amounts.at(-1)?.value ?? "");
  const [split, setSplit] = useState(second?.splits ? second.value : "");
  const [kind, setKind] = useState(/^(DATE|TIME)/.test(first?.type ?? "") ? "line" : "bar");
  if (amounts.length === 0 || rows.length === 0) {
    return (
      <Empty icon={ChartColumn} title="Nothing to chart">
        A chart needs rows, and a column of numbers.
      </Empty>
    );
  }
  const yTitle = columns[Number(y)]?.name ?? "";
  const points = rows.map((row) => ({
    label: row[Number(x)] ?? null,
    name: split ? (row[Number(split)] ?? "NULL") : yTitle,
    value: row[Number(y)] ?? null,
  }));
  const splitters = [{ value: "", text: "Nothing" }, ...options.filter(({ splits }) => splits)];
  return (
    <>
      <div class="tools chart-tools">
        <Choice label="Kind" options={KINDS} value={kind} choose={setKind} />
        <Choice label="X axis" options={options} value={x} choose={setX} />
        <Choice label="Y axis" options={amounts} value={y} choose={setY} />
        <Choice label="Split by" options={splitters} value={split} choose={setSplit} />
      </div>
      <Plot
        kind={kind === "line" ? "line" : "bar"}
        xTitle={columns[Number(x)]?.name ?? ""}
        yTitle={yTitle}
        {...arrange(points)}
      />
    </>
  );
}
