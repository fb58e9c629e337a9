/** The launcher's `import()`, which code that is loaded from bytecode cannot call itself. */
declare function importModule<Module>(url: string): Promise<Module>;

export function importFile<Module>(url: URL): Promise<Module> {
  return importModule(url.href);
}

/** Loads a file of `commands/`, as in `loadCommand<typeof import("./commands/serve.js")>("serve")`. */
export function loadCommand<Module>(name: string): Promise<Module> {
  return importFile(new URL(`commands/${name}.js`, import.meta.url));
}
