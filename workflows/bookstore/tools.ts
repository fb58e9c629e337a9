import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

type Genre = "mystery" | "science fiction" | "romance" | "adventure";

interface Book {
  title: string;
  author: string;
  genre: Genre;
  dollars: number;
}

const SHELVES: Book[] = [
  { title: "The Moonstone", author: "Wilkie Collins", genre: "mystery", dollars: 11 },
  { title: "The Hound of the Baskervilles", author: "Arthur Conan Doyle", genre: "mystery", dollars: 8 },
  { title: "Frankenstein", author: "Mary Shelley", genre: "science fiction", dollars: 9 },
  { title: "The Time Machine", author: "H. G. Wells", genre: "science fiction", dollars: 7 },
  { title: "Persuasion", author: "Jane Austen", genre: "romance", dollars: 9 },
  { title: "Treasure Island", author: "Robert Louis Stevenson", genre: "adventure", dollars: 8 },
];

/**
 * The books of a genre that are in stock.
 * @readonly
 */
export function find_books(genre: Genre): Book[] {
  return SHELVES.filter((book) => book.genre === genre);
}

/**
 * The books of a basket that are on the shelves, with their price, and those that are not.
 * @readonly
 */
export function price_basket(titles: string[]): {
  titles: string[];
  total: string;
  missing: string[] | null;
} {
  const books = titles.flatMap(booksCalled);
  const missing = titles.filter((title) => booksCalled(title).length === 0);
  return {
    titles: books.map((book) => book.title),
    total: totalOf(books),
    missing: missing.length > 0 ? missing : null,
  };
}

/** Adds the order to `orders.jsonl` in the chatbot's workspace. An order's number is its line there. */
export function place_order(basket: string[], customer: string | null): { number: number; total: string } {
  const path = join(process.env["SPEXC_WORKSPACE"] ?? "", "orders.jsonl");
  const total = totalOf(basket.flatMap(booksCalled));
  appendFileSync(path, `${JSON.stringify({ customer, basket, total })}\n`);
  return { number: readFileSync(path, "utf8").trimEnd().split("\n").length, total };
}

function booksCalled(title: string): Book[] {
  const plain = (text: string): string => text.trim().toLowerCase().replace(/^the /, "");
  return SHELVES.filter((book) => plain(book.title) === plain(title));
}

function totalOf(books: Book[]): string {
  return `$${books.reduce((sum, { dollars }) => sum + dollars, 0)}`;
}
