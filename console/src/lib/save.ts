export function saveUrl(url: string, name: string) {
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
}

export function saveBlob(blob: Blob, name: string) {
  // The address has the console's origin, so it must not have a type that a browser would run.
  const url = URL.createObjectURL(blob.slice(0, blob.size, "application/octet-stream"));
  saveUrl(url, name);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
