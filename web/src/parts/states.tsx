// What stands in for content: nothing yet, nothing at all, or a failure.
import { CircleAlert, Inbox, Info, Lock, SearchX, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Fault } from "../api/failure";
import type { Load } from "../api/load";
import { capitalized } from "../lib/format";

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div class="state loading" role="status">
      <span class="spinner" />
      {label}
    </div>
  );
}

export function Empty(props: { icon?: LucideIcon; title: string; children?: ComponentChildren }) {
  const Icon = props.icon ?? Inbox;
  return (
    <div class="state">
      <Icon size={26} strokeWidth={1.5} />
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

export function Notice({ children }: { children: ComponentChildren }) {
  return (
    <p class="notice" role="note">
      <Info size={15} />
      <span>{children}</span>
    </p>
  );
}

export function Problem({ fault, children }: { fault: Fault; children?: ComponentChildren }) {
  return (
    <div class="problem" role="alert">
      <CircleAlert size={17} />
      <div>
        <strong>{capitalized(fault.message)}</strong>
        {fault.where && <pre>{`at ${fault.where}`}</pre>}
        {fault.next && <p>Hint: {fault.next}</p>}
        {children}
      </div>
    </div>
  );
}

/** The user did not write a panel's query, so its failure leaves out the place in that. */
function Failed({ fault, retry }: { fault: Fault; retry: () => void }) {
  const reason = capitalized(fault.message.replace(/^denied: /, "denied, since "));
  if (fault.kind === "denied") {
    return (
      <Empty icon={Lock} title="You have no access to this">
        {reason}
      </Empty>
    );
  }
  if (fault.kind === "absent" || fault.kind === "unsupported") {
    return (
      <Empty icon={SearchX} title={fault.kind === "absent" ? "Not found" : "Not available"}>
        {reason}
      </Empty>
    );
  }
  return (
    <Problem fault={{ message: fault.message, next: fault.next }}>
      <button onClick={retry}>Try again</button>
    </Problem>
  );
}

export function Loaded<T>(props: { from: Load<T>; label?: string; children: (value: T) => ComponentChildren }) {
  const { value, failure, retry } = props.from;
  if (failure) return <Failed fault={failure.fault} retry={retry} />;
  return value === undefined ? <Loading label={props.label} /> : <>{props.children(value)}</>;
}
