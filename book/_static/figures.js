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
  dialog.onclose = () => {
    dialog.remove();
    if (history.state?.enlarged) history.back();
  };
  document.body.append(dialog);
  dialog.showModal();
  // With a step of its own in the history, Back closes the figure and stays on the page.
  // The return from that step must not scroll, or it would go to the section in the address.
  history.scrollRestoration = "manual";
  history.pushState({ enlarged: true }, "");
}

window.addEventListener("popstate", () => {
  document.querySelector("dialog.enlarged")?.close();
  setTimeout(() => (history.scrollRestoration = "auto")); // once the browser has left the step
});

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
});
