import { about, refreshAbout } from "./about.js";
import { call, dataUri } from "./api.js";
import { card } from "./cards.js";
import { $, banner, button, element, prose } from "./dom.js";
import { reportBanner, reportCards } from "./report.js";

const ANSWERS = {
  checked: ["Already checked", ""],
  related: ["Possibly related", "Read these before you answer. They may be about another claim."],
  not_found: ["Nothing found", "No fact-check here covers it. That does not make it true."],
  unreadable: ["Could not be read", "Nothing in it could be searched, so it may still have been checked."],
};

let images = [];
let running = null;

const filters = () => Object.fromEntries([...new FormData($("#ask"))].filter(([, value]) => value));

function reset(...shown) {
  running?.abort();
  $("#verdict").replaceChildren(...shown);
  $("#hits").replaceChildren();
}

const search = () => ask("search");

async function ask(route) {
  const post = { text: $("#text").value, images };
  const chosen = filters();
  const isFiltered = Object.keys(chosen).some((name) => name !== "all");
  $("#filtered").hidden = !isFiltered;
  if (!post.text.trim() && !images.length) return reset();
  reset(banner("busy", images.length ? "Reading the picture…" : "Searching…"));
  const { signal } = (running = new AbortController());
  try {
    const [answer] = await Promise.all([call(`v1/${route}`, { json: { ...post, ...chosen }, signal }), refreshAbout()]);
    if (signal.aborted) return;
    const read = (answer.picture_texts ?? []).filter(Boolean);
    const notes = [
      answer.warnings.map((warning) => element("p", { className: "caution" }, warning)),
      element("p", { className: "faint" }, `Searched ${about.summary || "the index"}${isFiltered ? ", with your filters" : ""}.`),
      read.length > 0 && element("p", { className: "faint" }, `Read from the picture${answer.model_read?.length ? ", by a language model" : ""}:`),
      read.map((text) => prose("quote", text)),
    ];
    if (route === "verify") {
      reset(reportBanner(answer, ...notes));
      return $("#hits").replaceChildren(...reportCards(answer, post));
    }
    const [title, advice] = ANSWERS[answer.status];
    reset(banner(answer.status, title, advice && element("p", {}, advice), ...notes));
    $("#hits").replaceChildren(...answer.hits.map((hit) => element("li", { className: "panel" }, card(hit, post))));
  } catch (error) {
    if (!signal.aborted) reset(banner("error", "The search failed", element("p", {}, error.message)));
  }
}

function setImages(chosen) {
  images = chosen;
  $("#attached").replaceChildren(...images.map((src, at) => element("li", {},
    element("img", { src, alt: `Picture ${at + 1}` }),
    Object.assign(button("×", () => {
      setImages(images.toSpliced(at, 1));
      $("#text").focus();
    }), { ariaLabel: `Remove picture ${at + 1}` }))));
  search();
}

export async function attach(files) {
  const added = await Promise.all([...files].map(dataUri));
  setImages([...images, ...added]);
}

export function startSearch() {
  $("#ask").onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  $("#text").onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) $("#ask").onsubmit(event);
  };
  $("#verify").onclick = () => ask("verify");
  $("#filters").onchange = search;
  $("#attach").onclick = () => $("#files").click();
  $("#files").onchange = async ({ target }) => {
    await attach(target.files);
    target.value = "";
  };
  $("#clear").onclick = () => {
    $("#text").value = "";
    setImages([]);
    $("#text").focus();
  };
}
