// The console and the command line word numbers and times alike.
export * from '../../../cli/src/render/quantities.js';

/** `missing_reference` as "Missing reference". */
export const inWords = (code: string): string => code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');
