const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** On one line, with nothing that YAML or an editor would act on. */
export const oneLine = (text: string): string =>
  text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/gu, escape);

/** As a YAML value that every parser takes for this text. */
export const scalar = (text: string): string =>
  /^[a-z_][\w./-]*$/i.test(text) && !/^(null|true|false|yes|no|on|off|y|n)$/i.test(text)
    ? text
    : oneLine(text) === text && !text.includes("'")
      ? `'${text}'`
      : oneLine(JSON.stringify(text));

/** For a remark. */
export const excerpt = (text: string): string => JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}...` : text);

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
