import type { Queryable } from '#database';
import type { Bundle, ImportDefinition, Mapping, ReferenceMapping, TableDefinition } from '#definitions';
import { readLeftoverFingerprints, readSoundFingerprints, type WriteTarget } from '#records';
import type { Layout } from '#sources';
import { KnownRows } from './known-rows.js';
import { matchColumns, type MatchedColumns } from './match-columns.js';
import { type Conventions, RowReader } from './row-reader.js';

/** What an import will do with a source, once its header is known. */
export class ImportPlan {
  readonly table: TableDefinition;
  readonly keyless: boolean;
  readonly target: WriteTarget;
  readonly columns: MatchedColumns;

  constructor(
    bundle: Bundle,
    readonly definition: ImportDefinition,
    private readonly layout: Layout,
    /** Earlier import sets of this import whose records could not all be taken back. */
    private readonly leftovers: string[],
  ) {
    const table = bundle.tables.get(definition.table)!;
    this.table = table;
    this.keyless = table.key.length === 0;
    this.columns = matchColumns(definition, table, layout);
    const mappings = this.columns.matched.map(({ mapping }) => mapping);
    const isSelfReference = (mapping: Mapping): mapping is ReferenceMapping =>
      mapping.kind === 'reference' && mapping.field.references === table.name;
    const imports = [...bundle.chains.values()].flatMap((chain) => [...chain.imports.values()]);
    this.target = {
      table,
      mappings: mappings.filter((mapping) => !isSelfReference(mapping)),
      selfReferences: mappings.filter(isSelfReference),
      shared: imports.some((other) => other !== definition && other.table === table.name),
      omissions: layout.typed === true,
    };
  }

  reader(conventions?: Conventions): RowReader {
    return new RowReader(this.table, this.layout, this.columns.matched, conventions);
  }

  async knownRows(database: Queryable, reader: RowReader): Promise<KnownRows> {
    let fingerprints: Buffer = Buffer.alloc(0);
    if (this.keyless) {
      if (this.leftovers.length > 0)
        fingerprints = await readLeftoverFingerprints(database, this.table.name, this.leftovers);
    } else if (this.target.selfReferences.length === 0) {
      // With a self reference, any other row of the set can change what an unchanged row points to.
      fingerprints = await readSoundFingerprints(database, this.target, reader.mapHash);
    }
    return new KnownRows(fingerprints, this.keyless);
  }
}
