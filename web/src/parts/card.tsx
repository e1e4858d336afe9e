import type { ComponentChildren } from "preact";

export function Card(props: { title: string; tools?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.tools && <div class="tools">{props.tools}</div>}
      </header>
      {props.children}
    </section>
  );
}

export type Fact = [label: string, value: ComponentChildren];

/** Those without a value are left out. */
export function Facts({ facts, look }: { facts: Fact[]; look: "figures" | "details" }) {
  return (
    <dl class={look}>
      {facts
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Code({ label, text }: { label: string; text: string }) {
  return (
    <pre class="code" tabIndex={0} role="group" aria-label={label}>
      {text}
    </pre>
  );
}
