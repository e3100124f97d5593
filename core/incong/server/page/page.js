// Shows the report below the form. Without this script the form still submits, and the report opens as a page.
const form = document.querySelector("form");
const { file: fileInput, encoding, lang, task, headline, body } = form.elements;
const [columnPicker, downloads, errorMessage, output, result, statusMessage] = [
  "#columns", "#downloads", "#error", "#output", "#result", "#status",
].map((selector) => document.querySelector(selector));
let activeRequest;
// An article and a post share two fields. Each has its own draft, so that one is never submitted as the other.
let isEditingPost = task.value === "comments";
let hiddenDraft = ["", ""];

function clearOutput() {
  activeRequest?.abort();
  for (const link of downloads.children) URL.revokeObjectURL(link.href);
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
  downloads.hidden = true;
  statusMessage.textContent = errorMessage.textContent = "";
  result.replaceChildren();
}

function showError(message, controlId) {
  const requestedControl = controlId && document.getElementById(controlId);
  const control = requestedControl?.checkVisibility() ? requestedControl : null;
  statusMessage.textContent = "";
  (control?.closest("fieldset, .actions") ?? control ?? statusMessage).after(errorMessage);
  errorMessage.textContent = message;
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", errorMessage.id);
  control?.focus({ preventScroll: true });
  errorMessage.scrollIntoView({ block: "center" });
}

function showReports(encodedReports) {
  const baseName = fileInput.files[0]?.name.replace(/\.\w+(\.gz)?$/, "") ?? "incong";
  for (const link of downloads.children) {
    const { format } = link.dataset;
    const bytes = decodeBase64(encodedReports[format]);
    link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    link.download = `${baseName}-report.${format}`;
    if (format === "html") {
      const report = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "text/html");
      result.append(...report.querySelector("main").children);
    }
  }
  statusMessage.textContent = "";
  downloads.hidden = false;
  output.focus({ preventScroll: true });
  output.scrollIntoView();
}

function decodeBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

function updateColumnPicker(columnNames = [], detectedColumns = {}) {
  columnPicker.hidden = !columnNames.length;
  for (const container of columnPicker.querySelectorAll("[data-field]")) {
    const detectedColumn = detectedColumns[container.dataset.field];
    const select = container.querySelector("select");
    const selectedName = select.value;
    container.hidden = detectedColumn === undefined;
    select.replaceChildren(
      new Option(detectedColumn ? `${detectedColumn} (detected)` : "Choose a column", ""),
      ...columnNames.map((name) => new Option(name, name, false, name === selectedName)),
    );
  }
}

function applyTask() {
  if (isEditingPost !== (task.value === "comments")) {
    isEditingPost = !isEditingPost;
    [headline.value, body.value, hiddenDraft] = [...hiddenDraft, [headline.value, body.value]];
  }
  const languages = form.querySelector("[name=task]:checked").dataset.languages.split(" ");
  for (const option of lang.options) option.disabled = option.value !== "" && !languages.includes(option.value);
  if (lang.selectedOptions[0].disabled) lang.value = "";
}

function resetFileSettings() {
  clearOutput();
  encoding.value = "";
  updateColumnPicker();
  form.classList.toggle("has-file", fileInput.files.length > 0);
}

function handleEvent(event) {
  if (event.task) {
    task.value = event.task;
    applyTask();
    updateColumnPicker(event.column_names, event.detected_columns);
  }
  if (event.row_count > 1) {
    statusMessage.textContent = `Scored ${event.scored_count.toLocaleString()} of ${event.row_count.toLocaleString()} rows…`;
  }
  if (event.error) showError(event.error, event.control);
  if (event.reports) showReports(event.reports);
}

async function* readJsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = chunk.value.split("\n");
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
  if (partialLine) yield JSON.parse(partialLine);
}

form.addEventListener("submit", async (submitEvent) => {
  submitEvent.preventDefault();
  clearOutput();
  if (fileInput.files[0]?.size > Number(form.dataset.maxBytes)) return showError(form.dataset.sizeError, "file");
  const { signal } = (activeRequest = new AbortController());
  const formData = new FormData(form);
  formData.set("format", "events");
  statusMessage.textContent = "Working…";
  statusMessage.scrollIntoView({ block: "nearest" });
  try {
    const response = await fetch(form.action, { method: "POST", body: formData, signal });
    for await (const event of readJsonLines(response)) if (!signal.aborted) handleEvent(event);
  } catch {
    if (!signal.aborted) showError("The request failed. Is incong serve still running, and can the file be read?");
  }
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

form.querySelector(".tasks").addEventListener("change", () => {
  clearOutput();
  applyTask();
  updateColumnPicker();
});

fileInput.addEventListener("change", resetFileSettings);
document.querySelector("#remove-file").addEventListener("click", () => {
  fileInput.value = "";
  resetFileSettings();
  fileInput.focus();
});

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  const { files } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (files.length > 1) {
    clearOutput();
    return showError("Drop one file at a time.", "file");
  }
  fileInput.files = files;
  resetFileSettings();
  form.requestSubmit();
});

applyTask();
resetFileSettings();
