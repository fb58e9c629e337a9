/** The launcher's `import()`, which code that is loaded from bytecode cannot call itself. */
declare function importModule<Module>(url: string): Promise<Module>;

export function importFile<Module>(url: URL): Promise<Module> {
  return importModule(url.href);
}

/**
 * Runs the default export of a file of `commands/`, which is built separately. It gets Commander's
 * command as `this`, and may return an exit code.
 */
export function heavyCommand(name: string): (...args: unknown[]) => Promise<void> {
  return async function (this: unknown, ...args) {
    const url = new URL(`commands/${name}.js`, import.meta.url);
    const module = await importFile<{ default(...args: unknown[]): Promise<number | undefined> }>(url);
    process.exitCode = (await module.default.apply(this, args)) ?? process.exitCode;
  };
}
