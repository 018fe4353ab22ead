// The server's notices name the command line's flags. Here they name the form's controls.

const LABELS: Record<string, string> = {
  skip_leading_rows: "Header rows to skip",
  decimal_separator: "Decimal separator",
  date_order: "Date order",
};

/** For a place that shows the columns anyway. */
export function noticesText(notices: string[] = []): string {
  return notices
    .filter((notice) => !notice.startsWith("Detected columns"))
    .join(" ")
    .replace(
      /use --(skip_leading_rows)=(\d+)/g,
      (_, flag, rows) => `set ${LABELS[flag]} to ${rows}`,
    )
    .replace(
      /--(decimal_separator|date_order)=\S+ or --\S+ settles it(, as does --date_format)?/g,
      (_, flag) => `${LABELS[flag]}, under Advanced options, settles it`,
    );
}
