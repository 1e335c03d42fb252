import "./theme.css";
import "./layout.css";

import { render, type VNode } from "preact";
import { useMemo, useState } from "preact/hooks";

import { Api } from "./api";
import { JobList } from "./job_list";
import { JobPage, Placeholder } from "./job_page";
import { useJobs } from "./live";
import { Login } from "./login";
import { jobLink, useSession } from "./session";
import { Submit } from "./submit";

function Dashboard(props: { api: Api; jobId: string | null; onLogOut: () => void }): VNode {
  const { api, jobId } = props;
  const { jobs, offline, refresh } = useJobs(api);
  const shownId = jobId ?? jobs?.[0]?.id ?? null;
  return (
    <>
      <header class="bar">
        <h1>
          <img src="icon.svg" alt="" />
          <a href="#">bakefarm</a>
        </h1>
        <span role="status">{offline && <span class="badge failed">Reconnecting…</span>}</span>
        <button class="plain" onClick={props.onLogOut}>
          Log out
        </button>
      </header>
      <main class={jobId === null ? "columns" : "columns job-first"}>
        <div class="side">
          <Submit api={api} onSubmitted={({ id }) => location.assign(jobLink(id))} />
          <JobList jobs={jobs} shownId={shownId} />
        </div>
        <div class="detail">
          <a class="back" href="#">
            ← All jobs
          </a>
          {shownId !== null && <JobPage key={shownId} api={api} id={shownId} onChange={refresh} />}
          {shownId === null && jobs && (
            <Placeholder
              title="Your light appears here"
              text="Drop a level anywhere on this page, and watch it bake."
            />
          )}
        </div>
      </main>
    </>
  );
}

function App(): VNode {
  const { token, jobId, setToken } = useSession();
  const [refused, setRefused] = useState(false);
  const logOut = (wasRefused: boolean): void => {
    setRefused(wasRefused);
    setToken(null);
  };
  const api = useMemo(() => (token ? new Api(token, () => logOut(true)) : null), [token]);
  if (!api) return <Login refused={refused} onToken={setToken} />;
  return <Dashboard key={token} api={api} jobId={jobId} onLogOut={() => logOut(false)} />;
}

render(<App />, document.body);
