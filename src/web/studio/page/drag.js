// Dragging, by mouse, pen or finger.

const LEAST_PIXELS = 6;

/**
 * Follows the pointer from a press. If it travels, `drop` gets the element under it at the end, and no click follows.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} move
 * @param {(target: Element | null) => void} drop
 */
export function drag(press, move, drop) {
  const stop = new AbortController();
  const { signal } = stop;
  let hasTravelled = false;
  /** @param {PointerEvent} event */
  const follow = (event) => {
    hasTravelled ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > LEAST_PIXELS;
    if (hasTravelled) move(event);
  };
  /** @param {PointerEvent} event */
  const end = (event) => {
    stop.abort();
    if (!hasTravelled) return;
    /** @param {Event} click */
    const swallow = (click) => click.stopPropagation();
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
    drop(event.type === "pointerup" ? document.elementFromPoint(event.clientX, event.clientY) : null);
  };
  addEventListener("pointermove", follow, { signal });
  addEventListener("pointerup", end, { signal });
  addEventListener("pointercancel", end, { signal });
}
