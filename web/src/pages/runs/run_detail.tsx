import { useRecords } from "../../api/load";
import { capitalized, count, duration } from "../../lib/format";
import { sqlText } from "../../lib/names";
import { Card, Facts } from "../../parts/card";
import { List, type Field } from "../../parts/list";
import { Badge, Moment, TableLink, type Tone } from "../../parts/marks";
import { Empty, Loaded } from "../../parts/states";

export interface Run {
  run_id: string;
  user_name: string;
  pipeline: string | null;
  table_name: string;
  started: string;
  steps: string;
  failed: string;
  changed_rows: string;
  elapsed_ms: string;
}

type Step = Record<"table_name" | "status" | "detail" | "changed_rows" | "elapsed_ms", string>;
type Rule = Record<"table_name" | "name" | "action" | "passed" | "failed", string>;

const TONES = new Map<string, Tone>([
  ["refreshed", "good"],
  ["failed", "bad"],
  ["skipped", "warn"],
  ["waiting", "warn"],
]);
const ACTIONS = new Map([
  ["drop", "Drop the row"],
  ["fail", "Fail the update"],
  ["count", "Only count"],
]);

/** A step that was run as a statement has no pipeline. */
export function titleOf(run: Run): string {
  return run.pipeline ?? run.table_name;
}

function Titled({ table, note }: { table: string; note: string }) {
  return (
    <>
      <TableLink name={table} />
      <p class="aside whole">{capitalized(note)}</p>
    </>
  );
}

/** Rounded down, so that only a rule that no row broke has 100%. */
function Share({ passed, failed }: Rule) {
  const all = Number(passed) + Number(failed);
  if (all === 0) return <span class="faint">No rows</span>;
  const percent = Math.floor((Number(passed) / all) * 1000) / 10;
  return (
    <span class="share">
      <progress max={100} value={percent} aria-hidden />
      {percent}%
    </span>
  );
}

const STEP_FIELDS: Field<Step>[] = [
  {
    title: "Step",
    look: "prose",
    show: (step) => <Titled table={step.table_name} note={step.detail === step.status ? "" : step.detail} />,
  },
  { title: "Status", show: ({ status }) => <Badge tone={TONES.get(status)}>{status}</Badge> },
  { title: "Rows changed", look: "number", show: (step) => count(step.changed_rows) },
  { title: "Took", look: "number", show: (step) => duration(step.elapsed_ms) },
];

const RULE_FIELDS: Field<Rule>[] = [
  { title: "Rule", show: ({ name }) => <strong>{name}</strong> },
  { title: "Table", show: (rule) => <TableLink name={rule.table_name} /> },
  { title: "On violation", show: ({ action }) => ACTIONS.get(action) ?? action },
  { title: "Passed", look: "number", show: ({ passed }) => count(passed) },
  { title: "Failed", look: "number", show: ({ failed }) => count(failed) },
  { title: "Share passed", show: (rule) => <Share {...rule} /> },
];

export function RunDetail({ run }: { run: Run }) {
  const ofRun = `WHERE run_id = ${sqlText(run.run_id)} AND user_name = ${sqlText(run.user_name)}`;
  const steps = useRecords<Step>(`SELECT * FROM system.runs ${ofRun} ORDER BY status <> 'failed', table_name`);
  const rules = useRecords<Rule>(
    `SELECT table_name, name, action, sum(passed_rows) AS passed, sum(failed_rows) AS failed
     FROM system.expectations ${ofRun} GROUP BY ALL ORDER BY table_name, name`,
  );
  const verdict = run.failed === "0" ? <Badge tone="good">succeeded</Badge> : <Badge tone="bad">failed</Badge>;
  return (
    <div class="stack">
      <Card title={titleOf(run)} tools={[<code key="id">{run.run_id}</code>, verdict]}>
        <Facts
          look="figures"
          facts={[
            ["Started", <Moment key="started" at={run.started} />],
            ["User", run.user_name],
            ["Rows changed", count(run.changed_rows)],
            ["Took", duration(run.elapsed_ms)],
          ]}
        />
      </Card>
      <Card title="Expectations">
        <Loaded from={rules}>
          {(rows) =>
            rows.length > 0 ? (
              <List label="Expectations" fields={RULE_FIELDS} rows={rows} />
            ) : (
              <Empty title="No expectation was checked in this run" />
            )
          }
        </Loaded>
      </Card>
      <Card title="Steps">
        <Loaded from={steps}>{(rows) => <List label="Steps" fields={STEP_FIELDS} rows={rows} />}</Loaded>
      </Card>
    </div>
  );
}
