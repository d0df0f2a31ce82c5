export interface FileSource {
  /** Relative to the data folder. */
  file: string;
  format: 'csv';
  /** One ASCII character; undefined to find it from the header. */
  delimiter: string | undefined;
  /** A label that TextDecoder accepts. */
  encoding: string;
}

export type SourceDefinition = FileSource;
