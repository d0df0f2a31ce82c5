import { posix } from 'node:path';
import type { Entry } from './entry.js';
import { notSupportedYet, notYet } from './not-yet.js';
import { leavesFolder } from './paths.js';
import { readSettings, requireOneOf } from './settings.js';
import type { FileSource } from './source-definition.js';
import { oneOf, parsed, textWithEnv } from './values.js';

const sourceSettings = {
  file: textWithEnv,
  format: oneOf('csv'),
  delimiter: parsed('one ASCII character other than a double quote, such as ";" or "\\t"', (written) => {
    // Only double quotes make YAML read \t as a tab.
    const delimiter = written === '\\t' ? '\t' : written;
    return delimiter.length === 1 && delimiter < '\x80' && !'"\r\n'.includes(delimiter) ? delimiter : undefined;
  }),
  encoding: parsed('an encoding such as utf-8, utf-16le or windows-1252', (written) => {
    try {
      new TextDecoder(written);
      return written;
    } catch {
      return undefined;
    }
  }),
};

const envReference = /\$\{env:[A-Za-z_]\w*\}/g;

export function readSource(entry: Entry): FileSource | undefined {
  const { file, delimiter, encoding = 'utf-8' } = readSettings(entry, 'source', sourceSettings);
  requireOneOf(entry, ['file', 'url', 'sql', 'script'], 'A source needs a "file", relative to the data folder.');
  if (file === undefined) return undefined;

  const extension = posix.extname(file).slice(1).toLowerCase();
  const fault = faultInPath(file) ?? (entry.has('format') ? undefined : faultInExtension(file, extension));
  if (fault) return entry.at('file').refuse(fault);
  return { file, format: 'csv', delimiter: delimiter ?? (extension === 'tsv' ? '\t' : undefined), encoding };
}

function faultInPath(file: string): string | undefined {
  // Variables are resolved on the worker, which checks the path again.
  const path = file.replaceAll(envReference, 'variable');
  if (path.includes('${')) return `In "${file}", write a variable as \${env:NAME}.`;
  if (/^[a-z]{2,}:\/\//i.test(path)) return `${notSupportedYet('A URL as a source')} Name a file in the data folder.`;
  if (leavesFolder(path))
    return `The file "${file}" is outside the data folder. Give a path relative to it, with no "..".`;
  if (/[*?]/.test(path)) return `${notSupportedYet(`A file pattern such as "${file}"`)} Name one file.`;
  return undefined;
}

function faultInExtension(file: string, extension: string): string | undefined {
  // A name that ends in a variable shows no extension.
  if (['csv', 'tsv', 'txt'].includes(extension) || file.endsWith('}')) return undefined;
  if (notYet.values['format']?.includes(extension)) return notSupportedYet(`format: ${extension}`);
  return `The name "${file}" does not tell its format. If it holds delimited text, add "format: csv".`;
}
