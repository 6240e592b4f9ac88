// Conveniences only: every page works without this file.

// The clipboard exists only on HTTPS and on localhost. Elsewhere the text is selected instead.
async function copy(text, control, select) {
  control.dataset.label ??= control.textContent;
  control.ariaLive = "polite";
  try {
    await navigator.clipboard.writeText(text);
    control.textContent = "Copied";
  } catch {
    select();
    control.textContent = "Selected";
  }
  setTimeout(() => (control.textContent = control.dataset.label), 2000);
}

for (const listing of document.querySelectorAll(".listing")) {
  const code = listing.querySelector("code");
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    className: "copy",
    textContent: "Copy",
  });
  button.addEventListener("click", () =>
    copy(code.textContent, button, () => getSelection().selectAllChildren(code)),
  );
  listing.append(button);
}

const share = document.querySelector("a.share");
if (share) {
  const field = Object.assign(document.createElement("input"), {
    className: "shared-link",
    value: share.href,
    readOnly: true,
    ariaLabel: "Link to share",
  });
  share.textContent = "Copy a link to share";
  share.addEventListener("click", (event) => {
    event.preventDefault();
    copy(share.href, share, () => {
      share.after(field);
      field.select();
    });
  });
}

const form = document.querySelector("#paste");
if (form) {
  const box = form.elements.text;
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  box.addEventListener("input", () => box.setCustomValidity(""));

  // The server would refuse it unread, and could not give it back.
  form.addEventListener("submit", (event) => {
    if (form.elements.log) form.elements.log.disabled = box.value.trim() !== "";
    const limit = form.dataset.mostMegabytes;
    const fields = new URLSearchParams(new FormData(form, event.submitter));
    if (fields.toString().replaceAll("%0A", "%0D%0A").length <= limit * 2 ** 20) return;
    event.preventDefault();
    box.setCustomValidity(`That is over ${limit} MB once encoded: keep the part around the failure.`);
    box.reportValidity();
  });

  // Back may bring the page as it was left, with the next search's filters in it.
  if (form.matches(".compact")) addEventListener("pageshow", (event) => event.persisted && form.reset());
}
