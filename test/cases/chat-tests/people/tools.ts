export function open_ticket(reason: string, transcript: { role: string; text: string }[], message?: string | null): void {}

export function refund(): void {}
