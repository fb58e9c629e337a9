import { test } from "vitest";
import { soak } from "./soak.js";

const NETWORK = ["--allow-host", "127.0.0.1"];

test("one server loses no run and repeats no effect", (context) =>
  soak(context, [{ args: ["serve", ".", "--port", "0", ...NETWORK], ready: /^Listening/m }]));
