import { Injectable } from '@nestjs/common';
import { addArchiveMetrics, ArchiveViews } from '#archive';
import { addChainMetrics, ChainViews } from '#chains';
import { addClusterMetrics, NodeSettings, Versions } from '#cluster';
import { Database } from '#database';
import { addEventMetrics } from '#events';
import { readTallies, Scrape, serveMetrics } from '#telemetry';

const DEFAULT_PORT = 9464;

/** Computed from the database at each scrape, because a dead process reports nothing. */
@Injectable()
export class Metrics {
  constructor(
    private readonly database: Database,
    private readonly chains: ChainViews,
    private readonly archive: ArchiveViews,
    private readonly versions: Versions,
    private readonly settings: NodeSettings,
  ) {}

  serve(): Promise<void> {
    return serveMetrics(this.settings.host, this.settings.metricsPort ?? DEFAULT_PORT, () => this.scrape());
  }

  private async scrape(): Promise<Scrape> {
    const [tallies, latest, chains] = await Promise.all([
      readTallies(this.database),
      this.versions.latest(this.database),
      this.chains.read(),
    ]);
    const scrape = new Scrape(tallies);
    await Promise.all([
      addChainMetrics(scrape, this.database, chains, latest?.bundle),
      addClusterMetrics(scrape, this.database),
      addEventMetrics(scrape, this.database, latest?.bundle),
      addArchiveMetrics(scrape, this.archive),
    ]);
    return scrape;
  }
}
