import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Open for as long as it is rendered. The browser keeps the focus in it, and closes it on Escape. */
export function Dialog({ title, close, children }: { title: string; close: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="card" aria-label={title} onClose={close}>
      <header role="none">
        <h2>{title}</h2>
        <button class="icon quiet" aria-label="Close" onClick={() => dialog.current?.close()}>
          <X size={16} />
        </button>
      </header>
      {children}
    </dialog>
  );
}
