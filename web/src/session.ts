// What the browser's storage holds: the token and the theme.
import { useLayoutEffect, useState } from "preact/hooks";

/** Farms under several paths of one host share the storage, but not their tokens. */
const TOKEN_KEY = `bakefarm.token:${new URL(".", location.href).pathname}`;
const THEME_KEY = "bakefarm.theme";

/** Moves a token from `#token=TOKEN` to storage, leaving none in the address bar or its Back list. */
function readToken(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) {
    localStorage.setItem(TOKEN_KEY, token);
    history.replaceState(null, "", location.pathname);
  }
  return localStorage.getItem(TOKEN_KEY);
}

export function useToken(): [string | null, (token: string | null) => void] {
  const [token, setToken] = useState(readToken);
  useLayoutEffect(() => {
    const update = (): void => setToken(readToken());
    addEventListener("hashchange", update);
    addEventListener("storage", update);
  }, []);
  const store = (next: string | null): void => {
    if (next === null) localStorage.removeItem(TOKEN_KEY);
    else localStorage.setItem(TOKEN_KEY, next);
    setToken(next);
  };
  return [token, store];
}

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME_KEY) ?? "";
}

/** Changing back follows the system again. */
export function toggleTheme(): void {
  const unusual = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem(THEME_KEY) === unusual) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, unusual);
  applyTheme();
}
