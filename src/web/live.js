// Keeps the live view up to date. It changes only what differs, so focus, selection, zoom and folds stay as they are.
(() => {
  const REFRESH_MS = 500;
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  /** What is asked for besides the home, which is in the address. */
  const choices = { find: "", homes: "0", warnings: "0" };
  let latestRequest = 0;

  const hasEnded = () => main.querySelector("[data-ended]") !== null;

  /** @type {import("idiomorph").Config["callbacks"]} */
  const callbacks = {
    beforeNodeMorphed(old, fresh) {
      if (old instanceof HTMLElement && old.matches("dollhouse-chart") && fresh instanceof HTMLElement) {
        if (old.dataset.chart !== fresh.dataset.chart) old.dataset.chart = fresh.dataset.chart;
        return false;
      }
      // Changing the text in which a selection begins or ends would undo the selection.
      const selection = getSelection();
      const isAnEnd = old === selection?.anchorNode || old === selection?.focusNode;
      const isHeld = old instanceof Text && isAnEnd && !selection?.isCollapsed;
      return !isHeld && !(old instanceof HTMLInputElement);
    },
    beforeAttributeUpdated: (name) => name !== "open",
  };

  function showSilence() {
    const badge = /** @type {HTMLElement} */ (main.querySelector("header .badge"));
    const facts = /** @type {HTMLElement} */ (main.querySelector("header p"));
    if (hasEnded()) facts.textContent = "The run is over, and so is its server. --linger keeps that for longer.";
    else Object.assign(badge, { className: "badge interrupted", textContent: "not answering" });
  }

  async function refresh() {
    const request = ++latestRequest;
    try {
      const response = await fetch(`live?${new URLSearchParams({ ...choices, home: location.hash.slice(1) })}`);
      const body = await response.text();
      if (request === latestRequest) Idiomorph.morph(main, body, { morphStyle: "innerHTML", callbacks });
    } catch {
      showSilence();
    }
  }

  /** @param {Partial<typeof choices>} changes */
  function choose(changes) {
    Object.assign(choices, changes);
    refresh();
  }

  addEventListener("hashchange", async () => {
    await refresh();
    main.querySelector(".chosen section")?.scrollIntoView({ block: "nearest" });
  });
  main.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLInputElement) choose({ find: target.value, homes: "0" });
  });
  main.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLButtonElement) choose({ [target.name]: target.value });
  });

  (async () => {
    await refresh();
    while (!hasEnded()) {
      await new Promise((wake) => setTimeout(wake, REFRESH_MS));
      await refresh();
    }
  })();
})();
