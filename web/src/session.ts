// What the URL's fragment and the browser's storage hold: the token and the job on show.
import { useEffect, useState } from "preact/hooks";

const TOKEN_KEY = "bakefarm.token";

export interface Session {
  token: string | null;
  jobId: string | null;
  setToken: (token: string | null) => void;
}

export function jobLink(id: string): string {
  return `#/jobs/${id}`;
}

/** Moves a token from `#token=TOKEN` to storage, leaving none in the address bar or its Back list. */
function takeTokenFromUrl(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  localStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, "", location.pathname);
}

function read(): Omit<Session, "setToken"> {
  takeTokenFromUrl();
  return {
    token: localStorage.getItem(TOKEN_KEY),
    jobId: /^#\/jobs\/([\w-]+)$/.exec(location.hash)?.[1] ?? null,
  };
}

export function useSession(): Session {
  const [state, setState] = useState(read);
  useEffect(() => {
    const update = (): void => setState(read());
    addEventListener("hashchange", update);
    addEventListener("storage", update);
    return () => {
      removeEventListener("hashchange", update);
      removeEventListener("storage", update);
    };
  }, []);
  const setToken = (token: string | null): void => {
    if (token === null) localStorage.removeItem(TOKEN_KEY);
    else localStorage.setItem(TOKEN_KEY, token);
    setState(read());
  };
  return { ...state, setToken };
}
