export interface PropertyView {
  name: string;
  description: string | null;
  default: string | null;
  /** A scope is a chain, or `chain/import`; null is everything. */
  settings: { scope: string | null; value: string }[];
}

/** What a property is in one scope. */
export interface PropertyValue {
  name: string;
  scope: string | null;
  value: string | null;
  /** Where the value comes from. */
  from: 'import' | 'chain' | 'everything' | 'default';
}
