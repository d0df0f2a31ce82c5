const control = /^(begin|start|commit|end|rollback|abort|savepoint|release|prepare transaction|set transaction)\b/i;

/** Whether a statement would start, end or divide a transaction. The extended protocol allows only one statement. */
export function isTransactionControl(sql: string): boolean {
  const words: string[] = [];
  let depth = 0;
  for (let at = 0; at < sql.length && words.length < 2;) {
    // Block comments nest, and a line comment inside one is plain text.
    const pattern = depth > 0 ? /\/\*|\*\/|[^]/y : /\/\*|--[^\n\r]*|\w+|[^]/y;
    pattern.lastIndex = at;
    const [token] = pattern.exec(sql)!;
    at += token.length;
    if (token === '/*') depth++;
    else if (depth > 0) depth -= token === '*/' ? 1 : 0;
    else if (!/^(--|[\s;])/.test(token)) words.push(token);
  }
  return control.test(words.join(' '));
}
