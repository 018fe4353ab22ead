import { signal } from "@preact/signals";
import { mustSignIn, token } from "../api/http";
import { getSession, type Session } from "../api/loadbay";
import { persisted } from "../lib/persisted";

export const session = signal<Session | undefined>(undefined);

/** Where jobs run, and where new buckets and datasets go. */
export const project = persisted(localStorage, "project", "local");

export async function openSession() {
  session.value = await getSession();
  mustSignIn.value = false;
}

/** Starting afresh drops the data that the page has read. */
export function signOut() {
  token.value = "";
  sessionStorage.clear();
  location.reload();
}
