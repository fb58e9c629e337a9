export function pay(order: string, amount: number): void {}
