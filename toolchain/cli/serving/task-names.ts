import {
  createCipheriv,
  createDecipheriv,
  randomBytes,
  randomUUID,
  type Cipher,
  type Decipher,
} from "node:crypto";
import { join } from "node:path";
import type { Task } from "../../../runtime/hosts/server/replicas/tasks.js";
import type { Store } from "../../../runtime/storage/store.js";

/** AES key wrap with padding, and its standard initial value (RFC 5649). The same text always gives the same result. */
const [CIPHER, IV] = ["id-aes256-wrap-pad", Buffer.from("a65959a6", "hex")];

/** What a server's tasks are called in Temporal. A conversation's id holds its sender's name, so it is encrypted. */
export class TaskNames {
  private constructor(
    /** Keeps apart the servers that share a Temporal namespace, however each machine spells their stores. */
    readonly server: string,
    private readonly key: Buffer,
  ) {}

  static async open(store: Store, folder: string): Promise<TaskNames> {
    const settled = async (name: string, proposed: string): Promise<string> => {
      await store.create(join(folder, name), proposed);
      return String(await store.load(join(folder, name)));
    };
    const server = await settled("name", `spexc-server-${randomUUID().slice(0, 8)}`);
    return new TaskNames(
      server,
      Buffer.from(await settled("id-key", randomBytes(32).toString("hex")), "hex"),
    );
  }

  idOf([kind, name, conversation]: Task): string {
    const id = `${this.server}/${kind}/${encodeURIComponent(name)}`;
    if (conversation === undefined) return id;
    return `${id}/${through(createCipheriv(CIPHER, this.key, IV), Buffer.from(conversation)).toString("base64url")}`;
  }

  /** A child's id gives the task of its run. */
  taskOf(workflowId: string): Task {
    const [, kind, name = "", encrypted = ""] = workflowId.split("/").map(decodeURIComponent);
    if (kind !== "chat") return [kind === "run" ? kind : "schedule", name];
    return [
      kind,
      name,
      String(through(createDecipheriv(CIPHER, this.key, IV), Buffer.from(encrypted, "base64url"))),
    ];
  }

  /** Long runs must not keep a customer or a schedule waiting. */
  queueOf(kind: Task[0]): string {
    return `${this.server}/${kind === "run" ? "runs" : "turns"}`;
  }
}

function through(cipher: Cipher | Decipher, bytes: Buffer): Buffer {
  return Buffer.concat([cipher.update(bytes), cipher.final()]);
}
