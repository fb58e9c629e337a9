import MarkdownIt from "markdown-it";

// HTML stays text. The rules that are off would swallow plain text: an indented line, `[a]: b`, or a line of dashes.
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable([
  "code",
  "reference",
  "lheading",
]);
const { rules } = markdown.renderer;
const { escapeHtml } = markdown.utils;

markdown.validateLink = (url) => /^(https?:\/\/|mailto:|tel:)/i.test(url);
// Else a file's name, such as `notes.md`, would be a link to someone's site.
markdown.linkify.set({ fuzzyLink: false });

const openLink = (url: unknown): string =>
  `<a href="${escapeHtml(String(url))}" target="_blank" rel="noopener noreferrer">`;

rules["link_open"] = (tokens, at) => openLink(tokens[at]?.attrGet("href"));
// An image is a link, since loading it would send its address, and whatever a model put there, to another site.
rules["image"] = (tokens, at) => {
  const url = tokens[at]?.attrGet("src");
  return `${openLink(url)}${escapeHtml(tokens[at]?.content || String(url))}</a>`;
};
// A reply's headings are no part of the page's outline.
rules["heading_open"] = () => "<p><strong>";
rules["heading_close"] = () => "</strong></p>";
// A wide table scrolls, so the keyboard must reach it. The page's policy forbids the `style` of an aligned cell.
rules["table_open"] = () => '<table tabindex="0">';
rules["th_open"] = () => "<th>";
rules["td_open"] = () => "<td>";

/** HTML that runs nothing and loads nothing, whatever the text. */
export function renderMarkdown(text: string): string {
  return markdown.render(text);
}
