const codes = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };

export type Tone = keyof typeof codes;
export type Style = (tone: Tone, text: string) => string;

export const plain: Style = (_tone, text) => text;
export const coloured: Style = (tone, text) => text && `\x1b[${codes[tone][0]}m${text}\x1b[${codes[tone][1]}m`;

/** Whether the stream is a terminal that understands escape sequences. */
export function isSmartTerminal(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): boolean {
  return stream.isTTY === true && env.TERM !== 'dumb';
}

export function styleFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): Style {
  return isSmartTerminal(stream, env) && !env.NO_COLOR ? coloured : plain;
}
