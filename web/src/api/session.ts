// Who is signed in. The token and the editor's text last as long as the tab.
import { keptText, Store } from "../lib/store";

export interface Session {
  user: string;
  readOnly: boolean;
}

export const token = keptText("sessionStorage", "lochan.token");
export const draft = keptText("sessionStorage", "lochan.draft");
export const session = new Store<Session | null>(null);
/** Why the server ended the session, if it did. */
export const farewell = new Store("");

export function endSession(reason: string): void {
  farewell.set(reason);
  token.set("");
  session.set(null);
}

export function signOut(): void {
  draft.set("");
  endSession("");
}
