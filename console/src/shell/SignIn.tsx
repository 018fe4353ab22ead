import { ApiError, token } from "../api/http";
import { useForm } from "../lib/form";
import { useAction } from "../lib/hooks";
import { Button } from "../ui/Button";
import { TextInput } from "../ui/controls";
import { useTitle } from "../ui/Page";
import { Failure } from "../ui/states";
import { openSession } from "./session";
import { Brand } from "./TopBar";

async function signIn(given: string) {
  token.value = given.trim();
  try {
    await openSession();
  } catch (error) {
    token.value = "";
    const isOutage = error instanceof ApiError && error.status !== 401;
    throw isOutage ? error : new Error("This token is not known, or has expired.");
  }
}

export function SignIn() {
  useTitle("Sign in");
  const { values, bind } = useForm({ token: "" });
  const { isBusy, error, run } = useAction();
  function submit(event: Event) {
    event.preventDefault();
    run(() => signIn(values.token));
  }
  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <Brand />
        <h1>Sign in</h1>
        <TextInput
          label="Access token"
          hint="A token from the server's credentials file. It is kept until you close this tab."
          type="password"
          required
          autofocus
          {...bind.token}
        />
        <Failure error={error} />
        <Button type="submit" kind="primary" isBusy={isBusy}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
