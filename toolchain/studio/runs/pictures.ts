/** The types of file that a browser only draws. An SVG could run a script. */
export const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
