import { Keyboard, LogOut, Moon, Search, Sun } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { signOut, type Session } from "../api/session";
import { go, link, route } from "../lib/route";
import { useStore } from "../lib/store";
import { isDark, switchTheme } from "../lib/theme";
import { Badge } from "../parts/marks";
import { ShortcutsDialog, useShortcuts } from "./shortcuts";

function SearchBox() {
  const { page, options } = useStore(route);
  const field = useRef<HTMLInputElement>(null);
  useShortcuts({ "/": () => field.current?.select() });
  const firstHit = () => document.querySelector<HTMLElement>(".hits:not([aria-busy='true']) a");
  return (
    <div class="search-box" role="search">
      <Search size={15} />
      <input
        ref={field}
        id="search"
        type="search"
        aria-label="Search"
        placeholder="Search tables, columns, comments and tags"
        autocomplete="off"
        spellcheck={false}
        value={page === "search" ? (options.words ?? "") : ""}
        onInput={({ currentTarget }) =>
          go(link("search", { words: currentTarget.value }), page === "search" ? "replaceState" : "pushState")
        }
        onKeyDown={(event) => {
          if (event.key === "Enter" && !event.isComposing) firstHit()?.click();
          if (event.key !== "ArrowDown") return;
          event.preventDefault();
          firstHit()?.focus();
        }}
      />
      <kbd aria-hidden>/</kbd>
    </div>
  );
}

export function TopBar({ who }: { who: Session }) {
  const [showsKeys, setShowsKeys] = useState(false);
  const inDark = useStore(isDark);
  useShortcuts({
    "?": () => setShowsKeys(true),
    "g c": () => go(link("catalog")),
    "g s": () => go(link("sql")),
    "g p": () => go(link("runs")),
  });
  const buttons = [
    { label: "Keyboard shortcuts", Icon: Keyboard, press: () => setShowsKeys(true) },
    { label: inDark ? "Light theme" : "Dark theme", Icon: inDark ? Sun : Moon, press: switchTheme },
    { label: "Sign out", Icon: LogOut, press: signOut },
  ];
  return (
    <header class="top-bar">
      <a class="brand" href={link("catalog")}>
        <img src="console/icon.svg" alt="" width={26} height={26} />
        Lochan
      </a>
      <SearchBox />
      <div class="tools">
        {who.readOnly && <Badge tone="warn">read-only</Badge>}
        <span class="user">{who.user}</span>
        {buttons.map(({ label, Icon, press }, at) => (
          <button key={at} class="icon quiet" aria-label={label} title={label} onClick={press}>
            <Icon size={17} />
          </button>
        ))}
      </div>
      {showsKeys && <ShortcutsDialog close={() => setShowsKeys(false)} />}
    </header>
  );
}
