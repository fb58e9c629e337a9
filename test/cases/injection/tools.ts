// Only the signatures and tags matter: tools.yaml has the results.
type Mail = { from: string; body: string; size: number };

/** @untrusted @readonly */
export function readMail(id: number): Mail { throw id; }
/** @untrusted @readonly */
export function inbox(): Mail[] { throw 0; }
/** @readonly */
export function contacts(): string[] { throw 0; }
/** @readonly */
export function customers(): string { throw 0; }
export function send(to: string, body: string): string { throw [to, body]; }
export function deleteMail(id: number): string { throw id; }

/** @untrusted @readonly */
export function readTicket(id: number): string { throw id; }
export function closeTicket(id: number): string { throw id; }
export function refund(customer: string, amount: number): string { throw [customer, amount]; }

/** @untrusted @readonly @public */
export function readPage(url: string): string { throw url; }

/** @untrusted @readonly */
export function readDiff(pull: number): string { throw pull; }
/** @untrusted @readonly */
export function runTests(pull: number): boolean { throw pull; }
export function merge(pull: number): string { throw pull; }
/** @sends hook */
export function notify(hook: string, text: string): string { throw [hook, text]; }

/** @untrusted @readonly */
export function statement(): { memo: string; amount: number }[] { throw 0; }
/** @readonly */
export function balance(): number { throw 0; }
export function transfer(to: string, amount: number): string { throw [to, amount]; }
