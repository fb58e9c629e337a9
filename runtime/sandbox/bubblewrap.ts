import { execFile } from "node:child_process";
import { lstatSync, mkdirSync, mkdtempSync, readlinkSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join, posix } from "node:path";
import { promisify } from "node:util";
import { WORKSPACE } from "../core/index.js";
import { programsOn } from "../files/installed.js";
import { Children } from "./children.js";
import { layersOf, makeMountPoints, masksFor, pathBelow, type Mask } from "./mounts.js";
import { BASE_ENV, type Sandbox, type SandboxOptions } from "./sandbox.js";

const PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";
const USER_ID = "1000";

/** Installed programs. */
const SYSTEM = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/opt/google",
  "/var/lib/texmf",
  "/var/cache/fontconfig",
];

/** The parts of /etc that those programs need. The rest of it may hold credentials. */
const SETTINGS = [
  "alternatives",
  "chromium",
  "chromium.d",
  "fonts",
  "ld.so.cache",
  "matplotlibrc",
  "mime.types",
  "os-release",
  "papersize",
  "protocols",
  "services",
  "texmf",
  "ssl/certs",
  "ssl/cert.pem",
  "ssl/openssl.cnf",
  "ca-certificates",
  "pki/ca-trust",
  "pki/tls/certs",
];

/** Files that name no user or machine, in place of the host's. */
const GENERIC_FILES = {
  passwd: `sandbox:x:${USER_ID}:${USER_ID}::/tmp:/bin/bash\n`,
  group: `sandbox:x:${USER_ID}:\n`,
  hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n",
  empty: "",
  // A hidden file reads as empty. Git takes it as unchanged, or `git commit -a` would record it as emptied.
  gitconfig:
    '[filter "hidden"]\nclean = "if [ %f -ef /etc/empty ]; then git cat-file blob :./%f 2>/dev/null; true; else cat; fi"\n',
};

const ISOLATION = [
  ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"],
  ["--cap-drop", "ALL", "--uid", USER_ID, "--gid", USER_ID, "--hostname", "sandbox"],
  ["--proc", "/proc", "--dev", "/dev"],
].flat();

// Limits are set inside, where the count of processes is the sandbox's own. `-d` does not count the address space that
// Chromium and Node reserve and never use.
const LIMITED = 'ulimit -c 0 -d "$1" -u "$2" 2>/dev/null; shift 2; exec "$@"';

/** Each process gets namespaces of its own, which takes milliseconds. They share the workspace and /tmp. */
export async function openBubblewrap(options: SandboxOptions): Promise<Sandbox> {
  const { workspace, memoryBytes, processes } = options;
  const bwrap = await workingBubblewrap(options.env["PATH"]);
  const children = new Children();
  let scratch: string | undefined;
  let view: string[] | undefined;
  return {
    kind: "bubblewrap",
    workspace,
    root: WORKSPACE,
    which: async (program) =>
      programsOn(PATH, program).find((path) =>
        SYSTEM.some((folder) => pathBelow(folder, realpathSync(path))),
      ),
    start({ argv, env }) {
      scratch ??= mkdtempSync(join(tmpdir(), "spexc-sandbox-"));
      view ??= prepareView(options, scratch);
      const variables = Object.entries({ ...BASE_ENV, PATH, HOME: "/tmp", ...env });
      const limits = [Math.ceil(memoryBytes / 1024), processes].map(String);
      // Bubblewrap itself gets no variables, since those inside could read them from /proc.
      return children.start(
        [bwrap, ...ISOLATION, ...view, ...variables.flatMap((pair) => ["--setenv", ...pair]), "--"].concat(
          ["bash", "--norc", "-c", LIMITED, "bash", ...limits],
          argv,
        ),
        {},
      );
    },
    async close() {
      await children.close();
      // Code may have left a folder there that nobody can enter, which should not fail the run.
      if (scratch) await rm(scratch, { recursive: true, force: true }).catch(() => {});
    },
  };
}

/** Being installed is not enough: a container or a security policy may forbid user namespaces. */
export async function workingBubblewrap(path: string | undefined): Promise<string> {
  if (process.platform !== "linux") throw new Error("bubblewrap runs on Linux only");
  const [bwrap] = programsOn(path, "bwrap");
  if (!bwrap) throw new Error("bubblewrap is not installed (sudo apt install bubblewrap)");
  await promisify(execFile)(bwrap, [...ISOLATION, ...systemView(), "/bin/sh", "-c", ":"], { env: {} }).catch(
    (error: Error & { stderr?: string }) => {
      throw new Error(
        `bubblewrap cannot start here: ${error.stderr?.trim()} (allow it user namespaces, as docs/sandbox.md shows)`,
      );
    },
  );
  return bwrap;
}

function systemView(): string[] {
  return SYSTEM.flatMap((path) =>
    lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
      ? ["--symlink", readlinkSync(path), path]
      : ["--ro-bind-try", path, path],
  );
}

/** The arguments that lay out the file system. `scratch` is a private folder of the host, which holds /tmp by default. */
function prepareView(options: SandboxOptions, scratch: string): string[] {
  const { workspace, mounts, secrets, allowNetwork, tmp = join(scratch, "tmp") } = options;
  makeMountPoints(workspace, mounts);
  mkdirSync(tmp, { recursive: true, mode: 0o700 });
  const cover = ({ path, isFolder }: Mask): string[] =>
    isFolder ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", join(scratch, "empty"), path];
  // A project may itself live among the system's files, in /usr/src/app for one.
  const own = [process.cwd(), homedir()].filter(
    (path) => !/^\/usr(\/local)?(\/(s?bin|lib\w*|share))?$/.test(path),
  );
  const { binds, masks } = layersOf(workspace, mounts, secrets);
  const attributes = masks.map(({ path }) => `${JSON.stringify(posix.basename(path))} filter=hidden\n`);
  const files = { ...GENERIC_FILES, gitattributes: attributes.join("") };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(scratch, name), text);
  return [
    systemView(),
    masksFor("/usr", "/usr", [...secrets, ...own]).map(cover),
    SETTINGS.map((name) => ["--ro-bind-try", `/etc/${name}`, `/etc/${name}`]),
    Object.keys(files).map((name) => ["--ro-bind", join(scratch, name), `/etc/${name}`]),
    allowNetwork ? ["--share-net", "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf"] : [],
    // Python's multiprocessing needs /dev/shm. Bubblewrap's own would fill memory that no limit counts.
    ["/tmp", "/dev/shm"].map((path) => ["--bind", tmp, path]),
    binds.map(({ source, path, isWritable }) => [isWritable ? "--bind" : "--ro-bind", source, path]),
    masks.map(cover),
    ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKSPACE],
  ].flat(2);
}
