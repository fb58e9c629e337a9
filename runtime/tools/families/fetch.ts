import type { Family } from "../define.js";
import { downloadAll } from "../web/download.js";

export const tools: Family = {
  web_fetch_urls: {
    description: "Download URLs into files, as they are. Each result's handle is its file's path.",
    idempotent: true,
    run: async ({ urls }, call) => ({ results: await downloadAll(urls, "downloads", call) }),
  },
};
