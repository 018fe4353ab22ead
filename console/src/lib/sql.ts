// Writing GoogleSQL.

export const RESERVED = new Set(
  `ALL AND ANY ARRAY AS ASC ASSERT_ROWS_MODIFIED AT BETWEEN BY CASE CAST COLLATE CONTAINS CREATE
  CROSS CUBE CURRENT DEFAULT DEFINE DESC DISTINCT ELSE END ENUM ESCAPE EXCEPT EXCLUDE EXISTS EXTRACT
  FALSE FETCH FOLLOWING FOR FROM FULL GROUP GROUPING GROUPS HASH HAVING IF IGNORE IN INNER INTERSECT
  INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT LOOKUP MERGE NATURAL NEW NO NOT NULL NULLS OF ON OR
  ORDER OUTER OVER PARTITION PRECEDING PROTO QUALIFY RANGE RECURSIVE RESPECT RIGHT ROLLUP ROWS
  SELECT SET SOME STRUCT TABLESAMPLE THEN TO TREAT TRUE UNBOUNDED UNION UNNEST USING WHEN WHERE
  WINDOW WITH WITHIN`.split(/\s+/),
);

function quoted(text: string, quote: string): string {
  const escaped = text
    .replace(/[\\'`]/g, (it) => (it === "\\" || it === quote ? `\\${it}` : it))
    .replace(/\p{Cc}/gu, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return quote + escaped + quote;
}

export const literal = (text: string) => quoted(text, "'");

/** A name or a dotted path, in backticks if it needs them. */
export function identifier(...parts: string[]): string {
  const isPlain = (part: string) => /^[a-z_]\w*$/i.test(part) && !RESERVED.has(part.toUpperCase());
  return parts.every(isPlain) ? parts.join(".") : quoted(parts.join("."), "`");
}
