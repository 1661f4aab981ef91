import { about } from "./about.js";
import { call, dataUri, request } from "./api.js";
import { badge, button, element, languageName, prose } from "./dom.js";

const MATCHES = { same: "Same claim", related: "Possibly related", weak: "Weak match" };

const headline = (hit) => hit.claim ?? hit.title ?? hit.summary ?? "A picture";
const joined = (parts, between) => parts.flatMap((part, at) => (at ? [between, part] : [part]));
const webAddress = (hit) => (/^https?:\/\//i.test(hit.url ?? "") ? hit.url : null);

// Without a post, the card stands for a group of tips, and has nothing to compare or to store.
export function card(hit, post, isLead) {
  const note = element("span", { className: "faint", role: "status" });
  return element("div", { className: "card" },
    element("div", { className: "row" },
      hit.rating && badge(`rating ${hit.verdict}`, hit.rating.length > 60 ? `${hit.rating.slice(0, 60)}…` : hit.rating),
      !isLead && badge(hit.match, `${MATCHES[hit.match]} · ${Math.round(100 * hit.score)}%`),
      hit.stance === "denies" && badge("related", "The post denies this claim")),
    element("h3", { dir: "auto", lang: hit.lang ?? "" }, marked(headline(hit), hit.why.words)),
    hit.rating?.length > 60 && prose("", hit.rating),
    hit.claim && hit.title && prose("", hit.title),
    source(hit),
    post && reasons(hit, post),
    hit.why.llm && element("p", { className: "faint" }, `A language model gives it ${Math.round(100 * hit.why.llm.score)}%. ${hit.why.llm.reason}`),
    hit.why.cautions.map((caution) => element("p", { className: "caution" }, `Take care: ${caution}.`)),
    element("div", { className: "row" }, button("Copy reply", () => copyReply(hit, note)), post && feedback(hit, post, note), note));
}

function source(hit) {
  const address = webAddress(hit);
  const parts = [
    hit.publisher && element("bdi", {}, hit.publisher),
    address && element("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, hit.site ?? "link"),
    hit.date && element("time", {}, hit.date),
    hit.lang && languageName(hit.lang),
  ].filter(Boolean);
  return element("p", { className: "faint" }, joined(parts, " · "));
}

function marked(text, words) {
  const wanted = words.map((word) => word.claim.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).sort((a, b) => b.length - a.length);
  if (!wanted.length) return [text];
  // Only scripts with letter case set their words apart reliably.
  const pattern = new RegExp(`(?<!\\p{LC})(${wanted.join("|")})(?!\\p{LC})`, "iu");
  return text.split(pattern).map((part, at) => (at % 2 ? element("mark", {}, part) : part));
}

function reasons(hit, post) {
  const { words, link, passage, picture_text: pictureText, picture, via_confirmed_post: isConfirmed } = hit.why;
  const pairs = words.map((word) => element("bdi", {}, word.by === "spelling" ? word.claim : `${word.post} = ${word.claim}`));
  const quoted = (label, text) => text && [element("p", { className: "faint" }, label), prose("quote", marked(text, words))];
  return element("div", {},
    pairs.length > 0 && element("p", { className: "faint" }, "Matched words: ",
      element("span", { dir: /[\p{sc=Arab}\p{sc=Hebr}]/u.test(words[0].claim) ? "rtl" : "ltr" }, joined(pairs, ", "))),
    link && element("p", { className: "faint" }, `The same link: ${link}`),
    isConfirmed && element("p", { className: "faint" }, "Like a post that was confirmed for this fact-check."),
    quoted("In the article:", passage),
    quoted("In the fact-check's picture:", pictureText),
    picture && sideBySide(hit, post, picture));
}

function sideBySide(hit, post, match) {
  const number = hit.images.indexOf(match.image);
  const theirs = number >= 0
    && request(`v1/pictures?${new URLSearchParams({ id: hit.id, number })}`).then((reply) => reply.blob()).then(dataUri);
  return element("div", { className: "pictures" },
    outlined(post.images[match.post_image], match.post_region, match.mirrored ? "The post, mirrored" : "The post"),
    theirs && outlined(theirs, match.region, "The fact-check"));
}

function outlined(source, [left, top, right, bottom], caption) {
  const image = element("img", { alt: `${caption}: its picture, with the shared part outlined` });
  Promise.resolve(source).then((src) => { image.src = src; }, () => {});
  const region = element("div", { className: "region" });
  region.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  return element("figure", {}, element("div", { className: "frame" }, image, region), element("figcaption", { className: "faint" }, caption));
}

function replyText(hit) {
  const by = hit.publisher ?? hit.site;
  const opening = hit.match === "same" ? "This has been fact-checked" : "A related claim has been fact-checked";
  const rated = hit.claim && hit.rating ? `The claim “${hit.claim}” was rated: ${hit.rating}` : hit.title ?? hit.summary;
  return [`${opening}${by ? ` by ${by}` : ""}.`, rated, webAddress(hit)].filter(Boolean).join("\n");
}

async function copyReply(hit, note) {
  try {
    await navigator.clipboard.writeText(replyText(hit));
    note.textContent = "Copied.";
  } catch {
    // Browsers offer the clipboard only on localhost and over HTTPS.
    const field = element("textarea", { value: replyText(hit), readOnly: true, rows: 4, ariaLabel: "The reply, to copy" });
    note.replaceChildren(field);
    field.select();
  }
}

function feedback(hit, post, note) {
  if (about.isDemo) return [];
  const buttons = [true, false].map((same) => button(same ? "Same claim" : "Not the same", async ({ target }) => {
    note.textContent = "Storing…";
    try {
      const stored = await call("v1/feedback", { json: { post, factcheck_id: hit.id, same } });
      buttons.forEach((each) => { each.ariaPressed = String(each === target); });
      note.replaceChildren("Stored, with this post. ", button("Erase the post", () => erase(stored.post_id)));
    } catch (error) {
      note.textContent = `Not stored. ${error.message}`;
    }
  }));
  async function erase(id) {
    const erased = request(`v1/posts/${encodeURIComponent(id)}`, { method: "DELETE" });
    note.textContent = await erased.then(() => "Erased, with all its feedback.", (error) => error.message);
    buttons.forEach((each) => { each.ariaPressed = "false"; });
    buttons[0].focus();
  }
  buttons.forEach((each) => { each.ariaPressed = "false"; });
  return buttons;
}
