import { unescape } from "node:querystring";

export function doiIn(url: string): string | undefined {
  // Publishers' addresses put a view or a version after the DOI.
  return /\b10\.\d{4,9}\/[^\s?#]+/
    .exec(unescape(url))?.[0]
    .replace(/(?:[./](?:full|abstract|e?pdf|html|meta)|\/)+$/i, "")
    .replace(/^(10\.1101\/[\d.]+)v\d+$/, "$1");
}

export function doiPath(doi: string): string {
  return doi.split("/").map(encodeURIComponent).join("/");
}
