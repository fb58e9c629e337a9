// The build bundles `browser/` first, and puts the results into the server as text.

declare module "chat-page/*" {
  const text: string;
  export default text;
}
