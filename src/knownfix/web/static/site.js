// Conveniences only: every page works without this file.

// The clipboard exists only on HTTPS and on localhost. Elsewhere the code is selected instead.
for (const listing of document.querySelectorAll(".listing")) {
  const code = listing.querySelector("code");
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    className: "copy",
    textContent: "Copy",
    ariaLive: "polite",
  });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  listing.append(button);
}

document.querySelector("#paste textarea")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});
