// The rows of both tasks, generated from model-written templates. A row has the input and the final answer alone.

import { createHash } from "node:crypto";

const SIZES = { test: 80, train: 20, validation: 25 };

const CITIES = words(
  "Paris, Rome, Berlin, Madrid, Oslo, Vienna, Dublin, Lisbon, Prague, Athens, Boston, Denver, Tokyo, Cairo, Lima, Sydney",
);
const TRIPS = [
  "I need a flight from FROM to TO.",
  "Get me to TO from FROM.",
  "I am in FROM and must be in TO by noon.",
  "Is there a train to TO? I live in FROM.",
  "We leave FROM on Monday for TO.",
  "My meeting is in TO, but I am still in FROM.",
  "After a week in FROM, I am off to TO.",
  "One ticket for TO, leaving FROM today.",
  "How do I reach TO if I start in FROM?",
  "I am tired of FROM. Take me to TO.",
];

const AISLES = {
  food: words("apples, bread, cheese, rice, carrots, butter, pasta, bananas, eggs, soup, honey, onions"),
  clothes: words("socks, jeans, shirts, gloves, scarves, sweaters, skirts, coats, hats, pyjamas, shorts"),
  tools: words("hammers, drills, saws, pliers, wrenches, screwdrivers, chisels, clamps, axes, shovels"),
  furniture: words("chairs, tables, sofas, beds, desks, shelves, stools, wardrobes, benches, cabinets"),
};
const REQUESTS = [
  "I need WANTED, not OTHER.",
  "I already have OTHER, but I need WANTED.",
  "Where are the WANTED? I only see OTHER.",
  "I found the OTHER. Now I want WANTED.",
  "Do you sell WANTED? I bought OTHER here last week.",
  "Forget the OTHER, show me the WANTED.",
  "I am looking for WANTED to go with my OTHER.",
  "My sister got OTHER, and I would like WANTED.",
];

/** Each makes one row. */
export const TASKS = {
  city(pick) {
    const [to, from] = pickTwo(CITIES, pick);
    return { message: pick(TRIPS).replace("TO", to).replace("FROM", from), expected: to };
  },
  aisle(pick) {
    const [wanted, other] = pickTwo(Object.keys(AISLES), pick);
    const message = pick(REQUESTS)
      .replace("WANTED", pick(AISLES[wanted]))
      .replace("OTHER", pick(AISLES[other]));
    return { message, expected: wanted };
  },
};

/** The rows of each split. No message occurs twice, and every seed has the same test rows. */
export function splitsOf(task, seed) {
  const seen = new Set();
  return Object.entries(SIZES).map(([split, size]) => {
    const pick = picker(split === "test" ? task : `${task} ${split} ${seed}`);
    const rows = [];
    while (rows.length < size) {
      const row = TASKS[task](pick);
      if (!seen.has(row.message)) rows.push(row);
      seen.add(row.message);
    }
    return { split, rows };
  });
}

function picker(seed) {
  let count = 0;
  const next = () => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE();
  return (items) => items[next() % items.length];
}

function pickTwo(items, pick) {
  const first = pick(items);
  return [first, pick(items.filter((item) => item !== first))];
}

function words(list) {
  return list.split(", ");
}
