import { refreshAbout } from "./about.js";
import { takeTokenFromAddress } from "./api.js";
import { $ } from "./dom.js";
import { attach, startSearch } from "./search.js";
import { attachSheet, startSheet } from "./sheet.js";

const EMPTY_POLL_MILLISECONDS = 5000;
const SHEET_NAME = /\.(csv|tsv|xlsx?|ods|jsonl?|gz)$/i;
const tabs = document.querySelectorAll("[data-view]");

function showView(name) {
  for (const tab of tabs) {
    tab.ariaPressed = String(tab.dataset.view === name);
    $(`#${tab.dataset.view}`).hidden = tab.dataset.view !== name;
  }
}

function takeFiles(event, files) {
  if (!files.length) return;
  event.preventDefault();
  const isSheet = SHEET_NAME.test(files[0].name);
  showView(isSheet ? "many" : "one");
  (isSheet ? attachSheet : attach)(files);
}

for (const tab of tabs) tab.onclick = () => showView(tab.dataset.view);

document.onpaste = (event) => {
  // Office programs put a picture of the copied text beside the text itself.
  if (!event.clipboardData.types.includes("text/rtf")) takeFiles(event, event.clipboardData.files);
};
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.ondragleave();
  takeFiles(event, event.dataTransfer.files);
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  showView("one");
  $("#text").select();
};
window.onhashchange = takeTokenFromAddress;

takeTokenFromAddress();
startSearch();
startSheet();
refreshAbout(false);
setInterval(() => $("#empty").hidden || refreshAbout(), EMPTY_POLL_MILLISECONDS);
