import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { useTitle } from "./route";
import { Failure } from "./ui/action";

export function Login(props: { refusal: string | null; onToken: (token: string) => void }): VNode {
  const [token, setToken] = useState("");
  useTitle("Log in");
  return (
    <main class="login">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          props.onToken(token.trim());
        }}
      >
        <img src="icon.svg" alt="" />
        <h1>Log in to bakefarm</h1>
        <label class="field">
          Token
          <input
            type="password"
            required
            autofocus
            pattern="\s*[!-~]+\s*"
            autocomplete="current-password"
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        {props.refusal && <Failure message={props.refusal} />}
        <button class="primary">Log in</button>
        <p class="muted">
          Ask the farm's admin for one. A new farm writes its first to <code>admin.token</code> in
          its data folder.
        </p>
      </form>
    </main>
  );
}
