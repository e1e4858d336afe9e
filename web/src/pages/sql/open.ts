import { draft } from "../../api/session";
import { go, link } from "../../lib/route";

/** It is not run. No address holds SQL, so no link can put a statement before the user. */
export function openInEditor(script: string): void {
  draft.set(script);
  go(link("sql"));
}
