// The server's messages name the command line's flags. Here they name the form's controls.

export function inFormWords(message: string): string {
  return message
    .replace("Error while reading data, error message: ", "")
    .replace(/with --encoding\.;?/g, "under Advanced options.")
    .replace(/use --skip_leading_rows=(\d+)/g, "set Header rows to skip to $1")
    .replace(/--decimal_separator=\. or \S+/g, "Decimal separator, under Advanced options,")
    .replace(/--date_order=DMY or [^.]+/g, "Date order, under Advanced options, settles it")
    .replace(/Use --ignore_unknown_values to leave/g, "Unknown values leaves")
    .replace(/Use --source_column_match=[^.]+/g, "Source column match settles it")
    .replace(/--date_format/g, "Date format")
    .replace(/--timestamp_format/g, "Timestamp format")
    .replace(/--encoding=/g, "");
}

/** For a place that shows the columns anyway. */
export const noticesText = (notices: string[] = []) =>
  inFormWords(notices.filter((notice) => !notice.startsWith("Detected columns")).join(" "));
