import { signal } from "@preact/signals";
import { persisted } from "../lib/persisted";

/** The bearer token. It is forgotten when the browser's tab is closed. */
export const token = persisted(sessionStorage, "token", "");
/** Whether the server has turned the token down, or wants one. */
export const mustSignIn = signal(false);

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export interface Transfer {
  signal?: AbortSignal;
  /** Hears what share of a file has been sent. */
  onProgress?: (ratio: number) => void;
}

interface Options extends Transfer {
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
  /** Sent after `body` as a multipart upload. The browser streams it from the disk. */
  file?: Blob;
}

/** A template for paths, which escapes what is put into it. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function call<T>(method: string, url: string, options: Options = {}): Promise<T> {
  const text = await (await callForBlob(method, url, options)).text();
  return JSON.parse(text || "{}");
}

/** Uses `XMLHttpRequest`, because `fetch` does not tell how far an upload is. */
export async function callForBlob(method: string, url: string, options: Options): Promise<Blob> {
  const { body, file, signal, onProgress } = options;
  signal?.throwIfAborted();
  const query = Object.entries({ ...options.query, uploadType: file && "multipart" });
  const given = query.flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
  const request = new XMLHttpRequest();
  request.open(method, `${url}?${new URLSearchParams(given)}`);
  request.responseType = "blob";
  if (token.peek()) request.setRequestHeader("Authorization", `Bearer ${token.peek()}`);
  for (const header of Object.entries(options.headers ?? {})) request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
  signal?.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file ? multipart(body, file) : JSON.stringify(body));
  });
  signal?.throwIfAborted();
  if (request.status >= 200 && request.status < 300) return request.response;
  if (request.status === 401) mustSignIn.value = true;
  throw new ApiError(await failureMessage(request, file), request.status);
}

function multipart(metadata: unknown, file: Blob): Blob {
  const boundary = randomId();
  const head = `--${boundary}\r\nContent-Type: application/json\r\n\r\n${JSON.stringify(metadata)}`;
  const joint = `\r\n--${boundary}\r\nContent-Type: ${file.type || "application/octet-stream"}\r\n\r\n`;
  const type = `multipart/related; boundary=${boundary}`;
  return new Blob([head, joint, file, `\r\n--${boundary}--`], { type });
}

async function failureMessage(request: XMLHttpRequest, file?: Blob): Promise<string> {
  if (request.status === 0) {
    return file
      ? "The upload broke off. The file may have changed since you chose it, or the server has stopped."
      : "The server does not answer. Is loadbay serve still running?";
  }
  try {
    return JSON.parse(await request.response.text()).error.message;
  } catch {
    return `The server answered with status ${request.status}.`;
  }
}

/** `crypto.randomUUID` is missing from pages that come over plain HTTP from another machine. */
export function randomId(): string {
  const words = crypto.getRandomValues(new Uint32Array(4));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}
