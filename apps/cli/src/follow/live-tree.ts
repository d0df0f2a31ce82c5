import type { RunView } from '#contracts';
import type { Invocation } from '../invocation.js';
import { widthOf } from '../render/layout.js';
import { runFrame } from '../render/run-tree.js';
import type { Progress } from './progress.js';

const ERASE_LINE = '\x1b[2K';
// From the second column: erasing from the screen's corner makes some terminals save the frame to their scrollback.
const ERASE_BELOW = `${ERASE_LINE}\x1b[C\x1b[J\r`;

/** Draws the run on a terminal, each frame over the last. */
export class LiveTree implements Progress {
  readonly intervalMs = 125;
  private drawn: string[] = [];

  constructor(private readonly cli: Invocation) {}

  update(run: RunView): void {
    // The last column would wrap on some terminals, and the last row holds the cursor.
    const height = (this.cli.host.stdout.rows || 24) - 1;
    this.draw(runFrame(run, this.cli.style, this.cli.width - 1, height));
  }

  say(remark: string): void {
    const frame = this.drawn;
    this.draw([]);
    this.cli.say(remark);
    this.draw(frame);
  }

  close(): void {
    this.draw([]);
  }

  private draw(frame: string[]): void {
    // A terminal made narrower since the last frame has wrapped its lines.
    const rows = this.drawn.reduce((sum, line) => sum + Math.max(1, Math.ceil(widthOf(line) / this.cli.width)), 0);
    const up = rows > 0 ? `\x1b[${rows}A` : '';
    this.cli.host.stdout.write(`\r${up}${frame.map((line) => `${ERASE_LINE}${line}\n`).join('')}${ERASE_BELOW}`);
    this.drawn = frame;
  }
}
