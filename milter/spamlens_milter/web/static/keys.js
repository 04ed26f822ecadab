// Keyboard review. A key presses the element that names it in data-key; j, k, x and o work on the rows.
// Everything works without this script too.
const boxes = [...document.querySelectorAll("tbody input[type=checkbox]")];
let current = 0;

function moveTo(index) {
  boxes[current]?.closest("tr").classList.remove("current");
  current = Math.max(0, Math.min(index, boxes.length - 1));
  const row = boxes[current]?.closest("tr");
  row?.classList.add("current");
  row?.scrollIntoView({ block: "nearest" });
}

document.querySelector("thead input")?.addEventListener("change", (event) => {
  for (const box of boxes) box.checked = event.target.checked;
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("[type=search], [type=password]")) return;
  const target = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
  if (event.key === "j" || event.key === "k") moveTo(current + (event.key === "j" ? 1 : -1));
  else if (event.repeat) return; // A key that is held down must not release one message after another.
  else if (event.key === "x") boxes[current]?.click();
  else if (event.key === "o") boxes[current]?.closest("tr").querySelector("a").click();
  else if (target?.type === "search") target.focus();
  else if (target) {
    if (target.name === "verdict" && boxes.length && !boxes.some((box) => box.checked)) boxes[current].checked = true;
    target.click();
  } else return;
  event.preventDefault();
});

moveTo(0);
