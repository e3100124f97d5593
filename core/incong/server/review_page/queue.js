// Selection, keyboard shortcuts and decision requests of the review queue.

const rows = [...document.querySelectorAll(".queue-row")];
const toast = document.querySelector("#toast");
/** This page's decisions as `{ row, decisionId }`, latest last. */
const undoStack = [];
/** Requests run in order, so that an undo follows the decision typed before it. */
let requestChain = Promise.resolve();
let pendingCount = 0;
let selectedRow;

const getNoteInput = (row) => row.querySelector(".queue-controls input");
const getHeadline = (row) => row.querySelector(".queue-headline").textContent;

function highlightRow(row) {
  selectedRow?.classList.remove("selected");
  row.classList.add("selected");
  selectedRow = row;
}

/** Focus `row`, and open it if another row is open. */
function selectRow(row) {
  row.open = rows.some((other) => other.open);
  highlightRow(row);
  row.querySelector("summary").focus({ preventScroll: true });
  row.scrollIntoView({ block: row.open ? "start" : "nearest" });
}

function moveSelection(offset) {
  const row = rows[rows.indexOf(selectedRow) + offset];
  if (row) selectRow(row);
  else if (offset > 0) document.querySelector("[rel=next]")?.focus();
}

function showToast(message, hasFailed = false) {
  toast.hidden = false;
  toast.classList.toggle("failed", hasFailed);
  toast.querySelector("p").textContent = message;
  toast.querySelector("button").hidden = hasFailed || undoStack.length === 0;
}

/** Run `request` after the earlier ones. If one fails, later successes do not replace its message. */
function enqueueRequest(request) {
  if (pendingCount++ === 0) toast.classList.remove("failed");
  requestChain = requestChain
    .then(request)
    .then((message) => toast.classList.contains("failed") || showToast(message))
    .catch((error) => showToast(`Not saved: ${error.message}`, true))
    .finally(() => pendingCount--);
}

/** POST `body` for `row`, and display the decision in the response. On failure, select `row` and throw. */
async function postChange(action, row, body) {
  try {
    const response = await fetch(`queue/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ id: Number(row.dataset.id), ...body }),
    });
    const state = await response.json();
    if (!response.ok) throw new Error(state.error);
    row.dataset.decision = row.querySelector(".queue-decision").textContent = state.decision ?? "";
    row.dataset.decisionId = state.decision_id ?? "";
    getNoteInput(row).defaultValue = state.note ?? "";
    return state;
  } catch (error) {
    selectRow(row);
    throw error instanceof TypeError ? new Error("the server cannot be reached.") : error;
  }
}

function recordDecision(row, decision) {
  const input = getNoteInput(row);
  // An unedited note is omitted, so that it does not overwrite one that another reviewer has since added.
  const note = input.value === input.defaultValue ? null : input.value;
  enqueueRequest(async () => {
    const previousId = Number(row.dataset.decisionId);
    const state = await postChange("decide", row, { decision: decision ?? row.dataset.decision, note });
    if (state.decision_id !== previousId) undoStack.push({ row, decisionId: state.decision_id });
    return `Marked ${state.decision}: ${getHeadline(row)}`;
  });
}

function decideAndAdvance(decision) {
  recordDecision(selectedRow, decision);
  moveSelection(1);
}

/** Undo the decision on `targetRow`; by default this page's latest or, if it has none, the selected row's. */
function undoDecision(targetRow) {
  enqueueRequest(async () => {
    const row = targetRow ?? undoStack.at(-1)?.row ?? selectedRow;
    const index = undoStack.findLastIndex((item) => item.row === row);
    const decisionId = index < 0 ? Number(row.dataset.decisionId) : undoStack.splice(index, 1)[0].decisionId;
    if (!decisionId) return "There is no decision to undo.";
    const state = await postChange("undo", row, { decision_id: decisionId });
    // The note of an undone first decision stays in its input, for the next decision.
    if (state.decision) getNoteInput(row).value = state.note;
    selectRow(row);
    return `Undone: ${getHeadline(row)}`;
  });
}

function editNote() {
  selectedRow.open = true;
  getNoteInput(selectedRow).focus();
}

function saveNote(row) {
  if (row.dataset.decision) recordDecision(row);
  else showToast("The note will be saved with the decision.");
}

const COMMANDS = {
  j: () => moveSelection(1),
  k: () => moveSelection(-1),
  m: () => decideAndAdvance("misleading"),
  f: () => decideAndAdvance("fine"),
  n: editNote,
  u: () => undoDecision(),
};

function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select")) {
    if (event.target.closest(".queue-row") && ["Enter", "Escape"].includes(event.key)) {
      event.preventDefault();
      selectedRow.querySelector("summary").focus();
    }
    return;
  }
  // Under a Bangla layout or a Chinese input method, `key` is not a Latin letter, so the physical key is used.
  const key = (/^[ -~]$/.test(event.key) ? event.key : event.code.replace(/^Key/, "")).toLowerCase();
  if (!Object.hasOwn(COMMANDS, key)) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) COMMANDS[key]();
}

for (const row of rows) {
  row.addEventListener("focusin", () => highlightRow(row));
  row.addEventListener("click", (event) => {
    highlightRow(row);
    // The second click of a double click would land on the next article's button.
    const action = event.detail < 2 && event.target.closest("button")?.value;
    if (action === "undo") undoDecision(row);
    else if (action) decideAndAdvance(action);
  });
  // Opening a row closes the one above it, which may move this one out of view.
  row.addEventListener("toggle", () => row.open && row.firstElementChild.scrollIntoView({ block: "nearest" }));
  getNoteInput(row).addEventListener("change", () => saveNote(row));
}

if (rows.length > 0) {
  highlightRow(rows[0]);
  rows[0].querySelector("summary").focus({ preventScroll: true });
  document.addEventListener("keydown", handleKey);
  toast.querySelector("button").addEventListener("click", () => undoDecision());
  window.addEventListener("beforeunload", (event) => pendingCount > 0 && event.preventDefault());
}
