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
 * The basket with one more book in it. It fails if the shop has no such book.
 * @readonly
 */
export function add_to_basket(
  title: string,
  basket?: string[] | null,
): { titles: string[]; summary: string } {
  const books = [...(basket ?? []), title].map(bookCalled);
  const titles = books.map((book) => book.title);
  return { titles, summary: `${new Intl.ListFormat("en").format(titles)}, for ${totalOf(books)}` };
}

/** Adds the order to `orders.jsonl` in the chatbot's workspace. An order's number is its line there. */
export function place_order(basket: string[]): { number: number; total: string } {
  const path = join(process.env["SPEXC_WORKSPACE"] ?? "", "orders.jsonl");
  const total = totalOf(basket.map(bookCalled));
  appendFileSync(path, `${JSON.stringify({ basket, total })}\n`);
  return { number: readFileSync(path, "utf8").trimEnd().split("\n").length, total };
}

function bookCalled(title: string): Book {
  const plain = (text: string): string => text.trim().toLowerCase().replace(/^the /, "");
  const book = SHELVES.find((each) => plain(each.title) === plain(title));
  if (!book) throw new Error(`there is no book called ${title}`);
  return book;
}

function totalOf(books: Book[]): string {
  return `$${books.reduce((sum, { dollars }) => sum + dollars, 0)}`;
}
