import stringWidth from 'fast-string-width';

/** The terminal cells that the text takes; colours take none. */
export function widthOf(text: string): number {
  // Nearly all text is of this kind, and the full measure is slow to warm up.
  const bare = text.replace(/\p{Cc}\[\d+m/gu, '');
  return /^[ -~─-▟✓✗○–]*$/.test(bare) ? bare.length : stringWidth(bare);
}

export function padEnd(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - widthOf(text)));
}

export function padStart(text: string, width: number): string {
  return ' '.repeat(Math.max(0, width - widthOf(text))) + text;
}

export function truncate(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let kept = '';
  for (const [piece] of text.matchAll(/\p{Cc}\[\d+m|./gsu)) {
    if (widthOf(kept + piece) >= width) break;
    kept += piece;
  }
  // The cut may fall inside a colour.
  return `${kept}…${text.includes('\x1b') ? '\x1b[0m' : ''}`;
}

/** Joins the parts into as few lines of this width as it can, never splitting one. */
export function pack(parts: string[], separator: string, width: number): string[] {
  const lines: string[] = [];
  for (const part of parts) {
    const last = lines.at(-1);
    if (last !== undefined && widthOf(last + separator + part) <= width) lines[lines.length - 1] += separator + part;
    else lines.push(part);
  }
  return lines;
}

/** Breaks a line of prose between its words. */
export function wrap(line: string, width: number): string[] {
  return widthOf(line) <= width ? [line] : pack(line.split(' '), ' ', width);
}

/** Rows as lines, with their cells lined up. */
export function columns(rows: string[][], alignRight: (column: number) => boolean = () => false): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, widthOf(cell))));
  return rows.map((row) =>
    row
      .map((cell, i) => (alignRight(i) ? padStart : padEnd)(cell, widths[i] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** Sets the blocks apart with blank lines, leaving out empty ones. */
export function paragraphs(...blocks: string[][]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, i) => (i === 0 ? block : ['', ...block]));
}
