/** Runs `spexc test` in a project, and gives what it reported. */
export async function spexcTest(folder, args = [], options = {}) {
  const ended = await folder.spexc(["test", "--format", "json", ...args], options);
  const { diagnostics } = JSON.parse(ended.stdout || "{}");
  return { ...ended, diagnostics, messages: diagnostics?.map(({ message }) => message) };
}
