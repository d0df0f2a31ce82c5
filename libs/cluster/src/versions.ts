import { Injectable } from '@nestjs/common';
import { CatenaError, type ProjectSource } from '#contracts';
import type { Queryable } from '#database';
import { type Bundle, type ChainDefinition, compileProject, didYouMean } from '#definitions';

const VERSIONS_KEPT = 8;

export interface Version {
  number: number;
  bundle: Bundle;
}

/** The applied projects. A version never changes, so each is compiled once. */
@Injectable()
export class Versions {
  private readonly compiled = new Map<number, Bundle>();

  async get(database: Queryable, number: number): Promise<Bundle> {
    let bundle = this.compiled.get(number);
    if (!bundle) {
      const { source } = await database.one<{ source: ProjectSource }>(
        'select source from catena.version where id = $1',
        [number],
      );
      bundle = compileProject(source);
      if (this.compiled.size === VERSIONS_KEPT) this.compiled.delete(this.compiled.keys().next().value!);
      this.compiled.set(number, bundle);
    }
    return bundle;
  }

  async latest(database: Queryable): Promise<Version | undefined> {
    const { number } = await database.one<{ number: number | null }>('select max(id) as number from catena.version');
    return number === null ? undefined : { number, bundle: await this.get(database, number) };
  }

  async required(database: Queryable): Promise<Version> {
    const version = await this.latest(database);
    if (!version) throw new CatenaError('not_found', 'No project has been applied yet. Run `catena apply` first.');
    return version;
  }

  async latestWith(database: Queryable, name: string): Promise<Version & { chain: ChainDefinition }> {
    const version = await this.required(database);
    const chain = version.bundle.chains.get(name);
    if (!chain)
      throw new CatenaError(
        'not_found',
        `There is no chain "${name}".${didYouMean(name, version.bundle.chains.keys())}`,
      );
    return { ...version, chain };
  }
}
