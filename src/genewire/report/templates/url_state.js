"use strict";
// The state of the page is stored in the URL fragment as key=value pairs, so that Back, a reload and a
// shared link restore it. The key `at` holds the id of the current element; "#id" is short for "#at=id".
const urlState = (() => {
  const DEBOUNCE_MS = 250;
  const watchers = [];
  const sourceKeysByKey = new Map();
  let lastEditedControl = null;
  let currentElementId = null;
  const parseFragment = () => new URLSearchParams(location.hash.replace(/^#(?=[^=]*$)/, "#at=").slice(1));
  const get = (key) => parseFragment().get(key);
  const serializeValues = (keys) => JSON.stringify(keys.map(get));

  function notifyWatchers() {
    for (const watcher of watchers) {
      const values = serializeValues(watcher.keys);
      if (values === watcher.previousValues) continue;
      watcher.previousValues = values;
      watcher.callback();
    }
  }

  /** Calls `callback` now, and whenever the value of one of `keys` changes. */
  function watch(keys, callback) {
    watchers.push({ keys, callback, previousValues: serializeValues(keys) });
    callback();
  }

  /** Deletes `key` whenever one of `sourceKeys` changes, as a page number is deleted when a filter does. */
  function resetOnChange(key, sourceKeys) {
    sourceKeysByKey.set(key, sourceKeys);
  }

  /** Returns the URL after `changes`, in which null or "" deletes a key. Returns null if nothing changes. */
  function buildUrl(changes) {
    const nextState = parseFragment();
    for (const [key, value] of Object.entries(changes)) {
      if (value === null || value === "") nextState.delete(key);
      else nextState.set(key, value);
    }
    for (const [key, sourceKeys] of sourceKeysByKey) {
      if (sourceKeys.some((sourceKey) => nextState.get(sourceKey) !== get(sourceKey))) nextState.delete(key);
    }
    return String(nextState) === String(parseFragment())
      ? null
      : Object.assign(new URL(location.href), { hash: nextState });
  }

  /** Applies `changes`; null or "" deletes a key. Consecutive changes from one `control` share a history entry. */
  function set(changes, control = null) {
    const url = buildUrl(changes);
    if (!url) return;
    if (control && control === lastEditedControl) history.replaceState({}, "", url);
    else history.pushState({}, "", url);
    lastEditedControl = control;
    preservePosition(control ?? document.activeElement, notifyWatchers);
  }

  /** Sets `key` in a history entry of its own, which `revert` leaves again. */
  function push(key, value) {
    set({ [key]: value });
    history.replaceState({ pushedKey: key }, "");
  }

  /** Deletes `key`, such that Back does not restore it. */
  function revert(key) {
    if (history.state?.pushedKey === key) return history.back();
    history.replaceState({}, "", buildUrl({ [key]: null }));
    notifyWatchers();
  }

  function focusCurrentElement({ scroll }) {
    const target = getElement(get("at"));
    if (!target) return;
    if (scroll) target.scrollIntoView();
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
  }

  /** Applies `changes`, then scrolls to the element `at` and focuses it. */
  function navigate(changes) {
    set(changes);
    focusCurrentElement({ scroll: true });
  }

  /**
   * Synchronizes a text field, select or checkbox with `key`. It shows `defaultValue` if the key is absent.
   * The value of a checkbox is "yes" or "no".
   *
   * While `isValid(text)` is false, the key keeps the last valid text, and the field is marked `aria-invalid`.
   * `onValidate()` is called whenever that mark may have changed. Returns a function that discards invalid text.
   */
  function bind(control, key, { defaultValue = "", isValid = () => true, onValidate = () => {} } = {}) {
    const isCheckbox = control.type === "checkbox";
    const isText = control.type === "text";
    const hasValidValue = () => !control.value.trim() || isValid(control.value);
    let lastValidValue;
    let debounceTimer;
    let isStoring = false;
    function validate() {
      control.ariaInvalid = !hasValidValue();
      onValidate();
    }
    function readValue() {
      clearTimeout(debounceTimer);
      if (isCheckbox) lastValidValue = control.checked ? "yes" : "no";
      else if (hasValidValue()) lastValidValue = isText ? control.value.trim() : control.value;
    }
    function storeValue() {
      readValue();
      if (lastValidValue !== (get(key) ?? defaultValue)) {
        const at = control.closest("section")?.id ?? get("at");
        isStoring = true;
        set({ [key]: lastValidValue === defaultValue ? null : lastValidValue, at }, isText ? control : null);
        isStoring = false;
      }
      preservePosition(control, validate);
    }
    function showValue() {
      lastValidValue = get(key) ?? defaultValue;
      if (isCheckbox) control.checked = lastValidValue === "yes";
      else control.value = lastValidValue;
      validate();
    }
    control.addEventListener("change", storeValue);
    control.addEventListener("input", () => {
      readValue();
      if (isText) debounceTimer = setTimeout(storeValue, DEBOUNCE_MS);
    });
    watch([key], () => isStoring || showValue());
    return showValue;
  }

  addEventListener("popstate", (event) => {
    const previousElementId = currentElementId;
    lastEditedControl = null;
    notifyWatchers();
    // The browser restores the scroll position of the history entries that `set` created.
    if (currentElementId !== previousElementId) focusCurrentElement({ scroll: !event.state });
  });
  watch(["at"], () => (currentElementId = get("at")));
  addEventListener("load", () => focusCurrentElement({ scroll: true }));
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-state]");
    if (button) return navigate(JSON.parse(button.dataset.state));
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    navigate({ at: link.hash.slice(1) });
  });
  return { get, set, push, revert, navigate, watch, bind, resetOnChange };
})();
