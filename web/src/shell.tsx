// The bar above every view, and the choice of view.
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

import { useConnection, useFeed, useMaySubmit } from "./api/hooks";
import { FarmPage } from "./farm/page";
import { JobList } from "./jobs/list";
import { JobPage } from "./jobs/page";
import { isOpenable, OpenPage } from "./open";
import { link, useRoute } from "./route";
import { toggleTheme } from "./session";
import { SubmitPage } from "./submit/page";
import { droppedFiles, type PickedFile } from "./submit/uploads";
import { useAction } from "./ui/action";
import { Empty, IconButton } from "./ui/controls";
import { Icon } from "./ui/icons";

const SECTIONS = [
  { path: "", name: "Jobs" },
  { path: "farm", name: "Farm" },
  { path: "open", name: "Open a file" },
];

function Bar({ section, onLogOut }: { section: string; onLogOut: () => void }): VNode {
  const { identity } = useConnection();
  const [offline, setOffline] = useState(false);
  useFeed(({ kind }) => setOffline(kind === "offline"));
  return (
    <header class="bar">
      <a class="brand" href={link("")}>
        <img src="icon.svg" alt="" />
        bakefarm
      </a>
      <nav class="tabs" aria-label="Sections">
        {SECTIONS.map(({ path, name }) => (
          <a key={path} href={link(path)} aria-current={path === section ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <div class="account">
        {identity && (
          <span class="muted clipped" title={`${identity.role} of ${identity.project}`}>
            {identity.name}
          </span>
        )}
        <IconButton icon="theme" label="Change the theme" onClick={toggleTheme} />
        <IconButton icon="leave" label="Log out" onClick={onLogOut} />
      </div>
      {useMaySubmit() && (
        <a class="button primary" href={link("new")}>
          <Icon name="plus" />
          New bake
        </a>
      )}
      <div role="status" class="toast">
        {offline && <p>The farm does not answer. Reconnecting…</p>}
      </div>
    </header>
  );
}

/** Takes files that are dropped anywhere, so that a near miss does not open them in the tab. */
function useDrop(onDrop: (drop: DataTransfer) => void): boolean {
  const [dragging, setDragging] = useState(false);
  useLayoutEffect(() => {
    const handle = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") onDrop(event.dataTransfer);
    };
    const types = ["dragover", "dragleave", "drop"] as const;
    types.forEach((type) => addEventListener(type, handle));
    return () => types.forEach((type) => removeEventListener(type, handle));
  }, [onDrop]);
  return dragging;
}

export function Shell({ onLogOut }: { onLogOut: () => void }): VNode {
  const { path, query } = useRoute();
  const [page = "", id, tab] = path;
  const [dropped, setDropped] = useState<PickedFile[] | null>(null);
  const [opened, setOpened] = useState<File | null>(null);
  const { failure, run } = useAction();
  useEffect(() => scrollTo(0, 0), [page, id, query.get("cursor")]);

  const take = (files: PickedFile[]): void => {
    const only = files.length === 1 ? files[0]?.file : undefined;
    if (only && isOpenable(only) && page !== "new") {
      setOpened(only);
      location.assign(link("open"));
    } else {
      setDropped(files);
      if (page !== "new") location.assign(link("new"));
    }
  };
  const dragging = useDrop((drop) => run(async () => take(await droppedFiles(drop))));

  const view = (): VNode => {
    const from = query.get("from");
    if (page === "") return <JobList query={query} onFiles={take} />;
    if (page === "jobs" && id) return <JobPage key={id} id={id} tab={tab} query={query} />;
    if (page === "farm") return <FarmPage />;
    if (page === "open") return <OpenPage file={opened} onFile={setOpened} query={query} />;
    if (page === "new") {
      return (
        <SubmitPage key={from} from={from} dropped={dropped} onTaken={() => setDropped(null)} />
      );
    }
    return (
      <Empty icon="search" title="There is no such page">
        <a href={link("")}>Go to the jobs</a>
      </Empty>
    );
  };

  return (
    <>
      <Bar section={page === "jobs" ? "" : page} onLogOut={onLogOut} />
      <main class="page">
        {failure}
        {view()}
      </main>
      {dragging && <div class="veil">Drop to bake a level, or to open a .probe or .dat</div>}
    </>
  );
}
