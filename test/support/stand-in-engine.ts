import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { createServer } from "node:http";
import { constants } from "node:os";
import { text } from "node:stream/consumers";
import { handling } from "./listen.js";
import { project } from "./project.js";

const PATH = "/usr/local/bin:/usr/bin:/bin";

/**
 * Docker's API on a socket of the test's own, for machines that cannot start containers. A container is a set of
 * namespaces that bubblewrap lays out as the request asks, and an exec enters them. It keeps no limit on memory or processes.
 * `folders` gives the host folders that every image holds, by their paths in it.
 * Without `hasHalfClose`, the end of a stream's input closes it, as it does a Windows pipe. `pulls` gets each pull's credentials.
 */
export async function standInEngine(
  context,
  { images = ["spexc-sandbox"], pull = [], folders = {}, hasHalfClose = true } = {},
) {
  const socketPath = project(context).path("engine.sock");
  const containers = new Map();
  const execs = new Map();
  const pulls = [];
  let count = 0;
  const remove = (id) => {
    containers.get(id)?.holder?.kill("SIGKILL");
    containers.delete(id);
  };

  const routes = {
    "GET /info": () => ({}),
    "GET /version": () => ({ Version: "0" }),
    "GET /containers/json": () => [],
    "GET /images/(.+)/json": (name) => (images.includes(name) ? {} : undefined),
    "POST /images/create"(_, __, { "x-registry-auth": auth }) {
      pulls.push(auth && JSON.parse(Buffer.from(auth, "base64").toString()));
      return pull.map((record) => `${JSON.stringify(record)}\n`).join("");
    },
    "POST /containers/create"(_, spec) {
      const Id = `c${(count += 1)}`;
      containers.set(Id, { spec });
      return [201, { Id }];
    },
    "GET /containers/(.+)/json"(id) {
      const { spec: { HostConfig } = {}, holder } = containers.get(id) ?? {};
      const Mounts = HostConfig?.Mounts.map((mount) => ({ ...mount, Destination: mount.Target }));
      return HostConfig && { HostConfig, Mounts, State: { Running: Boolean(holder) } };
    },
    async "POST /containers/(.+)/start"(id) {
      const container = containers.get(id);
      const { spec, input } = container;
      const stdio = ["pipe", "pipe", "inherit", "pipe"];
      const ready = ["sh", "-c", 'echo; exec "$@"', "sh"];
      const held = Object.entries(folders).flatMap(([path, source]) => ["--ro-bind", source, path]);
      const args = [...held, ...layoutOf(spec), "--info-fd", "3", ...ready, ...spec.Entrypoint];
      container.holder = spawn("bwrap", args, { stdio, env: { PATH } });
      container.holder.stdin.on("error", () => {});
      input?.on("close", () => container.holder.stdin.end()).on("end", () => input.end());
      if (spec.HostConfig.AutoRemove) container.holder.on("exit", () => remove(id));
      const [info] = await Promise.all([
        text(container.holder.stdio[3]),
        once(container.holder.stdout, "data"),
      ]);
      container.pid = JSON.parse(info)["child-pid"];
      return [204];
    },
    "DELETE /containers/(.+)": (id) => (containers.has(id) ? (remove(id), [204]) : undefined),
    "POST /containers/(.+)/exec"(id, spec) {
      if (!containers.has(id)) return undefined;
      const Id = `e${(count += 1)}`;
      execs.set(Id, { container: containers.get(id), spec, Running: false, ExitCode: null });
      return [201, { Id }];
    },
    "POST /exec/(.+)/start": (id) => (enter(execs.get(id)), {}),
    "GET /exec/(.+)/json": (id) => ({ Running: execs.get(id).Running, ExitCode: execs.get(id).ExitCode }),
  };

  const serve = async (request, response) => {
    const asked = `${request.method} ${decodeURIComponent(request.url.split("?")[0])}`;
    const pattern = Object.keys(routes).find((each) => new RegExp(`^${each}$`).test(asked));
    const body = JSON.parse((await text(request)) || "{}");
    const answer = await routes[pattern]?.(new RegExp(pattern).exec(asked)[1], body, request.headers);
    const [status, value] =
      typeof answer?.[0] === "number"
        ? answer
        : [answer === undefined ? 404 : 200, answer ?? { message: "not found" }];
    response.writeHead(status).end(typeof value === "string" ? value : JSON.stringify(value));
  };
  const hijack = async (request, socket, head) => {
    socket.on("error", () => {}).unshift(head);
    for (let left = Number(request.headers["content-length"] ?? 0); left > 0;)
      if (socket.read(left)) left = 0;
      else await once(socket, "readable");
    socket.write("HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n");
    if (!hasHalfClose) socket.on("end", () => socket.destroy());
    const [, kind, id] = request.url.split(/[/?]/);
    if (kind === "containers") containers.get(id).input = socket.resume();
    else enter(execs.get(id), socket);
  };
  const server = createServer({ keepAliveTimeout: 0 }, handling(serve)).on(
    "upgrade",
    (request, socket, head) => void hijack(request, socket, head).catch(() => socket.destroy()),
  );
  await once(server.listen(socketPath), "listening");
  context.onTestFinished(() => {
    for (const id of containers.keys()) remove(id);
    server.close();
  });
  return { containers, pulls, env: { DOCKER_HOST: `unix://${socketPath}` } };
}

function layoutOf({ Hostname, HostConfig: { Mounts, Tmpfs = {}, NetworkMode, ReadonlyRootfs } }) {
  const system = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"].filter((path) => existsSync(path));
  return [
    [
      "--unshare-all",
      "--unshare-user",
      "--die-with-parent",
      "--hostname",
      Hostname ?? "container",
      "--proc",
      "/proc",
    ],
    process.getuid() === 0 ? ["--dev", "/dev"] : ["--dev-bind", "/dev", "/dev"],
    NetworkMode === "none" ? [] : ["--share-net"],
    system.map((path) =>
      lstatSync(path).isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path],
    ),
    Mounts.map(({ Source, Target, ReadOnly }) => [
      Source === "/dev/null" ? "--dev-bind" : ReadOnly ? "--ro-bind" : "--bind",
      Source,
      Target,
    ]),
    Object.entries(Tmpfs).map(([path, options]) => [
      "--tmpfs",
      path,
      ...(options === "ro" ? ["--remount-ro", path] : []),
    ]),
    ReadonlyRootfs ? ["--remount-ro", "/"] : [],
  ].flat(2);
}

/** Output goes out in Docker's frames, each in two writes, so that a reader must put them together. */
function enter(exec, socket?) {
  const { container, spec } = exec;
  const spaces = [
    "-U",
    "-m",
    "-p",
    "-u",
    "-i",
    ...(container.spec.HostConfig.NetworkMode === "none" ? ["-n"] : []),
  ];
  const inside = [
    "setsid",
    "env",
    "-i",
    "-C",
    spec.WorkingDir ?? "/",
    `PATH=${PATH}`,
    ...(container.spec.Env ?? []),
    ...(spec.Env ?? []),
    ...spec.Cmd,
  ];
  const child = spawn(
    "nsenter",
    ["-t", container.pid, "--preserve-credentials", ...spaces, "-r", "-w", ...inside],
    {
      stdio: socket ? "pipe" : "ignore",
      env: { PATH },
    },
  );
  exec.Running = true;
  child.on("close", (code, signal) => {
    socket?.end();
    // As in Docker, the code is known only after the stream has ended.
    setTimeout(
      () => Object.assign(exec, { Running: false, ExitCode: code ?? 128 + constants.signals[signal] }),
      15,
    );
  });
  if (!socket) return;
  socket.pipe(child.stdin.on("error", () => {}));
  socket.on("drain", () => [child.stdout, child.stderr].forEach((stream) => stream.resume()));
  for (const [index, stream] of [child.stdout, child.stderr].entries())
    stream.on("data", (data) => {
      const header = Buffer.from([index + 1, 0, 0, 0, 0, 0, 0, 0]);
      header.writeUInt32BE(data.length, 4);
      socket.write(header);
      if (!socket.write(data) && !socket.destroyed) stream.pause();
    });
}
