// Compares two JSON documents with api-smart-diff, and prints what differs.
const { readFileSync } = require("node:fs");
const { apiCompare } = require("api-smart-diff");

const [before, after] = process.argv.slice(2).map((file) => JSON.parse(readFileSync(file, "utf8")));
for (const { type, action, path } of apiCompare(before, after).diffs) {
  console.log(type, action, path.join(" "));
}
