// A click on a figure, or Enter, shows it at full size or larger. On a phone it then scrolls.
function enlarge(picture) {
  const dialog = document.createElement("dialog");
  const large = Object.assign(new Image(), { src: picture.src, alt: picture.alt });
  const close = Object.assign(document.createElement("button"), { textContent: "Close" });
  const fitting = Math.min(innerWidth, (innerHeight * picture.width) / picture.height);
  large.width = Math.max(picture.naturalWidth, 0.95 * fitting);
  dialog.className = "enlarged";
  dialog.append(close, large);
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

// The script beside each notebook calls this.
function saveText(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

document.addEventListener("DOMContentLoaded", () => {
  for (const picture of document.querySelectorAll(".cell_output img:not(.quiz img)")) {
    picture.classList.add("enlargeable");
    picture.tabIndex = 0;
    picture.onclick = () => enlarge(picture);
    picture.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      enlarge(picture);
    };
  }
  // The link alone would show the notebook's JSON in a new tab.
  document.querySelector(".btn-download-notebook-button")?.addEventListener("click", (event) => {
    event.preventDefault();
    const src = `${event.currentTarget.href}.js`;
    document.head.append(Object.assign(document.createElement("script"), { src }));
  });
  // On a phone the contents would stay open, over the section that was chosen.
  document.getElementById("pst-secondary-sidebar-modal")?.addEventListener("click", (event) => {
    if (event.target.closest("a")) event.currentTarget.close();
  });
});
