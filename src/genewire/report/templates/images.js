"use strict";
// Enlarges and saves the templates' images. `data-pdf` holds an image as a PDF.
const enlargedImage = createElement("img");
const enlargedView = createElement("div", { id: "enlarged" }, enlargedImage);
const zoomButton = createButton("Zoom in", () => setImageZoom(!enlargedView.matches(".zoomed")), { id: "image-zoom" });
const imagesByName = new Map(
  [...document.querySelectorAll("main figure img")].map((image) => [image.dataset.name, image]),
);

function setImageZoom(isZoomed) {
  enlargedView.classList.toggle("zoomed", isZoomed);
  zoomButton.textContent = isZoomed ? "Fit" : "Zoom in";
  if (isZoomed) getElement("dialog-body").focus(); // so that the arrow keys scroll the image
}

function createImageSaveButtons(name, image) {
  const isSvg = image.src.startsWith("data:image/svg");
  const urlsByFormat = { [isSvg ? "svg" : "png"]: image.src, ...(image.dataset.pdf && { pdf: image.dataset.pdf }) };
  const buttons = Object.entries(urlsByFormat).map(([format, url]) =>
    createButton(`Save ${format.toUpperCase()}`, () => downloadFile(createFileName(name, format, url), url)),
  );
  return isSvg ? [...buttons, createButton("Save PNG", () => savePng(name, image.src))] : buttons;
}

for (const [name, image] of imagesByName) {
  const enlargeImage = () => urlState.push("figure", name);
  const buttons = [createButton("Enlarge", enlargeImage), ...createImageSaveButtons(name, image)];
  const numbers = image.closest(".output")?.querySelector(".table");
  if (numbers) buttons.push(createButton("Save numbers", renderedTables.get(numbers).save));
  image.addEventListener("click", enlargeImage);
  image.closest("figure").append(createToolbar(...buttons));
}

getElement("dialog-body").append(enlargedView);
getElement("dialog-close").before(zoomButton);
enlargedImage.addEventListener("click", () => zoomButton.click());
registerDialogView(enlargedView, {
  key: "figure",
  findItem: (name) => imagesByName.get(name),
  getTitle: (image) => image.alt,
  render: (image) => {
    Object.assign(enlargedImage, { src: image.src, alt: image.alt });
    setImageZoom(false);
  },
});
