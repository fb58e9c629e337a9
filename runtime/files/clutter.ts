/** What operating systems and office programs leave in a folder. */
export const CLUTTER: RegExp =
  /^(\.DS_Store|\._.*|__MACOSX|Thumbs\.db|ehthumbs\.db|desktop\.ini|Icon\r|~\$.*)$/i;
