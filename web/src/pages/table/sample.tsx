import { records, runSql, type Answer } from "../../api/client";
import { asFailure } from "../../api/failure";
import { useLoad } from "../../api/load";
import { counted } from "../../lib/format";
import { sqlName, sqlText } from "../../lib/names";
import type { Options } from "../../lib/route";
import { Card } from "../../parts/card";
import { Grid } from "../../parts/grid";
import { Empty, Loaded, Notice } from "../../parts/states";
import type { Table } from "./description";

const SAMPLE_ROWS = 100;

function asOf({ version, ref }: Options): string {
  if (version && /^-?\d+$/.test(version)) return `VERSION AS OF ${version}`;
  return ref ? `VERSION AS OF ${sqlText(ref)}` : "";
}

/** A user who is granted only some columns gets those. */
async function sample(table: Table, when: string, stop: AbortSignal): Promise<Answer & { isPart?: true }> {
  const name = sqlName(table.name);
  const select = (list: string) => runSql(`SELECT ${list} FROM ${name} ${when} LIMIT ${SAMPLE_ROWS}`, stop);
  try {
    return await select("*");
  } catch (thrown) {
    if (asFailure(thrown).fault.kind !== "denied") throw thrown;
    const grants = await records<{ column_name: string | null }>(`SHOW GRANTS ON TABLE ${name}`, stop);
    const granted = table.columns.filter((column) => grants.some((grant) => grant.column_name === column.name));
    if (granted.length === 0) throw thrown;
    return { ...(await select(granted.map((column) => sqlName([column.name])).join(", "))), isPart: true };
  }
}

export function Sample({ table, options }: { table: Table; options: Options }) {
  const when = asOf(options);
  const load = useLoad(when, (stop) => sample(table, when, stop));
  const title = when ? `Sample rows as of ${options.version ?? options.ref ?? ""}` : "Sample rows";
  return (
    <Card title={title} tools={load.value && counted(load.value.rows.length, "row")}>
      <Loaded from={load}>
        {(answer) => (
          <>
            {answer.isPart && <Notice>These are the columns that you have been granted.</Notice>}
            {answer.isCut && <Notice>The rows are large, so fewer are shown.</Notice>}
            {answer.rows.length > 0 && <Grid key={when} label="Rows" answer={answer} />}
            {answer.rows.length === 0 && !answer.isCut && <Empty title="No rows" />}
          </>
        )}
      </Loaded>
    </Card>
  );
}
