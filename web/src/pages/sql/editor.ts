// The editor of the tab's draft.
import { closeCompletion } from "@codemirror/autocomplete";
import { Compartment } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { draft } from "../../api/session";
import { BASICS, language } from "./editor_setup";

export interface Commands {
  run: () => void;
  /** Returns whether there was something to cancel. */
  cancel: () => boolean;
  select: (hasSelection: boolean) => void;
}

export class Editor {
  readonly #language = new Compartment();
  readonly #view: EditorView;
  readonly #stopListening: () => void;

  constructor(host: HTMLElement, commands: Commands) {
    const run = (view: EditorView) => {
      closeCompletion(view);
      commands.run();
      return true;
    };
    // In a shadow root CodeMirror needs no <style> element, which the page's policy forbids.
    const root = host.attachShadow({ mode: "open" });
    this.#view = new EditorView({
      root,
      parent: root,
      doc: draft.get(),
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Ctrl-Enter", run },
          { key: "Escape", run: commands.cancel },
        ]),
        this.#language.of(language({})),
        BASICS,
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) draft.set(state.doc.toString());
          commands.select(!state.selection.main.empty);
        }),
      ],
    });
    this.#stopListening = draft.listen((text) => {
      const { doc } = this.#view.state;
      if (text !== doc.toString()) this.#view.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
    });
  }

  /** The selection, or else all. Blanks stand for what is before it, so that errors name the right line and column. */
  script(): string {
    const { doc, selection } = this.#view.state;
    const { empty, from, to } = selection.main;
    return empty ? doc.toString() : doc.sliceString(0, from).replace(/[^\n]/gu, " ") + doc.sliceString(from, to);
  }

  complete(tables: Record<string, string[]>): void {
    this.#view.dispatch({ effects: this.#language.reconfigure(language(tables)) });
  }

  focus(): void {
    this.#view.focus();
  }

  destroy(): void {
    this.#stopListening();
    this.#view.destroy();
  }
}
