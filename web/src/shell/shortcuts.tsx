import { useLayoutEffect } from "preact/hooks";
import { Dialog } from "../parts/dialog";

const KEYS: [keys: string[], does: string][] = [
  [["/"], "Search"],
  [["↓", "↑"], "Move through what was found"],
  [["g", "c"], "Go to the catalog"],
  [["g", "s"], "Go to the SQL editor"],
  [["g", "p"], "Go to the pipeline runs"],
  [["Ctrl", "Enter"], "Run the selection, or else all of the SQL"],
  [["Ctrl", "Space"], "Complete a name or a keyword"],
  [["Esc"], "Cancel the running query, from the editor"],
  [["?"], "Show these keys"],
];

/** By a key, or by two with a space between them. They rest while the user types, and behind a dialog. */
export function useShortcuts(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    let before = "";
    const onKey = (event: KeyboardEvent) => {
      const isTyping = event
        .composedPath()
        .some((part) => part instanceof Element && part.matches("input, select, dialog, [contenteditable]"));
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      const action = actions[`${before} ${event.key}`] ?? actions[event.key];
      before = event.key;
      if (!action) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

export function ShortcutsDialog({ close }: { close: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" close={close}>
      <dl class="keys">
        {KEYS.map(([keys, does]) => (
          <div key={does}>
            <dt>{does}</dt>
            <dd>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
