import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { Failure } from "./action";

export function Login(props: { refused: boolean; onToken: (token: string) => void }): VNode {
  const [token, setToken] = useState("");
  return (
    <main class="login">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          props.onToken(token.trim());
        }}
      >
        <h1>
          <img src="icon.svg" alt="" />
          bakefarm
        </h1>
        <label for="token">Token</label>
        <input
          id="token"
          type="password"
          required
          pattern="\s*[!-~]+\s*"
          autocomplete="current-password"
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <p class="muted">
          A new farm writes its first token to <code>admin.token</code> in its data folder.
        </p>
        {props.refused && <Failure message="The farm does not know that token." />}
        <button class="primary">Log in</button>
      </form>
    </main>
  );
}
