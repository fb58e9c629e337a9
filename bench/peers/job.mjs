// What every peer's script is told, and the prompts that all contenders send.

const [workload, size, folder, resume] = process.argv.slice(2);

export const job = { workload, size: Number(size), folder, isResume: resume === "resume" };
export const connection = { baseURL: process.env.OPENAI_BASE_URL, apiKey: process.env.OPENAI_API_KEY };
export const MODEL = "gpt-5.4-mini";
export const FAN_OUT_WIDTH = 100;

export const prompts = {
  cold: "Hello",
  link: (previous) => `Continue ${previous}`,
  item: (index) => `Item ${index}`,
  agent: (turns) => `Look up ${turns} things`,
};

export const lookUp = ({ key }) => `value of ${key} `.padEnd(1000, "x");

/** The results of `work` for each index below `count`, `width` at a time. */
export async function inParallel(count, width, work) {
  const results = [];
  const indices = Array(count).keys();
  const worker = async () => {
    for (const index of indices) results[index] = await work(index);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}

/** The last line of output: what the benchmark checks. */
export function finish(replies) {
  console.log(JSON.stringify({ result: [replies.length, replies.at(-1)] }));
}
