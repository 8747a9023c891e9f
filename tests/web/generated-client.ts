// A user's program on the client that Hey API generates. It has no casts, so it compiles only while the contract
// describes these requests and answers well enough to use. test_generated_client.mjs builds and runs it.
import * as api from "./api";

export async function search(baseUrl: string, query: string, target: { id: string; sequence: string }[]) {
  const { data, error } = await api.search({ baseUrl, body: { query, target, top: 1 } });
  if (error) return { code: error.code, pointer: error.pointer };
  const [hit] = data.results[0].hits;
  return { target: hit.target, score: hit.score, cigar: hit.cigar };
}

export async function alignAsStoredJob(baseUrl: string, query: string, fasta: string) {
  const server = { baseUrl, throwOnError: true } as const;
  // This version of the generator sends no body that has not been through a serializer.
  await api.putDataset({
    ...server,
    path: { name: "targets" },
    body: new Blob([fasta]),
    bodySerializer: (body) => body,
  });
  let { data: job } = await api.submitJob({
    ...server,
    body: { kind: "align", query, target: { dataset: "targets" }, mode: "global" },
  });
  const path = { id: job.id };
  while (!job.finished) job = (await api.getJob({ ...server, path, query: { wait: 30 } })).data;
  const { data } = await api.getJobResult({ ...server, path });
  if (data.kind !== "align") throw new Error(`the result is of ${data.kind}`);
  return data.results.map(({ score }) => score);
}
