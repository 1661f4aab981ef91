import { call, request } from "./api.js";
import { card } from "./cards.js";
import { $, badge, banner, button, counted, element, prose } from "./dom.js";

const STATUSES = {
  checked: ["checked", "Checked"],
  related: ["related", "Not checked, but see the related one"],
  not_found: ["unchecked", "Not checked"],
  unreadable: ["weak", "Could not be read"],
};
const GROUPS_AT_ONCE = 100;
const POLL_MILLISECONDS = 500;

let current = null;

function show(...shown) {
  $("#job").replaceChildren(...shown);
  $("#groups").replaceChildren();
}

const fail = (error) => show(banner("error", "The sheet could not be searched", element("p", {}, error.message)));

function discard() {
  if (current) request(`v1/sheets/${current}`, { method: "DELETE" }).catch(() => {});
  current = null;
  show();
}

async function upload(form) {
  discard();
  const bar = element("progress", { ariaLabel: "Progress" });
  const step = element("p", { className: "faint", ariaLive: "off" }, "Uploading");
  const stop = Object.assign(button("Stop", discard), { hidden: true });
  show(banner("busy", "Working through the sheet…", bar, step, stop));
  let sheet = await call("v1/sheets", { body: new FormData(form) });
  const id = (current = sheet.id);
  stop.hidden = false;
  while (sheet.state === "waiting" || sheet.state === "running") {
    Object.assign(bar, { max: sheet.total || 1, value: sheet.done });
    step.textContent = sheet.task ? `${sheet.task}: ${sheet.done} of ${sheet.total}` : "Waiting for its turn";
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    sheet = await call(`v1/sheets/${id}`).catch((error) => (current === id ? Promise.reject(error) : null));
    if (current !== id) return;
  }
  if (sheet.state === "failed") throw new Error(sheet.messages.at(-1));
  showResult(sheet);
}

function showResult(sheet) {
  const open = sheet.clusters.filter((group) => group.status !== "checked");
  const onlyOpen = element("input", { type: "checkbox", onchange: () => showGroups(onlyOpen.checked ? open : sheet.clusters) });
  const note = element("span", { className: "caution" });
  const download = (label, format) => button(label, () => save(sheet.id, format).catch((error) => { note.textContent = error.message; }));
  show(banner("busy", `${counted(sheet.tips, "tip")} in ${counted(sheet.clusters.length, "group")}, ${open.length} not checked`,
    sheet.messages.map((message) => element("p", { className: "faint" }, message)),
    element("div", { className: "row" }, download("Download Excel", "xlsx"), download("Download CSV", "csv"), button("Discard", discard), note),
    element("div", { className: "fields" }, element("label", { className: "tick" }, onlyOpen, "Only groups that nobody has checked"))));
  showGroups(sheet.clusters);
}

function showGroups(groups, count = GROUPS_AT_ONCE) {
  const items = groups.slice(0, count).map((group) => element("li", { className: "panel" },
    element("div", {}, element("strong", {}, `${counted(group.size, "tip")} `), badge(...STATUSES[group.status])),
    prose("quote", group.text || "(no text)"),
    element("p", { className: "faint" }, `Rows or ids: ${group.ids.slice(0, 12).map((id, at) => id ?? group.rows[at] + 1).join(", ")}${group.size > 12 ? ", …" : ""}`),
    group.hit && card(group.hit)));
  const more = groups.length > count && element("li", {}, button("Show more", () => showGroups(groups, count + GROUPS_AT_ONCE)));
  $("#groups").replaceChildren(...items, more || "");
}

async function save(id, format) {
  const href = URL.createObjectURL(await (await request(`v1/sheets/${id}/result?format=${format}`)).blob());
  element("a", { href, download: `results.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function attachSheet(files) {
  $("#upload").elements.file.files = files;
  $("#upload").requestSubmit();
}

export function startSheet() {
  $("#upload").onsubmit = (event) => {
    event.preventDefault();
    upload(event.target).catch(fail);
  };
}
