// The similarity matrix: all of it on a canvas, and a few cells of it as a table.
const { people, files, percent, findings } = JSON.parse(document.getElementById("data").textContent);
const [canvas, table, search] = ["whole", "cells", "search"].map((id) => document.getElementById(id));
const cosines = Int8Array.from(atob(percent), (letter) => letter.charCodeAt(0));
const COUNT = files.length;
const SHOWN = Math.min(COUNT, 12);
const RING_COLOURS = { mismatch: "--orange", duplicate: "--pink", changed_hands: "--green" };
let corner = [0, 0];

// Squared, so that the many faint likenesses between strangers recede.
const strength = (row, column) => (Math.max(cosines[row * COUNT + column], 0) / 100) ** 2;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const from = (start) => Array.from({ length: SHOWN }, (_, step) => start + step);
const filesOf = (label) => people.flatMap((person, file) => (person === label ? [file] : []));

// Where files outnumber dots, a dot shows the strongest of its cells, so that no match is lost.
function shades() {
  const size = Math.min(COUNT, 250);
  const image = new ImageData(size, size);
  const dot = (file) => Math.floor((file * size) / COUNT);
  for (let row = 0; row < COUNT; row++) {
    for (let column = 0; column < COUNT; column++) {
      const alpha = 4 * (dot(row) * size + dot(column)) + 3;
      image.data[alpha] = Math.max(image.data[alpha], 255 * strength(row, column));
    }
  }
  const layer = new OffscreenCanvas(size, size);
  layer.getContext("2d").putImageData(image, 0, 0);
  return layer;
}
const SHADES = shades();

function drawWhole() {
  const size = (canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio));
  const [pen, cell] = [canvas.getContext("2d"), size / COUNT];
  pen.imageSmoothingEnabled = false;
  pen.drawImage(SHADES, 0, 0, size, size);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = colour("--strong");
  pen.fillRect(0, 0, size, size);
  pen.globalCompositeOperation = "source-over";
  pen.lineWidth = 2 * devicePixelRatio;
  for (const finding of findings.filter((each) => each.kind in RING_COLOURS && each.files.length)) {
    // Where either file may be the wrong one, or both are right, the ring is on their comparison.
    const pair = [[finding.files[0], finding.files.at(-1)]];
    pen.strokeStyle = colour(RING_COLOURS[finding.kind]);
    for (const [row, column] of finding.isPair ? pair : finding.files.map((file) => [file, file])) {
      pen.beginPath();
      pen.arc((column + 0.5) * cell, (row + 0.5) * cell, Math.max(0.6 * cell, size / 90), 0, 2 * Math.PI);
      pen.stroke();
    }
  }
  if (corner) {
    pen.lineWidth = devicePixelRatio;
    pen.strokeStyle = colour("--ink");
    pen.strokeRect(corner[1] * cell, corner[0] * cell, SHOWN * cell, SHOWN * cell);
  }
}

function heading(file, scope) {
  const cell = Object.assign(document.createElement("th"), { scope, title: `${people[file]}: ${files[file]}` });
  const name = files[file].split(/[\\/]/).at(-1);
  const textContent = name.startsWith(people[file]) ? name : `${people[file]}: ${name}`;
  cell.append(Object.assign(document.createElement("span"), { textContent }));
  return cell;
}

function showCells(rows, columns) {
  table.replaceChildren();
  table.insertRow().append(document.createElement("td"), ...columns.map((file) => heading(file, "col")));
  for (const row of rows) {
    const line = table.insertRow();
    line.append(heading(row, "row"));
    for (const column of columns) {
      const [cell, share] = [line.insertCell(), strength(row, column)];
      cell.textContent = cosines[row * COUNT + column];
      cell.title = `${files[row]}\n${files[column]}`;
      cell.style.background = `color-mix(in srgb, var(--strong) ${100 * share}%, var(--paper))`;
      cell.classList.toggle("strong", share > 0.55);
      cell.classList.toggle("own", people[row] === people[column]);
    }
  }
  drawWhole();
}

function moveTo(row, column) {
  corner = [row, column].map((start) => Math.max(0, Math.min(Math.round(start), COUNT - SHOWN)));
  showCells(from(corner[0]), from(corner[1]));
}

canvas.onclick = ({ offsetX, offsetY }) =>
  moveTo(...[offsetY, offsetX].map((offset) => (offset / canvas.clientWidth) * COUNT - SHOWN / 2));

canvas.onkeydown = (event) => {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  moveTo(...(corner ?? [0, 0]).map((start, axis) => start + (step[axis] * SHOWN) / 2));
};

search.oninput = () => {
  const [first] = filesOf(search.value);
  if (first !== undefined) moveTo(first, first);
};

for (const button of document.querySelectorAll("[data-finding]")) {
  button.onclick = () => {
    const finding = findings[button.dataset.finding];
    const theirs = finding.people.flatMap((label) => filesOf(label).slice(0, SHOWN / 2));
    const chosen = [...new Set([...finding.files.slice(0, SHOWN / 2), ...theirs])].sort((a, b) => a - b);
    corner = null;
    showCells(chosen, chosen);
    document.getElementById("matrix").scrollIntoView();
  };
}

document.getElementById("labels").append(...[...new Set(people)].map((label) => new Option(label)));
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = drawWhole;
moveTo(0, 0);
