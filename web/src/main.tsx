import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/jobs.css";
import "./styles/submit.css";
import "./styles/farm.css";
import "./styles/viewer.css";

import { render, type VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

import { Api } from "./api/client";
import { Feed } from "./api/feed";
import { ConnectionContext, useLoad } from "./api/hooks";
import type { Identity } from "./api/types";
import { Login } from "./login";
import { applyTheme, useToken } from "./session";
import { Shell } from "./shell";

function Connected(props: { token: string; onLogOut: (reason: string | null) => void }): VNode {
  const { token, onLogOut } = props;
  const refused = (): void => onLogOut("The farm does not know that token.");
  const [api, feed] = useMemo(() => [new Api(token, refused), new Feed()] as const, []);
  const identity = useLoad((signal) => api.get<Identity>("whoami", signal), []).value;
  useLayoutEffect(() => feed.listen(({ kind }) => kind === "refused" && refused()), []);
  useLayoutEffect(() => feed.connect(token), []);
  useLayoutEffect(() => {
    if (identity?.role === "worker") onLogOut("That token is for workers. Use a person's token.");
  }, [identity]);
  const connection = useMemo(() => ({ api, feed, identity }), [identity]);
  return (
    <ConnectionContext.Provider value={connection}>
      <Shell onLogOut={() => onLogOut(null)} />
    </ConnectionContext.Provider>
  );
}

function App(): VNode {
  const [token, setToken] = useToken();
  const [reason, setReason] = useState<string | null>(null);
  const logOut = (why: string | null): void => {
    setReason(why);
    setToken(null);
  };
  if (!token) return <Login refusal={reason} onToken={setToken} />;
  return <Connected key={token} token={token} onLogOut={logOut} />;
}

applyTheme();
render(<App />, document.body);
