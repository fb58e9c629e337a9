const hooks = new Set<() => void>();

function callAll(): void {
  for (const hook of hooks) hook();
}

/** Returns a function that removes the hook. All hooks share one listener, since Node warns on the terminal at the eleventh. */
export function atExit(hook: () => void): () => void {
  if (hooks.size === 0) process.on("exit", callAll);
  hooks.add(hook);
  return () => void (hooks.delete(hook) && hooks.size === 0 && process.off("exit", callAll));
}
