import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { Runs } from "../../../runtime/hosts/temporal/client.js";

/** Has a run's workflow look at the store after a write. Nothing is written if Temporal cannot be reached. */
export default async function wakeAfter<T>(address: string, id: string, write: () => Promise<T>): Promise<T> {
  const runs = await Runs.connect(address, loadEnv("", ""));
  try {
    const value = await write();
    await runs.wake(id);
    return value;
  } finally {
    await runs.close();
  }
}
