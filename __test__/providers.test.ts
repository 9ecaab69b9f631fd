// A change is signed through each of Pi's clients, against a mock on loopback that checks our schemas.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { ledgerEvents, openPi } from "./support/fixtures.ts";
import { branch } from "./support/submit.ts";
import { WIRES } from "./support/wires.ts";

/** The author's calls and the reviewer's, in their order. A strict provider sends null for what is left out. */
const CALLS = [
  { name: "cw_submit", args: { summary: "Edit a" } },
  { name: "read", args: { path: "a.txt", base: true } },
  {
    name: "verdict",
    args: {
      findings: [{ severity: "minor", file: null, line: null, text: "Terse" }],
      resolved: null,
      comment: null,
      verdict: "pass",
    },
  },
];

async function serve(wire) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request);
    const text = String(request.headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes);
    const tools = wire.tools(JSON.parse(text));
    const faults = wire.faults(tools);
    const call = CALLS[requests.length];
    requests.push({ text, tools, faults });
    if (faults.length > 0) return response.writeHead(400).end(JSON.stringify({ error: { message: faults.join() } }));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(wire.answer(call && { id: `call_${requests.length}`, ...call }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, baseUrl: `http://127.0.0.1:${server.address().port}` };
}

test.each(Object.entries(WIRES))("a change is signed through %s", async (api, wire) => {
  const { project } = branch({ "a.txt": "old\n" });
  project.write({ "a.txt": "new\n" });
  const { requests, baseUrl } = await serve(wire);
  const mock = { api, baseUrl, apiKey: wire.apiKey ?? "unused", models: [{ id: "model", ...wire.model }] };
  const settings = { transport: "sse", retry: { enabled: false } };
  const pi = await openPi(project, { providers: { mock }, args: ["--model", "mock/model"], settings });
  const { events } = await pi.prompt("Submit it.");

  expect(requests.flatMap(({ faults }) => faults)).toEqual([]);
  const { result } = events.find(({ type }) => type === "tool_execution_end");
  expect(result.details).toMatchObject({ data: { signed: true, tokens: 202 } });
  expect(requests[1].tools.find(({ name }) => name === "verdict").strict).toBe(true);
  expect(requests[2].text).toContain("1:old");
  const review = ledgerEvents(project).find(({ verdict }) => verdict);
  expect(review).toMatchObject({ model: "mock/model", findings: [{ severity: "minor", text: "Terse" }] });
});

test.each(Object.entries(WIRES))("the mock of %s refuses a schema that its provider would", (_api, wire) => {
  const schema = { type: "object", properties: { list: { type: "array", uniqueItems: true } }, required: [] };
  expect(wire.faults([{ name: "bad", schema, strict: true }])).toEqual(
    expect.arrayContaining(["bad says what an array holds", "bad uses only supported keywords"]),
  );
});
