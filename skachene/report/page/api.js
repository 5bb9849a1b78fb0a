// Requests to the server. A failure is an Error whose message is fit to show.

const STOPPED =
  "The review is no longer running. Start `skachene review` again, and use the page that it opens.";

/** The server's response, if it is a success. */
export async function send(path, body, method = body ? "PUT" : "GET") {
  const headers = { "Content-Type": "application/json" };
  const options = { method, ...(body && { headers, body: JSON.stringify(body) }) };
  const response = await fetch(`api/${path}`, options).catch(() => null);
  if (response?.ok) return response;
  // A later review on this port has another secret, and answers with no JSON.
  const answer = await response?.json().catch(() => null);
  throw answer ? Object.assign(new Error(answer.error), { answer }) : new Error(STOPPED);
}

export async function request(path, body, method) {
  const response = await send(path, body, method);
  return response.json().catch(() => Promise.reject(new Error(STOPPED)));
}
