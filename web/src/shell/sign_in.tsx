import { useEffect, useRef, useState } from "preact/hooks";
import { signIn } from "../api/client";
import { asFailure, type Fault } from "../api/failure";
import { farewell, token } from "../api/session";
import { useTitle } from "../lib/route";
import { useStore } from "../lib/store";
import { Loading, Notice, Problem } from "../parts/states";

export function SignIn() {
  const field = useRef<HTMLInputElement>(null);
  const [fault, setFault] = useState<Fault | null>(null);
  const [isResuming, setResuming] = useState(token.get() !== "");
  const reason = useStore(farewell);
  useTitle("Sign in");

  const attempt = (given: string) => signIn(given).catch((thrown: unknown) => setFault(asFailure(thrown).fault));
  useEffect(() => {
    if (isResuming) void attempt(token.get()).then(() => setResuming(false));
    field.current?.focus();
  }, [isResuming]);

  if (isResuming) return <Loading label="Signing in" />;
  return (
    <main class="sign-in">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          void attempt(field.current?.value.trim() ?? "");
        }}
      >
        <img src="console/icon.svg" alt="" width={44} height={44} />
        <h1>Sign in to Lochan</h1>
        {reason && !fault && <Notice>You were signed out, since your token no longer works.</Notice>}
        <label>
          Token
          <input ref={field} type="password" required autocomplete="current-password" placeholder="lochan_…" />
        </label>
        {fault && <Problem fault={fault} />}
        <button class="primary">Sign in</button>
        <p class="faint">
          The server prints an admin's token when it first starts. An admin makes others with <code>CREATE TOKEN</code>.
        </p>
      </form>
    </main>
  );
}
