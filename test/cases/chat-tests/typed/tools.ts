/** @readonly */
export function whoami(user: string): string {
  return user;
}
