import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { complete } from "./completion";
import { editorTheme } from "./editorTheme";
import { googleSql } from "./language";

export interface Span {
  from: number;
  to: number;
}

interface Props {
  text: string;
  onChange: (text: string) => void;
  onSelect: (selection: Span) => void;
  onRun: () => void;
  fault?: Span & { message: string };
}

export function Editor(props: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    function run() {
      if (view.current) closeCompletion(view.current);
      latest.current.onRun();
      return true;
    }
    // In a shadow root CodeMirror adopts its style sheets. In the document it would write a
    // <style> element, which the content security policy forbids.
    const root = host.current?.attachShadow({ mode: "open" });
    const editor = new EditorView({
      root,
      parent: root,
      doc: props.text,
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Tab", run: acceptCompletion },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        history(),
        lineNumbers(),
        EditorView.lineWrapping,
        bracketMatching(),
        closeBrackets(),
        autocompletion({ override: [complete], icons: false }),
        placeholder("Write GoogleSQL here. Ctrl+Space completes names, and Ctrl+Enter runs."),
        googleSql,
        editorTheme,
        EditorView.contentAttributes.of({ "aria-label": "Query editor" }),
        EditorView.updateListener.of(({ docChanged, selectionSet, state }) => {
          if (docChanged) latest.current.onChange(state.doc.toString());
          if (docChanged || selectionSet) latest.current.onSelect(state.selection.main);
        }),
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  // Another window may have changed the same tab.
  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === props.text) return;
    view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: props.text } });
  }, [props.text]);

  useEffect(() => {
    const { fault } = props;
    const marks: Diagnostic[] = fault ? [{ ...fault, severity: "error" }] : [];
    view.current?.dispatch(setDiagnostics(view.current.state, marks));
  }, [props.fault?.from, props.fault?.message]);

  return <div ref={host} class="editor" />;
}
