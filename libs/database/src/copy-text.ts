const needsEscape = /[\\\n\r\t]/;
const escapes: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** One value in COPY's text format. */
export function copyText(value: string | null): string {
  if (value === null) return '\\N';
  return needsEscape.test(value) ? value.replace(/[\\\n\r\t]/g, (character) => escapes[character]!) : value;
}

/** PostgreSQL's text cannot hold U+0000, so messages that quote users' text show its picture instead. */
export function storableText(text: string): string {
  return text.replaceAll('\0', '␀');
}
