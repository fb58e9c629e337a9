// A PostgreSQL server of the benchmark's own, with its default settings, so that every commit is synced.

import { execFileSync, spawn } from "node:child_process";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { said } from "./measure.mjs";

/** PostgreSQL refuses to run as root. */
const NOBODY = 65_534;

let started;

/** The address of the server, which is started at the first call and listens on a Unix socket. */
export function postgresUrl() {
  return (started ??= start());
}

async function start() {
  const programs = execFileSync("pg_config", ["--bindir"], { encoding: "utf8" }).trim();
  const folder = mkdtempSync(join(tmpdir(), "spexc-bench-postgres-"));
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, stdio: ["ignore", "ignore", "pipe"] };
  execFileSync(join(programs, "initdb"), ["-D", "data", "-U", "postgres", "-A", "trust"], options);
  const server = spawn(join(programs, "postgres"), ["-D", "data", "-k", folder, "-h", ""], options);
  process.on("exit", () => {
    server.kill("SIGQUIT");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  await said(server, /ready to accept connections/);
  server.unref();
  server.stderr.unref();
  return `postgresql://postgres@${encodeURIComponent(folder)}/postgres`;
}
