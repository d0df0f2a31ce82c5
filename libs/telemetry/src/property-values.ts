/** One property's values by scope: '' for everything, a chain, or `chain/import`. Undefined means off. */
export type ScopedValues = Map<string, string | undefined>;

export interface PropertyScope {
  chain?: string | undefined;
  import?: string | undefined;
}

/** The narrowest scope that has a value, or else that of everything. */
export function scopeInForce(values: ReadonlyMap<string, unknown>, { chain, import: name }: PropertyScope): string {
  if (chain === undefined) return '';
  if (name !== undefined && values.has(`${chain}/${name}`)) return `${chain}/${name}`;
  return values.has(chain) ? chain : '';
}

/** The run-time properties, as this node last read them. Reading one touches no server. */
export class PropertyValues {
  private byName = new Map<string, ScopedValues>();

  get names(): string[] {
    return [...this.byName.keys()];
  }

  /** Each property has an entry for everything: its default, unless that is set. */
  replace(byName: Map<string, ScopedValues>): void {
    this.byName = byName;
  }

  get(name: string, scope: PropertyScope): string | undefined {
    const values = this.byName.get(name);
    return values?.get(values.size === 1 ? '' : scopeInForce(values, scope));
  }
}
