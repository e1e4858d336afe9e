// The sign-in page, or the frame with the page that the address names.
import { Compass } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { session, type Session } from "../api/session";
import { route, type Route } from "../lib/route";
import { useStore } from "../lib/store";
import { CatalogPage } from "../pages/catalog";
import { RunsPage } from "../pages/runs/runs_page";
import { SearchPage } from "../pages/search";
import { SqlPage } from "../pages/sql/sql_page";
import { TablePage } from "../pages/table/table_page";
import { Empty } from "../parts/states";
import { Sidebar } from "./sidebar";
import { SignIn } from "./sign_in";
import { TopBar } from "./top_bar";

function Page({ page, options }: Route) {
  switch (page) {
    case "catalog":
      return <CatalogPage key={options.schema} options={options} />;
    case "search":
      return <SearchPage words={options.words ?? ""} />;
    case "table":
      return <TablePage key={options.name} options={options} />;
    case "runs":
      return <RunsPage options={options} />;
    case "sql":
      return null;
    default:
      return <Empty icon={Compass} title="There is no such page" />;
  }
}

function Frame({ who }: { who: Session }) {
  const { page, options } = useStore(route);
  const main = useRef<HTMLElement>(null);
  // The editor stays once it has been opened, so that its query goes on while the user looks something up.
  const hasEditor = useRef(false);
  hasEditor.current ||= page === "sql";

  useEffect(() => {
    main.current?.scrollTo(0, 0);
    // The link that led here may be gone, and the focus with it.
    if (document.activeElement === document.body) main.current?.focus();
  }, [page, options.name, options.schema, options.page]);

  return (
    <div class="frame">
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <TopBar who={who} />
      <Sidebar />
      <main ref={main} tabIndex={-1}>
        <Page page={page} options={options} />
        {hasEditor.current && <SqlPage isShown={page === "sql"} />}
      </main>
    </div>
  );
}

export function App() {
  const who = useStore(session);
  return who ? <Frame who={who} /> : <SignIn />;
}
