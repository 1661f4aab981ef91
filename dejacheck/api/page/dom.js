// Everything on the page is built here, from elements and text nodes, so no record can become markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const button = (label, onclick) => element("button", { type: "button", onclick }, label);
export const prose = (className, ...children) => element("p", { className, dir: "auto" }, ...children);
export const badge = (className, text) => element("bdi", { className: `badge ${className}` }, text);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function banner(tone, title, ...children) {
  return element("div", { className: `panel answer ${tone}` }, element("h2", {}, title), ...children);
}

const languages = new Intl.DisplayNames(["en"], { type: "language" });

export function languageName(code) {
  try {
    return languages.of(code.replace("_", "-"));
  } catch {
    return code;
  }
}
