// Calls to the server.

/**
 * @template Answer
 * @param {string} name
 * @param {object} request
 * @returns {Promise<Answer>}
 */
export async function call(name, request = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(`api/${name}`, options).catch(() => {
    throw new Error("The server does not answer. Start `dollhouse studio` again; your work is still here.");
  });
  const answer = await response.json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
