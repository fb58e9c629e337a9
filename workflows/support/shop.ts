// A stand-in for the shop's own system, which keeps its refunds in a file.

import { appendFileSync, existsSync, readFileSync } from "node:fs";

const ORDERS = [
  { customer: "customer-17", number: "A-100", total: 45 },
  { customer: "customer-17", number: "A-101", total: 240 },
  { customer: "customer-18", number: "A-102", total: 80 },
];
const REFUNDS = process.env["REFUNDS_FILE"] ?? "refunds.jsonl";

/**
 * Finds an order of this customer that has not been refunded.
 * @readonly
 */
export function findOrder(customer: string, number: string): { total: number } {
  const order = ORDERS.find((each) => each.customer === customer && each.number === number);
  const lines = existsSync(REFUNDS) ? readFileSync(REFUNDS, "utf8").split("\n").filter(Boolean) : [];
  if (!order || lines.some((line) => JSON.parse(line).number === number)) throw new Error("no such order");
  return { total: order.total };
}

/** Refunds an order, up to its total. */
export function refund(customer: string, number: string, amount: number, method: string): void {
  if (amount > findOrder(customer, number).total) throw new Error("that is more than was paid");
  appendFileSync(REFUNDS, `${JSON.stringify({ number, amount, method })}\n`);
}
