import { $ } from "./dom.js";

const KEY = "dejacheck-token";

// The token comes in the fragment, which is never sent to a server.
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.setItem(KEY, token);
  history.replaceState(null, "", location.pathname);
}

let asking = null;

function askForToken() {
  const dialog = $("#unlock");
  asking ??= new Promise((resolve) => {
    dialog.returnValue = "";
    dialog.onclose = () => {
      const field = dialog.querySelector("input");
      const token = dialog.returnValue && field.value.trim().replace(/.*#token=/, "");
      if (token) localStorage.setItem(KEY, token);
      field.value = "";
      asking = null;
      resolve(Boolean(token));
    };
    dialog.showModal();
  });
  return asking;
}

export async function request(path, { json, quiet, ...options } = {}) {
  const token = localStorage.getItem(KEY);
  const headers = token ? { Authorization: `Bearer ${token.replace(/[^ -~]/g, "")}` } : {};
  if (json) headers["Content-Type"] = "application/json";
  const method = json || options.body ? "POST" : "GET";
  const response = await fetch(path, { method, headers, body: json && JSON.stringify(json), ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  if (response.status === 401 && !quiet && (await askForToken())) return request(path, { json, ...options });
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error?.message ?? `The server answered ${response.status}.`);
}

export const call = async (path, options) => (await request(path, options)).json();

export function dataUri(blob) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
    reader.readAsDataURL(blob);
  });
}
