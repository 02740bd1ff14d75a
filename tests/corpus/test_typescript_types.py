"""The compiler on a realistic program and the README of two real APIs, and on planted typos."""

import re
import subprocess

import pytest

from tests.support.commands import passes
from tests.support.typescript import compile_typescript, find_tsc

OPENAI = """
const completion = await client.chat.completions.create({
  model: "gpt-4o",
  messages: [
    { role: "system", content: "Be brief." },
    { role: "user", content: [{ type: "image_url", image_url: { url: "a.png", detail: "low" } }] },
    { role: "tool", content: "21", tool_call_id: "call_1" },
  ],
  tools: [{ type: "function", function: { name: "weather", description: "Now", parameters: {} } }],
  response_format: { type: "json_schema", json_schema: { name: "answer", strict: true } },
});
completion.choices[0]?.message.content satisfies string | null | undefined;
const chunks = await client.chat.completions.create({
  model: "gpt-4o",
  messages: [{ role: "user", content: "Hello", name: "ann" }],
  stream: true,
  stream_options: { include_usage: true },
});
for await (const { data } of chunks) data.choices[0]?.delta.content?.trim();
const events = await client.responses.create({ model: "o3", input: "Hi", stream: true });
for await (const { data } of events) {
  if (data.type === "response.output_text.delta") data.delta satisfies string;
}
await client.files.create({ file: new Upload(new ReadableStream(), "a.jsonl"), purpose: "batch" });
for await (const file of client.files.list({ limit: 10 })) file.filename satisfies string;
"""
STRIPE = """
const customer = await client.customers.create({
  email: "a@example.com",
  address: { city: "Oslo", postal_code: "0150" },
  shipping: { name: "Ann", address: { line1: "1 Quay" } },
  metadata: { plan: "free" },
});
await client.checkout.sessions.create({
  mode: "payment",
  success_url: "https://example.com",
  line_items: [
    { quantity: 1, price_data: { currency: "eur", unit_amount: 5, product_data: { name: "Tea" } } },
  ],
});
try {
  const intent = await client.paymentIntents.create({
    amount: 500,
    currency: "eur",
    customer: customer.id,
    payment_method_options: { card: { request_three_d_secure: "any" } },
  });
  await client.paymentIntents.cancel(intent.id, { cancellation_reason: "abandoned" });
} catch (error) {
  if (error instanceof ApiStatusError) error.data?.error.decline_code satisfies string | undefined;
}
for await (const charge of client.charges.list({ created: { gte: 1 } })) charge.amount.toFixed();
(await client.customers.list()).has_more satisfies boolean;
"""
HEAD = """import { ApiStatusError, Client, Upload } from "./index.js";
const client = new Client({ baseUrl: "http://127.0.0.1" });"""


@pytest.mark.parametrize(
    ("name", "program", "keys"),
    [
        ("openai.yaml", OPENAI, "detail tool_call_id description strict include_usage name"),
        ("stripe-2023.yaml", STRIPE, "postal_code line1 unit_amount request_three_d_secure gte"),
    ],
    ids=["openai", "stripe"],
)
def test_the_programs_pass_and_each_typo_fails(project, corpus, name, program, keys):
    passes(project.run("init", ".", "--from", corpus / "specs" / name))
    folder = project.root / "generated/sdk/v1/typescript"
    (folder / "src/program.ts").write_text(HEAD + program)
    readme = (folder / "README.md").read_text()
    for index, block in enumerate(re.findall(r"```ts\n(.*?)```", readme, re.DOTALL)):
        head = 'declare const client: import("./index.js").Client;\n' * ("Client(" not in block)
        own = re.sub(r'from "[\w-]+(/[\w./]+)?"', lambda m: f'from ".{m[1] or "/index"}.js"', block)
        (folder / f"src/readme_{index}.ts").write_text(head + own)
    compile_typescript(folder, "--noEmit")

    for key in keys.split():
        planted = f" {key}x:".join(program.rsplit(f" {key}:", 1))
        (folder / f"src/typo_{key}.ts").write_text(HEAD + planted)
    command = [find_tsc(), "-p", folder, "--noEmit"]
    findings = subprocess.run(command, capture_output=True, text=True, check=False).stdout

    assert set(re.findall(r"typo_(\w+)\.ts", findings)) == set(keys.split())
