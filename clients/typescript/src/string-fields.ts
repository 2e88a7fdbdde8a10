// The API's strings that are more than text. The protos say so only in comments, so a test lists
// all the other strings, and fails when one is added.

import { type DescField, ScalarType } from "@bufbuild/protobuf";

/** Large integers that a response may leave empty. */
const OPTIONAL_INTEGERS = ["cycleMinimum", "peakThreshold", "smaller", "windowPopulation"] as const;

const INTEGERS = [
  ...OPTIONAL_INTEGERS,
  "above",
  "addend",
  "byExactWalk",
  "byJumps",
  "byLookahead",
  "byMod9",
  "byResidue",
  "checksumAlpha",
  "delaySum",
  "end",
  "generation",
  "generations",
  "glidePeak",
  "glideSum",
  "height",
  "integers",
  "left",
  "multiplier",
  "n",
  "overflows",
  "peak",
  "population",
  "residueSum",
  "sampleInterval",
  "searchedTo",
  "start",
  "survivors",
  "taskId",
  "top",
  "undecided",
  "value",
  "valueSum",
  "walk",
  "width",
] as const;

export type IntegerField = (typeof INTEGERS)[number];
export type OptionalIntegerField = (typeof OPTIONAL_INTEGERS)[number];
export type HandleField = "handle" | `${string}Handle`;

const integerFields: ReadonlySet<string> = new Set(INTEGERS);

export function stringKindOf({ scalar, localName }: DescField) {
  if (scalar !== ScalarType.STRING) return undefined;
  if (integerFields.has(localName)) return "integer";
  return localName === "handle" || localName.endsWith("Handle") ? "handle" : "text";
}
