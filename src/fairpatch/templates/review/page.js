// Opens a candidate's sheet, and moves by the arrow keys. It reads no text of the task's and writes no HTML.
"use strict";
document.documentElement.classList.add("scripted");
const sheets = [...document.querySelectorAll("dialog")];
const rows = [...document.querySelectorAll("tr.run")];
const steps = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const linksOf = (row) => [...(row?.querySelectorAll("a") ?? [])];

// Shows the sheet that `target` is, or lies in. Says whether there was one.
function show(target) {
  const sheet = target?.closest("dialog");
  if (!sheet) return false;
  const failures = [...sheet.querySelectorAll(".failure")];
  const chosen = failures.includes(target) ? target : failures[0];
  for (const failure of failures) failure.open = failure === chosen;
  for (const other of sheets) other.close();
  sheet.showModal();
  chosen?.scrollIntoView({ block: "nearest" });
  return true;
}

const step = (sheet, by) => show(sheets[sheets.indexOf(sheet) + by]);
const followAddress = () => show(document.getElementById(location.hash.slice(1)));

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const sheet = event.target.closest("dialog");
  if (event.target.dataset.step) {
    step(sheet, Number(event.target.dataset.step));
  } else if (link?.matches(".close") || event.target === sheet) {
    event.preventDefault();
    sheet.close();
  } else if (link && show(document.getElementById(link.hash.slice(1)))) {
    event.preventDefault();
  }
});

document.addEventListener("keydown", (event) => {
  if (!(event.key in steps) || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const [down, right] = steps[event.key];
  const sheet = event.target.closest("dialog");
  const row = event.target.closest("tr.run");
  if (sheet && right) {
    step(sheet, right);
  } else if (row) {
    event.preventDefault();
    linksOf(rows[rows.indexOf(row) + down])[linksOf(row).indexOf(event.target) + right]?.focus();
  }
});

for (const button of document.querySelectorAll("[data-step]")) button.hidden = false;
addEventListener("hashchange", followAddress);
followAddress();
