import { call } from "./api.js";
import { $, counted, element, languageName } from "./dom.js";

export const about = { summary: "", isDemo: false };

export async function refreshAbout(quiet = true) {
  const held = await call("v1/index", { quiet }).catch(() => null);
  if (!held) return;
  const updated = held.updated && new Date(held.updated).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  about.isDemo = held.is_demo;
  about.summary = counted(held.factchecks, held.is_demo ? "made-up sample fact-check" : "fact-check")
    + (updated ? `, last updated ${updated}` : "") + (held.complete ? "" : ", still loading");
  $("#size").textContent = about.summary;
  $("#empty").hidden = held.factchecks > 0;
  const choice = $("[name=langs]");
  const listed = [...choice.options].map((option) => option.value);
  for (const code of Object.keys(held.languages).filter((each) => !listed.includes(each))) {
    choice.append(element("option", { value: code }, languageName(code)));
  }
}
