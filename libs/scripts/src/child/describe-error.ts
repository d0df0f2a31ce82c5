import { inspect } from 'node:util';

/** The message, and the innermost place in the user's own files, which source maps show as being under `folder`. */
export function describeError(error: unknown, folder: string): string {
  if (!(error instanceof Error)) return typeof error === 'string' ? error : inspect(error);
  const frames = (error.stack ?? '').split('\n').filter((line) => /^ +at /.test(line));
  const places = frames.flatMap((frame) => frame.split(`${folder}/`)[1] ?? []);
  const place = /^(.*):(\d+):\d+/.exec(places.find((each) => !each.includes('node_modules')) ?? '');
  const cause = error.cause instanceof Error ? `: ${error.cause.message}` : '';
  return `${error.message.slice(0, 60_000) || error.name}${cause}${place ? ` (${place[1]} line ${place[2]})` : ''}`;
}
