import type { Item, Lane, Outline } from "../outline/outline.js";

/** A version of a file. An edit names the one whose paths it uses. */
export interface Source {
  readonly file: string;
  readonly text: string;
}

/** An item as the graph shows it. A module that is open at two calls has two boxes for each of its items. */
export interface Box extends Source {
  readonly key: string;
  /** The step's id from the entry file, with `*` for the iteration of a loop. */
  readonly id: string;
  readonly item: Item;
  /** What it calls. */
  readonly modules: readonly string[];
  /** Absent if there is nothing inside it to show. */
  readonly isOpen?: boolean;
  readonly columns: readonly Column[];
}

/** A lane as the graph shows it. */
export interface Column extends Source {
  readonly key: string;
  readonly lane: Lane;
  readonly boxes: readonly Box[];
}

export interface Scene {
  readonly outline: Outline;
  readonly root: Box;
  /** In written order, and without those that are folded away. */
  readonly boxes: ReadonlyMap<string, Box>;
  readonly parents: ReadonlyMap<Box, Box>;
}

/** The editor's files, or the program of a run. */
export interface SceneSource {
  readonly root?: string;
  readonly files: ReadonlyMap<string, { readonly outline?: Outline }>;
  /** By an item's key. */
  readonly marks: ReadonlyMap<string, { readonly modules: readonly string[] }>;
  /** By a box's key. */
  readonly open: ReadonlyMap<string, boolean>;
}

export function sceneOf(state: SceneSource): Scene | undefined {
  const file = state.root ?? "";
  const outline = state.files.get(file)?.outline;
  if (!outline) return undefined;
  const root = boxOf(outline.root, { file, text: outline.text, key: "", id: "" }, state);
  const [boxes, parents] = [new Map<string, Box>(), new Map<Box, Box>()];
  const visit = (box: Box): void => {
    boxes.set(box.key, box);
    for (const child of box.columns.flatMap((column) => column.boxes)) {
      parents.set(child, box);
      visit(child);
    }
  };
  visit(root);
  return { outline, root, boxes, parents };
}

/** The file that items are from, and the prefixes of their keys and ids. */
interface Origin extends Source {
  readonly key: string;
  readonly id: string;
}

function boxOf(item: Item, origin: Origin, state: SceneSource): Box {
  const [key, id] = [origin.key + item.key, origin.id + item.id];
  const modules = state.marks.get(item.key)?.modules ?? [];
  const box = { key, id, file: origin.file, text: origin.text, item, modules, columns: [] };
  if (item.lanes.length + modules.length === 0) return box;
  // By default a block is open, and a module or one agent among many is closed.
  const isOneOfMany =
    item.role === "agent" && state.files.get(origin.file)!.outline!.root.lanes[0]!.items.length > 2;
  const isOpen = item.role === "file" || (state.open.get(key) ?? (item.lanes.length > 0 && !isOneOfMany));
  if (!isOpen) return { ...box, isOpen };

  const columnOf = (lane: Lane, from: Origin): Column => ({
    key: `${key}:${from.file}:${JSON.stringify(lane.path.slice(-2))}`,
    file: from.file,
    text: from.text,
    lane,
    boxes: lane.items.map((each) => boxOf(each, from, state)),
  });
  const inModules = (state.open.get(key) ? modules : []).flatMap((file) => {
    const { root, text = "" } = state.files.get(file)?.outline ?? {};
    const [steps] = root?.lanes ?? [];
    const from = { file, text, key: `${key}/`, id: item.kind === "parallel" ? `${id}.*.` : `${id}.` };
    return steps ? [columnOf({ ...steps, label: file }, from)] : [];
  });
  const columns = [...inModules, ...item.lanes.map((lane) => columnOf(lane, origin))];
  return { ...box, isOpen: columns.length > 0, columns };
}

/** Finds the innermost visible box for the id of a step in a run, such as `3.2.1`. */
export function boxFinder({ boxes }: Scene): (id: string) => Box | undefined {
  const byId = new Map([...boxes.values()].map((box) => [box.id, box]));
  const prefixes = new Set(
    [...byId.keys()].flatMap((id) =>
      id.split(".").map((_, index, parts) => parts.slice(0, index + 1).join(".")),
    ),
  );
  return (id) => {
    let [known, found]: [string, Box | undefined] = ["", undefined];
    for (const part of id.split(".")) {
      const next = [known + part, `${known}*`].find((each) => prefixes.has(each));
      if (next === undefined) break;
      found = byId.get(next) ?? found;
      known = `${next}.`;
    }
    return found;
  };
}

/** What is open once every block is unfolded, or everything is folded. Modules stay closed, since they may call themselves without end. */
export function withAllOpen(
  scene: Scene | undefined,
  open: SceneSource["open"],
  isOpen: boolean,
): SceneSource["open"] {
  const changed = [...(scene?.boxes.values() ?? [])].filter(
    ({ item, isOpen: was }) => was !== undefined && (!isOpen || item.lanes.length > 0),
  );
  return new Map([
    ...[...open].filter(([, was]) => was),
    ...changed.map(({ key }) => [key, isOpen] as const),
  ]);
}
