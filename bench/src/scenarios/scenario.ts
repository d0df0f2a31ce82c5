import type { Options } from '../options.js';

export interface Target {
  goal: string;
  /** Undefined where this machine cannot measure it. */
  result: { figure: string; met: boolean } | undefined;
}

export interface Findings {
  /** Markdown. */
  paragraphs: string[];
  targets: Target[];
}

/** Throws on a wrong result: a time means nothing without the right one. */
export type Scenario = (options: Options) => Promise<Findings>;
