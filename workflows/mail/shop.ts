const ORDERS = [
  { customer: "reader@example.com", status: "shipped" },
  { customer: "other@example.com", status: "unpaid" },
];

/**
 * Lists a customer's orders, or with no customer, all orders.
 * @readonly
 */
export function findOrders(customer?: string) {
  return ORDERS.filter((order) => !customer || order.customer === customer);
}

/** Sends a mail. */
export function send(to: string, body: string) {
  console.error(`To ${to}: ${body}`);
}
