// GoogleSQL's tokens, for colour only. The server says what is valid.

import {
  HighlightStyle,
  StreamLanguage,
  type StringStream,
  syntaxHighlighting,
} from "@codemirror/language";
import { tags } from "@lezer/highlight";
import { RESERVED } from "../lib/sql";

export const KEYWORDS = new Set([
  ...RESERVED,
  ...`ADD ALTER ASSERT BEGIN CALL CLUSTER COLUMN COMMIT DATA DECLARE DELETE DO DROP ELSEIF EXCEPTION
  EXECUTE EXPORT EXTERNAL FILES FUNCTION IMMEDIATE INSERT LOAD LOOP MATCHED OFFSET OPTIONS OVERWRITE
  PIVOT RAISE RENAME REPEAT REPLACE RETURN RETURNS ROLLBACK SCHEMA TABLE TEMP TRANSACTION TRUNCATE
  UNPIVOT UNTIL UPDATE VALUES VIEW WHILE BIGNUMERIC BOOL BYTES DATE DATETIME FLOAT64 GEOGRAPHY INT64
  JSON NUMERIC STRING TIME TIMESTAMP`.split(/\s+/),
]);

interface State {
  /** What ends the comment, string or quoted name that is open. */
  closer?: string;
}

function readToCloser(stream: StringStream, state: State, closer: string): string {
  while (!stream.eol() && state.closer) {
    if (stream.match(closer)) state.closer = undefined;
    else if (stream.next() === "\\" && closer !== "*/") stream.next();
  }
  // Only comments and triple quotes go on past their line.
  if (closer.length === 1) state.closer = undefined;
  return { "*/": "comment", "`": "variableName" }[closer] ?? "string";
}

function token(stream: StringStream, state: State): string | null {
  const opener = !state.closer && stream.match(/^(?:\/\*|`|[rb]{0,2}('''|"""|'|"))/i);
  if (Array.isArray(opener)) state.closer = opener[1] ?? (opener[0] === "`" ? "`" : "*/");
  if (state.closer) return readToCloser(stream, state, state.closer);
  if (stream.match(/^(--|#).*/)) return "comment";
  if (stream.match(/^(0x[\da-f]+|\d+\.?\d*(e[+-]?\d+)?)/i)) return "number";
  if (stream.match(/^@@?\w+/)) return "labelName";
  const followsDot = stream.string[stream.pos - 1] === ".";
  if (!stream.match(/^\w+/)) {
    stream.next();
    return null;
  }
  const word = stream.current().toUpperCase();
  if (stream.peek() === "(" && !RESERVED.has(word)) return "labelName";
  return !followsDot && KEYWORDS.has(word) ? "keyword" : "variableName";
}

export const googleSql = [
  StreamLanguage.define<State>({
    startState: () => ({}),
    token,
    languageData: {
      commentTokens: { line: "--" },
      closeBrackets: { brackets: ["(", "[", "'", '"'] },
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.keyword, color: "var(--syntax-keyword)", fontWeight: "600" },
      { tag: tags.labelName, color: "var(--syntax-function)" },
      { tag: tags.string, color: "var(--syntax-string)" },
      { tag: tags.number, color: "var(--syntax-number)" },
      { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
    ]),
  ),
];
