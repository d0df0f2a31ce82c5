const DAY_MS = 86_400_000;
const numberMark = /^-?\d{1,40}(\.\d{1,20})?$/;
const timeMark = /^(\d{4}-\d\d-\d\d)(?:([T ])(\d\d:\d\d(?::\d\d)?)(\.\d+)?( ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?)?$/;

/** Marks compare by this. Undefined for what is neither a number nor an ISO 8601 time. */
function positionOf(mark: string): bigint | undefined {
  if (numberMark.test(mark)) {
    const [whole, fraction = ''] = mark.split('.');
    return BigInt(whole + fraction.padEnd(20, '0'));
  }
  const [, day, , clock = '00:00', fraction = '.', zone = 'Z'] = timeMark.exec(mark) ?? [];
  const offset = zone
    .trim()
    .replace('UTC', 'Z')
    .replace(/^([+-]\d\d):?(\d\d)?$/, (_, hours: string, minutes = '00') => `${hours}:${minutes}`);
  const time = Date.parse(`${day}T${clock}${offset}`);
  return Number.isNaN(time) ? undefined : BigInt(time) * 1_000_000n + BigInt(fraction.slice(1, 10).padEnd(9, '0'));
}

/** The greatest value of a column, as the source spelled it. */
export class HighestMark {
  private position: bigint | undefined;
  /** Whether it has been shown any value that could be a mark. */
  sawAny = false;

  constructor(
    public mark: string | undefined,
    private readonly now = Date.now(),
  ) {
    this.position = mark === undefined ? undefined : positionOf(mark);
  }

  see(text: string): void {
    const position = positionOf(text);
    if (position === undefined) return;
    this.sawAny = true;
    if (this.position !== undefined && position <= this.position) return;
    // One row dated 9999 would otherwise hide every later change.
    if (!numberMark.test(text) && position > BigInt(this.now + DAY_MS) * 1_000_000n) return;
    [this.mark, this.position] = [text, position];
  }
}

/** An earlier mark in the same spelling. A whole number may be a counter or a time, so it goes back by the seconds. */
export function lookBack(mark: string, byMs: number): string {
  if (byMs === 0) return mark;
  const seconds = Math.ceil(byMs / 1_000);
  if (numberMark.test(mark)) {
    const whole = BigInt(mark.split('.')[0]!);
    // Thirteen digits are milliseconds since 1970.
    const earlier = whole - BigInt(/^\d{13}$/.test(mark) ? byMs : seconds);
    return String(whole >= 0n && earlier < 0n ? 0n : earlier);
  }
  const [, day, separator = '', clock = '', fraction = '', zone = ''] = timeMark.exec(mark)!;
  const earlier = new Date(Date.parse(`${day}T${clock || '00:00'}Z`) - seconds * 1_000).toISOString();
  return earlier.slice(0, 10) + separator + earlier.slice(11, 11 + clock.length) + fraction + zone;
}
