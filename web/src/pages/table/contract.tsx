import { Download } from "lucide-preact";
import { useRecords } from "../../api/load";
import { lastPart, sqlName } from "../../lib/names";
import { saveFile } from "../../lib/save_file";
import { Card, Code } from "../../parts/card";
import { Badge } from "../../parts/marks";
import { Loaded, Notice } from "../../parts/states";
import type { Table } from "./description";

interface Terms {
  version: string | null;
  enforced: string;
  unchecked: string | null;
  contract: string;
}

export function Contract({ table }: { table: Table }) {
  const load = useRecords<Terms>(
    `SELECT *, array_to_string(unenforced_rules, '; ') AS unchecked FROM (SHOW CONTRACT OF ${sqlName(table.name)})`,
  );
  const terms = load.value?.[0];
  const isEnforced = terms?.enforced === "true";
  const tools = terms && (
    <>
      {isEnforced && terms.version && <Badge>{`version ${terms.version}`}</Badge>}
      <Badge tone={isEnforced ? "good" : "plain"}>{isEnforced ? "enforced" : "not enforced"}</Badge>
      <button onClick={() => saveFile(`${lastPart(table.name)}.odcs.yaml`, new Blob([terms.contract]))}>
        <Download size={15} />
        Download
      </button>
    </>
  );
  return (
    <Card title="Contract" tools={tools}>
      <Loaded from={load}>
        {([found]) =>
          found && (
            <>
              {!isEnforced && (
                <Notice>
                  The table has no contract. This draft is made from its schema, and{" "}
                  <code>ALTER TABLE … SET CONTRACT</code> would enforce it.
                </Notice>
              )}
              {isEnforced && found.unchecked && <Notice>These rules are not enforced: {found.unchecked}</Notice>}
              <Code label="The contract's YAML" text={found.contract} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
