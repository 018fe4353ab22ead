import { Button } from "./Button";
import { toast } from "./Toasts";

export async function copy(text: string) {
  if (!navigator.clipboard) {
    throw new Error("The browser allows copying only over HTTPS. Select the text instead.");
  }
  await navigator.clipboard.writeText(text);
  toast("Copied");
}

export function Code({ text }: { text: string }) {
  return (
    <div class="code">
      <pre>{text}</pre>
      <Button kind="quiet" icon="copy" label="Copy" onClick={() => copy(text)} />
    </div>
  );
}
