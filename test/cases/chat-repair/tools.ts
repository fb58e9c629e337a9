/** Checks a code. */
export function check_code(input: { code: string }): void {}

/**
 * The fee for an amount.
 * @readonly
 */
export function quote({ amount }: { amount: number }): number {
  return amount / 10;
}

/** Sends money. */
export function send(input: { payee: string; amount: number }): void {}

/** Blocks a card. */
export function block(input: { card: string }): void {}

/** Opens a case. */
export function open_case(): void {}

/**
 * The items, with one more.
 * @readonly
 */
export function add({ items, item }: { items?: string | null; item: string }): string {
  return items ? `${items}+${item}` : item;
}
