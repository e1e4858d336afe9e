// What `lochan doctor` finds. Nothing is fixed from here: a cure is opened in the editor, for the user to run.
import { CircleCheck, TriangleAlert } from "lucide-preact";
import { examine, type Answer } from "../../api/client";
import { useLoad } from "../../api/load";
import { capitalized } from "../../lib/format";
import { sqlName } from "../../lib/names";
import { Card } from "../../parts/card";
import { Empty, Loaded, Notice } from "../../parts/states";
import { openInEditor } from "../sql/open";
import type { Table } from "./description";

// Under the table's name, each problem is indented by two spaces and its cure by four.
const FINDING = /\n {2}(\S[^]*?)(?:\n {4}([^]*?))?(?=\n {2}\S|$)/g;

function Findings({ messages }: Answer) {
  const told = messages.filter(({ kind }) => kind === "outcome");
  const findings = told.flatMap(({ text }) => [...text.matchAll(FINDING)]);
  const warnings = messages.filter(({ kind }) => kind === "warning");
  return (
    <>
      {warnings.map(({ text }) => (
        <Notice key={text}>{capitalized(text)}</Notice>
      ))}
      {findings.length === 0 && (
        <Empty icon={CircleCheck} title="Healthy">
          The doctor found nothing to mend.
        </Empty>
      )}
      <ul class="findings">
        {findings.map(([whole, problem = "", advice]) => {
          const cure = advice?.replace(/(, so --fix leaves it to you| +-- yours to decide)$/, "");
          return (
            <li key={whole}>
              <TriangleAlert size={17} />
              <div>
                <strong>{capitalized(problem)}</strong>
                {cure && <pre>{cure}</pre>}
              </div>
              {cure && <button onClick={() => openInEditor(cure)}>Open in the editor</button>}
            </li>
          );
        })}
      </ul>
    </>
  );
}

export function Health({ table }: { table: Table }) {
  const name = sqlName(table.name);
  const report = useLoad(name, (stop) => examine(name, stop));
  return (
    <Card title="The doctor's findings" tools={<button onClick={report.retry}>Examine again</button>}>
      <Loaded from={report}>{(answer) => <Findings {...answer} />}</Loaded>
    </Card>
  );
}
