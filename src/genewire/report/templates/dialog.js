"use strict";
// The page's only dialog. Each of its views is shown while a key of urlState has a value.
const dialog = getElement("dialog");
let openDialogKey = null;
let isDialogClosing = false;

/**
 * Shows the element `view` in the dialog while `key` names an item.
 *
 * `findItem(value)` returns the item that the key's value names, if any. `getTitle(item)` returns the heading,
 * and `render(item)` fills `view` once it is visible.
 */
function registerDialogView(view, { key, findItem, getTitle, render }) {
  urlState.watch([key], () => {
    const item = findItem(urlState.get(key));
    view.hidden = !item;
    if (item) {
      openDialogKey = key;
      isDialogClosing = false;
      getElement("dialog-title").textContent = getTitle(item);
      dialog.showModal();
      render(item);
      getElement("dialog-body").scrollTo(0, 0);
    } else if (openDialogKey === key) {
      openDialogKey = null;
      dialog.close();
    }
  });
}

/** Removes the open view's key from urlState, which closes the dialog. That may take a moment. */
function requestDialogClose(event) {
  event.preventDefault();
  if (openDialogKey === null || isDialogClosing) return;
  isDialogClosing = true;
  urlState.revert(openDialogKey);
}

getElement("dialog-close").addEventListener("click", requestDialogClose);
dialog.addEventListener("cancel", requestDialogClose);
// Without a recent user action, a browser may close the dialog without the event "cancel".
dialog.addEventListener("close", (event) => dialog.open || requestDialogClose(event));
dialog.addEventListener("click", (event) => {
  if (event.target === dialog) requestDialogClose(event); // the backdrop
});
