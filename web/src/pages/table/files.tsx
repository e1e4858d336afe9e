// How a table's data files are spread over sizes. The server counts them, so their number does not matter.
import { useRecords } from "../../api/load";
import { bytes, count } from "../../lib/format";
import { sqlName } from "../../lib/names";
import { Card, Facts } from "../../parts/card";
import { Plot } from "../../parts/plot";
import { Empty, Loaded } from "../../parts/states";
import type { Table } from "./description";

interface Summary {
  files: string;
  delete_files: string;
  smallest: string | null;
  median: string | null;
  largest: string | null;
  /** A JSON list, with a count for each band. */
  bands: string;
}

// Where each band of sizes starts: 0, 16 KB, 64 KB and so on to 1 GB.
const STARTS = [0, ...Array.from({ length: 9 }, (_, step) => 16_384 * 4 ** step)];

function bandLabel(band: number): string {
  const [start = 0, end] = STARTS.slice(band);
  if (end === undefined) return `from ${bytes(start)}`;
  if (start === 0) return `under ${bytes(end)}`;
  // The unit is said once, if both have the same.
  return `${bytes(start)}–${bytes(end)}`.replace(/( \w+)(?=–.*\1$)/, "");
}

function summaryQuery(table: Table): string {
  const bands = STARTS.map((start, band) => {
    const end = STARTS[band + 1];
    return `count(*) FILTER (size >= ${start}${end === undefined ? "" : ` AND size < ${end}`})`;
  });
  return `SELECT count(size) AS files, count(*) - count(size) AS delete_files, min(size) AS smallest,
                 quantile_disc(size, 0.5) AS median, max(size) AS largest, to_json([${bands.join(", ")}]) AS bands
          FROM (SELECT CASE WHEN content = 0 THEN file_size_in_bytes END AS size FROM ${sqlName(table.name)}.files)`;
}

function Sizes({ files, delete_files, smallest, median, largest, bands }: Summary) {
  const series = [{ name: "data files", values: (JSON.parse(bands) as number[]).map(String) }];
  const labels = STARTS.map((_, band) => bandLabel(band));
  return (
    <>
      <Facts
        look="figures"
        facts={[
          ["Data files", count(files)],
          ["Smallest", smallest && bytes(smallest)],
          ["Median", median && bytes(median)],
          ["Largest", largest && bytes(largest)],
          ["Delete files", count(delete_files)],
        ]}
      />
      <Plot kind="bar" xTitle="size" yTitle="data files" labels={labels} series={series} />
    </>
  );
}

export function Files({ table }: { table: Table }) {
  const summary = useRecords<Summary>(summaryQuery(table));
  return (
    <Card title="File sizes">
      <Loaded from={summary}>
        {([found]) => (found && found.files !== "0" ? <Sizes {...found} /> : <Empty title="No data files" />)}
      </Loaded>
    </Card>
  );
}
