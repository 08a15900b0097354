// Links: how a file spells them, and which ones fit.

/** @type {Record<Port["end"], "provides" | "requires">} */
export const ENDS = { to: "provides", from: "requires" };

/** @param {Declared} declared @param {string} name @param {Port["end"]} end */
export function servicesOf(declared, name, end) {
  const services = declared.get(name)?.[ENDS[end]];
  // A library is shown even if it has faults.
  return Array.isArray(services) ? services : [];
}

/** @param {Declared} declared @param {string} from @param {string} to */
function sharedServices(declared, from, to) {
  return servicesOf(declared, from, "from").filter((it) => servicesOf(declared, to, "to").includes(it));
}

/** @param {Declared} declared @param {Link} link */
export function fits(declared, { from, to, service }) {
  return from !== to && sharedServices(declared, from, to).includes(service);
}

/**
 * The link in full, or null for a bare component or a link that cannot be made out.
 * @param {Declared} declared @param {Spelling} spelling
 * @returns {Link | null}
 */
export function resolve(declared, spelling) {
  if (typeof spelling !== "string") return spelling;
  if (declared.has(spelling)) return null;
  // A name may itself hold an arrow, so every arrow is tried.
  for (const arrow of spelling.matchAll(/->|→/g)) {
    const [from, to] = [spelling.slice(0, arrow.index).trim(), spelling.slice(arrow.index + arrow[0].length).trim()];
    const [service, ...others] = sharedServices(declared, from, to);
    if (service !== undefined && others.length === 0) return { from, to, service };
  }
  return null;
}

/** @param {Link | null} a @param {Link} b */
export function isSame(a, b) {
  return a?.from === b.from && a.to === b.to && a.service === b.service;
}

/**
 * The short spelling, if that is clear.
 * @param {Declared} declared @param {Link} link
 */
export function spell(declared, link) {
  const arrow = `${link.from} -> ${link.to}`;
  return isSame(resolve(declared, arrow), link) ? arrow : link;
}

/** @param {Link} link */
export function describe({ from, to, service }) {
  return `${from} → ${to} (${service})`;
}

/** @param {Declared} declared @param {Spelling} spelling */
export function inWords(declared, spelling) {
  const link = resolve(declared, spelling);
  return link ? describe(link) : String(spelling);
}

/**
 * Why two ports cannot be linked, if they cannot.
 * @param {Port} a @param {Port} b
 */
export function whyUnfit(a, b) {
  if (a.cycle !== b.cycle) return "A link joins two components of one cycle.";
  if (a.name === b.name) return `${a.name} cannot be linked to itself.`;
  const [one, other] = [a, b].map((it) => `${it.name} ${ENDS[it.end]} ${it.service}`);
  if (a.end === b.end) return `${one} and ${other}. A link joins one that requires a service to one that provides it.`;
  return a.service === b.service ? undefined : `${one}, but ${other}.`;
}

/**
 * Why a list cannot take a link that fits, if it cannot.
 * @param {Declared} declared @param {LinkList} list @param {Link} link
 */
export function whyNoRoom(declared, list, link) {
  const others = list.links.flatMap((it) => resolve(declared, it) ?? []);
  if (others.some((it) => isSame(it, link))) return `${describe(link)} is there already.`;
  // Links that are excluded need never be made together.
  if (list.sense === "excludes") return undefined;
  for (const end of /** @type {const} */ (["from", "to"])) {
    const rivals = others.filter((it) => it.service === link.service && it[end] === link[end]);
    if (rivals.length >= (declared.get(link[end])?.capacity?.[link.service] ?? 1)) {
      const taken = rivals.map(describe).join(", ");
      return `${link[end]} has no room for another ${link.service} link. Remove ${taken}, or give it more capacity.`;
    }
  }
  return undefined;
}
