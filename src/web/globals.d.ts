// The libraries that a page has as plain scripts.

import { Idiomorph as Morphing } from "idiomorph";
import Plot from "uplot";

declare global {
  const Idiomorph: typeof Morphing;
  const uPlot: typeof Plot;
}
