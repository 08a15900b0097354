// A scenario as its file has it, and what the server answers.

interface Link {
  from: string;
  to: string;
  service: string;
}

/** A link in full, `requirer -> provider`, or in some conditions a bare component. */
type Spelling = Link | string;

interface Declaration {
  kind?: string;
  provides?: string[];
  requires?: string[];
  capacity?: Record<string, number>;
  replaces?: string;
}

type Declared = Map<string, Declaration>;

interface Expect {
  assembly?: Spelling[];
  any_of?: Spelling[][];
  mean_of?: Spelling[][];
  includes?: Spelling[];
  excludes?: Spelling[];
  either?: Expect[];
}

/** A cycle, an event or an expectation. Its `$id` is for the page alone, and lasts through undoing and moving. */
interface Item {
  $id: number;
}

interface Cycle extends Item {
  time?: string;
  user?: string;
  context?: Record<string, unknown>;
  present: string[];
  ideal?: Spelling[];
  served?: Spelling[];
  probability?: number;
  feedback?: string;
  reward?: number;
  accepts?: { assembly: Spelling[]; chance: number }[];
  repeat?: number;
  expect?: Expect;
}

interface TimelineEvent extends Item {
  event: string;
  day?: number;
  per_year?: number;
  every?: number;
  days?: number;
}

interface Expectation extends Item {
  that: string;
  from?: number;
  to?: number;
  within?: number;
}

/** A scenario has `cycles` or a `world`. The page gives it the other's lists too, empty. */
interface Scenario {
  version?: number;
  name?: string;
  pass?: number;
  library?: string;
  components?: Record<string, Declaration>;
  cycles: Cycle[];
  world?: string | { name?: string };
  days?: number;
  timeline: TimelineEvent[];
  expect: Expectation[];
}

type ListKey = "cycles" | "timeline" | "expect";

/** One list of links in a cycle. `links` is the cycle's own array. */
interface LinkList {
  key: string;
  links: Spelling[];
  sense: "wanted" | "served" | "includes" | "excludes";
}

interface Listing {
  cycles: string[];
  timelines: string[];
  traces: string[];
  worlds: string[];
  familyHouse: { name: string };
  learners: string[];
  shelves: Record<string, Record<string, Declaration>>;
  words: {
    events: Record<string, string[]>;
    claims: Record<string, string[]>;
    bounds: Record<string, string>;
    alerts: string[];
    diagnoses: string[];
    routines: string[];
  };
}

interface Problem {
  level: "fault" | "warning";
  cause: string;
  remedy: string;
  item?: [ListKey, number] | null;
  /** The id of that item. */
  id?: number;
  /** Only for a problem in a library or a world. */
  file?: string;
  line?: number | null;
}

interface CycleOutcome {
  proposals: { links: Link[]; times: number; right: boolean | null }[];
  reasons: { from: string; service: string; ranking: [string | null, number | null][]; evidence: string[] }[];
  miss: { drawing: string; blame: { at: number; gain: number } | null } | null;
}

interface RunResult {
  verdict: string;
  score: string;
  why?: string | null;
  repeats?: number;
  cycles?: CycleOutcome[];
  expect?: { verdict: string; found: string }[];
  curve?: string;
  incidents?: string;
}

interface Run {
  learner: string;
  /** The scenario and the choices that it was started with, as text. */
  inputs: string;
  /** The ids of the cycles, or of the expectations, as they stood then. */
  ids: number[];
  result?: RunResult;
  error?: string;
}

/** A service of a component, in one cycle. */
interface Port {
  cycle: number;
  name: string;
  end: "from" | "to";
  service: string;
}

type Child = import("preact").ComponentChildren;
