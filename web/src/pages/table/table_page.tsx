// One table or view: a heading, and a tab for each panel.
import { SquareTerminal } from "lucide-preact";
import type { FunctionComponent } from "preact";
import { useLoad, useRecords, type Load } from "../../api/load";
import { lastPart, parseName, schemaOf, showName, sqlName } from "../../lib/names";
import { link, useTitle, type Options } from "../../lib/route";
import { Badge } from "../../parts/marks";
import { Loaded } from "../../parts/states";
import { openInEditor } from "../sql/open";
import { Contract } from "./contract";
import { describe, type Table, type Tag } from "./description";
import { Figures } from "./figures";
import { Files } from "./files";
import { Grants } from "./grants";
import { Health } from "./health";
import { History } from "./history";
import { Lineage } from "./lineage";
import { Sample } from "./sample";
import { Schema, Tags } from "./schema";

interface Tab {
  title: string;
  Panel: FunctionComponent<{ table: Table; tags: Load<Tag[]>; options: Options }>;
  suitsViews?: true;
}

const TABS: Tab[] = [
  { title: "Schema", Panel: Schema, suitsViews: true },
  { title: "Sample", Panel: Sample, suitsViews: true },
  { title: "Lineage", Panel: Lineage, suitsViews: true },
  { title: "History", Panel: History },
  { title: "Files", Panel: Files },
  { title: "Health", Panel: Health },
  { title: "Contract", Panel: Contract },
  { title: "Grants", Panel: Grants, suitsViews: true },
];

function Found({ table, options }: { table: Table; options: Options }) {
  const { name, isView, details } = table;
  const tags = useRecords<Tag>(`SHOW TAGS ON TABLE ${sqlName(name)}`);
  const tabs = TABS.filter((tab) => tab.suitsViews ?? !isView);
  const current = tabs.find(({ title }) => title.toLowerCase() === options.tab) ?? tabs[0];
  return (
    <>
      <header class="heading">
        <nav class="crumbs" aria-label="Breadcrumbs">
          <a href={link("catalog")}>Catalog</a>
          <a href={link("catalog", { schema: schemaOf(name) })}>{schemaOf(name)}</a>
        </nav>
        <div class="title">
          <h1>{lastPart(name)}</h1>
          <Badge tone="accent">{isView ? "view" : details.get("Provider")}</Badge>
          <Tags all={tags.value} column={null} />
          <button onClick={() => openInEditor(`SELECT *\nFROM ${showName(name)}\nLIMIT 100`)}>
            <SquareTerminal size={15} />
            Query
          </button>
        </div>
        {details.has("Comment") && <p>{details.get("Comment")}</p>}
        <Figures table={table} />
      </header>
      <nav class="tabs" aria-label="Panels">
        {tabs.map((tab) => (
          <a
            key={tab.title}
            href={link("table", { name: options.name, tab: tab.title.toLowerCase() })}
            aria-current={tab === current && "page"}
          >
            {tab.title}
          </a>
        ))}
      </nav>
      {current && <current.Panel table={table} tags={tags} options={options} />}
    </>
  );
}

export function TablePage({ options }: { options: Options }) {
  const name = parseName(options.name ?? "");
  const table = useLoad(sqlName(name), (stop) => describe(name, stop));
  useTitle(showName(name));
  return (
    <div class="page">
      {table.failure && <h1>{showName(name)}</h1>}
      <Loaded from={table}>{(found) => <Found table={found} options={options} />}</Loaded>
    </div>
  );
}
