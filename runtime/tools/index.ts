import type { OpenToolbox } from "./toolbox.js";

export const openToolbox: OpenToolbox = () => ({
  async checkReady(names) {
    if (names.length > 0) throw new Error(`these tools are not available: ${names.join(", ")}`);
  },
  list: async () => [],
  call: async ({ name }) => ({ error: `the tool ${name} is not available` }),
  close: async () => {},
});
