import { card } from "./cards.js";
import { banner, element, prose } from "./dom.js";

const VERDICTS = {
  true: ["True", "checked"],
  false: ["False", "error"],
  misleading: ["Misleading", "related"],
  out_of_context: ["Out of context", "related"],
  unverified: ["Unverified", "not_found"],
};

export function reportBanner(report, ...notes) {
  const [name, tone] = VERDICTS[report.verdict];
  const opinion = report.attribution;
  return banner(tone, report.confidence ? `${name} · ${Math.round(100 * report.confidence)}% sure` : name,
    element("p", {}, report.explanation),
    report.findings.filter((finding) => finding.post).flatMap((finding) => [
      side("The post:", finding.post), side("The source:", finding.source)]).flat(),
    opinion && element("p", { className: "faint" },
      `The opinion of ${opinion.model}, which is no verdict: ${opinion.category.replaceAll("_", " ")}. It sees: ${opinion.caption}`),
    ...notes);
}

function side(label, { text, quote }) {
  const at = quote.indexOf(text);
  return [element("p", { className: "faint" }, label),
    prose("quote", quote.slice(0, at), element("mark", {}, text), quote.slice(at + text.length))];
}

export function reportCards(report, post) {
  const labelled = (label, ...children) => element("li", { className: "panel" }, element("p", { className: "faint" }, label), ...children);
  return [
    // A record of the reference set is not in the index, so nothing can be stored about it.
    ...report.evidence.map((hit, at) => labelled(`[${at + 1}]${hit.reference ? " From the reference set" : ""}`, card(hit, hit.reference ? null : post))),
    ...report.similar_hoaxes.map((lead) => labelled("A similar past hoax, as a lead only", card(lead.factcheck, null, true))),
  ];
}
